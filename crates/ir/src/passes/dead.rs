//! Removes what nothing reaches or needs.

use crate::analysis::Flow;
use crate::{Block, BlockData, Function, Op, PrimaryMap, SecondaryMap, Value, Values};

/// Drops unreachable blocks, and pure instructions, block parameters and atomics' results that nothing needs.
pub fn remove_dead_code(function: &mut Function) {
    remove_unreachable_blocks(function);
    let needed = needed_values(function);
    let kept: PrimaryMap<Block, Vec<bool>> =
        function.blocks.values().map(|data| data.params.iter().map(|&param| needed[param]).collect()).collect();
    for (block, data) in function.blocks.iter_mut() {
        data.insts.retain(|inst| !inst.op.is_pure() || needed[inst.results[0]]);
        for inst in data.insts.iter_mut().filter(|inst| matches!(inst.op, Op::Atomic(..))) {
            inst.results.retain(|result| needed[*result]);
        }
        retain_marked(&mut data.params, &kept[block]);
        for edge in &mut data.exit.edges {
            retain_marked(&mut edge.args, &kept[edge.target]);
        }
    }
}

fn retain_marked(values: &mut Values, marks: &[bool]) {
    let mut marks = marks.iter();
    values.retain(|_| marks.next() == Some(&true));
}

fn remove_unreachable_blocks(function: &mut Function) {
    let flow = Flow::new(function);
    if flow.order.len() == function.blocks.len() {
        return;
    }
    let mut renamed: SecondaryMap<Block, Block> = SecondaryMap::new();
    let mut blocks: PrimaryMap<Block, BlockData> = PrimaryMap::new();
    for &block in &flow.order {
        renamed[block] = blocks.push(std::mem::take(&mut function.blocks[block]));
    }
    for edge in blocks.values_mut().flat_map(|data| &mut data.exit.edges) {
        edge.target = renamed[edge.target];
    }
    function.blocks = blocks;
}

fn needed_values(function: &Function) -> SecondaryMap<Value, bool> {
    let mut sources: SecondaryMap<Value, Values> = SecondaryMap::with_capacity(function.value_count());
    let mut pending = function.params().to_vec();
    for data in function.blocks.values() {
        for inst in &data.insts {
            if inst.op.is_pure() {
                sources[inst.results[0]] = inst.args.clone();
            } else {
                pending.extend(&inst.args);
            }
        }
        pending.extend(&data.exit.args);
        for edge in &data.exit.edges {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                sources[param].push(arg);
            }
        }
    }
    let mut needed = SecondaryMap::with_capacity(function.value_count());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value], true) {
            pending.extend(&sources[value]);
        }
    }
    needed
}
