//! NumPy's files.

use super::{Content, pack};
use crate::file::Array;
use crate::layout::Layout;
use crate::number::Scalar;
use anyhow::{Context, Result, bail, ensure};
use gridstep_ir::debug::Encoding;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::io::Write;

/// Version 1.0, and the length of a header that ends at byte 128.
const PREAMBLE: &[u8] = b"\x93NUMPY\x01\x00\x76\x00";
/// Without its line end.
const HEADER_WIDTH: usize = 0x76 - 1;

/// Where the number with this index in C's order lies in Fortran's.
fn fortran_place(mut index: usize, shape: &[u64]) -> usize {
    let mut place = 0;
    for size in shape.iter().rev().map(|&size| size as usize) {
        place = place * size + index % size;
        index /= size;
    }
    place
}

pub(super) fn read(mut bytes: &[u8], layout: &Layout) -> Result<Content> {
    let header = NpyHeader::from_reader(&mut bytes).context("it is no .npy file")?;
    let DType::Plain(ty) = header.dtype() else { bail!("it holds records; save them with `tofile`, as a .bin file") };
    let encoding = match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, 1) => Encoding::Bool,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Encoding::Signed,
        (TypeChar::Uint, 1 | 2 | 4 | 8) => Encoding::Unsigned,
        (TypeChar::Float, 2 | 4 | 8) => Encoding::Float,
        _ => bail!("it holds values of type {ty}, and only integers and floats can be read"),
    };
    let scalar = Scalar { encoding, size: ty.size_field() as usize };
    let shape = header.shape();
    let count = shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size)).unwrap_or(u64::MAX) as usize;
    ensure!(count <= bytes.len() / scalar.size, "it is cut short");
    let number = |index: usize| {
        let place = if header.order() == Order::Fortran { fortran_place(index, shape) } else { index };
        let mut own = [0; 8];
        own[..scalar.size].copy_from_slice(&bytes[place * scalar.size..][..scalar.size]);
        if ty.endianness() == Endianness::Big {
            own[..scalar.size].reverse();
        }
        scalar.read(&own)
    };
    let packed = pack(layout, (0..count).map(number))?;
    let row = shape.iter().skip(1).product::<u64>() as usize / layout.number_count();
    Ok(Content { bytes: packed, width: (row > 1).then_some(row) })
}

/// All numbers must have one type.
pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8]) -> Result<()> {
    let slots = array.layout.slots();
    let count = bytes.len() / array.layout.size;
    let mut shape = match array.width {
        Some(width) if count.is_multiple_of(width) => vec![count / width, width],
        _ => vec![count],
    };
    shape.extend((slots.len() > 1).then_some(slots.len()));
    let shape: String = shape.iter().map(|size| format!("{size},")).collect();
    let scalar = slots[0].scalar;
    let letter = match scalar.encoding {
        Encoding::Bool => 'b',
        Encoding::Signed => 'i',
        Encoding::Unsigned => 'u',
        Encoding::Float => 'f',
    };
    let header = format!("{{'descr': '<{letter}{}', 'fortran_order': False, 'shape': ({shape})}}", scalar.size);
    out.write_all(PREAMBLE)?;
    writeln!(out, "{header:HEADER_WIDTH$}")?;
    for element in bytes.chunks_exact(array.layout.size) {
        slots.iter().try_for_each(|slot| out.write_all(&element[slot.offset..][..scalar.size]))?;
    }
    Ok(())
}
