//! Enqueuing kernels.

use crate::context;
use crate::device::largest_extent;
use crate::error::{Code, Error, Result};
use crate::handle::Handle;
use crate::kernel::Kernel;
use crate::pointer::In;
use crate::queue::{NewEvent, Queue, Submission, Waits};
use gridstep_engine::Geometry;
use gridstep_ir::{ParameterKind, Space};
use gridstep_report::words::extent;
use gridstep_runtime::{KernelArgument, KernelCall, Work, lock, traits};
use opencl_sys::*;

/// The most work-items in a group whose size the program leaves open.
const CHOSEN_GROUP: u64 = 256;

/// Gives each dimension in turn the largest size that still fits, and that divides it unless groups may be uneven.
fn choose_local(global: [u64; 3], may_be_uneven: bool) -> [u64; 3] {
    let mut room = CHOSEN_GROUP.min(traits().group_size);
    std::array::from_fn(|axis| {
        let chosen = (1..=room.min(largest_extent()[axis]))
            .rfind(|&candidate| global[axis].is_multiple_of(candidate) || (may_be_uneven && candidate < global[axis]))
            .unwrap_or(1);
        room /= chosen;
        chosen
    })
}

fn check_geometry(
    Geometry { dimensions, offset, global, local }: Geometry,
    kernel: &gridstep_ir::Kernel,
    may_be_uneven: bool,
) -> Result {
    let (shown, largest) = (extent(&local[..dimensions]), traits().group_size);
    require!(
        (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
        CL_INVALID_GLOBAL_OFFSET,
        "`global_work_offset` plus `global_work_size` does not fit in a size_t"
    );
    require!(!local.contains(&0), CL_INVALID_WORK_GROUP_SIZE, "`local_work_size` is {shown}, which has a 0 in it");
    require!(
        local.iter().zip(largest_extent()).all(|(&size, limit)| size <= limit),
        CL_INVALID_WORK_ITEM_SIZE,
        "`local_work_size` is {shown}, and the limit is {}",
        extent(&largest_extent()[..dimensions])
    );
    require!(
        local.iter().product::<u64>() <= largest,
        CL_INVALID_WORK_GROUP_SIZE,
        "`local_work_size` is {shown}, and a group can have at most {largest} work-items"
    );
    if let Some(required) = kernel.required_group_size {
        require!(
            local == required,
            CL_INVALID_WORK_GROUP_SIZE,
            "`local_work_size` is {shown}, and the kernel requires {}",
            extent(&required)
        );
    }
    if let Some(axis) = (0..3).find(|&axis| !may_be_uneven && !global[axis].is_multiple_of(local[axis])) {
        let error = misuse!(
            CL_INVALID_WORK_GROUP_SIZE,
            "`global_work_size` is {}, which is not a multiple of `local_work_size`, {shown}",
            extent(&global[..dimensions])
        );
        let rounded = global[axis].checked_next_multiple_of(local[axis]).unwrap_or(u64::MAX);
        return Err(error
            .helped(format!("round {} up to {rounded}, and have the kernel skip the extra work-items", global[axis])));
    }
    Ok(())
}

fn enqueue(
    submission: Submission,
    kind: cl_command_type,
    kernel: &Kernel,
    geometry: Geometry,
    hides_groups: bool,
) -> Result {
    let signature = kernel.inner.signature();
    context::check_same(&submission.queue.context, &kernel.program.context, "`kernel`")?;
    let given = lock(&kernel.arguments).clone();
    if let Some(index) = given.iter().position(Option::is_none) {
        return Err(misuse!(
            CL_INVALID_KERNEL_ARGS,
            "argument {index} (`{}`) of kernel `{}` has not been set",
            signature.parameters[index].name,
            signature.name
        ));
    }
    if geometry.global.contains(&0) {
        return submission.submit(kind, Work::Nothing);
    }
    check_geometry(geometry, signature, hides_groups || signature.allows_uneven_groups)?;
    let (needed, room) = (kernel.local_memory(), traits().local_memory);
    require!(
        needed <= room,
        CL_OUT_OF_RESOURCES,
        "kernel `{}` needs {needed} bytes of local memory, and the device has {room}",
        signature.name
    );
    for (parameter, argument) in signature.parameters.iter().zip(given.iter().flatten()) {
        if let (ParameterKind::Pointer(Space::Constant), KernelArgument::Memory(memory, _)) = (parameter.kind, argument)
        {
            let (name, size, room) = (&parameter.name, memory.size, traits().constant_memory);
            require!(
                size <= room,
                CL_OUT_OF_RESOURCES,
                "`{name}` takes {size} bytes of constant memory, and the device has {room}"
            );
        }
    }
    let behind: Vec<_> = given.iter().flatten().flat_map(crate::usm::behind).collect();
    let call = KernelCall::new(kernel.inner.clone(), geometry, given.into_iter().flatten().collect());
    let mut call =
        call.map_err(|error| misuse!(CL_OUT_OF_RESOURCES, "kernel `{}` cannot run: {error}", signature.name))?;
    lock(&kernel.indirect).iter().chain(&behind).for_each(|allocated| call.also_uses(allocated));
    lock(&kernel.program.state).variables.values().for_each(|variable| call.also_uses(&variable.allocated));
    submission.submit(kind, Work::Launch(call))
}

/// One number for each dimension, and `unused` for the rest of the three. None for a null pointer.
fn sizes(list: In<u64>, dimensions: usize, unused: u64, name: &str, code: Code) -> Result<Option<[u64; 3]>> {
    if list.is_null() {
        return Ok(None);
    }
    let not_a_list = || Error::misuse(code, format!("`{name}` is a number, and must point to one"));
    let given = list.list(dimensions).ok_or_else(not_a_list)?;
    Ok(Some(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(unused))))
}

pub(crate) fn over_range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let (submission, kernel, dimensions) =
        (Submission::new(queue, count, waits, event)?, kernel.get("kernel")?, dimensions as usize);
    require!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "`work_dim` is {dimensions}, and must be 1, 2 or 3"
    );
    let global = sizes(global, dimensions, 1, "global_work_size", code!(CL_INVALID_GLOBAL_WORK_SIZE))?;
    let local = sizes(local, dimensions, 1, "local_work_size", code!(CL_INVALID_WORK_GROUP_SIZE))?;
    let offset = sizes(offset, dimensions, 0, "global_work_offset", code!(CL_INVALID_GLOBAL_OFFSET))?;
    // Since OpenCL 2.1, a null size is an empty range.
    let (global, offset) = (global.unwrap_or_default(), offset.unwrap_or_default());
    let signature = kernel.inner.signature();
    let local = local.or(signature.required_group_size);
    // A SYCL kernel over a plain range cannot see its groups, and would crawl in those that divide a prime.
    let hides_groups = signature.making.is_sycl && local.is_none();
    let local = local.unwrap_or_else(|| choose_local(global, hides_groups));
    let geometry = Geometry { dimensions, offset, global, local };
    enqueue(submission, CL_COMMAND_NDRANGE_KERNEL, &kernel, geometry, hides_groups)
}

pub(crate) fn task(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    enqueue(
        submission,
        CL_COMMAND_TASK,
        &*kernel.get("kernel")?,
        Geometry { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] },
        false,
    )
}
