//! Puts other terms in the place of unknowns.

use super::{Node, Role, Spread, Symbol, Term, Terms};
use rustc_hash::FxHashMap;

/// How a second work-item stands to the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Twin {
    /// The narrowest team that they are known to share.
    pub team: Spread,
    /// Whether they are in the same turn of each loop.
    pub is_in_step: bool,
}

pub struct Rewriter {
    done: FxHashMap<Term, Term>,
    /// Terms made of older symbols alone stay as they are.
    oldest: u32,
    twin: Option<Twin>,
}

impl Rewriter {
    /// All are replaced at once.
    pub fn replacing(terms: &Terms, pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        let done: FxHashMap<_, _> =
            pairs.into_iter().filter(|&(unknown, _)| terms.symbol_of(unknown).is_some()).collect();
        let oldest = done.keys().filter_map(|&unknown| terms.symbol_of(unknown)).map(|symbol| symbol.0 + 1).min();
        Self { done, oldest: oldest.unwrap_or(u32::MAX), twin: None }
    }

    /// Gives each unknown its value.
    pub fn fixing(terms: &mut Terms, unknowns: &[Term], values: &[i128]) -> Self {
        let pairs: Vec<_> =
            unknowns.iter().zip(values).map(|(&unknown, &value)| (unknown, terms.number(value))).collect();
        Self::replacing(terms, pairs)
    }

    /// Gives what a second work-item would have.
    pub fn for_twin(twin: Twin) -> Self {
        Self { done: FxHashMap::default(), oldest: 1, twin: Some(twin) }
    }

    fn rename(&self, terms: &mut Terms, symbol: Symbol) -> Symbol {
        let data = terms.symbol(symbol).clone();
        let differs = |twin: Twin| if data.role == Role::Turn { !twin.is_in_step } else { data.spread > twin.team };
        if !self.twin.is_some_and(differs) {
            return symbol;
        }
        let twin = data.twin.unwrap_or_else(|| terms.new_symbol(data.role, data.spread, data.range));
        *terms.symbols[symbol.0 as usize].twin.insert(twin)
    }

    pub fn each(&mut self, terms: &mut Terms, list: &[Term]) -> Vec<Term> {
        list.iter().map(|&term| self.rewrite(terms, term)).collect()
    }

    pub fn rewrite(&mut self, terms: &mut Terms, term: Term) -> Term {
        if terms.entry(term).newest < self.oldest {
            return term;
        }
        if let Some(&known) = self.done.get(&term) {
            return known;
        }
        let node = terms.node(term);
        let new = self.each(terms, &node.operands());
        let result = match node {
            Node::Unknown(symbol, _) => {
                let symbol = self.rename(terms, symbol);
                terms.apply(symbol, &new)
            }
            _ if new == node.operands() => term,
            Node::Sum(parts, constant) => terms.sum(new.into_iter().zip(parts.iter().map(|part| part.1)), constant),
            Node::Product(_) => terms.multiply_all(new),
            Node::Div(_, divisor) => terms.divide(new[0], divisor),
            Node::Mod(_, modulus) => terms.modulo(new[0], modulus),
            Node::Quotient(..) => terms.share(new[0], new[1])[0],
            Node::Remainder(..) => terms.share(new[0], new[1])[1],
            Node::Bits(op, ..) => terms.bits(op, new[0], new[1]),
            Node::Power(_) => terms.power(new[0]),
            Node::Choice(..) => terms.choose(new[0], new[1], new[2]),
            Node::AtMostZero(_) => terms.at_most(new[0], Term::ZERO),
            Node::IsZero(_) => terms.is_zero(new[0]),
            Node::Not(_) => terms.not(new[0]),
            Node::All(_) | Node::True => terms.all(new),
        };
        self.done.insert(term, result);
        result
    }
}
