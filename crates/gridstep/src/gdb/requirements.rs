//! What debugging needs of the machine, and how to get it.

use crate::driver;
use anyhow::{Result, anyhow, ensure};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const OLDEST: u32 = 13;
const FIRST_TO_WRITE_ALL_REGISTERS: u32 = 14;
const INSTALL: &str = "install a full gdb with `sudo apt-get install gdb`, or name one in GRIDSTEP_GDB";

/// The user's gdb, and its version.
pub fn find() -> Result<(PathBuf, String)> {
    let name = std::env::var_os("GRIDSTEP_GDB").filter(|name| !name.is_empty()).unwrap_or("gdb".into());
    let path = which::which(&name).map_err(|_| anyhow!("`{}` was not found; {INSTALL}", name.display()))?;
    let question = ["-nx", "-batch", "-ex", "python print('version', gdb.VERSION)"];
    let output = Command::new(&path).args(question).stdin(Stdio::null()).output()?.stdout;
    let output = String::from_utf8_lossy(&output);
    let version = output.lines().find_map(|line| line.strip_prefix("version "));
    let version = version.ok_or_else(|| anyhow!("{} has no working Python; {INSTALL}", path.display()))?;
    ensure!(major(version) >= Some(OLDEST), "{} is older than {OLDEST}; {INSTALL}", path.display());
    Ok((path, version.to_owned()))
}

fn major(version: &str) -> Option<u32> {
    version.split(|letter: char| !letter.is_ascii_digit()).find_map(|number| number.parse().ok())
}

/// Preloads the `ptrace` crate into a gdb that needs it. The script keeps it from what gdb starts.
pub fn mend(gdb: &mut Command, version: &str) -> Result<()> {
    const NAME: &str = "libgridstep-ptrace.so";
    if major(version) < Some(FIRST_TO_WRITE_ALL_REGISTERS) {
        // The list of preloads cannot hold a path with spaces, and the driver's folder is searched.
        driver::unpack(driver::FOLDER, &[(NAME, include_bytes!(concat!(env!("OUT_DIR"), "/ptrace.so")))])?;
        let mut preloads = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preloads.extend([":".into(), OsString::from(NAME)]);
        gdb.env("LD_PRELOAD", preloads);
    }
    Ok(())
}

/// Whether the system lets gdb attach to this process, or else start one.
pub fn may_trace(process: Option<i32>) -> Result<()> {
    let mut probe = Command::new(std::env::current_exe()?);
    probe.args(["probe", "trace"]).args(process.map(|process| process.to_string()));
    let fix = match process {
        Some(_) => {
            "do so as its owner and with no other debugger on it, after `sudo sysctl kernel.yama.ptrace_scope=0`; \
             or start the program with `gridstep gdb`"
        }
        None => {
            "start a container with `--cap-add=SYS_PTRACE --security-opt seccomp=unconfined`, leave any outer debugger, \
             or run `sudo sysctl kernel.yama.ptrace_scope=1`"
        }
    };
    let deed = process.map_or("run a program".to_owned(), |process| format!("attach to process {process}"));
    ensure!(probe.output()?.status.success(), "the system refuses ptrace, so gdb cannot {deed}; {fix}");
    Ok(())
}
