//! Program binaries, which programs keep in caches. docs/formats.md describes them.
//!
//! A binary holds source or SPIR-V, not our code. So it keeps its lines for reports, and stays valid whatever becomes
//! of the IR.

use super::{Compiled, Source, clang};
use std::sync::Arc;

const MAGIC: &[u8; 16] = b"gridstep program";
const VERSION: u32 = 3;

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
        for Compiled { source, given_options, options, .. } in parts.iter().map(Arc::as_ref) {
            let is_whole = source.fixed_options.is_some() || source.spirv.is_some();
            let may_include = !is_whole && source.text.windows(7).any(|word| word == b"include");
            let constants = source.spirv.as_ref().and_then(|(_, constants)| serde_json::to_vec(constants).ok());
            let inlined = may_include.then(|| clang().ok()?.inline_includes(&source.text, options).ok()?).flatten();
            for part in
                [given_options.as_bytes(), inlined.as_ref().unwrap_or(&source.text), &constants.unwrap_or_default()]
            {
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
        let version = take_word(&mut rest).ok_or(BinaryError::Damaged)?;
        let (stage, count) = match version {
            1 => (Stage::Executable as u32, 1),
            _ if version > VERSION => return Err(BinaryError::TooNew(version)),
            _ => take_word(&mut rest).zip(take_word(&mut rest)).ok_or(BinaryError::Damaged)?,
        };
        let take_source = |_| {
            let (options, text) = (take_part(&mut rest)?, take_part(&mut rest)?);
            Some([options, text, if version < 3 { &[] } else { take_part(&mut rest)? }])
        };
        let parts: Option<Vec<_>> = (0..count).map(take_source).collect();
        let is_whole =
            rest.starts_with(&xxhash_rust::xxh3::xxh3_64(&binary[..binary.len() - rest.len()]).to_le_bytes());
        let stage = [Stage::Object, Stage::Library, Stage::Executable].into_iter().find(|&known| known as u32 == stage);
        let (stage, parts) = stage.zip(parts).filter(|_| is_whole).ok_or(BinaryError::Damaged)?;
        let source = |[options, text, constants]: [&[u8]; 3]| {
            let source = match constants {
                [] => Source::new(text.to_vec()),
                _ => Source::of_spirv(text.to_vec(), serde_json::from_slice(constants).ok()?).ok()?,
            };
            Some(Source { fixed_options: Some(String::from_utf8_lossy(options).into_owned()), ..source })
        };
        Ok(Self { stage, sources: parts.into_iter().map(source).collect::<Option<_>>().ok_or(BinaryError::Damaged)? })
    }
}
