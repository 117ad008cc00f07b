//! Arithmetic, comparisons and conversions.

use super::Assembler;
use super::syntax::Statement;
use crate::builtins::collectives::operation;
use gridstep_ir::{
    Access, BinaryOp, Conversion, Op, Predicate, Rounding, SlotData, Type, UnaryMath, UnaryOp, Value, Values,
};

/// LLVM's name for one of PTX's comparisons.
fn llvm_condition(relation: &str, ty: Type, signed: bool) -> String {
    match (relation, ty.is_float()) {
        ("num", true) => "ord".into(),
        ("nan", true) => "uno".into(),
        (_, true) => relation.strip_suffix('u').map_or(format!("o{relation}"), |plain| format!("u{plain}")),
        ("eq" | "ne", _) => relation.into(),
        ("lo", _) => "ult".into(),
        ("ls", _) => "ule".into(),
        ("hi", _) => "ugt".into(),
        ("hs", _) => "uge".into(),
        _ => format!("{}{relation}", if signed { 's' } else { 'u' }),
    }
}

impl Assembler<'_> {
    pub(super) fn arithmetic(&mut self, statement: &Statement) -> Option<()> {
        let ((&to, from), (ty, signed)) = (statement.operands.split_first()?, statement.types().next_back()?);
        let result = match statement.opcode {
            "cvt" => return self.convert(statement, to, from),
            "selp" => {
                let [a, b, condition] =
                    [(0, ty), (1, ty), (2, Type::Bool)].map(|(index, ty)| self.read(from.get(index)?, ty));
                self.b.select(condition?, a?, b?)
            }
            "setp" | "set" => return self.compare(statement, to, from),
            _ if statement.has("f16x2") && ty != Type::F16 => return None,
            _ if statement.has("f16x2") => {
                let pairs: Vec<Values> =
                    self.read_each(from, Type::I32)?.into_iter().map(|pair| self.unpack(pair, ty)).collect();
                let half =
                    |index: usize| self.on_floats(statement, &pairs.iter().map(|pair| pair[index]).collect::<Values>());
                let [low, high] = [0, 1].map(half);
                self.pack(&[low?, high?])?
            }
            _ if ty.is_float() => self.read_each(from, ty).and_then(|operands| self.on_floats(statement, &operands))?,
            _ => self.on_integers(statement, from, (ty, signed))?,
        };
        self.write(to, result)
    }

    fn on_floats(&mut self, statement: &Statement, operands: &[Value]) -> Option<Value> {
        let (ty, one) = (self.b.type_of(*operands.first()?), self.b.like(operands[0], 1.0));
        let result = match (statement.opcode, operands) {
            _ if statement.has_any(&["rz", "rm", "rp"]) => return None,
            ("fma" | "mad", [_, _, _]) => self.b.value(Op::Fma, operands, ty),
            ("sub", &[a, b]) => calc!(self.b; (a Fsub b)),
            ("div", &[a, b]) => calc!(self.b; (a Fdiv b)),
            ("copysign", &[sign, size]) => calc!(self.b; (size Copysign sign)),
            (name, &[a, b]) => self.b.binary(operation(name, ty, true)?.0, a, b),
            ("rcp", &[a]) => calc!(self.b; (one Fdiv a)),
            ("rsqrt", &[a]) => {
                let root = self.b.unary(UnaryOp::Sqrt, a);
                calc!(self.b; (one Fdiv root))
            }
            ("abs", &[a]) => self.b.unary(UnaryOp::Abs, a),
            ("neg", &[a]) => self.b.unary(UnaryOp::Neg, a),
            ("sqrt", &[a]) => self.b.unary(UnaryOp::Sqrt, a),
            ("ex2", &[a]) => self.b.unary(UnaryOp::Math(UnaryMath::Exp2), a),
            ("lg2", &[a]) => self.b.unary(UnaryOp::Math(UnaryMath::Log2), a),
            (name, &[a]) => self.b.unary(UnaryOp::Math(name.parse().ok()?), a),
            _ => return None,
        };
        Some(self.saturated(statement, result))
    }

    fn saturated(&mut self, statement: &Statement, value: Value) -> Value {
        if statement.has("sat") { calc!(self.b; ((value Fmax 0) Fmin 1)) } else { value }
    }

    fn on_integers(&mut self, statement: &Statement, from: &[&str], (narrow, signed): (Type, bool)) -> Option<Value> {
        use BinaryOp::*;
        let ty = if statement.has("wide") { Type::int_with_bits(2 * narrow.bits())? } else { narrow };
        let mut operands = Values::new();
        for (index, operand) in from.iter().enumerate() {
            let value = self.read(operand, if index < 2 { narrow } else { ty })?;
            operands.push(self.b.resize(value, ty, signed));
        }
        let (by_sign, zero) = (|ops: [BinaryOp; 2]| ops[usize::from(signed)], self.b.int(ty, 0));
        let multiply = if statement.has("hi") { by_sign([UmulHigh, SmulHigh]) } else { Mul };
        Some(match (statement.opcode, &operands[..]) {
            ("add", &[a, b]) if statement.has("sat") => self.b.binary(SaddSat, a, b),
            ("sub", &[a, b]) if statement.has("sat") => self.b.binary(SsubSat, a, b),
            _ if statement.has("sat") => return None,
            ("add" | "addc" | "sub" | "subc", &[a, b]) => self.with_carry(statement, a, b)?,
            ("mul", &[a, b]) => self.b.binary(multiply, a, b),
            ("mad" | "madc", &[a, b, c]) => {
                let product = self.b.binary(multiply, a, b);
                self.with_carry(statement, product, c)?
            }
            ("div", &[a, b]) => self.b.binary(by_sign([Udiv, Sdiv]), a, b),
            ("rem", &[a, b]) => self.b.binary(by_sign([Urem, Srem]), a, b),
            ("neg", &[a]) => calc!(self.b; (zero Sub a)),
            ("abs", &[a]) => calc!(self.b; (a Smax (zero Sub a))),
            ("not", &[a]) => self.b.not(a),
            ("sad", &[a, b, c]) => {
                let [high, low] = [[Umax, Smax], [Umin, Smin]].map(|ops| self.b.binary(by_sign(ops), a, b));
                calc!(self.b; ((high Sub low) Add c))
            }
            ("vadd", &[a, b, c]) if statement.has("add") => calc!(self.b; ((a Add b) Add c)),
            ("dp4a", &[a, b, c]) => {
                let signs: Vec<bool> = statement.types().map(|(_, signed)| signed).collect();
                let (a, b) = (self.unpack(a, Type::I8), self.unpack(b, Type::I8));
                a.into_iter().zip(b).fold(c, |sum, (a, b)| {
                    let (a, b) = (self.b.resize(a, ty, signs[0]), self.b.resize(b, ty, signed));
                    calc!(self.b; (sum Add (a Mul b)))
                })
            }
            (name, &[a, b]) => self.b.binary(operation(name, ty, signed)?.0, a, b),
            _ => return None,
        })
    }

    fn with_carry(&mut self, statement: &Statement, a: Value, b: Value) -> Option<Value> {
        let (ty, subtracts) = (self.b.type_of(a), statement.opcode.starts_with("sub"));
        let mut carry = None;
        if statement.opcode.ends_with('c') {
            let address = self.b.value(Op::SlotAddress((*self.carry)?), &[], Type::Ptr);
            let flag = self.b.load(address, Access::scalar(Type::I8))[0];
            carry = Some(self.reinterpret(flag, ty));
        }
        let (mut total, mut carried) = (a, self.b.int(Type::Bool, 0));
        for operand in [b].into_iter().chain(carry) {
            let next = self.b.binary(if subtracts { BinaryOp::Sub } else { BinaryOp::Add }, total, operand);
            let wrapped = self.b.compare(Predicate::Ult, if subtracts { total } else { next }, operand);
            (total, carried) = (next, calc!(self.b; (carried Or wrapped)));
        }
        if statement.has("cc") {
            let slot = *self.carry.get_or_insert_with(|| self.b.function.slots.push(SlotData::new(1, 1, None)));
            let address = self.b.value(Op::SlotAddress(slot), &[], Type::Ptr);
            let flag = self.b.resize(carried, Type::I8, false);
            self.b.store(address, &[flag], Access::scalar(Type::I8));
        }
        Some(total)
    }

    fn compare(&mut self, statement: &Statement, to: &str, from: &[&str]) -> Option<()> {
        let ((ty, signed), &relation) = (statement.types().next_back()?, statement.modifiers.first()?);
        let condition = llvm_condition(relation, ty, signed);
        let operands = self.read_each(from.get(..2).filter(|_| !statement.has("f16x2"))?, ty)?;
        let holds = crate::builtins::compare(self.b, &condition, operands[0], operands[1])?;
        let mut both = [holds, self.b.not(holds)];
        if let Some(further) = from.get(2) {
            let (op, further) =
                (operation(statement.modifiers.get(1)?, Type::Bool, false)?.0, self.read(further, Type::Bool)?);
            both = both.map(|value| self.b.binary(op, value, further));
        }
        if statement.opcode == "setp" {
            return self.write_pair(to, both);
        }
        let (ty, _) = statement.types().next()?;
        let (truth, zero) = (if ty.is_float() { self.b.float(ty, 1.0) } else { self.b.int(ty, -1) }, self.b.int(ty, 0));
        let result = self.b.select(both[0], truth, zero);
        self.write(to, result)
    }

    fn convert(&mut self, statement: &Statement, to: &str, from: &[&str]) -> Option<()> {
        let (&[(ty, to_signed), (source, signed)], &[from]) = (&statement.types().collect::<Vec<_>>()[..], from) else {
            return None;
        };
        let modes = [
            ("rz", Rounding::Zero, UnaryOp::Trunc),
            ("rm", Rounding::Down, UnaryOp::Floor),
            ("rp", Rounding::Up, UnaryOp::Ceil),
            ("rn", Rounding::Nearest, UnaryOp::Rint),
        ];
        let mut value = self.read(from, source)?;
        if let Some(&(_, _, op)) = modes.iter().find(|mode| statement.has(&format!("{}i", mode.0))) {
            value = self.b.unary(op, value);
        }
        let rounding = modes.iter().find(|mode| statement.has(mode.0)).map_or(Rounding::Nearest, |mode| mode.1);
        let result = match (source.is_float(), ty.is_float()) {
            (true, true) => self.b.convert(Conversion::Float(rounding), value, ty),
            (true, false) => self.b.convert(
                if to_signed { Conversion::FloatToSigned } else { Conversion::FloatToUnsigned },
                value,
                ty,
            ),
            (false, true) => self.b.convert(
                if signed { Conversion::SignedToFloat } else { Conversion::UnsignedToFloat }(rounding),
                value,
                ty,
            ),
            (false, false) if statement.has("sat") => crate::builtins::saturate(self.b, value, signed, ty, to_signed),
            (false, false) => self.b.resize(value, ty, signed),
        };
        let result = if ty.is_float() { self.saturated(statement, result) } else { result };
        self.write_extended(to, result, to_signed)
    }
}
