//! What a call returns when it fails, and what the user is told of that.

use crate::code::Code;
use gridstep_runtime::Allocated;
use std::sync::Arc;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) struct Error {
    code: Code,
    cause: Cause,
    help: Option<String>,
    memory: Option<Arc<Allocated>>,
}

enum Cause {
    /// A correct program may get this error, or its cause has been reported.
    Innocent,
    Misuse(String),
    Unsupported(String),
}

/// The error for a broken rule, which the text states.
macro_rules! misuse {
    ($code:ident, $($rule:tt)+) => {
        $crate::error::Error::misuse($crate::code::Code::$code, format!($($rule)+))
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
    pub fn innocent(code: Code) -> Self {
        Self { code, cause: Cause::Innocent, help: None, memory: None }
    }

    pub fn misuse(code: Code, rule: String) -> Self {
        Self { cause: Cause::Misuse(rule), ..Self::innocent(code) }
    }

    pub fn unsupported(code: Code, message: impl Into<String>) -> Self {
        Self { cause: Cause::Unsupported(message.into()), ..Self::innocent(code) }
    }

    pub fn helped(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    pub fn about(self, memory: &Arc<Allocated>) -> Self {
        Self { memory: Some(Arc::clone(memory)), ..self }
    }

    /// Tells the user, if there is anything to tell, and gives the code.
    pub fn report(self) -> Code {
        let code = self.code;
        self.report_as(code.name());
        code
    }

    /// For a broken rule that real GPUs let pass, so that the call goes on.
    pub fn report_and_go_on(self) {
        self.report_as("cudaSuccess");
    }

    fn report_as(self, outcome: &str) {
        match self.cause {
            Cause::Innocent => {}
            Cause::Misuse(rule) => gridstep_runtime::report_misuse(self.memory.as_deref(), &rule, outcome, self.help),
            Cause::Unsupported(message) => gridstep_runtime::report_unsupported(message, outcome),
        }
    }
}

impl From<gridstep_engine::OutOfMemory> for Error {
    fn from(_: gridstep_engine::OutOfMemory) -> Self {
        Self::innocent(Code::MemoryAllocation)
    }
}

pub(crate) fn check_flags(flags: u32, known: u32) -> Result {
    require!(flags & !known == 0, InvalidValue, "`flags` is {flags:#x}, which has bits that mean nothing here");
    Ok(())
}
