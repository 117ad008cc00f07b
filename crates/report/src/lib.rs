//! Findings as data, and their renderings. The serialised form of a [`Finding`] is the `--json` format.

mod expression;
mod finding;
mod kind;
mod location;
pub mod observations;
mod sarif;
mod suppression;
mod text;
pub mod words;

pub use expression::identifiers;
pub use finding::{Finding, Id};
pub use kind::{Kind, Kinds, Severity};
pub use location::{Location, Role, is_library, short_path};
pub use sarif::sarif;
pub use suppression::Suppression;
pub use text::{printable, render};
