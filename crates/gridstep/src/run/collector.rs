//! Merges the messages of all processes into one report on standard error.

use super::outputs::Outputs;
use crate::observe::Observer;
use crate::options::Options;
use crate::suppressions::Suppressions;
use anyhow::Result;
use gridstep_channel::Message;
use gridstep_report::words::counted;
use gridstep_report::{Finding, Id, Severity, printable};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::collections::HashMap;
use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A launch gets a progress bar once it has taken this long.
const LONG_LAUNCH: Duration = Duration::from_millis(500);
/// A process that builds the same faulty program again and again is shown its finding this often.
const MOST_SHOWINGS: u32 = 3;

pub struct Collector<'a> {
    options: &'a Options,
    suppressions: Suppressions,
    /// The process that we started. Findings of others, and of what it may turn into, name theirs.
    child: Process,
    bars: MultiProgress,
    state: Mutex<State>,
}

struct State {
    outputs: Outputs,
    observer: Option<Box<dyn Observer>>,
    /// In the order in which they came.
    findings: Vec<Finding>,
    /// None for a finding that is silenced.
    index: HashMap<Id, Option<usize>>,
    tally: Tally,
    unchecked_launches: u64,
    /// Of the launches that were checked.
    groups: u64,
    sampled_groups: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub launches: u64,
    pub errors: u64,
    /// Whether `--fail-fast` ended the program.
    pub was_stopped: bool,
}

/// One process of the program.
#[derive(Default)]
pub struct Process {
    id: u32,
    command: String,
    showings: HashMap<Id, u32>,
    launch: Option<(Instant, Option<ProgressBar>)>,
}

impl Process {
    pub fn new(id: u32, command: String) -> Self {
        Self { id, command, ..Self::default() }
    }
}

impl<'a> Collector<'a> {
    pub fn new(
        options: &'a Options,
        suppressions: Suppressions,
        (outputs, observer): (Outputs, Option<Box<dyn Observer>>),
        child: Process,
    ) -> Self {
        let state = State {
            outputs,
            observer,
            findings: Vec::new(),
            index: HashMap::new(),
            tally: Tally::default(),
            unchecked_launches: 0,
            groups: 0,
            sampled_groups: 0,
        };
        Self { options, suppressions, child, bars: MultiProgress::new(), state: Mutex::new(state) }
    }

    fn say(&self, text: &str) {
        self.bars.suspend(|| _ = anstream::stderr().write_all(format!("{text}\n").as_bytes()));
    }

    pub fn receive(&self, process: &mut Process, message: Message) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match message {
            Message::Hello(command) => process.command = command,
            Message::Launch { is_checked: true, groups, sampled_groups } => {
                state.tally.launches += 1;
                (state.groups, state.sampled_groups) = (state.groups + groups, state.sampled_groups + sampled_groups);
            }
            Message::Launch { is_checked: false, .. } => state.unchecked_launches += 1,
            Message::Progress { kernel, done, total } => self.show_progress(process, kernel, done, total),
            Message::Settled => {}
            Message::Finding(_) if state.tally.was_stopped => {}
            Message::Finding(finding) => self.add(state, process, *finding),
            Message::Repeat { id, count } => {
                if let Some(&Some(index)) = state.index.get(&id) {
                    state.findings[index].count += count;
                    state.outputs.note_occurrence(index, None);
                }
            }
            Message::Activity(_) | Message::Observation(_) => {
                state
                    .observer
                    .as_mut()
                    .into_iter()
                    .zip([message])
                    .for_each(|(observer, message)| self.bars.suspend(|| observer.receive(process.id, message)));
            }
            Message::Notice(text) => self
                .say(&text.lines().map(|line| printable(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")),
            Message::Crash(crash) if process.command == self.child.command => self.say(&crash.to_string()),
            Message::Crash(crash) => self.say(&format!("{crash}\n    in process `{}`", printable(&process.command))),
        }
    }

    fn add(&self, state: &mut State, process: &mut Process, mut finding: Finding) {
        let is_silenced = finding.is_silenced_by_comment() || self.suppressions.cover(&finding);
        let Some(index) =
            *state.index.entry(finding.id.clone()).or_insert((!is_silenced).then_some(state.findings.len()))
        else {
            return;
        };
        let showings = process.showings.entry(finding.id.clone()).or_default();
        *showings += 1;
        finding.processes.push(process.command.clone());
        let is_new = index == state.findings.len();
        if is_new || (2..=MOST_SHOWINGS).contains(showings) {
            let mut shown = finding.clone();
            shown
                .notes
                .extend((process.command != self.child.command).then(|| format!("in process `{}`", process.command)));
            self.say(&(gridstep_report::render(&shown) + "\n"));
        }
        state.outputs.note_occurrence(index, is_new.then_some(&finding));
        if is_new {
            state.outputs.add(&finding);
            state.tally.errors += u64::from(finding.severity == Severity::Error);
            state.findings.push(finding);
        } else {
            let known = &mut state.findings[index];
            known.count += finding.count;
            if !known.processes.contains(&process.command) {
                known.processes.push(process.command.clone());
                self.say(&printable(&format!(
                    "gridstep: the {} at {} is also in process `{}`",
                    known.kind, known.locations[0], process.command
                )));
            }
        }
        if self.options.fail_fast && state.tally.errors > 0 {
            state.tally.was_stopped = true;
            [self.child.id, process.id].into_iter().for_each(|id| _ = gridstep_dap::kill_tree(id));
        }
    }

    fn show_progress(&self, process: &mut Process, kernel: String, done: u64, total: u64) {
        let (started, bar) = process.launch.get_or_insert_with(|| (Instant::now(), None));
        if done >= total {
            process.launch = None;
        } else if started.elapsed() >= LONG_LAUNCH {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} groups, {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let new = || {
                ProgressBar::new(total)
                    .with_style(style)
                    .with_elapsed(LONG_LAUNCH)
                    .with_message(format!("gridstep: {}", printable(&kernel)))
            };
            bar.get_or_insert_with(|| self.bars.add(new())).set_position(done);
        }
    }

    /// Writes the files and the summary. `signal` is the one that ended the program, if any.
    pub fn finish(self, signal: Option<i32>) -> Result<Tally> {
        let State { outputs, observer, findings, index, mut tally, unchecked_launches, groups, sampled_groups } =
            self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut lines = Vec::new();
        let (warnings, silenced) = (findings.len() as u64 - tally.errors, (index.len() - findings.len()) as u64);
        let mut parts = vec![counted(tally.errors, "error")];
        parts.extend((warnings > 0).then(|| counted(warnings, "warning")));
        parts.extend((silenced > 0).then(|| format!("{silenced} silenced")));
        parts.extend(
            (unchecked_launches > 0)
                .then(|| format!("{} of other kernels not checked", counted(unchecked_launches, "launch"))),
        );
        parts.extend(
            (sampled_groups < groups).then(|| {
                format!("{} of {groups} work-groups not checked for races (--sample)", groups - sampled_groups)
            }),
        );

        if let Err(error) =
            outputs.finish(&findings.iter().collect::<Vec<_>>()).and(observer.map_or(Ok(()), Observer::finish))
        {
            lines.push(format!("error: {error:#}"));
            tally.errors += 1;
        }
        match signal.map(|signal| signal_hook::low_level::signal_name(signal).unwrap_or("a signal")) {
            Some(_) if tally.was_stopped => lines.push("stopped the program at its first error".to_owned()),
            Some(name) => lines.push(format!("the program was ended by {name}")),
            None => {}
        }
        if tally.launches == 0 {
            let level = if self.options.require_launches { "error" } else { "warning" };
            let reason = if unchecked_launches > 0 {
                "no kernel's name matches --kernel"
            } else {
                "the program launched none, or did not use the virtual GPU (try `gridstep doctor`)"
            };
            lines.push(format!("{level}: no kernel was checked: {reason}"));
        }
        lines.push(format!("checked {}: {}", counted(tally.launches, "launch"), parts.join(", ")));
        lines.iter().for_each(|line| _ = writeln!(std::io::stderr(), "gridstep: {line}"));
        Ok(tally)
    }
}
