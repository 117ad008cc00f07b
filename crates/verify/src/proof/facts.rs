//! Picks the facts that bear on a question, and tests the guessed invariants among them.
//!
//! All guesses that bear on one another are taken to hold. Those that then fail are dropped, until none does.

use super::{FIRST_TRY, Prover};
use crate::solver::Answer;
use crate::terms::{Node, Symbol, Term};
use crate::trace::{Fact, Point, Standing};
use rustc_hash::FxHashSet;

impl Prover<'_> {
    /// That the work-item comes to the point, with what is known there of its guard and of the roots.
    pub(super) fn reaches(&mut self, point: Point, roots: &[Term]) -> Term {
        let mut untested = self.gather(point, roots).1;
        let mut index = 0;
        while let Some(&number) = untested.get(index) {
            let guess = &self.trace.guesses[number];
            let more = [self.gather(guess.at_entry, &[]).1, self.gather(guess.after_turn, &[]).1].concat();
            more.into_iter().for_each(|other| untested.extend((!untested.contains(&other)).then_some(other)));
            index += 1;
        }
        self.test_guesses(untested);
        self.gather(point, roots).0
    }

    /// Also gives the untested guesses that bear on it, whose facts it leaves out.
    fn gather(&mut self, point: Point, roots: &[Term]) -> (Term, Vec<usize>) {
        let links = std::iter::successors(self.trace.links.get(point.known), |link| self.trace.links.get(link.parent?));
        let mut left: Vec<&Fact> = links.flat_map(|link| &link.facts).collect();
        left.retain(|fact| match fact.standing {
            Standing::Certain => true,
            Standing::Guessed(guess) => self.guesses[guess] != Some(false),
            Standing::Fallback(guess) => self.guesses[guess] != Some(true),
        });
        let mut chosen = [&[point.guard, self.trace.ids.exists], &self.trace.required[..]].concat();
        let (mut pending, mut untested) = ([&chosen, roots].concat(), Vec::new());
        let (mut seen, mut symbols) = (FxHashSet::default(), FxHashSet::<Symbol>::default());
        while !pending.is_empty() {
            let found = self.terms.reach(&std::mem::take(&mut pending), &mut seen, Node::operands);
            symbols.extend(found.into_iter().filter_map(|term| self.terms.symbol_of(term)));
            let bears =
                |fact: &mut &Fact| fact.subjects.is_empty() || fact.subjects.iter().any(|own| symbols.contains(own));
            for fact in left.extract_if(.., bears) {
                pending.push(fact.holds);
                match fact.standing {
                    Standing::Guessed(guess) if self.guesses[guess].is_none() => {
                        untested.extend((!untested.contains(&guess)).then_some(guess));
                    }
                    _ => chosen.push(fact.holds),
                }
            }
        }
        (self.terms.all(chosen), untested)
    }

    fn test_guesses(&mut self, mut standing: Vec<usize>) {
        standing.iter().for_each(|&guess| self.guesses[guess] = Some(true));
        loop {
            let count = standing.len();
            standing.retain(|&guess| {
                let holds = self.is_inductive(guess);
                self.guesses[guess] = Some(holds);
                holds
            });
            if standing.len() == count {
                return;
            }
        }
    }

    fn is_inductive(&mut self, guess: usize) -> bool {
        let guess = &self.trace.guesses[guess];
        let in_bounds = Point { guard: self.terms.all([guess.after_turn.guard, guess.in_bounds]), ..guess.after_turn };
        let mut is_unreachable = |point: Point| {
            let formula = self.gather(point, &[]).0;
            match guess.is_stated {
                true => self.solver.solve(&mut self.terms, formula, &[], FIRST_TRY * 2) == Answer::Impossible,
                false => self.solver.rules_out(&mut self.terms, formula, FIRST_TRY),
            }
        };
        let has_fallback = in_bounds.guard != guess.after_turn.guard;
        is_unreachable(guess.at_entry)
            && (is_unreachable(guess.after_turn) || (has_fallback && is_unreachable(in_bounds)))
    }
}
