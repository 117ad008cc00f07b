//! `gridstep launch --emit-host`.

use crate::console::say;
use crate::options::Options;
use anyhow::{Context, Result, ensure};
use gridstep_workbench::{Launch, host_program};
use std::path::{Path, PathBuf};
use std::process::Command;

fn build(launch: &Launch, source: &Path, program: &Path) -> Result<()> {
    let mut compiler;
    if launch.job.source.is_cuda() {
        compiler = Command::new(std::env::current_exe()?);
        compiler.args(["cc", "-x", "cu"]).args(launch.job.source.absolute_options()?).arg(source);
    } else {
        compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
        compiler.args(["-g", "-Wall", "-Wextra", "-x", "c"]).arg(source).arg("-lOpenCL");
    }
    let is_built = compiler.arg("-o").arg(program).status().is_ok_and(|status| status.success());
    ensure!(
        is_built,
        "cannot build the host; it needs a C compiler and OpenCL's headers: sudo apt-get install gcc ocl-icd-opencl-dev"
    );
    Ok(())
}

fn usual_name(launch: &Launch) -> &'static Path {
    Path::new(if launch.job.source.is_cuda() { "host.cu" } else { "host.c" })
}

/// Writes the data files beside where the program is to be, and gives its text.
fn generate(launch: &Launch, path: &Path) -> Result<String> {
    let (text, data) = host_program(launch, &std::path::absolute(path)?.with_extension("").to_string_lossy())?;
    for (file, bytes) in data {
        std::fs::write(&file, bytes).with_context(|| format!("cannot write {file}"))?;
    }
    Ok(text)
}

fn save(launch: &Launch, path: &Path) -> Result<()> {
    let is_input = |input: &Path| input.canonicalize().is_ok_and(|input| path.canonicalize().ok() == Some(input));
    ensure!(
        !is_input(&launch.job.file) && !is_input(&launch.job.source.path),
        "{} is the launch's own; name another file for the host",
        path.display()
    );
    std::fs::write(path, generate(launch, path)?).with_context(|| format!("cannot write {}", path.display()))
}

/// Without a path, the program is printed.
pub(super) fn emit(launch: &Launch, path: Option<PathBuf>) -> Result<u8> {
    match path {
        Some(path) => save(launch, &std::path::absolute(path)?).map(|()| 0),
        None => say(generate(launch, usual_name(launch))?.trim_end()),
    }
}

/// Builds the program, and runs it on this device or else on the virtual GPU.
pub(super) fn run(launch: &Launch, path: Option<PathBuf>, device: Option<String>, options: Options) -> Result<u8> {
    let scratch = gridstep_channel::folders::scratch_folder()?;
    let source = std::path::absolute(path.unwrap_or_else(|| scratch.path().join(usual_name(launch))))?;
    save(launch, &source)?;
    ensure!(device.is_none() || !launch.job.source.is_cuda(), "--on runs OpenCL kernels; build the host with nvcc");
    let program = scratch.path().join("host");
    build(launch, &source, &program)?;
    match device {
        Some(device) => crate::run::to_its_end(Command::new(program).arg(device)),
        None => crate::run::check(options, &[program.into()], None, || Ok(true)),
    }
}
