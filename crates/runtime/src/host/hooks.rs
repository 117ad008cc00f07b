//! What the C library calls when the program exits, and the standard output that we share with the program.
#![allow(unsafe_code)]

use super::{crash, forks};
use crate::{device, leaks, sink};
use gridstep_channel::Message;
use gridstep_report::{Location, Role};
use std::ffi::{c_int, c_void};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// A real device would not hold up the exit at all.
const WAIT_AT_EXIT: Duration = Duration::from_secs(5);

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn __cxa_atexit(function: extern "C" fn(*mut c_void), argument: *mut c_void, library: *mut c_void) -> c_int;
}

/// Through C's own stream, so that a kernel's output and the program's stay in order.
pub(crate) fn write_to_stdout(text: &[u8]) {
    // SAFETY: the stream is the C library's, which locks it, and the length is the slice's.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// After a finding that the program cannot get past. Its exit handlers might only meet the same.
pub(crate) fn end_program() -> ! {
    write_to_stdout(b"");
    // SAFETY: this only ends the process.
    unsafe { libc::_exit(1) }
}

pub(crate) fn install_hooks() {
    IS_IN_USE.store(true, Ordering::Relaxed);
    // SAFETY: the functions have the required types, and the library is linked never to be unloaded.
    unsafe {
        libc::atexit(finish_commands);
        libc::pthread_atfork(Some(forks::before), Some(forks::after_in_parent), Some(forks::after_in_child));
    }
    crash::install_handler();
}

extern "C" fn finish_commands() {
    static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
    let _ = catch_unwind(|| {
        // Time at a debugger's prompt would count.
        let limit = Some(WAIT_AT_EXIT).filter(|_| !gridstep_debug::is_attached());
        if !HAS_GIVEN_UP.load(Ordering::Relaxed) && !device().scheduler.drain(limit) {
            HAS_GIVEN_UP.store(true, Ordering::Relaxed);
            let seconds = WAIT_AT_EXIT.as_secs();
            crate::notice(&format!(
                "gridstep: warning: the program ended without waiting for its launches, and after {seconds} more seconds \
                 the rest went unchecked; wait for them before exiting"
            ));
        }
        sink::send_message(Message::Settled);
    });
}

/// It is no finding, since whether the host read the memory cannot be seen.
fn warn_of_unawaited_download() {
    let Some(call) = device().scheduler.unawaited_download() else { return };
    let place = Location::describe_call(&call.locations(Role::Call), Role::Call);
    crate::notice(&format!(
        "gridstep: warning: the program never waited for `{}`{}, so it may have read the results before they arrived",
        call.name(),
        place.map(|place| format!(" {place}")).unwrap_or_default()
    ));
}

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = on_unload;

/// Other libraries' destructors may yet release memory. A function that is registered now runs after them all.
extern "C" fn on_unload() {
    extern "C" fn last_of_all(_: *mut c_void) {
        finish_commands();
        let _ = catch_unwind(warn_of_unawaited_download);
        let _ = catch_unwind(leaks::report_leaks);
        if gridstep_debug::is_attached() {
            // gdb may end the process at this last stop, before the C library has flushed.
            write_to_stdout(b"");
            let _ = catch_unwind(gridstep_debug::leave);
        }
    }
    if IS_IN_USE.load(Ordering::Relaxed) {
        // SAFETY: as in `install_hooks`.
        unsafe { __cxa_atexit(last_of_all, std::ptr::null_mut(), std::ptr::null_mut()) };
    }
}
