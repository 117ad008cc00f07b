//! The representation that every front end produces and the engine runs.
//!
//! A [`Module`] holds functions in SSA form over scalars: vectors and aggregates are already taken apart, and only
//! loads, stores and calls handle several values at once. Besides its bits, each value carries which of them are
//! *undefined*, and a pointer carries its *provenance*, the object or array member that it may reach. Every
//! transformation keeps all three, and keeps each access and check at its source position.
//!
//! A front end translates, then calls [`instrument::instrument`]. [`passes::optimise`] is optional.

pub mod analysis;
mod builder;
pub mod debug;
pub mod eval;
mod function;
pub mod instrument;
mod module;
mod op;
pub mod passes;
mod shared;
pub mod text;
mod types;
mod validate;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use debug::{DebugInfo, Loc};
pub use function::{Block, BlockData, Edge, Exit, ExitKind, Function, Inst, Slot, SlotData, Value, Values};
pub use module::{
    Dialect, Func, Global, GlobalData, Kernel, Making, Module, Parameter, ParameterKind, Relocation, Space,
};
pub use op::*;
pub use shared::Shared;
pub use types::Type;
pub use validate::{Invalid, validate};

/// Declares a 32-bit index type, shown with the given prefix.
macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}
pub(crate) use entity;
