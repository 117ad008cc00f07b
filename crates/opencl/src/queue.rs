//! Command queues, and what all commands have in common.

use crate::context::{self, Context};
use crate::device::{self, Device, QUEUE_PROPERTIES};
use crate::error::{Code, Error, Result};
use crate::event::{self, Event};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, list, value};
use crate::pointer::{In, Out};
use gridstep_runtime::{self as runtime, Ordering, Status, Work};
use opencl_sys::*;
use std::sync::Arc;

pub(crate) struct Queue {
    pub context: Ref<Context>,
    device: Handle<Device>,
    pub flags: cl_command_queue_properties,
    properties: Vec<u64>,
    inner: runtime::Queue,
}

impl Resource for Queue {
    const NOUN: &'static str = "command queue";
    const PARAMETER: &'static str = "command_queue";
    const INVALID: Code = code!(CL_INVALID_COMMAND_QUEUE);
}

pub(crate) type Waits = In<Handle<Event>>;
pub(crate) type NewEvent = Out<Handle<Event>>;

/// A command's queue and its events, once they have been checked.
pub(crate) struct Submission {
    pub queue: Ref<Queue>,
    waits: Vec<Arc<runtime::Event>>,
    event: NewEvent,
    ordering: Ordering,
}

impl Submission {
    pub fn new(queue: Handle<Queue>, count: cl_uint, waits: Waits, event: NewEvent) -> Result<Self> {
        let queue = queue.get("command_queue")?;
        require!(
            (count == 0) == waits.is_null(),
            CL_INVALID_EVENT_WAIT_LIST,
            "`num_events_in_wait_list` is {count}, and `event_wait_list` is {}null",
            if count == 0 { "not " } else { "" }
        );
        let in_wait_list = |error: Error| error.with_code(code!(CL_INVALID_EVENT_WAIT_LIST));
        let check = |(index, handle): (usize, Handle<Event>)| {
            let name = format!("event_wait_list[{index}]");
            let event = handle.get(&name).map_err(in_wait_list)?;
            context::check_same(&queue.context, &event.context, &format!("`{name}`")).map(|()| Arc::clone(&event.inner))
        };
        let waits = waits.entries(count as usize, "event_wait_list").map_err(in_wait_list)?;
        let waits = waits.into_iter().enumerate().map(check).collect::<Result<_>>()?;
        Ok(Self { queue, waits, event, ordering: Ordering::default() })
    }

    pub fn blocking(mut self, is_blocking: cl_bool) -> Self {
        self.ordering.is_blocking = is_blocking != CL_FALSE;
        self
    }

    pub fn submit(self, kind: cl_command_type, work: Work) -> Result {
        let inner = self.queue.inner.enqueue(work, self.waits, self.ordering);
        if !self.event.is_null() {
            self.event.set(Handle::new(Event {
                context: Arc::clone(&self.queue.context),
                queue: Some(self.queue),
                kind,
                inner: Arc::clone(&inner),
            }));
        }
        if self.ordering.is_blocking && inner.wait() != Status::Complete {
            return Err(Error::innocent(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        }
        Ok(())
    }
}

fn new(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Vec<u64>,
) -> Result<Handle<Queue>> {
    let context = context.get("context")?;
    device::check(device)?;
    require!(
        flags & !(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) == 0,
        CL_INVALID_VALUE,
        "the queue's properties, {flags:#x}, have unknown bits"
    );
    if flags & !QUEUE_PROPERTIES != 0 {
        return Err(Error::innocent(CL_INVALID_QUEUE_PROPERTIES));
    }
    let inner = runtime::Queue::new(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0);
    Ok(Handle::new(Queue { context, device, flags, properties, inner }))
}

pub(crate) fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
) -> Result<Handle<Queue>> {
    new(context, device, flags, Vec::new())
}

pub(crate) fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
) -> Result<Handle<Queue>> {
    let (properties, mut flags) = (properties.properties(), 0);
    for &[name, setting] in properties.as_chunks().0 {
        require!(
            [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from).contains(&name),
            CL_INVALID_VALUE,
            "`properties` has the unknown name {name:#x}"
        );
        flags |= if name == u64::from(CL_QUEUE_PROPERTIES) { setting } else { 0 };
    }
    new(context, device, flags, properties)
}

pub(crate) fn get_info(handle: Handle<Queue>, name: cl_command_queue_info) -> Result<Reply> {
    let queue = handle.get("command_queue")?;
    match name {
        CL_QUEUE_CONTEXT => value(queue.context.handle.address()),
        CL_QUEUE_DEVICE => value(queue.device.address()),
        CL_QUEUE_REFERENCE_COUNT => value(handle.count()),
        CL_QUEUE_PROPERTIES => value(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => value(0usize),
        CL_QUEUE_SIZE => Err(Error::innocent(CL_INVALID_COMMAND_QUEUE)),
        _ => info::unknown(),
    }
}

/// Commands start as soon as they can anyway.
pub(crate) fn flush(queue: Handle<Queue>) -> Result {
    queue.get("command_queue").map(drop)
}

pub(crate) fn finish(queue: Handle<Queue>) -> Result {
    queue.get("command_queue").map(|queue| queue.inner.finish())
}

fn mark(mut submission: Submission, kind: cl_command_type) -> Result {
    submission.ordering = Ordering {
        follows_all: submission.waits.is_empty(),
        precedes_all: kind == CL_COMMAND_BARRIER,
        is_blocking: false,
    };
    submission.submit(kind, Work::Nothing)
}

pub(crate) fn marker_with_wait_list(queue: Handle<Queue>, count: cl_uint, waits: Waits, event: NewEvent) -> Result {
    mark(Submission::new(queue, count, waits, event)?, CL_COMMAND_MARKER)
}

pub(crate) fn barrier_with_wait_list(queue: Handle<Queue>, count: cl_uint, waits: Waits, event: NewEvent) -> Result {
    mark(Submission::new(queue, count, waits, event)?, CL_COMMAND_BARRIER)
}

pub(crate) fn marker(queue: Handle<Queue>, event: NewEvent) -> Result {
    queue.get("command_queue")?;
    require!(!event.is_null(), CL_INVALID_VALUE, "`event` is null");
    marker_with_wait_list(queue, 0, In::NULL, event)
}

pub(crate) fn barrier(queue: Handle<Queue>) -> Result {
    barrier_with_wait_list(queue, 0, In::NULL, Out::NULL)
}

pub(crate) fn wait_for_events(queue: Handle<Queue>, count: cl_uint, events: In<Handle<Event>>) -> Result {
    event::checked_list(count, events)?;
    barrier_with_wait_list(queue, count, events, Out::NULL)
}
