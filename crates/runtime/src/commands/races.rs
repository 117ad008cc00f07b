//! Races between commands. Their order comes from the API's edges, never from the time at which they happened to run.
//!
//! Finished commands are threaded onto *timelines*, along which each is ordered after the last. A [`Clock`] says how
//! much of each timeline lies before some point.

use crate::{Allocated, Allocation, HostCall};
use gridstep_engine::{Footprint, Kernel, Storage};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Past these limits, commands are taken to be ordered, or forgotten. That can hide a race but not invent one.
const MOST_TIMELINES: usize = 64;
const MOST_KEPT_ON_A_TIMELINE: usize = 256;
/// In bytes.
const LARGEST_SIGNAL: u64 = 8;

#[derive(Clone, Default)]
pub(super) struct Clock(smallvec::SmallVec<[u64; 2]>);

/// A timeline and a position on it, from 1.
pub(super) type Stamp = (usize, u64);

/// Bytes that a command read or wrote, by their addresses in the process.
#[derive(Clone)]
pub(crate) struct Touch {
    /// Sorted and apart.
    pub ranges: Vec<Range<u64>>,
    pub writes: bool,
    pub is_atomic: bool,
    /// Keeps the addresses from being reused.
    _storage: Option<Arc<Storage>>,
    pub allocated: Option<Arc<Allocated>>,
    pub site: Option<(Kernel, u32)>,
}

struct Finished {
    position: u64,
    call: HostCall,
    touches: Vec<Touch>,
}

#[derive(Default)]
struct Timeline {
    length: u64,
    /// Those that a command to come may not be ordered after.
    kept: VecDeque<Finished>,
}

#[derive(Default)]
pub(super) struct History {
    timelines: Vec<Timeline>,
}

/// Two commands that touch these addresses.
pub(super) struct Clash {
    pub earlier: (HostCall, Touch),
    pub later: (HostCall, Touch),
    pub addresses: Range<u64>,
}

impl Clock {
    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    pub fn has_seen(&self, (timeline, position): Stamp) -> bool {
        self.0.get(timeline).copied().unwrap_or(0) >= position
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.iter().enumerate().all(|(timeline, &position)| self.has_seen((timeline, position)))
    }
}

/// The first addresses that lie in both sorted lists.
pub(super) fn first_overlap(mut a: &[Range<u64>], mut b: &[Range<u64>]) -> Option<Range<u64>> {
    loop {
        let (x, y) = (a.first()?, b.first()?);
        let common = x.start.max(y.start)..x.end.min(y.end);
        if !common.is_empty() {
            return Some(common);
        }
        // At least one range goes, or an empty one would stay for ever.
        if x.end <= y.end {
            a = &a[a.partition_point(|range| range.end <= y.start).max(1)..];
        } else {
            b = &b[b.partition_point(|range| range.end <= x.start).max(1)..];
        }
    }
}

impl Touch {
    pub fn of_host(rows: impl Iterator<Item = Range<u64>>, writes: bool) -> Self {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for row in rows {
            match ranges.last_mut() {
                Some(last) if last.end >= row.start => last.end = last.end.max(row.end),
                _ => ranges.push(row),
            }
        }
        Self { ranges, writes, is_atomic: false, _storage: None, allocated: None, site: None }
    }

    fn of_storage(storage: &Arc<Storage>, rows: impl Iterator<Item = Range<u64>>, writes: bool) -> Self {
        let base = storage.host_address(0).addr() as u64;
        Self {
            _storage: Some(Arc::clone(storage)),
            ..Self::of_host(rows.map(|row| base + row.start..base + row.end), writes)
        }
    }

    pub fn of_device(allocation: &Allocation, rows: impl Iterator<Item = Range<u64>>, writes: bool) -> Self {
        Self {
            allocated: Some(Arc::clone(&allocation.allocated)),
            ..Self::of_storage(&allocation.storage, rows, writes)
        }
    }

    pub fn of_kernel(kernel: &Kernel, allocated: Option<Arc<Allocated>>, footprint: Footprint) -> Self {
        let plain = Self::of_storage(&footprint.storage, footprint.ranges.into_iter(), footprint.writes);
        Self { is_atomic: footprint.is_atomic, allocated, site: Some((kernel.clone(), footprint.site)), ..plain }
    }
}

impl History {
    /// Enters a command that has finished, and moves its clock past it.
    pub fn enter(&mut self, clock: &mut Clock, call: &HostCall, touches: Vec<Touch>) -> (Stamp, Vec<Clash>) {
        let mut clashes = Vec::new();
        for (index, timeline) in self.timelines.iter().enumerate() {
            let unordered = timeline.kept.iter().rev().take_while(|earlier| !clock.has_seen((index, earlier.position)));
            clashes.extend(unordered.filter_map(|earlier| clash(earlier, call, &touches)).take(1));
        }
        let continued = (0..self.timelines.len()).find(|&index| clock.has_seen((index, self.timelines[index].length)));
        let index = continued.unwrap_or(self.timelines.len().min(MOST_TIMELINES - 1));
        self.timelines.resize_with(self.timelines.len().max(index + 1), Timeline::default);
        let timeline = &mut self.timelines[index];
        timeline.length += 1;
        clock.0.resize(clock.0.len().max(index + 1), 0);
        clock.0[index] = timeline.length;
        if !touches.is_empty() {
            timeline.kept.push_back(Finished { position: timeline.length, call: call.clone(), touches });
        }
        ((index, timeline.length), clashes)
    }

    pub fn unordered_touch(&self, clock: &Clock, addresses: Range<u64>, writes: bool) -> Option<(HostCall, Touch)> {
        let addresses = [addresses];
        let conflicts = |touch: &&Touch| {
            (writes || touch.writes) && !touch.is_atomic && first_overlap(&touch.ranges, &addresses).is_some()
        };
        self.timelines.iter().enumerate().find_map(|(index, timeline)| {
            let mut unordered = timeline.kept.iter().rev().take_while(|kept| !clock.has_seen((index, kept.position)));
            unordered.find_map(|kept| Some((kept.call.clone(), kept.touches.iter().find(conflicts)?.clone())))
        })
    }

    /// Drops what every command to come is ordered after.
    pub fn forget(&mut self, floor: &Clock) {
        for (index, timeline) in self.timelines.iter_mut().enumerate() {
            let seen = timeline.kept.partition_point(|finished| floor.has_seen((index, finished.position)));
            timeline.kept.drain(..seen.max(timeline.kept.len().saturating_sub(MOST_KEPT_ON_A_TIMELINE)));
        }
    }
}

/// Atomics do not race. And a kernel may poll, with atomic or volatile reads, for what a transfer on another queue brings.
fn is_signal(reader: &Touch, writer: &Touch) -> bool {
    let bytes_written = || writer.ranges.iter().map(|range| range.end - range.start).sum::<u64>();
    reader.is_atomic && (writer.is_atomic || (writer.site.is_none() && bytes_written() <= LARGEST_SIGNAL))
}

fn clash(earlier: &Finished, call: &HostCall, touches: &[Touch]) -> Option<Clash> {
    let pairs = earlier.touches.iter().flat_map(|old| touches.iter().map(move |new| (old, new)));
    let mut conflicts =
        pairs.filter(|(old, new)| (old.writes || new.writes) && !is_signal(old, new) && !is_signal(new, old));
    conflicts.find_map(|(old, new)| {
        let addresses = first_overlap(&old.ranges, &new.ranges)?;
        Some(Clash { earlier: (earlier.call.clone(), old.clone()), later: (call.clone(), new.clone()), addresses })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_overlap_is_found_past_gaps_and_empty_ranges() {
        for (a, b, expected) in [
            ([0..2, 4..6], [2..4, 6..8], None),
            ([0..2, 4..9], [2..3, 6..12], Some(6..9)),
            ([5..5, 7..8], [0..10, 20..30], Some(7..8)),
        ] {
            assert_eq!(first_overlap(&a, &b), expected);
            assert_eq!(first_overlap(&b, &a), expected);
        }
    }
}
