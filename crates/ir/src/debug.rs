//! What the source called things, and where.

use crate::{PrimaryMap, entity};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

entity!(File, "file");
entity!(Scope, "scope");
entity!(SourceType, "type");
entity!(Variable, "var");
entity!(
    /// A source position. The default one has line 0, and stands for none.
    Loc, "loc"
);

#[derive(Clone, Debug)]
pub struct DebugInfo {
    pub files: PrimaryMap<File, FileData>,
    pub scopes: crate::Shared<PrimaryMap<Scope, ScopeData>>,
    pub types: crate::Shared<PrimaryMap<SourceType, TypeData>>,
    pub variables: crate::Shared<PrimaryMap<Variable, VariableData>>,
    pub locations: PrimaryMap<Loc, Location>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileData {
    pub path: String,
    /// The content at build time, which later edits cannot put out of step with the positions.
    pub text: Option<Arc<str>>,
}

/// Lines and byte columns count from 1. Zero means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: File,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    pub at: Position,
    pub scope: Option<Scope>,
    /// The call that this code was copied in place of.
    pub inlined_at: Option<Loc>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScopeData {
    Function {
        name: String,
        /// The namespaces and classes around it, the outermost first.
        #[serde(default)]
        owners: Vec<String>,
        at: Position,
        returns: Option<SourceType>,
    },
    /// The parent always has a lower index.
    Block { parent: Scope, at: Position },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VariableData {
    pub name: String,
    pub at: Position,
    /// None at program scope.
    pub scope: Option<Scope>,
    pub ty: Option<SourceType>,
    /// A parameter's place in its list, from 1.
    pub parameter: Option<u32>,
    /// Whether its storage holds the variable's address instead of the variable.
    pub indirect: bool,
}

/// Where a type is optional, none is `void`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TypeData {
    Basic {
        name: String,
        size: u64,
        encoding: Encoding,
    },
    Pointer {
        to: Option<SourceType>,
        space: Option<u32>,
        #[serde(default)]
        is_reference: bool,
    },
    Typedef {
        name: String,
        of: Option<SourceType>,
    },
    Qualified {
        qualifier: String,
        of: Option<SourceType>,
    },
    Array {
        of: SourceType,
        counts: Vec<u64>,
        size: u64,
    },
    Vector {
        of: SourceType,
        count: u64,
        size: u64,
    },
    Record {
        name: String,
        size: u64,
        union: bool,
        fields: Vec<Field>,
    },
    Enum {
        name: String,
        size: u64,
        values: Vec<(String, i64)>,
    },
    Opaque {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A base class has neither a name nor a size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: SourceType,
    pub bit_offset: u64,
    pub bit_size: u64,
}

impl Default for DebugInfo {
    fn default() -> Self {
        Self {
            files: [FileData::default()].into_iter().collect(),
            scopes: Default::default(),
            types: Default::default(),
            variables: Default::default(),
            locations: [Location::default()].into_iter().collect(),
        }
    }
}

impl DebugInfo {
    pub fn position(&self, loc: Loc) -> Position {
        self.locations[loc].at
    }

    /// `loc`, and then each call that it was inlined at.
    pub fn inline_chain(&self, loc: Loc) -> impl Iterator<Item = Loc> + Clone + '_ {
        std::iter::successors(Some(loc), |&loc| self.locations[loc].inlined_at)
    }

    /// The scopes around `loc`, from the innermost to its function's.
    pub fn scopes_around(&self, loc: Loc) -> impl Iterator<Item = Scope> + '_ {
        std::iter::successors(self.locations[loc].scope, |&scope| match self.scopes[scope] {
            ScopeData::Block { parent, .. } => Some(parent),
            ScopeData::Function { .. } => None,
        })
    }

    pub fn function_name(&self, loc: Loc) -> Option<&str> {
        match &self.scopes[self.scopes_around(loc).last()?] {
            ScopeData::Function { name, .. } => Some(name),
            ScopeData::Block { .. } => None,
        }
    }

    pub fn line_text(&self, at: Position) -> Option<&str> {
        self.files[at.file].text.as_deref()?.lines().nth(at.line.checked_sub(1)? as usize)
    }

    /// The type under any typedefs and qualifiers.
    pub fn underlying(&self, ty: SourceType) -> Option<&TypeData> {
        match &self.types[ty] {
            TypeData::Typedef { of, .. } | TypeData::Qualified { of, .. } => self.underlying((*of)?),
            data => Some(data),
        }
    }

    pub fn size_of(&self, ty: SourceType) -> Option<u64> {
        match self.underlying(ty)? {
            TypeData::Basic { size, .. }
            | TypeData::Array { size, .. }
            | TypeData::Vector { size, .. }
            | TypeData::Record { size, .. }
            | TypeData::Enum { size, .. } => Some(*size),
            TypeData::Pointer { .. } => Some(8),
            _ => None,
        }
    }

    /// What a pointer points to, or an array holds.
    pub fn element_of(&self, ty: SourceType) -> Option<SourceType> {
        match self.underlying(ty)? {
            TypeData::Pointer { to, .. } => *to,
            TypeData::Array { of, .. } => Some(*of),
            _ => None,
        }
    }

    /// The name that the source gave the type, without qualifiers.
    pub fn type_name(&self, ty: SourceType) -> Option<&str> {
        match &self.types[ty] {
            TypeData::Qualified { of, .. } => self.type_name((*of)?),
            TypeData::Basic { name, .. }
            | TypeData::Typedef { name, .. }
            | TypeData::Record { name, .. }
            | TypeData::Enum { name, .. }
            | TypeData::Opaque { name } => Some(name.as_str()).filter(|name| !name.is_empty()),
            TypeData::Pointer { .. } | TypeData::Array { .. } | TypeData::Vector { .. } => None,
        }
    }
}
