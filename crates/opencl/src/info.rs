//! The replies of the `clGet…Info` functions.

use crate::error::{Error, Result};
use crate::pointer::Out;
use bytemuck::NoUninit;
use opencl_sys::{CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_version};

pub(crate) struct Reply(Vec<u8>);

pub(crate) fn value<T: NoUninit>(value: T) -> Result<Reply> {
    list(&[value])
}

pub(crate) fn list<T: NoUninit>(values: &[T]) -> Result<Reply> {
    Ok(Reply(bytemuck::cast_slice(values).to_vec()))
}

pub(crate) fn flag(is_set: bool) -> Result<Reply> {
    value(cl_bool::from(is_set))
}

pub(crate) fn text(text: impl AsRef<[u8]>) -> Result<Reply> {
    Ok(Reply([text.as_ref(), &[0]].concat()))
}

pub(crate) const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}

pub(crate) fn names_with_versions<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Result<Reply> {
    let padded = |name: &'a str| name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
    Ok(Reply(
        entries.into_iter().flat_map(|(name, version)| version.to_ne_bytes().into_iter().chain(padded(name))).collect(),
    ))
}

/// Programs probe with names that a driver may not know, and with too little room.
pub(crate) fn unknown<T>() -> Result<T> {
    Err(Error::innocent(CL_INVALID_VALUE))
}

pub(crate) fn deliver(Reply(bytes): Reply, room: usize, value: Out<u8>, size: Out<usize>) -> Result {
    if !value.is_null() && room < bytes.len() {
        return unknown();
    }
    value.set_all(&bytes);
    size.set(bytes.len());
    Ok(())
}
