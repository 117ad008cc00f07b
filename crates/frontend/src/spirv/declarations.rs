//! Types, constants and variables outside functions.

use super::binary::{Id, Inst, Lifted, invalid};
use super::{Lifter, instruction, int, nested};
use crate::llvm::{DEEPEST_TYPE, Global, Linkage, MOST_SCALARS_IN_VALUE, Operand, Ty, Typed};
use gridstep_ir::{Type, eval};
use rspirv::spirv::{AddressingModel, Decoration, LinkageType, MemoryModel, Op, SourceLanguage, StorageClass};
use std::rc::Rc;

const MOST_SCALARS_IN_TYPE: u64 = 1 << 36;
/// A constant is written out at each use.
const MOST_PARTS_OF_CONSTANT: u64 = 1 << 22;
const OPENCL_C_2: u32 = 200_000;
/// `HostAccessINTEL`, by the number in each of its two extensions.
const HOST_ACCESS: [u32; 2] = [6147, 6188];

#[derive(Clone)]
pub(super) struct Shape<'a> {
    pub ty: Ty<'a>,
    pub scalars: u64,
    depth: u32,
}

/// The number that LLVM gives to a storage class.
pub(super) fn address_space(class: u32) -> Option<u32> {
    Some(match StorageClass::from_u32(class)? {
        StorageClass::Function => 0,
        StorageClass::UniformConstant => 2,
        StorageClass::Workgroup => 3,
        StorageClass::Generic => 4,
        _ => 1,
    })
}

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

    pub fn shape(&self, user: &Inst, id: Id) -> Lifted<&Shape<'a>> {
        self.types.get(&id).map_or_else(|| user.fail(format!("%{id} is not a type")), Ok)
    }

    /// The type of something that is held in registers.
    pub fn value_type(&self, user: &Inst, id: Id) -> Lifted<Ty<'a>> {
        match self.shape(user, id)? {
            Shape { scalars: ..=MOST_SCALARS_IN_VALUE, ty, .. } => Ok(ty.clone()),
            _ => user.fail(format!("a value has more than {MOST_SCALARS_IN_VALUE} scalars, which is the limit")),
        }
    }

    /// The storage class and the target of a pointer type.
    pub fn pointer_type(&self, user: &Inst, id: Id) -> Lifted<(u32, Id)> {
        match self.definition(id).map(|ty| (ty.op, ty.operands)) {
            Some((Op::TypePointer, &[class, target, ..])) => Ok((class, target)),
            _ => user.fail(format!("%{id} is not a pointer type")),
        }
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

    fn declare_type(&mut self, inst: &Inst<'a>) -> Lifted<()> {
        let scalar = |ty| Shape { ty, scalars: 1, depth: 0 };
        let repeated = |element: &Shape<'a>, count: u64, form: fn(u64, Rc<Ty<'a>>) -> Ty<'a>| Shape {
            ty: form(count, element.ty.clone().into()),
            scalars: element.scalars.max(1).saturating_mul(count),
            depth: element.depth + 1,
        };
        let shape = match (inst.op, inst.operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => Shape { ty: Ty::Void, scalars: 0, depth: 0 },
            (Op::TypeBool, _) => scalar(Ty::Int(1)),
            (Op::TypeInt, &[bits @ 1..=4096, ..]) => scalar(Ty::Int(bits)),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => scalar(Ty::Float(bits)),
            (Op::TypeInt | Op::TypeFloat, _) => return inst.fail("no number has this width or encoding"),
            (Op::TypeVector, &[element, count, ..]) => {
                let element = self.shape(inst, element)?;
                let is_scalar = matches!(element.ty, Ty::Int(_) | Ty::Float(_) | Ty::Ptr);
                inst.require(is_scalar && (1..=1024).contains(&count), "a vector must have 1 to 1024 scalars")?;
                repeated(element, count.into(), Ty::Vector)
            }
            (Op::TypeArray, &[element, length, ..]) => {
                let count = self.integer(length).map_or_else(|| inst.fail("its length is not a constant"), Ok)?;
                repeated(self.shape(inst, element)?, count, Ty::Array)
            }
            (Op::TypeRuntimeArray, &[element, ..]) => repeated(self.shape(inst, element)?, 0, Ty::Array),
            (Op::TypeStruct | Op::TypeOpaque, _) => self.declare_struct(inst)?,
            (Op::TypeSampledImage, _) => {
                Shape { ty: Ty::Struct { packed: false, fields: [Ty::Ptr, Ty::Ptr].into() }, scalars: 2, depth: 1 }
            }
            _ => scalar(Ty::Ptr),
        };
        inst.require(shape.depth <= DEEPEST_TYPE, "types are nested more than 255 deep")?;
        inst.require(shape.scalars <= MOST_SCALARS_IN_TYPE, "the type is too large for any memory")?;
        self.types.insert(inst.id, shape);
        Ok(())
    }

    fn declare_struct(&mut self, inst: &Inst<'a>) -> Lifted<Shape<'a>> {
        let name = self.keep(format!("{}.{}", self.text(inst.id), inst.id));
        let (mut shape, mut fields) = (Shape { ty: Ty::Named(name), scalars: 0, depth: 0 }, Vec::new());
        for member in self.continued(inst).into_iter().filter(|_| inst.op == Op::TypeStruct) {
            // A pointer to a struct may be declared after it.
            let is_later = self.definition(member).is_some_and(|ty| ty.op == Op::TypePointer);
            let field = if is_later { &Shape { ty: Ty::Ptr, scalars: 1, depth: 0 } } else { self.shape(inst, member)? };
            (shape.scalars, shape.depth) = (shape.scalars + field.scalars.max(1), shape.depth.max(field.depth + 1));
            fields.push(field.ty.clone());
        }
        let packed = self.decoration(inst.id, Decoration::CPacked).is_some();
        self.module.types.push((name, Ty::Struct { packed, fields: fields.into() }));
        Ok(shape)
    }

    /// The type of a member or element. Of a struct, the index must be known.
    pub fn part_type(&self, user: &Inst, whole: Id, index: Option<u64>) -> Lifted<Id> {
        let part = self.definition(whole).and_then(|ty| match ty.op {
            Op::TypeVector | Op::TypeArray | Op::TypeRuntimeArray => Some(ty.operands[0]),
            Op::TypeStruct => {
                let index = index? as usize;
                ty.operands.get(index).copied().or_else(|| self.continued(ty).get(index).copied())
            }
            _ => None,
        });
        part.map_or_else(|| user.fail(format!("an index leads to no part of the type %{whole}")), Ok)
    }

    pub fn integer(&self, id: Id) -> Option<u64> {
        match self.constants.get(&id)?.0 {
            Typed { ty: Ty::Int(_), operand: Operand::Int(value), .. } => Some(value as u64),
            Typed { ty: Ty::Int(_), operand: Operand::Zero, .. } => Some(0),
            _ => None,
        }
    }

    /// Comes with the number of its parts.
    fn constant(&self, inst: &Inst<'a>) -> Lifted<(Typed<'a>, u64)> {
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
            space: address_space(class).unwrap_or(1),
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
