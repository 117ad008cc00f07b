//! Shared virtual memory: coarse-grained and fine-grained buffers.

use crate::buffer;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::handle::Handle;
use crate::pointer::{Data, In};
use crate::queue::{NewEvent, Queue, Submission, Waits};
use crate::transfer;
use gridstep_runtime::{Allocation, Backing, Grid, Mapped, Sharing, Side, Work, lock, traits};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub(crate) const CAPABILITIES: u64 =
    CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
const LARGEST_ALIGNMENT: u32 = 1 << 16;

struct Region {
    allocation: Arc<Allocation>,
    mapped: Vec<Mapped>,
}

static REGIONS: Mutex<BTreeMap<u64, Region>> = Mutex::new(BTreeMap::new());

pub(crate) fn allocate(context: Handle<Context>, flags: cl_svm_mem_flags, size: u64, align: cl_uint) -> Result<u64> {
    context.get("context")?;
    let grain = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    require!(
        flags & !(grain | buffer::KERNEL_ACCESS) == 0,
        CL_INVALID_VALUE,
        "`flags` is {flags:#x}, which has bits that are not for shared memory"
    );
    buffer::check_flags(flags & !grain)?;
    let sharing = match flags & grain {
        0 => Sharing::WhileMapped,
        CL_MEM_SVM_FINE_GRAIN_BUFFER => Sharing::Apart,
        CL_MEM_SVM_ATOMICS => {
            return Err(misuse!(
                CL_INVALID_VALUE,
                "`flags` has CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER"
            ));
        }
        _ => Sharing::Atomically,
    };
    // Like malloc, it may be asked for nothing, and gives null.
    if size == 0 {
        return Ok(0);
    }
    let largest = traits().largest_buffer;
    require!(size <= largest, CL_INVALID_BUFFER_SIZE, "`size` is {size}, and the limit is {largest}");
    check_alignment(align)?;
    let allocation = buffer::allocate(size, Backing::Shared(sharing), flags & !grain, None)?;
    let address = allocation.allocated.address;
    lock(&REGIONS).insert(address, Region { allocation, mapped: Vec::new() });
    Ok(address)
}

pub(crate) fn check_alignment(align: cl_uint) -> Result {
    require!(
        align == 0 || (align.is_power_of_two() && align <= LARGEST_ALIGNMENT),
        CL_INVALID_VALUE,
        "`alignment` is {align}, and must be a power of two up to {LARGEST_ALIGNMENT}"
    );
    Ok(())
}

fn not_allocated(name: &str, pointer: u64) -> Error {
    misuse!(CL_INVALID_VALUE, "`{name}` is {pointer:#x}, which clSVMAlloc did not return, or which has been freed")
}

fn release(pointer: u64) -> Result {
    let region = lock(&REGIONS).remove(&pointer).ok_or_else(|| not_allocated("svm_pointer", pointer))?;
    region.allocation.check_unused();
    region.allocation.allocated.set_released(true);
    Ok(())
}

pub(crate) fn free(context: Handle<Context>, pointer: u64) -> Result {
    // It does not need its context, which bindings may have released already.
    require!(!context.is_null(), CL_INVALID_CONTEXT, "`context` is null");
    if pointer == 0 { Ok(()) } else { release(pointer) }
}

pub(crate) fn enqueue_free(
    queue: Handle<Queue>,
    length: cl_uint,
    pointers: In<u64>,
    callback: Option<extern "C" fn(Handle<Queue>, cl_uint, *const u64, usize)>,
    user_data: usize,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    require!(
        (length == 0) == pointers.is_null(),
        CL_INVALID_VALUE,
        "`num_svm_pointers` is {length}, and `svm_pointers` must be null just if it is 0"
    );
    let pointers = pointers.entries(length as usize, "svm_pointers")?;
    for &pointer in pointers.iter().filter(|&&pointer| pointer != 0) {
        match lock(&REGIONS).get(&pointer) {
            Some(region) => region.allocation.forget_uses(),
            None if callback.is_some() => {}
            None => return Err(not_allocated("svm_pointers", pointer)),
        }
    }
    let free_all = move || match callback {
        Some(callback) => callback(queue, length, pointers.as_ptr(), user_data),
        None => pointers.iter().for_each(|&pointer| _ = release(pointer)),
    };
    submission.submit(CL_COMMAND_SVM_FREE, Work::Call(Box::new(free_all)))
}

/// The allocation that holds so many bytes from a pointer, if it points into one.
fn locate(pointer: Data, size: u64, name: &str) -> Result<Option<(Arc<Allocation>, Grid)>> {
    let Some((allocation, offset)) = Allocation::shared_at(pointer.address() as u64) else { return Ok(None) };
    let room = allocation.allocated.size;
    require!(
        offset.saturating_add(size) <= room,
        CL_INVALID_VALUE,
        "{size} bytes at `{name}`, which is at offset {offset}, do not fit in its allocation of {room}"
    );
    Ok(Some((allocation, Grid::at(offset))))
}

fn require_shared(pointer: Data, size: u64, name: &str) -> Result<(Arc<Allocation>, Grid)> {
    locate(pointer, size, name)?.ok_or_else(|| not_allocated(name, pointer.address() as u64))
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
    submission.submit(CL_COMMAND_SVM_MEMCPY, copying(to, from, size, locate)?)
}

/// Finds the allocation that holds so many bytes from a pointer, which has this name.
type Locate = fn(Data, u64, &str) -> Result<Option<(Arc<Allocation>, Grid)>>;

pub(crate) fn copying(to: Data, from: Data, size: u64, locate: Locate) -> Result<Work> {
    let side = |pointer: Data, is_written, name| -> Result<_> {
        Ok(match locate(pointer, size, name)? {
            Some((allocation, grid)) => (Side::Device(allocation), grid),
            None => (Side::Host(pointer.lend(size, is_written, name)?), Grid::at(0)),
        })
    };
    let work = Work::Copy { to: side(to, true, "dst_ptr")?, from: side(from, false, "src_ptr")?, extent: [size, 1, 1] };
    require!(
        to.address().abs_diff(from.address()) as u64 >= size,
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    Ok(if size == 0 { Work::Nothing } else { work })
}

pub(crate) fn fill(
    queue: Handle<Queue>,
    pointer: Data,
    pattern: Data,
    pattern_size: u64,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let to = require_shared(pointer, size, "svm_ptr")?;
    let pattern = transfer::pattern(pattern, pattern_size, ("svm_ptr", to.1.offset), size)?;
    let work = if size == 0 { Work::Nothing } else { Work::Fill { to, extent: [size, 1, 1], pattern } };
    submission.submit(CL_COMMAND_SVM_MEMFILL, work)
}

/// Fine-grained memory needs no mapping, and has none.
pub(crate) fn map(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: Data,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    require!(size != 0, CL_INVALID_VALUE, "`size` is 0");
    let (allocation, grid) = require_shared(pointer, size, "svm_ptr")?;
    let mapped = Mapped { grid, extent: [size, 1, 1], for_writing: crate::mapping::is_for_writing(flags)? };
    if allocation.sharing() != Some(Sharing::WhileMapped) {
        return submission.submit(CL_COMMAND_SVM_MAP, Work::Nothing);
    }
    lock(&REGIONS).entry(allocation.allocated.address).and_modify(|region| region.mapped.push(mapped));
    submission.submit(CL_COMMAND_SVM_MAP, Work::Map(allocation, mapped))
}

pub(crate) fn unmap(queue: Handle<Queue>, pointer: Data, count: cl_uint, waits: Waits, event: NewEvent) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let (allocation, grid) = require_shared(pointer, 0, "svm_ptr")?;
    if allocation.sharing() != Some(Sharing::WhileMapped) {
        return submission.submit(CL_COMMAND_SVM_UNMAP, Work::Nothing);
    }
    let take = |region: &mut Region| region.mapped.extract_if(.., |mapped| mapped.grid == grid).next();
    let found = lock(&REGIONS).get_mut(&allocation.allocated.address).and_then(take);
    let mapped = found.ok_or_else(|| misuse!(CL_INVALID_VALUE, "`svm_ptr` is not a pointer that has been mapped"))?;
    submission.submit(CL_COMMAND_SVM_UNMAP, Work::Unmap(allocation, mapped))
}

pub(crate) fn migrate(
    queue: Handle<Queue>,
    length: cl_uint,
    pointers: In<Data>,
    sizes: In<u64>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let pointers = pointers.one_or_more(length, "svm_pointers")?;
    let sizes = sizes.list(pointers.len()).unwrap_or_else(|| vec![0; pointers.len()]);
    pointers
        .into_iter()
        .zip(sizes)
        .try_for_each(|(pointer, size)| require_shared(pointer, size, "svm_pointers").map(drop))?;
    transfer::check_migration_flags(flags)?;
    submission.submit(CL_COMMAND_SVM_MIGRATE_MEM, Work::Nothing)
}
