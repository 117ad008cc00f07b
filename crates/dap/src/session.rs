//! One session with an editor, from `initialize` to `disconnect`.

use crate::client::{Client, Ticket};
use crate::framing::Frames;
use crate::gdb::{Gdb, Message};
use crate::requests::{self, Request};
use crate::streams::Stream;
use crate::{processes, start};
use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// How long gdb gets to take its breakpoints out of a process that it has attached to.
const TIME_TO_DETACH: Duration = Duration::from_secs(10);
/// The number of the request to gdb that launches or attaches, which is the first.
const STARTING_REQUEST: u64 = 1;
/// The starts of what gdb says of things that the editor shows, and cannot be kept from saying.
const CHATTER: &[&str] = &[
    "[Switching to ",
    "[Thread debugging using",
    "Using host libthread_db",
    "[Current thread is",
    "[Detaching after",
    "Program stopped.",
];

struct Session {
    client: Client,
    /// The program's two outputs, and gdb's.
    stdout: Stream,
    stderr: Stream,
    console: Stream,
    gdb: Option<Gdb>,
    /// What gdb has printed before its first reply, which explains a failure to start.
    preamble: Option<String>,
    /// The process that gdb has attached to.
    attached: Option<i32>,
    /// Requests that came before there was a gdb, and have had a provisional reply.
    early: Vec<Request>,
    /// By the number that gdb's reply will bear. An early one has no ticket.
    unanswered: BTreeMap<u64, Option<Ticket>>,
    /// Counts requests to gdb, and breakpoints.
    last_request: u64,
    last_breakpoint: u64,
    has_ended: bool,
    is_disconnected: bool,
}

/// Serves the editor on standard input and output, until it disconnects or goes away.
pub fn serve() -> Result<()> {
    processes::adopt_orphans()?;
    let (signals, notifier) = UnixStream::pair()?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, notifier.try_clone()?)?;
    }
    let mut session = Session::new()?;
    let outcome = session.converse(&signals);
    session.release();
    outcome
}

impl Session {
    fn new() -> Result<Self> {
        Ok(Self {
            client: Client::default(),
            stdout: Stream::terminal()?,
            stderr: Stream::pipe()?,
            console: Stream::pipe()?,
            gdb: None,
            preamble: Some(String::new()),
            attached: None,
            early: Vec::new(),
            unanswered: BTreeMap::new(),
            last_request: 0,
            last_breakpoint: 0,
            has_ended: false,
            is_disconnected: false,
        })
    }

    fn converse(&mut self, signals: &UnixStream) -> Result<()> {
        let (stdin, mut frames, mut bytes) = (std::io::stdin(), Frames::default(), [0; 1 << 16]);
        while !self.is_disconnected && !self.client.has_gone {
            let sources =
                [stdin.as_fd(), signals.as_fd(), self.stdout.as_fd(), self.stderr.as_fd(), self.console.as_fd()];
            let sources = sources.into_iter().chain(self.gdb.as_ref().map(Gdb::as_fd));
            let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut sources, None))?;
            let [has_input, has_signal] = [0, 1].map(|index| !sources[index].revents().is_empty());
            self.listen_to_gdb();
            match has_input.then(|| rustix::io::read(&stdin, &mut bytes)) {
                _ if has_signal => break,
                Some(Ok(count @ 1..)) => frames.add(&bytes[..count]),
                None | Some(Err(Errno::AGAIN | Errno::INTR)) => {}
                Some(_) => break,
            }
            while let Some(frame) = frames.take().filter(|_| !self.is_disconnected) {
                self.receive(frame);
            }
        }
        Ok(())
    }

    fn receive(&mut self, frame: Result<Vec<u8>, String>) {
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice::<Value>(&bytes).map_err(|error| format!("The message is not JSON: {error}."))
        };
        let mut message = match frame.and_then(parse) {
            Ok(message) => message,
            Err(complaint) => return self.client.reply(Ticket::default(), Err(complaint)),
        };
        let (seq, command) = (message["seq"].as_i64(), message["command"].as_str());
        let is_request = message["type"] == "request" && seq.is_some() && command.is_some();
        let ticket = Ticket { seq: seq.unwrap_or(0), command: command.unwrap_or_default().to_owned() };
        let request = match is_request {
            true => Request::read(&ticket.command, message["arguments"].take()),
            false => Err("The message is no request: it needs `type` \"request\", a `seq` and a `command`.".into()),
        };
        if let Err(complaint) = request.and_then(|request| self.perform(ticket.clone(), request)) {
            self.client.reply(ticket, Err(complaint));
        }
    }

    /// Sees to the reply, unless it fails.
    fn perform(&mut self, ticket: Ticket, mut request: Request) -> Result<(), String> {
        request.renumber(self.client.lines_start_at_0, self.client.columns_start_at_0);
        for (id, _) in request.breakpoints().unwrap_or_default() {
            self.last_breakpoint += 1;
            *id = self.last_breakpoint;
        }
        match request {
            Request::Initialize { lines_start_at1, columns_start_at1, path_format, supports_invalidated_event } => {
                if path_format.is_some_and(|format| format != "path") {
                    return Err("gridstep takes native paths only. Set `pathFormat` to \"path\".".into());
                }
                self.client.lines_start_at_0 = lines_start_at1 == Some(false);
                self.client.columns_start_at_0 = columns_start_at1 == Some(false);
                self.client.takes_invalidated = supports_invalidated_event;
                self.client.reply(ticket, Ok(requests::capabilities()));
                self.client.event("initialized", json!({}));
            }
            Request::Disconnect { terminate_debuggee } => {
                if terminate_debuggee == Some(true) {
                    self.kill_attached();
                }
                self.finish();
                self.client.reply(ticket, Ok(json!({})));
                self.is_disconnected = true;
            }
            Request::Launch(_) | Request::Attach { .. } => self.start(ticket, &request)?,
            _ if self.gdb.is_some() => self.ask(Some(ticket), &request),
            _ => {
                let body = self.without_gdb(request)?;
                self.client.reply(ticket, Ok(body));
            }
        }
        Ok(())
    }

    fn start(&mut self, ticket: Ticket, request: &Request) -> Result<(), String> {
        if self.gdb.is_some() || self.has_ended {
            return Err("This session has had its program. Start another session.".into());
        }
        let command = match request {
            Request::Attach { pid } => start::attach(pid.0).inspect(|_| self.attached = Some(pid.0)),
            Request::Launch(launch) => start::launch(launch, &self.stdout.path(), &self.stderr.path()),
            _ => unreachable!("no other request starts a program"),
        };
        let gdb = command.and_then(|command| Gdb::start(command, &self.console));
        self.gdb = Some(gdb.map_err(|error| format!("{error:#}"))?);
        self.ask(Some(ticket), request);
        std::mem::take(&mut self.early).iter().for_each(|request| self.ask(None, request));
        Ok(())
    }

    /// Clients may configure before they launch.
    fn without_gdb(&mut self, mut request: Request) -> Result<Value, String> {
        let waiting = |(id, line): (&mut u64, Option<u32>)| {
            let mut point =
                json!({"id": id, "verified": false, "reason": "pending", "message": "The program is not running."});
            if let Some(line) = line {
                point["line"] = line.into();
            }
            point
        };
        let body = match (request.breakpoints().map(|all| Vec::from_iter(all.into_iter().map(waiting))), &request) {
            (Some(breakpoints), _) => json!({"breakpoints": breakpoints}),
            (_, Request::SetExceptionBreakpoints { .. } | Request::ConfigurationDone {}) => json!({}),
            (_, Request::Threads {}) => return Ok(json!({"threads": []})),
            _ if self.has_ended => return Err("The program has ended.".into()),
            _ => return Err("There is no program yet. Send `launch` or `attach` first.".into()),
        };
        self.early.push(request);
        Ok(body)
    }

    fn ask(&mut self, ticket: Option<Ticket>, request: &Request) {
        self.last_request += 1;
        self.unanswered.insert(self.last_request, ticket);
        if let Some(gdb) = &self.gdb {
            gdb.ask(self.last_request, request);
        }
    }

    fn pass_output_on(&mut self) {
        self.client.output("stdout", &self.stdout.take_text());
        self.client.output("stderr", &self.stderr.take_text());
        let text = self.console.take_lines();
        let is_news = |line: &&str| !line.trim().is_empty() && !CHATTER.iter().any(|start| line.starts_with(start));
        let text: String = text.split_inclusive('\n').filter(is_news).collect();
        match &mut self.preamble {
            Some(preamble) => *preamble += &text,
            None => self.client.output("console", &text),
        }
    }

    fn listen_to_gdb(&mut self) {
        let messages = self.gdb.as_mut().map(Gdb::take_messages).unwrap_or_default();
        // What was printed before a stop is shown before it.
        self.pass_output_on();
        for message in messages {
            match message {
                Message::Reply(number, body) => {
                    self.client.output("console", &self.preamble.take().unwrap_or_default());
                    self.answer(number, Ok(body));
                }
                Message::Refusal(_, complaint) if self.preamble.is_some() => return self.fail(&complaint),
                Message::Refusal(number, complaint) => self.answer(number, Err(complaint)),
                Message::Event(event, _) if event == "terminated" => {
                    // gdb has nothing left to detach from.
                    self.attached = None;
                    return self.finish();
                }
                Message::Event(event, body) => self.client.event(&event, body),
            }
        }
        if let Some(gdb) = self.gdb.as_mut().filter(|gdb| gdb.has_hung_up) {
            // It has closed the socket by exiting, so this does not change its status.
            let status = gdb.process.kill().and_then(|()| gdb.process.wait());
            let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
            self.pass_output_on();
            match self.preamble {
                Some(_) => self.fail("`gridstep doctor` checks the set-up."),
                None => self.fail(&format!("gdb has ended{status}, and so has this session.")),
            }
        }
    }

    fn answer(&mut self, number: u64, outcome: Result<Value, String>) {
        match (self.unanswered.remove(&number).flatten(), outcome) {
            (Some(ticket), outcome) => self.client.reply(ticket, outcome),
            (None, Ok(body)) => {
                for point in body["breakpoints"].as_array().into_iter().flatten() {
                    self.client.event("breakpoint", json!({"reason": "changed", "breakpoint": point}));
                }
            }
            (None, Err(complaint)) => self.client.output("console", &format!("{complaint}\n")),
        }
    }

    fn fail(&mut self, complaint: &str) {
        match self.preamble.take() {
            Some(preamble) => self.answer(STARTING_REQUEST, Err(preamble + complaint)),
            None => self.client.output("important", &format!("{complaint}\n")),
        }
        self.finish();
    }

    fn finish(&mut self) {
        self.release();
        for ticket in std::mem::take(&mut self.unanswered).into_values().flatten() {
            self.client.reply(ticket, Err("The program has ended.".into()));
        }
        if !std::mem::replace(&mut self.has_ended, true) {
            self.client.event("terminated", json!({}));
        }
    }

    fn take_attached(&mut self) -> Option<i32> {
        self.attached.take().filter(|_| self.gdb.is_some())
    }

    fn kill_attached(&mut self) {
        if let Some(pid) = self.take_attached() {
            processes::kill_tree(pid as u32);
        }
    }

    /// Ends gdb and all that it has started. A process that it has attached to goes on.
    fn release(&mut self) {
        if self.take_attached().is_some() {
            self.detach();
        }
        processes::end_descendants();
        self.gdb = None;
        self.pass_output_on();
    }

    fn detach(&mut self) {
        self.ask(None, &Request::Disconnect { terminate_debuggee: None });
        let (deadline, pause) = (Instant::now() + TIME_TO_DETACH, Timespec { tv_sec: 0, tv_nsec: 50_000_000 });
        while let Some(gdb) = self.gdb.as_mut().filter(|gdb| !gdb.has_hung_up && Instant::now() < deadline) {
            let _ = poll(&mut [PollFd::new(gdb, PollFlags::IN)], Some(&pause));
            gdb.take_messages();
            self.pass_output_on();
        }
    }
}
