//! Single components of vectors.
//!
//! An index that is not known to be in range goes through memory, where it is checked like that of an array.

use super::function::Translator;
use crate::builtins::pick;
use gridstep_ir::{Access, Member, Mode, Op, Predicate, SlotData, Type, Value, Values};

/// A vector's load is looked for among so many instructions, which is plenty for computing an index.
const NEAREST_LOAD: usize = 64;

impl Translator<'_, '_, '_> {
    fn index_in_range(&self, vector: &[Value], index: Value) -> Option<usize> {
        self.builder.function.as_constant(index).map(|index| index as usize).filter(|&index| index < vector.len())
    }

    pub fn extract_component(&mut self, vector: &[Value], index: Value) -> Option<Value> {
        if let Some(index) = self.index_in_range(vector, index) {
            return Some(vector[index]);
        }
        let ty = self.builder.type_of(*vector.first()?);
        // An optimiser may use a bad index and discard the result.
        if ty == Type::Bool || self.context.syntax.making.is_optimised {
            return pick(&mut self.builder, vector, index);
        }
        let Some((address, whole)) = self.unchanged_source(vector) else {
            return Some(self.extract_from_copy(vector, index));
        };
        self.memory.note_implied_load(vector);
        let (element, access) = self.component_at(address, &whole, vector, index);
        Some(self.builder.load(element, access)[0])
    }

    pub fn insert_component(&mut self, vector: &Values, component: Value, index: Value) -> Values {
        let mut result = vector.clone();
        if let Some(index) = self.index_in_range(vector, index) {
            result[index] = component;
            return result;
        }
        for (place, old) in (0..).zip(&mut result) {
            let is_here = self.builder.compare_with(Predicate::Eq, index, f64::from(place));
            *old = self.builder.select(is_here, component, *old);
        }
        self.memory.note_insert(vector, &result, index, component);
        result
    }

    /// The pointer to one component of the vector at `address`, and the part of the `whole` access that reaches it.
    pub fn component_at(&mut self, address: Value, whole: &Access, vector: &[Value], index: Value) -> (Value, Access) {
        let (_, ty) = whole.parts[0];
        let size = vector.len() as u64 * u64::from(ty.bytes());
        let bounded = if self.memory.object_sizes.get(&address) == Some(&size) {
            address
        } else {
            self.builder.value(Op::Narrow(Member { name: Member::VECTOR.into(), size }), &[address], Type::Ptr)
        };
        // Unlike that of an array, the index has no sign.
        let is_narrow = self.builder.type_of(index).bits() < 32;
        let index = if is_narrow { self.builder.resize(index, Type::I32, false) } else { index };
        let access = Access { mode: whole.mode, ..Access::packed(ty, 1, ty.bytes().min(whole.align)) };
        (self.builder.offset(bounded, index, ty.bytes().into()), access)
    }

    /// The address and access by which a vector was loaded, if nothing can have changed memory since.
    fn unchanged_source(&self, vector: &[Value]) -> Option<(Value, Access)> {
        let latest = self.builder.function.blocks[self.builder.block].insts.iter().rev().take(NEAREST_LOAD);
        let mut harmless = latest.take_while(|inst| inst.op.is_pure() || matches!(inst.op, Op::Load(_) | Op::Warn(_)));
        // A vector of three is loaded as one of four.
        let load = harmless.find(|inst| inst.results.starts_with(vector))?;
        match &load.op {
            Op::Load(access @ Access { mode: Mode::Plain | Mode::Volatile, .. }) => {
                Some((load.args[0], access.clone()))
            }
            _ => None,
        }
    }

    /// Puts a vector that is in no memory into a temporary, and reads from that.
    fn extract_from_copy(&mut self, vector: &[Value], index: Value) -> Value {
        let ty = self.builder.type_of(vector[0]);
        let whole = Access::packed(ty, vector.len() as u32, ty.bytes());
        let slot = self.builder.function.slots.push(SlotData::new(whole.size.into(), whole.align, None));
        self.builder.emit(Op::LifetimeStart(slot), &[], &[]);
        let address = self.builder.value(Op::SlotAddress(slot), &[], Type::Ptr);
        self.memory.object_sizes.insert(address, whole.size.into());
        let (element, access) = self.component_at(address, &whole, vector, index);
        self.builder.store(address, vector, whole);
        let component = self.builder.load(element, access)[0];
        self.builder.emit(Op::LifetimeEnd(slot), &[], &[]);
        component
    }
}
