//! What the workers of one attempt share.

use super::{Debugger, Host, Plan};
use crate::exec::Observed;
use crate::locks::lock;
use crate::memory::{Addresses, HeapJournal, Object, Storage, heap_object_at};
use crate::program::Habits;
use crate::race::Watch;
use elsa::sync::FrozenVec;
use gridstep_report::Location;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Why an attempt ended early.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    /// The result depends on the order of groups, so they must run one by one.
    GroupsCommunicate,
    /// The object at this address, or any object, must have its reads recorded.
    ReadsUnrecorded(Option<u64>),
    /// A debugger takes over. The group at this place in the schedule was running.
    Handover(u64),
    /// It hangs or recurses too deeply, or a replay has seen enough. What it did stands.
    Abandoned,
}

/// A global or constant object that the attempt has come across.
pub(crate) struct Region {
    pub index: usize,
    pub object: Object,
    /// Objects on one storage share it.
    pub watch: Arc<Watch>,
}

/// Where each region is in their list.
#[derive(Default)]
struct Index {
    by_address: BTreeMap<u64, usize>,
    by_storage: FxHashMap<usize, usize>,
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
    index: Mutex<Index>,
    heap: Mutex<HeapJournal>,
    observed: Mutex<Observed>,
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
            index: Mutex::default(),
            heap: Mutex::default(),
            observed: Mutex::default(),
            stop: OnceLock::new(),
            groups_met: AtomicBool::new(habits.groups_communicate),
            was_interrupted: AtomicBool::new(false),
        }
    }

    /// The first reason stands.
    pub fn stop(&self, reason: Stop) {
        let _ = self.stop.set(reason);
    }

    /// Ends the launch where a serial run would. A debugger's attempt goes on, since it may yet be rolled back.
    pub fn abandon(&self) {
        if !self.keeps_journals {
            self.stop(if self.is_parallel { Stop::GroupsCommunicate } else { Stop::Abandoned });
        }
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

    pub fn region(&self, index: usize) -> Option<&Region> {
        self.regions.get(index)
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        let index = &mut *lock(&self.index);
        let nearest = index.by_address.range(..=address).next_back().and_then(|(_, &index)| self.region(index));
        let nearest = nearest.filter(|region| region.object.reaches(address));
        if nearest.is_some_and(|region| region.object.holds(address) || Addresses::include(address)) {
            return nearest;
        }
        let planned = self.plan.object_at(address).cloned();
        let object = planned
            .clone()
            .filter(|object| object.holds(address) || Addresses::include(address))
            .or_else(|| self.host.object_at(address));
        match object.or(planned) {
            Some(object) if nearest.is_some() && !object.holds(address) => nearest,
            Some(object) => Some(self.add_region(index, object, self.records_all_reads)),
            None => nearest.or_else(|| Some(self.add_region(index, heap_object_at(address)?, true))),
        }
    }

    fn add_region(&self, index: &mut Index, object: Object, tracks_reads: bool) -> &Region {
        let (number, storage) = (self.regions.len(), object.storage.as_ref());
        let first = storage.map(|storage| *index.by_storage.entry(Arc::as_ptr(storage).addr()).or_insert(number));
        let watch = match first.and_then(|first| self.region(first)) {
            Some(sibling) => Arc::clone(&sibling.watch),
            None => {
                let is_updated = self.updated.iter().any(|other| storage.is_some_and(|own| Arc::ptr_eq(own, other)));
                Arc::new(Watch::new(
                    storage.map_or(0, |storage| storage.size()),
                    tracks_reads || is_updated,
                    self.keeps_journals,
                ))
            }
        };
        index.by_address.insert(object.address, number);
        self.regions.push_get(Box::new(Region { index: number, object, watch }))
    }

    pub fn observed(&self) -> MutexGuard<'_, Observed> {
        lock(&self.observed)
    }

    pub fn heap(&self) -> MutexGuard<'_, HeapJournal> {
        lock(&self.heap)
    }

    /// Gives the address, or 0.
    pub fn allocate(&self, size: u64, at: &Location) -> u64 {
        let Some(object) = self.heap().allocate(size, at).cloned() else { return 0 };
        let (address, index) = (object.address, &mut *lock(&self.index));
        if !index.by_address.contains_key(&address) {
            self.add_region(index, object, true);
        }
        address
    }
}
