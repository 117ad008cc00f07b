use gridstep_runtime::Allocated;
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, cl_int};
use std::sync::Arc;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) struct Error {
    pub code: cl_int,
    cause: Cause,
}

enum Cause {
    /// A correct program may get this error, as when it probes for a feature.
    Innocent,
    Misuse {
        code_name: &'static str,
        rule: String,
        help: Option<String>,
        memory: Option<Arc<Allocated>>,
    },
}

/// The error for a broken rule, which the text states.
macro_rules! misuse {
    ($code:ident, $($rule:tt)+) => {
        $crate::error::Error::misuse(opencl_sys::$code, stringify!($code), format!($($rule)+))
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
        Self { code, cause: Cause::Innocent }
    }

    pub fn misuse(code: cl_int, code_name: &'static str, rule: String) -> Self {
        Self { code, cause: Cause::Misuse { code_name, rule, help: None, memory: None } }
    }

    pub fn with_code(mut self, (code, name): (cl_int, &'static str)) -> Self {
        if let Cause::Misuse { code_name, .. } = &mut self.cause {
            *code_name = name;
        }
        Self { code, ..self }
    }

    pub fn helped(mut self, text: impl Into<String>) -> Self {
        if let Cause::Misuse { help, .. } = &mut self.cause {
            *help = Some(text.into());
        }
        self
    }

    /// Has the report tell where this memory was allocated and freed.
    pub fn about(mut self, allocated: Arc<Allocated>) -> Self {
        if let Cause::Misuse { memory, .. } = &mut self.cause {
            *memory = Some(allocated);
        }
        self
    }

    /// Tells the user, if there is anything to tell, and gives the code.
    pub fn report(self) -> cl_int {
        match self.cause {
            Cause::Innocent => {}
            Cause::Misuse { code_name, rule, help, memory } => {
                gridstep_runtime::report_misuse(memory.as_deref(), &rule, code_name, help)
            }
        }
        self.code
    }
}

impl From<gridstep_engine::OutOfMemory> for Error {
    fn from(_: gridstep_engine::OutOfMemory) -> Self {
        Self::innocent(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    }
}
