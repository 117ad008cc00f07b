//! The instructions on values that LLVM has too.

use super::binary::{Id, Inst, Lifted};
use super::{Lifter, call, instruction, int, nested};
use crate::llvm::{Instruction, Operand, Ty, Typed};
use rspirv::spirv::{Decoration, Op};

fn arithmetic(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        SDiv => "sdiv",
        UDiv => "udiv",
        SRem => "srem",
        UMod => "urem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv => "fdiv",
        FRem => "frem",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor | LogicalNotEqual => "xor",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

fn condition(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IEqual | LogicalEqual | PtrEqual => "eq",
        INotEqual | PtrNotEqual => "ne",
        SLessThan => "slt",
        SLessThanEqual => "sle",
        SGreaterThan => "sgt",
        SGreaterThanEqual => "sge",
        ULessThan | FUnordLessThan => "ult",
        ULessThanEqual | FUnordLessThanEqual => "ule",
        UGreaterThan | FUnordGreaterThan => "ugt",
        UGreaterThanEqual | FUnordGreaterThanEqual => "uge",
        FOrdEqual => "oeq",
        FUnordEqual => "ueq",
        FOrdNotEqual | LessOrGreater => "one",
        FUnordNotEqual => "une",
        FOrdLessThan => "olt",
        FOrdLessThanEqual => "ole",
        FOrdGreaterThan => "ogt",
        FOrdGreaterThanEqual => "oge",
        Ordered => "ord",
        Unordered => "uno",
        _ => return None,
    })
}

/// The number of components, and their type.
fn components<'t, 'a>(ty: &'t Ty<'a>) -> (u64, &'t Ty<'a>) {
    if let Ty::Vector(count, element) = ty { (*count, element) } else { (1, ty) }
}

fn bits(ty: &Ty) -> u64 {
    match components(ty) {
        (count, Ty::Int(bits) | Ty::Float(bits)) => count * u64::from(*bits),
        (count, Ty::Ptr) => count * 64,
        _ => 0,
    }
}

impl<'a> Lifter<'a, '_> {
    pub fn result_type(&self, inst: &Inst) -> Lifted<Ty<'a>> {
        if inst.ty == 0 { Ok(Ty::Void) } else { self.value_type(inst, inst.ty) }
    }

    /// Any instruction that is not about control flow or variables.
    pub fn operation(&self, inst: &Inst<'a>) -> Lifted<Instruction<'a>> {
        let ty = self.result_type(inst)?;
        for family in [Self::computation, Self::conversion, Self::on_composites, Self::on_memory] {
            if let Some(lifted) = family(self, inst, &ty)? {
                return Ok(lifted);
            }
        }
        self.as_call(inst, ty)
    }

    fn computation(&self, inst: &Inst<'a>, ty: &Ty<'a>) -> Lifted<Option<Instruction<'a>>> {
        let alike = |id| self.value_of_type(inst, id, ty);
        let as_wide = |id| {
            let value = self.value(inst, id)?;
            inst.require(components(&value.ty).0 == components(ty).0, "the numbers of components differ")
                .map(|()| value)
        };
        let constant = |operand| Typed::new(ty.clone(), operand);
        let (opcode, operands) = match (inst.op, arithmetic(inst.op), inst.operands) {
            (_, Some(shift @ ("shl" | "lshr" | "ashr")), &[value, count]) => {
                (shift, vec![alike(value)?, nested(instruction("zext", ty.clone(), vec![as_wide(count)?]))])
            }
            (_, Some(opcode), &[a, b]) => (opcode, vec![alike(a)?, alike(b)?]),
            (op, _, &[a, b]) if condition(op).is_some() => {
                let first = as_wide(a)?;
                let operands = vec![self.value_of_type(inst, a, &first.ty)?, self.value_of_type(inst, b, &first.ty)?];
                inst.require(*components(ty).1 == Ty::Int(1) && bits(&first.ty) != 0, "it cannot compare these")?;
                let flags = condition(op).into_iter().collect();
                return Ok(Some(Instruction { flags, ..instruction("icmp", ty.clone(), operands) }));
            }
            (Op::SNegate, _, &[a]) => ("sub", vec![constant(Operand::Zero), alike(a)?]),
            (Op::FNegate, _, &[a]) => ("fneg", vec![alike(a)?]),
            (Op::Not | Op::LogicalNot, _, &[a]) => ("xor", vec![alike(a)?, constant(Operand::Int(-1))]),
            (Op::VectorTimesScalar, _, &[vector, scalar]) => {
                let scalar = self.value_of_type(inst, scalar, components(ty).1)?;
                ("fmul", vec![alike(vector)?, constant(Operand::Splat(scalar.into()))])
            }
            // This is how a truth value is widened.
            (Op::Select, _, &[condition, a, b]) if (self.integer(a), self.integer(b)) == (Some(1), Some(0)) => {
                ("zext", vec![as_wide(condition)?])
            }
            (Op::Select, _, &[condition, a, b]) => ("select", vec![self.value(inst, condition)?, alike(a)?, alike(b)?]),
            (Op::Undef, ..) => ("freeze", vec![constant(Operand::Undef)]),
            (Op::CopyObject | Op::ExpectKHR | Op::ArithmeticFenceEXT, _, &[a, ..]) => ("freeze", vec![alike(a)?]),
            _ => return Ok(None),
        };
        let suits = match components(ty).1 {
            _ if matches!(opcode, "select" | "freeze") => true,
            Ty::Int(_) => !opcode.starts_with('f'),
            scalar => matches!(scalar, Ty::Float(_)) && opcode.starts_with('f'),
        };
        inst.require(suits, "it does not work on this type")?;
        let flags = self.decoration(inst.id, Decoration::NoSignedWrap).map(|_| "nsw").into_iter().collect();
        Ok(Some(Instruction { flags, ..instruction(opcode, ty.clone(), operands) }))
    }

    fn conversion(&self, inst: &Inst<'a>, ty: &Ty<'a>) -> Lifted<Option<Instruction<'a>>> {
        use Op::*;
        // With whether the operand and the result are signed.
        let (opcode, from_signed, to_signed) = match inst.op {
            UConvert => ("zext", false, false),
            SConvert => ("sext", true, true),
            SatConvertSToU => ("sext", true, false),
            SatConvertUToS => ("zext", false, true),
            FConvert => ("fpext", true, true),
            ConvertFToS => ("fptosi", true, true),
            ConvertFToU => ("fptoui", true, false),
            ConvertSToF => ("sitofp", true, true),
            ConvertUToF => ("uitofp", false, true),
            ConvertPtrToU => ("ptrtoint", false, false),
            ConvertUToPtr => ("inttoptr", false, false),
            PtrCastToGeneric | GenericCastToPtr => ("addrspacecast", false, false),
            Bitcast => ("bitcast", false, false),
            _ => return Ok(None),
        };
        let value = self.value(inst, inst.operands[0])?;
        let (from, to) = (bits(&value.ty), bits(ty));
        let fits = if inst.op == Bitcast { from == to } else { components(&value.ty).0 == components(ty).0 };
        let is_float = [&value.ty, ty].map(|ty| matches!(components(ty).1, Ty::Float(_)));
        let suits =
            inst.op == Bitcast || is_float == [opcode.starts_with("fp"), opcode.ends_with("fp") || inst.op == FConvert];
        inst.require(fits && suits && from != 0 && to != 0, "it cannot convert between these types")?;
        let saturates = matches!(inst.op, SatConvertSToU | SatConvertUToS)
            || self.decoration(inst.id, Decoration::SaturatedConversion).is_some();
        let rounding = self.decoration(inst.id, Decoration::FPRoundingMode).and_then(|mode| mode.first());
        if saturates || rounding.is_some() {
            let (sign, saturation) = (if to_signed { "" } else { "u" }, if saturates { "_sat" } else { "" });
            let name = format!("convert_{sign}number{saturation}{}", super::calls::rounding_suffix(rounding));
            return Ok(Some(call(self.built_in(&name, from_signed), ty.clone(), vec![value])));
        }
        let opcode = if matches!(opcode, "zext" | "sext") && to < from { "trunc" } else { opcode };
        Ok(Some(instruction(opcode, ty.clone(), vec![value])))
    }

    /// The type at the end of a path of literal indices.
    fn part_at(&self, inst: &Inst, whole: Id, path: &[u32]) -> Lifted<Ty<'a>> {
        let step = |ty, &index: &u32| {
            let count = match self.shape(inst, ty)?.ty {
                Ty::Vector(count, _) | Ty::Array(count, _) => count,
                _ => u64::MAX,
            };
            inst.require(u64::from(index) < count, "an index is out of range")?;
            self.part_type(inst, ty, Some(index.into()))
        };
        self.value_type(inst, path.iter().try_fold(self.type_id(whole), step)?)
    }

    fn on_composites(&self, inst: &Inst<'a>, ty: &Ty<'a>) -> Lifted<Option<Instruction<'a>>> {
        let (count, element) = components(ty);
        let vector_of = |id, element: &Ty| {
            let value = self.value(inst, id)?;
            inst.require(matches!(&value.ty, Ty::Vector(_, of) if **of == *element), "it needs a vector of this type")?;
            Ok(value)
        };
        let (opcode, operands, path): (_, _, &[u32]) = match (inst.op, inst.operands) {
            (Op::CompositeExtract, [whole, path @ ..]) => {
                inst.require(self.part_at(inst, *whole, path)? == *ty, "the part has another type")?;
                ("extractvalue", vec![self.value(inst, *whole)?], path)
            }
            (Op::CompositeInsert, [part, whole, path @ ..]) => {
                let part = self.value_of_type(inst, *part, &self.part_at(inst, *whole, path)?)?;
                ("insertvalue", vec![self.value_of_type(inst, *whole, ty)?, part], path)
            }
            (Op::CompositeConstruct, _) => {
                ("freeze", vec![Typed::new(ty.clone(), self.composite(inst, &self.continued(inst))?)], &[])
            }
            (Op::SampledImage, &[image, sampler]) => {
                let both =
                    vec![self.value_of_type(inst, image, &Ty::Ptr)?, self.value_of_type(inst, sampler, &Ty::Ptr)?];
                inst.require(matches!(ty, Ty::Struct { .. }), "its type is not that of a sampled image")?;
                ("freeze", vec![Typed::new(ty.clone(), Operand::Aggregate(both.into()))], &[])
            }
            (Op::VectorExtractDynamic, &[vector, index]) => {
                ("extractelement", vec![vector_of(vector, ty)?, self.value(inst, index)?], &[])
            }
            (Op::VectorInsertDynamic, &[vector, component, index]) => {
                let given = [self.value_of_type(inst, vector, ty)?, self.value_of_type(inst, component, element)?];
                ("insertelement", [&given[..], &[self.value(inst, index)?]].concat(), &[])
            }
            (Op::VectorShuffle, [a, b, picks @ ..]) => {
                inst.require(picks.len() as u64 == count, "it picks the wrong number of components")?;
                let pick =
                    |&index| if index == u32::MAX { Typed::new(Ty::Int(32), Operand::Undef) } else { int(32, index) };
                let mask = Operand::Aggregate(picks.iter().map(pick).collect());
                let mask = Typed::new(Ty::Vector(count, Ty::Int(32).into()), mask);
                ("shufflevector", vec![vector_of(*a, element)?, vector_of(*b, element)?, mask], &[])
            }
            _ => return Ok(None),
        };
        let indices = path.iter().map(|&index| index.into()).collect();
        Ok(Some(Instruction { indices, ..instruction(opcode, ty.clone(), operands) }))
    }
}
