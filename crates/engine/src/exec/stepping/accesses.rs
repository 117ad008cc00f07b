//! Which watched memory a step is about to touch. Looking ahead keeps watchpoints out of the steps themselves.

use crate::code::{Action, Other, Step};
use crate::debug::Item;
use crate::exec::Cursor;
use crate::exec::target::{Place, Target};
use crate::lanes::{self, Operand};
use crate::memory::Provenance;
use crate::sampler::Sampler;
use gridstep_ir::ImageOp;
use std::ops::Range;

/// Watched bytes.
#[derive(Clone)]
pub(crate) enum Spot {
    /// By their addresses.
    Private(Item, Range<u64>),
    /// Of the group at this place in the schedule.
    Local(u64, Range<u64>),
    /// By the addresses of their backing, which a buffer shares with its sub-buffers.
    Global(Range<u64>),
}

#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub spot: usize,
    pub item: Item,
    pub writes: bool,
}

/// Takes a lane, a pointer's provenance, the addresses, and whether they are written.
type Visitor<'v> = &'v mut dyn FnMut(usize, Provenance, Range<u64>, bool);

impl Cursor<'_, '_> {
    pub(super) fn note_touches(&mut self, step: &Step, spots: &[Spot], touches: &mut Vec<Touch>) {
        let mut accesses = Vec::new();
        self.foresee(step, &mut |lane, provenance, range, writes| accesses.push((lane, provenance, range, writes)));
        let mut resolved = (Provenance::NULL, Target::NOWHERE);
        for (lane, provenance, range, writes) in accesses {
            if resolved.0 != provenance {
                resolved = (provenance, self.object_at(provenance.start()));
            }
            let (target, size) = (resolved.1, range.end.wrapping_sub(range.start));
            if !target.holds(range.start, size) {
                continue;
            }
            let item = Item { position: self.group.position, index: self.wave.first_item + lane as u32 };
            let meets = |watched: &Range<u64>, start: u64| start < watched.end && watched.start < start + size;
            let is_hit = |spot: &Spot| match (spot, target.place) {
                (Spot::Private(owner, watched), Place::Private) => *owner == item && meets(watched, range.start),
                (Spot::Local(owner, watched), Place::Local) => *owner == item.position && meets(watched, range.start),
                (Spot::Global(watched), Place::Global(_, storage)) => {
                    meets(watched, storage.host_address(range.start - target.base).addr() as u64)
                }
                _ => false,
            };
            touches.extend((0..spots.len()).filter(|&spot| is_hit(&spots[spot])).map(|spot| Touch {
                spot,
                item,
                writes,
            }));
        }
    }

    fn foresee(&mut self, step: &Step, visit: Visitor) {
        match step {
            Step::Load(transfer) | Step::Store(transfer) => {
                for lane in lanes::each(self.regs.mask) {
                    let address = self.address_in(&transfer.address, lane).bits;
                    let provenance = Provenance(self.regs.get(transfer.address.provenance, lane));
                    for &(distance, len) in &transfer.spans {
                        let start = address.wrapping_add(distance.into());
                        visit(lane, provenance, start..start.wrapping_add(len.into()), matches!(step, Step::Store(_)));
                    }
                }
            }
            Step::Other(other) => lanes::each(self.regs.mask).for_each(|lane| self.foresee_action(other, lane, visit)),
            Step::Compute(_) | Step::Copy { .. } | Step::Move { .. } | Step::Watch(_) | Step::Check { .. } => {}
        }
    }

    fn foresee_action(&mut self, step: &Other, lane: usize, visit: Visitor) {
        let arg = |index: usize| self.regs.get(step.args[index], lane);
        let mut through = |pointer: usize, distance: u64, size: u64, writes: bool| {
            let start = arg(pointer).wrapping_add(distance);
            visit(lane, Provenance(arg(pointer + 1)), start..start.wrapping_add(size), writes);
        };
        match step.action {
            Action::CopyBytes(..) => {
                [(2, false), (0, true)].into_iter().for_each(|(at, writes)| through(at, 0, arg(4), writes))
            }
            Action::Fill(_) => through(0, 0, arg(3), true),
            Action::Atomic(_, _, ty) => {
                [false, true].into_iter().for_each(|writes| through(0, 0, ty.bytes().into(), writes))
            }
            Action::GroupCopy(_, element) if lane == lanes::first(self.regs.mask) && self.is_first_to_copy(lane) => {
                const MOST_ELEMENTS: u64 = 1 << 20;
                let size = u64::from(element);
                for index in 0..arg(4).min(MOST_ELEMENTS) {
                    through(2, (index * size).wrapping_mul(arg(6)), size, false);
                    through(0, (index * size).wrapping_mul(arg(5)), size, true);
                }
            }
            Action::Image(_, op @ (ImageOp::Read | ImageOp::Write(_)), coordinates, _) => {
                let (image, sampler, writes) = (arg(0), Sampler(arg(2)), op != ImageOp::Read);
                let operands: &[Operand] = &step.args[if writes { 2 } else { 3 }..];
                let at: [f64; 3] = std::array::from_fn(|axis| {
                    crate::exec::images::number(self.regs.get(operands[axis], lane), coordinates, true)
                });
                let Place::Global(region, _) = self.object_at(image).place else { return };
                let Some(shape) = &region.object.image else { return };
                let pixels: Vec<[i64; 3]> = match writes {
                    true => vec![at.map(|coordinate| coordinate as i64)],
                    false => {
                        sampler.blend(shape, at, coordinates.is_float()).corners().map(|(pixel, _)| pixel).collect()
                    }
                };
                for start in pixels.into_iter().filter_map(|pixel| Some(image + shape.offset_of(pixel)?)) {
                    visit(lane, Provenance(image), start..start + shape.pixel_size(), writes);
                }
            }
            _ => {}
        }
    }
}
