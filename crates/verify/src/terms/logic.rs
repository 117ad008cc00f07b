//! Builds truths, and choices by them.

use super::arithmetic::common_factor;
use super::{Node, Range, Term, Terms};

const TRUTH: Range = Range { low: 0, high: 1 };

fn truth(holds: bool) -> Term {
    if holds { Term::TRUE } else { Term::FALSE }
}

impl Terms {
    pub fn not(&mut self, term: Term) -> Term {
        if let Node::Not(inner) = self.entry(term).node { inner } else { self.intern(Node::Not(term), TRUTH) }
    }

    /// Sorted.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        match &self.entry(term).node {
            Node::All(parts) => parts.to_vec(),
            Node::True => Vec::new(),
            _ => vec![term],
        }
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut parts: Vec<Term> = terms.into_iter().flat_map(|term| self.conjuncts(term)).collect();
        parts.sort_unstable();
        parts.dedup();
        let is_denial = |part: &Term| match self.entry(*part).node {
            Node::Not(inner) => self.conjuncts(inner).iter().all(|other| parts.binary_search(other).is_ok()),
            _ => false,
        };
        match parts[..] {
            _ if parts.iter().any(is_denial) => Term::FALSE,
            [] => Term::TRUE,
            [only] => only,
            _ => self.intern(Node::All(parts.into()), TRUTH),
        }
    }

    /// What all of these have in common, and what is left of each.
    pub fn factor_out(&mut self, terms: &[Term]) -> (Term, Vec<Term>) {
        let lists: Vec<_> = terms.iter().map(|&term| self.conjuncts(term)).collect();
        let mut common = lists.first().cloned().unwrap_or_default();
        common.retain(|part| lists.iter().all(|list| list.binary_search(part).is_ok()));
        let rest = |list: Vec<Term>| self.all(list.into_iter().filter(|part| common.binary_search(part).is_err()));
        let rests = lists.into_iter().map(rest).collect();
        (self.all(common), rests)
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let terms: Vec<Term> = terms.into_iter().filter(|&term| term != Term::FALSE).collect();
        let (common, rests) = self.factor_out(&terms);
        let denials: Vec<Term> = rests.into_iter().map(|rest| self.not(rest)).collect();
        let none = self.all(denials);
        let some = self.not(none);
        self.all([common, some])
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let broken = self.but_not(premise, conclusion);
        self.not(broken)
    }

    pub fn but_not(&mut self, holds: Term, fails: Term) -> Term {
        let denial = self.not(fails);
        self.all([holds, denial])
    }

    /// Between two numbers or two truths.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match self.node(condition) {
            Node::True => return a,
            Node::Not(inner) => return self.choose(inner, b, a),
            _ if a == b => return a,
            _ => {}
        }
        if self.entry(a).node.is_truth() {
            let denial = self.not(condition);
            let cases = match (a, b) {
                (Term::TRUE, _) => [condition, b],
                (_, Term::TRUE) => [denial, a],
                _ => [self.all([condition, a]), self.all([denial, b])],
            };
            return self.any(cases);
        }
        let range = match self.node(condition) {
            Node::AtMostZero(gap) => {
                let opposite = self.sum([(gap, -1)], 1);
                self.range_given(a, gap).hull(self.range_given(b, opposite))
            }
            _ => self.range(a).hull(self.range(b)),
        };
        self.intern(Node::Choice(condition, a, b), range)
    }

    /// Where `gap` is at most zero. It makes minima, maxima and clamps tight.
    fn range_given(&mut self, term: Term, gap: Term) -> Range {
        let (own, above, below) = (self.range(term), self.subtract(term, gap), self.add(term, gap));
        let (low, high) = (own.low.max(self.range(below).low), own.high.min(self.range(above).high));
        if low <= high { Range::new(low, high) } else { own }
    }

    /// A sum as a multiple of one whose first coefficient is positive and whose constant is 0, and its constant.
    fn normalise(&mut self, term: Term) -> (Term, i128, i128) {
        let (parts, constant) = self.parts(term);
        let factor = parts.iter().fold(0, |factor, &(_, count)| common_factor(factor, count)) * parts[0].1.signum();
        (self.sum(parts.into_iter().map(|(part, count)| (part, count / factor)), 0), factor, constant)
    }

    /// The sum with no factor common to all its coefficients and its constant.
    pub fn primitive(&mut self, term: Term) -> Term {
        if self.as_number(term).is_some() {
            return term;
        }
        let (plain, factor, constant) = self.normalise(term);
        let common = common_factor(factor, constant) * factor.signum();
        self.sum([(plain, factor / common)], constant / common)
    }

    fn at_most_zero(&mut self, term: Term) -> Term {
        let range = self.range(term);
        if range.high <= 0 || range.low > 0 {
            return truth(range.high <= 0);
        }
        if let Some(spread) = self.over_leaves(term, Self::at_most_zero) {
            return spread;
        }
        let (plain, factor, constant) = self.normalise(term);
        let limit = if factor > 0 { (-constant).div_euclid(factor) } else { (constant - 1).div_euclid(-factor) };
        let gap = self.plus(plain, -limit);
        let holds = self.intern(Node::AtMostZero(gap), TRUTH);
        if factor > 0 { holds } else { self.not(holds) }
    }

    pub fn is_zero(&mut self, term: Term) -> Term {
        let range = self.range(term);
        if range.high < 0 || range.low > 0 || term == Term::ZERO {
            return truth(term == Term::ZERO);
        }
        if let Some(spread) = self.over_leaves(term, Self::is_zero) {
            return spread;
        }
        let (plain, factor, constant) = self.normalise(term);
        let gap = self.plus(plain, constant / factor);
        if constant % factor == 0 { self.intern(Node::IsZero(gap), TRUTH) } else { Term::FALSE }
    }

    pub fn at_most(&mut self, a: Term, b: Term) -> Term {
        let gap = self.subtract(a, b);
        self.at_most_zero(gap)
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        let gap = self.sum([(a, 1), (b, -1)], 1);
        self.at_most_zero(gap)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let gap = self.subtract(a, b);
        self.is_zero(gap)
    }

    pub fn all_equal(&mut self, a: &[Term], b: &[Term]) -> Term {
        let pairs: Vec<Term> = a.iter().zip(b).map(|(&a, &b)| self.equal(a, b)).collect();
        self.all(pairs)
    }

    pub fn is(&mut self, term: Term, value: i128) -> Term {
        let gap = self.plus(term, -value);
        self.is_zero(gap)
    }

    pub fn lies_in(&mut self, term: Term, range: Range) -> Term {
        if self.as_number(term).is_none() {
            let (plain, factor, constant) = self.normalise(term);
            let steps = range.plus((-constant).into()).times(factor.signum().into());
            let (first, last) = (-(-steps.low).div_euclid(factor.abs()), steps.high.div_euclid(factor.abs()));
            if first >= last {
                return if first == last { self.is(plain, first) } else { Term::FALSE };
            }
        }
        let (low, high) = (self.number(range.low), self.number(range.high));
        let ends = [self.at_most(low, term), self.at_most(term, high)];
        self.all(ends)
    }

    pub fn one_if(&mut self, condition: Term) -> Term {
        self.choose(condition, Term::ONE, Term::ZERO)
    }

    pub fn is_set(&mut self, number: Term) -> Term {
        let is_clear = self.is_zero(number);
        self.not(is_clear)
    }
}
