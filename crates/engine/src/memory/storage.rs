//! The backing of global and constant objects.

use super::NotedPointer;
use super::bytes::{Bytes, OutOfMemory};
use crate::locks::lock;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// The bytes that share one definedness state, race summary and undo entry.
pub(crate) const CHUNK: u64 = 256;

/// Never written: the data and the defined bits are all zero.
pub(super) const BLANK: u64 = 0;
/// The defined bits say which are.
pub(super) const MIXED: u64 = 1;
/// All defined, whatever the defined bits say.
pub(super) const COMPLETE: u64 = 2;

pub struct Storage {
    pub(super) data: Bytes,
    /// One byte for each chunk.
    pub(super) states: Bytes,
    /// One bit for each bit of data. Only the pages of mixed chunks are ever touched.
    pub(super) defined: Bytes,
    /// Spares a look at the states.
    pub(super) all_defined: AtomicBool,
    /// By offset.
    pointers: Mutex<BTreeMap<u64, NotedPointer>>,
    has_pointers: AtomicBool,
    is_live: bool,
}

/// The chunks that a range of bytes touches.
fn chunks(offset: u64, len: u64) -> Range<u64> {
    offset / CHUNK..(offset + len).div_ceil(CHUNK)
}

impl Storage {
    pub const CHUNK: u64 = CHUNK;
    /// The state of a chunk whose bytes are all defined. In any other, a bit is defined if its shadow is set.
    pub const COMPLETE: u64 = COMPLETE;

    /// Wholly undefined memory.
    pub fn new(size: u64) -> Result<Self, OutOfMemory> {
        Self::around(Bytes::zeroed(size as usize)?)
    }

    pub fn holding(content: &[u8]) -> Result<Self, OutOfMemory> {
        Self::new(content.len() as u64).inspect(|storage| storage.write(0, content))
    }

    /// The user's own memory, which counts as defined.
    ///
    /// # Safety
    /// The `size` bytes at `start` must stay valid for as long as commands use the result.
    #[allow(unsafe_code)]
    pub unsafe fn in_host_memory(start: NonNull<u8>, size: u64) -> Result<Self, OutOfMemory> {
        // SAFETY: the caller's promise.
        Self::around(unsafe { Bytes::borrowed(start, size as usize) }).inspect(|storage| storage.define(0, size))
    }

    /// Wholly undefined pages, which the host has a view of too. They are *live* if it may write there during a launch.
    pub fn shared(pages: memmap2::MmapRaw, is_live: bool) -> Result<Self, OutOfMemory> {
        Ok(Self { is_live, ..Self::around(Bytes::mapped(pages)?)? })
    }

    fn around(data: Bytes) -> Result<Self, OutOfMemory> {
        let chunk_count = data.len().div_ceil(CHUNK as usize);
        let (states, defined) = (Bytes::zeroed(chunk_count)?, Bytes::zeroed(data.len())?);
        let (all_defined, pointers, has_pointers) = Default::default();
        Ok(Self { data, states, defined, all_defined, pointers, has_pointers, is_live: false })
    }

    pub fn size(&self) -> u64 {
        self.data.len() as u64
    }

    /// Whether these are the user's own bytes.
    pub fn is_host_memory(&self) -> bool {
        self.data.is_borrowed() || self.is_live
    }

    pub(crate) fn is_live(&self) -> bool {
        self.is_live
    }

    /// Where the host can reach these bytes.
    pub fn host_address(&self, offset: u64) -> *mut u8 {
        self.data.pointer(offset, 0)
    }

    /// Where a debugger can read the state of each chunk, and the shadow of each bit.
    pub fn shadow_addresses(&self) -> [u64; 2] {
        [&self.states, &self.defined].map(|plane| plane.pointer(0, 0).addr() as u64)
    }

    /// Whether nothing was ever written to the chunk that holds this byte, so that it is all zero.
    pub fn is_blank(&self, offset: u64) -> bool {
        !self.is_all_defined() && self.states.get(offset / CHUNK, 1) == BLANK
    }

    #[inline(always)]
    pub fn read(&self, offset: u64, into: &mut [u8]) {
        self.data.read(offset, into);
    }

    /// Writes defined bytes.
    #[inline(always)]
    pub fn write(&self, offset: u64, from: &[u8]) {
        self.data.write(offset, from);
        self.define(offset, from.len() as u64);
    }

    /// Counts bytes as defined from now on.
    #[inline]
    pub fn define(&self, offset: u64, len: u64) {
        if self.is_all_defined() {
            return;
        }
        for chunk in chunks(offset, len) {
            let span = self.span(chunk);
            let touched = span.start.max(offset)..span.end.min(offset + len);
            if touched == span {
                self.states.set(chunk, 1, COMPLETE);
            } else if self.make_partial(chunk) {
                self.defined.fill(touched.start, (touched.end - touched.start) as usize, 0xff);
            }
        }
        if len == self.size() {
            self.all_defined.store(true, Ordering::Relaxed);
        }
    }

    /// Copies bytes with their definedness, and the provenance of any pointers among them.
    pub fn copy_from(&self, offset: u64, source: &Self, from: u64, len: u64) {
        let mut buffer = [0; CHUNK as usize];
        for start in (0..len).step_by(buffer.len()) {
            let piece = &mut buffer[..(len - start).min(CHUNK) as usize];
            source.read(from + start, piece);
            self.write(offset + start, piece);
            if !source.is_defined(from + start, piece.len() as u64) {
                for index in start..start + piece.len() as u64 {
                    self.set_undefined(offset + index, 1, source.undefined(from + index, 1));
                }
            }
        }
        let noted: Vec<_> = lock(&source.pointers).range(from..from + len).map(|(&at, &entry)| (at, entry)).collect();
        noted.into_iter().for_each(|(at, entry)| self.note_pointer(at - from + offset, Some(entry)));
    }

    pub(super) fn span(&self, chunk: u64) -> Range<u64> {
        chunk * CHUNK..((chunk + 1) * CHUNK).min(self.size())
    }

    /// Whether the chunk's defined bits are in use, making them so if it was blank.
    #[inline(always)]
    fn make_partial(&self, chunk: u64) -> bool {
        let state = self.states.get(chunk, 1);
        if state == BLANK {
            self.states.set(chunk, 1, MIXED);
        }
        state != COMPLETE
    }

    #[inline(always)]
    pub(crate) fn is_all_defined(&self) -> bool {
        self.all_defined.load(Ordering::Acquire)
    }

    /// False may only mean that a byte nearby is undefined.
    #[inline(always)]
    pub(crate) fn is_defined(&self, offset: u64, len: u64) -> bool {
        self.is_all_defined() || chunks(offset, len).all(|chunk| self.states.get(chunk, 1) == COMPLETE)
    }

    /// Unlike [`Self::is_defined`], it is exact, and meant for few bytes.
    #[inline(always)]
    pub(crate) fn is_wholly_defined(&self, offset: u64, len: u64) -> bool {
        self.is_defined(offset, len) || (offset..offset + len).all(|byte| self.undefined(byte, 1) == 0)
    }

    pub(crate) fn allows_parallel_atomics(&self) -> bool {
        self.data.is_aligned()
    }

    #[inline(always)]
    pub(crate) fn get(&self, offset: u64, size: u32) -> u64 {
        self.data.get(offset, size)
    }

    /// The undefined bits of a number.
    #[inline(always)]
    pub(crate) fn undefined(&self, offset: u64, size: u32) -> u64 {
        let in_one_chunk = |offset: u64, size: u32| match self.states.get(offset / CHUNK, 1) {
            COMPLETE => 0,
            _ => !self.defined.get(offset, size) & u64::MAX >> (64 - 8 * size),
        };
        if offset % CHUNK + u64::from(size) <= CHUNK {
            return in_one_chunk(offset, size);
        }
        (0..u64::from(size)).fold(0, |bits, byte| bits | in_one_chunk(offset + byte, 1) << (8 * byte))
    }

    #[inline(always)]
    pub(crate) fn set(&self, offset: u64, size: u32, bits: u64, undefined: u64) {
        self.data.set(offset, size, bits);
        match undefined {
            0 if self.is_all_defined() => {}
            0 if offset % CHUNK + u64::from(size) <= CHUNK => {
                if self.make_partial(offset / CHUNK) {
                    self.defined.set(offset, size, u64::MAX);
                }
            }
            _ => self.set_undefined(offset, size, undefined),
        }
    }

    fn set_undefined(&self, offset: u64, size: u32, undefined: u64) {
        let mut is_tracked = false;
        for chunk in chunks(offset, size.into()) {
            if undefined != 0 {
                self.demote(chunk);
            }
            is_tracked |= self.make_partial(chunk);
        }
        if is_tracked {
            self.defined.set(offset, size, !undefined);
        }
    }

    /// Makes a complete chunk able to hold undefined bits. Another worker may be doing the same to its own bytes.
    fn demote(&self, chunk: u64) {
        let _alone = lock(&self.pointers);
        if self.states.get(chunk, 1) == COMPLETE {
            let span = self.span(chunk);
            self.defined.fill(span.start, (span.end - span.start) as usize, 0xff);
            std::sync::atomic::fence(Ordering::Release);
            self.states.set(chunk, 1, MIXED);
            self.all_defined.store(false, Ordering::Release);
        }
    }

    #[inline(always)]
    pub(crate) fn update(&self, offset: u64, size: u32, change: impl Fn(u64) -> u64) -> u64 {
        self.data.update(offset, size, change)
    }

    pub(crate) fn noted_pointer(&self, offset: u64) -> Option<NotedPointer> {
        self.has_pointers.load(Ordering::Relaxed).then(|| lock(&self.pointers).get(&offset).copied()).flatten()
    }

    pub(crate) fn note_pointer(&self, offset: u64, entry: Option<NotedPointer>) {
        if let Some(entry) = entry {
            self.has_pointers.store(true, Ordering::Relaxed);
            lock(&self.pointers).insert(offset, entry);
        } else if self.has_pointers.load(Ordering::Relaxed) {
            lock(&self.pointers).remove(&offset);
        }
    }
}
