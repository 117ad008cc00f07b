//! The common functions, on floats.

use super::Call;
use gridstep_ir::BinaryOp::*;
use gridstep_ir::{Builder, Predicate, UnaryOp, Value, Values};

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    call.componentwise(|operands, _| component(builder, call.name, operands))
}

fn component(b: &mut Builder, name: &str, operands: &[Value]) -> Option<Value> {
    let (zero, one) = (b.like(operands[0], 0.0), b.like(operands[0], 1.0));
    Some(match (name, operands) {
        ("min", &[x, y]) => b.binary(Fmin, x, y),
        ("max", &[x, y]) => b.binary(Fmax, x, y),
        ("clamp", &[x, low, high]) => {
            let raised = b.binary(Fmax, x, low);
            b.binary(Fmin, raised, high)
        }
        ("degrees", &[x]) => b.binary_with(Fmul, x, 1f64.to_degrees()),
        ("radians", &[x]) => b.binary_with(Fmul, x, 1f64.to_radians()),
        ("mix", &[x, y, share]) => {
            let span = b.binary(Fsub, y, x);
            let step = b.binary(Fmul, span, share);
            b.binary(Fadd, x, step)
        }
        ("step", &[edge, x]) => {
            let below = b.compare(Predicate::Flt, x, edge);
            b.select(below, zero, one)
        }
        ("smoothstep", &[low, high, x]) => {
            let (from_low, span) = (b.binary(Fsub, x, low), b.binary(Fsub, high, low));
            let share = b.binary(Fdiv, from_low, span);
            let t = component(b, "clamp", &[share, zero, one])?;
            let (square, falling) = (b.binary(Fmul, t, t), b.binary_with(Fmul, t, -2.0));
            let factor = b.binary_with(Fadd, falling, 3.0);
            b.binary(Fmul, square, factor)
        }
        ("sign", &[x]) => {
            let magnitude = b.unary(UnaryOp::Abs, x);
            let (is_nonzero, is_zero) =
                (b.compare(Predicate::Flt, zero, magnitude), b.compare(Predicate::Feq, x, zero));
            let (unit, zero_or_nan) = (b.binary(Copysign, one, x), b.select(is_zero, x, zero));
            b.select(is_nonzero, unit, zero_or_nan)
        }
        _ => return None,
    })
}
