//! A relay between gdb and a front end that speaks its machine interface (MI).
//!
//! MI has no hooks, so the script cannot correct its commands or its records. The relay does that, and asks the
//! script what it needs to know, with the commands of `front_ends.py`. It is a child of the process that becomes gdb,
//! so that the front end's signals reach gdb itself.

mod commands;
mod records;

use crate::streams;
use anyhow::{Context, Result};
use rustix::fs::{FileType, Mode, OFlags};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

/// The tokens of our own two questions. Front ends count up from 1.
const ABOUT_COMMAND: &str = "2147480001";
const ABOUT_STOP: &str = "2147480002";

/// gdb's input, which both directions write whole lines to.
#[derive(Clone)]
struct ToGdb(Arc<Mutex<File>>);

impl ToGdb {
    fn send(&self, line: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(line)
    }
}

/// `relay` must come to call [`relay`]. It gets gdb's end as its standard error.
fn spawn(mut relay: Command, to_gdb: impl Into<OwnedFd>) -> Result<()> {
    relay.stderr(to_gdb.into()).spawn().map(drop).context("cannot start the relay for the front end")
}

/// For a gdb that speaks MI on its standard input and output.
pub fn interpose(gdb: &mut Command, relay: Command) -> Result<()> {
    // Nobody converses through a file, and it must be complete when gdb exits.
    if FileType::from_raw_mode(rustix::fs::fstat(io::stdout())?.st_mode) != FileType::RegularFile {
        let (ours, theirs) = UnixStream::pair()?;
        spawn(relay, ours)?;
        gdb.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    }
    Ok(())
}

/// For `new-ui mi TERMINAL`, as Eclipse uses. Gives the terminal to name instead, which must be kept open.
pub fn interpose_on_terminal(terminal: &str, mut relay: Command) -> Result<(String, OwnedFd)> {
    let front_end = rustix::fs::open(terminal, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        .with_context(|| format!("cannot open {terminal}"))?;
    let (ours, theirs) = streams::terminal()?;
    let name = rustix::pty::ptsname(&ours, Vec::new())?.into_string()?;
    relay.stdin(front_end.try_clone()?).stdout(front_end);
    spawn(relay, ours)?;
    // Until gdb has opened it, the relay would read the end of the file.
    rustix::io::fcntl_setfd(&theirs, rustix::io::FdFlags::empty())?;
    Ok((name, theirs))
}

fn lines(input: impl io::Read) -> impl Iterator<Item = Vec<u8>> {
    let mut input = BufReader::new(input);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).is_ok_and(|count| count != 0).then_some(line)
    })
}

/// Ends when gdb's output does.
pub fn relay() -> Result<()> {
    // Ctrl-C is for gdb.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    Ok(relay_between(io::stdin(), io::stdout(), io::stderr().as_fd().try_clone_to_owned()?)?)
}

/// [`relay`], with the front end's two streams and the link to gdb given, as the fuzzer needs.
pub fn relay_between(commands: impl io::Read + Send + 'static, front_end: impl Write, link: OwnedFd) -> io::Result<()> {
    let (closer, link) = (link.try_clone()?, File::from(link));
    let to_gdb = ToGdb(Arc::new(Mutex::new(link.try_clone()?)));
    let (answers, awaited) = std::sync::mpsc::channel();
    let mut records = records::Filter::new(front_end, to_gdb.clone(), answers);
    std::thread::spawn(move || {
        let _ = lines(commands).try_for_each(|line| to_gdb.send(&commands::corrected(line, &to_gdb, &awaited)));
        let _ = rustix::net::shutdown(closer, rustix::net::Shutdown::Write);
    });
    // A front end that has gone away is no error.
    let _ = lines(link).try_for_each(|line| records.pass(&line)).and_then(|()| records.release());
    Ok(())
}
