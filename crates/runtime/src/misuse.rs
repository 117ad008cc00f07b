//! Findings about the host call that is under way.

use crate::{Allocated, HostCall, sink};
use gridstep_engine::History;
use gridstep_report::{Finding, Id, Kind, Location, Role};

/// `rule` names the argument and what is wrong with it, and `outcome` is the error that the call returns.
/// If the rule is about some `memory`, the finding tells its story.
pub fn report_misuse(memory: Option<&Allocated>, rule: &str, outcome: &str, help: Option<String>) {
    let call = HostCall::here();
    let mut finding = about(
        Kind::ApiMisuse,
        &call,
        outcome,
        format!("invalid call to `{}`: {rule}", call.name()),
        format!("returns {outcome}"),
    );
    if let Some(memory) = memory {
        let calls = memory.calls();
        let freed = Location::describe_call(&calls, Role::Released).map(|place| format!(", and freed {place}"));
        finding.notes.push(format!("it is {}{}", memory.describe().0, freed.unwrap_or_default()));
        finding.locations.extend(calls);
    }
    sink::report_once(Finding { help, ..finding });
}

/// The call is valid, and gridstep cannot carry it out.
pub fn report_unsupported(message: String, outcome: &str) {
    sink::report_once(about(Kind::Unsupported, &HostCall::here(), outcome, message, format!("returns {outcome}")));
}

/// The call failed because of a bug in gridstep, which the panic's own message has described.
pub fn report_internal_error() {
    sink::report_once(internal_error(&HostCall::here()));
}

/// The call waits for a user event, and no thread is left that could set it.
pub(crate) fn endless_wait(call: &HostCall) -> Finding {
    let message = format!("`{}` waits for a user event that nothing can set any more", call.name());
    let mut finding = about(Kind::Hang, call, "", message, "this would never return".into());
    finding.notes.push("the program has no other thread, and no command can run, so it is ended".into());
    Finding { help: Some("call `clSetUserEventStatus` before waiting".into()), ..finding }
}

pub(crate) fn internal_error(call: &HostCall) -> Finding {
    let finding = about(
        Kind::Unsupported,
        call,
        "",
        format!("gridstep failed inside `{}`", call.name()),
        "this was not carried out".into(),
    );
    Finding { help: Some("this is a bug in gridstep; please report it, with the message above".into()), ..finding }
}

/// A finding whose place is a host call. `cause` tells it from others at the same call.
pub(crate) fn about(kind: Kind, call: &HostCall, cause: &str, message: String, label: String) -> Finding {
    let (locations, notes) = call.quoted(if kind == Kind::Leak { Role::Created } else { Role::Call }, label);
    let places: Vec<_> = locations.iter().map(|at| (&at.file, at.line, &at.function)).collect();
    let id = Id::of(kind, (call.name(), cause, places));
    Finding { notes, ..Finding::new(kind, id, message, locations) }
}
