//! Async copies. A wait counts only if it visibly covers every copy that may be in flight.

use super::Walker;
use super::memory::Span;
use super::state::{Datum, State, WAITS};
use crate::terms::{Spread, Term};
use crate::trace::Home;
use gridstep_ir::{Mode, Type};

const MOST_EVENTS: i128 = 64;

impl Walker<'_> {
    /// Gives its event. One with a stride counts as touching all that lies between its ends.
    pub(super) fn start_copy(&mut self, element: u32, args: &[Datum], state: &mut State) -> Term {
        let [to, from] = [0, 1].map(|index| self.pointer(args[index]));
        let [count, to_stride, from_stride, event] = [2, 3, 4, 5].map(|index| {
            let number = self.plain(args[index]);
            self.terms.wrap(number, 64, false)
        });
        if let Some(junction) = self.add_junction(state.guard, Spread::Group) {
            junction.operands = vec![to.object, to.offset, from.object, from.offset, count, to_stride, from_stride];
        }
        for (pointer, stride, writes) in [(from, from_stride, false), (to, to_stride, true)] {
            let gaps = self.terms.plus(count, -1);
            let last = self.terms.multiply(gaps, stride);
            let (is_empty, length) =
                (self.terms.is_zero(count), self.terms.sum([(last, element.into())], element.into()));
            let length = if stride == Term::ONE { length } else { self.terms.choose(is_empty, Term::ZERO, length) };
            self.touch(pointer, length, &[Span::copied(length, writes, true)], state);
        }
        self.tally.copies += 1;
        let (is_new, own) = (self.terms.is_zero(event), self.terms.number(self.tally.copies.into()));
        let event = self.terms.choose(is_new, own, event);
        // An event that is no constant may be another in the next turn, so nothing is taken to match it.
        state.in_flight.insert(if self.terms.as_number(event).is_some() { event } else { Term::FALSE });
        event
    }

    pub(super) fn wait_for_copies(&mut self, args: &[Datum], state: &mut State) {
        let (list, count) = (self.pointer(args[0]), self.plain(args[1]));
        self.add_junction(state.guard, Spread::Group);
        self.tally.waits += 1;
        for index in 0..self.terms.as_number(count).unwrap_or(0).min(MOST_EVENTS) {
            let event = self.load(list, 8 * index as u32, ((Type::I64, false), Mode::Plain), state);
            state.in_flight.remove(&self.plain(event));
        }
        state.phases[WAITS] = self.terms.plus(state.phases[WAITS], state.in_flight.is_empty().into());
        state.dirty.extend([(Home::Local, None), (Home::Global, None)]);
    }
}
