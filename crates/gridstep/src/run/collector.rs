//! Merges the messages of all processes into one report on standard error.

use super::outputs::Outputs;
use super::tally::Tally;
use crate::console::remark;
use crate::observe::Observer;
use crate::options::Options;
use crate::suppressions::Suppressions;
use crate::verify::{Launches, Verifier};
use gridstep_channel::Message;
use gridstep_report::{Finding, Id, Kinds, Severity, printable};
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
    /// Those that are verified once the program has ended.
    launches: Launches,
    has_ended: bool,
    tally: Tally,
}

/// One process of the program.
#[derive(Default)]
pub struct Process {
    id: u32,
    command: String,
    showings: HashMap<Id, u32>,
    /// When the one under way began, and its bar once it has one.
    launch: Option<(Instant, Option<ProgressBar>)>,
}

impl Process {
    pub fn new(id: u32, command: String) -> Self {
        Self { id, command, ..Self::default() }
    }
}

fn progress_bar(kernel: &str, groups: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} groups, {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let message = format!("gridstep: {}", printable(kernel));
    ProgressBar::new(groups).with_style(style).with_elapsed(LONG_LAUNCH).with_message(message)
}

impl<'a> Collector<'a> {
    pub fn new(
        options: &'a Options,
        suppressions: Suppressions,
        outputs: Outputs,
        observer: Option<Box<dyn Observer>>,
        child: Process,
    ) -> Self {
        let state = State {
            outputs,
            observer,
            findings: Vec::new(),
            index: HashMap::new(),
            launches: Launches::default(),
            has_ended: false,
            tally: Tally::default(),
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
                state.tally.groups += groups;
                state.tally.sampled_groups += sampled_groups;
            }
            Message::Launch { is_checked: false, .. } => state.tally.unchecked_launches += 1,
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
            Message::Program { .. } | Message::Distinct { .. } => state.launches.receive(message),
            Message::Activity(_) | Message::Observation(_) => {
                if let Some(observer) = &mut state.observer {
                    self.bars.suspend(|| observer.receive(process.id, message));
                }
            }
            Message::Notice(text) => {
                let lines: Vec<_> = text.lines().map(|line| printable(&line.replace('\t', "    "))).collect();
                self.say(&lines.join("\n"));
            }
            Message::Crash(crash) if process.command == self.child.command => self.say(&crash.to_string()),
            Message::Crash(crash) => self.say(&format!("{crash}\n    in process `{}`", printable(&process.command))),
        }
    }

    fn add(&self, state: &mut State, process: &mut Process, mut finding: Finding) {
        let is_silenced = finding.is_silenced_by_comment() || self.suppressions.cover(&finding);
        let place = (!is_silenced).then_some(state.findings.len());
        let Some(index) = *state.index.entry(finding.id.clone()).or_insert(place) else { return };
        let showings = process.showings.entry(finding.id.clone()).or_default();
        *showings += 1;
        finding.processes.push(process.command.clone());
        let is_new = index == state.findings.len();
        if is_new || (2..=MOST_SHOWINGS).contains(showings) {
            self.show(finding.clone(), process);
        }
        state.outputs.note_occurrence(index, is_new.then_some(&finding));
        if is_new {
            state.outputs.add(&finding);
            state.tally.errors += u64::from(finding.severity == Severity::Error);
            state.findings.push(finding);
        } else {
            self.add_repeat(&mut state.findings[index], finding.count, process);
        }
        if self.options.fail_fast && state.tally.errors > 0 && !state.has_ended {
            state.tally.was_stopped = true;
            [self.child.id, process.id].into_iter().for_each(|id| _ = gridstep_dap::kill_tree(id));
        }
    }

    fn show(&self, mut finding: Finding, process: &Process) {
        if process.command != self.child.command {
            finding.notes.push(format!("in process `{}`", process.command));
        }
        self.say(&(gridstep_report::render(&finding) + "\n"));
    }

    fn add_repeat(&self, known: &mut Finding, count: u64, Process { command, .. }: &Process) {
        known.count += count;
        if !known.processes.contains(command) {
            known.processes.push(command.clone());
            let place = known.locations.first().map(|at| format!(" at {at}")).unwrap_or_default();
            self.say(&printable(&format!("gridstep: the {}{place} is also in process `{command}`", known.kind)));
        }
    }

    fn show_progress(&self, process: &mut Process, kernel: String, done: u64, total: u64) {
        let (started, bar) = process.launch.get_or_insert_with(|| (Instant::now(), None));
        if done >= total {
            process.launch = None;
        } else if started.elapsed() >= LONG_LAUNCH {
            bar.get_or_insert_with(|| self.bars.add(progress_bar(&kernel, total))).set_position(done);
        }
    }

    /// Adds what the verifier finds that the run has not, unless the user has stopped the program.
    pub fn verify(&self, verifier: Verifier, checks: Kinds, signal: Option<i32>) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.tally.was_stopped || matches!(signal, Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP)) {
            return;
        }
        let mut process = Process::new(self.child.id, self.child.command.clone());
        state.has_ended = true;
        std::mem::take(&mut state.launches).verify(verifier, &mut |finding| {
            let is_known = |known: &Finding| known.id == finding.id || crate::verify::are_alike(known, &finding);
            if checks.contains(finding.kind) && !state.findings.iter().any(is_known) {
                self.add(state, &mut process, finding);
            }
        });
    }

    /// Writes the files and the summary. `signal` is the one that ended the program, if any.
    pub fn finish(self, signal: Option<i32>) -> Tally {
        let State { outputs, observer, findings, index, mut tally, .. } =
            self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        tally.warnings = findings.len() as u64 - tally.errors;
        tally.silenced = (index.len() - findings.len()) as u64;
        let summary = tally.summary(signal, self.options.require_launches);
        let written = outputs.finish(&findings.iter().collect::<Vec<_>>());
        let observed = observer.map_or(Ok(()), Observer::finish);
        if let Err(error) = written.and(observed) {
            remark(format!("error: {error:#}"));
            tally.errors += 1;
        }
        summary.iter().for_each(remark);
        tally
    }
}
