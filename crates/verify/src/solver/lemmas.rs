//! Truths that tie unknowns together, and that let linear arithmetic reason about products.
//!
//! No z3 settles `y * w + x` for an unknown `w` reliably. It does at once if told that two rows lie at least `w` apart.

use crate::terms::{BitOp, Node, Range, Role, Symbol, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Leaving lemmas out can cost a proof, and never makes a wrong one.
const MOST_PAIRS: usize = 600;
const MOST_COFACTORS: usize = 12;
const MOST_PRODUCTS: usize = 400;

/// An unknown's operands matter only through the lemmas on it.
pub(super) fn visible(node: &Node) -> Vec<Term> {
    if matches!(node, Node::Unknown(..)) { Vec::new() } else { node.operands() }
}

/// Equal operands give equal results.
pub(super) fn congruence(terms: &mut Terms, roots: &[Term]) -> Term {
    let (mut seen, mut lemmas, mut pending) = (FxHashSet::default(), Vec::new(), roots.to_vec());
    let mut uses: FxHashMap<Symbol, Vec<Term>> = FxHashMap::default();
    while !pending.is_empty() && lemmas.len() < MOST_PAIRS {
        let before = lemmas.len();
        for term in terms.reach(&pending, &mut seen, visible) {
            let Node::Unknown(symbol, operands) = terms.node(term) else { continue };
            let earlier = uses.entry(symbol).or_default();
            for &other in earlier.iter().take(MOST_PAIRS.saturating_sub(lemmas.len())) {
                let others = terms.node(other).operands();
                let (premise, conclusion) = (terms.all_equal(&operands, &others), terms.equal(term, other));
                lemmas.extend(Some(terms.implies(premise, conclusion)).filter(|&lemma| lemma != Term::TRUE));
                if terms.symbol(symbol).role == Role::Rising {
                    lemmas.extend([rise(terms, term, other), rise(terms, other, term)]);
                }
            }
            earlier.push(term);
        }
        pending = lemmas[before..].to_vec();
    }
    terms.all(lemmas)
}

/// Takes two values of a function that never falls as its last operand grows.
fn rise(terms: &mut Terms, earlier: Term, later: Term) -> Term {
    let [a, b] = [earlier, later].map(|term| terms.node(term).operands());
    let last = a.len() - 1;
    let premises = [terms.all_equal(&a[..last], &b[..last]), terms.at_most(a[last], b[last])];
    let (premise, conclusion) = (terms.all(premises), terms.at_most(earlier, later));
    terms.implies(premise, conclusion)
}

/// Says what it can of the products, quotients and bitwise operations in these terms. Unless it is to be thorough, it
/// says of products only which is a whole width more than another.
pub(super) fn arithmetic(terms: &mut Terms, roots: &[Term], is_thorough: bool) -> Term {
    let mut seen = FxHashSet::default();
    let (mut found, mut lemmas) = (terms.reach(roots, &mut seen, visible), Vec::new());
    for (index, &term) in found.iter().enumerate() {
        match terms.node(term) {
            Node::Quotient(a, b) | Node::Remainder(a, b) => {
                let [quotient, remainder] = terms.share(a, b);
                let whole = terms.multiply(quotient, b);
                let total = terms.add(whole, remainder);
                lemmas.extend([terms.equal(total, a), terms.less(remainder, b)]);
            }
            Node::Bits(op, a, b) => {
                lemmas.push(on_bits(terms, term, (op, a, b)));
                for &other in found[..index].iter().filter(|_| found.len() < MOST_PAIRS) {
                    if let Node::Bits(own, c, d) = terms.node(other)
                        && own == op
                    {
                        let (premise, conclusion) = (terms.all_equal(&[a, b], &[c, d]), terms.equal(term, other));
                        lemmas.push(terms.implies(premise, conclusion));
                    }
                }
            }
            _ => {}
        }
    }
    found.extend(terms.reach(&lemmas, &mut seen, visible));
    found.iter().for_each(|&term| lemmas.extend(by_exponent(terms, term)));
    let mut products = Products { terms, is_thorough, cofactors: BTreeMap::new(), done: FxHashSet::default(), lemmas };
    // Whole sums come first, since there is room for only so many.
    found.sort_by_key(|&term| std::cmp::Reverse(products.terms.parts(term).0.len()));
    found.into_iter().for_each(|term| products.take_apart(term));
    products.terms.all(products.lemmas)
}

/// A product with a power of two is linear for each exponent.
fn by_exponent(terms: &mut Terms, product: Term) -> Vec<Term> {
    let mut factors = terms.factors(product);
    let power = factors.iter().position(|&factor| matches!(terms.node(factor), Node::Power(_)));
    let Some(power) = power.filter(|_| factors.len() > 1).map(|index| factors.remove(index)) else { return Vec::new() };
    let (rest, range) = (terms.multiply_all(factors), terms.range(power));
    let exponent = terms.node(power).operands()[0];
    let is_small = terms.range(product).is_bounded();
    let case = |bits: u32| {
        let (is_it, multiple) = (terms.is(exponent, bits.into()), terms.scale(rest, 1 << bits));
        let is_multiple = terms.equal(product, multiple);
        terms.implies(is_it, is_multiple)
    };
    (range.low.ilog2()..=range.high.ilog2()).filter(|_| is_small).map(case).collect()
}

fn on_bits(terms: &mut Terms, result: Term, (op, a, b): (BitOp, Term, Term)) -> Term {
    // Each of the three follows from the bits that the operands share.
    let (weight, own) = match op {
        BitOp::And => (1, result),
        BitOp::Or => (1, terms.sum([(a, 1), (b, 1), (result, -1)], 0)),
        BitOp::Xor => (2, terms.sum([(a, 1), (b, 1), (result, -1)], 0)),
    };
    if let Some(mask) = terms.as_number(b) {
        let shared = terms.masked(a, mask);
        let shared = terms.scale(shared, weight);
        return terms.equal(own, shared);
    }
    let [a, b] = [a, b].map(|operand| terms.scale(operand, weight));
    let bounds = [terms.at_most(Term::ZERO, own), terms.at_most(own, a), terms.at_most(own, b)];
    terms.all(bounds)
}

struct Products<'a> {
    terms: &'a mut Terms,
    is_thorough: bool,
    /// What each factor has been seen to multiply.
    cofactors: BTreeMap<Term, Vec<Term>>,
    done: FxHashSet<(Term, Term)>,
    lemmas: Vec<Term>,
}

/// The factors of a product that play the part of a width: those that are the same for everyone, or else all.
fn widths_in(terms: &Terms, product: Term) -> Vec<Term> {
    let Node::Product(factors) = terms.node(product) else { return Vec::new() };
    let is_common = |factor: &Term| !terms.depend_on(&[*factor], |role| matches!(role, Role::Id | Role::Turn));
    let common: Vec<Term> = factors.iter().copied().filter(is_common).collect();
    if common.is_empty() { factors.to_vec() } else { common }
}

impl Products<'_> {
    /// Reads a sum as `width * cofactor + rest`, in each way that it can.
    fn take_apart(&mut self, sum: Term) {
        let parts = self.terms.parts(sum).0;
        let mut widths: Vec<Term> = parts.iter().flat_map(|&(part, _)| widths_in(self.terms, part)).collect();
        widths.sort_unstable();
        widths.dedup();
        for width in widths {
            let mut multiples = Vec::new();
            for &(part, count) in &parts {
                let mut factors = self.terms.factors(part);
                if let Some(index) = factors.iter().position(|&factor| factor == width) {
                    factors.remove(index);
                    multiples.push((self.terms.multiply_all(factors), count));
                }
            }
            // The width may be `w - 2`, which leaves a multiple of the cofactor among the rest.
            let shift = multiples.iter().find_map(|&(part, count)| {
                let &(_, own) = parts.iter().find(|other| other.0 == part && part != width && other.1 % count == 0)?;
                Some(own / count)
            });
            let cofactor = self.terms.sum(multiples, 0);
            for shift in shift.into_iter().chain([0]) {
                let width = self.terms.plus(width, shift);
                self.add_cofactor(width, cofactor);
            }
        }
    }

    fn add_cofactor(&mut self, width: Term, cofactor: Term) {
        let cofactor = self.terms.primitive(cofactor);
        let known = self.cofactors.entry(width).or_default();
        if known.contains(&cofactor) {
            return;
        }
        let others = if known.len() < MOST_COFACTORS { known.clone() } else { Vec::new() };
        known.push(cofactor);
        self.bound(width, cofactor);
        for other in others {
            let gap = self.terms.subtract(cofactor, other);
            self.bound(width, gap);
        }
    }

    /// A product grows with each of its factors.
    fn bound(&mut self, width: Term, cofactor: Term) {
        if self.terms.as_number(cofactor).is_some()
            || self.done.len() > MOST_PRODUCTS
            || !self.done.insert((width, cofactor))
        {
            return;
        }
        let (terms, is_thorough) = (&mut *self.terms, self.is_thorough);
        let (across, along) = (terms.range(width), terms.range(cofactor));
        let steps = |range: Range, middle: &[i128]| -> Vec<i128> {
            let ends = [range.low, range.high].into_iter().filter(|end| is_thorough && end.abs() < 1 << 40);
            let mut steps: Vec<i128> =
                ends.chain(middle.iter().map(|&step| step.clamp(range.low, range.high))).collect();
            steps.sort_unstable();
            steps.dedup();
            steps
        };
        for x in steps(across, &[0]) {
            for y in steps(along, if is_thorough { &[-2, -1, 0, 1, 2] } else { &[-1, 0, 1] }) {
                let (a, b) = (terms.plus(width, -x), terms.plus(cofactor, -y));
                let product = terms.multiply(a, b);
                let [a, b, product] =
                    [a, b, product].map(|term| [terms.at_most(Term::ZERO, term), terms.at_most(term, Term::ZERO)]);
                for (first, second) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    let premise = terms.all([a[first], b[second]]);
                    self.lemmas.push(terms.implies(premise, product[first ^ second]));
                }
            }
        }
        self.take_apart(cofactor);
    }
}
