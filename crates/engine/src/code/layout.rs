//! Orders blocks so that running the lowest one first brings diverged lanes back together.

use gridstep_ir::analysis::{Flow, Loops};
use gridstep_ir::{Block, Exit, Function};

/// Readies the edges, and returns the blocks in order. Each loop's blocks are together, with one latch at the end.
pub(crate) fn lay_out(function: &mut Function) -> Vec<Block> {
    join_latches(function);
    // Values are passed by copies at the end of a block, which needs an edge to itself.
    for block in function.blocks.keys() {
        let count = function.blocks[block].exit.edges.len();
        for index in (0..count).filter(|_| count > 1) {
            if !function.blocks[block].exit.edges[index].args.is_empty() {
                function.split_edge(block, index);
            }
        }
    }
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    let mut order = flow.order.clone();
    order.sort_by_cached_key(|&block| {
        loops.around(block).iter().chain([&block]).map(|&block| flow.rank(block)).collect::<Vec<_>>()
    });
    order
}

/// Lanes that `continue` early must wait for the rest, instead of starting the next iteration alone.
fn join_latches(function: &mut Function) {
    let flow = Flow::new(function);
    for found in Loops::new(&flow).all {
        let sources = flow.predecessors[found.header].iter().filter(|&&from| flow.dominates(found.header, from));
        if sources.clone().count() < 2 {
            continue;
        }
        let latch = function.new_block(&function.types_of(&function.blocks[found.header].params));
        let (params, loc) = (function.blocks[latch].params.clone(), function.blocks[found.header].exit.loc);
        function.blocks[latch].exit = Exit::jump(found.header, params, loc);
        for &from in sources {
            let edges = function.blocks[from].exit.edges.iter_mut();
            edges.filter(|edge| edge.target == found.header).for_each(|edge| edge.target = latch);
        }
    }
}
