//! Reports the lanes of an access that may not go ahead, and says why.

use super::Cursor;
use super::bounds::Request;
use super::target::{Place, Target};
use crate::code::{Address, Site};
use crate::fault::{BadAccess, Detail, Problem, Purpose};
use crate::lanes::{self, LANES, Mask, Offsets};
use crate::memory::{Addresses, Provenance};
use gridstep_ir::Dialect;

/// A wave that has had this many accesses skipped is running on garbage, perhaps for ever.
const MOST_SKIPPED: u32 = 1 << 18;

impl Cursor<'_, '_> {
    /// Gives the lanes that it has refused.
    pub(super) fn refuse_undefined(&mut self, address: &Address, site: Site) -> Mask {
        let undefined = address.terms.iter().fold(0, |mask, term| mask | self.regs.undefined(term.index));
        let refused = undefined & !self.regs.lanes_equal_to(address.provenance, Provenance::NULL.0);
        let mut left = refused;
        while left != 0 {
            let origin = |lane| self.address_in(address, lane).origin;
            let leading = origin(lanes::first(left));
            let alike = lanes::those(left, |lane| origin(lane) == leading);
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
    pub(super) fn refuse(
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
            let alike = lanes::those(mask, |lane| diagnose(lane).is_some_and(|other| other.problem == access.problem));
            allowed |= if self.object_to(request, alike, access) { alike } else { 0 };
            mask &= !alike;
        }
        allowed
    }

    /// Reports an access, and tells whether it goes ahead all the same.
    pub(super) fn object_to(&mut self, request: &Request, mask: Mask, access: BadAccess) -> bool {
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

    pub(super) fn diagnose(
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
            Place::Global(region, _) if request.is_forbidden(&region.object) => Problem::Forbidden,
            Place::Global(region, _) if request.meets_mapping(&region.object, offset) => Problem::Mapped,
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
