//! Kernel objects and their arguments.

use crate::buffer::Memory;
use crate::context;
use crate::device::{self, Device};
use crate::error::{Error, Result};
use crate::handle::{Handle, Ref, Resource, invalid};
use crate::info::{self, Reply, list, text, value};
use crate::pointer::{Data, In, Out, Text};
use crate::program::Program;
use crate::sampler::Sampler;
use gridstep_engine::{self as engine, Argument};
use gridstep_ir::{Parameter, ParameterKind, Space};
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
    const INVALID: (cl_int, &'static str) = invalid!(CL_INVALID_KERNEL);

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

    fn set(&self, index: cl_uint, argument: KernelArgument) {
        if let KernelArgument::Memory(allocated, _) = &argument {
            allocated.note_argument(&self.inner, index as usize);
        }
        lock(&self.arguments)[index as usize] = Some(argument);
    }

    fn parameter(&self, index: cl_uint) -> Result<&Parameter> {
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

pub(crate) fn set_argument(kernel: Handle<Kernel>, index: cl_uint, size: u64, data: Data) -> Result {
    let kernel = kernel.get("kernel")?;
    let parameter = kernel.parameter(index)?;
    let about = || format!("argument {index} (`{} {}`)", parameter.type_name, parameter.name);
    let wanted = match parameter.kind {
        ParameterKind::Pointer(Space::Local) => {
            require!(
                data.is_null(),
                CL_INVALID_ARG_VALUE,
                "{} is in local memory, so `arg_value` must be null",
                about()
            );
            require!(size > 0, CL_INVALID_ARG_SIZE, "{} is in local memory, and `arg_size` is 0", about());
            lock(&kernel.arguments)[index as usize] = Some(KernelArgument::Plain(Argument::Local(size)));
            return Ok(());
        }
        ParameterKind::Value { size, .. } | ParameterKind::Aggregate { size } => size.into(),
        ParameterKind::Pointer(_) | ParameterKind::Opaque => size_of::<Handle<Memory>>() as u64,
    };
    if size != wanted {
        let error = misuse!(CL_INVALID_ARG_SIZE, "`arg_size` is {size}, and {} takes {wanted} bytes", about());
        return Err(match parameter.kind {
            ParameterKind::Aggregate { .. } => error.helped(
                "the host may lay the struct out differently: use the cl_ types, which are aligned as the kernel's are",
            ),
            ParameterKind::Pointer(_) => error.helped("pass sizeof(cl_mem), not the size of the buffer"),
            _ => error,
        });
    }
    let bytes = match parameter.kind {
        ParameterKind::Pointer(_) if data.is_null() => vec![0; size as usize],
        _ => data
            .lend(size, false, "arg_value")
            .map_err(|error| error.with_code(invalid!(CL_INVALID_ARG_VALUE)))?
            .to_vec(),
    };
    let argument = match parameter.kind {
        ParameterKind::Value { .. } | ParameterKind::Aggregate { .. } => KernelArgument::Plain(Argument::Bytes(bytes)),
        _ => object_argument(&kernel, parameter, bytemuck::pod_read_unaligned(&bytes), about)?,
    };
    kernel.set(index, argument);
    Ok(())
}

/// Memory that has been freed is taken too, and its use reported.
fn shared_memory(pointer: u64, name: &str) -> Result<Arc<Allocated>> {
    let found = gridstep_runtime::allocated_at(pointer).filter(|allocated| allocated.is_shared);
    found.ok_or_else(|| {
        misuse!(CL_INVALID_VALUE, "`{name}` is {pointer:#x}, which does not point into memory from clSVMAlloc")
    })
}

pub(crate) fn set_pointer(kernel: Handle<Kernel>, index: cl_uint, pointer: u64) -> Result {
    let kernel = kernel.get("kernel")?;
    let parameter = kernel.parameter(index)?;
    require!(
        matches!(parameter.kind, ParameterKind::Pointer(Space::Global | Space::Constant)),
        CL_INVALID_ARG_VALUE,
        "argument {index} (`{}`) is not a pointer to global or constant memory",
        parameter.name
    );
    kernel.set(index, KernelArgument::pointer(pointer));
    Ok(())
}

pub(crate) fn set_shared_argument(kernel: Handle<Kernel>, index: cl_uint, pointer: u64) -> Result {
    kernel.get("kernel")?.parameter(index)?;
    if pointer != 0 {
        shared_memory(pointer, "arg_value").map_err(|error| error.with_code(invalid!(CL_INVALID_ARG_VALUE)))?;
    }
    set_pointer(kernel, index, pointer)
}

pub(crate) fn set_exec_info(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    setting: In<u64>,
) -> Result {
    let kernel = kernel.get("kernel")?;
    require!(size == 0 || !setting.is_null(), CL_INVALID_VALUE, "`param_value` is null");
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            require!(
                size.is_multiple_of(8),
                CL_INVALID_VALUE,
                "`param_value_size` is {size}, which is not that of a list of pointers"
            );
            let pointers = setting.entries(size / 8, "param_value")?.into_iter().filter(|&pointer| pointer != 0);
            *lock(&kernel.indirect) =
                pointers.map(|pointer| shared_memory(pointer, "param_value")).collect::<Result<_>>()?;
            Ok(())
        }
        // A kernel may always follow a pointer to unified shared memory.
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => Ok(()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => match setting.cast::<cl_bool>().get().filter(|_| size == 4) {
            Some(CL_FALSE) => Ok(()),
            Some(_) => Err(Error::innocent(CL_INVALID_OPERATION)),
            None => Err(misuse!(CL_INVALID_VALUE, "`param_value_size` is {size}, and must be that of a cl_bool")),
        },
        _ => info::unknown(),
    }
}

fn object_argument(
    kernel: &Kernel,
    parameter: &Parameter,
    handle: usize,
    about: impl Fn() -> String,
) -> Result<KernelArgument> {
    let (name, is_pointer) = (format!("*arg_value` for `{}", parameter.name), parameter.kind != ParameterKind::Opaque);
    let has = |qualifier: &str| parameter.qualifiers.iter().any(|word| word == qualifier);
    if is_pointer && handle == 0 {
        return Ok(KernelArgument::Plain(Argument::Address(0)));
    }
    if !is_pointer && !["read_only", "write_only", "read_write"].into_iter().any(has) {
        let sampler = Handle::<Sampler>::from_address(handle).get(&name)?;
        return context::check_same(&kernel.program.context, &sampler.context, "the sampler")
            .map(|()| KernelArgument::Plain(Argument::Address(sampler.bits())));
    }
    let memory = Handle::<Memory>::from_address(handle).get(&name);
    let memory = memory.map_err(|error| {
        if handle == crate::dispatch::table_address() {
            error.helped("pass the address of the cl_mem, not the cl_mem itself")
        } else {
            error
        }
    })?;
    context::check_same(&kernel.program.context, &memory.context, "the memory object")?;
    let given = match memory.kind {
        CL_MEM_OBJECT_IMAGE1D => "image1d_t",
        CL_MEM_OBJECT_IMAGE1D_BUFFER => "image1d_buffer_t",
        CL_MEM_OBJECT_IMAGE1D_ARRAY => "image1d_array_t",
        CL_MEM_OBJECT_IMAGE2D => "image2d_t",
        CL_MEM_OBJECT_IMAGE2D_ARRAY => "image2d_array_t",
        CL_MEM_OBJECT_IMAGE3D => "image3d_t",
        _ => "buffer",
    };
    let fits = is_pointer == (given == "buffer")
        && (!parameter.type_name.starts_with("image")
            || is_pointer
            || parameter.type_name.replace("_depth", "") == given);
    require!(fits, CL_INVALID_ARG_VALUE, "{} is given an object of type {given}", about());
    let barred = if has("read_only") { CL_MEM_WRITE_ONLY } else { CL_MEM_READ_ONLY };
    let barred = barred | if has("read_write") { CL_MEM_WRITE_ONLY } else { 0 };
    require!(
        is_pointer || memory.flags & barred == 0,
        CL_INVALID_ARG_VALUE,
        "the image's flags do not allow the access that {} is declared with",
        about()
    );
    Ok(KernelArgument::Memory(Arc::clone(&memory.allocation.allocated), 0))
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

pub(crate) fn get_argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Reply> {
    let kernel = kernel.get("kernel")?;
    let parameter = kernel.parameter(index).map_err(|error| Error::innocent(error.code))?;
    let has = |qualifier: &str| parameter.qualifiers.iter().any(|word| word == qualifier);
    let accesses = [
        ("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY),
        ("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY),
        ("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE),
    ];
    let access = accesses.into_iter().find(|(word, _)| has(word)).map(|(_, access)| access);
    let qualifiers = [
        ("const", CL_KERNEL_ARG_TYPE_CONST),
        ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
        ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    match name {
        CL_KERNEL_ARG_NAME => text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => text(&parameter.type_name),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => value(access.unwrap_or(CL_KERNEL_ARG_ACCESS_NONE)),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            value(qualifiers.into_iter().filter(|(word, _)| has(word)).map(|(_, bit)| u64::from(bit)).sum::<u64>())
        }
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => value(match parameter.kind {
            ParameterKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParameterKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Pointer(Space::Global) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            _ if access.is_some() => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        _ => info::unknown(),
    }
}
