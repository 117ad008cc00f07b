//! The shadow of one storage during one attempt at a launch, shared by all workers.

use super::cells::Cells;
use super::chunk::{Chunk, Summary};
use super::{Access, Judge, Run, Suspect};
use crate::lanes::{self, Spread};
use crate::locks::lock;
use crate::memory::CHUNK;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// Chunks lie in pages, and those in books, so that a launch pays only for the parts that it touches.
const FAN_OUT: u64 = 256;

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
            self.open(index, judge, &mut save).record(judge, summary, index * CHUNK, suspects);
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
            chunk.record_stray((judge, minded), (record, within, len), index * CHUNK, suspects);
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
