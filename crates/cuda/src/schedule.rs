//! The order among streams.
//!
//! Work in the legacy stream follows that in all blocking streams, and the other way round.

use crate::entry;
use crate::error::Result;
use crate::stream::Stream;
use gridstep_runtime::{Event, HostCall, Ordering, Queue, Status, Work, lock};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// What a stream can be given. A graph keeps it, and does it again and again.
#[derive(Clone)]
pub(crate) enum Operation {
    Device(Arc<dyn Fn() -> Result<Work> + Send + Sync>),
    /// A function of the program's, which holds up its stream and no other.
    Host(Arc<dyn Fn() + Send + Sync>),
}

/// The latest commands, by the handles of their streams, which may have been destroyed since.
struct Frontier {
    /// Each keeps its queue, since launches note what they touch only while there are several.
    latest: BTreeMap<u64, (Arc<Event>, Arc<Queue>)>,
    /// Those in blocking streams that nothing in the legacy stream follows yet.
    ahead_of_legacy: BTreeMap<u64, Arc<Event>>,
}

const EMPTY: Frontier = Frontier { latest: BTreeMap::new(), ahead_of_legacy: BTreeMap::new() };
static FRONTIER: Mutex<Frontier> = Mutex::new(EMPTY);

impl Operation {
    pub fn new(make: impl Fn() -> Result<Work> + Send + Sync + 'static) -> Self {
        Self::Device(Arc::new(make))
    }
}

/// Gives an event that ends when `function` has run, which is after `waits`, and on a thread of ours.
pub(crate) fn call_after(
    queue: &Queue,
    mut waits: Vec<Arc<Event>>,
    function: Arc<dyn Fn() + Send + Sync>,
) -> Arc<Event> {
    // The gate keeps the marker from ending before it has its callback, which would then run on this thread.
    let (gate, done) = (Event::new(), Event::new());
    waits.push(Arc::clone(&gate));
    let end = Arc::clone(&done);
    queue.enqueue(Work::Nothing, waits, Ordering::default()).on_reaching(Status::Complete, move |_| {
        function();
        end.end(Status::Complete);
    });
    gate.end(Status::Complete);
    done
}

impl Frontier {
    /// What the next command in a stream follows, besides that stream's own.
    fn ahead_of(&self, stream: &Stream) -> Vec<Arc<Event>> {
        match stream.handle {
            Stream::LEGACY => self.ahead_of_legacy.values().cloned().collect(),
            _ => self.latest_in(Stream::LEGACY).filter(|_| stream.is_blocking).into_iter().collect(),
        }
    }

    fn latest_in(&self, stream: u64) -> Option<Arc<Event>> {
        self.latest.get(&stream).map(|(event, _)| Arc::clone(event))
    }
}

/// `is_awaited` says that the caller will wait for it.
pub(crate) fn enqueue(stream: &Stream, work: Work, mut waits: Vec<Arc<Event>>, is_awaited: bool) -> Arc<Event> {
    let call = HostCall::here();
    let mut frontier = lock(&FRONTIER);
    waits.extend(frontier.ahead_of(stream));
    let enqueued = stream.queue.submit(call, work, waits, Ordering { is_blocking: is_awaited, ..Ordering::default() });
    frontier.latest.insert(stream.handle, (Arc::clone(&enqueued.event), Arc::clone(&stream.queue)));
    if stream.handle == Stream::LEGACY {
        frontier.ahead_of_legacy.clear();
    } else if stream.is_blocking {
        frontier.ahead_of_legacy.insert(stream.handle, Arc::clone(&enqueued.event));
    }
    drop(frontier);
    enqueued.hand_over()
}

pub(crate) fn perform(stream: &Stream, operation: Operation) -> Result {
    match operation {
        Operation::Device(make) => enqueue(stream, make()?, Vec::new(), false),
        Operation::Host(function) => {
            let waits = lock(&FRONTIER).ahead_of(stream);
            enqueue(stream, Work::Nothing, vec![call_after(&stream.queue, waits, function)], false)
        }
    };
    Ok(())
}

/// What must end for the stream to be idle.
pub(crate) fn pending_in(stream: &Stream) -> Vec<Arc<Event>> {
    let frontier = lock(&FRONTIER);
    frontier.latest_in(stream.handle).into_iter().chain(frontier.ahead_of(stream)).collect()
}

pub(crate) fn wait_for(events: &[Arc<Event>]) -> Result {
    events.iter().for_each(|event| _ = event.wait());
    entry::notice_abort()
}

pub(crate) fn forget_the_seen() {
    let mut frontier = lock(&FRONTIER);
    frontier.latest.retain(|_, (event, _)| !event.is_seen());
    frontier.ahead_of_legacy.retain(|_, event| !event.is_seen());
}

pub(crate) fn synchronise_device() -> Result {
    let latest: Vec<_> = lock(&FRONTIER).latest.values().map(|(event, _)| Arc::clone(event)).collect();
    let outcome = wait_for(&latest);
    forget_the_seen();
    outcome
}

/// Nothing to come follows what has failed.
pub(crate) fn reset() {
    let _ = synchronise_device();
    *lock(&FRONTIER) = EMPTY;
}
