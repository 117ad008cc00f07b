//! Loops and their nesting.

use super::Flow;
use crate::{Block, SecondaryMap};

/// A natural loop. A cycle with several entries, which only `goto` makes, is not one.
pub struct Loop {
    pub header: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    /// Outer loops come before the loops inside them.
    pub all: Vec<Loop>,
    around: SecondaryMap<Block, Vec<Block>>,
}

impl Loops {
    pub fn new(flow: &Flow) -> Self {
        let mut loops = Self { all: Vec::new(), around: SecondaryMap::new() };
        for &header in &flow.order {
            let mut pending: Vec<Block> =
                flow.predecessors[header].iter().copied().filter(|&from| flow.dominates(header, from)).collect();
            if pending.is_empty() {
                continue;
            }
            let mut blocks = vec![header];
            loops.around[header].push(header);
            while let Some(block) = pending.pop() {
                if loops.around[block].last() != Some(&header) {
                    loops.around[block].push(header);
                    blocks.push(block);
                    pending.extend(&flow.predecessors[block]);
                }
            }
            blocks.sort_by_key(|&block| flow.rank(block));
            loops.all.push(Loop { header, blocks });
        }
        loops
    }

    /// The headers of the loops that hold `block`, outermost first.
    pub fn around(&self, block: Block) -> &[Block] {
        &self.around[block]
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around[block].contains(&header)
    }
}
