//! `save buffer`: a buffer as a NumPy array or a picture.

use crate::buffers::{Buffer, Element};
use anyhow::{Context, Result, bail, ensure};
use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};
use gridstep_report::words::counted;
use std::io::Write;
use std::path::Path;

impl Element {
    const BYTE: Self = Self { encoding: Encoding::Unsigned, size: 1, components: 1 };

    /// A vector of three takes the room of four.
    fn stride(self) -> u64 {
        self.size * self.components.next_power_of_two()
    }

    /// Takes the bytes of one component.
    fn number(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match (self.encoding, self.size) {
            (Encoding::Float, 2) => eval::to_f64(Type::F16, bits),
            (Encoding::Float, 4) => eval::to_f64(Type::F32, bits),
            (Encoding::Float, _) => f64::from_bits(bits),
            (Encoding::Signed, size) => Type::int_with_bits(8 * size as u32).unwrap_or(Type::I64).signed(bits) as f64,
            _ => bits as f64,
        }
    }
}

fn npy(mut file: impl Write, element: Element, shape: &[u64], data: &[u8]) -> Result<()> {
    let kind = match element.encoding {
        Encoding::Bool => 'b',
        Encoding::Signed => 'i',
        Encoding::Unsigned => 'u',
        Encoding::Float => 'f',
    };
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let header = format!("{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape})}}", element.size);
    // The data starts at a multiple of 64 bytes, after 10 that come before the header.
    let header = format!("{header:0$}\n", (header.len() + 11).next_multiple_of(64) - 11);
    file.write_all(&[b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat())?;
    Ok(file.write_all(data)?)
}

/// Bytes are kept, and so is the scale of floats from 0 to 1. Any other range is stretched from black to white.
fn png(file: impl Write, element: Element, [height, width]: [u64; 2], data: &[u8]) -> Result<()> {
    let numbers = || data.chunks(element.size as usize).map(|bytes| element.number(bytes));
    let finite = numbers().filter(|number| number.is_finite());
    let extent = finite.fold((f64::MAX, f64::MIN), |(low, high), number| (low.min(number), high.max(number)));
    let (low, high) = match extent {
        _ if element.size == 1 && element.encoding == Encoding::Unsigned => (0.0, 255.0),
        (0.0.., ..=1.0) => (0.0, 1.0),
        _ => extent,
    };
    let pixels: Vec<u8> = numbers().map(|number| (255.0 * (number - low) / (high - low)).round() as u8).collect();
    let mut encoder = png::Encoder::new(file, width.try_into()?, height.try_into()?);
    encoder.set_color(match element.components {
        1 => png::ColorType::Grayscale,
        2 => png::ColorType::GrayscaleAlpha,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

/// The bytes of so many elements from the offset `start` on, without their padding.
fn packed(buffer: &Buffer, start: u64, element: Element, count: u64) -> Vec<u8> {
    let ((storage, offset), stride) = (&buffer.backing, element.stride() as usize);
    let mut data = vec![0; count as usize * stride];
    storage.read(offset + start, &mut data);
    let used = (element.size * element.components) as usize;
    if used == stride { data } else { data.chunks(stride).flat_map(|vector| &vector[..used]).copied().collect() }
}

/// Saves it from the offset `start` on. The user's type and width take the place of the buffer's own.
pub fn save(buffer: &Buffer, start: u64, element: Option<Element>, path: &Path, width: Option<u64>) -> Result<String> {
    let (element, width) = (element.or(buffer.element).unwrap_or(Element::BYTE), width.or(buffer.width));
    let count = (buffer.addresses.end - buffer.addresses.start - start) / element.stride();
    ensure!(
        width.is_none_or(|width| width != 0 && count != 0 && count.is_multiple_of(width)),
        "The width must divide the buffer's {}.",
        counted(count, "element")
    );
    let (data, mut file) = (|| packed(buffer, start, element, count), Vec::new());
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension == "npy" {
        let mut shape = width.map_or(vec![count], |width| vec![count / width, width]);
        shape.extend((element.components > 1).then_some(element.components));
        npy(&mut file, element, &shape, &data())?;
    } else if extension == "png" {
        let width = width.context("A picture needs a width. Give it after the file's name.")?;
        ensure!(element.components <= 4, "A pixel has at most 4 components. Cast the pointer, or save as .npy.");
        png(&mut file, element, [count / width, width], &data())?;
    } else {
        bail!("The file's name must end in .npy or .png.");
    }
    std::fs::write(path, file).with_context(|| format!("Cannot write {}", path.display()))?;
    Ok(format!("Saved {} to {}.", counted(count, "element"), path.display()))
}
