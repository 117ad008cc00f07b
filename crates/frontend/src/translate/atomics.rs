//! LLVM's own atomic instructions, which clang's `__atomic` built-ins give.

use super::Unsupported;
use super::function::Translator;
use crate::builtins::Ordering;
use crate::llvm::Instruction;
use gridstep_ir::{Reach, Values};

impl<'a> Translator<'a, '_, '_> {
    pub fn atomic(&mut self, inst: &'a Instruction<'a>) -> Result<Values, Unsupported> {
        let has = |words: &[&str]| inst.flags.iter().any(|flag| words.contains(flag));
        let reach = if has(&["block", "workgroup", "subgroup", "singlethread"]) { Reach::Group } else { Reach::Device };
        let ordering = Ordering { releases: has(&["release", "acq_rel", "seq_cst"]), reach };
        let operands = inst.operands.iter().map(|operand| self.scalar(operand)).collect::<Result<Values, _>>()?;
        let (builder, unknown) = (&mut self.builder, || format!("the atomic operation `{}`", inst.flags.join(" ")));
        self.memory.forget_last_load();
        match (inst.opcode, &operands[..]) {
            ("fence", []) => ordering.fence(builder),
            ("store", &[value, pointer]) => ordering.store(builder, pointer, value),
            ("load", &[pointer]) => {
                let types = self.context.layouts.scalar_types(&inst.ty)?;
                return Ok(types.into_iter().map(|ty| ordering.load(builder, pointer, ty)).collect());
            }
            ("cmpxchg", &[pointer, expected, desired]) => {
                return Ok(Values::from_slice(&ordering.swap(builder, pointer, [expected, desired])));
            }
            ("atomicrmw", &[pointer, operand]) => {
                let word = inst.flags.iter().find(|&&flag| flag != "volatile").ok_or_else(unknown)?;
                let (name, signed) =
                    (word.trim_start_matches(['u', 'f']).trim_end_matches("_wrap"), !word.starts_with('u'));
                let old = ordering.update_by_name(builder, name, signed, pointer, operand).ok_or_else(unknown)?;
                return Ok(Values::from_slice(&[old]));
            }
            _ => return Err(unknown()),
        }
        Ok(Values::new())
    }
}
