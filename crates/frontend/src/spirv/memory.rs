//! Loads, stores, copies and the addresses of parts.

use super::binary::{Id, Inst, Lifted};
use super::{Lifter, call, instruction, int};
use crate::llvm::{Instruction, Layouts, Ty, Typed};
use rspirv::spirv::{MemoryAccess, Op, StorageClass};

/// Whether an access is volatile, its alignment, and the operands that follow.
fn memory_operands(words: &[u32]) -> (bool, Option<u32>, &[u32]) {
    let flags = MemoryAccess::from_bits_retain(words.first().copied().unwrap_or(0));
    let align = words.get(1).copied().filter(|_| flags.contains(MemoryAccess::ALIGNED));
    let with_operand = flags - MemoryAccess::VOLATILE - MemoryAccess::NONTEMPORAL - MemoryAccess::NON_PRIVATE_POINTER;
    let rest = words.get(1 + with_operand.bits().count_ones() as usize..).unwrap_or_default();
    (flags.contains(MemoryAccess::VOLATILE), align, rest)
}

fn accessing<'a>(access: Instruction<'a>, words: &[u32]) -> Instruction<'a> {
    let (is_volatile, align, _) = memory_operands(words);
    Instruction { flags: is_volatile.then_some("volatile").into_iter().collect(), align, ..access }
}

impl<'a> Lifter<'a, '_> {
    fn target_of(&self, user: &Inst, pointer: Id) -> Lifted<Id> {
        Ok(self.pointer_type(user, self.type_id(pointer))?.1)
    }

    pub fn size_of_target(&self, user: &Inst, pointer: Id) -> Lifted<u64> {
        let ty = self.shape(user, self.target_of(user, pointer)?)?.ty.clone();
        Ok(Layouts::new(&self.module).size(&ty))
    }

    pub fn on_memory(&self, inst: &Inst<'a>, ty: &Ty<'a>) -> Lifted<Option<Instruction<'a>>> {
        use Op::*;
        let pointer = |id| self.value_of_type(inst, id, &Ty::Ptr);
        Ok(Some(match (inst.op, inst.operands) {
            (Load, [from, rest @ ..]) => accessing(instruction("load", ty.clone(), vec![pointer(*from)?]), rest),
            (Store, [to, value, rest @ ..]) => {
                accessing(instruction("store", Ty::Void, vec![self.value(inst, *value)?, pointer(*to)?]), rest)
            }
            (CopyMemory, [to, from, rest @ ..]) => {
                self.copy(inst, [*to, *from], int(64, self.size_of_target(inst, *to)?), rest)?
            }
            (CopyMemorySized, [to, from, size, rest @ ..]) => {
                self.copy(inst, [*to, *from], self.value(inst, *size)?, rest)?
            }
            (LifetimeStart, [variable, ..]) => call("llvm.lifetime.start", Ty::Void, vec![pointer(*variable)?]),
            (LifetimeStop, [variable, ..]) => call("llvm.lifetime.end", Ty::Void, vec![pointer(*variable)?]),
            (AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain, [base, indices @ ..]) => {
                let (target, mut operands) = (self.target_of(inst, *base)?, vec![pointer(*base)?]);
                let has_step = matches!(inst.op, PtrAccessChain | InBoundsPtrAccessChain);
                let mut path = indices.iter().skip(has_step.into());
                path.try_fold(target, |ty, &index| self.part_type(inst, ty, self.integer(index)))?;
                operands.extend((!has_step).then(|| int(32, 0)).into_iter().chain(self.values(inst, indices)?));
                inst.require(*ty == Ty::Ptr, "its result is not a pointer")?;
                instruction("getelementptr", self.shape(inst, target)?.ty.clone(), operands)
            }
            _ => return Ok(None),
        }))
    }

    fn copy(&self, inst: &Inst<'a>, ends: [Id; 2], size: Typed<'a>, words: &[u32]) -> Lifted<Instruction<'a>> {
        let (_, first, rest) = memory_operands(words);
        let aligned = |id, align| {
            let mut pointer = self.value_of_type(inst, id, &Ty::Ptr)?;
            pointer.attributes.align = align;
            Ok(pointer)
        };
        // SPIR-V has no fill, so one with zeros is written as a copy from a constant.
        let is_zeros = |source: &Inst| match (source.op, source.operands) {
            (Op::Variable, &[class, initial]) => {
                class == StorageClass::UniformConstant as u32
                    && self.text(source.id).is_empty()
                    && self.definition(initial).is_some_and(|initial| initial.op == Op::ConstantNull)
            }
            _ => false,
        };
        let (callee, from) = match self.origin(ends[1]).is_some_and(is_zeros) {
            true => ("llvm.memset", int(8, 0)),
            false => ("llvm.memcpy", aligned(ends[1], if rest.is_empty() { first } else { memory_operands(rest).1 })?),
        };
        Ok(call(callee, Ty::Void, vec![aligned(ends[0], first)?, from, size]))
    }
}
