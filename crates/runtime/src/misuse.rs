//! Findings about the host call that is under way.

use crate::{HostCall, sink};
use gridstep_report::{Finding, Id, Kind, Role};

/// `rule` names the argument and what is wrong with it, and `outcome` is the error that the call returns.
pub fn report_misuse(rule: &str, outcome: &str, help: Option<String>) {
    let call = HostCall::here();
    let finding = about(
        Kind::ApiMisuse,
        &call,
        outcome,
        format!("invalid call to `{}`: {rule}", call.name()),
        format!("returns {outcome}"),
    );
    sink::report_once(Finding { help, ..finding });
}

/// The call failed because of a bug in gridstep, which the panic's own message has described.
pub fn report_internal_error() {
    sink::report_once(internal_error(&HostCall::here()));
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
