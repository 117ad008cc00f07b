//! The source's types, as debug info describes them.

use super::Lifter;
use super::binary::Id;
use super::debug::{Entry, Fields, Format, MANGLED_TYPE, number};
use super::types::address_space;
use crate::llvm::{DEEPEST_TYPE, Meta};
use rspirv::spirv::NonsemanticShaderDebuginfo100Op as Kind;

/// Only `NonSemantic.Shader.DebugInfo.200` has it.
const SUBRANGE: u32 = 201;

/// Of the flags.
const FORWARD_DECLARATION: u64 = 1 << 4;
const STATIC_MEMBER: u64 = 1 << 9;
const REFERENCE: u64 = 3 << 11;

fn word(text: &str) -> Meta<'_> {
    Meta::Words(vec![text])
}

impl<'a> Lifter<'a, '_> {
    fn array_counts(&self, array: Entry) -> Vec<u64> {
        let count = |&id: &Id| match self.entry(id).filter(|range| range.number == SUBRANGE) {
            Some(range) => Some(self.integer(range.operand(2)).or(self.integer(range.operand(0))).unwrap_or(0)),
            // Lower bounds may follow the counts.
            None => self.integer(id).filter(|&count| count != 0),
        };
        let counts: Vec<u64> = array.operands.iter().skip(1).filter_map(count).collect();
        if counts.is_empty() { vec![0] } else { counts }
    }

    /// Of a member or a base class: the operands that hold its type and its offset, which its size and flags follow.
    fn member_layout(member: Entry) -> Option<(usize, usize)> {
        let has_owner = usize::from(member.format == Format::OpenCl);
        match member.kind? {
            Kind::DebugTypeMember => Some((1, 5 + has_owner)),
            Kind::DebugTypeInheritance => Some((has_owner, 1 + has_owner)),
            _ => None,
        }
    }

    /// Those of a composite that take room in it, each with its type and its offset in bits.
    pub fn members(&self, composite: Entry<'a>) -> Vec<(Entry<'a>, Id, u64)> {
        let member = |&id: &Id| {
            let member = self.entry(id)?;
            let (ty, offset) = Self::member_layout(member)?;
            let is_static = self.literal(member, offset + 2) & STATIC_MEMBER != 0;
            (!is_static).then(|| (member, member.operand(ty), self.constant_at(member, offset)))
        };
        composite.operands.iter().skip(9).filter_map(member).collect()
    }

    /// None for a type that contains itself, which nothing later could walk.
    pub fn size_in_bits(&mut self, id: Id, depth: u32) -> Option<u64> {
        use Kind::*;
        let Some(entry) = self.entry(id) else { return Some(0) };
        let parts = match entry.kind {
            Some(DebugTypeBasic) => return Some(self.constant_at(entry, 1)),
            Some(DebugTypePointer) => return Some(64),
            Some(DebugTypeEnum) => return Some(self.constant_at(entry, 6)),
            Some(DebugTypeQualifier | DebugTypeArray | DebugTypeVector) => vec![entry.operand(0)],
            Some(DebugTypedef) => vec![entry.operand(1)],
            Some(DebugTypeComposite) => self.members(entry).into_iter().map(|(_, ty, _)| ty).collect(),
            _ => return Some(0),
        };
        if let Some(&known) = self.debug.sizes.get(&entry.id).or((depth > DEEPEST_TYPE).then_some(&None)) {
            return known;
        }
        self.debug.sizes.insert(entry.id, None);
        let last = parts.into_iter().try_fold(0, |_, part| self.size_in_bits(part, depth + 1))?;
        let size = match entry.kind {
            Some(DebugTypeComposite) => self.constant_at(entry, 7),
            Some(DebugTypeArray) => self.array_counts(entry).into_iter().fold(last, u64::saturating_mul),
            Some(DebugTypeVector) => last.saturating_mul(self.literal(entry, 1).min(1024).next_power_of_two()),
            _ => last,
        };
        self.debug.sizes.insert(entry.id, Some(size));
        Some(size)
    }

    fn counted(&mut self, counts: Vec<u64>) -> Meta<'a> {
        let ranges: Vec<Id> =
            counts.into_iter().map(|count| self.add_node("", vec![("count", number(count))])).collect();
        Meta::Ref(self.add_tuple(ranges.into_iter().map(Meta::Ref)))
    }

    pub fn type_node(&mut self, entry: Entry<'a>, size: u64) -> Option<(&'a str, Fields<'a>)> {
        use Kind::*;
        let pick = |index, words: &[&'static str]| word(words.get(self.literal(entry, index) as usize).unwrap_or(&""));
        let name = Some(self.text(entry.operand(0))).filter(|name| !name.starts_with(MANGLED_TYPE));
        let base = ("baseType", self.link(entry.operand(0)));
        let mut fields = vec![("name", Meta::Text(name.unwrap_or_default().into())), ("size", number(size))];
        let mut kind = "DIType";
        match entry.kind? {
            DebugTypeBasic => {
                let encodings = ["", "", "DW_ATE_boolean", "DW_ATE_float", "DW_ATE_signed", "DW_ATE_signed"];
                fields.push(("encoding", pick(2, &encodings)));
            }
            DebugTypePointer => {
                let is_reference = self.literal(entry, 2) & REFERENCE != 0;
                fields.extend([base, ("tag", word(if is_reference { "reference_type" } else { "pointer_type" }))]);
                fields.extend(
                    address_space(self.literal(entry, 1) as u32).map(|space| ("dwarfAddressSpace", number(space))),
                );
            }
            DebugTypeQualifier => {
                fields
                    .extend([base, ("tag", pick(1, &["const_type", "volatile_type", "restrict_type", "atomic_type"]))]);
            }
            DebugTypedef => fields.extend([("baseType", self.link(entry.operand(1))), ("tag", word("typedef"))]),
            DebugTypeArray => {
                fields.extend([
                    base,
                    ("tag", word("array_type")),
                    ("elements", self.counted(self.array_counts(entry))),
                ]);
            }
            DebugTypeVector => {
                let elements = ("elements", self.counted(vec![self.literal(entry, 1).min(1024)]));
                fields.extend([base, ("tag", word("array_type")), ("flags", word("DIFlagVector")), elements]);
            }
            DebugTypeEnum => {
                let mut values = Vec::new();
                for &[value, name] in entry.operands.get(8..)?.as_chunks().0 {
                    let value = number(self.integer(value).unwrap_or(0));
                    let fields = vec![("name", Meta::Text(self.text(name).into())), ("value", value)];
                    values.push(Meta::Ref(self.add_node("DIEnumerator", fields)));
                }
                fields.extend([("tag", word("enumeration_type")), ("elements", Meta::Ref(self.add_tuple(values)))]);
            }
            DebugTypeComposite => {
                kind = "DICompositeType";
                fields.push(("tag", pick(1, &["class_type", "structure_type", "union_type"])));
                let is_declared = self.literal(entry, 8) & FORWARD_DECLARATION != 0;
                fields.extend(is_declared.then(|| ("flags", word("DIFlagFwdDecl"))));
                let members = self.members(entry).into_iter().map(|(member, ..)| Meta::Ref(member.id));
                fields
                    .extend([("elements", Meta::Ref(self.add_tuple(members))), ("scope", self.link(entry.operand(5)))]);
            }
            DebugTypeMember | DebugTypeInheritance => {
                let (ty, offset) = Self::member_layout(entry)?;
                fields[1].1 =
                    number(if entry.kind == Some(DebugTypeMember) { self.constant_at(entry, offset + 1) } else { 0 });
                fields.extend([
                    ("baseType", self.link(entry.operand(ty))),
                    ("offset", number(self.constant_at(entry, offset))),
                ]);
            }
            DebugTypeFunction => {
                kind = "DISubroutineType";
                fields.push(("types", Meta::Ref(self.add_tuple([self.link(entry.operand(1))]))));
            }
            _ => return None,
        }
        Some((kind, fields))
    }
}
