//! What the C library calls when the program exits or crashes, and what we need from it.
#![allow(unsafe_code)]

use super::{HostCall, forks};
use crate::{allocated, device, leaks, managed, misuse, sharing, sink};
use gridstep_channel::{Crash, Message};
use gridstep_engine::Addresses;
use gridstep_report::{Kind, Role};
use std::ffi::{CStr, c_int, c_void};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const CRASHES: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
];
/// How long a crashed program waits for its launches, whose output and findings would otherwise be lost.
const LAST_WAIT: Duration = Duration::from_secs(4);
/// A real device would not hold up the exit at all.
const WAIT_AT_EXIT: Duration = Duration::from_secs(5);
/// The crash handler allocates and locks, so after these seconds the program is ended in any case.
const HANDLER_LIMIT: u32 = 10;

const SYCL_RUNTIME: [&str; 5] = ["/libsycl.so", "/libsycl-preview.so", "/libur_loader", "/libur_adapter", "/libpi_"];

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

#[derive(PartialEq)]
pub(super) enum Module {
    Program,
    /// This library, the OpenCL loader or the C library.
    Plumbing,
    SyclRuntime,
}

pub(super) fn module_of(address: usize) -> Module {
    let describe = |address: usize| {
        // SAFETY: `dladdr` takes any address, and on success gives a name that lives as long as its library.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const _, &mut info) != 0 && !info.dli_fname.is_null())
                .then(|| (info.dli_fbase, CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned()))
        }
    };
    let Some((base, path)) = describe(address) else { return Module::Plumbing };
    let is_ours = describe(module_of as *const () as usize).is_some_and(|(ours, _)| ours == base);
    if is_ours || ["/libOpenCL.so", "/libc.so", "/ld-linux"].iter().any(|name| path.contains(name)) {
        Module::Plumbing
    } else if SYCL_RUNTIME.iter().any(|name| path.contains(name)) {
        Module::SyclRuntime
    } else {
        Module::Program
    }
}

pub(crate) fn install_hooks() {
    IS_IN_USE.store(true, Ordering::Relaxed);
    // SAFETY: the functions have the required types, and the library is linked never to be unloaded.
    unsafe {
        libc::atexit(finish_commands);
        libc::pthread_atfork(Some(forks::before), Some(forks::after_in_parent), Some(forks::after_in_child));
        for (signal, _) in CRASHES {
            let mut action: libc::sigaction = std::mem::zeroed();
            // Language runtimes handle these signals for purposes of their own.
            if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = on_crash as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// Whether a fault of the host's would come to us.
pub(crate) fn handles_faults() -> bool {
    // SAFETY: this only reads the action, into a record of its type.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == on_crash as *const () as usize
    }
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

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = on_unload;

/// Other libraries' destructors may yet release memory. A function that is registered now runs after them all.
extern "C" fn on_unload() {
    extern "C" fn last_of_all(_: *mut c_void) {
        finish_commands();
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

/// A read or write of memory that was not open to it.
pub(crate) struct Fault {
    pub address: u64,
    pub writes: bool,
    pub(super) instruction: usize,
}

/// Bits of the processor's code for a page fault.
const WAS_WRITE: i64 = 2;
const WAS_FETCH: i64 = 16;

extern "C" fn on_crash(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid records, in which a positive code means that the address is set.
    let (address, registers, error_number) = unsafe {
        let has_address = (*info).si_code > 0 && [libc::SIGSEGV, libc::SIGBUS].contains(&signal);
        let registers = (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        (has_address.then(|| (*info).si_addr().addr() as u64), registers, *libc::__errno_location())
    };
    let (code, instruction) = (registers[libc::REG_ERR as usize], registers[libc::REG_RIP as usize] as usize);
    let fault = address.map(|address| Fault { address, writes: code & WAS_WRITE != 0, instruction });
    let admit =
        |fault: &Fault| managed::admit_host(fault) || (Addresses::include(fault.address) && sharing::admit_host(fault));
    let may_go_on = |fault| catch_unwind(|| admit(fault)).unwrap_or(false);
    if signal == libc::SIGSEGV && code & WAS_FETCH == 0 && fault.as_ref().is_some_and(may_go_on) {
        // SAFETY: it is this thread's own, which the interrupted code may be about to read.
        unsafe { *libc::__errno_location() = error_number };
        return;
    }
    // SAFETY: these only choose how the process ends.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(HANDLER_LIMIT);
    }
    let followed_device_pointer = catch_unwind(|| report_crash(signal, fault.as_ref())).unwrap_or(false);
    // SAFETY: both only end the process. The signal's default action is back in place.
    unsafe {
        if followed_device_pointer {
            libc::_exit(1);
        }
        libc::raise(signal);
    }
}

/// Tells whether the crash was a finding.
fn report_crash(signal: c_int, fault: Option<&Fault>) -> bool {
    let ((call, inside), address) = (HostCall::at_crash(), fault.map(|fault| fault.address));
    let call = fault.filter(|_| inside.is_none()).map_or(call, HostCall::at_fault);
    device().scheduler.drain(Some(LAST_WAIT));
    if let Some(address) = address.filter(|&address| Addresses::include(address) && inside.is_none()) {
        let known = allocated::allocated_at(address);
        let (kind, message) = match &known {
            Some(known) if known.is_shared && known.is_released() => {
                (Kind::UseAfterFree, "the host touches memory that has been freed")
            }
            _ => (Kind::AccessViolation, "the host follows a pointer to device memory"),
        };
        let mut finding = misuse::about(kind, &call, "", message.into(), format!("address {address:#x}"));
        finding.notes.extend(known.map(|known| format!("it points into {}", known.describe().0)));
        sink::report(finding);
        return true;
    }
    let name = CRASHES.iter().find(|(number, _)| *number == signal).map_or("a signal", |(_, name)| name);
    let at = address.map(|address| format!(" at address {address:#x}")).unwrap_or_default();
    let cause = format!("{name}{at}{}", inside.map(|name| format!(", inside `{name}`")).unwrap_or_default());
    sink::send_message(Message::Crash(Crash { cause, frames: call.locations(Role::Call) }));
    false
}
