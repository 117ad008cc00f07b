//! The handler of the program's faults. Some become findings, after which it goes on; the rest end in a report.
#![allow(unsafe_code)]

use super::HostCall;
use crate::{allocated_at, device, managed, misuse, sharing, sink};
use gridstep_channel::{Crash, Message};
use gridstep_engine::Addresses;
use gridstep_report::{Kind, Role};
use std::ffi::{c_int, c_void};
use std::panic::catch_unwind;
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
/// The crash handler allocates and locks, so after these seconds the program is ended in any case.
const HANDLER_LIMIT: u32 = 10;

pub(super) fn install_handler() {
    for (signal, _) in CRASHES {
        // SAFETY: the handler has the required type, and the library is linked never to be unloaded.
        unsafe {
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
        let known = allocated_at(address);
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
