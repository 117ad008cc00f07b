//! From a pointer's provenance to the memory behind it, and single values in that memory.

use super::Cursor;
use crate::code::Site;
use crate::launch::Region;
use crate::memory::{NotedPointer, Origin, Provenance, Source, Storage, Window};
use crate::race::Realm;
use gridstep_ir::Loc;
use std::sync::Arc;

/// A worker looks through these before it asks the attempt.
const MOST_KNOWN_REGIONS: usize = 32;

/// What a pointer may reach.
#[derive(Clone, Copy)]
pub(super) struct Target<'w> {
    pub place: Place<'w>,
    /// The bounds.
    pub start: u64,
    pub size: u64,
    /// The start of the whole object.
    pub object: u64,
    /// The address of offset 0 in the place's memory.
    pub base: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Place<'w> {
    Private,
    Local,
    Global(&'w Region, &'w Arc<Storage>),
    Released,
    Nowhere,
}

/// Up to 8 bytes of one lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Datum {
    pub bits: u64,
    pub undefined: u64,
    pub origin: Origin,
}

impl Datum {
    pub fn defined(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }
}

impl Target<'_> {
    pub const NOWHERE: Self = Self { place: Place::Nowhere, start: 0, size: 0, object: 0, base: 0 };

    fn whole(place: Place<'_>, start: u64, size: u64, base: u64) -> Target<'_> {
        Target { place, start, size, object: start, base }
    }

    #[inline]
    pub fn realm(&self) -> Realm {
        if matches!(self.place, Place::Local) { Realm::Local } else { Realm::Global }
    }

    #[inline(always)]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        size <= self.size && address.wrapping_sub(self.start) <= self.size - size
    }
}

impl<'w> Cursor<'_, 'w> {
    /// The object that holds an address, or ends at it.
    pub(super) fn object_at(&mut self, address: u64) -> Target<'w> {
        if let Some(offset) = Window::Private.offset_of(address) {
            let base = address - offset;
            let slot = self.plan.code.frames.find(offset).filter(|slot| slot.rows().end < self.wave.out_of_scope.len());
            return slot
                .map_or(Target::NOWHERE, |slot| Target::whole(Place::Private, base + slot.offset, slot.size, base));
        }
        if let Some(offset) = Window::Local.offset_of(address) {
            let (base, local) = (address - offset, self.plan.local_at(offset));
            return local
                .map_or(Target::NOWHERE, |local| Target::whole(Place::Local, base + local.offset, local.size, base));
        }
        let known = self.worker.regions.iter().copied().find(|region| region.object.holds(address));
        let find = || {
            self.worker.regions.drain(..self.worker.regions.len().saturating_sub(MOST_KNOWN_REGIONS));
            self.worker.attempt.region_at(address).inspect(|region| self.worker.regions.push(region))
        };
        let Some(region) = (if address < Provenance::NULL_REACH { None } else { known.or_else(find) }) else {
            return Target::NOWHERE;
        };
        let object = &region.object;
        let is_freed = self.plan.code.tables.uses_heap && self.worker.attempt.heap().has_freed(object.address);
        let place = object
            .storage
            .as_ref()
            .filter(|_| !is_freed)
            .map_or(Place::Released, |storage| Place::Global(region, storage));
        Target::whole(place, object.address, object.size, object.address.wrapping_sub(object.offset))
    }

    pub(super) fn resolve(&mut self, provenance: Provenance) -> Target<'w> {
        let object = self.object_at(provenance.start());
        match provenance.member() {
            Some(member) if object.size != 0 => {
                Target { start: provenance.start(), size: self.plan.code.tables.members[member].size, ..object }
            }
            _ => object,
        }
    }

    #[inline(always)]
    pub(super) fn resolve_at(&mut self, site: Site, provenance: Provenance) -> Target<'w> {
        if self.worker.targets[site as usize].0 != provenance {
            self.worker.targets[site as usize] = (provenance, self.resolve(provenance));
        }
        self.worker.targets[site as usize].1
    }

    /// The provenance of a pointer of which only the address is known.
    pub(super) fn look_up(&mut self, address: u64) -> Provenance {
        match self.object_at(address) {
            Target { place: Place::Nowhere, .. } => Provenance::of_nothing(address),
            object => Provenance(object.start),
        }
    }

    /// Reads within bounds. `loc` becomes part of the origin of bits that were never given a value.
    #[inline]
    pub(super) fn read(&mut self, target: &Target, lane: usize, offset: u64, size: u32, loc: Loc) -> Datum {
        let (bits, undefined) = match target.place {
            Place::Private => self.wave.private.get(lane, offset, size),
            Place::Local => self.group.local.get(0, offset, size),
            Place::Global(_, storage) => {
                (storage.get(offset, size), if storage.is_all_defined() { 0 } else { storage.undefined(offset, size) })
            }
            Place::Released | Place::Nowhere => (0, 0),
        };
        if undefined == 0 {
            return Datum::defined(bits);
        }
        Datum {
            bits,
            undefined,
            origin: self.origin_at(target, lane, offset + u64::from(undefined.trailing_zeros() / 8), loc),
        }
    }

    pub(super) fn origin_at(&mut self, target: &Target, lane: usize, offset: u64, loc: Loc) -> Origin {
        let (stored, source) = match target.place {
            Place::Private => {
                let variable = self.plan.code.frames.find(offset).and_then(|slot| slot.variable);
                (self.wave.private.origin(lane, offset), variable.map_or(Source::Temporary, Source::Variable))
            }
            Place::Local => (self.group.local.origin(0, offset), Source::Shared(target.object)),
            _ => return self.worker.origins.intern(Source::Shared(target.object), loc).copied(),
        };
        if stored == Origin::HERE { self.worker.origins.intern(source, loc) } else { stored }
    }

    /// Writes within bounds. In global memory, the write must have been tracked first.
    #[inline]
    pub(super) fn write(&mut self, target: &Target, lane: usize, offset: u64, size: u32, datum: Datum) {
        let Datum { bits, undefined, origin } = datum;
        match target.place {
            Place::Private => self.wave.private.set(lane, offset, size, bits, undefined),
            Place::Local => self.group.local.set(0, offset, size, bits, undefined),
            Place::Global(_, storage) => {
                return storage.set(offset, size, bits, if origin == Origin::EXCUSED { 0 } else { undefined });
            }
            Place::Released | Place::Nowhere => return,
        }
        match target.place {
            _ if undefined == 0 => {}
            Place::Private => self.wave.private.set_origin(lane, offset, size, origin),
            _ => self.group.local.set_origin(0, offset, size, origin),
        }
    }

    pub(super) fn noted_pointer(&self, target: &Target, lane: usize, offset: u64) -> Option<NotedPointer> {
        match target.place {
            Place::Private => self.wave.private.noted_pointer(lane, offset),
            Place::Local => self.group.local.noted_pointer(0, offset),
            Place::Global(_, storage) => storage.noted_pointer(offset),
            Place::Released | Place::Nowhere => None,
        }
    }

    pub(super) fn note_pointer(&mut self, target: &Target, lane: usize, offset: u64, entry: Option<NotedPointer>) {
        match target.place {
            Place::Private => self.wave.private.note_pointer(lane, offset, entry),
            Place::Local => self.group.local.note_pointer(0, offset, entry),
            // A member's number means nothing to another kernel, which may be the one to read it.
            Place::Global(_, storage) => {
                storage.note_pointer(offset, entry.map(|(bits, provenance)| (bits, self.without_member(provenance))));
            }
            Place::Released | Place::Nowhere => {}
        }
    }

    pub(super) fn without_member(&mut self, provenance: Provenance) -> Provenance {
        if provenance.member().is_some() { self.look_up(provenance.start()) } else { provenance }
    }
}
