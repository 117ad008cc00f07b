//! Shows a launch to stock gdb as if it were native code. docs/architecture.md has the whole picture.
//!
//! Each program gets a *stand-in*: a shared object with its debug info and one tiny *slot* of code for each point. The
//! device's thread enters a slot when a work-item stops, and reads from gdb's breakpoints how to go on. What gdb cannot
//! do by itself is left to a script in it, which the messages in [`protocol`] connect to this crate.

mod adoption;
mod buffers;
mod control;
mod export;
mod host_stops;
mod mirror;
mod protocol;
mod session;
mod stand_in;
mod table;
mod x86;

pub use adoption::{leave, seek_debugger};
pub use buffers::{Buffer, Device, Element};
pub use control::{debugger, stop_count};
pub use session::{Surroundings, run};
pub use stand_in::preview;
pub use x86::{Caller, is_attached};

use gridstep_engine::Program;
use gridstep_report::Finding;
use protocol::{Notice, Stop};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

static DEVICE: OnceLock<&'static dyn Device> = OnceLock::new();
static HOST_ERRORS: Mutex<Vec<Stop>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install(device: &'static dyn Device) {
    DEVICE.get_or_init(|| device);
}

/// Lets gdb resolve its breakpoints in a program that has just been built.
pub fn announce(program: &Arc<Program>) {
    if is_attached() {
        stand_in::of(program);
    }
}

/// Stops at the start of an API call if the user has asked for that.
pub fn on_api_call(name: &str, caller: impl FnOnce() -> Option<Caller>) {
    if is_attached() && control::wishes().calls.iter().any(|wanted| wanted.is_empty() || wanted == name) {
        host_stops::stop(Stop::Call { name: name.to_owned() }, caller());
    }
}

/// Notes an error on the host's side. It may have shown on a thread of ours, where the user has nothing to look at.
pub fn on_host_error(finding: &Finding) {
    lock(&HOST_ERRORS).push(Stop::error(finding));
}

/// Passes on a finding that stops nothing, for an editor to list.
pub fn on_report(finding: &Finding) {
    if is_attached() {
        x86::notify(&Notice::Finding { finding: Box::new(finding.clone()) });
    }
}

/// Stops at the errors that [`on_host_error`] has noted, as one of the program's threads leaves the driver.
pub fn on_api_return(caller: impl Fn() -> Option<Caller>) {
    if is_attached() {
        let errors = std::mem::take(&mut *lock(&HOST_ERRORS));
        errors.into_iter().for_each(|error| host_stops::stop(error, caller()));
    }
}

fn say(text: String) {
    x86::notify(&Notice::Say { text });
}
