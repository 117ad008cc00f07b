//! Reads debug metadata on demand, moving positions into the user's own files.

use crate::SourceMap;
use crate::llvm::{self, Meta};
use gridstep_ir::debug::{
    Encoding, Field, File, FileData, Location, Position, Scope, ScopeData, SourceType, TypeData, Variable, VariableData,
};
use gridstep_ir::{DebugInfo, Loc};
use rustc_hash::FxHashMap;

/// Owners, types and inlined calls are followed no further, since a module that we did not compile may have any chain of them.
const DEEPEST: usize = 200;

pub(super) struct DebugReader<'a> {
    pub info: DebugInfo,
    syntax: &'a llvm::Module<'a>,
    sources: &'a SourceMap,
    files: FxHashMap<String, File>,
    scopes: FxHashMap<u32, Scope>,
    types: FxHashMap<u32, SourceType>,
    locations: FxHashMap<u32, Loc>,
    /// The types and locations that are being read.
    depth: usize,
}

impl<'a> DebugReader<'a> {
    /// Adds to the info of earlier units.
    pub fn new(info: DebugInfo, syntax: &'a llvm::Module<'a>, sources: &'a SourceMap) -> Self {
        let (scopes, types, locations) = Default::default();
        let files = info.files.iter().map(|(file, data)| (data.path.clone(), file)).collect();
        Self { info, syntax, sources, files, scopes, types, locations, depth: 0 }
    }

    fn node(&self, id: u32) -> Option<&'a Meta<'a>> {
        self.syntax.metadata.get(&id)
    }

    fn child(&self, node: &Meta, key: &str) -> Option<&'a Meta<'a>> {
        self.node(node.reference(key)?)
    }

    fn children(&self, node: &Meta, key: &str) -> Vec<&'a Meta<'a>> {
        self.syntax.elements(node.reference(key)).filter_map(|element| self.node(element.as_ref()?)).collect()
    }

    /// The line and column of `node`, in the file of `owner`.
    fn position(&mut self, owner: &Meta, node: &Meta) -> Position {
        let Some(file) = self.child(owner, "file") else { return Position::default() };
        let (line, column) = (node.number("line") as u32, node.number("column") as u32);
        let (path, line, column) = self.sources.locate(file.text("filename"), file.text("directory"), line, column);
        let file = *self.files.entry(path).or_insert_with_key(|path| {
            self.info.files.push(FileData { path: path.clone(), text: self.sources.text_of(path) })
        });
        Position { file, line, column }
    }

    pub fn location(&mut self, id: u32) -> Option<Loc> {
        if let Some(&loc) = self.locations.get(&id) {
            return Some(loc);
        }
        let node = self.node(id)?;
        let at = self.position(if node.field("file").is_some() { node } else { self.child(node, "scope")? }, node);
        self.depth += 1;
        let inlined_at =
            node.reference("inlinedAt").filter(|_| self.depth < DEEPEST).and_then(|call| self.location(call));
        self.depth -= 1;
        let scope = self.scope(node.reference("scope")?);
        let loc = self.info.locations.push(Location { at, scope, inlined_at });
        self.locations.insert(id, loc);
        Some(loc)
    }

    /// A location at the line where a function is declared.
    pub fn start_of(&mut self, scope: Scope) -> Loc {
        let (ScopeData::Function { at, .. } | ScopeData::Block { at, .. }) = self.info.scopes[scope];
        self.info.locations.push(Location { at, scope: Some(scope), inlined_at: None })
    }

    pub fn scope(&mut self, id: u32) -> Option<Scope> {
        // A loop, because each `else if` of a long chain is one scope deeper.
        let mut unread = Vec::new();
        let mut next = Some(id);
        while let Some(id) =
            next.filter(|id| !self.scopes.contains_key(id) && unread.len() <= self.syntax.metadata.len())
        {
            let node = self.node(id)?;
            unread.push((id, node));
            next = node.reference("scope").filter(|_| node.kind().starts_with("DILexicalBlock"));
        }
        let mut parent = next.and_then(|id| self.scopes.get(&id).copied());
        for (id, node) in unread.into_iter().rev() {
            let at = self.position(node, node);
            let scope = match node.kind() {
                "DISubprogram" => {
                    let signature = self.child(node, "type").and_then(|signature| signature.reference("types"));
                    let returns =
                        self.syntax.elements(signature).next().and_then(Meta::as_ref).and_then(|id| self.ty(id));
                    let owners = self.owners(node);
                    self.info.scopes.push(ScopeData::Function {
                        name: node.text("name").to_owned(),
                        owners,
                        at,
                        returns,
                    })
                }
                "DILexicalBlock" => self.info.scopes.push(ScopeData::Block { parent: parent?, at }),
                _ => parent?,
            };
            self.scopes.insert(id, scope);
            parent = Some(scope);
        }
        parent
    }

    fn owners(&self, function: &'a Meta<'a>) -> Vec<String> {
        let around = std::iter::successors(self.child(function, "scope"), |owner| self.child(owner, "scope"));
        let named = around.take_while(|owner| matches!(owner.kind(), "DINamespace" | "DICompositeType"));
        let named = named.take(DEEPEST);
        let mut owners: Vec<String> =
            named.map(|owner| owner.text("name").to_owned()).filter(|name| !name.is_empty()).collect();
        owners.reverse();
        owners
    }

    pub fn global_variable(&mut self, expression: u32) -> Option<Variable> {
        self.variable(self.node(expression)?.reference("var")?, false)
    }

    pub fn variable(&mut self, id: u32, indirect: bool) -> Option<Variable> {
        let node = self.node(id).filter(|node| !node.text("name").is_empty())?;
        let data = VariableData {
            name: node.text("name").to_owned(),
            at: self.position(node, node),
            scope: node.reference("scope").and_then(|scope| self.scope(scope)),
            ty: self.type_field(node, "type"),
            parameter: Some(node.number("arg") as u32).filter(|&place| place != 0),
            indirect,
        };
        Some(self.info.variables.push(data))
    }

    fn type_field(&mut self, node: &Meta, key: &str) -> Option<SourceType> {
        self.ty(node.reference(key)?)
    }

    fn ty(&mut self, id: u32) -> Option<SourceType> {
        if let Some(&ty) = self.types.get(&id) {
            return Some(ty);
        }
        let node = self.node(id)?;
        // Entered before its parts are read, since they may point back to it.
        let ty = self.info.types.push(TypeData::Opaque { name: node.text("name").to_owned() });
        self.types.insert(id, ty);
        self.depth += 1;
        if let Some(data) = (self.depth < DEEPEST).then(|| self.type_data(node)).flatten() {
            self.info.types[ty] = data;
        }
        self.depth -= 1;
        Some(ty)
    }

    fn type_data(&mut self, node: &Meta) -> Option<TypeData> {
        let (name, size) = (node.text("name").to_owned(), node.number("size") / 8);
        let of = self.type_field(node, "baseType");
        let elements = self.children(node, "elements");
        let tag = node.words("tag").first().map_or("base_type", |tag| tag.trim_start_matches("DW_TAG_"));
        Some(match tag {
            _ if node.words("flags").contains(&"DIFlagFwdDecl") => return None,
            "base_type" => {
                let encoding = match *node.words("encoding").first()? {
                    "DW_ATE_boolean" => Encoding::Bool,
                    "DW_ATE_float" => Encoding::Float,
                    "DW_ATE_signed" | "DW_ATE_signed_char" => Encoding::Signed,
                    _ => Encoding::Unsigned,
                };
                TypeData::Basic { name, size, encoding }
            }
            "pointer_type" if self.child(node, "baseType").is_some_and(|to| to.kind() == "DISubroutineType") => {
                TypeData::Pointer { to: None, space: None, is_reference: false }
            }
            "pointer_type" | "reference_type" | "rvalue_reference_type" => {
                let space = node.field("dwarfAddressSpace").and_then(Meta::as_int).map(|space| space as u32);
                TypeData::Pointer { to: of, space, is_reference: tag != "pointer_type" }
            }
            "typedef" => TypeData::Typedef { name, of },
            "const_type" | "volatile_type" | "restrict_type" | "atomic_type" => {
                TypeData::Qualified { qualifier: tag.trim_end_matches("_type").to_owned(), of }
            }
            "array_type" if node.words("flags").contains(&"DIFlagVector") => {
                TypeData::Vector { of: of?, count: elements.first()?.number("count"), size }
            }
            "array_type" => {
                TypeData::Array { of: of?, counts: elements.iter().map(|range| range.number("count")).collect(), size }
            }
            "structure_type" | "class_type" | "union_type" => {
                let fields = elements.iter().filter_map(|member| self.field(member)).collect();
                TypeData::Record { name, size, union: tag == "union_type", fields }
            }
            "enumeration_type" => {
                let values = elements.iter().map(|value| (value.text("name").to_owned(), value.number("value") as i64));
                TypeData::Enum { name, size, values: values.collect() }
            }
            _ => return None,
        })
    }

    fn field(&mut self, member: &Meta) -> Option<Field> {
        let ty =
            self.type_field(member, "baseType").filter(|_| !member.words("flags").contains(&"DIFlagStaticMember"))?;
        let name = member.text("name").to_owned();
        Some(Field { name, ty, bit_offset: member.number("offset"), bit_size: member.number("size") })
    }

    /// For code without LLVM's names: that of a member of this size and place, in a struct of this name if there is one.
    pub fn likeliest_member(&self, (record, record_size): (&str, u64), offset: u64, size: u64) -> Option<&str> {
        let record =
            record.rsplit("::").next()?.trim_start_matches("struct.").trim_start_matches("class.").split('.').next()?;
        let candidates = self.info.types.values().filter_map(|data| match data {
            TypeData::Record { name, size: own, union: false, fields } if *own == record_size => {
                let field = fields.iter().find(|field| (field.bit_offset, field.bit_size) == (8 * offset, 8 * size))?;
                Some((name.split('<').next() != Some(record), field.name.as_str()))
            }
            _ => None,
        });
        candidates.min_by_key(|&(is_of_another, _)| is_of_another).map(|(_, name)| name)
    }

    /// The source's name for an array member. `hint` is LLVM's, which may have digits added.
    pub fn member_name(&self, record_size: u64, offset: u64, hint: Option<&str>) -> Option<&str> {
        let fields = self.info.types.values().flat_map(|data| match data {
            TypeData::Record { size, union: false, fields, .. } if *size == record_size => &fields[..],
            _ => &[],
        });
        let names = fields.filter(|field| field.bit_offset == offset * 8).map(|field| field.name.as_str());
        names.filter(|name| hint.is_none_or(|hint| hint.starts_with(name))).max_by_key(|name| name.len())
    }
}
