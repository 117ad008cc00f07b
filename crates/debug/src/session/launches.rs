//! Deciding whether a launch runs at full speed or under gdb's control, and handing it from one to the other.

use super::{Opening, Session, breakpoints};
use crate::protocol::{Notice, Stop};
use crate::x86::{self, Caller, is_attached};
use crate::{control, host_stops, say, stand_in};
use gridstep_engine::{Debugger, Host, Launch, LaunchError, Outcome};
use std::sync::atomic::{AtomicU64, Ordering};

pub trait Surroundings: Host {
    /// The call that enqueued the launch, for as long as that waits for it.
    fn waiting_caller(&self) -> Option<Caller>;
    /// Whether the lines that matter are an interpreter's.
    fn is_from_script(&self) -> bool;
}

/// None if the launch can run at full speed until something happens.
fn opening(launch: &Launch) -> Option<Opening> {
    let (wishes, kernel) = (control::wishes(), &launch.kernel);
    let stand_in = stand_in::of(kernel.program())?;
    let may_be_hit = |(point, _): (usize, _)| kernel.uses(kernel.program().points().all[point].function);
    if wishes.launches.iter().any(|name| name.is_empty() || kernel.signature().name.split('<').next() == Some(name)) {
        Some(Opening::Catch)
    } else if wishes.enters {
        Some(Opening::Enter)
    } else {
        let is_armed = !wishes.watchpoints.is_empty() || breakpoints(&stand_in, &wishes).any(may_be_hit);
        (is_armed || !kernel.can_be_undone() || launch.uses_live_memory()).then_some(Opening::Run)
    }
}

/// Runs a launch, under gdb's control if there is a gdb.
pub fn run(launch: &Launch, host: &dyn Surroundings) -> Result<Outcome, LaunchError> {
    static DEBUGGED: AtomicU64 = AtomicU64::new(0);
    let _running = control::Running::start();
    launch.construct_variables(host)?;
    let number = if is_attached() { DEBUGGED.fetch_add(1, Ordering::Relaxed) + 1 } else { 0 };
    let opening = if number != 0 { opening(launch) } else { None };
    if number == 1 {
        x86::notify(&Notice::FirstLaunch);
    }
    let mut leaves_to_host = false;
    let mut debug = |opening| {
        launch.debug(host, |debuggee| {
            if let Some(stand_in) = stand_in::of(launch.kernel.program()) {
                leaves_to_host = Session::new(debuggee, launch, number, host, &stand_in).converse(opening);
            }
        })
    };
    let outcome = match opening {
        Some(opening) => debug(opening)?,
        None => {
            let outcome = launch.run(host)?;
            match outcome.handover {
                None => outcome,
                Some(position) if host.debugger() == Debugger::TakesOver => debug(Opening::Interrupt(position))?,
                Some(_) => debug(Opening::Run)?,
            }
        }
    };
    if (control::take_interrupt() || leaves_to_host) && is_attached() {
        say(format!("[The launch of `{}` has finished.]", launch.kernel.signature().name));
        match host.waiting_caller() {
            Some(caller) => host_stops::stop_on_return(caller),
            None => host_stops::stop(Stop::Arrived, None),
        }
    }
    Ok(outcome)
}
