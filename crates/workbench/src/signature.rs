//! A kernel's parameters, as its debug info describes them.

use crate::layout::Layout;
use gridstep_ir::debug::TypeData;
use gridstep_ir::{self as ir, Module, ParameterKind, Space};
use serde::Serialize;

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u64; 3]>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// Such as `global const float *`.
    pub type_name: String,
    pub kind: Kind,
    /// Of the value, or of what a pointer points to.
    pub layout: Layout,
    pub is_written: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Value,
    Buffer,
    Local,
    Image,
    Sampler,
}

/// With the word that goes before its type: an address space, an image's access, or none.
fn kind_of(parameter: &ir::Parameter, dialect: ir::Dialect) -> (Kind, &str) {
    match parameter.kind {
        _ if parameter.type_name.starts_with("image") => {
            (Kind::Image, parameter.qualifiers.last().map_or("", |access| &access[..]))
        }
        _ if parameter.type_name == "sampler_t" => (Kind::Sampler, ""),
        ParameterKind::Pointer(Space::Local) => (Kind::Local, "local"),
        ParameterKind::Pointer(Space::Constant) => (Kind::Buffer, "constant"),
        ParameterKind::Pointer(_) if dialect == ir::Dialect::Cuda => (Kind::Buffer, ""),
        ParameterKind::Pointer(_) => (Kind::Buffer, "global"),
        _ => (Kind::Value, ""),
    }
}

impl Parameter {
    fn of(module: &Module, kernel: &ir::Kernel, index: usize) -> Self {
        let (debug, parameter) = (&module.debug, &kernel.parameters[index]);
        let (kind, prefix) = kind_of(parameter, kernel.dialect);
        let is_pointer = matches!(kind, Kind::Buffer | Kind::Local);
        let declared = module.parameter_type(kernel, index);
        let ty = if is_pointer { declared.and_then(|ty| debug.element_of(ty)) } else { declared };

        let has = |word: &str| parameter.qualifiers.iter().any(|qualifier| qualifier == word);
        let is_const = has("const")
            || ty.is_some_and(
                |ty| matches!(&debug.types[ty], TypeData::Qualified { qualifier, .. } if qualifier == "const"),
            );
        let is_constant = prefix == "constant";

        let debug_name = ty.and_then(|ty| debug.type_name(ty)).filter(|_| !matches!(kind, Kind::Image | Kind::Sampler));
        let plain_name = Some(parameter.type_name.trim_end_matches('*')).filter(|name| !name.is_empty());
        let words = [
            prefix,
            if is_pointer && is_const && !is_constant { "const" } else { "" },
            debug_name.or(plain_name).unwrap_or("void"),
            if is_pointer { "*" } else { "" },
        ];
        Self {
            name: if parameter.name.is_empty() { index.to_string() } else { parameter.name.clone() },
            type_name: words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
            kind,
            layout: Layout::of(debug, ty),
            is_written: match kind {
                Kind::Buffer => !is_const && !is_constant,
                Kind::Image => !has("read_only"),
                Kind::Value | Kind::Local | Kind::Sampler => false,
            },
        }
    }
}

impl Signature {
    pub fn of(module: &Module, kernel: &ir::Kernel) -> Self {
        let parameters = (0..kernel.parameters.len()).map(|index| Parameter::of(module, kernel, index)).collect();
        Self { name: kernel.name.clone(), parameters, required_group_size: kernel.required_group_size }
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let declared = |parameter: &Parameter| format!("{} {}", parameter.type_name, parameter.name).replace("* ", "*");
        write!(out, "{}({})", self.name, self.parameters.iter().map(declared).collect::<Vec<_>>().join(", "))
    }
}
