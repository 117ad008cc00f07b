//! Moves computations that are the same in every iteration out of their loops.

use crate::analysis::{Flow, Loops};
use crate::{Block, Function, Value};
use rustc_hash::FxHashSet;

pub(super) fn hoist_invariants(function: &mut Function) {
    add_preheaders(function);
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    for found in loops.all.iter().rev() {
        let Some(preheader) = sole_entry(&flow, found.header) else { continue };
        let mut varying: FxHashSet<Value> = FxHashSet::default();
        let mut hoisted = Vec::new();
        for &block in &found.blocks {
            let data = &mut function.blocks[block];
            varying.extend(&data.params);
            hoisted.extend(data.insts.extract_if(.., |inst| {
                let invariant = inst.op.is_cheap() && !inst.args.iter().any(|arg| varying.contains(arg));
                if !invariant {
                    varying.extend(&inst.results);
                }
                invariant
            }));
        }
        function.blocks[preheader].insts.extend(hoisted);
    }
}

fn sole_entry(flow: &Flow, header: Block) -> Option<Block> {
    let mut entries = flow.predecessors[header].iter().filter(|&&from| !flow.dominates(header, from));
    entries.next().copied().filter(|_| entries.next().is_none())
}

fn add_preheaders(function: &mut Function) {
    let flow = Flow::new(function);
    for found in Loops::new(&flow).all {
        if let Some(from) = sole_entry(&flow, found.header).filter(|&from| function.blocks[from].exit.edges.len() > 1) {
            let index = function.blocks[from].exit.targets().position(|target| target == found.header);
            function.split_edge(from, index.unwrap_or_default());
        }
    }
}
