//! Instructions that only compute, one scalar at a time.

use super::function::Translator;
use super::{Unsupported, wide};
use crate::builtins::{compare, cuda};
use crate::llvm::{Instruction, Ty};
use gridstep_ir::{BinaryMath, BinaryOp, Builder, Conversion, Dialect, Rounding, Type, UnaryOp, Value, Values};
use std::ops::Range;

fn binary_op(opcode: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match opcode {
        "add" => Add,
        "sub" => Sub,
        "mul" => Mul,
        "sdiv" => Sdiv,
        "udiv" => Udiv,
        "srem" => Srem,
        "urem" => Urem,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "shl" => Shl,
        "lshr" => Lshr,
        "ashr" => Ashr,
        "fadd" => Fadd,
        "fsub" => Fsub,
        "fmul" => Fmul,
        "fdiv" => Fdiv,
        "frem" => Math(BinaryMath::Fmod),
        _ => return None,
    })
}

fn conversion(opcode: &str) -> Option<Conversion> {
    Some(match opcode {
        "trunc" | "zext" | "ptrtoint" | "inttoptr" | "addrspacecast" => Conversion::Resize,
        "sext" => Conversion::SignExtend,
        "fptrunc" | "fpext" => Conversion::Float(Rounding::Nearest),
        "fptosi" => Conversion::FloatToSigned,
        "fptoui" => Conversion::FloatToUnsigned,
        "sitofp" => Conversion::SignedToFloat(Rounding::Nearest),
        "uitofp" => Conversion::UnsignedToFloat(Rounding::Nearest),
        _ => return None,
    })
}

/// Converts, taking a pointer on either side as a 64-bit integer.
fn convert(builder: &mut Builder, conversion: Conversion, value: Value, to: Type) -> Value {
    let as_number = |ty| if ty == Type::Ptr { Type::I64 } else { ty };
    if builder.type_of(value) == to {
        return value;
    }
    let number = builder.bitcast(value, as_number(builder.type_of(value)));
    let converted = builder.convert(conversion, number, as_number(to));
    builder.bitcast(converted, to)
}

/// Reinterprets scalars as others of the same total size, lowest bits first.
fn regroup(builder: &mut Builder, values: &[Value], to: &[Type]) -> Option<Values> {
    let (from, target) = (builder.type_of(*values.first()?).as_int(), *to.first()?);
    if from.bits() == target.bits() {
        return Some(values.iter().map(|&value| builder.bitcast(value, target)).collect());
    }
    let ints: Values = values.iter().map(|&value| builder.bitcast(value, from)).collect();
    let mut regrouped = Values::new();
    for start in (0..to.len() as u32).map(|index| index * target.bits()) {
        let first = (start / from.bits()) as usize;
        let low = builder.binary_with(BinaryOp::Lshr, *ints.get(first)?, (start % from.bits()).into());
        let mut bits = builder.resize(low, target.as_int(), false);
        for index in 1..target.bits() / from.bits() {
            let piece = builder.resize(*ints.get(first + index as usize)?, target.as_int(), false);
            let placed = builder.binary_with(BinaryOp::Shl, piece, (index * from.bits()).into());
            bits = builder.binary(BinaryOp::Or, bits, placed);
        }
        regrouped.push(builder.bitcast(bits, target));
    }
    Some(regrouped)
}

fn compute_wide(b: &mut Builder, inst: &Instruction, operands: &[Values], to: &[Type]) -> Option<Values> {
    let condition = inst.flags.last().filter(|_| inst.opcode == "icmp");
    let bits = |types: &[Type]| types.iter().map(|ty| ty.bits()).sum::<u32>();
    if bits(to) > 128 || operands.iter().any(|pieces| bits(&b.function.types_of(pieces)) > 128) {
        return None;
    }
    let signed = matches!(inst.opcode, "sext" | "ashr" | "sdiv" | "srem" | "sitofp")
        || condition.is_some_and(|name| name.starts_with('s'));
    match (inst.opcode, operands) {
        ("zext" | "sext" | "trunc", [pieces]) => Some(wide::join(b, pieces, signed).split(b, to)),
        ("sitofp" | "uitofp", [pieces]) => {
            let to = to.first().filter(|to| to.is_float())?;
            Some(Values::from_slice(&[wide::join(b, pieces, signed).into_float(b, signed, *to)]))
        }
        ("fptosi" | "fptoui", [value]) => wide::from_float(b, value, to),
        (_, [x, y]) => {
            let (types, x, y) = (b.function.types_of(x), wide::join(b, x, signed), wide::join(b, y, signed));
            match condition {
                Some(condition) => Some(Values::from_slice(&[x.compare(b, condition, y)?])),
                None => Some(x.binary(b, binary_op(inst.opcode)?, y)?.split(b, &types)),
            }
        }
        _ => None,
    }
}

impl<'a> Translator<'a, '_, '_> {
    pub fn arithmetic(&mut self, inst: &'a Instruction<'a>) -> Result<Values, Unsupported> {
        let operands = inst.operands.iter().map(|operand| self.values(operand)).collect::<Result<Vec<_>, _>>()?;
        let to = self.context.layouts.scalar_types(&inst.ty)?;
        let pairs_up = binary_op(inst.opcode).is_some() || inst.opcode.ends_with("cmp");
        if pairs_up && !matches!(&operands[..], [a, b] if a.len() == b.len()) {
            return Err(format!("`{}` on operands that do not match", inst.opcode));
        }
        let is_wide = inst.ty.is_odd_integer() || inst.operands.first().is_some_and(|first| first.ty.is_odd_integer());
        if is_wide && inst.opcode != "freeze" {
            let results = compute_wide(&mut self.builder, inst, &operands, &to);
            return results.ok_or_else(|| format!("`{}` on integers of this width", inst.opcode));
        }
        let results =
            self.compute(inst, &operands, &to).ok_or_else(|| format!("the LLVM instruction `{}`", inst.opcode))?;
        self.context.hazards.watch(&mut self.builder, inst.opcode, inst.flags.contains(&"nsw"), &operands, &results);
        Ok(results)
    }

    fn compute(&mut self, inst: &'a Instruction<'a>, operands: &[Values], to: &[Type]) -> Option<Values> {
        let builder = &mut self.builder;
        Some(match (inst.opcode, operands) {
            ("freeze", [a]) => a.clone(),
            ("fneg", [a]) => a.iter().map(|&a| builder.unary(UnaryOp::Neg, a)).collect(),
            ("bitcast", [a]) => regroup(builder, a, to)?,
            ("icmp" | "fcmp", [a, b]) => {
                let condition = inst.flags.last()?;
                a.iter().zip(b).map(|(&a, &b)| compare(builder, condition, a, b)).collect::<Option<_>>()?
            }
            ("select", [conditions, a, b]) => {
                let triples = conditions.iter().cycle().zip(a).zip(b);
                triples.map(|((&condition, &a), &b)| builder.select(condition, a, b)).collect()
            }
            ("extractelement", [vector, index]) => {
                Values::from_slice(&[self.extract_component(vector, *index.first()?)?])
            }
            ("insertelement", [vector, component, index]) => {
                self.insert_component(vector, *component.first()?, *index.first()?)
            }
            ("shufflevector", [a, b, mask]) => {
                let (both, ty) = ([&a[..], &b[..]].concat(), builder.type_of(*a.first()?));
                let choose = |index: &Value| match self.builder.function.as_constant(*index) {
                    Some(index) => both.get(index as usize).copied(),
                    None => Some(self.unset(ty)),
                };
                mask.iter().map(choose).collect::<Option<_>>()?
            }
            ("extractvalue", [aggregate]) => {
                aggregate.get(self.scalar_range(&inst.operands[0].ty, &inst.indices)?)?.into()
            }
            ("insertvalue", [aggregate, part]) => {
                let range = self.scalar_range(&inst.operands[0].ty, &inst.indices)?;
                aggregate.get(..range.start)?.iter().chain(part).chain(aggregate.get(range.end..)?).copied().collect()
            }
            (opcode, [a]) => {
                let conversion = conversion(opcode)?;
                a.iter().zip(to).map(|(&a, &to)| convert(builder, conversion, a, to)).collect()
            }
            // C++ leaves it open, but programs count on the hardware: `(1u << n) - 1` is all ones when n is 32.
            (opcode @ ("shl" | "lshr" | "ashr"), [a, b])
                if self.context.dialect == Dialect::Cuda
                    && b.iter().any(|&count| builder.function.as_constant(count).is_none()) =>
            {
                let op = binary_op(opcode)?;
                a.iter().zip(b).map(|(&a, &b)| cuda::shift(builder, op, a, b)).collect()
            }
            (opcode, [a, b]) => {
                let op = binary_op(opcode)?;
                a.iter().zip(b).map(|(&a, &b)| builder.binary(op, a, b)).collect()
            }
            _ => return None,
        })
    }

    /// Which of an aggregate's scalars make up the part at `indices`.
    fn scalar_range(&self, aggregate: &Ty<'a>, indices: &[u64]) -> Option<Range<usize>> {
        let layouts = &self.context.layouts;
        let count = |ty| layouts.scalars(ty).map_or(0, |scalars| scalars.len());
        let (mut start, mut ty) = (0, aggregate);
        for &index in indices {
            start += layouts.elements(ty).take(index as usize).map(|(_, before)| count(before)).sum::<usize>();
            ty = layouts.elements(ty).nth(index as usize)?.1;
        }
        Some(start..start + count(ty))
    }
}
