//! `gridstep doctor` and `gridstep info`.

use crate::{driver, gdb, say};
use anyhow::{Context, Result, anyhow, ensure};
use gridstep_frontend::Clang;
use std::process::Command;

/// Runs `gridstep probe`, on the virtual GPU or on the machine's own devices.
fn probe(task: &str, is_virtual: bool) -> Result<String> {
    let mut command = Command::new(std::env::current_exe()?);
    let output =
        command.args(["probe", task]).envs(if is_virtual { driver::environment()? } else { Vec::new() }).output()?;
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
    driver::environment()?;
    probe("devices", true).ok().filter(|text| text.contains("gridstep")).context(
        "there is no OpenCL loader (libOpenCL.so.1), or it did not load the driver; \
         install one with `sudo apt-get install ocl-icd-opencl-dev`",
    )
}

pub fn list_devices() -> Result<u8> {
    let own = probe("devices", false).ok().filter(|text| !text.is_empty() && !text.starts_with("gridstep"));
    let own = own.map_or("This machine has no OpenCL device of its own.".to_owned(), |text| {
        format!("This machine's own, which `gridstep run` hides:\n\n{text}")
    });
    say(&format!("{}\n\n{own}", virtual_device()?))
}

/// Fails if `gridstep run` would. gdb and ptrace are not needed for that.
pub fn check_all() -> Result<u8> {
    let clang = Clang::find(None)
        .map(|clang| format!("{}, version {}", clang.path.display(), clang.major_version))
        .map_err(Into::into);
    let loader = virtual_device().map(|_| "it loads the driver".to_owned());
    let kernel = if clang.is_ok() && loader.is_ok() {
        probe("kernel", true)
    } else {
        Err(anyhow!("not tried, for the reasons above"))
    };
    let status = u8::from(kernel.is_err());
    for (name, outcome, failure) in [
        ("clang", clang, "FAILED"),
        ("OpenCL loader", loader, "FAILED"),
        ("test kernel", kernel, "FAILED"),
        ("gdb", gdb::find().map(|(path, version)| format!("{}, version {version}", path.display())), "missing"),
        ("ptrace", gdb::may_trace(None).map(|()| "gdb may run programs".to_owned()), "refused"),
    ] {
        let (verdict, detail) =
            outcome.map_or_else(|problem| (failure, format!("{problem:#}")), |detail| ("ok", detail));
        say(&format!("{verdict:<9}{name}: {detail}"))?;
    }
    Ok(status)
}
