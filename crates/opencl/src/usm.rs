//! Unified shared memory, as `cl_intel_unified_shared_memory` has it.

use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Result};
use crate::handle::{Handle, Ref};
use crate::info::{self, Reply, value};
use crate::pointer::{Data, In};
use crate::queue::{NewEvent, Queue, Submission, Waits};
use crate::{svm, sycl, transfer};
use gridstep_engine::{Addresses, Argument};
use gridstep_runtime::{
    Access, Allocated, Allocation, Backing, Grid, KernelArgument, Sharing, Side, Sort, Work, allocated_at, lock,
    shared_memory_behind, traits,
};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub(crate) const EXTENSION: &str = "cl_intel_unified_shared_memory";
/// Access, and atomic access. The host and a kernel may not use the same bytes at once.
pub(crate) const CAPABILITIES: u64 = 0b11;

struct Region {
    allocation: Arc<Allocation>,
    kind: cl_unified_shared_memory_type_intel,
    flags: cl_mem_alloc_flags_intel,
    device: Handle<Device>,
    _context: Ref<Context>,
}

static REGIONS: Mutex<BTreeMap<u64, Region>> = Mutex::new(BTreeMap::new());

pub(crate) fn allocate<const KIND: cl_unified_shared_memory_type_intel>(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    size: u64,
    align: cl_uint,
) -> Result<u64> {
    let context = context.get("context")?;
    if KIND == CL_MEM_TYPE_DEVICE_INTEL || !device.is_null() {
        device::check(device)?;
    }
    let mut flags = 0;
    for &[name, setting] in properties.properties().as_chunks().0 {
        require!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "`properties` has the unknown name {name:#x}");
        flags = setting;
    }
    // Like malloc, it gives null for these, and programs test for that.
    if size == 0 || size > traits().largest_buffer {
        return Err(Error::innocent(CL_INVALID_BUFFER_SIZE));
    }
    svm::check_alignment(align)?;
    let (noun, backing) = match KIND {
        CL_MEM_TYPE_DEVICE_INTEL => ("device allocation", Backing::Fresh),
        CL_MEM_TYPE_HOST_INTEL => ("host allocation", Backing::Shared(Sharing::Managed)),
        _ => ("shared allocation", Backing::Shared(Sharing::Managed)),
    };
    let allocation = Allocation::of_sort(Sort::Owned(noun), size, backing, Access::READ_WRITE, None)?;
    let address = allocation.allocated.address;
    lock(&REGIONS).insert(address, Region { allocation, kind: KIND, flags, device, _context: context });
    Ok(address)
}

pub(crate) fn allocate_on_host(
    context: Handle<Context>,
    properties: In<u64>,
    size: u64,
    align: cl_uint,
) -> Result<u64> {
    allocate::<CL_MEM_TYPE_HOST_INTEL>(context, Handle::default(), properties, size, align)
}

/// SYCL's `free` is the blocking one here, but on other back ends it does not wait, and its users must.
pub(crate) fn free<const BLOCKS: bool>(context: Handle<Context>, pointer: u64) -> Result {
    context.get("context")?;
    if pointer == 0 {
        return Ok(());
    }
    let Some(Region { allocation, .. }) = lock(&REGIONS).remove(&pointer) else {
        let error = match allocated_at(pointer).map(|known| (known.allocation().is_some(), known)) {
            Some((false, known)) => misuse!(CL_INVALID_VALUE, "`ptr` has been freed already").about(known),
            Some((true, known)) if known.address != pointer => {
                let offset = pointer - known.address;
                misuse!(CL_INVALID_VALUE, "`ptr` points {offset} bytes into an allocation, and not to its start")
                    .about(known)
            }
            _ => misuse!(CL_INVALID_VALUE, "`ptr` is {pointer:#x}, which is no unified shared memory"),
        };
        return Err(error);
    };
    let last_use = allocation.last_use();
    if !BLOCKS || sycl::is_loaded() {
        allocation.check_unused();
    }
    if BLOCKS && let Some(command) = last_use {
        command.wait();
    }
    allocation.allocated.set_released(true);
    Ok(())
}

/// It answers for any pointer.
pub(crate) fn get_info(context: Handle<Context>, pointer: u64, name: cl_mem_info_intel) -> Result<Reply> {
    context.get("context")?;
    let regions = lock(&REGIONS);
    let holds = |(start, region): &(&u64, &Region)| pointer - *start < region.allocation.allocated.size;
    let region = regions.range(..=pointer).next_back().filter(holds).map(|(_, region)| region);
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => value(region.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, |region| region.kind)),
        CL_MEM_ALLOC_BASE_PTR_INTEL => value(region.map_or(0, |region| region.allocation.allocated.address)),
        CL_MEM_ALLOC_SIZE_INTEL => value(region.map_or(0, |region| region.allocation.allocated.size)),
        CL_MEM_ALLOC_DEVICE_INTEL => value(region.map_or(0, |region| region.device.address())),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => value(region.map_or(0, |region| region.flags)),
        _ => info::unknown(),
    }
}

/// What a launch may reach through pointers in a struct or in shared memory, as far as a short search shows.
pub(crate) fn behind(argument: &KernelArgument) -> Vec<Arc<Allocated>> {
    let bytes = match argument {
        _ if lock(&REGIONS).is_empty() => return Vec::new(),
        KernelArgument::Plain(Argument::Bytes(bytes)) => &bytes[..],
        KernelArgument::Memory(allocated, _) => &allocated.address.to_le_bytes(),
        KernelArgument::Plain(_) => &[],
    };
    let direct = bytes.as_chunks().0.iter().filter_map(|&word| allocated_at(u64::from_le_bytes(word)));
    direct.chain(shared_memory_behind(bytes).iter().map(|shared| Arc::clone(&shared.allocated))).collect()
}

/// The allocation that holds so many bytes from a pointer. None for the host's ordinary memory.
fn locate(pointer: Data, size: u64, name: &str) -> Result<Option<(Arc<Allocation>, Grid)>> {
    let address = pointer.address() as u64;
    let Some(known) = allocated_at(address) else {
        require!(!Addresses::include(address), CL_INVALID_VALUE, "`{name}` is a device address in no allocation");
        return Ok(None);
    };
    let (offset, room) = (address - known.address, known.size);
    let error = match known.allocation() {
        Some(allocation) if offset.saturating_add(size) <= room => return Ok(Some((allocation, Grid::at(offset)))),
        Some(_) => {
            misuse!(CL_INVALID_VALUE, "the call uses {size} bytes of `{name}`, and there are only {}", room - offset)
        }
        None => misuse!(CL_INVALID_VALUE, "`{name}` points to memory that has been freed"),
    };
    Err(error.about(known))
}

pub(crate) fn copy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    to: Data,
    from: Data,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    submission.submit(CL_COMMAND_MEMCPY_INTEL, svm::copying(to, from, size, locate)?)
}

pub(crate) fn fill(
    queue: Handle<Queue>,
    to: Data,
    pattern: Data,
    pattern_size: u64,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let target = locate(to, size, "dst_ptr")?;
    let pattern = transfer::pattern(pattern, pattern_size, ("dst_ptr", 0), size)?;
    let work = match target {
        _ if size == 0 => Work::Nothing,
        Some(to) => Work::Fill { to, extent: [size, 1, 1], pattern },
        None => {
            let to = (Side::Host(to.lend(size, true, "dst_ptr")?), Grid::at(0));
            let from = (Side::Staged(pattern.repeat((size / pattern_size) as usize)), Grid::at(0));
            Work::Copy { from, to, extent: [size, 1, 1] }
        }
    };
    submission.submit(CL_COMMAND_MEMFILL_INTEL, work)
}

/// Moving memory, or advising on it, changes nothing here.
pub(crate) fn hint<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    pointer: Data,
    size: u64,
    _how: u32,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    locate(pointer, size, "ptr")?;
    submission.submit(KIND, Work::Nothing)
}
