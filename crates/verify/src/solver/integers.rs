//! Writes terms in SMT-LIB over the integers. What is not linear is left to the lemmas, or else to z3.

use super::Question;
use super::script::{Draft, Script};
use crate::terms::{Node, Range, Term, Terms};
use rustc_hash::FxHashMap;

pub(super) struct Integers<'a> {
    terms: &'a Terms,
    has_products: bool,
    draft: Draft,
    names: FxHashMap<Term, String>,
    quotients: FxHashMap<(Term, i128), String>,
}

fn literal(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

impl<'a> Integers<'a> {
    /// Each product is an unknown of its own.
    pub fn linear(terms: &'a Terms, question: Question) -> Script {
        Self::script(terms, question, false)
    }

    pub fn with_products(terms: &'a Terms, question: Question) -> Script {
        Self::script(terms, question, true)
    }

    fn script(terms: &'a Terms, Question { formula, wanted }: Question, has_products: bool) -> Script {
        let (draft, names, quotients) = Default::default();
        let mut writer = Self { terms, has_products, draft, names, quotients };
        let formula = writer.name(formula);
        writer.draft.require(formula);
        for &term in wanted {
            let name = writer.name(term);
            writer.draft.want(&name, "Int");
        }
        writer.draft.finish(if has_products { "qfnia" } else { "(then simplify solve-eqs smt)" })
    }

    fn declare(&mut self, name: &str, range: Range) {
        self.draft.declare(name, "Int");
        if range.is_bounded() {
            self.draft.require(format!("(<= {} {name} {})", literal(range.low), literal(range.high)));
        }
    }

    fn quotient(&mut self, term: Term, divisor: i128) -> String {
        if let Some(known) = self.quotients.get(&(term, divisor)) {
            return known.clone();
        }
        let (dividend, name) = (self.name(term), format!("q{}_{divisor}", term.0));
        self.declare(&name, self.terms.range(term).divided(divisor));
        self.draft.require(format!("(<= 0 (- {dividend} (* {divisor} {name})) {})", divisor - 1));
        self.quotients.insert((term, divisor), name.clone());
        name
    }

    fn list(&mut self, terms: &[Term]) -> String {
        terms.iter().map(|&term| self.name(term)).collect::<Vec<_>>().join(" ")
    }

    /// None for what stays an unknown.
    fn expression(&mut self, term: Term) -> Option<String> {
        Some(match self.terms.node(term) {
            Node::Sum(parts, constant) if parts.is_empty() => literal(constant),
            Node::Sum(parts, constant) => {
                let multiple = |&(part, count): &(Term, i128)| format!(" (* {} {})", literal(count), self.name(part));
                format!("(+ {}{})", literal(constant), parts.iter().map(multiple).collect::<String>())
            }
            Node::Product(factors) if self.has_products => format!("(* {})", self.list(&factors)),
            Node::Div(inner, divisor) => self.quotient(inner, divisor),
            Node::Mod(inner, divisor) => {
                format!("(- {} (* {divisor} {}))", self.name(inner), self.quotient(inner, divisor))
            }
            Node::Power(exponent) => {
                let (range, name) = (self.terms.range(exponent), self.name(exponent));
                let step = |rest, power: i128| format!("(ite (<= {name} {power}) {} {rest})", 1i128 << power);
                (range.low.max(0)..range.high.min(64)).rev().fold(literal(self.terms.range(term).high), step)
            }
            Node::Choice(condition, a, b) => format!("(ite {})", self.list(&[condition, a, b])),
            Node::True => "true".to_owned(),
            Node::AtMostZero(inner) => format!("(<= {} 0)", self.name(inner)),
            Node::IsZero(inner) => format!("(= {} 0)", self.name(inner)),
            Node::Not(inner) => format!("(not {})", self.name(inner)),
            Node::All(parts) => format!("(and {})", self.list(&parts)),
            Node::Unknown(..) | Node::Product(_) | Node::Quotient(..) | Node::Remainder(..) | Node::Bits(..) => {
                return None;
            }
        })
    }

    fn name(&mut self, term: Term) -> String {
        if let Some(known) = self.names.get(&term) {
            return known.clone();
        }
        let name = format!("t{}", term.0);
        match self.expression(term) {
            Some(expression) => self.draft.bind(&name, &expression),
            None => self.declare(&name, self.terms.range(term)),
        }
        self.names.insert(term, name.clone());
        name
    }
}
