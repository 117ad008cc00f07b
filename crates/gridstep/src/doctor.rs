//! `gridstep doctor` and `gridstep info`.

use crate::console::say;
use crate::{driver, gdb, oneapi};
use anyhow::{Context, Result, anyhow, ensure};
use gridstep_frontend::Clang;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs `gridstep probe`. With no further variables, that sees the machine's own devices.
fn probe(task: &str, environment: Vec<(&str, PathBuf)>) -> Result<String> {
    let output = Command::new(std::env::current_exe()?).args(["probe", task]).envs(environment).output()?;
    let [text, problem] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
    ensure!(
        output.status.success(),
        "{}",
        problem.lines().next().unwrap_or("it crashed").trim_start_matches("gridstep: ")
    );
    Ok(text)
}

fn virtual_device() -> Result<String> {
    probe("devices", driver::environment()?).ok().filter(|text| text.contains("gridstep")).context(
        "there is no OpenCL loader (libOpenCL.so.1), or it did not load the driver; \
         install one with `sudo apt-get install ocl-icd-opencl-dev`",
    )
}

pub fn list_devices() -> Result<u8> {
    let own = probe("devices", Vec::new()).ok().filter(|text| !text.is_empty() && !text.starts_with("gridstep"));
    let own = own.map_or("This machine has no OpenCL device of its own.".to_owned(), |text| {
        format!("This machine's own, which `gridstep run` hides:\n\n{text}")
    });
    say(&format!("{}\n\n{own}", virtual_device()?))
}

/// Builds a SYCL program, and runs it on the virtual GPU.
fn try_sycl(compiler: &Path) -> Result<String> {
    let folder = gridstep_channel::folders::scratch_folder()?;
    std::fs::write(folder.path().join("squares.cpp"), include_str!("doctor.cpp"))?;
    let run = |command: &mut Command, failure: &str| {
        let output =
            command.current_dir(&folder).output().with_context(|| format!("{} {failure}", compiler.display()))?;
        let [text, problem] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let cause =
            problem.lines().find(|line| line.contains("error") || line.contains("what()")).or(problem.lines().next());
        ensure!(
            output.status.success(),
            "{} {failure}: {}",
            compiler.display(),
            cause.unwrap_or("it gave no reason").trim()
        );
        Ok(text)
    };
    let version = run(Command::new(compiler).arg("-dumpversion"), "does not run")?;
    let mut libraries = std::ffi::OsString::from("-Wl,-rpath,");
    libraries.push(compiler.canonicalize()?.with_file_name("../lib"));
    let build = ["-fsycl", "-g", "-O0", "squares.cpp", "-o", "squares"];
    run(Command::new(compiler).args(build).arg(libraries), "cannot build a SYCL program")?;
    run(
        Command::new(std::env::current_exe()?).args(["run", "--require-launches", "./squares"]),
        "built a SYCL program that fails on the virtual GPU (have you sourced oneAPI's setvars.sh?)",
    )?;
    Ok(format!(
        "{}, based on clang {}; a SYCL kernel ran, and gave the right result",
        compiler.display(),
        version.trim()
    ))
}

/// Fails if `gridstep run` would. gdb, ptrace, z3 and oneAPI are not needed for that.
pub fn check_all() -> Result<u8> {
    let clang = Clang::find(None)
        .map(|clang| format!("{}, version {}", clang.path.display(), clang.major_version))
        .map_err(Into::into);
    let loader = virtual_device().map(|_| "it loads the driver".to_owned());
    let kernel = if clang.is_ok() && loader.is_ok() {
        probe("kernel", driver::environment()?)
    } else {
        Err(anyhow!("not tried, for the reasons above"))
    };
    let status = u8::from(kernel.is_err());
    let z3 = gridstep_verify::Z3::find().map(|z3| format!("{}, version {}", z3.path.display(), z3.version));
    let compiler = oneapi::find_compiler();
    let sycl = compiler
        .as_deref()
        .context("only SYCL needs it; source its setvars.sh, or put icpx on PATH")
        .and_then(try_sycl);
    for (name, outcome, failure) in [
        ("clang", clang, "FAILED"),
        ("OpenCL loader", loader, "FAILED"),
        ("test kernel", kernel, "FAILED"),
        ("gdb", gdb::find().map(|(path, version)| format!("{}, version {version}", path.display())), "missing"),
        ("ptrace", gdb::may_trace(None).map(|()| "gdb may run programs".to_owned()), "refused"),
        ("z3", z3.map_err(Into::into), "missing"),
        ("oneAPI", sycl, if compiler.is_some() { "unfit" } else { "missing" }),
    ] {
        let (verdict, detail) =
            outcome.map_or_else(|problem| (failure, format!("{problem:#}")), |detail| ("ok", detail));
        say(&format!("{verdict:<9}{name}: {detail}"))?;
    }
    Ok(status)
}
