//! Atomic additions to one counter hand out numbers that differ, as when work-items append to a list.

use super::{FIRST_TRY, Prover};
use crate::terms::{Range, Rewriter, Spread, Term};
use crate::trace::{Access, Home};

impl Prover<'_> {
    /// Whether all that the launch's atomics do to this access's counter is add, and too little to go full circle.
    fn is_ticket_counter(&mut self, counter: &Access) -> bool {
        let (trace, mut additions) = (self.trace, Vec::new());
        let area = |access: &Access| trace.objects[access.object].area;
        let bytes = |access: &Access| {
            self.terms.range(access.offset).plus(Range::new(0, self.terms.range(access.length).high - 1))
        };
        for other in
            trace.accesses.iter().filter(|other| other.writes && other.atomic.is_some() && area(other) == area(counter))
        {
            match (other.addition, bytes(counter), bytes(other)) {
                (_, own, theirs) if own.high < theirs.low || theirs.high < own.low => {}
                (Some((_, amount)), ..) if other.length == counter.length => {
                    additions.push((other, self.terms.range(amount).high))
                }
                _ => return false,
            }
        }
        let each: i128 = additions.iter().map(|&(_, most)| most).sum();
        let in_one_turn = self.task.setting.global.iter().fold(each, |most, &size| most.saturating_mul(size.into()));
        let largest = (1 << (8 * self.terms.as_number(counter.length).unwrap_or(0))) - 1;
        let most_turns = self.terms.number(largest / in_one_turn.max(1));
        most_turns != Term::ZERO
            && additions.into_iter().all(|(access, _)| match access.turns[..] {
                [] => true,
                [turn] => {
                    let is_late = [self.reaches(access.at, &[turn]), self.terms.at_most(most_turns, turn)];
                    let is_late = self.terms.all(is_late);
                    self.solver.rules_out(&mut self.terms, is_late, FIRST_TRY)
                }
                _ => false,
            })
    }

    /// Additions to one counter give stretches of numbers that lie apart. A plain write between them would be a race.
    pub(super) fn tickets_differ(&mut self, formula: Term, team: Spread, twin: &mut Rewriter) -> Term {
        let (trace, present, mut lemmas) = (self.trace, self.terms.within(&[formula]), Vec::new());
        let additions = || trace.accesses.iter().filter_map(|access| Some((access, access.addition?)));
        for (a, (ticket, amount)) in additions().filter(|(_, (ticket, _))| present.contains(ticket)) {
            let counter = &trace.objects[a.object];
            if (counter.home == Home::Local && team == Spread::Launch) || !self.is_ticket_counter(a) {
                continue;
            }
            let is_reset = trace.accesses.iter().any(|other| {
                other.writes && other.atomic.is_none() && trace.objects[other.object].area == counter.area
            });
            for (b, (own, size)) in
                additions().filter(|(b, _)| trace.objects[b.object].area == counter.area && b.length == a.length)
            {
                let [guard, is_inside, offset, other, size] =
                    [b.at.guard, b.is_inside, b.offset, own, size].map(|term| twin.rewrite(&mut self.terms, term));
                if !present.contains(&other) {
                    continue;
                }
                let mut premises = vec![a.at.guard, a.is_inside, guard, is_inside, self.terms.equal(a.offset, offset)];
                premises.extend((is_reset && team == Spread::Group).then(|| self.are_unordered(a, b, twin)));
                let (modulus, terms) = (1 << (8 * self.terms.as_number(a.length).unwrap_or(0)), &mut self.terms);
                let gap = terms.subtract(other, ticket);
                let ahead = terms.modulo(gap, modulus);
                let behind = terms.sum([(ahead, -1)], modulus);
                let apart = [terms.at_most(amount, ahead), terms.at_most(size, behind)];
                // An addition of nothing may give the very number that the next gives.
                let adds = [amount, size].map(|amount| terms.is_set(amount));
                let (premise, conclusion) = (terms.all(premises.into_iter().chain(adds)), terms.all(apart));
                lemmas.push(terms.implies(premise, conclusion));
            }
        }
        self.terms.all(lemmas)
    }
}
