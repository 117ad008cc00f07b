//! Tells `gridstep trace` of each call and command.

use crate::sink::send_message;
use crate::{HostCall, device};
use gridstep_channel::{Activity, Message};
use gridstep_report::Role;
use std::time::SystemTime;

/// Something that has begun, while calls are being traced.
pub struct Traced(u64);

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}

impl Traced {
    pub fn begin() -> Option<Self> {
        device().settings.traces_calls.then(|| Self(now()))
    }

    /// `describe` gives its arguments and its result.
    pub fn end_call(self, name: &str, describe: impl FnOnce() -> (Vec<(String, String)>, String)) {
        let time = self.0..now();
        let ((arguments, result), thread) = (describe(), Some(rustix::thread::gettid().as_raw_pid() as u32));
        let place = place_of(&HostCall::here());
        send_message(Message::Activity(Activity { name: name.to_owned(), arguments, result, place, thread, time }));
    }

    pub(crate) fn end_command(self, name: &str, call: &HostCall) {
        let (time, (arguments, result, thread)) = (self.0..now(), Default::default());
        send_message(Message::Activity(Activity {
            name: name.to_owned(),
            arguments,
            result,
            place: place_of(call),
            thread,
            time,
        }));
    }
}

fn place_of(call: &HostCall) -> String {
    let frames = call.locations(Role::Call);
    let with_line = frames.iter().find(|at| at.line.is_some()).map(ToString::to_string);
    with_line.or_else(|| frames.first()?.function.clone()).unwrap_or_default()
}
