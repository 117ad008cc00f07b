//! Graphs, which are made by capturing streams. Their nodes race if no edges order them.

use crate::code::Code;
use crate::device::check_choice;
use crate::error::{Error, Result};
use crate::handle::{Handles, new_handle};
use crate::pointer::Pointer;
use crate::schedule::{self, Operation};
use crate::stream::{self, Stream};
use gridstep_runtime::{Event, Ordering, Queue, Work, lock};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
struct Node {
    handle: u64,
    operation: Operation,
    /// The indices of earlier nodes.
    follows: BTreeSet<usize>,
}

struct Capture {
    /// The stream in which it began.
    origin: u64,
    nodes: Mutex<Vec<Node>>,
    is_invalid: AtomicBool,
    has_ended: AtomicBool,
}

/// A point in a capture: where a stream has got to, or where an event was recorded.
#[derive(Clone)]
pub(crate) struct Capturing {
    capture: Arc<Capture>,
    follows: BTreeSet<usize>,
}

struct Executable {
    nodes: Arc<Vec<Node>>,
    queue: Queue,
    /// Each launch follows the last.
    latest: Mutex<Option<Arc<Event>>>,
}

static GRAPHS: Handles<Vec<Node>> = Handles::new("a graph");
static EXECUTABLES: Handles<Executable> = Handles::new("an executable graph");
static OPEN_CAPTURES: AtomicUsize = AtomicUsize::new(0);

impl Capturing {
    pub fn add(&mut self, operation: Operation) -> Result {
        self.check_valid()?;
        let mut nodes = lock(&self.capture.nodes);
        let follows = std::mem::replace(&mut self.follows, [nodes.len()].into());
        nodes.push(Node { handle: new_handle(), operation, follows });
        Ok(())
    }

    pub fn invalidate(&self) {
        self.capture.is_invalid.store(true, Relaxed);
    }

    fn check_valid(&self) -> Result {
        if self.capture.is_invalid.load(Relaxed) {
            Err(Error::innocent(Code::StreamCaptureInvalidated))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn is_any_capture_open() -> bool {
    OPEN_CAPTURES.load(Relaxed) != 0
}

pub(crate) fn destroy_all() {
    GRAPHS.take_all();
    EXECUTABLES.take_all();
}

/// Makes a stream wait for a point, which draws it into that capture.
pub(crate) fn join(stream: &Stream, point: Capturing) -> Result {
    require!(
        !point.capture.has_ended.load(Relaxed),
        CapturedEvent,
        "`event` was last recorded in a capture that has ended"
    );
    require!(stream.handle != Stream::LEGACY, StreamCaptureImplicit, "the default stream cannot be part of a capture");
    let mut own = lock(&stream.capturing);
    let own = own.get_or_insert_with(|| point.clone());
    require!(Arc::ptr_eq(&own.capture, &point.capture), StreamCaptureMerge, "`event` is part of another capture");
    own.follows.extend(point.follows);
    Ok(())
}

fn begin(stream: &Stream, mode: u32) -> Result {
    check_choice(mode, 3, "mode")?;
    require!(
        stream.handle != Stream::LEGACY,
        StreamCaptureUnsupported,
        "`stream` is the default one, which cannot be captured"
    );
    let mut own = lock(&stream.capturing);
    require!(own.is_none(), IllegalState, "`stream` is being captured already");
    let (nodes, is_invalid, has_ended) = Default::default();
    let capture = Arc::new(Capture { origin: stream.handle, nodes, is_invalid, has_ended });
    *own = Some(Capturing { capture, follows: BTreeSet::new() });
    OPEN_CAPTURES.fetch_add(1, Relaxed);
    Ok(())
}

fn end(stream: &Stream) -> Result<u64> {
    let last =
        lock(&stream.capturing).clone().ok_or_else(|| misuse!(IllegalState, "`stream` is not being captured"))?;
    require!(last.capture.origin == stream.handle, StreamCaptureUnmatched, "the capture began in another stream");
    for member in stream::all() {
        lock(&member.capturing).take_if(|point| Arc::ptr_eq(&point.capture, &last.capture));
    }
    last.capture.has_ended.store(true, Relaxed);
    OPEN_CAPTURES.fetch_sub(1, Relaxed);
    last.check_valid()?;
    let nodes = std::mem::take(&mut *lock(&last.capture.nodes));
    let followed: BTreeSet<_> = nodes.iter().flat_map(|node| &node.follows).chain(&last.follows).collect();
    require!(followed.len() == nodes.len(), StreamCaptureUnjoined, "`stream` has not waited for all that was captured");
    Ok(GRAPHS.add(nodes))
}

/// By the numbers of `cudaStreamCaptureStatus`.
fn status(stream: &Stream) -> u32 {
    lock(&stream.capturing).as_ref().map_or(0, |point| 1 + u32::from(point.check_valid().is_err()))
}

fn instantiate(graph: u64) -> Result<u64> {
    Ok(EXECUTABLES.add(Executable {
        nodes: GRAPHS.get(graph, "graph")?,
        queue: Queue::new(false),
        latest: Mutex::default(),
    }))
}

fn list_nodes(graph: u64, list: Pointer<u64>, count: Pointer<u64>) -> Result {
    let nodes = GRAPHS.get(graph, "graph")?;
    if list.is_null() {
        return count.set(nodes.len() as u64, "numNodes");
    }
    let room = count.get("numNodes")? as usize;
    (0..room).try_for_each(|index| list.at(index).set(nodes.get(index).map_or(0, |node| node.handle), "nodes"))?;
    count.set(room.min(nodes.len()) as u64, "numNodes")
}

fn launch(executable: u64, stream: &Stream) -> Result {
    let graph = EXECUTABLES.get(executable, "graphExec")?;
    if stream.is_capturing() {
        return graph.nodes.iter().try_for_each(|node| stream.submit(node.operation.clone()));
    }
    let previous = lock(&graph.latest).clone();
    let start = schedule::enqueue(stream, Work::Nothing, Vec::from_iter(previous), false);
    let mut ends = Vec::new();
    let outcome = graph.nodes.iter().try_for_each(|node| {
        let waits = node.follows.iter().map(|&index| &ends[index]).chain([&start]).cloned().collect();
        ends.push(match &node.operation {
            Operation::Device(make) => graph.queue.enqueue(make()?, waits, Ordering::default()),
            Operation::Host(function) => schedule::call_after(&graph.queue, waits, Arc::clone(function)),
        });
        Ok(())
    });
    *lock(&graph.latest) = Some(schedule::enqueue(stream, Work::Nothing, ends, false));
    outcome
}

device_entries! {
    cudaStreamBeginCapture(stream: u64, mode: u32) => begin(&*Stream::get(stream)?, mode);
    cudaStreamEndCapture(stream: u64, graph: Pointer<u64>) => graph.fill("pGraph", || end(&*Stream::get(stream)?));
    cudaStreamIsCapturing(stream: u64, answer: Pointer<u32>)
        => answer.set(status(&*Stream::get(stream)?), "pCaptureStatus");
    cudaGraphInstantiate(made: Pointer<u64>, graph: u64, _flags: u64) => made.fill("pGraphExec", || instantiate(graph));
    cudaGraphInstantiateWithFlags(made: Pointer<u64>, graph: u64, _flags: u64)
        => made.fill("pGraphExec", || instantiate(graph));
    cudaGraphGetNodes(graph: u64, nodes: Pointer<u64>, count: Pointer<u64>) => list_nodes(graph, nodes, count);
    cudaGraphLaunch(executable: u64, stream: u64) => launch(executable, &*Stream::get(stream)?);
    cudaGraphExecDestroy(executable: u64) => EXECUTABLES.remove(executable, "graphExec").map(drop);
    cudaGraphDestroy(graph: u64) => GRAPHS.remove(graph, "graph").map(drop);
}
