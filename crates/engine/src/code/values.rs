//! Gives each value its virtual registers. A pointer has two, and shares the second with those derived from it.

use super::{Address, Term};
use crate::lanes::{Class, Operand, Reg};
use gridstep_ir::{Block, Conversion, EntityRef, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

pub(super) struct Registry<'a> {
    function: &'a Function,
    /// The register that each one is merely another name for, if any.
    aliases: FxHashMap<Reg, Reg>,
    count: Reg,
}

fn own(value: Value) -> Reg {
    2 * value.index() as Reg
}

impl<'a> Registry<'a> {
    pub fn new(function: &'a Function, order: &[Block]) -> Self {
        let count = 2 * function.value_count() as Reg;
        let mut registry = Self { function, aliases: FxHashMap::default(), count };
        for inst in order.iter().flat_map(|&block| &function.blocks[block].insts) {
            let (Some(&result), first) = (inst.results.first(), inst.args.first()) else { continue };
            registry.aliases.extend(match (&inst.op, first) {
                (Op::SlotAddress(_) | Op::GlobalAddress(_), _) => Some((own(result) + 1, own(result))),
                (Op::Offset(_), Some(&base)) => Some((own(result) + 1, own(base) + 1)),
                (Op::Narrow(_) | Op::Enclose(_) | Op::Convert(Conversion::Bitcast), Some(&source)) => {
                    Some((own(result), own(source)))
                }
                _ => None,
            });
        }
        registry
    }

    pub fn count(&self) -> Reg {
        self.count
    }

    fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(&other) = self.aliases.get(&reg) {
            reg = other;
        }
        reg
    }

    /// The value of a register that holds a constant. A constant pointer is null, and so is its provenance.
    pub fn constant(&self, reg: Reg) -> Option<u64> {
        let value = Some(reg as usize / 2).filter(|&index| index < self.function.value_count()).map(Value::new)?;
        let bits = self.function.as_constant(value)?;
        Some(if self.function.type_of(value) == Type::Bool { bits.wrapping_neg() } else { bits })
    }

    pub fn temporary(&mut self, class: Class) -> Operand {
        self.count += 1;
        Operand { reg: self.count - 1, class }
    }

    pub fn value(&self, value: Value) -> Operand {
        Operand { reg: self.resolve(own(value)), class: self.function.type_of(value).into() }
    }

    pub fn provenance(&self, value: Value) -> Option<Operand> {
        let operand = Operand { reg: self.resolve(own(value) + 1), class: Class::Wide };
        (self.function.type_of(value) == Type::Ptr).then_some(operand)
    }

    pub fn address(&self, address: &Address<Value>) -> Address {
        let term = |term: &Term<Value>| Term {
            index: self.value(term.index),
            is_extended: term.is_extended,
            scale: term.scale,
        };
        Address {
            terms: address.terms.iter().map(term).collect(),
            displacement: address.displacement,
            provenance: self.provenance(address.provenance).unwrap_or_default(),
        }
    }

    /// The registers of several values, with each provenance after its address.
    pub fn list(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().flat_map(|&value| [Some(self.value(value)), self.provenance(value)]).flatten().collect()
    }
}
