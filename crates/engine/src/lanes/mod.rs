//! Values across a wave, and the SIMD code that works on them.
//!
//! The loops here are plain Rust over all lanes, which the compiler turns into SIMD. [`simd`] has each compiled once
//! for every supported CPU level, and the best is chosen at run time.

mod kernels;
mod offsets;
mod registers;

pub(crate) use kernels::{Compute, kernel_for};
pub(crate) use offsets::{Offsets, RUN, Spread, is_run, stretch, stretches};
pub(crate) use registers::{Class, Head, Operand, Reg, Registers};

use bytemuck::{Pod, Zeroable};
use gridstep_ir::Type;

pub(crate) const LANES: usize = 64;

/// One bit for each lane.
pub(crate) type Mask = u64;

macro_rules! simd {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    )*};
}
pub(crate) use simd;

/// Room for 64 lanes of either width.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes([u64; LANES]);

/// How a lane is held. Narrower types are zero-extended to 32 bits.
pub(crate) trait Lane: Pod + Eq + Into<u64> {
    /// The integer that fills it.
    const INT: Type;

    fn cut(bits: u64) -> Self;
}

impl Lane for u32 {
    const INT: Type = Type::I32;

    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits as Self
    }
}

impl Lane for u64 {
    const INT: Type = Type::I64;

    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits
    }
}

impl Lanes {
    #[inline(always)]
    pub fn view<T: Lane>(&self) -> &[T; LANES] {
        &bytemuck::cast_slice(&self.0).as_chunks().0[0]
    }

    #[inline(always)]
    pub fn view_mut<T: Lane>(&mut self) -> &mut [T; LANES] {
        &mut bytemuck::cast_slice_mut(&mut self.0).as_chunks_mut().0[0]
    }
}

/// The lanes of a mask, rising.
#[inline(always)]
pub(crate) fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask))?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The lanes of a mask for which `holds` is true. It is asked of no others.
#[inline(always)]
pub(crate) fn those(mask: Mask, holds: impl Fn(usize) -> bool) -> Mask {
    each(mask).filter(|&lane| holds(lane)).fold(0, |found, lane| found | 1 << lane)
}

#[inline(always)]
pub(crate) fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

#[inline(always)]
pub(crate) fn last(mask: Mask) -> usize {
    (LANES - 1) - mask.leading_zeros() as usize % LANES
}

/// The mask of `count` lanes from `first`.
#[inline(always)]
pub(crate) fn span(first: usize, count: usize) -> Mask {
    Mask::MAX >> (LANES - count) << first
}

/// The mask of the lanes for which `holds` is true. It is asked of all of them.
#[inline(always)]
pub(crate) fn mask_where(holds: impl Fn(usize) -> bool) -> Mask {
    let mut flags = [0u8; LANES];
    for (lane, flag) in flags.iter_mut().enumerate() {
        *flag = u8::from(holds(lane)).wrapping_neg();
    }
    crate::platform::top_bits(&flags)
}

/// Sets each lane to `if_set` or `if_clear`, according to the mask.
#[inline(always)]
pub(crate) fn choose<T: Lane>(
    out: &mut [T; LANES],
    mask: Mask,
    if_set: impl Fn(usize) -> T,
    if_clear: impl Fn(usize, T) -> T,
) {
    for (index, eight) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let bits: u64 = T::cut(mask >> (8 * index)).into();
        for (place, value) in eight.iter_mut().enumerate() {
            // Arithmetic, not a branch, so that the compiler loads both sides whole.
            let (lane, picks) = (8 * index + place, u64::from(bits & 1 << place != 0).wrapping_neg());
            *value = T::cut(if_set(lane).into() & picks | if_clear(lane, *value).into() & !picks);
        }
    }
}

simd! {
    pub(crate) fn copy_where<T: Lane>(to: &mut [T; LANES], mask: Mask, from: &[T; LANES]) {
        if mask == Mask::MAX { *to = *from } else { choose(to, mask, |lane| from[lane], |_, old| old) }
    }

    pub(crate) fn fill_where<T: Lane>(to: &mut [T; LANES], mask: Mask, value: T) {
        if mask == Mask::MAX { to.fill(value) } else { choose(to, mask, |_| value, |_, old| old) }
    }

    pub(crate) fn equal_to<T: Lane>(values: &[T; LANES], value: T) -> Mask {
        mask_where(|lane| values[lane] == value)
    }
}
