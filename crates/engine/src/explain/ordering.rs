//! Words for races, divergent barriers and hangs.

use super::positions::call_stack;
use super::terms::Terms;
use super::{Scene, Wording};
use crate::fault::{Absence, Divergence, Hang, Race, line_of};
use crate::memory::Window;
use crate::race::{AccessKind, Record};
use gridstep_ir::{Loc, Team};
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
        let earlier = self.plan.code.tables.loc_of(layout.site(race.earlier));
        let mut locations = call_stack(debug, &[earlier], Role::Other);
        let mut label = by(race.later_kind, race.later);
        if self.is_at(&locations[0]) {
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
        let absent = self.work_item(self.fault.group, divergence.absent);
        match &divergence.reason {
            Absence::Finished => {
                self.shortfall(divergence).noted(format!("{absent} has finished the kernel without reaching it"))
            }
            Absence::WaitsAt(trail) => self.waiting_apart(divergence, &absent, trail),
            Absence::Unnamed(mask) => {
                let lane = divergence.absent as usize % self.plan.sub_group_size;
                let label = format!("{absent} is lane {lane}, and the mask is {mask:#010x}");
                Wording::brief("a thread takes part in a warp operation whose mask leaves it out", label)
                    .helped("the mask must have the bit of every thread that makes the call")
            }
            Absence::CopiesOtherwise => {
                let label = format!("{absent} does not ask for the same");
                Wording::brief("the work-items of a group disagree about this copy", label)
                    .helped("every work-item of a group must make the same call, with the same arguments")
            }
        }
    }

    /// How many came, of how many should have.
    fn shortfall(&self, divergence: &Divergence) -> Wording {
        let Terms { item, group, sub_group, .. } = self.terms;
        let only = format!("only {} of the {}", divergence.arrived, counted(divergence.expected, item));
        let label = format!("{} waits here", self.work_item(self.fault.group, self.fault.item));
        if divergence.team == Team::Masked {
            return Wording::brief(format!("{only} in the mask take part in this warp operation"), label)
                .helped("every thread in the mask must make the same call with the same mask, unless it has exited");
        }
        let team = if divergence.team == Team::Group { group } else { sub_group };
        let proviso = if self.is_cuda { "unless it has exited" } else { "in the same turn of any loop around it" };
        Wording::brief(format!("{only} in a {team} reach this barrier together"), label)
            .helped(format!("every {item} of a {team} must reach the same barrier, {proviso}"))
    }

    /// The absent work-item waits at the end of `trail`, which may be the very same barrier.
    fn waiting_apart(&self, divergence: &Divergence, absent: &str, trail: &[Loc]) -> Wording {
        let debug = &self.plan.module.debug;
        let mut locations = call_stack(debug, trail, Role::Other);
        if !self.is_at(&locations[0]) {
            locations[0].label = Some(format!("{absent} waits here"));
            return Wording { locations, ..self.shortfall(divergence) };
        }
        let note = match locations.get(1) {
            Some(caller) if call_stack(debug, &self.fault.trail, Role::Other) != locations => {
                format!("{absent} came to it by the call at {caller}")
            }
            _ if divergence.team == Team::Masked => format!("{absent} came to it with another mask"),
            _ => format!("{absent} reached it in another turn of the loop"),
        };
        Wording { locations, ..self.shortfall(divergence) }.noted(note)
    }

    pub(super) fn hang(&self, hang: Hang) -> Wording {
        let wording = match hang {
            Hang::Flood => {
                let message = format!("the launch has printed more than the limit of {} MiB", Hang::MOST_PRINTED >> 20);
                Wording::brief(message, "still running here").helped("end the loop, or print from fewer work-items")
            }
            Hang::Timeout => {
                let limit = self.plan.launch.settings.timeout.unwrap_or_default();
                Wording::brief(format!("the launch outlasted its time limit of {limit:?}"), "still running here")
            }
            Hang::Stalled { polled: None, .. } => {
                Wording::brief("this loop never ends", "its state repeats, and nothing else can change it")
            }
            Hang::Stalled { polled: Some(address), unstarted } => self.endless_wait(address, unstarted),
        };
        wording.noted("the launch was abandoned")
    }

    fn endless_wait(&self, polled: u64, unstarted: u64) -> Wording {
        let (Terms { item, group, work_group, .. }, subject) = (self.terms, self.object(polled));
        let help = match unstarted {
            0 => "if a later command is meant to write there, it cannot start before this launch ends".to_owned(),
            _ => format!(
                "{} had no room to start, as on a real device: a {group} must not wait for a later one",
                counted(unstarted, work_group)
            ),
        };
        let message = format!("{item}s wait for ever on {}", subject.name);
        subject.add_to(Wording::brief(message, "nothing that can still run changes this").helped(help))
    }
}
