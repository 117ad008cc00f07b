//! The pointers that C passes. Only a call from C makes one, so each is what the headers say that it is, or else a
//! mistake of the program's. The likely mistakes are caught here; the rest end in the crash report.
#![allow(unsafe_code)]

use crate::error::Result;
use bytemuck::{Pod, Zeroable};
use gridstep_engine::Addresses;
use gridstep_runtime::{HostBytes, allocated_at};
use std::ffi::CStr;
use std::marker::PhantomData;

/// No mapping starts below this, so a smaller address is a number that was passed by mistake.
const LOWEST_ADDRESS: u64 = 4096;

/// An address that may be the host's or the device's.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Data(pub u64);

/// The address of a value of the host's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Pointer<T>(Data, PhantomData<T>);

impl std::fmt::Display for Data {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.0 == 0 { write!(out, "null") } else { write!(out, "{:#x}", self.0) }
    }
}

impl<T> Pointer<T> {
    pub fn address(&self) -> Data {
        self.0
    }
}

impl Data {
    pub fn cast<T>(self) -> Pointer<T> {
        Pointer(self, PhantomData)
    }

    /// `name` is the parameter's, here and below.
    fn on_host(self, name: &str) -> Result<*mut u8> {
        require!(self.0 >= LOWEST_ADDRESS, InvalidValue, "`{name}` is {self}");
        let is_open = || allocated_at(self.0).is_some_and(|known| known.is_shared && known.allocation().is_some());
        require!(
            !Addresses::include(self.0) || is_open(),
            InvalidValue,
            "`{name}` points to device memory, and must point to the host's"
        );
        Ok(std::ptr::with_exposed_provenance_mut(self.0 as usize))
    }

    pub fn read(self, size: usize, name: &str) -> Result<Vec<u8>> {
        // SAFETY: callers keep within what the program said is there.
        Ok(unsafe { std::slice::from_raw_parts(self.on_host(name)?, size) }.to_vec())
    }

    pub fn write(self, bytes: &[u8], name: &str) -> Result {
        // SAFETY: as in `read`.
        unsafe { std::ptr::copy(bytes.as_ptr(), self.on_host(name)?, bytes.len()) };
        Ok(())
    }

    pub fn text(self) -> Result<String> {
        // SAFETY: the program promises a zero at the end.
        Ok(unsafe { CStr::from_ptr(self.on_host("name")?.cast()) }.to_string_lossy().into_owned())
    }

    /// Checks that all of it can be read, or written.
    pub fn lend(self, size: u64, is_written: bool, name: &str) -> Result<HostBytes> {
        let sort = if is_written { "writable" } else { "readable" };
        // SAFETY: the program lends these bytes by passing them.
        unsafe { HostBytes::new(self.on_host(name)?, size as usize, is_written) }
            .ok_or_else(|| misuse!(InvalidValue, "`{name}` does not point to {size} bytes of {sort} memory"))
    }
}

impl<T: Pod> Pointer<T> {
    pub fn is_null(self) -> bool {
        self.0.0 == 0
    }

    pub fn at(self, index: usize) -> Self {
        Data(self.0.0.wrapping_add((index * size_of::<T>()) as u64)).cast()
    }

    pub fn get(self, name: &str) -> Result<T> {
        // SAFETY: the headers give the pointer this type, of which any bits are a value.
        Ok(unsafe { self.0.on_host(name)?.cast::<T>().read_unaligned() })
    }

    pub fn set(self, value: T, name: &str) -> Result {
        self.0.write(bytemuck::bytes_of(&value), name)
    }

    /// Makes the value only if there is a place for it, and stores zeros if that fails.
    pub fn fill(self, name: &str, make: impl FnOnce() -> Result<T>) -> Result {
        self.set(T::zeroed(), name)?;
        self.set(make()?, name)
    }

    /// For a result that the program may not want.
    pub fn offer(self, value: T, name: &str) -> Result {
        if self.is_null() { Ok(()) } else { self.set(value, name) }
    }
}
