//! The source's variables, those that a lambda has captured, and the built-in ones.

use super::binary::{Id, Inst, Lifted};
use super::debug::{Entry, MANGLED_TYPE, number};
use super::positions::FunctionScope;
use super::{Lifter, call, instruction, int, nested};
use crate::builtins::SPIRV;
use crate::llvm::{Instruction, Meta, Operand, Ty, Typed};
use rspirv::spirv::FunctionParameterAttribute::{ByVal, Sret};
use rspirv::spirv::{BuiltIn, Decoration, NonsemanticShaderDebuginfo100Op as Kind, Op};
use std::collections::BTreeMap;

/// Of `DebugOperation`: the address holds that of the variable, or only a part of it.
const DEREFERENCE: u64 = 0;
const FRAGMENT: u64 = 9;
const CLOSURE: &str = "__SYCLKernel";
/// The store that fills a holder comes at most so many instructions before its declaration.
const NEAREST_STORE: usize = 8;

fn declare<'a>(address: Typed<'a>, variable: Id, is_indirect: bool) -> Instruction<'a> {
    let operands = vec![address, Typed::new(Ty::Void, Operand::Meta(Meta::Ref(variable).into()))];
    Instruction {
        flags: is_indirect.then_some("indirect").into_iter().collect(),
        ..call("llvm.dbg.declare", Ty::Void, operands)
    }
}

/// A new variable with a value.
fn holding<'a>(name: &'a str, value: Typed<'a>) -> [Instruction<'a>; 2] {
    let variable = Instruction { result: Some(name), ..instruction("alloca", value.ty.clone(), Vec::new()) };
    [variable, instruction("store", Ty::Void, vec![value, Typed::new(Ty::Ptr, Operand::Local(name))])]
}

impl<'a> Lifter<'a, '_> {
    /// None for any other debug instruction.
    pub fn declaration(&self, inst: &Inst<'a>) -> Lifted<Option<Instruction<'a>>> {
        let declaration = self.as_entry(inst).filter(|entry| entry.kind == Some(Kind::DebugDeclare));
        let Some((entry, storage)) = declaration.and_then(|entry| Some((entry, self.origin(entry.operand(1))?))) else {
            return Ok(None);
        };
        let steps = self.entry(entry.operand(2)).map_or(&[][..], |expression| expression.operands);
        let has =
            |wanted| steps.iter().filter_map(|&step| self.entry(step)).any(|step| self.literal(step, 0) == wanted);
        if !matches!(storage.op, Op::Variable | Op::FunctionParameter) || has(FRAGMENT) {
            return Ok(None);
        }
        // DPC++ keeps the address of a struct parameter in a holder, and declares that.
        let earlier = self.insts[..self.definitions[&inst.id]].iter().rev().take(NEAREST_STORE);
        let passed = earlier
            .filter(|store| {
                store.op == Op::Store && self.origin(store.operands[0]).is_some_and(|to| to.id == storage.id)
            })
            .find_map(|store| self.origin(store.operands[1]))
            .filter(|stored| has(DEREFERENCE) && [ByVal, Sret].iter().any(|&form| self.has_attribute(stored.id, form)));
        let address = self.value(inst, passed.unwrap_or(storage).id)?;
        Ok(Some(declare(address, entry.operand(0), has(DEREFERENCE) && passed.is_none())))
    }

    /// Whether each function that uses a variable of the module gets one of its own instead.
    ///
    /// For `parallel_for_work_group`, DPC++ has all work-items build the same closure in local memory, racing as they do.
    pub fn is_kept_private(&self, variable: &Inst) -> bool {
        self.decoration(variable.id, Decoration::BuiltIn).is_some()
            || (self.text(variable.id).ends_with(CLOSURE) && !self.module.making.is_optimised)
    }

    /// What goes before a function's own instructions.
    pub fn prologue(&mut self, insts: &[Inst<'a>], scope: Option<FunctionScope>) -> Lifted<Vec<Instruction<'a>>> {
        let mut prologue = Vec::new();
        // A literal may look like the id of a built-in variable, which only costs a copy that nothing uses.
        let operands = insts.iter().filter(|inst| self.debug_format(inst).is_none()).flat_map(|inst| inst.operands);
        let is_wanted = |inst: &&Inst| inst.op == Op::Variable && self.is_kept_private(inst);
        let variables = operands.filter_map(|&id| self.origin(id)).filter(is_wanted);
        for (id, inst) in variables.map(|inst| (inst.id, inst)).collect::<BTreeMap<_, _>>() {
            let ty = self.value_type(inst, self.pointer_type(inst, inst.ty)?.1)?;
            let Some(&[number, ..]) = self.decoration(id, Decoration::BuiltIn) else {
                let (result, align) = (Some(self.name(id)), self.alignment(id));
                prologue.push(Instruction { result, align, ..instruction("alloca", ty, Vec::new()) });
                continue;
            };
            let name = BuiltIn::from_u32(number).map_or(format!(" {number}"), |known| format!("{known:?}"));
            prologue.extend(holding(
                self.name(id),
                nested(call(self.keep(format!("{SPIRV}BuiltIn{name}")), ty, Vec::new())),
            ));
        }
        let this = self.parameters(self.current.start).find(|parameter| !self.has_attribute(parameter.id, Sret));
        if let Some(((function, closure), this)) = scope.and_then(|scope| self.lambda(scope.id)).zip(this) {
            self.declare_captures(function, closure, self.value(this, this.id)?, &mut prologue);
        }
        Ok(prologue)
    }

    /// The entries of a function and of its class, if it is the body of a lambda of the user's.
    pub fn lambda(&self, function: Id) -> Option<(Entry<'a>, Entry<'a>)> {
        let function = self.entry(function).filter(|function| !self.is_in_library(function.operand(2)))?;
        let owner = self.entry(function.operand(5)).filter(|owner| owner.kind == Some(Kind::DebugTypeComposite))?;
        let [name, owners_name] = [function, owner].map(|entry| self.text(entry.operand(0)));
        let is_lambda =
            name.starts_with("operator()") && (owners_name.is_empty() || owners_name.starts_with(MANGLED_TYPE));
        is_lambda.then_some((function, owner))
    }

    /// Makes each member of the closure a variable of the body.
    fn declare_captures(
        &mut self,
        function: Entry,
        closure: Entry<'a>,
        this: Typed<'a>,
        out: &mut Vec<Instruction<'a>>,
    ) {
        for (member, ty, offset) in self.members(closure).into_iter().filter(|_| this.ty == Ty::Ptr) {
            let name = match self.text(member.operand(0)) {
                "this" => "__this",
                name => name,
            };
            let fields = vec![
                ("name", Meta::Text(name.into())),
                ("type", Meta::Ref(self.entry(ty).map_or(0, |ty| ty.id))),
                ("scope", Meta::Ref(function.id)),
                ("file", Meta::Ref(self.file(function.operand(2)))),
                ("line", number(self.literal(function, 3))),
            ];
            let variable = self.add_node("DIVariable", fields);
            let address = instruction("getelementptr", Ty::Int(8), vec![this.clone(), int(64, offset / 8)]);
            let holder = self.keep(variable.to_string());
            out.extend(holding(holder, Typed { ty: Ty::Ptr, ..nested(address) }));
            out.push(declare(Typed::new(Ty::Ptr, Operand::Local(holder)), variable, true));
        }
    }
}
