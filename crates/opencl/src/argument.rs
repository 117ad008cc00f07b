//! Setting a kernel's arguments, and asking about its parameters.

use crate::buffer::Memory;
use crate::context;
use crate::error::{Error, Result};
use crate::handle::Handle;
use crate::info::{self, Reply, text, value};
use crate::kernel::Kernel;
use crate::pointer::{Data, In};
use crate::sampler::Sampler;
use gridstep_engine::Argument;
use gridstep_ir::{Parameter, ParameterKind, Space};
use gridstep_runtime::{Allocated, KernelArgument, lock};
use opencl_sys::*;
use std::sync::Arc;

fn has(parameter: &Parameter, qualifier: &str) -> bool {
    parameter.qualifiers.iter().any(|word| word == qualifier)
}

/// None unless it is an image.
fn access_of(parameter: &Parameter) -> Option<cl_kernel_arg_access_qualifier> {
    let accesses = [
        ("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY),
        ("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY),
        ("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE),
    ];
    accesses.into_iter().find(|(word, _)| has(parameter, word)).map(|(_, access)| access)
}

pub(crate) fn set(kernel: Handle<Kernel>, index: cl_uint, size: u64, data: Data) -> Result {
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
            kernel.set(index, KernelArgument::Plain(Argument::Local(size)));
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
        _ => {
            data.lend(size, false, "arg_value").map_err(|error| error.with_code(code!(CL_INVALID_ARG_VALUE)))?.to_vec()
        }
    };
    let argument = match parameter.kind {
        ParameterKind::Value { .. } | ParameterKind::Aggregate { .. } => KernelArgument::Plain(Argument::Bytes(bytes)),
        _ => object_argument(&kernel, parameter, bytemuck::pod_read_unaligned(&bytes), about)?,
    };
    kernel.set(index, argument);
    Ok(())
}

/// A buffer, an image or a sampler. `about` words which argument it is.
fn object_argument(
    kernel: &Kernel,
    parameter: &Parameter,
    handle: usize,
    about: impl Fn() -> String,
) -> Result<KernelArgument> {
    let (name, is_pointer) = (format!("*arg_value` for `{}", parameter.name), parameter.kind != ParameterKind::Opaque);
    if is_pointer && handle == 0 {
        return Ok(KernelArgument::Plain(Argument::Address(0)));
    }
    if !is_pointer && access_of(parameter).is_none() {
        let sampler = Handle::<Sampler>::from_address(handle).get(&name)?;
        context::check_same(&kernel.program.context, &sampler.context, "the sampler")?;
        return Ok(KernelArgument::Plain(Argument::Address(sampler.bits())));
    }
    let memory = Handle::<Memory>::from_address(handle).get(&name).map_err(|error| {
        // That is the first word behind any handle.
        if handle == crate::dispatch::table_address() {
            error.helped("pass the address of the cl_mem, not the cl_mem itself")
        } else {
            error
        }
    })?;
    context::check_same(&kernel.program.context, &memory.context, "the memory object")?;
    check_fit(parameter, &memory, about)?;
    Ok(KernelArgument::Memory(Arc::clone(&memory.allocation.allocated), 0))
}

fn check_fit(parameter: &Parameter, memory: &Memory, about: impl Fn() -> String) -> Result {
    let given = match memory.kind {
        CL_MEM_OBJECT_IMAGE1D => "image1d_t",
        CL_MEM_OBJECT_IMAGE1D_BUFFER => "image1d_buffer_t",
        CL_MEM_OBJECT_IMAGE1D_ARRAY => "image1d_array_t",
        CL_MEM_OBJECT_IMAGE2D => "image2d_t",
        CL_MEM_OBJECT_IMAGE2D_ARRAY => "image2d_array_t",
        CL_MEM_OBJECT_IMAGE3D => "image3d_t",
        _ => "buffer",
    };
    let (wanted, wants_image) = (&parameter.type_name, parameter.kind == ParameterKind::Opaque);
    let fits = match memory.kind {
        CL_MEM_OBJECT_BUFFER => !wants_image,
        _ => wants_image && (!wanted.starts_with("image") || wanted.replace("_depth", "") == given),
    };
    require!(fits, CL_INVALID_ARG_VALUE, "{} is given an object of type {given}", about());
    if wants_image {
        let barred = match access_of(parameter) {
            Some(CL_KERNEL_ARG_ACCESS_READ_ONLY) => CL_MEM_WRITE_ONLY,
            Some(CL_KERNEL_ARG_ACCESS_WRITE_ONLY) => CL_MEM_READ_ONLY,
            _ => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        };
        require!(
            memory.flags & barred == 0,
            CL_INVALID_ARG_VALUE,
            "the image's flags do not allow the access that {} is declared with",
            about()
        );
    }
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

pub(crate) fn set_shared_pointer(kernel: Handle<Kernel>, index: cl_uint, pointer: u64) -> Result {
    kernel.get("kernel")?.parameter(index)?;
    if pointer != 0 {
        shared_memory(pointer, "arg_value").map_err(|error| error.with_code(code!(CL_INVALID_ARG_VALUE)))?;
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

pub(crate) fn get_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Reply> {
    let kernel = kernel.get("kernel")?;
    let parameter = kernel.parameter(index).map_err(|error| Error::innocent(error.code))?;
    let access = access_of(parameter);
    let qualifiers = [
        ("const", CL_KERNEL_ARG_TYPE_CONST),
        ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
        ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    match name {
        CL_KERNEL_ARG_NAME => text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => text(&parameter.type_name),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => value(access.unwrap_or(CL_KERNEL_ARG_ACCESS_NONE)),
        CL_KERNEL_ARG_TYPE_QUALIFIER => value(
            qualifiers.into_iter().filter(|(word, _)| has(parameter, word)).map(|(_, bit)| u64::from(bit)).sum::<u64>(),
        ),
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
