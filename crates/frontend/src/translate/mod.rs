//! Turns LLVM's syntax into IR, taking vectors and aggregates apart.

mod arithmetic;
mod atomics;
mod calls;
mod components;
mod debug;
mod function;
mod globals;
mod hazards;
mod indirect;
mod kernels;
mod link;
mod memory;
mod pointers;
mod wide;

pub use arithmetic::compare;
pub use hazards::Hazards;
pub use link::readable;

use crate::Unit;
use crate::llvm::{self, Layouts, Linkage};
use debug::DebugReader;
use gridstep_ir::debug::ScopeData;
use gridstep_ir::{Dialect, EntityRef, Func, Global, Module};
use indirect::Indirect;
use link::Exports;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// From clang 21, a kernel only passes its arguments on to a function with this prefix.
const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// The name of a construct that the IR cannot express.
type Unsupported = String;

/// What all functions of a unit share.
struct Context<'a> {
    syntax: &'a llvm::Module<'a>,
    layouts: Layouts<'a>,
    hazards: Hazards,
    dialect: Dialect,
    indirect: Rc<Indirect>,
    functions: FxHashMap<&'a str, Func>,
    /// Each as this unit declares it.
    globals: FxHashMap<&'a str, (Global, &'a llvm::Global<'a>)>,
}

fn bodies<'a>(syntax: &'a llvm::Module<'a>) -> impl Iterator<Item = &'a llvm::Function<'a>> {
    let separate: FxHashSet<&str> =
        syntax.functions.iter().filter_map(|body| body.name.strip_prefix(KERNEL_BODY_PREFIX)).collect();
    syntax.functions.iter().filter(move |function| !(function.is_kernel && separate.contains(function.name)))
}

fn is_defined(global: &&llvm::Global) -> bool {
    // A launch gives the size of a local array that is only declared.
    (global.initial.is_some() || global.space == 3) && !global.name.starts_with("llvm.")
}

/// Makes one module of several units. On failure, gives lines for the build log.
pub fn translate<'a>(units: &'a [(llvm::Module<'a>, &Unit)]) -> Result<Module, String> {
    let all_bodies = units.iter().flat_map(|(syntax, _)| bodies(syntax)).enumerate();
    let functions = Exports::of(all_bodies.map(|(index, body)| (body.name, Func::new(index), body.linkage)));
    let all_globals = units.iter().flat_map(|(syntax, _)| syntax.globals.iter().filter(is_defined)).enumerate();
    let globals = Exports::of(all_globals.map(|(index, global)| (global.name, Global::new(index), global.linkage)));
    let count = |of: fn(&'a llvm::Module<'a>) -> usize| units.iter().map(|(syntax, _)| of(syntax)).sum();
    let indirect = Rc::new(Indirect::new(
        count(|syntax| bodies(syntax).count()),
        count(|syntax| syntax.globals.iter().filter(is_defined).count()),
    ));
    let (mut module, mut missing) = (Module::default(), Vec::new());
    for (syntax, unit) in units {
        let mut context = Context {
            syntax,
            layouts: Layouts::checked(syntax)?,
            hazards: unit.hazards,
            dialect: unit.dialect,
            indirect: Rc::clone(&indirect),
            functions: functions.chosen.iter().map(|(&name, &(func, _))| (name, func)).collect(),
            globals: syntax
                .globals
                .iter()
                .filter_map(|own| Some((own.name, (globals.chosen.get(own.name)?.0, own))))
                .collect(),
        };
        for (index, body) in
            (module.functions.len()..).zip(bodies(syntax)).filter(|(_, body)| body.linkage != Linkage::Weak)
        {
            context.functions.insert(body.name, Func::new(index));
        }
        let defined = (module.globals.len()..).zip(syntax.globals.iter().filter(is_defined));
        for (index, global) in defined.filter(|(_, global)| global.linkage != Linkage::Weak) {
            context.globals.insert(global.name, (Global::new(index), global));
        }
        for &(alias, target) in &syntax.aliases {
            context.functions.extend(context.functions.get(target).map(|&func| (alias, func)));
        }
        let mut debug = DebugReader::new(std::mem::take(&mut module.debug), syntax, &unit.sources);
        for global in syntax.globals.iter().filter(is_defined) {
            module.globals.push(globals::translate(&context, &mut debug, global)?);
        }
        for body in bodies(syntax) {
            module.functions.push(function::translate(&context, &mut debug, body, &mut missing));
        }
        for kernel in syntax.functions.iter().filter(|function| function.is_kernel) {
            let body = context
                .functions
                .get(&*format!("{KERNEL_BODY_PREFIX}{}", kernel.name))
                .or(context.functions.get(kernel.name));
            module.kernels.extend(body.map(|&func| kernels::describe(&context, kernel, func, unit)).transpose()?);
        }
        module.debug = debug.info;
    }

    indirect.finish(&mut module);
    let debug = &module.debug;
    let function_at = |func: Func| match module.functions[func].scope.map(|scope| &debug.scopes[scope]) {
        Some(&ScopeData::Function { at, .. }) => at,
        _ => Default::default(),
    };
    let global_at = |global: Global| {
        module.globals[global].variable.map(|variable| debug.variables[variable].at).unwrap_or_default()
    };
    let clashes = functions.clashes.iter().map(|(name, both)| (name, both.map(function_at)));
    let clashes = clashes.chain(globals.clashes.iter().map(|(name, both)| (name, both.map(global_at))));
    let undefined =
        missing.iter().map(|&(loc, name)| (loc, format!("`{}` is declared but never defined", link::readable(name))));
    let misfits =
        undefined.chain(link::mismatches(&module)).map(|(loc, text)| link::error_at(debug, debug.position(loc), &text));
    let errors: Vec<String> =
        clashes.filter_map(|(name, places)| link::clash(debug, name, places)).chain(misfits).collect();
    if errors.is_empty() { Ok(module) } else { Err(errors.join("\n")) }
}
