//! Events: points in a stream that others can wait for.

use crate::code::Code;
use crate::error::{Error, Result, check_flags};
use crate::graph::{self, Capturing};
use crate::handle::Handles;
use crate::pointer::Pointer;
use crate::stream::Stream;
use crate::{entry, schedule};
use gridstep_runtime::{Status, Work, lock};
use std::sync::{Arc, Mutex};

const DISABLE_TIMING: u32 = 2;

struct Event {
    is_timed: bool,
    latest: Mutex<Record>,
}

#[derive(Clone)]
enum Record {
    Never,
    Enqueued(Arc<gridstep_runtime::Event>),
    Captured(Capturing),
}

static EVENTS: Handles<Event> = Handles::new("an event");

pub(crate) fn destroy_all() {
    EVENTS.take_all();
}

fn create(flags: u32) -> Result<u64> {
    check_flags(flags, 7)?;
    Ok(EVENTS.add(Event { is_timed: flags & DISABLE_TIMING == 0, latest: Mutex::new(Record::Never) }))
}

fn record(event: u64, stream: u64) -> Result {
    let (event, stream) = (EVENTS.get(event, "event")?, Stream::get(stream)?);
    let capturing = lock(&stream.capturing).clone();
    let record = match capturing {
        Some(point) => Record::Captured(point),
        None => {
            stream.check_not_capturing()?;
            Record::Enqueued(schedule::enqueue(&stream, Work::Nothing, Vec::new(), false))
        }
    };
    *lock(&event.latest) = record;
    Ok(())
}

/// None if it has never been recorded.
fn marker(handle: u64, name: &str) -> Result<Option<Arc<gridstep_runtime::Event>>> {
    match &*lock(&EVENTS.get(handle, name)?.latest) {
        Record::Never => Ok(None),
        Record::Enqueued(marker) => Ok(Some(Arc::clone(marker))),
        Record::Captured(_) => {
            Err(misuse!(CapturedEvent, "`{name}` was last recorded in a stream that was being captured"))
        }
    }
}

fn make_stream_wait(stream: u64, event: u64, flags: u32) -> Result {
    check_flags(flags, 1)?;
    let (stream, record) = (Stream::get(stream)?, lock(&EVENTS.get(event, "event")?.latest).clone());
    match record {
        Record::Never => {}
        Record::Captured(point) => graph::join(&stream, point)?,
        Record::Enqueued(marker) if stream.is_capturing() => {
            require!(
                marker.is_seen(),
                StreamCaptureIsolation,
                "`stream` is being captured, and `event` is not part of that"
            );
        }
        Record::Enqueued(marker) => drop(schedule::enqueue(&stream, Work::Nothing, vec![marker], false)),
    }
    Ok(())
}

fn check_reached(marker: &gridstep_runtime::Event) -> Result {
    if marker.status() >= Status::Complete { entry::notice_abort() } else { Err(Error::innocent(Code::NotReady)) }
}

fn milliseconds_between(start: u64, end: u64) -> Result<f32> {
    let timed_marker = |handle, name| {
        require!(EVENTS.get(handle, name)?.is_timed, InvalidResourceHandle, "`{name}` was created without timing");
        marker(handle, name)?.ok_or_else(|| misuse!(InvalidResourceHandle, "`{name}` has never been recorded"))
    };
    let markers = [timed_marker(start, "start")?, timed_marker(end, "end")?];
    markers.iter().try_for_each(|marker| check_reached(marker))?;
    let [start, end] = markers.map(|marker| marker.times().ended as f64);
    Ok(((end - start) / 1e6) as f32)
}

device_entries! {
    cudaEventCreate(event: Pointer<u64>) => event.fill("event", || create(0));
    cudaEventCreateWithFlags(event: Pointer<u64>, flags: u32) => event.fill("event", || create(flags));
    cudaEventDestroy(event: u64) => EVENTS.remove(event, "event").map(drop);
    cudaEventRecord(event: u64, stream: u64) => record(event, stream);
    cudaEventRecordWithFlags(event: u64, stream: u64, flags: u32)
        => check_flags(flags, 1).and_then(|()| record(event, stream));
    cudaEventQuery(event: u64) => marker(event, "event")?.map_or(Ok(()), |marker| check_reached(&marker));
    cudaEventSynchronize(event: u64) => schedule::wait_for(marker(event, "event")?.as_slice());
    cudaEventElapsedTime(time: Pointer<f32>, start: u64, end: u64) => time.set(milliseconds_between(start, end)?, "ms");
    cudaStreamWaitEvent(stream: u64, event: u64, flags: u32) => make_stream_wait(stream, event, flags);
}
