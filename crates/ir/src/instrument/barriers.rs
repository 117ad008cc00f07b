//! Gives each barrier a *token*: a hash of its site, the calls that led to it and, in OpenCL, the iteration of every
//! loop around it. Work-items have met at one barrier only if their tokens agree.

use crate::analysis::{Flow, Loops};
use crate::{BinaryOp, Block, Dialect, Func, Function, Inst, Loc, Module, Op, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

/// An odd multiplier that spreads small counts over all 64 bits.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn add_tokens(module: &mut Module) {
    let waits = functions_that_wait(module);
    // A kernel that is also called needs an entry of its own, since the host passes no token.
    let called: Vec<Func> = module.functions.values().flat_map(Function::callees).filter(|&func| waits[func]).collect();
    let mut is_entry: SecondaryMap<Func, bool> = SecondaryMap::new();
    for kernel in module.kernels.iter_mut() {
        if called.contains(&kernel.function) {
            kernel.function = module.functions.push(module.functions[kernel.function].clone());
        }
        is_entry[kernel.function] = true;
    }
    let (mut sites, dialect) = (0, module.dialect());
    for (func, function) in module.functions.iter_mut() {
        if function.insts().any(|inst| needs_token(inst, &waits)) {
            let root =
                if is_entry[func] { function.constant(Type::I64, 1) } else { add_param(function, Function::ENTRY) };
            thread_tokens(function, root, dialect, &waits, &mut sites);
        }
    }
}

fn needs_token(inst: &Inst, waits: &SecondaryMap<Func, bool>) -> bool {
    match inst.op {
        Op::Barrier(meeting) => meeting.has_token(),
        Op::Call(callee) => waits[callee],
        _ => false,
    }
}

fn functions_that_wait(module: &Module) -> SecondaryMap<Func, bool> {
    let mut waits: SecondaryMap<Func, bool> = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (func, function) in &module.functions {
            if !waits[func] && function.insts().any(|inst| needs_token(inst, &waits)) {
                (waits[func], changed) = (true, true);
            }
        }
    }
    waits
}

fn add_param(function: &mut Function, block: Block) -> Value {
    let param = function.new_value(Type::I64);
    function.blocks[block].params.push(param);
    param
}

fn append(function: &mut Function, block: Block, op: BinaryOp, token: Value, operand: u64) -> Value {
    let (operand, result) = (function.constant(Type::I64, operand), function.new_value(Type::I64));
    function.blocks[block].insts.push(Inst::new(Op::Binary(op), &[token, operand], &[result], Loc::default()));
    result
}

/// `root` is the token of the call. `sites` counts the barriers and calls that have been given one.
fn thread_tokens(
    function: &mut Function,
    root: Value,
    dialect: Dialect,
    waits: &SecondaryMap<Func, bool>,
    sites: &mut u64,
) {
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    let mut counters: FxHashMap<Block, Value> = FxHashMap::default();
    let innermost = |counters: &FxHashMap<Block, Value>, headers: &[Block]| {
        headers.iter().rev().find_map(|header| counters.get(header).copied()).unwrap_or(root)
    };
    for found in loops.all.iter().filter(|_| dialect == Dialect::OpenCl) {
        if !found.blocks.iter().flat_map(|&block| &function.blocks[block].insts).any(|inst| needs_token(inst, waits)) {
            continue;
        }
        let outer = innermost(&counters, loops.around(found.header));
        let counter = add_param(function, found.header);
        counters.insert(found.header, counter);
        let mut sources = flow.predecessors[found.header].clone();
        sources.dedup();
        for from in sources {
            let token = if loops.contains(found.header, from) {
                append(function, from, BinaryOp::Add, counter, 1)
            } else {
                append(function, from, BinaryOp::Mul, outer, SPREAD)
            };
            let edges = function.blocks[from].exit.edges.iter_mut();
            edges.filter(|edge| edge.target == found.header).for_each(|edge| edge.args.push(token));
        }
    }
    for &block in &flow.order {
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            if needs_token(&inst, waits) {
                *sites += 1;
                let spread = append(function, block, BinaryOp::Mul, innermost(&counters, loops.around(block)), SPREAD);
                inst.args.push(append(function, block, BinaryOp::Add, spread, *sites));
            }
            function.blocks[block].insts.push(inst);
        }
    }
}
