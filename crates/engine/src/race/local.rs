//! The shadow of a group's local memory.
//!
//! Exact cells are costly, and most stretches between two barriers can do without. So accesses are merely listed for as
//! long as they are all reads or all atomics, or else [`Claims`] finds no clash. The list is dropped at a barrier, and
//! entered in the cells if it comes to that.

use super::cells::Cells;
use super::claims::Claims;
use super::{Access, AccessKind, Judge, Record, Suspect};
use crate::lanes::{self, Mask, Offsets, Spread, simd};

/// Longer lists would fall out of the cache.
const MOST_LISTED: usize = 1 << 14;
const MOST_SPREADS: usize = 1 << 11;

#[derive(Clone, Copy)]
enum Listed {
    /// With the offset of the first lane that takes part.
    Regular {
        start: u32,
        stride: u32,
    },
    Spread(u32),
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Untouched,
    Reads,
    Atomics,
    Claimed,
    Exact,
}

#[derive(Clone)]
pub(crate) struct LocalShadow {
    stage: Stage,
    listed: Vec<(Access, Listed)>,
    spreads: Vec<Spread>,
    claims: Claims,
    cells: Cells,
}

impl Listed {
    fn with<R>(self, mask: Mask, spreads: &[Spread], visit: impl FnOnce(Offsets) -> R) -> R {
        match self {
            Self::Regular { start, stride: 0 } => visit(Offsets::Same(start.into())),
            Self::Regular { start, stride } => {
                let origin = start.wrapping_sub(stride * lanes::first(mask) as u32);
                let lanes = std::array::from_fn(|lane| origin.wrapping_add(stride * lane as u32));
                visit(Offsets::Each(&Spread { lanes, stride }))
            }
            Self::Spread(index) => visit(Offsets::Each(&spreads[index as usize])),
        }
    }
}

simd! {
    fn append(spreads: &mut Vec<Spread>, spread: &Spread) {
        spreads.extend_from_slice(std::slice::from_ref(spread));
    }
}

fn enter(cells: &mut Cells, judge: &Judge, access: &Access, offsets: Offsets, suspects: &mut Vec<Suspect>) {
    let minded = Cells::minded_by(judge);
    for lane in lanes::each(access.mask) {
        let (record, offset) = (judge.layout.further(access.record, lane as u64), offsets.of(lane));
        cells.record((judge, minded), (record, offset + u64::from(access.distance), access.len), 0, suspects);
    }
}

impl LocalShadow {
    pub fn new(size: u64) -> Self {
        let (listed, spreads) = Default::default();
        Self { stage: Stage::Untouched, listed, spreads, claims: Claims::new(size), cells: Cells::new(size) }
    }

    /// Everything so far is ordered before what follows, except perhaps for copies in flight.
    pub fn settle(&mut self, copies_in_flight: bool) {
        self.listed.clear();
        self.spreads.clear();
        self.stage = if copies_in_flight { Stage::Exact } else { Stage::Untouched };
    }

    /// Takes an access that has no suspects. If it gives false, the access must be recorded.
    #[inline(always)]
    pub fn clear_at_a_glance(&mut self, access: Access, offsets: Offsets) -> bool {
        match (self.stage, access.kind) {
            (Stage::Untouched | Stage::Reads, AccessKind::Read) => self.stage = Stage::Reads,
            (Stage::Untouched | Stage::Atomics, kind) if kind.is_atomic() => self.stage = Stage::Atomics,
            (Stage::Exact, _) => return false,
            _ if self.clashes(&access, offsets) => return false,
            _ => {}
        }
        let listed = match offsets {
            _ if self.listed.len() == MOST_LISTED => return false,
            Offsets::Each(spread) if spread.stride == 0 => {
                if self.spreads.len() == MOST_SPREADS {
                    return false;
                }
                append(&mut self.spreads, spread);
                Listed::Spread(self.spreads.len() as u32 - 1)
            }
            Offsets::Each(spread) => {
                Listed::Regular { start: spread.lanes[lanes::first(access.mask)], stride: spread.stride }
            }
            Offsets::Same(offset) => Listed::Regular { start: offset as u32, stride: 0 },
        };
        self.listed.push((access, listed));
        true
    }

    fn clashes(&mut self, access: &Access, offsets: Offsets) -> bool {
        if std::mem::replace(&mut self.stage, Stage::Claimed) != Stage::Claimed {
            self.claims.forget();
            for (earlier, listed) in &self.listed {
                listed.with(earlier.mask, &self.spreads, |offsets| self.claims.add(earlier, offsets));
            }
        }
        self.claims.add(access, offsets)
    }

    pub fn record(&mut self, judge: &Judge, access: Access, offsets: Offsets, suspects: &mut Vec<Suspect>) {
        self.become_exact(judge);
        enter(&mut self.cells, judge, &access, offsets, suspects);
    }

    pub fn record_one(&mut self, judge: &Judge, record: Record, offset: u64, len: u32, suspects: &mut Vec<Suspect>) {
        self.become_exact(judge);
        self.cells.record((judge, Cells::minded_by(judge)), (record, offset, len), 0, suspects);
    }

    fn become_exact(&mut self, judge: &Judge) {
        self.stage = Stage::Exact;
        for (access, listed) in self.listed.drain(..) {
            let (judge, cells) = (Judge { kind: access.kind, ..*judge }, &mut self.cells);
            listed.with(access.mask, &self.spreads, |offsets| enter(cells, &judge, &access, offsets, &mut Vec::new()));
        }
    }
}
