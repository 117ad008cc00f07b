//! The shadow of one chunk of global memory.
//!
//! It starts as a short list of runs, which is all that regular access needs, and turns into cells when a run cannot be
//! cleared at a glance.

use super::cells::Cells;
use super::{AccessKind, Judge, Record, Run, Suspect};
use crate::memory::CHUNK;
use smallvec::SmallVec;

const INLINE_RUNS: usize = 2;
const MOST_RUNS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Chunk {
    /// Whether an undo log has its first content.
    pub is_saved: bool,
    pub is_journaled: bool,
    runs: SmallVec<[Summary; INLINE_RUNS]>,
    cells: Option<Box<Cells>>,
}

/// The part of a run that touches one chunk. Its first and last elements may stick out.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    record: Record,
    start: i16,
    stride: u16,
    len: u16,
    count: u8,
    kind: AccessKind,
}

impl Chunk {
    /// `base` is the chunk's offset in its storage.
    #[inline(always)]
    pub fn record(&mut self, judge: &Judge, summary: Summary, base: u64, suspects: &mut Vec<Suspect>) {
        if self.cells.is_some() || !self.add_run(judge, summary) {
            summary.enter(judge, self.expand(judge), base, suspects);
        }
    }

    /// The same for one of many scattered accesses, which would soon outgrow the list.
    #[inline(always)]
    pub fn record_stray(
        &mut self,
        (judge, minded): (&Judge, u8),
        (record, offset, len): (Record, u64, u32),
        base: u64,
        suspects: &mut Vec<Suspect>,
    ) {
        let single =
            Summary { record, start: offset as i16, stride: len as u16, len: len as u16, count: 1, kind: judge.kind };
        if self.cells.is_some() || self.runs.spilled() || self.runs.len() == INLINE_RUNS || !self.add_run(judge, single)
        {
            self.expand(judge).record((judge, minded), (record, offset, len), base, suspects);
        }
    }

    /// False if the run has to be looked at byte by byte.
    #[inline(always)]
    fn add_run(&mut self, judge: &Judge, new: Summary) -> bool {
        // Those that cover the same bytes in the same way, the later first.
        let mut twins = [None; 2];
        for (index, old) in self.runs.iter().enumerate().filter(|(_, old)| old.overlaps(&new)) {
            let is_ordered = judge.is_settled(old.record) || old.has_same_owners(judge, &new);
            let is_harmless = || old.interleaves(&new) || judge.are_harmless_atomics(old.record, old.kind, new.record);
            if judge.minds(old.kind) && !is_ordered && !is_harmless() {
                return false;
            }
            if (old.kind, old.start, old.stride, old.len, old.count)
                == (new.kind, new.start, new.stride, new.len, new.count)
            {
                twins = [Some((index, is_ordered)), twins[0]];
            }
        }
        match twins {
            [Some((index, true)), _] | [_, Some((index, true))] => self.runs[index] = new,
            // As cells do, it keeps two.
            [Some((later, _)), Some((earlier, _))] => {
                if judge.displaces([later, earlier].map(|index| self.runs[index].record), new.record) {
                    self.runs[earlier] = self.runs[later];
                }
                self.runs[later] = new;
            }
            _ if self.runs.len() < MOST_RUNS => self.runs.push(new),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn expand(&mut self, judge: &Judge) -> &mut Cells {
        self.cells.get_or_insert_with(|| {
            let mut cells = Box::new(Cells::new(CHUNK));
            // They have been judged already. No barrier of the present group may make one displace another.
            for run in std::mem::take(&mut self.runs) {
                run.enter(&Judge { kind: run.kind, settled: (0, 0), ..*judge }, &mut cells, 0, &mut Vec::new());
            }
            cells
        })
    }
}

impl Summary {
    #[inline(always)]
    pub fn of(judge: &Judge, run: Run, base: u64) -> Option<Self> {
        let (record, kind, end) = (run.record, judge.kind, run.end());
        if run.count == 1 {
            let (start, len) = (run.start.saturating_sub(base), (end.min(base + CHUNK) - run.start.max(base)) as u16);
            return Some(Self { record, start: start as i16, stride: len, len, count: 1, kind });
        }
        let (stride, len) = (run.stride as u16, run.len as u16);
        if run.start >= base && end <= base + CHUNK {
            return Some(Self { record, start: (run.start - base) as i16, stride, len, count: run.count as u8, kind });
        }
        let first = ((base + 1).saturating_sub(run.start + u64::from(run.len)) as u32).div_ceil(run.stride);
        let count = ((base + CHUNK - run.start) as u32).div_ceil(run.stride).min(run.count).checked_sub(first)?;
        let start = (run.start + u64::from(first * run.stride)).wrapping_sub(base) as i16;
        (count > 0).then(|| Self {
            record: judge.layout.further(record, first.into()),
            start,
            stride,
            len,
            count: count as u8,
            kind,
        })
    }

    #[inline(always)]
    fn end(&self) -> i32 {
        i32::from(self.start) + (i32::from(self.count) - 1) * i32::from(self.stride) + i32::from(self.len)
    }

    #[inline(always)]
    fn overlaps(&self, other: &Self) -> bool {
        i32::from(self.start) < other.end() && i32::from(other.start) < self.end()
    }

    /// Whether any byte that both touch is touched by the same work-item in each.
    #[inline(always)]
    fn has_same_owners(&self, judge: &Judge, other: &Self) -> bool {
        let layout = judge.layout;
        if self.count == 1 && other.count == 1 {
            return layout.same_item(self.record, other.record);
        }
        let stride = i32::from(if self.count == 1 { other.stride } else { self.stride });
        let origin = |run: &Self| i32::from(run.start) - layout.item(run.record) as i32 * stride;
        let shift = origin(other) - origin(self);
        [self, other]
            .iter()
            .all(|run| !layout.is_copy(run.record) && (run.count == 1 || i32::from(run.stride) == stride))
            && layout.same_group(self.record, other.record)
            && i32::from(self.len).max(shift + i32::from(other.len)) - shift.min(0) <= stride
    }

    /// Whether the elements of one fall in the gaps of the other, as different members of an array of structs do.
    fn interleaves(&self, other: &Self) -> bool {
        let phase = (i32::from(other.start) - i32::from(self.start)).rem_euclid(self.stride.into());
        self.stride == other.stride
            && phase >= i32::from(self.len)
            && phase + i32::from(other.len) <= i32::from(self.stride)
    }

    fn enter(&self, judge: &Judge, cells: &mut Cells, base: u64, suspects: &mut Vec<Suspect>) {
        let minded = Cells::minded_by(judge);
        for index in 0..self.count {
            let start = i64::from(self.start) + i64::from(index) * i64::from(self.stride);
            let (start, end) = (start.max(0), (start + i64::from(self.len)).min(CHUNK as i64));
            let record = judge.layout.further(self.record, index.into());
            cells.record((judge, minded), (record, start as u64, (end - start) as u32), base, suspects);
        }
    }
}
