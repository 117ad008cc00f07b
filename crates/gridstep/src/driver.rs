//! The driver library, which the executable carries within it.

use anyhow::{Context, Result};
use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/driver.so"));

/// Debian's loader reads the first variable. Others add what the second lists, so it must not be left as it was.
const LOADER_VARIABLES: [&str; 2] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"];

/// Writes the library to a folder named for its content, unless it is there already.
fn unpack() -> Result<PathBuf> {
    let home =
        gridstep_channel::data_folder().context("there is no home folder for the driver; set GRIDSTEP_HOME to one")?;
    let folder = home.join(concat!("driver-", env!("DRIVER_HASH")));
    let path = folder.join("libgridstep.so");
    if path.metadata().is_ok_and(|file| file.len() == LIBRARY.len() as u64) {
        return Ok(path);
    }
    let write = || -> std::io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        // Another gridstep may be doing the same, and must never load half a file.
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(LIBRARY)?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| {
        format!(
            "cannot unpack the driver; set GRIDSTEP_HOME to a folder that you can write to, in place of {}",
            home.display()
        )
    })?;
    Ok(path)
}

/// The variables that make the OpenCL loader offer the virtual GPU, and nothing else.
pub fn environment() -> Result<Vec<(&'static str, PathBuf)>> {
    let path = unpack()?;
    Ok(LOADER_VARIABLES.map(|name| (name, path.clone())).into())
}

pub fn shell_commands() -> Result<String> {
    let command =
        |(name, path): (&str, PathBuf)| Ok(format!("export {name}={}", shlex::try_quote(&path.to_string_lossy())?));
    Ok(environment()?.into_iter().map(command).collect::<Result<Vec<_>>>()?.join("\n"))
}
