//! Debug info, as the metadata nodes that clang would have written.
//!
//! The formats differ in a few places only, and in that the non-semantic ones give each number as a constant's id.

use super::Lifter;
use super::binary::{Id, Inst, Lifted};
use super::declarations::address_space;
use crate::llvm::Meta;
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as Kind, Op};
use rustc_hash::FxHashMap;

/// Only `NonSemantic.Shader.DebugInfo.200` has it.
const SUBRANGE: u32 = 201;
const DEEPEST_TYPE: u32 = 255;

const FORWARD_DECLARATION: u64 = 1 << 4;
const STATIC_MEMBER: u64 = 1 << 9;
const REFERENCE: u64 = 3 << 11;

/// DPC++ starts the name of a lambda's type so, and that of each kernel.
pub(super) const MANGLED_TYPE: &str = "_ZTS";
const KERNEL_ARGUMENT: &str = "_arg_";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    OpenCl,
    NonSemantic100,
    NonSemantic200,
    /// Some other set that a consumer may pass over.
    Foreign,
}

impl Format {
    pub fn of_set(name: &str) -> Option<Self> {
        match name {
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Some(Self::OpenCl),
            "NonSemantic.Shader.DebugInfo.100" => Some(Self::NonSemantic100),
            "NonSemantic.Shader.DebugInfo.200" => Some(Self::NonSemantic200),
            _ => (name.starts_with("NonSemantic.") || name == "DebugInfo").then_some(Self::Foreign),
        }
    }
}

pub(super) type Fields<'a> = Vec<(&'a str, Meta<'a>)>;

pub(super) struct State {
    /// By the id of each set of instructions that has one.
    pub formats: Vec<(Id, Format)>,
    /// For nodes that stand for no instruction.
    next_id: Id,
    /// DPC++ writes the place of a parameter as a bare number, against the format.
    has_bare_places: bool,
    /// Of types, in bits. None while it is being worked out.
    sizes: FxHashMap<Id, Option<u64>>,
    /// The `DebugFunction` of each function.
    pub functions: FxHashMap<Id, Id>,
    /// By its `DebugFunction` and its place, the `DebugLocalVariable` of each parameter.
    pub parameters: FxHashMap<(Id, u64), Id>,
    pub locations: FxHashMap<[u32; 5], Option<Id>>,
}

impl State {
    pub fn new(bound: Id) -> Self {
        let (formats, sizes, functions, parameters, locations) = Default::default();
        Self { formats, next_id: bound, has_bare_places: false, sizes, functions, parameters, locations }
    }
}

/// A debug instruction.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub id: Id,
    pub kind: Option<Kind>,
    number: u32,
    pub format: Format,
    pub operands: &'a [u32],
}

impl Entry<'_> {
    /// 0 if it is missing.
    pub fn operand(&self, index: usize) -> Id {
        self.operands.get(index).copied().unwrap_or(0)
    }
}

fn word(text: &str) -> Meta<'_> {
    Meta::Words(vec![text])
}

pub(super) fn number<'a>(value: impl Into<i128>) -> Meta<'a> {
    Meta::Int(value.into())
}

impl<'a> Lifter<'a, '_> {
    pub fn debug_format(&self, inst: &Inst) -> Option<Format> {
        let set = inst.operands.first().filter(|_| matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR))?;
        self.debug.formats.iter().find(|(id, _)| id == set).map(|&(_, format)| format)
    }

    pub fn as_entry(&self, inst: &Inst<'a>) -> Option<Entry<'a>> {
        let (format, number) = (self.debug_format(inst).filter(|&format| format != Format::Foreign)?, inst.operands[1]);
        Some(Entry { id: inst.id, kind: Kind::from_u32(number), number, format, operands: &inst.operands[2..] })
    }

    /// A template stands for what it is an instance of.
    pub fn entry(&self, id: Id) -> Option<Entry<'a>> {
        let entry = self.as_entry(self.definition(id)?)?;
        match entry.kind {
            Some(Kind::DebugTypeTemplate) => self.as_entry(self.definition(entry.operand(0))?),
            Some(Kind::DebugInfoNone) => None,
            _ => Some(entry),
        }
    }

    /// An operand that the older format has as a literal.
    pub fn literal(&self, entry: Entry, index: usize) -> u64 {
        if entry.format == Format::OpenCl { entry.operand(index).into() } else { self.constant_at(entry, index) }
    }

    fn constant_at(&self, entry: Entry, index: usize) -> u64 {
        self.integer(entry.operand(index)).unwrap_or(0)
    }

    pub fn add_node(&mut self, kind: &'a str, fields: Fields<'a>) -> Id {
        self.debug.next_id += 1;
        self.module.metadata.insert(self.debug.next_id, Meta::Node { kind, fields });
        self.debug.next_id
    }

    pub fn add_tuple(&mut self, elements: impl IntoIterator<Item = Meta<'a>>) -> Id {
        self.add_node("", elements.into_iter().map(|element| ("", element)).collect())
    }

    /// It leads to no node if the id is not that of an entry.
    fn link(&self, id: Id) -> Meta<'a> {
        Meta::Ref(self.entry(id).map_or(0, |entry| entry.id))
    }

    /// The node for a `DebugSource` or the name of a file, which has the id of that name.
    pub fn file(&mut self, source: Id) -> Id {
        let name = self.entry(source).map_or(source, |source| source.operand(0));
        let is_named = self.definition(name).is_some_and(|name| name.op == Op::String) && !self.text(name).is_empty();
        if is_named && !self.module.metadata.contains_key(&name) {
            let fields = vec![("filename", Meta::Text(self.text(name).into()))];
            self.module.metadata.insert(name, Meta::Node { kind: "DIFile", fields });
        }
        if is_named { name } else { 0 }
    }

    /// The fields for a source, a line, a column and a parent, which start at this operand.
    fn place(&mut self, entry: Entry, first: usize) -> Fields<'a> {
        vec![
            ("file", Meta::Ref(self.file(entry.operand(first)))),
            ("line", number(self.literal(entry, first + 1))),
            ("column", number(self.literal(entry, first + 2))),
            ("scope", self.link(entry.operand(first + 3))),
        ]
    }

    pub fn read_debug_info(&mut self) -> Lifted<()> {
        let entries: Vec<(&Inst, Entry)> =
            self.insts.iter().filter_map(|inst| Some((inst, self.as_entry(inst)?))).collect();
        self.debug.has_bare_places = entries.iter().any(|(_, entry)| {
            entry.kind == Some(Kind::DebugLocalVariable)
                && entry.operands.get(7).is_some_and(|&id| self.integer(id).is_none())
        });
        let mut globals = FxHashMap::default();
        for (inst, entry) in entries {
            let size = self.size_in_bits(entry.id, 0).map_or_else(|| inst.fail("a type contains itself"), Ok)?;
            let node = self.type_node(entry, size).or_else(|| self.other_node(entry));
            self.module.metadata.extend(node.map(|(kind, fields)| (entry.id, Meta::Node { kind, fields })));
            match entry.kind {
                Some(Kind::DebugGlobalVariable) => _ = globals.insert(self.name(entry.operand(7)), entry.id),
                Some(Kind::DebugFunction) if entry.format == Format::OpenCl => {
                    self.debug.functions.insert(entry.operand(9), entry.id);
                }
                Some(Kind::DebugFunctionDefinition) => {
                    self.debug.functions.extend(self.entry(entry.operand(0)).map(|own| (entry.operand(1), own.id)));
                }
                _ => {}
            }
        }
        for index in 0..self.module.globals.len() {
            let variable = globals.get(self.module.globals[index].name);
            self.module.globals[index].debug = variable.map(|&id| self.add_node("", vec![("var", Meta::Ref(id))]));
        }
        self.module.making.lacks_lines =
            self.debug.functions.is_empty() && self.insts.iter().all(|inst| inst.op != Op::Line);
        Ok(())
    }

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
    fn size_in_bits(&mut self, id: Id, depth: u32) -> Option<u64> {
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

    fn type_node(&mut self, entry: Entry<'a>, size: u64) -> Option<(&'a str, Fields<'a>)> {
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

    fn other_node(&mut self, entry: Entry<'a>) -> Option<(&'a str, Fields<'a>)> {
        use Kind::*;
        let named = |text: &str| ("name", Meta::Text(text.into()));
        Some(match entry.kind? {
            DebugLexicalBlock if entry.operands.len() > 4 => {
                ("DINamespace", vec![named(self.text(entry.operand(4))), ("scope", self.link(entry.operand(3)))])
            }
            DebugLexicalBlock => ("DILexicalBlock", self.place(entry, 0)),
            DebugLexicalBlockDiscriminator => ("DILexicalBlockFile", vec![("scope", self.link(entry.operand(2)))]),
            kind @ (DebugFunction | DebugGlobalVariable | DebugLocalVariable) => {
                let (mut fields, mut name) = (self.place(entry, 2), self.text(entry.operand(0)));
                if kind == DebugLocalVariable {
                    let place =
                        if self.debug.has_bare_places { entry.operand(7).into() } else { self.literal(entry, 7) };
                    self.debug
                        .parameters
                        .extend(self.entry(entry.operand(5)).map(|owner| ((owner.id, place), entry.id)));
                    fields.push(("arg", number(place)));
                    name = name.strip_prefix(KERNEL_ARGUMENT).filter(|_| self.module.making.is_sycl).unwrap_or(name);
                }
                fields.extend([named(name), ("type", self.link(entry.operand(1)))]);
                (if kind == DebugFunction { "DISubprogram" } else { "DIVariable" }, fields)
            }
            _ => return None,
        })
    }
}
