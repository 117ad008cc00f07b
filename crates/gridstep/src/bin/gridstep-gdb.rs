//! `gridstep gdb` as one word, for front ends that take the path of a gdb and no arguments.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let gridstep = std::env::current_exe().unwrap_or_default().with_file_name("gridstep");
    let error = Command::new(&gridstep).arg("gdb").args(std::env::args_os().skip(1)).exec();
    eprintln!("gridstep-gdb: cannot run {}: {error}; keep the two executables in one folder", gridstep.display());
    ExitCode::from(2)
}
