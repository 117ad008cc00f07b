//! Proves a kernel free of races and barrier divergence for all inputs, or finds an input that breaks it.
//!
//! One arbitrary work-item is *walked* on terms. Renaming its unknowns gives a second, its *twin*, and z3 is asked
//! whether the two can collide. What z3 comes up with counts only once the engine has run it and caught the fault.

mod proof;
mod solver;
mod terms;
mod trace;
mod walk;
mod witness;

pub use solver::{SolverError, Z3};
pub use witness::{Counterexample, Input, Passed, Place};

use gridstep_channel::setting::Setting;
use gridstep_ir::Module;
use gridstep_report::{Finding, Location};
use std::time::Duration;

/// Terms are rewritten by recursion, and can be as deep as an unrolled kernel is long.
const STACK_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// As it was written.
    pub module: &'a Module,
    pub setting: &'a Setting,
    pub strict_races: bool,
    /// Whether to prove bounds that depend on what was left open, and not assume them.
    pub proves_bounds: bool,
    pub time_limit: Duration,
}

pub enum Verdict {
    Proved(Proof),
    Refuted(Counterexample),
    /// With a warning for each thing in the way.
    Unknown(Vec<Finding>),
    /// No input meets the preconditions, once this one is among them.
    Contradictory(Location),
}

pub struct Proof {
    /// Each is a sentence without a capital or a full stop.
    pub assumptions: Vec<String>,
    /// Whether every object's size was known.
    pub covers_bounds: bool,
}

/// `progress` is told what is being checked, again and again.
pub fn verify(z3: &mut Z3, task: Task, progress: &(dyn Fn(&str) + Sync)) -> std::io::Result<Verdict> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, || proof::decide(z3, task, progress))?;
        worker.join().map_err(|_| std::io::Error::other("the verifier failed, which is a bug in gridstep"))
    })
}
