//! Words for races, divergent barriers and hangs.

use super::terms::Terms;
use super::{Scene, Wording, call_stack};
use crate::fault::{Absence, Divergence, Hang, Race, line_of};
use crate::memory::Window;
use crate::race::{AccessKind, Record};
use gridstep_ir::Team;
use gridstep_report::Role;
use gridstep_report::words::counted;

fn done(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "read",
        AccessKind::Write => "written",
        AccessKind::AtomicRead => "read atomically",
        AccessKind::AtomicWrite => "updated atomically",
    }
}

impl Scene<'_> {
    pub(super) fn race(&self, race: &Race) -> Wording {
        let (layout, debug, subject) = (self.plan.layout, &self.plan.module.debug, self.object(race.object));
        let by = |kind, record: Record| match layout.is_copy(record) {
            true => format!("{} by this copy, in the background", done(kind)),
            false => {
                format!("{} by {}", done(kind), self.work_item(layout.group(record), layout.item(record)))
            }
        };
        let earlier = self.plan.code.tables.sites[layout.site(race.earlier) as usize].loc;
        let mut locations = call_stack(debug, &[earlier], Role::Other);
        let mut label = by(race.later_kind, race.later);
        if (&locations[0].file, locations[0].line, locations[0].column) == (&self.at.file, self.at.line, self.at.column)
        {
            label = format!("{label}, and {}", by(race.earlier_kind, race.earlier));
        } else {
            locations[0].label = Some(by(race.earlier_kind, race.earlier));
        }
        let clash = match (race.earlier_kind.writes(), race.later_kind.writes()) {
            (true, true) if race.writes_same_value => "two writes of one value",
            (true, true) => "two writes",
            _ => "a read and a write",
        };
        let is_one_update =
            line_of(debug, earlier) == line_of(debug, self.fault.trail[0]) && locations[0].label.is_none();
        let (missing, help) = self.missing_order(race, is_one_update);
        let notes = vec![format!("both touch {}, and {missing}", subject.part(debug, race.address, race.size.into()))];
        let message = format!("{clash} race on {}", subject.name);
        subject.add_to(Wording { message, label, locations, notes, help: Some(help), subject: None })
    }

    /// What fails to order the two accesses, and what would.
    fn missing_order(&self, race: &Race, is_one_update: bool) -> (String, String) {
        let layout = self.plan.layout;
        let (space, flag) = if Window::Local.offset_of(race.object).is_some() {
            (self.terms.local, "CLK_LOCAL_MEM_FENCE")
        } else {
            ("global", "CLK_GLOBAL_MEM_FENCE")
        };
        let is_same_group = layout.same_group(race.earlier, race.later);
        let (Terms { item, group, work_group, .. }, are_atomic) =
            (self.terms, race.earlier_kind.is_atomic() && race.later_kind.is_atomic());
        let missing = match () {
            () if are_atomic => format!("an atomic's scope is only its own {group}, and they are in different ones"),
            () if !is_same_group => format!("they are in different {work_group}s, which no barrier can order"),
            () if layout.is_copy(race.earlier) => "the copy has not been waited for".to_owned(),
            () if race.crossed_barrier => format!("the barrier between them does not fence {space} memory"),
            () => "no barrier lies between them".to_owned(),
        };
        let help = match () {
            () if are_atomic => "give both the scope of the device".to_owned(),
            () if is_same_group && layout.is_copy(race.earlier) => {
                "call wait_group_events on the copy's event first".to_owned()
            }
            () if race.earlier_kind.is_atomic() != race.later_kind.is_atomic() && !is_same_group => {
                "make both accesses atomic".to_owned()
            }
            () if is_one_update && !race.crossed_barrier => {
                format!("give each {item} an element of its own, or use an atomic function")
            }
            () if !is_same_group => "split the kernel into two launches, or write to a separate buffer".to_owned(),
            () if self.is_cuda && race.are_neighbours => {
                "put __syncwarp() or __syncthreads() between the two; the threads of a warp do not run in lockstep"
                    .to_owned()
            }
            () if self.is_cuda => "put __syncthreads() between the two".to_owned(),
            () if self.plan.module.is_sycl() => "put sycl::group_barrier(item.get_group()) between the two".to_owned(),
            () if race.crossed_barrier => format!("add {flag} to the barrier's flags"),
            () => format!("put barrier({flag}) between the two; running in lockstep orders nothing"),
        };
        (missing, help)
    }

    pub(super) fn divergence(&self, divergence: &Divergence) -> Wording {
        let (debug, Terms { item, group, sub_group, .. }) = (&self.plan.module.debug, self.terms);
        let absent = self.work_item(self.fault.group, divergence.absent);
        let (arrived, expected) = (divergence.arrived, counted(divergence.expected, item));
        let (message, help) = match divergence.team {
            Team::Masked => (
                format!("only {arrived} of the {expected} in the mask take part in this warp operation"),
                "every thread in the mask must make the same call with the same mask, unless it has exited".to_owned(),
            ),
            team => {
                let team = if team == Team::Group { group } else { sub_group };
                let proviso =
                    if self.is_cuda { "unless it has exited" } else { "in the same turn of any loop around it" };
                (
                    format!("only {arrived} of the {expected} in a {team} reach this barrier together"),
                    format!("every {item} of a {team} must reach the same barrier, {proviso}"),
                )
            }
        };
        let label = format!("{} waits here", self.work_item(self.fault.group, self.fault.item));
        let wording = Wording::brief(message, label).helped(help);
        match &divergence.reason {
            Absence::Finished => {
                Wording { notes: vec![format!("{absent} has finished the kernel without reaching it")], ..wording }
            }
            Absence::WaitsAt(trail) => {
                let mut locations = call_stack(debug, trail, Role::Other);
                let is_same_place = (&locations[0].file, locations[0].line, locations[0].column)
                    == (&self.at.file, self.at.line, self.at.column);
                let note = match locations.get(1) {
                    Some(caller) if call_stack(debug, &self.fault.trail, Role::Other) != locations => {
                        format!("came to it by the call at {caller}")
                    }
                    _ if divergence.team == Team::Masked => "came to it with another mask".to_owned(),
                    _ => "reached it in another turn of the loop".to_owned(),
                };
                locations[0].label = (!is_same_place).then(|| format!("{absent} waits here"));
                Wording {
                    locations,
                    notes: is_same_place.then(|| format!("{absent} {note}")).into_iter().collect(),
                    ..wording
                }
            }
            Absence::Unnamed(mask) => Wording::brief(
                "a thread takes part in a warp operation whose mask leaves it out",
                format!(
                    "{absent} is lane {}, and the mask is {mask:#010x}",
                    divergence.absent as usize % self.plan.sub_group_size
                ),
            )
            .helped("the mask must have the bit of every thread that makes the call"),
            Absence::CopiesOtherwise => Wording::brief(
                "the work-items of a group disagree about this copy",
                format!("{absent} does not ask for the same"),
            )
            .helped("every work-item of a group must make the same call, with the same arguments"),
        }
    }

    pub(super) fn hang(&self, hang: Hang) -> Wording {
        let notes = vec!["the launch was abandoned".to_owned()];
        if matches!(hang, Hang::Flood) {
            let message = format!("the launch has printed more than the limit of {} MiB", Hang::MOST_PRINTED >> 20);
            let wording = Wording::brief(message, "still running here");
            return Wording { notes, ..wording.helped("end the loop, or print from fewer work-items") };
        }
        let Hang::Stalled { polled, unstarted } = hang else {
            let limit = self.plan.launch.settings.timeout.unwrap_or_default();
            return Wording {
                notes,
                ..Wording::brief(format!("the launch outlasted its time limit of {limit:?}"), "still running here")
            };
        };
        let Some(subject) = polled.map(|address| self.object(address)) else {
            return Wording {
                notes,
                ..Wording::brief("this loop never ends", "its state repeats, and nothing else can change it")
            };
        };
        let help = match unstarted {
            0 => "if a later command is meant to write there, it cannot start before this launch ends".to_owned(),
            _ => format!(
                "{} had no room to start, as on a real device: a {} must not wait for a later one",
                counted(unstarted, self.terms.work_group),
                self.terms.group
            ),
        };
        let wording = Wording::brief(
            format!("{}s wait for ever on {}", self.terms.item, subject.name),
            "nothing that can still run changes this",
        )
        .helped(help);
        subject.add_to(Wording { notes, ..wording })
    }
}
