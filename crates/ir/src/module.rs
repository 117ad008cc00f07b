use crate::debug::Variable;
use crate::{DebugInfo, Function, PrimaryMap, entity};
use serde::{Deserialize, Serialize};

entity!(Func, "func");
entity!(Global, "global");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub kernels: Vec<Kernel>,
    pub debug: DebugInfo,
}

/// Where shared data lives. Private data lives in slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    Global,
    Constant,
    /// One copy for each group, undefined at its start.
    Local,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GlobalData {
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes. The rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub variable: Option<Variable>,
}

/// A pointer to a global, within the initial value of another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
    pub addend: i64,
}

/// A function that the host can launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub function: Func,
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u64; 3]>,
    /// The source's attributes, as text.
    pub attributes: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub type_name: String,
    /// Words such as `const` and `read_only`.
    pub qualifiers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterKind {
    Pointer(Space),
    /// A scalar or vector, passed as `count` adjacent values from the start of its bytes.
    Value {
        size: u32,
        count: u32,
    },
    /// A struct or union, passed as a pointer to a read-only copy.
    Aggregate {
        size: u32,
    },
    /// A handle such as an image or sampler.
    Opaque,
}
