//! What operations compute, on bits held in a `u64`.
//!
//! Constant folding and the engine both use these definitions. They are forced inline so that, with a constant
//! operation and type, a loop over lanes reduces to the one SIMD instruction.

mod convert;
mod math;
mod undefined;

pub use convert::{convert, from_f64, to_f64};
pub use undefined::undefined_bits;

use crate::{AtomicOp, BinaryOp, Op, Predicate, Type, UnaryOp};

/// Applies one expression at the type's own precision. Halves are computed as doubles, which rounds them exactly.
macro_rules! float {
    ($ty:expr, |$($name:ident),+| $body:expr) => {
        match $ty {
            Type::F32 => {
                $(let $name = f32::from_bits($name as u32);)+
                u64::from($body.to_bits())
            }
            ty => {
                $(let $name = to_f64(ty, $name);)+
                from_f64(ty, $body)
            }
        }
    };
}

/// The result of an arithmetic operation, or none for any other. `from` is the type of the last operand.
pub fn evaluate(op: &Op, from: Type, to: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    Some(match *op {
        Op::Unary(op) => unary(op, to, a),
        Op::Binary(op) => binary(op, to, a, b),
        Op::Fma => fma(to, a, b, c),
        Op::Compare(predicate) => u64::from(compare(predicate, from, a, b)),
        Op::Convert(conversion) => convert(conversion, from, to, a),
        Op::Select => [c, b][usize::from(a != 0)],
        Op::Taint => a,
        Op::Offset(scale) => offset(from, a, b, scale),
        _ => return None,
    })
}

#[inline(always)]
pub fn offset(index_type: Type, address: u64, index: u64, scale: i64) -> u64 {
    address.wrapping_add(index_type.signed(index).wrapping_mul(scale) as u64)
}

#[inline(always)]
pub fn unary(op: UnaryOp, ty: Type, a: u64) -> u64 {
    match op {
        UnaryOp::Popcount => u64::from(a.count_ones()),
        UnaryOp::LeadingZeros => u64::from(a.leading_zeros() - (64 - ty.bits())),
        UnaryOp::TrailingZeros => u64::from(a.trailing_zeros().min(ty.bits())),
        UnaryOp::Neg => a ^ ty.sign_bit(),
        UnaryOp::Abs => a & !ty.sign_bit(),
        UnaryOp::Sqrt => float!(ty, |a| a.sqrt()),
        UnaryOp::Floor => float!(ty, |a| a.floor()),
        UnaryOp::Ceil => float!(ty, |a| a.ceil()),
        UnaryOp::Trunc => float!(ty, |a| a.trunc()),
        UnaryOp::Rint => float!(ty, |a| a.round_ties_even()),
        UnaryOp::Round => float!(ty, |a| a.round()),
        UnaryOp::Math(function) => math::unary(function, ty, a),
    }
}

#[inline(always)]
pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    let (x, y) = (ty.signed(a), ty.signed(b));
    let count = b & u64::from(ty.bits() - 1);
    let largest = (ty.ones() >> 1) as i64;
    let bits = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Sdiv | BinaryOp::Udiv | BinaryOp::Srem | BinaryOp::Urem if b == 0 => 0,
        BinaryOp::Sdiv => x.wrapping_div(y) as u64,
        BinaryOp::Udiv => a / b,
        BinaryOp::Srem => x.wrapping_rem(y) as u64,
        BinaryOp::Urem => a % b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        // Spelled at 32 bits, which the compiler does not find for itself.
        BinaryOp::Shl if ty == Type::I32 => u64::from((a as u32).wrapping_shl(b as u32)),
        BinaryOp::Lshr if ty == Type::I32 => u64::from((a as u32).wrapping_shr(b as u32)),
        BinaryOp::Ashr if ty == Type::I32 => (a as i32).wrapping_shr(b as u32) as u64,
        BinaryOp::Shl => a << count,
        BinaryOp::Lshr => a >> count,
        BinaryOp::Ashr => (x >> count) as u64,
        BinaryOp::Smin => x.min(y) as u64,
        BinaryOp::Smax => x.max(y) as u64,
        BinaryOp::Umin => a.min(b),
        BinaryOp::Umax => a.max(b),
        BinaryOp::SmulHigh => ((i128::from(x) * i128::from(y)) >> ty.bits()) as u64,
        BinaryOp::UmulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        BinaryOp::SaddSat => x.saturating_add(y).clamp(!largest, largest) as u64,
        BinaryOp::UaddSat => a.saturating_add(b).min(ty.ones()),
        BinaryOp::SsubSat => x.saturating_sub(y).clamp(!largest, largest) as u64,
        BinaryOp::UsubSat => a.saturating_sub(b),
        BinaryOp::Fadd => float!(ty, |a, b| a + b),
        BinaryOp::Fsub => float!(ty, |a, b| a - b),
        BinaryOp::Fmul => float!(ty, |a, b| a * b),
        BinaryOp::Fdiv => float!(ty, |a, b| a / b),
        BinaryOp::Fmin => float!(ty, |a, b| if b < a || a.is_nan() { b } else { a }),
        BinaryOp::Fmax => float!(ty, |a, b| if a < b || a.is_nan() { b } else { a }),
        BinaryOp::Copysign => a & !ty.sign_bit() | b & ty.sign_bit(),
        BinaryOp::Math(function) => math::binary(function, ty, a, b),
    };
    bits & ty.ones()
}

#[inline(always)]
pub fn fma(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    float!(ty, |a, b, c| a.mul_add(b, c))
}

#[inline(always)]
pub fn compare(predicate: Predicate, ty: Type, a: u64, b: u64) -> bool {
    let (x, y) = (to_f64(ty, a), to_f64(ty, b));
    match predicate {
        Predicate::Eq => a == b,
        Predicate::Ne => a != b,
        Predicate::Slt => ty.signed(a) < ty.signed(b),
        Predicate::Sle => ty.signed(a) <= ty.signed(b),
        Predicate::Ult => a < b,
        Predicate::Ule => a <= b,
        Predicate::Feq => x == y,
        Predicate::Fne => x != y,
        Predicate::Flt => x < y,
        Predicate::Fle => x <= y,
        Predicate::Unordered => x.is_nan() | y.is_nan(),
    }
}

impl AtomicOp {
    /// The operation that combines the old value with the operand. An exchange has none.
    #[inline(always)]
    pub fn combiner(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::Smin => BinaryOp::Smin,
            Self::Smax => BinaryOp::Smax,
            Self::Umin => BinaryOp::Umin,
            Self::Umax => BinaryOp::Umax,
            Self::Fadd => BinaryOp::Fadd,
            Self::Fmin => BinaryOp::Fmin,
            Self::Fmax => BinaryOp::Fmax,
            Self::Exchange | Self::CompareExchange | Self::CountUp | Self::CountDown => return None,
        })
    }

    /// What it leaves in memory. Only a comparison has two operands, and otherwise they are the same.
    #[inline(always)]
    pub fn apply(self, ty: Type, old: u64, [first, last]: [u64; 2]) -> u64 {
        match (self, self.combiner()) {
            (_, Some(combiner)) => binary(combiner, ty, old, first),
            (Self::CompareExchange, _) if old != first => old,
            (Self::CountUp, _) => {
                if old >= first {
                    0
                } else {
                    old + 1
                }
            }
            (Self::CountDown, _) if old != 0 && old <= first => old - 1,
            _ => last,
        }
    }
}
