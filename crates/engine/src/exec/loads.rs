//! Loads into registers.

use super::Cursor;
use super::bounds::{Offsets, Request};
use super::target::{Place, Target};
use crate::code::{Part, Transfer};
use crate::lanes::{self, Class, LANES, Mask, Operand, mask_where, simd};
use crate::memory::{Origin, Provenance, Storage};
use crate::race::AccessKind;
use gridstep_ir::{Loc, Mode};

/// With fewer lanes than this, it is quicker to visit them than to work on the whole wave.
pub(super) const FEW_LANES: u32 = 12;

impl Transfer {
    #[inline(always)]
    pub(super) fn request(&self, writes: bool) -> Request {
        Request {
            site: self.site,
            size: self.size.into(),
            align: self.align,
            reads: !writes,
            writes,
            copies_struct: self.mode == Mode::Copy,
        }
    }
}

simd! {
    /// Whether the lanes of the whole wave are `stride` apart.
    pub(super) fn is_regular(offsets: &[u64; LANES], stride: u64) -> bool {
        let mut expected = offsets[0];
        let differences = offsets.iter().fold(0, |differences, &offset| {
            let difference = offset ^ expected;
            expected = expected.wrapping_add(stride);
            differences | difference
        });
        differences == 0
    }

    /// Gathers words, which lie `spread` apart for each word of offset. Tells whether all are aligned and defined.
    fn gather_words(
        memory: (&[u32], &[u32]),
        spread: usize,
        offsets: &[u64; LANES],
        distance: u64,
        out: &mut [u32; LANES],
    ) -> bool {
        let (data, undefined, mut flaws) = (memory.0, &memory.1[..memory.0.len()], 0);
        for (lane, out) in out.iter_mut().enumerate() {
            let offset = offsets[lane] + distance;
            let word = offset as usize / 4 * spread + lane % spread;
            (*out, flaws) = (data[word], flaws | undefined[word] | offset as u32 & 3);
        }
        flaws == 0
    }

    fn nonzero(words: &[u32; LANES]) -> Mask {
        if words.iter().fold(0, |all, word| all | word) == 0 { 0 } else { mask_where(|lane| words[lane] != 0) }
    }
}

fn gather_global<T: lanes::Lane, const SIZE: u32>(
    storage: &Storage,
    offsets: &[u64; LANES],
    distance: u64,
    out: &mut [T; LANES],
) {
    if SIZE as usize == size_of::<T>() && is_regular(offsets, SIZE.into()) {
        return storage.read(offsets[0] + distance, bytemuck::cast_slice_mut(out));
    }
    out.iter_mut().zip(offsets).for_each(|(out, offset)| *out = T::cut(storage.get(offset + distance, SIZE)));
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn load(&mut self, transfer: &Transfer) {
        let skipped = self.reach(transfer.pointer, &transfer.request(false), |this, target, mask, offsets| {
            if !matches!(target.place, Place::Private) {
                this.track_load(transfer, target, mask, offsets);
            }
            for part in &transfer.parts {
                if !this.load_quickly(part, target, mask, offsets) {
                    this.load_each(part, target, mask, offsets, this.loc_of(transfer.site));
                }
                if let Some(provenance) = part.provenance {
                    this.load_provenance((part, provenance), target, mask, offsets);
                }
            }
            if let (Mode::Volatile | Mode::Atomic(_), Some(part), Place::Local | Place::Global(..)) =
                (transfer.mode, transfer.parts.first(), target.place)
            {
                let lane = lanes::first(mask);
                this.note_poll(transfer.site, offsets.of(lane), this.regs.get(part.value, lane));
            }
        });
        for part in transfer.parts.iter().filter(|_| skipped != 0) {
            self.regs.excuse(part.value, part.ty, skipped);
            part.provenance.inspect(|&provenance| self.regs.set_lanes(provenance, skipped, |_| Provenance::WILD.0));
        }
    }

    #[inline(always)]
    fn track_load(&mut self, transfer: &Transfer, target: &Target<'w>, mask: Mask, offsets: Offsets) {
        let (is_synchronising, is_atomic) = self.atomicity(transfer.mode, target);
        let kind = if is_atomic { AccessKind::AtomicRead } else { AccessKind::Read };
        let tracked = self.representatives(mask, matches!(offsets, Offsets::Same(_)));
        self.track(transfer.site, kind, target, (tracked, offsets), &transfer.spans);
        if is_synchronising {
            lanes::each(mask).for_each(|lane| self.acquire(target, lane, offsets.of(lane)));
        }
        self.judge_suspects(transfer.site, kind, target);
    }

    /// Handles the common shapes, where all is defined. False if it has done nothing.
    #[inline(always)]
    fn load_quickly(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets) -> bool {
        let (to, size, distance) = (part.value, part.ty.bytes(), u64::from(part.offset));
        if mask != self.regs.mask {
            return false;
        }
        let mut is_done = true;
        match (target.place, offsets) {
            (Place::Private, Offsets::Same(offset)) => return size >= 4 && self.load_rows(to, offset + distance),
            (Place::Local, Offsets::Same(offset)) => {
                let (bits, undefined) = self.group.local.get(0, offset + distance, size);
                self.regs.set_head(to, bits);
                is_done = undefined == 0;
            }
            (Place::Global(_, storage), Offsets::Same(offset))
                if storage.is_defined(offset + distance, size.into()) =>
            {
                self.regs.set_head(to, storage.get(offset + distance, size));
            }
            _ if mask.count_ones() < FEW_LANES => return false,
            (Place::Local, Offsets::Each(offsets)) if size == 4 => {
                let memory = (&self.group.local.data[..], &self.group.local.undefined[..]);
                self.regs.compute(to, |out, _| is_done = gather_words(memory, 1, offsets, distance, out));
            }
            (Place::Private, Offsets::Each(offsets)) if size == 4 => {
                let memory = (&self.wave.private.data[..], &self.wave.private.undefined[..]);
                self.regs.compute(to, |out, _| is_done = gather_words(memory, LANES, offsets, distance, out));
            }
            (Place::Global(_, storage), Offsets::Each(offsets)) => {
                if !storage.is_all_defined()
                    && !offsets.iter().all(|offset| storage.is_defined(offset + distance, size.into()))
                {
                    return false;
                }
                match size {
                    1 => self.regs.compute(to, |out, _| gather_global::<u32, 1>(storage, offsets, distance, out)),
                    2 => self.regs.compute(to, |out, _| gather_global::<u32, 2>(storage, offsets, distance, out)),
                    4 => self.regs.compute(to, |out, _| gather_global::<u32, 4>(storage, offsets, distance, out)),
                    _ => self.regs.compute(to, |out, _| gather_global::<u64, 8>(storage, offsets, distance, out)),
                }
            }
            _ => return false,
        }
        is_done
    }

    /// Lanes that agree on an offset in private memory read whole rows.
    #[inline(always)]
    fn load_rows(&mut self, to: Operand, offset: u64) -> bool {
        let (private, mask) = (&self.wave.private, self.regs.mask);
        if !offset.is_multiple_of(4) || nonzero(private.row(offset).1) & mask != 0 {
            return false;
        }
        let low = private.row(offset).0;
        if to.class == Class::Narrow {
            self.regs.compute(to, |out, _| *out = *low);
            return true;
        }
        let (high, undefined) = private.row(offset + 4);
        self.regs.compute(to, |out, _| {
            *out = std::array::from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
        });
        nonzero(undefined) & mask == 0
    }

    fn load_each(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets, loc: Loc) {
        for lane in lanes::each(mask) {
            let datum = self.read(target, lane, offsets.of(lane) + u64::from(part.offset), part.ty.bytes(), loc);
            self.regs.set_lanes(part.value, 1 << lane, |_| datum.bits);
            self.regs.set_doubt(part.value, lane, datum.undefined, datum.origin);
        }
    }

    fn load_provenance(&mut self, (part, to): (&Part, Operand), target: &Target, mask: Mask, offsets: Offsets) {
        let (mut found, mut last) = ([0; LANES], Target::NOWHERE);
        for lane in lanes::each(mask) {
            let address = self.regs.get(part.value, lane);
            found[lane] = match self.noted_pointer(target, lane, offsets.of(lane) + u64::from(part.offset)) {
                _ if self.regs.doubt(part.value, lane) != (0, Origin::HERE) => Provenance::WILD.0,
                Some((bits, provenance)) if bits == address => provenance.0,
                _ if last.holds(address, 1) => last.start,
                _ => {
                    last = self.object_at(address);
                    self.look_up(address).0
                }
            };
        }
        if mask == self.regs.mask {
            self.regs.set_each(to, |_, lane| found[lane]);
        } else {
            self.regs.set_lanes(to, mask, |lane| found[lane]);
        }
    }
}
