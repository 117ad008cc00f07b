//! Races between the host and a command, on memory that the host has lent to the device.
//!
//! The host's stores are invisible. So a *mirror* keeps what the memory should hold, from when the command is enqueued
//! until the host is ordered after it, and is then compared with the real thing.

use super::races::{Clock, Stamp, Touch, first_overlap};
use crate::{HostBytes, HostCall};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// Memory past these limits is not watched.
const MOST_MIRRORED_BYTES: usize = 256 << 20;
const MOST_LOANS: usize = 256;
/// Watching takes time for all of a range, of which a command may touch little. So each byte that is watched is owed,
/// commands pay that back, and no more is watched while the debt is too high.
const MOST_OWED_BYTES: usize = 512 << 20;
const PAID_FOR_A_COMMAND: usize = 256 << 10;
const PAID_FOR_A_TOUCHED_BYTE: usize = 16;
/// Bytes are compared one by one only in the blocks of this size that differ.
const BLOCK: usize = 256;

/// The program's own memory that a command uses.
#[derive(Clone, Copy)]
pub(super) struct HostUse {
    pub bytes: HostBytes,
    pub may_write: bool,
}

struct Mirror {
    bytes: HostBytes,
    content: Vec<u8>,
    users: usize,
}

/// One command's use of one range.
struct Loan {
    command: u64,
    call: HostCall,
    mirror: u64,
    /// What the host changed before the command ran.
    changed_early: Vec<Range<u64>>,
    /// Once the command has finished.
    outcome: Option<(Stamp, Vec<Touch>)>,
}

#[derive(Default)]
pub(super) struct Lent {
    mirrors: BTreeMap<u64, Mirror>,
    loans: VecDeque<Loan>,
    /// For each range that unfinished commands may write to, their number.
    writers: BTreeMap<(u64, u64), usize>,
    next_mirror: u64,
    owed: usize,
}

/// The host changed these addresses while the command was using them.
pub(super) struct Intrusion {
    pub call: HostCall,
    pub touch: Touch,
    pub addresses: Range<u64>,
}

impl Mirror {
    /// The addresses whose content is not what it should be. Memory that has been unmapped has changed all over.
    fn changes(&self) -> Vec<Range<u64>> {
        let all = self.bytes.addresses();
        if !self.bytes.is_still_accessible() {
            return vec![all];
        }
        self.bytes.read(|actual| {
            let blocks = actual.chunks(BLOCK).zip(self.content.chunks(BLOCK));
            let blocks = blocks.zip((all.start..).step_by(BLOCK)).filter(|((a, b), _)| a != b);
            let bytes = blocks.flat_map(|((a, b), start)| {
                a.iter().zip(b).zip(start..).filter(|((a, b), _)| a != b).map(|(_, at)| at..at + 1)
            });
            Touch::of_host(bytes, true).ranges
        })
    }

    fn refresh(&mut self, written: &[Range<u64>]) {
        let all = self.bytes.addresses();
        let clipped = written.iter().map(|range| range.start.max(all.start)..range.end.min(all.end));
        for range in clipped.filter(|range| !range.is_empty()) {
            let within = (range.start - all.start) as usize..(range.end - all.start) as usize;
            self.bytes.read(|actual| self.content[within.clone()].copy_from_slice(&actual[within]));
        }
    }
}

impl Lent {
    /// Notes what a command uses, as it is enqueued.
    pub fn lend(&mut self, command: u64, call: &HostCall, memory: &[HostUse], is_watched: bool) {
        for &HostUse { bytes, may_write } in memory {
            let Range { start, end } = bytes.addresses();
            if may_write {
                *self.writers.entry((start, end)).or_default() += 1;
            }
            if is_watched
                && self.loans.len() < MOST_LOANS
                && self.owed + (end - start) as usize <= MOST_OWED_BYTES
                && let Some(mirror) = self.mirror_of(bytes)
            {
                self.owed += (end - start) as usize;
                let call = call.clone();
                self.loans.push_back(Loan { command, call, mirror, changed_early: Vec::new(), outcome: None });
            }
        }
    }

    fn mirror_of(&mut self, bytes: HostBytes) -> Option<u64> {
        let is_current = |mirror: &Mirror| {
            mirror.bytes.addresses() == bytes.addresses() && bytes.read(|actual| actual == mirror.content)
        };
        if !bytes.is_still_accessible() {
            return None;
        }
        if let Some((&number, mirror)) = self.mirrors.iter_mut().rfind(|(_, mirror)| is_current(mirror)) {
            mirror.users += 1;
            return Some(number);
        }
        let mirrored: usize = self.mirrors.values().map(|mirror| mirror.content.len()).sum();
        (mirrored + bytes.addresses().count() <= MOST_MIRRORED_BYTES).then(|| {
            self.next_mirror += 1;
            self.mirrors.insert(self.next_mirror, Mirror { bytes, content: bytes.to_vec(), users: 1 });
            self.next_mirror
        })
    }

    pub fn before_running(&mut self, command: u64) {
        for loan in self.loans.iter_mut().filter(|loan| loan.command == command) {
            loan.changed_early = self.mirrors[&loan.mirror].changes();
        }
    }

    pub fn after_running(&mut self, command: u64, memory: &[HostUse], stamp: Stamp, touches: &[Touch]) {
        let touched: usize = touches.iter().flat_map(|touch| &touch.ranges).map(|range| range.clone().count()).sum();
        self.owed = self.owed.saturating_sub(PAID_FOR_A_COMMAND + PAID_FOR_A_TOUCHED_BYTE * touched);
        for used in memory.iter().filter(|used| used.may_write) {
            let Range { start, end } = used.bytes.addresses();
            match self.writers.get_mut(&(start, end)) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = self.writers.remove(&(start, end)),
            }
        }
        for touch in touches.iter().filter(|touch| touch.writes) {
            self.mirrors.values_mut().for_each(|mirror| mirror.refresh(&touch.ranges));
        }
        self.loans
            .iter_mut()
            .filter(|loan| loan.command == command)
            .for_each(|loan| loan.outcome = Some((stamp, touches.to_vec())));
    }

    /// Ends the loans of the commands that the host is now ordered after.
    pub fn settle(&mut self, host: &Clock) -> Vec<Intrusion> {
        let (mut intrusions, mut changes) = (Vec::new(), BTreeMap::new());
        let is_over = |loan: &Loan| loan.outcome.as_ref().is_some_and(|(stamp, _)| host.has_seen(*stamp));
        for loan in self.loans.iter().filter(|loan| is_over(loan)) {
            let mirror = &self.mirrors[&loan.mirror];
            // A later command may be writing there this very moment.
            let is_busy = self
                .writers
                .keys()
                .any(|&(start, end)| first_overlap(&[Range { start, end }], &[mirror.bytes.addresses()]).is_some());
            let late =
                changes.entry(loan.mirror).or_insert_with(|| if is_busy { Vec::new() } else { mirror.changes() });
            let mut touches = loan.outcome.iter().flat_map(|(_, touches)| touches).filter(|touch| !touch.is_atomic);
            intrusions.extend(touches.find_map(|touch| {
                let addresses =
                    first_overlap(&touch.ranges, &loan.changed_early).or_else(|| first_overlap(&touch.ranges, late))?;
                Some(Intrusion { call: loan.call.clone(), touch: touch.clone(), addresses })
            }));
        }
        self.end_loans(is_over);
        intrusions
    }

    /// Stops watching for the commands that have finished.
    pub fn excuse_finished(&mut self) {
        self.end_loans(|loan| loan.outcome.is_some());
    }

    pub fn excuse_unfinished(&mut self) {
        self.end_loans(|loan| loan.outcome.is_none());
    }

    fn end_loans(&mut self, is_over: impl Fn(&Loan) -> bool) {
        for loan in self.loans.iter().filter(|loan| is_over(loan)) {
            self.mirrors.entry(loan.mirror).and_modify(|mirror| mirror.users -= 1);
        }
        self.loans.retain(|loan| !is_over(loan));
        self.mirrors.retain(|_, mirror| mirror.users != 0);
    }
}
