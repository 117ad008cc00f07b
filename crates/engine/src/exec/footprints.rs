//! The bytes of global memory that each site touched, for telling whether two commands race.

use crate::code::Site;
use crate::launch::{Attempt, Footprint, Launch};
use crate::race::{AccessKind, Run};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The runs that are noted in case the footprints turn out to be needed after all.
const FREE_RUNS: u64 = 512;

pub(crate) struct Touched {
    runs_left: u64,
    needs_writes: bool,
    /// By region, site and kind.
    ranges: FxHashMap<(usize, Site, AccessKind), Vec<Range<u64>>>,
}

fn tidy(ranges: &mut Vec<Range<u64>>) {
    // Most are in order already, which this sort makes use of.
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
}

impl Touched {
    pub fn new(launch: &Launch) -> Self {
        let runs_left = if launch.needs_footprints { u64::MAX } else { FREE_RUNS };
        Self { runs_left, needs_writes: launch.needs_writes, ranges: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn wants(&self, kind: AccessKind) -> bool {
        self.runs_left != 0 || (self.needs_writes && kind.writes())
    }

    pub fn add(&mut self, region: usize, site: Site, kind: AccessKind, run: &Run) {
        self.runs_left = self.runs_left.saturating_sub(1);
        let ranges = self.ranges.entry((region, site, kind)).or_default();
        let (count, len) = if run.stride == run.len { (1, run.end() - run.start) } else { (run.count, run.len.into()) };
        for start in (0..count).map(|index| run.start + u64::from(index) * u64::from(run.stride)) {
            if let Some(last) = ranges.last_mut().filter(|last| (last.start..=last.end).contains(&start)) {
                last.end = last.end.max(start + len);
                continue;
            }
            if ranges.len() == ranges.capacity() {
                tidy(ranges);
                ranges.reserve(ranges.len());
            }
            ranges.push(start..start + len);
        }
    }

    pub fn footprints(workers: Vec<Self>, attempt: &Attempt) -> Vec<Footprint> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for ((region, site, kind), ranges) in workers.into_iter().flat_map(|touched| touched.ranges) {
            let Some(region) = attempt.region(region) else { continue };
            all.entry((site, kind.writes(), kind.is_atomic(), region.object.address)).or_default().extend(ranges);
        }
        let footprints = all.into_iter().filter_map(|((site, writes, is_atomic, address), mut ranges)| {
            tidy(&mut ranges);
            let storage = Arc::clone(attempt.region_at(address)?.object.storage.as_ref()?);
            Some(Footprint { storage, writes, is_atomic, ranges, site: attempt.plan.code.tables.loc_of(site).as_u32() })
        });
        footprints.collect()
    }
}
