//! Gives each instruction's results.

use super::flow::Frame;
use super::state::{Datum, Pointer, State};
use super::{Key, Walker};
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::Premise;
use gridstep_ir::{Check, Claim, Conversion, EntityRef, Inst, Op, Type, UnaryOp, eval};
use gridstep_report::Kind;

/// A result's type, and whether it seems to be signed.
pub(super) type Form = (Type, bool);

pub(super) fn range_of((ty, is_signed): Form) -> Range {
    Range::of_integer(ty.bits(), is_signed)
}

impl Walker<'_> {
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Datum {
        let number = self.terms.number(if ty.is_int() { ty.signed(bits).into() } else { bits.into() });
        self.of_number(number, ty)
    }

    pub(super) fn anything(&mut self, ty: Type, is_signed: bool) -> Datum {
        let number = self.fresh(Spread::Item, range_of((ty, is_signed)));
        self.of_number(number, ty)
    }

    pub(super) fn any_results(&mut self, forms: &[Form]) -> Vec<Datum> {
        forms.iter().map(|&(ty, is_signed)| self.anything(ty, is_signed)).collect()
    }

    pub(super) fn of_number(&mut self, number: Term, ty: Type) -> Datum {
        match ty {
            Type::Bool => {
                let bit = self.terms.modulo(number, 2);
                Datum::Plain(self.terms.is_set(bit))
            }
            Type::Ptr => Datum::Pointer(self.pointer_at(number)),
            _ => Datum::Plain(number),
        }
    }

    /// A truth stays one.
    pub(super) fn plain(&mut self, datum: Datum) -> Term {
        match datum {
            Datum::Plain(term) => term,
            Datum::Pointer(pointer) => self.address(pointer),
        }
    }

    pub(super) fn number(&mut self, datum: Datum, ty: Type) -> Term {
        let plain = self.plain(datum);
        if ty == Type::Bool { self.terms.one_if(plain) } else { plain }
    }

    pub(super) fn pointer(&mut self, datum: Datum) -> Pointer {
        match datum {
            Datum::Plain(address) => self.pointer_at(address),
            Datum::Pointer(pointer) => pointer,
        }
    }

    pub(super) fn perform(&mut self, frame: &Frame, inst: &Inst, args: &[Datum], state: &mut State) -> Vec<Datum> {
        let types = frame.function.types_of(&inst.args);
        let form = |&result| (frame.function.type_of(result), result);
        let forms = inst.results.iter().map(form).map(|(ty, result)| (ty, frame.shape.signs.is_signed(result, ty)));
        let forms: Vec<Form> = forms.collect();
        let result = match inst.op {
            Op::Taint | Op::Check(Check::Branch) => args[0],
            Op::Check(Check::Divisor) => {
                let divisor = self.number(args[0], types[0]);
                let is_zero = self.are_equal(divisor, Term::ZERO, types[0]);
                let is_fit = self.terms.not(is_zero);
                self.demand_and_learn(state.guard, is_fit, Kind::DivisionByZero);
                args[0]
            }
            Op::Select => {
                let condition = self.plain(args[0]);
                Datum::choose(&mut self.terms, condition, args[1], args[2])
            }
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Convert(_) => {
                self.compute(&inst.op, args, &types, forms[0])
            }
            Op::Query(query) => {
                let axis = self.number(args[0], types[0]);
                Datum::Plain(self.answer(query, axis, types[0]))
            }
            Op::SlotAddress(slot) => Datum::Pointer(self.start_of(frame.first_slot + slot.index())),
            Op::GlobalAddress(global) => Datum::Pointer(self.start_of(self.variables[global.index()])),
            Op::Offset(_) | Op::Narrow(_) | Op::Enclose(_) | Op::SpaceOf => self.on_pointer(&inst.op, args, &types),
            Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) => {
                state.slots.remove(&(frame.first_slot + slot.index()));
                return Vec::new();
            }
            Op::Load(_) | Op::Store(_) | Op::Copy(_) | Op::Fill | Op::Atomic(..) | Op::Image(_) => {
                return self.on_memory(&inst.op, (args, &types), &forms, state);
            }
            Op::Barrier(meeting) => return self.meet(meeting, (args, &types), &forms, state),
            Op::Claim(claim) => {
                let holds = self.plain(args[0]);
                self.claim(claim, state.guard, holds);
                return Vec::new();
            }
            Op::GroupCopy(element) => Datum::Plain(self.start_copy(element, args, state)),
            Op::WaitForCopies => {
                self.wait_for_copies(args, state);
                return Vec::new();
            }
            Op::Allocate | Op::Free | Op::Unsupported(_) | Op::Call(_) => {
                let what = if let Op::Unsupported(name) = &inst.op { name } else { "the device's heap" };
                self.obstruct(state.guard, what);
                return self.any_results(&forms);
            }
            Op::Print(_) => Datum::Plain(Term::ZERO),
            // A fence orders nothing here, so a hand-off is never proved.
            Op::Undefined(_) | Op::Clock | Op::Fence(_) | Op::Warn(_) => {
                return self.any_results(&forms);
            }
        };
        vec![result]
    }

    fn compute(&mut self, op: &Op, args: &[Datum], types: &[Type], form: Form) -> Datum {
        let (from, to) = (types[types.len() - 1], form.0);
        if let (Op::Binary(op), Type::Bool, &[Datum::Plain(a), Datum::Plain(b)]) = (op, to, args)
            && let Some(truth) = self.on_truths(*op, a, b)
        {
            return Datum::Plain(truth);
        }
        let numbers: Vec<Term> = args.iter().zip(types).map(|(&arg, &ty)| self.number(arg, ty)).collect();
        let constants: Option<Vec<u64>> = numbers
            .iter()
            .zip(types)
            .map(|(&number, ty)| Some(self.terms.as_number(number)? as u64 & ty.ones()))
            .collect();
        let operands = constants.map(|bits| std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0)));
        if let Some(bits) = operands.and_then(|operands| eval::evaluate(op, from, to, operands)) {
            return self.constant(to, bits);
        }
        let exact = match (op, &numbers[..]) {
            (&Op::Compare(predicate), &[a, b]) if from.is_float() => {
                return Datum::Plain(self.compare_floats(predicate, a, b, from));
            }
            (&Op::Compare(predicate), &[a, b]) => return Datum::Plain(self.compare(predicate, a, b, from)),
            (&Op::Binary(op), &[a, b]) if to.is_int() => self.binary(op, a, b, form),
            (Op::Convert(Conversion::Resize | Conversion::Bitcast), &[a]) if to.bits() <= from.bits() => Some(a),
            (Op::Convert(Conversion::Resize), &[a]) => Some(self.terms.wrap(a, from.bits(), false)),
            (Op::Convert(Conversion::SignExtend), &[a]) => Some(self.terms.wrap(a, from.bits(), true)),
            (Op::Unary(UnaryOp::Abs), &[a]) if to.is_float() => Some(self.terms.modulo(a, to.sign_bit().into())),
            _ => None,
        };
        let number = exact.unwrap_or_else(|| {
            let counts_bits =
                matches!(op, Op::Unary(UnaryOp::Popcount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros));
            let range = if counts_bits { Range::new(0, to.bits().into()) } else { range_of(form) };
            let key = Key::Computed(op.clone(), from, to, numbers.clone());
            self.function(key, (Role::Derived, Spread::Launch, range), &numbers)
        });
        self.of_number(number, to)
    }

    fn claim(&mut self, claim: Claim, guard: Term, holds: Term) {
        if claim == Claim::Invariant {
            let invariant = self.terms.implies(guard, holds);
            self.levels.last_mut().into_iter().for_each(|level| level.invariants.push(invariant));
        } else if self.is_recording() {
            let (at, is_required) = (self.point(guard), claim == Claim::Requires && self.levels.is_empty());
            self.trace.premises.push(Premise { at, holds, is_required });
            if is_required {
                self.trace.required.push(self.terms.implies(guard, holds));
            } else {
                self.learn_that(guard, holds, Vec::new());
            }
        }
    }
}
