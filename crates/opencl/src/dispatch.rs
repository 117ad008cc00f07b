//! The table through which the loader calls us.

use crate::entry::{Entry, Named};
use crate::handle::Handle;
use crate::pointer::Text;
use crate::{
    absent, argument, buffer, build, context, device, event, image, image_transfer, kernel, launch, mapping, platform,
    program, queue, sampler, svm, sycl, transfer, usm,
};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::mem::offset_of;
use std::sync::LazyLock;

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// The address of an entry point of this name and form.
macro_rules! entry {
    ($name:ident, $form:ident, $function:expr) => {{
        struct Name;
        impl Named for Name {
            const NAME: &'static str = stringify!($name);
        }
        Entry::$form::<Name>($function)
    }};
}

/// Functions that are not listed are for optional features, and say so.
macro_rules! table {
    ($($name:ident: $form:ident($function:expr),)*) => {{
        let mut table = [entry!(OpenCL, status, absent::optional); ENTRIES];
        $(table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = entry!($name, $form, $function);)*
        table
    }};
}

static TABLE: LazyLock<[usize; ENTRIES]> = LazyLock::new(|| {
    let mut table = table! {
        clGetPlatformIDs: status(platform::get_ids),
        clGetPlatformInfo: query(platform::get_info),
        clGetDeviceIDs: status(device::get_ids),
        clGetDeviceInfo: query(device::get_info),
        clGetHostTimer: status(device::get_host_time),
        clGetDeviceAndHostTimer: status(device::get_times),
        clRetainDevice: status(device::check),
        clReleaseDevice: status(device::check),
        clCreateSubDevices: status(absent::no_partitions),

        clCreateContext: create(context::create),
        clCreateContextFromType: create(context::create_from_type),
        clRetainContext: status(Handle::<context::Context>::retain),
        clReleaseContext: status(Handle::<context::Context>::release),
        clGetContextInfo: query(context::get_info),
        clSetContextDestructorCallback: status(context::set_destructor),

        clCreateCommandQueue: create(queue::create),
        clCreateCommandQueueWithProperties: create(queue::create_with_properties),
        clRetainCommandQueue: status(Handle::<queue::Queue>::retain),
        clReleaseCommandQueue: status(Handle::<queue::Queue>::release),
        clGetCommandQueueInfo: query(queue::get_info),
        clFlush: status(queue::flush),
        clFinish: status(queue::finish),
        clEnqueueMarker: status(queue::marker),
        clEnqueueBarrier: status(queue::barrier),
        clEnqueueWaitForEvents: status(queue::wait_for_events),
        clEnqueueMarkerWithWaitList: status(queue::marker_with_wait_list),
        clEnqueueBarrierWithWaitList: status(queue::barrier_with_wait_list),

        clCreateUserEvent: create(event::create),
        clSetUserEventStatus: status(event::set_status),
        clSetEventCallback: status(event::set_callback),
        clWaitForEvents: status(event::wait),
        clRetainEvent: status(Handle::<event::Event>::retain),
        clReleaseEvent: status(Handle::<event::Event>::release),
        clGetEventInfo: query(event::get_info),
        clGetEventProfilingInfo: query(event::get_profiling_info),

        clCreateBuffer: create(buffer::create),
        clCreateBufferWithProperties: create(buffer::create_with_properties),
        clCreateSubBuffer: create(buffer::create_sub_buffer),
        clRetainMemObject: status(Handle::<buffer::Memory>::retain),
        clReleaseMemObject: status(Handle::<buffer::Memory>::release),
        clSetMemObjectDestructorCallback: status(buffer::set_destructor),
        clGetMemObjectInfo: query(buffer::get_info),
        clEnqueueReadBuffer: status(transfer::linear::<CL_COMMAND_READ_BUFFER>),
        clEnqueueWriteBuffer: status(transfer::linear::<CL_COMMAND_WRITE_BUFFER>),
        clEnqueueReadBufferRect: status(transfer::rectangular::<CL_COMMAND_READ_BUFFER_RECT>),
        clEnqueueWriteBufferRect: status(transfer::rectangular::<CL_COMMAND_WRITE_BUFFER_RECT>),
        clEnqueueCopyBuffer: status(transfer::copy),
        clEnqueueCopyBufferRect: status(transfer::copy_rectangle),
        clEnqueueFillBuffer: status(transfer::fill),
        clEnqueueMigrateMemObjects: status(transfer::migrate),
        clEnqueueMapBuffer: create(mapping::map_buffer),
        clEnqueueMapImage: create(mapping::map_image),
        clEnqueueUnmapMemObject: status(mapping::unmap),

        clSVMAlloc: plain(svm::allocate),
        clSVMFree: plain(svm::free),
        clEnqueueSVMFree: status(svm::enqueue_free),
        clEnqueueSVMMemcpy: status(svm::copy),
        clEnqueueSVMMemFill: status(svm::fill),
        clEnqueueSVMMap: status(svm::map),
        clEnqueueSVMUnmap: status(svm::unmap),
        clEnqueueSVMMigrateMem: status(svm::migrate),
        clSetKernelArgSVMPointer: status(argument::set_shared_pointer),
        clSetKernelExecInfo: status(argument::set_exec_info),

        clCreateImage: create(image::create),
        clCreateImageWithProperties: create(image::create_with_properties),
        clCreateImage2D: create(image::create_2d),
        clCreateImage3D: create(image::create_3d),
        clGetSupportedImageFormats: status(image::get_formats),
        clGetImageInfo: query(image::get_info),
        clEnqueueReadImage: status(image_transfer::with_host::<CL_COMMAND_READ_IMAGE>),
        clEnqueueWriteImage: status(image_transfer::with_host::<CL_COMMAND_WRITE_IMAGE>),
        clEnqueueCopyImage: status(image_transfer::copy),
        clEnqueueCopyImageToBuffer: status(image_transfer::copy_to_buffer),
        clEnqueueCopyBufferToImage: status(image_transfer::copy_from_buffer),
        clEnqueueFillImage: status(image_transfer::fill),
        clCreateSampler: create(sampler::create),
        clCreateSamplerWithProperties: create(sampler::create_with_properties),
        clRetainSampler: status(Handle::<sampler::Sampler>::retain),
        clReleaseSampler: status(Handle::<sampler::Sampler>::release),
        clGetSamplerInfo: query(sampler::get_info),

        clCreateProgramWithSource: create(program::create_with_source),
        clCreateProgramWithBinary: create(program::create_with_binary),
        clCreateProgramWithIL: create(program::create_with_il),
        clSetProgramSpecializationConstant: status(program::specialise),
        clBuildProgram: status(build::build),
        clRetainProgram: status(Handle::<program::Program>::retain),
        clReleaseProgram: status(Handle::<program::Program>::release),
        clGetProgramInfo: status(program::get_info),
        clGetProgramBuildInfo: query(program::get_build_info),
        clCompileProgram: status(build::compile),
        clLinkProgram: plain(build::link),
        clUnloadCompiler: status(absent::nothing_to_unload),
        clUnloadPlatformCompiler: status(platform::check),

        clCreateKernel: create(kernel::create),
        clCreateKernelsInProgram: status(kernel::create_all),
        clCloneKernel: create(kernel::clone),
        clRetainKernel: status(Handle::<kernel::Kernel>::retain),
        clReleaseKernel: status(Handle::<kernel::Kernel>::release),
        clSetKernelArg: status(argument::set),
        clGetKernelInfo: query(kernel::get_info),
        clGetKernelArgInfo: query(argument::get_info),
        clGetKernelWorkGroupInfo: query(kernel::get_group_info),
        clGetKernelSubGroupInfo: status(kernel::get_sub_group_info),
        clGetKernelSubGroupInfoKHR: status(kernel::get_sub_group_info),
        clEnqueueNDRangeKernel: status(launch::over_range),
        clEnqueueTask: status(launch::task),

        clCreateProgramWithBuiltInKernels: create(absent::no_built_in_kernels),
        clCreatePipe: create(absent::optional_after_5),
        clCreateFromGLBuffer: create(absent::optional_after_3),
        clCreateFromGLRenderbuffer: create(absent::optional_after_3),
        clCreateFromGLTexture: create(absent::optional_after_5),
        clCreateFromGLTexture2D: create(absent::optional_after_5),
        clCreateFromGLTexture3D: create(absent::optional_after_5),
    };
    for (offset, function) in [
        (offset_of!(cl_icd_dispatch, clGetExtensionFunctionAddress), function_address as *const ()),
        (
            offset_of!(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform),
            function_address_for_platform as *const (),
        ),
        (offset_of!(cl_icd_dispatch, clCreateEventFromGLsyncKHR), absent::null as *const ()),
        (offset_of!(cl_icd_dispatch, clCreateFromEGLImageKHR), absent::null as *const ()),
        (offset_of!(cl_icd_dispatch, clCreateEventFromEGLSyncKHR), absent::null as *const ()),
    ] {
        table[offset / size_of::<usize>()] = function as usize;
    }
    table
});

pub(crate) fn table_address() -> usize {
    TABLE.as_ptr().expose_provenance()
}

/// The address of the entry point with a given name, or 0.
macro_rules! by_name {
    ($wanted:expr; $($name:ident: $form:ident($function:expr),)*) => {
        match $wanted {
            $(stringify!($name) => entry!($name, $form, $function),)*
            _ => 0,
        }
    };
}

/// What `clGetExtensionFunctionAddress` gives. The loader starts with the first two.
pub extern "C" fn function_address(name: Text) -> usize {
    by_name! {
        name.string().unwrap_or_default().as_str();
        clIcdGetPlatformIDsKHR: status(platform::get_ids),
        clGetPlatformInfo: query(platform::get_info),
        clGetKernelSubGroupInfoKHR: status(kernel::get_sub_group_info),
        clCreateProgramWithILKHR: create(program::create_with_il),

        clHostMemAllocINTEL: create(usm::allocate_on_host),
        clDeviceMemAllocINTEL: create(usm::allocate::<CL_MEM_TYPE_DEVICE_INTEL>),
        clSharedMemAllocINTEL: create(usm::allocate::<CL_MEM_TYPE_SHARED_INTEL>),
        clMemFreeINTEL: status(usm::free::<false>),
        clMemBlockingFreeINTEL: status(usm::free::<true>),
        clGetMemAllocInfoINTEL: query(usm::get_info),
        clSetKernelArgMemPointerINTEL: status(argument::set_pointer),
        clEnqueueMemcpyINTEL: status(usm::copy),
        clEnqueueMemFillINTEL: status(usm::fill),
        clEnqueueMigrateMemINTEL: status(usm::hint::<CL_COMMAND_MIGRATEMEM_INTEL>),
        clEnqueueMemAdviseINTEL: status(usm::hint::<CL_COMMAND_MEMADVISE_INTEL>),

        clEnqueueReadGlobalVariableINTEL: status(sycl::transfer_variable::<false>),
        clEnqueueWriteGlobalVariableINTEL: status(sycl::transfer_variable::<true>),
    }
}

extern "C" fn function_address_for_platform(_: Handle<platform::Platform>, name: Text) -> usize {
    function_address(name)
}
