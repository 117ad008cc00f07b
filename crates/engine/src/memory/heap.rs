//! Memory that kernels allocate. What an attempt does to the heap takes effect only if the attempt stands.

use super::{Addresses, History, Object, Storage};
use crate::locks::lock;
use gridstep_report::{Location, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

/// Past this, allocations give null. Each counts as at least a chunk.
const MOST_BYTES: u64 = 256 << 20;
/// Pointers into this many freed blocks are still known for what they are.
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
struct Heap {
    blocks: BTreeMap<u64, Block>,
    freed: VecDeque<u64>,
    used: u64,
}

static HEAP: Mutex<Heap> = Mutex::new(Heap { blocks: BTreeMap::new(), freed: VecDeque::new(), used: 0 });

#[derive(Clone)]
struct Block {
    object: Object,
    record: Arc<Record>,
}

struct Record {
    created: Location,
    freed: Mutex<Option<Location>>,
    _addresses: Addresses,
}

/// One attempt's allocations and frees.
#[derive(Default)]
pub(crate) struct HeapJournal {
    /// They outlast a step back, and are given out again.
    blocks: Vec<Block>,
    by_address: FxHashMap<u64, usize>,
    pub state: HeapState,
}

#[derive(Clone, Default)]
pub(crate) struct HeapState {
    allocated: usize,
    growth: i64,
    freed: FxHashSet<u64>,
}

/// Why a pointer cannot be freed.
#[derive(Clone, Copy)]
pub(crate) enum BadFree {
    Twice,
    NotAllocated,
}

fn cost(size: u64) -> i64 {
    size.clamp(super::CHUNK, 2 * MOST_BYTES) as i64
}

impl History for Record {
    fn noun(&self) -> &'static str {
        "heap block"
    }

    fn calls(&self) -> Vec<Location> {
        [self.created.clone()].into_iter().chain(lock(&self.freed).clone()).collect()
    }
}

/// One that an earlier launch allocated.
pub(crate) fn heap_object_at(address: u64) -> Option<Object> {
    let heap = lock(&HEAP);
    heap.blocks
        .range(..=address)
        .next_back()
        .map(|(_, block)| &block.object)
        .filter(|object| object.reaches(address))
        .cloned()
}

/// Forgets all that kernels have allocated. Gives the place and size of what they had not freed.
pub fn clear_heap() -> Vec<(Location, u64)> {
    let blocks = std::mem::take(&mut *lock(&HEAP)).blocks.into_values();
    blocks
        .filter(|block| block.object.storage.is_some())
        .map(|block| (block.record.created.clone(), block.object.size))
        .collect()
}

impl HeapJournal {
    pub fn allocate(&mut self, size: u64, at: &Location) -> Option<&Object> {
        if lock(&HEAP).used as i64 + self.state.growth + cost(size) > MOST_BYTES as i64 {
            return None;
        }
        let index = self.state.allocated;
        if self.blocks.get(index).is_none_or(|block| block.object.size != size) {
            let (addresses, storage) = (Addresses::reserve(size).ok()?, Storage::new(size).ok()?);
            let (address, created) = (addresses.start(), Location { role: Role::Created, ..at.clone() });
            let record = Arc::new(Record { created, freed: Mutex::default(), _addresses: addresses });
            let object = Object { history: Some(Arc::clone(&record) as _), ..Object::whole(address, storage, true) };
            self.blocks.truncate(index);
            self.blocks.push(Block { object, record });
            self.by_address.insert(address, index);
        }
        (self.state.allocated, self.state.growth) = (index + 1, self.state.growth + cost(size));
        Some(&self.blocks[index].object)
    }

    pub fn free(&mut self, address: u64, at: &Location) -> Result<(), BadFree> {
        let own = self.by_address.get(&address).and_then(|&index| self.blocks.get(index)).cloned();
        let block = own.or_else(|| lock(&HEAP).blocks.get(&address).cloned()).ok_or(BadFree::NotAllocated)?;
        if block.object.storage.is_none() || !self.state.freed.insert(address) {
            return Err(BadFree::Twice);
        }
        *lock(&block.record.freed) = Some(Location { role: Role::Released, ..at.clone() });
        self.state.growth -= cost(block.object.size);
        Ok(())
    }

    pub fn has_freed(&self, address: u64) -> bool {
        self.state.freed.contains(&address)
    }

    pub fn commit(&self) {
        let heap = &mut *lock(&HEAP);
        heap.blocks
            .extend(self.blocks[..self.state.allocated].iter().map(|block| (block.object.address, block.clone())));
        for &address in &self.state.freed {
            heap.blocks.entry(address).and_modify(|block| block.object.storage = None);
            heap.freed.push_back(address);
        }
        let excess = heap.freed.len().saturating_sub(MOST_REMEMBERED);
        heap.freed.drain(..excess).for_each(|address| drop(heap.blocks.remove(&address)));
        heap.used = heap.used.saturating_add_signed(self.state.growth);
    }
}
