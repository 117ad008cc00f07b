//! What a load gives.
//!
//! Until the first race, a work-item sees shared memory as the last barrier left it, apart from its own writes. So two
//! that read one place between the same barriers get the same value, and a branch on that is no divergence.

use super::arguments::bits_at;
use super::operations::{Form, range_of};
use super::state::{Datum, Pointer, State};
use super::{Key, Walker};
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::{Area, Home, Object};
use gridstep_ir::{Mode, Type};

/// A load that may give more values than this from a table is taken to give anything.
const MOST_ENTRIES: usize = 256;

impl Walker<'_> {
    pub(super) fn load(&mut self, pointer: Pointer, distance: u32, how: (Form, Mode), state: &State) -> Datum {
        let offset = self.terms.wrap(pointer.offset, 64, true);
        let offset = self.terms.plus(offset, distance.into());
        self.by_target(pointer, |walker, object| {
            let known = match walker.trace.objects[object].home {
                Home::Private => walker.load_private(object, offset, how.0, state),
                Home::Local | Home::Global => walker.load_shared(object, offset, how, state),
                Home::Null | Home::Wild | Home::Image => None,
            };
            known.unwrap_or_else(|| walker.anything(how.0.0, how.0.1))
        })
    }

    /// The offsets within an object that a term may stand for, unless they are too many.
    fn offsets(&self, offset: Term, last: i128) -> Option<Vec<i128>> {
        let (Range { low, high }, (step, rest)) = (self.terms.range(offset), self.terms.stride_of(offset));
        let (low, step) = (low.max(0), step.max(1));
        let all = (low + (rest - low).rem_euclid(step)..=high.min(last)).step_by(step.try_into().ok()?);
        Some(all.take(MOST_ENTRIES + 1).collect::<Vec<_>>()).filter(|offsets| offsets.len() <= MOST_ENTRIES)
    }

    /// Chooses by the offset. Out of bounds, it gives any of the entries.
    fn look_up(
        &mut self,
        (object, offset): (usize, Term),
        ty: Type,
        mut entry: impl FnMut(&mut Self, i128) -> Option<Datum>,
    ) -> Option<Datum> {
        let mut chosen = None;
        for place in self.offsets(offset, i128::from(self.trace.objects[object].size?) - i128::from(ty.bytes()))? {
            let (own, is_it) = (entry(self, place)?, self.terms.is(offset, place));
            chosen = Some(chosen.map_or(own, |others| Datum::choose(&mut self.terms, is_it, own, others)));
        }
        chosen
    }

    fn load_private(&mut self, object: usize, offset: Term, form @ (ty, _): Form, state: &State) -> Option<Datum> {
        let cells = state.slots.get(&object)?;
        let from_backing = |walker: &mut Self, offset: Term| {
            let (source, start) = cells.backing?;
            let offset = walker.terms.add(start, offset);
            walker.load_shared(source, offset, (form, Mode::Plain), state)
        };
        if cells.values.is_empty() {
            return from_backing(self, offset);
        }
        self.look_up((object, offset), ty, |walker, place| match cells.values.get(&place) {
            Some(&(size, datum)) if size == ty.bytes() && ty == Type::Ptr => {
                Some(Datum::Pointer(walker.pointer(datum)))
            }
            Some(&(size, datum)) if size == ty.bytes() => Some(Datum::Plain(walker.plain(datum))),
            _ if cells.overlapping(place, ty.bytes()).is_empty() => {
                let place = walker.terms.number(place);
                from_backing(walker, place)
            }
            _ => None,
        })
    }

    fn load_shared(&mut self, object: usize, offset: Term, (form, mode): (Form, Mode), state: &State) -> Option<Datum> {
        let (&Object { home, area, start, .. }, ty) = (&self.trace.objects[object], form.0);
        let is_changing = self.changing.contains(&area);
        let is_dirty = [None, Some(area)].iter().any(|&area| state.dirty.contains(&(home, area)));
        let meets_atomics =
            matches!(mode, Mode::Atomic(_) | Mode::Seed) || (mode == Mode::Volatile && home == Home::Global);
        if meets_atomics || (is_changing && (is_dirty || !self.is_recording())) {
            return None;
        }
        if let (Area::ByValue(parameter), Some(place @ 0..), false) = (area, self.terms.as_number(offset), is_changing)
        {
            let is_inside =
                self.trace.objects[object].size.is_some_and(|size| place + i128::from(ty.bytes()) <= size.into());
            return is_inside.then(|| self.argument_at(parameter, place as u64, form));
        }
        let entry = |walker: &mut Self, place: i128| {
            let bytes = match area {
                Area::ByValue(parameter) => &walker.ground.setting.arguments[parameter].bytes,
                _ => &walker.trace.objects[object].bytes,
            };
            let bits = bits_at(bytes, place as usize, ty.bytes()).filter(|_| !is_changing)?;
            Some(walker.constant(ty, bits))
        };
        if let Some(known) = self.look_up((object, offset), ty, entry) {
            return Some(known);
        }
        let (size, phase) = (ty.bytes(), state.phases_for(home).group);
        let (role, offset) = (Role::Content { object, size }, self.terms.plus(offset, start.into()));
        let number = match home == Home::Global && (!is_changing || phase == Term::ZERO) {
            true => self.function(Key::Initial(area, size), (role, Spread::Launch, range_of(form)), &[offset]),
            false => self.function(Key::AtBarrier(area, size), (role, Spread::Group, range_of(form)), &[phase, offset]),
        };
        Some(self.of_number(number, ty))
    }
}
