//! Looking at other work-items than the one in focus.
//!
//! Work-items are compared at the same *visit*: the same point, reached for the same number of times.

use super::forward::Goal;
use super::timeline::Advance;
use super::{Debuggee, Halt, Item};
use crate::exec::{Event, Progress, Visit};
use crate::lanes;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How long work-items get to come to a visit, after which they are taken never to.
const TIME_TO_ARRIVE: Duration = Duration::from_secs(3);

/// How a work-item came into focus.
pub enum Arrival {
    /// It was under way.
    InPlace,
    /// It had not started, and ran until this.
    Started(Halt),
    /// It had not started, and does not come to the same point. It is at its first line.
    Elsewhere,
    /// It had finished, so the launch went back.
    Replayed,
    /// It finished before the earliest moment that can be gone back to. The focus stays.
    Gone,
}

/// A trip through the launch that stops at the same visit of several work-items.
pub struct Survey {
    origin: u64,
    focus: Item,
    point: usize,
    visits: u64,
    /// Those that have yet to get there, with their visits so far.
    left: BTreeMap<Item, u64>,
    favoured: Option<u64>,
}

impl Debuggee<'_> {
    /// The ticks at which a work-item has left a point, and the last at which it left any. The present stays.
    fn visits(&mut self, item: Item, point: usize) -> (Vec<u64>, Option<u64>) {
        let (now, mut ticks, mut last) = (self.timeline.tick, Vec::new(), None);
        self.timeline.rewind_to_start_of([item].into_iter());
        while self.timeline.tick < now {
            let tick = self.timeline.tick;
            if let Some(visit) = self.timeline.replay().filter(|visit| visit.mark.is_start && visit.lane_of(item) != 0)
            {
                ticks.extend((visit.mark.point == point).then_some(tick));
                last = Some(tick);
            }
        }
        (ticks, last)
    }

    /// The point of the work-item in focus, and which visit this is, from 1.
    fn present_visit(&mut self) -> (usize, u64) {
        let Some(mark) = self.machine().whereabouts(self.focus) else { return (0, 1) };
        (mark.point, (self.visits(self.focus, mark.point).0.len() as u64 + u64::from(mark.is_start)).max(1))
    }

    /// Puts the focus on any work-item. One that is not under way is brought to the present visit if it has one.
    pub fn switch_to(&mut self, item: Item) -> Arrival {
        let progress = self.machine().progress(item);
        if progress == Progress::Running {
            self.show(item);
            return Arrival::InPlace;
        }
        let (point, count) = self.present_visit();
        if progress == Progress::Finished {
            let (ticks, last) = self.visits(item, point);
            let Some(tick) = ticks.get(count as usize - 1).or(ticks.last()).copied().or(last) else {
                return Arrival::Gone;
            };
            self.timeline.return_to(tick);
            self.land_on(item);
            return Arrival::Replayed;
        }
        let arrival = self.without_watches(|this| this.start(item, point, count));
        self.timeline.show_output();
        arrival
    }

    /// Runs a work-item to this visit of a point, or else to the first, or else to its first line.
    fn start(&mut self, item: Item, point: usize, count: u64) -> Arrival {
        let (origin, shown) = (self.timeline.tick, self.shown.clone());
        for count in if count == 1 { vec![1] } else { vec![count, 1] } {
            self.focus = item;
            match self.pursue(Goal::Visits { point, count, limit: Instant::now() + TIME_TO_ARRIVE }, None) {
                Halt::Finished | Halt::End => self.timeline.return_to(origin),
                halt => return Arrival::Started(halt),
            }
            self.shown.clone_from(&shown);
        }
        self.pursue(Goal::NextPoint, None);
        Arrival::Elsewhere
    }

    /// Until [`Self::end_survey`], the launch may only be looked at.
    pub fn start_survey(&mut self, items: impl Iterator<Item = Item>) -> Survey {
        let (origin, focus, (point, visits)) = (self.timeline.tick, self.focus, self.present_visit());
        let left: BTreeMap<Item, u64> = items.map(|item| (item, 0)).collect();
        self.timeline.rewind_to_start_of(left.keys().copied());
        Survey { origin, focus, point, visits, left, favoured: None }
    }

    /// Until [`Self::end_survey`], puts the focus on a work-item that is under way, where it is.
    pub fn glance_at(&mut self, item: Item) -> Option<Survey> {
        (self.machine().progress(item) == Progress::Running).then(|| {
            let (origin, focus) = (self.timeline.tick, std::mem::replace(&mut self.focus, item));
            Survey { origin, focus, point: 0, visits: 0, left: BTreeMap::new(), favoured: None }
        })
    }

    /// Puts the focus on the next work-item that gets there. False if no other does.
    pub fn survey_next(&mut self, survey: &mut Survey) -> bool {
        let limit = Instant::now() + TIME_TO_ARRIVE;
        let is_there = |visit: &Visit| visit.mark.is_start && visit.mark.point == survey.point;
        while let Some(&first) = survey.left.keys().next() {
            if let Some(visit) = self.machine().upcoming().filter(is_there) {
                let mut items = lanes::each(visit.lanes).map(|lane| visit.item(lane));
                if let Some(item) = items.find(|item| survey.left.get(item) == Some(&(survey.visits - 1))) {
                    survey.left.remove(&item);
                    self.focus = item;
                    return true;
                }
            }
            let moved = if self.timeline.tick < survey.origin {
                self.timeline.replay()
            } else if self.machine().progress(first) == Progress::Finished {
                survey.left.remove(&first);
                continue;
            } else if survey.favoured.replace(first.position) != Some(first.position) {
                self.timeline.set_solo(None);
                self.timeline.act(Event::Favour(first.position));
                continue;
            } else if self.machine().has_ended() || (self.machine().is_resting() && Instant::now() > limit) {
                break;
            } else {
                let Advance::Moved(visit) = self.timeline.advance(false) else { break };
                visit
            };
            for visit in moved.into_iter().filter(is_there) {
                for lane in lanes::each(visit.lanes) {
                    survey.left.entry(visit.item(lane)).and_modify(|visits| *visits += 1);
                }
            }
        }
        false
    }

    pub fn end_survey(&mut self, survey: Survey) {
        self.timeline.return_to(survey.origin);
        self.focus = survey.focus;
    }
}
