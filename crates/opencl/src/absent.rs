//! Functions for what the device does not have.

use crate::error::{Error, Result};
use crate::handle::Handle;
use crate::program::Program;
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE};

/// An optional feature, which the device's info says is absent.
pub(crate) fn optional() -> Result<usize> {
    Err(Error::innocent(CL_INVALID_OPERATION))
}

/// The same for functions whose error code comes after so many arguments.
pub(crate) fn optional_after_3(_: usize, _: usize, _: usize) -> Result<usize> {
    optional()
}

pub(crate) fn optional_after_5(_: usize, _: usize, _: usize, _: usize, _: usize) -> Result<usize> {
    optional()
}

pub(crate) fn no_partitions() -> Result {
    Err(Error::innocent(CL_INVALID_VALUE))
}

pub(crate) fn no_built_in_kernels(_: usize, _: usize, _: usize, _: usize) -> Result<Handle<Program>> {
    Err(Error::innocent(CL_INVALID_VALUE))
}

/// For functions that make an object out of one from a graphics API.
pub(crate) extern "C" fn null() -> usize {
    0
}

pub(crate) fn nothing_to_unload() -> Result {
    Ok(())
}
