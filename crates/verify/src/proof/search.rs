//! Turns a case that may hold into inputs for the engine, the smallest first.

use super::{Case, Concern, FIRST_TRY, Progress, Prover, Reason};
use crate::Verdict;
use crate::solver::Answer;
use crate::terms::{Range, Rewriter, Role, Term, Twin};
use crate::witness::{Lead, Quarry};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

const MOST_CONTENTS: usize = 256;
/// For one case.
const MOST_HANGS: usize = 2;
/// It leaves a partial group or tile, and is small enough for a counter of any type to reach.
const RAGGED_SIZE: u64 = 201;
/// The bits of 0.5 and of 64, as floats.
const PLAIN_FLOATS: Range = Range { low: 0x3f00_0000, high: 0x4280_0000 };

/// How small an input is asked to be.
struct Rung {
    arguments: Option<Range>,
    /// What is known of a loop is exact for its first turns.
    turns: Option<i128>,
    offsets: Option<i128>,
}

const RUNGS: [Rung; 5] = [
    Rung { arguments: Some(Range { low: 2, high: 256 }), turns: Some(1), offsets: Some(1 << 16) },
    Rung { arguments: Some(Range { low: 0, high: 1 << 14 }), turns: Some(64), offsets: Some(1 << 22) },
    Rung { arguments: Some(Range { low: -(1 << 20), high: 1 << 20 }), turns: None, offsets: None },
    Rung { arguments: None, turns: Some(1 << 10), offsets: Some(1 << 22) },
    Rung { arguments: None, turns: None, offsets: None },
];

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
        let hangs = self.bench.hangs;
        for (index, rung) in RUNGS.iter().enumerate() {
            if self.bench.hangs >= hangs + MOST_HANGS {
                break;
            }
            match self.lead(case, rung, limit.min(FIRST_TRY * 2).max(self.task.time_limit / 20)) {
                Ok(lead) => self.follow(&lead, &quarry).map_break(|verdict| noted(verdict, reason))?,
                Err(Answer::Impossible) if index == 2 => reason = Reason::OnlyWhenLarge,
                Err(_) => {}
            }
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

    /// The accesses of a race, each with its object.
    fn spots(&mut self, case: &Case) -> Vec<(usize, Term)> {
        let Concern::Race { accesses, team } = case.concern else { return Vec::new() };
        let [a, b] = accesses.map(|index| &self.trace.accesses[index]);
        let other = Rewriter::for_twin(Twin { team, is_in_step: false }).rewrite(&mut self.terms, b.offset);
        vec![(a.object, a.offset), (b.object, other)]
    }

    fn lead(&mut self, case: &Case, rung: &Rung, limit: Duration) -> Result<Lead, Answer> {
        let (mut spots, present) = (self.spots(case), self.terms.within(&[case.formula]));
        let scalars: Vec<_> = self.trace.scalars.iter().filter(|scalar| present.contains(&scalar.value)).collect();
        let content = |&term: &Term| match self.terms.role_of(term)? {
            Role::Content { object, size } => Some((object, *self.terms.node(term).operands().last()?, size, term)),
            _ => None,
        };
        let contents: Vec<_> = present.iter().filter_map(content).take(MOST_CONTENTS).collect();
        spots.splice(0..0, contents.iter().map(|&(object, offset, ..)| (object, offset)));

        let mut limits: Vec<(Term, Range)> = Vec::new();
        for scalar in &scalars {
            let wanted = if scalar.is_float {
                rung.offsets.filter(|_| scalar.piece.size == 4).and(rung.arguments).map(|_| PLAIN_FLOATS)
            } else {
                rung.arguments
            };
            let own = self.terms.range(scalar.value);
            limits.extend(
                wanted
                    .filter(|wanted| wanted.low <= own.high && own.low <= wanted.high)
                    .map(|wanted| (scalar.value, wanted)),
            );
        }
        let turns = present.iter().filter(|&&term| self.terms.role_of(term) == Some(Role::Turn));
        limits.extend(turns.filter_map(|&turn| Some((turn, Range::new(0, rung.turns?)))));
        // A load on a path that is not taken may be just outside its buffer.
        let open = spots.iter().enumerate().filter(|(_, (object, _))| self.trace.objects[*object].size.is_none());
        limits.extend(open.filter_map(|(index, &(_, offset))| {
            let far = rung.offsets?;
            Some((offset, Range::new(if index < contents.len() && rung.turns != Some(1) { -far } else { 0 }, far)))
        }));
        let limits: Vec<Term> = limits.into_iter().map(|(term, range)| self.terms.lies_in(term, range)).collect();
        let formula = self.terms.all(limits.into_iter().chain([case.formula]));

        let wanted = scalars.iter().map(|scalar| scalar.value).chain(contents.iter().map(|content| content.3));
        let wanted: Vec<Term> = wanted.chain(spots.iter().map(|spot| spot.1)).collect();
        let values = match self.solver.solve(&mut self.terms, formula, &wanted, limit) {
            Answer::Possible(values) => values,
            other => return Err(other),
        };
        let (arguments, rest) = values.split_at(scalars.len());
        let (held, offsets) = rest.split_at(contents.len());
        let area = |object: usize| self.trace.objects[object].area;
        let place =
            |(&(object, _), &offset): (&(usize, Term), &i128)| Some((area(object), u64::try_from(offset).ok()?));
        let places: Vec<_> = spots.iter().zip(offsets).map(place).collect();
        let contents = contents.iter().zip(&places).zip(held);
        Ok(Lead {
            scalars: scalars.iter().zip(arguments).map(|(scalar, &value)| (scalar.piece, value as u64)).collect(),
            contents: contents
                .filter_map(|((content, &place), &value)| Some((place?, content.2, value as u64)))
                .collect(),
            places: places.into_iter().flatten().collect(),
            usual: None,
        })
    }
}
