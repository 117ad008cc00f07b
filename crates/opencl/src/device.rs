//! The device, and its limits.

use crate::error::{Code, Error, Result};
use crate::handle::{Handle, Resource};
use crate::info::{self, Reply, flag, list, names_with_versions, text, value, version};
use crate::platform::{self, PLATFORM, Platform};
use crate::pointer::{In, Out};
use crate::{sycl, usm};
use gridstep_frontend::{Spirv, extensions, features};
use gridstep_runtime::traits;
use opencl_sys::*;
use std::sync::LazyLock;

/// Of sub-buffers, in bytes.
pub(crate) const BASE_ALIGN: u64 = 128;
pub(crate) const LARGEST_IMAGE_2D: u64 = 16384;
pub(crate) const LARGEST_IMAGE_3D: u64 = 2048;
pub(crate) const MOST_LAYERS: u64 = 2048;
pub(crate) const LARGEST_IMAGE_BUFFER: u64 = 1 << 27;
pub(crate) const QUEUE_PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const FLOAT_CONFIG: u64 =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

const ATOMICS: u64 = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

pub(crate) struct Device(cl_device_type);

impl Resource for Device {
    const NOUN: &'static str = "device";
    const INVALID: Code = code!(CL_INVALID_DEVICE);
}

/// The second is for programs that ask for a CPU and nothing else, and for SYCL. The two differ in their type alone.
static DEVICES: LazyLock<[Handle<Device>; 2]> = LazyLock::new(|| {
    gridstep_runtime::start();
    [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU].map(|kind| Handle::new(Device(kind)))
});

/// Of a group, in each dimension.
pub(crate) fn largest_extent() -> [u64; 3] {
    traits().group_extent.map(|extent| extent.min(traits().group_size))
}

pub(crate) fn has(extension: &str) -> bool {
    extensions(&traits().missing_extensions).any(|name| name == extension)
}

pub(crate) fn of_type(wanted: cl_device_type) -> Result<Vec<Handle<Device>>> {
    let served = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU;
    let known = served | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    require!(wanted & known != 0, CL_INVALID_DEVICE_TYPE, "`device_type` is {wanted:#x}, which names no type");
    match wanted & served {
        0 => Err(Error::innocent(CL_DEVICE_NOT_FOUND)),
        // Its runtime asks for all, and chooses by itself.
        found if found == served && sycl::is_loaded() => Ok(DEVICES.to_vec()),
        found => Ok(vec![DEVICES[usize::from(found == CL_DEVICE_TYPE_CPU)]]),
    }
}

pub(crate) fn addresses(devices: &[Handle<Device>]) -> Result<Reply> {
    list(&Vec::from_iter(devices.iter().map(|device| device.address())))
}

/// Those of OpenCL C, and then those that only the host or SPIR-V sees.
fn all_extensions() -> impl Iterator<Item = &'static str> {
    let of_host =
        ["cl_khr_il_program", "cl_khr_spirv_no_integer_wrap_decoration", "cl_khr_spirv_linkonce_odr", usm::EXTENSION];
    let of_sycl = sycl::EXTENSIONS.into_iter().filter(|_| sycl::is_loaded());
    extensions(&traits().missing_extensions).chain(of_host).chain(of_sycl)
}

/// A list may be absent, if its length says so.
pub(crate) fn check_list(count: cl_uint, devices: In<Handle<Device>>) -> Result {
    require!(
        (count == 0) == devices.is_null(),
        CL_INVALID_VALUE,
        "`num_devices` is {count}, and the list of devices is {}null",
        if count == 0 { "not " } else { "" }
    );
    devices.entries(count as usize, "device_list")?.into_iter().try_for_each(check)
}

pub(crate) fn check(device: Handle<Device>) -> Result {
    device.get("device").map(drop)
}

pub(crate) fn get_ids(
    platform: Handle<Platform>,
    wanted: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result {
    platform::check(platform)?;
    count.set(0);
    platform::list(&of_type(wanted)?, room, devices, count)
}

/// The host's clock is the device's.
pub(crate) fn get_times(device: Handle<Device>, own: Out<u64>, hosts: Out<u64>) -> Result {
    check(device)?;
    require!(!own.is_null() && !hosts.is_null(), CL_INVALID_VALUE, "a place for a timestamp is null");
    let now = gridstep_runtime::now();
    [own, hosts].into_iter().for_each(|place| place.set(now));
    Ok(())
}

pub(crate) fn get_host_time(device: Handle<Device>, time: Out<u64>) -> Result {
    get_times(device, time, time)
}

pub(crate) fn get_info(device: Handle<Device>, name: cl_device_info) -> Result<Reply> {
    identity(&*device.get("device")?, name).or_else(|_| limit(name)).or_else(|_| capability(name))
}

fn identity(device: &Device, name: cl_device_info) -> Result<Reply> {
    let missing = &traits().missing_extensions;
    match name {
        CL_DEVICE_TYPE => value(device.0),
        CL_DEVICE_NAME => text("gridstep virtual GPU"),
        CL_DEVICE_VENDOR => text(&traits().vendor),
        CL_DEVICE_VENDOR_ID => value(traits().vendor_id),
        CL_DEVICE_PLATFORM => value(PLATFORM.address()),
        CL_DEVICE_PARENT_DEVICE => value(0usize),
        CL_DEVICE_REFERENCE_COUNT => value(1u32),
        CL_DEVICE_PROFILE => text("FULL_PROFILE"),
        CL_DEVICE_VERSION => text(platform::VERSION),
        CL_DRIVER_VERSION => text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_NUMERIC_VERSION => value(version(3, 0)),
        CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2 gridstep"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => names_with_versions(
            [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| ("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => names_with_versions(features(missing).map(|name| (name, version(3, 0)))),
        CL_DEVICE_EXTENSIONS => text(Vec::from_iter(all_extensions()).join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => names_with_versions(all_extensions().map(|name| (name, version(1, 0)))),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => text("v0000-01-01-00"),
        CL_DEVICE_BUILT_IN_KERNELS => text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => names_with_versions([]),
        CL_DEVICE_IL_VERSION => {
            text(Vec::from_iter(Spirv::minor_versions().map(|minor| format!("SPIR-V_1.{minor}"))).join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            names_with_versions(Spirv::minor_versions().map(|minor| ("SPIR-V", version(1, minor))))
        }
        _ => info::unknown(),
    }
}

fn limit(name: cl_device_info) -> Result<Reply> {
    match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => value(8u32),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => value(1000u32),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => value(3u32),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => list(&largest_extent()),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => value(traits().group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => value(traits().group_multiple),
        CL_DEVICE_ADDRESS_BITS => value(64u32),
        CL_DEVICE_GLOBAL_MEM_SIZE => value(2 * traits().largest_buffer),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => value(traits().largest_buffer),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => value(traits().constant_memory.min(traits().largest_buffer)),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => value(1u64 << 20),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE | CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => value(BASE_ALIGN as u32),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => value(8 * BASE_ALIGN as u32),
        CL_DEVICE_LOCAL_MEM_SIZE => value(traits().local_memory),
        CL_DEVICE_MAX_PARAMETER_SIZE => value(4096usize),
        CL_DEVICE_MAX_CONSTANT_ARGS | CL_DEVICE_MAX_SAMPLERS => value(32u32),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => {
            value(128u32)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => value(LARGEST_IMAGE_2D),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            value(LARGEST_IMAGE_3D)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => value(LARGEST_IMAGE_BUFFER),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => value(MOST_LAYERS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            value(u32::from(has("cl_khr_image2d_from_buffer")))
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            value(traits().largest_buffer)
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS if has("cl_khr_subgroups") => {
            value(traits().group_size.div_ceil(traits().group_multiple) as u32)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            value(u32::from(has("cl_khr_fp16")))
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => value(16usize << 20),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => value(1usize),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            value(u32::from(has("cl_khr_fp64")))
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => value(1u32),
        _ => info::unknown(),
    }
}

fn capability(name: cl_device_info) -> Result<Reply> {
    match name {
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => {
            flag(true)
        }
        CL_DEVICE_IMAGE_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => flag(true),
        CL_DEVICE_SINGLE_FP_CONFIG => value(FLOAT_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => value(if has("cl_khr_fp64") { FLOAT_CONFIG } else { 0 }),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => value(CL_READ_WRITE_CACHE),
        CL_DEVICE_LOCAL_MEM_TYPE => value(CL_LOCAL),
        CL_DEVICE_EXECUTION_CAPABILITIES => value(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => value(QUEUE_PROPERTIES),
        CL_DEVICE_HALF_FP_CONFIG => value(if has("cl_khr_fp16") { FLOAT_CONFIG } else { 0 }),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => value(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => value(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => flag(has("cl_khr_subgroups")),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => flag(true),
        CL_DEVICE_SVM_CAPABILITIES => value(crate::svm::CAPABILITIES),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            value(usm::CAPABILITIES)
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            list(&Vec::from_iter((0..=traits().group_multiple.ilog2()).map(|power| 1u64 << power)))
        }
        CL_DEVICE_PARTITION_TYPE => list::<usize>(&[]),
        // What the device lacks, by the size of the answer.
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_MAX_NUM_SUB_GROUPS
        | CL_DEVICE_PIPE_SUPPORT => value(0u32),
        CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => value(0u64),
        _ => info::unknown(),
    }
}
