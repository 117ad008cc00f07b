//! Calls, and the instructions that become calls to built-ins.

use super::binary::{Id, Inst, Lifted};
use super::{Lifter, call, instruction, int};
use crate::builtins::{PRIMITIVE, SPIRV};
use crate::llvm::{Instruction, Ty, Typed, space};
use rspirv::grammar::{INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{Dim, MemorySemantics, Op, Scope, StorageClass};

/// What the C library's `assert` calls.
const FAILED_ASSERTION: [&str; 2] = ["__assert_fail", "__devicelib_assert_fail"];

/// The bits of `MemorySemantics` of which a relaxed operation has none.
const ORDERS: u64 = 0x1e;

pub(super) fn rounding_suffix(mode: Option<&u32>) -> &'static str {
    mode.and_then(|&mode| ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied()).unwrap_or_default()
}

impl<'a> Lifter<'a, '_> {
    /// The symbol for a function of OpenCL C, which no function of the module can have.
    pub fn built_in(&self, name: &str, is_signed: bool) -> &'a str {
        self.mangled(name, if is_signed { "i" } else { "j" })
    }

    fn mangled(&self, name: &str, parameters: &str) -> &'a str {
        self.keep(format!("_Z{}{PRIMITIVE}{name}{parameters}", PRIMITIVE.len() + name.len()))
    }

    /// A call that nothing expands, and that is therefore reported by this name when it is reached.
    pub fn unsupported(&self, inst: &Inst, name: String) -> Lifted<Instruction<'a>> {
        Ok(call(self.keep(format!("{SPIRV}{name}")), self.result_type(inst)?, Vec::new()))
    }

    pub fn as_call(&self, inst: &Inst<'a>, ty: Ty<'a>) -> Lifted<Instruction<'a>> {
        let mut operands = match (inst.op, inst.operands) {
            (Op::FunctionCall | Op::FunctionPointerCallINTEL, [callee, arguments @ ..]) => {
                return self.function_call(inst, ty, *callee, arguments);
            }
            (Op::ExtInst, [set, number, operands @ ..]) => return self.extended(inst, ty, *set, *number, operands),
            (Op::GroupAsyncCopy, [scope, operands @ ..]) if self.integer(*scope) == Some(Scope::Workgroup as u64) => {
                let is_local = self.pointer_type(inst, self.type_id(operands[0]))?.0 == StorageClass::Workgroup as u32;
                let size = self.size_of_target(inst, operands[0])?;
                // Of the parameters, only the space and the size of the first one's target matter.
                let first =
                    format!("PU3AS{}Dv{}_c", if is_local { space::LOCAL } else { space::GLOBAL }, size.min(128));
                return Ok(call(
                    self.mangled("async_work_group_strided_copy", &first),
                    ty,
                    self.operands(inst, operands)?,
                ));
            }
            _ => match self.operands_by_grammar(inst) {
                Some(operands) => operands,
                None => return self.unsupported(inst, inst.name()),
            },
        };
        match inst.op {
            Op::PtrDiff => operands.push(int(64, self.size_of_target(inst, inst.operands[0])?)),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let dimensions =
                    self.definition(self.type_id(inst.operands[0])).and_then(|image| image.operands.get(1));
                operands.push(match dimensions.copied().and_then(Dim::from_u32) {
                    Some(Dim::Dim3D) => int(32, 3),
                    Some(Dim::Dim2D) => int(32, 2),
                    _ => int(32, 1),
                });
            }
            _ if self.is_opencl_c => self.restore_old_scope(inst, &mut operands),
            _ => {}
        }
        Ok(call(self.keep(format!("{SPIRV}{}", inst.name())), ty, operands))
    }

    /// llvm-spirv gives the atomics and fences of OpenCL C 1.x the scope of a group, though they reach the device.
    fn restore_old_scope(&self, inst: &Inst, operands: &mut [Typed<'a>]) {
        let is_group = |id| self.integer(id) == Some(Scope::Workgroup as u64);
        let is_old =
            |semantics| self.module.needs_even_groups || self.integer(semantics).is_some_and(|bits| bits & ORDERS == 0);
        match (inst.op, inst.operands) {
            (Op::MemoryBarrier, &[scope, semantics]) if is_group(scope) => {
                let releasing = self.integer(semantics).map(|bits| bits | u64::from(MemorySemantics::RELEASE.bits()));
                operands[0] = int(32, Scope::Device as u32);
                releasing.into_iter().for_each(|bits| operands[1] = int(32, bits));
            }
            (_, &[_, scope, semantics, ..])
                if inst.name().starts_with("OpAtomic") && is_group(scope) && is_old(semantics) =>
            {
                operands[1] = int(32, Scope::Device as u32);
            }
            _ => {}
        }
    }

    /// Built-ins take only what has a component.
    fn operands(&self, inst: &Inst, ids: &[Id]) -> Lifted<Vec<Typed<'a>>> {
        let values = self.values(inst, ids)?;
        let is_plain = |value: &Typed| !matches!(value.ty, Ty::Named(_) | Ty::Array(..));
        inst.require(values.iter().all(is_plain), "an operand is a struct or an array").map(|()| values)
    }

    /// Ids give their values, and any other word its number. None if that does not make sense of them.
    fn operands_by_grammar(&self, inst: &Inst) -> Option<Vec<Typed<'a>>> {
        use OperandKind::*;
        let grammar = INSTRUCTION_TABLE.lookup_opcode(inst.opcode.into())?.operands;
        let grammar = grammar.iter().filter(|operand| !matches!(operand.kind, IdResult | IdResultType));
        let kinds = grammar.flat_map(|operand| {
            std::iter::repeat_n(operand.kind, if operand.quantifier == OperandQuantifier::ZeroOrMore { 64 } else { 1 })
        });
        let operand = |(kind, &word)| match kind {
            IdRef | IdScope | IdMemorySemantics => self.operands(inst, &[word]).ok()?.pop(),
            _ => Some(int(32, word)),
        };
        kinds.zip(inst.operands).map(operand).collect()
    }

    fn function_call(&self, inst: &Inst<'a>, ty: Ty<'a>, callee: Id, arguments: &[Id]) -> Lifted<Instruction<'a>> {
        let mut operands = self.values(inst, arguments)?;
        if inst.op == Op::FunctionCall {
            let Some(head) = self.definition(callee).filter(|head| head.op == Op::Function) else {
                return inst.fail(format!("%{callee} is not a function; the module may be cut short"));
            };
            let wanted =
                self.parameters(self.definitions[&callee]).map(|parameter| self.value_type(inst, parameter.ty));
            let wanted = wanted.collect::<Lifted<Vec<_>>>()?;
            let fits = wanted.iter().eq(operands.iter().map(|given| &given.ty)) && self.result_type(head)? == ty;
            inst.require(fits, "the function has other parameters or another result")?;
            if [self.text(callee), self.name(callee)].iter().any(|name| FAILED_ASSERTION.contains(name)) {
                return Ok(call("llvm.trap", Ty::Void, Vec::new()));
            }
        }
        operands.push(self.value_of_type(inst, callee, &Ty::Ptr)?);
        Ok(instruction("call", ty, operands))
    }

    fn extended(&self, inst: &Inst<'a>, ty: Ty<'a>, set: Id, number: u32, ids: &[Id]) -> Lifted<Instruction<'a>> {
        let known = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number).filter(|_| self.text(set) == "OpenCL.std");
        let Some(known) = known else {
            inst.require(
                self.definition(set).is_some_and(|set| set.op == Op::ExtInstImport),
                "its set is not imported",
            )?;
            return self.unsupported(inst, format!("instruction {number} of {}", self.text(set)));
        };
        let least = known.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        inst.require(ids.len() == least || (ids.len() > least && known.opname == "printf"), "operands are missing")?;
        // The last operand of these is a number of components or a rounding mode.
        let (name, ids): (String, _) = match (known.opname, ids) {
            (name @ ("vloadn" | "vload_halfn" | "vloada_halfn"), [ids @ .., _]) => (name[..name.len() - 1].into(), ids),
            (name, [ids @ .., mode]) if name.starts_with("vstore") && name.ends_with("_r") => {
                (name.trim_end_matches("_r").trim_end_matches('n').to_owned() + rounding_suffix(Some(mode)), ids)
            }
            (name, _) if name.starts_with("vstore") => (name.trim_end_matches('n').into(), ids),
            ("fclamp", _) => ("clamp".into(), ids),
            (name, _) => {
                let bare = name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name);
                (bare.trim_end_matches("_common").into(), ids)
            }
        };
        Ok(call(self.built_in(&name, known.opname.starts_with("s_")), ty, self.operands(inst, ids)?))
    }
}
