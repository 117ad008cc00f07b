//! Runs a launch one *move* at a time, for a debugger.
//!
//! Left alone, it keeps to the serial schedule. Its moves follow from its state, so all that a replay needs is the
//! [`Event`]s that came from outside.

mod accesses;
mod call;
mod inspect;
mod moves;

pub(crate) use accesses::{Spot, Touch};
pub(crate) use inspect::{Progress, Reader};

use super::group::{Group, Seat};
use super::schedule::{Lull, Relief};
use super::{Worker, control::Running};
use crate::debug::{Item, Mark};
use crate::fault::{Fault, Faults, Hang};
use crate::lanes::Mask;
use crate::launch::Plan;
use crate::memory::HeapState;
use crate::race::Handoffs;
use std::collections::BTreeSet;

pub(crate) struct Machine<'w> {
    pub worker: Worker<'w>,
    pub plan: &'w Plan<'w>,
    marks: &'w [Vec<Mark>],
    stage: Stage,
    lull: Lull,
    /// The memory whose accesses are noted in `touches`.
    pub spots: Vec<Spot>,
    /// These two are from the last move.
    pub touches: Vec<Touch>,
    pub news: Vec<Fault>,
}

#[derive(Clone, Default)]
struct Stage {
    resident: Vec<Group>,
    /// Groups before this place in the schedule have started, and so have those in `early`.
    frontier: u64,
    early: BTreeSet<u64>,
    turn: Turn,
    has_retired: bool,
    /// The work-item that runs alone whenever it can.
    solo: Option<Item>,
    is_abandoned: bool,
    next: Move,
}

#[derive(Clone, Copy, Default)]
struct Turn {
    /// Among the resident ones.
    group: usize,
    /// How many of its waves have had theirs, once it has begun.
    visited: Option<usize>,
}

/// All of a machine's state but global memory.
#[derive(Clone)]
pub(crate) struct Snapshot {
    stage: Stage,
    faults: Faults,
    handoffs: Handoffs,
    changes: u64,
    heap: HeapState,
}

/// A resident group, one of its waves, and one of the splits that are ready in that.
#[derive(Clone, Copy)]
struct SplitIndex {
    group: usize,
    wave: usize,
    split: usize,
}

#[derive(Clone, Copy, Default)]
enum Move {
    Block(SplitIndex, Visit),
    Barrier(usize),
    Retire(usize),
    /// Every resident group has had a turn.
    Rest,
    #[default]
    End,
}

/// Lanes that are about to run a block.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    /// That of lane 0.
    pub first: Item,
    pub lanes: Mask,
    pub mark: Mark,
    /// The number of calls that they are in.
    pub depth: usize,
}

#[derive(Clone)]
pub(crate) enum Event {
    /// The group at this place in the schedule runs next.
    Favour(u64),
    Solo(Option<Item>),
    Admit(usize),
    Abandon(usize, Hang),
    /// Bytes at an address as the work-item sees it, each with its undefined bits.
    Edit(Item, u64, Vec<(u8, u8)>),
}

/// What becomes of groups that have all had a turn.
pub(crate) enum Verdict {
    GoOn,
    Act(Event),
    NeedsOutside,
    OthersRan { may_have_written: bool },
}

impl Visit {
    pub fn item(&self, lane: usize) -> Item {
        Item { index: self.first.index + lane as u32, ..self.first }
    }

    /// Its lane, if it takes part.
    pub fn lane_of(&self, item: Item) -> Mask {
        if item.wave_start() == self.first { self.lanes & item.lane() } else { 0 }
    }
}

impl Turn {
    fn of(group: usize) -> Self {
        Self { group, visited: None }
    }
}

impl Stage {
    fn has_started(&self, position: u64) -> bool {
        position < self.frontier || self.early.contains(&position)
    }

    fn find(&self, position: u64) -> Option<usize> {
        self.resident.iter().position(|group| group.position() == position)
    }
}

impl Snapshot {
    pub fn has_started(&self, item: Item) -> bool {
        self.stage.progress(item) != Progress::Unstarted
    }
}

impl<'w> Machine<'w> {
    pub fn new(worker: Worker<'w>, marks: &'w [Vec<Mark>]) -> Self {
        let (stage, lull, spots, touches, news) = Default::default();
        let mut machine = Self { plan: worker.attempt.plan, worker, marks, stage, lull, spots, touches, news };
        machine.prepare();
        machine
    }

    pub fn snapshot(&mut self) -> Snapshot {
        // A lull compares the memory in the undo log, which starts anew at a snapshot.
        self.lull.forget_content();
        Snapshot {
            stage: self.stage.clone(),
            faults: self.worker.faults.clone(),
            handoffs: self.worker.handoffs.clone(),
            changes: self.worker.changes,
            heap: self.worker.attempt.heap().state.clone(),
        }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        let Snapshot { stage, faults, handoffs, changes, heap } = snapshot.clone();
        (self.stage, self.worker.faults, self.worker.handoffs, self.worker.changes) =
            (stage, faults, handoffs, changes);
        self.worker.attempt.heap().state = heap;
        self.worker.forget_targets();
        self.lull = Lull::default();
    }

    /// How many snapshots take as much memory as resident groups may.
    pub fn affordable_snapshots(&self) -> usize {
        self.worker.room(0) / self.stage.resident.len().max(1)
    }

    pub fn may_be_stalling(&self) -> bool {
        self.lull.is_under_way()
    }

    pub fn solo(&self) -> Option<Item> {
        self.stage.solo
    }

    pub fn upcoming(&self) -> Option<Visit> {
        if let Move::Block(_, visit) = self.stage.next { Some(visit) } else { None }
    }

    pub fn is_resting(&self) -> bool {
        matches!(self.stage.next, Move::Rest)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.stage.next, Move::End)
    }

    /// Those so far.
    pub fn faults(&self) -> Faults {
        let mut faults = self.worker.faults.clone();
        self.stage.resident.iter().for_each(|group| faults.absorb(group.state.log.faults()));
        faults
    }

    /// Finds out at a rest whether the groups are stuck. This is not repeatable, so what follows from it is an event.
    pub fn review(&mut self, may_wait: bool) -> Verdict {
        let (stage, worker) = (&mut self.stage, &mut self.worker);
        if stage.has_retired {
            self.lull = Lull::default();
            return Verdict::GoOn;
        }
        stage.resident.iter_mut().for_each(|group| group.follow_orbit(worker));
        let unstarted = self.plan.schedule.groups - stage.frontier - stage.early.len() as u64;
        match worker.relieve(&mut stage.resident, unstarted, &mut self.lull) {
            None | Some(Relief::StartOver(_)) => Verdict::GoOn,
            Some(Relief::Admit(count)) => Verdict::Act(Event::Admit(count)),
            Some(Relief::Abandon(stuck, hang)) => Verdict::Act(Event::Abandon(stuck, hang)),
            Some(Relief::AskOutside { .. }) if !may_wait => Verdict::NeedsOutside,
            Some(Relief::AskOutside { is_stalled }) => {
                match worker.wait_for_others(&mut stage.resident, (unstarted, is_stalled), &mut self.lull) {
                    Ok(may_have_written) => Verdict::OthersRan { may_have_written },
                    Err(hang) => Verdict::Act(Event::Abandon(0, hang)),
                }
            }
        }
    }

    pub fn apply(&mut self, event: &Event) {
        self.forget_last_move();
        match *event {
            Event::Favour(position) => self.favour(position),
            Event::Solo(item) => {
                self.stage.solo = item;
                item.into_iter().for_each(|item| self.favour(item.position));
            }
            Event::Admit(count) => {
                (0..count).for_each(|_| self.admit(self.stage.frontier));
                self.stage.turn = Turn::of(0);
            }
            Event::Abandon(stuck, hang) => {
                self.stage.resident[stuck].report_hang(self.plan, hang);
                self.gather_news(stuck);
                self.stage.is_abandoned = true;
            }
            Event::Edit(item, address, ref bytes) => self.write(item, address, bytes),
        }
        self.prepare();
    }

    pub fn make_move(&mut self) {
        self.forget_last_move();
        match self.stage.next {
            Move::Block(place, visit) => {
                self.run_block(place, visit.lanes);
                self.gather_news(place.group);
            }
            Move::Barrier(group) => {
                self.stage.resident[group].pass_barrier(&mut self.worker);
                self.gather_news(group);
            }
            Move::Retire(group) => {
                self.stage.resident[group].state.check_copies_were_shared(&self.worker);
                self.gather_news(group);
                self.worker.retire(self.stage.resident.remove(group));
                (self.stage.turn, self.stage.has_retired) = (Turn::of(group), true);
            }
            Move::Rest => (self.stage.turn, self.stage.has_retired) = (Turn::of(0), false),
            Move::End => {}
        }
        self.prepare();
    }

    fn forget_last_move(&mut self) {
        self.touches.clear();
        self.news.clear();
    }

    /// Notes the faults that the launch has not met before.
    fn gather_news(&mut self, group: usize) {
        let log = &mut self.stage.resident[group].state.log;
        let known = &self.worker.faults.0;
        self.news.extend(log.take_news().filter(|fault| known.iter().all(|other| other.key != fault.key)));
    }

    fn admit(&mut self, position: u64) {
        let stage = &mut self.stage;
        if position < self.plan.schedule.groups && !stage.has_started(position) {
            stage.resident.push(self.worker.start_group(position));
            stage.early.insert(position);
            while stage.early.remove(&stage.frontier) {
                stage.frontier += 1;
            }
        }
    }

    fn favour(&mut self, position: u64) {
        self.admit(position);
        if let Some(group) = self.stage.find(position).filter(|&group| group != self.stage.turn.group) {
            // Groups that have missed a turn cannot be judged to be stuck.
            (self.stage.turn, self.stage.has_retired) = (Turn::of(group), true);
        }
    }

    fn run_block(&mut self, SplitIndex { group, wave, split }: SplitIndex, lanes: Mask) {
        let (code, Group { state, waves, .. }) = (self.plan.code, &mut self.stage.resident[group]);
        let Seat::Running(running) = &mut waves[wave] else { return };
        let split = running.ready.remove(split);
        let (mask, mut callers) = running.restore(code, split);
        let Some(frame) = callers.pop() else { return };
        let mut split = Running { mask: lanes, callers, frame };
        if mask != lanes {
            running.park(code, &split, mask & !lanes, frame.block);
        }
        running.activate(code, frame, lanes);
        let mut cursor = running.cursor(&mut self.worker, state, &split);
        for step in &code.routines[frame.routine as usize].blocks[frame.block as usize].steps {
            if !self.spots.is_empty() {
                cursor.note_touches(step, &self.spots, &mut self.touches);
            }
            cursor.run_step(step);
        }
        if let Some(target) = running.end_block(&mut self.worker, state, &mut split, None) {
            running.park(code, &split, split.mask, target);
        }
        running.settle_parties(&mut self.worker, state);
        if running.state.alive == 0
            && let Seat::Running(done) = std::mem::replace(&mut waves[wave], Seat::Finished)
        {
            self.worker.spare_waves.push(done);
        }
    }
}
