//! Writes terms in SMT-LIB over bit-vectors, each just wide enough for its range, so that none wraps.

use super::Question;
use super::script::{Draft, Script};
use crate::terms::{BitOp, Node, Term, Terms};
use rustc_hash::FxHashMap;

pub(super) struct Vectors<'a> {
    terms: &'a Terms,
    draft: Draft,
    /// A truth has width 0.
    names: FxHashMap<(Term, u32), String>,
}

fn literal(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & (u128::MAX >> (128 - width)))
}

fn resized(name: &str, from: u32, to: u32) -> String {
    if to < from {
        format!("((_ extract {} 0) {name})", to - 1)
    } else {
        format!("((_ sign_extend {}) {name})", to - from)
    }
}

impl<'a> Vectors<'a> {
    /// None if a number has no bound.
    pub fn script(terms: &'a Terms, Question { formula, wanted }: Question) -> Option<Script> {
        let mut writer = Self { terms, draft: Draft::default(), names: FxHashMap::default() };
        let formula = writer.name(formula, 0)?;
        writer.draft.require(formula);
        for &term in wanted {
            let width = writer.width(term)?;
            let name = writer.name(term, width)?;
            writer.draft.want(&name, &format!("(_ BitVec {width})"));
        }
        Some(writer.draft.finish("qfbv"))
    }

    fn width(&self, term: Term) -> Option<u32> {
        let range = self.terms.range(term);
        range.is_bounded().then(|| if self.terms.node(term).is_truth() { 0 } else { range.width() })
    }

    fn list(&mut self, terms: &[Term], width: u32) -> Option<String> {
        Some(terms.iter().map(|&term| self.name(term, width)).collect::<Option<Vec<_>>>()?.join(" "))
    }

    /// The low bits of a number.
    fn name(&mut self, term: Term, width: u32) -> Option<String> {
        if let Some(value) = self.terms.as_number(term) {
            return Some(literal(value, width));
        }
        if let Some(known) = self.names.get(&(term, width)) {
            return Some(known.clone());
        }
        let name = format!("t{}_{width}", term.0);
        let needs_all_bits = !matches!(self.terms.node(term), Node::Sum(..) | Node::Product(_) | Node::Mod(..));
        let expression = match self.width(term) {
            Some(own) if own < width || (own > width && needs_all_bits) => resized(&self.name(term, own)?, own, width),
            _ => self.expression(term, width)?,
        };
        self.draft.bind(&name, &expression);
        self.names.insert((term, width), name.clone());
        Some(name)
    }

    /// Works at the width of the wider operand.
    fn division(&mut self, op: &str, operands: [Term; 2], width: u32) -> Option<String> {
        let wide = self.width(operands[0])?.max(self.width(operands[1])?);
        Some(resized(&format!("({op} {})", self.list(&operands, wide)?), wide, width))
    }

    fn by_constant(&mut self, (term, divisor): (Term, i128), is_remainder: bool, width: u32) -> Option<String> {
        let shift = divisor.ilog2();
        if divisor.count_ones() == 1 && is_remainder {
            let kept = shift.min(width);
            return Some(format!("((_ zero_extend {}) {})", width - kept, self.name(term, kept)?));
        }
        if divisor.count_ones() == 1 {
            let whole = self.name(term, Some(shift + width).filter(|&wide| wide <= 128)?)?;
            return Some(format!("((_ extract {} {shift}) {whole})", shift + width - 1));
        }
        let wide = self.width(term)?.max(shift + 2) + 1;
        let (a, b) = (self.name(term, wide)?, literal(divisor, wide));
        let result = match (self.terms.range(term).low >= 0, is_remainder) {
            (true, true) => format!("(bvurem {a} {b})"),
            (true, false) => format!("(bvudiv {a} {b})"),
            (false, true) => format!("(bvsmod {a} {b})"),
            (false, false) => format!("(bvsdiv (bvsub {a} (bvsmod {a} {b})) {b})"),
        };
        Some(resized(&result, wide, width))
    }

    /// A sum's two sides, so that neither has a negative coefficient.
    fn comparison(&mut self, op: &str, term: Term) -> Option<String> {
        let (parts, constant) = self.terms.parts(term);
        let size = |&(part, count): &(Term, i128)| Some(self.width(part)? + count.unsigned_abs().ilog2() + 1);
        let widest = parts.iter().map(size).try_fold(self.width(term)?, |widest, own| Some(widest.max(own?)))?;
        let width = Some(widest + parts.len().ilog2() + 3).filter(|&width| width <= 128)?;
        let mut side = |sign: i128| {
            let own: Vec<_> =
                parts.iter().map(|&(part, count)| (part, sign * count)).filter(|part| part.1 > 0).collect();
            self.total(&own, (sign * constant).max(0), width)
        };
        Some(format!("({op} {} {})", side(1)?, side(-1)?))
    }

    fn total(&mut self, parts: &[(Term, i128)], constant: i128, width: u32) -> Option<String> {
        parts.iter().try_fold(literal(constant, width), |total, &(part, count)| {
            let (op, factor) = (if count < 0 { "bvsub" } else { "bvadd" }, literal(count.wrapping_abs(), width));
            Some(format!("({op} {total} (bvmul {factor} {}))", self.name(part, width)?))
        })
    }

    fn expression(&mut self, term: Term, width: u32) -> Option<String> {
        Some(match self.terms.node(term) {
            Node::Sum(parts, constant) => self.total(&parts, constant, width)?,
            Node::Product(factors) => format!("(bvmul {})", self.list(&factors, width)?),
            Node::Unknown(..) => {
                let (name, range) = (format!("u{}", term.0), self.terms.range(term));
                let [low, high] = [range.low, range.high].map(|end| literal(end, width));
                self.draft.declare(&name, &format!("(_ BitVec {width})"));
                self.draft.require(format!("(and (bvsle {low} {name}) (bvsle {name} {high}))"));
                name
            }
            Node::Div(inner, divisor) => self.by_constant((inner, divisor), false, width)?,
            Node::Mod(inner, divisor) => self.by_constant((inner, divisor), true, width)?,
            Node::Quotient(a, b) => match self.terms.node(b) {
                Node::Power(exponent) => self.division("bvlshr", [a, exponent], width)?,
                _ => self.division("bvudiv", [a, b], width)?,
            },
            Node::Remainder(a, b) => self.division("bvurem", [a, b], width)?,
            Node::Bits(BitOp::And, a, b) => format!("(bvand {})", self.list(&[a, b], width)?),
            Node::Bits(BitOp::Or, a, b) => format!("(bvor {})", self.list(&[a, b], width)?),
            Node::Bits(BitOp::Xor, a, b) => format!("(bvxor {})", self.list(&[a, b], width)?),
            Node::Power(exponent) => format!("(bvshl {} {})", literal(1, width), self.name(exponent, width)?),
            Node::Choice(condition, a, b) => {
                format!("(ite {} {})", self.name(condition, 0)?, self.list(&[a, b], width)?)
            }
            Node::True => "true".to_owned(),
            Node::AtMostZero(inner) => self.comparison("bvsle", inner)?,
            Node::IsZero(inner) => self.comparison("=", inner)?,
            Node::Not(inner) => format!("(not {})", self.name(inner, 0)?),
            Node::All(parts) => format!("(and {})", self.list(&parts, 0)?),
        })
    }
}
