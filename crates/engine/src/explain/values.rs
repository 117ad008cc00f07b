//! The values of variables, as a report shows them.

use crate::code::SlotPlace;
use crate::memory::Window;
use gridstep_ir::debug::{Encoding, Field, SourceType, TypeData};
use gridstep_ir::{DebugInfo, Loc, Type, eval};
use gridstep_report::identifiers;
use gridstep_report::words::coordinates;

const MOST_VARIABLES: usize = 8;
const MOST_FIELDS: usize = 4;

/// Takes an offset and a size, and gives the bits there and which of them are undefined. The offset may be any
/// number, since an indirect variable lies wherever its pointer leads.
pub(crate) trait Reader: Fn(u64, u32) -> (u64, u64) {}
impl<F: Fn(u64, u32) -> (u64, u64)> Reader for F {}

/// Those that the line names, are in scope, and hold a value that is short to write.
pub(crate) fn variables_on_line(
    debug: &DebugInfo,
    loc: Loc,
    slots: impl Iterator<Item = SlotPlace>,
    read: impl Reader,
) -> Vec<(String, String)> {
    let at = debug.position(loc);
    let slots: Vec<_> = slots.filter_map(|slot| Some((slot.offset, &debug.variables[slot.variable?]))).collect();
    let mut values: Vec<(String, String)> = Vec::new();
    for name in identifiers(debug.line_text(at).unwrap_or_default()) {
        let in_scope = |scope| {
            slots.iter().find(|(_, variable)| {
                variable.scope == Some(scope) && variable.name == name && variable.at.line <= at.line
            })
        };
        let Some(&(mut offset, variable)) = debug.scopes_around(loc).find_map(in_scope) else { continue };
        if variable.indirect {
            let (address, undefined) = read(offset, 8);
            let Some(held) = Window::Private.offset_of(address).filter(|_| undefined == 0) else { continue };
            offset = held;
        }
        let show = |ty| match super::spirv::coordinate_words(debug, ty) {
            Some(words) => Some(coordinates(&Vec::from_iter(words.map(|word| read(offset + 8 * word, 8).0)))),
            None => show(debug, ty, offset, &read),
        };
        if values.len() < MOST_VARIABLES && values.iter().all(|(known, _)| known != name) {
            values.extend(variable.ty.and_then(show).map(|value| (name.to_owned(), value)));
        }
    }
    values
}

fn show(debug: &DebugInfo, ty: SourceType, offset: u64, read: &impl Reader) -> Option<String> {
    match debug.underlying(ty)? {
        data @ (&TypeData::Basic { size, .. } | &TypeData::Enum { size, .. }) if matches!(size, 1 | 2 | 4 | 8) => {
            let (bits, 0) = read(offset, size as u32) else { return None };
            scalar(data, bits)
        }
        &TypeData::Vector { of, count, .. } => {
            let stride = debug.size_of(of)?;
            list((0..count).map(|index| show(debug, of, offset + index * stride, read)).collect(), ["(", ")"])
        }
        TypeData::Record { fields, union: false, .. } if fields.len() <= MOST_FIELDS => {
            let shown = |field: &Field| {
                let start = offset + field.bit_offset / 8;
                let value = match is_bit_field(debug, field) {
                    true => bit_field(debug, field, start, read),
                    false => show(debug, field.ty, start, read),
                };
                Some(format!("{} = {}", field.name, value?))
            };
            list(fields.iter().map(shown).collect(), ["{", "}"])
        }
        _ => None,
    }
}

fn scalar(data: &TypeData, bits: u64) -> Option<String> {
    match data {
        &TypeData::Basic { size, encoding, .. } => number(bits, size, encoding),
        TypeData::Enum { size, values, .. } => {
            let value = Type::int_with_bits(8 * *size as u32)?.signed(bits);
            Some(values.iter().find(|(_, known)| *known == value).map_or(value.to_string(), |(name, _)| name.clone()))
        }
        _ => None,
    }
}

pub(super) fn is_bit_field(debug: &DebugInfo, field: &Field) -> bool {
    let is_narrow = debug.size_of(field.ty).is_some_and(|size| field.bit_size < 8 * size);
    field.bit_size != 0 && (is_narrow || !field.bit_offset.is_multiple_of(8))
}

/// `start` is the offset of the byte that holds its lowest bit.
fn bit_field(debug: &DebugInfo, field: &Field, start: u64, read: &impl Reader) -> Option<String> {
    let (data, spare_bits) = (debug.underlying(field.ty)?, 64u64.checked_sub(field.bit_size)?);
    let mut bits = 0;
    for index in 0..field.bit_size {
        let place = field.bit_offset % 8 + index;
        let (byte, undefined) = read(start + place / 8, 1);
        if undefined >> (place % 8) & 1 != 0 {
            return None;
        }
        bits |= (byte >> (place % 8) & 1) << index;
    }
    let is_signed = match data {
        TypeData::Enum { values, .. } => values.iter().any(|&(_, value)| value < 0),
        _ => matches!(data, TypeData::Basic { encoding: Encoding::Signed, .. }),
    };
    scalar(data, if is_signed { ((bits << spare_bits) as i64 >> spare_bits) as u64 } else { bits })
}

fn list(parts: Vec<Option<String>>, [open, close]: [&str; 2]) -> Option<String> {
    let shown: Vec<&str> = parts.iter().map(|part| part.as_deref().unwrap_or("…")).collect();
    parts.iter().any(Option::is_some).then(|| format!("{open}{}{close}", shown.join(", ")))
}

pub(super) fn number(bits: u64, size: u64, encoding: Encoding) -> Option<String> {
    let float = |text: String| text.strip_suffix(".0").unwrap_or(&text).to_owned();
    Some(match (encoding, size) {
        (Encoding::Bool, _) => (bits != 0).to_string(),
        (Encoding::Unsigned, _) => bits.to_string(),
        (Encoding::Signed, _) => Type::int_with_bits(8 * size as u32)?.signed(bits).to_string(),
        (Encoding::Float, 8) => float(format!("{:?}", f64::from_bits(bits))),
        (Encoding::Float, _) => {
            float(format!("{:?}", eval::to_f64(if size == 2 { Type::F16 } else { Type::F32 }, bits) as f32))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows a `struct { unsigned a : 3; int b : 7; int c : 22; }`.
    fn flags(bits: u64, undefined: u64) -> Option<String> {
        let mut debug = DebugInfo::default();
        let [unsigned, int] = [Encoding::Unsigned, Encoding::Signed]
            .map(|encoding| debug.types.push(TypeData::Basic { name: String::new(), size: 4, encoding }));
        let fields = [("a", unsigned, 0, 3), ("b", int, 3, 7), ("c", int, 10, 22)]
            .map(|(name, ty, bit_offset, bit_size)| Field { name: name.into(), ty, bit_offset, bit_size });
        let ty =
            debug.types.push(TypeData::Record { name: String::new(), size: 4, union: false, fields: fields.into() });
        show(&debug, ty, 0, &|offset: u64, size: u32| {
            assert!(offset + u64::from(size) <= 4, "a read went past the struct");
            let part = |word: u64| word >> (8 * offset) & u64::MAX >> (64 - 8 * size);
            (part(bits), part(undefined))
        })
    }

    #[test]
    fn a_bit_field_shows_its_own_bits() {
        let bits = 5 | 0x7c << 3 | 1000 << 10;
        assert_eq!(flags(bits, 0).unwrap(), "{a = 5, b = -4, c = 1000}");
        assert_eq!(flags(bits, 1 << 9).unwrap(), "{a = 5, …, c = 1000}");
    }
}
