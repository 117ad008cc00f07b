//! The requests that are served, with the arguments that are heeded.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

type Id = [u64; 3];

/// It is passed on to the script under the names of the handler and of its parameters.
#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase", serialize = "snake_case"), rename_all_fields(deserialize = "camelCase"))]
pub enum Request {
    Initialize {
        lines_start_at1: Option<bool>,
        columns_start_at1: Option<bool>,
        path_format: Option<String>,
        #[serde(default)]
        supports_invalidated_event: bool,
    },
    Launch(Launch),
    Attach {
        pid: Pid,
    },
    ConfigurationDone {},
    Disconnect {
        terminate_debuggee: Option<bool>,
    },

    SetBreakpoints {
        source: Source,
        #[serde(default)]
        breakpoints: Vec<Breakpoint<Line>>,
    },
    SetFunctionBreakpoints {
        breakpoints: Vec<Breakpoint<Function>>,
    },
    SetDataBreakpoints {
        breakpoints: Vec<Breakpoint<Data>>,
    },
    SetExceptionBreakpoints {
        filters: Vec<String>,
    },
    DataBreakpointInfo {
        name: String,
        variables_reference: Option<u64>,
        frame_id: Option<u64>,
    },

    #[serde(rename(serialize = "resume"))]
    Continue {
        thread_id: Option<i64>,
    },
    #[serde(rename(serialize = "step_over"))]
    Next {
        thread_id: i64,
    },
    StepIn {
        thread_id: i64,
    },
    StepOut {
        thread_id: i64,
    },
    StepBack {
        thread_id: i64,
    },
    ReverseContinue {
        thread_id: i64,
    },
    Pause {},

    Threads {},
    StackTrace {
        thread_id: i64,
        #[serde(default)]
        start_frame: u32,
        #[serde(default)]
        levels: u32,
    },
    ExceptionInfo {},
    Scopes {
        frame_id: u64,
    },
    Variables {
        variables_reference: u64,
        filter: Option<String>,
        #[serde(default)]
        start: u64,
        #[serde(default)]
        count: u64,
        format: Option<Format>,
    },
    Evaluate {
        expression: String,
        frame_id: Option<u64>,
        context: Option<String>,
        format: Option<Format>,
    },
    SetVariable {
        variables_reference: u64,
        name: String,
        value: String,
        format: Option<Format>,
    },
    SetExpression {
        expression: String,
        value: String,
        frame_id: Option<u64>,
        format: Option<Format>,
    },
    ReadMemory {
        memory_reference: String,
        #[serde(default)]
        offset: i64,
        count: u64,
    },
    WriteMemory {
        memory_reference: String,
        #[serde(default)]
        offset: i64,
        data: String,
    },
    Completions {
        text: String,
        column: u32,
        frame_id: Option<u64>,
    },

    #[serde(rename(deserialize = "gridstep/workItem"))]
    WorkItem {
        frame_id: Option<u64>,
    },
    #[serde(rename(deserialize = "gridstep/switch"))]
    Switch {
        id: Id,
    },
    #[serde(rename(deserialize = "gridstep/each"))]
    Each {
        expression: String,
        frame_id: Option<u64>,
        range: Option<String>,
    },
    #[serde(rename(deserialize = "gridstep/buffers"))]
    Buffers {},
    #[serde(rename(deserialize = "gridstep/buffer"))]
    Buffer {
        buffer: String,
        frame_id: Option<u64>,
        #[serde(default)]
        offset: u64,
    },

    #[serde(other)]
    Unknown,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct Launch {
    #[serde(default, skip_serializing)]
    pub program: PathBuf,
    #[serde(default, skip_serializing)]
    pub args: Vec<String>,
    #[serde(skip_serializing)]
    pub cwd: Option<PathBuf>,
    /// Null removes a variable.
    #[serde(default, skip_serializing)]
    pub env: BTreeMap<String, Option<String>>,
    #[serde(skip_serializing)]
    pub stdin: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
    #[serde(default)]
    no_debug: bool,
}

/// An editor's process picker gives text.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "Value")]
pub struct Pid(pub i32);

impl TryFrom<Value> for Pid {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        text.trim().parse().ok().filter(|&pid| pid > 0).map(Self).ok_or("expected the number of a process")
    }
}

#[derive(Deserialize, Serialize)]
pub struct Source {
    path: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct Breakpoint<Place> {
    /// Ours, since a breakpoint may be set before there is a gdb.
    #[serde(skip_deserializing)]
    id: u64,
    #[serde(flatten)]
    place: Place,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Line {
    line: u32,
}

#[derive(Deserialize, Serialize)]
pub struct Function {
    name: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct Data {
    data_id: String,
    access_type: Option<Access>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum Access {
    Read,
    Write,
    ReadWrite,
}

#[derive(Deserialize, Serialize)]
pub struct Format {
    #[serde(default)]
    hex: bool,
}

impl Request {
    pub fn read(command: &str, arguments: Value) -> Result<Self, String> {
        // Editors send null for what the user has left out.
        let arguments = match arguments {
            Value::Null => json!({}),
            Value::Object(members) => members.into_iter().filter(|(_, value)| !value.is_null()).collect(),
            _ => return Err(format!("The arguments of `{command}` must be an object.")),
        };
        if matches!(serde_json::from_value(command.into()), Ok(Self::Unknown)) {
            return Err(format!("gridstep does not support the request `{command}`."));
        }
        serde_path_to_error::deserialize(json!({command: arguments}))
            .map_err(|error| format!("The request is malformed at `{}`: {}.", error.path(), error.inner()))
    }

    /// Makes lines and columns count from 1.
    pub fn renumber(&mut self, lines_start_at_0: bool, columns_start_at_0: bool) {
        match self {
            Self::SetBreakpoints { breakpoints, .. } if lines_start_at_0 => {
                breakpoints.iter_mut().for_each(|point| point.place.line = point.place.line.saturating_add(1));
            }
            Self::Completions { column, .. } if columns_start_at_0 => *column = column.saturating_add(1),
            _ => {}
        }
    }

    /// The id of each breakpoint that it sets, and its line if it has one. None if it is about something else.
    pub fn breakpoints(&mut self) -> Option<Vec<(&mut u64, Option<u32>)>> {
        Some(match self {
            Self::SetBreakpoints { breakpoints, .. } => {
                breakpoints.iter_mut().map(|point| (&mut point.id, Some(point.place.line))).collect()
            }
            Self::SetFunctionBreakpoints { breakpoints } => {
                breakpoints.iter_mut().map(|point| (&mut point.id, None)).collect()
            }
            Self::SetDataBreakpoints { breakpoints } => {
                breakpoints.iter_mut().map(|point| (&mut point.id, None)).collect()
            }
            _ => return None,
        })
    }
}

pub fn capabilities() -> Value {
    let filter = |filter, label, description| json!({"filter": filter, "label": label, "description": description});
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsDataBreakpoints": true,
        "supportsStepBack": true,
        "supportsEvaluateForHovers": true,
        "supportsClipboardContext": true,
        "supportsSetVariable": true,
        "supportsSetExpression": true,
        "supportsValueFormattingOptions": true,
        "supportsReadMemoryRequest": true,
        "supportsWriteMemoryRequest": true,
        "supportsExceptionInfoRequest": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsCompletionsRequest": true,
        "exceptionBreakpointFilters": [
            filter("launch", "Kernel launches", "Stop at the first line of each launch"),
            filter("api", "API calls", "Stop at each call of the OpenCL or CUDA API"),
        ],
    })
}
