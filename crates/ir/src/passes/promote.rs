//! Moves slots into SSA values, one for each piece. The start of a lifetime assigns an undefined value.

use super::promotable::Promotable;
use crate::analysis::Flow;
use crate::{
    Access, Block, Conversion, Function, Inst, Loc, Op, PrimaryMap, SecondaryMap, Slot, SlotData, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

type Piece = (Slot, i64);

/// Returns whether any slot was promoted.
pub(super) fn promote_slots(function: &mut Function) -> bool {
    super::remove_dead_code(function);
    let flow = Flow::new(function);
    let found = Promotable::find(function, &flow);
    if found.pieces.is_empty() {
        return false;
    }
    let mut promoter = Promoter { function, flow: &flow, found: &found, latest: FxHashMap::default() };
    let added = promoter.add_params();
    let mut replacements = FxHashMap::default();
    for &block in &flow.order {
        if block == Function::ENTRY {
            let starts = found.pieces.keys().map(|&slot| Inst::new(Op::LifetimeStart(slot), &[], &[], Loc::default()));
            promoter.function.blocks[block].insts.splice(0..0, starts);
        }
        for inst in std::mem::take(&mut promoter.function.blocks[block].insts) {
            promoter.rewrite(block, inst, &mut replacements);
        }
        for index in 0..promoter.function.blocks[block].exit.edges.len() {
            for &piece in &added[promoter.function.blocks[block].exit.edges[index].target] {
                let value = promoter.current(block, piece);
                promoter.function.blocks[block].exit.edges[index].args.push(value);
            }
        }
    }
    function.replace_uses(&replacements);
    remove_slots(function, &found);
    true
}

struct Promoter<'a> {
    function: &'a mut Function,
    flow: &'a Flow,
    found: &'a Promotable,
    /// The last value that each piece has been given in each block.
    latest: FxHashMap<(Block, Piece), Value>,
}

impl<'a> Promoter<'a> {
    fn pieces_of(&self, slot: Slot) -> impl Iterator<Item = (Piece, Type)> + use<'a> {
        self.found.pieces.get(&slot).into_iter().flatten().map(move |(&offset, &ty)| ((slot, offset), ty))
    }

    /// The pieces that an access through `pointer` touches, if they are being promoted.
    fn touched(&self, pointer: Value, access: &Access) -> Option<Vec<Piece>> {
        let place = self.found.places.get(&pointer).filter(|place| self.found.pieces.contains_key(&place.slot))?;
        Some(access.parts.iter().map(|&(offset, _)| (place.slot, place.offset + i64::from(offset))).collect())
    }

    fn type_of(&self, (slot, offset): Piece) -> Type {
        self.found.pieces[&slot][&offset]
    }

    /// Adds a parameter wherever different assignments to a piece can meet.
    fn add_params(&mut self) -> SecondaryMap<Block, Vec<Piece>> {
        let mut assigned_in: BTreeMap<Piece, BTreeSet<Block>> = BTreeMap::new();
        let mut crosses_blocks = FxHashSet::default();
        for (block, data) in &self.function.blocks {
            for inst in &data.insts {
                let assigned = match &inst.op {
                    Op::LifetimeStart(slot) => self.pieces_of(*slot).map(|(piece, _)| piece).collect(),
                    Op::Store(access) => self.touched(inst.args[0], access).unwrap_or_default(),
                    Op::Load(access) => {
                        let read = self.touched(inst.args[0], access).into_iter().flatten();
                        let is_fresh = |piece: &Piece| assigned_in.get(piece).is_some_and(|set| set.contains(&block));
                        crosses_blocks.extend(read.filter(|piece| !is_fresh(piece)));
                        continue;
                    }
                    _ => continue,
                };
                for piece in assigned {
                    assigned_in.entry(piece).or_default().insert(block);
                }
            }
        }
        let frontiers = self.flow.frontiers();
        let mut added: SecondaryMap<Block, Vec<Piece>> = SecondaryMap::new();
        for (piece, blocks) in assigned_in.into_iter().filter(|(piece, _)| crosses_blocks.contains(piece)) {
            let mut pending = Vec::from_iter(blocks);
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if added[join].last() != Some(&piece) {
                        let param = self.function.new_value(self.type_of(piece));
                        self.function.blocks[join].params.push(param);
                        self.latest.insert((join, piece), param);
                        added[join].push(piece);
                        pending.push(join);
                    }
                }
            }
        }
        added
    }

    fn current(&mut self, block: Block, piece: Piece) -> Value {
        let mut at = block;
        // The entry block assigns every piece.
        while !self.latest.contains_key(&(at, piece)) {
            at = self.flow.dominator(at).unwrap_or(Function::ENTRY);
        }
        let value = self.latest[&(at, piece)];
        self.latest.insert((block, piece), value);
        value
    }

    fn emit(&mut self, block: Block, op: Op, args: &[Value], ty: Type, loc: Loc) -> Value {
        let result = self.function.new_value(ty);
        self.function.blocks[block].insts.push(Inst::new(op, args, &[result], loc));
        result
    }

    fn cast(&mut self, block: Block, value: Value, ty: Type, loc: Loc) -> Value {
        if self.function.type_of(value) == ty {
            return value;
        }
        self.emit(block, Op::Convert(Conversion::Bitcast), &[value], ty, loc)
    }

    fn rewrite(&mut self, block: Block, inst: Inst, replacements: &mut FxHashMap<Value, Value>) {
        let touched = match &inst.op {
            Op::Load(access) | Op::Store(access) => self.touched(inst.args[0], access),
            _ => None,
        };
        match (&inst.op, touched) {
            (Op::Load(_), Some(pieces)) => {
                for (piece, &result) in pieces.into_iter().zip(&inst.results) {
                    let value = self.current(block, piece);
                    replacements.insert(result, self.cast(block, value, self.function.type_of(result), inst.loc));
                }
            }
            (Op::Store(_), Some(pieces)) => {
                for (piece, &value) in pieces.into_iter().zip(&inst.args[1..]) {
                    let value = self.cast(block, value, self.type_of(piece), inst.loc);
                    self.latest.insert((block, piece), value);
                }
            }
            (&Op::LifetimeStart(slot), _) if self.found.pieces.contains_key(&slot) => {
                for (piece, ty) in self.pieces_of(slot) {
                    let value = match self.function.slots[slot] {
                        SlotData { is_zeroed: true, .. } => self.function.constant(ty, 0),
                        SlotData { variable, .. } => self.emit(block, Op::Undefined(variable), &[], ty, inst.loc),
                    };
                    self.latest.insert((block, piece), value);
                }
            }
            (Op::LifetimeEnd(slot), _) if self.found.pieces.contains_key(slot) => {}
            _ => self.function.blocks[block].insts.push(inst),
        }
    }
}

fn remove_slots(function: &mut Function, found: &Promotable) {
    // The addresses of promoted slots have no users left.
    super::remove_dead_code(function);
    let mut renamed: SecondaryMap<Slot, Slot> = SecondaryMap::new();
    let mut kept = PrimaryMap::new();
    for (slot, data) in function.slots.iter().filter(|(slot, _)| !found.pieces.contains_key(slot)) {
        renamed[slot] = kept.push(data.clone());
    }
    function.slots = kept;
    for slot in function.blocks.values_mut().flat_map(|block| &mut block.insts).filter_map(|inst| inst.op.slot_mut()) {
        *slot = renamed[*slot];
    }
}
