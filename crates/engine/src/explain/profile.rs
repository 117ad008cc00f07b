//! What each line of a kernel cost, and the memory that the kernel takes.

use super::observations::Lines;
use crate::code::is_on_a_line;
use crate::exec::Observed;
use crate::fault::{Line, line_of};
use crate::launch::Plan;
use crate::program::LARGEST_PRIVATE_MEMORY;
use gridstep_ir::debug::Variable;
use gridstep_ir::{Function, Inst, Loc, Module, Op, ParameterKind, Space};
use gridstep_report::is_library;
use gridstep_report::observations::{Counts, Profile};
use std::collections::BTreeMap;

/// It lacks the limits of local and constant memory, which only the host knows.
pub(super) fn describe(plan: &Plan, lines: &mut Lines, observed: &Observed) -> Profile {
    let mut by_line = lines_with_code(plan.module);
    for (stretch, &counts) in plan.code.tables.stretches.iter().zip(&observed.counts) {
        let line = line_of(&plan.module.debug, stretch.loc);
        let (_, total) = by_line.entry(line).or_insert((stretch.loc, Counts::default()));
        // A line that has several stretches ran as often as the busiest.
        let runs = total.runs.max(counts.runs);
        *total += counts;
        total.runs = runs;
    }
    let mut lines: Vec<_> = by_line.into_values().map(|(loc, counts)| (lines.at(loc), counts)).collect();
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    Profile {
        kernel: plan.launch.kernel.signature().name.clone(),
        launches: 1,
        work_items: plan.launch.geometry.items(),
        local_memory: [plan.locals.iter().map(|local| local.size).sum(), 0],
        constant_memory: [constant_memory(plan), 0],
        private_memory: [private_memory(plan), LARGEST_PRIVATE_MEMORY],
        lines,
    }
}

/// The user's own, with no counts yet. So those that never ran are listed too.
fn lines_with_code(module: &Module) -> BTreeMap<Line, (Loc, Counts)> {
    let debug = &module.debug;
    let is_users: Vec<bool> = debug.files.values().map(|file| !is_library(&file.path)).collect();
    let is_listed = |inst: &&Inst| {
        is_on_a_line(debug, inst)
            && !matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Check(_))
            && is_users[debug.position(inst.loc).file.as_u32() as usize]
    };
    let insts = module.functions.values().filter(|function| function.scope.is_some()).flat_map(Function::insts);
    insts.filter(is_listed).map(|inst| (line_of(debug, inst.loc), (inst.loc, Counts::default()))).collect()
}

/// That of named variables and of arguments.
fn constant_memory(plan: &Plan) -> u64 {
    let is_named = |variable: Variable| !plan.module.debug.variables[variable].name.is_empty();
    let globals = plan.code.tables.globals.iter().map(|&global| &plan.module.globals[global]);
    let variables = globals.filter(|data| data.space == Space::Constant && data.variable.is_some_and(is_named));
    let parameters = plan.launch.kernel.signature().parameters.iter().enumerate();
    let pointers = parameters.filter(|(_, parameter)| parameter.kind == ParameterKind::Pointer(Space::Constant));
    let buffers = pointers.filter_map(|(index, _)| plan.object_of_parameter(index));
    variables.map(|data| data.size).chain(buffers.map(|buffer| buffer.size)).sum()
}

/// That of the variables that the source declares.
fn private_memory(plan: &Plan) -> u64 {
    let slots = plan.code.routines.iter().flat_map(|routine| plan.module.functions[routine.func].slots.values());
    let is_declared = |variable: Variable| plan.module.debug.variables[variable].parameter.is_none();
    slots.filter(|slot| slot.variable.is_some_and(is_declared)).map(|slot| slot.size).sum()
}
