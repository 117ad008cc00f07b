//! oneAPI: the variables that lead its runtime to the virtual GPU, and finding its compiler.

use crate::console::remark;
use std::path::PathBuf;

const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";
/// By default, the runtime shows only Intel's OpenCL devices. This list hides those of every other back end instead.
const ALLOWED: (&str, &str) = ("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl");
const EVERY_DEVICE: &str = "opencl:*";
const USUAL_COMPILER: &str = "/opt/intel/oneapi/compiler/latest/bin/icpx";

/// Whether it names only what gridstep has. The gdb script makes the same test.
fn is_served(selector: &str) -> bool {
    let is_ours = |(backend, devices): (&str, &str)| {
        ["opencl", "*"].contains(&backend)
            && devices.split(',').all(|device| ["*", "gpu", "cpu", "0", "1"].contains(&device))
    };
    selector.to_lowercase().split(';').all(|term| term.split_once(':').is_some_and(is_ours))
}

/// Says so if it overrules the user's choice of a device.
pub fn environment() -> [(&'static str, PathBuf); 2] {
    let given = std::env::var(SELECTOR).ok().filter(|selector| !selector.is_empty());
    if let Some(selector) = given.as_deref().filter(|selector| !is_served(selector)) {
        let note = format!("{SELECTOR} is `{selector}`; SYCL kernels run on the virtual GPU in its place");
        remark(gridstep_report::printable(&note));
    }
    let selector = given.filter(|selector| is_served(selector)).unwrap_or(EVERY_DEVICE.into());
    [(SELECTOR, selector.into()), (ALLOWED.0, ALLOWED.1.into())]
}

pub fn find_compiler() -> Option<PathBuf> {
    let under = |variable, path| Some(PathBuf::from(std::env::var_os(variable)?).join(path));
    let roots = [under("CMPLR_ROOT", "bin/icpx"), under("ONEAPI_ROOT", "compiler/latest/bin/icpx")];
    let known = roots.into_iter().flatten().chain([USUAL_COMPILER.into()]);
    which::which("icpx").into_iter().chain(known).find(|path| path.is_file())
}
