//! The processor's floating-point mode. A program may trap on NaNs, round upwards or flush denormals, and none of that
//! must reach our own arithmetic, such as the folding of a kernel's constants.
#![allow(unsafe_code)]

use std::arch::asm;

/// The register's value at process start, which Rust code assumes.
const STANDARD: u32 = 0x1f80;

/// Puts the program's mode back when it is dropped.
pub(super) struct FloatMode(u32);

fn set(mode: u32) {
    // SAFETY: the value is the standard one, or the program's own, which is restored on the way back to its code.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
}

impl FloatMode {
    pub fn standard() -> Self {
        let mut programs = 0u32;
        // SAFETY: this only stores the register in the variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut programs, options(nostack)) };
        set(STANDARD);
        Self(programs)
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        set(self.0);
    }
}
