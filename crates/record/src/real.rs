//! Questions to the real driver. Each handle is one that it gave out, and that the program is using.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

static TABLE: OnceLock<Vec<usize>> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle(pub usize);

pub(crate) struct Queue {
    pub queue: cl_command_queue,
    /// What the launch waits for.
    pub waits: Vec<cl_event>,
}

#[derive(Default)]
pub(crate) struct Parameter {
    pub name: String,
    pub type_name: String,
    /// These two are zero if the driver does not say.
    pub space: u32,
    pub qualifiers: u64,
}

pub(crate) struct Memory {
    pub kind: u32,
    pub flags: u64,
    size: usize,
    pub format: [u32; 2],
    /// Width, height, depth and layers.
    pub extents: [usize; 4],
}

pub(crate) fn adopt(entries: &[usize]) {
    let mut table = entries.to_vec();
    table.resize(size_of::<cl_icd_dispatch>() / size_of::<usize>(), 0);
    let _ = TABLE.set(table);
}

pub(crate) fn table() -> &'static cl_icd_dispatch {
    let table = TABLE.get().expect("the loader calls clInitLayer first");
    // SAFETY: it has the struct's size, and each entry is null or a function of its field's type.
    unsafe { &*table.as_ptr().cast() }
}

macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        $crate::real::table().$name.expect("the loader fills its whole table")($($argument),*)
    };
}
pub(crate) use call;

/// The bytes of a query's reply, or none if it fails.
macro_rules! ask {
    ($name:ident($($argument:expr),*)) => {{
        let mut size = 0;
        // SAFETY: the reply gets as much room as it needs.
        unsafe {
            call!($name($($argument,)* 0, null_mut(), &raw mut size));
            let mut reply = vec![0u8; size];
            if call!($name($($argument,)* size, reply.as_mut_ptr().cast(), null_mut())) == CL_SUCCESS { reply } else { Vec::new() }
        }
    }};
}

fn number(reply: Vec<u8>) -> u64 {
    reply.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn pointer(reply: Vec<u8>) -> *mut c_void {
    Handle(number(reply) as usize).raw()
}

fn bytes(mut reply: Vec<u8>) -> Vec<u8> {
    reply.truncate(reply.iter().position(|&byte| byte == 0).unwrap_or(reply.len()));
    reply
}

fn text(reply: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes(reply)).into_owned()
}

impl Handle {
    pub fn of(raw: *mut c_void) -> Self {
        Self(raw.expose_provenance())
    }

    fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

pub(crate) fn kernel_name(kernel: Handle) -> String {
    text(ask!(clGetKernelInfo(kernel.raw(), CL_KERNEL_FUNCTION_NAME)))
}

pub(crate) fn argument_count(kernel: Handle) -> u32 {
    number(ask!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS))) as u32
}

pub(crate) fn reference_count(kernel: Handle) -> u64 {
    number(ask!(clGetKernelInfo(kernel.raw(), CL_KERNEL_REFERENCE_COUNT)))
}

pub(crate) fn describe_argument(kernel: Handle, index: u32) -> Parameter {
    let about = |what| ask!(clGetKernelArgInfo(kernel.raw(), index, what));
    Parameter {
        name: Some(text(about(CL_KERNEL_ARG_NAME))).filter(|name| !name.is_empty()).unwrap_or(index.to_string()),
        type_name: text(about(CL_KERNEL_ARG_TYPE_NAME)),
        space: number(about(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) as u32,
        qualifiers: number(about(CL_KERNEL_ARG_TYPE_QUALIFIER)),
    }
}

/// With its options.
pub(crate) fn source_of(kernel: Handle, queue: &Queue) -> Option<(Vec<u8>, String)> {
    let program = pointer(ask!(clGetKernelInfo(kernel.raw(), CL_KERNEL_PROGRAM)));
    let source = Some(bytes(ask!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)))).filter(|source| !source.is_empty())?;
    Some((source, text(ask!(clGetProgramBuildInfo(program, queue.device(), CL_PROGRAM_BUILD_OPTIONS)))))
}

/// Whether it is normalised, its addressing and its filter.
pub(crate) fn describe_sampler(sampler: Handle) -> [u32; 3] {
    [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE]
        .map(|what| number(ask!(clGetSamplerInfo(sampler.raw(), what))) as u32)
}

pub(crate) fn describe_memory(memory: Handle) -> Memory {
    let (about, about_image) = (
        |what| number(ask!(clGetMemObjectInfo(memory.raw(), what))),
        |what| number(ask!(clGetImageInfo(memory.raw(), what))),
    );
    let (kind, flags) = (about(CL_MEM_TYPE) as u32, about(CL_MEM_FLAGS));
    if kind == CL_MEM_OBJECT_BUFFER {
        return Memory { kind, flags, size: about(CL_MEM_SIZE) as usize, format: [0; 2], extents: [0; 4] };
    }
    let (format, extents) = (
        about_image(CL_IMAGE_FORMAT),
        [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE].map(|what| about_image(what) as usize),
    );
    let size =
        extents.iter().map(|&extent| extent.max(1)).product::<usize>() * about_image(CL_IMAGE_ELEMENT_SIZE) as usize;
    Memory { kind, flags, size, format: [format as u32, (format >> 32) as u32], extents }
}

impl Queue {
    fn device(&self) -> cl_device_id {
        pointer(ask!(clGetCommandQueueInfo(self.queue, CL_QUEUE_DEVICE)))
    }

    pub fn device_name(&self) -> String {
        text(ask!(clGetDeviceInfo(self.device(), CL_DEVICE_NAME)))
    }

    /// For all that the launch will wait for.
    pub fn wait(&self) {
        // SAFETY: the list is the program's own.
        unsafe {
            if !self.waits.is_empty() {
                call!(clWaitForEvents(self.waits.len() as u32, self.waits.as_ptr()));
            }
            call!(clFinish(self.queue));
        }
    }

    /// It goes by way of a copy, since the host may have no access.
    pub fn read(&self, memory: Handle) -> Result<Vec<u8>> {
        let Memory { kind, size, extents, .. } = describe_memory(memory);
        let (context, queue) = (pointer(ask!(clGetCommandQueueInfo(self.queue, CL_QUEUE_CONTEXT))), self.queue);
        let [width, height, depth, layers] = extents.map(|extent| extent.max(1));
        let region =
            if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [width, layers, 1] } else { [width, height, depth * layers] };
        let (mut content, mut code) = (vec![0u8; size], CL_SUCCESS);
        // SAFETY: the copy and the content have the memory's size, and the read blocks.
        unsafe {
            let copy = call!(clCreateBuffer(context, CL_MEM_READ_WRITE, size, null_mut(), &raw mut code));
            ensure!(code == CL_SUCCESS, "the driver has no room for a copy of a buffer (error {code})");
            let codes = [
                call!(clFinish(queue)),
                match kind {
                    CL_MEM_OBJECT_BUFFER => {
                        call!(clEnqueueCopyBuffer(queue, memory.raw(), copy, 0, 0, size, 0, null(), null_mut()))
                    }
                    _ => call!(clEnqueueCopyImageToBuffer(
                        queue,
                        memory.raw(),
                        copy,
                        [0; 3].as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        null(),
                        null_mut()
                    )),
                },
                call!(clFinish(queue)),
                call!(clEnqueueReadBuffer(
                    queue,
                    copy,
                    CL_TRUE,
                    0,
                    size,
                    content.as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                )),
            ];
            call!(clReleaseMemObject(copy));
            code = codes.into_iter().find(|&code| code != CL_SUCCESS).unwrap_or(CL_SUCCESS);
        }
        ensure!(code == CL_SUCCESS, "the driver gave error {code} for a buffer's content");
        Ok(content)
    }
}
