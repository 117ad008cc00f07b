//! Launches through CUDA's runtime, which the kernel's library brings along.

use super::Origin;
use crate::job::{Argument, Binding, Job, Outcome};
use crate::source::KERNEL_ADDRESS;
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::{CStr, c_char};

/// `cudaMemcpyDefault`
const EITHER_WAY: u32 = 4;
/// `cudaFuncAttributeMaxDynamicSharedMemorySize`, which a kernel needs for more than the usual.
const MOST_SHARED_BYTES: u32 = 8;
const USUAL_SHARED_BYTES: u64 = 48 << 10;

#[repr(C)]
struct Dim3([u32; 3]);

impl Dim3 {
    /// A size that does not fit stays too large, so the runtime refuses it.
    fn of(sizes: &[usize]) -> Self {
        Self(std::array::from_fn(|axis| sizes.get(axis).map_or(1, |&size| size.try_into().unwrap_or(u32::MAX))))
    }
}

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

    fn create_buffer(&self, size: usize, content: Option<&[u8]>) -> Result<usize> {
        let mut pointer = 0;
        // SAFETY: it writes one pointer.
        self.check("allocate a buffer", unsafe { (self.allocate)(&raw mut pointer, size) })?;
        if let Some(content) = content {
            // SAFETY: a job's content has its buffer's size.
            let code = unsafe { (self.copy)(pointer, content.as_ptr().expose_provenance(), size, EITHER_WAY) };
            self.check("fill a buffer", code)?;
        }
        Ok(pointer)
    }

    /// Takes a pointer for each argument, which counts unless that is a value.
    fn launch_kernel(&self, job: &Job, pointers: &[usize]) -> Result<()> {
        let grid = Dim3::of(&job.range.grid().context("a CUDA launch has whole blocks")?);
        let block = Dim3::of(job.range.local.as_deref().unwrap_or_default());
        let values = job.arguments.iter().zip(pointers).map(|(argument, pointer)| match &argument.binding {
            Binding::Value(bytes) => bytes.as_ptr(),
            _ => std::ptr::from_ref(pointer).cast(),
        });
        let values: Vec<_> = values.collect();
        let kernel = (self.kernel)();
        // SAFETY: the launch gets one value of the right size for each parameter.
        let code = unsafe {
            if job.shared_bytes > USUAL_SHARED_BYTES {
                (self.set_attribute)(kernel, MOST_SHARED_BYTES, job.shared_bytes.try_into().unwrap_or(i32::MAX));
            }
            (self.launch)(kernel, grid, block, values.as_ptr(), job.shared_bytes, 0)
        };
        self.check("launch the kernel", code)
    }

    fn read_back(&self, argument: &Argument, pointer: usize) -> Result<Option<Vec<u8>>> {
        let (&Binding::Memory { size, .. }, true) = (&argument.binding, argument.is_read_back) else { return Ok(None) };
        let mut content = vec![0u8; size];
        // SAFETY: there is room for all of it.
        let code = unsafe { (self.copy)(content.as_mut_ptr().expose_provenance(), pointer, size, EITHER_WAY) };
        self.check("finish the launch", code).map(|()| Some(content))
    }
}

pub(super) fn execute(job: &Job) -> Result<Outcome> {
    let cuda = Runtime::open(job)?;
    let origin = Origin::find(job);
    let mut pointers = Vec::new();
    for argument in &job.arguments {
        origin.set(argument.line);
        pointers.push(match argument.binding {
            Binding::Memory { size, .. } => cuda.create_buffer(size, argument.content.as_deref())?,
            Binding::Same(owner) => pointers[owner],
            _ => 0,
        });
    }
    origin.set(job.line);
    let passed = || job.arguments.iter().zip(pointers.iter().copied());
    let contents: Result<_> = cuda
        .launch_kernel(job, &pointers)
        .and_then(|()| passed().map(|(argument, pointer)| cuda.read_back(argument, pointer)).collect());
    // Even after a failure, or they would be reported as leaks.
    for (_, pointer) in passed().filter(|(argument, _)| matches!(argument.binding, Binding::Memory { .. })) {
        // SAFETY: each was allocated once, and is freed once.
        unsafe { (cuda.free)(pointer) };
    }
    Ok(Outcome { device: "gridstep".into(), seconds: Vec::new(), contents: contents? })
}
