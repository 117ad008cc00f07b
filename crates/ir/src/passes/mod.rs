//! Makes unoptimised code fast without losing a fault.
//!
//! No pass removes, adds or reorders an access that could fault or be seen by another work-item, nor a check that
//! could fail. None treats an undefined value as one that it may choose.

mod branches;
mod dead;
mod fold;
mod hoist;
mod inline;
mod promotable;
mod promote;
mod selects;
mod sums;
mod unroll;

pub use dead::remove_dead_code;
pub use inline::inline_hidden;

use crate::analysis::CallGraph;
use crate::{Func, Function, Module};

/// Each round can free variables that were reached only through a pointer promoted in the round before.
const MOST_ROUNDS: usize = 6;

/// Optimises the functions that kernels use. Entities keep their indices; inlining adds locations.
pub fn optimise(module: &mut Module) {
    optimise_within(module, &CallGraph::new(module, module.kernels.iter().map(|kernel| kernel.function)));
}

/// The same for one kernel, in a copy in which all other functions are empty.
pub fn optimised_for(module: &Module, kernel: Func) -> Module {
    let graph = CallGraph::new(module, [kernel]);
    let mut own = Module {
        functions: module.functions.keys().map(|_| Function::default()).collect(),
        globals: module.globals.clone(),
        kernels: module.kernels.clone(),
        debug: module.debug.clone(),
    };
    graph.bottom_up.iter().for_each(|&func| own.functions[func] = module.functions[func].clone());
    optimise_within(&mut own, &graph);
    own
}

fn optimise_within(module: &mut Module, graph: &CallGraph) {
    for &func in &graph.bottom_up {
        let mut function = std::mem::take(&mut module.functions[func]);
        inline::inline_calls(&mut function, module, graph);
        optimise_function(&mut function);
        module.functions[func] = function;
    }
}

fn optimise_function(function: &mut Function) {
    for _ in 0..MOST_ROUNDS {
        let promoted = promote::promote_slots(function);
        tidy(function);
        if !promoted {
            break;
        }
    }
    for _ in 0..MOST_ROUNDS {
        if !unroll::unroll_loops(function) {
            break;
        }
        tidy(function);
    }
    if promote::promote_slots(function) {
        tidy(function);
    }
    for _ in 0..MOST_ROUNDS {
        if !selects::form_selects(function) {
            break;
        }
        tidy(function);
    }
    hoist::hoist_invariants(function);
    sums::split_index_sums(function);
    tidy(function);
}

fn tidy(function: &mut Function) {
    remove_dead_code(function);
    for _ in 0..MOST_ROUNDS {
        fold::fold(function);
        let changed = branches::simplify_branches(function);
        remove_dead_code(function);
        if !changed {
            break;
        }
    }
}
