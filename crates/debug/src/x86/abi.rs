//! Where gdb puts the arguments of a call and looks for its result: the System V convention, as gdb applies it.
#![allow(unsafe_code)]

use gridstep_ir::DebugInfo;
use gridstep_ir::debug::{Encoding, SourceType, TypeData};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arguments {
    integers: [u64; 6],
    floats: [u64; 8],
    stack: *const u8,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Results {
    integers: [u64; 2],
    floats: [u64; 2],
}

/// Notes the words that hold an integer. False if something is misaligned.
fn mark_integers(debug: &DebugInfo, ty: SourceType, offset: u64, is_integer: &mut [bool]) -> bool {
    let size = debug.size_of(ty).unwrap_or(0);
    match debug.underlying(ty) {
        Some(TypeData::Record { fields, .. }) => fields.iter().all(|field| {
            let whole = 8 * debug.size_of(field.ty).unwrap_or(1);
            let start = if field.bit_size < whole { field.bit_offset / whole * whole } else { field.bit_offset };
            mark_integers(debug, field.ty, offset + start / 8, is_integer)
        }),
        Some(&(TypeData::Array { of, .. } | TypeData::Vector { of, .. })) => {
            let stride = debug.size_of(of).unwrap_or(1).max(1);
            (0..size / stride).all(|index| mark_integers(debug, of, offset + index * stride, is_integer))
        }
        data => {
            if let Some(word) = is_integer.get_mut(offset as usize / 8) {
                *word |= !matches!(data, Some(TypeData::Basic { encoding: Encoding::Float, .. }));
            }
            offset.is_multiple_of(size.max(1))
        }
    }
}

/// For each word, whether it goes in an integer register. None for what goes in memory.
fn classify(debug: &DebugInfo, ty: SourceType) -> Option<Vec<bool>> {
    let mut is_integer = vec![false; debug.size_of(ty).filter(|&size| size <= 16)?.div_ceil(8) as usize];
    mark_integers(debug, ty, 0, &mut is_integer).then_some(is_integer)
}

impl Arguments {
    /// The bytes of each argument. Call it only with the function's true types.
    pub fn read(&self, debug: &DebugInfo, returns: Option<SourceType>, types: &[SourceType]) -> Vec<Vec<u8>> {
        let skipped = usize::from(returns.is_some_and(|ty| classify(debug, ty).is_none()));
        let (mut registers, mut stack) = ([&self.floats[..], &self.integers[skipped..]], self.stack);
        let read = |&ty: &SourceType| {
            let size = debug.size_of(ty).unwrap_or(8) as usize;
            let fits = |words: &Vec<bool>| {
                [false, true].iter().all(|class| {
                    words.iter().filter(|word| *word == class).count() <= registers[usize::from(*class)].len()
                })
            };
            let Some(words) = classify(debug, ty).filter(fits) else {
                let start = stack;
                stack = stack.wrapping_add(size.next_multiple_of(8));
                // SAFETY: gdb has pushed the arguments that do not fit in registers, each in whole words.
                return unsafe { std::slice::from_raw_parts(start, size) }.to_vec();
            };
            let words = words.into_iter().filter_map(|class| registers[usize::from(class)].split_off_first());
            words.flat_map(|word| word.to_le_bytes()).take(size).collect()
        };
        types.iter().map(read).collect()
    }

    /// Returns these bytes, which must be the whole result.
    pub fn give(&self, debug: &DebugInfo, ty: SourceType, bytes: &[u8]) -> Results {
        if classify(debug, ty).is_none() {
            // SAFETY: for a result in memory, gdb passes the address of room for it first.
            unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.integers[0] as *mut u8, bytes.len()) };
        }
        Results::of(debug, ty, bytes, self.integers[0])
    }

    /// Something that gdb can read, whatever the type is.
    pub fn failure(&self) -> Results {
        Results { integers: [self.integers[0], 0], floats: [0; 2] }
    }
}

impl Results {
    /// For a result with these bytes, which also lies at `address`.
    pub fn of(debug: &DebugInfo, ty: SourceType, bytes: &[u8], address: u64) -> Self {
        let Some(words) = classify(debug, ty) else { return Self { integers: [address, 0], floats: [0; 2] } };
        let (mut results, mut used) = (Self::default(), [0, 0]);
        for (is_integer, piece) in words.into_iter().zip(bytes.chunks(8)) {
            let registers = if is_integer { &mut results.integers } else { &mut results.floats };
            registers[used[usize::from(is_integer)]] =
                piece.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            used[usize::from(is_integer)] += 1;
        }
        results
    }
}
