//! Two accesses race if they overlap, and either their groups differ or no barrier has come between them.

use super::{Case, Concern, Progress, Prover};
use crate::terms::{Range, Rewriter, Role, Spread, Term, Twin};
use crate::trace::{Access, Area, Home};
use gridstep_ir::Reach;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::ControlFlow::Continue;

/// No offset wraps in so many, not even a pixel's.
const OFFSET_BITS: u32 = 120;

fn may_conflict(a: &Access, b: &Access, team: Spread) -> bool {
    let is_enough =
        |access: &Access| access.atomic.is_some_and(|reach| team != Spread::Launch || reach == Reach::Device);
    (a.writes || b.writes) && !(is_enough(a) && is_enough(b))
}

/// Leaves out each access that is just like an earlier one. An async copy is like no other, as waits order it too.
fn distinct_accesses(accesses: &[Access], members: &[usize], team: Spread) -> Vec<usize> {
    let mut seen = FxHashSet::default();
    let is_distinct = |&index: &usize| {
        let Access { at, object, offset, length, writes, atomic, phases, is_async, ref values, .. } = accesses[index];
        let phases = Some(phases).filter(|_| team == Spread::Group);
        is_async || seen.insert((at.guard, at.known, (object, offset, length), writes, atomic, phases, values))
    };
    members.iter().copied().filter(is_distinct).collect()
}

pub(super) fn twin_in(team: Spread) -> Rewriter {
    Rewriter::for_twin(Twin { team, is_in_step: false })
}

impl Prover<'_> {
    pub(super) fn check_races(&mut self) -> Progress {
        let (trace, mut areas) = (self.trace, BTreeMap::<(Home, Area), Vec<usize>>::new());
        for (index, access) in trace.accesses.iter().enumerate() {
            let object = &trace.objects[access.object];
            if trace.written.contains(&object.area) {
                areas.entry((object.home.min(Home::Global), object.area)).or_default().push(index);
            }
        }
        let mut sides = FxHashMap::default();
        for team in [Spread::Group, Spread::Launch] {
            for (_, members) in areas.iter().filter(|((home, _), _)| team == Spread::Group || *home != Home::Local) {
                self.check_area(members, team, &mut sides)?;
            }
        }
        Continue(())
    }

    /// `sides` has the formulas that the work-item makes each access, as far as they have been needed.
    fn check_area(&mut self, members: &[usize], team: Spread, sides: &mut FxHashMap<usize, Term>) -> Progress {
        let (trace, mut twin) = (self.trace, twin_in(team));
        let own = if team == Spread::Group { trace.ids.local } else { trace.ids.group };
        let other = twin.each(&mut self.terms, &own);
        let are_one = self.terms.all_equal(&own, &other);
        if are_one == Term::TRUE
            && (team == Spread::Launch || members.iter().all(|&index| !trace.accesses[index].is_async))
        {
            return Continue(());
        }
        let mut steps_away = self.steps_away(&own, &other);
        let distinct = distinct_accesses(&trace.accesses, members, team);
        for (place, &later) in distinct.iter().enumerate() {
            self.keep_time()?;
            for &earlier in &distinct[..=place] {
                let [a, b] = [earlier, later].map(|index| &trace.accesses[index]);
                let collide = if may_conflict(a, b, team) { self.collide(a, b, team, &mut twin) } else { Term::FALSE };
                let may_be_one = team == Spread::Group && (a.is_async || b.is_async);
                let is_apart = |step: &mut Rewriter| step.rewrite(&mut self.terms, collide) == Term::FALSE;
                if collide == Term::FALSE || (!may_be_one && steps_away.iter_mut().all(is_apart)) {
                    continue;
                }
                let [own, other] = [earlier, later]
                    .map(|index| *sides.entry(index).or_insert_with(|| self.makes(&trace.accesses[index], &[])));
                let are_two = if may_be_one { Term::TRUE } else { self.terms.not(are_one) };
                let parts = [own, twin.rewrite(&mut self.terms, other), collide, are_two];
                let concern = Concern::Race { accesses: [earlier, later], team };
                let formula = self.terms.all(parts);
                self.submit(Case { formula, concern, locs: vec![b.at.loc, a.at.loc] })?;
            }
        }
        Continue(())
    }

    /// For each way in which the twin's ids can differ, puts it so many steps up or down one axis. The ranges of the
    /// terms then show that most accesses lie apart.
    fn steps_away(&mut self, own: &[Term], other: &[Term]) -> Vec<Rewriter> {
        let mut rewriters = Vec::new();
        for (&own, &other) in own.iter().zip(other).filter(|(own, other)| own != other) {
            let steps = self.terms.unknown(Role::Id, Spread::Item, Range::new(1, self.terms.range(own).high), &[]);
            for sign in [1, -1] {
                let place = self.terms.sum([(own, 1), (steps, sign)], 0);
                rewriters.push(Rewriter::replacing(&self.terms, [(other, place)]));
            }
        }
        rewriters
    }

    fn makes(&mut self, access: &Access, more: &[Term]) -> Term {
        let reaches = self.reaches(
            access.at,
            &[&[access.offset, access.length][..], &access.phases.terms(), &access.turns, more].concat(),
        );
        self.terms.all([reaches, access.is_inside])
    }

    pub(super) fn are_unordered(&mut self, a: &Access, b: &Access, twin: &mut Rewriter) -> Term {
        if a.is_async || b.is_async {
            return self.meets_copy(a, b, twin);
        }
        let own = [a.phases.group, a.phases.sub_group, self.trace.ids.sub_group];
        let other = twin.each(&mut self.terms, &[b.phases.group, b.phases.sub_group, self.trace.ids.sub_group]);
        let [in_group, in_sub_group, are_neighbours] =
            [0, 1, 2].map(|index| self.terms.equal(own[index], other[index]));
        let as_neighbours = self.terms.implies(are_neighbours, in_sub_group);
        self.terms.all([in_group, as_neighbours])
    }

    /// A copy is in flight from the last barrier before it until the next wait.
    fn meets_copy(&mut self, a: &Access, b: &Access, twin: &mut Rewriter) -> Term {
        let (own, other) = (a.phases, b.phases.map(|phase| twin.rewrite(&mut self.terms, phase)));
        if a.is_async && b.is_async {
            let turns = twin.each(&mut self.terms, &b.turns);
            let is_itself = if std::ptr::eq(a, b) { self.terms.all_equal(&a.turns, &turns) } else { Term::FALSE };
            let fly_together = self.terms.equal(own.waits, other.waits);
            return self.terms.but_not(fly_together, is_itself);
        }
        let (copy, access) = if a.is_async { (own, other) } else { (other, own) };
        let during = [self.terms.at_most(copy.group, access.group), self.terms.at_most(access.waits, copy.waits)];
        self.terms.all(during)
    }

    fn collide(&mut self, a: &Access, b: &Access, team: Spread, twin: &mut Rewriter) -> Term {
        let are_unordered = if team == Spread::Group { self.are_unordered(a, b, twin) } else { Term::TRUE };
        if are_unordered == Term::FALSE {
            return Term::FALSE;
        }
        let [offset, length] = [b.offset, b.length].map(|term| twin.rewrite(&mut self.terms, term));
        let (gap, terms) = (self.terms.subtract(a.offset, offset), &mut self.terms);
        let overlap = match terms.as_number(a.length).zip(terms.as_number(length)) {
            Some((own, other)) => terms.lies_in(gap, Range::new(1 - own, other - 1)),
            None => {
                let end = terms.add(gap, a.length);
                let sides = [terms.less(gap, length), terms.less(Term::ZERO, end)];
                terms.all(sides)
            }
        };
        terms.all([are_unordered, overlap])
    }

    /// Takes two stores whose parts have the same widths.
    fn write_one_value(&mut self, a: &Access, b: &Access, twin: &mut Rewriter) -> Term {
        let values = a.values.iter().zip(&b.values).map(|(&(own, bits), &(other, _))| (own, other, bits));
        let mut sameness = Vec::new();
        for (own, other, bits) in values.chain([(a.offset, b.offset, OFFSET_BITS)]) {
            let other = twin.rewrite(&mut self.terms, other);
            let gap = self.terms.subtract(own, other);
            let gap = self.terms.wrap(gap, bits, true);
            sameness.push(self.terms.is_zero(gap));
        }
        self.terms.all(sameness)
    }

    /// Adds what few races need, and would slow the others. Tells whether there was any.
    pub(super) fn refine(&mut self, case: &mut Case) -> bool {
        let Concern::Race { accesses, team } = case.concern else { return false };
        let ([a, b], mut twin) = (accesses.map(|index| &self.trace.accesses[index]), twin_in(team));
        let mut parts = vec![case.formula];
        let widths = |access: &Access| access.values.iter().map(|value| value.1).collect::<Vec<_>>();
        if !self.task.strict_races && !a.values.is_empty() && widths(a) == widths(b) {
            let write_one_value = self.write_one_value(a, b, &mut twin);
            let [own, other] =
                [a, b].map(|access| self.makes(access, &access.values.iter().map(|value| value.0).collect::<Vec<_>>()));
            parts.extend([own, twin.rewrite(&mut self.terms, other), self.terms.not(write_one_value)]);
        }
        parts.push(self.tickets_differ(case.formula, team, &mut twin));
        let refined = self.terms.all(parts);
        std::mem::replace(&mut case.formula, refined) != refined
    }
}
