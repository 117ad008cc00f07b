//! Runs one launch of a kernel and finds its faults. It knows no API and does no I/O.
//!
//! Each instruction runs over a *wave* of 64 work-items. Groups are spread over the cores on the bet that they do not
//! communicate; if they do, the launch is undone and run serially. docs/architecture.md has the whole picture.

mod code;
pub mod debug;
mod exec;
mod explain;
mod fault;
mod format;
mod image;
mod lanes;
mod launch;
mod locks;
mod memory;
mod platform;
mod program;
mod race;
mod sampler;

pub use explain::leading_location;
pub use image::{ChannelOrder, ChannelType, ImageShape};
pub use launch::{
    Argument, Debugger, Footprint, Geometry, Host, Launch, LaunchError, Outcome, Outside, Settings, Wait,
};
pub use memory::{Addresses, History, Mapping, Object, OutOfMemory, Storage, clear_heap};
pub use platform::prepare_thread;
pub use program::{Kernel, LARGEST_GROUP, LARGEST_PRIVATE_MEMORY, Program};
