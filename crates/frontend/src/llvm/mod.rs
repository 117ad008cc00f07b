//! Reads the part of LLVM's text that clang writes without optimisation, with opaque pointers.

mod instructions;
mod layout;
mod lexer;
mod metadata;
mod parser;
mod syntax;
mod values;

pub use layout::{DEEPEST_TYPE, Layouts, MOST_SCALARS_IN_VALUE};
pub use lexer::unescape;
pub use parser::parse;
pub use syntax::*;
