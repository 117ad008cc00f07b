//! Work-items meet at every barrier if, at each junction, those that have come there together choose alike.

use super::{Case, Concern, FIRST_TRY, Progress, Prover};
use crate::solver::Answer;
use crate::terms::{Rewriter, Spread, Term, Twin};
use crate::trace::Junction;
use gridstep_ir::Dialect;
use gridstep_report::Kind;
use std::ops::ControlFlow::Continue;

impl Prover<'_> {
    pub(super) fn check_divergence(&mut self) -> Progress {
        for (index, junction) in self.trace.junctions.iter().enumerate() {
            let mut twin = Rewriter::for_twin(Twin { team: junction.team, is_in_step: true });
            let Some((together, is_absent)) = self.disagreement(junction, &mut twin) else { continue };
            let mut formula = self.terms.all([together, is_absent]);
            if let (Some(count), Spread::Group) = (junction.count, junction.team)
                && self.solver.solve(&mut self.terms, formula, &[], FIRST_TRY) == Answer::Impossible
            {
                self.terms.widen_spread(count, Spread::Group);
                continue;
            }
            // In CUDA, nobody waits for a thread that goes on to its end.
            if self.task.module.dialect() == Dialect::Cuda {
                let later = self.trace.junctions[index + 1..].iter();
                let later: Vec<Term> = later.map(|other| self.terms.all([other.at.guard, other.condition])).collect();
                let (meets_again, is_here) = (self.terms.any(later), junction.condition);
                let waits = self.terms.any([meets_again, is_here]);
                let waits = twin.rewrite(&mut self.terms, waits);
                formula = self.terms.all([formula, waits]);
            }
            let concern = Concern::Fault { kind: Kind::BarrierDivergence, object: None };
            self.submit(Case { formula, concern, locs: vec![junction.at.loc] })?;
        }
        Continue(())
    }

    /// That the work-item takes the junction and expects its twin, and that the twin does otherwise.
    fn disagreement(&mut self, junction: &Junction, twin: &mut Rewriter) -> Option<(Term, Term)> {
        let (&Junction { at, condition, team, mask, .. }, ids) = (junction, &self.trace.ids);
        let others = twin.each(&mut self.terms, &junction.operands);
        let agrees = [twin.rewrite(&mut self.terms, condition), self.terms.all_equal(&junction.operands, &others)];
        let agrees = self.terms.all(agrees);
        if self.terms.but_not(condition, agrees) == Term::FALSE {
            return None;
        }
        let own = self.reaches(at, &[&[condition], &junction.operands[..]].concat());
        let [other, sub_group, lane] = [own, ids.sub_group, ids.lane].map(|term| twin.rewrite(&mut self.terms, term));
        let mut together = vec![own, other, condition];
        together.extend((team == Spread::SubGroup).then(|| self.terms.equal(ids.sub_group, sub_group)));
        together.extend(mask.map(|mask| self.terms.has_bit(mask, lane)));
        Some((self.terms.all(together), self.terms.not(agrees)))
    }
}
