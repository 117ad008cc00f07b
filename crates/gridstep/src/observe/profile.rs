//! Adds up the counts of all launches, and shows them by kernel and line.

use super::{Listing, Observer, create};
use anyhow::{Context, Result};
use gridstep_channel::{Message, Settings};
use gridstep_report::observations::{Counts, Interest, Observation, Profile, SourceLine};
use gridstep_report::short_path;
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
    /// In the order of their first launches. Their lines are kept beside them.
    kernels: Vec<(Profile, BTreeMap<SourceLine, Counts>)>,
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

fn cells(counts: &Counts) -> [String; 9] {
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

fn total<'a>(lines: impl Iterator<Item = &'a Counts>) -> Counts {
    let mut sum = Counts::default();
    lines.for_each(|&counts| sum += counts);
    Counts { runs: 0, ..sum }
}

fn show(listing: &mut Listing, profile: &Profile, lines: &BTreeMap<SourceLine, Counts>) {
    listing.line(&format!(
        "Kernel `{}`: {}, {}",
        profile.kernel,
        counted(profile.launches, "launch"),
        counted(profile.work_items, "work-item")
    ));
    let memories = [
        ("local", profile.local_memory, "group"),
        ("constant", profile.constant_memory, "launch"),
        ("private", profile.private_memory, "work-item"),
    ];
    for (space, [used, limit], owner) in memories {
        listing.line(&format!(
            "  {space} memory: {used} of {limit} bytes in a {owner} ({:.0}%)",
            100.0 * used as f64 / limit.max(1) as f64
        ));
    }
    let row = |(at, counts): (&SourceLine, &Counts)| {
        (format!("{}:{}", short_path(&at.file), at.line), cells(counts), at.source.clone())
    };
    let mut rows = vec![("line".to_owned(), HEADINGS.map(str::to_owned), String::new())];
    rows.extend(lines.iter().filter(|(_, counts)| counts.runs != 0).map(row));
    rows.push(("total".to_owned(), cells(&total(lines.values())), String::new()));
    let place_width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    let width = |column: usize| {
        rows.iter()
            .map(|row| row.1[column].len())
            .max()
            .filter(|_| rows[1..].iter().any(|row| !row.1[column].is_empty()))
    };
    let widths: [Option<usize>; 9] = std::array::from_fn(width);
    for (place, cells, source) in &rows {
        let cells: String =
            cells.iter().zip(widths).filter_map(|(cell, width)| Some(format!("  {cell:>0$}", width?))).collect();
        listing.line(&format!("  {place:place_width$}{cells}  {source}"));
    }
    listing.line("");
}

impl Profiler {
    fn coverage(&self) -> String {
        let mut files = BTreeMap::<&str, BTreeMap<u32, u64>>::new();
        for (at, counts) in self.kernels.iter().flat_map(|(_, lines)| lines).filter(|(at, _)| !at.file.contains('\n')) {
            *files.entry(&at.file).or_default().entry(at.line).or_default() += counts.runs;
        }
        let record = |(file, lines): (&&str, &BTreeMap<u32, u64>)| {
            let (data, hit) = (
                lines.iter().map(|(line, runs)| format!("DA:{line},{runs}\n")),
                lines.values().filter(|&&runs| runs != 0),
            );
            format!(
                "TN:\nSF:{file}\n{}LF:{}\nLH:{}\nend_of_record\n",
                data.collect::<String>(),
                lines.len(),
                hit.count()
            )
        };
        files.iter().map(record).collect()
    }

    fn data(&self) -> serde_json::Value {
        let memory = |[used, limit]: [u64; 2]| json!({"used": used, "limit": limit});
        let line = |(at, counts): (&SourceLine, &Counts)| json!({"file": at.file, "line": at.line, "counts": counts});
        let kernel = |(profile, lines): &(Profile, BTreeMap<SourceLine, Counts>)| {
            json!({
                "name": profile.kernel,
                "launches": profile.launches,
                "work_items": profile.work_items,
                "local_memory": memory(profile.local_memory),
                "constant_memory": memory(profile.constant_memory),
                "private_memory": memory(profile.private_memory),
                "total": total(lines.values()),
                "lines": lines.iter().filter(|(_, counts)| counts.runs != 0).map(line).collect::<Vec<_>>(),
            })
        };
        json!({"version": DATA_VERSION, "warp_size": self.warp_size, "kernels": self.kernels.iter().map(kernel).collect::<Vec<_>>()})
    }
}

impl Observer for Profiler {
    fn configure(&mut self, settings: &mut Settings) {
        (settings.interest, self.warp_size) = (Some(Interest::Profile), settings.device.group_multiple);
    }

    fn receive(&mut self, _: u32, message: Message) {
        let Message::Observation(Observation::Profile(mut new)) = message else { return };
        let lines = std::mem::take(&mut new.lines);
        let index = self.kernels.iter().position(|(known, _)| known.kernel == new.kernel).unwrap_or(self.kernels.len());
        match self.kernels.get_mut(index) {
            Some((known, _)) => {
                (known.launches, known.work_items) = (known.launches + 1, known.work_items + new.work_items);
                (known.local_memory, known.constant_memory) =
                    (known.local_memory.max(new.local_memory), known.constant_memory.max(new.constant_memory));
            }
            None => self.kernels.push((new, BTreeMap::new())),
        }
        lines.into_iter().for_each(|(at, counts)| *self.kernels[index].1.entry(at).or_default() += counts);
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.kernels.iter().for_each(|(profile, lines)| show(&mut self.listing, profile, lines));
        if !self.kernels.is_empty() {
            self.listing.line(&format!("These are counts from a model, and not times: warps of {}, sectors of 32 bytes, and 32 banks of 4 bytes.", self.warp_size));
            self.listing.line("Traffic is in bytes. `divergent` is of all branches of warps, and `uncoalesced` the needless of all sectors.");
        }
        for (file, text) in [(&self.lcov, self.coverage()), (&self.counts, format!("{:#}\n", self.data()))] {
            file.iter().try_for_each(|mut file| file.write_all(text.as_bytes())).context("cannot write the counts")?;
        }
        self.listing.close()
    }
}
