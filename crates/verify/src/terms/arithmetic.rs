//! Builds numbers, each in its simplest form.

use super::{BitOp, Node, Range, Term, Terms};

/// An operation on a choice between at most this many constants is done on each of them.
const MOST_LEAVES: u32 = 8;

pub fn common_factor(a: i128, b: i128) -> i128 {
    if b == 0 { a.wrapping_abs() } else { common_factor(b, a.wrapping_rem(b)) }
}

/// The runs of set bits, as the weight of each one's lowest bit and the count of its values.
fn runs_of(mut mask: i128) -> Vec<(i128, i128)> {
    let mut runs = Vec::new();
    while mask != 0 {
        let (weight, values) = (1 << mask.trailing_zeros(), 1 << (mask >> mask.trailing_zeros()).trailing_ones());
        runs.push((weight, values));
        mask -= weight * (values - 1);
    }
    runs
}

impl Terms {
    /// Any number as a sum.
    pub fn parts(&self, term: Term) -> (Vec<(Term, i128)>, i128) {
        if let Node::Sum(parts, constant) = &self.entry(term).node {
            (parts.to_vec(), *constant)
        } else {
            (vec![(term, 1)], 0)
        }
    }

    /// Coefficients wrap at 128 bits, which only those under a remainder by a power of two can come near.
    pub fn sum(&mut self, multiples: impl IntoIterator<Item = (Term, i128)>, mut constant: i128) -> Term {
        let mut parts = Vec::new();
        for (term, factor) in multiples {
            let (own, rest) = self.parts(term);
            parts.extend(own.into_iter().map(|(part, count)| (part, count.wrapping_mul(factor))));
            constant = constant.wrapping_add(rest.wrapping_mul(factor));
        }
        parts.sort_unstable();
        parts.dedup_by(|later, earlier| {
            earlier.1 = earlier.1.wrapping_add(if later.0 == earlier.0 { later.1 } else { 0 });
            later.0 == earlier.0
        });
        parts.retain(|&(_, count)| count != 0);
        if let (&[(only, 1)], 0) = (&parts[..], constant) {
            return only;
        }
        let range =
            parts.iter().map(|&(part, count)| self.range(part).times(count.into())).fold(constant.into(), Range::plus);
        self.intern(Node::Sum(parts.into(), constant), range)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.sum([(a, 1), (b, 1)], 0)
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.sum([(a, 1), (b, -1)], 0)
    }

    pub fn plus(&mut self, term: Term, constant: i128) -> Term {
        self.sum([(term, 1)], constant)
    }

    pub fn scale(&mut self, term: Term, factor: i128) -> Term {
        self.sum([(term, factor)], 0)
    }

    pub fn factors(&self, term: Term) -> Vec<Term> {
        if let Node::Product(factors) = &self.entry(term).node { factors.to_vec() } else { vec![term] }
    }

    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let ((left, left_rest), (right, right_rest)) = (self.parts(a), self.parts(b));
        let mut multiples = vec![(b, left_rest)];
        for &(x, count) in &left {
            multiples.push((x, count.wrapping_mul(right_rest)));
            multiples.extend(right.iter().map(|&(y, other)| (self.product(x, y), count.wrapping_mul(other))));
        }
        self.sum(multiples, 0)
    }

    pub fn multiply_all(&mut self, factors: Vec<Term>) -> Term {
        factors.into_iter().fold(Term::ONE, |product, factor| self.multiply(product, factor))
    }

    fn product(&mut self, a: Term, b: Term) -> Term {
        for (small, other) in [(a, b), (b, a)] {
            if let Some(spread) = self.over_leaves(small, |terms, leaf| terms.multiply(leaf, other)) {
                return spread;
            }
            let Range { low, high } = self.range(small);
            if high == low + 1 {
                let (is_low, [lower, higher]) = (self.is(small, low), [low, high].map(|end| self.scale(other, end)));
                return self.choose(is_low, lower, higher);
            }
        }
        let mut factors = [self.factors(a), self.factors(b)].concat();
        factors.sort_unstable();
        let range = factors.iter().map(|&factor| self.range(factor)).fold(1.into(), Range::times);
        self.intern(Node::Product(factors.into()), range)
    }

    /// If the term is a choice between a few constants, applies the operation to each.
    pub(super) fn over_leaves(&mut self, term: Term, operation: impl Fn(&mut Self, Term) -> Term) -> Option<Term> {
        let (parts, constant) = self.parts(term);
        let &[(only, count)] = &parts[..] else { return None };
        let (Node::Choice(condition, a, b), 2..=MOST_LEAVES) = (self.node(only), self.entry(only).leaves) else {
            return None;
        };
        let [a, b] = [a, b].map(|branch| {
            let branch = self.sum([(branch, count)], constant);
            operation(self, branch)
        });
        Some(self.choose(condition, a, b))
    }

    /// A simpler number with the same remainder.
    pub fn reduce(&mut self, term: Term, modulus: i128) -> Term {
        let nearest = |value: i128| {
            let rest = value.rem_euclid(modulus);
            if rest > modulus / 2 { rest - modulus } else { rest }
        };
        let (parts, constant) = self.parts(term);
        let unwrapped = |(part, count): (Term, i128)| match self.entry(part).node {
            Node::Mod(inner, own) if own.checked_mul(count).is_some_and(|period| period % modulus == 0) => {
                (inner, count)
            }
            _ => (part, count),
        };
        let multiples: Vec<_> = parts.into_iter().map(unwrapped).collect();
        let plain = self.sum(multiples, constant);
        let (parts, constant) = self.parts(plain);
        self.sum(parts.into_iter().map(|(part, count)| (part, nearest(count))), nearest(constant))
    }

    /// The multiple of the divisor that the whole range starts from, if there is one.
    fn only_period(&self, term: Term, divisor: i128) -> Option<i128> {
        Some(self.range(term).divided(divisor)).filter(|periods| periods.low == periods.high).map(|periods| periods.low)
    }

    pub fn modulo(&mut self, term: Term, modulus: i128) -> Term {
        let term = if self.only_period(term, modulus).is_some() { term } else { self.reduce(term, modulus) };
        if let Some(period) = self.only_period(term, modulus) {
            return self.plus(term, -period * modulus);
        }
        if let Some(spread) = self.over_leaves(term, |terms, leaf| terms.modulo(leaf, modulus)) {
            return spread;
        }
        let (parts, constant) = self.parts(term);
        let factor = parts.iter().fold(modulus, |factor, &(_, count)| common_factor(factor, count));
        if factor == 1 {
            return self.intern(Node::Mod(term, modulus), Range::new(0, modulus - 1));
        }
        let smaller =
            self.sum(parts.into_iter().map(|(part, count)| (part, count / factor)), constant.div_euclid(factor));
        let smaller = self.modulo(smaller, modulus / factor);
        self.sum([(smaller, factor)], constant.rem_euclid(factor))
    }

    pub fn divide(&mut self, term: Term, divisor: i128) -> Term {
        if let Some(spread) = self.over_leaves(term, |terms, leaf| terms.divide(leaf, divisor)) {
            return spread;
        }
        let (parts, constant) = self.parts(term);
        let (whole, rest): (Vec<_>, Vec<_>) = parts.into_iter().partition(|&(_, count)| count % divisor == 0);
        let factor = rest.iter().fold(divisor, |factor, &(_, count)| common_factor(factor, count));
        let rest = self
            .sum(rest.into_iter().map(|(part, count)| (part, count / factor)), constant.rem_euclid(divisor) / factor);
        let range = self.range(rest).divided(divisor / factor);
        let fraction = match self.node(rest) {
            Node::Div(inner, own) if own.checked_mul(divisor).is_some() => Node::Div(inner, own * (divisor / factor)),
            _ => Node::Div(rest, divisor / factor),
        };
        let fraction = self.intern(fraction, range);
        let whole = whole.into_iter().map(|(part, count)| (part, count / divisor));
        self.sum(whole.chain([(fraction, 1)]), constant.div_euclid(divisor))
    }

    /// What an integer of this width holds.
    pub fn wrap(&mut self, term: Term, bits: u32, is_signed: bool) -> Term {
        let low = Range::of_integer(bits, is_signed).low;
        let raised = self.plus(term, -low);
        let wrapped = self.modulo(raised, 1 << bits);
        self.plus(wrapped, low)
    }

    pub fn larger(&mut self, a: Term, b: Term) -> Term {
        let is_second = self.at_most(a, b);
        if self.at_most(b, a) == Term::TRUE { a } else { self.choose(is_second, b, a) }
    }

    pub fn smaller(&mut self, a: Term, b: Term) -> Term {
        let is_first = self.at_most(a, b);
        if self.at_most(b, a) == Term::TRUE { b } else { self.choose(is_first, a, b) }
    }

    pub fn magnitude(&mut self, term: Term) -> Term {
        let negated = self.scale(term, -1);
        self.larger(term, negated)
    }

    /// Gives the quotient and the remainder. A dividend below 0 counts as 0, and a divisor below 1 as 1.
    pub fn share(&mut self, dividend: Term, divisor: Term) -> [Term; 2] {
        let (a, b) = (self.larger(dividend, Term::ZERO), self.larger(divisor, Term::ONE));
        if let Some(divisor) = self.as_number(b) {
            return [self.divide(a, divisor), self.modulo(a, divisor)];
        }
        let spread = [0, 1].map(|which| self.over_leaves(b, |terms, leaf| terms.share(a, leaf)[which]));
        let (top, bottom) = (self.range(a), self.range(b));
        match spread {
            [Some(quotient), Some(remainder)] => [quotient, remainder],
            _ if top.high < bottom.low => [Term::ZERO, a],
            _ => [
                self.intern(Node::Quotient(a, b), Range::new(0, top.high / bottom.low.max(1))),
                self.intern(Node::Remainder(a, b), Range::new(0, top.high.min(bottom.high - 1))),
            ],
        }
    }

    /// The exponent is kept between 0 and 64.
    pub fn power(&mut self, exponent: Term) -> Term {
        let (most, exponent) = (self.number(64), self.larger(exponent, Term::ZERO));
        let exponent = self.smaller(exponent, most);
        let Range { low, high } = self.range(exponent);
        let range = Range::new(1 << low.clamp(0, 64), 1 << high.clamp(0, 64));
        self.over_leaves(exponent, Self::power).unwrap_or_else(|| self.intern(Node::Power(exponent), range))
    }

    /// The bits that the mask has, which is not negative.
    pub fn masked(&mut self, term: Term, mask: i128) -> Term {
        let field = |(weight, values)| {
            let shifted = self.divide(term, weight);
            (self.modulo(shifted, values), weight)
        };
        let fields: Vec<_> = runs_of(mask).into_iter().map(field).collect();
        self.sum(fields, 0)
    }

    /// Of a number from 0 up.
    pub fn has_bit(&mut self, term: Term, place: Term) -> Term {
        let Range { low, high } = self.range(place);
        let at = |index: i128| {
            let bit = self.masked(term, 1 << index);
            let both = [self.is(place, index), self.is_set(bit)];
            self.all(both)
        };
        let cases: Vec<Term> = (low.max(0)..=high.min(63)).map(at).collect();
        self.any(cases)
    }

    /// The number is the second of these plus a multiple of the first, which is 0 for a constant.
    pub fn stride_of(&self, term: Term) -> (i128, i128) {
        let (parts, constant) = self.parts(term);
        (parts.iter().fold(0, |factor, &(_, count)| common_factor(factor, count)), constant)
    }

    /// An operand below 0 counts as 0.
    pub fn bits(&mut self, op: BitOp, a: Term, b: Term) -> Term {
        let (a, b) = (self.larger(a, Term::ZERO), self.larger(b, Term::ZERO));
        let ones = |term: Term| (self.range(term).high as u128 + 1).next_power_of_two() as i128 - 1;
        let possible = |term: Term| {
            let (parts, constant) = self.parts(term);
            let zeros = parts.iter().fold(constant, |all, &(_, count)| all | count).trailing_zeros().min(126);
            self.as_number(term).unwrap_or(ones(term) >> zeros << zeros)
        };
        let (shared, high) = (possible(a) & possible(b), ones(a).max(ones(b)));
        match (op, self.as_number(a), self.as_number(b)) {
            (BitOp::And, Some(a), Some(b)) => self.number(a & b),
            (BitOp::Or, Some(a), Some(b)) => self.number(a | b),
            (BitOp::Xor, Some(a), Some(b)) => self.number(a ^ b),
            (_, Some(_), None) => self.bits(op, b, a),
            (BitOp::And, ..) if shared == 0 => Term::ZERO,
            _ if shared == 0 => self.add(a, b),
            (BitOp::And, _, Some(_)) if runs_of(shared).len() <= 2 => self.masked(a, shared),
            (BitOp::And, ..) => {
                let high = self.range(a).high.min(self.range(b).high);
                self.intern(Node::Bits(op, a, b), Range::new(0, high))
            }
            _ => self.intern(Node::Bits(op, a, b), Range::new(0, high)),
        }
    }
}
