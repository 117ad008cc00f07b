//! Kernel objects, and what can be asked about them.

use crate::device::{self, Device};
use crate::error::{Code, Error, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, list, text, value};
use crate::pointer::{In, Out, Text};
use crate::program::Program;
use gridstep_engine::{self as engine, Argument};
use gridstep_ir::Parameter;
use gridstep_runtime::{Allocated, KernelArgument, lock, traits};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub(crate) struct Kernel {
    pub program: Ref<Program>,
    pub inner: engine::Kernel,
    pub arguments: Mutex<Vec<Option<KernelArgument>>>,
    /// The shared memory that it reaches through pointers in memory.
    pub indirect: Mutex<Vec<Arc<Allocated>>>,
    _token: Arc<()>,
}

impl Resource for Kernel {
    const NOUN: &'static str = "kernel";
    const INVALID: Code = code!(CL_INVALID_KERNEL);

    fn name(&self) -> Option<&str> {
        Some(&self.inner.signature().name)
    }
}

impl Kernel {
    /// Takes the arguments of `model`, if there is one.
    fn new(program: &Ref<Program>, inner: engine::Kernel, model: Option<&Self>) -> Handle<Self> {
        let unset = || vec![None; inner.signature().parameters.len()];
        let arguments = Mutex::new(model.map_or_else(unset, |model| lock(&model.arguments).clone()));
        let indirect = Mutex::new(model.map(|model| lock(&model.indirect).clone()).unwrap_or_default());
        Handle::new(Self {
            program: Arc::clone(program),
            inner,
            arguments,
            indirect,
            _token: Arc::clone(&program.kernel_token),
        })
    }

    /// That of its variables and of its arguments so far.
    pub fn local_memory(&self) -> u64 {
        let size = |argument: &Option<KernelArgument>| {
            if let Some(KernelArgument::Plain(Argument::Local(size))) = argument { *size } else { 0 }
        };
        lock(&self.arguments).iter().map(size).fold(self.inner.local_memory(), u64::saturating_add)
    }

    pub fn set(&self, index: cl_uint, argument: KernelArgument) {
        if let KernelArgument::Memory(allocated, _) = &argument {
            allocated.note_argument(&self.inner, index as usize);
        }
        lock(&self.arguments)[index as usize] = Some(argument);
    }

    pub fn parameter(&self, index: cl_uint) -> Result<&Parameter> {
        let signature = self.inner.signature();
        let count = signature.parameters.len();
        signature.parameters.get(index as usize).ok_or_else(|| {
            misuse!(
                CL_INVALID_ARG_INDEX,
                "`arg_index` is {index}, and kernel `{}` has {count} parameters",
                signature.name
            )
        })
    }
}

pub(crate) fn create(program: Handle<Program>, name: Text) -> Result<Handle<Kernel>> {
    let program = program.get("program")?;
    let (kernels, name) =
        (program.kernels()?, name.string().ok_or_else(|| misuse!(CL_INVALID_VALUE, "`kernel_name` is null"))?);
    let Some(kernel) = kernels.iter().find(|kernel| kernel.signature().symbol == name) else {
        // Bindings that offer kernels as attributes look their own private attributes up this way too.
        if name.starts_with('_') {
            return Err(Error::innocent(CL_INVALID_KERNEL_NAME));
        }
        let nearest = gridstep_report::words::nearest(&name, kernels.iter().map(|kernel| &*kernel.signature().name));
        let help =
            nearest.map_or("it has no kernels at all".to_owned(), |nearest| format!("the nearest is `{nearest}`"));
        return Err(misuse!(CL_INVALID_KERNEL_NAME, "`kernel_name` is \"{name}\", and the program has no such kernel")
            .helped(help));
    };
    Ok(Kernel::new(&program, kernel.clone(), None))
}

pub(crate) fn create_all(
    program: Handle<Program>,
    room: cl_uint,
    handles: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> Result {
    let program = program.get("program")?;
    let kernels = program.kernels()?;
    require!(
        handles.is_null() || room as usize >= kernels.len(),
        CL_INVALID_VALUE,
        "`num_kernels` is {room}, and the program has {}",
        kernels.len()
    );
    count.set(kernels.len() as u32);
    if !handles.is_null() {
        handles.set_all(&kernels.into_iter().map(|kernel| Kernel::new(&program, kernel, None)).collect::<Vec<_>>());
    }
    Ok(())
}

pub(crate) fn clone(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    let kernel = kernel.get("source_kernel")?;
    Ok(Kernel::new(&kernel.program, kernel.inner.clone(), Some(&kernel)))
}

pub(crate) fn get_info(handle: Handle<Kernel>, name: cl_kernel_info) -> Result<Reply> {
    let kernel = handle.get("kernel")?;
    let signature = kernel.inner.signature();
    match name {
        CL_KERNEL_FUNCTION_NAME => text(&signature.symbol),
        CL_KERNEL_NUM_ARGS => value(signature.parameters.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => value(handle.count()),
        CL_KERNEL_CONTEXT => value(kernel.program.context.handle.address()),
        CL_KERNEL_PROGRAM => value(kernel.program.handle.address()),
        CL_KERNEL_ATTRIBUTES => text(&signature.attributes),
        _ => info::unknown(),
    }
}

pub(crate) fn get_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
) -> Result<Reply> {
    let kernel = kernel.get("kernel")?;
    if !device.is_null() {
        device::check(device)?;
    }
    let required = kernel.inner.signature().required_group_size;
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => {
            value(required.map_or(u64::MAX, |size| size.iter().product()).min(traits().group_size))
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => list(&required.unwrap_or_default()),
        CL_KERNEL_LOCAL_MEM_SIZE => value(kernel.local_memory()),
        CL_KERNEL_PRIVATE_MEM_SIZE => value(kernel.inner.private_memory()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => value(traits().group_multiple),
        _ => info::unknown(),
    }
}

pub(crate) fn get_sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    size: usize,
    input: In<u64>,
    room: usize,
    reply: Out<u8>,
    reply_size: Out<usize>,
) -> Result {
    let kernel = kernel.get("kernel")?;
    if !device.is_null() {
        device::check(device)?;
    }
    let full = kernel.inner.sub_group_size(traits().group_multiple);
    let given = || {
        let numbers = [8, 16, 24].contains(&size).then(|| input.list(size / 8)).flatten();
        let product = numbers.map(|numbers| numbers.into_iter().fold(1, u64::saturating_mul));
        product.ok_or_else(|| {
            misuse!(CL_INVALID_VALUE, "`input_value` must be one to three of size_t, and has {size} bytes")
        })
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => value(given()?.min(full)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => value(given()?.div_ceil(full)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = given()?.saturating_mul(full);
            let extent = if items <= device::largest_extent()[0] { [items, 1, 1] } else { [0; 3] };
            list(&extent[..if reply.is_null() { 3 } else { (room / 8).clamp(1, 3) }])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => value(traits().group_size.div_ceil(full)),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => value(kernel.inner.sub_group_size(0)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => value(0u64),
        _ => info::unknown(),
    };
    info::deliver(answer?, room, reply, reply_size)
}
