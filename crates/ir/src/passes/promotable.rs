//! Finds the slots that can live in values instead of memory.
//!
//! A slot qualifies if its address goes nowhere else, and every access to it provably passes its checks: a constant
//! offset, in bounds, aligned and within its lifetime.

use crate::analysis::Flow;
use crate::{Access, Block, EntityRef, Function, Inst, Op, SecondaryMap, Slot, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// More pieces than this are cheaper to leave in memory than to carry through every branch.
const MOST_PIECES: usize = 128;

/// A pointer at a known place in a slot.
#[derive(Clone)]
pub(super) struct Place {
    pub slot: Slot,
    pub offset: i64,
    bounds: Range<i64>,
}

pub(super) struct Promotable {
    pub places: FxHashMap<Value, Place>,
    /// For each slot that qualifies, its pieces by offset. They do not overlap.
    pub pieces: BTreeMap<Slot, BTreeMap<i64, Type>>,
}

impl Promotable {
    pub fn find(function: &Function, flow: &Flow) -> Self {
        let pieces = function.slots.keys().map(|slot| (slot, BTreeMap::new())).collect();
        let mut found = Self { places: FxHashMap::default(), pieces };
        for &block in &flow.order {
            let data = &function.blocks[block];
            for inst in &data.insts {
                let understood = usize::from(found.follow(function, inst).is_some());
                found.reject(&inst.args[understood.min(inst.args.len())..]);
            }
            found.reject(&data.exit.args);
            data.exit.edges.iter().for_each(|edge| found.reject(&edge.args));
        }
        found.pieces.retain(|_, pieces| {
            let ends = pieces.iter().map(|(offset, ty)| offset + i64::from(ty.bytes()));
            pieces.len() <= MOST_PIECES && ends.zip(pieces.keys().skip(1)).all(|(end, &next)| end <= next)
        });
        found.reject_uses_after_scope(function, flow);
        found
    }

    fn reject(&mut self, escaping: &[Value]) {
        for place in escaping.iter().filter_map(|value| self.places.get(value)) {
            self.pieces.remove(&place.slot);
        }
    }

    /// Accounts for the instruction's first operand, if that use is harmless.
    fn follow(&mut self, function: &Function, inst: &Inst) -> Option<()> {
        if let Op::SlotAddress(slot) = inst.op {
            let bounds = 0..function.slots[slot].size as i64;
            self.places.insert(inst.results[0], Place { slot, offset: 0, bounds });
        }
        let mut place = self.places.get(inst.args.first()?)?.clone();
        match &inst.op {
            Op::Load(access) | Op::Store(access) => return self.add_access(function, &place, access),
            Op::Offset(scale) => {
                let index = function.type_of(inst.args[1]).signed(function.as_constant(inst.args[1])?);
                place.offset = place.offset.checked_add(index.checked_mul(*scale)?)?;
            }
            Op::Narrow(member) => place.bounds = place.span(member.size)?,
            Op::Enclose(_) => {}
            _ => return None,
        }
        self.places.insert(inst.results[0], place);
        Some(())
    }

    fn add_access(&mut self, function: &Function, place: &Place, access: &Access) -> Option<()> {
        place.span(access.size.into())?;
        if access.align > function.slots[place.slot].align || place.offset % i64::from(access.align) != 0 {
            return None;
        }
        let pieces = self.pieces.get_mut(&place.slot)?;
        let fits = |&(offset, ty): &(u32, Type)| {
            let piece = *pieces.entry(place.offset + i64::from(offset)).or_insert(ty);
            piece.bits() == ty.bits() && (piece == Type::Ptr) == (ty == Type::Ptr)
        };
        access.parts.iter().all(fits).then_some(())
    }

    fn reject_uses_after_scope(&mut self, function: &Function, flow: &Flow) {
        // The slots that may have ended at the start of each block.
        let mut ended: SecondaryMap<Block, Vec<u64>> =
            SecondaryMap::with_default(vec![0; function.slots.len().div_ceil(64)]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.order {
                let mut state = ended[block].clone();
                let bit = |slot: Slot| (slot.index() / 64, 1u64 << (slot.index() % 64));
                for inst in &function.blocks[block].insts {
                    match inst.op {
                        Op::LifetimeStart(slot) => state[bit(slot).0] &= !bit(slot).1,
                        Op::LifetimeEnd(slot) => state[bit(slot).0] |= bit(slot).1,
                        Op::Load(_) | Op::Store(_) => {
                            let slot = self.places.get(&inst.args[0]).map(|place| place.slot);
                            if slot.is_some_and(|slot| state[bit(slot).0] & bit(slot).1 != 0) {
                                self.reject(&inst.args[..1]);
                            }
                        }
                        _ => {}
                    }
                }
                for target in function.blocks[block].exit.targets() {
                    for (word, &more) in ended[target].iter_mut().zip(&state) {
                        changed |= more & !*word != 0 && flow.rank(target) <= flow.rank(block);
                        *word |= more;
                    }
                }
            }
        }
    }
}

impl Place {
    /// The `size` bytes from here, if they are in bounds.
    fn span(&self, size: u64) -> Option<Range<i64>> {
        let end = self.offset.checked_add_unsigned(size)?;
        (self.bounds.start <= self.offset && end <= self.bounds.end).then_some(self.offset..end)
    }
}
