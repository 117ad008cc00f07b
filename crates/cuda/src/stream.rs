//! Streams, and functions of the program's that run in them.

use crate::code::Code;
use crate::entry;
use crate::error::{Error, Result, check_flags};
use crate::graph::{self, Capturing};
use crate::handle::{Handles, new_handle};
use crate::pointer::Pointer;
use crate::schedule::{self, Operation};
use gridstep_runtime::{Queue, Status, Work, lock};
use std::cell::Cell;
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) const GREATEST_PRIORITY: i32 = -5;
const NON_BLOCKING: u32 = 1;
const PER_THREAD: u64 = 2;

pub(crate) struct Stream {
    pub handle: u64,
    pub queue: Arc<Queue>,
    /// Whether it is ordered with the legacy stream.
    pub is_blocking: bool,
    priority: i32,
    pub capturing: Mutex<Option<Capturing>>,
}

static STREAMS: Handles<Stream> = Handles::new("a stream");
static LEGACY_STREAM: LazyLock<Arc<Stream>> = LazyLock::new(|| Arc::new(Stream::new(Stream::LEGACY, true, 0)));

thread_local! {
    static OWN_STREAM: Cell<u64> = const { Cell::new(0) };
}

impl Stream {
    pub const LEGACY: u64 = 1;

    fn new(handle: u64, is_blocking: bool, priority: i32) -> Self {
        Self { handle, queue: Arc::new(Queue::new(true)), is_blocking, priority, capturing: Mutex::default() }
    }

    /// The handle that stream 0 stands for where the default stream is the thread's own.
    pub fn per_thread(handle: u64) -> u64 {
        if handle == 0 { PER_THREAD } else { handle }
    }

    pub fn get(handle: u64) -> Result<Arc<Self>> {
        match if entry::is_per_thread() { Self::per_thread(handle) } else { handle } {
            0 | Self::LEGACY => Ok(Arc::clone(&LEGACY_STREAM)),
            PER_THREAD => STREAMS.find(OWN_STREAM.get()).map(Ok).unwrap_or_else(|| {
                OWN_STREAM.set(create(0, 0)?);
                STREAMS.get(OWN_STREAM.get(), "stream")
            }),
            _ => STREAMS.get(handle, "stream"),
        }
    }

    pub fn is_capturing(&self) -> bool {
        lock(&self.capturing).is_some()
    }

    /// Enqueues it, or adds it to the graph that is being captured.
    pub fn submit(&self, operation: Operation) -> Result {
        if let Some(capturing) = &mut *lock(&self.capturing) {
            return capturing.add(operation);
        }
        self.check_not_capturing()?;
        schedule::perform(self, operation)
    }

    /// For work that cannot be captured.
    pub fn submit_now(&self, work: Work) -> Result {
        self.check_not_capturing().map(|()| drop(schedule::enqueue(self, work, Vec::new(), false)))
    }

    pub fn submit_and_wait(&self, work: Work) -> Result {
        self.check_not_capturing()?;
        schedule::wait_for(&[schedule::enqueue(self, work, Vec::new(), true)])
    }

    pub fn check_not_capturing(&self) -> Result {
        if let Some(capturing) = &*lock(&self.capturing) {
            capturing.invalidate();
            return Err(misuse!(
                StreamCaptureUnsupported,
                "the stream is being captured, and a graph cannot hold this"
            ));
        }
        if self.handle == Self::LEGACY && graph::is_any_capture_open() {
            for other in STREAMS.all().iter().filter(|other| other.is_blocking) {
                if let Some(capturing) = &*lock(&other.capturing) {
                    capturing.invalidate();
                    return Err(misuse!(
                        StreamCaptureImplicit,
                        "the default stream would wait for one that is being captured"
                    ));
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn all() -> Vec<Arc<Stream>> {
    STREAMS.all()
}

pub(crate) fn destroy_all() {
    STREAMS.take_all();
}

fn create(flags: u32, priority: i32) -> Result<u64> {
    check_flags(flags, NON_BLOCKING)?;
    let handle = new_handle();
    Ok(STREAMS.add_as(handle, Stream::new(handle, flags == 0, priority.clamp(GREATEST_PRIORITY, 0))))
}

fn destroy(handle: u64) -> Result {
    require!(handle > PER_THREAD, InvalidResourceHandle, "`stream` is a default stream, which cannot be destroyed");
    STREAMS.remove(handle, "stream")?;
    schedule::forget_the_seen();
    Ok(())
}

fn synchronise(stream: &Stream) -> Result {
    stream.check_not_capturing()?;
    schedule::wait_for(&schedule::pending_in(stream))
}

fn query(stream: &Stream) -> Result {
    stream.check_not_capturing()?;
    let pending = schedule::pending_in(stream);
    if pending.iter().all(|event| event.status() >= Status::Complete) {
        return entry::notice_abort();
    }
    Err(Error::innocent(Code::NotReady))
}

fn add_callback(handle: u64, callback: Option<extern "C" fn(u64, u32, usize)>, data: usize, flags: u32) -> Result {
    check_flags(flags, 0)?;
    let callback = callback.ok_or_else(|| misuse!(InvalidValue, "`callback` is null"))?;
    let stream = Stream::get(handle)?;
    stream.check_not_capturing()?;
    stream.submit(Operation::Host(Arc::new(move || callback(handle, entry::raised(), data))))
}

fn launch_host_function(stream: &Stream, function: Option<extern "C" fn(usize)>, data: usize) -> Result {
    let function = function.ok_or_else(|| misuse!(InvalidValue, "`fn` is null"))?;
    let unless_aborted = move || {
        if entry::raised() == 0 {
            function(data);
        }
    };
    stream.submit(Operation::Host(Arc::new(unless_aborted)))
}

device_entries! {
    cudaStreamCreate(stream: Pointer<u64>) => stream.fill("pStream", || create(0, 0));
    cudaStreamCreateWithFlags(stream: Pointer<u64>, flags: u32) => stream.fill("pStream", || create(flags, 0));
    cudaStreamCreateWithPriority(stream: Pointer<u64>, flags: u32, priority: i32)
        => stream.fill("pStream", || create(flags, priority));
    cudaStreamDestroy(stream: u64) => destroy(stream);
    cudaStreamGetFlags(stream: u64, flags: Pointer<u32>)
        => flags.set((!Stream::get(stream)?.is_blocking).into(), "flags");
    cudaStreamGetPriority(stream: u64, priority: Pointer<i32>)
        => priority.set(Stream::get(stream)?.priority, "priority");
    cudaStreamGetId(stream: u64, id: Pointer<u64>) => id.set(Stream::get(stream)?.handle, "streamId");
    cudaStreamQuery(stream: u64) => query(&*Stream::get(stream)?);
    cudaStreamSynchronize(stream: u64) => synchronise(&*Stream::get(stream)?);
    cudaStreamAddCallback(stream: u64, callback: Option<extern "C" fn(u64, u32, usize)>, data: usize, flags: u32)
        => add_callback(stream, callback, data, flags);
    cudaLaunchHostFunc(stream: u64, function: Option<extern "C" fn(usize)>, data: usize)
        => launch_host_function(&*Stream::get(stream)?, function, data);
}
