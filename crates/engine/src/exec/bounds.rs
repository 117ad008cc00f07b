//! Decides which lanes of an access may go ahead, and reports the rest.

use super::Cursor;
use super::locate::locate;
use super::target::{Datum, Place, Target};
use crate::code::{Address, Site, Term};
use crate::fault::{BadAccess, Detail, Problem, Purpose};
use crate::lanes::{self, LANES, Mask, Offsets, Spread};
use crate::memory::{Addresses, Object, Origin, Provenance};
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
        address: &Address,
        request: &Request,
        mut perform: impl FnMut(&mut Self, &Target<'w>, Mask, Offsets),
    ) -> Mask {
        let (provenance, mask) = (self.regs.head(address.provenance), self.regs.mask);
        if !provenance.varies {
            let target = self.resolve_at(request.site, Provenance(provenance.bits));
            let mut spread = self.worker.spread.take().unwrap_or_else(|| Box::new(Spread::EMPTY));
            let offsets = locate(self.regs, address, (&target, request), &mut spread);
            let offsets = offsets.filter(|&offsets| self.permitted(&target, request, mask, offsets) == mask);
            let is_done = offsets.map(|offsets| perform(self, &target, mask, offsets)).is_some();
            self.worker.spread = Some(spread);
            if is_done {
                return 0;
            }
        }
        self.reach_each(address, request, &mut perform)
    }

    pub(super) fn address_in(&self, address: &Address, lane: usize) -> Datum {
        address.terms.iter().fold(Datum::defined(address.displacement), |sum, term| {
            let index = self.datum(term.index, lane);
            let is_cause = index.undefined != 0 && (sum.undefined == 0 || index.origin.computed() == Origin::EXCUSED);
            Datum { bits: sum.bits.wrapping_add(term.distance(index.bits)), ..if is_cause { index } else { sum } }
        })
    }

    #[inline(never)]
    fn reach_each(
        &mut self,
        address: &Address,
        request: &Request,
        perform: &mut dyn FnMut(&mut Self, &Target<'w>, Mask, Offsets),
    ) -> Mask {
        let (mut left, mut done) = (self.regs.mask & !self.refuse_undefined(address, request.site), 0);
        let (mut addresses, mut provenances) = ([0; LANES], [0; LANES]);
        for lane in lanes::each(left) {
            let add = |sum: u64, term: &Term| sum.wrapping_add(term.distance(self.regs.get(term.index, lane)));
            addresses[lane] = address.terms.iter().fold(address.displacement, add);
            provenances[lane] = self.adopt(Provenance(self.regs.get(address.provenance, lane)), addresses[lane]).0;
        }
        if let Some((whole, spread)) = self.within_members(left, (&addresses, &provenances), request) {
            perform(self, &whole, left, Offsets::Each(&spread));
            return self.regs.mask & !left;
        }
        while left != 0 {
            let mut provenance = Provenance(provenances[lanes::first(left)]);
            let mut mask = left & lanes::equal_to(&provenances, provenance.0);
            let mut target = self.resolve_at(request.site, provenance);
            if request.copies_struct && request.size > target.size && provenance.member().is_some() {
                provenance = Provenance(target.object);
                target = self.resolve(provenance);
            }
            let is_huge = target.start.wrapping_sub(target.base).saturating_add(target.size) > u32::MAX.into();
            if is_huge {
                mask &= lanes::equal_to(&addresses, addresses[lanes::first(mask)]);
            }
            left &= !mask;
            let offset = |lane: usize| addresses[lane].wrapping_sub(target.base);
            let is_good = |&lane: &usize| {
                target.holds(addresses[lane], request.size)
                    && addresses[lane] & (u64::from(request.align) - 1) == 0
                    && self.permitted(&target, request, 1 << lane, Offsets::Same(offset(lane))) != 0
            };
            let mut good = lanes::each(mask).filter(is_good).fold(0, |good, lane| good | 1 << lane);
            if good != mask {
                good |= self.refuse(&addresses, request, (provenance, &target), mask & !good);
            }
            if good != 0 {
                let (leader, spread) = (lanes::first(good), Spread::of(good, |lane| offset(lane) as u32));
                let are_same = good & !lanes::equal_to(&addresses, addresses[leader]) == 0;
                perform(
                    self,
                    &target,
                    good,
                    if are_same { Offsets::Same(offset(leader)) } else { Offsets::Each(&spread) },
                );
                done |= good;
            }
        }
        self.regs.mask & !done
    }

    /// If each lane keeps to the same array member of a struct of its own, gives the object that holds them all.
    fn within_members(
        &mut self,
        mask: Mask,
        (addresses, provenances): (&[u64; LANES], &[u64; LANES]),
        request: &Request,
    ) -> Option<(Target<'w>, Spread)> {
        let leader = Provenance(provenances[lanes::first(mask)]);
        let size = self.plan.code.tables.members[leader.member()?].size;
        let (whole, last) = (self.object_at(leader.start()), size.checked_sub(request.size)?);
        let is_good = |lane: usize| {
            let own = Provenance(provenances[lane]);
            own.member() == leader.member()
                && whole.holds(own.start(), size)
                && addresses[lane].wrapping_sub(own.start()) <= last
                && addresses[lane] & (u64::from(request.align) - 1) == 0
                && addresses[lane].wrapping_sub(whole.base) <= (u32::MAX / 2).into()
        };
        let spread =
            lanes::each(mask).all(is_good).then(|| Spread::of(mask, |lane| (addresses[lane] - whole.base) as u32))?;
        (self.permitted(&whole, request, mask, Offsets::Each(&spread)) == mask).then_some((whole, spread))
    }

    /// A pointer that the host moved out of its object, such as `data - 1`, belongs to the one that it leads back into.
    #[inline(always)]
    fn adopt(&mut self, provenance: Provenance, address: u64) -> Provenance {
        let is_stray = provenance == Provenance::WILD && Addresses::include(address);
        match is_stray.then(|| self.object_at(address)) {
            Some(object @ Target { place: Place::Global(..), .. }) => Provenance(object.start),
            _ => provenance,
        }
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
        let provenance = self.adopt(provenance, address.bits);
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

    /// Gives the lanes that it has refused.
    fn refuse_undefined(&mut self, address: &Address, site: Site) -> Mask {
        let undefined = address.terms.iter().fold(0, |mask, term| mask | self.regs.undefined(term.index));
        let refused = undefined & !self.regs.lanes_equal_to(address.provenance, Provenance::NULL.0);
        let mut left = refused;
        while left != 0 {
            let origin = |lane| self.address_in(address, lane).origin;
            let leading = origin(lanes::first(left));
            let alike =
                lanes::each(left).filter(|&lane| origin(lane) == leading).fold(0, |mask, lane| mask | 1 << lane);
            self.use_undefined(self.loc_of(site), alike, leading, Purpose::Address);
            left &= !alike;
        }
        if undefined != 0 {
            self.count_skipped(refused);
        }
        refused
    }

    /// Gives the lanes that go ahead all the same.
    #[cold]
    fn refuse(
        &mut self,
        addresses: &[u64; LANES],
        request: &Request,
        reached: (Provenance, &Target),
        mut mask: Mask,
    ) -> Mask {
        let mut allowed = 0;
        while mask != 0 {
            let diagnose = |lane: usize| self.diagnose(lane, addresses[lane], request, reached);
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
