//! Where the lanes of one access lie.

use super::{LANES, Mask};
use crate::lanes;

/// Gathers and scatters look for runs of this many lanes, which the rows of most groups hold.
pub(crate) const RUN: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Offsets<'a> {
    Same(u64),
    Each(&'a Spread),
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Spread {
    /// Lanes that take no part repeat the offset of one that does.
    pub lanes: [u32; LANES],
    /// If it is not 0, the offsets of those that take part rise by this much for each lane.
    pub stride: u32,
}

impl Offsets<'_> {
    #[inline(always)]
    pub fn of(self, lane: usize) -> u64 {
        match self {
            Self::Same(offset) => offset,
            Self::Each(spread) => spread.lanes[lane % LANES].into(),
        }
    }
}

impl Spread {
    pub const EMPTY: Self = Self { lanes: [0; LANES], stride: 0 };

    pub fn of(mask: Mask, offset: impl Fn(usize) -> u32) -> Self {
        let mut spread = Self { lanes: [offset(lanes::first(mask)); LANES], stride: 0 };
        lanes::each(mask).for_each(|lane| spread.lanes[lane] = offset(lane));
        spread
    }

    /// The lanes of the mask, if they are neighbours and so are their elements of this size.
    #[inline(always)]
    pub fn packed(&self, mask: Mask, size: u32) -> Option<std::ops::Range<usize>> {
        let (first, count) = (lanes::first(mask), mask.count_ones() as usize);
        (self.stride == size && lanes::span(first, count) == mask).then_some(first..first + count)
    }
}

/// Whether each offset lies `stride` past the one before.
#[inline(always)]
pub(crate) fn is_run(offsets: &[u32; RUN], stride: u32) -> bool {
    let expected: [u32; RUN] = std::array::from_fn(|index| offsets[0].wrapping_add(index as u32 * stride));
    *offsets == expected
}

/// The first lane and the mask of each stretch of [`RUN`] lanes that has any.
#[inline(always)]
pub(crate) fn stretches(mask: Mask) -> impl Iterator<Item = (usize, u8)> {
    (0..LANES / RUN).map(move |index| (index * RUN, (mask >> (index * RUN)) as u8)).filter(|&(_, lanes)| lanes != 0)
}

#[inline(always)]
pub(crate) fn stretch<T>(values: &[T; LANES], first: usize) -> &[T; RUN] {
    &values.as_chunks().0[first / RUN]
}
