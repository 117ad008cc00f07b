//! Finds what is live at each block, and numbers the registers.
//!
//! Those that live within one block come first and are reused, which keeps a wave in the cache. No other split can
//! have a value in them, so they are written without regard to the mask.

use super::lower::Draft;
use super::{Block, Exit, Rendezvous, Routine, Step, Transfer, Watching, steering};
use crate::lanes::{Head, Operand, Reg};
use gridstep_ir::Func;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Use,
    Definition,
}

/// `role` is that of the values that it moves.
fn visit_transfer(transfer: &mut Transfer, role: Role, visit: &mut impl FnMut(&mut Operand, Role)) {
    transfer.address.terms.iter_mut().for_each(|term| visit(&mut term.index, Role::Use));
    visit(&mut transfer.address.provenance, Role::Use);
    for part in &mut transfer.parts {
        [&mut part.value].into_iter().chain(&mut part.provenance).for_each(|operand| visit(operand, role));
    }
}

/// Visits a step's operands and then its results.
fn visit_step(step: &mut Step, visit: &mut impl FnMut(&mut Operand, Role)) {
    match step {
        Step::Compute(compute) => {
            compute.args.iter_mut().for_each(|arg| visit(arg, Role::Use));
            visit(&mut compute.result, Role::Definition);
        }
        Step::Copy { to, from } | Step::Move { to, from } | Step::Check { to, from, .. } => {
            visit(from, Role::Use);
            visit(to, Role::Definition);
        }
        Step::Load(transfer) => visit_transfer(transfer, Role::Definition, visit),
        Step::Store(transfer) => visit_transfer(transfer, Role::Use, visit),
        Step::Watch(watching) => match &mut **watching {
            Watching::Arrival(_) => {}
            Watching::Decision(_, value) => visit(value, Role::Use),
            Watching::Access { address, parts, .. } => {
                let used = address.terms.iter_mut().map(|term| &mut term.index).chain([&mut address.provenance]);
                used.chain(parts.iter_mut().map(|part| &mut part.value)).for_each(|operand| visit(operand, Role::Use));
            }
        },
        Step::Other(other) => {
            other.args.iter_mut().for_each(|arg| visit(arg, Role::Use));
            other.results.iter_mut().for_each(|result| visit(result, Role::Definition));
        }
    }
}

/// Visits every operand of a block in order, with the index of its step. The exit counts as the last step.
fn visit_block(block: &mut Block, mut visit: impl FnMut(usize, &mut Operand, Role)) {
    for (index, step) in block.steps.iter_mut().enumerate() {
        visit_step(step, &mut |operand, role| visit(index, operand, role));
    }
    let (uses, definitions): (&mut [Operand], &mut [Operand]) = match &mut block.exit {
        Exit::Branch { condition: only, .. } | Exit::Switch { value: only, .. } => {
            (std::slice::from_mut(only), &mut [])
        }
        Exit::Call { args, results, .. } => (args, results),
        Exit::Barrier(Rendezvous { members: only @ Some(_), .. } | Rendezvous { token: only, .. }) => {
            (only.as_mut_slice(), &mut [])
        }
        Exit::Return(values) => (values, &mut []),
        Exit::Jump(_) | Exit::Leave | Exit::Trap => (&mut [], &mut []),
    };
    uses.iter_mut().for_each(|operand| visit(block.steps.len(), operand, Role::Use));
    definitions.iter_mut().for_each(|operand| visit(block.steps.len(), operand, Role::Definition));
}

fn predecessors(blocks: &[Block]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.exit.targets(index).into_iter().for_each(|target| predecessors[target as usize].push(index));
    }
    predecessors
}

/// Fills in the live lists, and returns the registers that are needed across blocks.
fn find_live(draft: &mut Draft, is_kernel: bool) -> FxHashSet<Reg> {
    let mut defined: FxHashSet<(usize, Reg)> = FxHashSet::default();
    let mut pending: Vec<(usize, Operand)> = Vec::new();
    let mut definitions = vec![0; draft.constants.len()];
    for (index, block) in draft.blocks.iter_mut().enumerate() {
        visit_block(block, |_, operand, role| match role {
            Role::Definition => definitions[operand.reg as usize] += u32::from(defined.insert((index, operand.reg))),
            Role::Use if !defined.contains(&(index, operand.reg)) => pending.push((index, *operand)),
            Role::Use => {}
        });
    }
    // The whole wave runs a kernel's first block, once. What only that sets is the same for every split.
    let is_settled = |reg: Reg| {
        let is_set_elsewhere = definitions[reg as usize] > u32::from(defined.contains(&(0, reg)));
        let is_call_result =
            matches!(&draft.blocks[0].exit, Exit::Call { results, .. } if results.iter().any(|r| r.reg == reg));
        draft.constants[reg as usize].is_some() || (is_kernel && !is_set_elsewhere && !is_call_result)
    };
    let mut shared: FxHashSet<Reg> = pending.iter().map(|(_, operand)| operand.reg).collect();
    let settled: FxHashSet<Reg> = shared.iter().copied().filter(|&reg| is_settled(reg)).collect();
    pending.retain(|(_, operand)| !settled.contains(&operand.reg));

    let predecessors = predecessors(&draft.blocks);
    let mut seen = FxHashSet::default();
    while let Some((block, operand)) = pending.pop() {
        if seen.insert((block, operand.reg)) {
            draft.blocks[block].live.push(operand);
            let upstream = predecessors[block].iter().filter(|&&from| !defined.contains(&(from, operand.reg)));
            pending.extend(upstream.map(|&from| (from, operand)));
        }
    }
    find_moves(&mut draft.blocks, &settled);
    shared.extend(draft.params.iter().map(|param| param.reg));
    shared
}

/// Of the copies that pass values to the next block, makes moves of those whose source is not needed again.
fn find_moves(blocks: &mut [Block], settled: &FxHashSet<Reg>) {
    for index in 0..blocks.len() {
        let (Exit::Jump(target), Some(Step::Copy { .. })) = (&blocks[index].exit, blocks[index].steps.last()) else {
            continue;
        };
        let mut needed: FxHashSet<Reg> = blocks[*target as usize].live.iter().map(|operand| operand.reg).collect();
        for step in blocks[index].steps.iter_mut().rev() {
            let &mut Step::Copy { to, from } = step else { break };
            if needed.insert(from.reg) && !settled.contains(&from.reg) {
                *step = Step::Move { to, from };
            }
        }
    }
}

/// Numbers the registers that live within this block alone, reusing those that are done with.
fn number_within(block: &mut Block, shared: &FxHashSet<Reg>) -> FxHashMap<Reg, Reg> {
    let mut last_use: FxHashMap<Reg, usize> = FxHashMap::default();
    visit_block(block, |step, operand, _| {
        last_use.extend((!shared.contains(&operand.reg)).then_some((operand.reg, step)))
    });
    let mut ending: Vec<(usize, Reg)> = last_use.iter().map(|(&reg, &step)| (step, reg)).collect();
    ending.sort_by(|a, b| b.cmp(a));
    let (mut numbers, mut free, mut count) = (FxHashMap::default(), Vec::new(), 0);
    visit_block(block, |step, operand, _| {
        // A register is freed only after its last step, so that no result overwrites an operand.
        while let Some((_, reg)) = ending.pop_if(|(last, _)| *last < step) {
            free.push(numbers[&reg]);
        }
        if last_use.contains_key(&operand.reg) {
            numbers.entry(operand.reg).or_insert_with(|| {
                count += Reg::from(free.is_empty());
                free.pop().unwrap_or(count - 1)
            });
        }
    });
    numbers
}

pub(super) fn allocate(mut draft: Draft, func: Func, is_kernel: bool, is_recursive: bool) -> Routine {
    let shared = find_live(&mut draft, is_kernel);
    let loops = steering::outermost_loops(&draft.blocks).into_iter().map(|range| {
        let blocks = &draft.blocks[range.clone()];
        (steering::steering_registers(blocks), steering::sealed_registers(blocks), range)
    });
    let loops: Vec<_> = loops.collect();
    // The numbers are kept aside until all are known, since virtual and final ones would be confused.
    let numbers: Vec<_> = draft.blocks.iter_mut().map(|block| number_within(block, &shared)).collect();
    let first_shared = numbers.iter().flat_map(FxHashMap::values).max().map_or(0, |highest| highest + 1);

    let mut initial = vec![Head::default(); first_shared as usize];
    let mut shared_numbers: FxHashMap<Reg, Reg> = FxHashMap::default();
    let mut renumber = |operand: &mut Operand, within_block: Option<&Reg>| {
        operand.reg = *within_block.unwrap_or_else(|| {
            shared_numbers.entry(operand.reg).or_insert_with(|| {
                initial.push(Head { bits: draft.constants[operand.reg as usize].unwrap_or(0), ..Head::default() });
                initial.len() as Reg - 1
            })
        });
    };
    for (block, numbers) in draft.blocks.iter_mut().zip(&numbers) {
        visit_block(block, |_, operand, _| renumber(operand, numbers.get(&operand.reg)));
        block.live.iter_mut().for_each(|operand| renumber(operand, None));
    }
    draft.params.iter_mut().for_each(|operand| renumber(operand, None));
    let in_order = |registers: FxHashSet<Reg>| -> Arc<[Reg]> {
        let mut numbers: Vec<Reg> = registers.iter().filter_map(|reg| shared_numbers.get(reg).copied()).collect();
        numbers.sort_unstable();
        numbers.into()
    };
    for (steering, sealed, range) in loops {
        let registers = (Some(in_order(steering)), sealed.map(in_order));
        draft.blocks[range].iter_mut().for_each(|block| (block.steering, block.sealed) = registers.clone());
    }
    Routine { func, blocks: draft.blocks, params: draft.params, initial, first_shared, is_recursive }
}
