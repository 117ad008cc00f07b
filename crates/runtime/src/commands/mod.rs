//! Commands: what they do, when they run, and whether they race with one another or with the host.

mod command;
mod distinct;
mod event;
mod launch;
mod lent;
mod queue;
mod race_findings;
mod races;
mod scheduler;
mod seal;
mod work;

pub(crate) use distinct::remember_origin;
pub use event::{Event, Status, Times, now};
pub use launch::{Abort, KernelArgument, KernelCall};
pub use queue::{Enqueued, Ordering, Queue};
pub(crate) use races::Touch;
pub(crate) use scheduler::{Frozen, Scheduler, is_on_our_thread};
pub(crate) use seal::Seal;
pub use work::{Grid, Mapped, Side, Work};
