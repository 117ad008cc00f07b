//! The installable client driver: the symbols that an OpenCL loader looks up. All else goes through a dispatch table.
#![allow(unsafe_code, non_snake_case)]

// These export their own functions.
use gridstep_cuda as _;
use gridstep_opencl::{Text, function_address};
use gridstep_record as _;

// SAFETY: the name is the one that the loaders' specification reserves for this function.
#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> usize {
    function_address(name)
}

/// For `gridstep launch`, whose calls stand for the lines of a launch file.
// SAFETY: no other library has a symbol with this name.
#[unsafe(no_mangle)]
extern "C" fn gridstep_set_origin(file: Text, line: u32) {
    gridstep_runtime::set_origin(file.string().unwrap_or_default(), line);
}

/// For the Python package, between tests and after a notebook's cell.
// SAFETY: no other library has a symbol with this name.
#[unsafe(no_mangle)]
extern "C" fn gridstep_settle() {
    let _ = std::panic::catch_unwind(gridstep_runtime::settle);
}
