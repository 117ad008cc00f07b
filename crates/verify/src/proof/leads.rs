//! Asks the solver for an input of a given smallness that brings a case about.

use super::races::twin_in;
use super::{Case, Concern, Prover};
use crate::solver::Answer;
use crate::terms::{Range, Role, Term};
use crate::trace::Scalar;
use crate::witness::{Held, Lead};
use std::time::Duration;

const MOST_CONTENTS: usize = 256;
/// The bits of 0.5 and of 64, as floats.
const PLAIN_FLOATS: Range = Range { low: 0x3f00_0000, high: 0x4280_0000 };

/// How small an input is asked to be.
#[derive(Clone, Copy)]
pub(super) struct Rung {
    pub arguments: Option<Range>,
    /// What is known of a loop is exact for its first turns.
    pub turns: Option<i128>,
    pub offsets: Option<i128>,
}

#[derive(Clone, Copy)]
struct Spot {
    object: usize,
    offset: Term,
}

/// What a load finds in memory.
struct Content {
    spot: Spot,
    size: u32,
    value: Term,
}

/// The parts of a case that an input decides, or that its buffers must have room for.
struct Unknowns {
    scalars: Vec<Scalar>,
    turns: Vec<Term>,
    contents: Vec<Content>,
    /// The two accesses, if the case is a race.
    racing: Vec<Spot>,
}

impl Rung {
    fn range_for(&self, scalar: &Scalar) -> Option<Range> {
        if !scalar.is_float {
            return self.arguments;
        }
        (self.arguments.is_some() && self.offsets.is_some() && scalar.piece.size == 4).then_some(PLAIN_FLOATS)
    }
}

impl Unknowns {
    /// Those of the contents come first.
    fn spots(&self) -> impl Iterator<Item = Spot> {
        self.contents.iter().map(|content| content.spot).chain(self.racing.iter().copied())
    }
}

impl Prover<'_> {
    pub(super) fn lead(&mut self, case: &Case, rung: &Rung, limit: Duration) -> Result<Lead, Answer> {
        let unknowns = self.unknowns_in(case);
        let limits = self.limits(&unknowns, rung).into_iter();
        let limits: Vec<Term> = limits.map(|(term, range)| self.terms.lies_in(term, range)).collect();
        let formula = self.terms.all(limits.into_iter().chain([case.formula]));

        let Unknowns { scalars, contents, .. } = &unknowns;
        let wanted = scalars.iter().map(|scalar| scalar.value).chain(contents.iter().map(|content| content.value));
        let wanted: Vec<Term> = wanted.chain(unknowns.spots().map(|spot| spot.offset)).collect();
        let values = match self.solver.solve(&mut self.terms, formula, &wanted, limit) {
            Answer::Possible(values) => values,
            other => return Err(other),
        };
        let (arguments, rest) = values.split_at(scalars.len());
        let (loaded, offsets) = rest.split_at(contents.len());
        let place =
            |(spot, &offset): (Spot, &i128)| Some((self.trace.objects[spot.object].area, u64::try_from(offset).ok()?));
        let places: Vec<_> = unknowns.spots().zip(offsets).map(place).collect();
        let held = contents.iter().zip(&places).zip(loaded).filter_map(|((content, &place), &bits)| {
            place.map(|(area, offset)| Held { area, offset, size: content.size, bits: bits as u64 })
        });
        Ok(Lead {
            scalars: scalars.iter().zip(arguments).map(|(scalar, &value)| (scalar.piece, value as u64)).collect(),
            contents: held.collect(),
            places: places.into_iter().flatten().collect(),
            usual: None,
        })
    }

    fn unknowns_in(&mut self, case: &Case) -> Unknowns {
        let (racing, present) = (self.racing_spots(case), self.terms.within(&[case.formula]));
        let content = |&value: &Term| {
            let Role::Content { object, size } = self.terms.role_of(value)? else { return None };
            Some(Content { spot: Spot { object, offset: *self.terms.node(value).operands().last()? }, size, value })
        };
        Unknowns {
            scalars: self.trace.scalars.iter().filter(|scalar| present.contains(&scalar.value)).copied().collect(),
            turns: present.iter().copied().filter(|&term| self.terms.role_of(term) == Some(Role::Turn)).collect(),
            contents: present.iter().filter_map(content).take(MOST_CONTENTS).collect(),
            racing,
        }
    }

    fn racing_spots(&mut self, case: &Case) -> Vec<Spot> {
        let Concern::Race { accesses, team } = case.concern else { return Vec::new() };
        let [a, b] = accesses.map(|index| &self.trace.accesses[index]);
        let other = twin_in(team).rewrite(&mut self.terms, b.offset);
        vec![Spot { object: a.object, offset: a.offset }, Spot { object: b.object, offset: other }]
    }

    /// The ranges that the rung confines terms to.
    fn limits(&self, unknowns: &Unknowns, rung: &Rung) -> Vec<(Term, Range)> {
        let mut limits = Vec::new();
        for scalar in &unknowns.scalars {
            let own = self.terms.range(scalar.value);
            let wanted = rung.range_for(scalar).filter(|wanted| wanted.low <= own.high && own.low <= wanted.high);
            limits.extend(wanted.map(|wanted| (scalar.value, wanted)));
        }
        if let Some(most) = rung.turns {
            limits.extend(unknowns.turns.iter().map(|&turn| (turn, Range::new(0, most))));
        }
        let Some(far) = rung.offsets else { return limits };
        for (index, Spot { object, offset }) in unknowns.spots().enumerate() {
            // A load on a path that is not taken may be just outside its buffer.
            let may_be_before = index < unknowns.contents.len() && rung.turns != Some(1);
            if self.trace.objects[object].size.is_none() {
                limits.push((offset, Range::new(if may_be_before { -far } else { 0 }, far)));
            }
        }
        limits
    }
}
