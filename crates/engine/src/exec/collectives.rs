//! What work-items compute together at a meeting.
//!
//! Each leaves an *offer* as it arrives. When all are there, the first half of each offer is replaced with its result.

use super::target::Datum;
use super::{Cursor, Worker};
use crate::lanes::{self, LANES, Operand};
use crate::memory::{Origin, Source};
use gridstep_ir::{BinaryOp, Collective, Loc, Type, eval};
use smallvec::SmallVec;

/// The two operands of a collective.
pub(super) type Offer = [Datum; 2];

/// The origin of what is read from a work-item that takes no part.
pub(super) fn absent_origin(worker: &mut Worker, loc: Loc, was_reported: bool) -> Origin {
    if was_reported { Origin::EXCUSED } else { worker.origins.intern(Source::Absent, loc) }
}

fn wholly_undefined(ty: Type, origin: Origin) -> Datum {
    Datum { bits: 0, undefined: ty.ones(), origin }
}

fn apply(op: BinaryOp, ty: Type, a: Datum, b: Datum) -> Datum {
    let bits = eval::binary(op, ty, a.bits, b.bits);
    match [a, b].into_iter().find(|datum| datum.undefined != 0) {
        Some(doubtful) => Datum { bits, ..wholly_undefined(ty, doubtful.origin.computed()) },
        None => Datum::defined(bits),
    }
}

/// `offers` are those of a group or sub-group, and `members` the rising indices of those that take part.
pub(super) fn combine((collective, ty): (Collective, Type), offers: &mut [Offer], members: &[usize], absent: Origin) {
    let value = |member: usize| offers[member][0];
    let mut results: SmallVec<[Datum; LANES]> = SmallVec::new();
    match collective {
        Collective::Reduce(op) => {
            let cluster = Some(offers[members[0]][1].bits as usize).filter(|&size| size != 0).unwrap_or(usize::MAX);
            for together in members.chunk_by(|a, b| a / cluster == b / cluster) {
                let total = together.iter().map(|&member| value(member)).reduce(|a, b| apply(op, ty, a, b));
                results.extend(together.iter().filter_map(|_| total));
            }
        }
        Collective::Scan(op) | Collective::ScanBefore(op) => {
            let mut total = None;
            for &member in members {
                let before = total.unwrap_or(offers[member][1]);
                let after = *total.insert(total.map_or(value(member), |total| apply(op, ty, total, value(member))));
                results.push(if matches!(collective, Collective::Scan(_)) { after } else { before });
            }
        }
        Collective::Shuffle => results.extend(members.iter().map(|&member| {
            let source = offers[member][1];
            let is_member = |index: usize| members.get(index) == Some(&index) || members.binary_search(&index).is_ok();
            match source.bits as usize {
                _ if source.undefined != 0 => wholly_undefined(ty, source.origin.computed()),
                index if is_member(index) => value(index),
                _ => wholly_undefined(ty, absent),
            }
        })),
        Collective::Ballot => {
            let mut ballot = Datum::default();
            for (member, vote) in members.iter().map(|&member| (member, value(member))) {
                ballot.bits |= vote.bits << member;
                ballot.undefined |= vote.undefined << member;
                ballot.origin = if vote.undefined != 0 { vote.origin.computed() } else { ballot.origin };
            }
            results.resize(members.len(), ballot);
        }
        Collective::Match => {
            let doubtful = members.iter().map(|&member| value(member)).find(|datum| datum.undefined != 0);
            results.extend(members.iter().map(|&member| {
                let peers = members.iter().filter(|&&other| value(other).bits == value(member).bits);
                let peers = Datum::defined(peers.map(|&other| 1 << other).sum());
                doubtful.map_or(peers, |doubtful| wholly_undefined(Type::I64, doubtful.origin.computed()))
            }));
        }
    }
    members.iter().zip(results).for_each(|(&member, result)| offers[member][0] = result);
}

impl Cursor<'_, '_> {
    pub(super) fn offer(&mut self, operands: &[Operand]) {
        self.wave.offers.resize(LANES, Offer::default());
        for lane in lanes::each(self.regs.mask) {
            self.wave.offers[lane] = [self.datum(operands[0], lane), self.datum(operands[1], lane)];
        }
    }

    pub(super) fn receive(&mut self, result: Operand) {
        let offers = &self.wave.offers;
        self.regs.set_each(result, |_, lane| offers[lane][0].bits);
        for lane in lanes::each(self.regs.mask) {
            self.regs.set_doubt(result, lane, offers[lane][0].undefined, offers[lane][0].origin);
        }
    }
}
