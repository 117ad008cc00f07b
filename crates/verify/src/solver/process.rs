//! z3 as a child process.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

/// z3 does not look at its clock in every phase. This long after its time is up, it is killed.
const GRACE: Duration = Duration::from_millis(500);
const END_OF_REPLY: &str = "end-of-reply";

#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("z3 is not on PATH; install it with `sudo apt-get install z3` or `pip install z3-solver`")]
    Missing,
    #[error("{0} does not work: {1}; install z3 anew with `sudo apt-get install z3` or `pip install z3-solver`")]
    Unusable(PathBuf, String),
}

pub struct Z3 {
    pub path: PathBuf,
    pub version: String,
    running: Option<Running>,
}

/// Threads tend both pipes, so that neither can block the caller past its time.
struct Running {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Running {
    fn start(path: &Path) -> std::io::Result<Self> {
        let mut command = Command::new(path);
        let mut child =
            command.arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let ((input, scripts), (lines, output)) = (channel::<String>(), channel());
        if let Some((mut stdin, stdout)) = child.stdin.take().zip(child.stdout.take()) {
            std::thread::spawn(move || scripts.iter().try_for_each(|script| stdin.write_all(script.as_bytes())));
            std::thread::spawn(move || {
                BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| lines.send(line))
            });
        }
        Ok(Self { child, input, output })
    }

    fn ask(&self, script: &str, limit: Duration) -> Result<String, RecvTimeoutError> {
        let (deadline, mut reply) = (Instant::now() + limit, String::new());
        let _ = self.input.send(format!("{script}\n(echo \"{END_OF_REPLY}\")\n"));
        loop {
            let line = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
            if line.contains(END_OF_REPLY) {
                return Ok(reply);
            }
            reply += &(line + "\n");
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Z3 {
    /// The one on PATH, once it has shown that it answers.
    pub fn find() -> Result<Self, SolverError> {
        let path = which::which("z3").map_err(|_| SolverError::Missing)?;
        let unusable = |reason: String| SolverError::Unusable(path.clone(), reason);
        let running = Running::start(&path).map_err(|error| unusable(error.to_string()))?;
        let reply = running.ask("(get-info :version)", Duration::from_secs(10)).unwrap_or_default();
        let version = reply.split('"').nth(1).filter(|_| reply.starts_with("(:version"));
        let version = version.ok_or_else(|| unusable("it did not tell its version".to_owned()))?.to_owned();
        Ok(Self { path, version, running: Some(running) })
    }

    /// None if it took too long, failed or died, in which case the next question goes to a new process.
    pub(super) fn ask(&mut self, script: &str, limit: Duration) -> Option<String> {
        let running = self.running.take().or_else(|| Running::start(&self.path).ok())?;
        // After an error, as when its timer cancels a `push`, it may still hold an earlier question's formula.
        let reply = running.ask(script, limit + GRACE).ok().filter(|reply| !reply.contains("(error"))?;
        self.running = Some(running);
        Some(reply)
    }
}
