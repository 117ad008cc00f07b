//! What a work-item holds on one path, and how paths are joined.

use super::Walker;
use crate::terms::{Spread, Term, Terms};
use crate::trace::{Area, Home, Phases};
use gridstep_ir::Block;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// In bytes, as on the virtual GPU.
pub(super) const LARGEST_BUFFER: i128 = 4 << 30;
pub(super) const PHASES: usize = 5;
/// Places among a state's phases.
pub(super) const SUB_GROUP_PHASES: usize = 2;
pub(super) const WAITS: usize = PHASES - 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pointer {
    /// Its index among the trace's objects.
    pub object: Term,
    pub offset: Term,
    /// The offsets at which the array member that it may reach starts and ends.
    pub low: Term,
    pub high: Term,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Datum {
    /// A number, or a truth.
    Plain(Term),
    Pointer(Pointer),
}

/// What is known of a private variable that lives in memory.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Cells {
    /// By offset, with their sizes. They do not overlap.
    pub values: BTreeMap<i128, (u32, Datum)>,
    /// The object and offset of unchanging memory that the other bytes are a copy of.
    pub backing: Option<(usize, Term)>,
}

#[derive(Clone)]
pub(super) struct State {
    /// Whether the work-item takes this path, given that it is in this turn of the innermost loop.
    pub guard: Term,
    /// How many barriers it has passed that order local and global memory: first the group's, then the sub-group's.
    /// Last comes how often it has waited for all async copies.
    pub phases: [Term; PHASES],
    /// The events of the copies that it may not have waited for.
    pub in_flight: BTreeSet<Term>,
    /// What may have changed in its sight since the last barrier that orders it. None stands for all.
    pub dirty: BTreeSet<(Home, Option<Area>)>,
    pub slots: BTreeMap<usize, Rc<Cells>>,
}

/// A path on its way to a block, or else out of the function.
#[derive(Clone)]
pub(super) struct Way {
    pub target: Option<Block>,
    pub args: Vec<Datum>,
    pub state: State,
}

impl Default for State {
    fn default() -> Self {
        Self {
            guard: Term::TRUE,
            phases: [Term::ZERO; PHASES],
            in_flight: BTreeSet::new(),
            dirty: BTreeSet::new(),
            slots: BTreeMap::new(),
        }
    }
}

/// Where a state's phases count the team's barriers that order such memory.
pub(super) fn phase_index(team: Spread, home: Home) -> usize {
    usize::from(home != Home::Local) + if team == Spread::Group { 0 } else { SUB_GROUP_PHASES }
}

impl State {
    pub fn phases_for(&self, home: Home) -> Phases {
        let [group, sub_group] = [Spread::Group, Spread::SubGroup].map(|team| self.phases[phase_index(team, home)]);
        Phases { group, sub_group, waits: self.phases[WAITS] }
    }
}

impl Datum {
    pub fn terms(self) -> Vec<Term> {
        match self {
            Self::Plain(term) => vec![term],
            Self::Pointer(Pointer { object, offset, low, high }) => vec![object, offset, low, high],
        }
    }

    /// Goes through the terms in the order of [`Self::terms`].
    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Self {
        match self {
            Self::Plain(term) => Self::Plain(change(term)),
            Self::Pointer(Pointer { object, offset, low, high }) => {
                let [object, offset, low, high] = [object, offset, low, high].map(change);
                Self::Pointer(Pointer { object, offset, low, high })
            }
        }
    }

    fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// Both must be of one type.
    pub fn choose(terms: &mut Terms, condition: Term, a: Self, b: Self) -> Self {
        let mut others = b.terms().into_iter();
        a.map(|own| terms.choose(condition, own, others.next().unwrap_or(own)))
    }
}

impl Way {
    pub fn map(mut self, mut change: impl FnMut(Term) -> Term) -> Self {
        self.args.iter_mut().for_each(|arg| *arg = arg.map(&mut change));
        (self.state.guard, self.state.phases) = (change(self.state.guard), self.state.phases.map(&mut change));
        self.state.in_flight = self.state.in_flight.into_iter().map(&mut change).collect();
        for cells in self.state.slots.values_mut().map(Rc::make_mut) {
            cells.values.values_mut().for_each(|(_, datum)| *datum = datum.map(&mut change));
            cells.backing = cells.backing.map(|(object, offset)| (object, change(offset)));
        }
        self
    }
}

impl Cells {
    /// The offsets of the cells that hold any of these bytes.
    pub fn overlapping(&self, start: i128, size: u32) -> Vec<i128> {
        let near = self.values.range(start - 8..start + i128::from(size));
        near.filter(|&(&offset, &(own, _))| offset + i128::from(own) > start).map(|(&offset, _)| offset).collect()
    }

    /// What is known whichever of the two it is. `join` gives a cell's value, if it can.
    pub fn common(&self, other: &Self, mut join: impl FnMut(Datum, Datum) -> Option<Datum>) -> Self {
        let cell = |(&offset, &(size, own)): (&i128, &(u32, Datum))| {
            let &(_, theirs) = other.values.get(&offset).filter(|cell| cell.0 == size && own.is_like(cell.1))?;
            Some((offset, (size, join(own, theirs)?)))
        };
        let values: BTreeMap<_, _> = self.values.iter().filter_map(cell).collect();
        let is_whole = values.len() == self.values.len().max(other.values.len());
        Self { values, backing: self.backing.filter(|_| is_whole && self.backing == other.backing) }
    }
}

impl Walker<'_> {
    /// Takes ways to one target, of which a work-item takes at most one.
    pub(super) fn join(&mut self, mut ways: Vec<Way>) -> Option<Way> {
        let guards: Vec<Term> = ways.iter().map(|way| way.state.guard).collect();
        let (mut joined, conditions) = (ways.pop()?, self.terms.factor_out(&guards).1);
        let terms = &mut self.terms;
        for (Way { args, state, .. }, condition) in ways.into_iter().zip(conditions).rev() {
            for (all, own) in joined.args.iter_mut().zip(args) {
                *all = Datum::choose(terms, condition, own, *all);
            }
            for (all, own) in joined.state.phases.iter_mut().zip(state.phases) {
                *all = terms.choose(condition, own, *all);
            }
            joined.state.dirty.extend(state.dirty);
            joined.state.in_flight.extend(state.in_flight);
            joined.state.slots.retain(|slot, all| {
                let own = state.slots.get(slot);
                if let Some(own) = own.filter(|own| !Rc::ptr_eq(own, all)) {
                    *all = own.common(all, |a, b| Some(Datum::choose(terms, condition, a, b))).into();
                }
                own.is_some()
            });
        }
        joined.state.guard = terms.any(guards);
        Some(joined)
    }
}
