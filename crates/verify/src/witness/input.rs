//! An input for a kernel, with the memory that it points to.

use crate::trace::Area;
use std::hash::{BuildHasher, Hash};

#[derive(Clone, Hash)]
pub struct Input {
    /// One for each parameter.
    pub arguments: Vec<Passed>,
    pub memories: Vec<Memory>,
    pub shared_bytes: u64,
}

#[derive(Clone, Hash)]
pub struct Memory {
    pub bytes: Vec<u8>,
    pub(super) area: Area,
    /// If its length is made up, the size of an element.
    pub(super) unit: Option<u64>,
}

#[derive(Clone, Hash)]
pub enum Passed {
    /// With the pointers in it, each at its offset.
    Value {
        bytes: Vec<u8>,
        pointers: Vec<(u64, Place)>,
    },
    Pointer(Place),
    /// A pointer to nothing, or a sampler that was given.
    Bits(u64),
    /// It takes the nearest pixel, and clamps to the edge.
    Sampler,
    Local(u64),
    /// Its pixels are four floats.
    Image {
        memory: usize,
        dimensions: usize,
        size: [u64; 3],
    },
}

/// A pointer, so far into an object.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Place {
    Buffer { memory: usize, start: u64, size: u64, distance: u64 },
    Variable { index: u32, distance: u64 },
}

impl Passed {
    pub(super) const PIXEL: u64 = 16;
}

impl Input {
    pub(super) fn fingerprint(&self, salt: impl Hash) -> u64 {
        rustc_hash::FxBuildHasher.hash_one((self, salt))
    }

    pub(super) fn has_made_up_lengths(&self) -> bool {
        self.memories.iter().any(|memory| memory.unit.is_some())
    }

    /// Cuts each buffer whose length is made up to the bytes that are used.
    pub(super) fn cut_to(&self, extents: &[u64]) -> Self {
        let mut input = self.clone();
        for (memory, extent) in input.memories.iter_mut().zip(extents) {
            if let Some(unit) = memory.unit {
                memory.bytes.truncate(extent.max(&1).next_multiple_of(unit) as usize);
            }
        }
        for passed in &mut input.arguments {
            let places = match passed {
                Passed::Value { pointers, .. } => pointers.iter_mut().map(|(_, place)| place).collect(),
                Passed::Pointer(place) => vec![place],
                _ => Vec::new(),
            };
            for place in places {
                if let Place::Buffer { memory, size, .. } = place {
                    *size = (input.memories[*memory].bytes.len() as u64).min(*size);
                }
            }
        }
        input
    }
}
