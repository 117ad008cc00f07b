//! Searching the past, one stretch between checkpoints at a time.

use super::{Backwards, Debuggee, Halt, Item};
use crate::exec::{Progress, Visit};
use crate::lanes::{self, Mask};
use gridstep_ir::debug::File;
use std::ops::Range;

/// Something that happened at a tick.
enum Note {
    /// The work-item in focus left a point, in so many calls.
    Visit {
        tick: u64,
        point: usize,
        depth: usize,
    },
    Stop {
        tick: u64,
        item: Item,
        halt: Halt,
    },
}

impl Debuggee<'_> {
    pub fn run_back(&mut self, how: Backwards) -> Halt {
        // Lanes at a breakpoint stop there in rising order, though they all leave it together.
        let focus = self.focus;
        if let Some(visit) =
            self.machine().upcoming().filter(|visit| how == Backwards::Continue && visit.lane_of(focus) != 0)
            && let Some(item) = self.last_to_break(&visit, visit.lanes & (focus.lane() - 1))
        {
            self.land_on(item);
            return Halt::Breakpoint;
        }
        let (now, mut notes, mut earliest) = (self.timeline.tick, Vec::new(), None);
        let mut end = now;
        let (tick, item, halt) = loop {
            if !self.timeline.rewind_before(end) {
                break (earliest.unwrap_or(now), focus, Halt::Beginning);
            }
            let start = self.timeline.tick;
            let is_complete = start == self.timeline.start()
                || (how != Backwards::Continue && self.machine().progress(focus) == Progress::Unstarted);
            let later = std::mem::replace(&mut notes, self.recall(end, how));
            notes.extend(later);
            let first_visit = notes.iter().position(|note| matches!(note, Note::Visit { .. }));
            if let Some(&Note::Visit { tick, .. }) = first_visit.map(|index| &notes[index]) {
                earliest = Some(tick);
            }
            match self.choose_note(&notes, how, is_complete).map(|index| notes.swap_remove(index)) {
                Some(Note::Visit { tick, .. }) => break (tick, focus, Halt::Arrived),
                Some(Note::Stop { tick, item, halt }) => break (tick, item, halt),
                None if is_complete => break (earliest.unwrap_or(now), focus, Halt::Beginning),
                None if self.is_interrupted() => break (earliest.unwrap_or(now), focus, Halt::Interrupted),
                None => notes.truncate(first_visit.map_or(0, |index| index + 1)),
            }
            end = start;
        };
        self.timeline.return_to(tick);
        self.land_on(item);
        halt
    }

    /// Puts the focus on a work-item after going back.
    pub(super) fn land_on(&mut self, item: Item) {
        self.errors.went_back_to(self.timeline.tick);
        let together =
            self.machine().upcoming().filter(|visit| visit.lane_of(item) != 0).map_or(0, |visit| visit.lanes);
        self.shown = vec![(item.wave_start(), together & (item.lane() - 1))];
        self.show(item);
    }

    /// Going backwards passes over SYCL's headers, as `step` does.
    fn is_passed_over(&self, visit: &Visit) -> bool {
        let (module, (file, _)) = (&self.points.module, self.points.line(visit.mark.point));
        module.is_sycl() && gridstep_report::is_library(&module.debug.files[file].path)
    }

    fn last_to_break(&self, visit: &Visit, lanes: Mask) -> Option<Item> {
        self.first_to_break(visit, (0..lanes::LANES).rev().filter(|lane| lanes >> lane & 1 != 0))
    }

    /// Replays up to `end`, noting what a run backwards could stop at.
    fn recall(&mut self, end: u64, how: Backwards) -> Vec<Note> {
        let mut notes = Vec::new();
        // Nothing before a stop can be reached, except the visit that tells whether the next one starts a line.
        let add_stop = |notes: &mut Vec<Note>, stop: Note| {
            let visit = notes.drain(..).rfind(|note| matches!(note, Note::Visit { .. }));
            notes.extend(visit.into_iter().chain([stop]));
        };
        self.refresh_watches();
        while self.timeline.tick < end {
            let tick = self.timeline.tick;
            let upcoming =
                self.machine().upcoming().filter(|visit| visit.mark.is_start && !self.timeline.is_event_next());
            if let Some(visit) = upcoming {
                let own = visit.lane_of(self.focus);
                if own != 0 && (how != Backwards::Continue || notes.is_empty()) && !self.is_passed_over(&visit) {
                    notes.push(Note::Visit { tick, point: visit.mark.point, depth: visit.depth });
                }
                if let Some(item) =
                    self.last_to_break(&visit, if how == Backwards::Continue { visit.lanes } else { own })
                {
                    add_stop(&mut notes, Note::Stop { tick, item, halt: Halt::Breakpoint });
                }
            }
            if self.timeline.replay().is_none() {
                self.refresh_watches();
            } else if !self.machine().touches.is_empty()
                && let Some((Halt::Watch { index, old, new }, items)) = self.set_off()
            {
                let halt = Halt::Watch { index, old: new, new: old };
                add_stop(&mut notes, Note::Stop { tick, item: items[items.len() - 1], halt });
            }
        }
        notes
    }

    /// None if that depends on earlier notes.
    fn choose_note(&self, notes: &[Note], how: Backwards, is_complete: bool) -> Option<usize> {
        for (index, note) in notes.iter().enumerate().rev() {
            let &Note::Visit { point, depth, .. } = note else { return Some(index) };
            match how {
                Backwards::Call(deepest) if depth < deepest => return Some(index),
                Backwards::Line(deepest) if depth <= deepest && !self.points.all[point].is_return => {
                    let before = notes[..index].iter().rev().find_map(|note| match *note {
                        Note::Visit { point, depth, .. } => Some((self.points.line(point), depth)),
                        Note::Stop { .. } => None,
                    });
                    match before {
                        None => return is_complete.then_some(index),
                        Some(before) if before != (self.points.line(point), depth) => return Some(index),
                        Some(_) => {}
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// The last tick before now for which `note` gives something. It is called after each move, with its lanes.
    /// The search ends early where `item` had not started. The launch is left somewhere in the past.
    fn search_back<T>(&mut self, item: Option<Item>, note: impl Fn(&Self, &Visit) -> Option<T>) -> Option<(u64, T)> {
        let mut end = self.timeline.tick;
        while self.timeline.rewind_before(end) && !self.is_interrupted() {
            let (start, mut found) = (self.timeline.tick, None);
            let is_last = item.is_some_and(|item| self.machine().progress(item) == Progress::Unstarted);
            while self.timeline.tick < end {
                let tick = self.timeline.tick;
                found = self.timeline.replay().and_then(|visit| Some((tick, note(self, &visit)?))).or(found);
            }
            if found.is_some() || is_last {
                return found;
            }
            end = start;
        }
        None
    }

    /// The tick at which a work-item last left a point on this line. The launch is left somewhere in the past.
    pub(super) fn last_visit(&mut self, item: Item, line: (File, u32)) -> Option<u64> {
        let is_wanted = |this: &Self, visit: &Visit| {
            (visit.mark.is_start && visit.lane_of(item) != 0 && this.points.line(visit.mark.point) == line)
                .then_some(())
        };
        self.search_back(Some(item), is_wanted).map(|(tick, ())| tick)
    }

    /// Goes to just before the last write to these bytes. False, with nothing changed, if the launch made none.
    pub fn go_to_write(&mut self, addresses: Range<u64>) -> bool {
        let (now, spot) = (self.timeline.tick, self.machine().spot(self.focus, addresses));
        let owner = matches!(spot, Some(crate::exec::Spot::Private(..))).then_some(self.focus);
        let watched = std::mem::replace(&mut self.timeline.machine.spots, Vec::from_iter(spot));
        let writer =
            |this: &Self, _: &Visit| this.machine().touches.iter().rfind(|touch| touch.writes).map(|touch| touch.item);
        let found = self.search_back(owner, writer);
        self.timeline.machine.spots = watched;
        self.timeline.return_to(found.map_or(now, |(tick, _)| tick));
        if let Some((_, item)) = found {
            // An argument is stored before the work-item comes to its first line.
            if self.machine().progress(item) == Progress::Unstarted {
                self.timeline.advance(false);
            }
            self.land_on(item);
        }
        found.is_some()
    }
}
