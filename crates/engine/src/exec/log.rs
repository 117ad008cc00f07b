//! Notes the faults of one group, counting each work-item once.

use super::Cursor;
use super::wave;
use crate::explain;
use crate::fault::{Detail, Fault, Faults, Key, Tie, Trail, line_of};
use crate::lanes::{self, LANES, Mask};
use crate::launch::{Plan, Stop};
use crate::memory::Source;
use crate::program::LARGEST_GROUP;
use gridstep_ir::Loc;
use gridstep_report::Kind;

/// A set of a group's work-items.
#[derive(Clone, Default)]
pub(super) struct Items([Mask; LARGEST_GROUP as usize / LANES]);

impl Items {
    pub fn add(&mut self, first_item: u32, mask: Mask) {
        self.0[first_item as usize / LANES] |= mask;
    }

    pub fn contains(&self, item: u32) -> bool {
        self.0[item as usize / LANES] >> (item as usize % LANES) & 1 != 0
    }

    pub fn len(&self) -> u64 {
        self.0.iter().map(|mask| u64::from(mask.count_ones())).sum()
    }
}

#[derive(Clone, Default)]
pub(crate) struct FaultLog {
    entries: Vec<(Fault, Items)>,
    /// How many of them came before the last barrier.
    before_barrier: usize,
    /// Once work-items have fallen out of step, the faults that barriers prevent are after-effects.
    is_out_of_step: bool,
    /// How many of them the debugger has been told of.
    told: usize,
}

/// A fault that a replay waits for, to read the variables at that moment.
pub(crate) struct Probe {
    pub key: Key,
    pub group: u64,
    pub item: u32,
    /// Names and values.
    pub values: Option<Vec<(String, String)>>,
}

fn key_of(plan: &Plan, trail: &[Loc], detail: &Detail) -> Key {
    let debug = &plan.module.debug;
    let line = line_of(debug, explain::leading(debug, trail).1);
    let (line, tie) = match detail {
        Detail::Uninitialized { source, .. } => (line, Tie::Source(*source)),
        Detail::Race(race) => {
            let earlier = plan.code.tables.loc_of(plan.layout.site(race.earlier));
            let other = line_of(debug, explain::leading(debug, &[earlier]).1);
            (line.min(other), Tie::Line(line.max(other)))
        }
        _ => (line, Tie::None),
    };
    Key { kind: detail.kind(), line, tie }
}

fn barriers_prevent(key: &Key) -> bool {
    matches!(key.kind, Kind::DataRace | Kind::BarrierDivergence) || matches!(key.tie, Tie::Source(Source::Shared(_)))
}

impl FaultLog {
    /// The detail is that of the first lane.
    pub(super) fn add(
        &mut self,
        plan: &Plan,
        group: u64,
        (first_item, mask): (u32, Mask),
        trail: Trail,
        detail: Detail,
    ) {
        let key = key_of(plan, &trail, &detail);
        if self.is_out_of_step && barriers_prevent(&key) {
            return;
        }
        let fault = Fault { key, detail, group, item: first_item + lanes::first(mask) as u32, trail, count: 0 };
        let index = self.entries.iter().position(|(known, _)| known.key == key).unwrap_or(self.entries.len());
        match self.entries.get_mut(index) {
            Some((known, _)) if fault.item < known.item && key.kind != Kind::DataRace => *known = fault,
            Some(_) => {}
            None => self.entries.push((fault, Items::default())),
        }
        self.entries[index].1.add(first_item, mask);
    }

    pub(super) fn pass_barrier(&mut self) {
        self.before_barrier = self.entries.len();
    }

    /// Work-items have been ended early, so the rest cannot meet them any more.
    pub(super) fn excuse_barriers(&mut self) {
        self.is_out_of_step = true;
    }

    /// `met` holds the first item and the lanes of each wave that came to the barrier.
    pub(super) fn diverge(&mut self, plan: &Plan, group: u64, met: &[(u32, Mask)], trail: &Trail, detail: &Detail) {
        if !self.is_out_of_step && plan.launch.settings.checks.contains(Kind::BarrierDivergence) {
            let recent = self.entries.split_off(self.before_barrier);
            self.entries.extend(recent.into_iter().filter(|(fault, _)| !barriers_prevent(&fault.key)));
            self.told = self.told.min(self.entries.len());
        }
        met.iter().for_each(|&lanes| self.add(plan, group, lanes, trail.clone(), detail.clone()));
        self.is_out_of_step = true;
    }

    fn faults_from(&self, first: usize) -> impl Iterator<Item = Fault> {
        self.entries[first..].iter().map(|(fault, items)| Fault { count: items.len(), ..fault.clone() })
    }

    pub fn faults(&self) -> Faults {
        Faults(self.faults_from(0).collect())
    }

    /// Those that have been added since the last call.
    pub fn take_news(&mut self) -> impl Iterator<Item = Fault> {
        let first = std::mem::replace(&mut self.told, self.entries.len());
        self.faults_from(first)
    }
}

impl Cursor<'_, '_> {
    /// Notes that these lanes met a fault. The detail is that of the first.
    #[cold]
    pub(super) fn fault(&mut self, loc: Loc, mask: Mask, detail: Detail) {
        let trail = wave::trail(self.plan.code, loc, self.callers);
        if !self.worker.probes.is_empty() {
            self.probe(key_of(self.plan, &trail, &detail), &trail, mask);
        }
        self.group.log.add(self.plan, self.group.position, (self.wave.first_item, mask), trail, detail);
    }

    fn probe(&mut self, key: Key, trail: &[Loc], mask: Mask) {
        let (depth, loc) = explain::leading(&self.plan.module.debug, trail);
        let frame = self.callers.get(self.callers.len() - depth).copied().unwrap_or(self.frame);
        for probe in self.worker.probes.iter_mut().filter(|probe| probe.values.is_none()) {
            let lane = probe.item.wrapping_sub(self.wave.first_item) as usize;
            if (probe.key, probe.group) == (key, self.group.position) && lane < LANES && mask >> lane & 1 != 0 {
                let slots = self.plan.code.frames.slots(frame.routine, frame.level);
                let read = |offset, size| self.wave.private.try_get(lane, offset, size).unwrap_or((0, u64::MAX));
                probe.values = Some(explain::variables_on_line(&self.plan.module.debug, loc, slots, read));
            }
        }
        if self.worker.probes.iter().all(|probe| probe.values.is_some()) {
            self.halt(Stop::Abandoned);
        }
    }

    /// Ends the attempt, as soon as this split comes to the end of a loop.
    #[cold]
    pub(super) fn halt(&mut self, reason: Stop) {
        self.worker.attempt.stop(reason);
        self.wave.quota = 0;
    }
}
