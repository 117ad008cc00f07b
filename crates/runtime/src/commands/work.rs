//! What commands do to memory.

use super::KernelCall;
use super::lent::HostUse;
use super::races::Touch;
use crate::{Allocation, HostBytes, HostCall};
use gridstep_engine::Mapping;
use std::ops::Range;
use std::sync::Arc;

pub enum Work {
    Nothing,
    /// The extent is in bytes, rows and slices.
    Copy {
        from: (Side, Grid),
        to: (Side, Grid),
        extent: [u64; 3],
    },
    Fill {
        to: (Arc<Allocation>, Grid),
        extent: [u64; 3],
        pattern: Vec<u8>,
    },
    /// The bytes are the host's from the first command until the second.
    Map(Arc<Allocation>, Mapped),
    Unmap(Arc<Allocation>, Mapped),
    Launch(Box<KernelCall>),
    /// Memory starts or ends its life here, which races with any use of it.
    Claim {
        of: Arc<Allocation>,
        frees: bool,
    },
    /// No other command runs meanwhile.
    Call(Box<dyn Fn() + Send>),
}

pub enum Side {
    Device(Arc<Allocation>),
    Host(HostBytes),
    /// A copy of the host's bytes, taken at the call. It is only read.
    Staged(Vec<u8>),
}

/// Where the rows of a box of bytes lie.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// A box of bytes that the host has mapped.
#[derive(Clone, Copy, PartialEq)]
pub struct Mapped {
    pub grid: Grid,
    pub extent: [u64; 3],
    pub for_writing: bool,
}

impl Mapped {
    pub(crate) fn rows(self) -> impl Iterator<Item = Mapping> {
        self.grid.rows(self.extent).map(move |range| Mapping { range, for_writing: self.for_writing })
    }

    pub(super) fn shifted(self, distance: u64) -> Self {
        Self { grid: self.grid.shifted(distance), ..self }
    }
}

impl Grid {
    pub fn at(offset: u64) -> Self {
        Self { offset, row_pitch: 0, slice_pitch: 0 }
    }

    /// Just past the box's last byte, if that is a number at all. No part of the extent may be 0.
    pub fn end(self, [bytes, rows, slices]: [u64; 3]) -> Option<u64> {
        let last_row =
            (rows - 1).checked_mul(self.row_pitch)?.checked_add((slices - 1).checked_mul(self.slice_pitch)?)?;
        self.offset.checked_add(last_row)?.checked_add(bytes)
    }

    pub fn rows(self, [bytes, rows, slices]: [u64; 3]) -> impl Iterator<Item = Range<u64>> + Clone {
        let start = move |index: u64| self.offset + index / rows * self.slice_pitch + index % rows * self.row_pitch;
        (0..rows * slices).map(move |index| start(index)..start(index) + bytes)
    }

    fn shifted(self, distance: u64) -> Self {
        Self { offset: self.offset + distance, ..self }
    }
}

impl Side {
    fn touch(&self, grid: Grid, extent: [u64; 3], writes: bool) -> Touch {
        match self {
            Self::Device(allocation) => touch(allocation, grid, extent, writes),
            Self::Host(bytes) => Touch::of_host(grid.shifted(bytes.addresses().start).rows(extent), writes),
            Self::Staged(_) => Touch::of_host(std::iter::empty(), writes),
        }
    }

    fn host_memory(&self, grid: Grid, extent: [u64; 3]) -> Option<HostBytes> {
        match self {
            Self::Device(allocation) => allocation.lent_bytes(grid.offset, grid.end(extent)? - grid.offset),
            Self::Host(bytes) => Some(*bytes),
            Self::Staged(_) => None,
        }
    }
}

fn touch(allocation: &Allocation, grid: Grid, extent: [u64; 3], writes: bool) -> Touch {
    Touch::of_device(allocation, grid.shifted(allocation.offset).rows(extent), writes)
}

impl Work {
    pub(super) fn host_memory(&self) -> Vec<HostUse> {
        let used =
            |side: &Side, grid, extent, may_write| Some(HostUse { bytes: side.host_memory(grid, extent)?, may_write });
        match self {
            Self::Copy { from, to, extent } => {
                used(&from.0, from.1, *extent, false).into_iter().chain(used(&to.0, to.1, *extent, true)).collect()
            }
            Self::Fill { to: (allocation, grid), extent, .. } => {
                Vec::from_iter(used(&Side::Device(Arc::clone(allocation)), *grid, *extent, true))
            }
            Self::Launch(call) => call.host_memory(),
            Self::Nothing | Self::Map(..) | Self::Unmap(..) | Self::Claim { .. } | Self::Call(_) => Vec::new(),
        }
    }

    /// The device memory whose content it reads or writes.
    pub(super) fn allocations(&self) -> Vec<&Arc<Allocation>> {
        match self {
            Self::Copy { from, to, .. } => [&from.0, &to.0]
                .into_iter()
                .filter_map(|side| if let Side::Device(allocation) = side { Some(allocation) } else { None })
                .collect(),
            Self::Fill { to, .. } => vec![&to.0],
            Self::Launch(call) => call.allocations().collect(),
            Self::Nothing | Self::Map(..) | Self::Unmap(..) | Self::Claim { .. } | Self::Call(_) => Vec::new(),
        }
    }

    pub(super) fn copies_to_host(&self) -> bool {
        matches!(self, Self::Copy { to: (Side::Host(_), _), .. })
    }

    /// None if the device could not carry it out.
    pub(crate) fn perform(&self, call: &HostCall) -> Option<Vec<Touch>> {
        Some(match self {
            Self::Nothing => Vec::new(),
            Self::Copy { from, to, extent } => {
                from.1
                    .rows(*extent)
                    .zip(to.1.rows(*extent))
                    .for_each(|(source, target)| copy_row((&from.0, source), (&to.0, target.start)));
                vec![from.0.touch(from.1, *extent, false), to.0.touch(to.1, *extent, true)]
            }
            Self::Fill { to: (allocation, grid), extent, pattern } => {
                fill(allocation, *grid, *extent, pattern);
                vec![touch(allocation, *grid, *extent, true)]
            }
            Self::Map(allocation, mapped) => {
                let in_storage = mapped.shifted(allocation.offset);
                // The host's stores are invisible.
                if mapped.for_writing {
                    for Mapping { range, .. } in in_storage.rows() {
                        allocation.storage.define(range.start, range.end - range.start);
                    }
                }
                allocation.map(in_storage, call);
                match mapped.for_writing {
                    true => drop(allocation.remove_seal()),
                    false => allocation.seal(in_storage, call),
                }
                vec![touch(allocation, mapped.grid, mapped.extent, mapped.for_writing)]
            }
            Self::Unmap(allocation, mapped) => {
                let in_storage = mapped.shifted(allocation.offset);
                allocation.unmap(in_storage);
                allocation.bind_seal(in_storage);
                Vec::from_iter(mapped.for_writing.then(|| touch(allocation, mapped.grid, mapped.extent, true)))
            }
            Self::Launch(launch) => launch.perform(call)?,
            Self::Claim { of, frees } => {
                if *frees {
                    of.allocated.stop_lingering();
                }
                vec![touch(of, Grid::at(0), [of.allocated.size, 1, 1], true)]
            }
            Self::Call(function) => {
                function();
                Vec::new()
            }
        })
    }

    /// Carries out a copy or fill at once, on memory that no command knows of yet.
    pub fn perform_now(&self) {
        self.perform(&HostCall::nowhere());
    }
}

fn fill(allocation: &Allocation, grid: Grid, extent: [u64; 3], pattern: &[u8]) {
    const LARGEST_BLOCK: u64 = 1 << 16;
    let block = pattern.repeat((extent[0].min(LARGEST_BLOCK) as usize).div_ceil(pattern.len()));
    for row in grid.shifted(allocation.offset).rows(extent) {
        for start in row.clone().step_by(block.len()) {
            allocation.storage.write(start, &block[..block.len().min((row.end - start) as usize)]);
        }
        // Only so does the storage learn that all of it is defined.
        allocation.storage.define(row.start, row.end - row.start);
    }
}

fn copy_row((from, source): (&Side, Range<u64>), (to, target): (&Side, u64)) {
    let len = source.end - source.start;
    let upload = |bytes: &[u8]| {
        let row = &bytes[source.start as usize..source.end as usize];
        match to {
            Side::Device(to) => to.storage.write(to.offset + target, row),
            Side::Host(to) => to.write_at(target, row),
            Side::Staged(_) => {}
        }
    };
    match (from, to) {
        (Side::Device(from), Side::Device(to)) => {
            to.storage.copy_from(to.offset + target, &from.storage, from.offset + source.start, len)
        }
        (Side::Device(from), Side::Host(to)) => to.download(target, &from.storage, from.offset + source.start, len),
        (Side::Device(_), Side::Staged(_)) => {}
        (Side::Host(from), _) => from.read(upload),
        (Side::Staged(from), _) => upload(from),
    }
}
