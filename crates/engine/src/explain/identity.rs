//! Tells whether a cause has been reported already, by this launch or an earlier one.

use super::causes::Cause;
use crate::fault::{Detail, Fault, Tie};
use crate::launch::Plan;
use crate::locks::lock;
use crate::memory::Source;
use gridstep_report::Id;

/// What a cause is known by. Another launch may meet it at only some of its lines.
fn signs(plan: &Plan, cause: &Cause) -> Vec<Id> {
    let mut signs = Vec::new();
    for &fault in [&cause.lead].into_iter().chain(&cause.echoes) {
        signs.push(identify(plan, fault));
        if let Detail::Race(race) = fault.detail {
            let object = plan.parameter_at(race.object).ok_or(race.object);
            signs.extend(fault.key.lines().map(|line| Id::of(fault.key.kind, (line, object))));
        }
    }
    signs
}

pub(super) fn is_new(plan: &Plan, cause: &Cause) -> bool {
    let reported = lock(&plan.launch.kernel.program.reported);
    signs(plan, cause).iter().all(|sign| !reported.contains_key(sign))
}

/// The finding that a cause belongs to, and whether that is a new one.
pub(super) fn recognise(plan: &Plan, cause: &Cause) -> (Id, bool) {
    let signs = signs(plan, cause);
    let mut reported = lock(&plan.launch.kernel.program.reported);
    let known = signs.iter().find_map(|sign| reported.get(sign)).cloned();
    let id = known.clone().unwrap_or_else(|| signs[0].clone());
    signs.into_iter().for_each(|sign| _ = reported.entry(sign).or_insert_with(|| id.clone()));
    (id, known.is_none())
}

fn identify(plan: &Plan, fault: &Fault) -> Id {
    let named = |(file, line)| (&plan.module.debug.files[file].path, line);
    let (line, variable) = match fault.key.tie {
        Tie::Line(line) => (Some(named(line)), None),
        Tie::Source(Source::Variable(variable)) => (None, Some(variable)),
        _ => (None, None),
    };
    Id::of(fault.key.kind, (plan.launch.kernel.program.fingerprint, named(fault.key.line), line, variable))
}
