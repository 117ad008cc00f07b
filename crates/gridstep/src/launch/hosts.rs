//! `gridstep launch --emit-host`.

use crate::options::Options;
use crate::{run, say};
use anyhow::{Context, Result, ensure};
use gridstep_workbench::{Launch, host_program};
use std::path::{Path, PathBuf};
use std::process::Command;

fn build(launch: &Launch, source: &Path, program: &Path) -> Result<()> {
    let is_cuda = launch.job.source.is_cuda();
    let mut compiler = Command::new(if is_cuda {
        std::env::current_exe()?
    } else {
        std::env::var_os("CC").unwrap_or("cc".into()).into()
    });
    match is_cuda {
        true => compiler.args(["cc", "-x", "cu"]).args(launch.job.source.absolute_options()?).arg(source),
        false => compiler.args(["-g", "-Wall", "-Wextra", "-x", "c"]).arg(source).arg("-lOpenCL"),
    };
    let is_built = compiler.arg("-o").arg(program).status().is_ok_and(|status| status.success());
    ensure!(
        is_built,
        "cannot build the host; it needs a C compiler and OpenCL's headers: sudo apt-get install gcc ocl-icd-opencl-dev"
    );
    Ok(())
}

/// With options, it is built and run too: on the virtual GPU, unless they come with a device.
pub(super) fn emit(launch: &Launch, path: Option<PathBuf>, running: Option<(Options, Option<String>)>) -> Result<u8> {
    let (scratch, is_printed) = (gridstep_channel::folders::scratch_folder()?, path.is_none() && running.is_none());
    let ending = if launch.job.source.is_cuda() { "host.cu" } else { "host.c" };
    let path =
        std::path::absolute(path.unwrap_or(if is_printed { ending.into() } else { scratch.path().join(ending) }))?;
    let is_input =
        |input: &Path| input.canonicalize().ok().is_some_and(|input| path.canonicalize().ok() == Some(input));
    ensure!(
        !is_input(&launch.job.file) && !is_input(&launch.job.source.path),
        "{} is the launch's own; name another file for the host",
        path.display()
    );
    let (text, data) = host_program(launch, &path.with_extension("").to_string_lossy())?;
    let own = (!is_printed).then(|| (path.to_string_lossy().into_owned(), text.clone().into_bytes()));
    for (file, bytes) in data.iter().chain(&own) {
        std::fs::write(file, bytes).with_context(|| format!("cannot write {file}"))?;
    }
    let Some((options, device)) = running else { return if is_printed { say(text.trim_end()) } else { Ok(0) } };
    let program = scratch.path().join("host");
    build(launch, &path, &program)?;
    match device {
        Some(_) if launch.job.source.is_cuda() => anyhow::bail!("--on runs OpenCL kernels; build the host with nvcc"),
        Some(device) => run::to_its_end(Command::new(program).arg(device)),
        None => run::check(options, &[program.into()], None, || Ok(true)),
    }
}
