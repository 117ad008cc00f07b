//! Sizes and offsets on a 64-bit target where every scalar and vector is aligned to its size.

use super::{Module, Ty};
use gridstep_ir::Type;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub struct Layouts<'a> {
    named: FxHashMap<&'a str, &'a Ty<'a>>,
    /// The size and alignment of each named type, which may be used exponentially often in another.
    known: RefCell<FxHashMap<&'a str, (u64, u64)>>,
}

impl<'a> Layouts<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { named: module.types.iter().map(|(name, ty)| (*name, ty)).collect(), known: RefCell::default() }
    }

    pub fn resolve<'t>(&self, ty: &'t Ty<'a>) -> &'t Ty<'a>
    where
        'a: 't,
    {
        if let Ty::Named(name) = ty { self.named.get(name).copied().unwrap_or(ty) } else { ty }
    }

    pub fn size(&self, ty: &Ty<'a>) -> u64 {
        self.size_and_align(ty).0
    }

    pub fn align(&self, ty: &Ty<'a>) -> u32 {
        self.size_and_align(ty).1 as u32
    }

    fn size_and_align(&self, ty: &Ty<'a>) -> (u64, u64) {
        let natural = |bytes: u64| (bytes.next_power_of_two(), bytes.next_power_of_two());
        match ty {
            Ty::Void => (0, 1),
            Ty::Int(bits) | Ty::Float(bits) => natural(bits.div_ceil(8).into()),
            Ty::Ptr => (8, 8),
            Ty::Vector(count, element) => natural(count * self.size(element)),
            Ty::Array(count, element) => {
                let (size, align) = self.size_and_align(element);
                (count.saturating_mul(size), align)
            }
            Ty::Struct { packed, fields } => {
                let align = fields.iter().filter(|_| !packed).map(|field| self.align(field)).max().unwrap_or(1).into();
                let end = self.elements(ty).last().map_or(0, |(offset, last)| offset + self.size(last));
                (end.next_multiple_of(align), align)
            }
            Ty::Named(name) => {
                if let Some(&known) = self.known.borrow().get(name) {
                    return known;
                }
                // A placeholder, which ends the recursion if the type contains itself.
                self.known.borrow_mut().insert(name, (0, 1));
                let layout = self.size_and_align(self.resolve(ty));
                self.known.borrow_mut().insert(name, layout);
                layout
            }
        }
    }

    /// The offset and type of each field or element.
    pub fn elements<'t>(&'t self, ty: &'t Ty<'a>) -> Box<dyn Iterator<Item = (u64, &'t Ty<'a>)> + 't> {
        match self.resolve(ty) {
            Ty::Vector(count, element) | Ty::Array(count, element) => {
                let size = self.size(element);
                Box::new((0..*count).map(move |index| (index * size, &**element)))
            }
            Ty::Struct { packed, fields } => Box::new(fields.iter().scan(0u64, move |end, field| {
                let (size, align) = self.size_and_align(field);
                let offset = if *packed { *end } else { end.next_multiple_of(align) };
                *end = offset + size;
                Some((offset, field))
            })),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The scalars in a value with their offsets, or the name of one that the IR has no type for.
    pub fn scalars(&self, ty: &Ty<'a>) -> Result<Vec<(u32, Type)>, String> {
        let scalar = match self.resolve(ty) {
            &Ty::Int(bits) if ty.is_odd_integer() => {
                let sizes = [64, 64, 32, 16, 8].into_iter().zip([
                    bits == 128,
                    bits >= 64,
                    bits & 32 != 0,
                    bits & 16 != 0,
                    bits & 8 != 0,
                ]);
                let pieces = sizes.filter_map(|(size, is_there)| Type::int_with_bits(size).filter(|_| is_there));
                return Ok(pieces.scan(0, |end, ty| Some((std::mem::replace(end, *end + ty.bytes()), ty))).collect());
            }
            Ty::Int(bits) => Type::int_with_bits(*bits).ok_or_else(|| format!("{bits}-bit integers"))?,
            Ty::Float(16) => Type::F16,
            Ty::Float(32) => Type::F32,
            Ty::Float(64) => Type::F64,
            Ty::Float(bits) => return Err(format!("{bits}-bit floats")),
            Ty::Ptr => Type::Ptr,
            _ => {
                let mut scalars = Vec::new();
                for (base, element) in self.elements(ty) {
                    scalars.extend(self.scalars(element)?.into_iter().map(|(offset, ty)| (base as u32 + offset, ty)));
                }
                return Ok(scalars);
            }
        };
        Ok(vec![(0, scalar)])
    }

    pub fn scalar_types(&self, ty: &Ty<'a>) -> Result<Vec<Type>, String> {
        Ok(self.scalars(ty)?.into_iter().map(|(_, ty)| ty).collect())
    }
}
