//! Decides which lanes of an access may go ahead, and reports the rest.

use super::Cursor;
use super::target::{Datum, Place, Target};
use crate::code::{Pointer, Site};
use crate::fault::{BadAccess, Detail, Problem, Purpose};
use crate::lanes::{self, LANES, Mask, mask_where, simd};
use crate::memory::{Addresses, Object, Provenance};
use gridstep_ir::{Dialect, Loc};

/// A wave that has had this many accesses skipped is running on garbage, perhaps for ever.
const MOST_SKIPPED: u32 = 1 << 18;

/// One access of the source program.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub site: Site,
    pub size: u64,
    pub align: u32,
    pub reads: bool,
    pub writes: bool,
    /// A struct may be copied through a pointer to its first member.
    pub copies_struct: bool,
}

/// Where lanes access a target's memory.
#[derive(Clone, Copy)]
pub(super) enum Offsets<'a> {
    Same(u64),
    /// Lanes that take no part repeat the offset of one that does.
    Each(&'a [u64; LANES]),
}

impl Offsets<'_> {
    #[inline(always)]
    pub fn of(self, lane: usize) -> u64 {
        match self {
            Self::Same(offset) => offset,
            Self::Each(offsets) => offsets[lane % LANES],
        }
    }
}

simd! {
    /// Gives the lanes that are in bounds and aligned, and fills in the offsets.
    fn locate(
        addresses: &[u64; LANES],
        mask: Mask,
        target: &Target,
        request: &Request,
        offsets: &mut [u64; LANES],
    ) -> Mask {
        let Some(last) = target.size.checked_sub(request.size) else { return 0 };
        let (start, base, low_bits) = (target.start, target.base, u64::from(request.align) - 1);
        // Negative if the address lies before the start or after the last place, or has low bits set.
        let flaw = |address: u64| {
            let distance = address.wrapping_sub(start);
            distance | last.wrapping_sub(distance) | (address & low_bits).wrapping_neg()
        };
        offsets.iter_mut().zip(addresses).for_each(|(offset, address)| *offset = address.wrapping_sub(base));
        if mask == Mask::MAX && addresses.iter().fold(0, |flaws, &address| flaws | flaw(address)) as i64 >= 0 {
            return mask;
        }
        let good = mask & mask_where(|lane| flaw(addresses[lane]) as i64 >= 0);
        let model = offsets[lanes::first(good)];
        lanes::choose(offsets, !good, |_| model, |_, offset| offset);
        good
    }
}

fn is_mapped(object: &Object, offset: u64, request: &Request) -> bool {
    let mut mappings = object.mappings.iter().filter(|mapping| request.writes || mapping.for_writing);
    mappings.any(|mapping| offset < mapping.range.end && mapping.range.start < offset + request.size)
}

fn is_forbidden(object: &Object, request: &Request) -> bool {
    (request.writes && !object.writable) || (request.reads && !object.readable)
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn loc_of(&self, site: Site) -> Loc {
        self.plan.code.tables.sites[site as usize].loc
    }

    /// Calls `perform` for each target with the lanes that may access it. Gives the lanes that were skipped.
    #[inline(always)]
    pub(super) fn reach(
        &mut self,
        pointer: Pointer,
        request: &Request,
        mut perform: impl FnMut(&mut Self, &Target<'w>, Mask, Offsets),
    ) -> Mask {
        let (mut left, mut done) = (self.regs.mask, 0);
        if self.regs.undefined(pointer.address) != 0 {
            left &= !self.refuse_undefined(pointer, self.loc_of(request.site));
        }
        while left != 0 {
            let mut provenance = Provenance(self.regs.get(pointer.provenance, lanes::first(left)));
            let mask = left & self.regs.lanes_equal_to(pointer.provenance, provenance.0);
            left &= !mask;
            let mut target = self.resolve_at(request.site, provenance);
            if request.copies_struct && request.size > target.size && provenance.member().is_some() {
                provenance = Provenance(target.object);
                target = self.resolve(provenance);
            }
            let (address, mut each);
            let (good, offsets) = if self.regs.head(pointer.address).varies {
                each = [0; LANES];
                (locate(self.regs.lanes(pointer.address), mask, &target, request, &mut each), Offsets::Each(&each))
            } else {
                address = self.regs.head(pointer.address).bits;
                let is_good = target.holds(address, request.size) && address & (u64::from(request.align) - 1) == 0;
                (if is_good { mask } else { 0 }, Offsets::Same(address.wrapping_sub(target.base)))
            };
            let mut good = self.permitted(&target, request, good, offsets);
            if good != mask {
                good |= self.refuse(pointer, request, (provenance, &target), mask & !good);
            }
            if good != 0 {
                perform(self, &target, good, offsets);
                done |= good;
            }
        }
        self.regs.mask & !done
    }

    /// The same for one lane, whose access has a size of its own. Gives the offset too.
    pub(super) fn reach_one(
        &mut self,
        lane: usize,
        address: Datum,
        provenance: Provenance,
        request: &Request,
    ) -> Option<(Target<'w>, u64)> {
        if address.undefined != 0 && provenance != Provenance::NULL {
            self.use_undefined(self.loc_of(request.site), 1 << lane, address.origin, Purpose::Address);
            return None;
        }
        let narrow = self.resolve(provenance);
        let provenance = if request.copies_struct && request.size > narrow.size {
            self.without_member(provenance)
        } else {
            provenance
        };
        let target = self.resolve(provenance);
        match self.diagnose(lane, address.bits, request, (provenance, &target)) {
            Some(access) if !self.object_to(request, 1 << lane, access) => None,
            _ => Some((target, address.bits - target.base)),
        }
    }

    #[inline(always)]
    fn permitted(&self, target: &Target, request: &Request, mask: Mask, offsets: Offsets) -> Mask {
        match target.place {
            Place::Private => mask & !self.wave.out_of_scope[(target.object - target.base) as usize / 4],
            Place::Local => mask,
            Place::Global(region, _) if is_forbidden(&region.object, request) => 0,
            Place::Global(region, _) if region.object.mappings.is_empty() => mask,
            Place::Global(region, _) => lanes::each(mask)
                .filter(|&lane| !is_mapped(&region.object, offsets.of(lane), request))
                .fold(0, |mask, lane| mask | 1 << lane),
            Place::Released | Place::Nowhere => 0,
        }
    }

    #[cold]
    fn refuse_undefined(&mut self, pointer: Pointer, loc: Loc) -> Mask {
        let mask =
            self.regs.undefined(pointer.address) & !self.regs.lanes_equal_to(pointer.provenance, Provenance::NULL.0);
        self.require_defined(pointer.address, mask, loc, Purpose::Address);
        self.count_skipped(mask);
        mask
    }

    /// Gives the lanes that go ahead all the same.
    #[cold]
    fn refuse(&mut self, pointer: Pointer, request: &Request, reached: (Provenance, &Target), mut mask: Mask) -> Mask {
        let mut allowed = 0;
        while mask != 0 {
            let diagnose = |lane| self.diagnose(lane, self.regs.get(pointer.address, lane), request, reached);
            let Some(access) = diagnose(lanes::first(mask)) else { break };
            let alike =
                lanes::each(mask).filter(|&lane| diagnose(lane).is_some_and(|other| other.problem == access.problem));
            let alike = alike.fold(0, |alike, lane| alike | 1 << lane);
            allowed |= if self.object_to(request, alike, access) { alike } else { 0 };
            mask &= !alike;
        }
        allowed
    }

    /// Reports an access, and tells whether it goes ahead all the same.
    fn object_to(&mut self, request: &Request, mask: Mask, access: BadAccess) -> bool {
        self.fault(self.loc_of(request.site), mask, Detail::Access(access));
        if !access.goes_ahead() {
            self.count_skipped(mask);
        }
        access.goes_ahead()
    }

    pub(super) fn count_skipped(&mut self, mask: Mask) {
        self.wave.skipped_accesses += 1;
        if self.wave.skipped_accesses >= MOST_SKIPPED {
            self.wave.doomed |= mask;
            self.group.log.excuse_barriers();
        }
    }

    fn diagnose(
        &self,
        lane: usize,
        address: u64,
        request: &Request,
        (provenance, target): (Provenance, &Target),
    ) -> Option<BadAccess> {
        let offset = address.wrapping_sub(target.base);
        let problem = match target.place {
            Place::Nowhere if provenance == Provenance::NULL => Problem::Null,
            Place::Nowhere if self.plan.module.dialect() == Dialect::Cuda && Addresses::may_be_hosts(address) => {
                Problem::Foreign
            }
            Place::Nowhere => Problem::Wild,
            Place::Released => Problem::Released,
            Place::Private if self.permitted(target, request, 1 << lane, Offsets::Same(offset)) == 0 => {
                Problem::ScopeEnded
            }
            _ if !target.holds(address, request.size) => Problem::OutOfBounds,
            _ if !address.is_multiple_of(request.align.into()) => Problem::Misaligned(request.align),
            Place::Global(region, _) if is_forbidden(&region.object, request) => Problem::Forbidden,
            Place::Global(region, _) if is_mapped(&region.object, offset, request) => Problem::Mapped,
            _ => return None,
        };
        let is_read_forbidden =
            matches!(target.place, Place::Global(region, _) if problem == Problem::Forbidden && region.object.writable);
        Some(BadAccess {
            problem,
            writes: request.writes && !is_read_forbidden,
            size: request.size,
            address,
            provenance,
        })
    }
}
