//! The device as a program sees it, whichever API it uses: memory, programs, queues and events, with the checks on
//! the host's side. It lives in the user's process.

mod allocated;
mod allocation;
mod commands;
mod debugging;
mod device;
mod host;
mod leaks;
mod managed;
mod misuse;
mod programs;
mod sharing;
mod sink;
mod trace;

pub use allocated::{Allocated, Sort, allocated_at};
pub use allocation::{Access, Allocation, Backing};
pub use commands::{
    Abort, Enqueued, Event, Grid, KernelArgument, KernelCall, Mapped, Ordering, Queue, Side, Status, Times, Work, now,
};
pub use device::{start, traits};
pub use gridstep_debug::is_attached as is_debugged;
pub use host::{HostBytes, HostCall, in_call, set_origin};
pub use managed::shared_memory_behind;
pub use misuse::{report_internal_error, report_misuse, report_unsupported};
pub use programs::{
    Binary, BinaryError, Build, BuildError, Compiled, Headers, Source, Stage, Variables, link, load, previews,
};
pub use sharing::Sharing;
pub use sink::{notice, settle};
pub use trace::Traced;

use device::device;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex, even if a call that held it has panicked: the program must be able to go on.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
