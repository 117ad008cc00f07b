//! Puts a finding together, from its fault's own wording and what all findings say.

use super::causes::Cause;
use super::positions::{call_stack, frames, leading, location};
use super::{Scene, spirv, terms};
use crate::fault::{Detail, Fault};
use crate::launch::{Attempt, Plan};
use gridstep_ir::{DebugInfo, Dialect, Loc};
use gridstep_report::{Finding, Id, Location, Role, identifiers, is_library};

pub(super) fn word(attempt: &Attempt, id: Id, cause: &Cause, values: Vec<(String, String)>) -> Finding {
    let (plan, fault) = (attempt.plan, cause.lead);
    let (debug, dialect, launch_call) = (&plan.module.debug, plan.module.dialect(), attempt.host.launch_call());
    let mut locations = call_stack(debug, &fault.trail, Role::Fault);
    locations[0].function = locations[0].function.take().or(debug.function_name(fault.trail[0]).map(str::to_owned));
    let scene =
        Scene { attempt, plan, fault, at: &locations[0], terms: terms::of(dialect), is_cuda: dialect == Dialect::Cuda };
    let wording = scene.wording();

    let mut notes = circumstances(&scene, cause.count, &locations, values);
    notes.extend(wording.notes);
    notes.extend(spirv::notes(&scene));
    notes.extend(cause.was_abandoned.then(|| "the launch then stopped making progress, and was abandoned".to_owned()));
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
    add_launch_call(launch_call, &mut locations);
    Finding {
        count: cause.count,
        kernel: Some(plan.launch.kernel.signature().name.clone()),
        work_item: Some(plan.launch.geometry.global_id(plan.schedule.group_id(fault.group), fault.item)),
        notes,
        help: wording.help,
        ..Finding::new(fault.key.kind, id, wording.message, locations)
    }
}

/// Who met the fault, by which calls, and with which values.
fn circumstances(scene: &Scene, count: u64, stack: &[Location], values: Vec<(String, String)>) -> Vec<String> {
    let (module, kernel) = (scene.plan.module, &scene.plan.launch.kernel.signature().name);
    let more = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
    let mut notes = vec![format!("in kernel `{}`, {}{more}", brief_name(kernel), scene.place_in_launch())];
    notes.extend(call_notes(&module.debug, &scene.fault.trail, stack, module.is_sycl().then_some(kernel)));
    notes.extend(list_values(values, scene.at).filter(|_| scene.at.is_users() || !module.is_sycl()));
    notes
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
    let debug = &plan.module.debug;
    let earlier = |fault: &Fault| match fault.detail {
        Detail::Race(race) => Some(plan.code.tables.loc_of(plan.layout.site(race.earlier))),
        _ => None,
    };
    let places = cause.echoes.iter().flat_map(|&fault| [Some(leading(debug, &fault.trail).1), earlier(fault)]);
    let mut quoted = 0;
    for at in places.flatten().map(|loc| Location { role: Role::Also, ..location(debug, loc) }) {
        let shows_it =
            |known: &Location| known.role != Role::Caller && (&known.file, known.line) == (&at.file, at.line);
        if !at.file.as_deref().is_some_and(is_library) && !locations.iter().any(shows_it) {
            quoted += 1;
            locations.push(if quoted <= MOST_QUOTED { at.labelled("the same cause shows here") } else { at });
        }
    }
}

/// A kernel that is all a library's is put down to the host's call into that library.
fn add_launch_call(launch_call: Vec<Location>, locations: &mut Vec<Location>) {
    if locations[0].file.as_deref().is_some_and(is_library)
        && let Some(call) = launch_call.iter().find(|call| call.is_users())
    {
        let label = locations[0].label.take();
        locations[0].role = Role::Also;
        locations.insert(0, Location { role: Role::Fault, label, ..call.clone() });
    }
    locations.extend(launch_call);
}
