//! Loads, stores and copies, cut down to the bytes that the source touches.
//!
//! clang reads or writes a whole vector to use one component. Taken as written, that would race with a work-item that
//! uses another.

use super::Unsupported;
use super::function::Translator;
use crate::llvm::{Instruction, Operand, Ty, Typed};
use gridstep_ir::{Access, Dialect, Function, Mode, Op, Type, Value, Values, passes};
use rustc_hash::{FxHashMap, FxHashSet};

/// Larger copies stay single operations.
const LARGEST_SPLIT_COPY: u64 = 256;

/// What is known about the values translated so far.
#[derive(Default)]
pub(super) struct Knowledge<'a> {
    /// The type at each address that was formed in this function.
    pub pointees: FxHashMap<Value, Ty<'a>>,
    /// The size of each variable, by its address.
    pub object_sizes: FxHashMap<Value, u64>,
    /// Values that stand for `undef`.
    unset: FxHashSet<Value>,
    /// The first results of loads that only served to reach part of a vector.
    implied_loads: FxHashSet<Value>,
    /// The latest load, if nothing can have changed memory since.
    last_load: Option<(&'a Operand<'a>, Values)>,
    /// A vector made from the latest load by setting a component at a varying index: it, the index and the component.
    last_insert: Option<(Values, Value, Value)>,
}

impl Knowledge<'_> {
    pub fn forget_last_load(&mut self) {
        (self.last_load, self.last_insert) = (None, None);
    }

    pub fn note_implied_load(&mut self, loaded: &[Value]) {
        self.implied_loads.extend(loaded.first());
    }

    pub fn note_insert(&mut self, before: &Values, after: &Values, index: Value, component: Value) {
        if self.last_load.as_ref().is_some_and(|(_, loaded)| loaded == before) {
            self.last_insert = Some((after.clone(), index, component));
        }
    }
}

impl<'a> Translator<'a, '_, '_> {
    pub fn unset(&mut self, ty: Type) -> Value {
        let value = self.builder.value(Op::Undefined(None), &[], ty);
        self.memory.unset.insert(value);
        value
    }

    fn access(&self, inst: &Instruction, ty: &Ty<'a>) -> Result<Access, Unsupported> {
        let layouts = &self.context.layouts;
        let parts = layouts.scalars(ty)?;
        let mode = match layouts.resolve(ty) {
            _ if inst.flags.contains(&"volatile") => Mode::Volatile,
            Ty::Struct { .. } | Ty::Array(..) => Mode::Copy,
            // An optimiser copies small structs, padding and all, as integers.
            Ty::Int(16..) if self.context.syntax.making.is_optimised => Mode::Copy,
            _ => Mode::Plain,
        };
        // A single bit takes a byte in memory.
        let parts =
            parts.into_iter().map(|(offset, ty)| (offset, if ty == Type::Bool { Type::I8 } else { ty })).collect();
        let size = if let Ty::Int(bits) = ty { bits.div_ceil(8) } else { layouts.size(ty) as u32 };
        Ok(Access { size, align: self.needed_alignment(inst.align.unwrap_or(1), size), parts, mode })
    }

    /// NVIDIA's hardware minds only the width of each access, and CUB declares more than it keeps to.
    fn needed_alignment(&self, declared: u32, size: u32) -> u32 {
        if self.context.dialect == Dialect::Cuda { declared.min(size.min(16).next_power_of_two()) } else { declared }
    }

    /// Nothing is read for an empty struct.
    pub fn load_parts(&mut self, address: Value, access: Access) -> Values {
        if access.parts.is_empty() { Values::new() } else { self.builder.load(address, access) }
    }

    pub fn load(&mut self, inst: &Instruction<'a>, pointer: &'a Typed<'a>) -> Result<Values, Unsupported> {
        let (address, access) = (self.scalar(pointer)?, self.access(inst, &inst.ty)?);
        let loaded = self.load_parts(address, access);
        let types = self.context.layouts.scalar_types(&inst.ty)?;
        let values: Values =
            loaded.iter().zip(types).map(|(&value, ty)| self.builder.resize(value, ty, false)).collect();
        self.memory.last_load = Some((&pointer.operand, values.clone()));
        Ok(values)
    }

    pub fn store(
        &mut self,
        inst: &Instruction<'a>,
        value: &'a Typed<'a>,
        pointer: &'a Typed<'a>,
    ) -> Result<(), Unsupported> {
        let (values, address, mut access) = (self.values(value)?, self.scalar(pointer)?, self.access(inst, &value.ty)?);
        // Setting a bit-field writes its neighbours back as they were, which may be undefined.
        if matches!(value.operand, Operand::Local(name) if name.starts_with("bf.set")) && access.mode == Mode::Plain {
            access.mode = Mode::Copy;
        }
        let before =
            self.memory.last_load.take().filter(|(from, _)| **from == pointer.operand).map(|(_, loaded)| loaded);
        let is_vector = matches!(value.ty, Ty::Vector(..));
        let inserted =
            self.memory.last_insert.take().filter(|(vector, ..)| is_vector && before.is_some() && *vector == values);
        if let Some(loaded) = before.as_ref().filter(|_| is_vector) {
            self.memory.note_implied_load(loaded);
        }
        if let Some((_, index, component)) = inserted {
            let (element, access) = self.component_at(address, &access, &values, index);
            let stored = self.builder.resize(component, access.parts[0].1, false);
            self.builder.store(element, &[stored], access);
            return Ok(());
        }
        let changes = |index: usize| {
            let is_padding = index == 3 && values.len() == 4 && self.memory.unset.contains(&values[3]);
            !is_vector
                || !(is_padding || before.as_ref().is_some_and(|loaded| loaded.get(index) == Some(&values[index])))
        };
        let mut kept: Vec<usize> = (0..values.len()).filter(|&index| changes(index)).collect();
        if kept.is_empty() {
            kept.extend(0..values.len());
        }
        access.parts = kept.iter().map(|&index| access.parts[index]).collect();
        let stored =
            kept.iter().zip(&access.parts).map(|(&index, &(_, ty))| self.builder.resize(values[index], ty, false));
        let stored: Values = stored.collect();
        if !stored.is_empty() {
            self.builder.store(address, &stored, access);
        }
        Ok(())
    }

    /// Copies between two addresses, each given with its alignment.
    pub fn copy(&mut self, (to, to_align): (Value, u32), (from, from_align): (Value, u32), size: Value) {
        let [to_align, from_align] = [to_align, from_align].map(|align| self.needed_alignment(align, align));
        match self.parts_of(&[to, from], size) {
            Some(access) => {
                let values = self.builder.load(from, Access { align: from_align, ..access.clone() });
                self.builder.store(to, &values, Access { align: to_align, ..access });
            }
            None => drop(self.builder.emit(Op::Copy(to_align.min(from_align)), &[to, from, size], &[])),
        }
    }

    pub fn fill(&mut self, to: Value, byte: Value, size: Value) {
        match self.parts_of(&[to], size).filter(|_| self.builder.function.as_constant(byte) == Some(0)) {
            Some(access) => {
                let zeros: Values = access.parts.iter().map(|&(_, ty)| self.builder.int(ty, 0)).collect();
                self.builder.store(to, &zeros, access);
            }
            None => drop(self.builder.emit(Op::Fill, &[to, byte, size], &[])),
        }
    }

    /// A small copy as scalars, padding included, so that its variables can be promoted.
    fn parts_of(&self, addresses: &[Value], size: Value) -> Option<Access> {
        let layouts = &self.context.layouts;
        let size = self.builder.function.as_constant(size).filter(|size| (1..=LARGEST_SPLIT_COPY).contains(size))?;
        let fits = |ty: &&Ty<'a>| layouts.size(ty) == size;
        // A first member has the address of what holds it.
        let with_first_members = |whole| std::iter::successors(Some(whole), |&ty| Some(layouts.elements(ty).next()?.1));
        let known = addresses.iter().filter_map(|address| self.memory.pointees.get(address));
        let scalars = match known.clone().chain(known.flat_map(with_first_members)).find(fits) {
            Some(known) => layouts.scalars(known).ok()?,
            None => {
                // The copy is of some struct of this size. Any will do if none holds a pointer to lose track of.
                let structs = self.context.syntax.types.iter().map(|(_, ty)| ty).filter(fits);
                let candidates: Vec<_> = structs.map(|ty| layouts.scalars(ty).ok()).collect::<Option<_>>()?;
                let has_pointer = candidates.iter().flatten().any(|&(_, ty)| ty == Type::Ptr);
                candidates.first().filter(|_| candidates.len() == 1 || !has_pointer)?.clone()
            }
        };
        let mut parts = Vec::new();
        let mut end = 0;
        for (offset, ty) in scalars.into_iter().map(|(offset, ty)| (offset, Some(ty))).chain([(size as u32, None)]) {
            while end < offset {
                let fits = |padding: &Type| end % padding.bytes() == 0 && end + padding.bytes() <= offset;
                let padding = [Type::I32, Type::I16].into_iter().find(fits).unwrap_or(Type::I8);
                parts.push((end, padding));
                end += padding.bytes();
            }
            parts.extend(ty.map(|ty| (offset, if ty == Type::Bool { Type::I8 } else { ty })));
            end += ty.map_or(0, Type::bytes);
        }
        Some(Access { size: size as u32, align: 1, parts, mode: Mode::Copy })
    }

    /// Drops the components of vector loads that nothing uses.
    pub fn finish_accesses(self) -> Function {
        let mut function = self.builder.function;
        passes::remove_dead_code(&mut function);
        let used: FxHashSet<Value> = function.blocks.values().flat_map(|block| block.uses()).collect();
        for block in function.blocks.values_mut() {
            block.insts.retain_mut(|inst| {
                let Op::Load(access) = &mut inst.op else { return true };
                let kept = inst.results.iter().zip(&access.parts).filter(|(value, _)| used.contains(value));
                let (results, parts): (Values, Vec<_>) = kept.map(|(&value, &part)| (value, part)).unzip();
                if results.is_empty() {
                    // An unused load can still fault, unless the source never asked for it.
                    return !self.memory.implied_loads.contains(&inst.results[0]);
                }
                (inst.results, access.parts) = (results, parts);
                true
            });
        }
        function
    }
}
