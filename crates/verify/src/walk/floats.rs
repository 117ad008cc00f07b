//! Compares floats by their bits, so that a counterexample can get past a test on one. Their arithmetic is unknown.

use super::Walker;
use crate::terms::Term;
use gridstep_ir::{Predicate, Type, eval};

impl Walker<'_> {
    /// A number that orders floats as they order themselves, and whether this one is a NaN.
    fn rank(&mut self, float: Term, ty: Type) -> (Term, Term) {
        let (bits, sign) = (self.terms.wrap(float, ty.bits(), false), i128::from(ty.sign_bit()));
        let [limit, infinity] = [sign, eval::from_f64(ty, f64::INFINITY).into()].map(|bits| self.terms.number(bits));
        let (is_positive, negated) = (self.terms.less(bits, limit), self.terms.sum([(bits, -1)], sign));
        let rank = self.terms.choose(is_positive, bits, negated);
        let magnitude = self.terms.magnitude(rank);
        (rank, self.terms.less(infinity, magnitude))
    }

    pub(super) fn compare_floats(&mut self, predicate: Predicate, a: Term, b: Term, ty: Type) -> Term {
        let [(a, first_is_nan), (b, second_is_nan)] = [a, b].map(|float| self.rank(float, ty));
        let is_unordered = self.terms.any([first_is_nan, second_is_nan]);
        let relation = match predicate {
            Predicate::Flt => self.terms.less(a, b),
            Predicate::Fle => self.terms.at_most(a, b),
            Predicate::Unordered => return is_unordered,
            _ => self.terms.equal(a, b),
        };
        let holds = self.terms.but_not(relation, is_unordered);
        if predicate == Predicate::Fne { self.terms.not(holds) } else { holds }
    }
}
