//! The text form, for reading what a front end or pass made and for writing tests.
//!
//! One item a line, after the line `gridstep-ir 1`. Table entries and operations are written in RON, and `;` starts a
//! comment line.
//!
//! ```text
//! gridstep-ir 1
//! func0 = (name:"twice",scope:None,returns:[i32])
//!   block0 v0:i32
//!     v1:i32 = binary(mul) v0 0x2:i32 @0
//!     exit return v1 @0
//! ```
//!
//! An exit lists its edges as `-> block1 v1 v2`. `@N` names a location.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::print;

use crate::Type;
use crate::debug::Scope;
use serde::{Deserialize, Serialize};

const HEADER: &str = "gridstep-ir 1";

#[derive(Serialize, Deserialize)]
struct Signature {
    name: String,
    scope: Option<Scope>,
    returns: Vec<Type>,
}

fn notation() -> ron::Options {
    use ron::extensions::Extensions;
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}
