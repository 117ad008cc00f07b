//! Makes a whole input of what was given, what the solver has said, and ordinary values for the rest.

use super::Lead;
use super::filling::{Filling, float_bits};
use super::input::{Input, Memory, Passed, Place};
use crate::trace::{Area, Trace};
use gridstep_channel::setting::{self, Setting};
use gridstep_engine::Kernel;
use gridstep_ir::debug::Encoding;
use gridstep_ir::{Parameter, ParameterKind, Space};

/// In bytes: for one buffer of a length that is made up, for all buffers, and for all local memory that is made up.
const LARGEST_GUESS: u64 = 64 << 20;
const LARGEST_INPUT: u64 = 1 << 30;
const LOCAL_MEMORY: u64 = 32 << 10;

pub(super) struct Maker<'a> {
    pub kernel: &'a Kernel,
    pub setting: &'a Setting,
    pub trace: &'a Trace,
    pub lead: &'a Lead,
}

fn put(bytes: &mut [u8], offset: u64, size: u32, bits: u64) {
    if let Some(place) = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size as usize)) {
        place.copy_from_slice(&bits.to_le_bytes()[..size as usize]);
    }
}

impl Maker<'_> {
    /// None if it would be too large, or would need an image that is not the one given.
    pub fn make(&self, filling: Filling, growth: u64) -> Option<Input> {
        let shared_bytes =
            self.setting.shared_bytes.unwrap_or_else(|| self.local_size(Area::DynamicShared, 16, growth));
        let is_used =
            self.trace.objects.is_empty() || self.trace.objects.iter().any(|own| own.area == Area::DynamicShared);
        let mut input =
            Input { arguments: Vec::new(), memories: Vec::new(), shared_bytes: if is_used { shared_bytes } else { 0 } };
        for (index, parameter) in self.kernel.signature().parameters.iter().enumerate() {
            let passed = self.pass((index, parameter), (filling, growth), &mut input.memories)?;
            input.arguments.push(passed);
        }
        if matches!(filling, Filling::Zeros | Filling::Counting) {
            input.memories.iter_mut().for_each(|memory| self.put_contents(memory.area, &mut memory.bytes));
        }
        Some(input)
    }

    fn put_contents(&self, area: Area, bytes: &mut [u8]) {
        for held in self.lead.contents.iter().filter(|held| held.area == area) {
            put(bytes, held.offset, held.size, held.bits);
        }
    }

    /// Enough for the places that the solver named, and for two elements for each of so many work-items.
    fn guessed_size(&self, area: Area, unit: u64, items: &[u64; 3], growth: u64) -> u64 {
        let named = self
            .lead
            .places
            .iter()
            .filter(|place| place.0 == area && place.1 < LARGEST_GUESS)
            .map(|place| place.1 + 16);
        let usual = items.iter().fold(2 * unit, |size, &count| size.saturating_mul(count));
        named.fold(usual, u64::max).saturating_mul(growth).min(LARGEST_GUESS).next_multiple_of(unit)
    }

    fn local_size(&self, area: Area, unit: u64, growth: u64) -> u64 {
        let parameters = &self.kernel.signature().parameters;
        let sharers = parameters.iter().filter(|own| own.kind == ParameterKind::Pointer(Space::Local)).count().max(1);
        self.guessed_size(area, unit, &self.setting.local, growth)
            .min((LOCAL_MEMORY / sharers as u64).next_multiple_of(unit))
    }

    fn pass(
        &self,
        (index, parameter): (usize, &Parameter),
        how: (Filling, u64),
        memories: &mut Vec<Memory>,
    ) -> Option<Passed> {
        let given = &self.setting.arguments[index];
        let known: Option<Vec<u8>> = given.bytes.iter().copied().collect();
        if let (ParameterKind::Pointer(_) | ParameterKind::Opaque, Some(Ok(bytes))) =
            (parameter.kind, known.map(<[u8; 8]>::try_from))
        {
            return Some(Passed::Bits(u64::from_le_bytes(bytes)));
        }
        Some(match parameter.kind {
            ParameterKind::Value { size, .. } | ParameterKind::Aggregate { size } => {
                let own = self.trace.objects.iter().filter_map(|object| match object.area {
                    Area::Own(owner, member) if owner == index => Some(member),
                    _ => None,
                });
                let members = given.views.iter().map(|view| view.member).chain(own);
                let pointers = members.map(|member| Some((member, self.place(index, member, how, memories)?)));
                Passed::Value { bytes: self.value(index, size), pointers: pointers.collect::<Option<_>>()? }
            }
            ParameterKind::Pointer(Space::Local) => {
                let unit = self.kernel.element_of(index).map_or(1, |(size, _)| size.max(1));
                let size = given.views.first().and_then(|view| view.size);
                Passed::Local(size.unwrap_or_else(|| self.local_size(Area::Own(index, 0), unit, how.1)))
            }
            ParameterKind::Pointer(_) => Passed::Pointer(self.place(index, 0, how, memories)?),
            ParameterKind::Opaque if parameter.type_name == "sampler_t" => Passed::Sampler,
            ParameterKind::Opaque if given.views.is_empty() => self.image((index, parameter), how.0, memories)?,
            ParameterKind::Opaque => return None,
        })
    }

    /// It has a pixel for each work-item, within limits.
    fn image(
        &self,
        (index, parameter): (usize, &Parameter),
        filling: Filling,
        memories: &mut Vec<Memory>,
    ) -> Option<Passed> {
        let kinds = ["image1d_t", "image2d_t", "image3d_t"];
        let dimensions = 1 + kinds.iter().position(|&kind| kind == parameter.type_name)?;
        let extent = |axis: usize| if axis < dimensions { self.setting.global[axis].clamp(2, 1024) } else { 1 };
        let size: [u64; 3] = std::array::from_fn(extent);
        let length = Some(Passed::PIXEL * size.iter().product::<u64>()).filter(|&length| length <= LARGEST_GUESS)?;
        let bytes = filling.bytes((Encoding::Float, 4), length, index as u64);
        memories.push(Memory { bytes, area: Area::Unshared, unit: None });
        Some(Passed::Image { memory: memories.len() - 1, dimensions, size })
    }

    fn value(&self, index: usize, size: u32) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        for scalar in self.trace.scalars.iter().filter(|scalar| scalar.piece.parameter == index) {
            let (piece, named) = (scalar.piece, self.lead.scalars.iter().find(|named| named.0 == scalar.piece));
            let usual = match scalar.is_float {
                true => float_bits(2.0, piece.size.into()),
                false => self.lead.usual.filter(|_| piece.size > 1).unwrap_or(1),
            };
            put(&mut bytes, piece.offset, piece.size, named.map_or(usual, |named| named.1));
        }
        self.put_contents(Area::ByValue(index), &mut bytes);
        bytes
            .iter_mut()
            .zip(&self.setting.arguments[index].bytes)
            .for_each(|(byte, given)| *byte = given.unwrap_or(*byte));
        bytes
    }

    fn place(
        &self,
        index: usize,
        member: u64,
        (filling, growth): (Filling, u64),
        memories: &mut Vec<Memory>,
    ) -> Option<Place> {
        let view = self.setting.arguments[index].views.iter().find(|view| view.member == member);
        let (start, distance) = view.map_or((0, 0), |view| (view.start, view.distance));
        if let Some(setting::Memory::Variable(index)) = view.map(|view| view.memory) {
            return Some(Place::Variable { index, distance });
        }
        let area = view.map_or(Area::Own(index, member), |view| view.memory.into());
        if memories.iter().all(|memory| memory.area != area) {
            let views = self
                .setting
                .arguments
                .iter()
                .flat_map(|given| &given.views)
                .filter(|view| Area::from(view.memory) == area);
            let given = views.filter_map(|view| Some(view.start + view.size?)).max();
            let unit = self.kernel.element_of(index).map_or(4, |(size, _)| size.max(1));
            let size = given.unwrap_or_else(|| self.guessed_size(area, unit, &self.setting.global, growth));
            if memories.iter().map(|memory| memory.bytes.len() as u64).sum::<u64>() + size > LARGEST_INPUT {
                return None;
            }
            let numbers = self
                .kernel
                .components_of(index)
                .filter(|own| own.1 <= 8)
                .map_or((Encoding::Signed, 4), |(encoding, width, _)| (encoding, width));
            memories.push(Memory {
                bytes: filling.bytes(numbers, size, index as u64),
                area,
                unit: given.is_none().then_some(unit),
            });
        }
        let memory = memories.iter().position(|memory| memory.area == area)?;
        let size = view.and_then(|view| view.size).unwrap_or(memories[memory].bytes.len() as u64 - start);
        Some(Place::Buffer { memory, start, size, distance })
    }
}
