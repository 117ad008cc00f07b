//! What CUDA's headers and clang's own built-ins need, beyond the functions that OpenCL has too.

use super::atomics::reach;
use super::collectives::{Party, lanes_in_relation, operation};
use super::work_items::{ask, lane, linear};
use super::{Call, one};
use gridstep_ir::{BinaryOp, Builder, Collective, Op, Predicate, Query, Reach, Spaces, Team, Type, Value, Values};

pub const WARP_SIZE: u64 = 32;
/// For `%smid` and `%nsmid`.
const MULTIPROCESSORS: f64 = 8.0;

pub const BLOCK: Party = Party { team: Team::Group, members: None, spaces: Spaces::all(Reach::Group) };

pub fn warp(mask: Value) -> Party {
    Party { team: Team::Masked, members: Some(mask), ..BLOCK }
}

/// The threads of the block in which the predicate holds.
pub fn count_in_block(b: &mut Builder, predicate: Value) -> Value {
    let holds = b.compare_with(Predicate::Ne, predicate, 0.0);
    let vote = b.resize(holds, Type::I32, false);
    BLOCK.compute(b, Collective::Reduce(BinaryOp::Add), vote, None)
}

/// Unlike the IR's, a count past the width shifts everything out.
pub fn shift(b: &mut Builder, op: BinaryOp, value: Value, count: Value) -> Value {
    let ty = b.type_of(value);
    let fits = b.compare_with(Predicate::Ult, count, ty.bits().into());
    let count = b.resize(count, ty, false);
    let emptied = if op == BinaryOp::Ashr { calc!(b; (value Ashr -1)) } else { b.int(ty, 0) };
    let shifted = b.binary(op, value, count);
    b.select(fits, shifted, emptied)
}

/// One of PTX's, such as `tid.x`, in 64 bits.
pub fn special_register(b: &mut Builder, name: &str) -> Option<Value> {
    if let Some((register, axis)) = name.split_once('.') {
        let queries = [
            ("tid", Query::LocalId),
            ("ntid", Query::LocalSize),
            ("ctaid", Query::GroupId),
            ("nctaid", Query::GroupCount),
        ];
        let query = queries.into_iter().find(|(name, _)| *name == register).map(|(_, query)| query);
        return match query {
            Some(query) => Some(ask(b, query, "xyz".find(axis)? as i64)),
            None => lanes_in_relation(b, axis).filter(|_| register == "lanemask"),
        };
    }
    Some(match name {
        "laneid" => lane(b),
        "warpsize" | "WARP_SZ" => b.int(Type::I64, WARP_SIZE as i64),
        "warpid" => {
            let thread = linear(b, Query::LocalId, Query::LocalSize);
            b.binary_with(BinaryOp::Udiv, thread, WARP_SIZE as f64)
        }
        "nwarpid" => b.int(Type::I64, 32),
        "smid" => {
            let block = linear(b, Query::GroupId, Query::GroupCount);
            b.binary_with(BinaryOp::Urem, block, MULTIPROCESSORS)
        }
        "nsmid" => b.int(Type::I64, MULTIPROCESSORS as i64),
        "clock" | "clock64" | "globaltimer" => b.value(Op::Clock, &[], Type::I64),
        _ => lanes_in_relation(b, name.strip_prefix("lanemask_")?)?,
    })
}

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let result = match (call.name, &call.scalars()?[..]) {
        ("nvvm.barrier0" | "nvvm.barrier.cta.sync.aligned.all" | "nvvm.bar.sync", _) => return Some(BLOCK.wait(b)),
        ("warp_sync", &[mask]) => return Some(warp(mask).wait(b)),
        ("fence", &[scope]) => return Some(b.emit(Op::Fence(Spaces::all(reach(b, Some(scope)))), &[], &[])),
        ("free", &[pointer]) => return Some(b.emit(Op::Free, &[pointer], &[])),
        ("malloc", &[size]) => return one(b.value(Op::Allocate, &[size], Type::Ptr)),
        ("warp_shuffle", &[mask, value, source]) => {
            return one(warp(mask).compute(b, Collective::Shuffle, value, Some(source)));
        }
        ("block_count", &[predicate]) => count_in_block(b, predicate),
        ("warp_ballot", &[mask, predicate]) => warp(mask).ballot(b, predicate),
        ("warp_match", &[mask, value]) => warp(mask).compute(b, Collective::Match, value, None),
        ("warp_active", []) => Party::ACTIVE.present(b),
        ("space_of", &[pointer]) => b.value(Op::SpaceOf, &[pointer], Type::I32),
        ("clock", []) => b.value(Op::Clock, &[], Type::I64),
        (name, []) => special_register(b, name.strip_prefix("nvvm.read.ptx.sreg.")?)?,
        (name, &[value, mask]) => {
            let (op, _) = operation(name.strip_prefix("warp_reduce_")?, b.type_of(value), call.signed)?;
            return one(warp(mask).compute(b, Collective::Reduce(op), value, None));
        }
        _ => return None,
    };
    one(b.resize(result, *call.results.first()?, false))
}
