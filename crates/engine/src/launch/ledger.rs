//! Takes the workers' output and faults in the order of the schedule, and keeps the launch's clock.
//!
//! Groups that have finished without meeting another did what they would have done in a serial run. So their output
//! can be printed at once, and is skipped if the launch starts over.

use super::{Debugger, Host, Plan, Stop};
use crate::exec::{Group, Worker};
use crate::explain::{self, Announced};
use crate::fault::{Faults, Hang};
use crate::locks::lock;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(50);
/// A launch that runs this long may be killed before it ends, so its findings come out early, without values.
const PATIENCE: Duration = Duration::from_secs(3);
/// A group that runs this long may be in an endless loop whose state does not repeat.
const LONG_FOR_A_GROUP: Duration = Duration::from_secs(10);
/// Workers that are ahead wait once this much of their output is held back.
const MOST_HELD: usize = 16 << 20;

pub(super) struct Ledger<'a> {
    host: &'a dyn Host,
    groups: u64,
    started: Instant,
    timeout: Option<Duration>,
    finished_groups: AtomicU64,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    /// The first group that has not been taken.
    frontier: u64,
    /// By their first group.
    held: BTreeMap<u64, Batch>,
    held_bytes: usize,
    faults: Faults,
    /// The bytes that this attempt has printed, and that any has.
    printed: usize,
    shown: usize,
    announced: Announced,
    last_news: Duration,
    /// The oldest group that still runs, and since when it has been that.
    oldest: (u64, Duration),
    has_named_slow_group: bool,
}

struct Batch {
    end: u64,
    printed: Vec<u8>,
    faults: Faults,
}

impl<'a> Ledger<'a> {
    pub fn new(plan: &Plan, host: &'a dyn Host) -> Self {
        let (groups, timeout) = (plan.schedule.groups, plan.launch.settings.timeout);
        Self {
            host,
            groups,
            started: Instant::now(),
            timeout,
            finished_groups: AtomicU64::new(0),
            book: Mutex::default(),
        }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }

    /// Called now and then while a worker runs the batch that starts at `first`.
    pub fn tick(&self, first: u64, worker: &mut Worker, resident: &[Group]) {
        let elapsed = self.started.elapsed();
        if elapsed < worker.last_tick + TICK
            && worker.printed.len() < MOST_HELD / 16
            && self.timeout.is_none_or(|limit| elapsed < limit)
        {
            return;
        }
        worker.last_tick = elapsed;
        let done = std::mem::take(&mut worker.finished_groups);
        self.host.progress(self.finished_groups.fetch_add(done, Ordering::Relaxed) + done, self.groups);
        let mut book = self.wait_for_room(first, worker);
        if book.frontier != first || worker.attempt.is_void() {
            return;
        }
        book.print(self.host, &std::mem::take(&mut worker.printed));
        if let Some(group) = resident.first().filter(|group| book.is_newly_slow(group, elapsed)) {
            let plan = worker.attempt.plan;
            let place = group.loop_trail(plan).map(|trail| explain::leading_location(&plan.module.debug, &trail));
            place.into_iter().for_each(|place| self.host.group_is_slow(LONG_FOR_A_GROUP, place));
        }
        let hand_over = || worker.attempt.stop(Stop::Handover(resident.first().map_or(first, Group::position)));
        if self.host.debugger() == Debugger::TakesOver && worker.attempt.can_hand_over() {
            hand_over();
        } else if self.timeout.is_some_and(|limit| elapsed >= limit) {
            worker.overrun = Some(Hang::Timeout);
        } else if book.printed > Hang::MOST_PRINTED {
            worker.overrun = Some(Hang::Flood);
        } else if elapsed > book.last_news + PATIENCE {
            let mut faults = book.faults.clone();
            faults.absorb(worker.faults.clone());
            resident.iter().for_each(|group| faults.absorb(group.state.log.faults()));
            if worker.attempt.can_hand_over() && explain::has_new_error(worker.attempt, &faults) {
                return hand_over();
            }
            book.announced = explain::report(worker.attempt, &faults, &book.announced, None);
            book.last_news = elapsed;
        }
    }

    fn wait_for_room(&self, first: u64, worker: &Worker) -> MutexGuard<'_, Book> {
        loop {
            let book = self.book();
            if book.frontier == first
                || book.held_bytes + worker.printed.len() < MOST_HELD
                || worker.attempt.is_stopped()
            {
                return book;
            }
            drop(book);
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn commit(&self, groups: Range<u64>, worker: &mut Worker) {
        let mut book = self.wait_for_room(groups.start, worker);
        // Past the point where a launch was abandoned, a serial run would have done nothing.
        if worker.attempt.is_void() || (worker.attempt.is_stopped() && book.frontier != groups.start) {
            return;
        }
        let (printed, faults) = (std::mem::take(&mut worker.printed), std::mem::take(&mut worker.faults));
        book.held_bytes += printed.len();
        let end = if worker.attempt.is_stopped() { u64::MAX } else { groups.end };
        book.held.insert(groups.start, Batch { end, printed, faults });
        loop {
            let frontier = book.frontier;
            let Some(batch) = book.held.remove(&frontier) else { return };
            (book.frontier, book.held_bytes) = (batch.end, book.held_bytes - batch.printed.len());
            book.print(self.host, &batch.printed);
            book.faults.absorb(batch.faults);
        }
    }

    pub fn start_over(&self) {
        let mut book = self.book();
        *book = Book { shown: book.shown, announced: std::mem::take(&mut book.announced), ..Book::default() };
        self.finished_groups.store(0, Ordering::Relaxed);
    }

    pub fn close(&self) -> (Faults, Announced) {
        let book = std::mem::take(&mut *self.book());
        (book.faults, book.announced)
    }
}

impl Book {
    fn is_newly_slow(&mut self, oldest: &Group, elapsed: Duration) -> bool {
        if self.oldest.0 != oldest.position() || self.oldest.1.is_zero() {
            self.oldest = (oldest.position(), elapsed);
        }
        elapsed > self.oldest.1 + LONG_FOR_A_GROUP && !std::mem::replace(&mut self.has_named_slow_group, true)
    }

    fn print(&mut self, host: &dyn Host, text: &[u8]) {
        let new = &text[self.shown.saturating_sub(self.printed).min(text.len())..];
        if !new.is_empty() {
            host.print(new);
        }
        self.printed += text.len();
        self.shown = self.shown.max(self.printed);
    }
}
