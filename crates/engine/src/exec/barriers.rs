//! The barriers and collectives of a whole group.

use super::Worker;
use super::collectives::{self, Offer};
use super::group::{Group, Seat};
use super::log::Items;
use super::wave::{self, Arrival};
use crate::fault::{Absence, Detail, Divergence};
use crate::lanes::{self, LANES};
use crate::launch::Plan;
use gridstep_ir::{Reach, Spaces, Team};

impl Group {
    /// Lets every waiting work-item go on, even if they have not all come to the same barrier.
    pub(super) fn pass_barrier(&mut self, worker: &mut Worker) {
        let plan = worker.attempt.plan;
        let arrivals = || self.running().flat_map(|wave| &wave.arrivals);
        let Some(&Arrival { token, meeting, .. }) = arrivals().next() else { return };
        let together = arrivals().filter(|arrival| arrival.token == token).map(|arrival| arrival.mask.count_ones());
        let (has_diverged, mut spaces) = (together.sum::<u32>() != self.expected(plan), meeting.spaces);
        if has_diverged {
            self.report_divergence(worker);
            spaces = Spaces::all(Reach::Device);
        }
        if has_diverged || meeting.collective.is_some() {
            self.combine_offers(worker, has_diverged);
        }
        let state = &mut self.state;
        state.order.barrier(spaces, &mut worker.handoffs);
        state.last_barrier = if meeting.collective.is_none() { state.order.time } else { state.last_barrier };
        state.log.pass_barrier();
        if spaces.local {
            state.shadow.settle(state.copies.are_in_flight());
        }
        for seat in &mut self.waves {
            if let Seat::Running(wave) = seat {
                wave.pass_barrier(plan.code);
            }
        }
    }

    /// The number of work-items that a barrier waits for.
    fn expected(&self, plan: &Plan) -> u32 {
        match plan.waits_for_exited {
            true => plan.shapes[self.state.shape].size,
            false => self.running().map(|wave| wave.state.alive.count_ones()).sum(),
        }
    }

    fn combine_offers(&mut self, worker: &mut Worker, has_diverged: bool) {
        let mut offers = vec![Offer::default(); self.waves.len() * LANES];
        let mut teams: Vec<(&Arrival, Vec<usize>)> = Vec::new();
        for wave in self.running().filter(|wave| !wave.state.offers.is_empty()) {
            let first = wave.state.first_item as usize;
            offers[first..][..LANES].copy_from_slice(&wave.state.offers);
            for arrival in &wave.arrivals {
                let members = lanes::each(arrival.mask).map(|lane| first + lane);
                match teams.iter_mut().find(|(known, _)| known.token == arrival.token) {
                    Some((_, known)) => known.extend(members),
                    None => teams.push((arrival, members.collect())),
                }
            }
        }
        for (arrival, mut members) in teams {
            let Some(collective) = arrival.meeting.collective else { continue };
            members.sort_unstable();
            let absent = collectives::absent_origin(worker, arrival.trail[0], has_diverged);
            collectives::combine((collective, arrival.ty), &mut offers, &members, absent);
        }
        for (seat, results) in self.waves.iter_mut().zip(offers.chunks(LANES)) {
            if let Seat::Running(wave) = seat {
                wave.state.offers = results.to_vec();
            }
        }
    }

    /// Blames the barrier that comes first in the code, since the work-items that wait further on have passed it by.
    #[cold]
    fn report_divergence(&mut self, worker: &mut Worker) {
        let plan = worker.attempt.plan;
        let mut arrivals = Vec::new();
        for wave in self.running() {
            for arrival in &wave.arrivals {
                let place =
                    wave.waiting.iter().find(|split| split.mask & arrival.mask != 0).map(|split| &split.stack[..]);
                arrivals.push((wave.state.first_item, arrival, place.unwrap_or_default()));
            }
        }
        let Some(&(_, blamed, _)) = arrivals.iter().min_by(|(.., a), (.., b)| wave::compare(a, b)) else { return };
        let (mut met, mut present, mut other) = (Vec::new(), Items::default(), None);
        for (first_item, arrival, _) in arrivals {
            if arrival.token == blamed.token {
                met.push((first_item, arrival.mask));
                present.add(first_item, arrival.mask);
            } else {
                other.get_or_insert((first_item + lanes::first(arrival.mask) as u32, &arrival.trail));
            }
        }
        let size = plan.shapes[self.state.shape].size;
        let (absent, reason) = match other {
            Some((item, trail)) => (item, Absence::WaitsAt(trail.clone())),
            None => ((0..size).find(|&item| !present.contains(item)).unwrap_or(size), Absence::Finished),
        };
        let (arrived, expected, trail) = (present.len(), self.expected(plan).into(), blamed.trail.clone());
        let detail = Detail::Divergence(Divergence { arrived, expected, team: Team::Group, absent, reason });
        self.state.log.diverge(plan, self.state.position, &met, &trail, &detail);
    }
}
