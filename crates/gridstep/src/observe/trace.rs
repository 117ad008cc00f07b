//! The list of calls, their timeline, and the lines that one work-item ran.

use super::{Listing, Observer, create};
use anyhow::{Context, Result};
use gridstep_channel::{Activity, Message, Settings};
use gridstep_report::observations::{Interest, Observation, Walk};
use gridstep_report::short_path;
use gridstep_report::words::{coordinates, counted};
use serde_json::json;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// No thread has this id.
const DEVICE_TRACK: u32 = 0;
const WIDEST_SOURCE: usize = 60;

#[derive(clap::Args)]
pub struct TraceOptions {
    /// In place of the calls, list the lines that the work-item with this global id runs, and what they write
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', num_args = 1)]
    work_item: Vec<u64>,
    /// Write the calls and the device's commands as a timeline, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Write the list here [default: standard error]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(long, hide = true)]
    sign_output: bool,
}

struct Tracer {
    options: TraceOptions,
    listing: Listing,
    timeline: Option<(BufWriter<File>, std::io::Result<()>)>,
    started: Option<u64>,
    processes: HashSet<u32>,
}

impl TraceOptions {
    pub fn open(self) -> Result<Box<dyn Observer>> {
        anyhow::ensure!(
            self.work_item.len() <= 3,
            "a work-item has at most three coordinates; write --work-item X,Y,Z"
        );
        let (listing, timeline) = (Listing::open(self.output.as_deref())?, create(self.timeline.as_deref())?);
        let timeline = timeline
            .map(BufWriter::new)
            .map(|mut file| (file.write_all(b"["), file))
            .map(|(outcome, file)| (file, outcome));
        Ok(Box::new(Tracer { options: self, listing, timeline, started: None, processes: HashSet::new() }))
    }
}

impl Tracer {
    fn add_to_timeline(&mut self, process: u32, activity: &Activity) {
        let Some((file, outcome @ Ok(()))) = &mut self.timeline else { return };
        let comma = if self.started.is_some() { "," } else { "" };
        // Another process may have begun a little earlier than the first to report.
        let started = *self.started.get_or_insert(activity.time.start.saturating_sub(1_000_000));
        let mut details: serde_json::Map<_, _> =
            activity.arguments.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        details.extend([("at".to_owned(), json!(activity.place)), ("returns".to_owned(), json!(activity.result))]);
        let event = json!({
            "name": activity.name,
            "cat": if activity.thread.is_some() { "call" } else { "command" },
            "ph": "X",
            "ts": activity.time.start.saturating_sub(started) as f64 / 1000.0,
            "dur": activity.time.end.saturating_sub(activity.time.start) as f64 / 1000.0,
            "pid": process,
            "tid": activity.thread.unwrap_or(DEVICE_TRACK),
            "args": details,
        });
        let track = json!({"name": "thread_name", "ph": "M", "pid": process, "tid": DEVICE_TRACK, "args": {"name": "virtual GPU"}});
        let track = if self.processes.insert(process) { format!("{track},\n") } else { String::new() };
        *outcome = write!(file, "{comma}\n{track}{event}");
    }

    fn list_call(&mut self, Activity { name, arguments, result, place, .. }: Activity) {
        let arguments: Vec<_> = arguments.iter().map(|(name, value)| format!("{name}={value}")).collect();
        self.listing.line(&format!(
            "{place}{}{name}({}) = {result}",
            if place.is_empty() { "" } else { ": " },
            arguments.join(", ")
        ));
    }

    fn list_walk(&mut self, Walk { kernel, steps, was_cut_short }: Walk) {
        let item = coordinates(&self.options.work_item);
        let Some(steps) = steps else {
            return self.listing.line(&format!("This launch of `{kernel}` has no work-item {item}."));
        };
        self.listing.line(&format!("Work-item {item} of `{kernel}` ran {}:", counted(steps.len() as u64, "line")));
        let places: Vec<_> = steps.iter().map(|(at, _)| format!("{}:{}", short_path(&at.file), at.line)).collect();
        let place_width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        let width = steps
            .iter()
            .map(|(at, _)| at.source.chars().count())
            .filter(|&width| width <= WIDEST_SOURCE)
            .max()
            .unwrap_or(0);
        for (place, (at, writes)) in places.iter().zip(&steps) {
            let arrow = if writes.is_empty() { "" } else { "=> " };
            self.listing.line(&format!("  {place:place_width$}  {:width$}  {arrow}{}", at.source, writes.join(", ")));
        }
        if was_cut_short {
            self.listing.line("  It went on, past the most lines that are listed.");
        }
    }
}

impl Observer for Tracer {
    fn configure(&mut self, settings: &mut Settings) {
        let id = &self.options.work_item;
        settings.interest =
            (!id.is_empty()).then(|| Interest::WorkItem([0, 1, 2].map(|axis| id.get(axis).copied().unwrap_or(0))));
        (settings.traces_calls, settings.signs_output) =
            (id.is_empty() || self.timeline.is_some(), self.options.sign_output);
    }

    fn receive(&mut self, process: u32, message: Message) {
        match message {
            Message::Activity(activity) => {
                self.add_to_timeline(process, &activity);
                if activity.thread.is_some() && self.options.work_item.is_empty() {
                    self.list_call(activity);
                }
            }
            Message::Observation(Observation::WorkItem(walk)) => self.list_walk(walk),
            _ => {}
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        if let Some((mut file, outcome)) = self.timeline {
            outcome
                .and_then(|()| file.write_all(b"\n]\n"))
                .and_then(|()| file.flush())
                .context("cannot write the timeline")?;
        }
        self.listing.close()
    }
}
