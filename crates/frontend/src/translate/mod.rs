//! Turns LLVM's syntax into IR, taking vectors and aggregates apart.

mod arithmetic;
mod calls;
mod debug;
mod function;
mod globals;
mod hazards;
mod kernels;
mod memory;
mod pointers;

pub use hazards::Hazards;

use crate::SourceMap;
use crate::llvm::{self, Layouts};
use debug::DebugReader;
use gridstep_ir::{EntityRef, Func, Global, Module};
use rustc_hash::FxHashMap;

/// From clang 21, a kernel only passes its arguments on to a function with this prefix.
const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// The name of a construct that the IR cannot express.
type Unsupported = String;

/// What all functions of a module share.
struct Context<'a> {
    syntax: &'a llvm::Module<'a>,
    layouts: Layouts<'a>,
    hazards: Hazards,
    functions: FxHashMap<&'a str, (Func, &'a llvm::Function<'a>)>,
    globals: FxHashMap<&'a str, (Global, &'a llvm::Global<'a>)>,
}

/// On failure, gives lines for the build log.
pub fn translate<'a>(syntax: &'a llvm::Module<'a>, sources: &SourceMap, hazards: Hazards) -> Result<Module, String> {
    let has_separate_body = |kernel: &llvm::Function| {
        syntax.functions.iter().any(|body| body.name.strip_prefix(KERNEL_BODY_PREFIX) == Some(kernel.name))
    };
    let bodies: Vec<_> = syntax.functions.iter().filter(|f| !(f.is_kernel && has_separate_body(f))).collect();
    let defined = syntax.globals.iter().filter(|global| global.initial.is_some() && !global.name.starts_with("llvm."));
    let context = Context {
        syntax,
        layouts: Layouts::new(syntax),
        hazards,
        functions: bodies.iter().enumerate().map(|(index, &body)| (body.name, (Func::new(index), body))).collect(),
        globals: defined
            .clone()
            .enumerate()
            .map(|(index, global)| (global.name, (Global::new(index), global)))
            .collect(),
    };
    let mut module = Module::default();
    let mut debug = DebugReader::new(syntax, sources);
    let mut missing = Vec::new();
    for global in defined {
        module.globals.push(globals::translate(&context, &mut debug, global)?);
    }
    for body in bodies {
        module.functions.push(function::translate(&context, &mut debug, body, &mut missing));
    }
    for kernel in syntax.functions.iter().filter(|function| function.is_kernel) {
        let body = context
            .functions
            .get(kernel.name)
            .or(context.functions.get(&*format!("{KERNEL_BODY_PREFIX}{}", kernel.name)));
        module.kernels.extend(body.map(|&(func, _)| kernels::describe(&context, kernel, func)).transpose()?);
    }
    module.debug = debug.info;
    let errors = missing.iter().map(|&(loc, name)| {
        let at = module.debug.position(loc);
        let path = &module.debug.files[at.file].path;
        format!("{path}:{}:{}: error: `{name}` is declared but never defined", at.line, at.column)
    });
    if missing.is_empty() { Ok(module) } else { Err(errors.collect::<Vec<_>>().join("\n")) }
}
