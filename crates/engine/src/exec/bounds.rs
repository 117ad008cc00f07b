//! Decides which lanes of an access may go ahead.

use super::Cursor;
use super::locate::locate;
use super::target::{Datum, Place, Target};
use crate::code::{Address, Site, Term};
use crate::fault::Purpose;
use crate::lanes::{self, LANES, Mask, Offsets, Spread};
use crate::memory::{Addresses, Object, Origin, Provenance};
use gridstep_ir::Loc;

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

impl Request {
    pub fn read(site: Site, size: u64, align: u32) -> Self {
        Self { site, size, align, reads: true, writes: false, copies_struct: false }
    }

    /// The other half of a copy.
    pub fn to_write(self) -> Self {
        Self { reads: false, writes: true, ..self }
    }

    #[inline(always)]
    pub fn is_aligned_at(&self, address: u64) -> bool {
        address & (u64::from(self.align) - 1) == 0
    }

    #[inline]
    pub fn is_forbidden(&self, object: &Object) -> bool {
        (self.writes && !object.writable) || (self.reads && !object.readable)
    }

    #[inline]
    pub fn meets_mapping(&self, object: &Object, offset: u64) -> bool {
        let mut mappings = object.mappings.iter().filter(|mapping| self.writes || mapping.for_writing);
        mappings.any(|mapping| offset < mapping.range.end && mapping.range.start < offset + self.size)
    }
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn loc_of(&self, site: Site) -> Loc {
        self.plan.code.tables.loc_of(site)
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

    /// The slow way of [`Self::reach`], for lanes that differ in their targets or may be at fault.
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
            // A spread has 32 bits for each offset, so here only lanes with one address go together.
            let is_huge = target.start.wrapping_sub(target.base).saturating_add(target.size) > u32::MAX.into();
            if is_huge {
                mask &= lanes::equal_to(&addresses, addresses[lanes::first(mask)]);
            }
            left &= !mask;
            let offset = |lane: usize| addresses[lane].wrapping_sub(target.base);
            let is_good = |lane: usize| {
                target.holds(addresses[lane], request.size)
                    && request.is_aligned_at(addresses[lane])
                    && self.permitted(&target, request, 1 << lane, Offsets::Same(offset(lane))) != 0
            };
            let mut good = lanes::those(mask, is_good);
            if good != mask {
                good |= self.refuse(&addresses, request, (provenance, &target), mask & !good);
            }
            if good != 0 {
                let (leader, spread) = (lanes::first(good), Spread::of(good, |lane| offset(lane) as u32));
                let are_same = good & !lanes::equal_to(&addresses, addresses[leader]) == 0;
                let offsets = if are_same { Offsets::Same(offset(leader)) } else { Offsets::Each(&spread) };
                perform(self, &target, good, offsets);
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
                && request.is_aligned_at(addresses[lane])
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

    /// Checks one lane, whose access has a size of its own. Gives the target and the offset, if it may go ahead.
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
    pub(super) fn permitted(&self, target: &Target, request: &Request, mask: Mask, offsets: Offsets) -> Mask {
        match target.place {
            Place::Private => mask & !self.wave.out_of_scope[(target.object - target.base) as usize / 4],
            Place::Local => mask,
            Place::Global(region, _) if request.is_forbidden(&region.object) => 0,
            Place::Global(region, _) if region.object.mappings.is_empty() => mask,
            Place::Global(region, _) => {
                lanes::those(mask, |lane| !request.meets_mapping(&region.object, offsets.of(lane)))
            }
            Place::Released | Place::Nowhere => 0,
        }
    }
}
