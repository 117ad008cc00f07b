//! Meetings of the lanes of a sub-group, which all lie in one wave.
//!
//! Lanes that have come to the same meeting form a *party*. It goes on once all who are expected are in it.

use super::collectives;
use super::control::Running;
use super::group::GroupState;
use super::wave::{self, Frame, Split, Stack, Wave};
use super::{Cursor, Worker};
use crate::code::{Code, Rendezvous};
use crate::fault::{Absence, Detail, Divergence, Purpose, Trail};
use crate::lanes::{self, LANES, Mask};
use crate::launch::Plan;
use gridstep_ir::{Loc, Meeting, Team, Type};
use smallvec::SmallVec;

#[derive(Clone)]
pub(super) struct Party {
    pub mask: Mask,
    expected: Mask,
    token: u64,
    meeting: Meeting,
    ty: Type,
    pub trail: Trail,
    /// Where its first lanes go on.
    place: Stack,
}

impl Party {
    /// Lanes that name no members meet only those at the same place.
    #[inline]
    fn takes_in(&self, new: &Self) -> bool {
        (self.expected, self.token, self.meeting, self.ty) == (new.expected, new.token, new.meeting, new.ty)
            && (new.meeting.team != Team::Active || self.place == new.place)
    }
}

/// The lanes of the sub-group that holds this one.
fn team_of(plan: &Plan, lane: usize) -> Mask {
    lanes::span(lane - lane % plan.sub_group_size, plan.sub_group_size)
}

impl Cursor<'_, '_> {
    /// Sorts the split's lanes into parties.
    fn parties(&mut self, rendezvous: &Rendezvous, loc: Loc) -> SmallVec<[Party; 2]> {
        let &Rendezvous { meeting, ty, members, token, .. } = rendezvous;
        let (mut left, mut parties) = (self.regs.mask, SmallVec::new());
        let (plan, trail) = (self.plan, wave::trail(self.plan.code, loc, self.callers));
        let place: Stack =
            self.callers.iter().copied().chain([Frame { block: self.frame.block + 1, ..self.frame }]).collect();
        let party = |mask, expected, token| Party {
            mask,
            expected,
            token,
            meeting,
            ty,
            trail: trail.clone(),
            place: place.clone(),
        };
        if let Some(members) = members {
            self.require_defined(members, self.regs.undefined(members), loc, Purpose::Branch);
        }
        while left != 0 {
            let lane = lanes::first(left);
            let (team, key) = (team_of(plan, lane), members.or(token));
            let value = key.map_or(0, |key| self.regs.get(key, lane));
            let mut mask = left & team & key.map_or(Mask::MAX, |key| self.regs.lanes_equal_to(key, value));
            left &= !mask;
            let (expected, token) = match meeting.team {
                Team::Masked => (value << lanes::first(team) & team, 0),
                Team::Active | Team::Group | Team::SubGroup => (team, value),
            };
            let strangers = mask & !expected;
            if strangers != 0 {
                let absent = self.wave.first_item + lanes::first(strangers) as u32;
                let detail =
                    Divergence { arrived: 0, expected: 0, team: meeting.team, absent, reason: Absence::Unnamed(value) };
                let met = [(self.wave.first_item, strangers)];
                self.group.log.diverge(plan, self.group.position, &met, &trail, &Detail::Divergence(detail));
                parties.push(party(strangers, strangers, token));
                mask &= expected;
            }
            parties.extend((mask != 0).then(|| party(mask, expected, token)));
        }
        parties
    }
}

impl Wave {
    /// Brings the split to a meeting. Gives the next block if it can go on as it is.
    pub(super) fn gather(
        &mut self,
        worker: &mut Worker,
        group: &mut GroupState,
        split: &Running,
        (rendezvous, loc): (&Rendezvous, Loc),
    ) -> Option<u32> {
        let (code, next) = (worker.attempt.plan.code, split.frame.block + 1);
        for new in self.cursor(worker, group, split).parties(rendezvous, loc) {
            match self.parties.iter_mut().find(|party| party.takes_in(&new)) {
                Some(party) => party.mask |= new.mask,
                None => self.parties.push(new),
            }
        }
        let released = self.release_parties(worker, group, false);
        if released == split.mask {
            return Some(next);
        }
        let gathered = self.save_apart(code, split.mask, split.stack_at(next));
        self.gathered.push(gathered);
        self.resume(code, released);
        None
    }

    /// Lets parties go on that wait for lanes which will never come. Tells whether there were any.
    #[inline]
    pub(super) fn settle_parties(&mut self, worker: &mut Worker, group: &mut GroupState) -> bool {
        if self.parties.is_empty() {
            return false;
        }
        let mut released = self.release_parties(worker, group, false);
        if released == 0 && self.ready.is_empty() && self.resting.is_empty() {
            self.report_absence(worker.attempt.plan, group);
            released = self.release_parties(worker, group, true);
        }
        self.resume(worker.attempt.plan.code, released);
        released != 0
    }

    /// The lanes that a meeting has to wait for, if it expects them.
    fn eligible(&self, plan: &Plan) -> Mask {
        if plan.waits_for_exited { self.state.existing } else { self.state.alive }
    }

    fn release_parties(&mut self, worker: &mut Worker, group: &mut GroupState, is_forced: bool) -> Mask {
        let (plan, mut released) = (worker.attempt.plan, 0);
        let eligible = self.eligible(plan);
        // Lanes that poll may be waiting for the very ones that would wait for them.
        let movers = self.ready.iter().chain(if group.has_polled { &[] } else { &self.resting[..] });
        let is_complete = |party: &mut Party| match party.meeting.team {
            Team::Active => movers
                .clone()
                .all(|split| split.mask & party.expected == 0 || wave::compare(&split.stack, &party.place).is_ge()),
            _ => is_forced || party.expected & eligible & !party.mask == 0,
        };
        for party in self.parties.extract_if(.., is_complete) {
            let (team, state) = (team_of(plan, lanes::first(party.mask)), &mut self.state);
            if let Some(collective) = party.meeting.collective {
                let offers = &mut state.offers[lanes::first(team)..][..plan.sub_group_size];
                let members: SmallVec<[_; LANES]> = lanes::each(party.mask >> lanes::first(team)).collect();
                let absent = collectives::absent_origin(worker, party.trail[0], is_forced);
                collectives::combine((collective, party.ty), offers, &members, absent);
            }
            let (spaces, is_whole) = (party.meeting.spaces, team & eligible == party.mask);
            // Nothing new is ordered by a meeting that follows another.
            if (spaces.local || spaces.global) && party.mask & !state.in_step != 0 {
                let items = (state.first_item, party.mask);
                group.order.meet(items, (spaces, is_whole, plan.code.tables.can_acquire), &mut worker.handoffs);
                state.in_step |= if is_whole && spaces.local && spaces.global { party.mask } else { 0 };
            }
            released |= party.mask;
        }
        released
    }

    fn resume(&mut self, code: &Code, released: Mask) {
        for index in (0..self.gathered.len()).rev() {
            let split = &mut self.gathered[index];
            let leaving = match split.mask & released {
                0 => continue,
                mask if mask == split.mask => self.gathered.swap_remove(index),
                mask => {
                    split.mask &= !mask;
                    Split { mask, ..split.clone() }
                }
            };
            self.make_ready(code, leaving);
        }
    }

    #[cold]
    fn report_absence(&self, plan: &Plan, group: &mut GroupState) {
        let Some(party) = self.parties.iter().min_by(|a, b| wave::compare(&a.place, &b.place)) else { return };
        let (expected, first_item) = (party.expected & self.eligible(plan), self.state.first_item);
        let lane = lanes::first(expected & !party.mask);
        let elsewhere = self.parties.iter().map(|other| (other.mask, &other.trail));
        let mut elsewhere = elsewhere.chain(self.arrivals.iter().map(|arrival| (arrival.mask, &arrival.trail)));
        let reason = elsewhere
            .find(|(mask, _)| mask >> lane & 1 != 0)
            .map_or(Absence::Finished, |(_, trail)| Absence::WaitsAt(trail.clone()));
        let [arrived, expected] = [party.mask, expected].map(|mask| mask.count_ones().into());
        let detail =
            Divergence { arrived, expected, team: party.meeting.team, absent: first_item + lane as u32, reason };
        group.log.diverge(plan, group.position, &[(first_item, party.mask)], &party.trail, &Detail::Divergence(detail));
    }
}
