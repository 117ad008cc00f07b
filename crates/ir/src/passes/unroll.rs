//! Unrolls loops that are tiny, and short ones that index small arrays, whose elements can then live in values.

use crate::analysis::{Flow, Loop, Loops};
use crate::{Block, Check, Edge, EntityRef, Exit, ExitKind, Function, Inst, Op, Type, Value, eval};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_TURNS: usize = 64;
/// In instructions: what any loop may become, one that indexes an array, and the function.
const LARGEST_PLAIN_RESULT: usize = 200;
const LARGEST_RESULT: usize = 6_000;
const LARGEST_FUNCTION: usize = 20_000;
const LARGEST_ARRAY: u64 = 512;

/// A loop with one way in, which only its header leaves.
struct Counted {
    entry: Block,
    latches: Vec<Block>,
    /// The header's edge into the body.
    stays: usize,
    turns: usize,
}

/// Returns whether anything changed. Inner loops go first.
pub(super) fn unroll_loops(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let (indexing, mut size) = (blocks_that_index_arrays(function, &flow), function.insts().count());
    let mut changed: FxHashSet<Block> = FxHashSet::default();
    for found in Loops::new(&flow).all.iter().rev() {
        let has_any = |blocks: &FxHashSet<Block>| found.blocks.iter().any(|block| blocks.contains(block));
        let limit = if has_any(&indexing) { LARGEST_RESULT } else { LARGEST_PLAIN_RESULT };
        let body: usize = found.blocks.iter().map(|&block| 1 + function.blocks[block].insts.len()).sum();
        let Some(counted) = (body < limit && !has_any(&changed)).then(|| count(function, &flow, found)).flatten()
        else {
            continue;
        };
        let growth = counted.turns * body;
        if growth <= limit && size + growth <= LARGEST_FUNCTION && !changed.contains(&counted.entry) {
            size += growth;
            changed.extend(&found.blocks);
            unroll(function, found, &counted);
        }
    }
    !changed.is_empty()
}

fn blocks_that_index_arrays(function: &Function, flow: &Flow) -> FxHashSet<Block> {
    let (mut in_arrays, mut loaded, mut blocks) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for &block in &flow.order {
        for Inst { op, args, results, .. } in &function.blocks[block].insts {
            match *op {
                Op::SlotAddress(slot) if function.slots[slot].size <= LARGEST_ARRAY => {
                    in_arrays.extend(results.first())
                }
                _ if op.derives_pointer() && in_arrays.contains(&args[0]) => {
                    in_arrays.insert(results[0]);
                    let is_counter = |index: &Value| function.as_constant(*index).is_none() && !loaded.contains(index);
                    blocks.extend(args.get(1).is_some_and(is_counter).then_some(block));
                }
                // No unrolling makes these constant.
                Op::Query(_) => loaded.extend(results.first().copied()),
                _ if !op.is_pure() || args.iter().any(|arg| loaded.contains(arg)) => {
                    loaded.extend(results.iter().copied())
                }
                _ => {}
            }
        }
    }
    blocks
}

fn count(function: &Function, flow: &Flow, found: &Loop) -> Option<Counted> {
    let (header, inside) = (&function.blocks[found.header], FxHashSet::from_iter(found.blocks.iter().copied()));
    let (latches, entries): (Vec<Block>, Vec<Block>) =
        flow.predecessors[found.header].iter().partition(|from| inside.contains(from));
    let &[entry] = &entries[..] else { return None };
    let stays = header.exit.targets().position(|target| inside.contains(&target))?;
    let exits = found.blocks.iter().flat_map(|&block| function.blocks[block].exit.targets());
    if header.exit.kind != ExitKind::Branch
        || exits.filter(|target| !inside.contains(target)).count() != 1
        || inside.contains(&header.exit.edges[1 - stays].target)
    {
        return None;
    }
    let edges_from = |blocks: &[Block]| -> Vec<&Edge> {
        let edges = blocks.iter().flat_map(|&block| &function.blocks[block].exit.edges);
        edges.filter(|edge| edge.target == found.header).collect()
    };
    let (first, later) = (edges_from(&entries), edges_from(&latches));
    let mut known = Known { function, values: FxHashMap::default() };
    for turns in 0..=MOST_TURNS {
        known.start_turn(&header.params, if turns == 0 { &first } else { &later });
        for inst in found.blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            known.values.extend(known.evaluate(inst));
        }
        if usize::from(known.get(header.exit.args[0])? == 0) != stays {
            return Some(Counted { entry, latches, stays, turns });
        }
    }
    None
}

/// The values that follow from constants alone, in one turn of a loop.
struct Known<'a> {
    function: &'a Function,
    values: FxHashMap<Value, u64>,
}

impl Known<'_> {
    fn get(&self, value: Value) -> Option<u64> {
        self.function.as_constant(value).or(self.values.get(&value).copied())
    }

    /// Forgets all but the header's parameters on which these edges agree.
    fn start_turn(&mut self, params: &[Value], edges: &[&Edge]) {
        let passed = |(index, &param): (usize, &Value)| {
            let mut values = edges.iter().map(|edge| self.get(edge.args[index]));
            values.next()?.filter(|&value| values.all(|other| other == Some(value))).map(|value| (param, value))
        };
        self.values = params.iter().enumerate().filter_map(passed).collect();
    }

    fn evaluate(&self, inst: &Inst) -> Option<(Value, u64)> {
        let &[result] = &inst.results[..] else { return None };
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
            *operand = self.get(arg)?;
        }
        let (from, to) = (self.function.type_of(*inst.args.last()?), self.function.type_of(result));
        match inst.op {
            Op::Check(Check::Branch) => Some((result, operands[0])),
            _ if to == Type::Ptr => None,
            _ => Some((result, eval::evaluate(&inst.op, from, to, operands)?)),
        }
    }
}

/// Puts a copy for each turn before the loop, which is then left at once. So what follows needs no change.
fn unroll(function: &mut Function, found: &Loop, counted: &Counted) {
    let places: FxHashMap<Block, usize> = found.blocks.iter().copied().zip(0..).collect();
    let (mut previous, header) = (vec![counted.entry], found.header);
    let go_on = |function: &mut Function, block: Block, index: usize| {
        let Exit { edges, loc, .. } = &function.blocks[block].exit;
        let Edge { target, args } = edges[index].clone();
        function.blocks[block].exit = Exit::jump(target, args, *loc);
    };
    for _ in 0..counted.turns {
        let first = function.blocks.len();
        let copy_of = |block: Block| places.get(&block).map_or(block, |place| Block::new(first + place));
        let mut renamed: FxHashMap<Value, Value> = FxHashMap::default();
        for &block in &found.blocks {
            let mut data = function.blocks[block].clone();
            for value in data.defined_mut() {
                let new = function.new_value(function.type_of(*value));
                renamed.insert(std::mem::replace(value, new), new);
            }
            // The order has each definition before its uses.
            data.uses_mut().for_each(|value| *value = *renamed.get(value).unwrap_or(value));
            for edge in data.exit.edges.iter_mut().filter(|edge| edge.target != header) {
                edge.target = copy_of(edge.target);
            }
            function.blocks.push(data);
        }
        go_on(function, copy_of(header), counted.stays);
        for block in previous {
            let entering = function.blocks[block].exit.edges.iter_mut().filter(|edge| edge.target == header);
            entering.for_each(|edge| edge.target = copy_of(header));
        }
        previous = counted.latches.iter().map(|&latch| copy_of(latch)).collect();
    }
    go_on(function, header, 1 - counted.stays);
}
