//! The calls and their parameters. Saved inputs name them by position, so new ones go at the end.

use super::arguments::Argument::{self, *};
use Kind::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Platform,
    Device,
    Context,
    Queue,
    Event,
    Buffer,
    Image,
    Sampler,
    Program,
    Kernel,
    Mapping,
    Svm,
    Usm,
}

pub(super) struct Call {
    pub name: &'static str,
    /// In the dispatch table. An extension's function is found by its name.
    pub offset: Option<usize>,
    pub arguments: &'static [Argument],
    /// What it returns, if not an error code.
    pub makes: Option<Kind>,
}

impl Kind {
    pub fn released_by(self) -> Option<&'static str> {
        Some(match self {
            Platform | Device | Mapping => return None,
            Context => "clReleaseContext",
            Queue => "clReleaseCommandQueue",
            Event => "clReleaseEvent",
            Buffer | Image => "clReleaseMemObject",
            Sampler => "clReleaseSampler",
            Program => "clReleaseProgram",
            Kernel => "clReleaseKernel",
            Svm => "clSVMFree",
            Usm => "clMemBlockingFreeINTEL",
        })
    }
}

pub(super) fn named(name: &str) -> &'static Call {
    CALLS.iter().find(|call| call.name == name).expect(name)
}

macro_rules! calls {
    (@offset $name:ident) => { Some(std::mem::offset_of!(cl_icd_dispatch, $name)) };
    (@offset $name:ident extension) => { None };
    (@makes) => { None };
    (@makes $kind:ident) => { Some($kind) };
    ($($name:ident $([$extension:ident])? ($($argument:expr),*) $(-> $kind:ident)?;)*) => {
        &[$(Call {
            name: stringify!($name),
            offset: calls!(@offset $name $($extension)?),
            arguments: &[$($argument),*],
            makes: calls!(@makes $($kind)?),
        }),*]
    };
}

const DEVICE: Argument = Handle(Device);
const CONTEXT: Argument = Handle(Context);
const QUEUE: Argument = Handle(Queue);
const BUFFER: Argument = Handle(Buffer);
const IMAGE: Argument = Handle(Image);
const PROGRAM: Argument = Handle(Program);
const KERNEL: Argument = Handle(Kernel);
const EVENT: Argument = New(Event);
const DEVICE_TYPE: Argument = OneOf(&[CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, 0, 1 << 40]);
const MEMORY_FLAGS: Argument = Flags(7);
const MAP_FLAGS: Argument = OneOf(&[1, 2, 3, 4, 5, 0]);
const INDEX: Argument = OneOf(&[0, 1, 2, 3, u64::MAX]);
const ROOM: Argument = OneOf(&[8, 1, 0]);
const ALIGNMENT: Argument = OneOf(&[0, 1, 3, 128, 1 << 16, 1 << 31]);
const NO_PROPERTIES: Argument = Properties(&[(1, &[0])]);
const CONTEXT_PROPERTIES: Argument =
    Properties(&[(CL_CONTEXT_INTEROP_USER_SYNC as u32, &[0, 1, 2]), (CL_CONTEXT_PLATFORM as u32, &[0, 1]), (1, &[0])]);
const QUEUE_PROPERTIES: Argument =
    Properties(&[(CL_QUEUE_PROPERTIES, &[1, 2, 3, 4, 1 << 40]), (CL_QUEUE_SIZE, &[0, u64::MAX]), (1, &[0])]);
const SAMPLER_PROPERTIES: Argument = Properties(&[
    (CL_SAMPLER_NORMALIZED_COORDS, &[0, 1, 2]),
    (CL_SAMPLER_ADDRESSING_MODE, &[0x1130, 0x1131, 0x1132, 0x1133, 0x1134, 0, u64::MAX]),
    (CL_SAMPLER_FILTER_MODE, &[0x1140, 0x1141, 0]),
]);
const USM_PROPERTIES: Argument = Properties(&[(CL_MEM_ALLOC_FLAGS_INTEL as u32, &[0, 1, 2, 6, u64::MAX]), (1, &[0])]);
const OPTIONS: Argument = Text(&[c"", c"-cl-std=CL3.0", c"-create-library", c"-unknown", c"-D"]);
const KERNEL_NAME: Argument = Text(&[c"scale", c"reverse", c"blit", c"count", c"", c"\xff"]);

pub(super) const CALLS: &[Call] = calls! {
    clGetPlatformIDs(ROOM, New(Platform), Out);
    clGetPlatformInfo(Handle(Platform), From(CL_PLATFORM_PROFILE), Reply);
    clGetDeviceIDs(Handle(Platform), DEVICE_TYPE, ROOM, New(Device), Out);
    clGetDeviceInfo(DEVICE, From(CL_DEVICE_TYPE), Reply);
    clGetDeviceAndHostTimer(DEVICE, Out, Out);
    clCreateContextFromType(CONTEXT_PROPERTIES, DEVICE_TYPE, Callback, Out) -> Context;
    clCreateContext(CONTEXT_PROPERTIES, List(Device), Callback, Out) -> Context;
    clRetainContext(Retained(Context));
    clGetContextInfo(CONTEXT, From(CL_CONTEXT_REFERENCE_COUNT), Reply);
    clSetContextDestructorCallback(CONTEXT, Callback);
    clCreateCommandQueue(CONTEXT, DEVICE, Flags(3), Out) -> Queue;
    clCreateCommandQueueWithProperties(CONTEXT, DEVICE, QUEUE_PROPERTIES, Out) -> Queue;
    clRetainCommandQueue(Retained(Queue));
    clGetCommandQueueInfo(QUEUE, From(CL_QUEUE_CONTEXT), Reply);
    clReleaseCommandQueue(Released(Queue));
    clReleaseContext(Released(Context));

    clCreateUserEvent(CONTEXT, Out) -> Event;
    clEnqueueMarker(QUEUE, EVENT);
    clEnqueueBarrier(QUEUE);
    clEnqueueWaitForEvents(QUEUE, List(Event));
    clEnqueueMarkerWithWaitList(QUEUE, Waits, EVENT);
    clEnqueueBarrierWithWaitList(QUEUE, Waits, EVENT);
    clSetUserEventStatus(Handle(Event), OneOf(&[0, u64::MAX, 1, 1 << 31]));
    clSetEventCallback(Handle(Event), OneOf(&[0, 1, 2, 3, u64::MAX]), Callback);
    clFlush(QUEUE);
    clWaitForEvents(MayWait, List(Event));
    clFinish(MayWait, QUEUE);
    clRetainEvent(Retained(Event));
    clGetEventInfo(Handle(Event), From(CL_EVENT_COMMAND_QUEUE), Reply);
    clGetEventProfilingInfo(Handle(Event), From(CL_PROFILING_COMMAND_QUEUED), Reply);
    clReleaseEvent(MayWait, Released(Event));
    clGetHostTimer(DEVICE, Out);

    clEnqueueReadBuffer(QUEUE, BUFFER, Blocking, Offset, Size, Data, Waits, EVENT);
    clEnqueueWriteBuffer(QUEUE, BUFFER, Blocking, Offset, Size, Data, Waits, EVENT);
    clEnqueueReadBufferRect(
        QUEUE, BUFFER, Blocking, Origin, Origin, Region, Offset, Offset, Offset, Offset, Data, Waits, EVENT
    );
    clEnqueueWriteBufferRect(
        QUEUE, BUFFER, Blocking, Origin, Origin, Region, Offset, Offset, Offset, Offset, Data, Waits, EVENT
    );
    clEnqueueCopyBuffer(QUEUE, BUFFER, BUFFER, Offset, Size, Size, Waits, EVENT);
    clEnqueueCopyBufferRect(
        QUEUE, BUFFER, BUFFER, Origin, Origin, Region, Offset, Offset, Offset, Offset, Waits, EVENT
    );
    clEnqueueFillBuffer(QUEUE, BUFFER, Data, Size, Offset, Size, Waits, EVENT);
    clEnqueueMigrateMemObjects(QUEUE, List(Buffer), Flags(3), Waits, EVENT);
    clEnqueueMapBuffer(QUEUE, BUFFER, Blocking, MAP_FLAGS, Offset, Size, Waits, EVENT, Out) -> Mapping;
    clEnqueueUnmapMemObject(QUEUE, BUFFER, Handle(Mapping), Waits, EVENT);
    clCreateSubBuffer(BUFFER, MEMORY_FLAGS, From(CL_BUFFER_CREATE_TYPE_REGION), Numbers, Out) -> Buffer;
    clCreateBuffer(CONTEXT, MEMORY_FLAGS, Size, MaybeData, Out) -> Buffer;
    clCreateBufferWithProperties(CONTEXT, NO_PROPERTIES, MEMORY_FLAGS, Size, MaybeData, Out) -> Buffer;
    clRetainMemObject(Retained(Buffer));
    clSetMemObjectDestructorCallback(BUFFER, Callback);
    clReleaseMemObject(Released(Buffer));

    clEnqueueReadImage(QUEUE, IMAGE, Blocking, Origin, Region, Offset, Offset, Data, Waits, EVENT);
    clEnqueueWriteImage(QUEUE, IMAGE, Blocking, Origin, Region, Offset, Offset, Data, Waits, EVENT);
    clCreateImage(CONTEXT, MEMORY_FLAGS, ImageFormat, ImageDescription, MaybeData, Out) -> Image;
    clEnqueueCopyImage(QUEUE, IMAGE, IMAGE, Origin, Origin, Region, Waits, EVENT);
    clEnqueueCopyImageToBuffer(QUEUE, IMAGE, BUFFER, Origin, Region, Offset, Waits, EVENT);
    clEnqueueCopyBufferToImage(QUEUE, BUFFER, IMAGE, Offset, Origin, Region, Waits, EVENT);
    clEnqueueFillImage(QUEUE, IMAGE, Origin, Origin, Region, Waits, EVENT);
    clEnqueueMapImage(QUEUE, IMAGE, Blocking, MAP_FLAGS, Origin, Region, Out, Out, Waits, EVENT, Out) -> Mapping;
    clEnqueueUnmapMemObject(QUEUE, IMAGE, Handle(Mapping), Waits, EVENT);
    clCreateImageWithProperties(
        CONTEXT, NO_PROPERTIES, MEMORY_FLAGS, ImageFormat, ImageDescription, MaybeData, Out
    ) -> Image;
    clCreateImage2D(CONTEXT, MEMORY_FLAGS, ImageFormat, Size, Size, Offset, MaybeData, Out) -> Image;
    clCreateImage3D(CONTEXT, MEMORY_FLAGS, ImageFormat, Size, Size, Size, Offset, Offset, MaybeData, Out) -> Image;
    clGetSupportedImageFormats(CONTEXT, MEMORY_FLAGS, From(CL_MEM_OBJECT_IMAGE2D), ROOM, Out, Out);
    clGetImageInfo(IMAGE, From(CL_IMAGE_FORMAT), Reply);
    clGetMemObjectInfo(IMAGE, From(CL_MEM_TYPE), Reply);
    clReleaseMemObject(Released(Image));

    clEnqueueNDRangeKernel(QUEUE, KERNEL, OneOf(&[1, 2, 3, 0, 4]), Origin, Region, GroupSize, Waits, EVENT);
    clEnqueueTask(QUEUE, KERNEL, Waits, EVENT);
    clCloneKernel(KERNEL, Out) -> Kernel;
    clSetKernelArgSVMPointer(KERNEL, INDEX, Handle(Svm));
    clSetKernelExecInfo(KERNEL, From(CL_KERNEL_EXEC_INFO_SVM_PTRS), OneOf(&[8, 0, 4, 16, 7]), Origin);
    clGetKernelInfo(KERNEL, From(CL_KERNEL_FUNCTION_NAME), Reply);
    clGetKernelArgInfo(KERNEL, INDEX, From(CL_KERNEL_ARG_ADDRESS_QUALIFIER), Reply);
    clGetKernelWorkGroupInfo(KERNEL, DEVICE, From(CL_KERNEL_WORK_GROUP_SIZE), Reply);
    clGetKernelSubGroupInfo(
        KERNEL, DEVICE, OneOf(&[0x2033, 0x2034, 0x11b8, 0x11b9, 0x11ba, 0]), OneOf(&[8, 16, 24, 0, 7]), Region, Reply
    );
    clCreateKernelsInProgram(PROGRAM, ROOM, New(Kernel), Out);
    clCreateKernel(PROGRAM, KERNEL_NAME, Out) -> Kernel;
    clSetKernelArg(KERNEL, INDEX, KernelValue);
    clRetainKernel(Retained(Kernel));
    clReleaseKernel(Released(Kernel));
    clCreateSampler(CONTEXT, INDEX, From(CL_ADDRESS_NONE), From(CL_FILTER_NEAREST), Out) -> Sampler;
    clCreateSamplerWithProperties(CONTEXT, SAMPLER_PROPERTIES, Out) -> Sampler;

    clCreateProgramWithSource(CONTEXT, Sources, Out) -> Program;
    clCompileProgram(PROGRAM, List(Device), OPTIONS, OneOf(&[0, 1]), OneOf(&[0]), OneOf(&[0]), Callback);
    clLinkProgram(CONTEXT, List(Device), OPTIONS, List(Program), Callback, Out) -> Program;
    clGetProgramInfo(PROGRAM, From(CL_PROGRAM_REFERENCE_COUNT), Reply);
    clCreateProgramWithBinary(CONTEXT, Binaries, Out, Out) -> Program;
    clCreateProgramWithIL(CONTEXT, Module, Out) -> Program;
    clSetProgramSpecializationConstant(PROGRAM, INDEX, OneOf(&[4, 1, 8, 0, u64::MAX]), Data);
    clBuildProgram(PROGRAM, List(Device), OPTIONS, Callback);
    clGetProgramBuildInfo(PROGRAM, DEVICE, From(CL_PROGRAM_BUILD_STATUS), Reply);
    clRetainProgram(Retained(Program));
    clReleaseProgram(Released(Program));
    clUnloadPlatformCompiler(Handle(Platform));
    clGetMemObjectInfo(BUFFER, From(CL_MEM_TYPE), Reply);
    clGetSamplerInfo(Handle(Sampler), From(CL_SAMPLER_REFERENCE_COUNT), Reply);
    clRetainSampler(Retained(Sampler));
    clReleaseSampler(Released(Sampler));

    clEnqueueSVMMemFill(QUEUE, Handle(Svm), Data, Size, Size, Waits, EVENT);
    clEnqueueSVMMemcpy(QUEUE, Blocking, Handle(Svm), Data, Size, Waits, EVENT);
    clEnqueueSVMMemcpy(QUEUE, Blocking, Handle(Svm), Handle(Svm), Size, Waits, EVENT);
    clEnqueueSVMMap(QUEUE, Blocking, MAP_FLAGS, Handle(Svm), Size, Waits, EVENT);
    clEnqueueSVMUnmap(QUEUE, Handle(Svm), Waits, EVENT);
    clEnqueueSVMMigrateMem(QUEUE, List(Svm), GroupSize, Flags(3), Waits, EVENT);
    clEnqueueSVMFree(QUEUE, List(Svm), Callback, Waits, EVENT);
    clSVMAlloc(CONTEXT, OneOf(&[0, 2, 4, 1 << 10, 3 << 10, 1 << 11, 8]), Size, ALIGNMENT) -> Svm;
    clSVMFree(CONTEXT, Handle(Svm));
    clHostMemAllocINTEL[extension](CONTEXT, USM_PROPERTIES, Size, ALIGNMENT, Out) -> Usm;
    clDeviceMemAllocINTEL[extension](CONTEXT, DEVICE, USM_PROPERTIES, Size, ALIGNMENT, Out) -> Usm;
    clSharedMemAllocINTEL[extension](CONTEXT, DEVICE, USM_PROPERTIES, Size, ALIGNMENT, Out) -> Usm;
    clGetMemAllocInfoINTEL[extension](CONTEXT, Handle(Usm), From(CL_MEM_ALLOC_TYPE_INTEL), Reply);
    clSetKernelArgMemPointerINTEL[extension](KERNEL, INDEX, Handle(Usm));
    clEnqueueMemcpyINTEL[extension](QUEUE, Blocking, Data, Handle(Usm), Size, Waits, EVENT);
    clEnqueueMemcpyINTEL[extension](QUEUE, Blocking, Handle(Usm), Handle(Usm), Size, Waits, EVENT);

    clEnqueueReadGlobalVariableINTEL[extension](QUEUE, PROGRAM, KERNEL_NAME, Blocking, Size, Offset, Data, Waits, EVENT);
    clDeviceMemAllocINTEL[extension](CONTEXT, DEVICE, USM_PROPERTIES, Size, ALIGNMENT, Out) -> Usm;
    clEnqueueMemFillINTEL[extension](QUEUE, Handle(Usm), Data, Size, Size, Waits, EVENT);
    clEnqueueMigrateMemINTEL[extension](QUEUE, Handle(Usm), Size, Flags(3), Waits, EVENT);
    clMemFreeINTEL[extension](CONTEXT, Handle(Usm));
    clMemBlockingFreeINTEL[extension](MayWait, CONTEXT, Handle(Usm));
};
