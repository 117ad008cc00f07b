//! The gdb of a session. Its standard input is a socket, on which the script takes requests and sends messages.

use crate::requests::Request;
use crate::streams::Stream;
use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Sender, channel};

/// One a line, as JSON.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Reply(u64, Value),
    Refusal(u64, String),
    Event(String, Value),
}

pub struct Gdb {
    pub process: Child,
    socket: UnixStream,
    /// Another thread writes, since gdb may be waiting for us to read.
    requests: Sender<String>,
    received: Vec<u8>,
    pub has_hung_up: bool,
}

impl Gdb {
    /// All that it prints goes to `console`.
    pub fn start(mut command: Command, console: &Stream) -> Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs)).stdout(console.writer()?).stderr(console.writer()?);
        // A signal to the editor's group must leave us the time to detach.
        let process = command.process_group(0).spawn().context("gdb cannot be started")?;
        let ((requests, queue), mut writer) = (channel::<String>(), socket.try_clone()?);
        std::thread::spawn(move || queue.into_iter().try_for_each(|line| writer.write_all(line.as_bytes())));
        Ok(Self { process, socket, requests, received: Vec::new(), has_hung_up: false })
    }

    /// The reply bears the number.
    pub fn ask(&self, number: u64, request: &Request) {
        // If gdb has gone, reading shows that.
        let _ = self.requests.send(format!("{}\n", json!([number, request])));
    }

    /// Those that have come in full.
    pub fn take_messages(&mut self) -> Vec<Message> {
        let (mut bytes, known) = ([0; 1 << 16], self.received.len());
        match recv(&self.socket, &mut bytes, RecvFlags::DONTWAIT) {
            Ok((count @ 1.., _)) => self.received.extend(&bytes[..count]),
            Err(Errno::AGAIN | Errno::INTR) => {}
            _ => self.has_hung_up = true,
        }
        let end = memchr::memrchr(b'\n', &self.received[known..]).map_or(0, |last| known + last + 1);
        let lines: Vec<u8> = self.received.drain(..end).collect();
        lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}

impl AsFd for Gdb {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
