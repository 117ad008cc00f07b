//! What a formula holds that linear arithmetic lacks.

use super::lemmas::visible;
use crate::terms::{Node, Role, Term, Terms};
use rustc_hash::FxHashSet;

pub(super) struct Hardness {
    pub has_products: bool,
    pub has_bits: bool,
    /// The unknowns that are the same for everyone, and that take part in those.
    pub widths: Vec<Term>,
}

impl Hardness {
    pub fn of(terms: &Terms, roots: &[Term]) -> Self {
        let (mut has_products, mut has_bits, mut operands) = (false, false, Vec::new());
        for term in terms.reach(roots, &mut FxHashSet::default(), visible) {
            match terms.node(term) {
                Node::Product(factors) => {
                    has_products = true;
                    operands.extend(factors.iter());
                }
                Node::Quotient(_, divisor) | Node::Remainder(_, divisor) => {
                    has_products = true;
                    operands.push(divisor);
                }
                Node::Bits(_, a, b) if terms.as_number(b).is_none() => {
                    has_bits = true;
                    operands.extend([a, b]);
                }
                _ => {}
            }
        }
        let mut widths = terms.reach(&operands, &mut FxHashSet::default(), visible);
        widths.retain(|&term| terms.role_of(term) == Some(Role::Argument));
        Self { has_products, has_bits, widths }
    }
}

/// Whether linear arithmetic needs lemmas on products for it, whose number grows with the square of its size.
pub fn has_products(terms: &Terms, formula: Term) -> bool {
    Hardness::of(terms, &[formula]).has_products
}
