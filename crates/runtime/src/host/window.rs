//! The host's view of memory that it shares with the device.
//!
//! The pages are mapped twice. The device always has its own view, so the host's can be closed, to see who touches it.
#![allow(unsafe_code)]

use gridstep_engine::{Addresses, OutOfMemory};
use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, memfd_create};
use std::os::fd::AsRawFd;

pub(crate) struct Window {
    addresses: Addresses,
    len: usize,
}

/// What the host may do.
#[derive(Clone, Copy)]
pub(crate) enum Opening {
    Closed = libc::PROT_NONE as isize,
    Read = libc::PROT_READ as isize,
    Write = (libc::PROT_READ | libc::PROT_WRITE) as isize,
}

impl Window {
    /// An open window on new pages, and the device's view of those.
    pub fn new(size: u64) -> Result<(Self, MmapRaw), OutOfMemory> {
        let file = memfd_create("gridstep", MemfdFlags::CLOEXEC).map(std::fs::File::from).map_err(|_| OutOfMemory)?;
        let view = file.set_len(size).and_then(|()| MmapRaw::map_raw(&file)).map_err(|_| OutOfMemory)?;
        let window = Self { addresses: Addresses::reserve(size)?, len: size as usize };
        window.replace(Opening::Write, libc::MAP_SHARED, file.as_raw_fd()).then_some((window, view)).ok_or(OutOfMemory)
    }

    pub fn start(&self) -> u64 {
        self.addresses.start()
    }

    pub fn set(&self, opening: Opening) {
        // SAFETY: the addresses are ours, and nothing of ours reads or writes through them.
        unsafe { libc::mprotect(self.start() as *mut _, self.len, opening as libc::c_int) };
    }

    fn replace(&self, opening: Opening, flags: libc::c_int, file: libc::c_int) -> bool {
        // SAFETY: as in `set`.
        let start =
            unsafe { libc::mmap(self.start() as *mut _, self.len, opening as _, flags | libc::MAP_FIXED, file, 0) };
        start != libc::MAP_FAILED
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.replace(Opening::Closed, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1);
    }
}
