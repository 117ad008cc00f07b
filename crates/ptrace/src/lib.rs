//! Preloaded into gdb 13, which writes only those vector registers that it knows of.
//!
//! Linux takes a thread's extended state whole or not at all. So on a CPU with more of it, such as Intel's with AMX,
//! every function call that this gdb makes would fail, and the script's requests are such calls.
#![allow(unsafe_code)]

use libc::{PTRACE_GETREGSET, PTRACE_SETREGSET, c_long, c_uint, c_void, iovec, pid_t};

type Ptrace = unsafe extern "C" fn(c_uint, pid_t, *mut c_void, *mut c_void) -> c_long;

const NT_X86_XSTATE: usize = 0x202;
/// AMX makes it 11 KB.
const LARGEST_STATE: usize = 1 << 16;

/// The C library's `ptrace`, but a short write of the extended state leaves the rest as it is.
///
/// # Safety
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptrace(request: c_uint, thread: pid_t, address: *mut c_void, data: *mut c_void) -> c_long {
    // SAFETY: the C library comes later in the search, and reads its variadic arguments from these same registers.
    let real = unsafe { std::mem::transmute::<*mut c_void, Ptrace>(libc::dlsym(libc::RTLD_NEXT, c"ptrace".as_ptr())) };
    if request != PTRACE_SETREGSET || address.addr() != NT_X86_XSTATE {
        // SAFETY: the caller's own request.
        return unsafe { real(request, thread, address, data) };
    }
    let mut state = vec![0u8; LARGEST_STATE];
    let mut whole = iovec { iov_base: state.as_mut_ptr().cast(), iov_len: state.len() };
    // SAFETY: this request's data is an `iovec`. Reading sets the length of ours to that of the state, which it holds.
    unsafe {
        let known = *data.cast::<iovec>();
        if real(PTRACE_GETREGSET, thread, address, (&raw mut whole).cast()) != 0 {
            return -1;
        }
        whole.iov_base.copy_from(known.iov_base, known.iov_len.min(whole.iov_len));
        real(request, thread, address, (&raw mut whole).cast())
    }
}
