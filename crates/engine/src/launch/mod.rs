//! One launch from start to finish: its attempts, their output, and the findings.

mod attempt;
mod geometry;
mod ledger;
mod plan;
mod sample;

pub(crate) use attempt::{Attempt, Region, Stop};
pub use geometry::Geometry;
pub(crate) use geometry::Schedule;
pub(crate) use plan::{LocalOwner, Plan};

use crate::exec::{Touched, Worker};
use crate::explain;
use crate::fault::Faults;
use crate::locks::lock;
use crate::memory::{Object, OutOfMemory, Storage, UndoLog};
use crate::program::{Kernel, LARGEST_PRIVATE_MEMORY};
use gridstep_report::observations::{Interest, Observation};
use gridstep_report::{Finding, Id, Kinds, Location};
use ledger::Ledger;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The work that makes it worth starting another thread.
const WORK_FOR_A_THREAD: Duration = Duration::from_micros(150);
/// After this many fresh starts for memory that was read and then written, all reads are recorded.
const MOST_RESTARTS: usize = 3;

#[derive(Clone)]
pub enum Argument {
    /// A scalar, vector or struct.
    Bytes(Vec<u8>),
    /// An address in an object, null, or a sampler's bits.
    Address(u64),
    /// So many bytes of local memory.
    Local(u64),
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub checks: Kinds,
    pub strict_races: bool,
    pub seed: u64,
    /// The share of groups whose plain accesses are checked for races, above 0 and up to 1.
    pub sample: f64,
    pub threads: usize,
    pub timeout: Option<Duration>,
    /// For kernels that require none. It is a power of two up to 64.
    pub sub_group_size: u64,
    /// With this, the kernel runs as it was written.
    pub interest: Option<Interest>,
    /// Whether each `printf` starts with its work-item's global id, between the bytes 0x1e and 0x1f.
    pub signs_output: bool,
}

pub struct Launch {
    pub kernel: Kernel,
    pub geometry: Geometry,
    /// One for each parameter, of its kind. One more may give the size of the local array that has none.
    pub arguments: Vec<Argument>,
    /// Those that the arguments point to.
    pub objects: Vec<Object>,
    pub settings: Settings,
    /// Without this, footprints stop growing once they cost more than a little.
    pub needs_footprints: bool,
    /// The same for those of writes alone.
    pub needs_writes: bool,
}

/// The world around a launch. By default it is empty, and only listens to findings.
pub trait Host: Sync {
    fn report(&self, finding: Finding);

    /// More work-items have met a finding that was reported before.
    fn repeat(&self, _id: Id, _count: u64) {}

    /// The object that reaches an address, for pointers that did not come from the arguments.
    fn object_at(&self, _address: u64) -> Option<Object> {
        None
    }

    fn print(&self, _text: &[u8]) {}

    /// In groups. It is called often, and not at all for a short launch.
    fn progress(&self, _done: u64, _total: u64) {}

    /// One group has run for this long, and is now in the loop at this place. It is called once at most.
    fn group_is_slow(&self, _time: Duration, _place: Location) {}

    /// Lets others have the device for a moment, because the launch waits on global memory.
    fn let_others_run(&self, _wait: Wait) -> Outside {
        Outside::Nobody
    }

    /// The host's call that launched the kernel, with its callers.
    fn launch_call(&self) -> Vec<Location> {
        Vec::new()
    }

    fn observe(&self, _observation: Observation) {}

    /// It is asked often.
    fn debugger(&self) -> Debugger {
        Debugger::Absent
    }

    /// Takes an error in place of [`Host::report`] while a debugger has the launch, and tells whether that stops.
    fn stops_at(&self, _finding: &Finding) -> bool {
        false
    }
}

/// What a debugger wants of a launch that runs at full speed.
#[derive(Clone, Copy, PartialEq)]
pub enum Debugger {
    Absent,
    /// To take over if there is a new error.
    Watches,
    TakesOver,
}

/// How a launch stands while it waits on global memory.
#[derive(Clone, Copy)]
pub struct Wait {
    /// Whether it is sure to get no further by itself.
    pub is_stalled: bool,
    /// Whether it has written anything since it last waited.
    pub has_written: bool,
    pub uses_host_memory: bool,
}

/// Whether anything outside a launch writes to the memory that it waits on.
#[derive(Clone, Copy, PartialEq)]
pub enum Outside {
    MayHaveWritten,
    MayWriteLater,
    Nobody,
}

/// Bytes of a storage that one access in the source touched.
pub struct Footprint {
    pub storage: Arc<Storage>,
    pub writes: bool,
    pub is_atomic: bool,
    /// Sorted and apart.
    pub ranges: Vec<Range<u64>>,
    /// [`Kernel::site_location`] knows where it is.
    pub site: u32,
}

pub struct Outcome {
    pub footprints: Vec<Footprint>,
    /// If the launch has been undone for a debugger to take over: the place in the schedule that it had got to.
    pub handover: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("its variables take {0} bytes in each work-item, and the limit is {LARGEST_PRIVATE_MEMORY}")]
    TooMuchPrivateMemory(u64),
    #[error("it has too many work-groups for the race detector to tell apart; split it into smaller launches")]
    TooManyGroups,
    #[error("there is not enough memory")]
    OutOfMemory(#[from] OutOfMemory),
}

impl Kernel {
    /// Whether the engine can run it over this range.
    pub fn check(&self, geometry: &Geometry) -> Result<(), LaunchError> {
        Plan::record_layout(geometry, self.code()).map(drop)
    }
}

impl Launch {
    /// Runs the constructors of the program's variables, unless that has been done.
    pub fn construct_variables(&self, host: &dyn Host) -> Result<(), LaunchError> {
        for kernel in self.kernel.program.take_initialisers() {
            let geometry = Geometry { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
            let launch = Self { kernel, geometry, arguments: Vec::new(), objects: Vec::new(), ..*self };
            if launch.run(host)?.handover.is_some() {
                launch.debug(host, |_| {})?;
            }
        }
        Ok(())
    }

    pub fn run(&self, host: &dyn Host) -> Result<Outcome, LaunchError> {
        let plan = match self.settings.interest {
            Some(_) => Plan::new(self, &self.kernel.program.plain, self.kernel.observed_code()),
            None => Plan::new(self, self.kernel.module(), self.kernel.code()),
        }?;
        let mut habits = lock(self.kernel.habits()).clone();
        let is_live = self.uses_live_memory();
        habits.groups_communicate |= is_live;
        habits.updates_anything |= is_live;
        let ledger = Ledger::new(&plan, host);
        let mut restarts = 0;
        loop {
            let threads = if habits.groups_communicate { 1 } else { self.threads_for(habits.time_per_item) };
            let (attempt, started) = (Attempt::new(&plan, host, &habits, threads > 1), Instant::now());
            attempt.was_interrupted.store(is_live, Ordering::Relaxed);
            let (logs, touched): (Vec<UndoLog>, Vec<Touched>) =
                run_attempt(&attempt, &ledger, threads).into_iter().unzip();
            match attempt.stopped_by() {
                Some(Stop::GroupsCommunicate) => habits.groups_communicate = true,
                Some(Stop::ReadsUnrecorded(address)) => {
                    restarts += 1;
                    let parameter = address.and_then(|address| plan.parameter_at(address));
                    habits.updated.extend(parameter);
                    habits.updates_anything |= parameter.is_none() || restarts == MOST_RESTARTS;
                }
                Some(Stop::Handover(position)) => return Ok(hand_over(&logs, position)),
                Some(Stop::Abandoned) | None => {
                    habits.time_per_item =
                        Some(started.elapsed().as_secs_f64() * threads as f64 / self.geometry.items() as f64);
                    *lock(self.kernel.habits()) = habits;
                    return Ok(self.report(&attempt, &ledger, &logs, touched));
                }
            }
            logs.iter().for_each(UndoLog::restore);
            ledger.start_over();
        }
    }

    /// Tells what the last attempt has found, unless a debugger wants to stop at it.
    fn report(&self, attempt: &Attempt, ledger: &Ledger, logs: &[UndoLog], touched: Vec<Touched>) -> Outcome {
        let (faults, announced) = ledger.close();
        if attempt.can_hand_over() && explain::has_new_error(attempt, &faults) {
            return hand_over(logs, 0);
        }
        if let Some(interest) = self.settings.interest.filter(|_| !self.kernel.signature().is_initialiser) {
            let observed = std::mem::take(&mut *attempt.observed());
            attempt.host.observe(explain::observations::describe(attempt.plan, interest, observed));
        }
        explain::report(attempt, &faults, &announced, Some(logs));
        self.conclude(attempt, &faults, logs, touched)
    }

    /// Undoing it would undo what the host has written nearby, so it has one attempt only.
    pub fn uses_live_memory(&self) -> bool {
        self.objects.iter().filter_map(|object| object.storage.as_ref()).any(|storage| storage.is_live())
    }

    pub(crate) fn conclude(
        &self,
        attempt: &Attempt,
        faults: &Faults,
        logs: &[UndoLog],
        touched: Vec<Touched>,
    ) -> Outcome {
        logs.iter().for_each(UndoLog::settle);
        attempt.heap().commit();
        // What the launch failed to write must not be reported again when a later one reads it.
        if faults.0.iter().any(|fault| fault.detail.skips_work()) {
            self.define_outputs();
        }
        Outcome { footprints: Touched::footprints(touched, attempt), handover: None }
    }

    fn threads_for(&self, time_per_item: Option<f64>) -> usize {
        let worthwhile = |time: f64| (time * self.geometry.items() as f64 / WORK_FOR_A_THREAD.as_secs_f64()) as u64;
        let most = self.geometry.groups().min(time_per_item.map_or(u64::MAX, worthwhile));
        (self.settings.threads as u64).min(most).max(1) as usize
    }

    fn define_outputs(&self) {
        for object in self.objects.iter().filter(|object| object.writable) {
            object.storage.iter().for_each(|storage| storage.define(object.offset, object.size));
        }
    }
}

fn hand_over(logs: &[UndoLog], position: u64) -> Outcome {
    logs.iter().for_each(UndoLog::restore);
    Outcome { footprints: Vec::new(), handover: Some(position) }
}

/// Gives what each worker wrote and touched.
fn run_attempt(attempt: &Attempt, ledger: &Ledger, threads: usize) -> Vec<(UndoLog, Touched)> {
    let (groups, next) = (attempt.plan.schedule.groups, AtomicU64::new(0));
    // Large enough that workers seldom meet, and small enough that they finish together.
    let batch = if threads == 1 { groups } else { (groups / (threads as u64 * 16)).clamp(1, 256) };
    let work = || {
        let mut worker = Worker::new(attempt);
        while !attempt.is_stopped() {
            let first = next.fetch_add(batch, Ordering::Relaxed);
            if first >= groups {
                break;
            }
            let positions = first..groups.min(first + batch);
            worker.run(positions.clone(), &mut |worker, resident| ledger.tick(first, worker, resident));
            ledger.commit(positions, &mut worker);
        }
        attempt.observed().absorb(worker.observed);
        (worker.undo, worker.touched)
    };
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().name("gridstep-worker".into()).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let own = work();
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.chain([own]).collect()
    })
}
