//! Buffers in files. The name's ending tells the format, and any other is raw bytes.

mod npy;
mod picture;
mod table;

pub(crate) use picture::picture_in;

use crate::file::Array;
use crate::layout::Layout;
use anyhow::{Context, Result, anyhow, ensure};
use std::io::Write;
use std::path::Path;

pub(crate) struct Reading<'a> {
    pub layout: &'a Layout,
    /// In bytes, if it is known.
    pub size: Option<usize>,
    /// These two are for tables.
    pub separator: Option<&'a str>,
    pub column: Option<&'a str>,
}

#[derive(PartialEq)]
enum Format {
    Npy,
    Table,
    Png,
    Raw,
}

fn format_of(path: &Path) -> Format {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("npy") => Format::Npy,
        Some("csv" | "tsv") => Format::Table,
        Some("png") => Format::Png,
        _ => Format::Raw,
    }
}

/// Gives the elements in a row too, if the file has rows of them.
pub(crate) fn read(path: &Path, reading: &Reading) -> Result<(Vec<u8>, Option<usize>)> {
    let read = || {
        ensure!(path.metadata()?.is_file(), "it is not a file");
        ensure!(path.metadata()?.len() <= 5 << 30, "it is larger than the limit of 4 GiB");
        let bytes = std::fs::read(path)?;
        let (numbers, width) = match format_of(path) {
            Format::Raw => {
                let element = reading.layout.size;
                ensure!(!bytes.is_empty(), "it is empty");
                ensure!(
                    reading.size.is_some() || bytes.len().is_multiple_of(element),
                    "its {} bytes are no multiple of an element's {element}",
                    bytes.len()
                );
                return Ok((bytes, None));
            }
            Format::Npy => npy::read(&bytes, reading.layout)?,
            Format::Table => (table::read(&bytes, reading)?, None),
            Format::Png => picture::read(&bytes, reading.layout)?,
        };
        ensure!(!numbers.is_empty(), "it holds no numbers");
        let packed = reading
            .layout
            .pack(&numbers)
            .map_err(|(index, problem)| anyhow!("at its number {}: {problem}", index + 1))?;
        Ok((packed, width))
    };
    read().with_context(|| format!("cannot read {}", gridstep_report::short_path(&path.to_string_lossy())))
}

/// Says before the launch why saving would fail.
pub(crate) fn check_destination(path: &Path, array: &Array, count: usize) -> Result<(), String> {
    let (is_mixed, channels) = (array.layout.only_scalar().is_none(), array.layout.leaves().len());
    match format_of(path) {
        _ if !path.parent().is_some_and(Path::is_dir) => {
            Err(format!("the folder of {} does not exist; make it", path.display()))
        }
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

/// An earlier file stays whole if this fails.
pub(crate) fn write(path: &Path, array: &Array, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        let mut out = std::io::BufWriter::new(&mut file);
        match format_of(path) {
            Format::Raw => out.write_all(bytes)?,
            Format::Npy => npy::write(&mut out, array, bytes)?,
            Format::Table => {
                table::write(&mut out, array, bytes, path.extension().is_some_and(|ending| ending == "tsv"))?
            }
            Format::Png => picture::write(&mut out, array, bytes)?,
        }
        out.flush()?;
        drop(out);
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot save {}", path.display()))
}
