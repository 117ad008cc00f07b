//! Judges the suspects that the race shadows find, and notes the hand-offs that can clear them.

use super::Cursor;
use super::target::{Place, Target};
use crate::code::Site;
use crate::fault::{Detail, Race};
use crate::lanes::LANES;
use crate::launch::Stop;
use crate::race::{AccessKind, Realm, Suspect};
use gridstep_ir::Reach;
use std::sync::atomic::Ordering;

impl Cursor<'_, '_> {
    #[inline(always)]
    pub(super) fn judge_suspects(&mut self, site: Site, kind: AccessKind, target: &Target) {
        if !self.worker.suspects.is_empty() {
            let mut suspects = std::mem::take(&mut self.worker.suspects);
            suspects.drain(..).for_each(|suspect| self.judge(site, kind, target, &suspect, false));
            self.worker.suspects = suspects;
        }
    }

    /// Reports a race, unless something orders the two accesses after all or they are of a tolerated sort.
    pub(super) fn judge(
        &mut self,
        site: Site,
        kind: AccessKind,
        target: &Target,
        suspect: &Suspect,
        is_unchanged: bool,
    ) {
        let (layout, attempt) = (self.plan.layout, self.worker.attempt);
        let Suspect { earlier, earlier_kind, later, offset, len } = *suspect;
        let is_same_group = layout.same_group(earlier, later);
        if !is_same_group {
            attempt.groups_met.store(true, Ordering::Relaxed);
            if attempt.is_parallel {
                return self.halt(Stop::GroupsCommunicate);
            }
        }
        let item = if layout.is_copy(later) { self.group.copies.issuer } else { layout.item(later) };
        let writes_same_value = is_unchanged && earlier_kind.writes();
        let reaches = |site: Site| is_same_group || self.plan.code.tables.sites[site as usize].reach == Reach::Device;
        if (earlier_kind.is_atomic() && kind.is_atomic() && reaches(site) && reaches(layout.site(earlier)))
            || (writes_same_value && !self.plan.launch.settings.strict_races)
            || self.comes_after(item, target, suspect)
        {
            return;
        }
        let crossed_barrier =
            is_same_group && !layout.is_copy(earlier) && layout.time(earlier) < self.group.last_barrier;
        let (object, address) = (target.object, target.base.wrapping_add(offset));
        let race = Race {
            earlier,
            earlier_kind,
            later,
            later_kind: kind,
            object,
            address,
            size: len,
            crossed_barrier,
            writes_same_value,
            are_neighbours: is_same_group && (layout.item(earlier) ^ item) < self.plan.sub_group_size as u32,
        };
        for mask in [1 << (item as usize % LANES), std::mem::take(&mut self.worker.represented)] {
            if mask != 0 {
                self.fault(self.loc_of(site), mask, Detail::Race(race));
            }
        }
    }

    /// Whether the work-item has waited for the earlier access, or been handed it.
    #[inline]
    fn comes_after(&mut self, item: u32, target: &Target, suspect: &Suspect) -> bool {
        let (layout, earlier) = (self.plan.layout, suspect.earlier);
        if layout.is_copy(earlier) && layout.same_group(earlier, suspect.later) {
            return self.group.copies.is_awaited(layout.time(earlier), item);
        }
        let atomic_at = suspect.earlier_kind.is_atomic().then(|| meeting_place(target, suspect.offset));
        self.group.order.was_handed(item, (earlier, atomic_at), layout, target.realm(), &mut self.worker.handoffs)
    }

    pub(super) fn acquire(&mut self, target: &Target, lane: usize, offset: u64) {
        let (item, address) = (self.wave.first_item + lane as u32, meeting_place(target, offset));
        self.group.order.acquire(item, target.realm(), address, &mut self.worker.handoffs);
    }

    pub(super) fn release(&mut self, site: Site, target: &Target, lane: usize, (offset, size): (u64, u32)) {
        if self.plan.code.tables.can_acquire {
            let (item, address) = (self.wave.first_item + lane as u32, meeting_place(target, offset));
            let reach = if target.realm() == Realm::Local {
                Reach::Group
            } else {
                self.plan.code.tables.sites[site as usize].reach
            };
            self.group.order.release(item, reach, (address, size), &mut self.worker.handoffs);
        }
    }
}

/// The same for a byte, through whichever sub-buffer it is reached.
fn meeting_place(target: &Target, offset: u64) -> u64 {
    if let Place::Global(_, storage) = target.place { storage.host_address(offset).addr() as u64 } else { offset }
}
