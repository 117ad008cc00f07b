//! Launching kernels.

use crate::code::Code;
use crate::entry;
use crate::error::{Error, Result};
use crate::modules::{self, Function};
use crate::pointer::{Data, Pointer};
use crate::properties::{LARGEST_GRID, PROCESSORS, largest_block, most_shared_memory, usual_shared_memory};
use crate::schedule::Operation;
use crate::stream::Stream;
use bytemuck::{Pod, Zeroable};
use gridstep_engine::{Argument, Geometry};
use gridstep_ir::ParameterKind;
use gridstep_report::words::extent;
use gridstep_runtime::{KernelArgument, KernelCall, Work, shared_memory_behind, traits};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// Of `cudaLaunchAttributeID`.
const COOPERATIVE: u32 = 2;
const CLUSTER: u32 = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Dim3(pub [u32; 3]);

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Configuration {
    grid: Dim3,
    block: Dim3,
    dynamic_bytes: u64,
    stream: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extended {
    configuration: Configuration,
    attributes: Data,
    attribute_count: u32,
    _padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Attribute {
    id: u32,
    _padding: u32,
    value: [u32; 16],
}

thread_local! {
    /// A stack, since working out a kernel's arguments may launch another. It outlives the thread's destructors, so
    /// it keeps off the heap, where it would leak.
    static PUSHED: ManuallyDrop<RefCell<SmallVec<[Configuration; 8]>>> =
        const { ManuallyDrop::new(RefCell::new(SmallVec::new_const())) };
}

impl Dim3 {
    fn sizes(self) -> [u64; 3] {
        self.0.map(u64::from)
    }

    fn count(self) -> u64 {
        self.sizes().into_iter().fold(1, u64::saturating_mul)
    }
}

impl Configuration {
    fn geometry(&self) -> Geometry {
        let (grid, local) = (self.grid.sizes(), self.block.sizes());
        let dimensions = (1..3).rfind(|&axis| grid[axis] != 1 || local[axis] != 1).map_or(1, |axis| axis + 1);
        Geometry { dimensions, offset: [0; 3], global: std::array::from_fn(|axis| grid[axis] * local[axis]), local }
    }

    /// Against the device's limits. `name` is the kernel's.
    fn check_shape(&self, name: &str) -> Result {
        let (grid, block, dimensions) = (self.grid.sizes(), self.block.sizes(), self.geometry().dimensions);
        let shown = |sizes: [u64; 3]| extent(&sizes[..dimensions]);
        let most = traits().group_size;
        let swapped = "the number of blocks comes first, and then the threads in each";
        if self.block.count() > most {
            let error = misuse!(
                InvalidConfiguration,
                "a block of `{name}` has {} threads, and can have at most {most}",
                shown(block)
            );
            return Err(if self.grid.count() <= most && dimensions == 1 { error.helped(swapped) } else { error });
        }
        for (what, sizes, limits) in [("grid", grid, LARGEST_GRID), ("block", block, largest_block())] {
            require!(
                !sizes.contains(&0),
                InvalidConfiguration,
                "the {what} of `{name}` is {}, which is empty",
                shown(sizes)
            );
            let fits = sizes.iter().zip(limits).all(|(&size, limit)| size <= limit);
            require!(
                fits,
                InvalidConfiguration,
                "the {what} of `{name}` is {}, and the limit is {}",
                shown(sizes),
                shown(limits)
            );
        }
        Ok(())
    }

    fn check(&self, function: &Function, is_cooperative: bool) -> Result {
        let name = &function.kernel.signature().name;
        self.check_shape(name)?;
        let (threads, bound) = (self.block.count(), function.most_threads());
        require!(
            threads <= bound,
            InvalidValue,
            "a block of `{name}` has {threads} threads, and its __launch_bounds__ allow {bound}"
        );
        let (fixed, usual) = (function.kernel.local_memory(), usual_shared_memory());
        require!(
            fixed <= usual,
            InvalidValue,
            "the __shared__ variables of `{name}` take {fixed} bytes, and the limit is {usual}"
        );
        let (wanted, room) = (self.dynamic_bytes, function.most_dynamic_bytes());
        if wanted > room {
            let most = most_shared_memory() - fixed;
            return Err(misuse!(
                InvalidValue,
                "`{name}` is given {wanted} bytes of dynamic shared memory, and can have {room}"
            )
            .helped(format!("cudaFuncAttributeMaxDynamicSharedMemorySize can raise that to {most}")));
        }
        let (blocks, resident) = (self.grid.count(), PROCESSORS * function.blocks_on_a_processor(threads, wanted));
        require!(
            !is_cooperative || blocks <= resident,
            CooperativeLaunchTooLarge,
            "the grid of `{name}` has {blocks} blocks, and the device holds {resident} at once"
        );
        Ok(())
    }
}

/// The bytes of each argument, as they are at the call.
fn read_arguments(function: &Function, list: Pointer<Data>) -> Result<Vec<Vec<u8>>> {
    let read = |(index, parameter): (usize, &gridstep_ir::Parameter)| {
        let size = match parameter.kind {
            ParameterKind::Value { size, .. } | ParameterKind::Aggregate { size } => size as usize,
            ParameterKind::Pointer(_) | ParameterKind::Opaque => size_of::<Data>(),
        };
        list.at(index).get("args")?.read(size, "an element of args")
    };
    function.kernel.signature().parameters.iter().enumerate().map(read).collect()
}

fn prepare(function: &Function, configuration: &Configuration, given: &[Vec<u8>]) -> Result<Work> {
    let (kernel, signature) = (&function.kernel, function.kernel.signature());
    let pass = |(index, bytes): (usize, &Vec<u8>)| {
        let ParameterKind::Pointer(_) = signature.parameters[index].kind else {
            return KernelArgument::Plain(Argument::Bytes(bytes.clone()));
        };
        let pointer = KernelArgument::pointer(bytemuck::pod_read_unaligned(bytes));
        if let KernelArgument::Memory(allocated, _) = &pointer {
            allocated.note_argument(kernel, index);
        }
        pointer
    };
    let dynamic = KernelArgument::Plain(Argument::Local(configuration.dynamic_bytes));
    let arguments = given.iter().enumerate().map(pass).chain([dynamic]).collect();
    let mut call = KernelCall::new(kernel.clone(), configuration.geometry(), arguments).map_err(|error| {
        Error::unsupported(Code::LaunchOutOfResources, format!("gridstep cannot run `{}`: {error}", signature.name))
    })?;
    let behind = given.iter().flat_map(|bytes| shared_memory_behind(bytes));
    behind.chain(function.variables.iter().cloned()).for_each(|memory| call.also_uses(&memory.allocated));
    call.on_abort(entry::raise);
    Ok(Work::Launch(call))
}

fn launch(function: Data, configuration: Configuration, arguments: Pointer<Data>, is_cooperative: bool) -> Result {
    let (function, stream) = (modules::function(function)?, Stream::get(configuration.stream)?);
    configuration.check(&function, is_cooperative)?;
    let given = read_arguments(&function, arguments)?;
    stream.submit(Operation::new(move || prepare(&function, &configuration, &given)))
}

fn launch_extended(extended: Extended, function: Data, arguments: Pointer<Data>) -> Result {
    let mut is_cooperative = false;
    for index in 0..extended.attribute_count as usize {
        let Attribute { id, value, .. } = extended.attributes.cast().at(index).get("attrs")?;
        is_cooperative |= id == COOPERATIVE && value[0] != 0;
        if id == CLUSTER && value[..3] != [1; 3] {
            return Err(Error::unsupported(Code::NotSupported, "gridstep has no clusters of blocks"));
        }
    }
    launch(function, extended.configuration, arguments, is_cooperative)
}

fn push(configuration: Configuration) -> u32 {
    PUSHED.with(|pushed| pushed.borrow_mut().push(configuration));
    0
}

/// A kernel that was called without a configuration gets an empty one, which its launch refuses.
fn pop(grid: Pointer<Dim3>, block: Pointer<Dim3>, bytes: Pointer<u64>, stream: Pointer<u64>) -> Result {
    let top = PUSHED.with(|pushed| pushed.borrow_mut().pop()).unwrap_or(Configuration::zeroed());
    grid.set(top.grid, "gridDim").and(block.set(top.block, "blockDim"))?;
    bytes.set(top.dynamic_bytes, "sharedMem").and(stream.set(top.stream, "stream"))
}

exports! {
    __cudaPushCallConfiguration(grid: Dim3, block: Dim3, dynamic_bytes: u64, stream: u64) -> u32
        => push(Configuration { grid, block, dynamic_bytes, stream });
    __cudaPushCallConfiguration "_ptsz" (grid: Dim3, block: Dim3, dynamic_bytes: u64, stream: u64) -> u32
        => push(Configuration { grid, block, dynamic_bytes, stream: Stream::per_thread(stream) });
    __cudaPopCallConfiguration(grid: Pointer<Dim3>, block: Pointer<Dim3>, bytes: Pointer<u64>, stream: Pointer<u64>)
        -> u32 => pop(grid, block, bytes, stream).is_err().into();
}

device_entries! {
    cudaLaunchKernel(function: Data, grid: Dim3, block: Dim3, arguments: Pointer<Data>, dynamic_bytes: u64, stream: u64)
        => launch(function, Configuration { grid, block, dynamic_bytes, stream }, arguments, false);
    cudaLaunchCooperativeKernel(
        function: Data, grid: Dim3, block: Dim3, arguments: Pointer<Data>, dynamic_bytes: u64, stream: u64
    )
        => launch(function, Configuration { grid, block, dynamic_bytes, stream }, arguments, true);
    cudaLaunchKernelExC(configuration: Pointer<Extended>, function: Data, arguments: Pointer<Data>)
        => launch_extended(configuration.get("config")?, function, arguments);
}
