//! What is done only for SYCL's runtime.

use crate::error::Result;
use crate::handle::Handle;
use crate::pointer::{Data, Text};
use crate::program::Program;
use crate::queue::{NewEvent, Queue, Submission, Waits};
use gridstep_runtime::{Grid, Side, Work, lock, notice};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ReadCache};
use opencl_sys::*;
use std::sync::{Arc, LazyLock};

/// With the second, the runtime leaves `assert` to the device, and does not launch a kernel of its own after each.
pub(crate) const EXTENSIONS: [&str; 3] =
    ["cl_intel_required_subgroup_size", "cl_intel_devicelib_assert", "cl_intel_global_variable_access"];

pub(crate) const AHEAD_OF_TIME_ADVICE: &str =
    "gridstep runs SPIR-V, so build it without -fsycl-targets and the -Xs options that go with it";

/// The name of a section of device code is this, and then the code's target.
const DEVICE_CODE: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-";
const PORTABLE_TARGET: &str = "spir64";

/// The runtime is what loads the driver, so the first answer stands.
pub(crate) fn is_loaded() -> bool {
    static IS_LOADED: LazyLock<bool> = LazyLock::new(|| {
        let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
        let is_loaded =
            ["/libsycl.so", "/libsycl-preview.so"].iter().any(|name| String::from_utf8_lossy(&maps).contains(name));
        if let Some(target) = is_loaded.then(only_target).flatten() {
            notice(&format!("gridstep: this program was compiled ahead of time for {target}; {AHEAD_OF_TIME_ADVICE}"));
        }
        is_loaded
    });
    *IS_LOADED
}

/// None if the program has SPIR-V. Without any, the runtime gives up before it has shown us a kernel.
fn only_target() -> Option<String> {
    let cache = ReadCache::new(std::fs::File::open("/proc/self/exe").ok()?);
    let file = ElfFile64::<Endianness, _>::parse(&cache).ok()?;
    let targets =
        file.sections().filter_map(|section| section.name().ok()?.strip_prefix(DEVICE_CODE)?.split('-').next());
    let targets: Vec<&str> = targets.collect();
    targets.first().filter(|_| !targets.contains(&PORTABLE_TARGET)).map(|&target| target.to_owned())
}

/// Reads or writes a `device_global`.
pub(crate) fn transfer_variable<const WRITES: bool>(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: Text,
    blocking: cl_bool,
    size: u64,
    offset: u64,
    data: Data,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let (program, name) = (program.get("program")?, name.string().unwrap_or_default());
    let variable = lock(&program.state).variables.get(&name).map(Arc::clone);
    let variable = variable.ok_or_else(|| misuse!(CL_INVALID_ARG_VALUE, "`program` has no variable \"{name}\""))?;
    let room = variable.allocated.size;
    require!(
        offset.saturating_add(size) <= room,
        CL_INVALID_VALUE,
        "{size} bytes from offset {offset} do not fit in the variable, which has {room}"
    );
    let (on_device, on_host) = ((Side::Device(variable), Grid::at(offset)), data.lend(size, !WRITES, "ptr")?);
    let (kind, from, to) = match WRITES {
        // The runtime passes the address of a local variable, and does not wait.
        true => (CL_COMMAND_WRITE_BUFFER, (Side::Staged(on_host.to_vec()), Grid::at(0)), on_device),
        false => (CL_COMMAND_READ_BUFFER, on_device, (Side::Host(on_host), Grid::at(0))),
    };
    submission.submit(kind, if size == 0 { Work::Nothing } else { Work::Copy { from, to, extent: [size, 1, 1] } })
}
