//! Bytes that belong to the user's program.
#![allow(unsafe_code)]

use crate::Allocation;
use gridstep_engine::{Addresses, OutOfMemory, Storage};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::LazyLock;

pub(crate) const PAGE: usize = 4096;

/// A range of the program's memory that was accessible when the program handed it over.
#[derive(Clone, Copy)]
pub struct HostBytes {
    start: NonNull<u8>,
    len: usize,
    pub(crate) is_writable: bool,
}

// SAFETY: the API lets the device use these bytes from any thread, and no reference to them outlives one copy.
unsafe impl Send for HostBytes {}
// SAFETY: as above.
unsafe impl Sync for HostBytes {}

/// Asks the kernel, which answers with an error where a plain access would crash.
fn is_accessible(start: usize, len: usize, for_writing: bool) -> bool {
    fn populate(first_page: usize, len: usize, advice: libc::c_int) -> bool {
        // SAFETY: this advice only faults pages in, and changes no content.
        unsafe { libc::madvise(first_page as *mut _, len, advice) == 0 }
    }
    static CAN_POPULATE: LazyLock<bool> =
        LazyLock::new(|| populate((&raw const CAN_POPULATE).addr() / PAGE * PAGE, 1, libc::MADV_POPULATE_READ));
    let first_page = start / PAGE * PAGE;
    let Some(len) = start.checked_add(len).map(|end| end - first_page) else { return false };
    if *CAN_POPULATE {
        return populate(
            first_page,
            len,
            if for_writing { libc::MADV_POPULATE_WRITE } else { libc::MADV_POPULATE_READ },
        );
    }
    // SAFETY: before Linux 5.14. It only reports whether the range is mapped.
    unsafe { libc::msync(first_page as *mut _, len, libc::MS_ASYNC) == 0 }
}

impl HostBytes {
    /// None if the program itself could not read, or write, all of the range.
    ///
    /// # Safety
    /// The range must be memory that the program lends to the device.
    pub unsafe fn new(start: *mut u8, len: usize, is_writable: bool) -> Option<Self> {
        // The host's view of shared memory may be closed, and the device's is as good.
        let address = start.addr() as u64;
        if let Some((shared, offset)) = Addresses::include(address).then(|| Allocation::shared_at(address)).flatten() {
            (len as u64 <= shared.allocated.size - offset).then_some(())?;
            shared.storage.define(offset, if is_writable { len as u64 } else { 0 });
            return Some(Self { start: NonNull::new(shared.storage.host_address(offset))?, len, is_writable });
        }
        Some(Self { start: NonNull::new(start)?, len, is_writable }).filter(Self::is_still_accessible)
    }

    /// The memory behind a storage that lives in the host's.
    pub(crate) fn behind(storage: &Storage, offset: u64, len: u64) -> Option<Self> {
        let start = NonNull::new(storage.host_address(offset)).filter(|_| storage.is_host_memory())?;
        Some(Self { start, len: len as usize, is_writable: false })
    }

    pub(crate) fn is_still_accessible(&self) -> bool {
        self.len == 0 || is_accessible(self.start.addr().get(), self.len, self.is_writable)
    }

    pub(crate) fn addresses(&self) -> Range<u64> {
        let start = self.start.addr().get() as u64;
        start..start + self.len as u64
    }

    /// Lends the bytes to `visit`. The program may be changing them, which is the race that we look for.
    pub(crate) fn read<R>(&self, visit: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the promise made to `new`.
        visit(unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) })
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.read(<[u8]>::to_vec)
    }

    pub fn fill_from(&self, bytes: &[u8]) {
        self.write_at(0, bytes);
    }

    pub(crate) fn write_at(&self, offset: u64, bytes: &[u8]) {
        assert!(self.is_writable && offset as usize + bytes.len() <= self.len);
        // SAFETY: the promise made to `new`, and the range was just checked.
        unsafe { std::ptr::copy(bytes.as_ptr(), self.start.as_ptr().add(offset as usize), bytes.len()) }
    }

    pub(crate) fn download(&self, offset: u64, storage: &Storage, from: u64, len: u64) {
        assert!(self.is_writable && offset + len <= self.len as u64 && from + len <= storage.size());
        // SAFETY: both ranges were just checked. They overlap if the storage lives in these very bytes.
        unsafe { std::ptr::copy(storage.host_address(from), self.start.as_ptr().add(offset as usize), len as usize) }
    }

    pub(crate) fn into_storage(self) -> Result<Storage, OutOfMemory> {
        // SAFETY: the promise made to `new`.
        unsafe { Storage::in_host_memory(self.start, self.len as u64) }
    }
}
