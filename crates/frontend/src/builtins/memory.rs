//! Vector loads and stores, and the spaces of generic pointers.

use super::conversions::split_rounding;
use super::{Call, one};
use gridstep_ir::{Access, Builder, Conversion, Op, Predicate, Rounding, Type, Value, Values};

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    match call.args {
        _ if call.name == "prefetch" => Some(Values::new()),
        [pointer] if pointer.len() == 1 && builder.type_of(pointer[0]) == Type::Ptr => {
            by_space(builder, call.name, pointer[0])
        }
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

fn by_space(builder: &mut Builder, name: &str, pointer: Value) -> Option<Values> {
    let wanted = ["__to_global", "__to_local", "__to_private", "get_fence"].iter().position(|&known| known == name)?;
    let space = builder.value(Op::SpaceOf, &[pointer], Type::I32);
    let (wanted, if_so, if_not) = match name {
        "get_fence" => (1, builder.int(Type::I32, 1), builder.int(Type::I32, 2)),
        _ => (wanted, pointer, builder.int(Type::Ptr, 0)),
    };
    let is_there = builder.compare_with(Predicate::Eq, space, wanted as f64);
    one(builder.select(is_there, if_so, if_not))
}
