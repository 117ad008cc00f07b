//! Sizes and offsets on a 64-bit target where every scalar and vector is aligned to its size.

use super::{Module, Ty};
use gridstep_ir::Type;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Sizes stop growing here, so that sums of them cannot overflow. No variable may be nearly as large.
const LARGEST_SIZE: u64 = 1 << 56;
const LARGEST_ALIGNMENT: u64 = 1 << 31;
/// SPIR-V's own limit on nested structs.
pub const DEEPEST_TYPE: u32 = 255;
/// A value takes a register for each of its scalars.
pub const MOST_SCALARS_IN_VALUE: u64 = 1 << 16;

pub struct Layouts<'a> {
    named: FxHashMap<&'a str, &'a Ty<'a>>,
    /// The size and alignment of each named type, which may be used exponentially often in another.
    known: RefCell<FxHashMap<&'a str, (u64, u64)>>,
}

impl<'a> Layouts<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { named: module.types.iter().map(|(name, ty)| (*name, ty)).collect(), known: RefCell::default() }
    }

    /// Refuses the types that could not be walked recursively. On failure, gives a line for the build log.
    pub fn checked(module: &'a Module<'a>) -> Result<Self, String> {
        let (layouts, mut heights) = (Self::new(module), FxHashMap::default());
        match module.types.iter().find(|(_, ty)| layouts.height(ty, DEEPEST_TYPE, &mut heights).is_none()) {
            Some((name, _)) => Err(format!(
                "error: the type `{name}` contains itself, or is nested deeper than the limit of {DEEPEST_TYPE}"
            )),
            None => Ok(layouts),
        }
    }

    /// How deeply a type is nested. None if that is more than `room`.
    fn height(&self, ty: &Ty<'a>, room: u32, known: &mut FxHashMap<&'a str, u32>) -> Option<u32> {
        let parts = match ty {
            Ty::Named(name) => {
                let height = match (known.get(name), self.named.get(name)) {
                    (Some(&height), _) => height,
                    (None, Some(Ty::Named(_))) => return None,
                    (None, Some(body)) => self.height(body, room, known)?,
                    (None, None) => 0,
                };
                known.insert(name, height);
                return Some(height).filter(|&height| height <= room);
            }
            Ty::Vector(_, element) | Ty::Array(_, element) => std::slice::from_ref(&**element),
            Ty::Struct { fields, .. } => fields,
            _ => &[],
        };
        parts.iter().try_fold(0, |most, part| Some(most.max(1 + self.height(part, room.checked_sub(1)?, known)?)))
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
        let natural = |bytes: u64| {
            let size = bytes.min(LARGEST_SIZE).next_power_of_two();
            (size, size.min(LARGEST_ALIGNMENT))
        };
        match ty {
            Ty::Void => (0, 1),
            Ty::Int(bits) | Ty::Float(bits) => natural(bits.div_ceil(8).into()),
            Ty::Ptr => (8, 8),
            Ty::Vector(count, element) => natural(count.saturating_mul(self.size(element))),
            Ty::Array(count, element) => {
                let (size, align) = self.size_and_align(element);
                (count.saturating_mul(size).min(LARGEST_SIZE), align)
            }
            Ty::Struct { packed, fields } => {
                let (mut end, mut strictest) = (0, 1);
                for field in fields.iter() {
                    strictest = strictest.max(self.place(field, *packed, &mut end).1);
                }
                (end.next_multiple_of(strictest), strictest)
            }
            Ty::Named(name) => {
                if let Some(&known) = self.known.borrow().get(name) {
                    return known;
                }
                let layout = self.named.get(name).map_or((0, 1), |body| self.size_and_align(body));
                self.known.borrow_mut().insert(name, layout);
                layout
            }
        }
    }

    /// Puts a field after those that reach to `end`, and gives its offset and alignment.
    fn place(&self, field: &Ty<'a>, packed: bool, end: &mut u64) -> (u64, u64) {
        let (size, align) = self.size_and_align(field);
        let align = if packed { 1 } else { align };
        let offset = end.next_multiple_of(align);
        *end = (offset + size).min(LARGEST_SIZE);
        (offset, align)
    }

    /// The offset and type of each field or element.
    pub fn elements<'t>(&'t self, ty: &'t Ty<'a>) -> Box<dyn Iterator<Item = (u64, &'t Ty<'a>)> + 't> {
        match self.resolve(ty) {
            Ty::Vector(count, element) | Ty::Array(count, element) => {
                let size = self.size(element);
                // Of empty elements there can be any number, and nothing tells them apart.
                let most = LARGEST_SIZE.checked_div(size).unwrap_or(MOST_SCALARS_IN_VALUE);
                Box::new((0..most.min(*count)).map(move |index| (index * size, &**element)))
            }
            Ty::Struct { packed, fields } => {
                Box::new(fields.iter().scan(0, move |end, field| Some((self.place(field, *packed, end).0, field))))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The scalars in a value with their offsets, or the name of one that the IR has no type for.
    pub fn scalars(&self, ty: &Ty<'a>) -> Result<Vec<(u32, Type)>, String> {
        let scalar = match self.resolve(ty) {
            &Ty::Int(bits) if ty.is_odd_integer() => {
                let words = std::iter::repeat_n(Type::I64, bits as usize / 64);
                let rest = [Type::I32, Type::I16, Type::I8].into_iter().filter(|piece| bits & piece.bits() != 0);
                let pieces = words.chain(rest);
                return Ok(pieces.scan(0, |end, ty| Some((std::mem::replace(end, *end + ty.bytes()), ty))).collect());
            }
            Ty::Int(bits) => Type::int_with_bits(*bits).ok_or_else(|| format!("{bits}-bit integers"))?,
            Ty::Float(16) => Type::F16,
            Ty::Float(32) => Type::F32,
            Ty::Float(64) => Type::F64,
            Ty::Float(bits) => return Err(format!("{bits}-bit floats")),
            Ty::Ptr => Type::Ptr,
            _ if self.size(ty) == 0 => return Ok(Vec::new()),
            _ => {
                let mut scalars = Vec::new();
                for (base, element) in self.elements(ty) {
                    scalars.extend(self.scalars(element)?.into_iter().map(|(offset, ty)| (base as u32 + offset, ty)));
                    if scalars.len() as u64 > MOST_SCALARS_IN_VALUE {
                        return Err(format!("a value of more than {MOST_SCALARS_IN_VALUE} scalars"));
                    }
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
