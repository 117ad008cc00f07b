//! The shadow of one storage during one attempt at a launch, shared by all workers.
//!
//! A chunk starts as a short list of runs, which is all that regular access needs, and turns into cells when a run
//! cannot be cleared at a glance.

use super::cells::Cells;
use super::{Access, AccessKind, Judge, Record, Run, Suspect};
use crate::lanes::{self, Spread};
use crate::memory::CHUNK;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Chunks lie in pages, and those in books, so that a launch pays only for the parts that it touches.
const FAN_OUT: u64 = 256;
const INLINE_RUNS: usize = 2;
const MOST_RUNS: usize = 16;

const UNTOUCHED: u8 = 0;
/// Read without leaving records, on the bet that the launch does not write to it.
const ONLY_READ: u8 = 1;
const TRACKED: u8 = 2;

pub(crate) struct Watch {
    state: AtomicU8,
    chunk_count: u64,
    books: Lazy<Lazy<Lazy<Mutex<Chunk>>>>,
    /// Under the debugger: what the chunks held before their first change since the last checkpoint.
    journal: Option<Mutex<Journal>>,
}

#[derive(Default)]
pub(crate) struct Journal(Vec<(u64, Chunk)>);

type Lazy<T> = OnceLock<Box<[T]>>;

#[derive(Clone, Default)]
struct Chunk {
    /// Whether an undo log has its first content.
    is_saved: bool,
    is_journaled: bool,
    runs: SmallVec<[Summary; INLINE_RUNS]>,
    cells: Option<Box<Cells>>,
}

/// The part of a run that touches one chunk. Its first and last elements may stick out.
#[derive(Clone, Copy)]
struct Summary {
    record: Record,
    start: i16,
    stride: u16,
    len: u16,
    count: u8,
    kind: AccessKind,
}

impl Watch {
    pub fn new(size: u64, is_tracked: bool, keeps_journal: bool) -> Self {
        let state = AtomicU8::new(if is_tracked { TRACKED } else { UNTOUCHED });
        Self {
            state,
            chunk_count: size.div_ceil(CHUNK),
            books: OnceLock::new(),
            journal: keeps_journal.then(Mutex::default),
        }
    }

    #[inline(always)]
    fn settle_as(&self, wanted: u8) -> u8 {
        match self.state.load(Ordering::Relaxed) {
            UNTOUCHED => self
                .state
                .compare_exchange(UNTOUCHED, wanted, Ordering::Relaxed, Ordering::Relaxed)
                .err()
                .unwrap_or(wanted),
            state => state,
        }
    }

    #[inline(always)]
    pub fn tracks_reads(&self) -> bool {
        self.settle_as(ONLY_READ) == TRACKED
    }

    /// False if reads have gone unrecorded, so that the launch has to start again.
    #[inline(always)]
    pub fn allows_writes(&self) -> bool {
        self.settle_as(TRACKED) == TRACKED
    }

    #[inline(always)]
    fn chunk(&self, index: u64) -> &Mutex<Chunk> {
        let book = entry(&self.books, index / (FAN_OUT * FAN_OUT), || self.chunk_count.div_ceil(FAN_OUT * FAN_OUT));
        let page = entry(book, index / FAN_OUT % FAN_OUT, || self.chunk_count.div_ceil(FAN_OUT).min(FAN_OUT));
        entry(page, index % FAN_OUT, || self.chunk_count.min(FAN_OUT))
    }

    #[inline(always)]
    fn open(&self, index: u64, judge: &Judge, save: &mut impl FnMut(u64)) -> MutexGuard<'_, Chunk> {
        let mut chunk = lock(self.chunk(index));
        if let Some(journal) = &self.journal
            && !chunk.is_journaled
        {
            lock(journal).0.push((index, chunk.clone()));
            chunk.is_journaled = true;
        }
        if judge.kind.writes() && !std::mem::replace(&mut chunk.is_saved, true) {
            save(index);
        }
        chunk
    }

    /// Records a run, whose stride is at most a chunk unless it has one element. Calls `save` with each chunk that is
    /// about to be written for the first time.
    #[inline]
    pub fn record(&self, judge: &Judge, run: Run, mut save: impl FnMut(u64), suspects: &mut Vec<Suspect>) {
        for index in run.start / CHUNK..run.end().div_ceil(CHUNK) {
            let Some(summary) = Summary::of(judge, run, index * CHUNK) else { continue };
            let chunk = &mut *self.open(index, judge, &mut save);
            if chunk.cells.is_some() || !chunk.add_run(judge, summary) {
                summary.enter(judge, chunk.expand(judge), index * CHUNK, suspects);
            }
        }
    }

    /// The same for lanes that form no runs to speak of.
    pub fn record_each(
        &self,
        judge: &Judge,
        (access, offsets): (&Access, &Spread),
        mut save: impl FnMut(u64),
        suspects: &mut Vec<Suspect>,
    ) {
        let (minded, len, mut held) = (Cells::minded_by(judge), access.len, None);
        for lane in lanes::each(access.mask) {
            let record = judge.layout.further(access.record, lane as u64);
            let start = u64::from(offsets.lanes[lane]) + u64::from(access.distance);
            let (index, within) = (start / CHUNK, start % CHUNK);
            // Holding two chunks at once could deadlock.
            held.take_if(|(open, _)| *open != index || within + u64::from(len) > CHUNK);
            if within + u64::from(len) > CHUNK {
                self.record(judge, Run::single(record, start, len), &mut save, suspects);
                continue;
            }
            if held.is_none() {
                held = Some((index, self.open(index, judge, &mut save)));
            }
            let Some((_, chunk)) = &mut held else { continue };
            let single = Summary {
                record,
                start: within as i16,
                stride: len as u16,
                len: len as u16,
                count: 1,
                kind: judge.kind,
            };
            if chunk.cells.is_some()
                || chunk.runs.spilled()
                || chunk.runs.len() == INLINE_RUNS
                || !chunk.add_run(judge, single)
            {
                chunk.expand(judge).record((judge, minded), (record, within, len), index * CHUNK, suspects);
            }
        }
    }

    /// The same for a write that is not checked.
    pub fn save_only(&self, run: Run, mut save: impl FnMut(u64)) {
        for index in run.start / CHUNK..run.end().div_ceil(CHUNK) {
            let chunk = &mut *lock(self.chunk(index));
            if !std::mem::replace(&mut chunk.is_saved, true) {
                save(index);
            }
        }
    }

    /// Starts a new journal, after which each chunk is saved again at its first write.
    pub fn take_journal(&self) -> Journal {
        let journal = self.journal.as_ref().map(|journal| std::mem::take(&mut *lock(journal))).unwrap_or_default();
        for (index, _) in &journal.0 {
            let chunk = &mut *lock(self.chunk(*index));
            (chunk.is_saved, chunk.is_journaled) = (false, false);
        }
        journal
    }

    pub fn roll_back(&self, journal: Journal) {
        journal.0.into_iter().for_each(|(index, chunk)| *lock(self.chunk(index)) = chunk);
    }
}

impl Journal {
    /// Makes one of two that follow each other.
    pub fn absorb(&mut self, later: Self) {
        if self.0.is_empty() {
            *self = later;
            return;
        }
        self.0.extend(later.0);
        self.0.sort_by_key(|&(index, _)| index);
        self.0.dedup_by_key(|&mut (index, _)| index);
    }
}

#[inline(always)]
fn entry<T: Default>(list: &Lazy<T>, index: u64, len: impl FnOnce() -> u64) -> &T {
    &list.get_or_init(|| (0..len()).map(|_| T::default()).collect())[index as usize]
}

#[inline(always)]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Chunk {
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
    fn of(judge: &Judge, run: Run, base: u64) -> Option<Self> {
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
