//! A work-group: its local memory, and its waves as they take turns.

use super::Worker;
use super::copies::Copies;
use super::log::FaultLog;
use super::stall::Orbit;
use super::wave::Wave;
use crate::lanes::LANES;
use crate::launch::Plan;
use crate::memory::Scratch;
use crate::race::{LocalShadow, Order};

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

    pub(super) fn running_mut(&mut self) -> impl Iterator<Item = &mut Wave> {
        self.waves.iter_mut().filter_map(|seat| if let Seat::Running(wave) = seat { Some(&mut **wave) } else { None })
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
                is_resting |= !wave.resting.is_empty();
                is_waiting |= !wave.waiting.is_empty();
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
}
