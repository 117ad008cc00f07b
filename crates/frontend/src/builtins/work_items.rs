//! Ids and sizes, synchronisation and printing.

use super::{Call, one};
use gridstep_ir::{BinaryOp, Builder, Op, Query, Spaces, Type, Value, Values};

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
        ("barrier" | "work_group_barrier", &[flags, ..]) => {
            Some(builder.emit(Op::Barrier(spaces(builder, flags)), &[], &[]))
        }
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            Some(builder.emit(Op::Fence(spaces(builder, flags)), &[], &[]))
        }
        ("expect", &[value, _]) => one(value),
        ("assume", _) => Some(Values::new()),
        ("get_work_dim", []) => {
            let count = ask(builder, Query::Dimensions, 0);
            one(builder.resize(count, Type::I32, false))
        }
        ("get_local_linear_id", []) => one(linear(builder, Query::LocalId, Query::LocalSize)),
        ("get_global_linear_id", []) => one(linear(builder, Query::GlobalId, Query::GlobalSize)),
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
        "local_size" | "enqueued_local_size" => Query::LocalSize,
        "num_groups" => Query::GroupCount,
        "global_offset" => Query::GlobalOffset,
        _ => return None,
    })
}

fn ask(builder: &mut Builder, query: Query, dimension: i64) -> Value {
    let dimension = builder.int(Type::I32, dimension);
    builder.value(Op::Query(query), &[dimension], Type::I64)
}

fn linear(builder: &mut Builder, id: Query, size: Query) -> Value {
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
fn spaces(builder: &Builder, flags: Value) -> Spaces {
    let flags = builder.function.as_constant(flags).unwrap_or(u64::MAX);
    Spaces { local: flags & LOCAL_FENCE != 0, global: flags & GLOBAL_FENCES != 0 }
}
