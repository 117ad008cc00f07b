//! Corrects gdb's records of stops.
//!
//! gdb gives no reason, thread or frame for a stop at one of the script's silent breakpoints. It reports two stops
//! for an interrupt in a kernel, and none for a command that moves the focus or goes back.

use super::{ABOUT_COMMAND, ABOUT_STOP, ToGdb};
use memchr::memmem;
use std::io::{self, Write};
use std::sync::mpsc::Sender;

const INTERRUPT: &[u8] = b"*stopped,reason=\"signal-received\",signal-name=\"SIGINT\"";

pub(super) struct Filter<W> {
    front_end: W,
    to_gdb: ToGdb,
    answers: Sender<String>,
    /// A stop that the script has been asked about.
    held: Option<Vec<u8>>,
    /// Whether the command under way has written to the program, as each of the script's requests does.
    has_written: bool,
    /// Whether the program has run since the last command was done.
    has_run: bool,
    /// Whether the next prompt ends something that the front end has not seen.
    skips_prompt: bool,
}

impl<W: Write> Filter<W> {
    pub fn new(front_end: W, to_gdb: ToGdb, answers: Sender<String>) -> Self {
        Self { front_end, to_gdb, answers, held: None, has_written: false, has_run: false, skips_prompt: false }
    }

    fn emit(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.front_end.write_all(bytes).and_then(|()| self.front_end.flush())
    }

    /// The reply to one of our questions. The program's output may stand before it.
    fn reply_to(&mut self, token: &str, line: &[u8]) -> io::Result<Option<String>> {
        let Some(start) = memmem::find(line, format!("{token}^").as_bytes()) else { return Ok(None) };
        self.emit(&line[..start]).map(|()| Some(String::from_utf8_lossy(&line[start + token.len()..]).into_owned()))
    }

    pub fn release(&mut self) -> io::Result<()> {
        self.held.take().map_or(Ok(()), |held| self.emit(&held))
    }

    /// On another thread, since gdb may not read until we have.
    fn ask_about_stop(&self) {
        let to_gdb = self.to_gdb.clone();
        std::thread::spawn(move || to_gdb.send(format!("{ABOUT_STOP}-gridstep-stop\n").as_bytes()));
    }

    fn take_verdict(&mut self, reply: &str) -> io::Result<()> {
        let Some(fields) = reply.strip_prefix("^done,") else { return self.release() };
        if fields.starts_with("resumes=") {
            return Ok(());
        }
        let lead = if self.held.take().is_some() { "" } else { "*running,thread-id=\"all\"\n" };
        self.emit(format!("{lead}*stopped,{fields}").as_bytes())
    }

    pub fn pass(&mut self, line: &[u8]) -> io::Result<()> {
        if let Some(reply) = self.reply_to(ABOUT_STOP, line)? {
            (self.skips_prompt, self.has_run) = (true, false);
            return self.take_verdict(&reply);
        }
        if let Some(reply) = self.reply_to(ABOUT_COMMAND, line)? {
            self.skips_prompt = true;
            return self.answers.send(reply).map_err(io::Error::other);
        }
        let record = &line[line.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        let holds_interrupt = self.held.as_ref().is_some_and(|held| held.starts_with(INTERRUPT));
        match line.trim_ascii_end() {
            b"(gdb)" if std::mem::take(&mut self.skips_prompt) => return Ok(()),
            // The script lets the program run on into the kernel.
            b"^running" if holds_interrupt => return Ok(()),
            text if holds_interrupt && text.starts_with(b"*running") => {
                self.held = None;
                return Ok(());
            }
            text if text == b"*stopped" || text.starts_with(INTERRUPT) => {
                self.release()?;
                self.held = Some(line.to_vec());
                self.ask_about_stop();
                return Ok(());
            }
            // These are the script's own doing, and some front ends show each one.
            text if text.starts_with(b"=cmd-param-changed,param=\"confirm\"") => return Ok(()),
            text if text.starts_with(b"=memory-changed") => {
                self.has_written = true;
                if self.has_run {
                    return Ok(());
                }
            }
            _ if record.starts_with(b"^") || record.starts_with(b"*") => {
                self.release()?;
                self.has_run = !record.starts_with(b"^done") && !record.starts_with(b"^error");
                if std::mem::take(&mut self.has_written) && record.starts_with(b"^done") {
                    self.ask_about_stop();
                }
            }
            _ => {}
        }
        self.emit(line)
    }
}
