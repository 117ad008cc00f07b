//! Turns a function's instructions into steps on virtual registers.

use super::addresses::Addressing;
use super::values::Registry;
use super::{Action, Block, Exit, Other, Part, Rendezvous, Site, SiteData, Step, Tables, Transfer, layout};
use crate::lanes::{Compute, Operand, kernel_for};
use crate::memory::Provenance;
use gridstep_ir::{
    self as ir, Access, AtomicOp, Conversion, DebugInfo, Func, Function, ImageOp, Inst, Loc, Meeting, Member, Mode, Op,
    Reach, Team, Type, Value,
};
use rustc_hash::FxHashMap;

/// A routine whose registers are still virtual.
pub(super) struct Draft {
    pub blocks: Vec<Block>,
    pub params: Vec<Operand>,
    /// For each register, its value if it is a constant.
    pub constants: Vec<Option<u64>>,
}

/// Where each of the function's blocks starts among the routine's.
type Starts = FxHashMap<ir::Block, u32>;

pub(super) struct Lowerer<'a> {
    pub function: &'a Function,
    pub registry: Registry<'a>,
    pub addressing: Addressing<'a>,
    pub tables: &'a mut Tables,
    blocks: Vec<Block>,
    /// Those of the block that is being filled.
    pub steps: Vec<Step>,
    /// The present one of this block, in code that is observed.
    pub stretch: Option<u32>,
}

/// `routines` lists the functions in the order of their routines. Code that is to be observed needs the debug info.
pub(super) fn lower(function: &Function, routines: &[Func], tables: &mut Tables, debug: Option<&DebugInfo>) -> Draft {
    let mut function = function.clone();
    let order = layout::lay_out(&mut function);
    let function = &function;
    let (registry, addressing) = (Registry::new(function, &order), Addressing::new(function, &order));
    let (blocks, steps, starts) = (Vec::new(), Vec::new(), block_starts(function, &order));
    let mut lowerer = Lowerer { function, registry, addressing, tables, blocks, steps, stretch: None };
    for &block in &order {
        lowerer.block(block, routines, &starts, debug);
    }
    let Lowerer { registry, mut blocks, .. } = lowerer;
    starts.iter().for_each(|(&origin, &start)| blocks[start as usize].origin = Some(origin));
    let constants = (0..registry.count()).map(|reg| registry.constant(reg)).collect();
    Draft { blocks, params: registry.list(function.params()), constants }
}

/// A split can wait only at the start of a block, so calls and barriers end theirs.
fn block_starts(function: &Function, order: &[ir::Block]) -> Starts {
    let (mut starts, mut next) = (Starts::default(), 0);
    for &block in order {
        starts.insert(block, next);
        let waits = function.blocks[block].insts.iter().filter(|inst| matches!(inst.op, Op::Call(_) | Op::Barrier(_)));
        next += 1 + waits.count() as u32;
    }
    starts
}

impl Lowerer<'_> {
    fn block(&mut self, block: ir::Block, routines: &[Func], starts: &Starts, debug: Option<&DebugInfo>) {
        let data = &self.function.blocks[block];
        for inst in &data.insts {
            if let Some(debug) = debug {
                self.observe(debug, inst);
            }
            match inst.op {
                _ if self.addressing.is_absorbed(inst) => {}
                Op::Barrier(meeting) => self.barrier(meeting, inst),
                Op::Call(callee) => {
                    let routine = routines.iter().position(|&func| func == callee).unwrap_or_default() as u32;
                    let (args, results) = (self.registry.list(&inst.args), self.registry.list(&inst.results));
                    self.end_block(Exit::Call { routine, args, results }, inst.loc);
                }
                _ => self.instruction(inst),
            }
        }
        self.observe_exit(&data.exit);
        let exit = self.exit(&data.exit, starts);
        self.end_block(exit, data.exit.loc);
    }

    fn end_block(&mut self, exit: Exit, exit_loc: Loc) {
        let steps = std::mem::take(&mut self.steps);
        self.blocks.push(Block { steps, exit, live: Vec::new(), exit_loc, origin: None, steering: None, sealed: None });
        self.stretch = None;
    }

    fn exit(&mut self, exit: &ir::Exit, starts: &Starts) -> Exit {
        let target = |index: usize| starts[&exit.edges[index].target];
        match &exit.kind {
            ir::ExitKind::Branch => {
                Exit::Branch { condition: self.registry.value(exit.args[0]), targets: [target(0), target(1)] }
            }
            ir::ExitKind::Switch(values) if !values.is_empty() => {
                let mut cases: Vec<_> =
                    values.iter().enumerate().map(|(index, &value)| (value, target(index))).collect();
                cases.sort();
                Exit::Switch { value: self.registry.value(exit.args[0]), cases, default: target(values.len()) }
            }
            ir::ExitKind::Jump | ir::ExitKind::Switch(_) => {
                self.pass_values(&self.function.blocks[exit.edges[0].target].params, &exit.edges[0].args);
                Exit::Jump(target(0))
            }
            ir::ExitKind::Return => Exit::Return(self.registry.list(&exit.args)),
            ir::ExitKind::Leave => Exit::Leave,
            ir::ExitKind::Trap => Exit::Trap,
        }
    }

    fn barrier(&mut self, meeting: Meeting, inst: &Inst) {
        let (args, count) = (self.registry.list(&inst.args), meeting.operand_count());
        let mut ty = Type::Bool;
        if meeting.collective.is_some() {
            self.other(Action::Offer, args[count - 2..count].to_vec(), Vec::new(), inst.loc);
            ty = self.function.type_of(inst.args[count - 2]);
        }
        let members = (meeting.team == Team::Masked).then(|| args[0]);
        self.end_block(Exit::Barrier(Rendezvous { meeting, ty, members, token: args.get(count).copied() }), inst.loc);
        if inst.results.len() == 1 {
            self.other(Action::Receive, Vec::new(), self.registry.list(&inst.results), inst.loc);
        }
    }

    fn other(&mut self, action: Action, args: Vec<Operand>, results: Vec<Operand>, loc: Loc) {
        self.steps.push(Step::Other(Box::new(Other { action, args, results, loc })));
    }

    /// Copies arguments to parameters as if all at once.
    fn pass_values(&mut self, params: &[Value], args: &[Value]) {
        let pairs = self.registry.list(params).into_iter().zip(self.registry.list(args));
        let mut copies: Vec<(Operand, Operand)> = pairs.filter(|(to, from)| to.reg != from.reg).collect();
        for index in 0..copies.len() {
            let (to, from) = copies[index];
            let later = &mut copies[index + 1..];
            if later.iter().any(|(_, source)| source.reg == to.reg) {
                let saved = self.registry.temporary(to.class);
                self.steps.push(Step::Copy { to: saved, from: to });
                later.iter_mut().filter(|(_, source)| source.reg == to.reg).for_each(|(_, source)| *source = saved);
            }
            self.steps.push(Step::Copy { to, from });
        }
    }

    fn site(&mut self, loc: Loc) -> Site {
        self.atomic_site(loc, Reach::Device, None)
    }

    fn atomic_site(&mut self, loc: Loc, reach: Reach, commutes_as: Option<AtomicOp>) -> Site {
        self.tables.has_narrow_atomics |= reach == Reach::Group;
        self.tables.sites.push(SiteData { loc, reach, commutes_as: commutes_as.filter(|_| reach == Reach::Device) });
        self.tables.sites.len() as Site - 1
    }

    fn instruction(&mut self, inst: &Inst) {
        let type_of = |value: &Value| self.function.type_of(*value);
        let (args, mut results) = (self.registry.list(&inst.args), self.registry.list(&inst.results));
        let action = match inst.op {
            Op::Convert(Conversion::Bitcast) if type_of(&inst.results[0]) == Type::Ptr => Action::LookUp,
            Op::Convert(Conversion::Bitcast) | Op::Call(_) | Op::Barrier(_) => return,
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Fma
            | Op::Compare(_)
            | Op::Convert(_)
            | Op::Select
            | Op::Taint
            | Op::Offset(_) => {
                return self.arithmetic(inst);
            }
            Op::Check(check) => {
                let ty = type_of(&inst.args[0]);
                return self.steps.push(Step::Check { check, to: results[0], from: args[0], ty, loc: inst.loc });
            }
            Op::Load(ref access) => {
                self.tables.can_acquire |= matches!(access.mode, Mode::Volatile | Mode::Atomic(_));
                let transfer = self.transfer(inst, access, &inst.results);
                return self.steps.push(Step::Load(transfer));
            }
            Op::Store(ref access) => {
                let transfer = self.transfer(inst, access, &inst.args[1..]);
                return self.steps.push(Step::Store(transfer));
            }
            Op::Undefined(variable) => Action::Undefined(variable, type_of(&inst.results[0])),
            Op::Query(query) => Action::Query(query),
            Op::SlotAddress(slot) => Action::SlotAddress(slot),
            Op::GlobalAddress(global) => {
                self.tables.globals.insert(global);
                Action::GlobalAddress(global)
            }
            Op::Narrow(ref member) => self.narrow(member),
            Op::Enclose(size) => Action::Enclose(size),
            Op::Copy(align) => Action::CopyBytes(self.site(inst.loc), align),
            Op::Fill => Action::Fill(self.site(inst.loc)),
            Op::Atomic(op, reach) => self.atomic(inst, op, reach),
            Op::SpaceOf => Action::SpaceOf,
            Op::Clock => Action::Clock,
            Op::Allocate | Op::Free => {
                self.tables.uses_heap = true;
                if inst.op == Op::Free { Action::Free } else { Action::Allocate }
            }
            Op::GroupCopy(element) => Action::GroupCopy(self.site(inst.loc), element),
            Op::WaitForCopies => Action::WaitForCopies(self.site(inst.loc)),
            Op::Image(op) => {
                let (coordinates, colour) = match op {
                    ImageOp::Read => (type_of(&inst.args[2]), type_of(&inst.results[0])),
                    ImageOp::Write(_) => (Type::I32, type_of(&inst.args[4])),
                    ImageOp::Describe => (Type::I32, Type::I32),
                };
                Action::Image(self.site(inst.loc), op, coordinates, colour)
            }
            Op::LifetimeStart(slot) => Action::LifetimeStart(slot),
            Op::LifetimeEnd(slot) => Action::LifetimeEnd(slot),
            Op::Fence(spaces) => Action::Fence(spaces),
            Op::Warn(hazard) => Action::Warn(hazard),
            Op::Claim(_) => return,
            Op::Print(ref counts) => {
                let mut types = inst.args[1..].iter().map(type_of);
                let arguments = counts.iter().map(|&count| types.by_ref().take(count.into()).collect()).collect();
                Action::Print(self.site(inst.loc), arguments)
            }
            Op::Unsupported(ref name) => Action::Unsupported(name.clone(), inst.results.iter().map(type_of).collect()),
        };
        // The other half of these pointers is an alias.
        if matches!(
            action,
            Action::SlotAddress(_) | Action::GlobalAddress(_) | Action::Narrow(_) | Action::Enclose(_) | Action::LookUp
        ) {
            results.remove(0);
        }
        self.other(action, args, results, inst.loc);
    }

    fn narrow(&mut self, member: &Member) -> Action {
        let members = &mut self.tables.members;
        let index = members.iter().position(|known| known == member).unwrap_or_else(|| {
            members.push(member.clone());
            members.len() - 1
        });
        // Past the limit, pointers keep the bounds that they have.
        if index < Provenance::MOST_MEMBERS { Action::Narrow(index as u32) } else { Action::Enclose(0) }
    }

    fn atomic(&mut self, inst: &Inst, op: AtomicOp, reach: Reach) -> Action {
        let (ty, is_used) = (self.function.type_of(inst.args[1]), !inst.results.is_empty());
        self.tables.can_acquire |= is_used;
        let kind = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
        let commutes_as = (!is_used && op.combiner().is_some() && ty.is_int()).then_some(kind);
        Action::Atomic(self.atomic_site(inst.loc, reach, commutes_as), op, ty)
    }

    fn arithmetic(&mut self, inst: &Inst) {
        let result = inst.results[0];
        let (from, to) = (self.function.type_of(inst.args[inst.args.len() - 1]), self.function.type_of(result));
        let args = [0, 1, 2].map(|index| *inst.args.get(index).unwrap_or(&inst.args[0]));
        let step = |result, args| {
            Step::Compute(Compute {
                kernel: kernel_for(&inst.op, from, to),
                result,
                args,
                from,
                to,
                op: inst.op.clone().into(),
            })
        };
        self.steps.push(step(self.registry.value(result), args.map(|arg| self.registry.value(arg))));
        match (&inst.op, self.registry.provenance(result)) {
            (Op::Select, Some(chosen)) => {
                let [a, b] = [args[1], args[2]].map(|arg| self.registry.provenance(arg).unwrap_or_default());
                self.steps.push(step(chosen, [self.registry.value(args[0]), a, b]));
            }
            (Op::Taint, Some(to)) => {
                self.steps.push(Step::Copy { to, from: self.registry.provenance(args[0]).unwrap_or_default() })
            }
            _ => {}
        }
    }

    pub fn parts(&self, access: &Access, values: &[Value]) -> Vec<Part> {
        let part = |(&(offset, ty), &value)| Part {
            offset,
            ty,
            value: self.registry.value(value),
            provenance: self.registry.provenance(value),
        };
        access.parts.iter().zip(values).map(part).collect()
    }

    fn transfer(&mut self, inst: &Inst, access: &Access, values: &[Value]) -> Box<Transfer> {
        let parts = self.parts(access, values);
        let mut spans: Vec<(u32, u32)> = Vec::new();
        for &(offset, ty) in &access.parts {
            match spans.last_mut() {
                Some((start, len)) if *start + *len == offset => *len += ty.bytes(),
                _ => spans.push((offset, ty.bytes())),
            }
        }
        let reach = if let Mode::Atomic(reach) = access.mode { reach } else { Reach::Device };
        let site = self.atomic_site(inst.loc, reach, None);
        let address = self.registry.address(&self.addressing.take_apart(inst.args[0], access.size));
        Box::new(Transfer { site, address, size: access.size, align: access.align, mode: access.mode, parts, spans })
    }
}
