//! C entry points, which never unwind, and the errors that they remember.

use crate::code::Code;
use crate::error::{Error, Result};
use gridstep_runtime::Abort;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Exports functions that must not panic.
macro_rules! exports {
    ($($name:ident $($suffix:literal)? ($($parameter:ident: $type:ty),*) -> $result:ty => $body:expr;)*) => {$(
        const _: () = {
            // SAFETY: the names are CUDA's, and the types are those of our headers.
            #[allow(unsafe_code)]
            #[unsafe(export_name = concat!(stringify!($name) $(, $suffix)?))]
            extern "C" fn entry($($parameter: $type),*) -> $result {
                $body
            }
        };
    )*};
}

macro_rules! called {
    ($name:ident ($($parameter:ident),*), $is_per_thread:literal, $body:expr) => {
        $crate::trace::traced(stringify!($name), &[$((stringify!($parameter), &$parameter)),*], || {
            $crate::entry::guarded(stringify!($name), $is_per_thread, || $body)
        })
    };
}

/// Exports functions that return an error code, from bodies that give a `Result`.
macro_rules! entries {
    ($($name:ident ($($parameter:ident: $type:ty),*) => $body:expr;)*) => {
        exports! {
            $($name($($parameter: $type),*) -> u32 => called!($name($($parameter),*), false, $body);)*
        }
    };
}

/// The same for those that use the device. They fail once a kernel has aborted, and each has a twin for which stream 0
/// is the calling thread's own.
macro_rules! device_entries {
    ($($name:ident ($($parameter:ident: $type:ty),*) => $body:expr;)*) => {$(
        const _: () = {
            fn body($($parameter: $type),*) -> $crate::error::Result {
                $crate::entry::check_not_aborted()?;
                $body
            }
            exports! {
                $name($($parameter: $type),*) -> u32
                    => called!($name($($parameter),*), false, body($($parameter),*));
                $name "_ptsz" ($($parameter: $type),*) -> u32
                    => called!($name($($parameter),*), true, body($($parameter),*));
            }
        };
    )*};
}

thread_local! {
    static LAST_ERROR: Cell<u32> = const { Cell::new(0) };
    static IS_PER_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// The code of a kernel that has aborted. It is `SEEN` only once the host has waited, so that timing decides nothing.
static RAISED: AtomicU32 = AtomicU32::new(0);
static SEEN: AtomicU32 = AtomicU32::new(0);

pub(crate) fn guarded(name: &'static str, is_per_thread: bool, body: impl FnOnce() -> Result) -> u32 {
    IS_PER_THREAD.set(is_per_thread);
    let outcome = gridstep_runtime::in_call(name, || {
        catch_unwind(AssertUnwindSafe(|| body().map_err(Error::report))).unwrap_or_else(|_| {
            let _ = catch_unwind(gridstep_runtime::report_internal_error);
            Err(Code::Unknown)
        })
    });
    let Err(code) = outcome else { return 0 };
    if code != Code::NotReady {
        LAST_ERROR.set(code as u32);
    }
    code as u32
}

/// Whether stream 0 means the thread's own stream in this call.
pub(crate) fn is_per_thread() -> bool {
    IS_PER_THREAD.get()
}

pub(crate) fn raise(abort: Abort) {
    let code = match abort {
        Abort::Assertion => Code::Assert,
        Abort::Hang => Code::LaunchTimeout,
        Abort::Trap | Abort::Failure => Code::LaunchFailure,
    };
    let _ = RAISED.compare_exchange(0, code as u32, Relaxed, Relaxed);
}

pub(crate) fn raised() -> u32 {
    RAISED.load(Relaxed)
}

/// For after a wait.
pub(crate) fn notice_abort() -> Result {
    if SEEN.swap(raised(), Relaxed) != raised() {
        // The program can no longer free anything, and is not to blame for that.
        crate::memory::excuse_all();
    }
    check_not_aborted()
}

pub(crate) fn check_not_aborted() -> Result {
    Code::from_repr(SEEN.load(Relaxed)).map_or(Ok(()), |code| Err(Error::innocent(code)))
}

pub(crate) fn forget_abort() {
    [&RAISED, &SEEN].iter().for_each(|code| code.store(0, Relaxed));
    LAST_ERROR.set(0);
}

fn or_sticky(last: u32) -> u32 {
    Some(SEEN.load(Relaxed)).filter(|&sticky| sticky != 0).unwrap_or(last)
}

exports! {
    cudaGetLastError() -> u32 => or_sticky(LAST_ERROR.replace(0));
    cudaPeekAtLastError() -> u32 => or_sticky(LAST_ERROR.get());
}
