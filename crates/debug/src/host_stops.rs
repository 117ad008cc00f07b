//! Stops in the host's code: at a call of the API, at an error in one, or after a launch.

use crate::control;
use crate::protocol::{Notice, Stop};
use crate::x86::{self, Caller, Hop, PAST_BREAKPOINT, Record, has_breakpoint};

/// Has gdb stop the host's thread when its call returns.
pub fn stop_on_return(caller: Caller) {
    x86::notify(&Notice::Return { thread: caller.thread, address: caller.return_address() });
}

/// Shows the thread as if the host had called one function of ours, and nothing more.
pub fn stop(stop: Stop, caller: Option<Caller>) {
    let mut frame = Record::default();
    frame.place(0, Record::root(caller), &[]);
    let (stops, pc) = (control::stop_count(), x86::host_slot() + PAST_BREAKPOINT);
    let return_address = x86::enter(Hop::to(pc, &frame), Some(&Notice::Stop { stop, pc }), None);
    let is_stepping = control::stop_count() != stops && has_breakpoint(return_address);
    if is_stepping && let Some(caller) = caller {
        stop_on_return(caller);
    }
}
