//! PNG files. Floats run from 0 to 1, and integers hold the file's own numbers.

use super::{Format, format_of};
use crate::file::Array;
use crate::layout::Layout;
use crate::number::Number;
use anyhow::{Context, Result, ensure};
use png::{BitDepth, ColorType};
use std::io::{Cursor, Write};
use std::path::Path;

#[derive(Clone, Copy)]
pub(crate) struct Picture {
    pub size: [usize; 2],
    pub is_grey: bool,
    pub is_deep: bool,
}

fn open(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    Ok(decoder.read_info()?)
}

/// None if the file is of another format.
pub(crate) fn picture_in(path: &Path) -> Result<Option<Picture>> {
    let read = || -> Result<Picture> {
        let bytes = std::fs::read(path)?;
        let reader = open(&bytes)?;
        let (size, (colour, depth)) =
            ([reader.info().width as usize, reader.info().height as usize], reader.output_color_type());
        Ok(Picture { size, is_grey: colour == ColorType::Grayscale, is_deep: depth == BitDepth::Sixteen })
    };
    (format_of(path) == Format::Png).then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
}

/// A buffer of single numbers takes the channels one after another.
pub(super) fn read(bytes: &[u8], layout: &Layout) -> Result<(Vec<Number>, Option<usize>)> {
    let mut reader = open(bytes)?;
    let mut samples = vec![0; reader.output_buffer_size().filter(|&size| size <= 1 << 30).context("it is too large")?];
    let frame = reader.next_frame(&mut samples)?;
    let (given, size, leaves) =
        (frame.color_type.samples(), if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 }, layout.leaves());
    let (wanted, most) = (if leaves.len() == 1 { given } else { leaves.len() }, (1 << (8 * size)) - 1);
    ensure!(
        wanted <= 4 && (wanted > 2 || given <= 2),
        "its pixels have {given} channels, and the elements have {wanted} numbers"
    );
    let mut numbers = Vec::new();
    for pixel in samples[..frame.buffer_size()].chunks_exact(given * size) {
        let sample =
            |channel: usize| pixel[channel * size..][..size].iter().fold(0, |bits, &byte| bits << 8 | i128::from(byte));
        for channel in 0..wanted {
            let value = match wanted % 2 == 0 && channel == wanted - 1 {
                true if given % 2 == 0 => sample(given - 1),
                true => most,
                false => sample(if given <= 2 { 0 } else { channel }),
            };
            let is_float = leaves[channel % leaves.len()].scalar.is_float();
            numbers.push(if is_float { Number::Real(value as f64 / most as f64) } else { Number::Whole(value) });
        }
    }
    Ok((numbers, Some(frame.width as usize * wanted / leaves.len())))
}

/// Numbers outside the range are cut off.
pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8]) -> Result<()> {
    let (leaves, count) = (array.layout.leaves(), bytes.len() / array.layout.size);
    let (width, scalar) = (array.width.unwrap_or(count), leaves[0].scalar);
    let is_deep = scalar.name() == "ushort";
    let mut encoder = png::Encoder::new(out, width as u32, (count / width) as u32);
    encoder.set_color(
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][leaves.len() - 1],
    );
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    let numbers = array.layout.numbers(bytes).map(Number::real);
    let samples: Vec<u8> = match is_deep {
        true => numbers.flat_map(|number| (number as u16).to_be_bytes()).collect(),
        false => {
            numbers.map(|number| if scalar.is_float() { (number * 255.0).round() } else { number } as u8).collect()
        }
    };
    Ok(encoder.write_header()?.write_image_data(&samples)?)
}
