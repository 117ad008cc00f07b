//! How a kernel's types lie in memory.

use crate::number::{Number, Scalar};
use gridstep_ir::DebugInfo;
use gridstep_ir::debug::{Encoding, SourceType, TypeData};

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
    /// Each member has a name and an offset. A union has only its first.
    Record(Vec<(String, usize, Layout)>),
}

/// One number in a value.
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

    /// What has no numbers to speak of, such as `void` or a struct with bit-fields, is bytes.
    pub(crate) fn of(debug: &DebugInfo, ty: Option<SourceType>) -> Self {
        let size = ty.and_then(|ty| debug.size_of(ty)).unwrap_or(1).max(1) as usize;
        let bytes = || if size == 1 { Scalar::BYTE.into() } else { Self::array(Scalar::BYTE.into(), size) };
        let number = |encoding| if size <= 8 { Scalar { encoding, size }.into() } else { bytes() };
        match ty.and_then(|ty| debug.underlying(ty)) {
            Some(&TypeData::Basic { encoding, .. }) => number(encoding),
            Some(TypeData::Enum { .. }) => number(Encoding::Signed),
            Some(TypeData::Pointer { .. }) => number(Encoding::Unsigned),
            Some(&TypeData::Vector { of, count, .. }) => {
                Self { size, ..Self::array(Self::of(debug, Some(of)), count as usize) }
            }
            Some(TypeData::Array { of, counts, .. }) => {
                counts.iter().rev().fold(Self::of(debug, Some(*of)), |inner, &count| Self::array(inner, count as usize))
            }
            Some(TypeData::Record { name, .. }) if ["__half", "half"].contains(&&name[..]) => number(Encoding::Float),
            Some(TypeData::Record { fields, union, .. }) => {
                let mut members = Vec::new();
                for field in &fields[..fields.len().min(if *union { 1 } else { usize::MAX })] {
                    let (offset, layout) = (field.bit_offset as usize / 8, Self::of(debug, Some(field.ty)));
                    match layout.form {
                        Form::Record(inner) if field.name.is_empty() => {
                            members.extend(
                                inner.into_iter().map(|(name, within, layout)| (name, offset + within, layout)),
                            );
                        }
                        _ if field.name.is_empty() => {}
                        _ if field.bit_size != 8 * layout.size as u64 => return bytes(),
                        _ => members.push((field.name.clone(), offset, layout)),
                    }
                }
                Some(Self { size, form: Form::Record(members) })
                    .filter(|own| !own.leaves().is_empty())
                    .unwrap_or_else(bytes)
            }
            _ => bytes(),
        }
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let within = |layout: &Self, offset: usize, path: String| {
            let moved = move |leaf: Leaf| {
                let dot = if leaf.path.starts_with(char::is_alphabetic) { "." } else { "" };
                Leaf { offset: offset + leaf.offset, path: format!("{path}{dot}{}", leaf.path), ..leaf }
            };
            layout.leaves().into_iter().map(moved)
        };
        match &self.form {
            &Form::Scalar(scalar) => vec![Leaf { offset: 0, scalar, path: String::new() }],
            Form::Array(of, count) => {
                (0..*count).flat_map(|index| within(of, index * of.size, format!("[{index}]"))).collect()
            }
            Form::Record(members) => {
                members.iter().flat_map(|(name, offset, of)| within(of, *offset, name.clone())).collect()
            }
        }
    }

    /// The type of all its numbers, if they have one.
    pub fn only_scalar(&self) -> Option<Scalar> {
        let leaves = self.leaves();
        Some(leaves.first()?.scalar).filter(|&first| leaves.iter().all(|leaf| leaf.scalar == first))
    }

    /// Those of each whole element in turn.
    pub fn numbers<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = Number> + use<'a> {
        let (leaves, size) = (self.leaves(), self.size);
        (0..bytes.len() / size * leaves.len()).map(move |index| {
            let leaf = &leaves[index % leaves.len()];
            leaf.scalar.read(&bytes[index / leaves.len() * size + leaf.offset..])
        })
    }

    /// Makes elements of their numbers. On failure, gives the index of the number too.
    pub(crate) fn pack(&self, numbers: &[Number]) -> Result<Vec<u8>, (usize, String)> {
        let leaves = self.leaves();
        if !numbers.len().is_multiple_of(leaves.len()) {
            let (count, each) = (numbers.len(), leaves.len());
            return Err((count - 1, format!("{count} numbers do not make whole elements, which have {each} each")));
        }
        let mut bytes = vec![0; numbers.len() / leaves.len() * self.size];
        for (index, (&number, leaf)) in numbers.iter().zip(leaves.iter().cycle()).enumerate() {
            let place = &mut bytes[index / leaves.len() * self.size + leaf.offset..];
            leaf.scalar.write(number, place).map_err(|problem| (index, problem))?;
        }
        Ok(bytes)
    }
}
