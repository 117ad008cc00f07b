//! What global memory held before a launch first wrote to it.

use super::storage::{BLANK, COMPLETE, MIXED};
use super::{CHUNK, Storage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

type Block = [u8; CHUNK as usize];

#[derive(Default)]
pub(crate) struct UndoLog {
    storages: Vec<Arc<Storage>>,
    indices: FxHashMap<usize, u32>,
    entries: Vec<Entry>,
    /// For each entry in turn: its data unless it was blank, and then its defined bits if it was mixed.
    blocks: Vec<Block>,
}

struct Entry {
    chunk: u64,
    storage: u32,
    state: u8,
}

impl Entry {
    fn block_count(&self) -> usize {
        match u64::from(self.state) {
            BLANK => 0,
            MIXED => 2,
            _ => 1,
        }
    }
}

impl UndoLog {
    #[inline]
    fn enrol(&mut self, storage: &Arc<Storage>) -> u32 {
        if let Some(last) =
            self.entries.last().filter(|last| Arc::ptr_eq(&self.storages[last.storage as usize], storage))
        {
            return last.storage;
        }
        *self.indices.entry(Arc::as_ptr(storage).addr()).or_insert_with(|| {
            self.storages.push(Arc::clone(storage));
            self.storages.len() as u32 - 1
        })
    }

    pub fn chunks(&self) -> impl Iterator<Item = (&Arc<Storage>, u64)> {
        self.entries.iter().map(|entry| (&self.storages[entry.storage as usize], entry.chunk))
    }

    /// Makes one of two that follow each other.
    pub fn absorb(&mut self, later: Self) {
        if self.entries.is_empty() {
            *self = later;
            return;
        }
        let known: FxHashSet<(u32, u64)> = self.entries.iter().map(|entry| (entry.storage, entry.chunk)).collect();
        let mut blocks = &later.blocks[..];
        for entry in &later.entries {
            let storage = self.enrol(&later.storages[entry.storage as usize]);
            let own = blocks.split_off(..entry.block_count()).unwrap_or_default();
            if !known.contains(&(storage, entry.chunk)) {
                self.entries.push(Entry { storage, ..*entry });
                self.blocks.extend(own);
            }
        }
    }

    #[inline]
    pub fn save(&mut self, storage: &Arc<Storage>, chunk: u64) {
        let (enrolled, span, state) = (self.enrol(storage), storage.span(chunk), storage.states.get(chunk, 1));
        self.entries.push(Entry { chunk, storage: enrolled, state: state as u8 });
        for (plane, is_used) in [(&storage.data, state != BLANK), (&storage.defined, state == MIXED)] {
            if is_used {
                let mut block = [0; CHUNK as usize];
                plane.read(span.start, &mut block[..(span.end - span.start) as usize]);
                self.blocks.push(block);
            }
        }
    }

    /// Puts the saved chunks back. Of two copies of a chunk, the earlier stands.
    pub fn restore(&self) {
        let mut blocks = self.blocks.iter().rev();
        for entry in self.entries.iter().rev() {
            let (storage, state) = (&self.storages[entry.storage as usize], u64::from(entry.state));
            let span = storage.span(entry.chunk);
            let mut next = |is_saved: bool| {
                let block = if is_saved { blocks.next() } else { None };
                &block.unwrap_or(&[0; CHUNK as usize])[..(span.end - span.start) as usize]
            };
            if state != COMPLETE {
                storage.defined.write(span.start, next(state == MIXED));
                storage.all_defined.store(false, Ordering::Relaxed);
            }
            storage.data.write(span.start, next(state != BLANK));
            storage.states.set(entry.chunk, 1, state);
        }
    }

    /// A log of what the same chunks hold now, which redoes what this one undoes.
    pub fn present(&self) -> Self {
        let mut redo = Self::default();
        self.entries.iter().for_each(|entry| redo.save(&self.storages[entry.storage as usize], entry.chunk));
        redo
    }

    /// Hashes what the written chunks hold now.
    pub fn hash_present(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.present().blocks.as_flattened())
    }

    /// Once a launch is over, notes which written chunks have become wholly defined, to make them cheap to read.
    pub fn settle(&self) {
        for entry in &self.entries {
            let storage = &self.storages[entry.storage as usize];
            if storage.states.get(entry.chunk, 1) == MIXED {
                let (span, mut bits) = (storage.span(entry.chunk), [0xff; CHUNK as usize]);
                storage.defined.read(span.start, &mut bits[..(span.end - span.start) as usize]);
                if bits == [0xff; CHUNK as usize] {
                    storage.states.set(entry.chunk, 1, COMPLETE);
                }
            }
        }
        // Looking at all of a storage must cost no more than the launch did.
        let is_affordable = |storage: &&Arc<Storage>| storage.size() / CHUNK <= 64 * self.entries.len() as u64;
        for storage in self.storages.iter().filter(is_affordable) {
            if storage.is_defined(0, storage.size()) {
                storage.all_defined.store(true, Ordering::Release);
            }
        }
    }
}
