//! Contexts, which only tell which objects belong together.

use crate::device::{self, Device};
use crate::error::{Code, Error, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, list, value};
use crate::platform::Platform;
use crate::pointer::In;
use gridstep_runtime::lock;
use opencl_sys::*;
use std::sync::Mutex;

/// A function of the program's that takes a handle and its own data.
pub(crate) type Notify<T> = Option<extern "C" fn(Handle<T>, usize)>;

pub(crate) struct Context {
    pub devices: Vec<Handle<Device>>,
    properties: Vec<u64>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl Resource for Context {
    const NOUN: &'static str = "context";
    const INVALID: Code = code!(CL_INVALID_CONTEXT);
}

impl Drop for Context {
    fn drop(&mut self) {
        std::mem::take(&mut *lock(&self.destructors)).into_iter().rev().for_each(|destructor| destructor());
    }
}

/// `what` names the thing that has the second context.
pub(crate) fn check_same(expected: &Ref<Context>, found: &Ref<Context>, what: &str) -> Result {
    require!(Ref::ptr_eq(expected, found), CL_INVALID_CONTEXT, "{what} belongs to another context");
    Ok(())
}

pub(crate) fn check_callback(has_callback: bool, user_data: usize) -> Result {
    require!(has_callback || user_data == 0, CL_INVALID_VALUE, "`user_data` is given without `pfn_notify`");
    Ok(())
}

fn new(
    devices: Vec<Handle<Device>>,
    properties: In<u64>,
    callback: usize,
    user_data: usize,
) -> Result<Handle<Context>> {
    let properties = properties.properties();
    let pairs = properties.as_chunks::<2>().0;
    for (index, &[name, setting]) in pairs.iter().enumerate() {
        require!(
            pairs[..index].iter().all(|pair| pair[0] != name),
            CL_INVALID_PROPERTY,
            "`properties` has {name:#x} twice"
        );
        match name as cl_context_properties {
            CL_CONTEXT_PLATFORM => drop(Handle::<Platform>::from_address(setting as usize).get("CL_CONTEXT_PLATFORM")?),
            CL_CONTEXT_INTEROP_USER_SYNC => {}
            // Programs try sharing with OpenGL first, and then do without.
            _ => return Err(Error::innocent(CL_INVALID_PROPERTY)),
        }
    }
    check_callback(callback != 0, user_data)?;
    Ok(Handle::new(Context { devices, properties, destructors: Mutex::default() }))
}

pub(crate) fn create(
    properties: In<u64>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    callback: usize,
    user_data: usize,
) -> Result<Handle<Context>> {
    require!(count > 0, CL_INVALID_VALUE, "`num_devices` is 0");
    device::check_list(count, devices)?;
    let mut devices = devices.entries(count as usize, "devices")?;
    devices.dedup_by_key(|device| device.address());
    new(devices, properties, callback, user_data)
}

pub(crate) fn create_from_type(
    properties: In<u64>,
    wanted: cl_device_type,
    callback: usize,
    user_data: usize,
) -> Result<Handle<Context>> {
    new(device::of_type(wanted)?, properties, callback, user_data)
}

pub(crate) fn set_destructor(handle: Handle<Context>, callback: Notify<Context>, user_data: usize) -> Result {
    let context = handle.get("context")?;
    let callback = callback.ok_or_else(|| misuse!(CL_INVALID_VALUE, "`pfn_notify` is null"))?;
    lock(&context.destructors).push(Box::new(move || callback(handle, user_data)));
    Ok(())
}

pub(crate) fn get_info(handle: Handle<Context>, name: cl_context_info) -> Result<Reply> {
    let context = handle.get("context")?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => value(handle.count()),
        CL_CONTEXT_NUM_DEVICES => value(context.devices.len() as u32),
        CL_CONTEXT_DEVICES => device::addresses(&context.devices),
        CL_CONTEXT_PROPERTIES => list(&context.properties),
        _ => info::unknown(),
    }
}
