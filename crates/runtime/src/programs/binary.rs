//! Program binaries, which programs keep in caches. docs/formats.md describes them.
//!
//! A binary holds source, not code. So it keeps its lines for reports, and stays valid whatever becomes of the IR.

use super::{Compiled, Source, clang};
use std::sync::Arc;

const MAGIC: &[u8; 16] = b"gridstep program";
const VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum BinaryError {
    #[error("it was not made by gridstep; build the program from its source")]
    Foreign,
    #[error("it is cut short or damaged; build the program from its source")]
    Damaged,
    #[error("it has format {0}, from a later gridstep; upgrade, or build the program from its source")]
    TooNew(u32),
}

/// How far a program has been built.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Object = 0,
    Library = 1,
    Executable = 2,
}

pub struct Binary {
    pub stage: Stage,
    pub sources: Vec<Source>,
}

fn take_word(rest: &mut &[u8]) -> Option<u32> {
    let word;
    (word, *rest) = rest.split_first_chunk()?;
    Some(u32::from_le_bytes(*word))
}

fn take_part<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    let part;
    (part, *rest) = after.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
    Some(part)
}

impl Binary {
    pub fn write(stage: Stage, parts: &[Arc<Compiled>]) -> Vec<u8> {
        let mut binary =
            [&MAGIC[..], [VERSION, stage as u32, parts.len() as u32].map(u32::to_le_bytes).as_flattened()].concat();
        for Compiled { source, options: (given, options), .. } in parts.iter().map(Arc::as_ref) {
            let may_include = source.fixed_options.is_none() && source.text.windows(7).any(|word| word == b"include");
            let inlined = may_include.then(|| clang().ok()?.inline_includes(&source.text, options).ok()?).flatten();
            for part in [given.as_bytes(), inlined.as_ref().unwrap_or(&source.text)] {
                binary.extend((part.len() as u64).to_le_bytes());
                binary.extend(part);
            }
        }
        binary.extend(xxhash_rust::xxh3::xxh3_64(&binary).to_le_bytes());
        binary
    }

    /// Bytes after the end are ignored, as some caches pad what they store.
    pub fn read(binary: &[u8]) -> Result<Self, BinaryError> {
        let mut rest = binary.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
        let (stage, count) = match take_word(&mut rest).ok_or(BinaryError::Damaged)? {
            1 => (Stage::Executable as u32, 1),
            version if version > VERSION => return Err(BinaryError::TooNew(version)),
            _ => take_word(&mut rest).zip(take_word(&mut rest)).ok_or(BinaryError::Damaged)?,
        };
        let parts: Option<Vec<_>> = (0..count).map(|_| take_part(&mut rest).zip(take_part(&mut rest))).collect();
        let is_whole =
            rest.starts_with(&xxhash_rust::xxh3::xxh3_64(&binary[..binary.len() - rest.len()]).to_le_bytes());
        let stage = [Stage::Object, Stage::Library, Stage::Executable].into_iter().find(|&known| known as u32 == stage);
        let (stage, parts) = stage.zip(parts).filter(|_| is_whole).ok_or(BinaryError::Damaged)?;
        let source = |(options, text): (&[u8], &[u8])| Source {
            fixed_options: Some(String::from_utf8_lossy(options).into_owned()),
            ..Source::new(text.to_vec())
        };
        Ok(Self { stage, sources: parts.into_iter().map(source).collect() })
    }
}
