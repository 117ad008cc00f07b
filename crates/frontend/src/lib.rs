//! Turns OpenCL C, CUDA and SPIR-V into IR: runs the user's clang, reads its LLVM text, and ties positions to the
//! user's own files.

#[macro_use]
mod formula;

mod builtins;
mod cache;
mod clang;
mod extensions;
mod libraries;
mod llvm;
mod options;
mod ptx;
mod sources;
mod spirv;
mod symbols;
mod translate;

pub use clang::{Clang, ClangError};
pub use extensions::{EXTENSIONS, extensions, features};
pub use options::{InvalidOption, Options};
pub use sources::SourceMap;
pub use spirv::{InvalidSpirv, Specializations, Spirv};
pub use translate::Hazards;

use gridstep_ir::{Dialect, Module, instrument, passes, validate};
use std::sync::Arc;

enum Code {
    Llvm(String),
    Spirv(Arc<Spirv>, Specializations),
}

/// One source, compiled.
pub struct Unit {
    code: Code,
    sources: SourceMap,
    hazards: Hazards,
    dialect: Dialect,
    allows_uneven_groups: bool,
}

impl Unit {
    /// Compiles the text that `sources` describes. The log holds warnings even if that succeeded.
    pub fn compile(clang: &Clang, sources: SourceMap, options: &Options) -> Result<(Option<Self>, String), ClangError> {
        let output = clang.emit_llvm(sources.text(), options)?;
        let log = sources.rewrite_diagnostics(&output.diagnostics);
        let unit = |llvm| Self {
            code: Code::Llvm(llvm),
            sources,
            hazards: options.hazards,
            dialect: Dialect::OpenCl,
            allows_uneven_groups: options.allows_uneven_groups(),
        };
        Ok((output.text.and_then(|text| String::from_utf8(text).ok()).map(unit), log))
    }

    /// Takes device code, and the path and text of those of its sources that need not be read from disk.
    pub fn from_cuda(llvm: String, files: Vec<(String, Arc<str>)>, hazards: Hazards) -> Self {
        let (code, sources) = (Code::Llvm(llvm), SourceMap::of_files(files));
        Self { code, sources, hazards, dialect: Dialect::Cuda, allows_uneven_groups: false }
    }

    pub fn from_spirv(spirv: Arc<Spirv>, specializations: Specializations, options: &Options) -> Self {
        let (code, sources) = (Code::Spirv(spirv, specializations), SourceMap::of_files(Vec::new()));
        let (hazards, allows_uneven_groups) = (options.hazards, !options.wants_even_groups);
        Self { code, sources, hazards, dialect: Dialect::OpenCl, allows_uneven_groups }
    }

    fn syntax<'a>(&'a self, strings: &'a spirv::Strings) -> Result<llvm::Module<'a>, String> {
        match &self.code {
            Code::Llvm(text) => {
                llvm::parse(text).map_err(|error| format!("error: gridstep cannot read what clang wrote: {error}"))
            }
            Code::Spirv(spirv, specializations) => spirv::lift(spirv, specializations, strings)
                .map_err(|fault| format!("error: the SPIR-V module is not valid: {fault}")),
        }
    }
}

/// Gives a valid module with its checks in place, or else lines for the log.
pub fn link(units: &[&Unit]) -> Result<Module, String> {
    let strings = spirv::Strings::default();
    let parsed = units.iter().map(|unit| Ok((unit.syntax(&strings)?, *unit))).collect::<Result<Vec<_>, String>>();
    let mut module = translate::translate(&parsed?)?;
    validate(&module).map_err(|invalid| format!("error: gridstep cannot translate this program: {invalid}"))?;
    passes::inline_hidden(&mut module);
    libraries::allow_habits(&mut module);
    instrument::instrument(&mut module);
    Ok(module)
}
