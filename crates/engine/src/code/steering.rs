//! Finds the registers that bear on whether a loop ends.
//!
//! A loop hangs if these repeat, whatever the others do: a count of spins, or a barrier's token, never repeats.

use super::{Block, Exit, Step};
use crate::lanes::Reg;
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
    let (mut pending, mut inputs) = (Vec::new(), FxHashMap::<Reg, Vec<Reg>>::default());
    for block in blocks {
        for step in &block.steps {
            match step {
                Step::Compute(compute) => {
                    inputs.entry(compute.result.reg).or_default().extend(compute.args.map(|arg| arg.reg))
                }
                Step::Copy { to, from } | Step::Move { to, from } | Step::Check { to, from, .. } => {
                    inputs.entry(to.reg).or_default().push(from.reg)
                }
                Step::Load(transfer) => pending.extend(transfer.address.terms.iter().map(|term| term.index)),
                Step::Store(transfer) => {
                    pending.extend(transfer.address.terms.iter().map(|term| term.index));
                    pending.extend(transfer.parts.iter().map(|part| part.value))
                }
                Step::Watch(_) => {}
                Step::Other(other) => pending.extend(&other.args),
            }
        }
        match &block.exit {
            Exit::Branch { condition: only, .. } | Exit::Switch { value: only, .. } => pending.push(*only),
            Exit::Call { args, .. } => pending.extend(args),
            _ => {}
        }
    }
    let (mut pending, mut steering): (Vec<Reg>, _) =
        (pending.iter().map(|operand| operand.reg).collect(), FxHashSet::default());
    while let Some(reg) = pending.pop() {
        if steering.insert(reg) {
            pending.extend(inputs.get(&reg).into_iter().flatten());
        }
    }
    steering
}
