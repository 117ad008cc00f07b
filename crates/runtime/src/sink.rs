//! Sends findings to the launcher, or prints them if there is none.

use crate::{device, lock};
use gridstep_channel::Message;
use gridstep_report::{Finding, Id, Severity};
use rustc_hash::FxHashSet;
use rustix::io::retry_on_intr;
use rustix::net::{SendFlags, send};
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

#[derive(Default)]
pub(crate) struct Sink {
    /// It is never closed, since the program may have closed it and reused its number.
    launcher: Option<ManuallyDrop<UnixStream>>,
    /// The process that connected. A forked child makes a connection of its own.
    process: u32,
    /// Findings on the host's side that have been sent in full.
    reported: FxHashSet<Id>,
}

pub(crate) fn send_message(message: Message) {
    lock(&device().sink).deliver(message);
}

/// Returns once the launcher has dealt with the findings of all commands that can end by themselves.
pub fn settle() {
    device().scheduler.let_all_finish();
    send_message(Message::Settled);
}

/// Shows the user some text that is no finding.
pub fn notice(text: &str) {
    send_message(Message::Notice(text.trim_end().to_owned()));
}

pub(crate) fn report(finding: Finding) {
    if !is_silenced(&finding) {
        gridstep_debug::on_report(&finding);
    }
    send_message(Message::Finding(Box::new(finding)));
}

/// Reports a finding on the host's side, or counts it if it is known.
pub(crate) fn report_once(finding: Finding) {
    if device().settings.checks.contains(finding.kind) {
        if !lock(&device().sink).reported.insert(finding.id.clone()) {
            send_message(Message::Repeat { id: finding.id, count: finding.count });
        } else if report_to_debugger(&finding) {
            gridstep_debug::on_host_error(&finding);
        }
    }
}

/// Tells whether a debugger is to stop at the finding. If so, it is left to that to show it.
pub(crate) fn report_to_debugger(finding: &Finding) -> bool {
    let stops = gridstep_debug::is_attached() && finding.severity == Severity::Error && !is_silenced(finding);
    if !stops || device().settings.socket.is_some() {
        report(finding.clone());
    }
    stops
}

fn is_silenced(finding: &Finding) -> bool {
    finding.is_silenced_by_comment() || device().settings.suppressions.iter().any(|entry| entry.covers(finding))
}

impl Sink {
    fn deliver(&mut self, message: Message) {
        let process = std::process::id();
        if std::mem::replace(&mut self.process, process) != process || !self.is_still_ours() {
            self.launcher =
                device().settings.socket.as_deref().and_then(|name| connect(name).ok()).map(ManuallyDrop::new);
        }
        if self.launcher.as_ref().is_none_or(|launcher| transmit(launcher, &message).is_err()) {
            self.launcher = None;
            print(&message);
        }
    }

    /// False if the program has closed the socket, as daemons close all files.
    fn is_still_ours(&self) -> bool {
        let wanted = device().settings.socket.as_deref().map(str::as_bytes);
        self.launcher
            .as_ref()
            .is_none_or(|launcher| launcher.peer_addr().is_ok_and(|peer| peer.as_abstract_name() == wanted))
    }
}

fn connect(name: &str) -> io::Result<UnixStream> {
    let mut stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?;
    // A program that has closed its standard output may still print to that number.
    if stream.as_raw_fd() <= libc::STDERR_FILENO {
        stream = rustix::io::fcntl_dupfd_cloexec(&stream, libc::STDERR_FILENO + 1)?.into();
    }
    // Any user can bind the name once the launcher is gone.
    let (launcher, own) = (rustix::net::sockopt::socket_peercred(&stream)?.uid, rustix::process::geteuid());
    if launcher != own && !launcher.is_root() && launcher != rustix::process::getuid() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    transmit(&stream, &Message::Hello(gridstep_channel::command_line(&std::env::args_os().collect::<Vec<_>>())))?;
    Ok(stream)
}

fn transmit(mut stream: &UnixStream, message: &Message) -> io::Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        // A plain write would kill the program with SIGPIPE if the launcher is gone.
        rest = &rest[retry_on_intr(|| send(stream, rest, SendFlags::NOSIGNAL))?..];
    }
    if message.is_acknowledged() { stream.read_exact(&mut [0]) } else { Ok(()) }
}

fn print(message: &Message) {
    let text = match message {
        Message::Finding(finding) if !is_silenced(finding) => gridstep_report::render(finding) + "\n",
        Message::Notice(text) => text.clone(),
        Message::Crash(crash) => crash.to_string(),
        _ => return,
    };
    let _ = writeln!(anstream::stderr(), "{text}");
}
