//! Starting the program, and waiting for it.

use crate::console::remark;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitStatus};

/// As a shell has them.
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
const KILLED_BY_SIGNAL: u8 = 128;

pub type Signals = SignalsInfo<WithRawSiginfo>;

/// These would end us before the summary is written. One that we were told to ignore, as by `nohup`, stays ignored.
pub fn catch_signals() -> io::Result<Signals> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok()).unwrap_or(0);
    Signals::new(
        [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP]
            .into_iter()
            .filter(|signal| ignored >> (signal - 1) & 1 == 0),
    )
}

/// Passes signals on to the program meanwhile, except those from the terminal, which it has had already.
pub fn wait(child: &mut Child, mut signals: Signals) -> io::Result<ExitStatus> {
    let handle = signals.handle();
    let process = Pid::from_child(child);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let sent = signals.forever().filter(|info| info.si_code != libc::SI_KERNEL);
            sent.filter_map(|info| Signal::from_named_raw(info.si_signo))
                .for_each(|signal| _ = kill_process(process, signal));
        });
        let status = child.wait();
        handle.close();
        status
    })
}

pub fn shell_status(status: ExitStatus) -> u8 {
    status.signal().map_or(status.code().unwrap_or(0) as u8, |signal| KILLED_BY_SIGNAL + signal as u8)
}

/// Says why, and gives the status to exit with.
pub fn cannot_start(program: &OsStr, error: &io::Error) -> u8 {
    let name = program.to_string_lossy();
    let is_missing = error.kind() == io::ErrorKind::NotFound;
    let fix = match Path::new(program).is_file() {
        true if is_missing && !name.contains('/') => {
            format!("it is not on PATH; for the one in this folder, write ./{name}")
        }
        true if is_missing => "its interpreter was not found; correct its first line".to_owned(),
        false if is_missing => "there is no such program; build it, or correct its path".to_owned(),
        _ => format!("{error}; name an executable file, or put its interpreter before it"),
    };
    remark(format!("cannot run `{name}`: {fix}"));
    if is_missing { NOT_FOUND } else { NOT_EXECUTABLE }
}
