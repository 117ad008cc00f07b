//! Turns a launch's faults into findings: one for each cause, in the user's own terms.

mod accesses;
mod causes;
mod finding;
mod identity;
pub(crate) mod observations;
mod ordering;
mod others;
mod positions;
mod profile;
mod replay;
mod spirv;
mod subject;
mod terms;
mod values;
mod walk;

pub use positions::leading_location;
pub(crate) use positions::{leading, location};
pub(crate) use values::variables_on_line;

use crate::fault::{Detail, Fault, Faults};
use crate::launch::{Attempt, Plan};
use crate::memory::UndoLog;
use finding::word;
use gridstep_report::words::{coordinates, extent};
use gridstep_report::{Finding, Id, Location, Severity, identifiers};
use identity::{is_new, recognise};
use rustc_hash::FxHashMap;
use terms::Terms;

const ASSERTIONS: [&str; 3] = ["assert", "__assert", "__invariant"];

/// The count that each finding had when the host last heard of it in this launch.
pub(crate) type Announced = FxHashMap<Id, u64>;

/// What is particular to one sort of fault.
#[derive(Default)]
struct Wording {
    message: String,
    label: String,
    /// Besides the fault's own and its callers.
    locations: Vec<Location>,
    notes: Vec<String>,
    /// The sentence that introduces the memory involved.
    subject: Option<String>,
    help: Option<String>,
}

/// A fault that is being worded.
struct Scene<'a> {
    attempt: &'a Attempt<'a>,
    plan: &'a Plan<'a>,
    fault: &'a Fault,
    at: &'a Location,
    terms: &'static Terms,
    is_cuda: bool,
}

/// Tells the host what it has not heard yet. With the launch's undo logs, a replay supplies the values of variables.
pub(crate) fn report(attempt: &Attempt, faults: &Faults, announced: &Announced, logs: Option<&[UndoLog]>) -> Announced {
    let (mut announced, mut new) = (announced.clone(), Vec::new());
    for cause in causes::find(attempt, faults) {
        let (id, is_new) = recognise(attempt.plan, &cause);
        let before = announced.insert(id.clone(), cause.count).unwrap_or(0);
        if is_new {
            new.push((id, cause));
        } else if cause.count > before {
            attempt.host.repeat(id, cause.count - before);
        }
    }
    let leads: Vec<&Fault> = new.iter().map(|(_, cause)| cause.lead).collect();
    let mut values = logs.map(|logs| replay::values(attempt, &leads, logs)).unwrap_or_default().into_iter();
    for (id, cause) in new {
        attempt.host.report(word(attempt, id, &cause, values.next().unwrap_or_default()));
    }
    announced
}

/// Whether a debugger would stop for any of these faults.
pub(crate) fn has_new_error(attempt: &Attempt, faults: &Faults) -> bool {
    let causes = causes::find(attempt, faults);
    causes.iter().any(|cause| cause.lead.key.kind.severity() == Severity::Error && is_new(attempt.plan, cause))
}

/// The finding for the first of these faults, unless it is known or is the effect of another.
pub(crate) fn word_first(
    attempt: &Attempt,
    faults: &Faults,
    values: Vec<(String, String)>,
    announced: &mut Announced,
) -> Option<Finding> {
    let first = faults.0.first()?.key;
    let cause = causes::find(attempt, faults).into_iter().find(|cause| cause.lead.key == first)?;
    let (id, is_new) = recognise(attempt.plan, &cause);
    is_new.then(|| {
        announced.insert(id.clone(), cause.count);
        word(attempt, id, &cause, values)
    })
}

impl Scene<'_> {
    fn wording(&self) -> Wording {
        match &self.fault.detail {
            Detail::Access(access) => self.bad_access(access),
            &Detail::Pixel { image, at, writes } => self.bad_pixel(image, at, writes),
            &Detail::PixelType { image, writes, as_floats } => self.bad_pixel_type(image, writes, as_floats),
            &Detail::Uninitialized { purpose, source, read_at } => self.uninitialized(purpose, source, read_at),
            Detail::Race(race) => self.race(race),
            Detail::Divergence(divergence) => self.divergence(divergence),
            &Detail::Hang(hang) => self.hang(hang),
            &Detail::Hazard(hazard) => others::hazard(hazard),
            Detail::DivisionByZero => Wording::brief("integer division by zero", "the divisor is 0"),
            &Detail::Free(problem, address) => self.bad_free(problem, address),
            Detail::Trap if self.is_at_assertion() => Wording::brief("an assertion failed", "the condition is false"),
            Detail::Trap => Wording::brief("the kernel reached a trap, or code that it marks as unreachable", ""),
            Detail::Unsupported(feature) => others::unsupported(feature),
            &Detail::DeepRecursion(depth) => others::deep_recursion(depth),
        }
    }

    fn is_at_assertion(&self) -> bool {
        self.at.source.as_ref().is_some_and(|line| identifiers(line).any(|name| ASSERTIONS.contains(&name)))
    }

    fn is_at(&self, other: &Location) -> bool {
        (&other.file, other.line, other.column) == (&self.at.file, self.at.line, self.at.column)
    }

    /// "work-item 1000", or "thread 40 of block 15"
    fn work_item(&self, group: u64, item: u32) -> String {
        let (geometry, group) = (&self.plan.launch.geometry, self.plan.schedule.group_id(group));
        if !self.is_cuda {
            return format!("work-item {}", coordinates(&geometry.global_id(group, item)[..geometry.dimensions]));
        }
        let within = |id: [u64; 3], size: [u64; 3]| coordinates(&id[..used_axes(size)]);
        format!(
            "thread {} of block {}",
            within(geometry.local_id(group, item), geometry.local),
            within(group, geometry.group_counts())
        )
    }

    fn place_in_launch(&self) -> String {
        let (geometry, who) = (&self.plan.launch.geometry, self.work_item(self.fault.group, self.fault.item));
        if self.is_cuda {
            let [grid, block] = [geometry.group_counts(), geometry.local].map(|size| extent(&size[..used_axes(size)]));
            return format!("{who} (<<<{grid}, {block}>>>)");
        }
        let group = coordinates(&self.plan.schedule.group_id(self.fault.group)[..geometry.dimensions]);
        format!(
            "{who} of {} (group {})",
            extent(&geometry.global[..geometry.dimensions]),
            group.trim_matches(['(', ')'])
        )
    }
}

fn used_axes(size: [u64; 3]) -> usize {
    size.iter().rposition(|&length| length > 1).unwrap_or(0) + 1
}

impl Wording {
    fn brief(message: impl Into<String>, label: impl Into<String>) -> Self {
        Self { message: message.into(), label: label.into(), ..Self::default() }
    }

    fn noted(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    fn helped(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
