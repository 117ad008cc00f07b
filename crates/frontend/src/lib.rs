//! Turns OpenCL C into IR: runs the user's clang, reads its LLVM text, and ties positions to the user's own files.

mod builtins;
mod clang;
mod llvm;
mod options;
mod sources;
mod translate;

pub use clang::{Clang, ClangError, EXTENSIONS, FEATURES};
pub use options::{InvalidOption, Options};
pub use sources::SourceMap;
pub use translate::Hazards;

use gridstep_ir::{Module, instrument, validate};

/// What a build gives. The log holds warnings even if it succeeded.
pub struct Build {
    pub module: Option<Module>,
    pub log: String,
}

/// Compiles the text that `sources` describes into a valid module with its checks in place.
pub fn compile(clang: &Clang, sources: &SourceMap, options: &Options) -> Result<Build, ClangError> {
    let output = clang.emit_llvm(sources.text(), options)?;
    let mut log = sources.rewrite_diagnostics(&output.diagnostics);
    let module = output.text.and_then(|text| {
        from_llvm(&String::from_utf8_lossy(&text), sources, options.hazards)
            .map_err(|problem| log += &format!("{problem}\n"))
            .ok()
    });
    Ok(Build { module, log })
}

fn from_llvm(text: &str, sources: &SourceMap, hazards: Hazards) -> Result<Module, String> {
    let syntax = llvm::parse(text).map_err(|error| format!("error: gridstep cannot read what clang wrote: {error}"))?;
    let mut module = translate::translate(&syntax, sources, hazards)?;
    validate(&module).map_err(|invalid| format!("error: gridstep cannot translate this program: {invalid}"))?;
    instrument::instrument(&mut module);
    Ok(module)
}
