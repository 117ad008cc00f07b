//! PNG files. Floats run from 0 to 1, and integers hold the file's own numbers.

use super::{Content, Format, bytes_of, format_of, pack};
use crate::file::Array;
use crate::layout::Layout;
use crate::number::Number;
use anyhow::{Context, Result, ensure};
use png::{BitDepth, ColorType};
use std::io::{Cursor, Write};
use std::path::Path;

const MOST_DECODED_BYTES: usize = 1 << 30;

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
        let bytes = bytes_of(path)?;
        let reader = open(&bytes)?;
        let size = [reader.info().width as usize, reader.info().height as usize];
        let (colour, depth) = reader.output_color_type();
        Ok(Picture { size, is_grey: colour == ColorType::Grayscale, is_deep: depth == BitDepth::Sixteen })
    };
    (format_of(path) == Format::Png).then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
}

/// Which of a pixel's `given` channels becomes this one of the `wanted`. None for an alpha that the file lacks.
fn source_channel(channel: usize, given: usize, wanted: usize) -> Option<usize> {
    let has_alpha = |channels: usize| channels.is_multiple_of(2);
    if has_alpha(wanted) && channel == wanted - 1 {
        has_alpha(given).then_some(given - 1)
    } else {
        Some(if given <= 2 { 0 } else { channel })
    }
}

/// A buffer of single numbers takes the channels one after another.
pub(super) fn read(bytes: &[u8], layout: &Layout) -> Result<Content> {
    let mut reader = open(bytes)?;
    let size = reader.output_buffer_size().filter(|&size| size <= MOST_DECODED_BYTES).context("it is too large")?;
    let mut samples = vec![0; size];
    let frame = reader.next_frame(&mut samples)?;
    let slots = layout.slots();
    let given = frame.color_type.samples();
    let wanted = if slots.len() == 1 { given } else { slots.len() };
    ensure!(
        wanted <= 4 && (wanted > 2 || given <= 2),
        "its pixels have {given} channels, and the elements have {wanted} numbers"
    );
    let sample_size = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
    let most: i128 = (1 << (8 * sample_size)) - 1;
    let sample = |index: usize| {
        samples[index * sample_size..][..sample_size].iter().fold(0, |bits, &byte| bits << 8 | i128::from(byte))
    };
    let number = |index: usize| {
        let (pixel, channel) = (index / wanted, index % wanted);
        let value = source_channel(channel, given, wanted).map_or(most, |source| sample(pixel * given + source));
        let is_float = slots[channel % slots.len()].scalar.is_float();
        if is_float { Number::Real(value as f64 / most as f64) } else { Number::Whole(value) }
    };
    let pixels = frame.buffer_size() / (given * sample_size);
    let bytes = pack(layout, (0..pixels * wanted).map(number))?;
    Ok(Content { bytes, width: Some(frame.width as usize * wanted / slots.len()) })
}

/// Numbers outside the range are cut off.
pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8]) -> Result<()> {
    let slots = array.layout.slots();
    let count = bytes.len() / array.layout.size;
    let width = array.width.unwrap_or(count);
    let scalar = slots[0].scalar;
    let is_deep = scalar.name() == "ushort";
    let mut encoder = png::Encoder::new(out, width as u32, (count / width) as u32);
    encoder
        .set_color([ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][slots.len() - 1]);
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
