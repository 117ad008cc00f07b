//! What the workers of one attempt share.

use super::{Debugger, Host, Plan};
use crate::memory::{Object, Storage};
use crate::program::Habits;
use crate::race::Watch;
use elsa::sync::FrozenVec;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Why an attempt ended early.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    /// The result depends on the order of groups, so they must run one by one.
    GroupsCommunicate,
    /// The object at this address, or any object, must have its reads recorded.
    ReadsUnrecorded(Option<u64>),
    /// A debugger takes over. The group at this place in the schedule was running.
    Handover(u64),
    /// It hangs, or a replay has seen enough. What it did stands.
    Abandoned,
}

/// A global or constant object that the attempt has come across.
pub(crate) struct Region {
    pub index: usize,
    pub object: Object,
    /// Objects on one storage share it.
    pub watch: Arc<Watch>,
}

pub(crate) struct Attempt<'a> {
    pub plan: &'a Plan<'a>,
    pub host: &'a dyn Host,
    pub is_parallel: bool,
    /// A replay keeps the device to itself.
    pub is_replay: bool,
    /// Whether it can be rolled back to checkpoints, race shadows and all.
    pub keeps_journals: bool,
    pub records_all_reads: bool,
    /// The storages that are expected to be read and then written.
    updated: Vec<&'a Arc<Storage>>,
    regions: FrozenVec<Box<Region>>,
    adding_region: Mutex<()>,
    stop: OnceLock<Stop>,
    /// Whether a group was seen to touch what another wrote.
    pub groups_met: AtomicBool,
    /// Whether others had the device meanwhile, after which nothing may be undone.
    pub was_interrupted: AtomicBool,
}

impl<'a> Attempt<'a> {
    pub fn new(plan: &'a Plan<'a>, host: &'a dyn Host, habits: &Habits, is_parallel: bool) -> Self {
        let objects = habits.updated.iter().filter_map(|&parameter| plan.object_of_parameter(parameter));
        Self {
            plan,
            host,
            is_parallel,
            is_replay: false,
            keeps_journals: false,
            records_all_reads: habits.updates_anything,
            updated: objects.filter_map(|object| object.storage.as_ref()).collect(),
            regions: FrozenVec::new(),
            adding_region: Mutex::default(),
            stop: OnceLock::new(),
            groups_met: AtomicBool::new(habits.groups_communicate),
            was_interrupted: AtomicBool::new(false),
        }
    }

    /// The first reason stands.
    pub fn stop(&self, reason: Stop) {
        let _ = self.stop.set(reason);
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop.get().is_some()
    }

    pub fn stopped_by(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    /// Whether what workers are doing now will be undone.
    pub fn is_void(&self) -> bool {
        self.stopped_by().is_some_and(|reason| reason != Stop::Abandoned)
    }

    /// Whether there is a debugger, and the launch can still be undone for it.
    pub fn can_hand_over(&self) -> bool {
        self.host.debugger() != Debugger::Absent && !self.was_interrupted.load(Ordering::Relaxed)
    }

    pub fn may_groups_communicate(&self) -> bool {
        self.groups_met.load(Ordering::Relaxed) || (!self.is_parallel && self.plan.code.tables.can_acquire)
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter()
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        let _alone = self.adding_region.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = self.regions().find(|region| region.object.reaches(address)) {
            return Some(known);
        }
        let object = self.plan.object_at(address).cloned().or_else(|| self.host.object_at(address))?;
        let is_same = |other: &Arc<Storage>| object.storage.as_ref().is_some_and(|own| Arc::ptr_eq(own, other));
        let watch = match self.regions().find(|region| region.object.storage.as_ref().is_some_and(is_same)) {
            Some(sibling) => Arc::clone(&sibling.watch),
            None => {
                let is_tracked = self.records_all_reads || self.updated.iter().any(|storage| is_same(storage));
                Arc::new(Watch::new(
                    object.storage.as_ref().map_or(0, |storage| storage.size()),
                    is_tracked,
                    self.keeps_journals,
                ))
            }
        };
        Some(self.regions.push_get(Box::new(Region { index: self.regions.len(), object, watch })))
    }
}
