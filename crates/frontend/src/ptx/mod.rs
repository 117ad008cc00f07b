//! Inline PTX without jumps, in terms of the IR's operations.

mod arithmetic;
mod bits;
mod memory;
mod syntax;
mod warps;

use crate::builtins::cuda::special_register;
use gridstep_ir::{Builder, Edge, Exit, ExitKind, Module, Op, Slot, Type, Value, Values};
use rustc_hash::FxHashMap;
use syntax::Statement;

/// They only bear on speed.
const HINTS: [&str; 7] =
    ["nanosleep", "prefetch", "prefetchu", "griddepcontrol", "pmevent", "discard", "applypriority"];

/// Types that the IR has none for, and modifiers that would change a result.
const UNSUPPORTED_MODIFIERS: [&str; 10] =
    ["bf16", "bf16x2", "tf32", "b128", "relu", "NaN", "abs", "xorsign", "satfinite", "oob"];

struct Assembler<'a> {
    b: &'a mut Builder,
    /// Each has the type that it was last written as.
    registers: FxHashMap<String, Value>,
    /// The flag behind `.cc`, once the function has set it. It lasts from one `asm` to the next.
    carry: &'a mut Option<Slot>,
}

/// Takes the text and constraints as LLVM has them. On failure, names what is not supported.
pub fn translate(
    b: &mut Builder,
    text: &str,
    constraints: &str,
    args: &[Value],
    results: &[Type],
    carry: &mut Option<Slot>,
) -> Result<Values, String> {
    let mut assembler = Assembler { b, registers: FxHashMap::default(), carry };
    let inputs = constraints.split(',').enumerate().filter(|(_, constraint)| !constraint.starts_with(['=', '~']));
    for ((index, constraint), &value) in inputs.zip(args) {
        // An operand that is both read and written is an input that names its output.
        assembler
            .registers
            .extend([index, constraint.parse().unwrap_or(index)].map(|index| (format!("${index}"), value)));
    }
    for statement in syntax::statements(&syntax::without_comments(text)) {
        assembler.guarded(&statement).ok_or_else(|| statement.describe())?;
    }
    let result = |(index, &ty): (usize, &Type)| assembler.read(&format!("${index}"), ty);
    results.iter().enumerate().map(result).collect::<Option<_>>().ok_or_else(|| "this inline PTX".to_owned())
}

impl Assembler<'_> {
    /// The same bits, cut or extended with zeros.
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.b.type_of(value) == ty {
            return value;
        }
        let bits = self.b.bitcast(value, self.b.type_of(value).as_int());
        let bits = self.b.resize(bits, ty.as_int(), false);
        self.b.bitcast(bits, ty)
    }

    /// A register that has not been written is undefined.
    fn read(&mut self, operand: &str, ty: Type) -> Option<Value> {
        if let Some(negated) = operand.strip_prefix('!') {
            if negated.starts_with('!') {
                return None;
            }
            return self.read(negated, ty).map(|value| self.b.not(value));
        }
        let value = match (self.registers.get(operand), syntax::elements(operand)) {
            (Some(&value), _) => value,
            (_, parts) if parts.len() > 1 => {
                let parts = self.read_each(&parts, Type::int_with_bits(ty.bits() / parts.len() as u32)?)?;
                self.pack(&parts)?
            }
            _ if operand.starts_with(|letter: char| letter.is_ascii_digit() || letter == '-') => {
                self.b.function.constant(ty, syntax::immediate(operand, ty)?)
            }
            _ if operand.starts_with('%') || operand == "WARP_SZ" => {
                special_register(self.b, operand.trim_start_matches('%'))?
            }
            _ => self.b.value(Op::Undefined(None), &[], ty),
        };
        Some(self.reinterpret(value, ty))
    }

    fn read_each(&mut self, operands: &[&str], ty: Type) -> Option<Values> {
        operands.iter().map(|operand| self.read(operand, ty)).collect()
    }

    /// The first part goes lowest.
    fn pack(&mut self, parts: &[Value]) -> Option<Value> {
        let bits = self.b.type_of(*parts.first()?).bits();
        let ty = Type::int_with_bits(bits * parts.len() as u32)?;
        Some(parts.iter().rev().fold(self.b.int(ty, 0), |high, &part| {
            let (part, bits) = (self.reinterpret(part, ty), self.b.int(ty, bits.into()));
            calc!(self.b; ((high Shl bits) Or part))
        }))
    }

    fn unpack(&mut self, whole: Value, ty: Type) -> Values {
        let whole = self.reinterpret(whole, self.b.type_of(whole).as_int());
        let count = self.b.type_of(whole).bits() / ty.bits();
        let part = |index: u32| {
            let shift = self.b.like(whole, (index * ty.bits()).into());
            let part = calc!(self.b; (whole Lshr shift));
            self.reinterpret(part, ty)
        };
        (0..count).map(part).collect()
    }

    fn write(&mut self, operand: &str, value: Value) -> Option<()> {
        let names = syntax::elements(operand);
        let parts = match names.len() {
            1 => Values::from_slice(&[value]),
            count => self.unpack(value, Type::int_with_bits(self.b.type_of(value).bits() / count as u32)?),
        };
        self.registers.extend(names.into_iter().map(str::to_owned).zip(parts));
        Some(())
    }

    /// A narrow number fills its register according to its sign.
    fn write_extended(&mut self, operand: &str, value: Value, signed: bool) -> Option<()> {
        let value =
            if signed && self.b.type_of(value).is_int() { self.b.resize(value, Type::I64, true) } else { value };
        self.write(operand, value)
    }

    /// Writes `d|p`, where the predicate is optional.
    fn write_pair(&mut self, operand: &str, values: [Value; 2]) -> Option<()> {
        operand.split('|').zip(values).try_for_each(|(name, value)| self.write(name, value))
    }

    /// Runs a statement under its guard, if it has one. The registers that it writes become parameters of the next block.
    fn guarded(&mut self, statement: &Statement) -> Option<()> {
        let Some(guard) = statement.guard else { return self.checked(statement) };
        let (condition, before, loc) = (self.read(guard, Type::Bool)?, self.registers.clone(), self.b.loc);
        let (head, [body, join]) = (self.b.block, [(); 2].map(|()| self.b.function.new_block(&[])));
        self.b.block = body;
        // Even after a failure, the blocks must be joined up.
        let outcome = self.checked(statement);
        let changed = self.registers.iter().filter(|&(name, value)| before.get(name) != Some(value));
        let mut changed: Vec<(String, Value)> = changed.map(|(name, &value)| (name.clone(), value)).collect();
        changed.sort();
        self.b.function.blocks[self.b.block].exit =
            Exit::jump(join, changed.iter().map(|(_, value)| *value).collect(), loc);
        (self.b.block, self.registers) = (head, before);
        let mut skipped = Values::new();
        for (name, value) in changed {
            let ty = self.b.type_of(value);
            skipped.push(match self.registers.get(&name) {
                Some(&old) => self.reinterpret(old, ty),
                None => self.b.value(Op::Undefined(None), &[], ty),
            });
            let merged = self.b.function.new_value(ty);
            self.b.function.blocks[join].params.push(merged);
            self.registers.insert(name, merged);
        }
        let edges = [Edge { target: body, args: Values::new() }, Edge { target: join, args: skipped }];
        self.b.function.blocks[head].exit = Exit::branch(condition, edges, loc);
        self.b.block = join;
        outcome
    }

    /// A statement whose types do not suit its operation, such as `popc.f32`, is not supported.
    fn checked(&mut self, statement: &Statement) -> Option<()> {
        let (block, first) = (self.b.block, self.b.function.blocks[self.b.block].insts.len());
        let (outcome, function, nothing) = (self.run(statement), &mut self.b.function, Module::default());
        for index in first..function.blocks[block].insts.len() {
            if !function.blocks[block].insts[index].is_well_typed(&nothing, function) {
                let inst = &mut function.blocks[block].insts[index];
                (inst.op, inst.args) = (Op::Unsupported(statement.describe()), Values::new());
            }
        }
        outcome
    }

    fn run(&mut self, statement: &Statement) -> Option<()> {
        match (statement.opcode, &statement.operands[..]) {
            (opcode, _) if HINTS.contains(&opcode) => {}
            ("exit", []) => self.b.end_work_item(ExitKind::Leave),
            ("trap" | "brkpt", []) => self.b.end_work_item(ExitKind::Trap),
            // A pointer keeps its provenance.
            ("mov" | "cvta", &[to, from])
                if self.registers.get(from).is_some_and(|&value| self.b.type_of(value) == Type::Ptr) =>
            {
                self.write(to, self.registers[from])?
            }
            ("mov" | "cvta", &[to, from]) => {
                let value = self.read(from, statement.types().next()?.0)?;
                self.write(to, value)?
            }
            _ if statement.has_any(&UNSUPPORTED_MODIFIERS) => return None,
            _ => {
                let families = [Self::memory, Self::among_threads, Self::on_bits, Self::arithmetic];
                families.into_iter().find_map(|family| family(self, statement))?
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridstep_ir::Function;

    /// `$0` is the result, `$1` a word and `$2` a pointer.
    fn is_supported(text: &str) -> bool {
        let mut b = Builder::new(Function::new("f".into(), &[Type::I32, Type::Ptr], Vec::new()));
        let args = b.function.params().to_vec();
        translate(&mut b, text, "=r,r,l", &args, &[Type::I32], &mut None).is_ok()
    }

    #[test]
    fn no_modifier_that_changes_the_result_is_passed_over() {
        assert!(is_supported("max.s32 $0, $1, 3;") && is_supported("red.global.add.f32 [$2], $1;"));
        for text in [
            "max.relu.s32 $0, $1, 3;",
            "max.NaN.f32 $0, $1, $1;",
            "min.xorsign.abs.f32 $0, $1, $1;",
            "cvt.rn.satfinite.f16.f32 $0, $1;",
            "red.global.add.v2.f32 [$2], {$1, $1};",
        ] {
            assert!(!is_supported(text), "{text}");
        }
    }

    #[test]
    fn a_carry_from_another_function_is_not_guessed() {
        assert!(!is_supported("addc.cc.u32 $0, $1, 0;"));
    }

    #[test]
    fn a_register_with_a_percent_sign_may_first_be_written_under_a_guard() {
        assert!(is_supported("setp.eq.u32 %p, $1, 0; @%p mov.u32 %t, 1; @!%p mov.u32 %t, 2; mov.u32 $0, %t;"));
    }
}
