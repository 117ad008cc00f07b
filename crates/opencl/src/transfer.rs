//! Reads, writes, copies and fills of buffers.

use crate::buffer::Memory;
use crate::error::Result;
use crate::handle::Handle;
use crate::pointer::{Data, In};
use crate::queue::{NewEvent, Queue, Submission, Waits};
use gridstep_runtime::{Grid, Side, Work};
use opencl_sys::*;
use std::sync::Arc;

/// Bytes, rows and slices.
pub(crate) type Extent = [u64; 3];

/// Checks that a box lies within a buffer. `name` is the buffer's parameter.
pub(crate) fn check_within(buffer: &Memory, name: &str, grid: Grid, extent: Extent) -> Result {
    require!(!extent.contains(&0), CL_INVALID_VALUE, "the size is 0");
    let (end, size) = (grid.end(extent).unwrap_or(u64::MAX), buffer.size());
    require!(
        end <= size,
        CL_INVALID_VALUE,
        "{} bytes at offset {} do not fit in `{name}`, which has {size}",
        end - grid.offset,
        grid.offset
    );
    Ok(())
}

/// Where a rectangular command's box lies. A pitch of 0 means that there are no gaps.
pub(crate) fn grid(origin: Extent, extent: Extent, row_pitch: u64, slice_pitch: u64) -> Result<Grid> {
    require!(!extent.contains(&0), CL_INVALID_VALUE, "`region` has a 0 in it");
    let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
    let least = extent[1].saturating_mul(row_pitch);
    let slice_pitch = if slice_pitch == 0 { least } else { slice_pitch };
    require!(
        row_pitch >= extent[0],
        CL_INVALID_VALUE,
        "a row pitch of {row_pitch} is less than the {} bytes of a row",
        extent[0]
    );
    require!(
        slice_pitch >= least,
        CL_INVALID_VALUE,
        "a slice pitch of {slice_pitch} is less than the {least} bytes of a slice"
    );
    let offset = origin[2]
        .saturating_mul(slice_pitch)
        .saturating_add(origin[1].saturating_mul(row_pitch))
        .saturating_add(origin[0]);
    Ok(Grid { offset, row_pitch, slice_pitch })
}

/// A copy between a checked box of a memory object and the host.
pub(crate) fn with_host(
    submission: Submission,
    kind: cl_command_type,
    device: (&Memory, Grid),
    (host, grid): (Data, Grid),
    extent: Extent,
) -> Result {
    let downloads = matches!(kind, CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE);
    device.0.check_host_access(downloads, !downloads)?;
    if !downloads {
        device.0.check_writable()?;
    }
    let within = Grid { offset: 0, ..grid };
    let bytes = host.lend_from(grid.offset, within.end(extent).unwrap_or(u64::MAX), downloads, "ptr")?;
    let (device, host) = ((device.0.side(), device.1), (Side::Host(bytes), within));
    let (from, to) = if downloads { (device, host) } else { (host, device) };
    submission.submit(kind, Work::Copy { from, to, extent })
}

/// A copy between checked boxes of memory objects.
pub(crate) fn between(
    submission: Submission,
    kind: cl_command_type,
    from: (&Memory, Grid),
    to: (&Memory, Grid),
    extent: Extent,
) -> Result {
    to.0.check_writable()?;
    if from.0.allocation.shares_storage_with(&to.0.allocation) {
        let [mut a, mut b] = [from, to].map(|(memory, grid)| {
            Grid { offset: grid.offset + memory.allocation.storage_offset(), ..grid }.rows(extent).peekable()
        });
        while let (Some(x), Some(y)) = (a.peek(), b.peek()) {
            require!(
                x.end <= y.start || y.end <= x.start,
                CL_MEM_COPY_OVERLAP,
                "the source and the destination overlap"
            );
            let _ = if x.start < y.start { a.next() } else { b.next() };
        }
    }
    submission.submit(kind, Work::Copy { from: (from.0.side(), from.1), to: (to.0.side(), to.1), extent })
}

/// Reads or writes, as `KIND` says.
pub(crate) fn linear<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: u64,
    size: u64,
    host: Data,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let buffer = submission.buffer(buffer, "buffer")?;
    if size == 0 && offset <= buffer.size() {
        return submission.submit(KIND, Work::Nothing);
    }
    check_within(&buffer, "buffer", Grid::at(offset), [size, 1, 1])?;
    with_host(submission, KIND, (&buffer, Grid::at(offset)), (host, Grid::at(0)), [size, 1, 1])
}

pub(crate) fn rectangular<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: In<Extent>,
    host_origin: In<Extent>,
    region: In<Extent>,
    row_pitch: u64,
    slice_pitch: u64,
    host_row_pitch: u64,
    host_slice_pitch: u64,
    host: Data,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let (buffer, extent) = (submission.buffer(buffer, "buffer")?, region.required("region")?);
    let in_buffer = grid(origin.required("buffer_origin")?, extent, row_pitch, slice_pitch)?;
    let in_host = grid(host_origin.required("host_origin")?, extent, host_row_pitch, host_slice_pitch)?;
    check_within(&buffer, "buffer", in_buffer, extent)?;
    with_host(submission, KIND, (&buffer, in_buffer), (host, in_host), extent)
}

fn copy_box(
    submission: Submission,
    kind: cl_command_type,
    from: (Handle<Memory>, Grid),
    to: (Handle<Memory>, Grid),
    extent: Extent,
) -> Result {
    let (source, target) = (submission.buffer(from.0, "src_buffer")?, submission.buffer(to.0, "dst_buffer")?);
    check_within(&source, "src_buffer", from.1, extent)?;
    check_within(&target, "dst_buffer", to.1, extent)?;
    between(submission, kind, (&source, from.1), (&target, to.1), extent)
}

pub(crate) fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: u64,
    to_offset: u64,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    copy_box(submission, CL_COMMAND_COPY_BUFFER, (from, Grid::at(from_offset)), (to, Grid::at(to_offset)), [size, 1, 1])
}

pub(crate) fn copy_rectangle(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<Extent>,
    to_origin: In<Extent>,
    region: In<Extent>,
    from_row_pitch: u64,
    from_slice_pitch: u64,
    to_row_pitch: u64,
    to_slice_pitch: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let (submission, extent) = (Submission::new(queue, count, waits, event)?, region.required("region")?);
    let source = grid(from_origin.required("src_origin")?, extent, from_row_pitch, from_slice_pitch)?;
    let target = grid(to_origin.required("dst_origin")?, extent, to_row_pitch, to_slice_pitch)?;
    copy_box(submission, CL_COMMAND_COPY_BUFFER_RECT, (from, source), (to, target), extent)
}

/// The bytes that a fill repeats. The offset comes with the name of its parameter.
pub(crate) fn pattern(pattern: Data, pattern_size: u64, (name, offset): (&str, u64), size: u64) -> Result<Vec<u8>> {
    require!(
        pattern_size.is_power_of_two() && pattern_size <= 128,
        CL_INVALID_VALUE,
        "`pattern_size` is {pattern_size}, and must be a power of two up to 128"
    );
    require!(
        (offset | size).is_multiple_of(pattern_size),
        CL_INVALID_VALUE,
        "`{name}` and `size` must be multiples of `pattern_size`, which is {pattern_size}"
    );
    Ok(pattern.lend(pattern_size, false, "pattern")?.to_vec())
}

pub(crate) fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: Data,
    pattern_size: u64,
    offset: u64,
    size: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let buffer = submission.buffer(buffer, "buffer")?;
    let pattern = self::pattern(pattern, pattern_size, ("offset", offset), size)?;
    if size == 0 && offset <= buffer.size() {
        return submission.submit(CL_COMMAND_FILL_BUFFER, Work::Nothing);
    }
    check_within(&buffer, "buffer", Grid::at(offset), [size, 1, 1])?;
    buffer.check_writable()?;
    submission.submit(
        CL_COMMAND_FILL_BUFFER,
        Work::Fill { to: (Arc::clone(&buffer.allocation), Grid::at(offset)), extent: [size, 1, 1], pattern },
    )
}

/// There is only one place for memory to be.
pub(crate) fn migrate(
    queue: Handle<Queue>,
    length: cl_uint,
    objects: In<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let objects = objects.one_or_more(length, "mem_objects")?;
    objects.into_iter().try_for_each(|object| submission.memory(object, "mem_objects").map(drop))?;
    check_migration_flags(flags)?;
    submission.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Work::Nothing)
}

pub(crate) fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    require!(
        flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0,
        CL_INVALID_VALUE,
        "`flags` is {flags:#x}, which has unknown bits"
    );
    Ok(())
}
