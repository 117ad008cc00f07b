//! `gridstep record`: runs a program on its own driver, with our layer in between.

use crate::driver;
use anyhow::{Context, Result};
use gridstep_channel::{Recording, SETTINGS_VARIABLE, Settings};
use gridstep_report::words::counted;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";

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

pub fn run(Arguments { output, kernel, skip, count, program }: Arguments) -> Result<u8> {
    std::fs::create_dir_all(&output)
        .with_context(|| format!("cannot make the folder {}; name another with --output", output.display()))?;
    let recorded = || -> Result<Vec<PathBuf>> {
        Ok(output
            .read_dir()?
            .flatten()
            .map(|entry| entry.path().join("launch.toml"))
            .filter(|path| path.is_file())
            .collect())
    };
    let (earlier, recording) =
        (recorded()?, Recording { folder: std::path::absolute(&output)?, launches: skip..skip.saturating_add(count) });
    let settings = Settings {
        kernels: kernel.iter().map(|name| name.trim().to_owned()).collect(),
        recording: Some(recording),
        ..Settings::default()
    };
    let others = std::env::var_os(LAYERS_VARIABLE).filter(|layers| !layers.is_empty());
    let layers = std::env::join_paths(
        others.iter().flat_map(std::env::split_paths).chain([driver::folder()?.join(driver::NAME)]),
    )?;
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).env(LAYERS_VARIABLE, layers).env(SETTINGS_VARIABLE, serde_json::to_string(&settings)?);
    // What PyOpenCL builds from its cache has no source.
    command.env("PYOPENCL_NO_CACHE", "1");
    let status = crate::run::to_its_end(&mut command)?;
    let new: Vec<_> = recorded()?.into_iter().filter(|path| !earlier.contains(path)).collect();
    let summary = match new.iter().max() {
        Some(last) => format!("recorded {}; replay the last with: gridstep launch {}", counted(new.len() as u64, "launch"), shlex::try_quote(&last.to_string_lossy())?),
        None => "recorded 0 launches: the program made none that was chosen, or its OpenCL loader has no layers (ocl-icd has them from 2.3)".to_owned(),
    };
    let _ = writeln!(std::io::stderr(), "gridstep: {summary}");
    Ok(status)
}
