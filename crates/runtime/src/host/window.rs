//! The host's view of memory that it shares with the device.
//!
//! The pages are mapped twice. The device always has its own view, so the host's can be closed, to see who touches it.
#![allow(unsafe_code)]

use super::{HostBytes, PAGE};
use gridstep_engine::{Addresses, OutOfMemory};
use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{MemfdFlags, memfd_create};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

pub(crate) struct Window {
    start: u64,
    len: usize,
    /// None if it lies over a variable of the program's.
    addresses: Option<Addresses>,
}

/// What the host may do.
#[derive(Clone, Copy)]
pub(crate) enum Opening {
    Closed = libc::PROT_NONE as isize,
    Read = libc::PROT_READ as isize,
    Write = (libc::PROT_READ | libc::PROT_WRITE) as isize,
}

impl Window {
    /// An open window on new pages, and the device's view of those. They may take the place of a variable's own, which
    /// is then zero.
    pub fn new(size: u64, variable: Option<HostBytes>) -> Result<(Self, MmapRaw), OutOfMemory> {
        let file = memfd_create("gridstep", MemfdFlags::CLOEXEC).map(std::fs::File::from).map_err(|_| OutOfMemory)?;
        let (start, len, addresses) = match variable {
            Some(variable) => {
                let (start, len) = (variable.addresses().start, (size as usize).next_multiple_of(PAGE));
                // SAFETY: the variable can be read, and so can the rest of its last page.
                let pages = unsafe { std::slice::from_raw_parts(start as *const u8, len) };
                file.write_all_at(&pages[size as usize..], size).map_err(|_| OutOfMemory)?;
                (start, len, None)
            }
            None => Addresses::reserve(size).map(|addresses| (addresses.start(), size as usize, Some(addresses)))?,
        };
        let view = file.set_len(len as u64).and_then(|()| MmapOptions::new().len(size as usize).map_raw(&file));
        let (window, view) = (Self { start, len, addresses }, view.map_err(|_| OutOfMemory)?);
        window.replace(Opening::Write, libc::MAP_SHARED, file.as_raw_fd()).then_some((window, view)).ok_or(OutOfMemory)
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    /// Whether the address is on one of its pages.
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.len.next_multiple_of(PAGE) as u64
    }

    /// False if the process has too many mappings for one more.
    pub fn set_page(&self, page: u64, opening: Opening) -> bool {
        // SAFETY: as in `set`.
        self.holds(page) && unsafe { libc::mprotect(page as *mut _, PAGE, opening as libc::c_int) == 0 }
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
        if self.addresses.is_some() {
            self.replace(Opening::Closed, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1);
        }
    }
}
