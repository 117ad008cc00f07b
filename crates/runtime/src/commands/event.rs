//! Events: how far a command has got, and who waits for it.

use super::races::Clock;
use crate::{device, lock};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Submitted,
    Running,
    Complete,
    /// An event that it waited for failed.
    Cancelled,
    /// The device could not carry it out.
    Failed,
    /// The program ended an event of its own with this code.
    FailedByUser(i32),
}

type Callback = Box<dyn FnOnce(Status) + Send>;

/// How far a command has got. The program can also make events that it ends itself.
pub struct Event {
    progress: Mutex<Progress>,
    /// What is ordered before its end.
    pub(super) clock: OnceLock<Clock>,
}

struct Progress {
    status: Status,
    times: Times,
    callbacks: Vec<(Status, Callback)>,
    /// The commands that wait for it.
    dependents: Vec<u64>,
}

/// As [`now`] gives them.
#[derive(Clone, Copy)]
pub struct Times {
    pub enqueued: u64,
    pub started: u64,
    pub ended: u64,
}

/// Nanoseconds on the device's clock.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

/// Callbacks that are due. They must run with no lock held.
#[must_use]
pub(super) struct Due {
    callbacks: Vec<Callback>,
    status: Status,
}

impl Due {
    pub fn is_empty(&self) -> bool {
        self.callbacks.is_empty()
    }

    pub fn run(self, event: &Event) {
        if self.status >= Status::Complete && !self.is_empty() {
            device().scheduler.order_host_after(event);
        }
        self.callbacks.into_iter().for_each(|callback| callback(self.status));
    }
}

impl Event {
    pub fn new() -> Arc<Self> {
        let enqueued = now();
        let times = Times { enqueued, started: enqueued, ended: enqueued };
        let progress = Progress { status: Status::Submitted, times, callbacks: Vec::new(), dependents: Vec::new() };
        Arc::new(Self { progress: Mutex::new(progress), clock: OnceLock::new() })
    }

    pub(super) fn peek(&self) -> Status {
        lock(&self.progress).status
    }

    /// Once the program has seen a command end, it is ordered after it.
    pub fn status(&self) -> Status {
        let status = self.peek();
        if status >= Status::Complete {
            device().scheduler.order_host_after(self);
        }
        status
    }

    /// Whether the host is ordered after it.
    pub fn is_seen(&self) -> bool {
        device().scheduler.is_host_after(self)
    }

    pub fn wait(&self) -> Status {
        device().scheduler.wait_for(self);
        self.status()
    }

    pub fn times(&self) -> Times {
        lock(&self.progress).times
    }

    /// Calls `callback` when the event has reached or passed `status`, which may be at once.
    pub fn on_reaching(&self, status: Status, callback: impl FnOnce(Status) + Send + 'static) {
        let mut progress = lock(&self.progress);
        if progress.status < status {
            return progress.callbacks.push((status, Box::new(callback)));
        }
        drop(progress);
        callback(self.status());
    }

    /// Ends an event of the program's own. False if it has ended before.
    pub fn end(&self, status: Status) -> bool {
        device().scheduler.end_user_event(self, status)
    }

    /// False if the event has ended, so that there is nothing to wait for.
    pub(super) fn add_dependent(&self, command: u64) -> bool {
        let mut progress = lock(&self.progress);
        let is_open = progress.status < Status::Complete;
        progress.dependents.extend(is_open.then_some(command));
        is_open
    }

    /// Gives the callbacks that are now due and, if it has ended, its dependents.
    pub(super) fn advance(&self, status: Status) -> (Due, Vec<u64>) {
        let mut progress = lock(&self.progress);
        progress.status = status;
        let dependents = if status >= Status::Complete {
            progress.times.ended = now();
            std::mem::take(&mut progress.dependents)
        } else {
            progress.times.started = now();
            Vec::new()
        };
        let due = progress.callbacks.extract_if(.., |(wanted, _)| *wanted <= status);
        (Due { callbacks: due.map(|(_, callback)| callback).collect(), status }, dependents)
    }
}
