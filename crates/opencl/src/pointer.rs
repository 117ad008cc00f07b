//! The pointers that C passes. Only a call from C makes one, so each is what the specification says that it is, or
//! else a mistake of the program's. The likely mistakes are caught here; the rest end in the crash report.
#![allow(unsafe_code)]

use crate::error::Result;
use gridstep_runtime::HostBytes;
use std::ffi::{CStr, c_char};

/// A longer list is checked before it is read, since its length may be a mistake, such as -1.
const MOST_TRUSTED_BYTES: usize = 4096;
/// No mapping starts below this, so a smaller address is a number that was passed by mistake.
const LOWEST_ADDRESS: usize = 4096;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct In<T>(*const T);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

/// A string that ends with a zero, unless its length is given.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

/// Bulk data, of a size that other arguments give.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Data(*mut u8);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// For a parameter whose type depends on another.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    fn at(self, index: usize) -> T {
        // SAFETY: callers have ruled out null, and keep within the count that the program gave.
        unsafe { self.0.add(index).read_unaligned() }
    }

    /// None if the pointer is null, or there cannot be so many entries.
    pub fn list(self, count: usize) -> Option<Vec<T>> {
        let size = count.checked_mul(size_of::<T>()).filter(|_| self.0.addr() >= LOWEST_ADDRESS)?;
        if size > MOST_TRUSTED_BYTES {
            Data(self.0.cast_mut().cast()).lend(size as u64, false, "").ok()?;
        }
        Some((0..count).map(|index| self.at(index)).collect())
    }

    /// A list that may be null if it is empty. `name` is the parameter's, here and below.
    pub fn entries(self, count: usize, name: &str) -> Result<Vec<T>> {
        let list = if count == 0 { Some(Vec::new()) } else { self.list(count) };
        list.ok_or_else(|| misuse!(CL_INVALID_VALUE, "`{name}` does not point to a list of length {count}"))
    }

    pub fn one_or_more(self, count: u32, name: &str) -> Result<Vec<T>> {
        require!(count > 0 && !self.is_null(), CL_INVALID_VALUE, "`{name}` is empty");
        self.entries(count as usize, name)
    }

    pub fn get(self) -> Option<T> {
        (self.0.addr() >= LOWEST_ADDRESS).then(|| self.at(0))
    }

    pub fn required(self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| misuse!(CL_INVALID_VALUE, "`{name}` is {:p}", self.0))
    }
}

impl In<u64> {
    /// A list of names and values that ends with a zero, the zero included. Null gives an empty list.
    pub fn properties(self) -> Vec<u64> {
        let length = || (0..).step_by(2).find(|&index| self.at(index) == 0).unwrap_or(0) + 1;
        self.get().and_then(|_| self.list(length())).unwrap_or_default()
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Does nothing for a null pointer.
    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: callers keep within the room that the program said there is. Bytes need no alignment.
            unsafe { std::ptr::copy(values.as_ptr().cast::<u8>(), self.0.cast(), size_of_val(values)) }
        }
    }

    /// For an array that the program fills in before the call.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast_const().cast())
    }
}

impl Text {
    /// A length of 0 means up to the first zero. None for a null pointer.
    pub(crate) fn bytes(self, length: usize) -> Option<Vec<u8>> {
        match length {
            _ if self.0.addr() < LOWEST_ADDRESS => None,
            // SAFETY: the program promises a zero at the end.
            0 => Some(unsafe { CStr::from_ptr(self.0) }.to_bytes().to_vec()),
            _ => Data(self.0.cast_mut().cast()).lend(length as u64, false, "").ok().map(HostBytes::to_vec),
        }
    }

    pub fn string(self) -> Option<String> {
        self.bytes(0).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Data {
    pub fn at(address: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address as usize))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// Checks that all of it can be read, or written. `name` is the parameter's.
    pub fn lend(self, size: u64, is_written: bool, name: &str) -> Result<HostBytes> {
        self.lend_from(0, size, is_written, name)
    }

    pub fn lend_from(self, offset: u64, size: u64, is_written: bool, name: &str) -> Result<HostBytes> {
        require!(!self.is_null(), CL_INVALID_VALUE, "`{name}` is null");
        let sort = if is_written { "writable" } else { "readable" };
        let start = self.0.addr().checked_add(offset as usize).map(|start| self.0.with_addr(start));
        start
            // SAFETY: the program lends these bytes by passing them.
            .and_then(|start| unsafe { HostBytes::new(start, size as usize, is_written) })
            .ok_or_else(|| misuse!(CL_INVALID_VALUE, "`{name}` does not point to {size} bytes of {sort} memory"))
    }
}
