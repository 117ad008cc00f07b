//! Calls: to functions, through pointers, to intrinsics and built-ins, and inline assembly.

use super::function::{Translator, marked_name};
use super::{Unsupported, wide};
use crate::builtins::{self, Call, PRIMITIVE};
use crate::llvm::{Instruction, Typed, unescape};
use crate::ptx;
use gridstep_ir::{Access, Dialect, ExitKind, Function, Inst, Loc, Mode, Op, Type, Value, Values};

impl<'a> Translator<'a, '_, '_> {
    pub fn call(
        &mut self,
        inst: &'a Instruction<'a>,
        operands: &'a [Typed<'a>],
        target: &'a Typed<'a>,
    ) -> Result<Values, Unsupported> {
        let callee = inst.callee().unwrap_or_default();
        if callee.starts_with("llvm.dbg.") {
            return Ok(Values::new());
        }
        if let Some(marker) = callee.strip_prefix("llvm.lifetime.") {
            if let Some(&slot) = marked_name(inst).and_then(|name| self.slots.get(name)) {
                let op = if marker.starts_with("start") { Op::LifetimeStart(slot) } else { Op::LifetimeEnd(slot) };
                self.builder.emit(op, &[], &[]);
            }
            return Ok(Values::new());
        }
        if matches!(callee, "llvm.trap" | "llvm.debugtrap") || callee.contains("__gridstep_assert_fail") {
            self.builder.end_work_item(ExitKind::Trap);
            return Ok(Values::new());
        }
        self.memory.forget_last_load();
        let args = operands.iter().map(|operand| self.values(operand)).collect::<Result<Vec<_>, _>>()?;
        let flat: Values = args.iter().flatten().copied().collect();
        let results = self.context.layouts.scalar_types(&inst.ty)?;

        if let Some(&func) = self.context.functions.get(callee) {
            return Ok(self.builder.emit(Op::Call(func), &flat, &results));
        }
        if callee.is_empty() {
            let args = [&[self.scalar(target)?], &flat[..]].concat();
            let dispatcher = self.context.indirect.dispatcher((self.builder.function.types_of(&args), results.clone()));
            return Ok(self.builder.emit(Op::Call(dispatcher), &args, &results));
        }
        if let ("vprintf", &[format, list]) = (callee, &flat[..]) {
            return self.print_list(format, list);
        }
        let intrinsic = callee.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        if let (Some(kind @ ("memcpy" | "memmove" | "memset")), &[to, from, size, ..]) = (intrinsic, &flat[..]) {
            let size = self.builder.resize(size, Type::I64, false);
            let align = |index: usize| operands.get(index).and_then(|given| given.attributes.align).unwrap_or(1);
            if kind == "memset" {
                self.fill(to, from, size)
            } else {
                self.copy((to, align(0)), (from, align(1)), size)
            }
            return Ok(Values::new());
        }
        Ok(self.built_in(callee, &args, &results))
    }

    /// A call to a function that no unit defines.
    fn built_in(&mut self, callee: &'a str, args: &[Values], results: &[Type]) -> Values {
        let is_known =
            self.context.dialect == Dialect::OpenCl || callee.starts_with("llvm.") || callee.contains(PRIMITIVE);
        let Some(call) = Call::new(callee, args, results).filter(|_| is_known) else {
            self.missing.push((self.builder.loc, callee));
            return self.builder.emit(Op::Unsupported(callee.to_owned()), &[], results);
        };
        let expanded = match (call.name, args) {
            ("fptosi" | "fptoui", [value]) if value.len() < results.len() => {
                wide::from_float(&mut self.builder, value, results)
            }
            _ => builtins::expand(&mut self.builder, &call),
        };
        let Some(values) = expanded.filter(|values| self.builder.function.types_of(values) == results) else {
            return self.builder.emit(Op::Unsupported(format!("`{}`", call.name)), &[], results);
        };
        self.context.hazards.watch(&mut self.builder, call.name, false, args, &values);
        values
    }

    /// In CUDA, clang packs printf's arguments into a struct.
    fn print_list(&mut self, format: Value, list: Value) -> Result<Values, Unsupported> {
        let mut args = Values::from_slice(&[format]);
        if self.builder.function.as_constant(list).is_none() {
            let (ty, layouts) = (self.memory.pointees.get(&list).ok_or("`vprintf`")?, &self.context.layouts);
            let access =
                Access { size: layouts.size(ty) as u32, align: 1, parts: layouts.scalars(ty)?, mode: Mode::Plain };
            args.extend(self.load_parts(list, access));
        }
        self.builder.emit(Op::Print(vec![1; args.len() - 1]), &args, &[Type::I32]);
        Ok(Values::from_slice(&[self.builder.int(Type::I32, args.len() as i64 - 1)]))
    }

    pub fn assembly(&mut self, inst: &'a Instruction<'a>) -> Result<Values, Unsupported> {
        let (Dialect::Cuda, &[text, constraints]) = (self.context.dialect, &inst.labels[..]) else {
            return Err("inline assembly".into());
        };
        self.memory.forget_last_load();
        let args = inst.operands.iter().map(|operand| self.scalar(operand)).collect::<Result<Values, _>>()?;
        let (text, results) =
            (String::from_utf8_lossy(&unescape(text)).into_owned(), self.context.layouts.scalar_types(&inst.ty)?);
        let had_carry = self.carry.is_some();
        let translated = ptx::translate(&mut self.builder, &text, constraints, &args, &results, &mut self.carry);
        if let Some(slot) = self.carry.filter(|_| !had_carry) {
            let start = Inst::new(Op::LifetimeStart(slot), &[], &[], Loc::default());
            self.builder.function.blocks[Function::ENTRY].insts.insert(0, start);
            self.unscoped.push(slot);
        }
        Ok(translated.unwrap_or_else(|feature| self.builder.emit(Op::Unsupported(feature), &[], &results)))
    }
}
