//! What a call returns when it fails, and what the user is told of that.

use gridstep_runtime::Allocated;
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, cl_int};
use std::sync::Arc;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// An error code, with its name for reports.
#[derive(Clone, Copy)]
pub(crate) struct Code {
    pub number: cl_int,
    pub name: &'static str,
}

pub(crate) struct Error {
    pub code: cl_int,
    /// None if a correct program may get this error, as when it probes for a feature.
    misuse: Option<Misuse>,
}

struct Misuse {
    code_name: &'static str,
    rule: String,
    help: Option<String>,
    memory: Option<Arc<Allocated>>,
}

macro_rules! code {
    ($name:ident) => {
        $crate::error::Code { number: opencl_sys::$name, name: stringify!($name) }
    };
}

/// The error for a broken rule, which the text states.
macro_rules! misuse {
    ($code:ident, $($rule:tt)+) => {
        $crate::error::Error::misuse(code!($code), format!($($rule)+))
    };
}

macro_rules! require {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err(misuse!($($error)+));
        }
    };
}

impl Error {
    pub fn innocent(code: cl_int) -> Self {
        Self { code, misuse: None }
    }

    pub fn misuse(code: Code, rule: String) -> Self {
        Self { code: code.number, misuse: Some(Misuse { code_name: code.name, rule, help: None, memory: None }) }
    }

    pub fn with_code(self, code: Code) -> Self {
        Self { code: code.number, misuse: self.misuse.map(|misuse| Misuse { code_name: code.name, ..misuse }) }
    }

    pub fn helped(self, text: impl Into<String>) -> Self {
        Self { misuse: self.misuse.map(|misuse| Misuse { help: Some(text.into()), ..misuse }), ..self }
    }

    /// Has the report tell where this memory was allocated and freed.
    pub fn about(self, memory: Arc<Allocated>) -> Self {
        Self { misuse: self.misuse.map(|misuse| Misuse { memory: Some(memory), ..misuse }), ..self }
    }

    /// Tells the user, if there is anything to tell, and gives the code.
    pub fn report(self) -> cl_int {
        if let Some(Misuse { code_name, rule, help, memory }) = self.misuse {
            gridstep_runtime::report_misuse(memory.as_deref(), &rule, code_name, help);
        }
        self.code
    }
}

impl From<gridstep_engine::OutOfMemory> for Error {
    fn from(_: gridstep_engine::OutOfMemory) -> Self {
        Self::innocent(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    }
}
