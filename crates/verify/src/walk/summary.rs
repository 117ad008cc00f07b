//! Walks a loop once, for an arbitrary turn, and gives what holds when it has ended.
//!
//! Whatever the turn makes is a function of its number. The loop's *count* is the number of the turn that leaves it.
//! A variable that steps has a closed form, which wraps. That it never does is a guess, as are the bounds on others.

use super::flow::Frame;
use super::loops::{Body, Departure};
use super::rehearsal::{Pattern, Rehearsal, Sort, Variable};
use super::state::Way;
use super::{Level, Walked, Walker};
use crate::terms::{Node, Rewriter, Role, Spread, Term, common_factor};
use crate::trace::{Fact, Guess, Point, Standing, VagueLoop};
use rustc_hash::FxHashSet;

/// Irregular variables are compared with at most this many others.
const MOST_RELATED: usize = 4;

/// A variable that is an unknown function of the turn.
#[derive(Clone, Copy)]
struct Open {
    variable: Variable,
    now: Term,
    next: Term,
}

/// One turn, after it has been walked.
struct Turn {
    number: Term,
    count: Term,
    goes_on: Term,
    open: Vec<Open>,
    entry: Point,
    /// Where the turn has ended, and another follows.
    end: Point,
    in_bounds: Term,
}

impl<'a> Walker<'a> {
    pub(super) fn sum_up(
        &mut self,
        frame: &mut Frame<'a>,
        body: &Body,
        entry: Way,
        rehearsal: Rehearsal,
    ) -> Walked<Departure> {
        let (Rehearsal { variables, state, team, .. }, guard, outer) = (rehearsal, entry.state.guard, self.turns());
        self.loc = body.loc;
        team.into_iter().for_each(|team| _ = self.add_junction(guard, team));
        let (start, number) = (self.point(guard), self.enter_level(guard));
        let count = self.terms.unknown(Role::Derived, Spread::Launch, self.terms.range(number), &outer);
        // This link is filled in once the turn has shown what there is to say.
        self.learn(Vec::new());
        let (head, sorts): (_, Vec<Sort>) = (self.known, variables.iter().map(|variable| variable.sort).collect());
        let (values, are_open): (Vec<Term>, Vec<bool>) =
            variables.iter().map(|variable| self.value_in_turn(variable, number)).unzip();
        let way = self.carrying(&entry, &state, (&values, &sorts));
        let (back, departure) = self.run_turn(frame, body, way)?;
        let goes_on = back.as_ref().map_or(Term::FALSE, |back| back.state.guard);
        let next = back.map_or(values.clone(), |back| self.carried(&back, &sorts));
        self.loc = body.loc;
        if let Some(junction) = team.and_then(|team| self.add_junction(goes_on, team)) {
            junction.count = Some(count);
        }
        let open = (0..variables.len()).filter(|&index| are_open[index]);
        let open: Vec<Open> =
            open.map(|index| Open { variable: variables[index], now: values[index], next: next[index] }).collect();
        self.terms.add_causes(count, [goes_on]);
        for &Open { variable, now, next } in &open {
            let cause = if let Pattern::Steps(step) = variable.pattern { step } else { next };
            self.terms.add_causes(now, [variable.first, cause]);
        }
        let end = self.point(goes_on);
        if let (Some(Level { in_bounds, invariants, .. }), true) = (self.levels.pop(), self.is_recording()) {
            let in_bounds = self.terms.all(in_bounds);
            self.state_facts(&Turn { number, count, goes_on, open, entry: start, end, in_bounds }, head, invariants);
        }
        let mut at_last = Rewriter::replacing(&self.terms, [(number, count)]);
        let mut last = |term| at_last.rewrite(&mut self.terms, term);
        let values = departure.values.into_iter().map(|datum| Some(datum?.map(&mut last))).collect();
        let mut ways: Vec<Way> = departure.ways.into_iter().map(|way| way.map(&mut last)).collect();
        ways.iter_mut().for_each(|way| way.state.guard = self.terms.all([guard, way.state.guard]));
        Ok(Departure { ways, values })
    }

    /// Also tells whether it is a new unknown.
    fn value_in_turn(&mut self, variable: &Variable, number: Term) -> (Term, bool) {
        let &Variable { sort, first, pattern, .. } = variable;
        match pattern {
            Pattern::Alternates(second) => {
                let parity = self.terms.modulo(number, 2);
                let is_even = self.terms.is_zero(parity);
                return (self.terms.choose(is_even, first, second), false);
            }
            Pattern::Steps(step) => {
                let exact = self.after_steps(first, step, number);
                if sort == Sort::Phase || sort.range().holds(self.terms.range(exact)) {
                    return (exact, false);
                }
            }
            Pattern::Irregular => {}
        }
        let role = if sort == Sort::Phase { Role::Rising } else { Role::Derived };
        let value = self.terms.unknown(role, Spread::Launch, sort.range(), &self.turns());
        (value, true)
    }

    fn after_steps(&mut self, first: Term, step: Term, count: Term) -> Term {
        let distance = self.terms.multiply(step, count);
        self.terms.add(first, distance)
    }

    fn fact(&mut self, holds: Term, about: &[Term], standing: Standing) -> Fact {
        Fact { holds, subjects: about.iter().filter_map(|&term| self.terms.symbol_of(term)).collect(), standing }
    }

    /// The facts as they are in another turn, under a condition.
    fn moved(&mut self, facts: &[Fact], (from, to): (Term, Term), condition: Term) -> Vec<Fact> {
        let mut rewriter = Rewriter::replacing(&self.terms, [(from, to)]);
        let moved = |fact: &Fact| {
            let holds = rewriter.rewrite(&mut self.terms, fact.holds);
            Fact { holds: self.terms.implies(condition, holds), ..fact.clone() }
        };
        facts.iter().map(moved).filter(|fact| fact.holds != Term::TRUE).collect()
    }

    /// Fills in the link at the head of the turn, and adds the one that follows the loop.
    fn state_facts(&mut self, turn: &Turn, head: usize, invariants: Vec<Term>) {
        let &Turn { number, count, goes_on, entry, .. } = turn;
        let mut each: Vec<Fact> = turn.open.iter().flat_map(|open| self.facts_of(open, turn)).collect();
        for invariant in invariants {
            let (guess, subjects) = (self.guess_invariant(invariant, turn), self.terms.symbols_in(&[invariant]));
            self.trace.guesses[guess].is_stated = true;
            each.push(Fact { holds: invariant, subjects, standing: Standing::Guessed(guess) });
        }
        let (previous, is_later) = (self.terms.plus(number, -1), self.terms.less(Term::ZERO, number));
        let went_on = [self.fact(goes_on, &[number, count], Standing::Certain)];
        let (is_before_last, stops) = (self.terms.less(number, count), self.terms.not(goes_on));
        let is_counted = [self.terms.at_most(number, count), self.terms.choose(is_before_last, goes_on, stops)];
        let is_counted = self.terms.all(is_counted);
        let mut facts = self.moved(&[&each[..], &went_on].concat(), (number, previous), is_later);
        facts.extend(self.moved(&went_on, (number, Term::ZERO), is_later));
        facts.extend(each.into_iter().chain([self.fact(is_counted, &[number, count], Standing::Certain)]));
        let mut facts = self.moved(&facts, (number, number), entry.guard);
        self.trace.links[head].facts.clone_from(&facts);
        let within = std::iter::successors(Some(self.known), |&link| self.trace.links[link].parent);
        facts.extend(within.take_while(|&link| link != head).flat_map(|link| self.trace.links[link].facts.clone()));
        let after = self.moved(&facts, (number, count), Term::TRUE);
        self.known = entry.known;
        self.learn(after);
        let vague = turn
            .open
            .iter()
            .filter(|open| open.variable.pattern == Pattern::Irregular && open.variable.sort.is_integer());
        let variables = vague.filter_map(|open| self.terms.symbol_of(open.now)).collect();
        self.trace.vague_loops.push(VagueLoop { loc: entry.loc, variables });
    }

    fn facts_of(&mut self, open: &Open, turn: &Turn) -> Vec<Fact> {
        let &Open { variable: Variable { sort, first, pattern, .. }, now, next } = open;
        let following = self.terms.plus(turn.number, 1);
        let [at_start, afterwards] = [Term::ZERO, following]
            .map(|other| Rewriter::replacing(&self.terms, [(turn.number, other)]).rewrite(&mut self.terms, now));
        let mut known = vec![(self.terms.equal(at_start, first), Standing::Certain)];
        match (pattern, sort) {
            (Pattern::Steps(step), Sort::Value(ty, is_signed)) => {
                let (exact, moved) = (self.after_steps(first, step, turn.number), self.terms.add(now, step));
                let (wrapped, fits) =
                    (self.terms.wrap(exact, ty.bits(), is_signed), self.terms.lies_in(moved, sort.range()));
                let guess = self.guess(turn, [Term::TRUE, fits], turn.in_bounds);
                known.push((self.terms.equal(now, exact), Standing::Guessed(guess)));
                known.push((self.terms.equal(now, wrapped), Standing::Fallback(guess)));
            }
            (_, Sort::Value(ty, _)) if ty.is_float() => {}
            _ => {
                let is_passed_on = self.terms.equal(afterwards, next);
                known.push((self.terms.implies(turn.goes_on, is_passed_on), Standing::Certain));
                for invariant in if sort.is_integer() { self.likely_invariants(open, turn) } else { Vec::new() } {
                    known.push((invariant, Standing::Guessed(self.guess_invariant(invariant, turn))));
                }
            }
        }
        known.into_iter().map(|(holds, standing)| self.fact(holds, &[now], standing)).collect()
    }

    /// That it only rises or falls, keeps to a stride and a pace, and stays on one side of its fellows.
    fn likely_invariants(&mut self, &Open { variable, now, next }: &Open, turn: &Turn) -> Vec<Term> {
        let others = turn.open.iter().filter(|other| other.now != now && other.variable.sort == variable.sort);
        let fellows = others.take(MOST_RELATED).flat_map(|other| [other.now, other.variable.first]);
        let limits: Vec<Term> = fellows.chain([variable.first, Term::ZERO]).collect();
        let mut likely: Vec<Term> =
            limits.iter().flat_map(|&limit| [self.terms.at_most(now, limit), self.terms.at_most(limit, now)]).collect();
        let modulus = variable.sort.range().high - variable.sort.range().low + 1;
        let (plain, mut steps) = (self.terms.reduce(next, modulus), Vec::new());
        for branch in self.terms.reach(&[plain], &mut FxHashSet::default(), Node::branches) {
            let step = self.terms.subtract(branch, now);
            steps.extend((!self.terms.mentions(step, now)).then_some(step));
        }
        let distance = self.terms.subtract(now, variable.first);
        if let Some(fastest) =
            steps.iter().map(|&step| self.terms.range(step).high).max().filter(|&step| step < modulus / 4)
        {
            let furthest = self.terms.scale(turn.number, fastest);
            likely.push(self.terms.at_most(distance, furthest));
        }
        let strides = steps.iter().flat_map(|&step| <[i128; 2]>::from(self.terms.stride_of(step)));
        if let stride @ 2.. = strides.fold(0, common_factor) {
            let rest = self.terms.modulo(distance, stride);
            likely.push(self.terms.is_zero(rest));
        }
        likely.sort_unstable();
        likely.dedup();
        likely.retain(|&invariant| invariant != Term::TRUE && invariant != Term::FALSE);
        likely
    }

    fn guess_invariant(&mut self, invariant: Term, turn: &Turn) -> usize {
        let following = self.terms.plus(turn.number, 1);
        let at_entry = turn.open.iter().map(|open| (open.now, open.variable.first)).chain([(turn.number, Term::ZERO)]);
        let after_turn = turn.open.iter().map(|open| (open.now, open.next)).chain([(turn.number, following)]);
        let rewriters = [Rewriter::replacing(&self.terms, at_entry), Rewriter::replacing(&self.terms, after_turn)];
        let needed = rewriters.map(|mut rewriter| rewriter.rewrite(&mut self.terms, invariant));
        self.guess(turn, needed, Term::TRUE)
    }

    /// Takes what must hold on entry, and after each turn that another follows.
    fn guess(&mut self, turn: &Turn, needed: [Term; 2], in_bounds: Term) -> usize {
        let [at_entry, after_turn] = [(turn.entry, needed[0]), (turn.end, needed[1])]
            .map(|(point, holds)| Point { guard: self.terms.but_not(point.guard, holds), ..point });
        self.trace.guesses.push(Guess { at_entry, after_turn, in_bounds, is_stated: false });
        self.trace.guesses.len() - 1
    }
}
