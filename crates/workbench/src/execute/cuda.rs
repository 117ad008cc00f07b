//! Launches through CUDA's runtime, which the kernel's library brings along.

use super::Origin;
use crate::job::{Binding, Job, Outcome};
use crate::signature::KERNEL_ADDRESS;
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::{CStr, c_char};

const EITHER_WAY: u32 = 4;

#[repr(C)]
struct Dim3([u32; 3]);

struct Runtime {
    kernel: extern "C" fn() -> usize,
    allocate: unsafe extern "C" fn(*mut usize, usize) -> u32,
    free: unsafe extern "C" fn(usize) -> u32,
    copy: unsafe extern "C" fn(usize, usize, usize, u32) -> u32,
    set_attribute: unsafe extern "C" fn(usize, u32, i32) -> u32,
    launch: unsafe extern "C" fn(usize, Dim3, Dim3, *const *const u8, u64, usize) -> u32,
    describe: extern "C" fn(u32) -> *const c_char,
}

impl Runtime {
    fn open(job: &Job) -> Result<Self> {
        // SAFETY: the library was built from our wrapper and headers, which give these types. It is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&job.library).context("cannot load the kernel's library")?));
            Ok(Self {
                kernel: *library.get(KERNEL_ADDRESS.as_bytes())?,
                allocate: *library.get(b"cudaMalloc")?,
                free: *library.get(b"cudaFree")?,
                copy: *library.get(b"cudaMemcpy")?,
                set_attribute: *library.get(b"cudaFuncSetAttribute")?,
                launch: *library.get(b"cudaLaunchKernel")?,
                describe: *library.get(b"cudaGetErrorString")?,
            })
        }
    }

    fn check(&self, doing: &str, code: u32) -> Result<()> {
        // SAFETY: the runtime gives a constant string for any code.
        ensure!(code == 0, "cannot {doing}: {}", unsafe { CStr::from_ptr((self.describe)(code)) }.to_string_lossy());
        Ok(())
    }
}

pub(super) fn execute(job: &Job) -> Result<Outcome> {
    const MOST_DYNAMIC_MEMORY: u32 = 8;
    let (cuda, origin, mut pointers) = (Runtime::open(job)?, Origin::find(job), Vec::new());
    let local = job.range.local.as_deref().unwrap_or_default();
    let dim3 = |size: &dyn Fn(usize) -> usize| {
        Dim3([0, 1, 2].map(|axis| if axis < local.len() { size(axis).try_into().unwrap_or(u32::MAX) } else { 1 }))
    };
    let mut outcome = Outcome { device: "gridstep".into(), ..Outcome::default() };
    // SAFETY: each copy has its buffer's size, and the launch gets one value of the right size for each parameter.
    unsafe {
        for argument in &job.arguments {
            let mut pointer = if let Binding::Same(index) = argument.binding { pointers[index] } else { 0 };
            if let Binding::Memory { size, .. } = argument.binding {
                origin.set(argument.line);
                cuda.check("allocate a buffer", (cuda.allocate)(&raw mut pointer, size))?;
                if let Some(content) = &argument.content {
                    cuda.check(
                        "fill a buffer",
                        (cuda.copy)(pointer, content.as_ptr().expose_provenance(), size, EITHER_WAY),
                    )?;
                }
            }
            pointers.push(pointer);
        }
        let values = job.arguments.iter().zip(&pointers).map(|(argument, pointer)| match &argument.binding {
            Binding::Value(bytes) => bytes.as_ptr(),
            _ => std::ptr::from_ref(pointer).cast(),
        });
        let (values, kernel): (Vec<_>, _) = (values.collect(), (cuda.kernel)());
        origin.set(job.line);
        if job.shared_bytes > 48 << 10 {
            (cuda.set_attribute)(kernel, MOST_DYNAMIC_MEMORY, job.shared_bytes.try_into().unwrap_or(i32::MAX));
        }
        let (grid, block) = (dim3(&|axis| job.range.global[axis] / local[axis]), dim3(&|axis| local[axis]));
        let mut status =
            cuda.check("launch the kernel", (cuda.launch)(kernel, grid, block, values.as_ptr(), job.shared_bytes, 0));
        for (argument, &pointer) in job.arguments.iter().zip(&pointers) {
            let mut content = None;
            if let Binding::Memory { size, .. } = argument.binding {
                if argument.is_read_back {
                    let host = content.insert(vec![0; size]).as_mut_ptr().expose_provenance();
                    status = status
                        .and_then(|()| cuda.check("finish the launch", (cuda.copy)(host, pointer, size, EITHER_WAY)));
                }
                (cuda.free)(pointer);
            }
            outcome.contents.push(content);
        }
        status.map(|()| outcome)
    }
}
