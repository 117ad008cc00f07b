//! Comparisons, selections and shuffles.

use super::{Call, one, pick};
use gridstep_ir::BinaryOp::{And, Or};
use gridstep_ir::Predicate::*;
use gridstep_ir::{Builder, Type, UnaryOp, Value, Values};

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let is_vector = call.results.len() > 1;
    match (call.name, call.args) {
        ("any" | "all", [vector]) => {
            let signs: Values = vector.iter().map(|&x| top_bit(b, x)).collect();
            let combined =
                signs.into_iter().reduce(|x, y| b.binary(if call.name == "any" { Or } else { And }, x, y))?;
            one(b.resize(combined, Type::I32, false))
        }
        ("select", [_, _, _]) => call.componentwise(|operands, _| {
            let chosen = if is_vector { top_bit(b, operands[2]) } else { b.compare_with(Ne, operands[2], 0.0) };
            Some(b.select(chosen, operands[1], operands[0]))
        }),
        ("bitselect", [_, _, _]) => call.componentwise(|operands, ty| {
            let [x, y, mask] = [0, 1, 2].map(|index| b.bitcast(operands[index], ty.as_int()));
            let inverse = b.not(mask);
            let (from_x, from_y) = (b.binary(And, x, inverse), b.binary(And, y, mask));
            let bits = b.binary(Or, from_x, from_y);
            Some(b.bitcast(bits, ty))
        }),
        ("shuffle" | "shuffle2", [sources @ .., mask]) => {
            let components: Values = sources.iter().flatten().copied().collect();
            let choose = |&index| {
                let index = b.binary_with(And, index, components.len() as f64 - 1.0);
                pick(b, &components, index)
            };
            mask.iter().map(choose).collect()
        }
        // True is 1 in a scalar, and all ones in a vector.
        _ => {
            call.componentwise(|operands, ty| test(b, call.name, operands).map(|holds| b.resize(holds, ty, is_vector)))
        }
    }
}

fn top_bit(b: &mut Builder, x: Value) -> Value {
    let bits = b.bitcast(x, b.type_of(x).as_int());
    b.compare_with(Slt, bits, 0.0)
}

pub(super) fn is_infinite(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.unary(UnaryOp::Abs, x);
    b.compare_with(Feq, magnitude, f64::INFINITY)
}

pub(super) fn test(b: &mut Builder, name: &str, operands: &[Value]) -> Option<Value> {
    Some(match (name, operands) {
        ("isequal", &[x, y]) => b.compare(Feq, x, y),
        ("isnotequal", &[x, y]) => b.compare(Fne, x, y),
        ("isless", &[x, y]) | ("isgreater", &[y, x]) => b.compare(Flt, x, y),
        ("islessequal", &[x, y]) | ("isgreaterequal", &[y, x]) => b.compare(Fle, x, y),
        ("islessgreater", &[x, y]) => {
            let (less, greater) = (b.compare(Flt, x, y), b.compare(Flt, y, x));
            b.binary(Or, less, greater)
        }
        ("isunordered", &[x, y]) => b.compare(Unordered, x, y),
        ("isordered", &[x, y]) => {
            let unordered = b.compare(Unordered, x, y);
            b.not(unordered)
        }
        ("isnan", &[x]) => b.compare(Unordered, x, x),
        ("isinf", &[x]) => is_infinite(b, x),
        ("isfinite", &[x]) => {
            let magnitude = b.unary(UnaryOp::Abs, x);
            b.compare_with(Flt, magnitude, f64::INFINITY)
        }
        ("isnormal", &[x]) => {
            let smallest = match b.type_of(x) {
                Type::F16 => 2f64.powi(-14),
                Type::F32 => f32::MIN_POSITIVE.into(),
                _ => f64::MIN_POSITIVE,
            };
            let (smallest, magnitude) = (b.like(x, smallest), b.unary(UnaryOp::Abs, x));
            let (large_enough, finite) = (b.compare(Fle, smallest, magnitude), test(b, "isfinite", &[x])?);
            b.binary(And, large_enough, finite)
        }
        ("signbit", &[x]) => top_bit(b, x),
        _ => return None,
    })
}
