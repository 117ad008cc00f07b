//! Adds up the counts of all launches, and shows them by kernel and line.

use super::{Listing, Observer, create, place_of};
use anyhow::{Context, Result};
use gridstep_channel::{Message, Settings};
use gridstep_report::observations::{Counts, Interest, Observation, Profile, SourceLine};
use gridstep_report::words::counted;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

const DATA_VERSION: u32 = 1;
const HEADINGS: [&str; 9] = [
    "runs",
    "instructions",
    "divergent",
    "global read",
    "global written",
    "uncoalesced",
    "local read",
    "local written",
    "bank conflicts",
];

#[derive(clap::Args)]
pub struct ProfileOptions {
    /// Write the lines' coverage in lcov's format
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write all counts as JSON
    #[arg(long, value_name = "FILE")]
    counts: Option<PathBuf>,
    /// Write the tables here [default: standard error]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

struct Profiler {
    listing: Listing,
    lcov: Option<File>,
    counts: Option<File>,
    warp_size: u64,
    /// In the order of their first launches.
    kernels: Vec<Kernel>,
}

/// The sum of all its launches.
struct Kernel {
    /// Without its lines.
    profile: Profile,
    lines: BTreeMap<SourceLine, Counts>,
}

struct Row<'a> {
    place: String,
    cells: [String; HEADINGS.len()],
    source: &'a str,
}

impl ProfileOptions {
    pub fn open(self) -> Result<Box<dyn Observer>> {
        let (lcov, counts) = (create(self.lcov.as_deref())?, create(self.counts.as_deref())?);
        Ok(Box::new(Profiler {
            listing: Listing::open(self.output.as_deref())?,
            lcov,
            counts,
            warp_size: 0,
            kernels: Vec::new(),
        }))
    }
}

fn cells(counts: &Counts) -> [String; HEADINGS.len()] {
    let plain = |count: u64| if count == 0 { String::new() } else { count.to_string() };
    let share = |part: u64, whole: u64| if whole == 0 { String::new() } else { format!("{part}/{whole}") };
    [
        plain(counts.runs),
        plain(counts.instructions),
        share(counts.divergent_branches, counts.branches),
        plain(counts.global_read),
        plain(counts.global_written),
        share(counts.excess_sectors, counts.sectors),
        plain(counts.local_read),
        plain(counts.local_written),
        if counts.local_read + counts.local_written == 0 { String::new() } else { counts.bank_conflicts.to_string() },
    ]
}

fn memories(profile: &Profile) -> [(&'static str, [u64; 2], &'static str); 3] {
    [
        ("local", profile.local_memory, "group"),
        ("constant", profile.constant_memory, "launch"),
        ("private", profile.private_memory, "work-item"),
    ]
}

/// The first row holds the headings. A column that is empty below them is left out.
fn show_table(listing: &mut Listing, rows: &[Row]) {
    let place_width = rows.iter().map(|row| row.place.chars().count()).max().unwrap_or(0);
    let widths: [Option<usize>; HEADINGS.len()] = std::array::from_fn(|column| {
        let lengths = || rows.iter().map(|row| row.cells[column].len());
        lengths().max().filter(|_| lengths().skip(1).any(|length| length != 0))
    });
    for Row { place, cells, source } in rows {
        let cells: String =
            cells.iter().zip(widths).filter_map(|(cell, width)| Some(format!("  {cell:>0$}", width?))).collect();
        listing.line(&format!("  {place:place_width$}{cells}  {source}"));
    }
}

impl Kernel {
    fn add_launch(&mut self, launch: &Profile) {
        let known = &mut self.profile;
        known.launches += 1;
        known.work_items += launch.work_items;
        known.local_memory = known.local_memory.max(launch.local_memory);
        known.constant_memory = known.constant_memory.max(launch.constant_memory);
        known.private_memory = known.private_memory.max(launch.private_memory);
    }

    fn lines_run(&self) -> impl Iterator<Item = (&SourceLine, &Counts)> {
        self.lines.iter().filter(|(_, counts)| counts.runs != 0)
    }

    fn total(&self) -> Counts {
        let mut sum = Counts::default();
        self.lines.values().for_each(|&counts| sum += counts);
        Counts { runs: 0, ..sum }
    }

    fn show(&self, listing: &mut Listing) {
        let Profile { kernel, launches, work_items, .. } = &self.profile;
        listing.line(&format!(
            "Kernel `{kernel}`: {}, {}",
            counted(*launches, "launch"),
            counted(*work_items, "work-item")
        ));
        for (space, [used, limit], owner) in memories(&self.profile) {
            let percent = 100.0 * used as f64 / limit.max(1) as f64;
            listing.line(&format!("  {space} memory: {used} of {limit} bytes in a {owner} ({percent:.0}%)"));
        }
        let mut rows = vec![Row { place: "line".to_owned(), cells: HEADINGS.map(str::to_owned), source: "" }];
        rows.extend(self.lines_run().map(|(at, counts)| Row {
            place: place_of(at),
            cells: cells(counts),
            source: &at.source,
        }));
        rows.push(Row { place: "total".to_owned(), cells: cells(&self.total()), source: "" });
        show_table(listing, &rows);
        listing.line("");
    }

    fn data(&self) -> serde_json::Value {
        let profile = &self.profile;
        let memory = |[used, limit]: [u64; 2]| json!({"used": used, "limit": limit});
        let line = |(at, counts): (&SourceLine, &Counts)| json!({"file": at.file, "line": at.line, "counts": counts});
        json!({
            "name": profile.kernel,
            "launches": profile.launches,
            "work_items": profile.work_items,
            "local_memory": memory(profile.local_memory),
            "constant_memory": memory(profile.constant_memory),
            "private_memory": memory(profile.private_memory),
            "total": self.total(),
            "lines": self.lines_run().map(line).collect::<Vec<_>>(),
        })
    }
}

impl Profiler {
    /// In lcov's format, which cannot hold a path with a line break.
    fn coverage(&self) -> String {
        let mut files = BTreeMap::<&str, BTreeMap<u32, u64>>::new();
        let all = self.kernels.iter().flat_map(|kernel| &kernel.lines);
        for (at, counts) in all.filter(|(at, _)| !at.file.contains('\n')) {
            *files.entry(&at.file).or_default().entry(at.line).or_default() += counts.runs;
        }
        let record = |(file, lines): (&&str, &BTreeMap<u32, u64>)| {
            let data: String = lines.iter().map(|(line, runs)| format!("DA:{line},{runs}\n")).collect();
            let hit = lines.values().filter(|&&runs| runs != 0).count();
            format!("TN:\nSF:{file}\n{data}LF:{}\nLH:{hit}\nend_of_record\n", lines.len())
        };
        files.iter().map(record).collect()
    }

    fn data(&self) -> serde_json::Value {
        let kernels: Vec<_> = self.kernels.iter().map(Kernel::data).collect();
        json!({"version": DATA_VERSION, "warp_size": self.warp_size, "kernels": kernels})
    }
}

impl Observer for Profiler {
    fn configure(&mut self, settings: &mut Settings) {
        settings.interest = Some(Interest::Profile);
        self.warp_size = settings.device.group_multiple;
    }

    fn receive(&mut self, _: u32, message: Message) {
        let Message::Observation(Observation::Profile(mut new)) = message else { return };
        let lines = std::mem::take(&mut new.lines);
        let known = self.kernels.iter().position(|known| known.profile.kernel == new.kernel);
        let index = known.unwrap_or(self.kernels.len());
        match self.kernels.get_mut(index) {
            Some(known) => known.add_launch(&new),
            None => self.kernels.push(Kernel { profile: new, lines: BTreeMap::new() }),
        }
        lines.into_iter().for_each(|(at, counts)| *self.kernels[index].lines.entry(at).or_default() += counts);
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.kernels.iter().for_each(|kernel| kernel.show(&mut self.listing));
        if !self.kernels.is_empty() {
            let model = format!("warps of {}, sectors of 32 bytes, and 32 banks of 4 bytes", self.warp_size);
            self.listing.line(&format!("These are counts from a model, and not times: {model}."));
            self.listing.line(
                "Traffic is in bytes. `divergent` is of all branches of warps, \
                 and `uncoalesced` the needless of all sectors.",
            );
        }
        for (file, text) in [(&self.lcov, self.coverage()), (&self.counts, format!("{:#}\n", self.data()))] {
            file.iter().try_for_each(|mut file| file.write_all(text.as_bytes())).context("cannot write the counts")?;
        }
        self.listing.close()
    }
}
