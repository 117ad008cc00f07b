//! Which bits of a result are undefined.
//!
//! A bit is called defined only if no choice of the operands' undefined bits could change it.

use super::{binary, compare, convert};
use crate::{BinaryOp, Conversion, Op, Predicate, Type, UnaryOp};

/// The undefined bits of an arithmetic operation's result. `from` is the type of the last operand.
pub fn undefined_bits(op: &Op, from: Type, to: Type, [a, b, _]: [u64; 3], [ua, ub, uc]: [u64; 3]) -> u64 {
    let all_if = |undefined: bool| if undefined { to.ones() } else { 0 };
    match *op {
        Op::Unary(UnaryOp::Neg) => ua,
        Op::Unary(UnaryOp::Abs) => ua & !to.sign_bit(),
        Op::Binary(op) => of_binary(op, to, a, b, ua, ub) & to.ones(),
        Op::Compare(predicate) => all_if(!is_settled(predicate, from, a, b, ua, ub)),
        Op::Convert(kind @ (Conversion::Resize | Conversion::SignExtend | Conversion::Bitcast)) => {
            convert(kind, from, to, ua)
        }
        Op::Select if ua == 0 => [uc, ub][usize::from(a != 0)],
        Op::Taint => ua | all_if(ub != 0),
        _ => all_if(ua | ub | uc != 0),
    }
}

fn of_binary(op: BinaryOp, ty: Type, a: u64, b: u64, ua: u64, ub: u64) -> u64 {
    let and_above = |bits: u64| bits | bits.wrapping_neg();
    let (a_least, a_most, b_least, b_most) = (a & !ua, a | ua, b & !ub, b | ub);
    match op {
        BinaryOp::And => (ua | ub) & a_most & b_most,
        BinaryOp::Or => (ua | ub) & !a_least & !b_least,
        BinaryOp::Xor => ua | ub,
        BinaryOp::Add => ua | ub | (a_least.wrapping_add(b_least) ^ a_most.wrapping_add(b_most)),
        BinaryOp::Sub => ua | ub | (a_least.wrapping_sub(b_most) ^ a_most.wrapping_sub(b_least)),
        BinaryOp::Mul => {
            // Zeros at the bottom of one factor push the other's undefined bits up, or out.
            let shifted = |undefined: u64, other: u64| undefined.checked_shl(other.trailing_zeros()).unwrap_or(0);
            and_above(shifted(ua, b_most) | shifted(ub, a_most))
        }
        BinaryOp::Shl | BinaryOp::Lshr | BinaryOp::Ashr if ub == 0 => binary(op, ty, ua, b),
        BinaryOp::Udiv | BinaryOp::Urem if ub == 0 && b.is_power_of_two() => binary(op, ty, ua, b),
        BinaryOp::Copysign => binary(op, ty, ua, ub),
        _ if ua | ub == 0 => 0,
        _ => u64::MAX,
    }
}

/// Whether the defined bits alone decide a comparison.
fn is_settled(predicate: Predicate, ty: Type, a: u64, b: u64, ua: u64, ub: u64) -> bool {
    let sign = if matches!(predicate, Predicate::Slt | Predicate::Sle) { ty.sign_bit() } else { 0 };
    let least = |value: u64, undefined: u64| value & !undefined | undefined & sign;
    let most = |value: u64, undefined: u64| (value | undefined) & !(undefined & sign);
    match predicate {
        _ if ua | ub == 0 => true,
        Predicate::Eq | Predicate::Ne => (a ^ b) & !(ua | ub) != 0,
        Predicate::Slt | Predicate::Sle | Predicate::Ult | Predicate::Ule => {
            compare(predicate, ty, least(a, ua), most(b, ub)) == compare(predicate, ty, most(a, ua), least(b, ub))
        }
        _ => false,
    }
}
