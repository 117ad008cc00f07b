//! Types, as the syntax has them.

use super::Lifter;
use super::binary::{Id, Inst, Lifted};
use crate::llvm::{DEEPEST_TYPE, MOST_SCALARS_IN_VALUE, Ty, space};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::rc::Rc;

const MOST_SCALARS_IN_TYPE: u64 = 1 << 36;

#[derive(Clone)]
pub(super) struct Shape<'a> {
    pub ty: Ty<'a>,
    pub scalars: u64,
    depth: u32,
}

/// The number that LLVM gives to a storage class.
pub(super) fn address_space(class: u32) -> Option<u32> {
    Some(match StorageClass::from_u32(class)? {
        StorageClass::Function => space::PRIVATE,
        StorageClass::UniformConstant => space::CONSTANT,
        StorageClass::Workgroup => space::LOCAL,
        StorageClass::Generic => space::GENERIC,
        _ => space::GLOBAL,
    })
}

impl<'a> Lifter<'a, '_> {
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

    pub fn declare_type(&mut self, inst: &Inst<'a>) -> Lifted<()> {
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
}
