//! The fuzz targets. `scripts/fuzz` searches with them, and `tests/replay.rs` runs them on all that is in `inputs/`.
//!
//! Each takes any bytes, and tells whether they were accepted. A fault is a panic, a crash or a hang.

mod api;
mod modules;
mod mutate;
mod printf;
mod texts;

pub use api::api;
pub use modules::{ir_text, llvm_text, program_binary, ptx, spirv};
pub use mutate::Mutator;
pub use printf::printf;
pub use texts::{build_options, mi, sim};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
