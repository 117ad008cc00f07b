//! A work-group: its local memory, its waves and its barriers.

use super::Worker;
use super::collectives::{self, Offer};
use super::copies::Copies;
use super::log::FaultLog;
use super::stall::Orbit;
use super::wave::{Arrival, Wave};
use crate::fault::{Absence, Detail, Divergence};
use crate::lanes::{self, LANES};
use crate::launch::Plan;
use crate::memory::Scratch;
use crate::race::{LocalShadow, Order};
use gridstep_ir::{Reach, Spaces, Team};

#[derive(Clone)]
pub(crate) struct Group {
    pub state: GroupState,
    pub(super) waves: Vec<Seat>,
    pub(super) orbit: Orbit,
}

/// A wave takes memory only while it runs, so a kernel without barriers reuses one that is in the cache.
#[derive(Clone)]
pub(super) enum Seat {
    Unstarted,
    Running(Box<Wave>),
    Finished,
}

/// The part of a group that steps use.
#[derive(Clone)]
pub(crate) struct GroupState {
    /// In the schedule.
    pub(super) position: u64,
    pub(super) id: [u64; 3],
    /// An index into the plan's.
    pub(super) shape: usize,
    /// Whether its plain accesses are checked for races.
    pub(super) is_sampled: bool,
    pub(super) local: Scratch<1>,
    pub(super) shadow: LocalShadow,
    pub(super) order: Order,
    /// The time of the last barrier, whatever it fenced.
    pub(super) last_barrier: u64,
    pub(super) copies: Copies,
    pub log: FaultLog,
    /// Counts reads of global memory.
    pub(super) reads: u64,
    /// Whether it has read through an atomic or volatile access in this turn.
    pub(super) has_polled: bool,
}

impl Group {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut local = Scratch::default();
        local.reserve(plan.local_size);
        let (order, copies, log) = Default::default();
        let shadow = LocalShadow::new(plan.local_size);
        let state = GroupState {
            position: 0,
            id: [0; 3],
            shape: 0,
            is_sampled: true,
            local,
            shadow,
            order,
            last_barrier: 0,
            copies,
            log,
            reads: 0,
            has_polled: false,
        };
        Self { state, waves: Vec::new(), orbit: Orbit::default() }
    }

    pub(super) fn start(&mut self, plan: &Plan, position: u64) {
        let state = &mut self.state;
        (state.position, state.id) = (position, plan.schedule.group_id(position));
        (state.shape, state.is_sampled) = (plan.shape_of(state.id), plan.launch.samples(state.id));
        (state.order, state.last_barrier) = (Order::new(position, plan.layout, plan.sub_group_size as u32), 0);
        (state.copies, state.log, self.orbit) = Default::default();
        if plan.local_size != 0 {
            state.local.reset(0..plan.local_size as usize / 4, u32::MAX);
            state.local.forget_pointers();
            state.shadow.settle(false);
        }
        self.waves.clear();
        self.waves.resize_with(plan.shapes[state.shape].local_ids.len(), || Seat::Unstarted);
    }

    /// In the schedule.
    pub fn position(&self) -> u64 {
        self.state.position
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Wave> {
        self.waves.iter().filter_map(|seat| if let Seat::Running(wave) = seat { Some(&**wave) } else { None })
    }

    /// Takes a wave out of its seat, starting it if need be. None if it has finished.
    #[inline(always)]
    pub(super) fn take_wave(&mut self, worker: &mut Worker, index: usize) -> Option<Box<Wave>> {
        match std::mem::replace(&mut self.waves[index], Seat::Finished) {
            Seat::Finished => None,
            Seat::Running(wave) => Some(wave),
            Seat::Unstarted => {
                let mut wave = worker.spare_waves.pop().unwrap_or_default();
                let plan = worker.attempt.plan;
                wave.start(plan, (index * LANES) as u32, plan.shapes[self.state.shape].size);
                Some(wave)
            }
        }
    }

    /// Runs until the group has finished, which it tells, or a wave has used up its turn.
    pub(super) fn take_turn(&mut self, worker: &mut Worker) -> bool {
        let plan = worker.attempt.plan;
        self.state.has_polled = false;
        loop {
            let (count, mut is_resting, mut is_waiting) = (self.waves.len(), false, false);
            for index in (0..count).map(|index| if plan.schedule.reverses_waves { count - 1 - index } else { index }) {
                let Some(mut wave) = self.take_wave(worker, index) else { continue };
                wave.wake(plan.code);
                wave.run(worker, &mut self.state);
                (is_resting, is_waiting) =
                    (is_resting || !wave.resting.is_empty(), is_waiting || !wave.waiting.is_empty());
                if wave.state.alive == 0 {
                    worker.spare_waves.push(wave)
                } else {
                    self.waves[index] = Seat::Running(wave)
                }
            }
            if is_resting || worker.attempt.is_stopped() {
                return false;
            }
            if !is_waiting {
                self.state.check_copies_were_shared(worker);
                return true;
            }
            self.pass_barrier(worker);
        }
    }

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
        let Some(&(_, blamed, _)) = arrivals.iter().min_by(|a, b| super::wave::compare(a.2, b.2)) else { return };
        let (met, others): (Vec<_>, Vec<_>) =
            arrivals.iter().partition(|(_, arrival, _)| arrival.token == blamed.token);
        let met: Vec<_> = met.into_iter().map(|&(first, arrival, _)| (first, arrival.mask)).collect();
        let has_met = |item: u32| {
            met.iter()
                .any(|&(first, mask)| (item.wrapping_sub(first) as usize) < LANES && mask >> (item - first) & 1 != 0)
        };
        let (absent, reason) = match others.first() {
            Some(&&(first, other, _)) => {
                (first + lanes::first(other.mask) as u32, Absence::WaitsAt(other.trail.clone()))
            }
            None => ((0..).find(|&item| !has_met(item)).unwrap_or(0), Absence::Finished),
        };
        let arrived = met.iter().map(|(_, mask)| u64::from(mask.count_ones())).sum();
        let (detail, trail) = (
            Detail::Divergence(Divergence {
                arrived,
                expected: self.expected(plan).into(),
                team: Team::Group,
                absent,
                reason,
            }),
            blamed.trail.clone(),
        );
        self.state.log.diverge(plan, self.state.position, &met, &trail, &detail);
    }
}
