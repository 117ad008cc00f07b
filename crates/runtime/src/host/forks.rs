//! Forks. The child has only the forking thread, so no other may hold a lock of ours, or of a library that we use.
//!
//! A fork therefore waits until no other thread is at work in the driver, and keeps them out until it is done.

use crate::commands::Frozen;
use crate::sink::Sink;
use crate::{allocated, device, lock};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// A thread that is still at work by then is deep in a launch or waiting for clang, where it holds no shared lock.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_micros(100);

static THREADS_AT_WORK: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// The locks that threads take even while they are not at work.
type Locks = (Frozen, MutexGuard<'static, allocated::Registry>, MutexGuard<'static, Sink>);

thread_local! {
    // Neither has a destructor, so both still work while the process exits.
    static IS_AT_WORK: Cell<bool> = const { Cell::new(false) };
    static LOCKS: Cell<ManuallyDrop<Option<Locks>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// Puts the thread back as it was when it is dropped.
pub(crate) struct Shift(bool);

impl Shift {
    pub fn of_work() -> Self {
        Self(set_at_work(true))
    }

    /// For a wait that may be long.
    pub fn of_rest() -> Self {
        Self(set_at_work(false))
    }
}

impl Drop for Shift {
    fn drop(&mut self) {
        set_at_work(self.0);
    }
}

/// Tells whether it was at work before.
fn set_at_work(is_at_work: bool) -> bool {
    let was_at_work = IS_AT_WORK.replace(is_at_work);
    if was_at_work && !is_at_work {
        THREADS_AT_WORK.fetch_sub(1, SeqCst);
    } else if is_at_work && !was_at_work {
        THREADS_AT_WORK.fetch_add(1, SeqCst);
        while FORKS.load(SeqCst) != 0 {
            THREADS_AT_WORK.fetch_sub(1, SeqCst);
            std::thread::sleep(POLL);
            THREADS_AT_WORK.fetch_add(1, SeqCst);
        }
    }
    was_at_work
}

pub(super) extern "C" fn before() {
    FORKS.fetch_add(1, SeqCst);
    let started = Instant::now();
    while THREADS_AT_WORK.load(SeqCst) > usize::from(IS_AT_WORK.get()) && started.elapsed() < LONGEST_WAIT {
        std::thread::sleep(POLL);
    }
    let device = device();
    LOCKS.set(ManuallyDrop::new(Some((device.scheduler.freeze(), lock(&device.allocations), lock(&device.sink)))));
}

pub(super) extern "C" fn after_in_parent() {
    drop(ManuallyDrop::into_inner(LOCKS.take()));
    FORKS.fetch_sub(1, SeqCst);
}

pub(super) extern "C" fn after_in_child() {
    THREADS_AT_WORK.store(IS_AT_WORK.get().into(), SeqCst);
    FORKS.store(0, SeqCst);
    if let Some((frozen, ..)) = ManuallyDrop::into_inner(LOCKS.take()) {
        frozen.thaw_in_child();
    }
}
