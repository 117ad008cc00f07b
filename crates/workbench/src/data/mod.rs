//! Buffers in files. The name's ending tells the format, and any other is raw bytes.

mod npy;
mod picture;
mod table;

pub(crate) use picture::picture_in;

use crate::file::{Array, LARGEST_BUFFER, TOO_LARGE};
use crate::layout::Layout;
use crate::number::Number;
use anyhow::{Context, Result, anyhow, ensure};
use std::fs::{File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// It leaves room for a header beside the largest buffer.
const LARGEST_FILE: u64 = 5 << 30;

pub(crate) struct Reading<'a> {
    pub layout: &'a Layout,
    /// In bytes, if it is known.
    pub size: Option<usize>,
    /// These two are for tables.
    pub separator: Option<&'a str>,
    pub column: Option<&'a str>,
}

pub(crate) struct Content {
    pub bytes: Vec<u8>,
    /// The elements in a row, if the file has rows of them.
    pub width: Option<usize>,
}

#[derive(PartialEq)]
enum Format {
    Npy,
    Table { separator: char },
    Png,
    Raw,
}

fn format_of(path: &Path) -> Format {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("npy") => Format::Npy,
        Some("csv") => Format::Table { separator: ',' },
        Some("tsv") => Format::Table { separator: '\t' },
        Some("png") => Format::Png,
        _ => Format::Raw,
    }
}

/// A pipe or a device might never end, and is refused.
fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let file = path.metadata()?;
    ensure!(file.is_file(), "it is not a file");
    ensure!(file.len() <= LARGEST_FILE, TOO_LARGE);
    Ok(std::fs::read(path)?)
}

fn pack(layout: &Layout, numbers: impl ExactSizeIterator<Item = Number>) -> Result<Vec<u8>> {
    ensure!(numbers.len() != 0, "it holds no numbers");
    ensure!(numbers.len() / layout.number_count() <= LARGEST_BUFFER / layout.size, TOO_LARGE);
    layout.pack(numbers).map_err(|(index, problem)| anyhow!("at its number {}: {problem}", index + 1))
}

fn read_raw(bytes: Vec<u8>, reading: &Reading) -> Result<Content> {
    let (size, element) = (bytes.len(), reading.layout.size);
    ensure!(size != 0, "it is empty");
    ensure!(size <= LARGEST_BUFFER, TOO_LARGE);
    ensure!(
        reading.size.is_some() || size.is_multiple_of(element),
        "its {size} bytes are no multiple of an element's {element}"
    );
    Ok(Content { bytes, width: None })
}

pub(crate) fn read(path: &Path, reading: &Reading) -> Result<Content> {
    let content = bytes_of(path).and_then(|bytes| match format_of(path) {
        Format::Raw => read_raw(bytes, reading),
        Format::Npy => npy::read(&bytes, reading.layout),
        Format::Table { .. } => table::read(&bytes, reading),
        Format::Png => picture::read(&bytes, reading.layout),
    });
    content.with_context(|| format!("cannot read {}", gridstep_report::short_path(&path.to_string_lossy())))
}

/// Says before the launch why saving would fail.
pub(crate) fn check_destination(path: &Path, array: &Array, count: usize) -> Result<(), String> {
    let is_mixed = array.layout.only_scalar().is_none();
    let channels = array.layout.number_count();
    match format_of(path) {
        _ if !path.parent().is_some_and(Path::is_dir) => {
            Err(format!("the folder of {} does not exist; make it", path.display()))
        }
        _ if path.is_dir() => Err(format!("{} is a folder; name a file", path.display())),
        Format::Npy | Format::Png if is_mixed => {
            Err("its elements hold numbers of several types; save it as .csv or .bin".into())
        }
        Format::Png if channels > 4 => {
            Err(format!("a pixel has at most 4 numbers, and its elements have {channels}; save it as .npy"))
        }
        Format::Png if !array.width.is_some_and(|width| count.is_multiple_of(width)) => {
            Err(format!("a picture needs a `width` that divides its {count} elements"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn write(path: &Path, array: &Array, bytes: &[u8]) -> Result<()> {
    let saved = replace_file(path, |out| match format_of(path) {
        Format::Raw => Ok(out.write_all(bytes)?),
        Format::Npy => npy::write(out, array, bytes),
        Format::Table { separator } => table::write(out, array, bytes, separator),
        Format::Png => picture::write(out, array, bytes),
    });
    saved.with_context(|| format!("cannot save {}", path.display()))
}

/// An earlier file keeps its permissions, and stays whole if this fails. A link, pipe or device is written through.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let fill = |file: &File| -> Result<()> {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let permissions = match path.symlink_metadata() {
        Ok(old) if !old.is_file() => return fill(&File::create(path)?),
        Ok(old) => old.permissions(),
        Err(_) => Permissions::from_mode(0o666),
    };
    let draft = tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))?;
    fill(draft.as_file())?;
    draft.persist(path)?;
    Ok(())
}
