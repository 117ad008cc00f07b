//! Loads, stores, copies, atomics and fences.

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
            ("cp", _) if statement.has("bulk") => return None,
            // The copy is made at once, so there is nothing to wait for.
            ("cp", _) if statement.has_any(&["commit_group", "wait_group", "wait_all"]) => {}
            ("cp", [to, from, size, rest @ ..]) if statement.has_any(&["ca", "cg"]) => {
                let operands = rest.len().checked_sub(statement.has("L2::cache_hint").into())?;
                self.copy(to, from, size, rest[..operands].first().copied())?
            }
            ("atom", [to, place, operands @ ..]) => {
                self.update(statement, place, operands).and_then(|old| self.write(to, old))?
            }
            ("red", [place, operands @ ..]) => drop(self.update(statement, place, operands)?),
            _ => return None,
        }
        Some(())
    }

    /// `taken` is how many of the bytes to read, or a predicate for reading none. The rest become zero.
    fn copy(&mut self, to: &str, from: &str, size: &str, taken: Option<&str>) -> Option<()> {
        let bytes = immediate(size, Type::I32).filter(|bytes| [4, 8, 16].contains(bytes))?;
        let (to, from, size) = (self.address(to)?, self.address(from)?, self.b.function.constant(Type::I64, bytes));
        let Some(taken) = taken else {
            let words = Access { mode: Mode::Copy, ..Access::packed(Type::I32, bytes as u32 / 4, bytes as u32) };
            let values = self.b.load(from, words.clone());
            self.b.store(to, &values, words);
            return Some(());
        };
        let taken = match self.registers.get(taken) {
            Some(&skips) if self.b.type_of(skips) == Type::Bool => {
                let none = self.b.int(Type::I64, 0);
                self.b.select(skips, none, size)
            }
            _ => self.read(taken, Type::I64)?,
        };
        self.b.emit(Op::Copy(bytes as u32), &[to, from, taken], &[]);
        let (end, zero, left) = (self.b.offset(to, taken, 1), self.b.int(Type::I8, 0), calc!(self.b; (size Sub taken)));
        self.b.emit(Op::Fill, &[end, zero, left], &[]);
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
