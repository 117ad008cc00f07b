//! A launch's past. Going back is restoring a checkpoint and running forwards again.

use super::transcript::Transcript;
use super::{Changes, Item};
use crate::exec::{Event, Machine, Progress, Snapshot, Verdict, Visit};
use crate::memory::UndoLog;
use crate::race::Journal;
use std::time::{Duration, Instant};

/// The running time between checkpoints, which is about what a step backwards costs.
const SPACING: Duration = Duration::from_millis(8);
/// How long a checkpoint is put off for groups that may be stuck.
const LONGEST_DELAY: Duration = Duration::from_secs(10);
const MOST_CHECKPOINTS: usize = 48;
const TICKS_BETWEEN_LOOKS: u64 = 64;

pub(super) struct Timeline<'w> {
    pub machine: Machine<'w>,
    /// Counts moves and events.
    pub tick: u64,
    events: Vec<(u64, Event)>,
    /// How many of them lie in the past.
    applied: usize,
    checkpoints: Vec<Checkpoint>,
    /// The running time since the last one, and how much of it there should be before the next.
    work: Duration,
    spacing: Duration,
    last_look: Instant,
    changes: Changes,
    transcript: Transcript,
}

struct Checkpoint {
    tick: u64,
    snapshot: Snapshot,
    /// These two lead back here from the next checkpoint. The journals are by region.
    undo: UndoLog,
    journals: Vec<Journal>,
}

pub(super) enum Advance {
    /// With the lanes that ran, if any did.
    Moved(Option<Visit>),
    NeedsOutside,
}

impl Checkpoint {
    fn absorb(&mut self, undo: UndoLog, journals: Vec<Journal>) {
        self.undo.absorb(undo);
        self.journals.resize_with(self.journals.len().max(journals.len()), Journal::default);
        self.journals.iter_mut().zip(journals).for_each(|(own, later)| own.absorb(later));
    }
}

impl<'w> Timeline<'w> {
    pub fn new(machine: Machine<'w>) -> Self {
        let mut timeline = Self {
            machine,
            tick: 0,
            events: Vec::new(),
            applied: 0,
            checkpoints: Vec::new(),
            work: Duration::ZERO,
            spacing: SPACING,
            last_look: Instant::now(),
            changes: Changes::everything(),
            transcript: Transcript::default(),
        };
        timeline.add_checkpoint();
        timeline
    }

    /// The earliest tick that can be gone back to.
    pub fn start(&self) -> u64 {
        self.checkpoints.first().map_or(0, |first| first.tick)
    }

    /// This and [`Self::advance`] make new history, so there must be no future.
    pub fn act(&mut self, event: Event) {
        self.events.push((self.tick, event));
        self.replay();
    }

    pub fn set_solo(&mut self, item: Option<Item>) {
        if self.machine.solo() != item {
            self.act(Event::Solo(item));
        }
    }

    /// Without `may_wait`, it never lets others have the device.
    pub fn advance(&mut self, may_wait: bool) -> Advance {
        match if self.machine.is_resting() { self.machine.review(may_wait) } else { Verdict::GoOn } {
            Verdict::GoOn => {}
            Verdict::Act(event) => self.events.push((self.tick, event)),
            Verdict::NeedsOutside => return Advance::NeedsOutside,
            Verdict::OthersRan { may_have_written } => {
                self.changes.is_everything = true;
                if may_have_written {
                    // What they wrote cannot be undone, and so neither can anything before.
                    self.close_interval();
                    self.checkpoints.clear();
                    self.add_checkpoint();
                }
            }
        }
        let visit = self.go_on();
        if !self.machine.worker.printed.is_empty() {
            self.transcript.add(self.tick - 1, std::mem::take(&mut self.machine.worker.printed));
        }
        Advance::Moved(visit)
    }

    /// Repeats the next tick, and gives the lanes that ran in it.
    pub fn replay(&mut self) -> Option<Visit> {
        let visit = self.go_on();
        self.machine.worker.printed.clear();
        visit
    }

    /// Whether the next tick of the recorded future is an event, and no move.
    pub fn is_event_next(&self) -> bool {
        self.events.get(self.applied).is_some_and(|(tick, _)| *tick == self.tick)
    }

    fn go_on(&mut self) -> Option<Visit> {
        if self.tick.is_multiple_of(TICKS_BETWEEN_LOOKS) {
            self.consider_checkpoint();
        }
        let (is_event, visit) = (self.is_event_next(), self.machine.upcoming());
        self.tick += 1;
        if is_event {
            self.machine.apply(&self.events[self.applied].1);
            self.applied += 1;
            return None;
        }
        self.machine.make_move();
        visit
    }

    fn consider_checkpoint(&mut self) {
        // Time at the prompt does not count.
        self.work += std::mem::replace(&mut self.last_look, Instant::now()).elapsed().min(SPACING / 2);
        let is_new = self.checkpoints.last().is_some_and(|last| last.tick < self.tick);
        if is_new && self.work > if self.machine.may_be_stalling() { LONGEST_DELAY } else { self.spacing } {
            self.close_interval();
            self.add_checkpoint();
            while self.checkpoints.len() > self.machine.affordable_snapshots().clamp(3, MOST_CHECKPOINTS) {
                self.thin();
            }
        }
    }

    fn add_checkpoint(&mut self) {
        let (started, snapshot) = (Instant::now(), self.machine.snapshot());
        self.checkpoints.push(Checkpoint { tick: self.tick, snapshot, undo: UndoLog::default(), journals: Vec::new() });
        (self.work, self.spacing, self.last_look) =
            (Duration::ZERO, SPACING.max(8 * started.elapsed()), Instant::now());
    }

    /// Drops the checkpoint that leaves the smallest gap for its distance from now.
    fn thin(&mut self) {
        let loss = |index: usize| {
            let (before, after) = (self.checkpoints[index - 1].tick, self.checkpoints[index + 1].tick);
            (after - before) as f64 / (self.tick - after + 1) as f64
        };
        let least = (1..self.checkpoints.len() - 1).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(1);
        let dropped = self.checkpoints.remove(least);
        self.checkpoints[least - 1].absorb(dropped.undo, dropped.journals);
    }

    /// Hands what has changed to the last checkpoint.
    fn close_interval(&mut self) {
        let undo = std::mem::take(&mut self.machine.worker.undo);
        self.changes.add(&undo);
        let journals = self.machine.worker.attempt.regions().map(|region| region.watch.take_journal()).collect();
        if let Some(last) = self.checkpoints.last_mut() {
            last.absorb(undo, journals);
        }
    }

    fn restore(&mut self, index: usize) {
        self.close_interval();
        for checkpoint in self.checkpoints[index..].iter_mut().rev() {
            let undo = std::mem::take(&mut checkpoint.undo);
            undo.restore();
            self.changes.add(&undo);
            let regions = self.machine.worker.attempt.regions();
            regions.zip(checkpoint.journals.drain(..)).for_each(|(region, journal)| region.watch.roll_back(journal));
        }
        self.checkpoints.truncate(index + 1);
        self.machine.restore(&self.checkpoints[index].snapshot);
        (self.tick, self.work) = (self.checkpoints[index].tick, Duration::ZERO);
        self.applied = self.events.partition_point(|(tick, _)| *tick < self.tick);
    }

    /// Goes to the last checkpoint before `tick`. False if there is none.
    pub fn rewind_before(&mut self, tick: u64) -> bool {
        let index = self.checkpoints.iter().rposition(|checkpoint| checkpoint.tick < tick);
        index.map(|index| self.restore(index)).is_some()
    }

    /// Goes back as far as it can, or until none of these has started.
    pub fn rewind_to_start_of(&mut self, items: impl Iterator<Item = Item> + Clone) {
        if items.clone().any(|item| self.machine.progress(item) != Progress::Unstarted) {
            let is_early = |checkpoint: &Checkpoint| !items.clone().any(|item| checkpoint.snapshot.has_started(item));
            self.restore(self.checkpoints.iter().rposition(is_early).unwrap_or(0));
        }
    }

    /// Goes to a tick that has been reached before, and keeps the future.
    pub fn seek(&mut self, tick: u64) {
        if tick < self.tick {
            self.rewind_before(tick + 1);
        }
        while self.tick < tick {
            self.replay();
        }
    }

    /// Goes to a tick, and makes it the present.
    pub fn return_to(&mut self, tick: u64) {
        self.seek(tick);
        self.events.truncate(self.applied);
        self.transcript.return_to(tick);
    }

    pub fn show_output(&mut self) {
        let new = self.transcript.take_new();
        if !new.is_empty() {
            self.machine.worker.attempt.host.print(&new);
        }
    }

    pub fn take_changes(&mut self) -> Changes {
        self.changes.add(&self.machine.worker.undo);
        std::mem::take(&mut self.changes)
    }

    /// Together they hold all that the launch wrote.
    pub fn take_logs(&mut self) -> Vec<UndoLog> {
        self.close_interval();
        self.checkpoints.drain(..).map(|checkpoint| checkpoint.undo).collect()
    }
}
