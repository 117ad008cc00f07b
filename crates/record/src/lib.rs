//! `gridstep record`: an OpenCL layer, which the loader puts between a program and its real driver.

mod launch_file;
mod layer;
mod real;
mod sources;

use anyhow::{Context, Result, ensure};
use gridstep_channel::Settings;
use launch_file::{Given, LaunchFile};
use real::{Handle, Queue};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// What the real driver cannot be asked.
#[derive(Default)]
struct State {
    /// By kernel and index.
    arguments: HashMap<Handle, BTreeMap<u32, Given>>,
    memories: HashSet<Handle>,
    samplers: HashSet<Handle>,
    /// User events that have no status yet.
    gates: HashSet<Handle>,
    launches: u64,
}

/// Each has one number for each dimension.
pub(crate) struct NdRange {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::inherited);

fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "gridstep: {text}");
}

/// Several processes may be recording, and earlier recordings stay.
fn new_folder(parent: &Path, kernel: &str) -> Result<PathBuf> {
    let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.split('-').next()?.parse::<u64>().ok();
    let mut next = parent.read_dir()?.flatten().filter_map(number).max().unwrap_or(0);
    let name: String =
        kernel.chars().take(100).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    loop {
        next += 1;
        let folder = parent.join(format!("{next:03}-{name}"));
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            made => return Ok(made.map(|()| folder)?),
        }
    }
}

fn save_inputs(queue: &Queue, kernel: Handle, name: &str, parent: &Path, range: &NdRange) -> Result<LaunchFile> {
    // Waiting for the inputs could then take for ever.
    ensure!(state().gates.is_empty(), "a user event has yet to be set");
    let (source, options) =
        real::source_of(kernel, queue).context("its program was not built from source in one step")?;
    let given = state().arguments.get(&kernel).cloned().unwrap_or_default();
    let argument = |index: u32| {
        let value = given
            .get(&index)
            .cloned()
            .with_context(|| format!("its argument {index} is shared memory, or is not set"))?;
        Ok((real::describe_argument(kernel, index), value))
    };
    let arguments = (0..real::argument_count(kernel)).map(argument).collect::<Result<Vec<_>>>()?;
    queue.wait();
    let folder = new_folder(parent, name).with_context(|| format!("cannot make a folder in {}", parent.display()))?;
    let written = sources::save(&folder, &source, &options).and_then(|options| {
        let head = launch_file::head(&queue.device_name(), name, &options, range);
        LaunchFile::begin(&folder, head, &arguments, queue)
    });
    written.inspect_err(|_| _ = std::fs::remove_dir_all(&folder))
}

/// Has `launch` carried out, and saves it if it is among those chosen.
fn record(queue: &Queue, kernel: Handle, range: &NdRange, launch: impl FnOnce() -> i32) -> i32 {
    let name = real::kernel_name(kernel);
    let Some(recording) = SETTINGS.recording.as_ref().filter(|_| SETTINGS.chooses_kernel(&name)) else {
        return launch();
    };
    let number = {
        let mut state = state();
        state.launches += 1;
        state.launches - 1
    };
    if number == recording.launches.end {
        say(&format!("later launches are not recorded; to have those, pass --skip {number} or a higher --count"));
    }
    if !recording.launches.contains(&number) {
        return launch();
    }
    let file = save_inputs(queue, kernel, &name, &recording.folder, range);
    let code = launch();
    let saved = file.and_then(|file| if code == 0 { file.finish(queue) } else { Ok(()) });
    if let Err(error) = saved {
        say(&format!("a launch of `{name}` was not recorded in full: {error:#}"));
    }
    code
}
