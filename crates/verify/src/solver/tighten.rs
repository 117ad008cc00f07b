//! Narrows unknowns to the ranges that a formula's own conjuncts give them.
//!
//! Terms simplify by their ranges, so a guard such as `x < width && width <= 4096` then rids them of their wraps.

use crate::terms::{Node, Range, Rewriter, Term, Terms};
use std::collections::BTreeMap;

const MOST_ROUNDS: usize = 4;

/// Drops from each denied conjunction the parts that are known to hold.
fn propagate(terms: &mut Terms, formula: Term) -> Term {
    let known = terms.conjuncts(formula);
    let simplify = |&part: &Term| {
        let Node::Not(denied) = terms.node(part) else { return part };
        let mut open = terms.conjuncts(denied);
        if open.len() > 1 && open.iter().any(|&own| known.binary_search(&terms.not(own)).is_ok()) {
            return Term::TRUE;
        }
        open.retain(|own| known.binary_search(own).is_err());
        let rest = terms.all(open);
        terms.not(rest)
    };
    let parts: Vec<Term> = known.iter().map(simplify).collect();
    terms.all(parts)
}

/// The sums that the conjuncts say are at most zero.
fn limits(terms: &mut Terms, formula: Term) -> Vec<Term> {
    let parts = terms.conjuncts(formula);
    let sums = |part: Term| match terms.node(part) {
        Node::AtMostZero(sum) => vec![sum],
        Node::IsZero(sum) => vec![sum, terms.scale(sum, -1)],
        Node::Not(denied) => match terms.node(denied) {
            Node::AtMostZero(sum) => vec![terms.sum([(sum, -1)], 1)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    parts.into_iter().flat_map(sums).collect()
}

/// Only for the unknowns that have become narrower. A range may be empty.
fn narrower_ranges(terms: &mut Terms, formula: Term) -> BTreeMap<Term, Range> {
    let (sums, mut ranges) = (limits(terms, formula), BTreeMap::<Term, Range>::new());
    for &sum in sums.iter().cycle().take(sums.len() * MOST_ROUNDS) {
        let (parts, constant) = terms.parts(sum);
        for &(unknown, count) in parts.iter().filter(|part| terms.symbol_of(part.0).is_some()) {
            let range_of = |part: Term| ranges.get(&part).copied().unwrap_or(terms.range(part));
            let others = parts.iter().filter(|other| other.0 != unknown);
            let rest =
                others.map(|&(part, count)| range_of(part).times(count.into())).fold(constant.into(), Range::plus);
            let (own, most) = (range_of(unknown), (-rest.low).div_euclid(count.abs()));
            let narrower = if count > 0 {
                Range { high: own.high.min(most), ..own }
            } else {
                Range { low: own.low.max(-most), ..own }
            };
            if rest.is_bounded() && narrower != own {
                ranges.insert(unknown, narrower);
                if narrower.low > narrower.high {
                    return ranges;
                }
            }
        }
    }
    ranges
}

/// Gives a formula that can hold just if this one can, and the wanted terms in its unknowns. Each use of an unknown
/// function counts as an unknown of its own, so the lemmas that tie them together must be part of the formula.
pub(super) fn tighten(terms: &mut Terms, mut formula: Term, wanted: &[Term]) -> (Term, Vec<Term>) {
    let mut wanted = wanted.to_vec();
    for _ in 0..MOST_ROUNDS {
        let before = formula;
        formula = propagate(terms, formula);
        let ranges = narrower_ranges(terms, formula);
        if ranges.values().any(|range| range.low > range.high) {
            return (Term::FALSE, wanted);
        }
        let pairs: Vec<_> =
            ranges.into_iter().map(|(unknown, range)| (unknown, terms.narrowed(unknown, range))).collect();
        let mut rewriter = Rewriter::replacing(terms, pairs);
        (formula, wanted) = (rewriter.rewrite(terms, formula), rewriter.each(terms, &wanted));
        if formula == before {
            break;
        }
    }
    (formula, wanted)
}
