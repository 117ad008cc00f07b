//! Races between commands. Their order comes from the API's edges, never from the time at which they happened to run.
//!
//! Finished commands are threaded onto *timelines*, along which each is ordered after the last. A [`Clock`] says how
//! much of each timeline lies before some point.

use crate::{Allocated, Allocation, HostCall};
use gridstep_engine::{Footprint, Kernel, Storage};
use gridstep_report::{Finding, Id, Kind, Location, Role};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Past these limits, commands are taken to be ordered, or forgotten. That can hide a race but not invent one.
const MOST_TIMELINES: usize = 64;
const MOST_KEPT_ON_A_TIMELINE: usize = 256;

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

/// Two commands that touch these addresses, the earlier first.
pub(super) struct Clash([(HostCall, Touch); 2], Range<u64>);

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

    /// The call's frames, the kernel's access if it is one, and notes on them.
    pub(super) fn locate(&self, call: &HostCall, role: Role) -> (Vec<Location>, Vec<String>) {
        let verb = if self.writes { "writes" } else { "reads" };
        let Some((kernel, site)) = &self.site else {
            return call.quoted(role, format!("this command {verb} the bytes"));
        };
        let (mut locations, notes) =
            call.quoted(role, format!("kernel `{}` {verb} the bytes", kernel.signature().name));
        let role = if role == Role::Call { Role::Fault } else { Role::Other };
        locations
            .push(Location { role, ..kernel.site_location(*site) }.labelled(format!("the kernel {verb} them here")));
        (locations, notes)
    }

    /// Takes the command's call, the host's own access, and the address in the process that both touch.
    pub fn race_with_host(&self, call: &HostCall, host: (&HostCall, bool), memory: &Allocation, at: u64) -> Finding {
        let verb = if host.1 { "writes" } else { "reads" };
        let (mut locations, mut notes) = host.0.quoted(Role::Call, format!("the host {verb} the bytes"));
        let ((others, other_notes), (description, created)) =
            (self.locate(call, Role::OtherCall), memory.allocated.describe());
        locations.extend(others.into_iter().chain(created));
        notes.extend(other_notes);
        notes.dedup();
        notes.push(format!("both touch byte {} of {description}", at - memory.allocated.backing));
        let user = if self.site.is_some() { "a kernel".to_owned() } else { format!("`{}`", call.name()) };
        let (sort, help) = match call.is_from_sycl() {
            true => ("shared", "wait for the queue, or for the command's event, first"),
            false => ("managed", "synchronise with the device, the stream or an event first"),
        };
        let message = format!("the host {verb} {sort} memory that {user} may still be using");
        Finding { notes, help: Some(help.to_owned()), ..race_finding(&message, locations) }
    }

    /// "bytes 0 to 127 of a 128-byte buffer created at host.c:12"
    pub(super) fn describe(&self, addresses: &Range<u64>) -> (String, Vec<Location>) {
        let Some(allocated) = &self.allocated else {
            return (
                format!(
                    "{} of the host's memory",
                    gridstep_report::words::counted(addresses.end - addresses.start, "byte")
                ),
                Vec::new(),
            );
        };
        let base = allocated.backing;
        let (text, locations) = allocated.describe();
        (
            format!(
                "bytes {} to {} of {text}",
                addresses.start.wrapping_sub(base) as i64,
                addresses.end.wrapping_sub(base) as i64 - 1
            ),
            locations,
        )
    }
}

/// What identifies a race: its lines.
pub(super) fn race_finding(message: &str, locations: Vec<Location>) -> Finding {
    let mut places: Vec<_> =
        locations.iter().filter(|at| at.role != Role::Created).map(|at| (&at.file, at.line, &at.function)).collect();
    places.sort();
    Finding::new(Kind::HostRace, Id::of(Kind::HostRace, places), message.to_owned(), locations)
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

fn clash(earlier: &Finished, call: &HostCall, touches: &[Touch]) -> Option<Clash> {
    let pairs = earlier.touches.iter().flat_map(|old| touches.iter().map(move |new| (old, new)));
    // A kernel may poll, with atomic or volatile reads, for what a transfer on another queue brings.
    let is_signal = |reader: &Touch, writer: &Touch| {
        reader.is_atomic
            && (writer.is_atomic
                || (writer.site.is_none()
                    && writer.ranges.iter().map(|range| range.end - range.start).sum::<u64>() <= 8))
    };
    let mut conflicts =
        pairs.filter(|(old, new)| (old.writes || new.writes) && !is_signal(old, new) && !is_signal(new, old));
    conflicts.find_map(|(old, new)| {
        first_overlap(&old.ranges, &new.ranges)
            .map(|common| Clash([(earlier.call.clone(), old.clone()), (call.clone(), new.clone())], common))
    })
}

impl Clash {
    pub fn finding(&self) -> Finding {
        let Self([(earlier_call, earlier), (call, later)], addresses) = self;
        let ((mut locations, mut notes), (others, other_notes)) =
            (later.locate(call, Role::Call), earlier.locate(earlier_call, Role::OtherCall));
        let (memory, created) = if later.allocated.is_some() { later } else { earlier }.describe(addresses);
        locations.extend(others.into_iter().chain(created));
        notes.extend(other_notes.into_iter().chain([format!("both touch {memory}")]));
        notes.dedup();
        let name = |call: &HostCall, touch: &Touch| match touch
            .site
            .as_ref()
            .filter(|_| call.has_streams() || call.is_from_sycl())
        {
            Some((kernel, _)) => format!("kernel `{}`", kernel.signature().name),
            None => format!("`{}`", call.name()),
        };
        let (first, second) = (name(earlier_call, earlier), name(call, later));
        let message = format!("{first} and {second} touch the same memory, and nothing orders them");
        let help = if call.has_streams() {
            "record an event after the first and make the second's stream wait for it, or put both in one stream"
        } else if call.is_from_sycl() {
            "make the second depend on the first one's event, wait for that, or use an in-order queue"
        } else {
            "put the first command's event in the second one's wait list, or finish its queue first; \
             a flush orders nothing"
        };
        Finding { notes, help: Some(help.to_owned()), ..race_finding(&message, locations) }
    }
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
