//! Functions of integers.

use super::Call;
use super::conversions::saturate;
use gridstep_ir::BinaryOp::{self, *};
use gridstep_ir::{Builder, Predicate, Type, UnaryOp, Value, Values};

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    call.componentwise(|operands, to| component(builder, call.name, call.signed, operands, to))
}

fn component(b: &mut Builder, name: &str, signed: bool, operands: &[Value], to: Type) -> Option<Value> {
    let by_sign = |if_signed: BinaryOp, if_unsigned: BinaryOp| if signed { if_signed } else { if_unsigned };
    let (min, max, shift_right) = (by_sign(Smin, Umin), by_sign(Smax, Umax), by_sign(Ashr, Lshr));
    Some(match (name, operands) {
        ("abs", &[x, ..]) if signed => {
            let zero = b.like(x, 0.0);
            let negated = b.binary(Sub, zero, x);
            b.binary(Smax, x, negated)
        }
        ("abs", &[x]) => x,
        ("abs_diff", &[x, y]) => {
            let (larger, smaller) = (b.binary(max, x, y), b.binary(min, x, y));
            b.binary(Sub, larger, smaller)
        }
        ("min", &[x, y]) => b.binary(min, x, y),
        ("max", &[x, y]) => b.binary(max, x, y),
        ("clamp", &[x, low, high]) => {
            let raised = b.binary(max, x, low);
            b.binary(min, raised, high)
        }
        ("add_sat", &[x, y]) => b.binary(by_sign(SaddSat, UaddSat), x, y),
        ("sub_sat", &[x, y]) => b.binary(by_sign(SsubSat, UsubSat), x, y),
        ("hadd" | "rhadd", &[x, y]) => {
            let differing = b.binary(Xor, x, y);
            let half = b.binary_with(shift_right, differing, 1.0);
            let (combine, adjust) = if name == "hadd" { (And, Add) } else { (Or, Sub) };
            let shared = b.binary(combine, x, y);
            b.binary(adjust, shared, half)
        }
        ("clz", &[x, ..]) => b.unary(UnaryOp::LeadingZeros, x),
        ("ctz", &[x, ..]) => b.unary(UnaryOp::TrailingZeros, x),
        ("popcount", &[x]) => b.unary(UnaryOp::Popcount, x),
        ("mul_hi", &[x, y]) => b.binary(by_sign(SmulHigh, UmulHigh), x, y),
        ("mul24", &[x, y]) => b.binary(Mul, x, y),
        ("mad_hi" | "mad24", &[x, y, z]) => {
            let product = b.binary(if name == "mad24" { Mul } else { by_sign(SmulHigh, UmulHigh) }, x, y);
            b.binary(Add, product, z)
        }
        ("mad_sat", &[x, y, z]) if to == Type::I64 => mad_sat_64(b, signed, x, y, z),
        ("mad_sat", &[x, y, z]) => {
            let [x, y, z] = [x, y, z].map(|value| b.resize(value, Type::I64, signed));
            let product = b.binary(Mul, x, y);
            let sum = b.binary(Add, product, z);
            saturate(b, sum, signed, to, signed)
        }
        ("rotate", &[x, count]) => {
            let zero = b.like(x, 0.0);
            let back = b.binary(Sub, zero, count);
            let (high, low) = (b.binary(Shl, x, count), b.binary(Lshr, x, back));
            b.binary(Or, high, low)
        }
        ("upsample", &[high, low]) => {
            let [high, low] = [high, low].map(|half| b.resize(half, to, false));
            let high = b.binary_with(Shl, high, (to.bits() / 2).into());
            b.binary(Or, high, low)
        }
        ("nan", &[code]) => {
            let quiet = b.float(to, f64::NAN);
            let quiet = b.bitcast(quiet, to.as_int());
            let code = b.resize(code, to.as_int(), false);
            let bits = b.binary(Or, quiet, code);
            b.bitcast(bits, to)
        }
        _ => return None,
    })
}

/// Works on the two halves of the 128-bit sum.
fn mad_sat_64(b: &mut Builder, signed: bool, x: Value, y: Value, z: Value) -> Value {
    let extension =
        |b: &mut Builder, low: Value| if signed { b.binary_with(Ashr, low, 63.0) } else { b.like(low, 0.0) };
    let (product, high) = (b.binary(Mul, x, y), b.binary(if signed { SmulHigh } else { UmulHigh }, x, y));
    let low = b.binary(Add, product, z);
    let carried = b.compare(Predicate::Ult, low, product);
    let (carry, z_high) = (b.resize(carried, Type::I64, false), extension(b, z));
    let high = b.binary(Add, high, carry);
    let high = b.binary(Add, high, z_high);
    let (expected, sign) = (extension(b, low), extension(b, high));
    let largest = b.int(Type::I64, if signed { i64::MAX } else { -1 });
    let (fits, limit) = (b.compare(Predicate::Eq, high, expected), b.binary(Xor, sign, largest));
    b.select(fits, low, limit)
}
