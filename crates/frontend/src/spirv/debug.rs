//! Debug info, as the metadata nodes that clang would have written.
//!
//! The formats differ in a few places only, and in that the non-semantic ones give each number as a constant's id.

use super::Lifter;
use super::binary::{Id, Inst, Lifted};
use crate::llvm::Meta;
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as Kind, Op};
use rustc_hash::FxHashMap;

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
    pub sizes: FxHashMap<Id, Option<u64>>,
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
    pub number: u32,
    pub format: Format,
    pub operands: &'a [u32],
}

impl Entry<'_> {
    /// 0 if it is missing.
    pub fn operand(&self, index: usize) -> Id {
        self.operands.get(index).copied().unwrap_or(0)
    }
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

    pub fn constant_at(&self, entry: Entry, index: usize) -> u64 {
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
    pub fn link(&self, id: Id) -> Meta<'a> {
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
            let node = self.type_node(entry, size).or_else(|| self.scope_or_variable_node(entry));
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

    fn scope_or_variable_node(&mut self, entry: Entry<'a>) -> Option<(&'a str, Fields<'a>)> {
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
