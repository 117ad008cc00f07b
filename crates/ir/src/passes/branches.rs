//! Simplifies control flow.

use crate::analysis::Flow;
use crate::{Block, Check, Edge, Exit, ExitKind, Function, Op, SecondaryMap, Value};
use rustc_hash::FxHashMap;

/// Returns whether anything changed.
pub(super) fn simplify_branches(function: &mut Function) -> bool {
    resolve_known_branches(function) | skip_relays(function) | merge_chains(function) | remove_trivial_params(function)
}

fn resolve_known_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        let exit = &function.blocks[block].exit;
        if !matches!(exit.kind, ExitKind::Branch | ExitKind::Switch(_)) {
            continue;
        }
        let edge = match function.as_constant(exit.args[0]) {
            Some(value) => exit.edge_for(value),
            None if exit.edges.iter().all(|edge| *edge == exit.edges[0]) => &exit.edges[0],
            None => continue,
        };
        function.blocks[block].exit = Exit::jump(edge.target, edge.args.clone(), exit.loc);
        changed = true;
    }
    changed
}

/// Sends edges past blocks that only pass control on, such as the switch that ends a scope for `break` and `return`.
fn skip_relays(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut uses: SecondaryMap<Value, u32> = SecondaryMap::new();
    flow.order.iter().flat_map(|&block| function.blocks[block].uses()).for_each(|value| uses[value] += 1);
    // A block can be skipped only if nothing after it needs its values.
    let is_relay: FxHashMap<Block, bool> = (flow.order.iter())
        .map(|&block| {
            let data = &function.blocks[block];
            let only_checks = data.insts.iter().all(|inst| matches!(inst.op, Op::Check(_))) && data.insts.len() < 2;
            let stays_inside = |value: Value| data.uses().filter(|&used| used == value).count() as u32 == uses[value];
            let is_header = flow.predecessors[block].iter().any(|&from| flow.rank(from) >= flow.rank(block));
            (block, only_checks && !is_header && data.defined().all(stays_inside))
        })
        .collect();
    let mut changed = false;
    for &block in flow.order.iter().rev() {
        for index in 0..function.blocks[block].exit.edges.len() {
            let edge = &function.blocks[block].exit.edges[index];
            if let Some(onward) = is_relay[&edge.target].then(|| onward_edge(function, edge)).flatten() {
                function.blocks[block].exit.edges[index] = onward;
                changed = true;
            }
        }
    }
    changed
}

/// Where a relay sends control that arrives by `edge`, if that is certain.
fn onward_edge(function: &Function, edge: &Edge) -> Option<Edge> {
    let relay = &function.blocks[edge.target];
    let mut bound: FxHashMap<Value, Value> = relay.params.iter().copied().zip(edge.args.iter().copied()).collect();
    for check in &relay.insts {
        let value = *bound.get(&check.args[0])?;
        function.as_constant(value).filter(|&bits| bits != 0 || check.op == Op::Check(Check::Branch))?;
        bound.insert(check.results[0], value);
    }
    let next = match relay.exit.kind {
        ExitKind::Jump => &relay.exit.edges[0],
        ExitKind::Branch | ExitKind::Switch(_) => {
            relay.exit.edge_for(function.as_constant(*bound.get(&relay.exit.args[0])?)?)
        }
        ExitKind::Return | ExitKind::Leave | ExitKind::Trap => return None,
    };
    Some(Edge { target: next.target, args: next.args.iter().map(|arg| *bound.get(arg).unwrap_or(arg)).collect() })
}

fn merge_chains(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut replacements = FxHashMap::default();
    let mut changed = false;
    for &block in &flow.order {
        while let Exit { kind: ExitKind::Jump, edges, .. } = &function.blocks[block].exit
            && flow.predecessors[edges[0].target].len() == 1
        {
            let Edge { target, args } = edges[0].clone();
            let next = std::mem::take(&mut function.blocks[target]);
            replacements.extend(next.params.into_iter().zip(args));
            function.blocks[block].insts.extend(next.insts);
            function.blocks[block].exit = next.exit;
            changed = true;
        }
    }
    function.replace_uses(&replacements);
    changed
}

/// Replaces parameters that only ever receive one value.
fn remove_trivial_params(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut replacements: FxHashMap<Value, Value> = FxHashMap::default();
    loop {
        let before = replacements.len();
        for &block in &flow.order[1..] {
            let edges = flow.predecessors[block].iter().flat_map(|&from| &function.blocks[from].exit.edges);
            let incoming = edges.filter(|edge| edge.target == block);
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                let resolve =
                    |value| std::iter::successors(Some(value), |value| replacements.get(value).copied()).last();
                let mut sources =
                    incoming.clone().filter_map(|edge| resolve(edge.args[index])).filter(|&arg| arg != param);
                if let Some(only) = sources.next().filter(|&first| sources.all(|other| other == first)) {
                    replacements.entry(param).or_insert(only);
                }
            }
        }
        if replacements.len() == before {
            break;
        }
    }
    function.replace_uses(&replacements);
    !replacements.is_empty()
}
