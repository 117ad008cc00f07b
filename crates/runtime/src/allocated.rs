//! What is remembered of each allocation, also after its release, and finding that by address.

use crate::debugging::{Uses, Writes};
use crate::{Allocation, HostCall, device, lock};
use gridstep_engine::{Addresses, History, Object};
use gridstep_report::{Location, Role};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

/// Pointers into this many released objects are still known for what they are.
const MOST_REMEMBERED: usize = 4096;

/// How reports treat an allocation.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// The program must release it. Reports call it by this noun.
    Owned(&'static str),
    /// It only gives access to other memory.
    View(&'static str),
    /// A variable of device code, which the engine knows by name.
    Variable,
}

/// The record of an allocation, which outlives it. A kernel argument holds only this.
pub struct Allocated {
    pub address: u64,
    pub size: u64,
    /// The address of its bytes in the process.
    pub(crate) backing: u64,
    /// Counts from 1.
    pub(crate) number: u64,
    sort: Sort,
    may_leak: AtomicBool,
    /// Whether it was released by a command that has yet to run.
    lingers: AtomicBool,
    /// Whether the host finds it at the same address.
    pub is_shared: bool,
    process: u32,
    pub(crate) created: HostCall,
    pub(crate) was_seen_by_debugger: bool,
    pub(crate) uses: Mutex<Uses>,
    /// Those of the whole storage.
    pub(crate) writes: Arc<Mutex<Writes>>,
    released: Mutex<Option<HostCall>>,
    allocation: Weak<Allocation>,
}

/// Where an allocation lies. The fields are those of [`Allocated`].
pub(crate) struct Placement {
    pub address: u64,
    pub size: u64,
    pub backing: u64,
    pub is_shared: bool,
}

#[derive(Default)]
pub(crate) struct Registry {
    by_address: BTreeMap<u64, Arc<Allocated>>,
    /// The oldest first.
    released: VecDeque<u64>,
}

impl Registry {
    pub fn all(&self) -> Vec<Arc<Allocated>> {
        self.by_address.values().cloned().collect()
    }

    pub fn add(&mut self, allocated: &Arc<Allocated>) {
        self.by_address.insert(allocated.address, Arc::clone(allocated));
    }

    fn note_release(&mut self, address: u64) {
        self.released.push_back(address);
        if self.released.len() > MOST_REMEMBERED
            && let Some(oldest) = self.released.pop_front()
            && self.by_address.get(&oldest).is_some_and(|known| known.is_released())
        {
            self.by_address.remove(&oldest);
        }
    }
}

impl Allocated {
    pub(crate) fn new(allocation: Weak<Allocation>, sort: Sort, placement: Placement, parent: Option<&Self>) -> Self {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let Placement { address, size, backing, is_shared } = placement;
        Self {
            address,
            size,
            backing,
            number: CREATED.fetch_add(1, Ordering::Relaxed) + 1,
            sort,
            may_leak: AtomicBool::new(!matches!(sort, Sort::Owned(_))),
            lingers: AtomicBool::new(false),
            is_shared,
            process: std::process::id(),
            // Variables are made while their module is locked.
            created: if sort == Sort::Variable { HostCall::here_under_lock() } else { HostCall::here() },
            was_seen_by_debugger: gridstep_debug::is_attached(),
            uses: Mutex::default(),
            writes: parent.map(|parent| Arc::clone(&parent.writes)).unwrap_or_default(),
            released: Mutex::default(),
            allocation,
        }
    }

    /// Says whether the program has given it up, though commands may still be using it.
    pub fn set_released(&self, is_released: bool) {
        let call = is_released.then(HostCall::here);
        *lock(&self.released) = call;
        if Addresses::include(self.address) {
            lock(&device().allocations).note_release(self.address);
        } else {
            self.forget_address();
        }
    }

    /// For memory at the program's own addresses, which it may now use for something else.
    pub fn forget_address(&self) {
        lock(&device().allocations).by_address.remove(&self.address);
    }

    /// Releases it for commands to come. Earlier ones keep it until a [`crate::Work::Claim`] has run.
    pub fn release_in_turn(&self) {
        self.lingers.store(true, Ordering::Relaxed);
        self.set_released(true);
    }

    pub(crate) fn stop_lingering(&self) {
        self.lingers.store(false, Ordering::Relaxed);
    }

    /// It is no fault of the program's if this is never released.
    pub fn excuse_leak(&self) {
        self.may_leak.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_released(&self) -> bool {
        lock(&self.released).is_some()
    }

    /// An interpreter need not free what is still alive at its exit, and its user has no say in that.
    pub(crate) fn is_leak(&self) -> bool {
        let is_owned = !self.may_leak.load(Ordering::Relaxed) && self.process == std::process::id();
        is_owned && !self.is_released() && !self.created.is_from_script()
    }

    /// None once the program has released it.
    pub fn allocation(&self) -> Option<Arc<Allocation>> {
        self.allocation.upgrade().filter(|_| !self.is_released())
    }

    /// The same, for a command that is running now.
    pub(crate) fn allocation_in_turn(&self) -> Option<Arc<Allocation>> {
        self.allocation.upgrade().filter(|_| self.lingers.load(Ordering::Relaxed) || !self.is_released())
    }

    /// What a kernel finds after the release.
    pub(crate) fn ghost(self: &Arc<Self>) -> Object {
        let history = (self.sort != Sort::Variable).then(|| Arc::clone(self) as Arc<dyn History>);
        let (address, size) = (self.address, self.size);
        Object {
            address,
            size,
            storage: None,
            offset: 0,
            readable: true,
            writable: true,
            is_shared: false,
            mappings: Vec::new(),
            image: None,
            history,
        }
    }

    /// "a 64-byte buffer created at host.c:12"
    pub fn describe(&self) -> (String, Vec<Location>) {
        if self.sort == Sort::Variable {
            return (format!("the variable `{}`", lock(&self.uses).flags), Vec::new());
        }
        let locations = self.created.locations(Role::Created);
        let place = Location::describe_call(&locations, Role::Created)
            .map(|place| format!(" created {place}"))
            .unwrap_or_default();
        (format!("{} {}{place}", gridstep_report::words::sized(self.size), self.noun()), locations)
    }
}

impl History for Allocated {
    fn noun(&self) -> &'static str {
        match self.sort {
            Sort::Owned(noun) | Sort::View(noun) => noun,
            Sort::Variable => "variable",
        }
    }

    fn calls(&self) -> Vec<Location> {
        let mapped = self.allocation.upgrade().and_then(|allocation| allocation.latest_mapping());
        let released = lock(&self.released).clone();
        let calls = [
            (Some(&self.created), Role::Created),
            (released.as_ref(), Role::Released),
            (mapped.as_ref(), Role::Mapped),
        ];
        calls.into_iter().filter_map(|(call, role)| Some(call?.locations(role))).flatten().collect()
    }
}

/// The allocation whose addresses reach this one.
pub fn allocated_at(address: u64) -> Option<Arc<Allocated>> {
    let registry = lock(&device().allocations);
    registry
        .by_address
        .range(..=address)
        .next_back()
        .map(|(_, known)| Arc::clone(known))
        .filter(|known| address - known.address <= known.size)
}
