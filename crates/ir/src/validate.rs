//! Checks a module once, so that everything after may index freely.
//!
//! The rules:
//! - Every index names an entity that exists.
//! - A value is defined once, and its definition dominates its uses.
//! - Operands and results have the types that their operation asks for, and edges those of their target's parameters.
//! - The parts of an access rise, do not overlap and lie within its size. Alignments are powers of two.
//! - No variable is larger than 1 TiB. No source type is made of itself, except through a struct.
//! - A kernel's parameters account for those of its function, which returns nothing.

use crate::analysis::Flow;
use crate::debug::{Position, ScopeData, SourceType, TypeData};
use crate::{
    Access, AtomicOp, BinaryOp, Block, Collective, Conversion, DebugInfo, EntityRef, ExitKind, Function, ImageOp, Inst,
    Kernel, Meeting, Module, Op, ParameterKind, Predicate, SecondaryMap, Team, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

#[derive(Debug, thiserror::Error)]
#[error("invalid IR in {place}: {rule}")]
pub struct Invalid {
    pub place: String,
    pub rule: String,
}

/// Far more than any memory, and little enough for sums of sizes not to overflow.
const LARGEST_VARIABLE: u64 = 1 << 40;

type Checked = Result<(), String>;

fn require(holds: bool, rule: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(rule()) }
}

pub fn validate(module: &Module) -> Result<(), Invalid> {
    let within = |place: &str, result: Checked| result.map_err(|rule| Invalid { place: place.into(), rule });
    within("the debug info", check_debug(&module.debug))?;
    for (global, data) in &module.globals {
        within(&data.symbol, check_size(data.size))?;
        let fits = data.initial.len() as u64 <= data.size
            && data.align.is_power_of_two()
            && data.variable.is_none_or(|variable| module.debug.variables.is_valid(variable))
            && data
                .relocations
                .iter()
                .all(|at| module.globals.is_valid(at.target) && at.offset.saturating_add(8) <= data.size);
        within(&global.to_string(), require(fits, || "its contents do not fit it".into()))?;
    }
    for function in module.functions.values() {
        within(&function.name, require(!function.blocks.is_empty(), || "it has no entry block".into()))?;
    }
    for function in module.functions.values() {
        within(&function.name, check_blocks(module, function).and_then(|()| check_dominance(function)))?;
    }
    module.kernels.iter().try_for_each(|kernel| within(&kernel.name, check_kernel(module, kernel)))
}

fn check_debug(debug: &DebugInfo) -> Checked {
    let position = |at: &Position| debug.files.is_valid(at.file);
    let ty = |ty: &SourceType| debug.types.is_valid(*ty);
    let scope = |scope| debug.scopes.is_valid(scope);
    let types = debug.types.values().all(|data| match data {
        TypeData::Pointer { to: of, .. } | TypeData::Typedef { of, .. } | TypeData::Qualified { of, .. } => {
            of.iter().all(ty)
        }
        TypeData::Array { of, .. } | TypeData::Vector { of, .. } => ty(of),
        TypeData::Record { fields, .. } => fields.iter().all(|field| ty(&field.ty)),
        TypeData::Basic { .. } | TypeData::Enum { .. } | TypeData::Opaque { .. } => true,
    });
    let scopes = debug.scopes.iter().all(|(own, data)| match data {
        ScopeData::Function { at, returns, .. } => position(at) && returns.iter().all(ty),
        ScopeData::Block { parent, at } => position(at) && *parent < own,
    });
    let variables =
        debug.variables.values().all(|v| position(&v.at) && v.scope.is_none_or(scope) && v.ty.iter().all(ty));
    let locations = (debug.locations.iter())
        .all(|(own, l)| position(&l.at) && l.scope.is_none_or(scope) && l.inlined_at.is_none_or(|outer| outer < own));
    require(types && scopes && variables && locations, || "an entry refers to one that does not exist".into())?;
    require(!has_type_cycle(debug), || "a type is made of itself".into())
}

fn has_type_cycle(debug: &DebugInfo) -> bool {
    let inner = |&ty: &SourceType| match debug.types[ty] {
        TypeData::Pointer { to: of, .. } | TypeData::Typedef { of, .. } | TypeData::Qualified { of, .. } => of,
        TypeData::Array { of, .. } | TypeData::Vector { of, .. } => Some(of),
        _ => None,
    };
    let mut reached_from: SecondaryMap<SourceType, Option<SourceType>> = SecondaryMap::new();
    debug.types.keys().any(|start| {
        std::iter::successors(Some(start), inner).find_map(|ty| reached_from[ty].replace(start)) == Some(start)
    })
}

fn check_size(size: u64) -> Checked {
    require(size <= LARGEST_VARIABLE, || format!("a variable has {size} bytes, and the limit is 1 TiB"))
}

fn check_kernel(module: &Module, kernel: &Kernel) -> Checked {
    let function = module.functions.get(kernel.function).ok_or("its function does not exist")?;
    let counts = kernel.parameters.iter().map(|parameter| match parameter.kind {
        ParameterKind::Value { count, .. } => count as usize,
        _ => 1,
    });
    let matches = counts.sum::<usize>() == function.params().len() && function.returns.is_empty();
    require(matches, || "its parameters do not match its function".into())
}

fn check_blocks(module: &Module, function: &Function) -> Checked {
    require(function.scope.is_none_or(|scope| module.debug.scopes.is_valid(scope)), || {
        "its scope does not exist".into()
    })?;
    for (slot, data) in &function.slots {
        check_size(data.size)?;
        let named = data.variable.is_none_or(|variable| module.debug.variables.is_valid(variable));
        require(named && data.align.is_power_of_two(), || format!("{slot} is malformed"))?;
    }
    for (block, data) in &function.blocks {
        let defined = data.params.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)).copied();
        let exists = data.uses().chain(defined).all(|value| value.index() < function.value_count())
            && data
                .insts
                .iter()
                .map(|inst| inst.loc)
                .chain([data.exit.loc])
                .all(|loc| module.debug.locations.is_valid(loc))
            && data.exit.targets().all(|target| function.blocks.is_valid(target) && target != Function::ENTRY);
        require(exists, || format!("{block} names a value, location or target that it cannot"))?;
    }
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            require(inst.is_well_typed(module, function), || {
                let (args, results) = (function.types_of(&inst.args), function.types_of(&inst.results));
                format!("in {block}, {:?} cannot take {args:?} and give {results:?}", inst.op)
            })?;
        }
        let (args, edges) = (function.types_of(&data.exit.args), data.exit.edges.len());
        let shaped = match &data.exit.kind {
            ExitKind::Jump => args.is_empty() && edges == 1,
            ExitKind::Branch => args == [Type::Bool] && edges == 2,
            ExitKind::Switch(cases) => matches!(args[..], [ty] if ty.is_int()) && edges == cases.len() + 1,
            ExitKind::Return => args == function.returns && edges == 0,
            ExitKind::Leave | ExitKind::Trap => args.is_empty() && edges == 0,
        };
        let passes_params = (data.exit.edges.iter())
            .all(|edge| function.types_of(&edge.args) == function.types_of(&function.blocks[edge.target].params));
        require(shaped && passes_params, || format!("the exit of {block} has the wrong operands"))?;
    }
    Ok(())
}

impl Inst {
    /// Whether its operands and results are those that its operation asks for.
    pub fn is_well_typed(&self, module: &Module, function: &Function) -> bool {
        is_well_typed(module, function, &self.op, &function.types_of(&self.args), &function.types_of(&self.results))
    }
}

fn is_well_typed(module: &Module, function: &Function, op: &Op, args: &[Type], results: &[Type]) -> bool {
    use Type::{Bool, I8, I32, I64, Ptr};
    let numeric = |ty: Type, float: bool| if float { ty.is_float() } else { ty.is_int() };
    match (op, args, results) {
        (Op::Unary(op), &[a], &[r]) => {
            a == r && numeric(a, !matches!(op, UnaryOp::Popcount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros))
        }
        (Op::Binary(op), &[a, b], &[r]) => {
            use BinaryOp::{Copysign, Fadd, Fdiv, Fmax, Fmin, Fmul, Fsub, Math};
            a == b && a == r && numeric(a, matches!(op, Fadd | Fsub | Fmul | Fdiv | Fmin | Fmax | Copysign | Math(_)))
        }
        (Op::Fma, &[a, b, c], &[r]) => [a, b, c] == [r; 3] && r.is_float(),
        (Op::Compare(predicate), &[a, b], [Bool]) => {
            use Predicate::{Feq, Fle, Flt, Fne, Unordered};
            a == b && a.is_float() == matches!(predicate, Feq | Fne | Flt | Fle | Unordered)
        }
        (Op::Convert(conversion), &[a], &[r]) => match conversion {
            Conversion::Resize | Conversion::SignExtend => a.is_int() && r.is_int(),
            Conversion::Bitcast => a.bits() == r.bits(),
            Conversion::FloatToSigned | Conversion::FloatToUnsigned => a.is_float() && r.is_int(),
            Conversion::SignedToFloat(_) | Conversion::UnsignedToFloat(_) => a.is_int() && r.is_float(),
            Conversion::Float(_) => a.is_float() && r.is_float(),
        },
        (Op::Select, &[Bool, a, b], &[r]) => a == r && b == r,
        (Op::Taint, &[a, _], &[r]) => a == r,
        (Op::Check(_), &[a], &[r]) => a == r && a.is_int(),
        (Op::Undefined(variable), [], [_]) => variable.is_none_or(|variable| module.debug.variables.is_valid(variable)),
        (Op::SlotAddress(slot), [], [Ptr]) | (Op::LifetimeStart(slot) | Op::LifetimeEnd(slot), [], []) => {
            function.slots.is_valid(*slot)
        }
        (Op::GlobalAddress(global), [], [Ptr]) => module.globals.is_valid(*global),
        (Op::Load(access), [Ptr], parts) | (Op::Store(access), [Ptr, parts @ ..], []) => is_access_to(access, parts),
        (Op::Copy(align), [Ptr, Ptr, I64], []) => align.is_power_of_two(),
        (Op::Atomic(op, _), [Ptr, operands @ ..], [] | [_]) => {
            operands.len() == 1 + usize::from(*op == AtomicOp::CompareExchange)
                && operands[0] != Bool
                && numeric(operands[0], matches!(op, AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax))
                && operands.iter().chain(results).all(|&ty| ty == operands[0])
        }
        (Op::Image(ImageOp::Read), &[Ptr, I32, x, y, z], colour) => is_vector(&[x, y, z], 3) && is_vector(colour, 4),
        (Op::Image(ImageOp::Write(_)), [Ptr, I32, I32, I32, colour @ ..], []) => is_vector(colour, 4),
        (Op::Barrier(meeting), _, _) => is_meeting(meeting, args, results),
        (Op::Call(callee), _, _) => (module.functions.get(*callee))
            .is_some_and(|callee| callee.types_of(callee.params()) == args && callee.returns == results),
        (Op::Print(counts), [Ptr, rest @ ..], [I32]) => {
            counts.iter().map(|&n| usize::from(n)).sum::<usize>() == rest.len()
        }
        (Op::Query(_), [I32], [I64])
        | (Op::Offset(_), [Ptr, I32 | I64], [Ptr])
        | (Op::Narrow(_) | Op::Enclose(_), [Ptr], [Ptr])
        | (Op::Fill, [Ptr, I8, I64], [])
        | (Op::GroupCopy(_), [Ptr, Ptr, I64, I64, I64, I64], [I64])
        | (Op::WaitForCopies, [Ptr, I32], [])
        | (Op::Image(ImageOp::Describe), [Ptr], [I32, I32, I32, I32, I32, I32])
        | (Op::Warn(_) | Op::Claim(_), [Bool], [])
        | (Op::Fence(_), [], [])
        | (Op::SpaceOf, [Ptr], [I32])
        | (Op::Allocate, [I64], [Ptr])
        | (Op::Free, [Ptr], [])
        | (Op::Clock, [], [I64])
        | (Op::Unsupported(_), [], _) => true,
        _ => false,
    }
}

fn is_meeting(meeting: &Meeting, args: &[Type], results: &[Type]) -> bool {
    let Some((args, token)) = args.split_at_checked(meeting.operand_count()) else { return false };
    let (members, operands) = args.split_at(usize::from(meeting.team == Team::Masked));
    let computes = match (meeting.collective, operands, results) {
        (None, _, []) | (Some(Collective::Ballot), [Type::Bool, _], [Type::I64]) => true,
        (Some(Collective::Match), _, [Type::I64]) => true,
        (Some(Collective::Ballot | Collective::Match), ..) => false,
        (Some(_), [value, _], [result]) => value == result,
        _ => false,
    };
    let needs_one_mask = matches!(meeting.collective, Some(Collective::Ballot | Collective::Match));
    computes
        && !args.contains(&Type::Ptr)
        && members.iter().all(|ty| ty.is_int())
        && !(needs_one_mask && meeting.team == Team::Group)
        && (token.is_empty() || (meeting.has_token() && token == [Type::I64]))
}

fn is_vector(types: &[Type], count: usize) -> bool {
    types == vec![Type::I32; count] || types == vec![Type::F32; count]
}

fn is_access_to(access: &Access, types: &[Type]) -> bool {
    let starts = access.parts.iter().skip(1).map(|&(offset, _)| offset).chain([access.size]);
    access.align.is_power_of_two()
        && !types.is_empty()
        && !types.contains(&Type::Bool)
        && access.parts.iter().map(|(_, ty)| ty).eq(types)
        && access.parts.iter().zip(starts).all(|(&(offset, ty), next)| offset.saturating_add(ty.bytes()) <= next)
}

fn check_dominance(function: &Function) -> Checked {
    let flow = Flow::new(function);
    let mut homes: FxHashMap<Value, Block> = FxHashMap::default();
    // In this order a definition is met before every use that it dominates.
    for &block in &flow.order {
        let data = &function.blocks[block];
        let mut visit = |used: &[Value], defined: &[Value]| {
            for &value in used.iter().filter(|&&value| function.as_constant(value).is_none()) {
                let dominated = homes.get(&value).is_some_and(|&home| flow.dominates(home, block));
                require(dominated, || format!("{value} is used in {block} before it is defined"))?;
            }
            defined.iter().try_for_each(|&value| {
                let is_new = function.as_constant(value).is_none() && homes.insert(value, block).is_none();
                require(is_new, || format!("{value} is defined twice"))
            })
        };
        visit(&[], &data.params)?;
        data.insts.iter().try_for_each(|inst| visit(&inst.args, &inst.results))?;
        visit(&data.exit.args, &[])?;
        data.exit.edges.iter().try_for_each(|edge| visit(&edge.args, &[]))?;
    }
    Ok(())
}
