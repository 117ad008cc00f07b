//! Loads, stores, atomics and fences.

use super::Assembler;
use super::syntax::{Statement, elements, immediate};
use crate::builtins::Ordering;
use crate::builtins::intrinsics::is_in_space;
use gridstep_ir::{Access, Mode, Op, Query, Reach, Type, Value};

fn ordering(statement: &Statement) -> Ordering {
    let reach = if statement.has("cta") { Reach::Group } else { Reach::Device };
    Ordering { releases: statement.has_any(&["release", "acq_rel", "sc"]), reach }
}

fn access(statement: &Statement, ty: Type, count: usize) -> Access {
    let mode = match () {
        () if statement.has_any(&["relaxed", "acquire", "release"]) => Mode::Atomic(ordering(statement).reach),
        () if statement.has_any(&["volatile", "cg", "cv", "wt"]) => Mode::Volatile,
        () => Mode::Plain,
    };
    Access { mode, ..Access::packed(ty, count as u32, (count as u32 * ty.bytes()).next_power_of_two()) }
}

impl Assembler<'_> {
    /// Of `[base + distance]`. One of 32 bits is in shared memory.
    fn address(&mut self, operand: &str) -> Option<Value> {
        let inside = operand.strip_prefix('[')?.strip_suffix(']')?;
        let (base, distance) =
            inside.split_once('+').map_or((inside.trim(), "0"), |(base, distance)| (base.trim(), distance.trim()));
        let mut base = *self.registers.get(base)?;
        if self.b.type_of(base).bits() == 32 {
            let (low, axis) = (self.reinterpret(base, Type::I64), self.b.int(Type::I32, 0));
            let window = self.b.value(Op::Query(Query::LocalMemory), &[axis], Type::I64);
            base = calc!(self.b; (((window Lshr 32) Shl 32) Or low));
        }
        let distance = match immediate(distance, Type::I32) {
            Some(bits) => self.b.function.constant(Type::I32, bits),
            None => self.read(distance, Type::I32)?,
        };
        let base = self.reinterpret(base, Type::Ptr);
        Some(self.b.offset(base, distance, 1))
    }

    pub(super) fn memory(&mut self, statement: &Statement) -> Option<()> {
        let (ordering, ty) = (ordering(statement), statement.types().next());
        match (statement.opcode, &statement.operands[..]) {
            ("membar" | "fence", []) => Ordering { releases: !statement.has("acquire"), ..ordering }.fence(self.b),
            ("isspacep", &[to, pointer]) => {
                let pointer = self.read(pointer, Type::Ptr)?;
                let is_there = is_in_space(self.b, pointer, statement.modifiers.first()?)?;
                self.write(to, is_there)?;
            }
            ("ld" | "ldu", &[to, from, ..]) => {
                let (names, address, (ty, signed)) = (elements(to), self.address(from)?, ty?);
                let loaded = self.b.load(address, access(statement, ty, names.len()));
                names.into_iter().zip(loaded).try_for_each(|(name, value)| self.write_extended(name, value, signed))?;
            }
            ("st", &[to, from, ..]) => {
                let (values, address) = (self.read_each(&elements(from), ty?.0)?, self.address(to)?);
                ordering.fence(self.b);
                self.b.store(address, &values, access(statement, ty?.0, values.len()));
            }
            ("atom", [to, place, operands @ ..]) => {
                self.update(statement, place, operands).and_then(|old| self.write(to, old))?
            }
            ("red", [place, operands @ ..]) => drop(self.update(statement, place, operands)?),
            _ => return None,
        }
        Some(())
    }

    fn update(&mut self, statement: &Statement, place: &str, operands: &[&str]) -> Option<Value> {
        let (ty, signed) = statement.types().next().filter(|_| !statement.has_any(&["f16x2", "v2", "v4", "v8"]))?;
        let (address, ordering) = (self.address(place)?, ordering(statement));
        match self.read_each(operands, ty)?[..] {
            [expected, desired] if statement.has("cas") => Some(ordering.swap(self.b, address, [expected, desired])[0]),
            [operand] => statement
                .modifiers
                .iter()
                .find_map(|name| ordering.update_by_name(self.b, name, signed, address, operand)),
            _ => None,
        }
    }
}
