//! Turns short, pure branches into selects, so that a wave need not split for them.

use crate::analysis::Flow;
use crate::{Block, Edge, Exit, ExitKind, Function, Inst, Op, Values};
use rustc_hash::FxHashSet;

/// Running this many instructions needlessly costs about as much as splitting and merging a wave.
const MOST_SPECULATED: usize = 10;

/// Returns whether anything changed.
pub(super) fn form_selects(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    // Selecting on an unchecked condition would make the result undefined, where the branch did not.
    let checks = function.insts().filter(|inst| matches!(inst.op, Op::Check(_)));
    let checked: FxHashSet<_> = checks.map(|inst| inst.results[0]).collect();
    let tainted: FxHashSet<_> = function.insts().filter(|inst| inst.op == Op::Taint).map(|inst| inst.args[1]).collect();
    let mut changed = false;
    for &block in flow.order.iter().rev() {
        let exit = &function.blocks[block].exit;
        if exit.kind != ExitKind::Branch || !(checked.contains(&exit.args[0]) || tainted.contains(&exit.args[0])) {
            continue;
        }
        let (condition, loc) = (exit.args[0], exit.loc);
        let [(then_arm, then_edge), (else_arm, else_edge)] =
            [0, 1].map(|index| arm(function, &flow, &exit.edges[index]));
        let arms = then_arm.into_iter().chain(else_arm);
        let cost: usize = arms.clone().map(|arm| function.blocks[arm].insts.len()).sum();
        if then_edge.target != else_edge.target || cost > MOST_SPECULATED {
            continue;
        }
        let mut insts: Vec<Inst> = arms.flat_map(|arm| std::mem::take(&mut function.blocks[arm].insts)).collect();
        let mut args = Values::new();
        for (&if_true, &if_false) in then_edge.args.iter().zip(&else_edge.args) {
            if if_true == if_false {
                args.push(if_true);
            } else {
                let chosen = function.new_value(function.type_of(if_true));
                insts.push(Inst::new(Op::Select, &[condition, if_true, if_false], &[chosen], loc));
                args.push(chosen);
            }
        }
        function.blocks[block].insts.extend(insts);
        function.blocks[block].exit = Exit::jump(then_edge.target, args, loc);
        changed = true;
    }
    changed
}

/// The block on one side of a branch, if it can run unconditionally, and the edge by which that side goes on.
fn arm(function: &Function, flow: &Flow, edge: &Edge) -> (Option<Block>, Edge) {
    let data = &function.blocks[edge.target];
    let is_alone = flow.predecessors[edge.target].len() == 1 && data.params.is_empty();
    if is_alone && data.exit.kind == ExitKind::Jump && data.insts.iter().all(|inst| is_cheap(function, inst)) {
        (Some(edge.target), data.exit.edges[0].clone())
    } else {
        (None, edge.clone())
    }
}

fn is_cheap(function: &Function, inst: &Inst) -> bool {
    inst.op.is_cheap()
        || (inst.op.divides_integers() && function.as_constant(inst.args[1]).is_some_and(u64::is_power_of_two))
}
