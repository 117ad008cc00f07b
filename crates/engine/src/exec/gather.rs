//! Moves defined values between a register and scattered places in memory.

use crate::lanes::{self, LANES, Lane, Mask, RUN, Spread, is_run, simd, stretch, stretches};
use crate::memory::{Scratch, Storage};

pub(super) trait Source: Copy {
    /// Whether all lanes see the same memory.
    const IS_SHARED: bool = true;

    /// A number and its undefined bits.
    fn get(self, lane: usize, offset: u64, size: u32) -> (u64, u64);

    /// Tells whether the bytes are known to be defined.
    fn read(self, _offset: u64, _into: &mut [u8]) -> bool {
        false
    }
}

pub(super) trait Sink {
    const IS_SHARED: bool = true;

    fn set(&mut self, lane: usize, offset: u64, size: u32, bits: u64);

    fn write(&mut self, _offset: u64, _from: &[u8]) {}
}

/// A storage without an undefined bit.
#[derive(Clone, Copy)]
pub(super) struct Defined<'a>(pub &'a Storage);

/// The data and the undefined bits of local memory.
#[derive(Clone, Copy)]
pub(super) struct Planes<T>(T, T);

impl Scratch<1> {
    #[inline(always)]
    pub(super) fn planes(&self) -> Planes<&[u8]> {
        Planes(bytemuck::cast_slice(&self.data), bytemuck::cast_slice(&self.undefined[..self.data.len()]))
    }

    #[inline(always)]
    pub(super) fn planes_mut(&mut self) -> Planes<&mut [u8]> {
        let undefined = &mut self.undefined[..self.data.len()];
        Planes(bytemuck::cast_slice_mut(&mut self.data), bytemuck::cast_slice_mut(undefined))
    }
}

impl Planes<&mut [u8]> {
    #[inline(always)]
    pub(super) fn shared(&self) -> Planes<&[u8]> {
        Planes(self.0, self.1)
    }
}

impl Source for Defined<'_> {
    #[inline(always)]
    fn get(self, _: usize, offset: u64, size: u32) -> (u64, u64) {
        (self.0.get(offset, size), 0)
    }

    #[inline(always)]
    fn read(self, offset: u64, into: &mut [u8]) -> bool {
        self.0.read(offset, into);
        true
    }
}

impl Source for &Storage {
    #[inline(always)]
    fn get(self, _: usize, offset: u64, size: u32) -> (u64, u64) {
        (Storage::get(self, offset, size), self.undefined(offset, size))
    }

    #[inline(always)]
    fn read(self, offset: u64, into: &mut [u8]) -> bool {
        Storage::read(self, offset, into);
        self.is_defined(offset, into.len() as u64)
    }
}

impl Source for Planes<&[u8]> {
    #[inline(always)]
    fn get(self, _: usize, offset: u64, size: u32) -> (u64, u64) {
        let number = |plane: &[u8]| {
            let mut bytes = [0; 8];
            bytes[..size as usize].copy_from_slice(&plane[offset as usize..offset as usize + size as usize]);
            u64::from_le_bytes(bytes)
        };
        (number(self.0), number(&self.1[..self.0.len()]))
    }

    #[inline(always)]
    fn read(self, offset: u64, into: &mut [u8]) -> bool {
        let range = offset as usize..offset as usize + into.len();
        into.copy_from_slice(&self.0[range.clone()]);
        self.1[range].as_chunks().0.iter().fold(0, |all, &word| all | u32::from_ne_bytes(word)) == 0
    }
}

impl Source for &Scratch<LANES> {
    const IS_SHARED: bool = false;

    #[inline(always)]
    fn get(self, lane: usize, offset: u64, size: u32) -> (u64, u64) {
        Scratch::get(self, lane, offset, size)
    }
}

impl Sink for &Storage {
    #[inline(always)]
    fn set(&mut self, _: usize, offset: u64, size: u32, bits: u64) {
        Storage::set(self, offset, size, bits, 0);
    }

    #[inline(always)]
    fn write(&mut self, offset: u64, from: &[u8]) {
        Storage::write(self, offset, from);
    }
}

impl Sink for Planes<&mut [u8]> {
    #[inline(always)]
    fn set(&mut self, _: usize, offset: u64, size: u32, bits: u64) {
        self.write(offset, &bits.to_le_bytes()[..size as usize]);
    }

    #[inline(always)]
    fn write(&mut self, offset: u64, from: &[u8]) {
        let range = offset as usize..offset as usize + from.len();
        self.0[range.clone()].copy_from_slice(from);
        self.1[range].fill(0);
    }
}

impl Sink for &mut Scratch<LANES> {
    const IS_SHARED: bool = false;

    #[inline(always)]
    fn set(&mut self, lane: usize, offset: u64, size: u32, bits: u64) {
        Scratch::set(self, lane, offset, size, bits, 0);
    }
}

/// The lanes of an access, their offsets, and the distance of one part from those.
pub(super) type Places<'a> = (Mask, &'a Spread, u64);

simd! {
    /// Tells whether all is defined. Lanes outside the mask get any value.
    pub(super) fn gather<M: Source, T: Lane, const SIZE: u32>(memory: M, places: Places, out: &mut [T; LANES]) -> bool {
        let ((mask, spread, distance), mut undefined) = (places, 0);
        let has_runs = M::IS_SHARED && SIZE as usize == size_of::<T>();
        let at = |offset: u32| u64::from(offset) + distance;
        let is_packed = has_runs && mask == Mask::MAX && spread.stride == SIZE;
        if is_packed && memory.read(at(spread.lanes[0]), bytemuck::cast_slice_mut(out)) {
            return true;
        }
        for (first, _) in stretches(mask) {
            let (offsets, out) = (stretch(&spread.lanes, first), &mut out.as_chunks_mut::<RUN>().0[first / RUN]);
            if M::IS_SHARED && is_run(offsets, 0) {
                let (bits, doubts) = memory.get(first, at(offsets[0]), SIZE);
                (*out, undefined) = ([T::cut(bits); RUN], undefined | doubts);
            } else if !(has_runs
                && is_run(offsets, SIZE)
                && memory.read(at(offsets[0]), bytemuck::cast_slice_mut(out)))
            {
                for index in 0..RUN {
                    let (bits, doubts) = memory.get(first + index, at(offsets[index]), SIZE);
                    let counts = M::IS_SHARED || mask >> (first + index) & 1 != 0;
                    (out[index], undefined) = (T::cut(bits), undefined | if counts { doubts } else { 0 });
                }
            }
        }
        undefined == 0
    }

    /// Of lanes that share a place, the last one's value stays.
    pub(super) fn scatter<M: Sink, T: Lane, const SIZE: u32>(mut memory: M, places: Places, values: &[T; LANES]) {
        let (mask, spread, distance) = places;
        let has_runs = M::IS_SHARED && SIZE as usize == size_of::<T>();
        let at = |offset: u32| u64::from(offset) + distance;
        match spread.packed(mask, SIZE).filter(|_| has_runs) {
            Some(_) if mask == Mask::MAX => return memory.write(at(spread.lanes[0]), bytemuck::cast_slice(values)),
            Some(lanes) => return memory.write(at(spread.lanes[lanes.start]), bytemuck::cast_slice(&values[lanes])),
            None => {}
        }
        for (first, lanes) in stretches(mask) {
            let (offsets, values) = (stretch(&spread.lanes, first), stretch(values, first));
            if has_runs && lanes == u8::MAX && is_run(offsets, SIZE) {
                memory.write(at(offsets[0]), bytemuck::cast_slice(values));
            } else {
                for index in lanes::each(lanes.into()).map(|index| index % RUN) {
                    memory.set(first + index, at(offsets[index]), SIZE, values[index].into());
                }
            }
        }
    }
}
