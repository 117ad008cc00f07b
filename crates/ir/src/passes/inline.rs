//! Puts the code of functions in place of their calls.

use crate::analysis::CallGraph;
use crate::debug::Location;
use crate::{
    Block, DebugInfo, EntityRef, Exit, ExitKind, Func, Function, Inst, Loc, Module, Op, SecondaryMap, Slot, Value,
};
use rustc_hash::FxHashMap;

/// Limits that keep a deep tree of calls from growing exponentially. Past them, calls stay calls.
const LARGEST_CALLEE: usize = 2_000;
const LARGEST_CALLER: usize = 40_000;
const LARGEST_HIDDEN: usize = 40_000;
/// Each copy of a callee has slots of its own, in every lane.
const MOST_COPIED_SLOT_BYTES: u64 = 16 << 10;

/// Inlines into `function`, which has been taken out of `module`. Its callees are optimised already.
pub(super) fn inline_calls(function: &mut Function, module: &mut Module, graph: &CallGraph) {
    let (mut size, mut slot_bytes) = (function.insts().count(), 0);
    for block in function.blocks.keys() {
        // From the back, so that each instruction moves once.
        for index in (0..function.blocks[block].insts.len()).rev() {
            let Op::Call(func) = function.blocks[block].insts[index].op else { continue };
            let callee = &module.functions[func];
            let callee_size = callee.insts().take(LARGEST_CALLEE).count() + callee.blocks.len();
            let callee_bytes: u64 = callee.slots.values().map(|slot| slot.size).sum();
            let fits = callee_size < LARGEST_CALLEE
                && size + callee_size < LARGEST_CALLER
                && (callee_bytes == 0 || slot_bytes + callee_bytes <= MOST_COPIED_SLOT_BYTES);
            if fits && !graph.is_recursive(func) {
                size += callee_size;
                slot_bytes += callee_bytes;
                inline_call(function, block, index, callee, &mut module.debug);
            }
        }
    }
}

/// Puts the functions that have no debug info in place of their calls, whose position their code takes.
pub fn inline_hidden(module: &mut Module) {
    let graph = CallGraph::new(module, module.functions.keys());
    let mut is_ready: SecondaryMap<Func, bool> = SecondaryMap::new();
    // Those that may lead back to their caller are not ready at first, so all others go in a second round.
    let (hidden, shown): (Vec<Func>, Vec<Func>) =
        graph.bottom_up.iter().partition(|&&func| module.functions[func].scope.is_none());
    for func in hidden.into_iter().chain(shown) {
        let mut function = std::mem::take(&mut module.functions[func]);
        for block in function.blocks.keys() {
            for index in (0..function.blocks[block].insts.len()).rev() {
                if let Op::Call(callee) = function.blocks[block].insts[index].op
                    && is_ready[callee]
                {
                    inline_call(&mut function, block, index, &module.functions[callee], &mut module.debug);
                }
            }
        }
        if function.scope.is_none() {
            // Its variables would otherwise take memory at each of its calls.
            for _ in 0..2 {
                super::remove_dead_code(&mut function);
                super::promote::promote_slots(&mut function);
            }
            super::tidy(&mut function);
            is_ready[func] = function.insts().count() + function.blocks.len() < LARGEST_HIDDEN;
        }
        module.functions[func] = function;
    }
}

fn inline_call(function: &mut Function, block: Block, index: usize, callee: &Function, debug: &mut DebugInfo) {
    let after = function.new_block(&[]);
    function.blocks[after].insts = function.blocks[block].insts.split_off(index + 1);
    let Some(Inst { args, results, loc: call, .. }) = function.blocks[block].insts.pop() else { return };
    function.blocks[after].params = results;
    let (first_block, first_slot) = (function.blocks.len(), function.slots.len());
    let enter = Exit::jump(Block::new(first_block), args, call);
    function.blocks[after].exit = std::mem::replace(&mut function.blocks[block].exit, enter);
    for slot in callee.slots.values() {
        function.slots.push(slot.clone());
    }

    let mut values: FxHashMap<Value, Value> = FxHashMap::default();
    let mut locs = FxHashMap::default();
    for original in callee.blocks.values() {
        let mut data = original.clone();
        let mut rename = |value: &mut Value| {
            let ty = callee.type_of(*value);
            *value = match callee.as_constant(*value) {
                Some(bits) => function.constant(ty, bits),
                None => *values.entry(*value).or_insert_with(|| function.new_value(ty)),
            };
        };
        data.uses_mut().for_each(&mut rename);
        data.params.iter_mut().for_each(&mut rename);
        for inst in &mut data.insts {
            inst.results.iter_mut().for_each(&mut rename);
            inst.loc = inlined_loc(debug, &mut locs, inst.loc, call);
            if let Some(slot) = inst.op.slot_mut() {
                *slot = Slot::new(first_slot + slot.index());
            }
        }
        data.exit.loc = inlined_loc(debug, &mut locs, data.exit.loc, call);
        for edge in &mut data.exit.edges {
            edge.target = Block::new(first_block + edge.target.index());
        }
        if data.exit.kind == ExitKind::Return {
            data.exit = Exit::jump(after, data.exit.args, data.exit.loc);
        }
        function.blocks.push(data);
    }
}

/// `loc`, with `call` added at the outer end of its chain.
fn inlined_loc(debug: &mut DebugInfo, known: &mut FxHashMap<Loc, Loc>, loc: Loc, call: Loc) -> Loc {
    if loc == Loc::default() {
        return call;
    }
    if let Some(&inlined) = known.get(&loc) {
        return inlined;
    }
    let location = debug.locations[loc];
    let outer = location.inlined_at.map_or(call, |outer| inlined_loc(debug, known, outer, call));
    let inlined = debug.locations.push(Location { inlined_at: Some(outer), ..location });
    known.insert(loc, inlined);
    inlined
}
