//! Facts about control flow and calls. Each is a snapshot, which a change to the code outdates.

mod calls;
mod flow;
mod loops;

pub use calls::CallGraph;
pub use flow::Flow;
pub use loops::{Loop, Loops};
