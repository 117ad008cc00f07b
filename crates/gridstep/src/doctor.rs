//! `gridstep doctor` and `gridstep info`.

use crate::{driver, say};
use anyhow::{Context, Result, anyhow, ensure};
use gridstep_frontend::Clang;
use std::process::Command;

const OLDEST_GDB: u32 = 13;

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

fn gdb() -> Result<String> {
    let install = "install it with `sudo apt-get install gdb`";
    let path = which::which("gdb").map_err(|_| anyhow!("it is not on PATH; {install}"))?;
    let banner = String::from_utf8_lossy(&Command::new(&path).arg("--version").output()?.stdout).into_owned();
    let version = banner.lines().next().and_then(|line| line.split_whitespace().next_back()).unwrap_or_default();
    let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    ensure!(major.is_some_and(|major| major >= OLDEST_GDB), "{} is older than {OLDEST_GDB}; {install}", path.display());
    Ok(format!("{}, version {version}", path.display()))
}

/// Fails if `gridstep run` would. gdb is not needed for that.
pub fn check_all() -> Result<u8> {
    let clang = Clang::find()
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
        ("gdb", gdb(), "missing"),
    ] {
        let (verdict, detail) =
            outcome.map_or_else(|problem| (failure, format!("{problem:#}")), |detail| ("ok", detail));
        say(&format!("{verdict:<9}{name}: {detail}"))?;
    }
    Ok(status)
}
