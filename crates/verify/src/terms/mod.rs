//! Whole numbers and truths, built of unknowns.
//!
//! Terms are shared, so equal ones have one index. Numbers are kept as polynomials and never wrap by themselves: a
//! wrap is a remainder, which is left out wherever a term's range shows that it changes nothing.

mod arithmetic;
mod logic;
mod range;
mod rewrite;

pub use arithmetic::common_factor;
pub use range::Range;
pub use rewrite::{Rewriter, Twin};

use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub u32);

/// An unknown function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// Sorted multiples of terms that are no sums, and a constant.
    Sum(Rc<[(Term, i128)]>, i128),
    /// Sorted factors, which are neither sums nor products.
    Product(Rc<[Term]>),
    Unknown(Symbol, Rc<[Term]>),
    /// These two round down, by a divisor above 1.
    Div(Term, i128),
    Mod(Term, i128),
    /// These two divide a number from 0 up by one from 1 up.
    Quotient(Term, Term),
    Remainder(Term, Term),
    /// Of numbers from 0 up.
    Bits(BitOp, Term, Term),
    /// 2 to a power from 0 to 64.
    Power(Term),
    Choice(Term, Term, Term),

    True,
    AtMostZero(Term),
    IsZero(Term),
    Not(Term),
    All(Rc<[Term]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    And,
    Or,
    Xor,
}

/// The widest team in which a symbol is one and the same function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spread {
    Launch,
    Group,
    SubGroup,
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Id,
    /// Counts the turns of a loop.
    Turn,
    /// Part of a kernel's argument.
    Argument,
    /// So many bytes of an object, at the offset that is the last operand.
    Content {
        object: usize,
        size: u32,
    },
    /// A function of its operands and its causes alone.
    Derived,
    /// The same, and it never falls as its last operand grows.
    Rising,
    Opaque,
}

#[derive(Clone)]
pub struct SymbolData {
    pub role: Role,
    pub range: Range,
    pub spread: Spread,
    /// What it is known to have, whatever its causes.
    proven: Spread,
    /// What it would have without causes.
    own: Spread,
    /// What decides its values besides its operands. It spreads no wider than these.
    pub causes: Vec<Term>,
    /// The same thing in a second work-item.
    twin: Option<Symbol>,
}

struct Entry {
    node: Node,
    range: Range,
    /// One past the last symbol in it.
    newest: u32,
    /// Its leaves, if it only chooses between constants. Otherwise 0.
    leaves: u32,
}

pub struct Terms {
    entries: Vec<Entry>,
    index: FxHashMap<Node, Term>,
    symbols: Vec<SymbolData>,
}

impl Node {
    /// An unknown's operands are among them.
    pub fn operands(&self) -> Vec<Term> {
        match self {
            Self::Sum(parts, _) => parts.iter().map(|&(part, _)| part).collect(),
            Self::Product(list) | Self::Unknown(_, list) | Self::All(list) => list.to_vec(),
            &Self::Div(a, _) | &Self::Mod(a, _) | &Self::Power(a) => vec![a],
            &Self::AtMostZero(a) | &Self::IsZero(a) | &Self::Not(a) => vec![a],
            &Self::Quotient(a, b) | &Self::Remainder(a, b) | &Self::Bits(_, a, b) => vec![a, b],
            &Self::Choice(condition, a, b) => vec![condition, a, b],
            Self::True => Vec::new(),
        }
    }

    /// What a choice chooses between. Nothing else has any.
    pub fn branches(&self) -> Vec<Term> {
        if let &Self::Choice(_, a, b) = self { vec![a, b] } else { Vec::new() }
    }

    pub fn is_truth(&self) -> bool {
        matches!(self, Self::True | Self::AtMostZero(_) | Self::IsZero(_) | Self::Not(_) | Self::All(_))
    }
}

impl Term {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);
    pub const ZERO: Self = Self(2);
    pub const ONE: Self = Self(3);
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self { entries: Vec::new(), index: FxHashMap::default(), symbols: Vec::new() };
        [Node::True, Node::Not(Term::TRUE)].into_iter().for_each(|node| _ = terms.intern(node, Range::new(0, 1)));
        [0, 1].into_iter().for_each(|value| _ = terms.number(value));
        terms
    }
}

impl Terms {
    fn intern(&mut self, node: Node, range: Range) -> Term {
        if range.low == range.high && !matches!(&node, Node::Sum(parts, _) if parts.is_empty()) {
            return self.number(range.low);
        }
        if let Some(&known) = self.index.get(&node) {
            return known;
        }
        let own = if let Node::Unknown(symbol, _) = node { symbol.0 + 1 } else { 0 };
        let newest = node.operands().iter().map(|&operand| self.entry(operand).newest).fold(own, u32::max);
        let leaves = match node {
            Node::Sum(ref parts, _) => u32::from(parts.is_empty()),
            Node::Choice(_, a, b) => match [a, b].map(|branch| self.entry(branch).leaves) {
                [a @ (1..), b @ (1..)] => a.saturating_add(b),
                _ => 0,
            },
            _ => 0,
        };
        let term = Term(self.entries.len() as u32);
        self.index.insert(node.clone(), term);
        self.entries.push(Entry { node, range, newest, leaves });
        term
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn node(&self, term: Term) -> Node {
        self.entry(term).node.clone()
    }

    pub fn range(&self, term: Term) -> Range {
        self.entry(term).range
    }

    pub fn number(&mut self, value: i128) -> Term {
        self.intern(Node::Sum([].into(), value), value.into())
    }

    pub fn as_number(&self, term: Term) -> Option<i128> {
        if let Node::Sum(parts, value) = &self.entry(term).node { parts.is_empty().then_some(*value) } else { None }
    }

    pub fn new_symbol(&mut self, role: Role, spread: Spread, range: Range) -> Symbol {
        self.symbols.push(SymbolData {
            role,
            range,
            spread,
            proven: Spread::Item,
            own: spread,
            causes: Vec::new(),
            twin: None,
        });
        Symbol(self.symbols.len() as u32 - 1)
    }

    pub fn symbol(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol.0 as usize]
    }

    pub fn symbol_of(&self, term: Term) -> Option<Symbol> {
        if let Node::Unknown(symbol, _) = self.entry(term).node { Some(symbol) } else { None }
    }

    pub fn role_of(&self, term: Term) -> Option<Role> {
        Some(self.symbol(self.symbol_of(term)?).role)
    }

    pub fn apply(&mut self, symbol: Symbol, operands: &[Term]) -> Term {
        self.intern(Node::Unknown(symbol, operands.into()), self.symbol(symbol).range)
    }

    /// A new symbol, applied at once.
    pub fn unknown(&mut self, role: Role, spread: Spread, range: Range, operands: &[Term]) -> Term {
        let symbol = self.new_symbol(role, spread, range);
        self.apply(symbol, operands)
    }

    /// A new unknown that plays the part of this one.
    pub fn narrowed(&mut self, unknown: Term, range: Range) -> Term {
        let narrowed = self.unknown(self.role_of(unknown).unwrap_or(Role::Opaque), Spread::Item, range, &[]);
        self.add_causes(narrowed, [unknown]);
        narrowed
    }

    pub fn add_causes(&mut self, unknown: Term, causes: impl IntoIterator<Item = Term>) {
        if let Some(symbol) = self.symbol_of(unknown) {
            self.symbols[symbol.0 as usize].causes.extend(causes);
        }
    }

    /// Adds to `seen` the terms within these, and gives the new ones. `inside` tells where to look from each.
    pub fn reach(&self, roots: &[Term], seen: &mut FxHashSet<Term>, inside: impl Fn(&Node) -> Vec<Term>) -> Vec<Term> {
        let (mut pending, mut found) = (roots.to_vec(), Vec::new());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                found.push(term);
                pending.extend(inside(&self.entry(term).node));
            }
        }
        found
    }

    pub fn within(&self, roots: &[Term]) -> Vec<Term> {
        self.reach(roots, &mut FxHashSet::default(), Node::operands)
    }

    pub fn symbols_in(&self, roots: &[Term]) -> Vec<Symbol> {
        self.within(roots).into_iter().filter_map(|term| self.symbol_of(term)).collect()
    }

    pub fn mentions(&self, term: Term, unknown: Term) -> bool {
        self.entry(term).newest >= self.entry(unknown).newest && self.within(&[term]).contains(&unknown)
    }

    /// Whether an unknown in such a role has a say in these terms, be it only as the cause of another.
    pub fn depend_on(&self, roots: &[Term], is_it: impl Fn(Role) -> bool) -> bool {
        let inside = |node: &Node| match node {
            Node::Unknown(symbol, operands) => [operands, &self.symbol(*symbol).causes[..]].concat(),
            _ => node.operands(),
        };
        let found = self.reach(roots, &mut FxHashSet::default(), inside);
        found.into_iter().filter_map(|term| self.role_of(term)).any(is_it)
    }

    /// For an unknown that has been shown to be the same throughout a team.
    pub fn widen_spread(&mut self, unknown: Term, team: Spread) {
        if let Some(symbol) = self.symbol_of(unknown) {
            self.symbols[symbol.0 as usize].proven = team;
            self.settle_spreads();
        }
    }

    /// Narrows each symbol's team to that of its causes. Twins must wait for this.
    pub fn settle_spreads(&mut self) {
        self.symbols.iter_mut().for_each(|symbol| symbol.spread = symbol.own);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let mut spreads: Vec<Spread> = Vec::with_capacity(self.entries.len());
            let widest = |spreads: &[Spread], terms: &[Term], own| {
                terms.iter().map(|term| spreads[term.0 as usize]).fold(own, Spread::max)
            };
            for Entry { node, .. } in &self.entries {
                let own =
                    if let Node::Unknown(symbol, _) = node { self.symbol(*symbol).spread } else { Spread::Launch };
                spreads.push(widest(&spreads, &node.operands(), own));
            }
            for symbol in &mut self.symbols {
                let spread = widest(&spreads, &symbol.causes, symbol.spread).min(symbol.proven);
                has_changed |= std::mem::replace(&mut symbol.spread, spread) != spread;
            }
        }
    }
}
