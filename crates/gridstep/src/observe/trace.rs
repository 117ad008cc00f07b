//! The list of calls, and the lines that one work-item ran.

use super::timeline::Timeline;
use super::{Listing, Observer, create, place_of};
use anyhow::{Result, ensure};
use gridstep_channel::{Activity, Message, Settings};
use gridstep_report::observations::{Interest, Observation, Walk};
use gridstep_report::words::{coordinates, counted};
use std::path::PathBuf;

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
    /// For the workbench's page: mark what is printed with its work-item
    #[arg(long, hide = true)]
    sign_output: bool,
}

struct Tracer {
    options: TraceOptions,
    listing: Listing,
    timeline: Option<Timeline>,
}

impl TraceOptions {
    pub fn open(self) -> Result<Box<dyn Observer>> {
        ensure!(self.work_item.len() <= 3, "a work-item has at most three coordinates; write --work-item X,Y,Z");
        let listing = Listing::open(self.output.as_deref())?;
        let timeline = create(self.timeline.as_deref())?.map(Timeline::new);
        Ok(Box::new(Tracer { options: self, listing, timeline }))
    }
}

impl Tracer {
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
        let places: Vec<_> = steps.iter().map(|(at, _)| place_of(at)).collect();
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
        settings.traces_calls = id.is_empty() || self.timeline.is_some();
        settings.signs_output = self.options.sign_output;
    }

    fn receive(&mut self, process: u32, message: Message) {
        match message {
            Message::Activity(activity) => {
                if let Some(timeline) = &mut self.timeline {
                    timeline.add(process, &activity);
                }
                if activity.thread.is_some() && self.options.work_item.is_empty() {
                    self.list_call(activity);
                }
            }
            Message::Observation(Observation::WorkItem(walk)) => self.list_walk(walk),
            _ => {}
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.timeline.map_or(Ok(()), Timeline::close)?;
        self.listing.close()
    }
}
