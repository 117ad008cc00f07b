//! Calls the driver as the loader does, and lends it memory.
#![allow(unsafe_code)]

use super::calls::Call;
use gridstep_channel::{Device, SETTINGS_VARIABLE, Settings};
use gridstep_opencl::Text;
use std::ffi::CString;
use std::sync::LazyLock;
use std::time::Duration;

pub(super) const HOST_BYTES: u64 = 1 << 18;
/// On each side of the host's memory, so that no offset leads into other memory of this process.
const GUARD_BYTES: usize = 1 << 40;
const MOST_ARGUMENTS: usize = 14;

fn extension(name: &str) -> usize {
    let name = CString::new(name).unwrap();
    // SAFETY: `Text` is a transparent pointer to a C string.
    gridstep_opencl::function_address(unsafe { std::mem::transmute::<*const std::ffi::c_char, Text>(name.as_ptr()) })
}

fn invoke(address: usize, given: &[u64]) -> u64 {
    type Entry = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
    assert!(address != 0 && given.len() <= MOST_ARGUMENTS);
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = std::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
    // SAFETY: each parameter is an integer or a pointer, which x86-64 passes as one word. Spare words are ignored.
    let entry = unsafe { std::mem::transmute::<usize, Entry>(address) };
    entry(a, b, c, d, e, f, g, h, i, j, k, l, m, n)
}

/// That of a small device, on which no valid command takes long.
pub(super) fn platform() -> u64 {
    static PLATFORM: LazyLock<u64> = LazyLock::new(|| {
        let settings = Settings {
            threads: Some(1),
            timeout: Some(Duration::from_millis(10)),
            source_folders: vec![crate::FIXTURES.into()],
            device: Device { largest_buffer: 1 << 20, ..Device::default() },
            ..Settings::default()
        };
        // SAFETY: no other thread reads the environment before the device has started.
        unsafe { std::env::set_var(SETTINGS_VARIABLE, serde_json::to_string(&settings).unwrap()) };
        let mut platform = 0u64;
        invoke(extension("clIcdGetPlatformIDsKHR"), &[1, (&raw mut platform).expose_provenance() as u64]);
        platform
    });
    *PLATFORM
}

pub(super) fn call(call: &Call, words: &[u64]) -> u64 {
    // SAFETY: a handle points to the address of the dispatch table, and the offset is that of one of its fields.
    let in_table = |offset| unsafe { *(*(platform() as *const *const usize)).byte_add(offset) };
    invoke(call.offset.map_or_else(|| extension(call.name), in_table), words)
}

/// It is never freed, since commands of released queues outlive their sequence.
pub(super) fn host_memory() -> u64 {
    static START: LazyLock<u64> = LazyLock::new(|| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and only a part of it is opened.
        unsafe {
            let whole = libc::mmap(std::ptr::null_mut(), 2 * GUARD_BYTES, libc::PROT_NONE, flags, -1, 0);
            assert!(whole != libc::MAP_FAILED);
            let start = whole.byte_add(GUARD_BYTES);
            assert_eq!(libc::mprotect(start, HOST_BYTES as usize, libc::PROT_READ | libc::PROT_WRITE), 0);
            start.expose_provenance() as u64
        }
    });
    *START
}
