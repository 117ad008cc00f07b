//! Reading what other processes write, without ever waiting for it.

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

/// A writer that never pauses must not keep us from all else. It is more than a pipe holds.
const MOST_AT_ONCE: u64 = 1 << 20;

pub struct Stream {
    file: File,
    /// The start of a character or a line whose end has yet to come.
    rest: Vec<u8>,
    /// Held open, so that there is no end of file before or between writers.
    other_end: OwnedFd,
}

/// Both ends of a new terminal that changes nothing: ours, and that for a program.
pub fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    let mut settings = tcgetattr(&theirs)?;
    settings.make_raw();
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    Ok((ours, theirs))
}

impl Stream {
    fn new((ours, other_end): (impl Into<OwnedFd>, impl Into<OwnedFd>)) -> io::Result<Self> {
        let file = File::from(ours.into());
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(Self { file, rest: Vec::new(), other_end: other_end.into() })
    }

    pub fn pipe() -> io::Result<Self> {
        Self::new(io::pipe()?)
    }

    /// To a terminal, C's standard output writes each line at once.
    pub fn terminal() -> io::Result<Self> {
        Self::new(terminal()?)
    }

    pub fn writer(&self) -> io::Result<OwnedFd> {
        self.other_end.try_clone()
    }

    /// What another process can open to write to it.
    pub fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.other_end.as_raw_fd())
    }

    /// `finished` says how many of the bytes that have come are to be taken.
    fn take(&mut self, finished: impl Fn(&[u8]) -> usize) -> String {
        // It ends with the error that it would have to wait.
        let _ = (&self.file).take(MOST_AT_ONCE).read_to_end(&mut self.rest);
        let bytes: Vec<u8> = self.rest.drain(..finished(&self.rest)).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn take_text(&mut self) -> String {
        self.take(|bytes| bytes.len() - bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len()))
    }

    pub fn take_lines(&mut self) -> String {
        self.take(|bytes| memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1))
    }
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
