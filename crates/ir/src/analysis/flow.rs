//! Who jumps where, and what every path passes.

use crate::{Block, Function, SecondaryMap};

/// The order, predecessors and dominators of a function's reachable blocks.
pub struct Flow {
    /// Reverse postorder, in which earlier edges come first.
    pub order: Vec<Block>,
    /// One entry for each incoming edge.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    /// Counts from 1. Unreachable blocks have 0.
    rank: SecondaryMap<Block, u32>,
    dominator: SecondaryMap<Block, Option<Block>>,
    /// The range that a block's subtree takes in a preorder walk of the dominator tree.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let mut flow = Self {
            order: reverse_postorder(function),
            predecessors: SecondaryMap::new(),
            rank: SecondaryMap::new(),
            dominator: SecondaryMap::new(),
            subtree: SecondaryMap::new(),
        };
        for (&block, rank) in flow.order.iter().zip(1..) {
            flow.rank[block] = rank;
            for target in function.blocks[block].exit.targets() {
                flow.predecessors[target].push(block);
            }
        }
        flow.find_dominators();
        flow.number_subtrees();
        flow
    }

    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    /// The immediate dominator. The entry has none.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominator[block]
    }

    /// Whether every path to `block` passes `ancestor`, which may be the block itself.
    pub fn dominates(&self, ancestor: Block, block: Block) -> bool {
        let (start, size) = self.subtree[ancestor];
        (start..start + size).contains(&self.subtree[block].0)
    }

    /// For each block, the blocks where its dominance ends.
    pub(crate) fn frontiers(&self) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for &join in &self.order {
            for &predecessor in &self.predecessors[join] {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != self.dominator[join]) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                    runner = self.dominator[block];
                }
            }
        }
        frontiers
    }

    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 1..self.order.len() {
                let block = self.order[index];
                let placed = |other: &Block| *other == Function::ENTRY || self.dominator[*other].is_some();
                let common = self.predecessors[block].iter().copied().filter(placed).reduce(|a, b| self.meet(a, b));
                changed |= std::mem::replace(&mut self.dominator[block], common) != common;
            }
        }
    }

    fn meet(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].unwrap_or(Function::ENTRY);
        }
        a
    }

    fn number_subtrees(&mut self) {
        for &block in self.order.iter().rev() {
            self.subtree[block].1 += 1;
            if let Some(parent) = self.dominator[block] {
                self.subtree[parent].1 += self.subtree[block].1;
            }
        }
        let mut next_child: SecondaryMap<Block, u32> = SecondaryMap::new();
        for &block in &self.order {
            if let Some(parent) = self.dominator[block] {
                self.subtree[block].0 = next_child[parent];
                next_child[parent] += self.subtree[block].1;
            }
            next_child[block] = self.subtree[block].0 + 1;
        }
    }
}

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut order = Vec::new();
    let mut stack = vec![(Function::ENTRY, function.blocks[Function::ENTRY].exit.targets())];
    seen[Function::ENTRY] = true;
    while let Some((block, targets)) = stack.last_mut() {
        match targets.next_back() {
            Some(target) if seen[target] => {}
            Some(target) => {
                seen[target] = true;
                stack.push((target, function.blocks[target].exit.targets()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
