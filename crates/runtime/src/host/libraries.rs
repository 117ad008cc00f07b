//! Which of the process's libraries an address lies in.
#![allow(unsafe_code)]

use std::ffi::CStr;

const PLUMBING: [&str; 3] = ["/libOpenCL.so", "/libc.so", "/ld-linux"];
const SYCL_RUNTIME: [&str; 5] = ["/libsycl.so", "/libsycl-preview.so", "/libur_loader", "/libur_adapter", "/libpi_"];

#[derive(PartialEq)]
pub(super) enum Module {
    Program,
    /// This library, the OpenCL loader or the C library.
    Plumbing,
    SyclRuntime,
}

pub(super) fn module_of(address: usize) -> Module {
    let describe = |address: usize| {
        // SAFETY: `dladdr` takes any address, and on success gives a name that lives as long as its library.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const _, &mut info) != 0 && !info.dli_fname.is_null())
                .then(|| (info.dli_fbase, CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned()))
        }
    };
    let Some((base, path)) = describe(address) else { return Module::Plumbing };
    let is_ours = describe(module_of as *const () as usize).is_some_and(|(ours, _)| ours == base);
    if is_ours || PLUMBING.iter().any(|name| path.contains(name)) {
        Module::Plumbing
    } else if SYCL_RUNTIME.iter().any(|name| path.contains(name)) {
        Module::SyclRuntime
    } else {
        Module::Program
    }
}
