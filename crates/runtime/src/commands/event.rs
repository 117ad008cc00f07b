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
    /// When it was enqueued, started and ended.
    times: [u64; 3],
    callbacks: Vec<(Status, Callback)>,
    /// The commands that wait for it.
    dependents: Vec<u64>,
}

/// Nanoseconds on the device's clock.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

/// Callbacks that are due. They must run with no lock held.
#[must_use]
pub(super) struct Due(Vec<Callback>, Status);

impl Due {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn run(self, event: &Event) {
        if self.1 >= Status::Complete && !self.0.is_empty() {
            device().scheduler.order_host_after(event);
        }
        self.0.into_iter().for_each(|callback| callback(self.1));
    }
}

impl Event {
    pub fn new() -> Arc<Self> {
        let progress =
            Progress { status: Status::Submitted, times: [now(); 3], callbacks: Vec::new(), dependents: Vec::new() };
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

    /// When it was enqueued, started and ended.
    pub fn times(&self) -> [u64; 3] {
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
        progress.times[if status == Status::Running { 1 } else { 2 }] = now();
        let due =
            progress.callbacks.extract_if(.., |(wanted, _)| *wanted <= status).map(|(_, callback)| callback).collect();
        (
            Due(due, status),
            if status >= Status::Complete { std::mem::take(&mut progress.dependents) } else { Vec::new() },
        )
    }
}
