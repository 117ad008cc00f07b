//! Guesses which integers are unsigned. A wrong guess only makes the terms larger.

use gridstep_ir::analysis::Flow;
use gridstep_ir::{BinaryOp, Conversion, Function, Op, Predicate, SecondaryMap, Type, Value};

pub(super) struct Signs(SecondaryMap<Value, Option<bool>>);

impl Signs {
    /// Goes by how each value is used, or else by how what is made of it is.
    pub fn of(function: &Function, flow: &Flow) -> Self {
        use BinaryOp::{Add, Ashr, Lshr, Mul, Sdiv, Shl, Smax, Smin, Srem, Sub, Udiv, Umax, Umin, Urem};
        let mut signs: SecondaryMap<Value, Option<bool>> = SecondaryMap::new();
        let bits = |value: Value| function.type_of(value).bits();
        for inst in function.insts() {
            let is_signed = match inst.op {
                Op::Compare(Predicate::Slt | Predicate::Sle) | Op::Binary(Sdiv | Srem | Ashr | Smin | Smax) => true,
                Op::Compare(Predicate::Ult | Predicate::Ule) | Op::Binary(Udiv | Urem | Lshr | Umin | Umax) => false,
                Op::Convert(Conversion::SignExtend) => true,
                Op::Offset(_) if bits(inst.args[1]) < 64 => true,
                Op::Convert(Conversion::Resize) if bits(inst.args[0]) < bits(inst.results[0]) => false,
                _ => continue,
            };
            inst.args.iter().for_each(|&arg| _ = signs[arg].get_or_insert(is_signed));
        }
        for data in flow.order.iter().rev().map(|&block| &function.blocks[block]) {
            for edge in &data.exit.edges {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    signs[arg] = signs[arg].or(signs[param]);
                }
            }
            for inst in data.insts.iter().rev() {
                if matches!(inst.op, Op::Binary(Add | Sub | Mul | Shl) | Op::Check(_) | Op::Taint | Op::Select) {
                    inst.args.iter().for_each(|&arg| signs[arg] = signs[arg].or(signs[inst.results[0]]));
                }
            }
        }
        Self(signs)
    }

    pub fn is_signed(&self, value: Value, ty: Type) -> bool {
        ty != Type::Bool && ty.is_int() && self.0[value].unwrap_or(true)
    }
}
