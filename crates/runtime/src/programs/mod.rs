//! From source text to a program that can be launched.

mod binary;
mod places;

pub use binary::BinaryError;

use crate::{HostCall, device, notice};
use gridstep_engine::Program;
use gridstep_frontend::{Clang, ClangError, Hazards, InvalidOption, Options, SourceMap, compile};
use gridstep_report::Kind;
use std::sync::{Arc, LazyLock};

/// A program's text, as it was handed over.
pub struct Source {
    pub text: Vec<u8>,
    /// Those of the binary that the text came out of. They stand in for any that a later build is given.
    fixed_options: Option<String>,
    call: HostCall,
}

pub struct Build {
    /// None if the source did not compile.
    pub program: Option<Arc<Program>>,
    pub log: String,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    Options(#[from] InvalidOption),
    #[error(transparent)]
    Clang(#[from] ClangError),
    #[error("there is not enough memory for the program's variables")]
    OutOfMemory(#[from] gridstep_engine::OutOfMemory),
}

fn clang() -> Result<&'static Clang, ClangError> {
    static FOUND: LazyLock<Result<Clang, ClangError>> = LazyLock::new(Clang::find);
    FOUND.as_ref().map_err(Clone::clone)
}

impl Source {
    pub fn new(text: Vec<u8>) -> Self {
        Self { text, fixed_options: None, call: HostCall::here() }
    }

    /// The compiler's errors are shown to the user too, since many programs never ask for the log.
    pub fn build(&self, options: &str) -> Result<Build, BuildError> {
        let (settings, given) = (&device().settings, self.fixed_options.as_deref().unwrap_or(options));
        let mut options = Options::parse(given)?;
        options.hazards =
            Hazards { overflow: settings.checks.contains(Kind::Overflow), nan: settings.checks.contains(Kind::Nan) };
        let clang = clang().inspect_err(|error| notice(&format!("gridstep: {error}")))?;
        let places = places::likeliest_first(&self.call, &options.include_folders);
        let built =
            compile(clang, &SourceMap::search(&self.text, places, &gridstep_channel::cache_folder()), &options)?;
        let Some(module) = built.module else {
            notice(&format!("gridstep: a kernel did not compile:\n{}", built.log));
            return Ok(Build { program: None, log: built.log });
        };
        let program = Program::new(module, !settings.skips_passes)?;
        gridstep_debug::announce(&program);
        Ok(Build { program: Some(program), log: built.log })
    }
}
