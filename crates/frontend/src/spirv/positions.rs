//! The line and scope of each instruction.

use super::Lifter;
use super::binary::{Id, Inst};
use super::debug::{Format, MANGLED_TYPE, number};
use crate::llvm::Meta;
use crate::symbols;
use gridstep_report::is_library;
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as Kind, Op};

/// Of a longer chain of inlined calls, the outer ones are left out.
const MOST_INLINED: usize = 64;

/// A function's node.
#[derive(Clone, Copy)]
pub(super) struct FunctionScope {
    pub id: Id,
    /// Whether the module says nothing of it, so that its instructions name no scope either.
    is_made_up: bool,
    /// Of a SYCL kernel, which is made of a header's code: the user's source and line, where that code is put.
    home: Option<(Id, u32)>,
}

/// Where the instructions that follow are.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    source: Id,
    line: u32,
    column: u32,
    scope: Id,
    inlined_at: Id,
    home: Option<(Id, u32)>,
}

impl Cursor {
    /// At the start of a block.
    pub fn new(function: Option<FunctionScope>) -> Self {
        let scope = function.filter(|scope| scope.is_made_up).map_or(0, |scope| scope.id);
        Self { scope, home: function.and_then(|scope| scope.home), ..Self::default() }
    }
}

impl<'a> Lifter<'a, '_> {
    /// None for a helper that has no debug info among functions that do. Its code takes the position of its calls.
    pub fn function_scope(&mut self, insts: &[Inst]) -> Option<FunctionScope> {
        let (head, first_line) = (&insts[0], insts.iter().find(|inst| inst.op == Op::Line));
        if let Some(&id) = self.debug.functions.get(&head.id) {
            let is_function = self.module.metadata.get(&id)?.kind() == "DISubprogram";
            let kernel = self.entry(id).filter(|entry| self.text(entry.operand(0)).starts_with(MANGLED_TYPE));
            let home = kernel.map(|kernel| (kernel.operand(2), self.literal(kernel, 3) as u32));
            return is_function.then_some(FunctionScope { id, is_made_up: false, home });
        }
        if !self.debug.functions.is_empty() {
            return None;
        }
        let name = Some(self.text(head.id)).filter(|name| !name.is_empty()).unwrap_or(self.name(head.id));
        let mut fields = vec![("name", Meta::Text(symbols::function_name(name)))];
        if let Some(&[file, line, ..]) = first_line.map(|inst| inst.operands) {
            fields.extend([("file", Meta::Ref(self.file(file))), ("line", number(line))]);
        }
        Some(FunctionScope { id: self.add_node("DISubprogram", fields), is_made_up: true, home: None })
    }

    /// Tells whether the instruction does nothing else.
    pub fn follow_position(&self, inst: &Inst<'a>, cursor: &mut Cursor) -> bool {
        match (inst.op, self.as_entry(inst).and_then(|entry| Some((entry.kind?, entry)))) {
            (Op::Line, _) => [cursor.source, cursor.line, cursor.column] = [0, 1, 2].map(|index| inst.operands[index]),
            (Op::NoLine, _) | (_, Some((Kind::DebugNoLine, _))) => cursor.line = 0,
            (_, Some((Kind::DebugLine, entry))) => {
                cursor.source = entry.operand(0);
                [cursor.line, cursor.column] = [1, 3].map(|index| self.literal(entry, index) as u32);
            }
            (_, Some((Kind::DebugScope, entry))) => {
                (cursor.scope, cursor.inlined_at) = (entry.operand(0), entry.operand(1))
            }
            (_, Some((Kind::DebugNoScope, _))) => cursor.scope = 0,
            _ => return false,
        }
        true
    }

    /// The `DebugSource` of a scope.
    pub fn source_of(&self, scope: Id) -> Id {
        self.entry(scope).map_or(0, |scope| scope.operand(if scope.kind == Some(Kind::DebugFunction) { 2 } else { 0 }))
    }

    pub fn is_in_library(&self, source: Id) -> bool {
        is_library(self.text(self.entry(source).map_or(source, |source| source.operand(0))))
    }

    /// The call that the code at a cursor was put in place of.
    fn inlined_call(&self, cursor: &Cursor) -> Option<Cursor> {
        let call = self.entry(cursor.inlined_at).filter(|call| call.kind == Some(Kind::DebugInlinedAt))?;
        let has_column = call.format == Format::NonSemantic200;
        let [scope, inlined_at] = [1, 2].map(|index| call.operand(index + usize::from(has_column)));
        let (line, column) = (self.literal(call, 0) as u32, if has_column { self.literal(call, 1) as u32 } else { 0 });
        Some(Cursor { source: self.source_of(scope), line, column, scope, inlined_at, home: None })
    }

    pub fn location(&mut self, cursor: &Cursor) -> Option<Id> {
        let key = [cursor.source, cursor.line, cursor.column, cursor.scope, cursor.inlined_at];
        if let Some(&known) = self.debug.locations.get(&key).or((cursor.scope == 0).then_some(&None)) {
            return known;
        }
        let mut chain: Vec<Cursor> =
            std::iter::successors(Some(*cursor), |inner| self.inlined_call(inner)).take(MOST_INLINED).collect();
        // What a library has had inlined takes the position of its call, so that stepping passes over it.
        let outermost = chain.pop().map(|at| match cursor.home.filter(|_| self.is_in_library(at.source)) {
            Some((source, line)) => Cursor { source, line, column: 0, ..at },
            None => at,
        });
        chain.retain(|at| at.line != 0 && !self.is_in_library(at.source));
        let location = outermost.iter().chain(chain.iter().rev()).fold(None, |outer, at| {
            let mut fields = vec![
                ("file", Meta::Ref(self.file(at.source))),
                ("line", number(at.line)),
                ("column", number(at.column)),
                ("scope", Meta::Ref(self.entry(at.scope).map_or(at.scope, |scope| scope.id))),
            ];
            fields.extend(outer.map(|outer| ("inlinedAt", Meta::Ref(outer))));
            Some(self.add_node("DILocation", fields))
        });
        self.debug.locations.insert(key, location);
        location
    }
}
