//! Integers of whole bytes that the IR has no type for: `__int128`, and the storage of some bit-fields.
//!
//! They are held as the pieces that they have in memory, and computed on in 128 bits.

use crate::builtins::compare;
use gridstep_ir::{BinaryOp, Builder, Check, Conversion, Op, Predicate, Rounding, Type, UnaryOp, Value, Values};

#[derive(Clone, Copy)]
pub(super) struct Wide {
    low: Value,
    high: Value,
}

/// Joins an integer's pieces, the lowest first.
pub(super) fn join(b: &mut Builder, pieces: &[Value], signed: bool) -> Wide {
    let (mut limbs, mut start) = ([b.int(Type::I64, 0); 2], 0);
    for (index, &piece) in pieces.iter().enumerate() {
        let (bits, limb) = (b.type_of(piece).bits(), limbs[start as usize / 64]);
        let (piece, shift) =
            (b.resize(piece, Type::I64, signed && index + 1 == pieces.len()), b.int(Type::I64, start.into()));
        limbs[start as usize / 64] = calc!(b; (limb Or (piece Shl shift)));
        start += bits;
    }
    let [low, high] = limbs;
    Wide { low, high: if signed && start <= 64 { calc!(b; (low Ashr 63)) } else { high } }
}

/// Drops a float's fraction, and gives the pieces.
pub(super) fn from_float(b: &mut Builder, value: &[Value], to: &[Type]) -> Option<Values> {
    let value = *value.first().filter(|&&value| b.type_of(value).is_float())?;
    let value = b.convert(Conversion::Float(Rounding::Nearest), value, Type::F64);
    let (size, limb) = (b.unary(UnaryOp::Abs, value), b.float(Type::F64, 2f64.powi(64)));
    let limbs = calc!(b; (size Fdiv limb));
    let whole_limbs = b.unary(UnaryOp::Trunc, limbs);
    let [low, high] = [calc!(b; (size Fsub (whole_limbs Fmul limb))), whole_limbs]
        .map(|part| b.convert(Conversion::FloatToUnsigned, part, Type::I64));
    let bits = b.bitcast(value, Type::I64);
    let sign = calc!(b; (bits Ashr 63));
    Some(Wide { low, high }.with_sign(b, Wide { low: sign, high: sign }).split(b, to))
}

impl Wide {
    /// Rounds to the nearest.
    pub fn into_float(self, b: &mut Builder, signed: bool, to: Type) -> Value {
        if signed {
            let (sign, is_negative) = (self.sign(b), b.compare_with(Predicate::Slt, self.high, 0.0));
            let size = self.with_sign(b, sign).into_float(b, false, to);
            let negated = b.unary(UnaryOp::Neg, size);
            return b.select(is_negative, negated, size);
        }
        let (zeros, width) = (b.unary(UnaryOp::LeadingZeros, self.high), b.int(Type::I64, 64));
        let excess = calc!(b; (width Sub zeros));
        let top = self.shift(b, BinaryOp::Lshr, excess);
        // The bits that were shifted out still break a tie.
        let kept = top.shift(b, BinaryOp::Shl, excess).low;
        let is_inexact = b.compare(Predicate::Ne, kept, self.low);
        let sticky = b.resize(is_inexact, Type::I64, false);
        let top = b.binary(BinaryOp::Or, top.low, sticky);
        let top = b.convert(Conversion::UnsignedToFloat(Rounding::Nearest), top, to);
        let scale = calc!(b; ((excess Add 1023) Shl 52));
        let scale = b.bitcast(scale, Type::F64);
        let scale = b.convert(Conversion::Float(Rounding::Nearest), scale, to);
        calc!(b; (top Fmul scale))
    }

    pub fn split(self, b: &mut Builder, types: &[Type]) -> Values {
        let mut start = 0;
        let piece = |&ty: &Type| {
            let (limb, shift) = (if start < 64 { self.low } else { self.high }, b.int(Type::I64, start.into()));
            let piece = calc!(b; (limb Lshr shift));
            start += ty.bits();
            b.resize(piece, ty, false)
        };
        types.iter().map(piece).collect()
    }

    fn each(self, b: &mut Builder, op: BinaryOp, other: Self) -> Self {
        Self { low: b.binary(op, self.low, other.low), high: b.binary(op, self.high, other.high) }
    }

    fn select(b: &mut Builder, condition: Value, if_so: Self, if_not: Self) -> Self {
        Self { low: b.select(condition, if_so.low, if_not.low), high: b.select(condition, if_so.high, if_not.high) }
    }

    /// Adds or subtracts.
    fn sum(self, b: &mut Builder, op: BinaryOp, other: Self) -> Self {
        let Self { low, high } = self.each(b, op, other);
        let wrapped = b.compare(Predicate::Ult, if op == BinaryOp::Add { low } else { self.low }, other.low);
        let carry = b.resize(wrapped, Type::I64, false);
        Self { low, high: b.binary(op, high, carry) }
    }

    fn shift(self, b: &mut Builder, op: BinaryOp, count: Value) -> Self {
        let (Self { low, high }, zero) = (self, b.int(Type::I64, 0));
        let is_near = b.compare_with(Predicate::Ult, count, 64.0);
        let (near, far) = if op == BinaryOp::Shl {
            let moved = calc!(b; (low Shl count));
            (
                Self { low: moved, high: calc!(b; ((high Shl count) Or ((low Lshr 1) Lshr (count Xor 63)))) },
                Self { low: zero, high: moved },
            )
        } else {
            let (moved, fill) =
                (b.binary(op, high, count), if op == BinaryOp::Ashr { calc!(b; (high Ashr 63)) } else { zero });
            (
                Self { low: calc!(b; ((low Lshr count) Or ((high Shl 1) Shl (count Xor 63)))), high: moved },
                Self { low: moved, high: fill },
            )
        };
        Self::select(b, is_near, near, far)
    }

    /// The condition has LLVM's name.
    pub fn compare(self, b: &mut Builder, condition: &str, other: Self) -> Option<Value> {
        let are_level = b.compare(Predicate::Eq, self.high, other.high);
        let by_low = compare(b, &condition.replace('s', "u"), self.low, other.low)?;
        let by_high = compare(b, condition, self.high, other.high)?;
        Some(b.select(are_level, by_low, by_high))
    }

    /// All ones if it is negative.
    fn sign(self, b: &mut Builder) -> Self {
        let sign = b.binary_with(BinaryOp::Ashr, self.high, 63.0);
        Self { low: sign, high: sign }
    }

    fn with_sign(self, b: &mut Builder, sign: Self) -> Self {
        self.each(b, BinaryOp::Xor, sign).sum(b, BinaryOp::Sub, sign)
    }

    /// Gives the quotient and the remainder, by long division without signs.
    fn divide(self, b: &mut Builder, divisor: Self) -> Option<[Self; 2]> {
        let any_bits = b.binary(BinaryOp::Or, divisor.low, divisor.high);
        b.emit(Op::Check(Check::Divisor), &[any_bits], &[Type::I64]);
        let zero = b.int(Type::I64, 0);
        // The quotient's bits enter at the bottom as the dividend's leave at the top.
        let (mut quotient, mut rest) = (self, Self { low: zero, high: zero });
        for _ in 0..128 {
            let [Self { low, high }, Self { low: rest_low, high: rest_high }] = [quotient, rest];
            let doubled = Self {
                low: calc!(b; ((rest_low Shl 1) Or (high Lshr 63))),
                high: calc!(b; ((rest_high Shl 1) Or (rest_low Lshr 63))),
            };
            let (fits, reduced) = (doubled.compare(b, "uge", divisor)?, doubled.sum(b, BinaryOp::Sub, divisor));
            let bit = b.resize(fits, Type::I64, false);
            rest = Self::select(b, fits, reduced, doubled);
            quotient = Self { low: calc!(b; ((low Shl 1) Or bit)), high: calc!(b; ((high Shl 1) Or (low Lshr 63))) };
        }
        Some([quotient, rest])
    }

    pub fn binary(self, b: &mut Builder, op: BinaryOp, other: Self) -> Option<Self> {
        use BinaryOp::*;
        Some(match op {
            And | Or | Xor => self.each(b, op, other),
            Add | Sub => self.sum(b, op, other),
            Shl | Lshr | Ashr => self.shift(b, op, other.low),
            Mul => {
                let [Self { low: w, high: x }, Self { low: y, high: z }] = [self, other];
                Self { low: calc!(b; (w Mul y)), high: calc!(b; ((w UmulHigh y) Add ((w Mul z) Add (x Mul y)))) }
            }
            Udiv | Urem => self.divide(b, other)?[usize::from(op == Urem)],
            Sdiv | Srem => {
                let (own_sign, other_sign) = (self.sign(b), other.sign(b));
                let (divisor, both) = (other.with_sign(b, other_sign), own_sign.each(b, Xor, other_sign));
                let [quotient, rest] = self.with_sign(b, own_sign).divide(b, divisor)?;
                if op == Sdiv { quotient.with_sign(b, both) } else { rest.with_sign(b, own_sign) }
            }
            _ => return None,
        })
    }
}
