//! Runs a launch in a process of its own, which the page can stop.

use crate::folder::Folder;
use crate::views::{self, View};
use anyhow::{Context, Result, ensure};
use gridstep_report::Finding;
use gridstep_workbench::{Launch, Outcome};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Of what a kernel prints.
const MOST_OUTPUT: u64 = 1 << 20;
const VIRTUAL_DEVICE: &str = "gridstep";

#[derive(Default)]
pub struct Runner {
    /// Held for the length of a run.
    turn: Mutex<()>,
    running: Mutex<Running>,
    last: Mutex<Option<Arc<(Launch, Outcome)>>>,
}

#[derive(Default)]
struct Running {
    group: Option<Pid>,
    was_stopped: bool,
}

/// What a process wrote to standard output.
struct Printed {
    start: String,
    has_more: bool,
}

/// The scratch folder of one run, which holds its job and all that it writes.
struct Files(tempfile::TempDir);

#[derive(Deserialize)]
pub struct Request {
    path: String,
    #[serde(flatten)]
    purpose: Purpose,
}

#[derive(Deserialize)]
#[serde(tag = "purpose", rename_all = "lowercase")]
enum Purpose {
    Check,
    Profile,
    Sizes { device: String, sizes: Vec<String> },
}

impl Files {
    const FINDINGS: &str = "findings";
    const LISTING: &str = "listing";
    const COUNTS: &str = "counts";
    const LOG: &str = "log";

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A run that was stopped may have written nothing.
    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `gridstep execute`, under whichever launcher serves the purpose.
    fn command(&self, purpose: &Purpose) -> Result<Command> {
        let gridstep = std::env::current_exe()?;
        let mut command = own(&[])?;
        let reports = ["--output".into(), self.path(Self::LISTING), "--json".into(), self.path(Self::FINDINGS)];
        match purpose {
            Purpose::Check => command.args(["trace", "--sign-output"]).args(reports).arg(gridstep),
            Purpose::Profile => {
                command.args(["profile", "--counts"]).arg(self.path(Self::COUNTS)).args(reports).arg(gridstep)
            }
            Purpose::Sizes { device, .. } if device == VIRTUAL_DEVICE => command.arg("run").arg(gridstep),
            Purpose::Sizes { .. } => &mut command,
        };
        command.arg("execute").arg(self.0.path());
        if let Purpose::Sizes { device, sizes } = purpose {
            command.arg(format!("--on={device}")).args(sizes.iter().map(|size| format!("--sizes={size}")));
        }
        Ok(command)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn own(arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).stdin(Stdio::null());
    Ok(command)
}

pub fn devices() -> Result<Value> {
    let text = |arguments| anyhow::Ok(String::from_utf8_lossy(&own(arguments)?.output()?.stdout).into_owned());
    let real = text(&["probe", "devices"])?;
    let names =
        real.lines().filter(|line| !line.is_empty() && !line.starts_with(' ') && !line.starts_with(VIRTUAL_DEVICE));
    Ok(json!({"names": names.chain([VIRTUAL_DEVICE]).collect::<Vec<_>>(), "text": text(&["info"])?}))
}

/// Each `printf`, with its work-item, which `--sign-output` puts before it between two control characters.
fn signed_lines(output: &str) -> Vec<Value> {
    output
        .split('\x1e')
        .filter(|call| !call.is_empty())
        .map(|call| json!(call.split_once('\x1f').unwrap_or(("", call))))
        .collect()
}

/// The lines that are no part of a finding's report.
fn own_lines(log: &str) -> String {
    let is_own = |line: &&str| line.starts_with("gridstep: ") || line.starts_with("error: ");
    log.lines().filter(is_own).collect::<Vec<_>>().join("\n")
}

fn findings(folder: &Folder, json_lines: &str) -> Vec<Value> {
    let describe = |finding: Finding| {
        let text = anstream::adapter::strip_str(&gridstep_report::render(&finding)).to_string();
        let place = |at: &gridstep_report::Location| {
            let file =
                at.file.as_ref().map(|file| folder.name_of(&folder.inside(file.as_ref()).unwrap_or(file.into())));
            json!({"file": file, "line": at.line, "column": at.column, "length": at.length, "label": at.label})
        };
        let places: Vec<_> = finding.locations.iter().map(place).collect();
        json!({"kind": finding.kind, "severity": finding.severity, "message": finding.message, "text": text, "places": places})
    };
    json_lines.lines().filter_map(|line| serde_json::from_str(line).ok()).map(describe).collect()
}

impl Runner {
    /// Tells whether anything was running.
    pub fn stop(&self) -> bool {
        let mut running = lock(&self.running);
        running.was_stopped = true;
        running.group.is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok())
    }

    fn wait_for(&self, mut command: Command, log: &Path) -> Result<Printed> {
        let mut running = lock(&self.running);
        ensure!(!running.was_stopped, "The run was stopped.");
        let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(std::fs::File::create(log)?).spawn()?;
        running.group = Some(Pid::from_child(&child));
        drop(running);
        let mut pipe = child.stdout.take().context("there is no pipe")?;
        let mut output = Vec::new();
        let rest = pipe
            .by_ref()
            .take(MOST_OUTPUT)
            .read_to_end(&mut output)
            .and_then(|_| std::io::copy(&mut pipe, &mut std::io::sink()));
        // Once it has been waited for, its id may become another's.
        lock(&self.running).group = None;
        child.wait()?;
        Ok(Printed { start: String::from_utf8_lossy(&output).into_owned(), has_more: rest? != 0 })
    }

    pub fn run(&self, folder: &Folder, Request { path, purpose }: Request) -> Result<Value> {
        let _turn = self.turn.try_lock().ok().context("A launch is still running. Stop it first.")?;
        lock(&self.running).was_stopped = false;
        let launch = folder.launch(&path)?;
        let files = Files(gridstep_channel::folders::scratch_folder()?);
        launch.job.save(files.0.path())?;
        let printed = self.wait_for(files.command(&purpose)?, &files.path(Files::LOG))?;
        let outcome = Outcome::load(files.0.path(), &launch.job);
        let mut reply = json!({
            "wasStopped": lock(&self.running).was_stopped,
            "hasFinished": outcome.is_some(),
            "log": own_lines(&files.text(Files::LOG)),
            "findings": findings(folder, &files.text(Files::FINDINGS)),
        });
        match purpose {
            Purpose::Sizes { .. } => reply["times"] = json!(outcome.map(|outcome| outcome.seconds)),
            Purpose::Profile => {
                reply["profile"] = serde_json::from_str(&files.text(Files::COUNTS)).unwrap_or_default();
                reply["source"] = json!(launch.job.source.path.canonicalize()?);
            }
            Purpose::Check => {
                let outcome = outcome.unwrap_or_default();
                launch.save(&outcome)?;
                reply["printed"] = signed_lines(&printed.start).into();
                reply["isCut"] = printed.has_more.into();
                reply["calls"] = files.text(Files::LISTING).into();
                reply["mismatches"] = json!(launch.mismatches(&outcome));
                reply["arrays"] = views::list(&launch, &outcome);
                *lock(&self.last) = Some(Arc::new((launch, outcome)));
            }
        }
        Ok(reply)
    }

    pub fn view(&self, view: &View) -> Result<Value> {
        let last = lock(&self.last).clone().context("Run the launch first.")?;
        let (launch, outcome) = &*last;
        views::show(launch, outcome, view)
    }
}
