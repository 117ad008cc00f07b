//! Runs likely inputs in the engine, since only a fault that it catches refutes a kernel.

mod filling;
mod input;
mod maker;
mod trial;

pub use input::{Input, Passed, Place};

use crate::Task;
use crate::trace::{Area, Piece, Trace};
use filling::Filling;
use gridstep_engine::{Kernel, Program};
use gridstep_ir::{BinaryOp, Claim, Hazard, Inst, Module, Op, Type};
use gridstep_report::{Finding, Kind, Location};
use maker::Maker;
use rustc_hash::FxHashSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};
use trial::Trial;

/// A run may take this long, plus the second for each work-item.
const RUN_TIME: Duration = Duration::from_secs(1);
const TIME_PER_ITEM: Duration = Duration::from_micros(5);
/// How many times over their first guess the buffers of unknown length are made, as long as accesses leave them.
const GROWTHS: [u64; 3] = [1, 16, 1024];

pub struct Counterexample {
    pub findings: Vec<Finding>,
    pub input: Input,
    /// Whether it also reaches outside buffers whose lengths had to be made up.
    pub overruns: bool,
}

/// What the solver has said of an input.
#[derive(Clone, Default)]
pub(crate) struct Lead {
    pub scalars: Vec<(Piece, u64)>,
    pub contents: Vec<Held>,
    /// Those that buffers should reach to.
    pub places: Vec<(Area, u64)>,
    /// For the integer arguments that it does not name.
    pub usual: Option<u64>,
}

/// A number that memory is to hold.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub area: Area,
    pub offset: u64,
    pub size: u32,
    pub bits: u64,
}

/// Races, divergence and failed assertions count wherever they are.
#[derive(Default)]
pub(crate) struct Quarry {
    pub also: Option<(Kind, Location)>,
}

pub(crate) struct Bench<'a> {
    /// As it was written.
    module: &'a Module,
    task: Task<'a>,
    deadline: Instant,
    tried: FxHashSet<u64>,
    /// The runs that did not end in time.
    pub hangs: usize,
}

impl Quarry {
    fn includes(&self, finding: &Finding) -> bool {
        let is_there = |(kind, place): &(Kind, Location)| {
            *kind == finding.kind
                && finding
                    .locations
                    .iter()
                    .any(|at| (&at.file, at.line, at.column) == (&place.file, place.line, place.column))
        };
        matches!(finding.kind, Kind::DataRace | Kind::BarrierDivergence | Kind::Assertion)
            || self.also.as_ref().is_some_and(is_there)
    }

    fn is_caught_in(&self, trial: &Trial) -> bool {
        trial.findings.iter().any(|finding| self.includes(finding))
    }

    /// Whether an access other than the one that is sought has left its buffer.
    fn overruns_elsewhere(&self, trial: &Trial) -> bool {
        trial.findings.iter().any(|finding| finding.kind == Kind::OutOfBounds && !self.includes(finding))
    }
}

/// An input that breaks a precondition refutes nothing. In this copy, that and nothing else draws a `nan` warning.
fn with_preconditions_checked(module: &Module) -> Module {
    let mut module = module.clone();
    for function in module.functions.values_mut() {
        for block in function.blocks.keys() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let insts = match inst.op {
                    Op::Warn(_) => Vec::new(),
                    Op::Claim(Claim::Requires | Claim::Assume) => {
                        let (always, fails) = (function.constant(Type::Bool, 1), function.new_value(Type::Bool));
                        let denial = Inst::new(Op::Binary(BinaryOp::Xor), &[inst.args[0], always], &[fails], inst.loc);
                        vec![denial, Inst::new(Op::Warn(Hazard::MadeNan), &[fails], &[], inst.loc)]
                    }
                    _ => vec![inst],
                };
                function.blocks[block].insts.extend(insts);
            }
        }
    }
    module
}

impl<'a> Bench<'a> {
    pub fn new(module: &'a Module, task: Task<'a>, deadline: Instant) -> Self {
        Self { module, task, deadline, tried: FxHashSet::default(), hangs: 0 }
    }

    /// A program's variables and findings last from launch to launch, so each run has one of its own.
    fn fresh_kernel(&self) -> Option<Kernel> {
        let program = Program::new(with_preconditions_checked(self.module), true).ok()?;
        program.kernels().find(|kernel| kernel.index() == self.task.setting.kernel)
    }

    fn run(&mut self, input: &Input) -> Option<Trial> {
        let items = self.task.setting.global.iter().fold(1u64, |items, &size| items.saturating_mul(size));
        let time = RUN_TIME + TIME_PER_ITEM.saturating_mul(items.try_into().unwrap_or(u32::MAX));
        // A run is worth making even when the solver has used up the time.
        let time = time.min(self.deadline.saturating_duration_since(Instant::now()).max(RUN_TIME));
        let trial = trial::run(self.fresh_kernel()?, self.task, input, time)?;
        self.hangs += usize::from(trial.has_hung);
        (!trial.has(Kind::Nan)).then_some(trial)
    }

    pub fn confirm(&mut self, trace: &Trace, lead: &Lead, quarry: &Quarry) -> Option<Counterexample> {
        let kernel = self.fresh_kernel()?;
        let maker = Maker { kernel: &kernel, setting: self.task.setting, trace, lead };
        Filling::ALL.into_iter().try_for_each(|filling| self.try_filling(&maker, filling, quarry)).break_value()?
    }

    /// Lets buffers grow while accesses leave them. It breaks off with what it finds, or else when a run hangs.
    fn try_filling(&mut self, maker: &Maker, filling: Filling, quarry: &Quarry) -> ControlFlow<Option<Counterexample>> {
        let mut found = None;
        for growth in GROWTHS {
            let Some(input) = maker.make(filling, growth) else { break };
            let Some(trial) = self.run_if_new(&input, quarry) else { break };
            let (overruns, has_hung) = (quarry.overruns_elsewhere(&trial), trial.has_hung);
            if quarry.is_caught_in(&trial) && !(overruns && found.is_some()) {
                found = Some(self.smallest_example(input, trial, quarry));
            }
            if has_hung {
                return Break(found);
            }
            if !overruns {
                break;
            }
        }
        if found.is_some() { Break(found) } else { Continue(()) }
    }

    fn run_if_new(&mut self, input: &Input, quarry: &Quarry) -> Option<Trial> {
        let is_new = self.tried.insert(input.fingerprint(quarry.also.as_ref().map(|(_, at)| (at.line, at.column))));
        let is_in_time = Instant::now() < self.deadline + RUN_TIME;
        if is_new && is_in_time { self.run(input) } else { None }
    }

    /// Cuts the buffers to what the trial has used, if that keeps the fault and brings no overrun.
    fn smallest_example(&mut self, mut input: Input, mut trial: Trial, quarry: &Quarry) -> Counterexample {
        let (overruns, smaller) = (quarry.overruns_elsewhere(&trial), input.cut_to(&trial.extents));
        if !trial.has_hung
            && let Some(rerun) = self.run(&smaller)
            && quarry.is_caught_in(&rerun)
            && (!rerun.has(Kind::OutOfBounds) || trial.has(Kind::OutOfBounds))
        {
            (input, trial) = (smaller, rerun);
        }
        let findings = trial.findings.into_iter().filter(|finding| quarry.includes(finding)).collect();
        Counterexample { findings, overruns: overruns && input.has_made_up_lengths(), input }
    }
}
