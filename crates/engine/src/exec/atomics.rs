//! Read-modify-write operations, one lane after another.

use super::Cursor;
use super::bounds::{Offsets, Request};
use super::target::{Datum, Place, Target};
use crate::code::{Other, Pointer, Site};
use crate::fault::Purpose;
use crate::lanes::{self, LANES};
use crate::launch::Stop;
use crate::race::AccessKind;
use gridstep_ir::{AtomicOp, Type};

impl<'w> Cursor<'_, 'w> {
    pub(super) fn atomic(&mut self, step: &Other, site: Site, op: AtomicOp, ty: Type) {
        let (pointer, size) = (Pointer { address: step.args[0], provenance: step.args[1] }, ty.bytes());
        let (operands, result) = (&step.args[2..], step.results.first().copied());
        let reads = result.is_some() || op != AtomicOp::Exchange;
        let request = Request { site, size: size.into(), align: size, reads, writes: true, copies_struct: false };
        let skipped = self.reach(pointer, &request, |this, target, mask, offsets| {
            let needs_one_thread =
                matches!(target.place, Place::Global(_, memory) if !memory.allows_parallel_atomics());
            if needs_one_thread && this.worker.attempt.is_parallel {
                return this.halt(Stop::GroupsCommunicate);
            }
            let tracked = this.representatives(mask, matches!(offsets, Offsets::Same(_)));
            if !this.track(site, AccessKind::AtomicWrite, target, (tracked, offsets), &[(0, size)]) {
                return;
            }
            // A comparison decides what is stored, wherever that is.
            let checked = if matches!(target.place, Place::Global(..)) { operands.len() } else { operands.len() - 1 };
            for &operand in &operands[..checked] {
                this.require_defined(operand, this.regs.undefined(operand) & mask, step.loc, Purpose::Atomic);
            }
            let mut olds = [Datum::default(); LANES];
            for lane in lanes::each(mask) {
                let (offset, first) = (offsets.of(lane), this.regs.get(operands[0], lane));
                let operand = this.datum(operands[operands.len() - 1], lane);
                let change = |old| op.apply(ty, old, [first, operand.bits]);
                if result.is_some() {
                    this.acquire(target, lane, offset);
                }
                olds[lane] = this.update(step, (op, size), target, (lane, offset), operand, change);
                this.release(site, target, lane, (offset, size));
            }
            this.judge_suspects(site, AccessKind::AtomicWrite, target);
            if let Some(result) = result {
                this.regs.set_lanes(result, mask, |lane| olds[lane].bits);
                for lane in lanes::each(mask) {
                    this.regs.set_doubt(result, lane, olds[lane].undefined, olds[lane].origin);
                }
                this.note_poll(site, offsets.of(lanes::first(mask)), olds[lanes::first(mask)].bits);
            }
        });
        if let Some(result) = result.filter(|_| skipped != 0) {
            self.regs.excuse(result, ty, skipped);
        }
    }

    /// Gives the old value.
    #[inline(always)]
    fn update(
        &mut self,
        step: &Other,
        (op, size): (AtomicOp, u32),
        target: &Target,
        (lane, offset): (usize, u64),
        operand: Datum,
        change: impl Fn(u64) -> u64,
    ) -> Datum {
        let old = self.read(target, lane, offset, size, step.loc);
        let Place::Global(_, storage) = target.place else {
            let doubtful = if old.undefined != 0 && op != AtomicOp::Exchange { old } else { operand };
            let undefined = if doubtful.undefined == 0 { 0 } else { u64::MAX >> (64 - 8 * size) };
            let origin = if op == AtomicOp::Exchange { doubtful.origin } else { doubtful.origin.computed() };
            self.write(target, lane, offset, size, Datum { bits: change(old.bits), undefined, origin });
            return old;
        };
        if old.undefined != 0 {
            // Which group comes first decides who meets the undefined bits.
            if self.worker.attempt.is_parallel && (!step.results.is_empty() || op != AtomicOp::Exchange) {
                self.halt(Stop::GroupsCommunicate);
            }
            if op != AtomicOp::Exchange {
                self.use_undefined(step.loc, 1 << lane, old.origin, Purpose::Atomic);
            }
            storage.define(offset, size.into());
        }
        let bits = storage.update(offset, size, &change);
        self.worker.changes += u64::from(change(bits) != bits);
        if op == AtomicOp::Exchange { Datum { bits, ..old } } else { Datum::defined(bits) }
    }
}
