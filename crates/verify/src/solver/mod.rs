//! Decides whether a formula can hold.
//!
//! One encoding is linear arithmetic, with each product as an unknown that lemmas describe. That can only err by finding
//! a case where there is none, so such a case is checked with the widths fixed. The other, in bit-vectors, is exact.
//! Each is hundreds of times faster than the other on some kernels, so they take turns, for longer and longer.

mod integers;
mod lemmas;
mod process;
mod script;
mod tighten;
mod vectors;

pub use process::{SolverError, Z3};

use crate::terms::{Node, Rewriter, Role, Term, Terms};
use integers::Integers;
use rustc_hash::FxHashSet;
use script::Script;
use std::time::{Duration, Instant};
use vectors::Vectors;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Impossible,
    /// With the numbers that were asked for.
    Possible(Vec<i128>),
    Undecided,
}

pub struct Solver<'a> {
    z3: &'a mut Z3,
    deadline: Instant,
    /// Whether bit-vectors won the last time that one encoding gave an answer and the other did not.
    prefers_vectors: bool,
}

/// The parts of its time limit that each encoding gets in turn.
const SHARES: [u32; 3] = [16, 4, 1];
/// A width with at most this many values is tried with each.
const FEW_VALUES: i128 = 33;
/// These are tried after the values that linear arithmetic came up with, which tend to be extreme.
const USUAL_WIDTHS: [i128; 2] = [5, 256];

/// What a formula holds that linear arithmetic lacks.
struct Hardness {
    has_products: bool,
    has_bits: bool,
    /// The unknowns that are the same for everyone, and that take part in those.
    widths: Vec<Term>,
}

impl Hardness {
    fn of(terms: &Terms, roots: &[Term]) -> Self {
        let (mut has_products, mut has_bits, mut operands) = (false, false, Vec::new());
        for term in terms.reach(roots, &mut FxHashSet::default(), lemmas::visible) {
            match terms.node(term) {
                Node::Product(factors) => (has_products, _) = (true, operands.extend(factors.iter())),
                Node::Quotient(_, b) | Node::Remainder(_, b) => (has_products, _) = (true, operands.push(b)),
                Node::Bits(_, a, b) if terms.as_number(b).is_none() => (has_bits, _) = (true, operands.extend([a, b])),
                _ => {}
            }
        }
        let mut widths = terms.reach(&operands, &mut FxHashSet::default(), lemmas::visible);
        widths.retain(|&term| terms.role_of(term) == Some(Role::Argument));
        Self { has_products, has_bits, widths }
    }
}

/// Whether linear arithmetic needs lemmas on products for it, whose number grows with the square of its size.
pub fn has_products(terms: &Terms, formula: Term) -> bool {
    Hardness::of(terms, &[formula]).has_products
}

/// Reads the reply to `get-value`, in which each name comes before its value.
fn parse_values(reply: &str) -> Option<Vec<i128>> {
    let (mut values, mut sign) = (Vec::new(), 1);
    for word in reply.split(['(', ')', ' ', '\n']) {
        let vector = |digits: &str, each: u32| {
            let spare = 128u32.checked_sub(digits.len() as u32 * each)?;
            Some((u128::from_str_radix(digits, 1 << each).ok()? as i128) << spare >> spare)
        };
        let value = match word.split_at_checked(2) {
            _ if word == "-" => {
                sign = -1;
                continue;
            }
            Some(("#x", digits)) => vector(digits, 4)?,
            Some(("#b", digits)) => vector(digits, 1)?,
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => word.parse().ok()?,
            _ => continue,
        };
        values.push(std::mem::replace(&mut sign, 1) * value);
    }
    Some(values)
}

impl<'a> Solver<'a> {
    pub fn new(z3: &'a mut Z3, deadline: Instant) -> Self {
        Self { z3, deadline, prefers_vectors: false }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    fn run(&mut self, script: Option<&Script>, limit: Duration) -> Answer {
        let limit = limit.min(self.deadline.saturating_duration_since(Instant::now()));
        let Some(Script { text, wanted }) = script.filter(|_| limit.as_millis() > 0) else { return Answer::Undecided };
        // The scope of the last question ends here, once its values have been read.
        let question = format!("(push)\n(set-option :timeout {})\n{text}", limit.as_millis());
        let Some(reply) = self.z3.ask(&question, limit) else { return Answer::Undecided };
        let is_possible = reply.trim() == "sat";
        let request = if is_possible && !wanted.is_empty() {
            format!("(get-value ({}))", wanted.join(" "))
        } else {
            String::new()
        };
        let values = self.z3.ask(&(request + "(pop)"), limit).as_deref().and_then(parse_values);
        match values.filter(|values| is_possible && values.len() == wanted.len()) {
            Some(values) => Answer::Possible(values),
            None if reply.trim() == "unsat" => Answer::Impossible,
            None => Answer::Undecided,
        }
    }

    /// A cheaper try, which says nothing when it fails.
    pub fn rules_out(&mut self, terms: &mut Terms, formula: Term, limit: Duration) -> bool {
        self.decide(terms, (formula, &[]), limit, false) == Answer::Impossible
    }

    /// Each encoding gets about `limit`.
    pub fn solve(&mut self, terms: &mut Terms, formula: Term, wanted: &[Term], limit: Duration) -> Answer {
        self.decide(terms, (formula, wanted), limit, true)
    }

    fn decide(
        &mut self,
        terms: &mut Terms,
        (formula, wanted): (Term, &[Term]),
        limit: Duration,
        insists: bool,
    ) -> Answer {
        if formula != Term::FALSE && self.is_out_of_time() {
            return Answer::Undecided;
        }
        let congruence = lemmas::congruence(terms, &[&[formula], wanted].concat());
        let formula = terms.all([formula, congruence]);
        let (formula, wanted) = tighten::tighten(terms, formula, wanted);
        if formula == Term::FALSE {
            return Answer::Impossible;
        }
        let open: Vec<Term> = wanted.iter().copied().filter(|&term| terms.as_number(term).is_none()).collect();
        match self.try_encodings(terms, (formula, &open), limit, insists) {
            Answer::Possible(values) => {
                let mut values = values.into_iter();
                Answer::Possible(
                    wanted.iter().filter_map(|&term| terms.as_number(term).or_else(|| values.next())).collect(),
                )
            }
            other => other,
        }
    }

    fn try_encodings(
        &mut self,
        terms: &mut Terms,
        (formula, wanted): (Term, &[Term]),
        limit: Duration,
        insists: bool,
    ) -> Answer {
        let roots = [&[formula], wanted].concat();
        let Hardness { has_products, has_bits, widths } = Hardness::of(terms, &roots);
        if let Some(&width) =
            widths.iter().find(|&&width| terms.range(width).high - terms.range(width).low < FEW_VALUES)
        {
            let (values, deadline) = (terms.range(width).low..=terms.range(width).high, Instant::now() + limit * 4);
            let with = |value| match Instant::now() < deadline {
                true => self.with_fixed(terms, (formula, wanted), (&[width], &[value]), limit),
                false => Answer::Undecided,
            };
            return values.map(with).find(|answer| *answer != Answer::Impossible).unwrap_or(Answer::Impossible);
        }
        if has_products {
            let lemmas = lemmas::arithmetic(terms, &roots, false);
            let sketched = terms.all([formula, lemmas]);
            if self.run(Some(&Integers::script(terms, (sketched, &[]), false)), limit / 2) == Answer::Impossible {
                return Answer::Impossible;
            }
        }
        let lemmas = lemmas::arithmetic(terms, &roots, true);
        let explained = terms.all([formula, lemmas]);
        let (mut vectors, mut is_linear_open) = (None, true);
        let linear = Integers::script(terms, (explained, &[wanted, &widths].concat()), false);
        let starts_in_vectors = self.prefers_vectors && !has_products;
        let order = [starts_in_vectors, !starts_in_vectors];
        for (share, in_vectors) in SHARES.into_iter().flat_map(|share| order.map(|in_vectors| (share, in_vectors))) {
            let script = match in_vectors {
                true => vectors.get_or_insert_with(|| Vectors::script(terms, (formula, wanted))).as_ref(),
                false => is_linear_open.then_some(&linear),
            };
            let answer = match self.run(script, limit / share) {
                Answer::Undecided => continue,
                Answer::Possible(values) if !in_vectors && (has_products || has_bits) => {
                    if has_products && !insists {
                        return Answer::Undecided;
                    }
                    is_linear_open = false;
                    let usual = |value: i128| {
                        widths
                            .iter()
                            .map(|&width| value.clamp(terms.range(width).low, terms.range(width).high))
                            .collect()
                    };
                    let choices: Vec<Vec<i128>> =
                        [values[wanted.len()..].to_vec()].into_iter().chain(USUAL_WIDTHS.map(usual)).collect();
                    let mut answers = choices
                        .iter()
                        .map(|values| self.with_fixed(terms, (formula, wanted), (&widths, values), limit / 4));
                    let Some(found) = answers.find(|answer| matches!(answer, Answer::Possible(_))) else { continue };
                    found
                }
                answer => answer,
            };
            self.prefers_vectors = in_vectors && is_linear_open;
            return answer;
        }
        let exact = (has_products && !has_bits && insists).then(|| Integers::script(terms, (explained, wanted), true));
        self.run(exact.as_ref(), limit)
    }

    /// Looks only among the cases in which these unknowns have these values.
    fn with_fixed(
        &mut self,
        terms: &mut Terms,
        (formula, wanted): (Term, &[Term]),
        (unknowns, values): (&[Term], &[i128]),
        limit: Duration,
    ) -> Answer {
        if unknowns.is_empty() {
            return Answer::Undecided;
        }
        let pairs: Vec<_> =
            unknowns.iter().zip(values).map(|(&unknown, &value)| (unknown, terms.number(value))).collect();
        let mut fix = Rewriter::replacing(terms, pairs);
        let (formula, wanted) = (fix.rewrite(terms, formula), fix.each(terms, wanted));
        self.solve(terms, formula, &wanted, limit)
    }
}
