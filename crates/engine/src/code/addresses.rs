//! Makes the arithmetic of an address part of its access.
//!
//! Most addresses are a uniform base plus a 32-bit index. Checking the index is much cheaper than first making a 64-bit
//! address in each lane.

use crate::lanes::Operand;
use gridstep_ir::{Block, Conversion, Function, Inst, Op, SecondaryMap, Slot, Type, Value};
use smallvec::{SmallVec, smallvec};

const MOST_TERMS: usize = 4;

/// The sum of its terms, the first of which is a pointer.
pub(crate) struct Address<T = Operand> {
    pub terms: SmallVec<[Term<T>; MOST_TERMS]>,
    pub displacement: u64,
    pub provenance: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Term<T = Operand> {
    pub index: T,
    /// Whether it is a signed number of 32 bits.
    pub is_extended: bool,
    pub scale: i64,
}

impl<T: Copy> Address<T> {
    pub fn plain(pointer: T, provenance: T) -> Self {
        Self { terms: smallvec![Term { index: pointer, is_extended: false, scale: 1 }], displacement: 0, provenance }
    }
}

impl Term {
    #[inline(always)]
    pub fn distance(&self, index: u64) -> u64 {
        (if self.is_extended { index as i32 as u64 } else { index }).wrapping_mul(self.scale as u64)
    }

    /// While each index has no more bits than this, give or take a factor of 2, the sum of all terms fits in 32.
    #[inline(always)]
    pub fn safe_bits(&self) -> Option<u32> {
        (self.scale.unsigned_abs().leading_zeros() + 28).checked_sub(64)
    }
}

pub(super) struct Addressing<'a> {
    function: &'a Function,
    /// Of the values that can become part of an address.
    definitions: SecondaryMap<Value, Option<&'a Inst>>,
    is_needed: SecondaryMap<Value, bool>,
    slots: SecondaryMap<Value, Option<Slot>>,
}

impl<'a> Addressing<'a> {
    pub fn new(function: &'a Function, order: &[Block]) -> Self {
        let mut this = Self {
            function,
            definitions: SecondaryMap::new(),
            is_needed: SecondaryMap::new(),
            slots: SecondaryMap::new(),
        };
        for inst in order.iter().flat_map(|&block| &function.blocks[block].insts) {
            if let Op::SlotAddress(slot) = inst.op {
                this.slots[inst.results[0]] = Some(slot);
            }
            let widens =
                || [inst.args[0], inst.results[0]].map(|value| function.type_of(value)) == [Type::I32, Type::I64];
            if matches!(inst.op, Op::Offset(_) | Op::Narrow(_))
                || (inst.op == Op::Convert(Conversion::Resize) && widens())
            {
                this.definitions[inst.results[0]] = Some(inst);
            }
        }
        this.find_needed(order);
        this
    }

    /// Finds the values that are used other than as part of an address that is taken apart.
    fn find_needed(&mut self, order: &[Block]) {
        let function = self.function;
        let blocks = || order.iter().map(|&block| &function.blocks[block]);
        for exit in blocks().map(|block| &block.exit) {
            let passed = exit.edges.iter().flat_map(|edge| &edge.args);
            exit.args.iter().chain(passed).for_each(|&value| self.is_needed[value] = true);
        }
        for inst in blocks().flat_map(|block| &block.insts).rev() {
            let mut used = &inst.args[..];
            if let Op::Load(access) | Op::Store(access) = &inst.op {
                let address = self.take_apart(used[0], access.size);
                address.terms.iter().for_each(|term| self.is_needed[term.index] = true);
                used = &used[1..];
            }
            if !self.is_absorbed(inst) {
                used.iter().for_each(|&value| self.is_needed[value] = true);
            }
        }
    }

    pub fn slot_behind(&self, pointer: Value) -> Option<Slot> {
        self.slots[pointer]
    }

    /// Whether only accesses use its result.
    pub fn is_absorbed(&self, inst: &Inst) -> bool {
        matches!(inst.results[..], [result] if self.definitions[result].is_some() && !self.is_needed[result])
    }

    /// For an access of `size` bytes.
    pub fn take_apart(&self, pointer: Value, size: u32) -> Address<Value> {
        let mut address = Address::plain(pointer, pointer);
        while let Some(Inst { op, args, .. }) = self.definitions[address.terms[0].index] {
            let is_within =
                |bounds: u64| address.terms.len() == 1 && address.displacement.saturating_add(size.into()) <= bounds;
            let scale = match op {
                &Op::Offset(scale) => scale,
                // Bounds that the access is sure to keep to make no difference.
                Op::Narrow(member) if is_within(member.size) => {
                    (address.terms[0].index, address.provenance) = (args[0], args[0]);
                    continue;
                }
                _ => break,
            };
            let (index, ty) = (args[1], self.function.type_of(args[1]));
            match (self.function.as_constant(index), self.definitions[index]) {
                (Some(bits), _) => {
                    address.displacement = gridstep_ir::eval::offset(ty, address.displacement, bits, scale)
                }
                // Such an index does not make the address undefined.
                _ if scale == 0 || address.terms.len() == MOST_TERMS => break,
                (_, Some(widening)) => address.terms.push(Term { index: widening.args[0], is_extended: false, scale }),
                _ => address.terms.push(Term { index, is_extended: ty == Type::I32, scale }),
            }
            address.terms[0].index = args[0];
        }
        address
    }
}
