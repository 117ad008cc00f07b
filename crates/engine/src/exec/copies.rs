//! Copies that a group makes in the background.
//!
//! The first work-item to ask for a copy makes it at once. It counts as in flight for each work-item until that has
//! waited for it.

use super::bounds::Request;
use super::bulk::Content;
use super::group::GroupState;
use super::log::Items;
use super::target::Datum;
use super::{Cursor, Worker, wave};
use crate::code::{Other, Site};
use crate::fault::{Absence, Detail, Divergence, Purpose, Trail};
use crate::lanes::{self, LANES};
use crate::launch::Plan;
use crate::memory::Provenance;

#[derive(Clone, Default)]
pub(super) struct Copies {
    all: Vec<BackgroundCopy>,
    /// For each work-item, how many it has asked for.
    asked: Vec<u32>,
    /// All copies before this one have been waited for by everyone.
    landed: usize,
    /// The work-item that is making a copy now.
    pub issuer: u32,
}

#[derive(Clone)]
struct BackgroundCopy {
    /// One more than the number of the first copy with this event.
    event: u64,
    arguments: [u64; 5],
    waiters: Items,
    issuer: u32,
    trail: Trail,
}

impl Copies {
    pub fn is_awaited(&self, copy: u64, item: u32) -> bool {
        (copy as usize) < self.landed || self.all.get(copy as usize).is_none_or(|copy| copy.waiters.contains(item))
    }

    fn wait(&mut self, first_item: u32, lane: usize, event: u64) {
        let asked = self.asked.get(first_item as usize + lane).copied().unwrap_or(0);
        let candidates =
            self.all.iter_mut().take(asked as usize).skip(self.landed.max(event.saturating_sub(1) as usize));
        candidates.filter(|copy| copy.event == event).for_each(|copy| copy.waiters.add(first_item, 1 << lane));
    }

    /// Asked at a barrier, which passes one work-item's wait on to all.
    pub fn are_in_flight(&mut self) -> bool {
        self.landed += self.all[self.landed..].iter().take_while(|copy| copy.waiters.len() != 0).count();
        self.landed < self.all.len()
    }
}

fn disagreement(arrived: u64, absent: u32) -> Divergence {
    Divergence { arrived, expected: 0, team: gridstep_ir::Team::Group, absent, reason: Absence::CopiesOtherwise }
}

impl GroupState {
    /// At the end of a group, every work-item must have asked for every copy.
    pub(super) fn check_copies_were_shared(&mut self, worker: &Worker) {
        let asked = &self.copies.asked;
        if let Some((absent, &count)) = asked.iter().enumerate().min_by_key(|&(_, count)| count)
            && let Some(copy) = self.copies.all.get(count as usize)
        {
            let arrived = asked.iter().filter(|&&other| other > count).count() as u64;
            let divergence = disagreement(arrived, absent as u32);
            let (issuer, trail) = (copy.issuer, copy.trail.clone());
            self.diverge_at_copy(worker.attempt.plan, issuer, &trail, divergence);
        }
    }

    fn diverge_at_copy(&mut self, plan: &Plan, issuer: u32, trail: &Trail, divergence: Divergence) {
        let lane = issuer % LANES as u32;
        self.log.diverge(plan, self.position, &[(issuer - lane, 1 << lane)], trail, &Detail::Divergence(divergence));
    }
}

impl Cursor<'_, '_> {
    /// Whether the copy that this lane asks for next has yet to be made.
    pub(super) fn is_first_to_copy(&self, lane: usize) -> bool {
        let Copies { all, asked, .. } = &self.group.copies;
        asked.get(self.wave.first_item as usize + lane).copied().unwrap_or(0) as usize == all.len()
    }

    pub(super) fn copy_in_background(&mut self, step: &Other, site: Site, element: u32) {
        let &[to, _, from, _, count, to_stride, from_stride, event] = &step.args[..] else { return };
        for operand in [count, to_stride, from_stride, event] {
            self.require_defined(operand, self.regs.undefined(operand), step.loc, Purpose::Address);
        }
        self.group.copies.asked.resize(self.plan.shapes[self.group.shape].size as usize, 0);
        let mut events = [0; LANES];
        for lane in lanes::each(self.regs.mask) {
            let (item, copies) = (self.wave.first_item + lane as u32, &mut self.group.copies);
            let arguments = [to, from, count, to_stride, from_stride].map(|operand| self.regs.get(operand, lane));
            let number = copies.asked[item as usize] as usize;
            copies.asked[item as usize] += 1;
            if number == copies.all.len() {
                let event = Some(self.regs.get(event, lane)).filter(|&event| event != 0).unwrap_or(number as u64 + 1);
                let trail = wave::trail(self.plan.code, step.loc, self.callers);
                copies.all.push(BackgroundCopy { event, arguments, waiters: Items::default(), issuer: item, trail });
                copies.issuer = item;
                self.make_copy(step, (site, element), lane, number as u64);
            }
            let copy = &self.group.copies.all[number];
            events[lane] = copy.event;
            if copy.arguments != arguments {
                let (issuer, trail) = (copy.issuer, copy.trail.clone());
                self.group.diverge_at_copy(self.plan, issuer, &trail, disagreement(1, item));
            }
        }
        self.regs.set_each(step.results[0], |_, lane| events[lane]);
    }

    fn make_copy(&mut self, step: &Other, (site, element): (Site, u32), lane: usize, number: u64) {
        let [_, to_provenance, _, from_provenance, count, to_stride, from_stride] =
            std::array::from_fn(|index| self.regs.get(step.args[index], lane));
        let (record, element) = (self.plan.layout.pack_copy(self.group.position, number, site), u64::from(element));
        let is_dense = to_stride == 1 && from_stride == 1;
        let (count, size) = if is_dense { (count.min(1), count.saturating_mul(element)) } else { (count, element) };
        let request = Request::read(site, size, element as u32);
        for index in 0..count {
            let at = |start: Datum, stride: u64| Datum {
                bits: start.bits.wrapping_add(index.wrapping_mul(stride).wrapping_mul(element)),
                ..start
            };
            let (to, from) =
                (at(self.datum(step.args[0], lane), to_stride), at(self.datum(step.args[2], lane), from_stride));
            let source = self.reach_one(lane, from, Provenance(from_provenance), &request);
            let content = source.map(|(source, offset)| self.fetch(record, &source, lane, offset, size));
            let Some((target, offset)) = self.reach_one(lane, to, Provenance(to_provenance), &request.to_write())
            else {
                return;
            };
            self.deposit(record, &target, (lane, offset, size), &content.unwrap_or_else(Content::excused));
            if self.wave.doomed != 0 {
                return;
            }
        }
    }

    pub(super) fn wait_for_copies(&mut self, step: &Other, site: Site) {
        let &[events, provenance, count] = &step.args[..] else { return };
        self.require_defined(count, self.regs.undefined(count), step.loc, Purpose::Address);
        for lane in lanes::each(self.regs.mask & !self.regs.lanes_equal_to(count, 0)) {
            let request = Request::read(site, 8 * self.regs.get(count, lane), 8);
            let Some((list, start)) = self.reach_lane(lane, [events, provenance], &request) else { continue };
            for offset in (start..start + request.size).step_by(8) {
                let event = self.read(&list, lane, offset, 8, step.loc);
                if event.undefined != 0 {
                    self.use_undefined(step.loc, 1 << lane, event.origin, Purpose::Address);
                }
                self.group.copies.wait(self.wave.first_item, lane, event.bits);
            }
        }
    }
}
