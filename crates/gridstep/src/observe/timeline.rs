//! Calls and commands in the Trace Event Format, which Perfetto opens.

use anyhow::{Context, Result};
use gridstep_channel::Activity;
use serde_json::json;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};

/// No thread has this id.
const DEVICE_TRACK: u32 = 0;
/// In nanoseconds. Another process may have begun a little earlier than the first to report.
const HEAD_START: u64 = 1_000_000;

pub struct Timeline {
    file: BufWriter<File>,
    /// The first failure is kept for the end.
    outcome: std::io::Result<()>,
    started: Option<u64>,
    processes: HashSet<u32>,
}

fn microseconds(from: u64, to: u64) -> f64 {
    to.saturating_sub(from) as f64 / 1000.0
}

impl Timeline {
    pub fn new(file: File) -> Self {
        let mut file = BufWriter::new(file);
        Self { outcome: file.write_all(b"["), file, started: None, processes: HashSet::new() }
    }

    fn write(&mut self, text: &str) {
        if self.outcome.is_ok() {
            self.outcome = self.file.write_all(text.as_bytes());
        }
    }

    pub fn add(&mut self, process: u32, activity: &Activity) {
        self.write(if self.started.is_some() { ",\n" } else { "\n" });
        if self.processes.insert(process) {
            let name = json!({"name": "virtual GPU"});
            let track = json!({"name": "thread_name", "ph": "M", "pid": process, "tid": DEVICE_TRACK, "args": name});
            self.write(&format!("{track},\n"));
        }
        let started = *self.started.get_or_insert(activity.time.start.saturating_sub(HEAD_START));
        let mut details: serde_json::Map<_, _> =
            activity.arguments.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        details.extend([("at".to_owned(), json!(activity.place)), ("returns".to_owned(), json!(activity.result))]);
        let event = json!({
            "name": activity.name,
            "cat": if activity.thread.is_some() { "call" } else { "command" },
            "ph": "X",
            "ts": microseconds(started, activity.time.start),
            "dur": microseconds(activity.time.start, activity.time.end),
            "pid": process,
            "tid": activity.thread.unwrap_or(DEVICE_TRACK),
            "args": details,
        });
        self.write(&event.to_string());
    }

    pub fn close(mut self) -> Result<()> {
        self.write("\n]\n");
        self.outcome.and_then(|()| self.file.flush()).context("cannot write the timeline")
    }
}
