//! Program binaries, which programs keep in caches. docs/formats.md describes them.
//!
//! A binary holds source, not code. So it keeps its lines for reports, and stays valid whatever becomes of the IR.

use super::{Source, clang};
use gridstep_frontend::Options;

const MAGIC: &[u8; 16] = b"gridstep program";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum BinaryError {
    #[error("it was not made by gridstep; build the program from its source")]
    Foreign,
    #[error("it is cut short or damaged; build the program from its source")]
    Damaged,
    #[error("it has format {0}, from a later gridstep; upgrade, or build the program from its source")]
    TooNew(u32),
}

fn take_part<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    let part;
    (part, *rest) = after.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
    Some(part)
}

impl Source {
    /// The binary of a build that succeeded with these options.
    pub fn to_binary(&self, options: &str) -> Vec<u8> {
        let options = self.fixed_options.as_deref().unwrap_or(options);
        let may_include = self.fixed_options.is_none() && self.text.windows(7).any(|word| word == b"include");
        let inline = || clang().ok()?.inline_includes(&self.text, &Options::parse(options).ok()?).ok()?;
        let inlined = may_include.then(inline).flatten();
        let mut binary = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        for part in [options.as_bytes(), inlined.as_ref().unwrap_or(&self.text)] {
            binary.extend((part.len() as u64).to_le_bytes());
            binary.extend(part);
        }
        binary.extend(xxhash_rust::xxh3::xxh3_64(&binary).to_le_bytes());
        binary
    }

    /// Bytes after the end are ignored, as some caches pad what they store.
    pub fn from_binary(binary: &[u8]) -> Result<Self, BinaryError> {
        let (version, mut rest) =
            binary.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?.split_first_chunk().ok_or(BinaryError::Damaged)?;
        if u32::from_le_bytes(*version) > VERSION {
            return Err(BinaryError::TooNew(u32::from_le_bytes(*version)));
        }
        let (options, text) = take_part(&mut rest).zip(take_part(&mut rest)).ok_or(BinaryError::Damaged)?;
        if !rest.starts_with(&xxhash_rust::xxh3::xxh3_64(&binary[..binary.len() - rest.len()]).to_le_bytes()) {
            return Err(BinaryError::Damaged);
        }
        Ok(Self { fixed_options: Some(String::from_utf8_lossy(options).into_owned()), ..Self::new(text.to_vec()) })
    }
}
