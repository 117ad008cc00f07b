//! Which unit's definition each name stands for, and what is wrong if there is not just one.

use super::KERNEL_BODY_PREFIX;
use crate::llvm::Linkage;
use crate::symbols::readable;
use gridstep_ir::debug::{Position, ScopeData};
use gridstep_ir::{DebugInfo, Func, Global, Loc, Module, Op};
use rustc_hash::FxHashMap;

/// The definitions of one sort that other units can see.
pub(super) struct Exports<'a, T> {
    pub chosen: FxHashMap<&'a str, (T, Linkage)>,
    /// Each name that is defined twice, with both definitions.
    clashes: Vec<(&'a str, [T; 2])>,
}

impl<'a, T: Copy> Exports<'a, T> {
    pub fn of(definitions: impl Iterator<Item = (&'a str, T, Linkage)>) -> Self {
        let mut exports = Self { chosen: FxHashMap::default(), clashes: Vec::new() };
        for (name, definition, linkage) in definitions.filter(|&(_, _, linkage)| linkage != Linkage::Internal) {
            match (exports.chosen.get(name), linkage) {
                (Some(&(first, Linkage::External)), Linkage::External) => {
                    exports.clashes.push((name, [first, definition]))
                }
                (Some(_), Linkage::Weak) => {}
                _ => _ = exports.chosen.insert(name, (definition, linkage)),
            }
        }
        exports
    }
}

/// Lines for the build log. `missing` are the uses of names that no unit defines.
pub(super) fn errors(
    module: &Module,
    functions: &Exports<Func>,
    globals: &Exports<Global>,
    missing: &[(Loc, &str)],
) -> Vec<String> {
    let debug = &module.debug;
    let function_at = |func: Func| match module.functions[func].scope.map(|scope| &debug.scopes[scope]) {
        Some(&ScopeData::Function { at, .. }) => at,
        _ => Position::default(),
    };
    let global_at = |global: Global| {
        module.globals[global].variable.map(|variable| debug.variables[variable].at).unwrap_or_default()
    };
    let twice = functions.clashes.iter().map(|&(name, both)| (name, both.map(function_at)));
    let twice = twice.chain(globals.clashes.iter().map(|&(name, both)| (name, both.map(global_at))));
    let undefined =
        missing.iter().map(|&(loc, name)| (loc, format!("`{}` is declared but never defined", readable(name))));
    let misfits = undefined.chain(mismatches(module)).map(|(loc, text)| error_at(debug, debug.position(loc), &text));
    twice.filter_map(|(name, places)| clash(debug, name, places)).chain(misfits).collect()
}

fn error_at(debug: &DebugInfo, at: Position, message: &str) -> String {
    format!("{}:{}:{}: error: {message}", debug.files[at.file].path, at.line, at.column.max(1))
}

/// None for an `inline` function, of which every unit that includes it has a copy.
fn clash(debug: &DebugInfo, name: &str, [first, second]: [Position; 2]) -> Option<String> {
    let is_inline = |at: Position| {
        let lines = [at.line.saturating_sub(1), at.line]
            .map(|line| debug.line_text(Position { line, ..at }).unwrap_or_default());
        // The word may stand on the line before the name, after the end of whatever came earlier.
        let before = lines[0].rsplit([';', '}']).next().unwrap_or_default();
        [before, lines[1]].iter().any(|text| text.to_lowercase().contains("inline"))
    };
    let (name, path) = (name.trim_start_matches(KERNEL_BODY_PREFIX), &debug.files[first.file].path);
    (!is_inline(first) && !is_inline(second)).then(|| {
        error_at(debug, second, &format!("`{name}` is defined twice; the other definition is at {path}:{}", first.line))
    })
}

/// The calls whose declaration does not agree with the function that they were linked to.
fn mismatches(module: &Module) -> impl Iterator<Item = (Loc, String)> {
    module.functions.values().flat_map(move |caller| {
        caller.insts().filter_map(move |inst| {
            let Op::Call(callee) = inst.op else { return None };
            let callee = &module.functions[callee];
            let fits = caller.types_of(&inst.args) == callee.types_of(callee.params())
                && caller.types_of(&inst.results) == callee.returns;
            (!fits).then(|| {
                (inst.loc, format!("`{}` is declared here with other types than it is defined with", callee.name))
            })
        })
    })
}
