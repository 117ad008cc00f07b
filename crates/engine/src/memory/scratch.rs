//! Memory that one worker owns: a group's local memory, or the private memory of a wave.

use super::{NotedPointer, Origin};
use crate::lanes::{self, LANES, Mask};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// `COLUMNS` memories side by side. A *row* holds the same word of each, so that lanes which agree on an offset make
/// one contiguous access.
#[derive(Clone, Default)]
pub(crate) struct Scratch<const COLUMNS: usize> {
    pub data: Vec<u32>,
    pub undefined: Vec<u32>,
    /// For each word. Empty until undefined bits are first stored.
    origins: Vec<Origin>,
    /// By lane and offset.
    pointers: FxHashMap<(usize, u64), NotedPointer>,
}

impl<const COLUMNS: usize> Scratch<COLUMNS> {
    /// Makes room for `size` bytes in each column. New bytes are not ready until they are reset.
    pub fn reserve(&mut self, size: u64) {
        let words = size.div_ceil(4) as usize * COLUMNS;
        if words > self.data.len() {
            self.data.resize(words, 0);
            self.undefined.resize(words, 0);
            self.origins.resize(if self.origins.is_empty() { 0 } else { words }, Origin::HERE);
        }
    }

    /// The bytes in each column.
    pub fn size(&self) -> u64 {
        (self.data.len() / COLUMNS * 4) as u64
    }

    /// Makes rows zero in every column, with these bits of each word undefined.
    pub fn reset(&mut self, rows: Range<usize>, undefined: u32) {
        let words = rows.start * COLUMNS..rows.end * COLUMNS;
        self.data[words.clone()].fill(0);
        self.undefined[words.clone()].fill(undefined);
        if let Some(origins) = self.origins.get_mut(words) {
            origins.fill(Origin::HERE);
        }
    }

    #[inline(always)]
    fn word(lane: usize, offset: u64) -> usize {
        offset as usize / 4 * COLUMNS + lane % COLUMNS
    }

    /// A number of 1, 2, 4 or 8 bytes, and its undefined bits.
    #[inline(always)]
    pub fn get(&self, lane: usize, offset: u64, size: u32) -> (u64, u64) {
        let in_one_word = |offset: u64, size: u32| {
            let (word, shift, ones) = (Self::word(lane, offset), offset % 4 * 8, u32::MAX >> (32 - 8 * size));
            (u64::from(self.data[word] >> shift & ones), u64::from(self.undefined[word] >> shift & ones))
        };
        if offset % 4 + u64::from(size) <= 4 {
            return in_one_word(offset, size);
        }
        let piece = if offset.is_multiple_of(4) { 4 } else { 1 };
        (0..u64::from(size)).step_by(piece as usize).fold((0, 0), |(bits, undefined), start| {
            let more = in_one_word(offset + start, piece);
            (bits | more.0 << (8 * start), undefined | more.1 << (8 * start))
        })
    }

    /// The same, or None if the number does not lie within the memory.
    pub fn try_get(&self, lane: usize, offset: u64, size: u32) -> Option<(u64, u64)> {
        (offset.checked_add(size.into())? <= self.size()).then(|| self.get(lane, offset, size))
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, offset: u64, size: u32, bits: u64, undefined: u64) {
        let mut in_one_word = |offset: u64, size: u32, bits: u64, undefined: u64| {
            let (word, shift) = (Self::word(lane, offset), offset % 4 * 8);
            let field = u32::MAX >> (32 - 8 * size) << shift;
            self.data[word] = self.data[word] & !field | (bits as u32) << shift & field;
            self.undefined[word] = self.undefined[word] & !field | (undefined as u32) << shift & field;
        };
        if offset % 4 + u64::from(size) <= 4 {
            return in_one_word(offset, size, bits, undefined);
        }
        let piece = if offset.is_multiple_of(4) { 4 } else { 1 };
        for start in (0..u64::from(size)).step_by(piece as usize) {
            in_one_word(offset + start, piece, bits >> (8 * start), undefined >> (8 * start));
        }
    }

    pub fn origin(&self, lane: usize, offset: u64) -> Origin {
        self.origins.get(Self::word(lane, offset)).copied().unwrap_or(Origin::HERE)
    }

    /// A word has one origin. Bytes that a reported fault left undefined stay excused, whatever is stored beside them.
    pub fn set_origin(&mut self, lane: usize, offset: u64, size: u32, origin: Origin) {
        self.origins.resize(self.data.len(), Origin::HERE);
        let written = offset..offset + u64::from(size);
        for start in (offset / 4 * 4..written.end).step_by(4) {
            let word = Self::word(lane, start);
            let is_kept =
                |byte: u64| !written.contains(&(start + byte)) && self.undefined[word] >> (8 * byte) & 0xff != 0;
            if self.origins[word].computed() != Origin::EXCUSED || !(0..4).any(is_kept) {
                self.origins[word] = origin;
            }
        }
    }

    pub fn has_noted_pointers(&self) -> bool {
        !self.pointers.is_empty()
    }

    pub fn noted_pointer(&self, lane: usize, offset: u64) -> Option<NotedPointer> {
        if self.pointers.is_empty() { None } else { self.pointers.get(&(lane % COLUMNS, offset)).copied() }
    }

    pub fn note_pointer(&mut self, lane: usize, offset: u64, entry: Option<NotedPointer>) {
        if let Some(entry) = entry {
            self.pointers.insert((lane % COLUMNS, offset), entry);
        } else if !self.pointers.is_empty() {
            self.pointers.remove(&(lane % COLUMNS, offset));
        }
    }

    pub fn forget_pointers(&mut self) {
        self.pointers.clear();
    }
}

impl Scratch<LANES> {
    /// The data and undefined bits of the row that starts at `offset`.
    #[inline(always)]
    pub fn row(&self, offset: u64) -> (&[u32; LANES], &[u32; LANES]) {
        let row = offset as usize / 4;
        (&self.data.as_chunks().0[row], &self.undefined.as_chunks().0[row])
    }

    #[inline(always)]
    pub fn row_mut(&mut self, offset: u64) -> (&mut [u32; LANES], &mut [u32; LANES]) {
        let row = offset as usize / 4;
        (&mut self.data.as_chunks_mut().0[row], &mut self.undefined.as_chunks_mut().0[row])
    }

    /// Resets rows in some lanes.
    pub fn reset_lanes(&mut self, rows: Range<usize>, mask: Mask, undefined_bits: u32) {
        for offset in rows.map(|row| row as u64 * 4) {
            let (data, undefined) = self.row_mut(offset);
            lanes::fill_where(data, mask, 0);
            lanes::fill_where(undefined, mask, undefined_bits);
            if !self.origins.is_empty() {
                lanes::each(mask).for_each(|lane| self.origins[Self::word(lane, offset)] = Origin::HERE);
            }
        }
    }
}
