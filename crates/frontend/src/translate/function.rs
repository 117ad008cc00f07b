//! A function's blocks, operands and control flow.

use super::memory::Knowledge;
use super::{Context, DebugReader, KERNEL_BODY_PREFIX, Unsupported};
use crate::llvm::{self, Instruction, Meta, Operand, Ty, Typed};
use gridstep_ir::debug::Variable;
use gridstep_ir::{Block, Builder, Edge, Exit, ExitKind, Function, Loc, Op, Slot, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// One instruction can make very many, so the length of the input is no bound.
const MOST_VALUES: usize = 1 << 22;

pub(super) struct Translator<'a, 't, 'd> {
    pub context: &'t Context<'a>,
    pub debug: &'t mut DebugReader<'d>,
    pub builder: Builder,
    /// Functions and variables that are used but not defined.
    pub missing: &'t mut Vec<(Loc, &'a str)>,
    pub memory: Knowledge<'a>,
    /// The slot behind each allocation, by name.
    pub slots: FxHashMap<&'a str, Slot>,
    /// Slots without lifetime markers of their own, which last for the whole call.
    pub unscoped: Vec<Slot>,
    /// The carry flag of inline PTX.
    pub carry: Option<Slot>,
    /// The variable that each address holds, as a metadata node, and whether it only holds its address.
    declared: FxHashMap<&'a str, (u32, bool)>,
    /// The addresses that have lifetime markers.
    scoped: FxHashSet<&'a str>,
    locals: FxHashMap<&'a str, Values>,
    blocks: FxHashMap<&'a str, (Block, &'a llvm::Block<'a>)>,
    /// Blocks that have been jumped to, and so have all their operands defined.
    pending: Vec<&'a llvm::Block<'a>>,
}

/// A function that cannot be translated becomes one that reports why.
pub(super) fn translate<'a>(
    context: &Context<'a>,
    debug: &mut DebugReader,
    syntax: &'a llvm::Function<'a>,
    missing: &mut Vec<(Loc, &'a str)>,
) -> Function {
    let types = |ty| context.layouts.scalar_types(ty).unwrap_or_default();
    let params: Vec<Type> = syntax.params.iter().flat_map(|param| types(&param.ty)).collect();
    let name = syntax.name.trim_start_matches(KERNEL_BODY_PREFIX).to_owned();
    let mut empty = Function::new(name, &params, types(&syntax.returns));
    empty.scope = syntax.attachment("dbg").and_then(|id| debug.scope(id));

    let mut translator = Translator {
        context,
        debug,
        builder: Builder::new(empty.clone()),
        missing,
        memory: Knowledge::default(),
        slots: FxHashMap::default(),
        unscoped: Vec::new(),
        carry: None,
        declared: FxHashMap::default(),
        scoped: FxHashSet::default(),
        locals: FxHashMap::default(),
        blocks: FxHashMap::default(),
        pending: Vec::new(),
    };
    let Err(construct) = translator.body(syntax) else {
        return translator.finish_accesses();
    };
    let (returns, loc) = (empty.returns.clone(), translator.builder.loc);
    let mut stand_in = Builder { loc, ..Builder::new(empty) };
    let results = stand_in.emit(Op::Unsupported(construct), &[], &returns);
    stand_in.function.blocks[Function::ENTRY].exit = Exit::returning(results, loc);
    stand_in.function
}

fn local_name<'a>(typed: &Typed<'a>) -> Option<&'a str> {
    match &typed.operand {
        Operand::Local(name) => Some(name),
        Operand::Meta(meta) => match &**meta {
            Meta::Value(inner) => local_name(inner),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a declaration's expression says that its address only holds a pointer to the variable.
fn is_dereference(expression: &Typed) -> bool {
    let Operand::Meta(meta) = &expression.operand else { return false };
    let Meta::Node { fields, .. } = &**meta else { return false };
    matches!(&fields[..], [(_, Meta::Words(words))] if words[..] == ["DW_OP_deref"])
}

/// The address that a lifetime marker names.
pub(super) fn marked_name<'a>(marker: &Instruction<'a>) -> Option<&'a str> {
    marker.operands.iter().find_map(local_name)
}

impl<'a> Translator<'a, '_, '_> {
    fn body(&mut self, syntax: &'a llvm::Function<'a>) -> Result<(), Unsupported> {
        let start = self.builder.function.scope.map(|scope| self.debug.start_of(scope)).unwrap_or_default();
        self.builder.loc = start;
        self.survey(syntax);
        let mut params = self.builder.function.params().to_vec().into_iter();
        for param in &syntax.params {
            let values = params.by_ref().take(self.context.layouts.scalars(&param.ty)?.len()).collect();
            let name = local_name(param).unwrap_or_default();
            let values = self.receive(name, param, values)?;
            self.locals.insert(name, values);
        }
        let entry = syntax.blocks.first().ok_or("a function without a body")?;
        self.blocks = syntax.blocks.iter().map(|block| (block.label, (Function::ENTRY, block))).collect();
        self.pending.push(entry);
        while let Some(block) = self.pending.pop() {
            self.builder.block = self.blocks[block.label].0;
            self.memory.forget_last_load();
            // Code without a position, such as the clean-up of a scope, takes that of the code before it.
            let first = block.instructions.iter().find_map(|inst| inst.location).and_then(|id| self.debug.location(id));
            self.builder.loc = first.filter(|_| self.builder.block != Function::ENTRY).unwrap_or(start);
            for inst in block.instructions.iter().filter(|inst| inst.opcode != "phi") {
                let own = inst.location.and_then(|id| self.debug.location(id));
                self.builder.loc =
                    own.filter(|&loc| self.debug.info.position(loc).line != 0).unwrap_or(self.builder.loc);
                if inst.ends_block() {
                    self.builder.function.blocks[self.builder.block].exit = self.exit(block.label, inst)?;
                } else {
                    let values = self.instruction(inst)?;
                    self.locals.extend(inst.result.map(|name| (name, values)));
                }
            }
        }
        Ok(())
    }

    /// Notes which addresses hold variables and have lifetime markers.
    fn survey(&mut self, syntax: &'a llvm::Function<'a>) {
        for inst in syntax.blocks.iter().flat_map(|block| &block.instructions) {
            match (inst.callee(), &inst.operands[..]) {
                (Some("llvm.dbg.declare"), [address, Typed { operand: Operand::Meta(variable), .. }, rest @ ..]) => {
                    let is_held = inst.flags.contains(&"indirect") || rest.first().is_some_and(is_dereference);
                    let declared = Meta::as_ref(variable).map(|variable| (variable, is_held));
                    self.declared.extend(local_name(address).zip(declared));
                }
                (Some(callee), _) if callee.starts_with("llvm.lifetime.start") => self.scoped.extend(marked_name(inst)),
                _ => {}
            }
        }
    }

    pub fn variable_at(&mut self, name: &str, indirect: bool) -> Option<Variable> {
        let (variable, is_held) = *self.declared.get(name)?;
        self.debug.variable(variable, indirect || is_held)
    }

    pub fn has_markers(&self, name: &str) -> bool {
        self.scoped.contains(name)
    }

    fn exit(&mut self, from: &str, inst: &'a Instruction<'a>) -> Result<Exit, Unsupported> {
        let args = inst.operands.first().map(|first| self.values(first)).transpose()?.unwrap_or_default();
        let mut edges = inst.labels.iter().map(|label| self.edge(from, label)).collect::<Result<Vec<_>, _>>()?;
        let kind = match inst.opcode {
            "br" if args.is_empty() => ExitKind::Jump,
            "br" => ExitKind::Branch,
            "switch" if !edges.is_empty() && !inst.operands.is_empty() => {
                edges.rotate_left(1);
                let mut cases = Vec::new();
                for case in &inst.operands[1..] {
                    let case = self.scalar(case)?;
                    cases.extend(self.builder.function.as_constant(case));
                }
                ExitKind::Switch(cases)
            }
            "switch" => return Err("a switch without a value or a target".into()),
            "ret" => {
                for &slot in &self.unscoped {
                    self.builder.emit(Op::LifetimeEnd(slot), &[], &[]);
                }
                ExitKind::Return
            }
            _ => ExitKind::Trap,
        };
        Ok(Exit { kind, args, edges, loc: self.builder.loc })
    }

    fn edge(&mut self, from: &str, label: &'a str) -> Result<Edge, Unsupported> {
        let (mut target, syntax) = *self.blocks.get(label).ok_or("a jump to an unknown block")?;
        let phis = syntax.instructions.iter().take_while(|inst| inst.opcode == "phi");
        // Nothing jumps to the entry, so it stands for a block that has not been made yet.
        if target == Function::ENTRY {
            target = self.builder.function.new_block(&[]);
            for phi in phis.clone() {
                let types = self.context.layouts.scalar_types(&phi.ty)?;
                let params: Values = types.into_iter().map(|ty| self.builder.function.new_value(ty)).collect();
                self.builder.function.blocks[target].params.extend(params.clone());
                self.locals.insert(phi.result.unwrap_or_default(), params);
            }
            self.blocks.insert(label, (target, syntax));
            self.pending.push(syntax);
        }
        let mut args = Values::new();
        for phi in phis {
            let incoming = phi.labels.iter().position(|&label| label == from).ok_or("a phi without this edge")?;
            args.extend(self.values(&phi.operands[incoming])?);
        }
        Ok(Edge { target, args })
    }

    fn instruction(&mut self, inst: &'a Instruction<'a>) -> Result<Values, Unsupported> {
        match (inst.opcode, &inst.operands[..]) {
            _ if inst.is_atomic() => self.atomic(inst),
            ("alloca", []) => Ok(Values::from_slice(&[self.allocate(inst)])),
            ("load", [pointer]) => self.load(inst, pointer),
            ("store", [value, pointer]) => self.store(inst, value, pointer).map(|()| Values::new()),
            ("getelementptr", [base, indices @ ..]) => {
                Ok(Values::from_slice(&[self.element_pointer(inst, base, indices)?]))
            }
            ("call", [args @ .., callee]) => self.call(inst, args, callee),
            ("asm", _) => self.assembly(inst),
            _ => self.arithmetic(inst),
        }
    }

    /// The scalars of an operand: always as many as its type has. Their types are left to the validator.
    pub fn values(&mut self, typed: &'a Typed<'a>) -> Result<Values, Unsupported> {
        if self.builder.function.value_count() > MOST_VALUES {
            return Err(format!("a function that computes more than {MOST_VALUES} scalars"));
        }
        let types = self.context.layouts.scalar_types(&typed.ty)?;
        let values = match &typed.operand {
            Operand::Local(name) => self.locals.get(name).ok_or("a value used before it is defined")?.clone(),
            Operand::Global(name) => Values::from_slice(&[self.global_address(name)?]),
            Operand::Int(value) => {
                let pieces = self.context.layouts.scalars(&typed.ty)?.into_iter();
                pieces.map(|(offset, ty)| self.builder.int(ty, (value >> (8 * offset).min(127)) as i64)).collect()
            }
            Operand::Float(value) => types.iter().map(|&ty| self.builder.float(ty, *value)).collect(),
            Operand::Zero => types.iter().map(|&ty| self.builder.int(ty, 0)).collect(),
            Operand::Undef => types.iter().map(|&ty| self.unset(ty)).collect(),
            Operand::Bytes(bytes) => bytes.iter().map(|&byte| self.builder.int(Type::I8, byte.into())).collect(),
            Operand::Splat(element) => Values::from_elem(self.scalar(element)?, types.len()),
            Operand::Aggregate(elements) => {
                let parts = elements.iter().map(|element| self.values(element)).collect::<Result<Vec<_>, _>>()?;
                parts.into_iter().flatten().collect()
            }
            Operand::Expression(expression) => self.instruction(expression)?,
            Operand::Meta(_) => Values::new(),
        };
        if values.len() == types.len() { Ok(values) } else { Err("a value that does not have its stated type".into()) }
    }

    pub fn scalar(&mut self, typed: &'a Typed<'a>) -> Result<Value, Unsupported> {
        match self.values(typed)?[..] {
            [value] if !matches!(typed.ty, Ty::Vector(..)) => Ok(value),
            _ => Err("a vector where a scalar is expected".into()),
        }
    }
}
