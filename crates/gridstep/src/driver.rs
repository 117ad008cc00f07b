//! The driver library, which the executable carries within it.

use crate::console::remark;
use anyhow::{Context, Result, anyhow, bail};
use gridstep_channel::folders::{self, Folder};
use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

pub const NAME: &str = "libgridstep.so";
pub const FOLDER: &str = concat!("driver-", env!("DRIVER_HASH"));
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/driver.so"));

/// Debian's loader reads the first variable. Others add what the second lists, so it must not be left as it was.
pub const LOADER_VARIABLES: [&str; 2] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"];
pub const SEARCH_VARIABLE: &str = "LD_LIBRARY_PATH";
/// On Linux, and under WSL.
const GPU_FILES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];

const FIX: &str = "set GRIDSTEP_HOME to a folder that only you can write to";

fn data_folder() -> Result<Folder> {
    folders::data_folder().map_err(|trouble| anyhow!("there is no place for the driver: {trouble}; {FIX}"))
}

fn home() -> Result<PathBuf> {
    static WARNING: Once = Once::new();
    let Folder { path, trouble } = data_folder()?;
    if let Some(trouble) = trouble {
        WARNING
            .call_once(|| remark(format!("warning: {trouble}, so {} is used; to change that, {FIX}", path.display())));
    }
    Ok(path)
}

/// For a path that programs will hold. Once a temporary folder is gone, another user could make it anew.
pub fn lasting_home() -> Result<PathBuf> {
    let Folder { path, trouble } = data_folder()?;
    trouble.map_or(Ok(path), |trouble| bail!("programs need a lasting place for the driver, and {trouble}; {FIX}"))
}

fn write_unless_there(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let is_there = path.metadata().is_ok_and(|file| file.len() == content.len() as u64);
    let Some(folder) = path.parent().filter(|_| !is_there) else { return Ok(()) };
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Another gridstep may be doing the same, and must never load half a file.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    Ok(file.persist(path).map(drop)?)
}

/// Writes files into a folder of the user's, unless they are there already. Its name must depend on their content.
pub fn unpack(name: &str, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let home = home()?;
    let folder = home.join(name);
    files.iter().try_for_each(|(file, content)| write_unless_there(&folder.join(file), content)).with_context(
        || {
            format!(
                "cannot unpack the driver in {}; make room there, or set GRIDSTEP_HOME to another folder",
                home.display()
            )
        },
    )?;
    Ok(folder)
}

/// The folder that holds the driver.
pub fn folder() -> Result<PathBuf> {
    unpack(FOLDER, &[(NAME, LIBRARY)])
}

/// NVIDIA's runtime opens `libcuda.so.1`. Where there is no GPU, the driver answers to that, and says to rebuild.
fn decoy_folder(driver: &Path) -> Option<PathBuf> {
    let folder = Some(driver.join("decoy")).filter(|_| !GPU_FILES.iter().any(|file| Path::new(file).exists()))?;
    // Either may be there already.
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    let _ = std::os::unix::fs::symlink(driver.join(NAME), folder.join("libcuda.so.1"));
    Some(folder)
}

/// The variables that make the OpenCL loader and SYCL offer the virtual GPU alone, and CUDA programs use this same copy.
pub fn environment() -> Result<Vec<(&'static str, PathBuf)>> {
    let folder = folder()?;
    let mut search = folder.clone().into_os_string();
    let inherited = std::env::var_os(SEARCH_VARIABLE).filter(|folders| !folders.is_empty());
    for further in [inherited, decoy_folder(&folder).map(PathBuf::into_os_string)].into_iter().flatten() {
        search.extend([":".into(), further]);
    }
    let loaders = LOADER_VARIABLES.map(|name| (name, folder.join(NAME)));
    Ok(loaders.into_iter().chain([(SEARCH_VARIABLE, search.into())]).chain(crate::oneapi::environment()).collect())
}

pub fn shell_commands() -> Result<String> {
    let command =
        |(name, path): (&str, PathBuf)| Ok(format!("export {name}={}", shlex::try_quote(&path.to_string_lossy())?));
    Ok(environment()?.into_iter().map(command).collect::<Result<Vec<_>>>()?.join("\n"))
}
