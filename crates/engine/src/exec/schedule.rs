//! Takes groups one at a time, and starts more only while those that run are waiting for something.

use super::Worker;
use super::group::Group;
use crate::fault::Hang;
use crate::lanes::LANES;
use crate::launch::{Outside, Stop, Wait};
use std::ops::Range;
use std::sync::atomic::Ordering;

/// The memory that groups may take while they wait for one another.
const MOST_RESIDENT_BYTES: u64 = 1 << 30;
/// Turns of polling after which others get to run, even though the poller's state has not repeated.
const MOST_POLLING_TURNS: u32 = 64;

pub(crate) type Tick<'a, 'w> = &'a mut dyn FnMut(&mut Worker<'w>, &[Group]);

/// How global memory stood when every resident group was last seen to have come full circle.
#[derive(Default)]
struct Lull {
    changes: Option<u64>,
    content: Option<u64>,
    polling_turns: u32,
    /// Its content just after others last had the device.
    on_resuming: Option<u64>,
}

impl<'w> Worker<'w> {
    /// Runs the groups at these places in the schedule, unless the attempt stops first.
    pub fn run(&mut self, mut positions: Range<u64>, tick: Tick<'_, 'w>) {
        let (mut resident, mut lull) = (Vec::<Group>::new(), Lull::default());
        while !self.attempt.is_stopped() {
            if resident.is_empty() && !self.admit(&mut resident, &mut positions, 1) {
                return;
            }
            let before = resident.len();
            let mut index = 0;
            while index < resident.len() && !self.attempt.is_stopped() {
                let group = &mut resident[index];
                if group.orbit.is_asleep(self.changes) {
                    index += 1;
                } else if group.take_turn(self) {
                    self.retire(resident.remove(index));
                } else {
                    group.follow_orbit(self);
                    index += 1;
                }
            }
            tick(self, &resident);
            if self.is_out_of_time
                && !(resident.is_empty() && positions.end == self.attempt.plan.schedule.groups && positions.is_empty())
            {
                self.abandon(&mut resident, Hang::Timeout);
            } else if resident.len() < before {
                lull = Lull::default();
            } else if !self.attempt.is_stopped() {
                self.relieve(&mut resident, &mut positions, &mut lull);
            }
        }
        resident.iter().for_each(|group| self.faults.absorb(group.state.log.faults()));
    }

    /// False if there was no group left, or no room for one.
    fn admit(&mut self, resident: &mut Vec<Group>, positions: &mut Range<u64>, count: usize) -> bool {
        let (plan, before) = (self.attempt.plan, resident.len());
        let room = || {
            let registers: usize = plan.code.routines.iter().map(|routine| routine.initial.len()).sum();
            let wave = (2 * plan.code.frames.size(0) + 8 * registers as u64) * LANES as u64 + 1024;
            (MOST_RESIDENT_BYTES / (wave * plan.local_ids.len() as u64 + 16 * plan.local_size)) as usize
        };
        for position in positions.take(if before == 0 { 1 } else { count.min(room().saturating_sub(before)) }) {
            let mut group = self.spare_groups.pop().unwrap_or_else(|| Group::new(plan));
            group.start(plan, position);
            resident.push(group);
        }
        resident.len() > before
    }

    fn retire(&mut self, group: Group) {
        self.faults.absorb(group.state.log.faults());
        self.finished_groups += 1;
        self.spare_groups.push(group);
        if self.attempt.is_parallel {
            self.handoffs.clear();
        }
    }

    /// After a turn in which no group finished, finds out whether they are stuck, and who could free them.
    fn relieve(&mut self, resident: &mut Vec<Group>, positions: &mut Range<u64>, lull: &mut Lull) {
        let is_hopeless = resident.iter().any(|group| group.orbit.is_closed_off());
        let is_stalled = is_hopeless || self.is_stalled(resident, lull);
        lull.polling_turns += u32::from(resident.iter().any(|group| group.state.has_polled));
        if !is_stalled && lull.polling_turns < MOST_POLLING_TURNS {
            return;
        }
        lull.polling_turns = 0;
        if self.attempt.is_parallel {
            return self.attempt.stop(Stop::GroupsCommunicate);
        }
        if is_hopeless {
            resident.sort_by_key(|group| !group.orbit.is_closed_off());
            return self.abandon(resident, Hang::Stalled { polled: None, unstarted: 0 });
        }
        // Once others have written, the launch cannot start over. So make sure now that it need not.
        if !self.attempt.records_all_reads {
            return self.attempt.stop(Stop::ReadsUnrecorded(None));
        }
        if self.admit(resident, positions, if is_stalled { resident.len().div_ceil(2) } else { 1 }) {
            return;
        }
        let outside = if self.attempt.is_replay { Outside::Nobody } else { self.let_others_run(is_stalled, lull) };
        match outside {
            Outside::Nobody if is_stalled => {
                let last_read = resident.iter().flat_map(|group| group.running()).find_map(|wave| wave.state.last_read);
                let (polled, unstarted) = (last_read.map(|(_, address)| address), positions.end - positions.start);
                self.abandon(resident, Hang::Stalled { polled, unstarted });
            }
            Outside::MayHaveWritten => {
                self.changes += 1;
                *lull = Lull { on_resuming: lull.on_resuming, ..Lull::default() };
                resident.iter_mut().for_each(|group| group.orbit.look_again());
            }
            Outside::MayWriteLater | Outside::Nobody => {}
        }
    }

    fn let_others_run(&mut self, is_stalled: bool, lull: &mut Lull) -> Outside {
        let has_written = !is_stalled || lull.on_resuming != Some(self.undo.hash_present());
        let mut storages = self.attempt.regions().filter_map(|region| region.object.storage.as_ref());
        let uses_host_memory = storages.any(|storage| storage.is_host_memory());
        let outside = self.attempt.host.let_others_run(Wait { is_stalled, has_written, uses_host_memory });
        lull.on_resuming = is_stalled.then(|| self.undo.hash_present());
        self.attempt.was_interrupted.fetch_or(outside == Outside::MayHaveWritten, Ordering::Relaxed);
        outside
    }

    /// Whether every group has come full circle twice, with global memory the same each time.
    fn is_stalled(&mut self, resident: &mut [Group], lull: &mut Lull) -> bool {
        if !resident.iter().all(|group| group.orbit.has_circled()) {
            return false;
        }
        if resident.iter().all(|group| group.orbit.is_asleep(self.changes)) || lull.changes == Some(self.changes) {
            return true;
        }
        let content = self.undo.hash_present();
        lull.changes = Some(self.changes);
        resident
            .iter_mut()
            .filter(|group| !group.orbit.is_asleep(self.changes))
            .for_each(|group| group.orbit.look_again());
        lull.content.replace(content) == Some(content)
    }

    fn abandon(&mut self, resident: &mut [Group], hang: Hang) {
        let plan = self.attempt.plan;
        match resident.first_mut() {
            Some(group) => group.report_hang(plan, hang),
            None => self.faults.add(super::stall::between_groups(plan, hang)),
        }
        self.attempt.stop(Stop::Abandoned);
    }
}
