//! Finds the plain loads that seed a compare-and-swap loop. A stale value there only costs a retry.

use crate::{AtomicOp, Conversion, ExitKind, Func, Function, Inst, Mode, Module, Op, Slot, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The slot that a pointer visibly points into.
pub(super) fn slot_of(definitions: &FxHashMap<Value, &Inst>, mut pointer: Value) -> Option<Slot> {
    loop {
        let inst = definitions.get(&pointer)?;
        match inst.op {
            Op::SlotAddress(slot) => return Some(slot),
            ref op if op.derives_pointer() => pointer = inst.args[0],
            _ => return None,
        }
    }
}

/// Marks each load whose bits reach an expected value unchanged, through casts, variables, unions and calls.
pub(super) fn mark_seeds(module: &mut Module) {
    let seeds = find_seeds(module);
    for (func, function) in module.functions.iter_mut().filter(|_| !seeds.is_empty()) {
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Load(access) = &mut inst.op
                && !matches!(access.mode, Mode::Atomic(_))
                && inst.results.iter().any(|&result| seeds.contains(&(func, result)))
            {
                access.mode = Mode::Seed;
            }
        }
    }
}

fn find_seeds(module: &Module) -> FxHashSet<(Func, Value)> {
    let insts = || module.functions.iter().flat_map(|(func, function)| function.insts().map(move |inst| (func, inst)));
    let swaps = insts().filter(|(_, inst)| matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _)));
    let mut pending: Vec<(Func, Value)> = swaps.map(|(func, inst)| (func, inst.args[1])).collect();
    let (mut definitions, mut seen, mut seeds) = (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
    while let Some((func, value)) = pending.pop() {
        if !seen.insert((func, value)) {
            continue;
        }
        let function = &module.functions[func];
        let definitions = &*definitions.entry(func).or_insert_with(|| function.definitions());
        if let Some(index) = function.params().iter().position(|&param| param == value) {
            let calls = insts().filter(|(_, inst)| inst.op == Op::Call(func));
            pending.extend(calls.map(|(caller, call)| (caller, call.args[index])));
        }
        let Some(inst) = definitions.get(&value) else {
            pending.extend(passed_to(function, value).map(|passed| (func, passed)));
            continue;
        };
        match inst.op {
            Op::Convert(Conversion::Bitcast | Conversion::Resize | Conversion::SignExtend) => {
                pending.push((func, inst.args[0]))
            }
            Op::Call(callee) => {
                let index = inst.results.iter().position(|&result| result == value).unwrap_or_default();
                pending.extend(returned(&module.functions[callee], index).map(|value| (callee, value)));
            }
            Op::Load(_) => match slot_of(definitions, inst.args[0]) {
                Some(slot) => {
                    let stores = function.insts().filter(|inst| matches!(inst.op, Op::Store(_)));
                    let stores = stores.filter(|store| slot_of(definitions, store.args[0]) == Some(slot));
                    pending.extend(stores.flat_map(|store| &store.args[1..]).map(|&stored| (func, stored)));
                }
                None => seeds.extend([(func, value)]),
            },
            _ => {}
        }
    }
    seeds
}

/// What jumps pass for a block's parameter. An inlined function, such as `atomicCAS`, gets its arguments so.
fn passed_to(function: &Function, param: Value) -> impl Iterator<Item = Value> + '_ {
    let edges = function.blocks.values().flat_map(|block| &block.exit.edges);
    let pairs = edges.flat_map(|edge| function.blocks[edge.target].params.iter().zip(&edge.args));
    pairs.filter(move |&(&taker, _)| taker == param).map(|(_, &passed)| passed)
}

fn returned(function: &Function, index: usize) -> impl Iterator<Item = Value> + '_ {
    let returns = function.blocks.values().filter(|block| block.exit.kind == ExitKind::Return);
    returns.map(move |block| block.exit.args[index])
}
