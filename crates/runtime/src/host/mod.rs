//! The user's process: its memory, its call stacks, and what happens when it forks, exits or crashes.

mod calls;
mod crash;
mod float_mode;
mod forks;
mod hooks;
mod libraries;
mod memory;
mod python;
mod window;

pub use calls::{HostCall, in_call, set_origin};
pub(crate) use calls::{caller, while_serving};
pub(crate) use crash::{Fault, handles_faults};
pub(crate) use forks::Shift;
pub(crate) use hooks::{end_program, install_hooks, write_to_stdout};
pub use memory::HostBytes;
pub(crate) use memory::PAGE;
pub(crate) use window::{Opening, Window};
