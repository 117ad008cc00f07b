//! Integer arithmetic, exact to the bit.

use super::Walker;
use super::operations::Form;
use crate::terms::{BitOp, Node, Range, Term};
use gridstep_ir::{BinaryOp, Predicate, Type};

/// Past this many, the terms of a product are wrapped before they are multiplied out.
const MOST_PRODUCTS: usize = 24;

impl Walker<'_> {
    pub(super) fn on_truths(&mut self, op: BinaryOp, a: Term, b: Term) -> Option<Term> {
        Some(match op {
            BinaryOp::And => self.terms.all([a, b]),
            BinaryOp::Or => self.terms.any([a, b]),
            BinaryOp::Xor => {
                let denial = self.terms.not(a);
                self.terms.choose(b, denial, a)
            }
            _ => return None,
        })
    }

    pub(super) fn are_equal(&mut self, a: Term, b: Term, ty: Type) -> Term {
        let (gap, modulus) = (self.terms.subtract(a, b), 1 << ty.bits());
        let is_small = Range::new(1 - modulus, modulus - 1).holds(self.terms.range(gap));
        let gap = if is_small { gap } else { self.terms.wrap(gap, ty.bits(), true) };
        self.terms.is_zero(gap)
    }

    pub(super) fn compare(&mut self, predicate: Predicate, a: Term, b: Term, ty: Type) -> Term {
        let is_signed = matches!(predicate, Predicate::Slt | Predicate::Sle);
        let [x, y] = [a, b].map(|operand| self.terms.wrap(operand, ty.bits(), is_signed));
        match predicate {
            Predicate::Slt | Predicate::Ult => self.terms.less(x, y),
            Predicate::Sle | Predicate::Ule => self.terms.at_most(x, y),
            _ => {
                let are_equal = self.are_equal(a, b, ty);
                if predicate == Predicate::Eq { are_equal } else { self.terms.not(are_equal) }
            }
        }
    }

    /// None for what is left to an unknown function.
    pub(super) fn binary(&mut self, op: BinaryOp, a: Term, b: Term, form: Form) -> Option<Term> {
        use BinaryOp::*;
        let bits = form.0.bits();
        let is_signed = matches!(op, Sdiv | Srem | Ashr | Smin | Smax | SmulHigh | SaddSat | SsubSat);
        let is_division = matches!(op, Sdiv | Srem | Udiv | Urem | Shl | Lshr | Ashr);
        self.tally.divisions += u64::from(is_division && self.terms.as_number(b).is_none());
        let result = match op {
            Add => self.terms.add(a, b),
            Sub => self.terms.subtract(a, b),
            Mul => self.product(a, b, form)?,
            And | Or | Xor => self.bitwise(op, a, b, bits),
            Shl | Lshr | Ashr => {
                let count = self.terms.modulo(b, bits.into());
                let power = self.terms.power(count);
                if op == Shl { self.product(a, power, form)? } else { self.shift_right(a, power, bits, is_signed) }
            }
            _ => {
                let [x, y] = [a, b].map(|operand| self.terms.wrap(operand, bits, is_signed));
                match op {
                    Sdiv | Udiv => self.share_towards_zero(x, y)[0],
                    Srem | Urem => self.share_towards_zero(x, y)[1],
                    Smin | Umin => self.terms.smaller(x, y),
                    Smax | Umax => self.terms.larger(x, y),
                    SmulHigh | UmulHigh if bits <= 32 => {
                        let whole = self.terms.multiply(x, y);
                        self.terms.divide(whole, 1 << bits)
                    }
                    SaddSat | UaddSat | SsubSat | UsubSat => {
                        let exact =
                            self.terms.sum([(x, 1), (y, if matches!(op, SaddSat | UaddSat) { 1 } else { -1 })], 0);
                        let Range { low, high } = Range::of_integer(bits, is_signed);
                        let [low, high] = [low, high].map(|end| self.terms.number(end));
                        let raised = self.terms.larger(exact, low);
                        self.terms.smaller(raised, high)
                    }
                    _ => return None,
                }
            }
        };
        let is_tame = Range::of_integer(100, true).holds(self.terms.range(result));
        Some(if is_tame { result } else { self.terms.wrap(result, bits, form.1) })
    }

    fn product(&mut self, a: Term, b: Term, (ty, is_signed): Form) -> Option<Term> {
        let size = |walker: &Self, term: Term| walker.terms.parts(term).0.len();
        let is_wide =
            |walker: &Self, term: Term| !Range::of_integer(ty.bits() + 2, true).holds(walker.terms.range(term));
        let (count, is_linear) = (size(self, a) * size(self, b), size(self, a).min(size(self, b)) == 0);
        let [a, b] = [a, b].map(|factor| match !is_linear && (count > MOST_PRODUCTS || is_wide(self, factor)) {
            true => self.terms.wrap(factor, ty.bits(), is_signed),
            false => factor,
        });
        (size(self, a) * size(self, b) <= MOST_PRODUCTS).then(|| self.terms.multiply(a, b))
    }

    /// The power of two that a mask lies just below, if it does.
    fn power_above(&mut self, mask: Term) -> Option<Term> {
        let above = self.terms.plus(mask, 1);
        matches!(self.terms.node(above), Node::Power(_)).then_some(above)
    }

    fn bitwise(&mut self, op: BinaryOp, a: Term, b: Term, bits: u32) -> Term {
        let (a, b) = if self.terms.as_number(a).is_some() || self.power_above(a).is_some() { (b, a) } else { (a, b) };
        let [x, y] = [a, b].map(|operand| self.terms.wrap(operand, bits, false));
        let (mask, ones) = (self.terms.as_number(y), (1 << bits) - 1);
        match (op, mask, self.power_above(y)) {
            (BinaryOp::Xor, Some(mask), _) if mask == ones => self.terms.sum([(a, -1)], -1),
            // Clearing the low bits keeps the sign, which is then plain to see.
            (BinaryOp::And, Some(mask), _) if mask != 0 && (ones - mask + 1).count_ones() == 1 => {
                let whole = self.terms.divide(a, ones - mask + 1);
                self.terms.scale(whole, ones - mask + 1)
            }
            (BinaryOp::And, _, Some(power)) => self.terms.share(x, power)[1],
            (BinaryOp::And, ..) => self.terms.bits(BitOp::And, x, y),
            (BinaryOp::Or, ..) => self.terms.bits(BitOp::Or, x, y),
            _ => self.terms.bits(BitOp::Xor, x, y),
        }
    }

    fn shift_right(&mut self, a: Term, power: Term, bits: u32, is_signed: bool) -> Term {
        let x = self.terms.wrap(a, bits, is_signed);
        if let Some(divisor) = self.terms.as_number(power) {
            return self.terms.divide(x, divisor);
        }
        let (is_natural, inverse) = (self.terms.at_most(Term::ZERO, x), self.terms.sum([(x, -1)], -1));
        let [upward, downward] = [x, inverse].map(|dividend| self.terms.share(dividend, power)[0]);
        let downward = self.terms.sum([(downward, -1)], -1);
        self.terms.choose(is_natural, upward, downward)
    }

    /// Whether a number is from 0 up, and its magnitude. Zero may count as either.
    fn split_sign(&mut self, number: Term) -> (Term, Term) {
        if let Node::Choice(condition, a, b) = self.terms.node(number)
            && self.terms.add(a, b) == Term::ZERO
        {
            let cases = [(condition, a), (self.terms.not(condition), b)];
            if let Some(split) = cases.into_iter().find(|&(_, magnitude)| self.terms.range(magnitude).low >= 0) {
                return split;
            }
        }
        (self.terms.at_most(Term::ZERO, number), self.terms.magnitude(number))
    }

    /// The quotient and the remainder, as C has them.
    fn share_towards_zero(&mut self, x: Term, y: Term) -> [Term; 2] {
        let [(x_is_natural, a), (y_is_natural, b)] = [x, y].map(|operand| self.split_sign(operand));
        let [quotient, remainder] = self.terms.share(a, b);
        let mut signed = |value: Term, is_natural: Term| {
            let negated = self.terms.scale(value, -1);
            self.terms.choose(is_natural, value, negated)
        };
        let quotient = signed(quotient, x_is_natural);
        [signed(quotient, y_is_natural), signed(remainder, x_is_natural)]
    }
}
