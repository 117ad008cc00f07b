//! Runs groups, wave by wave.
//!
//! A [`Worker`] takes groups in turn. A [`Group`] visits its waves between barriers. A wave runs one *split* of its
//! lanes at a time, and a [`Cursor`] carries out that split's steps.

mod actions;
mod atomics;
mod barriers;
mod bounds;
mod bulk;
mod checks;
mod collectives;
mod control;
mod copies;
mod footprints;
mod gather;
mod group;
mod heap;
mod images;
mod loads;
mod locate;
mod log;
mod meetings;
mod observe;
mod pixels;
mod print;
mod races;
mod refusals;
mod schedule;
mod stall;
mod stepping;
mod stores;
mod target;
mod track;
mod wave;

pub(crate) use footprints::Touched;
pub(crate) use group::Group;
pub(crate) use log::Probe;
pub(crate) use observe::{Observed, Written};
pub(crate) use stepping::{Event, Machine, Progress, Reader, Snapshot, Spot, Touch, Verdict, Visit};

use crate::fault::{Faults, Hang};
use crate::lanes::{Mask, Registers, Spread};
use crate::launch::{Attempt, Plan, Region};
use crate::memory::{Origins, Provenance, UndoLog};
use crate::race::{Handoffs, Suspect};
use group::GroupState;
use std::time::Duration;
use target::Target;
use wave::{Frame, Wave, WaveState};

/// One thread's part in an attempt.
pub(crate) struct Worker<'w> {
    pub attempt: &'w Attempt<'w>,
    pub undo: UndoLog,
    pub touched: Touched,
    pub observed: Observed,
    /// These three are since the ledger last took them.
    pub printed: Vec<u8>,
    pub faults: Faults,
    pub finished_groups: u64,
    pub last_tick: Duration,
    pub overrun: Option<Hang>,
    /// What a replay is looking for.
    pub probes: Vec<Probe>,
    regions: Vec<&'w Region>,
    /// For each site, what it reached last time.
    targets: Vec<(Provenance, Target<'w>)>,
    /// Room for the offsets of an access.
    spread: Option<Box<Spread>>,
    origins: Origins,
    handoffs: Handoffs,
    suspects: Vec<Suspect>,
    /// The lanes that the last tracked access stood for, if they were not all recorded.
    represented: Mask,
    /// Counts writes to global memory.
    changes: u64,
    spare_groups: Vec<Group>,
    #[expect(clippy::vec_box, reason = "a wave moves in and out of its seat at every barrier")]
    spare_waves: Vec<Box<Wave>>,
}

/// Everything that the steps of the running split can touch.
struct Cursor<'a, 'w> {
    plan: &'w Plan<'w>,
    worker: &'a mut Worker<'w>,
    group: &'a mut GroupState,
    wave: &'a mut WaveState,
    regs: &'a mut Registers,
    callers: &'a [Frame],
    frame: Frame,
}

impl<'w> Worker<'w> {
    pub fn new(attempt: &'w Attempt<'w>) -> Self {
        Self {
            attempt,
            undo: UndoLog::default(),
            touched: Touched::new(attempt.plan.launch),
            observed: Observed::new(attempt.plan.code),
            printed: Vec::new(),
            faults: Faults::default(),
            finished_groups: 0,
            last_tick: Duration::ZERO,
            overrun: None,
            probes: Vec::new(),
            regions: Vec::new(),
            targets: vec![(Provenance::NULL, Target::NOWHERE); attempt.plan.code.tables.sites.len()],
            spread: None,
            origins: Origins::default(),
            handoffs: Handoffs::default(),
            suspects: Vec::new(),
            represented: 0,
            changes: 0,
            spare_groups: Vec::new(),
            spare_waves: Vec::new(),
        }
    }
}
