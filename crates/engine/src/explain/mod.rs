//! Turns a launch's faults into findings: one for each cause, in the user's own terms.

mod accesses;
mod causes;
pub(crate) mod observations;
mod ordering;
mod others;
mod profile;
mod replay;
mod spirv;
mod subject;
mod terms;
mod values;
mod walk;

pub(crate) use values::variables_on_line;

use crate::fault::{Detail, Fault, Faults, Tie};
use crate::launch::{Attempt, Plan};
use crate::memory::{Source, UndoLog};
use causes::Cause;
use gridstep_ir::{DebugInfo, Dialect, Loc};
use gridstep_report::words::{coordinates, extent};
use gridstep_report::{Finding, Id, Location, Role, Severity, identifiers, is_library};
use rustc_hash::FxHashMap;
use std::sync::PoisonError;
use terms::Terms;

const MOST_FRAMES: usize = 16;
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

fn is_new(plan: &Plan, cause: &Cause) -> bool {
    let reported = plan.launch.kernel.program.reported.lock().unwrap_or_else(PoisonError::into_inner);
    signs(plan, cause).iter().all(|sign| !reported.contains_key(sign))
}

/// The finding that a cause belongs to, and whether that is a new one.
fn recognise(plan: &Plan, cause: &Cause) -> (Id, bool) {
    let signs = signs(plan, cause);
    let mut reported = plan.launch.kernel.program.reported.lock().unwrap_or_else(PoisonError::into_inner);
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

pub(crate) fn location(debug: &DebugInfo, loc: Loc) -> Location {
    let (at, function) = (debug.position(loc), debug.function_name(loc).map(str::to_owned));
    let (line, column) = (Some(at.line).filter(|&line| line != 0), Some(at.column).filter(|&column| column != 0));
    let file = line.map(|_| debug.files[at.file].path.clone());
    Location { file, line, column, function, ..Location::default() }.quoting(debug.line_text(at))
}

/// A position and then each call that led there, inlined or not, with its place in the trail.
fn frames<'a>(debug: &'a DebugInfo, trail: &'a [Loc]) -> impl Iterator<Item = (usize, Loc)> + Clone + 'a {
    let chain = move |(depth, &loc): (usize, &Loc)| debug.inline_chain(loc).map(move |loc| (depth, loc));
    trail.iter().enumerate().flat_map(chain).filter(|&(_, loc)| debug.position(loc).line != 0)
}

/// The innermost position that is the user's own, else the innermost of all. It comes with its place in the trail.
pub(crate) fn leading(debug: &DebugInfo, trail: &[Loc]) -> (usize, Loc) {
    let is_users = |&(_, loc): &(usize, Loc)| !is_library(&debug.files[debug.position(loc).file].path);
    frames(debug, trail).find(is_users).or_else(|| frames(debug, trail).next()).unwrap_or((0, trail[0]))
}

/// The innermost of these positions and their inlined calls that is the user's own.
pub fn leading_location(debug: &DebugInfo, trail: &[Loc]) -> Location {
    location(debug, leading(debug, trail).1)
}

/// The leading position with this role, and then its callers.
fn call_stack(debug: &DebugInfo, trail: &[Loc], role: Role) -> Vec<Location> {
    let lead = leading(debug, trail);
    let mut frames: Vec<Loc> = frames(debug, trail).skip_while(|&frame| frame != lead).map(|(_, loc)| loc).collect();
    // Recursion repeats a call many times over.
    frames.dedup();
    let mut stack: Vec<Location> =
        frames.iter().take(MOST_FRAMES).map(|&loc| Location { role: Role::Caller, ..location(debug, loc) }).collect();
    stack.resize_with(stack.len().max(1), Location::default);
    stack[0].role = role;
    stack
}

fn word(attempt: &Attempt, id: Id, cause: &Cause, values: Vec<(String, String)>) -> Finding {
    let (plan, fault) = (attempt.plan, cause.lead);
    let (debug, geometry, kernel) = (&plan.module.debug, &plan.launch.geometry, &plan.launch.kernel.signature().name);
    let mut locations = call_stack(debug, &fault.trail, Role::Fault);
    locations[0].function = locations[0].function.take().or(debug.function_name(fault.trail[0]).map(str::to_owned));
    let dialect = plan.module.dialect();
    let scene =
        Scene { attempt, plan, fault, at: &locations[0], terms: terms::of(dialect), is_cuda: dialect == Dialect::Cuda };
    let wording = scene.wording();

    let group = plan.schedule.group_id(fault.group);
    let more = if cause.count > 1 { format!(", and {} more", cause.count - 1) } else { String::new() };
    let mut notes = vec![format!("in kernel `{}`, {}{more}", brief_name(kernel), scene.place_in_launch())];
    notes.extend(call_notes(debug, &fault.trail, &locations, plan.module.is_sycl().then_some(kernel)));
    notes.extend(list_values(values, &locations[0]).filter(|_| locations[0].is_users() || !plan.module.is_sycl()));
    notes.extend(wording.notes);
    notes.extend(spirv::notes(&scene));
    notes.extend(cause.was_abandoned.then(|| "the launch then stopped making progress, and was abandoned".to_owned()));
    let launch_call = attempt.host.launch_call();
    let launched = Location::describe_call(&launch_call, Role::Launched).map(|place| format!("launched {place}"));
    notes.extend(
        wording.subject.into_iter().chain(launched).reduce(|subject, launched| format!("{subject}; {launched}")),
    );

    match (&locations[0].line, &locations[0].function) {
        (None, Some(function)) => notes.insert(1, format!("in `{function}`: {}", wording.label)),
        _ => locations[0].label = Some(wording.label),
    }
    locations.extend(wording.locations);
    add_echoes(plan, cause, &mut locations);
    // A kernel that is all a library's is put down to the host's call into that library.
    if let Some(call) =
        launch_call.iter().find(|call| call.is_users()).filter(|_| locations[0].file.as_deref().is_some_and(is_library))
    {
        let label = locations[0].label.take();
        locations[0].role = Role::Also;
        locations.insert(0, Location { role: Role::Fault, label, ..call.clone() });
    }
    locations.extend(launch_call);
    Finding {
        count: cause.count,
        kernel: Some(kernel.clone()),
        work_item: Some(geometry.global_id(group, fault.item)),
        notes,
        help: wording.help,
        ..Finding::new(fault.key.kind, id, wording.message, locations)
    }
}

/// A library's template arguments can fill a page.
fn brief_name(name: &str) -> String {
    const LONGEST: usize = 60;
    name.split_once('<')
        .filter(|_| name.len() > LONGEST)
        .map_or_else(|| name.to_owned(), |(template, _)| format!("{template}<…>"))
}

/// How the fault was reached. Of a library's frames, only the innermost is named. Nobody wrote the `wrapper`.
fn call_notes(debug: &DebugInfo, trail: &[Loc], stack: &[Location], wrapper: Option<&str>) -> Vec<String> {
    let name = |at: &Location| brief_name(at.function.as_deref().unwrap_or_default());
    let innermost = frames(debug, trail).next().map(|(_, loc)| location(debug, loc)).filter(|at| !at.is_users());
    let inside = innermost.map(|at| format!("it happens inside a library, in `{}` at {at}", name(&at)));
    let own: Vec<&Location> = stack.iter().filter(|at| at.is_users() && at.function.as_deref() != wrapper).collect();
    let calls =
        own.windows(2).map(|pair| format!("`{}` was called from `{}` at {}", name(pair[0]), name(pair[1]), pair[1]));
    inside.into_iter().chain(calls).collect()
}

/// Those of the underlined expression come first.
fn list_values(mut values: Vec<(String, String)>, at: &Location) -> Option<String> {
    values.sort_by_key(|(name, _)| identifiers(at.expression().unwrap_or_default()).all(|used| used != name));
    let listed: Vec<String> = values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    (!listed.is_empty()).then(|| format!("values: {}", listed.join(", ")))
}

/// Adds the further lines at which the same cause showed.
fn add_echoes(plan: &Plan, cause: &Cause, locations: &mut Vec<Location>) {
    const MOST_QUOTED: usize = 4;
    let earlier = |fault: &Fault| match fault.detail {
        Detail::Race(race) => Some(plan.code.tables.sites[plan.layout.site(race.earlier) as usize].loc),
        _ => None,
    };
    let mut quoted = 0;
    for loc in cause
        .echoes
        .iter()
        .flat_map(|&fault| [leading(&plan.module.debug, &fault.trail).1].into_iter().chain(earlier(fault)))
    {
        let at = Location { role: Role::Also, ..location(&plan.module.debug, loc) };
        if at.file.as_deref().is_some_and(is_library) {
            continue;
        }
        if !locations.iter().any(|known| known.role != Role::Caller && (&known.file, known.line) == (&at.file, at.line))
        {
            quoted += 1;
            locations.push(if quoted <= MOST_QUOTED { at.labelled("the same cause shows here") } else { at });
        }
    }
}

impl Scene<'_> {
    fn wording(&self) -> Wording {
        match &self.fault.detail {
            Detail::Access(access) => self.bad_access(access),
            &Detail::Pixel { image, at, writes } => self.bad_pixel(image, at, writes),
            &Detail::Uninitialized { purpose, source, read_at } => self.uninitialized(purpose, source, read_at),
            Detail::Race(race) => self.race(race),
            Detail::Divergence(divergence) => self.divergence(divergence),
            &Detail::Hang(hang) => self.hang(hang),
            &Detail::Hazard(hazard) => others::hazard(hazard),
            Detail::DivisionByZero => Wording::brief("integer division by zero", "the divisor is 0"),
            &Detail::Free(problem, address) => self.bad_free(problem, address),
            Detail::Trap
                if self
                    .at
                    .source
                    .as_ref()
                    .is_some_and(|line| identifiers(line).any(|name| ASSERTIONS.contains(&name))) =>
            {
                Wording::brief("an assertion failed", "the condition is false")
            }
            Detail::Trap => Wording::brief("the kernel reached a trap, or code that it marks as unreachable", ""),
            Detail::Unsupported(feature) => others::unsupported(feature),
        }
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

    fn helped(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
