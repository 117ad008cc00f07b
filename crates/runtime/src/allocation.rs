//! Buffers and images, and what is remembered of them after their release.

use crate::debugging::{Uses, Writes};
use crate::sharing::{Shared, Sharing};
use crate::{Event, HostBytes, HostCall, Mapped, device, lock};
use gridstep_engine::{Addresses, History, ImageShape, Object, OutOfMemory, Storage};
use gridstep_report::{Location, Role};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

/// Pointers into this many released objects are still known for what they are.
const MOST_REMEMBERED: usize = 4096;

/// What kernels may do.
#[derive(Clone, Copy)]
pub struct Access {
    pub readable: bool,
    pub writable: bool,
}

pub enum Backing<'a> {
    /// Undefined at first.
    Fresh,
    /// The user's own bytes.
    Host(HostBytes),
    /// New memory, which has one address for the host and the device.
    Shared(Sharing),
    /// The user's own bytes, which kernels find at the host's address.
    InPlace(HostBytes),
    /// Managed memory, in place of a variable of the program's that has its pages to itself.
    Variable(HostBytes),
    /// Part of another allocation, from this offset.
    Within(&'a Arc<Allocation>, u64),
}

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

/// Device memory. The API's handle and each queued command keep it alive.
pub struct Allocation {
    pub allocated: Arc<Allocated>,
    pub(crate) storage: Arc<Storage>,
    /// Where it starts in its storage.
    pub(crate) offset: u64,
    pub image: Option<ImageShape>,
    /// Whether it lives in host memory that nobody can write to.
    pub is_constant: bool,
    access: Access,
    /// Those of the whole storage.
    mappings: Arc<Mutex<Vec<(Mapped, HostCall)>>>,
    parent: Option<Arc<Allocation>>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    pub(crate) shared: Option<Shared>,
    pub(crate) last_use: Mutex<Option<(Arc<Event>, HostCall)>>,
    _addresses: Option<Addresses>,
}

/// The record of an allocation, which outlives it. A kernel argument holds only this.
pub struct Allocated {
    pub address: u64,
    pub size: u64,
    /// The address of its bytes in the process.
    pub(crate) backing: u64,
    /// Counts from 1.
    pub(crate) number: u64,
    pub(crate) noun: &'static str,
    sort: Sort,
    may_leak: AtomicBool,
    /// Whether it was released by a command that has yet to run.
    lingers: AtomicBool,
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
}

impl Allocation {
    pub fn new(
        size: u64,
        backing: Backing,
        access: Access,
        image: Option<ImageShape>,
    ) -> Result<Arc<Self>, OutOfMemory> {
        let noun = match backing {
            _ if image.is_some() => "image",
            Backing::Shared(_) => "shared allocation",
            Backing::Within(parent, _) if parent.shared.is_none() => "sub-buffer",
            _ => "buffer",
        };
        Self::of_sort(Sort::Owned(noun), size, backing, access, image)
    }

    pub fn of_sort(
        sort: Sort,
        size: u64,
        backing: Backing,
        access: Access,
        image: Option<ImageShape>,
    ) -> Result<Arc<Self>, OutOfMemory> {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let is_constant = match backing {
            Backing::Fresh | Backing::Shared(_) | Backing::Variable(_) => false,
            Backing::Host(bytes) | Backing::InPlace(bytes) => !bytes.is_writable,
            Backing::Within(parent, _) => parent.is_constant,
        };
        let access = Access { writable: access.writable && !is_constant, ..access };
        let mut shared = None;
        let mut share = |sharing, variable| {
            Shared::new(size, sharing, variable).map(|(new, storage)| {
                shared = Some(new);
                (Arc::new(storage), 0, None)
            })
        };
        let (storage, offset, parent) = match backing {
            Backing::Shared(sharing) => share(sharing, None)?,
            Backing::Variable(bytes) => share(Sharing::Managed, Some(bytes))?,
            Backing::Fresh => (Arc::new(Storage::new(size)?), 0, None),
            Backing::Host(bytes) | Backing::InPlace(bytes) => (Arc::new(bytes.into_storage()?), 0, None),
            Backing::Within(parent, offset) => {
                (Arc::clone(&parent.storage), parent.offset + offset, Some(Arc::clone(parent)))
            }
        };
        let noun = match sort {
            Sort::Owned(noun) | Sort::View(noun) => noun,
            Sort::Variable => "variable",
        };
        let mappings = parent.as_ref().map(|parent| Arc::clone(&parent.mappings)).unwrap_or_default();
        let (address, addresses) = match (&shared, backing) {
            (Some(shared), _) => (shared.window.start(), None),
            (_, Backing::InPlace(bytes)) => (bytes.addresses().start, None),
            _ => Addresses::reserve(size).map(|addresses| (addresses.start(), Some(addresses)))?,
        };
        // Variables are made while their module is locked.
        let created = if sort == Sort::Variable { HostCall::native() } else { HostCall::here() };
        let process = std::process::id();
        let new = Arc::new_cyclic(|allocation| {
            let (released, allocation) = (Mutex::default(), Weak::clone(allocation));
            let allocated = Arc::new(Allocated {
                address,
                size,
                backing: storage.host_address(offset).addr() as u64,
                number: CREATED.fetch_add(1, Ordering::Relaxed) + 1,
                was_seen_by_debugger: gridstep_debug::is_attached(),
                uses: Mutex::default(),
                writes: parent.as_ref().map(|parent| Arc::clone(&parent.allocated.writes)).unwrap_or_default(),
                noun,
                sort,
                may_leak: AtomicBool::new(!matches!(sort, Sort::Owned(_))),
                lingers: AtomicBool::new(false),
                is_shared: addresses.is_none(),
                process,
                created,
                released,
                allocation,
            });
            Self {
                allocated,
                storage,
                offset,
                image,
                is_constant,
                access,
                mappings,
                parent,
                destructors: Mutex::default(),
                shared,
                last_use: Mutex::default(),
                _addresses: addresses,
            }
        });
        lock(&device().allocations).by_address.insert(new.allocated.address, Arc::clone(&new.allocated));
        Ok(new)
    }

    /// Says whether the program has given it up, though commands may still be using it.
    pub fn set_released(&self, is_released: bool) {
        let call = is_released.then(HostCall::here);
        *lock(&self.allocated.released) = call;
        if !Addresses::include(self.allocated.address) {
            return self.forget_address();
        }
        let mut registry = lock(&device().allocations);
        registry.released.push_back(self.allocated.address);
        if registry.released.len() > MOST_REMEMBERED
            && let Some(oldest) = registry.released.pop_front()
            && registry.by_address.get(&oldest).is_some_and(|known| known.is_released())
        {
            registry.by_address.remove(&oldest);
        }
    }

    /// For memory at the program's own addresses, which it may now use for something else.
    pub fn forget_address(&self) {
        lock(&device().allocations).by_address.remove(&self.allocated.address);
    }

    /// Releases it for commands to come. Earlier ones keep it until a [`crate::Work::Claim`] has run.
    pub fn release_in_turn(&self) {
        self.allocated.lingers.store(true, Ordering::Relaxed);
        self.set_released(true);
    }

    /// It is no fault of the program's if this is never released.
    pub fn excuse_leak(&self) {
        self.allocated.may_leak.store(true, Ordering::Relaxed);
    }

    pub(crate) fn stop_lingering(&self) {
        self.allocated.lingers.store(false, Ordering::Relaxed);
    }

    /// Calls `destructor` once nothing uses the memory any more, before those that were added earlier.
    pub fn on_drop(&self, destructor: impl FnOnce() + Send + 'static) {
        lock(&self.destructors).push(Box::new(destructor));
    }

    /// Where the host reaches a byte that it has mapped.
    pub fn host_address(&self, offset: u64) -> *mut u8 {
        match self.root_shared() {
            Some(shared) => {
                std::ptr::with_exposed_provenance_mut((shared.window.start() + self.offset + offset) as usize)
            }
            None => self.storage.host_address(self.offset + offset),
        }
    }

    /// The allocation that has the whole storage.
    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent.as_ref().map_or(self, |parent| parent.root())
    }

    /// That of the whole storage.
    pub(crate) fn root_shared(&self) -> Option<&Shared> {
        self.parent.as_ref().map_or(self.shared.as_ref(), |parent| parent.root_shared())
    }

    /// None unless it is, or lies in, shared memory.
    pub fn sharing(&self) -> Option<Sharing> {
        self.root_shared().map(|shared| shared.sharing)
    }

    pub(crate) fn is_mapped(&self) -> bool {
        !lock(&self.mappings).is_empty()
    }

    /// The user's own memory behind these bytes, if what the host does there can be checked by comparing.
    pub(crate) fn lent_bytes(&self, offset: u64, len: u64) -> Option<HostBytes> {
        HostBytes::behind(&self.storage, self.offset + offset, len)
            .filter(|_| self.sharing() != Some(Sharing::Atomically))
    }

    pub fn shares_storage_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    pub fn storage_offset(&self) -> u64 {
        self.offset
    }

    pub fn is_writable(&self) -> bool {
        self.access.writable
    }

    pub(crate) fn map(&self, mapping: Mapped, call: &HostCall) {
        self.change_mappings(|mappings| mappings.push((mapping, call.clone())));
    }

    pub(crate) fn unmap(&self, mapping: Mapped) {
        self.change_mappings(|mappings| drop(mappings.extract_if(.., |(known, _)| *known == mapping).next()));
    }

    fn change_mappings(&self, change: impl FnOnce(&mut Vec<(Mapped, HostCall)>)) {
        let mut mappings = lock(&self.mappings);
        change(&mut mappings);
        if let Some(shared) = self.root_shared() {
            shared.follow_mappings(mappings.iter().map(|(mapping, _)| mapping.for_writing).max());
        }
    }

    pub fn object(&self) -> Object {
        let mappings = lock(&self.mappings).iter().flat_map(|(mapping, _)| mapping.rows()).collect();
        let Access { readable, writable } = self.access;
        Object {
            storage: Some(Arc::clone(&self.storage)),
            offset: self.offset,
            readable,
            writable,
            is_shared: self.allocated.is_shared,
            mappings,
            image: self.image,
            ..self.allocated.ghost()
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let destructors = std::mem::take(&mut *lock(&self.destructors));
        if !destructors.is_empty() {
            device().scheduler.give_back_host_memory();
        }
        destructors.into_iter().rev().for_each(|destructor| destructor());
        drop(self.parent.take());
    }
}

impl Allocated {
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
        (format!("{} {}{place}", gridstep_report::words::sized(self.size), self.noun), locations)
    }
}

impl History for Allocated {
    fn noun(&self) -> &'static str {
        self.noun
    }

    fn calls(&self) -> Vec<Location> {
        let mapped = self
            .allocation
            .upgrade()
            .and_then(|allocation| lock(&allocation.mappings).last().map(|(_, call)| call.clone()));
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
