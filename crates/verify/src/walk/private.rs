//! Keeps what is known of the private variables that live in memory, as they are written to.

use super::Walker;
use super::state::{Cells, Datum, Pointer, State};
use crate::terms::Term;
use crate::trace::Home;
use std::rc::Rc;

impl Walker<'_> {
    pub(super) fn forget(&mut self, pointer: Pointer, state: &mut State) {
        self.targets(pointer).into_iter().for_each(|(object, _)| _ = state.slots.remove(&object));
    }

    /// The object and the offset, if both are constants.
    pub(super) fn place_of(&self, pointer: Pointer) -> Option<(usize, i128)> {
        Some((self.terms.as_number(pointer.object)? as usize, (self.terms.as_number(pointer.offset)? as i64).into()))
    }

    pub(super) fn store_privately(
        &mut self,
        pointer: Pointer,
        (distance, size): (u32, u32),
        datum: Datum,
        state: &mut State,
    ) {
        let place = self.place_of(pointer).filter(|&(object, _)| self.trace.objects[object].home == Home::Private);
        let Some((object, offset)) = place else { return self.forget(pointer, state) };
        let (cells, start) = (Rc::make_mut(state.slots.entry(object).or_default()), offset + i128::from(distance));
        let overlapping = cells.overlapping(start, size);
        if overlapping.iter().any(|&other| (other, cells.values[&other].0) != (start, size)) {
            cells.backing = None;
        }
        overlapping.iter().for_each(|other| _ = cells.values.remove(other));
        cells.values.insert(start, (size, datum));
    }

    /// What is known of a private variable after all of it has been copied from elsewhere.
    pub(super) fn copied_cells(
        &mut self,
        to: Pointer,
        from: Pointer,
        length: Term,
        state: &State,
    ) -> Option<(usize, Rc<Cells>)> {
        let ((object, 0), (source, offset)) = (self.place_of(to)?, self.place_of(from)?) else { return None };
        let (own, other) = (&self.trace.objects[object], &self.trace.objects[source]);
        let cells = match other.home {
            _ if own.home != Home::Private || own.size.map(i128::from) != self.terms.as_number(length) => return None,
            Home::Private if offset == 0 => Rc::clone(state.slots.get(&source)?),
            Home::Global if !self.changing.contains(&other.area) => {
                Rc::new(Cells { backing: Some((source, from.offset)), ..Cells::default() })
            }
            _ => return None,
        };
        Some((object, cells))
    }
}
