//! Device addresses. They come from one inaccessible arena, so none can be mistaken for the host's.

use super::OutOfMemory;
use crate::locks::lock;
use crate::platform;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

/// Clear of the heap, of libraries and of AddressSanitizer's shadow. A fixed place makes runs repeatable.
const PREFERRED_START: u64 = 0x2000_0000_0000;
const WINDOW_SIZE: u64 = 1 << 27;
/// The unused distance between objects, and their alignment.
const SPACING: u64 = 1 << 16;

struct Arena {
    start: u64,
    end: u64,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    /// Where to look for room next.
    next: u64,
    /// Of each range in use, by its start.
    ends: BTreeMap<u64, u64>,
}

static ARENA: LazyLock<Arena> = LazyLock::new(|| {
    // A limit on address space can refuse the larger sizes.
    let mut sizes = (30..=44).rev().map(|bits| 1u64 << bits);
    let reserved = sizes.find_map(|size| Some((platform::reserve_addresses(PREFERRED_START, size)?, size)));
    let (start, size) = reserved.unwrap_or((PREFERRED_START, 1 << 44));
    Arena { start, end: start + size, taken: Mutex::default() }
});

/// Addresses that mean different memory to different work-items or launches.
#[derive(Clone, Copy)]
pub(crate) enum Window {
    Private,
    Local,
    /// Structs that were passed by value.
    Arguments,
}

impl Window {
    pub fn start(self) -> u64 {
        ARENA.start + SPACING + self as u64 * WINDOW_SIZE
    }

    pub fn offset_of(self, address: u64) -> Option<u64> {
        Some(address.wrapping_sub(self.start())).filter(|&offset| offset < WINDOW_SIZE)
    }
}

/// An object's addresses. Once dropped, they are not given out again until the whole arena has been gone through.
#[derive(Debug)]
pub struct Addresses(u64);

impl Addresses {
    pub fn reserve(size: u64) -> Result<Self, OutOfMemory> {
        let first = (ARENA.start + 4 * WINDOW_SIZE).next_multiple_of(SPACING);
        let span = size.checked_add(3 * SPACING).ok_or(OutOfMemory)? / SPACING * SPACING;
        let Taken { next, ends } = &mut *lock(&ARENA.taken);
        for mut start in [first.max(*next), first] {
            for (&used, &end) in ends.range(start..) {
                if used - start >= span {
                    break;
                }
                start = end;
            }
            if ARENA.end.saturating_sub(start) >= span {
                *next = start + span;
                ends.insert(start, *next);
                return Ok(Self(start));
            }
        }
        Err(OutOfMemory)
    }

    /// Whether an address is one that only the device can use.
    pub fn include(address: u64) -> bool {
        (ARENA.start..ARENA.end).contains(&address)
    }

    pub(crate) fn may_be_hosts(address: u64) -> bool {
        !Self::include(address) && address >> Provenance::ADDRESS_BITS == 0
    }

    pub fn start(&self) -> u64 {
        self.0
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        lock(&ARENA.taken).ends.remove(&self.0);
    }
}

/// What a pointer may reach: the address where its bounds start, and the array member, if any, that they belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Provenance(pub u64);

/// The bits and provenance of a stored pointer whose address alone would mislead.
pub(crate) type NotedPointer = (u64, Provenance);

impl Provenance {
    const ADDRESS_BITS: u32 = 47;
    pub const MOST_MEMBERS: usize = (1 << (64 - Self::ADDRESS_BITS)) - 1;
    pub const NULL: Self = Self(0);
    /// Of an address that lies in no object.
    pub const WILD: Self = Self(1);

    /// An address closer to null than this is null plus an offset.
    pub const NULL_REACH: u64 = 1 << 24;

    pub fn of_nothing(address: u64) -> Self {
        if (address as i64).unsigned_abs() < Self::NULL_REACH { Self::NULL } else { Self::WILD }
    }

    pub fn of_member(start: u64, member: u32) -> Self {
        Self(start | (u64::from(member) + 1) << Self::ADDRESS_BITS)
    }

    #[inline(always)]
    pub fn start(self) -> u64 {
        self.0 & ((1 << Self::ADDRESS_BITS) - 1)
    }

    #[inline(always)]
    pub fn member(self) -> Option<usize> {
        ((self.0 >> Self::ADDRESS_BITS) as usize).checked_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_size_wraps_around() {
        assert!((0..5).all(|short| Addresses::reserve(u64::MAX - short * SPACING).is_err()));
    }
}
