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
pub(super) struct Lull {
    changes: Option<u64>,
    content: Option<u64>,
    polling_turns: u32,
    /// Its content just after others last had the device.
    on_resuming: Option<u64>,
}

impl Lull {
    pub fn forget_content(&mut self) {
        (self.content, self.on_resuming) = (None, None);
    }

    pub fn is_under_way(&self) -> bool {
        self.content.is_some() || self.on_resuming.is_some()
    }
}

/// What to do about groups that wait.
pub(super) enum Relief {
    StartOver(Stop),
    /// With the index of a group that is stuck.
    Abandon(usize, Hang),
    Admit(usize),
    AskOutside {
        is_stalled: bool,
    },
}

impl<'w> Worker<'w> {
    /// Runs the groups at these places in the schedule, unless the attempt stops first.
    pub fn run(&mut self, mut positions: Range<u64>, tick: Tick<'_, 'w>) {
        let (mut resident, mut lull) = (Vec::<Group>::new(), Lull::default());
        while !self.attempt.is_stopped() {
            if resident.is_empty() {
                let Some(position) = positions.next() else { return };
                resident.push(self.start_group(position));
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
            if let Some(overrun) = self.overrun
                && !(resident.is_empty() && positions.end == self.attempt.plan.schedule.groups && positions.is_empty())
            {
                self.abandon(&mut resident, overrun);
            } else if resident.len() < before {
                lull = Lull::default();
            } else if !self.attempt.is_stopped() {
                let unstarted = positions.end - positions.start;
                match self.relieve(&mut resident, unstarted, &mut lull) {
                    None => {}
                    Some(Relief::StartOver(reason)) => self.attempt.stop(reason),
                    Some(Relief::Abandon(stuck, hang)) => self.abandon(&mut resident[stuck..], hang),
                    Some(Relief::Admit(count)) => self.admit(&mut resident, &mut positions, count),
                    Some(Relief::AskOutside { is_stalled }) => {
                        if let Err(hang) = self.wait_for_others(&mut resident, (unstarted, is_stalled), &mut lull) {
                            self.abandon(&mut resident, hang);
                        }
                    }
                }
            }
        }
        resident.iter().for_each(|group| self.faults.absorb(group.state.log.faults()));
    }

    fn admit(&mut self, resident: &mut Vec<Group>, positions: &mut Range<u64>, count: usize) {
        resident.extend(positions.take(count).map(|position| self.start_group(position)));
    }

    /// How many more groups may be resident.
    pub(super) fn room(&self, resident: usize) -> usize {
        let plan = self.attempt.plan;
        let registers: usize = plan.code.routines.iter().map(|routine| routine.initial.len()).sum();
        let wave = (2 * plan.code.frames.size(0) + 8 * registers as u64) * LANES as u64 + 1024;
        let group = wave * plan.launch.geometry.group_size().div_ceil(LANES as u64) + 16 * plan.local_size;
        ((MOST_RESIDENT_BYTES / group) as usize).saturating_sub(resident)
    }

    pub(super) fn start_group(&mut self, position: u64) -> Group {
        let mut group = self.spare_groups.pop().unwrap_or_else(|| Group::new(self.attempt.plan));
        group.start(self.attempt.plan, position);
        group
    }

    pub(super) fn retire(&mut self, group: Group) {
        self.faults.absorb(group.state.log.faults());
        self.finished_groups += 1;
        self.spare_groups.push(group);
        if self.attempt.is_parallel {
            self.handoffs.clear();
        }
    }

    /// After a turn in which no group finished, finds out whether they are stuck, and who could free them.
    pub(super) fn relieve(&mut self, resident: &mut [Group], unstarted: u64, lull: &mut Lull) -> Option<Relief> {
        let is_hopeless = resident.iter().any(|group| group.orbit.is_closed_off());
        let is_stalled = is_hopeless || self.is_stalled(resident, lull);
        lull.polling_turns += u32::from(resident.iter().any(|group| group.state.has_polled));
        if !is_stalled && lull.polling_turns < MOST_POLLING_TURNS {
            return None;
        }
        lull.polling_turns = 0;
        if self.attempt.is_parallel {
            return Some(Relief::StartOver(Stop::GroupsCommunicate));
        }
        if let Some(stuck) = resident.iter().position(|group| group.orbit.is_closed_off()) {
            return Some(Relief::Abandon(stuck, Hang::Stalled { polled: None, unstarted: 0 }));
        }
        // Once others have written, the launch cannot start over. So make sure now that it need not.
        if !self.attempt.records_all_reads {
            return Some(Relief::StartOver(Stop::ReadsUnrecorded(None)));
        }
        match self.room(resident.len()).min(if is_stalled { resident.len().div_ceil(2) } else { 1 }) {
            count if count != 0 && unstarted != 0 => Some(Relief::Admit(count)),
            _ => Some(Relief::AskOutside { is_stalled }),
        }
    }

    /// Lets others have the device. Gives whether they may have written, or else the hang if nobody ever will.
    pub(super) fn wait_for_others(
        &mut self,
        resident: &mut [Group],
        (unstarted, is_stalled): (u64, bool),
        lull: &mut Lull,
    ) -> Result<bool, Hang> {
        match if self.attempt.is_replay { Outside::Nobody } else { self.let_others_run(is_stalled, lull) } {
            Outside::Nobody if is_stalled => {
                let last_read = resident.iter().flat_map(|group| group.running()).find_map(|wave| wave.state.last_read);
                Err(Hang::Stalled { polled: last_read.map(|(_, address)| address), unstarted })
            }
            Outside::MayHaveWritten => {
                self.changes += 1;
                *lull = Lull { on_resuming: lull.on_resuming, ..Lull::default() };
                resident.iter_mut().for_each(|group| group.orbit.look_again());
                Ok(true)
            }
            Outside::MayWriteLater | Outside::Nobody => Ok(false),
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
