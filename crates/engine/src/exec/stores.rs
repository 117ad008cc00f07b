//! Stores from registers.

use super::Cursor;
use super::bounds::Offsets;
use super::loads::is_regular;
use super::target::{Datum, Place, Target};
use crate::code::{Part, Transfer};
use crate::fault::Purpose;
use crate::lanes::{self, Class, LANES, Mask, Operand};
use crate::memory::Provenance;
use crate::race::AccessKind;
use gridstep_ir::{Loc, Mode};

impl<'w> Cursor<'_, 'w> {
    pub(super) fn store(&mut self, transfer: &Transfer) {
        self.reach(transfer.pointer, &transfer.request(true), |this, target, mask, offsets| {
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
        let computed = lanes::each(wholly).filter(|&lane| !self.regs.doubt(value, lane).1.is_copied());
        self.require_defined(value, computed.fold(0, |mask, lane| mask | 1 << lane), loc, Purpose::Store);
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
            self.store_parts(transfer, target, 1 << lane, offsets);
        }
        suspects.clear();
        self.worker.suspects = suspects;
    }

    #[inline(always)]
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

    /// Handles the common shapes of a defined value. False if it has done nothing.
    #[inline(always)]
    fn store_quickly(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets) -> bool {
        let (from, size, distance) = (part.value, part.ty.bytes(), u64::from(part.offset));
        let (head, regs) = (self.regs.head(from), &*self.regs);
        match (target.place, offsets) {
            (Place::Private, Offsets::Same(offset)) if size >= 4 && (offset + distance).is_multiple_of(4) => {
                for half in 0..u64::from(size / 4) {
                    let (data, undefined) = self.wave.private.row_mut(offset + distance + 4 * half);
                    match from.class {
                        _ if !head.varies => lanes::fill_where(data, mask, (head.bits >> (32 * half)) as u32),
                        Class::Narrow => lanes::copy_where(data, mask, regs.lanes(from)),
                        _ => lanes::copy_where(
                            data,
                            mask,
                            &regs.lanes::<u64>(from).map(|bits| (bits >> (32 * half)) as u32),
                        ),
                    }
                    lanes::fill_where(undefined, mask, 0);
                }
            }
            (Place::Local, Offsets::Each(offsets)) if size == 4 => {
                lanes::each(mask).for_each(|lane| {
                    self.group.local.set(0, offsets[lane] + distance, 4, regs.get_as(head, from, lane), 0)
                });
            }
            (Place::Global(_, storage), Offsets::Each(offsets))
                if mask == Mask::MAX && size >= 4 && is_regular(offsets, size.into()) =>
            {
                match from.class {
                    Class::Narrow if head.varies => {
                        storage.write(offsets[0] + distance, bytemuck::cast_slice(regs.lanes::<u32>(from)))
                    }
                    Class::Narrow => {
                        storage.write(offsets[0] + distance, bytemuck::cast_slice(&[head.bits as u32; LANES]))
                    }
                    _ if head.varies => {
                        storage.write(offsets[0] + distance, bytemuck::cast_slice(regs.lanes::<u64>(from)))
                    }
                    _ => storage.write(offsets[0] + distance, bytemuck::cast_slice(&[head.bits; LANES])),
                }
            }
            (Place::Global(_, storage), _) => {
                lanes::each(mask)
                    .for_each(|lane| storage.set(offsets.of(lane) + distance, size, regs.get_as(head, from, lane), 0));
            }
            _ => return false,
        }
        true
    }

    fn store_each(&mut self, part: &Part, mode: Mode, target: &Target, mask: Mask, offsets: Offsets) {
        // Bits that have been reported, or are a vector's unused components, would be reported when they are read.
        let keeps_only_copies = matches!(target.place, Place::Global(..)) && mode != Mode::Copy;
        for lane in lanes::each(mask) {
            let datum = self.datum(part.value, lane);
            let datum = if keeps_only_copies && !datum.origin.is_copied() { Datum::defined(datum.bits) } else { datum };
            self.write(target, lane, offsets.of(lane) + u64::from(part.offset), part.ty.bytes(), datum);
        }
    }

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

    #[inline]
    pub(super) fn datum(&self, operand: Operand, lane: usize) -> Datum {
        let (undefined, origin) = self.regs.doubt(operand, lane);
        Datum { bits: self.regs.get(operand, lane), undefined, origin }
    }
}
