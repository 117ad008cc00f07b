//! CUDA's runtime interface, as the headers in `crates/gridstep/cuda` declare it. Each function checks its arguments,
//! and leaves the work to the runtime. A broken rule gives CUDA's error code, and an `api-misuse` finding.
#![allow(clippy::too_many_arguments, reason = "the signatures are CUDA's")]

#[macro_use]
mod entry;
#[macro_use]
mod error;

mod arrays;
mod code;
mod device;
mod event;
mod functions;
mod graph;
mod handle;
mod launch;
mod memory;
mod modules;
mod pointer;
mod pools;
mod properties;
mod registration;
mod schedule;
mod stream;
mod textures;
mod trace;
mod transfer;
