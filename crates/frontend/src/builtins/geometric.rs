//! Functions of whole vectors.

use super::{Call, one};
use gridstep_ir::BinaryOp::{self, *};
use gridstep_ir::{BinaryMath, Builder, Conversion, Predicate, Rounding, Type, UnaryOp, Value, Values};

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    match (call.name.trim_start_matches("fast_"), call.args) {
        ("dot", [p, q]) => one(dot(b, p, q)?),
        ("length", [p]) => one(length(b, p)?),
        ("distance", [p, q]) => {
            let difference = pairwise(b, Fsub, p, q);
            one(length(b, &difference)?)
        }
        ("normalize", [p]) => normalize(b, p),
        ("cross", [p, q]) if p.len() >= 3 && q.len() >= 3 => {
            let forward = pairwise(b, Fmul, &[p[1], p[2], p[0]], &[q[2], q[0], q[1]]);
            let backward = pairwise(b, Fmul, &[p[2], p[0], p[1]], &[q[1], q[2], q[0]]);
            let mut product = pairwise(b, Fsub, &forward, &backward);
            product.resize(p.len(), b.like(p[0], 0.0));
            Some(product)
        }
        _ => None,
    }
}

fn pairwise(b: &mut Builder, op: BinaryOp, p: &[Value], q: &[Value]) -> Values {
    p.iter().zip(q).map(|(&x, &y)| b.binary(op, x, y)).collect()
}

fn dot(b: &mut Builder, p: &[Value], q: &[Value]) -> Option<Value> {
    pairwise(b, Fmul, p, q).into_iter().reduce(|sum, product| b.binary(Fadd, sum, product))
}

fn rounded(b: &mut Builder, value: Value, to: Type) -> Value {
    b.convert(Conversion::Float(Rounding::Nearest), value, to)
}

/// The length as a double, without the overflow or underflow that squaring would bring.
fn wide_length(b: &mut Builder, p: &[Value]) -> Option<Value> {
    if b.type_of(*p.first()?) == Type::F64 {
        let first = b.unary(UnaryOp::Abs, p[0]);
        return Some(p[1..].iter().fold(first, |length, &x| b.binary(Math(BinaryMath::Hypot), length, x)));
    }
    let wide: Values = p.iter().map(|&x| rounded(b, x, Type::F64)).collect();
    let square = dot(b, &wide, &wide)?;
    Some(b.unary(UnaryOp::Sqrt, square))
}

fn length(b: &mut Builder, p: &[Value]) -> Option<Value> {
    let wide = wide_length(b, p)?;
    Some(rounded(b, wide, b.type_of(p[0])))
}

/// A zero vector stays as it is. If any component is infinite, only the infinite ones count.
fn normalize(b: &mut Builder, p: &[Value]) -> Option<Values> {
    let infinite: Values = p.iter().map(|&x| super::relational::is_infinite(b, x)).collect();
    let any_infinite = infinite.iter().copied().reduce(|any, this| b.binary(Or, any, this))?;
    let finite = p.iter().zip(infinite).map(|(&x, is_infinite)| {
        let unit = b.like(x, 1.0);
        let (unit, vanished) = (b.binary(Copysign, unit, x), b.binary_with(Fmul, x, 0.0));
        let limit = b.select(is_infinite, unit, vanished);
        b.select(any_infinite, limit, x)
    });
    let finite: Values = finite.collect();
    let (length, unit) = (wide_length(b, &finite)?, b.float(Type::F64, 1.0));
    let is_zero = b.compare_with(Predicate::Feq, length, 0.0);
    let divisor = b.select(is_zero, unit, length);
    let scaled = finite.iter().map(|&x| {
        let wide = rounded(b, x, Type::F64);
        let quotient = b.binary(Fdiv, wide, divisor);
        rounded(b, quotient, b.type_of(x))
    });
    Some(scaled.collect())
}
