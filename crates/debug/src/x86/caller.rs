//! The frame of the host that called into the driver.
#![allow(unsafe_code)]

use super::{CALLER_REGISTERS, RETURN_ADDRESS, Registers};
use std::ffi::{c_int, c_void};

/// It holds only until that call returns.
#[derive(Clone, Copy)]
pub struct Caller {
    pub(super) registers: Registers,
    pub(crate) thread: u32,
}

struct Search<'a> {
    is_users: &'a dyn Fn(usize) -> bool,
    found: Option<Registers>,
}

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, state: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> usize;
}

extern "C" fn visit(frame: *mut c_void, search: *mut c_void) -> c_int {
    const GO_ON: c_int = 0;
    const STOP: c_int = 4;
    // SAFETY: the unwinder passes a valid frame, and our own state. It knows every register that callees must keep.
    unsafe {
        let (search, address) = (&mut *search.cast::<Search>(), _Unwind_GetIP(frame));
        if !(search.is_users)(address) {
            return GO_ON;
        }
        search.found = Some(std::array::from_fn(|index| match index {
            RETURN_ADDRESS => address as u64,
            // What it calls the frame's address is that of the callee, and so this frame's stack pointer.
            1 => _Unwind_GetCFA(frame) as u64,
            _ => _Unwind_GetGR(frame, CALLER_REGISTERS[index].into()) as u64,
        }));
    }
    STOP
}

impl Caller {
    /// The innermost frame on this thread whose return address is in the user's code.
    pub fn here(is_users: &dyn Fn(usize) -> bool) -> Option<Self> {
        let mut search = Search { is_users, found: None };
        // SAFETY: `visit` takes the state that it is given here.
        unsafe { _Unwind_Backtrace(visit, (&raw mut search).cast()) };
        Some(Self { registers: search.found?, thread: rustix::thread::gettid().as_raw_pid() as u32 })
    }

    pub(crate) fn return_address(&self) -> u64 {
        self.registers[RETURN_ADDRESS]
    }
}
