//! Atomics, fences and barriers.
//!
//! Unoptimised SYCL works out their scopes and orders at run time. So each form that an operation may take gets a
//! branch.

use crate::builtins::collectives::Party;
use crate::builtins::forms::{Question, for_each_answer};
use crate::builtins::{Call, Ordering, one};
use gridstep_ir::{AtomicOp, Builder, Op, Predicate, Reach, Spaces, Team, Type, Value, Values};
use rspirv::spirv::{MemorySemantics, Scope};

const RELEASING: MemorySemantics =
    MemorySemantics::RELEASE.union(MemorySemantics::ACQUIRE_RELEASE).union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const GLOBAL: MemorySemantics = MemorySemantics::CROSS_WORKGROUP_MEMORY.union(MemorySemantics::IMAGE_MEMORY);

fn is_narrow(scope: Value) -> Question {
    (scope, !(Scope::Device as u32))
}

fn has(semantics: Value, bits: MemorySemantics) -> Question {
    (semantics, bits.bits())
}

fn reach(is_narrow: bool) -> Reach {
    if is_narrow { Reach::Group } else { Reach::Device }
}

pub(super) fn team(b: &Builder, scope: Value) -> Option<Team> {
    match Scope::from_u32(b.function.as_constant(scope)? as u32)? {
        Scope::Workgroup => Some(Team::Group),
        Scope::Subgroup => Some(Team::SubGroup),
        _ => None,
    }
}

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let spaces = |answers: &[bool]| Spaces { reach: reach(answers[0]), local: answers[1], global: answers[2] };
    let about_spaces = |scope, semantics| {
        [is_narrow(scope), has(semantics, MemorySemantics::WORKGROUP_MEMORY), has(semantics, GLOBAL)]
    };
    match (call.name, &call.scalars()?[..]) {
        ("ControlBarrier", &[execution, scope, semantics]) => {
            let team = team(b, execution)?;
            let wait = |b: &mut Builder, answers: &[bool]| {
                Some(Party { team, members: None, spaces: spaces(answers) }.wait(b))
            };
            for_each_answer(b, &about_spaces(scope, semantics), &wait)
        }
        ("MemoryBarrier", &[scope, semantics]) => {
            let questions = [&about_spaces(scope, semantics)[..], &[has(semantics, RELEASING)]].concat();
            for_each_answer(b, &questions, &|b, answers| {
                Some(if answers[3] { b.emit(Op::Fence(spaces(answers)), &[], &[]) } else { Values::new() })
            })
        }
        (name, &[pointer, scope, semantics, ref operands @ ..]) => {
            let name = name.strip_prefix("Atomic")?;
            for_each_answer(b, &[is_narrow(scope), has(semantics, RELEASING)], &|b, answers| {
                let ordering = Ordering { reach: reach(answers[0]), releases: answers[1] };
                atomic(b, name, ordering, pointer, operands, call.results.first().copied())
            })
        }
        _ => None,
    }
}

fn atomic(
    b: &mut Builder,
    name: &str,
    ordering: Ordering,
    pointer: Value,
    operands: &[Value],
    result: Option<Type>,
) -> Option<Values> {
    one(match (name, operands) {
        ("Load", []) => ordering.load(b, pointer, result?),
        ("Store", &[_]) | ("FlagClear", []) => {
            let value = operands.first().copied().unwrap_or_else(|| b.int(Type::I32, 0));
            ordering.store(b, pointer, value);
            return Some(Values::new());
        }
        ("FlagTestAndSet", []) => {
            let set = b.int(Type::I32, 1);
            let old = ordering.update(b, AtomicOp::Exchange, pointer, &[set]);
            b.compare_with(Predicate::Ne, old, 0.0)
        }
        ("CompareExchange" | "CompareExchangeWeak", &[_, desired, expected]) => {
            ordering.swap(b, pointer, [expected, desired])[0]
        }
        ("IIncrement" | "IDecrement", []) => {
            let step = b.int(result?, if name == "IIncrement" { 1 } else { -1 });
            ordering.update(b, AtomicOp::Add, pointer, &[step])
        }
        (_, &[operand]) => {
            let operation = name.trim_start_matches(['I', 'U', 'F']).trim_end_matches("EXT").to_lowercase();
            let operation = operation.replace("smin", "min").replace("smax", "max");
            ordering.update_by_name(b, &operation, !name.starts_with('U'), pointer, operand)?
        }
        _ => return None,
    })
}
