//! Lets editors debug through gdb.
//!
//! [`serve`] speaks the Debug Adapter Protocol. It checks each request, and owns the processes and their output. What
//! needs frames, values or breakpoints is answered within gdb, by the `editor` package of the script.
//!
//! [`mi`] is for front ends that start gdb themselves.

mod client;
mod framing;
mod gdb;
pub mod mi;
mod processes;
mod requests;
mod session;
mod start;
mod streams;

pub use processes::kill_tree;
pub use session::serve;
