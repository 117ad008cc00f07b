//! Constants, with the values that the host has given to specialization constants.

use super::binary::{Id, Inst, Lifted};
use super::{Lifter, instruction, int, nested};
use crate::llvm::{DEEPEST_TYPE, Operand, Ty, Typed};
use gridstep_ir::{Type, eval};
use rspirv::spirv::{Decoration, Op};

/// A constant is written out at each use.
const MOST_PARTS_OF_CONSTANT: u64 = 1 << 22;

impl<'a> Lifter<'a, '_> {
    pub fn integer(&self, id: Id) -> Option<u64> {
        match self.constants.get(&id)?.0 {
            Typed { ty: Ty::Int(_), operand: Operand::Int(value), .. } => Some(value as u64),
            Typed { ty: Ty::Int(_), operand: Operand::Zero, .. } => Some(0),
            _ => None,
        }
    }

    /// Comes with the number of its parts.
    pub fn constant(&self, inst: &Inst<'a>) -> Lifted<(Typed<'a>, u64)> {
        let ty = self.shape(inst, inst.ty)?.ty.clone();
        let given = self.decoration(inst.id, Decoration::SpecId).and_then(|id| self.specializations.get(id.first()?));
        let given = given.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)));
        let operands = if inst.op == Op::SpecConstantOp { inst.operands[1..].to_vec() } else { self.continued(inst) };
        let is_made_of_others = !matches!(inst.op, Op::Constant | Op::SpecConstant | Op::ConstantSampler);
        let parts = operands.iter().filter(|_| is_made_of_others).filter_map(|id| Some(self.constants.get(id)?.1));
        let parts = parts.sum::<u64>() + 1;
        let most = if inst.op == Op::SpecConstantOp { DEEPEST_TYPE.into() } else { MOST_PARTS_OF_CONSTANT };
        inst.require(parts <= most, "the constant has more parts than the limit")?;
        let operand = match (inst.op, &ty) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Ty::Int(1)) => Operand::Int((given != Some(0)).into()),
            (Op::ConstantFalse | Op::SpecConstantFalse, Ty::Int(1)) => Operand::Int((given.unwrap_or(0) != 0).into()),
            (Op::Constant | Op::SpecConstant, _) => {
                let bits = given.unwrap_or(operands.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word)));
                match ty {
                    Ty::Int(_) => Operand::Int(bits as i128),
                    Ty::Float(16) => Operand::Float(eval::to_f64(Type::F16, bits as u16 as u64)),
                    Ty::Float(32) => Operand::Float(eval::to_f64(Type::F32, bits as u32 as u64)),
                    Ty::Float(_) => Operand::Float(f64::from_bits(bits as u64)),
                    _ => return inst.fail("its type is not that of a number"),
                }
            }
            (Op::ConstantNull, _) => Operand::Zero,
            (Op::Undef, _) => Operand::Undef,
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => self.composite(inst, &operands)?,
            (Op::ConstantSampler, Ty::Ptr) => {
                let [addressing, is_normalised, filter] = [0, 1, 2].map(|index| inst.operands[index] & 7);
                let bits = int(64, is_normalised | addressing << 1 | 0x10 << filter);
                nested(instruction("inttoptr", Ty::Ptr, vec![bits])).operand
            }
            (Op::ConstantFunctionPointerINTEL, Ty::Ptr) => self.value(inst, inst.operands[0])?.operand,
            (Op::SpecConstantOp, _) => Operand::Expression(self.operation(&inst.inner()?)?.into()),
            _ => Operand::Expression(self.unsupported(inst, inst.name())?.into()),
        };
        Ok((Typed::new(ty, operand), parts))
    }

    /// A vector may be made of smaller ones.
    pub fn composite(&self, inst: &Inst, parts: &[Id]) -> Lifted<Operand<'a>> {
        let (whole, mut elements) = (&self.shape(inst, inst.ty)?.ty, Vec::new());
        let mut count = 0;
        for (index, &part) in (0..).zip(parts) {
            let (wanted, element) = (self.part_type(inst, inst.ty, Some(index))?, self.any_value(inst, part)?);
            let (given, scalars) = match (&element.ty, whole) {
                (Ty::Vector(scalars, of), Ty::Vector(..)) => (&**of, *scalars),
                (ty, _) => (ty, 1),
            };
            inst.require(*given == self.shape(inst, wanted)?.ty, "a part has the wrong type")?;
            count += scalars;
            elements.push(element);
        }
        let wanted = match (whole, self.definition(inst.ty)) {
            (Ty::Vector(count, _) | Ty::Array(count, _), _) => *count,
            (Ty::Named(_), Some(ty)) => self.continued(ty).len() as u64,
            _ => u64::MAX,
        };
        inst.require(count == wanted, "it has the wrong number of parts")?;
        Ok(Operand::Aggregate(elements.into()))
    }
}
