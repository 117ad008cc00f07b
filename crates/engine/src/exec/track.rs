//! Enters accesses to shared memory in the race shadows, and collects the suspects that come back.

use super::Cursor;
use super::target::{Place, Target};
use crate::code::Site;
use crate::lanes::{self, LANES, Mask, Offsets, mask_where, simd};
use crate::launch::{Region, Stop};
use crate::memory::{CHUNK, Storage};
use crate::race::{Access, AccessKind, Judge, Realm, Record, Run};
use gridstep_ir::Mode;
use std::sync::Arc;

simd! {
    /// The lanes whose offset is `stride` past that of the lane before.
    fn followers(offsets: &[u32; LANES], stride: u32) -> Mask {
        let mut before = [0; LANES];
        before[1..].copy_from_slice(&offsets[..LANES - 1]);
        mask_where(|lane| offsets[lane].wrapping_sub(before[lane]) == stride)
    }
}

/// The stride of the stretches of lanes that are evenly spaced, and the lanes that follow another in one.
#[inline(always)]
fn find_runs(mask: Mask, offsets: Offsets, len: u32) -> (u32, Mask) {
    let Offsets::Each(spread) = offsets else { return (len, 0) };
    let first = lanes::first(mask);
    let distance = spread.lanes[(first + 1) % LANES].wrapping_sub(spread.lanes[first]);
    let stride = if (len..=CHUNK as u32).contains(&distance) { distance } else { len };
    let following = match stride {
        _ if u64::from(stride) > CHUNK => 0,
        _ if stride == spread.stride => Mask::MAX,
        _ => followers(&spread.lanes, stride),
    };
    (stride, following & mask & mask << 1)
}

impl<'w> Cursor<'_, 'w> {
    #[inline(always)]
    fn judge_for(&self, kind: AccessKind, realm: Realm) -> Judge<'w> {
        let (layout, is_parallel) = (self.plan.layout, realm == Realm::Global && self.worker.attempt.is_parallel);
        let tables = &self.plan.code.tables;
        let atomic_sites =
            (is_parallel || (realm == Realm::Global && tables.has_narrow_atomics)).then_some(&tables.sites[..]);
        Judge { layout, kind, settled: self.group.order.settled(layout, realm), atomic_sites, is_parallel }
    }

    /// Whether a load or store can hand off, and whether it counts as atomic.
    #[inline(always)]
    pub(super) fn atomicity(&self, mode: Mode, target: &Target) -> (bool, bool) {
        let is_tolerant = !self.plan.launch.settings.strict_races;
        match mode {
            Mode::Atomic(_) => (true, true),
            Mode::Volatile if matches!(target.place, Place::Global(..)) => (true, is_tolerant),
            _ => (false, mode == Mode::Seed && is_tolerant),
        }
    }

    #[inline(always)]
    pub(super) fn record_of(&self, site: Site, lane: usize) -> Record {
        self.plan.layout.pack(self.group.position, self.group.order.time, self.wave.first_item + lane as u32, site)
    }

    /// Of lanes that do the very same, two stand for all, unless hand-offs can tell them apart.
    #[inline(always)]
    pub(super) fn representatives(&mut self, mask: Mask, are_alike: bool) -> Mask {
        let stand_for_all = are_alike && !self.plan.code.tables.can_acquire;
        self.worker.represented = if stand_for_all { mask } else { 0 };
        if stand_for_all { 1 << lanes::first(mask) | 1 << lanes::last(mask) } else { mask }
    }

    /// Records an access to the spans past each offset, and collects its suspects. False if it must not be made.
    #[inline(always)]
    pub(super) fn track(
        &mut self,
        site: Site,
        kind: AccessKind,
        target: &Target<'w>,
        (mask, offsets): (Mask, Offsets),
        spans: &[(u32, u32)],
    ) -> bool {
        self.wave.in_step = 0;
        match target.place {
            Place::Local if self.group.is_sampled => {
                let record = self.record_of(site, 0);
                for &(distance, len) in spans {
                    let access = Access { kind, record, first_item: self.wave.first_item, mask, distance, len };
                    if !self.group.shadow.clear_at_a_glance(access, offsets) {
                        let judge = self.judge_for(kind, Realm::Local);
                        self.group.shadow.record(&judge, access, offsets, &mut self.worker.suspects);
                    }
                }
                true
            }
            Place::Global(region, storage) => {
                let Some(is_watched) = self.admit(site, kind, region) else { return false };
                if is_watched || self.worker.touched.wants(kind) {
                    self.track_runs(site, kind, (region, storage, is_watched), (mask, offsets), spans);
                }
                true
            }
            _ => true,
        }
    }

    /// The same for one stretch of any length.
    pub(super) fn track_one(
        &mut self,
        record: Record,
        kind: AccessKind,
        target: &Target<'w>,
        offset: u64,
        size: u64,
    ) -> bool {
        (self.worker.represented, self.wave.in_step) = (0, 0);
        let (judge, site) = (self.judge_for(kind, target.realm()), self.plan.layout.site(record));
        match target.place {
            Place::Local if self.group.is_sampled => {
                self.group.shadow.record_one(&judge, record, offset, size as u32, &mut self.worker.suspects)
            }
            Place::Global(region, storage) => {
                let Some(is_watched) = self.admit(site, kind, region) else { return false };
                for start in (offset..offset + size).step_by(1 << 30) {
                    let run = Run::single(record, start, (offset + size - start).min(1 << 30) as u32);
                    self.enter_run(&judge, (region, storage, is_watched), run);
                }
            }
            _ => {}
        }
        true
    }

    /// Atomics are recorded in every group, since they show that groups must run in order.
    #[inline(always)]
    fn records(&self, kind: AccessKind) -> bool {
        self.group.is_sampled || kind.is_atomic()
    }

    /// Whether the access has to be recorded in the region's shadow. None if the attempt has to start over first.
    #[inline(always)]
    fn admit(&mut self, site: Site, kind: AccessKind, region: &Region) -> Option<bool> {
        if kind != AccessKind::Write {
            self.group.reads += 1;
            self.wave.last_read = Some((site, region.object.address));
        }
        if !kind.writes() {
            return Some(self.records(kind) && region.watch.tracks_reads());
        }
        if !region.watch.allows_writes() {
            self.halt(Stop::ReadsUnrecorded(Some(region.object.address)));
            return None;
        }
        Some(true)
    }

    fn track_runs(
        &mut self,
        site: Site,
        kind: AccessKind,
        (region, storage, is_watched): (&Region, &Arc<Storage>, bool),
        (mask, offsets): (Mask, Offsets),
        spans: &[(u32, u32)],
    ) {
        let judge = self.judge_for(kind, Realm::Global);
        for &(distance, len) in spans {
            let (stride, following) = find_runs(mask, offsets, len);
            let is_scattered = following.count_ones() < mask.count_ones() / 2;
            let mut is_unrecorded = is_watched;
            if let (Offsets::Each(spread), true) = (offsets, is_scattered && is_watched && self.records(kind)) {
                let (record, first_item, worker) = (self.record_of(site, 0), self.wave.first_item, &mut *self.worker);
                let access = Access { kind, record, first_item, mask, distance, len };
                let save = |chunk| worker.undo.save(storage, chunk);
                region.watch.record_each(&judge, (&access, spread), save, &mut worker.suspects);
                is_unrecorded = false;
            }
            for lane in lanes::each(mask & !following) {
                if !is_unrecorded && !self.worker.touched.wants(kind) {
                    break;
                }
                let start = offsets.of(lane) + u64::from(distance);
                let count = 1 + (following >> lane >> 1).trailing_ones();
                let run = Run { record: self.record_of(site, lane), start, stride, len, count };
                self.enter_run(&judge, (region, storage, is_unrecorded), run);
            }
        }
    }

    #[inline(always)]
    fn enter_run(&mut self, judge: &Judge, (region, storage, is_watched): (&Region, &Arc<Storage>, bool), run: Run) {
        let (is_recorded, worker) = (self.records(judge.kind), &mut *self.worker);
        let save = |chunk| worker.undo.save(storage, chunk);
        match (is_watched, is_recorded) {
            (true, true) => region.watch.record(judge, run, save, &mut worker.suspects),
            (true, false) => region.watch.save_only(run, save),
            (false, _) => {}
        }
        if worker.touched.wants(judge.kind) {
            worker.touched.add(region.index, judge.layout.site(run.record), judge.kind, &run);
        }
    }
}
