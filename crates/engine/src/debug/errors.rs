//! Stopping just before an error, with its report.

use super::timeline::Advance;
use super::{Debuggee, Halt, Item};
use crate::exec::Progress;
use crate::explain;
use crate::fault::{Fault, Faults, Key};
use crate::lanes;
use crate::memory::Window;
use gridstep_report::Finding;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A fault may be the effect of one that shows later, and its report counts the work-items that share it.
const LOOKAHEAD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Errors {
    /// None for a fault that is no reason to stop.
    reports: FxHashMap<Key, Option<Arc<Finding>>>,
    /// The tick at which each has stopped the launch. It does not do so again unless the user goes back further.
    stops: FxHashMap<Key, u64>,
}

impl Errors {
    pub fn went_back_to(&mut self, tick: u64) {
        self.stops.retain(|_, stop| *stop <= tick);
    }
}

impl Debuggee<'_> {
    /// Takes back the last move, if that met a new error.
    #[inline]
    pub(super) fn stop_at_error(&mut self) -> Option<Halt> {
        if self.machine().news.is_empty() {
            return None;
        }
        let now = self.timeline.tick;
        for fault in self.machine().news.clone() {
            if self.errors.stops.contains_key(&fault.key) {
                continue;
            }
            let report = self.errors.reports.get(&fault.key).cloned().unwrap_or_else(|| self.investigate(&fault));
            self.errors.reports.insert(fault.key, report.clone());
            if let Some(report) = report {
                self.go_to_fault(&fault, now - 1);
                self.errors.stops.insert(fault.key, self.timeline.tick);
                return Some(Halt::Error(report));
            }
        }
        None
    }

    /// Leaves the launch as it was.
    fn investigate(&mut self, fault: &Fault) -> Option<Arc<Finding>> {
        let attempt = self.machine().worker.attempt;
        if !explain::has_new_error(attempt, &Faults(vec![fault.clone()])) {
            return None;
        }
        let (now, started) = (self.timeline.tick, Instant::now());
        self.timeline.set_solo(None);
        while !self.machine().has_ended()
            && (!self.timeline.tick.is_multiple_of(64) || started.elapsed() < LOOKAHEAD)
            && matches!(self.timeline.advance(false), Advance::Moved(_))
        {}
        let mut faults = self.machine().faults();
        let count = faults.0.extract_if(.., |other| other.key == fault.key).map(|same| same.count).sum::<u64>();
        faults.0.insert(0, Fault { count: count.max(fault.count), ..fault.clone() });

        self.timeline.seek((now - 1).max(self.timeline.start()));
        let values = self.values_at(fault);
        self.timeline.return_to(now);
        let report = explain::word_first(attempt, &faults, values, &mut self.announced)?;
        attempt.host.stops_at(&report).then(|| Arc::new(report))
    }

    fn values_at(&self, fault: &Fault) -> Vec<(String, String)> {
        let item = Item { position: fault.group, index: fault.item };
        let (Some(reader), Some(slots)) = (self.machine().reader(item), self.machine().slots(item).into_iter().next())
        else {
            return Vec::new();
        };
        let read = |offset, size| {
            reader.get(lanes::first(item.lane()), Window::Private.start() + offset, size).unwrap_or((0, u64::MAX))
        };
        explain::variables_on_line(&self.points.module.debug, fault.trail[0], slots.into_iter(), read)
    }

    /// Some faults are noticed only later, such as a hang. Those are shown where the work-item was last on their line.
    fn go_to_fault(&mut self, fault: &Fault, before: u64) {
        let item = Item { position: fault.group, index: fault.item };
        let line = crate::fault::line_of(&self.points.module.debug, fault.trail[0]);
        let before = before.max(self.timeline.start());
        self.timeline.seek(before);
        let is_there = self.machine().whereabouts(item).is_some_and(|mark| self.points.line(mark.point) == line);
        let is_moving = self.machine().upcoming().is_some_and(|visit| visit.lane_of(item) != 0);
        let earlier = if is_there || is_moving { None } else { self.last_visit(item, line) };
        self.timeline.return_to(earlier.unwrap_or(before));
        let stand_in = self.machine().upcoming().map(|visit| visit.item(lanes::first(visit.lanes)));
        let has_finished = self.machine().progress(item) == Progress::Finished;
        self.land_on(stand_in.filter(|_| has_finished).unwrap_or(item));
    }
}
