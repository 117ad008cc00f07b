//! NumPy's files.

use crate::file::Array;
use crate::layout::Layout;
use crate::number::{Number, Scalar};
use anyhow::{Context, Result, bail, ensure};
use gridstep_ir::debug::Encoding;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::io::Write;

pub(super) fn read(mut bytes: &[u8], layout: &Layout) -> Result<(Vec<Number>, Option<usize>)> {
    let header = NpyHeader::from_reader(&mut bytes).context("it is no .npy file")?;
    let DType::Plain(ty) = header.dtype() else { bail!("it holds records; save them with `tofile`, as a .bin file") };
    let encoding = match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, 1) => Encoding::Bool,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Encoding::Signed,
        (TypeChar::Uint, 1 | 2 | 4 | 8) => Encoding::Unsigned,
        (TypeChar::Float, 2 | 4 | 8) => Encoding::Float,
        _ => bail!("it holds values of type {ty}, and only integers and floats can be read"),
    };
    let (scalar, shape) = (Scalar { encoding, size: ty.size_field() as usize }, header.shape());
    let count = shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size)).unwrap_or(u64::MAX) as usize;
    ensure!(count <= bytes.len() / scalar.size, "it is cut short");
    let number = |index: usize| {
        let mut place = index;
        if header.order() == Order::Fortran {
            (place, _) = shape.iter().rev().fold((0, index), |(place, rest), &size| {
                (place * size as usize + rest % size as usize, rest / size as usize)
            });
        }
        let mut own = [0; 8];
        own[..scalar.size].copy_from_slice(&bytes[place * scalar.size..][..scalar.size]);
        if ty.endianness() == Endianness::Big {
            own[..scalar.size].reverse();
        }
        scalar.read(&own)
    };
    let row = shape.iter().skip(1).product::<u64>() as usize / layout.leaves().len();
    Ok(((0..count).map(number).collect(), Some(row).filter(|&row| row > 1)))
}

pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8]) -> Result<()> {
    let (leaves, count) = (array.layout.leaves(), bytes.len() / array.layout.size);
    let mut shape = array
        .width
        .filter(|&width| count.is_multiple_of(width))
        .map_or(vec![count], |width| vec![count / width, width]);
    shape.extend((leaves.len() > 1).then_some(leaves.len()));
    let (scalar, shape) = (leaves[0].scalar, shape.iter().map(|size| format!("{size},")).collect::<String>());
    let letter = match scalar.encoding {
        Encoding::Bool => 'b',
        Encoding::Signed => 'i',
        Encoding::Unsigned => 'u',
        Encoding::Float => 'f',
    };
    let header = format!("{{'descr': '<{letter}{}', 'fortran_order': False, 'shape': ({shape})}}", scalar.size);
    out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(out, "{header:117}")?;
    let mut elements = bytes.chunks_exact(array.layout.size);
    Ok(elements.try_for_each(|element| {
        leaves.iter().try_for_each(|leaf| out.write_all(&element[leaf.offset..][..scalar.size]))
    })?)
}
