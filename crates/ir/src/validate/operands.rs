//! The types that each operation takes and gives.

use crate::{
    Access, AtomicOp, BinaryOp, Collective, Conversion, Function, ImageOp, Inst, Meeting, Module, Op, Predicate, Team,
    Type, UnaryOp,
};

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
