//! Turns ordinary functions that return a `Result` into C entry points, which never unwind.
#![allow(unsafe_code)]

use crate::error::Result;
use crate::info::{self, Reply};
use crate::pointer::Out;
use crate::trace;
use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Carries an entry point's name into its code.
pub(crate) trait Named {
    const NAME: &'static str;
}

/// A function that takes these arguments. Each method gives the address of an entry point of one form.
pub(crate) trait Entry<Arguments, R> {
    /// Returns the error code.
    fn status<N: Named>(self) -> usize;
    /// Returns the result, or zero, and takes a last argument for the error code.
    fn create<N: Named>(self) -> usize
    where
        R: Default;
    /// Returns the result, or zero, and nothing else.
    fn plain<N: Named>(self) -> usize
    where
        R: Default;
    /// Takes three more arguments for the reply's room, the reply and its size.
    fn query<N: Named>(self) -> usize
    where
        R: Into<Reply>;
}

/// The bits of an argument or a result, each of which is a number or a pointer.
fn word<T>(value: &T) -> u64 {
    let mut bits = 0u64;
    // SAFETY: neither side is overrun, and such values have no padding.
    unsafe { std::ptr::copy(std::ptr::from_ref(value).cast::<u8>(), (&raw mut bits).cast(), size_of::<T>().min(8)) };
    bits
}

fn guarded<N: Named, R>(words: &[u64], body: impl FnOnce() -> Result<R>) -> std::result::Result<R, cl_int> {
    gridstep_runtime::in_call(N::NAME, || {
        let traced = gridstep_runtime::Traced::begin();
        let outcome = catch_unwind(AssertUnwindSafe(|| body().map_err(|error| error.report()))).unwrap_or_else(|_| {
            let _ = catch_unwind(gridstep_runtime::report_internal_error);
            Err(CL_OUT_OF_RESOURCES)
        });
        if let Some(traced) = traced {
            trace::end(
                traced,
                N::NAME,
                words,
                outcome.as_ref().map(|made| (size_of::<R>() == 8).then(|| word(made))).map_err(|&code| code),
            );
        }
        outcome
    })
}

/// The one value of a function's own type.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and a value of it was passed to the method that chose this instance.
    unsafe { std::mem::zeroed() }
}

macro_rules! entries {
    ($($argument:ident)*) => {
        #[allow(non_snake_case)]
        impl<F: Fn($($argument),*) -> Result<R> + Copy, R, $($argument),*> Entry<($($argument,)*), R> for F {
            fn status<N: Named>(self) -> usize {
                extern "C" fn entry<N: Named, F: Fn($($argument),*) -> Result<R> + Copy, R, $($argument),*>(
                    $($argument: $argument),*
                ) -> cl_int {
                    guarded::<N, _>(&[$(word(&$argument)),*], || conjure::<F>()($($argument),*)).err().unwrap_or(CL_SUCCESS)
                }
                entry::<N, F, R, $($argument),*> as *const () as usize
            }

            fn create<N: Named>(self) -> usize where R: Default {
                extern "C" fn entry<N: Named, F: Fn($($argument),*) -> Result<R> + Copy, R: Default, $($argument),*>(
                    $($argument: $argument,)* code: Out<cl_int>,
                ) -> R {
                    let result = guarded::<N, _>(&[$(word(&$argument)),*], || conjure::<F>()($($argument),*).inspect(|_| code.set(CL_SUCCESS)));
                    result.inspect_err(|&error| code.set(error)).unwrap_or_default()
                }
                entry::<N, F, R, $($argument),*> as *const () as usize
            }

            fn plain<N: Named>(self) -> usize where R: Default {
                extern "C" fn entry<N: Named, F: Fn($($argument),*) -> Result<R> + Copy, R: Default, $($argument),*>(
                    $($argument: $argument),*
                ) -> R {
                    guarded::<N, _>(&[$(word(&$argument)),*], || conjure::<F>()($($argument),*)).unwrap_or_default()
                }
                entry::<N, F, R, $($argument),*> as *const () as usize
            }

            fn query<N: Named>(self) -> usize where R: Into<Reply> {
                extern "C" fn entry<N: Named, F: Fn($($argument),*) -> Result<R> + Copy, R, $($argument),*>(
                    $($argument: $argument,)* room: usize, value: Out<u8>, size: Out<usize>,
                ) -> cl_int where R: Into<Reply> {
                    let words = [$(word(&$argument),)* room as u64, word(&value), word(&size)];
                    let body = || info::deliver(conjure::<F>()($($argument),*)?.into(), room, value, size);
                    guarded::<N, _>(&words, body).err().unwrap_or(CL_SUCCESS)
                }
                entry::<N, F, R, $($argument),*> as *const () as usize
            }
        }
    };
}

macro_rules! entries_up_to {
    () => { entries!(); };
    ($first:ident $($rest:ident)*) => {
        entries!($first $($rest)*);
        entries_up_to!($($rest)*);
    };
}

entries_up_to!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14);
