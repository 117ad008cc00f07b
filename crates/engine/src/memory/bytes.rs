//! Bytes that several threads, and the user's program, use at once.
//!
//! Every access is bounds-checked, and none makes a reference to the bytes. Two workers touch the same byte only
//! through atomics, or in an attempt that the race shadow is about to have undone.
#![allow(unsafe_code)]

use memmap2::{MmapOptions, MmapRaw};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// Smaller blocks come from the heap, since a process may have only so many mappings.
const SMALLEST_MAPPED: usize = 1 << 20;
/// That of the widest vector.
const ALIGN: usize = 128;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("out of memory")]
pub struct OutOfMemory;

pub(super) struct Bytes {
    start: NonNull<u8>,
    len: usize,
    heap: Vec<u8>,
    mapping: Option<MmapRaw>,
}

// SAFETY: the bytes are plain data, used only as the module's comment says.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    /// Large blocks take memory only where they are touched.
    pub fn zeroed(len: usize) -> Result<Self, OutOfMemory> {
        let (mut heap, mut mapping) = (Vec::new(), None);
        let start = if len < SMALLEST_MAPPED {
            heap = vec![0u8; len + ALIGN];
            heap.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGN))
        } else {
            let mapped = MmapOptions::new().len(len).no_reserve_swap().map_anon().map_err(|_| OutOfMemory)?;
            mapping.insert(MmapRaw::from(mapped)).as_mut_ptr()
        };
        Ok(Self { start: NonNull::new(start).ok_or(OutOfMemory)?, len, heap, mapping })
    }

    pub fn mapped(mapping: MmapRaw) -> Result<Self, OutOfMemory> {
        let start = NonNull::new(mapping.as_mut_ptr()).ok_or(OutOfMemory)?;
        Ok(Self { start, len: mapping.len(), heap: Vec::new(), mapping: Some(mapping) })
    }

    /// # Safety
    /// The `len` bytes at `start` must stay valid for as long as the result is used.
    pub unsafe fn borrowed(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len, heap: Vec::new(), mapping: None }
    }

    pub fn is_borrowed(&self) -> bool {
        self.heap.is_empty() && self.mapping.is_none()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn pointer(&self, offset: u64, len: usize) -> *mut u8 {
        assert!(len <= self.len && offset as usize <= self.len - len, "an access escaped the bounds check");
        self.start.as_ptr().wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub fn read(&self, offset: u64, into: &mut [u8]) {
        // SAFETY: `pointer` checked the range. `copy` allows overlap, as the user's array may be these very bytes.
        unsafe { std::ptr::copy(self.pointer(offset, into.len()), into.as_mut_ptr(), into.len()) }
    }

    #[inline(always)]
    pub fn write(&self, offset: u64, from: &[u8]) {
        // SAFETY: as in `read`.
        unsafe { std::ptr::copy(from.as_ptr(), self.pointer(offset, from.len()), from.len()) }
    }

    pub fn fill(&self, offset: u64, len: usize, byte: u8) {
        // SAFETY: `pointer` checked the range.
        unsafe { self.pointer(offset, len).write_bytes(byte, len) }
    }

    /// A little-endian number of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn get(&self, offset: u64, size: u32) -> u64 {
        let mut bytes = [0; 8];
        match size {
            1 => self.read(offset, &mut bytes[..1]),
            2 => self.read(offset, &mut bytes[..2]),
            4 => self.read(offset, &mut bytes[..4]),
            _ => self.read(offset, &mut bytes),
        }
        u64::from_le_bytes(bytes)
    }

    #[inline(always)]
    pub fn set(&self, offset: u64, size: u32, value: u64) {
        let bytes = value.to_le_bytes();
        match size {
            1 => self.write(offset, &bytes[..1]),
            2 => self.write(offset, &bytes[..2]),
            4 => self.write(offset, &bytes[..4]),
            _ => self.write(offset, &bytes),
        }
    }

    /// Replaces a number of 4 or 8 bytes in one step, and returns the old one.
    #[inline(always)]
    pub fn update(&self, offset: u64, size: u32, change: impl Fn(u64) -> u64) -> u64 {
        let pointer = self.pointer(offset, size as usize);
        // Only a host array can be misaligned, and then `is_aligned` has kept the launch on one thread.
        if !pointer.addr().is_multiple_of(size as usize) {
            let old = self.get(offset, size);
            self.set(offset, size, change(old));
            return old;
        }
        let (Ok(old) | Err(old)) = if size == 4 {
            // SAFETY: in range and aligned.
            let cell = unsafe { AtomicU32::from_ptr(pointer.cast()) };
            cell.fetch_update(Relaxed, Relaxed, |old| Some(change(old.into()) as u32)).map(u64::from).map_err(u64::from)
        } else {
            // SAFETY: in range and aligned.
            unsafe { AtomicU64::from_ptr(pointer.cast()) }.fetch_update(Relaxed, Relaxed, |old| Some(change(old)))
        };
        old
    }

    pub fn is_aligned(&self) -> bool {
        self.start.addr().get().is_multiple_of(8)
    }
}
