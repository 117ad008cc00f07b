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

pub use hazards::Hazards;

use crate::Unit;
use crate::llvm::{self, Layouts, Linkage, space};
use debug::DebugReader;
use gridstep_ir::{Dialect, EntityRef, Func, Global, Loc, Module};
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

fn variables<'a>(syntax: &'a llvm::Module<'a>) -> impl Iterator<Item = &'a llvm::Global<'a>> {
    // A launch gives the size of a local array that is only declared.
    let defined = syntax.globals.iter().filter(|global| global.initial.is_some() || global.space == space::LOCAL);
    defined.filter(|global| !global.name.starts_with("llvm."))
}

/// A module that is being made of several units. Their definitions keep their order, and so their indices are known.
struct Linker<'a> {
    module: Module,
    functions: Exports<'a, Func>,
    globals: Exports<'a, Global>,
    indirect: Rc<Indirect>,
    /// Functions and variables that are used but not defined.
    missing: Vec<(Loc, &'a str)>,
}

/// Makes one module of several units. On failure, gives lines for the build log.
pub fn translate<'a>(units: &'a [(llvm::Module<'a>, &Unit)]) -> Result<Module, String> {
    let all_bodies = || units.iter().flat_map(|(syntax, _)| bodies(syntax)).enumerate();
    let all_variables = || units.iter().flat_map(|(syntax, _)| variables(syntax)).enumerate();
    let mut linker = Linker {
        module: Module::default(),
        functions: Exports::of(all_bodies().map(|(index, body)| (body.name, Func::new(index), body.linkage))),
        globals: Exports::of(all_variables().map(|(index, global)| (global.name, Global::new(index), global.linkage))),
        indirect: Rc::new(Indirect::new(all_bodies().count(), all_variables().count())),
        missing: Vec::new(),
    };
    for (syntax, unit) in units {
        linker.add(syntax, unit)?;
    }
    let Linker { mut module, functions, globals, indirect, missing } = linker;
    indirect.finish(&mut module);
    let errors = link::errors(&module, &functions, &globals, &missing);
    if errors.is_empty() { Ok(module) } else { Err(errors.join("\n")) }
}

impl<'a> Linker<'a> {
    /// What the names of the next unit stand for: its own definitions unless they are weak, and else exported ones.
    fn context(&self, syntax: &'a llvm::Module<'a>, unit: &Unit) -> Result<Context<'a>, String> {
        let mut functions: FxHashMap<_, _> =
            self.functions.chosen.iter().map(|(&name, &(func, _))| (name, func)).collect();
        let own = (self.module.functions.len()..).zip(bodies(syntax)).filter(|(_, body)| body.linkage != Linkage::Weak);
        functions.extend(own.map(|(index, body)| (body.name, Func::new(index))));
        for &(alias, target) in &syntax.aliases {
            functions.extend(functions.get(target).map(|&func| (alias, func)));
        }

        let exported = |own: &'a llvm::Global<'a>| Some((own.name, (self.globals.chosen.get(own.name)?.0, own)));
        let mut globals: FxHashMap<_, _> = syntax.globals.iter().filter_map(exported).collect();
        let own = (self.module.globals.len()..).zip(variables(syntax)).filter(|(_, own)| own.linkage != Linkage::Weak);
        globals.extend(own.map(|(index, own)| (own.name, (Global::new(index), own))));

        let (layouts, indirect) = (Layouts::checked(syntax)?, Rc::clone(&self.indirect));
        Ok(Context { syntax, layouts, hazards: unit.hazards, dialect: unit.dialect, indirect, functions, globals })
    }

    fn add(&mut self, syntax: &'a llvm::Module<'a>, unit: &Unit) -> Result<(), String> {
        let (context, module) = (self.context(syntax, unit)?, &mut self.module);
        let mut debug = DebugReader::new(std::mem::take(&mut module.debug), syntax, &unit.sources);
        for global in variables(syntax) {
            module.globals.push(globals::translate(&context, &mut debug, global)?);
        }
        for body in bodies(syntax) {
            module.functions.push(function::translate(&context, &mut debug, body, &mut self.missing));
        }
        for kernel in syntax.functions.iter().filter(|function| function.is_kernel) {
            let separate = context.functions.get(&*format!("{KERNEL_BODY_PREFIX}{}", kernel.name));
            if let Some(&body) = separate.or(context.functions.get(kernel.name)) {
                module.kernels.push(kernels::describe(&context, kernel, body, unit)?);
            }
        }
        module.debug = debug.info;
        Ok(())
    }
}
