//! Vector loads and stores, and atomics.

use super::conversions::split_rounding;
use super::{Call, one};
use gridstep_ir::{Access, AtomicOp, Builder, Conversion, Op, Rounding, Type, Value, Values};

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    if let Some(operation) = call.name.strip_prefix("atomic_").or(call.name.strip_prefix("atom_")) {
        return atomic(builder, operation, call);
    }
    match call.args {
        _ if call.name == "prefetch" => Some(Values::new()),
        [index, base] => {
            let form = call.name.strip_prefix("vload")?;
            let (address, access) =
                locate(builder, form, base[0], index[0], *call.results.first()?, call.results.len())?;
            let loaded = builder.load(address, access);
            let widen = |&value| builder.convert(Conversion::Float(Rounding::Nearest), value, call.results[0]);
            Some(loaded.iter().map(widen).collect())
        }
        [data, index, base] => {
            let (form, rounding) = split_rounding(call.name.strip_prefix("vstore")?);
            let (address, access) = locate(builder, form, base[0], index[0], builder.type_of(data[0]), data.len())?;
            let conversion = Conversion::Float(rounding.unwrap_or(Rounding::Nearest));
            let stored: Values =
                data.iter().map(|&value| builder.convert(conversion, value, access.parts[0].1)).collect();
            builder.store(address, &stored, access);
            Some(Values::new())
        }
        _ => None,
    }
}

/// The address and shape of a `vload` or `vstore`, where `form` is the rest of its name.
fn locate(
    builder: &mut Builder,
    form: &str,
    base: Value,
    index: Value,
    ty: Type,
    count: usize,
) -> Option<(Value, Access)> {
    let count = count as u32;
    let (access, stride) = match form.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "" => (Access::packed(ty, count, ty.bytes()), count * ty.bytes()),
        "_half" => (Access::packed(Type::F16, count, 2), count * 2),
        "a_half" => (Access::packed(Type::F16, count, count.next_power_of_two() * 2), count.next_power_of_two() * 2),
        _ => return None,
    };
    Some((builder.offset(base, index, stride.into()), access))
}

fn atomic(builder: &mut Builder, operation: &str, call: &Call) -> Option<Values> {
    let (mut args, &[ty]) = (call.scalars()?, call.results) else { return None };
    let op = match (operation, call.signed) {
        ("add" | "inc", _) => AtomicOp::Add,
        ("sub" | "dec", _) => AtomicOp::Sub,
        ("and", _) => AtomicOp::And,
        ("or", _) => AtomicOp::Or,
        ("xor", _) => AtomicOp::Xor,
        ("min", true) => AtomicOp::Smin,
        ("max", true) => AtomicOp::Smax,
        ("min", false) => AtomicOp::Umin,
        ("max", false) => AtomicOp::Umax,
        ("xchg", _) => AtomicOp::Exchange,
        ("cmpxchg", _) => AtomicOp::CompareExchange,
        _ => return None,
    };
    match args.get_mut(1) {
        Some(operand) => *operand = builder.bitcast(*operand, ty.as_int()),
        None => args.push(builder.int(ty, 1)),
    }
    let old = builder.value(Op::Atomic(op), &args, ty.as_int());
    one(builder.bitcast(old, ty))
}
