//! What stands before the functions, and the names by which other modules know things.

use super::Lifter;
use super::binary::{Id, Inst, Lifted, invalid};
use super::types::address_space;
use crate::llvm::{Global, Linkage, Operand, space};
use rspirv::spirv::{AddressingModel, Decoration, LinkageType, MemoryModel, Op, SourceLanguage};

const OPENCL_C_2: u32 = 200_000;
/// `HostAccessINTEL`, by the number in each of its two extensions.
const HOST_ACCESS: [u32; 2] = [6147, 6188];

impl<'a> Lifter<'a, '_> {
    /// Reads the instructions before the first function.
    pub fn declare(&mut self, end: usize) -> Lifted<()> {
        let insts = &self.insts[..end];
        let Some(model) = insts.iter().find(|inst| inst.op == Op::MemoryModel) else {
            return invalid("it has no OpMemoryModel, and may be cut short");
        };
        model.require(model.operands[1] == MemoryModel::OpenCL as u32, "it is a shader, and not an OpenCL kernel")?;
        let is_wide = model.operands[0] == AddressingModel::Physical64 as u32;
        model.require(is_wide, "pointers do not have 64 bits; compile for spir64")?;
        for inst in insts {
            match inst.op {
                Op::Source if inst.operands[0] == SourceLanguage::OpenCL_C as u32 => {
                    self.is_opencl_c = true;
                    self.module.needs_even_groups |= inst.operands[1] < OPENCL_C_2;
                }
                Op::Variable => self.declare_variable(inst)?,
                _ if inst.id == 0 || inst.op == Op::ExtInst => {}
                _ if inst.ty != 0 => _ = self.constants.insert(inst.id, self.constant(inst)?),
                _ if inst.op.is_type() || inst.is_unknown() => self.declare_type(inst)?,
                _ => {}
            }
        }
        if end == self.insts.len() && self.module.globals.is_empty() {
            return invalid("it has no function or variable, and may be cut short");
        }
        // These may be all that is left of a module that was cut between two instructions.
        for inst in insts.iter().filter(|inst| matches!(inst.op, Op::Name | Op::Decorate)) {
            let is_function = |id| self.decoration(id, Decoration::LinkageAttributes).is_some();
            if is_function(inst.operands[0]) && self.definition(inst.operands[0]).is_none() {
                return inst.fail(format!("%{} is never defined; the module may be cut short", inst.operands[0]));
            }
        }
        Ok(())
    }

    /// An instruction's operands, with those of the instructions that continue it.
    pub fn continued(&self, inst: &Inst<'a>) -> Vec<Id> {
        let continues = |next: &&Inst| {
            use Op::*;
            matches!(
                next.op,
                TypeStructContinuedINTEL
                    | ConstantCompositeContinuedINTEL
                    | SpecConstantCompositeContinuedINTEL
                    | CompositeConstructContinuedINTEL
            )
        };
        let further = self.insts[self.definitions[&inst.id] + 1..].iter().take_while(continues);
        inst.operands.iter().chain(further.flat_map(|next| next.operands)).copied().collect()
    }

    /// With the name that other modules know it by.
    pub fn linkage(&self, inst: &Inst<'a>) -> Lifted<Option<(String, LinkageType)>> {
        let Some(words) = self.decoration(inst.id, Decoration::LinkageAttributes) else { return Ok(None) };
        let (name, rest) = inst.text(words)?;
        match rest.first().copied().and_then(LinkageType::from_u32) {
            Some(kind) => Ok(Some((name, kind))),
            None => inst.fail("its linkage is of no known type"),
        }
    }

    pub fn visibility(&self, inst: &Inst<'a>) -> Lifted<Option<Linkage>> {
        Ok(match self.linkage(inst)? {
            None => Some(Linkage::Internal),
            Some((_, LinkageType::Import)) => None,
            Some((_, LinkageType::Export)) => Some(Linkage::External),
            Some(_) => Some(Linkage::Weak),
        })
    }

    /// The name that the host or other modules know a function or variable by, or else one of its own.
    pub fn symbol(&self, inst: &Inst<'a>) -> Lifted<&'a str> {
        let decorations = self.decorations.get(&inst.id).into_iter().flatten();
        let for_host = decorations.filter(|words| HOST_ACCESS.contains(&words[0])).find_map(|words| words.get(2..));
        Ok(self.keep(match (for_host, self.linkage(inst)?) {
            (Some(name), _) => inst.text(name)?.0,
            (None, Some((name, _))) => name,
            (None, None) => format!("{}.{}", self.text(inst.id), inst.id),
        }))
    }

    fn declare_variable(&mut self, inst: &Inst<'a>) -> Lifted<()> {
        let (class, target) = self.pointer_type(inst, inst.ty)?;
        if self.is_kept_private(inst) {
            return Ok(());
        }
        let (ty, visibility) = (self.shape(inst, target)?.ty.clone(), self.visibility(inst)?);
        let given = inst.operands.get(1).map(|&id| self.any_value(inst, id)).transpose()?;
        inst.require(given.as_ref().is_none_or(|given| given.ty == ty), "its initial value has another type")?;
        self.module.globals.push(Global {
            name: self.name(inst.id),
            linkage: visibility.unwrap_or(Linkage::External),
            space: address_space(class).unwrap_or(space::GLOBAL),
            is_constant: self.decoration(inst.id, Decoration::Constant).is_some(),
            is_managed: false,
            ty,
            initial: given.map(|given| given.operand).or(visibility.map(|_| Operand::Zero)),
            align: self.alignment(inst.id),
            debug: None,
        });
        Ok(())
    }
}
