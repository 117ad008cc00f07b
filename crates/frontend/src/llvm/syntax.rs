//! The syntax tree, which both clang's text and SPIR-V are read into.

use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The numbers of address spaces, as OpenCL has them. CUDA has the same for local memory.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
    pub const CUDA_CONSTANT: u32 = 4;
}

#[derive(Default)]
pub struct Module<'a> {
    pub types: Vec<(&'a str, Ty<'a>)>,
    pub globals: Vec<Global<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Each other name, and what it stands for.
    pub aliases: Vec<(&'a str, &'a str)>,
    pub metadata: FxHashMap<u32, Meta<'a>>,
    pub making: gridstep_ir::Making,
    /// Whether its language forbids a last group that is smaller than the others.
    pub needs_even_groups: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty<'a> {
    #[default]
    Void,
    Int(u32),
    Float(u32),
    /// A pointer, or a handle such as an image.
    Ptr,
    Vector(u64, Rc<Ty<'a>>),
    Array(u64, Rc<Ty<'a>>),
    Struct {
        packed: bool,
        fields: Rc<[Ty<'a>]>,
    },
    Named(&'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    Local(&'a str),
    Global(&'a str),
    Int(i128),
    Float(f64),
    /// Zero or null, in every element.
    Zero,
    Undef,
    /// Shared, since a constant of SPIR-V may be used exponentially often in another.
    Aggregate(Rc<[Typed<'a>]>),
    Splat(Box<Typed<'a>>),
    Bytes(Vec<u8>),
    Expression(Box<Instruction<'a>>),
    Meta(Box<Meta<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'a> {
    pub ty: Ty<'a>,
    pub operand: Operand<'a>,
    pub attributes: Attributes<'a>,
}

/// Those attributes of a parameter or argument that matter here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes<'a> {
    pub align: Option<u32>,
    /// The type of a struct that is passed by address, for the callee to copy.
    pub by_value: Option<Ty<'a>>,
    /// The type of a struct that is returned through this address.
    pub returned: Option<Ty<'a>>,
}

/// Any instruction or constant expression.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// Bare words, such as a predicate or `volatile`.
    pub flags: Vec<&'a str>,
    /// The type that is allocated, loaded, indexed, converted to or returned.
    pub ty: Ty<'a>,
    /// A call's callee comes last.
    pub operands: Vec<Typed<'a>>,
    /// Targets; or, in a phi, the block of each operand. A switch's default comes first.
    /// Inline assembly has its text and its constraints here.
    pub labels: Vec<&'a str>,
    pub indices: Vec<u64>,
    pub align: Option<u32>,
    pub location: Option<u32>,
}

pub struct Global<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub space: u32,
    pub is_constant: bool,
    pub is_managed: bool,
    pub ty: Ty<'a>,
    pub initial: Option<Operand<'a>>,
    pub align: Option<u32>,
    pub debug: Option<u32>,
}

/// Whether other units see a definition.
#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Internal,
    /// It gives way to any other.
    Weak,
    External,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub is_kernel: bool,
    /// From `__launch_bounds__`.
    pub largest_group: Option<u64>,
    /// The number of its list of attributes.
    pub attributes: &'a str,
    pub returns: Ty<'a>,
    pub params: Vec<Typed<'a>>,
    pub attachments: Vec<(&'a str, u32)>,
    pub blocks: Vec<Block<'a>>,
}

pub struct Block<'a> {
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meta<'a> {
    Ref(u32),
    Int(i128),
    Text(String),
    /// A name such as `DW_TAG_member` or `null`, or several joined by `|`.
    Words(Vec<&'a str>),
    Value(Typed<'a>),
    /// A tuple has an empty kind and empty keys.
    Node {
        kind: &'a str,
        fields: Vec<(&'a str, Meta<'a>)>,
    },
}

impl Ty<'_> {
    /// Whether it is held in several pieces.
    pub fn is_odd_integer(&self) -> bool {
        matches!(*self, Self::Int(bits @ 24..=128) if bits % 8 == 0 && bits != 32 && bits != 64)
    }
}

impl<'a> Typed<'a> {
    pub fn new(ty: Ty<'a>, operand: Operand<'a>) -> Self {
        Self { ty, operand, attributes: Attributes::default() }
    }
}

impl<'a> Instruction<'a> {
    pub fn is_atomic(&self) -> bool {
        matches!(self.opcode, "atomicrmw" | "cmpxchg" | "fence") || self.flags.first() == Some(&"atomic")
    }

    pub fn ends_block(&self) -> bool {
        matches!(self.opcode, "br" | "switch" | "ret" | "unreachable")
    }

    pub fn callee(&self) -> Option<&'a str> {
        match (self.opcode, &self.operands.last()?.operand) {
            ("call", Operand::Global(name)) => Some(name),
            _ => None,
        }
    }
}

impl Function<'_> {
    pub fn attachment(&self, name: &str) -> Option<u32> {
        self.attachments.iter().find(|(key, _)| *key == name).map(|&(_, id)| id)
    }
}

impl<'a> Module<'a> {
    /// The elements of a tuple.
    pub fn elements(&self, tuple: Option<u32>) -> impl Iterator<Item = &Meta<'a>> {
        let fields = match tuple.and_then(|id| self.metadata.get(&id)) {
            Some(Meta::Node { fields, .. }) => &fields[..],
            _ => &[],
        };
        fields.iter().map(|(_, element)| element)
    }
}

impl<'a> Meta<'a> {
    pub fn kind(&self) -> &'a str {
        if let Self::Node { kind, .. } = self { kind } else { "" }
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        let Self::Node { fields, .. } = self else { return None };
        fields.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn as_ref(&self) -> Option<u32> {
        if let Self::Ref(id) = self { Some(*id) } else { None }
    }

    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Int(value) | Self::Value(Typed { operand: Operand::Int(value), .. }) => Some(*value),
            _ => None,
        }
    }

    pub fn as_text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn reference(&self, key: &str) -> Option<u32> {
        self.field(key)?.as_ref()
    }

    /// A field that LLVM leaves out when it is zero.
    pub fn number(&self, key: &str) -> u64 {
        self.field(key).and_then(Self::as_int).unwrap_or(0) as u64
    }

    pub fn text(&self, key: &str) -> &str {
        self.field(key).map_or("", Self::as_text)
    }

    pub fn words(&self, key: &str) -> &[&'a str] {
        if let Some(Self::Words(words)) = self.field(key) { words } else { &[] }
    }
}
