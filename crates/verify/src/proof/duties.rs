//! The faults of one work-item alone: assertions, bounds and divisors.

use super::{Case, Concern, Progress, Prover};
use crate::terms::Role;
use crate::trace::Duty;
use gridstep_report::Kind;

impl Prover<'_> {
    pub(super) fn check_duties(&mut self) -> Progress {
        let trace = self.trace;
        let faults = trace.duties.iter().map(|&Duty { at, kind, object }| (at, Concern::Fault { kind, object }));
        let obstacles = trace.obstacles.iter().map(|(at, what)| (*at, Concern::Obstacle(what.clone())));
        faults.chain(obstacles).try_for_each(|(at, concern)| {
            let formula = self.reaches(at, &[]);
            self.submit(Case { formula, concern, locs: vec![at.loc] })
        })
    }

    /// Whether a proof may list it as an assumption.
    pub(super) fn may_be_assumed(&self, case: &Case) -> bool {
        match case.kind() {
            Kind::OutOfBounds | Kind::NullPointer => !self.task.proves_bounds,
            kind => kind == Kind::DivisionByZero,
        }
    }

    /// The preconditions, which are part of every case, do not count.
    pub(super) fn depends_on_input(&mut self, case: &Case) -> bool {
        let required = self.terms.all(self.trace.required.iter().copied());
        let (common, mut own) = (self.terms.conjuncts(required), self.terms.conjuncts(case.formula));
        own.retain(|part| !common.contains(part));
        self.terms.depend_on(&own, |role| matches!(role, Role::Argument | Role::Content { .. } | Role::Opaque))
    }
}
