//! Atomics, fences and barriers.
//!
//! Unoptimised SYCL works out their scopes and orders at run time. So each form that an operation may take gets a
//! branch, and the passes fold all but one away.

use crate::builtins::collectives::Party;
use crate::builtins::{Call, Ordering};
use gridstep_ir::{
    AtomicOp, BinaryOp, Builder, Edge, Exit, ExitKind, Op, Predicate, Reach, Spaces, Team, Type, Value, Values,
};
use rspirv::spirv::{MemorySemantics, Scope};

const RELEASING: MemorySemantics =
    MemorySemantics::RELEASE.union(MemorySemantics::ACQUIRE_RELEASE).union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const GLOBAL: MemorySemantics = MemorySemantics::CROSS_WORKGROUP_MEMORY.union(MemorySemantics::IMAGE_MEMORY);

/// A property of a scope or of semantics: whether it has any of these bits.
type Question = (Value, u32);

fn is_narrow(scope: Value) -> Question {
    (scope, !(Scope::Device as u32))
}

fn has(semantics: Value, bits: MemorySemantics) -> Question {
    (semantics, bits.bits())
}

/// Emits `body` for each combination of answers that is not ruled out by a constant.
pub(in crate::builtins) fn for_each_answer(
    b: &mut Builder,
    questions: &[Question],
    answers: &mut Vec<bool>,
    body: &impl Fn(&mut Builder, &[bool]) -> Option<Values>,
) -> Option<Values> {
    let Some(&(value, bits)) = questions.get(answers.len()) else { return body(b, answers) };
    let mut given = |b: &mut Builder, answer| {
        answers.push(answer);
        let results = for_each_answer(b, questions, answers, body);
        answers.pop();
        results
    };
    if let Some(constant) = b.function.as_constant(value) {
        return given(b, constant & u64::from(bits) != 0);
    }
    let masked = b.binary_with(BinaryOp::And, value, bits.into());
    let (holds, head) = (b.compare_with(Predicate::Ne, masked, 0.0), b.block);
    let (targets, join) = ([(); 2].map(|()| b.function.new_block(&[])), b.function.new_block(&[]));
    let edges = targets.map(|target| Edge { target, args: Values::new() }).into();
    b.function.blocks[head].exit =
        Exit { kind: ExitKind::Branch, args: Values::from_slice(&[holds]), edges, loc: b.loc };
    let mut types = None;
    for (target, answer) in targets.into_iter().zip([true, false]) {
        b.block = target;
        let results = given(b, answer);
        types = results.as_ref().map(|results| b.function.types_of(results));
        b.function.blocks[b.block].exit = Exit::jump(join, results.unwrap_or_default(), b.loc);
    }
    b.block = join;
    let results: Values = types?.into_iter().map(|ty| b.function.new_value(ty)).collect();
    b.function.blocks[join].params = results.clone();
    Some(results)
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
            for_each_answer(b, &about_spaces(scope, semantics), &mut Vec::new(), &wait)
        }
        ("MemoryBarrier", &[scope, semantics]) => {
            let questions = [&about_spaces(scope, semantics)[..], &[has(semantics, RELEASING)]].concat();
            for_each_answer(b, &questions, &mut Vec::new(), &|b, answers| {
                Some(if answers[3] { b.emit(Op::Fence(spaces(answers)), &[], &[]) } else { Values::new() })
            })
        }
        (name, &[pointer, scope, semantics, ref operands @ ..]) => {
            let name = name.strip_prefix("Atomic")?;
            for_each_answer(b, &[is_narrow(scope), has(semantics, RELEASING)], &mut Vec::new(), &|b, answers| {
                let ordering = Ordering { reach: reach(answers[0]), releases: answers[1] };
                Some(
                    atomic(b, (name, ordering), pointer, operands, call.results.first().copied())?
                        .into_iter()
                        .collect(),
                )
            })
        }
        _ => None,
    }
}

/// Gives its result, if it has one.
fn atomic(
    b: &mut Builder,
    (name, ordering): (&str, Ordering),
    pointer: Value,
    operands: &[Value],
    result: Option<Type>,
) -> Option<Option<Value>> {
    Some(Some(match (name, operands) {
        ("Load", []) => ordering.load(b, pointer, result?),
        ("Store", &[_]) | ("FlagClear", []) => {
            let value = operands.first().copied().unwrap_or_else(|| b.int(Type::I32, 0));
            ordering.store(b, pointer, value);
            return Some(None);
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
            ordering.update_by_name(b, (&operation, !name.starts_with('U')), pointer, operand)?
        }
        _ => return None,
    }))
}
