//! Shifts, and work on bits and fields of them.

use super::Assembler;
use super::syntax::{Statement, immediate};
use crate::builtins::cuda::shift;
use gridstep_ir::{BinaryOp, Predicate, Type, UnaryOp, Value};

impl Assembler<'_> {
    pub(super) fn on_bits(&mut self, statement: &Statement) -> Option<()> {
        let ((&to, from), (ty, signed)) = (statement.operands.split_first()?, statement.types().next_back()?);
        let right = if signed { BinaryOp::Ashr } else { BinaryOp::Lshr };
        let result = match (statement.opcode, from) {
            ("shl" | "shr" | "vshl" | "vshr", &[value, count, ref added @ ..])
                if added.is_empty() || statement.has("add") =>
            {
                let (value, count) = (self.read(value, ty)?, self.read(count, Type::I32)?);
                let count = if statement.has("wrap") { calc!(self.b; (count And 31)) } else { count };
                let shifted =
                    shift(self.b, if statement.opcode.ends_with('l') { BinaryOp::Shl } else { right }, value, count);
                self.read_each(added, ty)?.into_iter().fold(shifted, |sum, more| calc!(self.b; (sum Add more)))
            }
            ("shf", &[low, high, count]) => {
                let (halves, count) = (self.read_each(&[low, high], ty)?, self.read(count, Type::I64)?);
                let count =
                    if statement.has("wrap") { calc!(self.b; (count And 31)) } else { calc!(self.b; (count Umin 32)) };
                let both = self.pack(&halves)?;
                let shifted = if statement.has("l") {
                    calc!(self.b; ((both Shl count) Lshr 32))
                } else {
                    calc!(self.b; (both Lshr count))
                };
                self.b.resize(shifted, ty, false)
            }
            ("bfe", &[value, start, length]) => {
                let (value, [start, length]) = (self.read(value, ty)?, self.field(start, length)?);
                let (width, zero) = (self.b.int(Type::I32, ty.bits().into()), self.b.int(ty, 0));
                let above = calc!(self.b; (width UsubSat (start Add length)));
                let (raised, back) = (shift(self.b, BinaryOp::Shl, value, above), calc!(self.b; (above Add start)));
                let (field, is_empty) =
                    (shift(self.b, right, raised, back), self.b.compare_with(Predicate::Eq, length, 0.0));
                self.b.select(is_empty, zero, field)
            }
            ("bfi", &[value, into, start, length]) => {
                let (value, into, [start, length]) =
                    (self.read(value, ty)?, self.read(into, ty)?, self.field(start, length)?);
                let ones = self.b.int(ty, -1);
                let beyond = shift(self.b, BinaryOp::Shl, ones, length);
                let within = self.b.not(beyond);
                let [value, mask] = [value, within].map(|bits| shift(self.b, BinaryOp::Shl, bits, start));
                calc!(self.b; ((value And mask) Or (into And (mask Xor -1))))
            }
            ("popc" | "clz" | "bfind" | "brev", &[value]) => {
                let value = self.read(value, ty)?;
                self.count_or_reverse(statement, value, signed)
            }
            ("prmt", &[low, high, selectors]) if statement.modifiers.len() == 1 => {
                let (halves, selectors) = (self.read_each(&[low, high], ty)?, self.read(selectors, Type::I64)?);
                let both = self.pack(&halves)?;
                let bytes = [0, 4, 8, 12].map(|place| {
                    let place = self.b.int(Type::I64, place);
                    // The fourth bit of a selector spreads the byte's sign.
                    let selector = calc!(self.b; (selectors Lshr place));
                    let byte = calc!(self.b; (((both Lshr (selector Shl 3)) Shl 56) Ashr ((((selector Lshr 3) And 1) Mul 7) Add 56)));
                    self.b.resize(byte, Type::I8, false)
                });
                self.pack(&bytes)?
            }
            ("lop3", [inputs @ .., table]) if inputs.len() == 3 => {
                let table = self
                    .registers
                    .get(*table)
                    .map_or(immediate(table, ty), |&given| self.b.function.as_constant(given))?;
                let inputs = self.read_each(inputs, ty)?;
                (0..8).filter(|row| table >> row & 1 != 0).fold(self.b.int(ty, 0), |any, row| {
                    let [x, y, z] = [0, 1, 2]
                        .map(|index| if row << index & 4 != 0 { inputs[index] } else { self.b.not(inputs[index]) });
                    calc!(self.b; (any Or ((x And y) And z)))
                })
            }
            _ => return None,
        };
        self.write(to, result)
    }

    fn field(&mut self, start: &str, length: &str) -> Option<[Value; 2]> {
        let [start, length] = [self.read(start, Type::I32)?, self.read(length, Type::I32)?];
        Some([start, length].map(|value| calc!(self.b; (value And 255))))
    }

    fn count_or_reverse(&mut self, statement: &Statement, value: Value, signed: bool) -> Value {
        let ty = self.b.type_of(value);
        match statement.opcode {
            "brev" => crate::builtins::intrinsics::reverse(self.b, value, 1),
            "popc" => self.b.unary(UnaryOp::Popcount, value),
            "clz" => self.b.unary(UnaryOp::LeadingZeros, value),
            _ => {
                let value = if signed { calc!(self.b; (value Xor (value Ashr -1))) } else { value };
                let (above, top) =
                    (self.b.unary(UnaryOp::LeadingZeros, value), self.b.int(ty, i64::from(ty.bits()) - 1));
                let (place, is_zero) = (calc!(self.b; (top Sub above)), self.b.compare_with(Predicate::Eq, value, 0.0));
                if statement.has("shiftamt") { self.b.select(is_zero, place, above) } else { place }
            }
        }
    }
}
