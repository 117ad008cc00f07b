//! OpenCL's C interface. Each function checks its arguments by the specification's rules, and leaves the work to the
//! runtime. A broken rule gives the specified error code, and an `api-misuse` finding that states the rule.
#![allow(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

#[macro_use]
mod error;

mod absent;
mod argument;
mod buffer;
mod build;
mod context;
mod device;
mod dispatch;
mod entry;
mod event;
mod handle;
mod image;
mod image_transfer;
mod info;
mod kernel;
mod launch;
mod mapping;
mod platform;
mod pointer;
mod program;
mod queue;
mod sampler;
mod svm;
mod sycl;
mod trace;
mod transfer;
mod usm;

pub use dispatch::function_address;
pub use pointer::Text;
