//! Carries a job out in this process, as any host program would.
#![allow(unsafe_code)]

mod cuda;
mod opencl;

use crate::job::{Job, Outcome};
use anyhow::Result;
use libloading::os::unix::{Library, RTLD_NOW};
use std::ffi::{CString, c_char};

#[derive(Default)]
pub struct Wishes<'a> {
    /// Part of the name of an OpenCL device or of its platform, or `gpu` or `cpu`. Otherwise the first is taken.
    pub device: Option<&'a str>,
    /// Whether to time each launch, as the fastest of several.
    pub is_timed: bool,
    /// Sizes of a group to try after the job's own.
    pub further_sizes: &'a [Vec<usize>],
}

/// Tells gridstep's driver, if that is the one in use, which line of the launch file the next calls stand for.
struct Origin {
    file: CString,
    set: Option<extern "C" fn(*const c_char, u32)>,
}

impl Origin {
    fn find(job: &Job) -> Self {
        const RTLD_NOLOAD: i32 = 4;
        // SAFETY: nothing new is loaded. The driver is never unloaded, and has the function with this type.
        let set = unsafe {
            Library::open(Some("libgridstep.so"), RTLD_NOW | RTLD_NOLOAD)
                .ok()
                .and_then(|driver| Some(*driver.get(b"gridstep_set_origin\0").ok()?))
        };
        Self { file: CString::new(job.file.as_os_str().as_encoded_bytes()).unwrap_or_default(), set }
    }

    fn set(&self, line: u32) {
        self.set.inspect(|set| set(self.file.as_ptr(), line));
    }
}

pub fn execute(job: &Job, wishes: &Wishes) -> Result<Outcome> {
    if job.source.is_cuda() { cuda::execute(job) } else { opencl::execute(job, wishes) }
}
