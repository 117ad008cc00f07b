//! Sorts faults by their cause, so that one bug is one report and its after-effects are none.

use crate::fault::{BadAccess, Detail, Fault, Faults, Hang, Problem, Race};
use crate::launch::Attempt;
use crate::memory::{Source, Window};
use gridstep_report::{Kind, Severity};

pub(super) struct Cause<'a> {
    pub lead: &'a Fault,
    /// The same cause at further lines.
    pub echoes: Vec<&'a Fault>,
    pub count: u64,
    /// Whether the launch hung afterwards.
    pub was_abandoned: bool,
}

pub(super) fn find<'a>(attempt: &Attempt, faults: &'a Faults) -> Vec<Cause<'a>> {
    let checks = attempt.plan.launch.settings.checks;
    let wanted: Vec<&Fault> = faults.0.iter().filter(|fault| checks.contains(fault.key.kind)).collect();
    let mut causes: Vec<Cause> = Vec::new();
    for &fault in wanted.iter().filter(|fault| !wanted.iter().any(|other| explains(attempt, other, fault))) {
        let related = causes
            .iter_mut()
            .find(|cause| cause.echoes.iter().chain([&cause.lead]).any(|known| share_cause(attempt, known, fault)));
        match related {
            Some(cause) => {
                cause.count = cause.count.max(fault.count);
                cause.echoes.push(fault);
            }
            None => causes.push(Cause { lead: fault, echoes: Vec::new(), count: fault.count, was_abandoned: false }),
        }
    }
    let has_hung = faults.0.iter().any(|fault| fault.key.kind == Kind::Hang);
    if has_hung && causes.iter().all(|cause| cause.lead.key.kind != Kind::Hang) {
        causes.iter_mut().take(1).for_each(|cause| cause.was_abandoned = true);
    }
    causes
}

/// Whether `effect` can be put down to `cause`.
fn explains(attempt: &Attempt, cause: &Fault, effect: &Fault) -> bool {
    match (&cause.detail, &effect.detail) {
        (Detail::Unsupported(_) | Detail::DeepRecursion(_), Detail::Uninitialized { .. }) => true,
        (Detail::Race(race), Detail::Uninitialized { source, .. }) => *source == Source::Shared(race.object),
        (Detail::Access(access), Detail::Uninitialized { source, .. }) => {
            access.writes && source_of(attempt, access) == Some(*source)
        }
        (Detail::Hang(_) | Detail::Race(_), _) => false,
        (_, Detail::Hang(Hang::Stalled { .. })) => cause.key.kind.severity() == Severity::Error,
        _ => false,
    }
}

/// The memory that an access was meant for.
fn source_of(attempt: &Attempt, access: &BadAccess) -> Option<Source> {
    let (start, plan) = (access.provenance.start(), attempt.plan);
    if let Some(offset) = Window::Private.offset_of(start) {
        return plan.code.frames.find(offset)?.variable.map(Source::Variable);
    }
    Some(Source::Shared(match Window::Local.offset_of(start) {
        Some(offset) => Window::Local.start() + plan.local_at(offset)?.offset,
        None => attempt.region_at(start)?.object.address,
    }))
}

fn is_in_local_memory(address: u64) -> bool {
    Window::Local.offset_of(address).is_some()
}

fn is_local(race: &Race) -> bool {
    is_in_local_memory(race.object)
}

fn share_cause(attempt: &Attempt, a: &Fault, b: &Fault) -> bool {
    let start_together = (a.group, a.item) == (b.group, b.item);
    let are_same_items = start_together && a.count == b.count;
    // Such as the first that a missing guard lets through. The launch's own first meets all sorts of faults.
    let single_out_an_item = start_together && (a.group, a.item) != (0, 0);
    match (&a.detail, &b.detail) {
        (Detail::Uninitialized { source: x, .. }, Detail::Uninitialized { source: y, .. }) => {
            x == y && *x != Source::Temporary
        }
        (Detail::Race(x), Detail::Race(y)) => {
            let share_a_line = a.key.lines().any(|line| b.key.lines().any(|other| line == other));
            // One barrier with the wrong flags leaves all that it was meant to order open.
            (x.crossed_barrier && y.crossed_barrier && is_local(x) == is_local(y))
                || (x.object == y.object && share_a_line)
                || (lack_a_barrier_together(attempt, x, y) && (share_a_line || start_together))
        }
        (Detail::Access(x), Detail::Access(y)) if x.problem == y.problem => match x.problem {
            Problem::Released | Problem::ScopeEnded | Problem::Forbidden | Problem::Mapped => {
                x.provenance == y.provenance
            }
            Problem::OutOfBounds => {
                let is_one_local_array = x.provenance == y.provenance && is_in_local_memory(x.provenance.start());
                // One bad index, used on one array or on several; or else too many work-items, or too small an array.
                (are_same_items && x.index() == y.index())
                    || (x.index() >= 0 && y.index() >= 0 && (single_out_an_item || is_one_local_array))
            }
            Problem::Null | Problem::Wild | Problem::Foreign => are_same_items,
            Problem::Misaligned(_) => are_same_items && x.provenance == y.provenance,
        },
        (Detail::Pixel { .. }, Detail::Pixel { .. }) => single_out_an_item,
        (Detail::Pixel { .. }, Detail::Access(access)) | (Detail::Access(access), Detail::Pixel { .. }) => {
            single_out_an_item && access.problem == Problem::OutOfBounds
        }
        (Detail::Unsupported(x), Detail::Unsupported(y)) => x == y,
        (Detail::Hang(_), Detail::Hang(_)) | (Detail::DeepRecursion(_), Detail::DeepRecursion(_)) => true,
        _ => false,
    }
}

/// Whether both are a read and a write of local memory, in one stretch between barriers.
fn lack_a_barrier_together(attempt: &Attempt, x: &Race, y: &Race) -> bool {
    let needs_barrier = |race: &Race| is_local(race) && race.earlier_kind.writes() != race.later_kind.writes();
    let stretch = |race: &Race| (attempt.plan.layout.group(race.later), attempt.plan.layout.time(race.later));
    needs_barrier(x) && needs_barrier(y) && stretch(x) == stretch(y)
}
