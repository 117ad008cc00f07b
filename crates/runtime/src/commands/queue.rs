//! Queues, which say what each command follows.

use super::command::Command;
use super::launch::Waiter;
use super::{Event, Work};
use crate::{HostCall, device, lock, managed};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// How many commands could be under way at once, counting two for a queue that is out of order.
static LANES: AtomicUsize = AtomicUsize::new(0);

pub(super) fn may_commands_overlap() -> bool {
    LANES.load(Relaxed) > 1
}

/// How a command relates to the others in its queue, besides its wait list.
#[derive(Clone, Copy, Default)]
pub struct Ordering {
    pub follows_all: bool,
    pub precedes_all: bool,
    /// Whether the caller waits for it, and so keeps its hands off the memory involved.
    pub is_blocking: bool,
}

pub struct Queue {
    is_in_order: bool,
    tail: Mutex<Tail>,
}

#[derive(Default)]
struct Tail {
    /// The command that all later ones follow.
    barrier: Option<Arc<Event>>,
    /// Those since then that nothing follows for sure.
    loose: Vec<Arc<Event>>,
}

#[must_use]
pub struct Enqueued {
    pub event: Arc<Event>,
    number: u64,
    waiter: Option<Waiter>,
}

impl Tail {
    /// Adds a command, and gives those that it follows.
    fn push(&mut self, event: &Arc<Event>, ordering: Ordering) -> Vec<Arc<Event>> {
        let mut follows = Vec::from_iter(self.barrier.clone());
        if ordering.follows_all {
            follows.append(&mut self.loose);
        }
        if ordering.precedes_all {
            self.barrier = Some(Arc::clone(event));
            return follows;
        }
        // Weeding only when the list would grow takes constant time for each command.
        if self.loose.len() == self.loose.capacity() {
            self.loose.retain(|earlier| !earlier.is_seen());
            self.loose.reserve(self.loose.len());
        }
        self.loose.push(Arc::clone(event));
        follows
    }
}

impl Enqueued {
    /// Under a debugger, it waits for a launch. The caller must hold no lock.
    pub fn hand_over(self) -> Arc<Event> {
        device().scheduler.stand_in();
        if let Some(waiter) = &self.waiter {
            device().scheduler.wait_for_debugger(self.number, &self.event, waiter);
        }
        self.event
    }
}

impl Queue {
    pub fn new(is_in_order: bool) -> Self {
        LANES.fetch_add(2 - usize::from(is_in_order), Relaxed);
        Self { is_in_order, tail: Mutex::default() }
    }

    pub fn enqueue(&self, work: Work, waits: Vec<Arc<Event>>, ordering: Ordering) -> Arc<Event> {
        self.submit(HostCall::here(), work, waits, ordering).hand_over()
    }

    /// The first half of [`Self::enqueue`], which never waits.
    pub fn submit(&self, call: HostCall, work: Work, waits: Vec<Arc<Event>>, ordering: Ordering) -> Enqueued {
        let event = Event::new();
        if let Work::Unmap(allocation, mapped) = &work
            && mapped.for_writing
        {
            allocation.seal(mapped.shifted(allocation.offset), &call);
        }
        let mut tail = lock(&self.tail);
        let follows =
            tail.push(&event, Ordering { precedes_all: self.is_in_order || ordering.precedes_all, ..ordering });
        work.allocations().into_iter().for_each(|allocation| allocation.root().note_use(&event, &call));
        let lane = if self.is_in_order { std::ptr::from_ref(self).addr() } else { Arc::as_ptr(&event).addr() };
        let this_use = managed::Use { lane, event: Arc::clone(&event) };
        if !ordering.is_blocking {
            work.allocations().into_iter().for_each(|allocation| managed::close(allocation, &this_use));
        }
        let waiter = if let Work::Launch(launch) = &work { Some(launch.begin(this_use)) } else { None };
        let waiter = waiter.filter(|waiter| lock(waiter).is_some());
        let (host_memory, is_blocking) = (work.host_memory(), ordering.is_blocking);
        let command =
            Command { work, call, event: Arc::clone(&event), waits, follows, host_memory, is_blocking, unmet: 0 };
        Enqueued { number: device().scheduler.submit(command), event, waiter }
    }

    pub fn finish(&self) {
        let tail = lock(&self.tail);
        let last: Vec<Arc<Event>> = tail.barrier.iter().chain(&tail.loose).cloned().collect();
        drop(tail);
        last.iter().for_each(|event| _ = event.wait());
        lock(&self.tail).loose.retain(|earlier| !earlier.is_seen());
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        LANES.fetch_sub(2 - usize::from(self.is_in_order), Relaxed);
    }
}
