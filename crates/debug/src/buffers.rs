//! Listing and saving buffers, which works in host code too.

use crate::protocol::{Listed, Reply, Request, Shadow, Which};
use anyhow::{Context, Result, anyhow, bail, ensure};
use gridstep_engine::Storage;
use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};
use gridstep_report::printable;
use gridstep_report::words::counted;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// What the debugger needs of the device besides a launch.
pub trait Device: Sync {
    /// Those that the program has not released, in the order of their creation.
    fn buffers(&self) -> Vec<Buffer>;
    /// Says which command last wrote to these addresses, as the end of a sentence.
    fn last_write(&self, addresses: Range<u64>) -> Option<String>;
}

pub struct Buffer {
    /// Counts from 1.
    pub number: u64,
    pub addresses: Range<u64>,
    /// With the offset at which the buffer starts.
    pub backing: (Arc<Storage>, u64),
    pub noun: &'static str,
    pub flags: String,
    /// Each kernel and parameter that it has been passed as.
    pub arguments: Vec<(String, String)>,
    pub element: Option<Element>,
    /// Of an image, in elements.
    pub width: Option<u64>,
    pub created: String,
}

/// A scalar or a vector.
#[derive(Clone, Copy, serde::Deserialize, serde::Serialize)]
pub struct Element {
    pub encoding: Encoding,
    /// Of one component.
    pub size: u64,
    pub components: u64,
}

impl Element {
    const BYTE: Self = Self { encoding: Encoding::Unsigned, size: 1, components: 1 };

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

/// Lines up the columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}", printable(cell))).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn list(buffers: &[Buffer]) -> String {
    let row = |buffer: &Buffer| {
        let arguments: Vec<String> =
            buffer.arguments.iter().map(|(kernel, name)| format!("{name} in {kernel}")).collect();
        let Range { start, end } = buffer.addresses;
        let [number, address, size] = [buffer.number.to_string(), format!("{start:#x}"), (end - start).to_string()];
        vec![
            number,
            buffer.noun.into(),
            address,
            size,
            buffer.flags.clone(),
            arguments.join(", "),
            buffer.created.clone(),
        ]
    };
    let head = ["Num", "Type", "Address", "Bytes", "Flags", "Arguments", "Created"].map(String::from).into();
    if buffers.is_empty() {
        "There are no buffers.".into()
    } else {
        table(&[vec![head], buffers.iter().map(row).collect()].concat())
    }
}

fn listed(buffer: Buffer) -> Listed {
    let Buffer { number, addresses, backing: (storage, offset), noun, arguments, element, width, created, .. } = buffer;
    let (data, shadow) = (storage.host_address(offset).addr() as u64, Shadow::of(&storage, offset));
    let (start, size) = (addresses.start, addresses.end - addresses.start);
    Listed { number, noun, start, size, data, shadow, arguments, element, width, created }
}

/// The buffer, and the offset in it.
fn find<'a>(buffers: &'a [Buffer], which: &Which) -> Result<(&'a Buffer, u64)> {
    let is_meant = |buffer: &&Buffer| match which {
        Which::Number(number) => buffer.number == *number,
        Which::Address(address) => buffer.addresses.contains(address),
        Which::Name(name) => buffer.arguments.iter().any(|(_, known)| known == name),
    };
    match (&buffers.iter().filter(is_meant).collect::<Vec<_>>()[..], which) {
        ([only], Which::Address(address)) => Ok((only, address - only.addresses.start)),
        ([only], _) => Ok((only, 0)),
        ([], _) => bail!("That is no buffer. Give a pointer into one, or a number or argument from `info buffers`."),
        _ => bail!("Several buffers have been passed under that name. Give a number from `info buffers`."),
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
    let (low, high) = match finite.fold((f64::MAX, f64::MIN), |(low, high), number| (low.min(number), high.max(number)))
    {
        _ if element.size == 1 && element.encoding == Encoding::Unsigned => (0.0, 255.0),
        (0.0.., ..=1.0) => (0.0, 1.0),
        range => range,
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

fn save((buffer, start): (&Buffer, u64), element: Option<Element>, path: &Path, width: Option<u64>) -> Result<String> {
    let (element, width) = (element.or(buffer.element).unwrap_or(Element::BYTE), width.or(buffer.width));
    // A vector of three takes the room of four.
    let (used, stride) = (element.size * element.components, element.size * element.components.next_power_of_two());
    let count = (buffer.addresses.end - buffer.addresses.start - start) / stride;
    ensure!(
        width.is_none_or(|width| width != 0 && count != 0 && count % width == 0),
        "The width must divide the buffer's {}.",
        counted(count, "element")
    );
    let mut data = vec![0; (count * stride) as usize];
    buffer.backing.0.read(buffer.backing.1 + start, &mut data);
    if used != stride {
        data = data.chunks(stride as usize).flat_map(|vector| &vector[..used as usize]).copied().collect();
    }
    let mut shape = width.map_or(vec![count], |width| vec![count / width, width]);
    let mut file = Vec::new();
    match (path.extension().map(|extension| extension.to_ascii_lowercase()), &shape[..]) {
        (Some(extension), _) if extension == "npy" => {
            shape.extend((element.components > 1).then_some(element.components));
            npy(&mut file, element, &shape, &data)?;
        }
        (Some(extension), &[height, width]) if extension == "png" => {
            ensure!(element.components <= 4, "A pixel has at most 4 components. Cast the pointer, or save as .npy.");
            png(&mut file, element, [height, width], &data)?;
        }
        (Some(extension), _) if extension == "png" => bail!("A picture needs a width. Give it after the file's name."),
        _ => bail!("The file's name must end in .npy or .png."),
    }
    std::fs::write(path, file).with_context(|| format!("Cannot write {}", path.display()))?;
    Ok(format!("Saved {} to {}.", counted(count, "element"), path.display()))
}

pub fn serve(request: Request) -> Reply {
    let buffers = crate::DEVICE.get().map(|device| device.buffers()).unwrap_or_default();
    Reply::saying(match request {
        Request::Buffers => Ok(list(&buffers)),
        Request::Inventory => return Reply { buffers: buffers.into_iter().map(listed).collect(), ..Reply::default() },
        Request::Save { buffer, element, path, width } => {
            find(&buffers, &buffer).and_then(|place| save(place, element, &path, width))
        }
        _ => Err(anyhow!("No work-item is stopped on this thread.")),
    })
}
