//! Reports values that must be defined and are not, divisors that are zero, and arithmetic hazards.

use super::Cursor;
use crate::fault::{Detail, Purpose};
use crate::lanes::{self, Mask, Operand};
use crate::memory::Origin;
use gridstep_ir::{Check, Hazard, Loc, Type};

impl Cursor<'_, '_> {
    pub(super) fn warn(&mut self, hazard: Hazard, has_happened: Operand, loc: Loc) {
        let mask = self.regs.lanes_equal_to(has_happened, 1) & !self.regs.undefined(has_happened);
        if mask != 0 {
            self.fault(loc, mask, Detail::Hazard(hazard));
        }
    }

    #[inline(always)]
    pub(super) fn check(&mut self, check: Check, to: Operand, from: Operand, ty: Type, loc: Loc) {
        self.regs.copy(to, from);
        let undefined = self.regs.undefined(from);
        if check == Check::Divisor {
            return self.check_divisor(to, from, ty, loc);
        }
        if undefined != 0 {
            self.require_defined(from, undefined, loc, Purpose::Branch);
            self.regs.heads[to.reg as usize].undefined = 0;
            self.count_skipped(undefined);
        }
    }

    /// A bad divisor becomes undefined without an origin, and so does the quotient.
    fn check_divisor(&mut self, to: Operand, from: Operand, ty: Type, loc: Loc) {
        let undefined = self.regs.undefined(from);
        let zero = self.regs.lanes_equal_to(from, 0) & !undefined;
        if zero != 0 {
            self.fault(loc, zero, Detail::DivisionByZero);
        }
        if zero | undefined != 0 {
            self.require_defined(from, undefined, loc, Purpose::Divisor);
            self.count_skipped(zero | undefined);
            self.regs.set_doubts(to, zero | undefined, ty.ones(), Origin::EXCUSED);
        }
    }

    /// Reports these lanes of an operand, which have undefined bits.
    #[inline(always)]
    pub(super) fn require_defined(&mut self, operand: Operand, mut mask: Mask, loc: Loc, purpose: Purpose) {
        while mask != 0 {
            let origin = self.regs.doubt(operand, lanes::first(mask)).1;
            let alike = lanes::those(mask, |lane| self.regs.doubt(operand, lane).1 == origin);
            self.use_undefined(loc, alike, origin, purpose);
            mask &= !alike;
        }
    }

    #[cold]
    pub(super) fn use_undefined(&mut self, loc: Loc, mask: Mask, origin: Origin, purpose: Purpose) {
        if origin.computed() != Origin::EXCUSED {
            let (source, read_at) = self.worker.origins.get(origin);
            self.fault(loc, mask, Detail::Uninitialized { purpose, source, read_at });
        }
    }
}
