//! Running forwards until there is a reason to stop.

use super::timeline::Advance;
use super::{Debuggee, Forwards, Halt, Item};
use crate::exec::{Progress, Visit};
use crate::lanes::{self, Mask};
use crate::launch::Debugger;
use gridstep_ir::debug::File;
use std::time::{Duration, Instant};

/// Output is shown, and the debugger asked whether it wants to stop, after so many ticks.
const TICKS_BETWEEN_CHORES: u64 = 256;
/// A work-item that is interrupted gets this many ticks to come to a point.
const MOST_TICKS_TO_A_POINT: u32 = 64;

/// Where a run is to end.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    Breakpoint,
    Anywhere,
    /// The rest are for the work-item in focus, which runs alone.
    OwnBreakpoint,
    NextPoint,
    /// With its depth of calls.
    Leave((File, u32), usize),
    /// The last of so many visits to a point, unless the time is up first.
    Visits {
        point: usize,
        count: u64,
        limit: Instant,
    },
}

impl Debuggee<'_> {
    pub fn run(&mut self, how: Forwards) -> Halt {
        let calls = self.machine().calls(self.focus);
        let goal = match (how, calls.first()) {
            (Forwards::Continue, _) => Goal::Breakpoint,
            (Forwards::Anywhere, _) => Goal::Anywhere,
            (Forwards::Line, Some(call)) => Goal::Leave(self.points.line(call.point), calls.len() - 1),
            (Forwards::Line | Forwards::Alone, _) => Goal::OwnBreakpoint,
        };
        let halt = self.pursue(goal, None);
        self.timeline.show_output();
        halt
    }

    /// Runs all work-items for a while, unless one has a reason to stop.
    pub fn run_for(&mut self, time: Duration) -> Halt {
        let halt = self.pursue(Goal::Breakpoint, Some(Instant::now() + time));
        self.timeline.show_output();
        halt
    }

    /// Runs to the end, whatever happens.
    pub(super) fn run_out(&mut self) {
        self.set_watchpoints(&[]);
        self.timeline.set_solo(None);
        while !self.machine().has_ended() {
            self.timeline.advance(true);
            if self.timeline.tick.is_multiple_of(TICKS_BETWEEN_CHORES) || self.machine().is_resting() {
                self.timeline.show_output();
            }
        }
        self.timeline.show_output();
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.machine().worker.attempt.host.debugger() == Debugger::TakesOver
    }

    /// Stops as if interrupted at `deadline`, and not before.
    pub(super) fn pursue(&mut self, mut goal: Goal, deadline: Option<Instant>) -> Halt {
        let solo = (!matches!(goal, Goal::Breakpoint | Goal::Anywhere)).then_some(self.focus);
        // Such a run may be undone, so it leaves no trace outside.
        let is_trial = matches!(goal, Goal::Visits { .. });
        let mut patience = None;
        self.timeline.set_solo(solo);
        self.refresh_watches();
        loop {
            if let Some(visit) = self.machine().upcoming() {
                if let Some((lane, halt)) = self.stop_at(&visit, &mut goal) {
                    self.show(visit.item(lanes::first(lane)));
                    return halt;
                }
                if patience.as_mut().is_some_and(|ticks_left| self.stop_for_interrupt(&visit, ticks_left)) {
                    return Halt::Interrupted;
                }
            }
            if self.machine().has_ended() {
                return Halt::End;
            }
            if self.machine().solo() != solo {
                return Halt::Finished;
            }
            let is_due = self.timeline.tick.is_multiple_of(TICKS_BETWEEN_CHORES) || self.machine().is_resting();
            match goal {
                Goal::Visits { limit, .. } if is_due && Instant::now() > limit => return Halt::Finished,
                _ if is_due && !is_trial => {
                    self.timeline.show_output();
                    if deadline.map_or_else(|| self.is_interrupted(), |deadline| Instant::now() > deadline) {
                        patience.get_or_insert(MOST_TICKS_TO_A_POINT);
                    }
                }
                _ => {}
            }
            let Advance::Moved(visit) = self.make_move(!is_trial) else { return Halt::Finished };
            if let Some(halt) = self.stop_at_error().or_else(|| self.stop_at_watch(visit?, solo)) {
                return halt;
            }
        }
    }

    /// Whether an interrupted run stops before this move. It waits a little for one that starts a point.
    fn stop_for_interrupt(&mut self, visit: &Visit, ticks_left: &mut u32) -> bool {
        let has_begun = self.machine().progress(visit.item(lanes::first(visit.lanes))) == Progress::Running;
        let stops = has_begun && (visit.mark.is_start || *ticks_left == 0);
        if stops {
            let own = visit.lane_of(self.focus);
            self.show(visit.item(lanes::first(if own != 0 { own } else { visit.lanes })));
        }
        *ticks_left = ticks_left.saturating_sub(1);
        stops
    }

    /// Advances, and forgets that the lanes which moved have been shown.
    pub(super) fn make_move(&mut self, may_wait: bool) -> Advance {
        let advance = self.timeline.advance(may_wait);
        if let Advance::Moved(Some(visit)) = advance
            && !self.shown.is_empty()
        {
            self.shown.retain_mut(|(first, lanes)| {
                *lanes &= if *first == visit.first { !visit.lanes } else { Mask::MAX };
                *lanes != 0
            });
        }
        advance
    }

    /// The lanes that stop before this move.
    #[inline]
    fn stop_at(&self, visit: &Visit, goal: &mut Goal) -> Option<(Mask, Halt)> {
        let point = Some(visit.mark.point).filter(|_| visit.mark.is_start)?;
        let is_armed = !self.breakpoints[point].is_empty();
        if matches!(goal, Goal::Breakpoint) && !is_armed {
            return None;
        }
        let fresh = visit.lanes & !self.shown_in(visit.first);
        let own = fresh & visit.lane_of(self.focus);
        let (lanes, halt) = match goal {
            Goal::Breakpoint => {
                (self.first_to_break(visit, lanes::each(fresh)).map_or(0, Item::lane), Halt::Breakpoint)
            }
            Goal::Anywhere => (fresh, Halt::Arrived),
            Goal::OwnBreakpoint | Goal::Leave(..) if is_armed => (own, Halt::Breakpoint),
            Goal::OwnBreakpoint => return None,
            Goal::Leave(line, depth) if (*line, *depth) == (self.points.line(point), visit.depth) => return None,
            Goal::Leave(..) | Goal::NextPoint => (own, Halt::Arrived),
            Goal::Visits { point: wanted, count, .. } => {
                *count -= u64::from(*wanted == point && own != 0);
                (if *count == 0 { own } else { 0 }, Halt::Arrived)
            }
        };
        (lanes != 0).then_some((lanes, halt))
    }

    /// The first of these lanes for which a breakpoint at their point may hold.
    pub(super) fn first_to_break(&self, visit: &Visit, lanes: impl Iterator<Item = usize>) -> Option<Item> {
        let conditions =
            Some(&self.breakpoints[visit.mark.point]).filter(|all| visit.mark.is_start && !all.is_empty())?;
        let allowed = self.chosen.map_or(Mask::MAX, |chosen| chosen.map_or(0, |item| visit.lane_of(item)));
        let reader = self.machine().reader(visit.item(lanes::first(visit.lanes))).filter(|_| allowed != 0)?;
        let may_hold = |&lane: &usize| conditions.iter().any(|condition| condition.may_hold(&reader, lane));
        lanes.filter(|lane| allowed >> lane & 1 != 0).find(may_hold).map(|lane| visit.item(lane))
    }
}
