//! Folds constants and shares repeated computations.
//!
//! Identities such as `x + 0` stay, because arithmetic turns an undefined value that may be copied into one that may
//! not.

use crate::analysis::Flow;
use crate::{Block, Check, Conversion, Function, Inst, Op, Predicate, Type, Value, Values, eval};
use rustc_hash::FxHashMap;

pub(super) fn fold(function: &mut Function) {
    let flow = Flow::new(function);
    let mut folder = Folder { function, pure: FxHashMap::default() };
    let mut replacements = FxHashMap::default();
    let mut computed: FxHashMap<(Op, Values, Type), (Block, Value)> = FxHashMap::default();
    for &block in &flow.order {
        let mut insts = std::mem::take(&mut folder.function.blocks[block].insts);
        insts.retain_mut(|inst| {
            for arg in &mut inst.args {
                *arg = *replacements.get(arg).unwrap_or(arg);
            }
            if let Some(value) = folder.simplify(inst) {
                replacements.insert(inst.results[0], value);
                return false;
            }
            if inst.op.is_pure() {
                let result = inst.results[0];
                let key = (inst.op.clone(), inst.args.clone(), folder.function.type_of(result));
                if let Some(&(_, earlier)) = computed.get(&key).filter(|(at, _)| flow.dominates(*at, block)) {
                    replacements.insert(result, earlier);
                    return false;
                }
                computed.insert(key, (block, result));
                folder.pure.insert(result, (inst.op.clone(), inst.args.clone()));
            }
            true
        });
        folder.function.blocks[block].insts = insts;
    }
    function.replace_uses(&replacements);
}

struct Folder<'a> {
    function: &'a mut Function,
    /// How each pure value seen so far is computed.
    pure: FxHashMap<Value, (Op, Values)>,
}

impl Folder<'_> {
    /// An existing value that equals the instruction's result. Failing that, may rewrite it into a cheaper one.
    fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        let (&first, &[result]) = (inst.args.first()?, &inst.results[..]) else { return None };
        let to = self.function.type_of(result);
        if let Some(bits) = self.evaluate(inst, to) {
            return Some(self.function.constant(to, bits));
        }
        let constant = |index: usize| self.function.as_constant(inst.args[index]);
        match inst.op {
            Op::Check(Check::Branch) => constant(0).map(|_| first),
            Op::Check(Check::Divisor) => constant(0).filter(|&divisor| divisor != 0).map(|_| first),
            Op::Taint => constant(1).map(|_| first),
            Op::Select => constant(0).map(|condition| inst.args[if condition != 0 { 1 } else { 2 }]),
            Op::Convert(Conversion::Resize) => self.extended_from(first, to),
            Op::Compare(Predicate::Ne) if constant(1) == Some(0) => self.extended_from(first, Type::Bool),
            Op::Offset(_) if constant(1) == Some(0) => Some(first),
            Op::Offset(_) => {
                inst.args[1] = self.narrowest_index(inst.args[1]);
                None
            }
            Op::Enclose(_) => self.is_whole_object(first).then_some(first),
            _ => None,
        }
    }

    fn evaluate(&self, inst: &Inst, to: Type) -> Option<u64> {
        if to == Type::Ptr || inst.args.len() > 3 {
            return None;
        }
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
            *operand = self.function.as_constant(arg)?;
        }
        eval::evaluate(&inst.op, self.function.type_of(*inst.args.last()?), to, operands)
    }

    /// The value of type `ty` that `value` is an extension of.
    fn extended_from(&self, value: Value, ty: Type) -> Option<Value> {
        let (Op::Convert(Conversion::Resize | Conversion::SignExtend), args) = self.pure.get(&value)? else {
            return None;
        };
        (self.function.type_of(args[0]) == ty && ty.bits() < self.function.type_of(value).bits()).then_some(args[0])
    }

    fn narrowest_index(&self, index: Value) -> Value {
        match self.pure.get(&index) {
            Some((Op::Convert(Conversion::SignExtend), args)) if self.function.type_of(args[0]) == Type::I32 => args[0],
            _ => index,
        }
    }

    fn is_whole_object(&self, mut pointer: Value) -> bool {
        loop {
            match self.pure.get(&pointer) {
                Some((Op::SlotAddress(_) | Op::GlobalAddress(_), _)) => return true,
                Some((Op::Offset(_), args)) => pointer = args[0],
                _ => return false,
            }
        }
    }
}
