//! Times what an editor asks of `gridstep dap` at a stop.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

const STEPS: usize = 8;

struct Editor {
    adapter: Child,
    messages: BufReader<ChildStdout>,
}

/// In seconds.
pub struct Figures {
    /// From the news of the first stop until its variables are there.
    pub stop: f64,
    /// From the request until the variables are there, for the slowest of several steps.
    pub step: f64,
    pub step_back: f64,
}

impl Editor {
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                ensure!(self.messages.read_line(&mut header)? != 0, "the adapter has ended");
            }
            let mut text = vec![0; header.trim_start_matches("Content-Length:").trim().parse()?];
            self.messages.read_exact(&mut text)?;
            let message: Value = serde_json::from_slice(&text)?;
            ensure!(message["success"] != false && message["event"] != "terminated", "the adapter says {message}");
            if is_wanted(&message) {
                return Ok(message["body"].clone());
            }
        }
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Result<Value> {
        let text = json!({"seq": 1, "type": "request", "command": command, "arguments": arguments}).to_string();
        write!(self.adapter.stdin.as_ref().context("no input")?, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        self.receive(|message| message["type"] == "response")
    }

    fn await_stop(&mut self) -> Result<Value> {
        Ok(self.receive(|message| message["event"] == "stopped")?["threadId"].take())
    }

    /// Asks what VS Code does, and for every scope that it could show unasked. Gives the variables.
    fn look(&mut self, thread: &Value) -> Result<String> {
        self.ask("threads", json!({}))?;
        let stack = self.ask("stackTrace", json!({"threadId": thread, "levels": 20}))?;
        let scopes = self.ask("scopes", json!({"frameId": stack["stackFrames"][0]["id"]}))?;
        let cheap = scopes["scopes"].as_array().into_iter().flatten().filter(|scope| scope["expensive"] == false);
        cheap.map(|scope| Ok(self.ask("variables", scope.clone())?.to_string())).collect()
    }

    fn slowest(&mut self, command: &str, thread: &Value) -> Result<f64> {
        (0..STEPS).try_fold(0.0_f64, |slowest, _| {
            let started = Instant::now();
            self.ask(command, json!({"threadId": thread}))?;
            self.await_stop()?;
            self.look(thread)?;
            Ok(slowest.max(started.elapsed().as_secs_f64()))
        })
    }
}

/// `host` launches the kernel of `bench/debugged.cl`.
pub fn measure(gridstep: &str, host: &str) -> Result<Figures> {
    let mut adapter = Command::new(gridstep).arg("dap").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let messages = BufReader::new(adapter.stdout.take().context("no output")?);
    let mut editor = Editor { adapter, messages };
    editor.ask("initialize", json!({"adapterID": "gridstep"}))?;
    editor.ask("launch", json!({"program": host, "cwd": "bench"}))?;
    let source = json!({"path": std::path::absolute("bench/debugged.cl")?});
    let breakpoint = json!({"line": 10, "condition": "get_global_id(0) == 1048575"});
    editor.ask("setBreakpoints", json!({"source": source, "breakpoints": [breakpoint]}))?;
    editor.ask("configurationDone", json!({}))?;
    let thread = editor.await_stop()?;
    let started = Instant::now();
    let variables = editor.look(&thread)?;
    let stop = started.elapsed().as_secs_f64();
    ensure!(variables.contains("\"1048575\""), "the last work-item is not in focus: {variables}");
    editor.ask("setBreakpoints", json!({"source": source}))?;
    let (step, step_back) = (editor.slowest("next", &thread)?, editor.slowest("stepBack", &thread)?);
    // That closes its input, which ends the session.
    editor.adapter.wait()?;
    Ok(Figures { stop, step, step_back })
}
