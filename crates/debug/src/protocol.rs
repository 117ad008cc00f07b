//! What the driver and the script in gdb say to each other, as JSON. Both come from one build.

use crate::buffers::Element;
use gridstep_engine::Storage;
use gridstep_report::{Finding, Location};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub type Id = [u64; 3];

/// What the user has set up. The script rewrites it at each change.
#[derive(Default, Deserialize)]
pub struct Wishes {
    /// The address and condition of each of the user's breakpoints.
    pub breakpoints: Vec<(u64, Option<String>)>,
    pub watchpoints: Vec<Watchpoint>,
    /// The kernels and API functions to catch. An empty name stands for all.
    pub launches: Vec<String>,
    pub calls: Vec<String>,
    /// Whether to stop at the start of the next launch.
    pub enters: bool,
    /// Whether the command is `finish`, `until` or `advance`.
    pub finishes: bool,
    /// The only work-item that stops at breakpoints.
    pub chosen: Option<Id>,
    /// Stretches that gdb has written to: a rising number, an address and a length.
    pub edits: Vec<(u64, u64, u64)>,
}

#[derive(Deserialize)]
pub struct Watchpoint {
    pub number: u32,
    pub start: u64,
    pub end: u64,
    pub trigger: Trigger,
    /// For private and local memory: the launch and the work-item that it belongs to.
    pub owner: Option<(u64, Id)>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Change,
    Read,
    Access,
}

/// From the driver, at a breakpoint of the script's own.
#[derive(Serialize)]
#[serde(tag = "notice", rename_all = "snake_case")]
pub enum Notice {
    /// The driver has no wishes yet.
    Hello,
    Loaded {
        files: Vec<String>,
        functions: Vec<String>,
    },
    FirstLaunch,
    /// Another work-item is about to enter a slot.
    Focus,
    Say {
        text: String,
    },
    /// A finding that stops nothing.
    Finding {
        finding: Box<Finding>,
    },
    /// `pc` is where gdb is to put the thread if it stops.
    Stop {
        stop: Stop,
        pc: u64,
    },
    /// The user has stepped out to the host, which is to stop when this thread comes to this address.
    Return {
        thread: u32,
        address: u64,
    },
    Exit,
}

/// A reason to stop that gdb cannot see by itself.
#[derive(Serialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Stop {
    Arrived,
    Breakpoint,
    Launch,
    Call { name: String },
    Error { report: String, finding: Box<Finding> },
    Watch { number: u32, old: Option<Vec<u8>>, new: Option<Vec<u8>> },
    Interrupted,
    Beginning,
}

impl Stop {
    pub fn error(finding: &Finding) -> Self {
        Self::Error { report: gridstep_report::render(finding), finding: Box::new(finding.clone()) }
    }
}

/// The launch as it stands while a work-item is stopped.
#[derive(Serialize)]
pub struct View<'a> {
    /// Counts launches.
    pub launch: u64,
    pub thread: u32,
    pub kernel: &'a str,
    pub is_cuda: bool,
    pub is_sycl: bool,
    pub dimensions: usize,
    /// By the names of OpenCL's functions, without `get_`.
    pub queries: BTreeMap<&'static str, Id>,
    pub pc: u64,
    /// The number of calls that the work-item is in.
    pub depth: usize,
    pub areas: Vec<Area>,
    /// The host's frames, if gdb cannot unwind to them.
    pub launched: Vec<Location>,
}

#[derive(Serialize)]
pub struct Area {
    pub name: Option<String>,
    pub start: u64,
    pub size: u64,
    /// Constant memory counts too. The rest belongs to one group or one work-item.
    pub is_global: bool,
    /// None once it has been released.
    pub shadow: Option<Shadow>,
}

/// A bit is defined if its chunk's state is `complete`, or if it is set in `bits`.
#[derive(Serialize)]
pub struct Shadow {
    pub states: u64,
    pub bits: u64,
    /// Where the area starts in them.
    pub offset: u64,
    pub chunk: u64,
    pub complete: u64,
}

impl Shadow {
    pub fn of(storage: &Storage, offset: u64) -> Self {
        let [states, bits] = storage.shadow_addresses();
        Self { states, bits, offset, chunk: Storage::CHUNK, complete: Storage::COMPLETE }
    }
}

/// A buffer, for a script that reads it by itself.
#[derive(Serialize)]
pub struct Listed {
    pub number: u64,
    pub noun: &'static str,
    pub start: u64,
    pub size: u64,
    /// Where its bytes are, even when no launch is stopped.
    pub data: u64,
    pub shadow: Shadow,
    pub arguments: Vec<(String, String)>,
    pub element: Option<Element>,
    pub width: Option<u64>,
    pub created: String,
}

/// From the script, through a function call.
#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    Buffers,
    /// The same as data.
    Inventory,
    Save {
        buffer: Which,
        element: Option<Element>,
        path: PathBuf,
        width: Option<u64>,
    },
    Census,
    Listing {
        by_thread: bool,
    },
    Switch {
        id: Id,
    },
    ReverseContinue,
    /// These two take a number of calls.
    ReverseLine {
        depth: usize,
    },
    ReverseCall {
        depth: usize,
    },
    WhoWrote {
        start: u64,
        end: u64,
    },
    /// Takes the corners of a box of global ids.
    StartSurvey {
        low: Id,
        high: Id,
    },
    SurveyNext,
    /// A survey of one, which shows a work-item where `Switch` would.
    Glance {
        id: Id,
    },
    EndSurvey,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Which {
    Number(u64),
    Address(u64),
    Name(String),
}

#[derive(Default, Serialize)]
pub struct Reply {
    pub error: Option<String>,
    pub text: Option<String>,
    /// Set if the focus has moved.
    pub stop: Option<Stop>,
    pub buffers: Vec<Listed>,
}

impl Reply {
    pub fn saying(outcome: anyhow::Result<String>) -> Self {
        match outcome {
            Ok(text) => Self { text: Some(text), ..Self::default() },
            Err(error) => Self { error: Some(format!("{error:#}")), ..Self::default() },
        }
    }
}

/// JSON behind its length, as the script reads it.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let text = serde_json::to_vec(message).unwrap_or_default();
    [&(text.len() as u64).to_le_bytes(), &text[..]].concat()
}
