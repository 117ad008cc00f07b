//! The race detector.
//!
//! Each access to shared memory leaves a [`Record`]: who, when and where in the code. Two accesses to a byte race if
//! their kinds conflict and nothing orders them. Program order and barriers are settled by comparing records. The
//! pairs that remain come back as [`Suspect`]s, to be cleared by a hand-off through atomics ([`Order`]) or reported.
//!
//! A byte keeps two records of each kind, from different work-items, and prefers one from another group. That is
//! exact while only barriers order accesses. With hand-offs, a race can be missed if three or more work-items read a
//! byte and only the later two hand off to its writer. A race is never invented.

mod cells;
mod chunk;
mod claims;
mod global;
mod handoffs;
mod local;
mod order;
mod record;

pub(crate) use global::{Journal, Watch};
pub(crate) use handoffs::Handoffs;
pub(crate) use local::LocalShadow;
pub(crate) use order::{Order, Realm};
pub(crate) use record::{Access, AccessKind, Judge, Record, RecordLayout, Run, Suspect};
