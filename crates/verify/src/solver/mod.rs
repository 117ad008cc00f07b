//! Decides whether a formula can hold.
//!
//! One encoding is linear arithmetic, with each product as an unknown that lemmas describe. That can only err by finding
//! a case where there is none, so such a case is checked with the widths fixed. The other, in bit-vectors, is exact.
//! Each is hundreds of times faster than the other on some kernels, so they take turns, for longer and longer.

mod hardness;
mod integers;
mod lemmas;
mod process;
mod script;
mod tighten;
mod vectors;

pub use hardness::has_products;
pub use process::{SolverError, Z3};

use crate::terms::{Range, Rewriter, Term, Terms};
use hardness::Hardness;
use integers::Integers;
use script::{Script, parse_values};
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

/// Whether a formula can hold, and if so with what values of the wanted terms.
#[derive(Clone, Copy)]
struct Question<'a> {
    formula: Term,
    wanted: &'a [Term],
}

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// Only [`Answer::Impossible`] is of use, so a case with products is not followed up.
    RuleOut,
    Decide,
}

impl Question<'_> {
    fn roots(self) -> Vec<Term> {
        [&[self.formula], self.wanted].concat()
    }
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
        self.answer(terms, Question { formula, wanted: &[] }, limit, Aim::RuleOut) == Answer::Impossible
    }

    /// Each encoding gets about `limit`.
    pub fn solve(&mut self, terms: &mut Terms, formula: Term, wanted: &[Term], limit: Duration) -> Answer {
        self.answer(terms, Question { formula, wanted }, limit, Aim::Decide)
    }

    fn answer(&mut self, terms: &mut Terms, question: Question, limit: Duration, aim: Aim) -> Answer {
        if question.formula != Term::FALSE && self.is_out_of_time() {
            return Answer::Undecided;
        }
        let congruence = lemmas::congruence(terms, &question.roots());
        let formula = terms.all([question.formula, congruence]);
        let (formula, wanted) = tighten::tighten(terms, formula, question.wanted);
        if formula == Term::FALSE {
            return Answer::Impossible;
        }
        let open: Vec<Term> = wanted.iter().copied().filter(|&term| terms.as_number(term).is_none()).collect();
        let question = Question { formula, wanted: &open };
        let hardness = Hardness::of(terms, &question.roots());
        let has_few_values = |&&width: &&Term| terms.range(width).high - terms.range(width).low < FEW_VALUES;
        let answer = match hardness.widths.iter().find(has_few_values) {
            Some(&width) => self.with_each_value(terms, question, width, limit),
            None => self.try_encodings(terms, question, &hardness, limit, aim),
        };
        let Answer::Possible(values) = answer else { return answer };
        let mut values = values.into_iter();
        Answer::Possible(wanted.iter().filter_map(|&term| terms.as_number(term).or_else(|| values.next())).collect())
    }

    fn try_encodings(
        &mut self,
        terms: &mut Terms,
        question: Question,
        &Hardness { has_products, has_bits, ref widths }: &Hardness,
        limit: Duration,
        aim: Aim,
    ) -> Answer {
        if has_products && self.few_lemmas_rule_out(terms, question, limit / 2) {
            return Answer::Impossible;
        }
        let lemmas = lemmas::arithmetic(terms, &question.roots(), true);
        let explained = Question { formula: terms.all([question.formula, lemmas]), ..question };
        let with_widths = [question.wanted, &widths[..]].concat();
        let linear = Integers::linear(terms, Question { wanted: &with_widths, ..explained });
        let (mut vectors, mut is_linear_open) = (None, true);
        let starts_in_vectors = self.prefers_vectors && !has_products;
        let order = [starts_in_vectors, !starts_in_vectors];
        for (share, in_vectors) in SHARES.into_iter().flat_map(|share| order.map(|in_vectors| (share, in_vectors))) {
            let script = match in_vectors {
                true => vectors.get_or_insert_with(|| Vectors::script(terms, question)).as_ref(),
                false => is_linear_open.then_some(&linear),
            };
            let answer = match self.run(script, limit / share) {
                Answer::Undecided => continue,
                Answer::Possible(values) if !in_vectors && (has_products || has_bits) => {
                    if has_products && aim == Aim::RuleOut {
                        return Answer::Undecided;
                    }
                    is_linear_open = false;
                    let suggested = &values[question.wanted.len()..];
                    let Some(found) = self.with_likely_widths(terms, question, widths, suggested, limit / 4) else {
                        continue;
                    };
                    found
                }
                answer => answer,
            };
            self.prefers_vectors = in_vectors && is_linear_open;
            return answer;
        }
        let exact =
            (has_products && !has_bits && aim == Aim::Decide).then(|| Integers::with_products(terms, explained));
        self.run(exact.as_ref(), limit)
    }

    fn few_lemmas_rule_out(&mut self, terms: &mut Terms, question: Question, limit: Duration) -> bool {
        let lemmas = lemmas::arithmetic(terms, &question.roots(), false);
        let sketch = Question { formula: terms.all([question.formula, lemmas]), wanted: &[] };
        self.run(Some(&Integers::linear(terms, sketch)), limit) == Answer::Impossible
    }

    fn with_each_value(&mut self, terms: &mut Terms, question: Question, width: Term, limit: Duration) -> Answer {
        let (Range { low, high }, deadline) = (terms.range(width), Instant::now() + limit * 4);
        let with = |value| match Instant::now() < deadline {
            true => self.with_fixed(terms, question, &[width], &[value], limit),
            false => Answer::Undecided,
        };
        (low..=high).map(with).find(|answer| *answer != Answer::Impossible).unwrap_or(Answer::Impossible)
    }

    /// Looks for a real case with the widths that linear arithmetic has suggested, and then with usual ones.
    fn with_likely_widths(
        &mut self,
        terms: &mut Terms,
        question: Question,
        widths: &[Term],
        suggested: &[i128],
        limit: Duration,
    ) -> Option<Answer> {
        let nearest = |value: i128, width: Term| value.clamp(terms.range(width).low, terms.range(width).high);
        let usual = USUAL_WIDTHS.map(|value| Vec::from_iter(widths.iter().map(|&width| nearest(value, width))));
        let choices = std::iter::once(suggested).chain(usual.iter().map(Vec::as_slice));
        let mut answers = choices.map(|values| self.with_fixed(terms, question, widths, values, limit));
        answers.find(|answer| matches!(answer, Answer::Possible(_)))
    }

    /// Looks only among the cases in which these unknowns have these values.
    fn with_fixed(
        &mut self,
        terms: &mut Terms,
        question: Question,
        unknowns: &[Term],
        values: &[i128],
        limit: Duration,
    ) -> Answer {
        if unknowns.is_empty() {
            return Answer::Undecided;
        }
        let mut fix = Rewriter::fixing(terms, unknowns, values);
        let (formula, wanted) = (fix.rewrite(terms, question.formula), fix.each(terms, question.wanted));
        self.solve(terms, formula, &wanted, limit)
    }
}
