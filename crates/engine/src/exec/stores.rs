//! Stores from registers.

use super::Cursor;
use super::gather::{Places, Sink, scatter};
use super::target::{Datum, Place, Target};
use crate::code::{Part, Transfer};
use crate::fault::Purpose;
use crate::lanes::{self, Class, LANES, Lane, Mask, Offsets, Operand, Registers, simd};
use crate::memory::{Provenance, Scratch};
use crate::race::AccessKind;
use gridstep_ir::{Loc, Mode};

simd! {
    /// Lanes that agree on an offset in private memory write whole rows.
    fn store_row(private: &mut Scratch<LANES>, mask: Mask, offset: u64, size: u32, values: &[u32; LANES]) {
        let (shift, (data, undefined)) = (offset as u32 % 4 * 8, private.row_mut(offset));
        let mut fields = [u32::MAX >> (32 - 8 * size) << shift; LANES];
        if mask != Mask::MAX {
            lanes::choose(&mut fields, !mask, |_| 0, |_, field| field);
        }
        for lane in 0..LANES {
            data[lane] = data[lane] & !fields[lane] | values[lane] << shift & fields[lane];
            undefined[lane] &= !fields[lane];
        }
    }
}

/// Calls `consume` with the value in each lane.
#[inline(always)]
fn with_lanes<T: Lane>(regs: &Registers, from: Operand, consume: impl FnOnce(&[T; LANES])) {
    let head = regs.head(from);
    let filled;
    consume(if head.varies {
        regs.lanes(from)
    } else {
        filled = [T::cut(head.bits); LANES];
        &filled
    });
}

#[inline(always)]
fn scatter_from<M: Sink>(regs: &Registers, part: &Part, memory: M, places: Places) {
    match part.ty.bytes() {
        4 => with_lanes(regs, part.value, |values| scatter::<M, u32, 4>(memory, places, values)),
        8 => with_lanes(regs, part.value, |values| scatter::<M, u64, 8>(memory, places, values)),
        2 => with_lanes(regs, part.value, |values| scatter::<M, u32, 2>(memory, places, values)),
        _ => with_lanes(regs, part.value, |values| scatter::<M, u32, 1>(memory, places, values)),
    }
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn store(&mut self, transfer: &Transfer) {
        self.reach(&transfer.address, &transfer.request(true), |this, target, mask, offsets| {
            if matches!(target.place, Place::Private) {
                return this.store_parts(transfer, target, mask, offsets);
            }
            let (is_synchronising, is_atomic) = this.atomicity(transfer.mode, target);
            let kind = if is_atomic { AccessKind::AtomicWrite } else { AccessKind::Write };
            let is_one_value = matches!(offsets, Offsets::Same(_))
                && transfer.parts.iter().all(|part| !this.regs.head(part.value).varies);
            let tracked = this.representatives(mask, is_one_value);
            if !this.track(transfer.site, kind, target, (tracked, offsets), &transfer.spans) {
                return;
            }
            this.worker.changes += u64::from(matches!(target.place, Place::Global(..)));
            if matches!(target.place, Place::Global(..)) && transfer.mode != Mode::Copy {
                this.check_stored(transfer.parts.iter().map(|part| part.value), mask, this.loc_of(transfer.site));
            }
            if this.worker.suspects.is_empty() {
                this.store_parts(transfer, target, mask, offsets);
            } else {
                this.store_among_suspects(transfer, kind, target, mask, offsets);
            }
            if is_synchronising {
                lanes::each(mask)
                    .for_each(|lane| this.release(transfer.site, target, lane, (offsets.of(lane), transfer.size)));
            }
        });
    }

    /// Reports undefined values on their way to global memory. A vector may have unused components.
    pub(super) fn check_stored(&mut self, values: impl Iterator<Item = Operand> + Clone, mask: Mask, loc: Loc) {
        let wholly = values.clone().fold(mask, |mask, value| mask & self.regs.undefined(value));
        let Some(value) = values.into_iter().next().filter(|_| wholly != 0) else { return };
        let computed = lanes::those(wholly, |lane| !self.regs.doubt(value, lane).1.is_copied());
        self.require_defined(value, computed, loc, Purpose::Store);
    }

    /// Lane by lane, since whether two writes race depends on what the earlier one left.
    #[cold]
    fn store_among_suspects(
        &mut self,
        transfer: &Transfer,
        kind: AccessKind,
        target: &Target<'w>,
        mask: Mask,
        offsets: Offsets,
    ) {
        let (layout, mut suspects) = (self.plan.layout, std::mem::take(&mut self.worker.suspects));
        suspects.sort_by_key(|suspect| layout.item(suspect.later));
        let mut pending = suspects.iter().peekable();
        for lane in lanes::each(mask) {
            while let Some(suspect) = pending.next_if(|suspect| layout.item(suspect.later) as usize % LANES == lane) {
                let is_unchanged = transfer.parts.iter().all(|part| {
                    let (offset, size) = (offsets.of(lane) + u64::from(part.offset), part.ty.bytes());
                    let is_apart =
                        offset + u64::from(size) <= suspect.offset || suspect.offset + u64::from(suspect.len) <= offset;
                    is_apart
                        || self.read(target, lane, offset, size, Loc::default()).bits == self.regs.get(part.value, lane)
                });
                self.judge(transfer.site, kind, target, suspect, is_unchanged);
            }
            self.store_parts(transfer, target, 1 << lane, Offsets::Same(offsets.of(lane)));
        }
        suspects.clear();
        self.worker.suspects = suspects;
    }

    fn store_parts(&mut self, transfer: &Transfer, target: &Target, mask: Mask, offsets: Offsets) {
        for part in &transfer.parts {
            if self.regs.undefined(part.value) & mask != 0 || !self.store_quickly(part, target, mask, offsets) {
                self.store_each(part, transfer.mode, target, mask, offsets);
            }
            if let Some(provenance) = part.provenance {
                self.store_provenance((part, provenance), target, mask, offsets);
            }
        }
    }

    /// Takes a defined value. False if it has done nothing.
    #[inline(always)]
    fn store_quickly(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets) -> bool {
        let (from, size, distance) = (part.value, part.ty.bytes(), u64::from(part.offset));
        let (regs, private, last) = (&*self.regs, &mut self.wave.private, lanes::last(mask));
        match (target.place, offsets) {
            (Place::Global(_, storage), Offsets::Each(spread)) => {
                scatter_from(regs, part, &**storage, (mask, spread, distance));
            }
            (Place::Local, Offsets::Each(spread)) => {
                scatter_from(regs, part, self.group.local.planes_mut(), (mask, spread, distance));
            }
            (_, Offsets::Each(spread)) => scatter_from(regs, part, private, (mask, spread, distance)),
            (Place::Global(_, storage), Offsets::Same(offset)) => {
                storage.set(offset + distance, size, regs.get(from, last), 0);
            }
            (Place::Local, Offsets::Same(offset)) => {
                self.group.local.set(0, offset + distance, size, regs.get(from, last), 0);
            }
            (_, Offsets::Same(offset)) if !(offset + distance).is_multiple_of(size.min(4).into()) => return false,
            (_, Offsets::Same(offset)) if from.class == Class::Narrow => {
                with_lanes(regs, from, |values| store_row(private, mask, offset + distance, size, values));
            }
            (_, Offsets::Same(offset)) => with_lanes(regs, from, |values: &[u64; LANES]| {
                for half in 0..2 {
                    let words = std::array::from_fn(|lane| (values[lane] >> (32 * half)) as u32);
                    store_row(private, mask, offset + distance + 4 * half, 4, &words);
                }
            }),
        }
        true
    }

    #[inline(never)]
    fn store_each(&mut self, part: &Part, mode: Mode, target: &Target, mask: Mask, offsets: Offsets) {
        // Bits that have been reported, or are a vector's unused components, would be reported when they are read.
        let keeps_only_copies = matches!(target.place, Place::Global(..)) && mode != Mode::Copy;
        for lane in lanes::each(mask) {
            let datum = self.datum(part.value, lane);
            let datum = if keeps_only_copies && !datum.origin.is_copied() { Datum::defined(datum.bits) } else { datum };
            self.write(target, lane, offsets.of(lane) + u64::from(part.offset), part.ty.bytes(), datum);
        }
    }

    #[inline(never)]
    fn store_provenance(&mut self, (part, from): (&Part, Operand), target: &Target, mask: Mask, offsets: Offsets) {
        // Unoptimised code stores each pointer argument first.
        if let (Place::Private, Some(address), Some(provenance)) =
            (target.place, self.regs.uniform(part.value), self.regs.uniform(from))
            && !self.wave.private.has_noted_pointers()
            && provenance != Provenance::NULL.0
            && provenance == self.object_at(address).start
        {
            return;
        }
        let mut last = Target::NOWHERE;
        for lane in lanes::each(mask) {
            let (address, provenance) = (self.regs.get(part.value, lane), Provenance(self.regs.get(from, lane)));
            if !last.holds(address, 1) {
                last = self.object_at(address);
            }
            let is_evident = provenance.0 == last.start && (provenance != Provenance::NULL || address == 0);
            let entry = (!is_evident).then_some((address, provenance));
            self.note_pointer(target, lane, offsets.of(lane) + u64::from(part.offset), entry);
        }
    }

    #[inline(always)]
    pub(super) fn datum(&self, operand: Operand, lane: usize) -> Datum {
        let (undefined, origin) = self.regs.doubt(operand, lane);
        Datum { bits: self.regs.get(operand, lane), undefined, origin }
    }
}
