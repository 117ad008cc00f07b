//! The values of variables, as a report shows them.

use crate::code::SlotPlace;
use crate::memory::Window;
use gridstep_ir::debug::{Encoding, SourceType, TypeData};
use gridstep_ir::{DebugInfo, Loc, Type, eval};
use gridstep_report::identifiers;
use gridstep_report::words::coordinates;

const MOST_VARIABLES: usize = 8;
const MOST_FIELDS: usize = 4;

/// Takes an offset and a size, and gives the bits there and which of them are undefined.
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
    let defined = |size: u64| {
        matches!(size, 1 | 2 | 4 | 8)
            .then(|| read(offset, size as u32))
            .filter(|&(_, undefined)| undefined == 0)
            .map(|(bits, _)| bits)
    };
    match debug.underlying(ty)? {
        &TypeData::Basic { size, encoding, .. } => number(defined(size)?, size, encoding),
        TypeData::Enum { size, values, .. } => {
            let value = Type::int_with_bits(8 * *size as u32)?.signed(defined(*size)?);
            Some(values.iter().find(|(_, known)| *known == value).map_or(value.to_string(), |(name, _)| name.clone()))
        }
        &TypeData::Vector { of, count, .. } => {
            let stride = debug.size_of(of)?;
            list((0..count).map(|index| show(debug, of, offset + index * stride, read)).collect(), ["(", ")"])
        }
        TypeData::Record { fields, union: false, .. } if fields.len() <= MOST_FIELDS => {
            let shown = |field: &gridstep_ir::debug::Field| {
                Some(format!("{} = {}", field.name, show(debug, field.ty, offset + field.bit_offset / 8, read)?))
            };
            list(fields.iter().map(shown).collect(), ["{", "}"])
        }
        _ => None,
    }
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
