//! Finds the registers that bear on whether a loop ends.
//!
//! A loop hangs if these repeat, whatever the others do: a count of spins, or a barrier's token, never repeats.

use super::{Block, Exit, Step};
use crate::lanes::{Operand, Reg};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

/// The stretches of blocks that lie in a loop. Nested loops make one.
pub(super) fn outermost_loops(blocks: &[Block]) -> Vec<RangeInclusive<usize>> {
    let mut loops: Vec<RangeInclusive<usize>> = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let targets = block.exit.targets(index).into_iter().map(|target| target as usize);
        let Some(mut start) = targets.filter(|&target| target <= index).min() else { continue };
        while let Some(inner) = loops.pop_if(|inner| *inner.end() >= start) {
            start = start.min(*inner.start());
        }
        loops.push(start..=index);
    }
    loops
}

/// The virtual registers that flow into a decision, an access or a call within these blocks.
pub(super) fn steering_registers(blocks: &[Block]) -> FxHashSet<Reg> {
    let mut used = Vec::from_iter(blocks.iter().filter_map(decider));
    for block in blocks {
        for step in &block.steps {
            match step {
                Step::Load(transfer) => used.extend(transfer.address.terms.iter().map(|term| term.index)),
                Step::Store(transfer) => {
                    used.extend(transfer.address.terms.iter().map(|term| term.index));
                    used.extend(transfer.parts.iter().map(|part| part.value))
                }
                Step::Other(other) => used.extend(&other.args),
                _ => {}
            }
        }
        if let Exit::Call { args, .. } = &block.exit {
            used.extend(args);
        }
    }
    with_inputs(blocks, &used)
}

/// The virtual registers that flow into a decision, if the loop is sealed: it makes decisions, and all by arithmetic
/// alone. What it does to memory then has no bearing on whether it ends.
pub(super) fn sealed_registers(blocks: &[Block]) -> Option<FxHashSet<Reg>> {
    let deciding = with_inputs(blocks, &Vec::from_iter(blocks.iter().filter_map(decider)));
    let decides = |operand: &Operand| deciding.contains(&operand.reg);
    let lets_in = |step: &Step| match step {
        Step::Load(transfer) => {
            transfer.parts.iter().any(|part| part.provenance.iter().chain([&part.value]).any(decides))
        }
        Step::Other(other) => other.results.iter().any(decides),
        _ => false,
    };
    let is_open = |block: &Block| matches!(block.exit, Exit::Call { .. }) || block.steps.iter().any(lets_in);
    (!deciding.is_empty() && !blocks.iter().any(is_open)).then_some(deciding)
}

fn decider(block: &Block) -> Option<Operand> {
    match block.exit {
        Exit::Branch { condition: only, .. } | Exit::Switch { value: only, .. } => Some(only),
        _ => None,
    }
}

/// The registers of these operands, and all that the blocks compute them from.
fn with_inputs(blocks: &[Block], operands: &[Operand]) -> FxHashSet<Reg> {
    let mut inputs = FxHashMap::<Reg, Vec<Reg>>::default();
    for step in blocks.iter().flat_map(|block| &block.steps) {
        match step {
            Step::Compute(compute) => {
                inputs.entry(compute.result.reg).or_default().extend(compute.args.map(|arg| arg.reg))
            }
            Step::Copy { to, from } | Step::Move { to, from } | Step::Check { to, from, .. } => {
                inputs.entry(to.reg).or_default().push(from.reg)
            }
            _ => {}
        }
    }
    let (mut pending, mut found) = (Vec::from_iter(operands.iter().map(|operand| operand.reg)), FxHashSet::default());
    while let Some(reg) = pending.pop() {
        if found.insert(reg) {
            pending.extend(inputs.get(&reg).into_iter().flatten());
        }
    }
    found
}
