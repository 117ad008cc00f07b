//! Checks the values that decide branches and divisions.
//!
//! The branches of a `?:`, `&&` or `||` without side effects only choose a value. They are not checked: if their
//! condition is undefined, so is the value.

use crate::analysis::Flow;
use crate::{Access, Block, Check, Function, ImageOp, Inst, Loc, Op, SecondaryMap, Slot, SlotData, Type, Value};
use rustc_hash::FxHashSet;

pub(super) fn check_decisions(function: &mut Function) {
    let flow = Flow::new(function);
    let quiet = blocks_without_effects(function);
    let mut chooses: SecondaryMap<Block, bool> = SecondaryMap::new();
    // An inner choice joins first, and so claims its own branches.
    for &join in &flow.order {
        if let Some(region) = choice_region(function, &flow, &quiet, join) {
            let claim = |block: &Block| {
                function.blocks[*block].exit.edges.len() > 1 && !std::mem::replace(&mut chooses[*block], true)
            };
            let branches: Vec<Block> = region.iter().copied().filter(claim).collect();
            taint_choice(function, region[0], &branches, join);
        }
    }
    for &block in &flow.order {
        check_divisors(function, block);
        if function.blocks[block].exit.edges.len() > 1 && !chooses[block] {
            check_branch(function, block);
        }
    }
}

fn check_branch(function: &mut Function, block: Block) {
    let data = &function.blocks[block];
    let condition = data.exit.args[0];
    // A branch's own position is its statement's. The condition's is more telling.
    let source = data.insts.iter().rfind(|inst| inst.results.contains(&condition));
    let loc = source.map(|inst| inst.loc).filter(|&loc| loc != Loc::default()).unwrap_or(data.exit.loc);
    let checked = function.new_value(function.type_of(condition));
    function.blocks[block].insts.push(Inst::new(Op::Check(Check::Branch), &[condition], &[checked], loc));
    function.blocks[block].exit.args[0] = checked;
}

fn check_divisors(function: &mut Function, block: Block) {
    for mut inst in std::mem::take(&mut function.blocks[block].insts) {
        if inst.op.divides_integers() && function.as_constant(inst.args[1]).is_none_or(|divisor| divisor == 0) {
            let checked = function.new_value(function.type_of(inst.args[1]));
            let check = Inst::new(Op::Check(Check::Divisor), &[inst.args[1]], &[checked], inst.loc);
            function.blocks[block].insts.push(check);
            inst.args[1] = checked;
        }
        function.blocks[block].insts.push(inst);
    }
}

/// Blocks that change nothing but the compiler's own temporaries.
fn blocks_without_effects(function: &Function) -> FxHashSet<Block> {
    let definitions = function.definitions();
    let is_temporary =
        |pointer| super::seeds::slot_of(&definitions, pointer).is_some_and(|slot| is_nameless(function, slot));
    let is_quiet = |inst: &Inst| match inst.op {
        Op::Load(_)
        | Op::Warn(_)
        | Op::Image(ImageOp::Read | ImageOp::Describe)
        | Op::LifetimeStart(_)
        | Op::LifetimeEnd(_) => true,
        Op::Store(_) => is_temporary(inst.args[0]),
        ref op => op.is_pure(),
    };
    function.blocks.iter().filter(|(_, data)| data.insts.iter().all(is_quiet)).map(|(block, _)| block).collect()
}

fn is_nameless(function: &Function, slot: Slot) -> bool {
    function.slots[slot].variable.is_none()
}

/// The blocks that do nothing but choose the parameters of `join`, led by the one where the choice starts.
fn choice_region(function: &Function, flow: &Flow, quiet: &FxHashSet<Block>, join: Block) -> Option<Vec<Block>> {
    let head = flow.dominator(join).filter(|_| !function.blocks[join].params.is_empty())?;
    let mut region = vec![head];
    let mut members = FxHashSet::from_iter([head, join]);
    let mut pending = vec![join];
    while let Some(block) = pending.pop() {
        for &from in &flow.predecessors[block] {
            if flow.rank(from) >= flow.rank(block) || (from != head && !quiet.contains(&from)) {
                return None;
            }
            if members.insert(from) {
                region.push(from);
                pending.push(from);
            }
        }
    }
    let mut targets = region.iter().flat_map(|&block| function.blocks[block].exit.targets());
    targets.all(|target| members.contains(&target)).then_some(region)
}

/// Makes the parameters of `join` undefined if the condition of any of the branches taken was.
fn taint_choice(function: &mut Function, head: Block, branches: &[Block], join: Block) {
    let loc = function.blocks[head].exit.loc;
    let mut prologue = Vec::new();
    let cause = match *branches {
        [] => return,
        [only] if only == head => function.blocks[head].exit.args[0],
        _ => gather_conditions(function, head, branches, &mut prologue),
    };
    for index in 0..function.blocks[join].params.len() {
        let chosen = function.blocks[join].params[index];
        let raw = function.new_value(function.type_of(chosen));
        function.blocks[join].params[index] = raw;
        prologue.push(Inst::new(Op::Taint, &[raw, cause], &[chosen], loc));
    }
    function.blocks[join].insts.splice(0..0, prologue);
}

/// Collects the definedness of several conditions in a slot, since only the first of them dominates the join.
fn gather_conditions(function: &mut Function, head: Block, branches: &[Block], prologue: &mut Vec<Inst>) -> Value {
    let loc = function.blocks[head].exit.loc;
    let slot = function.slots.push(SlotData::new(1, 1, None));
    let access = Access::scalar(Type::I8);
    let (address, zero) = (function.new_value(Type::Ptr), function.constant(Type::I8, 0));
    function.blocks[head].insts.extend([
        Inst::new(Op::LifetimeStart(slot), &[], &[], loc),
        Inst::new(Op::SlotAddress(slot), &[], &[address], loc),
        Inst::new(Op::Store(access.clone()), &[address, zero], &[], loc),
    ]);
    for &block in branches {
        let (before, after) = (function.new_value(Type::I8), function.new_value(Type::I8));
        let condition = function.blocks[block].exit.args[0];
        function.blocks[block].insts.extend([
            Inst::new(Op::Load(access.clone()), &[address], &[before], loc),
            Inst::new(Op::Taint, &[before, condition], &[after], loc),
            Inst::new(Op::Store(access.clone()), &[address, after], &[], loc),
        ]);
    }
    let cause = function.new_value(Type::I8);
    prologue.push(Inst::new(Op::Load(access), &[address], &[cause], loc));
    cause
}
