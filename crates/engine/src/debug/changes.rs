//! What a debugger has to copy anew at a stop.

use crate::lanes;
use crate::memory::{Storage, UndoLog};
use std::ops::Range;
use std::sync::Arc;

/// The chunks of global memory that have changed since the debugger last looked.
#[derive(Default)]
pub struct Changes {
    pub is_everything: bool,
    /// One bit for each.
    chunks: Vec<(Arc<Storage>, Vec<u64>)>,
}

impl Changes {
    pub(super) fn everything() -> Self {
        Self { is_everything: true, chunks: Vec::new() }
    }

    pub(super) fn add(&mut self, log: &UndoLog) {
        for (storage, chunk) in log.chunks() {
            let known = self.chunks.iter().position(|(known, _)| Arc::ptr_eq(known, storage));
            self.chunks.extend(known.is_none().then(|| (Arc::clone(storage), Vec::new())));
            let index = known.unwrap_or(self.chunks.len() - 1);
            let bits = &mut self.chunks[index].1;
            bits.resize(bits.len().max(chunk as usize / 64 + 1), 0);
            bits[chunk as usize / 64] |= 1 << (chunk % 64);
        }
    }

    /// As offsets.
    pub fn in_storage(&self, storage: &Arc<Storage>) -> impl Iterator<Item = Range<u64>> {
        let words = self.chunks.iter().filter(move |(known, _)| Arc::ptr_eq(known, storage)).flat_map(|(_, bits)| bits);
        let chunks = words.enumerate().flat_map(|(word, &bits)| lanes::each(bits).map(move |bit| 64 * word + bit));
        chunks.map(|chunk| chunk as u64 * Storage::CHUNK..(chunk as u64 + 1) * Storage::CHUNK)
    }
}
