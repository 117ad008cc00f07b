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
use std::path::Path;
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

/// Each `printf`, with its work-item.
fn signed_lines(output: &str) -> Vec<Value> {
    output
        .split('\x1e')
        .filter(|call| !call.is_empty())
        .map(|call| json!(call.split_once('\x1f').unwrap_or(("", call))))
        .collect()
}

fn findings(folder: &Folder, path: &Path) -> Vec<Value> {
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
    std::fs::read_to_string(path)
        .unwrap_or_default()
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .map(describe)
        .collect()
}

impl Runner {
    /// Tells whether anything was running.
    pub fn stop(&self) -> bool {
        let mut running = lock(&self.running);
        running.was_stopped = true;
        running.group.is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok())
    }

    /// Gives the start of its output, and whether there was more.
    fn wait_for(&self, mut command: Command, log: &Path) -> Result<(String, bool)> {
        let mut running = lock(&self.running);
        ensure!(!running.was_stopped, "The run was stopped.");
        let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(std::fs::File::create(log)?).spawn()?;
        running.group = Some(Pid::from_child(&child));
        drop(running);
        let (mut pipe, mut output) = (child.stdout.take().context("there is no pipe")?, Vec::new());
        let rest = pipe
            .by_ref()
            .take(MOST_OUTPUT)
            .read_to_end(&mut output)
            .and_then(|_| std::io::copy(&mut pipe, &mut std::io::sink()));
        // Once it has been waited for, its id may become another's.
        lock(&self.running).group = None;
        child.wait()?;
        Ok((String::from_utf8_lossy(&output).into_owned(), rest? != 0))
    }

    pub fn run(&self, folder: &Folder, Request { path, purpose }: Request) -> Result<Value> {
        let _turn = self.turn.try_lock().ok().context("A launch is still running. Stop it first.")?;
        lock(&self.running).was_stopped = false;
        let (launch, scratch) = (folder.launch(&path)?, gridstep_channel::folders::scratch_folder()?);
        launch.job.save(scratch.path())?;
        let [found, calls, counts, log] =
            ["findings", "calls", "counts", "log"].map(|name| scratch.path().join(name).to_string_lossy().into_owned());
        let mut command = own(&match &purpose {
            Purpose::Check => vec!["trace", "--sign-output", "--output", &calls, "--json", &found],
            Purpose::Profile => vec!["profile", "--output", &calls, "--counts", &counts, "--json", &found],
            Purpose::Sizes { device, .. } if device == VIRTUAL_DEVICE => vec!["run"],
            Purpose::Sizes { .. } => Vec::new(),
        })?;
        if command.get_args().len() != 0 {
            command.arg(std::env::current_exe()?);
        }
        command.arg("execute").arg(scratch.path());
        if let Purpose::Sizes { device, sizes } = &purpose {
            command.arg(format!("--on={device}")).args(sizes.iter().map(|size| format!("--sizes={size}")));
        }
        let (output, is_cut) = self.wait_for(command, log.as_ref())?;
        let (outcome, text) = (Outcome::load(scratch.path(), &launch.job), |path: &str| {
            std::fs::read_to_string(path).unwrap_or_default()
        });
        let mut reply = json!({
            "wasStopped": lock(&self.running).was_stopped,
            "hasFinished": outcome.is_some(),
            "log": text(&log).lines().filter(|line| line.starts_with("gridstep: ") || line.starts_with("error: ")).collect::<Vec<_>>().join("\n"),
            "findings": findings(folder, found.as_ref()),
        });
        match (purpose, outcome) {
            (Purpose::Sizes { .. }, outcome) => reply["times"] = json!(outcome.map(|outcome| outcome.seconds)),
            (Purpose::Profile, _) => {
                reply["profile"] = serde_json::from_str(&text(&counts)).unwrap_or_default();
                reply["source"] = json!(launch.job.source.path.canonicalize()?);
            }
            (Purpose::Check, outcome) => {
                let outcome = outcome.unwrap_or_default();
                launch.save(&outcome)?;
                (reply["printed"], reply["isCut"], reply["calls"]) =
                    (signed_lines(&output).into(), is_cut.into(), text(&calls).into());
                (reply["mismatches"], reply["arrays"]) =
                    (json!(launch.mismatches(&outcome)), views::list(&launch, &outcome));
                *lock(&self.last) = Some(Arc::new((launch, outcome)));
            }
        }
        Ok(reply)
    }

    pub fn view(&self, view: &View) -> Result<Value> {
        let last = lock(&self.last).clone().context("Run the launch first.")?;
        views::show(&last.0, &last.1, view)
    }
}
