//! Waiting for the program.

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::io;
use std::process::{Child, ExitStatus};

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
    let (handle, process) = (signals.handle(), Pid::from_child(child));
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
