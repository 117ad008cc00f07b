//! Loads into registers.

use super::Cursor;
use super::bounds::Request;
use super::gather::{Defined, Places, Source, gather};
use super::target::{Place, Target};
use crate::code::{Part, Transfer};
use crate::lanes::{self, LANES, Mask, Offsets, Operand, Registers, mask_where, simd};
use crate::memory::{Origin, Provenance, Scratch};
use crate::race::AccessKind;
use gridstep_ir::{Loc, Mode};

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
    /// Lanes that agree on an offset in private memory read whole rows. Tells whether all is defined.
    fn load_rows(private: &Scratch<LANES>, regs: &mut Registers, to: Operand, offset: u64, size: u32) -> bool {
        let (shift, ones) = (offset as u32 % 4 * 8, u32::MAX >> (32 - 8 * size.min(4)));
        let (low, undefined) = private.row(offset);
        let mut undefined = undefined.map(|word| word >> shift & ones);
        if size == 8 {
            let (high, more) = private.row(offset + 4);
            undefined.iter_mut().zip(more).for_each(|(word, more)| *word |= more);
            regs.compute(to, #[inline(always)] |out, _| {
                (0..LANES).for_each(|lane| out[lane] = u64::from(high[lane]) << 32 | u64::from(low[lane]));
            });
        } else {
            regs.compute(to, #[inline(always)] |out, _| {
                (0..LANES).for_each(|lane| out[lane] = low[lane] >> shift & ones);
            });
        }
        undefined.iter().fold(0, |all, word| all | word) == 0
            || mask_where(|lane| undefined[lane] != 0) & regs.mask == 0
    }
}

/// Tells whether all is defined.
#[inline(always)]
fn gather_into<M: Source>(regs: &mut Registers, part: &Part, memory: M, places: Places) -> bool {
    let mut is_defined = false;
    match part.ty.bytes() {
        4 => regs.compute(part.value, |out, _| is_defined = gather::<M, u32, 4>(memory, places, out)),
        8 => regs.compute(part.value, |out, _| is_defined = gather::<M, u64, 8>(memory, places, out)),
        2 => regs.compute(part.value, |out, _| is_defined = gather::<M, u32, 2>(memory, places, out)),
        _ => regs.compute(part.value, |out, _| is_defined = gather::<M, u32, 1>(memory, places, out)),
    }
    is_defined
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn load(&mut self, transfer: &Transfer) {
        let skipped = self.reach(&transfer.address, &transfer.request(false), |this, target, mask, offsets| {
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

    /// Handles a whole split, where all is defined. If it gives false, each lane has yet to be set.
    #[inline(always)]
    fn load_quickly(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets) -> bool {
        let (size, distance, regs) = (part.ty.bytes(), u64::from(part.offset), &mut *self.regs);
        let spread = match offsets {
            _ if mask != regs.mask => return false,
            Offsets::Each(spread) => spread,
            Offsets::Same(offset) => {
                let offset = offset + distance;
                let (bits, undefined) = match target.place {
                    Place::Global(_, storage) if storage.is_all_defined() => (storage.get(offset, size), 0),
                    Place::Global(_, storage) => (storage.get(offset, size), storage.undefined(offset, size)),
                    Place::Local => self.group.local.get(0, offset, size),
                    _ => {
                        return offset.is_multiple_of(size.min(4).into())
                            && load_rows(&self.wave.private, regs, part.value, offset, size);
                    }
                };
                regs.set_head(part.value, bits);
                return undefined == 0;
            }
        };
        let places = (mask, spread, distance);
        match target.place {
            Place::Global(_, storage) if storage.is_all_defined() => gather_into(regs, part, Defined(storage), places),
            Place::Global(_, storage) => gather_into(regs, part, &**storage, places),
            Place::Local => gather_into(regs, part, self.group.local.planes(), places),
            _ => gather_into(regs, part, &self.wave.private, places),
        }
    }

    #[inline(never)]
    fn load_each(&mut self, part: &Part, target: &Target, mask: Mask, offsets: Offsets, loc: Loc) {
        for lane in lanes::each(mask) {
            let datum = self.read(target, lane, offsets.of(lane) + u64::from(part.offset), part.ty.bytes(), loc);
            self.regs.set_lanes(part.value, 1 << lane, |_| datum.bits);
            self.regs.set_doubt(part.value, lane, datum.undefined, datum.origin);
        }
    }

    #[inline(never)]
    fn load_provenance(&mut self, (part, to): (&Part, Operand), target: &Target, whole: Mask, offsets: Offsets) {
        // Lanes that share one place in memory read one pointer.
        let is_one = matches!(offsets, Offsets::Same(_)) && !matches!(target.place, Place::Private);
        let mask = if is_one { 1 << lanes::first(whole) } else { whole };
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
        match (whole == self.regs.mask, is_one.then_some(found[lanes::first(mask)])) {
            (true, Some(only)) => self.regs.set_head(to, only),
            (true, None) => self.regs.set_each(to, |_, lane| found[lane]),
            (false, only) => self.regs.set_lanes(to, whole, |lane| only.unwrap_or(found[lane])),
        }
    }
}
