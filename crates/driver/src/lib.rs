//! The installable client driver: the symbols that an OpenCL loader looks up. All else goes through a dispatch table.
#![allow(unsafe_code, non_snake_case)]

// It exports its own functions.
use gridstep_cuda as _;
use gridstep_opencl::{Text, function_address};

// SAFETY: the name is the one that the loaders' specification reserves for this function.
#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> usize {
    function_address(name)
}
