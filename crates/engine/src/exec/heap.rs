//! `malloc` and `free`, one lane after another.

use super::Cursor;
use super::target::Target;
use crate::code::Other;
use crate::explain;
use crate::fault::{Detail, Purpose};
use crate::lanes::{self, LANES, Mask};
use crate::launch::Stop;
use crate::memory::Provenance;
use gridstep_report::Location;

impl Cursor<'_, '_> {
    /// The lanes that take part, and the place of the call.
    fn enter_heap(&mut self, step: &Other) -> (Mask, Location) {
        let undefined = self.regs.undefined(step.args[0]);
        self.require_defined(step.args[0], undefined, step.loc, Purpose::Address);
        if self.worker.attempt.is_parallel {
            self.halt(Stop::GroupsCommunicate);
        }
        let trail = super::wave::trail(self.plan.code, step.loc, self.callers);
        (self.regs.mask & !undefined, explain::leading_location(&self.plan.module.debug, &trail))
    }

    pub(super) fn allocate(&mut self, step: &Other) {
        let ((mask, at), mut addresses) = (self.enter_heap(step), [0; LANES]);
        lanes::each(mask)
            .for_each(|lane| addresses[lane] = self.worker.attempt.allocate(self.regs.get(step.args[0], lane), &at));
        step.results.iter().for_each(|&result| self.regs.set_each(result, |_, lane| addresses[lane]));
    }

    pub(super) fn free(&mut self, step: &Other) {
        let (mask, at) = self.enter_heap(step);
        for lane in lanes::each(mask & !self.regs.lanes_equal_to(step.args[0], 0)) {
            let address = self.regs.get(step.args[0], lane);
            let outcome = self.worker.attempt.heap().free(address, &at);
            if let Err(problem) = outcome {
                self.fault(step.loc, 1 << lane, Detail::Free(problem, address));
            }
        }
        self.worker.forget_targets();
    }
}

impl super::Worker<'_> {
    pub(super) fn forget_targets(&mut self) {
        self.targets.fill((Provenance::NULL, Target::NOWHERE));
    }
}
