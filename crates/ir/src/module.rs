//! A whole program: its functions, variables and kernels.

use crate::debug::Variable;
use crate::{DebugInfo, Function, PrimaryMap, entity};
use serde::{Deserialize, Serialize};

entity!(Func, "func");
entity!(Global, "global");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    pub globals: crate::Shared<PrimaryMap<Global, GlobalData>>,
    pub kernels: crate::Shared<Vec<Kernel>>,
    pub debug: DebugInfo,
}

/// The languages differ in a few rules on barriers, and in their words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    OpenCl,
    Cuda,
}

impl Module {
    pub fn parameter_type(&self, kernel: &Kernel, index: usize) -> Option<crate::debug::SourceType> {
        let (scope, mut variables) = (self.functions[kernel.function].scope, self.debug.variables.values());
        variables.find(|variable| variable.scope == scope && variable.parameter == Some(index as u32 + 1))?.ty
    }

    pub fn dialect(&self) -> Dialect {
        self.kernels.first().map(|kernel| kernel.dialect).unwrap_or_default()
    }

    pub fn is_sycl(&self) -> bool {
        self.kernels.first().is_some_and(|kernel| kernel.making.is_sycl)
    }
}

/// Where shared data lives. Private data lives in slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    Global,
    Constant,
    /// One copy for each group, undefined at its start. All of size 0 are one array, whose size the launch gives.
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
    /// The name by which the host's code knows it.
    #[serde(default)]
    pub symbol: String,
    /// Whether the host's code uses it as a variable of its own.
    #[serde(default)]
    pub is_managed: bool,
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
    /// The name by which the host's code knows it.
    #[serde(default)]
    pub symbol: String,
    #[serde(default)]
    pub dialect: Dialect,
    #[serde(default)]
    pub required_sub_group_size: Option<u64>,
    #[serde(default)]
    pub largest_group: Option<u64>,
    /// Whether the last group in a dimension may be smaller than the others.
    #[serde(default)]
    pub allows_uneven_groups: bool,
    /// It constructs the program's variables, in one work-item, before any other is launched.
    #[serde(default)]
    pub is_initialiser: bool,
    #[serde(default)]
    pub making: Making,
}

/// How a kernel that came as SPIR-V was compiled.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Making {
    /// It keeps to OpenCL's rules, and is shown as C++.
    pub is_sycl: bool,
    pub is_optimised: bool,
    pub lacks_lines: bool,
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
