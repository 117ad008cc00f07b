//! The entry points that the loader calls in place of the driver's.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use crate::launch_file::Given;
use crate::real::{self, Handle, Queue, call};
use crate::{NdRange, record, state};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::offset_of;
use std::sync::LazyLock;

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
const CL_LAYER_API_VERSION: u32 = 0x4240;
const CL_LAYER_API_VERSION_100: u32 = 100;

type Code = *mut cl_int;
type Pointer = *mut c_void;
type Format = *const cl_image_format;
type Shape = *const cl_image_desc;

/// The loader passes the entries that are left at zero straight on.
macro_rules! table {
    ($($name:ident)*) => {{
        let mut table = [0; ENTRIES];
        $(table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = $name as *const () as usize;)*
        table
    }};
}

static TABLE: LazyLock<[usize; ENTRIES]> = LazyLock::new(|| {
    table! {
        clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clCreateImage clCreateImageWithProperties
        clCreateImage2D clCreateImage3D clCreateSampler clCreateSamplerWithProperties clCreateUserEvent
        clSetUserEventStatus clBuildProgram clReleaseKernel clCloneKernel clSetKernelArg clSetKernelArgSVMPointer
        clEnqueueNDRangeKernel clEnqueueTask
    }
});

// SAFETY: this and the next are the names that the specification of layers reserves.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: u32, room: usize, value: *mut u32, size: *mut usize) -> cl_int {
    if name != CL_LAYER_API_VERSION || (!value.is_null() && room < size_of::<u32>()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each is null or has room.
    unsafe {
        value.as_mut().into_iter().for_each(|value| *value = CL_LAYER_API_VERSION_100);
        size.as_mut().into_iter().for_each(|size| *size = size_of::<u32>());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    next: *const usize,
    own_count: &mut u32,
    own: &mut *const usize,
) -> cl_int {
    // SAFETY: the loader gives a table of so many entries.
    real::adopt(unsafe { std::slice::from_raw_parts(next, count as usize) });
    (*own_count, *own) = (count.min(ENTRIES as u32), TABLE.as_ptr());
    CL_SUCCESS
}

extern "C" fn forget_memory(memory: cl_mem, _: Pointer) {
    state().memories.remove(&Handle::of(memory));
}

fn note_memory(memory: cl_mem) {
    state().memories.insert(Handle::of(memory));
    // SAFETY: the driver has just made it.
    unsafe { call!(clSetMemObjectDestructorCallback(memory, Some(forget_memory), std::ptr::null_mut())) };
}

fn note_sampler(sampler: cl_sampler) {
    state().samplers.insert(Handle::of(sampler));
}

fn note_gate(event: cl_event) {
    state().gates.insert(Handle::of(event));
}

/// Passes calls on, and tells a function of what they have made.
macro_rules! creators {
    ($($name:ident ($($parameter:ident: $type:ty),*) => $note:expr;)*) => {$(
        unsafe extern "C" fn $name($($parameter: $type,)* code: Code) -> Pointer {
            // SAFETY: the arguments are the program's own.
            let made = unsafe { call!($name($($parameter,)* code)) };
            if !made.is_null() {
                $note(made);
            }
            made
        }
    )*};
}

creators! {
    clCreateBuffer(context: Pointer, flags: u64, size: usize, host: Pointer) => note_memory;
    clCreateBufferWithProperties(
        context: Pointer, properties: *const u64, flags: u64, size: usize, host: Pointer
    ) => note_memory;
    clCreateSubBuffer(buffer: Pointer, flags: u64, kind: u32, region: *const c_void) => note_memory;
    clCreateImage(context: Pointer, flags: u64, format: Format, shape: Shape, host: Pointer) => note_memory;
    clCreateImageWithProperties(
        context: Pointer, properties: *const u64, flags: u64, format: Format, shape: Shape, host: Pointer
    ) => note_memory;
    clCreateImage2D(
        context: Pointer, flags: u64, format: Format, width: usize, height: usize, pitch: usize, host: Pointer
    ) => note_memory;
    clCreateImage3D(
        context: Pointer, flags: u64, format: Format, width: usize, height: usize, depth: usize,
        row: usize, slice: usize, host: Pointer
    ) => note_memory;
    clCreateSampler(context: Pointer, is_normalised: u32, addressing: u32, filter: u32) => note_sampler;
    clCreateSamplerWithProperties(context: Pointer, properties: *const u64) => note_sampler;
    clCreateUserEvent(context: Pointer) => note_gate;
    clCloneKernel(kernel: Pointer) => |copy| {
        let mut state = state();
        let arguments = state.arguments.get(&Handle::of(kernel)).cloned().unwrap_or_default();
        state.arguments.insert(Handle::of(copy), arguments);
    };
}

unsafe extern "C" fn clSetUserEventStatus(event: Pointer, status: cl_int) -> cl_int {
    // SAFETY: the arguments are the program's own.
    let code = unsafe { call!(clSetUserEventStatus(event, status)) };
    state().gates.remove(&Handle::of(event));
    code
}

/// It has the driver keep the names of arguments.
unsafe extern "C" fn clBuildProgram(
    program: Pointer,
    count: u32,
    devices: *const Pointer,
    options: *const c_char,
    notify: Option<unsafe extern "C" fn(Pointer, Pointer)>,
    data: Pointer,
) -> cl_int {
    // SAFETY: the arguments are the program's own, but for a longer string.
    unsafe {
        let given = if options.is_null() { &[][..] } else { CStr::from_ptr(options).to_bytes() };
        let longer = CString::new([given, b" ", crate::sources::NAMES_OPTION.as_bytes()].concat()).unwrap_or_default();
        call!(clBuildProgram(program, count, devices, longer.as_ptr(), notify, data))
    }
}

unsafe extern "C" fn clReleaseKernel(kernel: Pointer) -> cl_int {
    if real::reference_count(Handle::of(kernel)) == 1 {
        state().arguments.remove(&Handle::of(kernel));
    }
    // SAFETY: the argument is the program's own.
    unsafe { call!(clReleaseKernel(kernel)) }
}

unsafe extern "C" fn clSetKernelArg(kernel: Pointer, index: u32, size: usize, value: *const c_void) -> cl_int {
    // SAFETY: the arguments are the program's own, and the driver has accepted so many bytes.
    let (code, bytes) = unsafe {
        let code = call!(clSetKernelArg(kernel, index, size, value));
        (
            code,
            (code == CL_SUCCESS && !value.is_null())
                .then(|| std::slice::from_raw_parts(value.cast::<u8>(), size).to_vec()),
        )
    };
    let mut state = state();
    let handle = bytes.as_deref().and_then(|bytes| Some(Handle(usize::from_ne_bytes(bytes.try_into().ok()?))));
    let given = match (bytes, handle) {
        _ if code != CL_SUCCESS => return code,
        (_, Some(handle)) if state.memories.contains(&handle) => Given::Memory(handle),
        (_, Some(handle)) if state.samplers.contains(&handle) => Given::Sampler(handle),
        (Some(bytes), _) => Given::Bytes(bytes),
        (None, _) => Given::Nothing(size),
    };
    state.arguments.entry(Handle::of(kernel)).or_default().insert(index, given);
    code
}

unsafe extern "C" fn clSetKernelArgSVMPointer(kernel: Pointer, index: u32, pointer: *const c_void) -> cl_int {
    state().arguments.entry(Handle::of(kernel)).or_default().remove(&index);
    // SAFETY: the arguments are the program's own.
    unsafe { call!(clSetKernelArgSVMPointer(kernel, index, pointer)) }
}

/// # Safety
/// It must be null, or point to so many.
unsafe fn list<T: Copy>(start: *const T, count: u32) -> Option<Vec<T>> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec())
}

unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Pointer,
    kernel: Pointer,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: u32,
    waits: *const Pointer,
    event: *mut Pointer,
) -> cl_int {
    // SAFETY: the arguments are the program's own, and its lists are as long as it says.
    unsafe {
        let launch =
            || call!(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event));
        let Some(global) = list(global, dimensions.min(3))
            .filter(|global| global.len() as u32 == dimensions && global.iter().all(|&size| size != 0))
        else {
            return launch();
        };
        let range = NdRange { global, local: list(local, dimensions), offset: list(offset, dimensions) };
        record(&Queue { queue, waits: list(waits, count).unwrap_or_default() }, Handle::of(kernel), &range, launch)
    }
}

unsafe extern "C" fn clEnqueueTask(
    queue: Pointer,
    kernel: Pointer,
    count: u32,
    waits: *const Pointer,
    event: *mut Pointer,
) -> cl_int {
    // SAFETY: a task is a launch of one work-item.
    unsafe { clEnqueueNDRangeKernel(queue, kernel, 1, std::ptr::null(), &1, &1, count, waits, event) }
}
