//! What is particular to Linux and x86-64.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

/// Readies a thread of ours that lives in the user's process.
///
/// It leaves the user's signals to the user's threads, and drops the floating-point modes that it inherited: a host
/// built with `-ffast-math` flushes denormals.
pub fn prepare_thread() {
    // SAFETY: the set is initialised by `sigfillset` before use, and only this thread's mask changes.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT] {
            libc::sigdelset(&mut signals, fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &signals, std::ptr::null_mut());
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the register's value at process start, which Rust code assumes anyway.
    unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80u32, options(nostack, readonly));
    }
}

/// Reserves inaccessible addresses for good, near `hint` if it can, and returns their start.
pub fn reserve_addresses(hint: u64, size: u64) -> Option<u64> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without MAP_FIXED, the call cannot disturb any existing mapping.
    let start = unsafe { libc::mmap(hint as *mut _, size as usize, libc::PROT_NONE, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as u64)
}

/// The top bit of each byte, with the first one's lowest.
#[inline(always)]
pub fn top_bits(bytes: &[u8; 64]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2.
    let of_sixteen = |bytes: [u8; 16]| unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) as u64 };
    #[cfg(not(target_arch = "x86_64"))]
    let of_sixteen = |bytes: [u8; 16]| bytes.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(byte >> 7));
    bytes.as_chunks().0.iter().rev().fold(0, |bits, &sixteen| bits << 16 | of_sixteen(sixteen))
}

pub enum Number {
    Int(u64),
    Float(f64),
}

/// Formats one number as C does. `options` holds its flags, width and precision.
pub fn format_number(options: &str, conversion: char, number: Number) -> Vec<u8> {
    let (length, allowed) = if matches!(number, Number::Int(_)) { ("ll", "diouxX") } else { ("", "fFeEgGaA") };
    let is_safe = allowed.contains(conversion) && options.chars().all(|c| c.is_ascii_digit() || "-+ #.".contains(c));
    let Some(format) = CString::new(format!("%{options}{length}{conversion}")).ok().filter(|_| is_safe) else {
        return Vec::new();
    };
    in_c_locale(|| print_number(&format, &number))
}

/// The user's program may have chosen a locale with decimal commas, which a device knows nothing of.
fn in_c_locale<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the name is a C string, and there is no locale to build on.
    let plain = unsafe { libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut()) };
    if plain.is_null() {
        return work();
    }
    // SAFETY: the locale is valid, and only this thread's changes.
    let before = unsafe { libc::uselocale(plain) };
    let result = work();
    // SAFETY: the thread has its own locale back before ours is freed.
    unsafe {
        libc::uselocale(before);
        libc::freelocale(plain);
    }
    result
}

/// The format must take just this number.
fn print_number(format: &CStr, number: &Number) -> Vec<u8> {
    let mut text = vec![0u8; 64];
    loop {
        let (buffer, size) = (text.as_mut_ptr().cast(), text.len());
        // SAFETY: `format_number` has checked that the format takes one argument of this type, and `size` is the buffer's.
        let needed = unsafe {
            match *number {
                Number::Int(value) => libc::snprintf(buffer, size, format.as_ptr(), value),
                Number::Float(value) => libc::snprintf(buffer, size, format.as_ptr(), value),
            }
        };
        let needed = needed.max(0) as usize;
        text.resize(if needed < size { needed } else { needed + 1 }, 0);
        if needed < size {
            return text;
        }
    }
}
