//! Memory, with the undefined bits and pointers' provenance that shadow it.

mod addresses;
mod bytes;
mod heap;
mod object;
mod origin;
mod scratch;
mod storage;
mod undo;

pub use addresses::Addresses;
pub(crate) use addresses::{NotedPointer, Provenance, Window};
pub use bytes::OutOfMemory;
pub use heap::clear_heap;
pub(crate) use heap::{BadFree, HeapJournal, HeapState, heap_object_at};
pub use object::{History, Mapping, Object};
pub(crate) use origin::{Origin, Origins, Source};
pub(crate) use scratch::Scratch;
pub(crate) use storage::CHUNK;
pub use storage::Storage;
pub(crate) use undo::UndoLog;
