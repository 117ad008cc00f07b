//! How an access is written down, and how two of them compare.

use crate::code::{Site, SiteData};
use crate::lanes::Mask;
use gridstep_ir::Reach;

/// An access, packed as group, background flag, time, work-item and site, from the top down. Zero is none.
pub(crate) type Record = u64;

/// The fewest bits of time that a launch can do with.
const LEAST_TIME_BITS: u32 = 8;

/// How wide each field of a record is. Time gets the bits that the launch's sizes leave over.
#[derive(Clone, Copy)]
pub(crate) struct RecordLayout {
    item_shift: u32,
    time_shift: u32,
    group_shift: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

/// Accesses of `len` bytes by `count` consecutive work-items, `stride` bytes apart.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// That of the first.
    pub record: Record,
    pub start: u64,
    pub stride: u32,
    pub len: u32,
    pub count: u32,
}

/// Each lane of the mask touches `len` bytes, `distance` past its offset.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub kind: AccessKind,
    /// These two are those of lane 0.
    pub record: Record,
    pub first_item: u32,
    pub mask: Mask,
    pub distance: u32,
    pub len: u32,
}

/// An earlier access that conflicts with a new one, and that neither program order nor a barrier puts before it.
#[derive(Clone, Copy)]
pub(crate) struct Suspect {
    pub earlier: Record,
    pub earlier_kind: AccessKind,
    pub later: Record,
    pub offset: u64,
    pub len: u32,
}

/// Compares earlier records with those of one kind of access, by one group, at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub layout: RecordLayout,
    pub kind: AccessKind,
    /// Records in this range lie before the group's last barrier.
    pub settled: (Record, Record),
    /// Given if atomics of different groups can be suspects too: because one reaches only its own group, or because
    /// groups run in parallel and the two do not commute.
    pub atomic_sites: Option<&'a [SiteData]>,
    pub is_parallel: bool,
}

fn bits_for(count: u64) -> u32 {
    count.max(1).ilog2() + 1
}

impl RecordLayout {
    pub fn new(groups: u64, group_size: u64, sites: usize) -> Option<Self> {
        let item_shift = bits_for(sites as u64);
        let (time_shift, group_shift) = (item_shift + bits_for(group_size - 1), 64 - bits_for(groups));
        (time_shift + LEAST_TIME_BITS < group_shift).then_some(Self { item_shift, time_shift, group_shift })
    }

    /// Time stops here. Accesses made from then on count as ordered, which can hide a race but not invent one.
    pub fn last_time(self) -> u64 {
        (1 << (self.group_shift - 1 - self.time_shift)) - 1
    }

    #[inline(always)]
    pub fn pack(self, group: u64, time: u64, item: u32, site: Site) -> Record {
        (group + 1) << self.group_shift | time << self.time_shift | u64::from(item) << self.item_shift | u64::from(site)
    }

    /// The record of a group's background copy, whose number takes the place of the time.
    pub fn pack_copy(self, group: u64, copy: u64, site: Site) -> Record {
        self.pack(group, copy.min(self.last_time()), 0, site) | self.background_bit()
    }

    #[inline(always)]
    fn background_bit(self) -> Record {
        1 << (self.group_shift - 1)
    }

    #[inline(always)]
    pub fn is_copy(self, record: Record) -> bool {
        record & self.background_bit() != 0
    }

    /// The record of the same access by the work-item `distance` further on.
    #[inline(always)]
    pub fn further(self, record: Record, distance: u64) -> Record {
        record + (distance << self.item_shift)
    }

    #[inline(always)]
    pub fn group(self, record: Record) -> u64 {
        (record >> self.group_shift).wrapping_sub(1)
    }

    pub fn time(self, record: Record) -> u64 {
        record >> self.time_shift & self.last_time()
    }

    #[inline(always)]
    pub fn item(self, record: Record) -> u32 {
        ((record & ((1 << self.time_shift) - 1)) >> self.item_shift) as u32
    }

    #[inline(always)]
    pub fn site(self, record: Record) -> Site {
        (record & ((1 << self.item_shift) - 1)) as Site
    }

    #[inline(always)]
    pub fn same_group(self, a: Record, b: Record) -> bool {
        (a ^ b) >> self.group_shift == 0
    }

    #[inline(always)]
    pub fn same_item(self, a: Record, b: Record) -> bool {
        let who = u64::MAX << self.group_shift | ((1 << self.time_shift) - (1 << self.item_shift));
        (a ^ b) & who | (a | b) & self.background_bit() == 0
    }
}

impl AccessKind {
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::AtomicRead, Self::AtomicWrite];

    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

impl Judge<'_> {
    /// Whether earlier accesses of this kind can be suspects at all.
    #[inline(always)]
    pub fn minds(&self, earlier: AccessKind) -> bool {
        (earlier.writes() || self.kind.writes())
            && (!earlier.is_atomic() || !self.kind.is_atomic() || self.atomic_sites.is_some())
    }

    #[inline(always)]
    pub fn is_settled(&self, earlier: Record) -> bool {
        (earlier == 0) | (earlier.wrapping_sub(self.settled.0) < self.settled.1 - self.settled.0)
    }

    #[inline(always)]
    pub fn is_ordered(&self, earlier: Record, later: Record) -> bool {
        self.is_settled(earlier) | self.layout.same_item(earlier, later)
    }

    /// Whether the first of two records is the one to keep beside a new one. One from another group outlives every
    /// barrier.
    #[inline(always)]
    pub fn displaces(&self, [first, second]: [Record; 2], new: Record) -> bool {
        let is_foreign = |record: Record| !self.is_settled(record) && !self.layout.same_group(record, new);
        is_foreign(first) || !is_foreign(second)
    }

    /// Whether both are atomics whose order is either fixed or of no consequence.
    #[inline(always)]
    pub fn are_harmless_atomics(&self, earlier: Record, earlier_kind: AccessKind, later: Record) -> bool {
        let agree = |sites: &[SiteData]| {
            let [a, b] = [earlier, later].map(|record| &sites[self.layout.site(record) as usize]);
            match self.is_parallel {
                true => a.commutes_as.is_some() && a.commutes_as == b.commutes_as,
                false => (a.reach, b.reach) == (Reach::Device, Reach::Device),
            }
        };
        earlier_kind.is_atomic()
            && self.kind.is_atomic()
            && (self.layout.same_group(earlier, later) || self.atomic_sites.is_none_or(agree))
    }
}

impl Run {
    pub fn single(record: Record, start: u64, len: u32) -> Self {
        Self { record, start, stride: len, len, count: 1 }
    }

    #[inline(always)]
    pub fn end(&self) -> u64 {
        self.start + u64::from(self.count - 1) * u64::from(self.stride) + u64::from(self.len)
    }
}
