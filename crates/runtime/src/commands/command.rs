//! A command that has been enqueued, and the last checks before its work is done.

use super::lent::HostUse;
use super::races::Touch;
use super::{Event, Status, Work, seal};
use crate::host::while_serving;
use crate::{HostCall, Traced, debugging, misuse, sink};
use gridstep_report::Kind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(super) struct Command {
    pub work: Work,
    pub call: HostCall,
    pub event: Arc<Event>,
    /// If one of these fails, so does the command.
    pub waits: Vec<Arc<Event>>,
    /// Those that only come before it, in its queue.
    pub follows: Vec<Arc<Event>>,
    pub host_memory: Vec<HostUse>,
    pub is_blocking: bool,
    /// How many of the events before it have yet to end.
    pub unmet: usize,
}

impl Command {
    pub fn earlier_events(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.waits.iter().chain(&self.follows)
    }

    /// Gives the status that its event is to end with, and what it touched.
    /// It is *left behind* if the program began to exit after enqueuing it.
    pub fn run(&self, is_left_behind: bool) -> (Status, Vec<Touch>) {
        let traced = Traced::begin();
        let (status, touches) = match self.perform(is_left_behind) {
            Ok(touches) => (Status::Complete, touches),
            Err(status) => (status, Vec::new()),
        };
        if let Some(traced) = traced {
            let name = if let Work::Launch(launch) = &self.work { launch.kernel_name() } else { self.call.name() };
            traced.end_command(name, &self.call);
        }
        if gridstep_debug::is_attached() {
            debugging::note_writes(&self.call, &touches);
        }
        (status, touches)
    }

    fn perform(&self, is_left_behind: bool) -> Result<Vec<Touch>, Status> {
        if self.waits.iter().any(|event| event.peek() > Status::Complete) {
            return Err(Status::Cancelled);
        }
        // The destination may be a variable of `main`, whose stack the exit handlers are now using.
        if is_left_behind && !self.is_blocking && self.work.copies_to_host() {
            return Ok(Vec::new());
        }
        let allocations = self.work.allocations();
        // The pointer that a blocking call was given has just been checked.
        let may_be_freed = !self.is_blocking || allocations.iter().any(|used| used.storage.is_host_memory());
        if may_be_freed && !self.host_memory.iter().all(|used| used.bytes.is_still_accessible()) {
            let (kind, message) = match self.is_blocking {
                true => (Kind::UseAfterFree, "the host has freed the memory that this object lives in"),
                false => (Kind::HostRace, "the host freed memory that a queued command had yet to use"),
            };
            sink::report_once(misuse::about(kind, &self.call, "", message.into(), "the command was dropped".into()));
            return Ok(Vec::new());
        }
        allocations.iter().for_each(|used| used.check_seal(&self.call));
        let outcome = catch_unwind(AssertUnwindSafe(|| while_serving(&self.call, || self.work.perform(&self.call))));
        // One that was made meanwhile may be of bytes that the command was still writing.
        allocations.iter().for_each(|used| drop(used.remove_seal()));
        if self.host_memory.iter().any(|used| used.may_write) {
            seal::excuse_changes();
        }
        if outcome.is_err() {
            sink::report_once(misuse::internal_error(&self.call));
        }
        outcome.ok().flatten().ok_or(Status::Failed)
    }
}
