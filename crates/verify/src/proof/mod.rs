//! Puts each way in which a kernel could go wrong to the solver, as a [`Case`].

mod divergence;
mod doubts;
mod duties;
mod facts;
mod leads;
mod preconditions;
mod races;
mod search;
mod summary;
mod tickets;

use crate::solver::{Answer, Solver, Z3, has_products};
use crate::terms::{Spread, Term, Terms};
use crate::trace::Trace;
use crate::walk::{Ground, Halt, walk};
use crate::witness::Bench;
use crate::{Task, Verdict};
use doubts::{Doubt, Reason};
use gridstep_ir::Loc;
use gridstep_report::Kind;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

/// What each encoding gets at first. Cases that need more wait until all others have been seen.
const FIRST_TRY: Duration = Duration::from_millis(1500);
/// Most cases are easy, and cost less to rule out together.
const BATCH: usize = 12;
/// After so many, it stops looking for a counterexample.
const MOST_DOUBTS: usize = 4;

/// Goes on unless there is a verdict.
type Progress = ControlFlow<Verdict>;

#[derive(Clone, PartialEq)]
enum Concern {
    /// Between the work-item's access and its twin's, which lie in one team of this kind and no narrower.
    Race {
        accesses: [usize; 2],
        team: Spread,
    },
    Fault {
        kind: Kind,
        object: Option<usize>,
    },
    Obstacle(String),
}

/// The kernel is not proved while the formula may hold.
#[derive(Clone)]
struct Case {
    formula: Term,
    concern: Concern,
    locs: Vec<Loc>,
}

struct Prover<'a> {
    task: Task<'a>,
    terms: Terms,
    trace: &'a Trace,
    solver: Solver<'a>,
    bench: Bench<'a>,
    progress: &'a (dyn Fn(&str) + Sync),
    /// For each guess that has been tested, whether it holds.
    guesses: Vec<Option<bool>>,
    batch: Vec<Case>,
    postponed: Vec<Case>,
    doubts: Vec<Doubt>,
    /// The bounds and divisors that are left to the user, with their objects.
    assumed: BTreeSet<(Kind, Option<usize>, Loc)>,
}

impl Case {
    fn kind(&self) -> Kind {
        match self.concern {
            Concern::Race { .. } => Kind::DataRace,
            Concern::Fault { kind, .. } => kind,
            Concern::Obstacle(_) => Kind::Unsupported,
        }
    }
}

pub fn decide(z3: &mut Z3, task: Task, progress: &(dyn Fn(&str) + Sync)) -> Verdict {
    let Task { module, setting, strict_races, time_limit, .. } = task;
    let optimised = gridstep_ir::passes::optimised_for(module, module.kernels[setting.kernel].function);
    let (task, deadline) = (Task { module: &optimised, ..task }, Instant::now() + time_limit);
    // Loops unroll and products turn linear where a precondition fixes an argument, so it then walks a second time.
    let mut ranges = FxHashMap::default();
    loop {
        progress("reading");
        let ground = Ground { module: &optimised, setting, strict_races, deadline, ranges: &ranges };
        let (terms, trace, halt) = match walk(ground) {
            Ok((terms, trace)) => (terms, trace, None),
            Err(halt) => (Terms::default(), Trace::default(), Some(halt)),
        };
        let mut prover = Prover {
            task,
            terms,
            trace: &trace,
            solver: Solver::new(z3, deadline),
            bench: Bench::new(module, task, deadline),
            progress,
            guesses: vec![None; trace.guesses.len()],
            batch: Vec::new(),
            postponed: Vec::new(),
            doubts: Vec::new(),
            assumed: BTreeSet::new(),
        };
        if let Some(halt) = halt {
            return prover.give_up(halt);
        }
        if ranges.is_empty() {
            if let Break(verdict) = prover.check_preconditions() {
                return verdict;
            }
            ranges = prover.narrowed_ranges();
            if !ranges.is_empty() && prover.doubts.is_empty() {
                continue;
            }
        }
        return prover.check_all().break_value().unwrap_or_else(|| prover.conclude());
    }
}

impl Prover<'_> {
    fn check_all(&mut self) -> Progress {
        for (name, check) in [
            ("barriers", Self::check_divergence as fn(&mut Self) -> Progress),
            ("races", Self::check_races),
            ("assertions and bounds", Self::check_duties),
        ] {
            (self.progress)(name);
            check(self)?;
            self.flush()?;
        }
        // It is easier to find a small input than to rule out all.
        for case in self.postponed.clone().iter().take(MOST_DOUBTS) {
            self.search(case, FIRST_TRY / 4)?;
        }
        let mut limit = FIRST_TRY;
        while !self.postponed.is_empty() {
            (self.progress)("the harder cases");
            limit *= 4;
            std::mem::take(&mut self.postponed).into_iter().try_for_each(|case| self.examine(case, limit))?;
        }
        Continue(())
    }

    /// For work that may go on for long without a question to the solver.
    fn keep_time(&mut self) -> Progress {
        if self.solver.is_out_of_time() {
            self.flush()?;
            return Break(self.give_up(Halt::OutOfTime));
        }
        Continue(())
    }

    fn give_up(&mut self, halt: Halt) -> Verdict {
        let (concern, locs, reason) = match halt {
            Halt::OutOfTime => (Concern::Obstacle("this kernel".to_owned()), Vec::new(), Reason::OutOfTime),
            Halt::Unsupported(loc, what) => (Concern::Obstacle(what), vec![loc], Reason::NotCaught),
        };
        let case = self.postponed.first().cloned().unwrap_or(Case { formula: Term::TRUE, concern, locs });
        self.doubts.push(Doubt { case, reason });
        self.conclude()
    }

    fn conclude(&mut self) -> Verdict {
        if self.doubts.is_empty() {
            return Verdict::Proved(self.summarise());
        }
        let warnings = |prover: &Self| prover.doubts.iter().map(|doubt| prover.describe(doubt)).collect();
        self.try_blindly().break_value().unwrap_or_else(|| Verdict::Unknown(warnings(self)))
    }

    fn submit(&mut self, case: Case) -> Progress {
        if has_products(&self.terms, case.formula) {
            return self.examine(case, FIRST_TRY);
        }
        if case.formula != Term::FALSE && !self.is_settled(&case) {
            self.batch.push(case);
        }
        if self.batch.len() >= BATCH || self.solver.is_out_of_time() { self.flush() } else { Continue(()) }
    }

    fn flush(&mut self) -> Progress {
        let batch = std::mem::take(&mut self.batch);
        let any = self.terms.any(batch.iter().map(|case| case.formula));
        if batch.len() > 1 && self.solver.rules_out(&mut self.terms, any, FIRST_TRY / 3) {
            return Continue(());
        }
        batch.into_iter().try_for_each(|case| self.examine(case, FIRST_TRY))
    }

    /// Whether the same lines are already in doubt, or assumed to be right.
    fn is_settled(&self, case: &Case) -> bool {
        let is_assumed = matches!(case.concern, Concern::Fault { kind, object } if self.assumed.contains(&(kind, object, case.locs[0])));
        is_assumed || self.doubts.iter().any(|doubt| (doubt.case.kind(), &doubt.case.locs) == (case.kind(), &case.locs))
    }

    fn examine(&mut self, mut case: Case, limit: Duration) -> Progress {
        if self.is_settled(&case) {
            return Continue(());
        }
        let mut answer = self.solver.solve(&mut self.terms, case.formula, &[], limit);
        if answer != Answer::Impossible && limit == FIRST_TRY && self.refine(&mut case) {
            answer = self.solver.solve(&mut self.terms, case.formula, &[], limit);
        }
        let is_optional = self.may_be_assumed(&case);
        let reason = match answer {
            Answer::Impossible => return Continue(()),
            _ if is_optional && self.depends_on_input(&case) => Reason::NotCaught,
            Answer::Possible(_) => self.search(&case, limit)?,
            Answer::Undecided if self.solver.is_out_of_time() || limit > self.task.time_limit || is_optional => {
                Reason::OutOfTime
            }
            Answer::Undecided => {
                if limit == FIRST_TRY && self.postponed.is_empty() {
                    self.try_blindly()?;
                }
                self.postponed.push(case);
                return Continue(());
            }
        };
        match case.concern {
            Concern::Fault { kind, object } if is_optional && !self.solver.is_out_of_time() => {
                self.assumed.insert((kind, object, case.locs[0]));
            }
            _ => self.doubts.push(Doubt { case, reason }),
        }
        let is_hopeless = self.doubts.len() >= MOST_DOUBTS || (self.solver.is_out_of_time() && !self.doubts.is_empty());
        if is_hopeless { Break(self.conclude()) } else { Continue(()) }
    }
}
