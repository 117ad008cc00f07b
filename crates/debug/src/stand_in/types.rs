//! The source's types in DWARF.

use gimli::write::{AttributeValue as Value, Unit, UnitEntryId};
use gimli::{DwAt, DwTag, constants::*};
use gridstep_ir::debug::{Encoding, Field, SourceType, TypeData};
use gridstep_ir::{DebugInfo, PrimaryMap};

pub struct Types(PrimaryMap<SourceType, UnitEntryId>);

pub fn add(
    unit: &mut Unit,
    parent: UnitEntryId,
    tag: DwTag,
    attributes: impl IntoIterator<Item = (DwAt, Value)>,
) -> UnitEntryId {
    let entry = unit.add(parent, tag);
    attributes.into_iter().for_each(|(name, value)| unit.get_mut(entry).set(name, value));
    entry
}

pub fn named(name: &str) -> Option<(DwAt, Value)> {
    (!name.is_empty()).then(|| (DW_AT_name, Value::String(name.into())))
}

fn tag_of(data: &TypeData) -> DwTag {
    match data {
        TypeData::Basic { .. } => DW_TAG_base_type,
        TypeData::Pointer { is_reference: true, .. } => DW_TAG_reference_type,
        TypeData::Pointer { .. } => DW_TAG_pointer_type,
        TypeData::Typedef { .. } => DW_TAG_typedef,
        TypeData::Qualified { qualifier, .. } => match qualifier.as_str() {
            "const" => DW_TAG_const_type,
            "restrict" => DW_TAG_restrict_type,
            "atomic" => DW_TAG_atomic_type,
            _ => DW_TAG_volatile_type,
        },
        TypeData::Array { .. } | TypeData::Vector { .. } => DW_TAG_array_type,
        TypeData::Record { union: true, .. } => DW_TAG_union_type,
        TypeData::Record { .. } | TypeData::Opaque { .. } => DW_TAG_structure_type,
        TypeData::Enum { .. } => DW_TAG_enumeration_type,
    }
}

impl Types {
    pub fn new(unit: &mut Unit, debug: &DebugInfo) -> Self {
        let types = Self(debug.types.values().map(|data| unit.add(unit.root(), tag_of(data))).collect());
        for (ty, data) in &debug.types {
            let attributes = types.describe(unit, debug, types.0[ty], data);
            attributes.into_iter().flatten().for_each(|(name, value)| unit.get_mut(types.0[ty]).set(name, value));
        }
        types
    }

    pub fn of(&self, ty: Option<SourceType>) -> Option<(DwAt, Value)> {
        Some((DW_AT_type, Value::UnitRef(self.0[ty?])))
    }

    fn add_member(&self, unit: &mut Unit, debug: &DebugInfo, record: UnitEntryId, field: &Field) {
        let is_base = field.name.is_empty() && field.bit_size == 0;
        let is_narrow = debug.size_of(field.ty).is_some_and(|size| field.bit_size < 8 * size);
        let place = if !is_base && (is_narrow || !field.bit_offset.is_multiple_of(8)) {
            vec![(DW_AT_data_bit_offset, field.bit_offset), (DW_AT_bit_size, field.bit_size)]
        } else {
            vec![(DW_AT_data_member_location, field.bit_offset / 8)]
        };
        let place = place.into_iter().map(|(name, number)| (name, Value::Udata(number)));
        let tag = if is_base { DW_TAG_inheritance } else { DW_TAG_member };
        add(unit, record, tag, named(&field.name).into_iter().chain(self.of(Some(field.ty))).chain(place));
    }

    /// Adds a type's children, and gives its attributes.
    fn describe(
        &self,
        unit: &mut Unit,
        debug: &DebugInfo,
        entry: UnitEntryId,
        data: &TypeData,
    ) -> Vec<Option<(DwAt, Value)>> {
        let sized = |size: u64| Some((DW_AT_byte_size, Value::Udata(size)));
        // An array of unknown length has a count of -1.
        let mut dimension = |count: u64| {
            add(unit, entry, DW_TAG_subrange_type, (count as i64 > 0).then_some((DW_AT_count, Value::Udata(count))))
        };
        match data {
            TypeData::Basic { name, size, encoding } => {
                let encoding = match (encoding, size) {
                    (Encoding::Bool, _) => DW_ATE_boolean,
                    (Encoding::Float, _) => DW_ATE_float,
                    (Encoding::Signed, 1) => DW_ATE_signed_char,
                    (Encoding::Signed, _) => DW_ATE_signed,
                    (Encoding::Unsigned, 1) => DW_ATE_unsigned_char,
                    (Encoding::Unsigned, _) => DW_ATE_unsigned,
                };
                vec![named(name), sized(*size), Some((DW_AT_encoding, Value::Encoding(encoding)))]
            }
            TypeData::Pointer { to, .. } => vec![self.of(*to), sized(8)],
            TypeData::Typedef { name, of } => vec![named(name), self.of(*of)],
            TypeData::Qualified { of, .. } => vec![self.of(*of)],
            TypeData::Array { of, counts, .. } => {
                counts.iter().for_each(|&count| _ = dimension(count));
                vec![self.of(Some(*of))]
            }
            TypeData::Vector { of, count, size } => {
                dimension(*count);
                vec![self.of(Some(*of)), sized(*size), Some((DW_AT_GNU_vector, Value::Flag(true)))]
            }
            TypeData::Record { name, size, fields, .. } => {
                fields.iter().for_each(|field| self.add_member(unit, debug, entry, field));
                vec![named(name), sized(*size)]
            }
            TypeData::Enum { name, size, values } => {
                for (name, value) in values {
                    let value = (DW_AT_const_value, Value::Sdata(*value));
                    add(unit, entry, DW_TAG_enumerator, named(name).into_iter().chain([value]));
                }
                vec![named(name), sized(*size)]
            }
            TypeData::Opaque { name } => vec![named(name), Some((DW_AT_declaration, Value::Flag(true)))],
        }
    }
}
