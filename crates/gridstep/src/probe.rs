//! Uses OpenCL or ptrace as any program would. It runs in a process of its own, since the loader reads its variables
//! only once, and tracing cannot be undone.

use crate::driver;
use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Task {
    Devices,
    Kernel,
    Trace,
}

const SQUARES: &str = "kernel void squares(global int *out) { int i = get_global_id(0); out[i] = i * i; }";

pub fn perform(task: Task, process: Option<i32>) -> Result<String> {
    let devices = || anyhow::Ok(get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new).collect::<Vec<_>>());
    match task {
        Task::Trace => trace(process).map(|()| "allowed".to_owned()),
        Task::Devices => Ok(devices()?.iter().map(describe).collect::<Result<Vec<_>>>()?.join("\n")),
        Task::Kernel => run_squares(devices()?.first().context("the loader offers no device")?)
            .map(|()| "ran, and gave the right result".to_owned()),
    }
}

/// Has the driver list files with the symbols of an executable's kernels.
#[allow(unsafe_code)]
pub fn print_previews(executable: PathBuf) -> Result<()> {
    let c_path = |path: PathBuf| CString::new(path.into_os_string().into_vec());
    let (library, executable) = (c_path(driver::folder()?.join(driver::NAME))?, c_path(executable)?);
    // SAFETY: the library is our own, and has the function with this type.
    unsafe {
        let function = libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_NOW), c"gridstep_print_previews".as_ptr());
        let function: Option<extern "C" fn(*const c_char)> = std::mem::transmute(function);
        function.context("cannot load the driver")?(executable.as_ptr());
    }
    Ok(())
}

/// Seizes a process without stopping it, or has this one traced. Either ends when this one does.
#[allow(unsafe_code)]
fn trace(process: Option<i32>) -> Result<()> {
    let request = if process.is_some() { libc::PTRACE_SEIZE } else { libc::PTRACE_TRACEME };
    // SAFETY: neither request reads or writes memory.
    let has_failed = unsafe { libc::ptrace(request, process.unwrap_or(0), 0usize, 0usize) } != 0;
    let error = std::io::Error::last_os_error();
    // gdb has its own words for a process that does not exist.
    ensure!(!has_failed || error.raw_os_error() == Some(libc::ESRCH), error);
    Ok(())
}

fn describe(device: &Device) -> Result<String> {
    let facts = [
        ("version", format!("{}; {}", device.version()?, device.opencl_c_version()?)),
        ("largest group", device.max_work_group_size()?.to_string()),
        ("local memory", format!("{} KiB", device.local_mem_size()? >> 10)),
        ("largest buffer", format!("{} MiB", device.max_mem_alloc_size()? >> 20)),
        ("extensions", device.extensions()?.split_whitespace().collect::<Vec<_>>().join(" ")),
    ];
    Ok(facts.iter().fold(device.name()?, |text, (name, value)| format!("{text}\n  {name:<16}{value}")))
}

#[allow(unsafe_code)]
fn run_squares(device: &Device) -> Result<()> {
    let mut squares = [0; 64];
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SQUARES, "").map_err(|log| anyhow!(log))?;
    // SAFETY: the buffer has an `int` for each work-item, as has the array that it is read into, and the read blocks.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_WRITE_ONLY, squares.len(), std::ptr::null_mut())?;
        ExecuteKernel::new(&Kernel::create(&program, "squares")?)
            .set_arg(&buffer)
            .set_global_work_size(squares.len())
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, opencl3::types::CL_BLOCKING, 0, &mut squares, &[])?;
    }
    ensure!((0..).zip(squares).all(|(number, square)| number * number == square), "the result is wrong");
    Ok(())
}
