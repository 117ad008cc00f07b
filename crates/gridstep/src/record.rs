//! `gridstep record`: runs a program on its own driver, with our layer in between.

use crate::console::remark;
use crate::driver::{self, LOADER_VARIABLES, SEARCH_VARIABLE};
use anyhow::{Context, Result};
use gridstep_channel::{Recording, SETTINGS_VARIABLE, Settings};
use gridstep_report::words::counted;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
const LOADER: &str = "libOpenCL.so.1";
const VENDORS: &str = "/etc/OpenCL/vendors";
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that gets a folder for each launch
    #[arg(long, short, value_name = "FOLDER", default_value = "recordings")]
    output: PathBuf,
    /// Record only the kernels with these names, in which * and ? are wildcards
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    kernel: Vec<String>,
    /// Pass over so many of their launches first
    #[arg(long, value_name = "COUNT", default_value = "0")]
    skip: u64,
    /// Record at most so many
    #[arg(long, value_name = "COUNT", default_value = "100")]
    count: u64,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

/// A list of paths from the environment.
fn inherited(variable: &str) -> Vec<PathBuf> {
    std::env::var_os(variable).filter(|list| !list.is_empty()).iter().flat_map(std::env::split_paths).collect()
}

/// The loader in NVIDIA's toolkit has no layers, and hides the system's. `folder` is filled so as to undo that.
fn use_system_loader(command: &mut Command, folder: &Path) -> Result<()> {
    let has_layers = |path: &PathBuf| {
        std::fs::read(path).is_ok_and(|code| memchr::memmem::find(&code, LAYERS_VARIABLE.as_bytes()).is_some())
    };
    let Some(loader) = SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join(LOADER)).find(has_layers) else {
        return Ok(());
    };
    std::os::unix::fs::symlink(loader, folder.join(LOADER))?;
    command.env(SEARCH_VARIABLE, std::env::join_paths([vec![folder.to_owned()], inherited(SEARCH_VARIABLE)].concat())?);

    // Debian's loader ignores the drivers that containers name in a list.
    let [vendors_variable, list_variable] = LOADER_VARIABLES;
    let listed = inherited(list_variable);
    if !listed.is_empty() {
        let vendors = inherited(vendors_variable).pop().unwrap_or(VENDORS.into());
        for entry in vendors.read_dir().into_iter().flatten().flatten() {
            std::os::unix::fs::symlink(std::path::absolute(entry.path())?, folder.join(entry.file_name()))?;
        }
        for (index, driver) in listed.iter().enumerate() {
            std::fs::write(folder.join(format!("listed-{index}.icd")), format!("{}\n", driver.display()))?;
        }
        command.env(vendors_variable, folder);
    }
    Ok(())
}

fn launch_files_in(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let files = folder.read_dir()?.flatten().map(|entry| entry.path().join("launch.toml"));
    Ok(files.filter(|path| path.is_file()).collect())
}

fn summary(recorded: &BTreeSet<PathBuf>) -> Result<String> {
    let count = counted(recorded.len() as u64, "launch");
    let Some(last) = recorded.last() else {
        return Ok(format!(
            "recorded {count}: the program made none that was chosen, or there is no OpenCL loader with layers \
             (install ocl-icd-libopencl1 2.3 or newer)"
        ));
    };
    Ok(format!(
        "recorded {count}; replay the last with: gridstep launch {}",
        shlex::try_quote(&last.to_string_lossy())?
    ))
}

pub fn run(Arguments { output, kernel, skip, count, program }: Arguments) -> Result<u8> {
    std::fs::create_dir_all(&output)
        .with_context(|| format!("cannot make the folder {}; name another with --output", output.display()))?;
    let earlier = launch_files_in(&output)?;
    let recording = Recording { folder: std::path::absolute(&output)?, launches: skip..skip.saturating_add(count) };
    let settings = Settings {
        kernels: kernel.iter().map(|name| name.trim().to_owned()).collect(),
        recording: Some(recording),
        ..Settings::default()
    };
    let layers =
        std::env::join_paths([inherited(LAYERS_VARIABLE), vec![driver::folder()?.join(driver::NAME)]].concat())?;
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).env(LAYERS_VARIABLE, layers).env(SETTINGS_VARIABLE, serde_json::to_string(&settings)?);
    // What PyOpenCL builds from its cache has no source.
    command.env("PYOPENCL_NO_CACHE", "1");
    let scratch = gridstep_channel::folders::scratch_folder()?;
    use_system_loader(&mut command, scratch.path()).context("cannot choose the OpenCL loader")?;
    let status = crate::run::to_its_end(&mut command)?;
    remark(summary(&(&launch_files_in(&output)? - &earlier))?);
    Ok(status)
}
