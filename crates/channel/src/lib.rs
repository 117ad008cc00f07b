//! What the launcher and the driver say to each other. Both come from one build, so none of this is a stored format.
//!
//! Settings go down through the environment, which every child process inherits. Each process that uses the device
//! connects to the launcher's socket and sends [`Message`]s, one a line, as JSON.

mod device;
pub mod folders;
pub mod launch_words;
pub mod setting;

pub use device::Device;

use gridstep_report::observations::{Interest, Observation};
use gridstep_report::{Finding, Id, Kinds, Location, Suppression};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// Holds [`Settings`] as JSON.
pub const SETTINGS_VARIABLE: &str = "GRIDSTEP_SETTINGS";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The launcher's, in the abstract namespace.
    pub socket: Option<String>,
    pub checks: Kinds,
    pub strict_races: bool,
    pub seed: u64,
    /// The share of work-groups to check for races.
    pub sample: Option<f64>,
    pub threads: Option<usize>,
    pub timeout: Option<Duration>,
    /// Patterns for the names of the kernels to check. Without any, all are checked.
    pub kernels: Vec<String>,
    pub source_folders: Vec<PathBuf>,
    pub skips_passes: bool,
    pub device: Device,
    pub interest: Option<Interest>,
    pub traces_calls: bool,
    /// Whether each `printf` names its work-item, for a program to read.
    pub signs_output: bool,
    pub recording: Option<Recording>,
    /// Whether to send each distinct launch, for the launcher to verify.
    pub sends_launches: bool,
    /// These two are for `gridstep gdb`, which leaves no launcher. The first is the socket that gdb listens on.
    pub debugger: Option<String>,
    pub suppressions: Vec<Suppression>,
}

impl Settings {
    /// Those that a launcher has handed down, or else the defaults.
    pub fn inherited() -> Self {
        std::env::var(SETTINGS_VARIABLE).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub fn chooses_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|pattern| wildmatch::WildMatch::new(pattern).matches(name))
    }
}

/// Which launches of the chosen kernels to save, counted in each process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub folder: PathBuf,
    pub launches: std::ops::Range<u64>,
}

/// An API call or, without a thread, a command on the device.
#[derive(Debug, Serialize, Deserialize)]
pub struct Activity {
    pub name: String,
    pub arguments: Vec<(String, String)>,
    pub result: String,
    /// The host's line.
    pub place: String,
    pub thread: Option<u32>,
    /// In nanoseconds since 1970.
    pub time: std::ops::Range<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The first from each process, with its command line.
    Hello(String),
    Launch {
        is_checked: bool,
        groups: u64,
        sampled_groups: u64,
    },
    /// In groups. A launch that has reported any progress ends with `done` equal to `total`.
    Progress {
        kernel: String,
        done: u64,
        total: u64,
    },
    Finding(Box<Finding>),
    Repeat {
        id: Id,
        count: u64,
    },
    /// Text for the user that is no finding, such as a compiler's errors.
    Notice(String),
    Crash(Crash),
    /// Its reply tells the sender that all its earlier messages have been dealt with.
    Settled,
    Activity(Activity),
    Observation(Observation),
    /// A program in the IR's text form. It comes before its launches, and the key is a hash of the text.
    Program {
        key: u64,
        text: String,
        origin: Option<setting::Origin>,
    },
    /// A launch that differs from this process's earlier ones in more than its buffers' contents.
    Distinct {
        program: u64,
        setting: setting::Setting,
        call: Vec<Location>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Crash {
    /// "SIGSEGV at address 0x10, inside clEnqueueReadBuffer"
    pub cause: String,
    pub frames: Vec<Location>,
}

impl Message {
    /// Whether the sender waits for a byte in reply, so that what follows in the program comes after the report.
    pub fn is_acknowledged(&self) -> bool {
        !matches!(self, Self::Launch { .. } | Self::Progress { .. } | Self::Repeat { .. })
    }
}

impl std::fmt::Display for Crash {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "gridstep: the program crashed: {}", self.cause)?;
        for frame in &self.frames {
            let function = frame.function.as_deref().unwrap_or("an unnamed function");
            let place = frame.line.map(|_| format!(" at {frame}")).unwrap_or_default();
            write!(out, "\n    in {}", gridstep_report::printable(&format!("{function}{place}")))?;
        }
        Ok(())
    }
}

/// The words, as a shell would take them.
pub fn command_line(words: &[std::ffi::OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}
