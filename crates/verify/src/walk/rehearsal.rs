//! Tries out one arbitrary turn of a loop, to find the patterns that its variables follow.

use super::flow::Frame;
use super::loops::Body;
use super::operations::range_of;
use super::pointers::FAR;
use super::state::{Datum, PHASES, SUB_GROUP_PHASES, State, WAITS, Way};
use super::{Level, Tally, Walked, Walker};
use crate::terms::{Node, Range, Rewriter, Role, Spread, Term};
use gridstep_ir::Type;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// No launch lasts for more turns of one loop.
const MOST_TURNS: i128 = 1 << 48;
/// A loop is unrolled up to the first many turns if it sums up exactly, and otherwise up to the second.
const FEW_TURNS: usize = 4;
const MOST_UNROLLED: usize = 66;
/// For a nest of loops as a whole.
const MOST_COPIES: usize = 2500;

/// What a term that passes from turn to turn stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    /// With whether it seems to be signed. A truth is 0 or 1.
    Value(Type, bool),
    /// A pointer's object, or an end of its reach. Few change.
    Label(Range),
    Phase,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    /// It takes its first value and this one by turns. They may be the same.
    Alternates(Term),
    /// It grows by this in each turn.
    Steps(Term),
    Irregular,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub sort: Sort,
    pub first: Term,
    pub pattern: Pattern,
    /// At the start and at the end of the turn that was tried.
    before: Term,
    after: Term,
}

pub(super) struct Rehearsal {
    pub variables: Vec<Variable>,
    /// What holds at the start of every turn.
    pub state: State,
    /// The widest team that meets in the loop.
    pub team: Option<Spread>,
    divides: bool,
    turn: Term,
    goes_on: Term,
}

impl Sort {
    pub fn range(self) -> Range {
        match self {
            Self::Value(ty, is_signed) => range_of((ty, is_signed)),
            Self::Label(range) => range,
            Self::Phase => Range::of_integer(72, false),
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Value(ty, _) if ty.is_int() && ty != Type::Bool)
    }
}

impl State {
    /// Keeps, of what held at the start of a turn, only what also holds at the start of the next.
    fn allow_for(&mut self, next: &Self) {
        self.dirty.extend(&next.dirty);
        // No later turn has this turn's events, so a copy that outlasts a turn stays in flight for good.
        if !next.in_flight.is_subset(&self.in_flight) {
            self.in_flight.insert(Term::FALSE);
        }
        self.slots.retain(|slot, cells| {
            let Some(later) = next.slots.get(slot) else { return false };
            *cells = Rc::new(cells.common(later, |a, b| (a == b).then_some(a)));
            true
        });
    }
}

impl<'a> Walker<'a> {
    fn sorts(&self, frame: &Frame, body: &Body) -> Vec<Sort> {
        let objects = Sort::Label(Range::of_integer(32, false));
        let end = Sort::Label(Range::new(-FAR, FAR));
        let sorts = |&param| match frame.function.type_of(param) {
            Type::Ptr => vec![objects, Sort::Value(Type::I64, true), end, end],
            ty => vec![Sort::Value(ty, frame.shape.signs.is_signed(param, ty))],
        };
        frame.function.blocks[body.found.header].params.iter().flat_map(sorts).chain([Sort::Phase; PHASES]).collect()
    }

    /// What a way into a turn carries, each within its sort's range.
    pub(super) fn carried(&mut self, way: &Way, sorts: &[Sort]) -> Vec<Term> {
        let terms = way.args.iter().flat_map(|arg| arg.terms()).chain(way.state.phases);
        let normal = |(term, sort): (Term, &Sort)| match *sort {
            Sort::Value(Type::Bool, _) => self.terms.one_if(term),
            Sort::Value(ty, is_signed) => self.terms.wrap(term, ty.bits(), is_signed),
            Sort::Label(_) | Sort::Phase => term,
        };
        terms.zip(sorts).map(normal).collect()
    }

    /// The way into a turn that carries these terms.
    pub(super) fn carrying(&mut self, entry: &Way, state: &State, (terms, sorts): (&[Term], &[Sort])) -> Way {
        let mut pairs = terms.iter().zip(sorts);
        let mut next = |own| match pairs.next() {
            Some((&term, Sort::Value(Type::Bool, _))) => self.terms.is_set(term),
            pair => pair.map_or(own, |(&term, _)| term),
        };
        let args: Vec<Datum> = entry.args.iter().map(|arg| arg.map(&mut next)).collect();
        let state = State { guard: Term::TRUE, phases: state.phases.map(next), ..state.clone() };
        Way { target: entry.target, args, state }
    }

    pub(super) fn enter_level(&mut self, guard: Term) -> Term {
        let entered = self.point(guard).guard;
        let turn = self.terms.unknown(Role::Turn, Spread::Launch, Range::new(0, MOST_TURNS), &[]);
        self.levels.push(Level { turn, entered, in_bounds: Vec::new(), invariants: Vec::new() });
        turn
    }

    pub(super) fn rehearse(&mut self, frame: &mut Frame<'a>, body: &Body, entry: &Way) -> Walked<Rehearsal> {
        let (sorts, tally, turn) = (self.sorts(frame, body), self.tally, self.enter_level(entry.state.guard));
        let (first, mut state) = (self.carried(entry, &sorts), entry.state.clone());
        let mut varies: Vec<bool> = sorts.iter().map(|sort| !matches!(sort, Sort::Label(_))).collect();
        self.rehearsals += 1;
        // Labels and private memory are taken to stay as they are, until a turn shows otherwise.
        let (before, after, goes_on) = loop {
            let start = |index: usize| {
                if varies[index] { self.fresh(Spread::Item, sorts[index].range()) } else { first[index] }
            };
            let before: Vec<Term> = (0..sorts.len()).map(start).collect();
            let way = self.carrying(entry, &state, (&before, &sorts));
            let Some(back) = self.run_turn(frame, body, way)?.0 else { break (before.clone(), before, Term::FALSE) };
            let (after, assumed) = (self.carried(&back, &sorts), (varies.clone(), state.clone()));
            (0..sorts.len()).for_each(|index| varies[index] |= after[index] != before[index]);
            state.allow_for(&back.state);
            if (&varies, &state.slots, &state.in_flight) == (&assumed.0, &assumed.1.slots, &assumed.1.in_flight) {
                break (before, after, back.state.guard);
            }
        };
        self.rehearsals -= 1;
        self.levels.pop();
        let variable = |index: usize| Variable {
            sort: sorts[index],
            first: first[index],
            pattern: Pattern::Irregular,
            before: before[index],
            after: after[index],
        };
        let mut variables: Vec<Variable> = (0..sorts.len()).map(variable).collect();
        self.find_alternation(&mut variables, turn);
        self.find_steps(&mut variables, turn);
        self.distrust_phases(&mut variables[sorts.len() - PHASES..], tally);
        let team = match self.tally {
            now if now.group_meetings > tally.group_meetings => Some(Spread::Group),
            now => (now.sub_group_meetings > tally.sub_group_meetings).then_some(Spread::SubGroup),
        };
        Ok(Rehearsal { variables, state, team, divides: self.tally.divisions > tally.divisions, turn, goes_on })
    }

    /// Whether a warp's meeting or a wait counts depends on how much is known, and a rehearsal knows less. So if there
    /// has been one since the tally, its phases follow no pattern.
    fn distrust_phases(&self, phases: &mut [Variable], before: Tally) {
        if self.tally.sub_group_meetings > before.sub_group_meetings {
            phases[SUB_GROUP_PHASES..WAITS].iter_mut().for_each(|phase| phase.pattern = Pattern::Irregular);
        }
        if self.tally.waits > before.waits {
            phases[WAITS].pattern = Pattern::Irregular;
        }
    }

    /// Whether nothing that changes from turn to turn has a say in the term, other than these variables.
    fn follows_from(&self, term: Term, variables: &[Variable], turn: Term) -> bool {
        let mut seen: FxHashSet<Term> = variables.iter().map(|variable| variable.before).collect();
        !self.terms.reach(&[term], &mut seen, Node::operands).contains(&turn)
    }

    /// Gives terms of the rehearsed turn as they are where the variables have these values.
    fn given(&self, variables: &[Variable], values: &[Term]) -> Rewriter {
        let pairs = variables.iter().zip(values).map(|(variable, &value)| (variable.before, value));
        Rewriter::replacing(&self.terms, pairs)
    }

    fn advance(&mut self, variables: &[Variable], values: &[Term]) -> Vec<Term> {
        let after: Vec<Term> = variables.iter().map(|variable| variable.after).collect();
        self.given(variables, values).each(&mut self.terms, &after)
    }

    /// Finds the largest set that follows from itself alone, and that is back at its start after two turns.
    fn find_alternation(&mut self, variables: &mut [Variable], turn: Term) {
        let mut members: Vec<usize> = (0..variables.len()).collect();
        loop {
            let set: Vec<Variable> = members.iter().map(|&index| variables[index]).collect();
            members.retain(|&index| self.follows_from(variables[index].after, &set, turn));
            if members.len() < set.len() {
                continue;
            }
            let first: Vec<Term> = set.iter().map(|variable| variable.first).collect();
            let second = self.advance(&set, &first);
            let mut returns = self.advance(&set, &second).into_iter().zip(first).map(|(third, first)| third == first);
            members.retain(|_| returns.next() == Some(true));
            if members.len() == set.len() {
                return members
                    .iter()
                    .zip(second)
                    .for_each(|(&index, other)| variables[index].pattern = Pattern::Alternates(other));
            }
        }
    }

    fn find_steps(&mut self, variables: &mut [Variable], turn: Term) {
        let fixed: Vec<Variable> =
            variables.iter().filter(|own| own.pattern == Pattern::Alternates(own.first)).copied().collect();
        let mut fix = self.given(&fixed, &fixed.iter().map(|variable| variable.first).collect::<Vec<_>>());
        for variable in variables.iter_mut().filter(|variable| variable.pattern == Pattern::Irregular) {
            let step = self.terms.subtract(variable.after, variable.before);
            let step = match (fix.rewrite(&mut self.terms, step), variable.sort) {
                (step, Sort::Value(ty, _)) if variable.sort.is_integer() => self.terms.reduce(step, 1 << ty.bits()),
                (step, Sort::Phase) => step,
                _ => continue,
            };
            if !self.terms.mentions(step, turn) {
                variable.pattern = Pattern::Steps(step);
            }
        }
    }

    /// Unrolling pays if the loop ends soon, or if the variables that halve or double have all come to rest by then.
    pub(super) fn turns_to_unroll(&mut self, rehearsal: &Rehearsal) -> usize {
        let &Rehearsal { ref variables, turn, goes_on, divides, .. } = rehearsal;
        let is_irregular = |variable: &Variable| {
            variable.pattern == Pattern::Irregular && !matches!(variable.sort, Sort::Value(ty, _) if ty.is_float())
        };
        let fixed = variables.iter().filter(|variable| variable.pattern == Pattern::Alternates(variable.first));
        let is_geometric = |variable: &&Variable| {
            let own: Vec<Variable> = fixed.clone().copied().chain([**variable]).collect();
            is_irregular(variable) && variable.sort.is_integer() && self.follows_from(variable.after, &own, turn)
        };
        let geometric: Vec<Variable> = variables.iter().filter(is_geometric).copied().collect();
        let (mut tracked, mut seen) = (geometric.clone(), FxHashSet::default());
        let mut roots: Vec<Term> = geometric.iter().map(|variable| variable.after).chain([goes_on]).collect();
        seen.extend(geometric.iter().map(|variable| variable.before));
        while !roots.is_empty() {
            let found = self.terms.reach(&roots, &mut seen, Node::operands);
            let more = variables.iter().filter(|variable| found.contains(&variable.before));
            roots = more.clone().map(|variable| variable.after).collect();
            tracked.extend(more);
        }
        let is_vague = divides || variables.iter().any(is_irregular) || !rehearsal.state.slots.is_empty();
        let limit = if is_vague { MOST_UNROLLED } else { FEW_TURNS + 1 }.min(MOST_COPIES / self.copies);
        let (mut values, mut at_rest): (Vec<Term>, _) = (tracked.iter().map(|variable| variable.first).collect(), None);
        for count in 0..limit {
            if self.given(&tracked, &values).rewrite(&mut self.terms, goes_on) == Term::FALSE {
                return count + 1;
            }
            let next = self.advance(&tracked, &values);
            if next[..geometric.len()] == values[..geometric.len()] {
                at_rest.get_or_insert(count);
            }
            values = next;
        }
        at_rest.unwrap_or(0)
    }
}
