//! Decides whether a formula can hold.
//!
//! The first try is in linear arithmetic, with each product as an unknown that lemmas describe. That can only err by
//! finding a case where there is none, so such a case is checked with the widths fixed. Then come two exact encodings.

mod integers;
mod lemmas;
mod process;
mod vectors;

pub use process::{SolverError, Z3};

use crate::terms::{Node, Rewriter, Role, Term, Terms};
use integers::Integers;
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};
use vectors::Vectors;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Impossible,
    /// With the values that were asked for. A truth is 0 or 1.
    Possible(Vec<i128>),
    Undecided,
}

pub struct Solver<'a> {
    pub z3: &'a mut Z3,
    pub deadline: Instant,
}

struct Script {
    text: String,
    wanted: Vec<String>,
}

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
            _ if word == "true" || word == "false" => i128::from(word == "true"),
            Some(("#x", digits)) => vector(digits, 4)?,
            Some(("#b", digits)) => vector(digits, 1)?,
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => word.parse().ok()?,
            _ => continue,
        };
        values.push(std::mem::replace(&mut sign, 1) * value);
    }
    Some(values)
}

impl Solver<'_> {
    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    fn run(&mut self, script: Option<Script>, limit: Duration) -> Answer {
        let limit = limit.min(self.deadline.saturating_duration_since(Instant::now()));
        let Some(Script { text, wanted }) = script.filter(|_| limit.as_millis() > 0) else { return Answer::Undecided };
        // The scope of the last question ends here, once its values have been read.
        let question = format!("(push)\n(set-option :timeout {})\n{text}", limit.as_millis());
        let reply = self.z3.ask(&question, limit);
        if let Ok(log) = std::env::var("GRIDSTEP_VERIFY_LOG") { use std::io::Write; let _ = writeln!(std::fs::File::options().create(true).append(true).open(log).unwrap(), "{question}\n; {reply:?} {:?}\n(pop)", self.deadline - Instant::now()); }
        let Some(reply) = reply else { return Answer::Undecided };
        let is_possible = reply.trim() == "sat";
        let request = if is_possible && !wanted.is_empty() { format!("(get-value ({}))", wanted.join(" ")) } else { String::new() };
        let values = self.z3.ask(&(request + "(pop)"), limit).as_deref().and_then(parse_values);
        match values.filter(|values| is_possible && values.len() == wanted.len()) {
            Some(values) => Answer::Possible(values),
            None if reply.trim() == "unsat" => Answer::Impossible,
            None => Answer::Undecided,
        }
    }

    /// A cheap try, which says nothing when it fails.
    pub fn rules_out(&mut self, terms: &mut Terms, formula: Term, limit: Duration) -> bool {
        let congruence = lemmas::congruence(terms, &[formula]);
        let formula = terms.all([formula, congruence]);
        formula == Term::FALSE || self.over_integers(terms, (formula, &[]), false, limit) == Answer::Impossible
    }

    fn over_integers(&mut self, terms: &mut Terms, (formula, wanted): (Term, &[Term]), has_products: bool, limit: Duration) -> Answer {
        let lemmas = lemmas::arithmetic(terms, &[&[formula], wanted].concat());
        let formula = terms.all([formula, lemmas]);
        self.run(Some(Integers::script(terms, (formula, wanted), has_products)), limit)
    }

    /// Each encoding gets `limit`.
    pub fn solve(&mut self, terms: &mut Terms, formula: Term, wanted: &[Term], limit: Duration) -> Answer {
        if formula == Term::FALSE {
            return Answer::Impossible;
        }
        let open: Vec<Term> = wanted.iter().copied().filter(|&term| terms.as_number(term).is_none()).collect();
        let congruence = lemmas::congruence(terms, &[&[formula], &open[..]].concat());
        let formula = terms.all([formula, congruence]);
        match self.try_encodings(terms, formula, &open, limit) {
            Answer::Possible(values) => {
                let mut values = values.into_iter();
                Answer::Possible(wanted.iter().filter_map(|&term| terms.as_number(term).or_else(|| values.next())).collect())
            }
            other => other,
        }
    }

    fn try_encodings(&mut self, terms: &mut Terms, formula: Term, wanted: &[Term], limit: Duration) -> Answer {
        let Hardness { has_products, has_bits, widths } = Hardness::of(terms, &[&[formula], wanted].concat());
        match self.over_integers(terms, (formula, &[wanted, &widths].concat()), false, limit) {
            Answer::Possible(values) if !has_products && !has_bits => return Answer::Possible(values),
            Answer::Possible(values) if !widths.is_empty() => {
                let fixed: Vec<Term> = values[wanted.len()..].iter().map(|&value| terms.number(value)).collect();
                let mut fix = Rewriter::replacing(terms, widths.into_iter().zip(fixed));
                let (formula, wanted) = (fix.rewrite(terms, formula), fix.each(terms, wanted));
                if let found @ Answer::Possible(_) = self.solve(terms, formula, &wanted, limit) {
                    return found;
                }
            }
            Answer::Impossible => return Answer::Impossible,
            _ => {}
        }
        match self.run(Vectors::script(terms, (formula, wanted)), limit) {
            Answer::Undecided if has_products && !has_bits => self.over_integers(terms, (formula, wanted), true, limit),
            answer => answer,
        }
    }
}
