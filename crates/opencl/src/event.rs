//! Events: those of commands, and those that the program ends itself.

use crate::context::{self, Context};
use crate::error::{Code, Error, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, value};
use crate::pointer::In;
use crate::queue::Queue;
use gridstep_runtime::{self as runtime, Status, Times};
use opencl_sys::*;
use std::sync::Arc;

pub(crate) struct Event {
    pub context: Ref<Context>,
    /// None for the program's own.
    pub queue: Option<Ref<Queue>>,
    pub kind: cl_command_type,
    pub inner: Arc<runtime::Event>,
}

impl Resource for Event {
    const NOUN: &'static str = "event";
    const INVALID: Code = code!(CL_INVALID_EVENT);
}

fn code(status: Status) -> cl_int {
    match status {
        Status::Submitted => CL_SUBMITTED,
        Status::Running => CL_RUNNING,
        Status::Complete => CL_COMPLETE,
        Status::Cancelled => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        Status::Failed => CL_OUT_OF_RESOURCES,
        Status::FailedByUser(code) => code,
    }
}

pub(crate) fn checked_list(count: cl_uint, events: In<Handle<Event>>) -> Result<Vec<Ref<Event>>> {
    let handles = events.one_or_more(count, "event_list")?;
    let events: Vec<_> = handles
        .iter()
        .enumerate()
        .map(|(index, handle)| handle.get(&format!("event_list[{index}]")))
        .collect::<Result<_>>()?;
    events.iter().try_for_each(|event| context::check_same(&events[0].context, &event.context, "one of the events"))?;
    Ok(events)
}

pub(crate) fn wait(count: cl_uint, events: In<Handle<Event>>) -> Result {
    let worst = checked_list(count, events)?.iter().map(|event| event.inner.wait()).max();
    if worst == Some(Status::Complete) {
        Ok(())
    } else {
        Err(Error::innocent(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
    }
}

pub(crate) fn create(context: Handle<Context>) -> Result<Handle<Event>> {
    Ok(Handle::new(Event {
        context: context.get("context")?,
        queue: None,
        kind: CL_COMMAND_USER,
        inner: runtime::Event::new(),
    }))
}

pub(crate) fn set_status(event: Handle<Event>, status: cl_int) -> Result {
    let event = event.get("event")?;
    require!(event.queue.is_none(), CL_INVALID_EVENT, "`event` belongs to a command, and only a user event can be set");
    require!(
        status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "`execution_status` is {status}, and must be CL_COMPLETE or negative"
    );
    let is_first = event.inner.end(if status == CL_COMPLETE { Status::Complete } else { Status::FailedByUser(status) });
    require!(is_first, CL_INVALID_OPERATION, "the event's status has been set before");
    Ok(())
}

pub(crate) fn set_callback(
    event: Handle<Event>,
    wanted: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, usize)>,
    user_data: usize,
) -> Result {
    let event = event.get("event")?;
    let callback = callback.ok_or_else(|| misuse!(CL_INVALID_VALUE, "`pfn_notify` is null"))?;
    let status =
        [Status::Submitted, Status::Running, Status::Complete].into_iter().find(|&status| code(status) == wanted);
    let status = status.ok_or_else(|| {
        misuse!(CL_INVALID_VALUE, "`command_exec_callback_type` is {wanted}, which is no status to wait for")
    })?;
    let inner = Arc::clone(&event.inner);
    inner.on_reaching(status, move |reached| {
        callback(event.handle, if reached > Status::Complete { code(reached) } else { wanted }, user_data)
    });
    Ok(())
}

pub(crate) fn get_info(handle: Handle<Event>, name: cl_event_info) -> Result<Reply> {
    let event = handle.get("event")?;
    match name {
        CL_EVENT_COMMAND_QUEUE => value(event.queue.as_ref().map_or(0, |queue| queue.handle.address())),
        CL_EVENT_CONTEXT => value(event.context.handle.address()),
        CL_EVENT_COMMAND_TYPE => value(event.kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => value(code(event.inner.status())),
        CL_EVENT_REFERENCE_COUNT => value(handle.count()),
        _ => info::unknown(),
    }
}

pub(crate) fn get_profiling_info(event: Handle<Event>, name: cl_profiling_info) -> Result<Reply> {
    let event = event.get("event")?;
    if event.queue.as_ref().is_none_or(|queue| queue.flags & CL_QUEUE_PROFILING_ENABLE == 0)
        || event.inner.status() != Status::Complete
    {
        return Err(Error::innocent(CL_PROFILING_INFO_NOT_AVAILABLE));
    }
    let Times { enqueued, started, ended } = event.inner.times();
    match name {
        CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => value(enqueued),
        CL_PROFILING_COMMAND_START => value(started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => value(ended),
        _ => info::unknown(),
    }
}
