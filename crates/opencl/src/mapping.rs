//! Maps. The host is given the object's own bytes, so nothing is copied.

use crate::buffer::Memory;
use crate::error::Result;
use crate::handle::Handle;
use crate::image_transfer::Region;
use crate::pointer::{Data, In, Out};
use crate::queue::{NewEvent, Queue, Submission, Waits};
use crate::transfer::{self, Extent};
use gridstep_runtime::{Grid, Mapped, Work, lock};
use opencl_sys::*;
use std::sync::Arc;

pub(crate) fn is_for_writing(flags: cl_map_flags) -> Result<bool> {
    require!(
        flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0,
        CL_INVALID_VALUE,
        "`map_flags` is {flags:#x}, which is no valid combination"
    );
    Ok(flags != CL_MAP_READ)
}

fn map(
    submission: Submission,
    kind: cl_command_type,
    memory: &Memory,
    flags: cl_map_flags,
    grid: Grid,
    extent: Extent,
) -> Result<usize> {
    let mapped = Mapped { grid, extent, for_writing: is_for_writing(flags)? };
    memory.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    let address = memory.allocation.host_address(grid.offset).expose_provenance();
    submission.submit(kind, Work::Map(Arc::clone(&memory.allocation), mapped))?;
    lock(&memory.mapped).push((address, mapped));
    Ok(address)
}

pub(crate) fn map_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: u64,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result<usize> {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let buffer = submission.buffer(buffer, "buffer")?;
    transfer::check_within(&buffer, "buffer", Grid::at(offset), [size, 1, 1])?;
    map(submission, CL_COMMAND_MAP_BUFFER, &buffer, flags, Grid::at(offset), [size, 1, 1])
}

pub(crate) fn map_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<Extent>,
    region: In<Extent>,
    row_pitch: Out<u64>,
    slice_pitch: Out<u64>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result<usize> {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let region = Region::new(&submission, (image, "image"), origin, region)?;
    let (row, slice) = crate::image::pitches(&region.shape);
    require!(
        !row_pitch.is_null() && (slice == 0 || !slice_pitch.is_null()),
        CL_INVALID_VALUE,
        "`image_row_pitch` or `image_slice_pitch` is null"
    );
    row_pitch.set(row);
    slice_pitch.set(slice);
    map(submission, CL_COMMAND_MAP_IMAGE, &region.image, flags, region.grid, region.extent)
}

pub(crate) fn unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    pointer: Data,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let memory = submission.memory(memory, "memobj")?;
    let found = lock(&memory.mapped).extract_if(.., |(address, _)| *address == pointer.address()).next();
    let (_, mapped) = found
        .ok_or_else(|| misuse!(CL_INVALID_VALUE, "`mapped_ptr` is not a pointer that this object is mapped at"))?;
    submission.submit(CL_COMMAND_UNMAP_MEM_OBJECT, Work::Unmap(Arc::clone(&memory.allocation), mapped))
}
