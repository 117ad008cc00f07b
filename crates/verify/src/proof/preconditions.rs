//! Anything follows from preconditions that no input meets, so those are an error.

use super::{Case, Concern, Doubt, FIRST_TRY, Progress, Prover, Reason};
use crate::Verdict;
use crate::solver::Answer;
use crate::terms::{Range, Rewriter, Role, Term};
use crate::trace::{Piece, Premise};
use gridstep_ir::Loc;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};

impl Prover<'_> {
    fn ask(&mut self, formula: Term, wanted: &[Term]) -> Answer {
        self.solver.solve(&mut self.terms, formula, wanted, FIRST_TRY * 3)
    }

    pub(super) fn check_preconditions(&mut self) -> Progress {
        let (trace, mut assumptions) = (self.trace, BTreeMap::<Loc, Vec<&Premise>>::new());
        let (required, assumed): (Vec<_>, Vec<_>) = trace.premises.iter().partition(|premise| premise.is_required);
        for (count, premise) in required.iter().enumerate() {
            let so_far = self.terms.all(trace.required[..=count].iter().copied());
            let answer = self.can_all_meet(so_far);
            self.judge_premise(premise.at.loc, &[answer])?;
        }
        assumed.into_iter().for_each(|premise| assumptions.entry(premise.at.loc).or_default().push(premise));
        for (loc, instances) in assumptions {
            let mut answers = Vec::new();
            for premise in instances {
                let reaches = self.reaches(premise.at, &[premise.holds]);
                let passes = self.terms.all([reaches, premise.holds]);
                match self.ask(passes, &[]) {
                    Answer::Impossible if self.ask(reaches, &[]) == Answer::Impossible => {}
                    answer => answers.push(answer),
                }
                if matches!(answers.last(), Some(Answer::Possible(_))) {
                    break;
                }
            }
            self.judge_premise(loc, &answers)?;
        }
        Continue(())
    }

    /// Takes an answer for each of its places that can be reached: whether it can be met there.
    fn judge_premise(&mut self, loc: Loc, answers: &[Answer]) -> Progress {
        if answers.is_empty() || answers.iter().any(|answer| matches!(answer, Answer::Possible(_))) {
            return Continue(());
        }
        if !answers.contains(&Answer::Undecided) {
            return Break(Verdict::Contradictory(self.location(loc)));
        }
        let concern = Concern::Obstacle("whether any input meets this precondition".to_owned());
        self.doubts
            .push(Doubt { case: Case { formula: Term::TRUE, concern, locs: vec![loc] }, reason: Reason::OutOfTime });
        Continue(())
    }

    /// One input must meet them in every work-item. Those in which a candidate fails are added to the question.
    fn can_all_meet(&mut self, required: Term) -> Answer {
        const MOST_ROUNDS: usize = 6;
        let (ids, mut formula) = (&self.trace.ids, self.terms.all([required, self.trace.ids.exists]));
        let open = self.terms.depend_on(&[required], |role| !matches!(role, Role::Id | Role::Argument));
        let (who, scalars) =
            ([ids.local, ids.group].concat(), Vec::from_iter(self.trace.scalars.iter().map(|own| own.value)));
        for _ in 0..MOST_ROUNDS {
            let answer = self.ask(formula, &scalars);
            let (Answer::Possible(values), false) = (&answer, open) else { return answer };
            let fixed = self.fixing(required, &scalars, values);
            let fails = self.terms.but_not(ids.exists, fixed);
            let Answer::Possible(culprit) = self.ask(fails, &who) else { return answer };
            let there = self.fixing(required, &who, &culprit);
            formula = self.terms.all([formula, there]);
        }
        let last = who.iter().map(|&id| self.terms.range(id).high).collect::<Vec<_>>();
        let whole = self.terms.implies(ids.exists, required);
        let corners = [self.fixing(whole, &who, &last), self.fixing(whole, &who, &[0; 6]), formula];
        let formula = self.terms.all(corners);
        self.ask(formula, &[])
    }

    fn fixing(&mut self, term: Term, unknowns: &[Term], values: &[i128]) -> Term {
        Rewriter::fixing(&mut self.terms, unknowns, values).rewrite(&mut self.terms, term)
    }

    /// For each argument that the preconditions confine: its one value, or else bounds that are powers of two.
    pub(super) fn narrowed_ranges(&mut self) -> FxHashMap<Piece, Range> {
        let required = self.terms.all(self.trace.required.iter().copied());
        let (present, mut ranges) = (self.terms.within(&[required]), FxHashMap::default());
        for scalar in self.trace.scalars.iter().filter(|scalar| present.contains(&scalar.value)) {
            let Answer::Possible(example) = self.ask(required, &[scalar.value]) else { continue };
            let whole = self.terms.range(scalar.value);
            let mut is_within = |low: i128, high: i128| {
                let inside = self.terms.lies_in(scalar.value, Range::new(low, high));
                let outside = self.terms.but_not(required, inside);
                self.solver.rules_out(&mut self.terms, outside, FIRST_TRY)
            };
            let range = if is_within(example[0], example[0]) {
                example[0].into()
            } else {
                let low = [1, 0].into_iter().find(|&low| is_within(low, whole.high)).unwrap_or(whole.low);
                let powers: Vec<i128> = (0..64).map(|bits| 1 << bits).filter(|&power| power < whole.high).collect();
                Range::new(
                    low,
                    powers.get(powers.partition_point(|&high| !is_within(low, high))).copied().unwrap_or(whole.high),
                )
            };
            ranges.extend(
                (range != whole && (range.high == whole.high || is_within(range.low, range.high)))
                    .then_some((scalar.piece, range)),
            );
        }
        ranges
    }
}
