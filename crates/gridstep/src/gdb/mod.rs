//! `gridstep gdb`: becomes the user's gdb, with the driver in place and our script loaded.

mod arguments;
mod front_ends;
mod requirements;

pub use requirements::{find, may_trace};

use crate::driver;
use crate::options::Options;
use crate::suppressions::Suppressions;
use anyhow::{Context, Result};
use arguments::Arguments;
use gridstep_channel::{SETTINGS_VARIABLE, Settings};
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;

macro_rules! modules {
    ($($name:literal)*) => {
        &[$((concat!("gridstep_gdb/", $name, ".py"), include_bytes!(concat!("../../python/gridstep_gdb/", $name, ".py")))),*]
    };
}

/// Every file of the script, with its content.
const SCRIPT: &[(&str, &[u8])] = modules! {
    "__init__" "backtrace" "buffers" "commands" "cuda" "driver" "embedded" "expressions" "focus" "front_ends" "items"
    "markers" "previews" "printers" "processes" "reverse" "sources" "stock" "stops" "sycl" "sycl_values" "wishes"
    "editor/__init__" "editor/breakpoints" "editor/channel" "editor/console" "editor/memory" "editor/motion"
    "editor/paths" "editor/program" "editor/reasons" "editor/stacks" "editor/threads" "editor/values"
    "editor/variables" "editor/views" "editor/watchpoints"
};

/// Passes paths to the script, which keeps them out of any code.
const START_VARIABLES: [&str; 3] = ["GRIDSTEP_GDB_FOLDER", "GRIDSTEP_GDB_SOCKET", "GRIDSTEP_GDB_SCRIPT"];

pub fn run(arguments: Vec<OsString>) -> Result<u8> {
    let (gdb, version) = find().context("gdb is unfit")?;
    let Arguments { mut words, script, process, speaks_mi } = Arguments::read(arguments);
    if let Err(refusal) = may_trace(process) {
        let _ = writeln!(std::io::stderr(), "gridstep: {refusal:#}");
    }
    let options = Options::default().with_settings_file()?;
    let socket = format!("gridstep-gdb-{:016x}", RandomState::new().hash_one(std::process::id()));
    let settings = Settings {
        debugger: Some(socket.clone()),
        suppressions: Suppressions::read(&options.suppressions)?.into_entries(),
        // Time at the prompt would count.
        timeout: None,
        sample: None,
        ..options.settings()?
    };
    let hash = SCRIPT.iter().fold(0, |hash, (_, text)| xxhash_rust::xxh3::xxh3_64_with_seed(text, hash));
    let folder = driver::unpack(&format!("gdb-{hash:016x}"), SCRIPT)?;
    let start = format!(
        "python import os, sys; _folder, *_given = map(os.environ.get, {START_VARIABLES:?}); sys.path.append(_folder); \
         __import__('gridstep_gdb').start(*_given)"
    );
    let mut command = Command::new(&gdb);
    requirements::mend(&mut command, &version)?;
    let _terminals = front_ends::connect(&mut command, &mut words, speaks_mi)?;
    command.args(["-iex", &start]).args(words).envs(driver::environment()?);
    command.env(SETTINGS_VARIABLE, serde_json::to_string(&settings)?);
    command.env("GRIDSTEP_GDB_LAUNCHER", if process.is_none() { std::env::current_exe()? } else { "".into() });
    command.envs(START_VARIABLES.into_iter().zip([
        folder.into(),
        socket.into(),
        script.map(OsString::from).unwrap_or_default(),
    ]));
    Err(command.exec()).with_context(|| format!("cannot run {}", gdb.display()))
}
