use super::scheduler::Command;
use super::{Event, Work};
use crate::{HostCall, device, lock};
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

impl Queue {
    pub fn new(is_in_order: bool) -> Self {
        LANES.fetch_add(2 - usize::from(is_in_order), Relaxed);
        Self { is_in_order, tail: Mutex::default() }
    }

    pub fn enqueue(&self, work: Work, waits: Vec<Arc<Event>>, ordering: Ordering) -> Arc<Event> {
        let (call, event) = (HostCall::here(), Event::new());
        let mut tail = lock(&self.tail);
        let mut follows = Vec::from_iter(tail.barrier.clone());
        if ordering.follows_all {
            follows.append(&mut tail.loose);
        }
        if self.is_in_order || ordering.precedes_all {
            tail.barrier = Some(Arc::clone(&event));
        } else {
            if tail.loose.len() == tail.loose.capacity() {
                tail.loose.retain(|earlier| !device().scheduler.is_host_after(earlier));
                let kept = tail.loose.len();
                tail.loose.reserve(kept);
            }
            tail.loose.push(Arc::clone(&event));
        }
        let shared = work.allocations().into_iter().filter_map(|allocation| allocation.root_shared());
        shared.for_each(|shared| shared.note_use(&event, &call));
        let waiter = if let Work::Launch(launch) = &work { Some(Arc::clone(&launch.waiter)) } else { None };
        let waiter = waiter.filter(|waiter| lock(waiter).is_some());
        let command = Command::new(work, call, Arc::clone(&event), (waits, follows), ordering.is_blocking);
        let number = device().scheduler.submit(command);
        drop(tail);
        if let Some(waiter) = waiter {
            device().scheduler.wait_for_debugger(number, &event, &waiter);
        }
        event
    }

    pub fn finish(&self) {
        let tail = lock(&self.tail);
        let last: Vec<Arc<Event>> = tail.barrier.iter().chain(&tail.loose).cloned().collect();
        drop(tail);
        last.iter().for_each(|event| _ = event.wait());
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        LANES.fetch_sub(2 - usize::from(self.is_in_order), Relaxed);
    }
}
