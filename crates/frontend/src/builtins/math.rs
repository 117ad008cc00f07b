//! Math functions. The `native_` and `half_` forms are as exact as the others.

use super::Call;
use super::relational::{is_infinite, test};
use gridstep_ir::BinaryOp::*;
use gridstep_ir::{
    Access, BinaryMath, Builder, Conversion, Op, Predicate, Rounding, Type, UnaryMath, UnaryOp, Value, Values, eval,
};

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let name = call.name.trim_start_matches("native_").trim_start_matches("half_");
    if let [arguments, others @ .., address] = call.args
        && b.type_of(address[0]) == Type::Ptr
    {
        let pair = |(index, &x): (usize, &Value)| match (name, others) {
            ("remquo", [divisors]) => Some(remainder_and_quotient(b, x, *divisors.get(index)?)),
            (_, []) => with_second_result(b, name, x),
            _ => None,
        };
        let pairs = arguments.iter().enumerate().map(pair).collect::<Option<Vec<_>>>()?;
        let (results, stored): (Values, Values) = pairs.into_iter().unzip();
        let (ty, count) = (b.type_of(stored[0]), stored.len() as u32);
        b.store(address[0], &stored, Access::packed(ty, count, count.next_power_of_two() * ty.bytes()));
        return Some(results);
    }
    call.componentwise(|operands, _| component(b, name, operands))
}

fn component(b: &mut Builder, name: &str, operands: &[Value]) -> Option<Value> {
    let ty = b.type_of(operands[0]);
    Some(match (name, operands) {
        ("fabs", &[x]) => b.unary(UnaryOp::Abs, x),
        ("sqrt", &[x]) => b.unary(UnaryOp::Sqrt, x),
        ("floor", &[x]) => b.unary(UnaryOp::Floor, x),
        ("ceil", &[x]) => b.unary(UnaryOp::Ceil, x),
        ("trunc", &[x]) => b.unary(UnaryOp::Trunc, x),
        ("rint", &[x]) => b.unary(UnaryOp::Rint, x),
        ("round", &[x]) => b.unary(UnaryOp::Round, x),
        ("recip" | "rsqrt", &[x]) => {
            let (one, divisor) = (b.like(x, 1.0), if name == "rsqrt" { b.unary(UnaryOp::Sqrt, x) } else { x });
            b.binary(Fdiv, one, divisor)
        }
        ("ilogb", &[x]) => {
            // Saturation gives INT_MIN for zero and INT_MAX for infinity. `fmin` sends NaN with infinity.
            let exponent = b.unary(UnaryOp::Math(UnaryMath::Logb), x);
            let exponent = b.binary_with(Fmin, exponent, f64::INFINITY);
            b.convert(Conversion::FloatToSigned, exponent, Type::I32)
        }
        ("fmin", &[x, y]) => b.binary(Fmin, x, y),
        ("fmax", &[x, y]) => b.binary(Fmax, x, y),
        ("divide", &[x, y]) => b.binary(Fdiv, x, y),
        ("copysign", &[x, y]) => b.binary(Copysign, x, y),
        ("maxmag" | "minmag", &[x, y]) => {
            let (size_x, size_y) = (b.unary(UnaryOp::Abs, x), b.unary(UnaryOp::Abs, y));
            let (x_smaller, y_smaller) =
                (b.compare(Predicate::Flt, size_x, size_y), b.compare(Predicate::Flt, size_y, size_x));
            let (x_wins, y_wins, tie) =
                if name == "minmag" { (x_smaller, y_smaller, Fmin) } else { (y_smaller, x_smaller, Fmax) };
            let tied = b.binary(tie, x, y);
            let otherwise = b.select(y_wins, y, tied);
            b.select(x_wins, x, otherwise)
        }
        ("ldexp" | "pown" | "rootn", &[x, n]) => {
            // A double holds any `int` exactly.
            let x = b.convert(Conversion::Float(Rounding::Nearest), x, Type::F64);
            let n = b.convert(Conversion::SignedToFloat(Rounding::Nearest), n, Type::F64);
            let wide = b.binary(Math(name.parse().unwrap_or(BinaryMath::Pow)), x, n);
            b.convert(Conversion::Float(Rounding::Nearest), wide, ty)
        }
        ("fma", &[x, y, z]) => b.value(Op::Fma, &[x, y, z], ty),
        ("mad", &[x, y, z]) => {
            let product = b.binary(Fmul, x, y);
            b.binary(Fadd, product, z)
        }
        (_, &[x]) => b.unary(UnaryOp::Math(name.parse().ok()?), x),
        (_, &[x, y]) => b.binary(Math(name.parse().ok()?), x, y),
        _ => return None,
    })
}

/// The result of a function that also stores a value through a pointer, and that value.
fn with_second_result(b: &mut Builder, name: &str, x: Value) -> Option<(Value, Value)> {
    let ty = b.type_of(x);
    Some(match name {
        "sincos" => (component(b, "sin", &[x])?, component(b, "cos", &[x])?),
        "modf" | "fract" => {
            let whole = b.unary(if name == "modf" { UnaryOp::Trunc } else { UnaryOp::Floor }, x);
            let (zero, infinite, mut rest) = (b.like(x, 0.0), is_infinite(b, x), b.binary(Fsub, x, whole));
            if name == "fract" {
                let below_one = b.function.constant(ty, eval::from_f64(ty, 1.0) - 1);
                let rounded_up = b.compare(Predicate::Flt, below_one, rest);
                rest = b.select(rounded_up, below_one, rest);
            }
            let rest = b.select(infinite, zero, rest);
            let signed = b.binary(Copysign, rest, x);
            let is_zero = b.compare(Predicate::Feq, x, zero);
            let keeps_sign = b.binary(Or, is_zero, infinite);
            (if name == "modf" { signed } else { b.select(keeps_sign, signed, rest) }, whole)
        }
        "lgamma_r" => {
            let (whole, zero) = (b.unary(UnaryOp::Floor, x), b.like(x, 0.0));
            let parity = b.binary_with(Math(BinaryMath::Fmod), whole, 2.0);
            let (is_negative, is_whole) =
                (b.compare(Predicate::Flt, parity, zero), b.compare(Predicate::Feq, whole, x));
            let is_not_positive = b.compare(Predicate::Fle, x, zero);
            let is_pole = b.binary(And, is_whole, is_not_positive);
            let [below, none, above] = [-1, 0, 1].map(|sign| b.int(Type::I32, sign));
            let sign = b.select(is_negative, below, above);
            (component(b, "lgamma", &[x])?, b.select(is_pole, none, sign))
        }
        "frexp" => {
            let logb = b.unary(UnaryOp::Math(UnaryMath::Logb), x);
            let (is_ordinary, zero) = (test(b, "isfinite", &[logb])?, b.like(x, 0.0));
            let exponent = b.binary_with(Fadd, logb, 1.0);
            let exponent = b.select(is_ordinary, exponent, zero);
            let back = b.unary(UnaryOp::Neg, exponent);
            (b.binary(Math(BinaryMath::Ldexp), x, back), b.convert(Conversion::FloatToSigned, exponent, Type::I32))
        }
        _ => return None,
    })
}

/// The quotient has its sign and its lowest 7 bits.
fn remainder_and_quotient(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let [wide_x, wide_y] = [x, y].map(|value| b.convert(Conversion::Float(Rounding::Nearest), value, Type::F64));
    // Taking away multiples of 128 times the divisor changes neither result, and leaves a quotient that is small.
    let period = b.binary_with(Fmul, wide_y, 128.0);
    let reduced = b.binary(Math(BinaryMath::Fmod), wide_x, period);
    let rest = b.binary(Math(BinaryMath::Remainder), reduced, wide_y);
    let [ratio, excess] = [reduced, rest].map(|value| b.binary(Fdiv, value, wide_y));
    let quotient = b.binary(Fsub, ratio, excess);
    let quotient = b.unary(UnaryOp::Rint, quotient);
    let quotient = b.convert(Conversion::FloatToSigned, quotient, Type::I32);
    (b.binary(Math(BinaryMath::Remainder), x, y), b.binary_with(Srem, quotient, 128.0))
}
