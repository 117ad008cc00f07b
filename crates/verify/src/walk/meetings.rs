//! Barriers and collectives.

use super::Walker;
use super::operations::{Form, range_of};
use super::state::{Datum, State, phase_index};
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::{Home, Junction};
use gridstep_ir::{Collective, Meeting, Team, Type};
use gridstep_report::Kind;

impl Walker<'_> {
    /// Gives it, for more to be filled in, unless nothing is being recorded.
    pub(super) fn add_junction(&mut self, condition: Term, team: Spread) -> Option<&mut Junction> {
        *if team == Spread::Group { &mut self.tally.group_meetings } else { &mut self.tally.sub_group_meetings } += 1;
        let at = self.is_recording().then(|| self.point(Term::TRUE))?;
        self.trace.junctions.push(Junction { at, condition, team, mask: None, operands: Vec::new(), count: None });
        self.trace.junctions.last_mut()
    }

    pub(super) fn meet(
        &mut self,
        meeting: Meeting,
        (args, types): (&[Datum], &[Type]),
        forms: &[Form],
        state: &mut State,
    ) -> Vec<Datum> {
        let mut operands: Vec<Term> = args.iter().zip(types).map(|(&arg, &ty)| self.number(arg, ty)).collect();
        let mask = (meeting.team == Team::Masked).then(|| self.partial_mask(operands.remove(0), state)).flatten();
        let team = if meeting.team == Team::Group { Spread::Group } else { Spread::SubGroup };
        let is_whole = mask.is_none() && meeting.team != Team::Active;
        if meeting.team != Team::Active
            && let Some(junction) = self.add_junction(state.guard, team)
        {
            (junction.mask, junction.operands) = (mask, Vec::from_iter(mask));
        }
        let spaces = [(Home::Local, meeting.spaces.local), (Home::Global, meeting.spaces.global)];
        for (home, _) in spaces.into_iter().filter(|&(_, is_ordered)| is_ordered) {
            let phase = &mut state.phases[phase_index(team, home)];
            *phase = self.terms.plus(*phase, is_whole.into());
            if team == Spread::Group {
                state.dirty.retain(|&(own, _)| own != home);
            } else {
                state.dirty.insert((home, None));
            }
        }
        let Some((collective, &form)) = meeting.collective.zip(forms.first()) else { return Vec::new() };
        let is_common = match collective {
            Collective::Reduce(_) | Collective::Shuffle | Collective::Ballot => is_whole,
            Collective::Scan(_) | Collective::ScanBefore(_) | Collective::Match => false,
        };
        let is_clustered = matches!(collective, Collective::Reduce(_)) && operands[1] != Term::ZERO;
        let range = match collective {
            Collective::Ballot | Collective::Match => Range::new(0, (1 << self.sub_group_size()) - 1),
            _ => range_of(form),
        };
        // What a shuffle gives depends on its source alone.
        let inputs =
            [self.turns(), Vec::from_iter((collective == Collective::Shuffle).then_some(operands[1]))].concat();
        let result = self.terms.unknown(
            Role::Opaque,
            if is_common && !is_clustered { team } else { Spread::Item },
            range,
            &inputs,
        );
        if (collective, team) == (Collective::Ballot, Spread::SubGroup) {
            let (has_own, votes) = (self.terms.has_bit(result, self.trace.ids.lane), self.terms.is_set(operands[0]));
            let abstains = self.terms.not(votes);
            let holds = self.terms.choose(has_own, votes, abstains);
            self.learn_that(state.guard, holds, Vec::from_iter(self.terms.symbol_of(result)));
        }
        vec![self.of_number(result, form.0)]
    }

    /// None if it names every lane. A lane must name itself.
    fn partial_mask(&mut self, mask: Term, state: &State) -> Option<Term> {
        let lanes = self.sub_group_size().min(self.ground.setting.local.iter().product::<u64>().into());
        let all = self.terms.modulo(mask, 1 << lanes);
        if self.terms.as_number(all) == Some((1 << lanes) - 1) {
            return None;
        }
        let mask = self.terms.modulo(mask, 1 << self.sub_group_size());
        let names_itself = self.terms.has_bit(mask, self.trace.ids.lane);
        self.demand(state.guard, names_itself, Kind::BarrierDivergence, None);
        Some(mask)
    }
}
