//! Finds the plain loads that seed a compare-and-swap loop. A stale value there only costs a retry.

use crate::{AtomicOp, Conversion, Function, Inst, Mode, Op, Slot, Value};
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

/// Marks each load whose bits reach an expected value unchanged, through casts, variables and unions.
pub(super) fn mark_seeds(function: &mut Function) {
    let swaps = function.insts().filter(|inst| inst.op == Op::Atomic(AtomicOp::CompareExchange));
    let mut pending: Vec<Value> = swaps.map(|inst| inst.args[1]).collect();
    if pending.is_empty() {
        return;
    }
    let definitions = function.definitions();
    let mut stored: FxHashMap<Slot, Vec<Value>> = FxHashMap::default();
    for inst in function.insts().filter(|inst| matches!(inst.op, Op::Store(_))) {
        if let Some(slot) = slot_of(&definitions, inst.args[0]) {
            stored.entry(slot).or_default().extend(&inst.args[1..]);
        }
    }
    let mut seeds = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(inst) = definitions.get(&value) else { continue };
        match inst.op {
            Op::Convert(Conversion::Bitcast | Conversion::Resize | Conversion::SignExtend) => {
                pending.push(inst.args[0])
            }
            Op::Load(_) => match slot_of(&definitions, inst.args[0]) {
                Some(slot) => pending.extend(stored.remove(&slot).unwrap_or_default()),
                None => seeds.extend([value]),
            },
            _ => {}
        }
    }
    for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Op::Load(access) = &mut inst.op
            && inst.results.iter().any(|result| seeds.contains(result))
        {
            access.mode = Mode::Seed;
        }
    }
}
