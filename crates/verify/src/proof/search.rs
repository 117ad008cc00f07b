//! Turns a case that may hold into inputs for the engine, the smallest first.

use super::leads::Rung;
use super::{Case, Concern, FIRST_TRY, Progress, Prover, Reason};
use crate::Verdict;
use crate::solver::Answer;
use crate::terms::Range;
use crate::witness::{Lead, Quarry};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

/// For one case.
const MOST_HANGS: usize = 2;
/// It leaves a partial group or tile, and is small enough for a counter of any type to reach.
const RAGGED_SIZE: u64 = 201;
/// Looking for a case's least input may take one in so many parts of the time limit.
const SHRINKING_SHARE: u32 = 4;

const RUNGS: [Rung; 5] = [
    Rung { arguments: Some(Range { low: 2, high: 256 }), turns: Some(1), offsets: Some(1 << 16) },
    Rung { arguments: Some(Range { low: 0, high: 1 << 14 }), turns: Some(64), offsets: Some(1 << 22) },
    Rung { arguments: Some(Range { low: -(1 << 20), high: 1 << 20 }), turns: None, offsets: None },
    Rung { arguments: None, turns: Some(1 << 10), offsets: Some(1 << 22) },
    Rung { arguments: None, turns: None, offsets: None },
];
/// The rung that rules out nothing but very large arguments.
const ORDINARY_RUNG: usize = 2;

/// Bisects for the least bound that is possible, given that `high` is. It stops short at the first without an answer.
fn least_possible(mut low: i128, mut high: i128, mut is_possible: impl FnMut(i128) -> Option<bool>) -> i128 {
    // Many bounds do not matter at all, which the lowest shows at once.
    let mut bound = low;
    while low < high {
        match is_possible(bound) {
            Some(true) => high = bound,
            Some(false) => low = bound + 1,
            None => break,
        }
        bound = low + (high - low) / 2;
    }
    high
}

/// Tells the user if the fault takes an argument that real launches may never have.
fn noted(mut verdict: Verdict, reason: Reason) -> Verdict {
    if let (Verdict::Refuted(example), Reason::OnlyWhenLarge) = (&mut verdict, reason) {
        let note =
            "it takes a very large argument, as when an index wraps around; if none can be, say so with `__requires`";
        example.findings.iter_mut().for_each(|finding| finding.notes.push(note.to_owned()));
    }
    verdict
}

impl Prover<'_> {
    /// Gives why there is still no verdict.
    pub(super) fn search(&mut self, case: &Case, limit: Duration) -> ControlFlow<Verdict, Reason> {
        let place = matches!(case.concern, Concern::Fault { .. }).then(|| self.location(case.locs[0]));
        let (quarry, mut reason) = (Quarry { also: place.map(|place| (case.kind(), place)) }, Reason::NotCaught);
        let limit = limit.min(FIRST_TRY * 2).max(self.task.time_limit / 20);
        let (hangs, mut lowest_possible) = (self.bench.hangs, None);
        for (index, rung) in RUNGS.into_iter().enumerate() {
            if self.bench.hangs >= hangs + MOST_HANGS {
                break;
            }
            match self.lead(case, &rung, limit) {
                Ok(lead) => {
                    lowest_possible = lowest_possible.or(Some(rung));
                    self.follow(&lead, &quarry).map_break(|verdict| noted(verdict, reason))?;
                }
                Err(Answer::Impossible) if index == ORDINARY_RUNG => reason = Reason::OnlyWhenLarge,
                Err(_) => {}
            }
        }
        if let Some(lead) = lowest_possible.and_then(|rung| self.least_lead(case, rung, limit)) {
            self.follow(&lead, &quarry).map_break(|verdict| noted(verdict, reason))?;
        }
        Continue(reason)
    }

    /// Runs ordinary inputs that meet the preconditions, for faults that the solver has not pinned down.
    pub(super) fn try_blindly(&mut self) -> Progress {
        let formula = self.terms.all(self.trace.required.iter().copied());
        let case = Case { formula, concern: Concern::Obstacle(String::new()), locs: Vec::new() };
        let lead = RUNGS.iter().find_map(|rung| self.lead(&case, rung, FIRST_TRY).ok()).unwrap_or_default();
        let setting = self.task.setting;
        for usual in [setting.global[0], setting.global.iter().product(), 4, RAGGED_SIZE] {
            self.follow(&Lead { usual: Some(usual), ..lead.clone() }, &Quarry::default())?;
        }
        Continue(())
    }

    fn follow(&mut self, lead: &Lead, quarry: &Quarry) -> Progress {
        (self.progress)("running a likely input");
        self.bench.confirm(self.trace, lead, quarry).map_or(Continue(()), |found| Break(Verdict::Refuted(found)))
    }

    /// Which of the inputs on a rung the solver gives hangs on the encoding that answers first. It may make a loop
    /// endless, or lie in a late turn that the loop never gets to. The least is the same whichever answers.
    fn least_lead(&mut self, case: &Case, rung: Rung, limit: Duration) -> Option<Lead> {
        let (mut least, deadline) = (None, Instant::now() + self.task.time_limit / SHRINKING_SHARE);
        let mut is_possible = |rung: Rung| {
            match self.lead(case, &rung, limit.min(deadline.saturating_duration_since(Instant::now()))) {
                Ok(lead) => least = Some(lead),
                Err(Answer::Impossible) => return Some(false),
                Err(_) => return None,
            }
            Some(true)
        };
        let fewest = |most| least_possible(1, most, |turns| is_possible(Rung { turns: Some(turns), ..rung }));
        let rung = Rung { turns: rung.turns.map(fewest), ..rung };
        if let Some(Range { low, high }) = rung.arguments {
            let up_to = |bound: i128| Rung { arguments: Some(Range::new(low.max(-bound), bound)), ..rung };
            least_possible(low.max(1), high, |bound| is_possible(up_to(bound)));
        }
        least
    }
}

#[cfg(test)]
mod tests {
    use super::least_possible;

    #[test]
    fn bisection_finds_the_least_bound_or_keeps_a_possible_one() {
        for least in 1..=64 {
            assert_eq!(least_possible(1, 64, |bound| Some(bound >= least)), least);
            assert!(least_possible(1, 64, |bound| (bound % 8 != 0).then_some(bound >= least)) >= least);
        }
    }
}
