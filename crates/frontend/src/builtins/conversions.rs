//! `convert_TYPE`, with saturation and rounding modes.

use super::Call;
use gridstep_ir::{BinaryOp, Builder, Conversion, Rounding, Type, UnaryOp, Value, Values};

/// Takes a suffix such as `_rtz` off a name.
pub(super) fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    let modes =
        [("_rte", Rounding::Nearest), ("_rtz", Rounding::Zero), ("_rtp", Rounding::Up), ("_rtn", Rounding::Down)];
    modes.iter().find_map(|&(suffix, mode)| Some((name.strip_suffix(suffix)?, Some(mode)))).unwrap_or((name, None))
}

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    let (target, rounding) = split_rounding(call.name.strip_prefix("convert_")?);
    let to_signed = !target.starts_with('u');
    call.componentwise(|operands, to| {
        let &[value] = operands else { return None };
        let nearest = rounding.unwrap_or(Rounding::Nearest);
        Some(match (builder.type_of(value).is_float(), to.is_float()) {
            (true, true) => builder.convert(Conversion::Float(nearest), value, to),
            (false, true) if call.signed => builder.convert(Conversion::SignedToFloat(nearest), value, to),
            (false, true) => builder.convert(Conversion::UnsignedToFloat(nearest), value, to),
            (true, false) => {
                let whole = match rounding {
                    None | Some(Rounding::Zero) => value,
                    Some(Rounding::Nearest) => builder.unary(UnaryOp::Rint, value),
                    Some(Rounding::Up) => builder.unary(UnaryOp::Ceil, value),
                    Some(Rounding::Down) => builder.unary(UnaryOp::Floor, value),
                };
                builder.convert(
                    if to_signed { Conversion::FloatToSigned } else { Conversion::FloatToUnsigned },
                    whole,
                    to,
                )
            }
            (false, false) if target.ends_with("_sat") => saturate(builder, value, call.signed, to, to_signed),
            (false, false) => builder.resize(value, to, call.signed),
        })
    })
}

/// The integer of type `to` that is nearest to `value`.
pub fn saturate(builder: &mut Builder, mut value: Value, signed: bool, to: Type, to_signed: bool) -> Value {
    let range = |ty: Type, signed: bool| {
        let most = i128::from(ty.ones() >> u32::from(signed));
        (if signed { !most } else { 0 }, most)
    };
    let from = builder.type_of(value);
    let ((from_least, from_most), (least, most)) = (range(from, signed), range(to, to_signed));
    if least > from_least {
        let least = builder.int(from, least as i64);
        value = builder.binary(BinaryOp::Smax, value, least);
    }
    if most < from_most {
        let most = builder.int(from, most as i64);
        value = builder.binary(if signed { BinaryOp::Smin } else { BinaryOp::Umin }, value, most);
    }
    builder.resize(value, to, signed)
}
