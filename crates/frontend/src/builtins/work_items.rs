//! Ids and sizes, synchronisation and printing.

use super::atomics::reach;
use super::collectives::Party;
use super::forms::for_each_answer;
use super::{Call, one};
use gridstep_ir::{BinaryOp, Builder, Op, Query, Reach, Spaces, Team, Type, Value, Values};

const LOCAL_FENCE: u64 = 1;
/// `CLK_GLOBAL_MEM_FENCE` and `CLK_IMAGE_MEM_FENCE`.
const GLOBAL_FENCES: u64 = 2 | 4;

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    if let ("printf", [_, arguments @ ..]) = (call.name, call.args) {
        let counts = arguments.iter().map(|argument| argument.len() as u8).collect();
        let flat: Values = call.args.iter().flatten().copied().collect();
        return Some(builder.emit(Op::Print(counts), &flat, &[Type::I32]));
    }
    match (call.name, &call.scalars()?[..]) {
        ("barrier" | "work_group_barrier" | "sub_group_barrier", &[flags, ref scope @ ..]) => {
            let team = if call.name == "sub_group_barrier" { Team::SubGroup } else { Team::Group };
            let reach = reach(builder, scope.first().copied());
            // Flags that are no constant, such as a function's parameter, get a branch for each form.
            let questions = [LOCAL_FENCE, GLOBAL_FENCES].map(|bits| (flags, bits as u32));
            for_each_answer(builder, &questions, &|builder, fenced| {
                let spaces = Spaces { local: fenced[0], global: fenced[1], reach };
                Some(Party { team, members: None, spaces }.wait(builder))
            })
        }
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            Some(builder.emit(Op::Fence(spaces(builder, flags, Reach::Device)), &[], &[]))
        }
        ("expect", &[value, _]) => one(value),
        ("__cxa_atexit", _) => one(builder.int(Type::I32, 0)),
        ("assume" | "experimental", _) => Some(Values::new()),
        ("get_work_dim", []) => {
            let count = ask(builder, Query::Dimensions, 0);
            one(builder.resize(count, Type::I32, false))
        }
        ("get_local_linear_id", []) => one(linear(builder, Query::LocalId, Query::LocalSize)),
        ("get_global_linear_id", []) => one(linear(builder, Query::GlobalId, Query::GlobalSize)),
        (name, []) => about_sub_groups(builder, name).and_then(|answer| one(builder.resize(answer, Type::I32, false))),
        (name, &[dimension]) => one(builder.value(Op::Query(query(name)?), &[dimension], Type::I64)),
        _ => None,
    }
}

fn query(name: &str) -> Option<Query> {
    Some(match name.strip_prefix("get_")? {
        "global_id" => Query::GlobalId,
        "local_id" => Query::LocalId,
        "group_id" => Query::GroupId,
        "global_size" => Query::GlobalSize,
        "local_size" => Query::LocalSize,
        "enqueued_local_size" => Query::FullLocalSize,
        "num_groups" => Query::GroupCount,
        "global_offset" => Query::GlobalOffset,
        _ => return None,
    })
}

fn about_sub_groups(b: &mut Builder, name: &str) -> Option<Value> {
    let (items, rounds_up) = match name {
        "get_sub_group_local_id" => return Some(lane(b)),
        "get_sub_group_size" => return Some(sub_group_size(b)),
        "get_max_sub_group_size" => return Some(widest_sub_group(b)),
        "get_sub_group_id" => (linear(b, Query::LocalId, Query::LocalSize), false),
        "get_num_sub_groups" => (volume(b, Query::LocalSize), true),
        "get_enqueued_num_sub_groups" => (volume(b, Query::FullLocalSize), true),
        _ => return None,
    };
    let (full, extra) = (ask(b, Query::FullSubGroupSize, 0), f64::from(u8::from(rounds_up)));
    let last = b.binary_with(BinaryOp::Sub, items, extra);
    let index = b.binary(BinaryOp::Udiv, last, full);
    Some(b.binary_with(BinaryOp::Add, index, extra))
}

/// A work-item's place in its sub-group.
pub(super) fn lane(b: &mut Builder) -> Value {
    let (item, full) = (linear(b, Query::LocalId, Query::LocalSize), ask(b, Query::FullSubGroupSize, 0));
    b.binary(BinaryOp::Urem, item, full)
}

pub(super) fn sub_group_size(b: &mut Builder) -> Value {
    let (item, lane, items) = (linear(b, Query::LocalId, Query::LocalSize), lane(b), volume(b, Query::LocalSize));
    let (first, full) = (b.binary(BinaryOp::Sub, item, lane), ask(b, Query::FullSubGroupSize, 0));
    let left = b.binary(BinaryOp::Sub, items, first);
    b.binary(BinaryOp::Umin, left, full)
}

pub(super) fn widest_sub_group(b: &mut Builder) -> Value {
    let (items, full) = (volume(b, Query::FullLocalSize), ask(b, Query::FullSubGroupSize, 0));
    b.binary(BinaryOp::Umin, items, full)
}

fn volume(b: &mut Builder, size: Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|axis| ask(b, size, axis));
    let area = b.binary(BinaryOp::Mul, x, y);
    b.binary(BinaryOp::Mul, area, z)
}

pub(super) fn ask(builder: &mut Builder, query: Query, dimension: i64) -> Value {
    let dimension = builder.int(Type::I32, dimension);
    builder.value(Op::Query(query), &[dimension], Type::I64)
}

pub(super) fn linear(builder: &mut Builder, id: Query, size: Query) -> Value {
    (0..3).rev().fold(builder.int(Type::I64, 0), |outer, dimension| {
        let (mut position, size) = (ask(builder, id, dimension), ask(builder, size, dimension));
        if id == Query::GlobalId {
            let offset = ask(builder, Query::GlobalOffset, dimension);
            position = builder.binary(BinaryOp::Sub, position, offset);
        }
        let scaled = builder.binary(BinaryOp::Mul, outer, size);
        builder.binary(BinaryOp::Add, scaled, position)
    })
}

/// Flags that are not a constant order everything, which can hide a race but not invent one.
pub(super) fn spaces(builder: &Builder, flags: Value, reach: Reach) -> Spaces {
    let flags = builder.function.as_constant(flags).unwrap_or(u64::MAX);
    Spaces { local: flags & LOCAL_FENCE != 0, global: flags & GLOBAL_FENCES != 0, reach }
}
