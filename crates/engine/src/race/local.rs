//! The shadow of a group's local memory.
//!
//! Most stretches between two barriers only read. So reads are merely listed until the first write, and the list is
//! dropped if a barrier comes first.

use super::cells::Cells;
use super::{AccessKind, Judge, Record, Suspect};
use crate::lanes::{self, LANES, Mask};

/// A longer list would fall out of the cache.
const MOST_LISTED: usize = 512;

#[derive(Clone)]
struct Reads {
    /// That of lane 0.
    record: Record,
    mask: Mask,
    len: u32,
    offsets: [u32; LANES],
}

#[derive(Clone)]
pub(crate) struct LocalShadow {
    cells: Cells,
    listed: Vec<Reads>,
    /// Whether the cells may hold a write that is not yet ordered before everything to come.
    has_writes: bool,
}

impl LocalShadow {
    pub fn new(size: u64) -> Self {
        Self { cells: Cells::new(size), listed: Vec::new(), has_writes: false }
    }

    /// Everything so far is ordered before what follows, except perhaps for copies in flight.
    pub fn settle(&mut self, copies_in_flight: bool) {
        self.listed.clear();
        self.has_writes = copies_in_flight;
    }

    /// Records that each lane of `mask` accesses `len` bytes, `distance` past its offset. `record` is lane 0's.
    #[inline(always)]
    pub fn record(
        &mut self,
        judge: &Judge,
        record: Record,
        (mask, offsets): (Mask, &[u64; LANES]),
        (distance, len): (u32, u32),
        suspects: &mut Vec<Suspect>,
    ) {
        if judge.kind == AccessKind::Read && !self.has_writes && self.listed.len() < MOST_LISTED {
            let offsets = std::array::from_fn(|lane| (offsets[lane] as u32).wrapping_add(distance));
            return self.listed.push(Reads { record, mask, len, offsets });
        }
        self.prepare(judge, suspects);
        let accesses = lanes::each(mask)
            .map(|lane| (judge.layout.further(record, lane as u64), offsets[lane] + u64::from(distance)));
        self.cells.record(judge, accesses, len, 0, suspects);
    }

    pub fn record_one(&mut self, judge: &Judge, record: Record, offset: u64, len: u32, suspects: &mut Vec<Suspect>) {
        self.prepare(judge, suspects);
        self.cells.record(judge, [(record, offset)].into_iter(), len, 0, suspects);
    }

    /// Before a write, enters the listed reads, which had no write to race with.
    fn prepare(&mut self, judge: &Judge, suspects: &mut Vec<Suspect>) {
        if !judge.kind.writes() {
            return;
        }
        self.has_writes = true;
        let (judge, known) = (Judge { kind: AccessKind::Read, ..*judge }, suspects.len());
        for reads in self.listed.drain(..) {
            let access = |lane: usize| (judge.layout.further(reads.record, lane as u64), reads.offsets[lane].into());
            self.cells.record(&judge, lanes::each(reads.mask).map(access), reads.len, 0, suspects);
        }
        suspects.truncate(known);
    }
}
