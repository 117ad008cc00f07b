//! Races between the host and commands, on managed memory.
//!
//! The host's view is closed from when a command is enqueued until the host is ordered after it. A touch meanwhile
//! faults, waits for the command, and is compared with the bytes that it used. That page then stays open.

use crate::allocated::allocated_at;
use crate::host::{Fault, Opening, PAGE, Window, handles_faults};
use crate::{Allocation, Event, HostCall, Sharing, device, lock, sink};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Pointers are looked for in so many bytes of each allocation, and followed to so many allocations.
const MOST_SEARCHED: usize = 1024;
const MOST_FOLLOWED: usize = 64;

/// A command that uses managed memory.
#[derive(Clone)]
pub(crate) struct Use {
    /// A number that it shares only with commands that it follows.
    pub lane: usize,
    pub event: Arc<Event>,
}

struct Guard {
    allocation: Arc<Allocation>,
    /// The latest in each lane. Some may be over.
    uses: BTreeMap<usize, Arc<Event>>,
    /// How many were left when all that were over were last taken out.
    weeded_to: usize,
    is_closed: bool,
}

static GUARDS: Mutex<BTreeMap<u64, Guard>> = Mutex::new(BTreeMap::new());

fn window(allocation: &Allocation) -> Option<&Window> {
    allocation.shared.as_ref().filter(|shared| shared.sharing == Sharing::Managed).map(|shared| &shared.window)
}

/// Does nothing to other memory. A debugger would stop at each fault, and its launches end before their calls do.
pub(crate) fn close(allocation: &Arc<Allocation>, this_use: &Use) {
    let allocation = allocation.root();
    let Some(window) = window(allocation).filter(|_| !gridstep_debug::is_attached() && handles_faults()) else {
        return;
    };
    let mut guards = lock(&GUARDS);
    let new = || Guard { allocation: Arc::clone(allocation), uses: BTreeMap::new(), weeded_to: 0, is_closed: false };
    let guard = guards.entry(window.start()).or_insert_with(new);
    if guard.uses.len() > 2 * guard.weeded_to {
        guard.uses.retain(|_, event| !event.is_seen());
        guard.weeded_to = guard.uses.len();
    }
    guard.uses.insert(this_use.lane, Arc::clone(&this_use.event));
    if !std::mem::replace(&mut guard.is_closed, true) {
        window.set(Opening::Closed);
    }
}

/// Opens what no command can still be using. A system call would fail on it, and not fault.
pub(crate) fn reopen() {
    lock(&GUARDS).retain(|_, guard| {
        while let Some(over) = guard.uses.first_entry().filter(|first| first.get().is_seen()) {
            over.remove();
        }
        let is_in_use = !guard.uses.is_empty();
        if !is_in_use && let Some(window) = window(&guard.allocation) {
            window.set(Opening::Write);
        }
        is_in_use
    });
}

/// As many as are searched for pointers.
fn first_bytes(allocation: &Allocation) -> Vec<u8> {
    let len = allocation.allocated.size.min(MOST_SEARCHED as u64);
    // The program may have freed memory of its own that it had registered. The command reports that.
    let registered = allocation.lent_bytes(0, len).filter(|_| allocation.shared.is_none());
    if registered.is_some_and(|bytes| !bytes.is_still_accessible()) {
        return Vec::new();
    }
    let mut content = vec![0; len as usize];
    allocation.storage.read(allocation.offset, &mut content);
    content
}

/// The shared memory that some bytes point to, directly or by way of other such memory, as far as a short search shows.
pub fn shared_memory_behind(bytes: &[u8]) -> Vec<Arc<Allocation>> {
    fn follow(bytes: &[u8], found: &mut Vec<Arc<Allocation>>) {
        for &word in bytes.as_chunks().0 {
            let target = allocated_at(u64::from_le_bytes(word)).filter(|known| known.is_shared);
            let is_new = |new: &Arc<Allocation>| !found.iter().any(|known| Arc::ptr_eq(known, new));
            let new = target.and_then(|known| known.allocation()).filter(is_new);
            found.extend(new.filter(|_| found.len() < MOST_FOLLOWED));
        }
    }
    let (mut found, mut searched) = (Vec::new(), 0);
    follow(bytes, &mut found);
    while let Some(next) = found.get(searched) {
        follow(&first_bytes(next), &mut found);
        searched += 1;
    }
    found
}

/// Tells whether the fault was in managed memory, and the host may go on.
pub(crate) fn admit_host(fault: &Fault) -> bool {
    let holds = |guard: &&Guard| window(&guard.allocation).is_some_and(|window| window.holds(fault.address));
    let copy = |guard: &Guard| (Arc::clone(&guard.allocation), Vec::from_iter(guard.uses.values().cloned()));
    let guarded = lock(&GUARDS).range(..=fault.address).next_back().map(|(_, guard)| guard).filter(holds).map(copy);
    let Some((allocation, uses)) = guarded else {
        // Another thread has opened it since.
        let open = |(known, _): (Arc<Allocation>, u64)| {
            window(&known).filter(|window| window.holds(fault.address)).map(|window| window.set(Opening::Write))
        };
        return Allocation::shared_at(fault.address).and_then(open).is_some();
    };
    let scheduler = &device().scheduler;
    scheduler.let_finish(&uses, None);
    let (start, backing) = (allocation.allocated.address, allocation.allocated.backing);
    let at = backing + (fault.address - start);
    let race = scheduler.command_that_touched(at..at + 1, fault.writes);
    let is_contested = scheduler.command_that_touched(backing..backing + allocation.allocated.size, true).is_some();
    if let Some((call, touch)) = &race {
        sink::report_once(touch.race_with_host(call, (&HostCall::at_fault(fault), fault.writes), &allocation, at));
    }
    let mut guards = lock(&GUARDS);
    if let Some((guard, window)) = guards.get_mut(&start).zip(window(&allocation)) {
        guard.is_closed = false;
        let opening = if fault.writes { Opening::Write } else { Opening::Read };
        if race.is_some() || !is_contested || !window.set_page(fault.address / PAGE as u64 * PAGE as u64, opening) {
            window.set(Opening::Write);
        }
    }
    true
}
