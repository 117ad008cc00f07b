//! Read-modify-write operations, one lane after another.

use super::Cursor;
use super::bounds::Request;
use super::gather::{Sink, Source};
use super::target::{Datum, Place, Target};
use crate::code::{Address, Other, Site};
use crate::fault::Purpose;
use crate::lanes::{self, LANES, Mask, Offsets, Operand};
use crate::launch::Stop;
use crate::race::AccessKind;
use gridstep_ir::{AtomicOp, Type};

impl<'w> Cursor<'_, 'w> {
    pub(super) fn atomic(&mut self, step: &Other, site: Site, op: AtomicOp, ty: Type) {
        let (pointer, size) = (Address::plain(step.args[0], step.args[1]), ty.bytes());
        let (operands, result) = (&step.args[2..], step.results.first().copied());
        let reads = result.is_some() || op != AtomicOp::Exchange;
        let request = Request { site, size: size.into(), align: size, reads, writes: true, copies_struct: false };
        let skipped = self.reach(&pointer, &request, |this, target, mask, offsets| {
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
            let mut olds = [0; LANES];
            let left = match (op, ty) {
                (AtomicOp::Add, Type::I32) => {
                    this.update_quickly((AtomicOp::Add, Type::I32), operands, (target, mask, offsets), &mut olds)
                }
                kind => this.update_quickly(kind, operands, (target, mask, offsets), &mut olds),
            };
            let mut doubtful = Vec::new();
            for lane in lanes::each(left) {
                let (offset, first) = (offsets.of(lane), this.regs.get(operands[0], lane));
                let operand = this.datum(operands[operands.len() - 1], lane);
                let change = |old| op.apply(ty, old, [first, operand.bits]);
                if result.is_some() {
                    this.acquire(target, lane, offset);
                }
                let old = this.update(step, (op, size), target, (lane, offset), operand, change);
                olds[lane] = old.bits;
                doubtful.extend((old.undefined != 0).then_some((lane, old)));
                this.release(site, target, lane, (offset, size));
            }
            this.judge_suspects(site, AccessKind::AtomicWrite, target);
            if let Some(result) = result {
                this.regs.set_lanes(result, mask, |lane| olds[lane]);
                doubtful
                    .into_iter()
                    .for_each(|(lane, old)| this.regs.set_doubt(result, lane, old.undefined, old.origin));
                this.note_poll(site, offsets.of(lanes::first(mask)), olds[lanes::first(mask)]);
            }
        });
        if let Some(result) = result.filter(|_| skipped != 0) {
            self.regs.excuse(result, ty, skipped);
        }
    }

    /// Goes through the lanes for as long as all is defined and nothing is handed off. Gives those that are left.
    #[inline(always)]
    fn update_quickly(
        &mut self,
        (op, ty): (AtomicOp, Type),
        operands: &[Operand],
        (target, mask, offsets): (&Target, Mask, Offsets),
        olds: &mut [u64; LANES],
    ) -> Mask {
        let (regs, size, is_alone) = (&*self.regs, ty.bytes(), !self.plan.code.tables.can_acquire);
        let [first, last] = [operands[0], operands[operands.len() - 1]].map(|operand| (regs.head(operand), operand));
        let given = |lane| [regs.get_as(first.0, first.1, lane), regs.get_as(last.0, last.1, lane)];
        let same = (!first.0.varies && !last.0.varies).then(|| given(0));
        match target.place {
            _ if (first.0.undefined | last.0.undefined) & mask != 0 => return mask,
            Place::Local if is_alone || self.group.order.has_only_barriers() => {
                let mut local = self.group.local.planes_mut();
                for lane in lanes::each(mask) {
                    let (old, 0) = local.shared().get(lane, offsets.of(lane), size) else {
                        return mask >> lane << lane;
                    };
                    let new = op.apply(ty, old, if let Some(same) = same { same } else { given(lane) });
                    local.set(lane, offsets.of(lane), size, new);
                    olds[lane] = old;
                }
            }
            Place::Global(_, storage) if is_alone => {
                for lane in lanes::each(mask) {
                    if !storage.is_defined(offsets.of(lane), size.into()) {
                        return mask >> lane << lane;
                    }
                    let given = if let Some(same) = same { same } else { given(lane) };
                    olds[lane] = match (op, ty) {
                        (AtomicOp::Add, Type::I32) => storage.update(offsets.of(lane), 4, |old| old + given[0]),
                        _ => storage.update(offsets.of(lane), size, |old| op.apply(ty, old, given)),
                    };
                    self.worker.changes += u64::from(op.apply(ty, olds[lane], given) != olds[lane]);
                }
            }
            _ => return mask,
        }
        0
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
