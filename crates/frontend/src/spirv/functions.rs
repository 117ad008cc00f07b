//! Functions, their blocks, and the values that instructions name.

use super::binary::{Id, Inst, Lifted, invalid};
use super::kernels::Kernels;
use super::positions::Cursor;
use super::{Lifter, instruction, int};
use crate::llvm::{Attributes, Block, Function, Instruction, Linkage, Operand, Ty, Typed};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op};
use std::ops::Range;

/// Longer chains of casts stay instructions.
const MOST_CASTS: usize = 16;

impl<'a, 'i> Lifter<'a, 'i> {
    /// From each `OpFunction` to before its end.
    pub fn function_ranges(&self) -> Lifted<Vec<Range<usize>>> {
        let (mut ranges, mut start) = (Vec::new(), None);
        for (index, inst) in self.insts.iter().enumerate() {
            match (inst.op, start) {
                (Op::Function, None) => start = Some(index),
                (Op::FunctionEnd, Some(_)) => ranges.extend(start.take().map(|start| start..index)),
                (Op::Function | Op::FunctionEnd, _) => return inst.fail("functions do not start and end in turn"),
                _ => {}
            }
        }
        if start.is_some() { invalid("it is cut short, inside a function") } else { Ok(ranges) }
    }

    /// The operand of an instruction whose result is that same value here.
    fn cast_operand(&self, inst: &Inst) -> Option<Id> {
        use Op::*;
        let inst = if inst.op == SpecConstantOp { &inst.inner().ok()? } else { inst };
        let is_cast = matches!(inst.op, Bitcast | PtrCastToGeneric | GenericCastToPtr | CopyObject | ExpectKHR);
        let source = *inst.operands.first().filter(|_| is_cast)?;
        let type_of = |id| self.types.get(&id).map(|shape| &shape.ty);
        (type_of(self.definition(source)?.ty) == type_of(inst.ty)).then_some(source)
    }

    /// What defines a value, under any casts.
    pub fn origin(&self, id: Id) -> Option<&'i Inst<'a>> {
        let steps = std::iter::successors(self.definition(id), |inst| self.definition(self.cast_operand(inst)?));
        steps.take(MOST_CASTS).last()
    }

    pub fn type_id(&self, id: Id) -> Id {
        self.definition(id).map_or(0, |inst| inst.ty)
    }

    /// It may be a constant of any size.
    pub fn any_value(&self, user: &Inst, id: Id) -> Lifted<Typed<'a>> {
        let Some(inst) = self.origin(id) else { return user.fail(format!("%{id} is never defined")) };
        let (name, index) = (self.name(inst.id), self.definitions[&inst.id]);
        let is_outside = self.current.is_empty() || index < self.current.start;
        match (self.constants.get(&inst.id), inst.op) {
            (Some((constant, _)), _) => Ok(constant.clone()),
            (_, Op::Function) => Ok(Typed::new(Ty::Ptr, Operand::Global(name))),
            (_, Op::Variable) if is_outside => Ok(Typed::new(
                Ty::Ptr,
                if self.is_kept_private(inst) { Operand::Local(name) } else { Operand::Global(name) },
            )),
            _ if inst.byte > user.byte && user.op != Op::Phi && self.debug_format(user).is_none() => {
                user.fail(format!("%{id} is used before it is defined"))
            }
            _ if inst.ty != 0 && self.current.contains(&index) => {
                Ok(Typed::new(self.shape(user, inst.ty)?.ty.clone(), Operand::Local(name)))
            }
            _ => user.fail(format!("%{id} is not a value that it can use")),
        }
    }

    pub fn value(&self, user: &Inst, id: Id) -> Lifted<Typed<'a>> {
        let value = self.any_value(user, id)?;
        if value.ty != Ty::Ptr {
            user.require(self.value_type(user, self.type_id(id))? != Ty::Void, "an operand has no value")?;
        }
        Ok(value)
    }

    pub fn values(&self, user: &Inst, ids: &[Id]) -> Lifted<Vec<Typed<'a>>> {
        ids.iter().map(|&id| self.value(user, id)).collect()
    }

    pub fn value_of_type(&self, user: &Inst, id: Id, ty: &Ty) -> Lifted<Typed<'a>> {
        let value = self.value(user, id)?;
        if value.ty == *ty { Ok(value) } else { user.fail(format!("%{id} has the wrong type")) }
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        let wanted = [Decoration::FuncParamAttr as u32, attribute as u32];
        self.decorations.get(&parameter).is_some_and(|decorations| decorations.contains(&&wanted[..]))
    }

    pub fn parameters(&self, function: usize) -> impl Iterator<Item = &'i Inst<'a>> + Clone + use<'a, 'i> {
        let head = self.insts[function..].iter().take_while(|inst| !matches!(inst.op, Op::Label | Op::FunctionEnd));
        head.filter(|inst| inst.op == Op::FunctionParameter)
    }

    fn parameter(&self, inst: &Inst<'a>) -> Lifted<Typed<'a>> {
        let target_if = |attribute| {
            let target = || Ok(self.shape(inst, self.pointer_type(inst, inst.ty)?.1)?.ty.clone());
            self.has_attribute(inst.id, attribute).then(target).transpose()
        };
        let attributes = Attributes {
            align: self.alignment(inst.id),
            by_value: target_if(FunctionParameterAttribute::ByVal)?,
            returned: target_if(FunctionParameterAttribute::Sret)?,
        };
        Ok(Typed { attributes, ..self.value(inst, inst.id)? })
    }

    pub fn function(&mut self, range: Range<usize>, kernels: &Kernels<'a, 'i>) -> Lifted<()> {
        let (head, insts) = (&self.insts[range.start], &self.insts[range.clone()]);
        let Some(first) = insts.iter().position(|inst| inst.op == Op::Label) else {
            return head.require(self.visibility(head)?.is_none(), "a function has no body, and is not imported");
        };
        if kernels.wrappers.contains(&head.id) {
            return Ok(());
        }
        self.current = range;
        let (scope, returns) = (self.function_scope(insts), self.value_type(head, head.ty)?);
        let (mut cursor, mut blocks) = (Cursor::new(scope), Vec::new());
        for block in insts[first..].chunk_by(|_, next| next.op != Op::Label) {
            let mut instructions = Vec::new();
            for inst in &block[1..] {
                if !self.follow_position(inst, &mut cursor) {
                    let (start, location) = (instructions.len(), self.location(&cursor));
                    self.statement(inst, insts[first].id, &returns, &mut instructions)?;
                    instructions[start..].iter_mut().for_each(|lifted| lifted.location = location);
                }
            }
            cursor = Cursor::new(scope);
            instructions.sort_by_key(|inst| inst.opcode != "phi");
            let end = instructions.iter().position(Instruction::ends_block);
            let is_whole = end.is_some_and(|end| end + 1 == instructions.len());
            block[block.len() - 1].require(is_whole, "a block ends without having just one jump, at its end")?;
            blocks.push(Block { label: self.name(block[0].id), instructions });
        }
        let prologue = self.prologue(insts, scope)?;
        blocks[0].instructions.splice(0..0, prologue);
        let mut function = Function {
            name: self.name(head.id),
            linkage: self.visibility(head)?.unwrap_or(Linkage::Internal),
            is_kernel: false,
            largest_group: None,
            attributes: "",
            returns,
            params: self.parameters(self.current.start).map(|inst| self.parameter(inst)).collect::<Lifted<_>>()?,
            attachments: scope.map(|scope| ("dbg", scope.id)).into_iter().collect(),
            blocks,
        };
        if let Some(entry) = kernels.entries.get(&head.id) {
            self.describe_kernel(&mut function, entry)?;
            if let Some(unknown) = kernels.unknown_declaration {
                function.blocks[0].instructions.insert(0, self.unsupported(unknown, unknown.name())?);
            }
        }
        self.module.functions.push(function);
        Ok(())
    }

    fn label(&self, user: &Inst, id: Id, barred: Id) -> Lifted<&'a str> {
        let is_here = |&index: &usize| self.insts[index].op == Op::Label && self.current.contains(&index);
        match self.definitions.get(&id).is_some_and(is_here) && id != barred {
            true => Ok(self.name(id)),
            false => user.fail(format!("%{id} is not a block that it can lead to")),
        }
    }

    /// Whether it is a cast whose users name its origin instead.
    fn is_seen_through(&self, inst: &Inst) -> bool {
        self.origin(inst.id).is_some_and(|origin| origin.id != inst.id && self.cast_operand(origin).is_none())
    }

    /// The selector followed by the value of each case, and the target of each case.
    fn switch_cases(&self, inst: &Inst, selector: Id, cases: &[u32]) -> Lifted<(Vec<Typed<'a>>, Vec<Id>)> {
        let selector = self.value(inst, selector)?;
        let Ty::Int(bits @ ..=64) = selector.ty else { return inst.fail("its selector is not an integer") };
        let (mut operands, mut targets) = (vec![selector], Vec::new());
        for (&target, words) in cases.chunks(if bits > 32 { 3 } else { 2 }).filter_map(<[u32]>::split_last) {
            operands.push(int(bits, words.iter().rev().fold(0, |value, &word| value << 32 | u64::from(word))));
            targets.push(target);
        }
        Ok((operands, targets))
    }

    fn local_variable(&self, inst: &Inst, initial: Option<Id>, out: &mut Vec<Instruction<'a>>) -> Lifted<()> {
        let ty = self.shape(inst, self.pointer_type(inst, inst.ty)?.1)?.ty.clone();
        let (result, align) = (Some(self.name(inst.id)), self.alignment(inst.id));
        out.push(Instruction { result, align, ..instruction("alloca", ty.clone(), Vec::new()) });
        if let Some(initial) = initial {
            let operands = vec![self.value_of_type(inst, initial, &ty)?, self.value(inst, inst.id)?];
            out.push(instruction("store", Ty::Void, operands));
        }
        Ok(())
    }

    /// `entry` is the function's first block, which nothing may jump to.
    fn statement(&mut self, inst: &Inst<'a>, entry: Id, returns: &Ty, out: &mut Vec<Instruction<'a>>) -> Lifted<()> {
        use Op::*;
        let labels = |ids: &[Id]| ids.iter().map(|&id| self.label(inst, id, entry)).collect::<Lifted<Vec<_>>>();
        let exit = |opcode, operands, labels| Instruction { labels, ..instruction(opcode, Ty::Void, operands) };
        let lifted = match (inst.op, inst.operands) {
            (Nop, _) if !inst.is_unknown() => return Ok(()),
            (LoopMerge | SelectionMerge | LoopControlINTEL | AssumeTrueKHR | CompositeConstructContinuedINTEL, _) => {
                return Ok(());
            }
            (ExtInst, _) if self.debug_format(inst).is_some() => {
                out.extend(self.declaration(inst)?);
                return Ok(());
            }
            (Branch, [target, ..]) => exit("br", Vec::new(), labels(&[*target])?),
            (BranchConditional, &[condition, yes, no, ..]) => {
                exit("br", vec![self.value_of_type(inst, condition, &Ty::Int(1))?], labels(&[yes, no])?)
            }
            (Switch, &[selector, default, ref cases @ ..]) => {
                let (operands, targets) = self.switch_cases(inst, selector, cases)?;
                exit("switch", operands, labels(&[&[default], &targets[..]].concat())?)
            }
            (Return, _) => exit("ret", Vec::new(), Vec::new()),
            (ReturnValue, &[value, ..]) => exit("ret", vec![self.value_of_type(inst, value, returns)?], Vec::new()),
            (Unreachable, _) => exit("unreachable", Vec::new(), Vec::new()),
            (Phi, pairs) => {
                let mut phi = instruction("phi", self.value_type(inst, inst.ty)?, Vec::new());
                for &[value, from] in pairs.as_chunks().0 {
                    phi.operands.push(self.value_of_type(inst, value, &phi.ty)?);
                    phi.labels.push(self.label(inst, from, 0)?);
                }
                phi
            }
            (Variable, [_, initial @ ..]) => return self.local_variable(inst, initial.first().copied(), out),
            _ if self.is_seen_through(inst) => return Ok(()),
            _ => self.operation(inst)?,
        };
        out.push(Instruction { result: (inst.ty != 0).then(|| self.name(inst.id)), ..lifted });
        Ok(())
    }
}
