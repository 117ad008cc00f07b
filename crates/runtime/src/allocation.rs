//! The memory of buffers, images and variables.

use crate::allocated::Placement;
use crate::commands::{Seal, is_on_our_thread};
use crate::sharing::{Shared, Sharing};
use crate::{Allocated, Event, HostBytes, HostCall, Mapped, Sort, device, lock};
use gridstep_engine::{Addresses, ImageShape, Object, OutOfMemory, Storage};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The kernel may be waiting for what the host does next.
const WAIT_AT_RELEASE: Duration = Duration::from_secs(5);

/// What kernels may do.
#[derive(Clone, Copy)]
pub struct Access {
    pub readable: bool,
    pub writable: bool,
}

/// Where an allocation's bytes come from.
#[derive(Clone, Copy)]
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
    /// Only that of the root is used.
    pub(crate) seal: Mutex<Option<Seal>>,
    _addresses: Option<Addresses>,
}

impl Access {
    pub const READ_WRITE: Self = Self { readable: true, writable: true };
}

impl Backing<'_> {
    /// With the host's view of it, if that is new too.
    fn storage(self, size: u64) -> Result<(Arc<Storage>, Option<Shared>), OutOfMemory> {
        let share = |sharing, variable| {
            Shared::new(size, sharing, variable).map(|(shared, storage)| (Arc::new(storage), Some(shared)))
        };
        match self {
            Self::Shared(sharing) => share(sharing, None),
            Self::Variable(bytes) => share(Sharing::Managed, Some(bytes)),
            Self::Fresh => Ok((Arc::new(Storage::new(size)?), None)),
            Self::Host(bytes) | Self::InPlace(bytes) => Ok((Arc::new(bytes.into_storage()?), None)),
            Self::Within(parent, _) => Ok((Arc::clone(&parent.storage), None)),
        }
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
        let is_constant = match backing {
            Backing::Fresh | Backing::Shared(_) | Backing::Variable(_) => false,
            Backing::Host(bytes) | Backing::InPlace(bytes) => !bytes.is_writable,
            Backing::Within(parent, _) => parent.is_constant,
        };
        let (parent, offset) = match backing {
            Backing::Within(parent, offset) => (Some(Arc::clone(parent)), parent.offset + offset),
            _ => (None, 0),
        };
        let (storage, shared) = backing.storage(size)?;
        let (address, addresses) = match (&shared, backing) {
            (Some(shared), _) => (shared.window.start(), None),
            (_, Backing::InPlace(bytes)) => (bytes.addresses().start, None),
            _ => Addresses::reserve(size).map(|addresses| (addresses.start(), Some(addresses)))?,
        };
        let backing = storage.host_address(offset).addr() as u64;
        let placement = Placement { address, size, backing, is_shared: addresses.is_none() };
        let new = Arc::new_cyclic(|itself| {
            let parents_record = parent.as_ref().map(|parent| &*parent.allocated);
            Self {
                allocated: Arc::new(Allocated::new(itself.clone(), sort, placement, parents_record)),
                storage,
                offset,
                image,
                is_constant,
                access: Access { writable: access.writable && !is_constant, ..access },
                mappings: parent.as_ref().map(|parent| Arc::clone(&parent.mappings)).unwrap_or_default(),
                parent,
                destructors: Mutex::default(),
                shared,
                last_use: Mutex::default(),
                seal: Mutex::default(),
                _addresses: addresses,
            }
        });
        lock(&device().allocations).add(&new.allocated);
        Ok(new)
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

    pub(crate) fn latest_mapping(&self) -> Option<HostCall> {
        lock(&self.mappings).last().map(|(_, call)| call.clone())
    }

    pub(crate) fn is_mapped(&self) -> bool {
        !lock(&self.mappings).is_empty()
    }

    pub(crate) fn is_mapped_only_as(&self, mapping: Mapped) -> bool {
        matches!(&lock(&self.mappings)[..], [(only, _)] if *only == mapping)
    }

    /// For a release, after which the program may free the memory that it has lent, though a command still uses it.
    /// That is reported when it waits, and must not have wrecked its heap by then.
    pub fn let_users_finish(&self) {
        if let Some(event) = self.last_use().filter(|_| self.storage.is_host_memory() && !is_on_our_thread()) {
            device().scheduler.let_finish(&[event], Some(WAIT_AT_RELEASE));
        }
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
