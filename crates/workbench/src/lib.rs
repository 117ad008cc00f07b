//! One kernel, with no host program. docs/workbench.md describes the files.
//!
//! A launch file and the kernel's [`Signature`] make a [`Launch`]. Its [`Job`] holds only bytes, and is carried out by
//! [`execute`], usually in another process.

mod data;
pub mod execute;
mod file;
mod host_program;
mod job;
mod layout;
mod number;
mod results;
mod signature;
mod source;
mod template;

pub use data::replace_file;
pub use file::{Array, Launch, Problem, is_launch_file};
pub use host_program::host_program;
pub use job::{Binding, Job, Outcome, Range};
pub use layout::{Layout, Leaf};
pub use number::{Number, Scalar};
pub use results::compare;
pub use signature::{Kind, Parameter, Signature};
pub use source::{Compiled, Source};
pub use template::{starting_file, starting_value};
