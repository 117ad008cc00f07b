//! How a kernel's types lie in memory.

use crate::number::{Number, Scalar};
use gridstep_ir::DebugInfo;
use gridstep_ir::debug::{Encoding, Field, SourceType, TypeData};

#[derive(Clone, Debug)]
pub struct Layout {
    pub size: usize,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Scalar(Scalar),
    /// A vector too.
    Array(Box<Layout>, usize),
    /// A union has only its first member.
    Record(Vec<Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
}

/// Where one number lies in a value.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub offset: usize,
    pub scalar: Scalar,
}

/// A [`Slot`] with its name.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub offset: usize,
    pub scalar: Scalar,
    /// Such as `position[1]`.
    pub path: String,
}

impl From<Scalar> for Layout {
    fn from(scalar: Scalar) -> Self {
        Self { size: scalar.size, form: Form::Scalar(scalar) }
    }
}

impl Layout {
    pub fn array(of: Self, count: usize) -> Self {
        Self { size: of.size * count, form: Form::Array(of.into(), count) }
    }

    fn bytes(size: usize) -> Self {
        if size <= 1 { Scalar::BYTE.into() } else { Self::array(Scalar::BYTE.into(), size) }
    }

    /// It has at least one number, so an array of no elements counts as a byte.
    pub(crate) fn of(debug: &DebugInfo, ty: Option<SourceType>) -> Self {
        let layout = Self::of_part(debug, ty);
        if layout.number_count() == 0 { Self::bytes(layout.size) } else { layout }
    }

    /// What has no numbers to speak of, such as `void` or a struct with bit-fields, is bytes.
    fn of_part(debug: &DebugInfo, ty: Option<SourceType>) -> Self {
        let size = ty.and_then(|ty| debug.size_of(ty)).unwrap_or(1).max(1) as usize;
        let number = |encoding| if size <= 8 { Scalar { encoding, size }.into() } else { Self::bytes(size) };
        match ty.and_then(|ty| debug.underlying(ty)) {
            Some(&TypeData::Basic { encoding, .. }) => number(encoding),
            Some(TypeData::Enum { .. }) => number(Encoding::Signed),
            Some(TypeData::Pointer { .. }) => number(Encoding::Unsigned),
            Some(&TypeData::Vector { of, count, .. }) => {
                Self { size, ..Self::array(Self::of_part(debug, Some(of)), count as usize) }
            }
            Some(TypeData::Array { of, counts, .. }) => {
                let element = Self::of_part(debug, Some(*of));
                counts.iter().rev().fold(element, |inner, &count| Self::array(inner, count as usize))
            }
            Some(TypeData::Record { name, .. }) if ["__half", "half"].contains(&&name[..]) => number(Encoding::Float),
            Some(TypeData::Record { fields, union, .. }) => {
                let shown = if *union { &fields[..fields.len().min(1)] } else { &fields[..] };
                let record = members_of(debug, shown).map(|members| Self { size, form: Form::Record(members) });
                record.filter(|record| record.number_count() != 0).unwrap_or_else(|| Self::bytes(size))
            }
            _ => Self::bytes(size),
        }
    }

    pub(crate) fn number_count(&self) -> usize {
        match &self.form {
            Form::Scalar(_) => 1,
            Form::Array(of, count) => count * of.number_count(),
            Form::Record(members) => members.iter().map(|member| member.layout.number_count()).sum(),
        }
    }

    pub(crate) fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::with_capacity(self.number_count());
        self.add_slots(0, &mut slots);
        slots
    }

    fn add_slots(&self, offset: usize, slots: &mut Vec<Slot>) {
        match &self.form {
            &Form::Scalar(scalar) => slots.push(Slot { offset, scalar }),
            Form::Array(of, count) => (0..*count).for_each(|index| of.add_slots(offset + index * of.size, slots)),
            Form::Record(members) => {
                members.iter().for_each(|member| member.layout.add_slots(offset + member.offset, slots));
            }
        }
    }

    /// What leads from a value to one of its slots, such as `.position[1]`.
    pub(crate) fn path_to(&self, mut slot: usize) -> String {
        match &self.form {
            Form::Scalar(_) => {}
            Form::Array(of, _) => {
                let each = of.number_count();
                return format!("[{}]{}", slot / each, of.path_to(slot % each));
            }
            Form::Record(members) => {
                for Member { name, layout, .. } in members {
                    match slot.checked_sub(layout.number_count()) {
                        Some(further) => slot = further,
                        None => return format!(".{name}{}", layout.path_to(slot)),
                    }
                }
            }
        }
        String::new()
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let named = |(index, Slot { offset, scalar })| Leaf {
            offset,
            scalar,
            path: self.path_to(index).trim_start_matches('.').to_owned(),
        };
        self.slots().into_iter().enumerate().map(named).collect()
    }

    /// The type of all its numbers, if they have one.
    pub fn only_scalar(&self) -> Option<Scalar> {
        match &self.form {
            &Form::Scalar(scalar) => Some(scalar),
            Form::Array(of, _) => of.only_scalar(),
            Form::Record(members) => {
                let parts = members.iter().map(|member| &member.layout).filter(|part| part.number_count() != 0);
                let mut scalars = parts.map(Self::only_scalar);
                let first = scalars.next()?;
                first.filter(|_| scalars.all(|scalar| scalar == first))
            }
        }
    }

    /// Those of each whole element in turn.
    pub fn numbers<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = Number> + use<'a> {
        let (slots, size) = (self.slots(), self.size);
        (0..bytes.len() / size * slots.len()).map(move |index| {
            let slot = slots[index % slots.len()];
            slot.scalar.read(&bytes[index / slots.len() * size + slot.offset..])
        })
    }

    /// Makes elements of their numbers. On failure, gives the index of the number too.
    pub(crate) fn pack(&self, numbers: impl ExactSizeIterator<Item = Number>) -> Result<Vec<u8>, (usize, String)> {
        let slots = self.slots();
        let (count, each) = (numbers.len(), slots.len());
        if !count.is_multiple_of(each) {
            return Err((count - 1, format!("{count} numbers do not make whole elements, which have {each} each")));
        }
        let mut bytes = vec![0; count / each * self.size];
        for (index, (number, slot)) in numbers.zip(slots.iter().cycle()).enumerate() {
            let place = &mut bytes[index / each * self.size + slot.offset..];
            slot.scalar.write(number, place).map_err(|problem| (index, problem))?;
        }
        Ok(bytes)
    }
}

/// Those of bases and of unnamed structs count as the record's own. None if there is a bit-field.
fn members_of(debug: &DebugInfo, fields: &[Field]) -> Option<Vec<Member>> {
    let mut members = Vec::new();
    for field in fields {
        let offset = field.bit_offset as usize / 8;
        let layout = Layout::of_part(debug, Some(field.ty));
        match layout.form {
            Form::Record(inner) if field.name.is_empty() => {
                members.extend(inner.into_iter().map(|member| Member { offset: offset + member.offset, ..member }));
            }
            _ if field.name.is_empty() => {}
            _ if field.bit_size != 8 * layout.size as u64 => return None,
            _ => members.push(Member { name: field.name.clone(), offset, layout }),
        }
    }
    Some(members)
}
