//! Runs the verifier under a spinner, and words its verdicts.

use crate::options::TimeLimit;
use anyhow::Result;
use gridstep_channel::setting::Setting;
use gridstep_ir::{Dialect, Module};
use gridstep_report::words::extent;
use gridstep_report::{Finding, printable};
use gridstep_verify::{Proof, Task, Verdict, Z3};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// A longer one would overflow the clock.
const LONGEST_LIMIT: Duration = Duration::from_secs(20 * 24 * 3600);
const TICK: Duration = Duration::from_millis(200);

pub struct Verifier {
    z3: Z3,
    pub(super) time_limit: Duration,
    strict_races: bool,
}

impl Verifier {
    pub fn new(time_limit: Option<TimeLimit>, strict_races: bool) -> Result<Self> {
        let time_limit = time_limit.map_or(TIME_LIMIT, |limit| limit.0.min(LONGEST_LIMIT));
        Ok(Self { z3: Z3::find()?, time_limit, strict_races })
    }

    pub(super) fn verify(&mut self, module: &Module, setting: &Setting, proves_bounds: bool) -> Result<Verdict> {
        let style = ProgressStyle::with_template("gridstep: verifying `{prefix}`: {msg} {spinner} {elapsed}")?;
        let spinner =
            ProgressBar::new_spinner().with_style(style).with_prefix(printable(&module.kernels[setting.kernel].name));
        spinner.enable_steady_tick(TICK);
        let task =
            Task { module, setting, strict_races: self.strict_races, proves_bounds, time_limit: self.time_limit };
        let verdict = gridstep_verify::verify(&mut self.z3, task, &|stage| spinner.set_message(stage.to_owned()));
        spinner.finish_and_clear();
        Ok(verdict?)
    }
}

pub(super) fn show(finding: &Finding) {
    let _ = anstream::stderr().write_all((gridstep_report::render(finding) + "\n\n").as_bytes());
}

pub(super) fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "gridstep: {}", text.lines().map(printable).collect::<Vec<_>>().join("\n"));
}

/// Leaves out the last dimensions, as far as their size is 1. The first always stays.
pub(super) fn without_unused(sizes: &[u64; 3]) -> &[u64] {
    &sizes[..=sizes.iter().rposition(|&size| size != 1).unwrap_or(0)]
}

/// "16 groups of 64 work-items".
pub(super) fn shape(module: &Module, setting: &Setting) -> String {
    let (group, item) = if module.dialect() == Dialect::Cuda { ("block", "thread") } else { ("group", "work-item") };
    let groups = [0, 1, 2].map(|axis| setting.global[axis].div_ceil(setting.local[axis]));
    let counted = |sizes: &[u64; 3], noun: &str| {
        format!("{} {noun}{}", extent(without_unused(sizes)), if *sizes == [1; 3] { "" } else { "s" })
    };
    format!("{} of {}", counted(&groups, group), counted(&setting.local, item))
}

pub(super) fn proved(kernel: &str, launches: &str, proof: &Proof) -> String {
    let faults = match proof.covers_bounds {
        true => "data race, barrier divergence, failed assertion or access out of bounds",
        false => "data race, barrier divergence or failed assertion",
    };
    let assumptions: String = proof.assumptions.iter().map(|text| format!("\n  assuming that {text}")).collect();
    format!("proved `{kernel}` for {launches}: no {faults}{assumptions}")
}

pub(super) fn unknown(kernel: &str) -> String {
    format!("`{kernel}` is unknown: there is neither a proof nor an input that breaks it")
}
