//! The places where a work-item can stop. A split can wait only at the start of a block, so each gets its own.

use crate::code::{Code, lay_out};
use gridstep_ir::debug::{File, Scope, ScopeData, SourceType};
use gridstep_ir::{
    Access, Block, DebugInfo, Exit, ExitKind, Func, Function, Inst, Loc, Module, Op, Slot, SlotData, Type, Value,
    Values,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

/// Statements that are nothing but a jump.
const JUMP_WORDS: [&str; 4] = ["break", "continue", "goto", "return"];

#[derive(Clone, Copy)]
pub struct Point {
    pub function: Func,
    pub loc: Loc,
    /// Whether a call comes back here. The point before is the one that makes the call.
    pub is_return: bool,
    /// What that call gave.
    pub result: Option<(Slot, SourceType)>,
}

/// A module that is cut up for stepping.
pub struct Points {
    pub module: Module,
    /// Those of a function are together, and its entry comes first.
    pub all: Vec<Point>,
    starts: FxHashMap<(Func, Block), usize>,
    kernels: Vec<OnceLock<Steppable>>,
}

pub(crate) struct Steppable {
    pub code: Code,
    /// By routine and block.
    pub marks: Vec<Vec<Mark>>,
}

/// The point that a block belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub point: usize,
    pub is_start: bool,
}

impl Points {
    pub fn new(plain: &Module) -> Self {
        let kernels = plain.kernels.iter().map(|_| OnceLock::new()).collect();
        let mut points = Self { module: plain.clone(), all: Vec::new(), starts: FxHashMap::default(), kernels };
        for (func, original) in &plain.functions {
            let mut function = original.clone();
            undefine_on_entry(&mut function);
            let (order, temporaries) = (lay_out(&mut function), temporaries(&function));
            let (first, parameters) = (points.all.len(), parameters(&plain.debug, &function));
            let (block, stretch) = (Function::ENTRY, None);
            let mut cutter =
                Cutter { plain, func, function, temporaries, parameters, points: &mut points, first, block, stretch };
            order.into_iter().for_each(|block| cutter.cut(block));
            points.module.functions[func] = cutter.function;
        }
        points
    }

    pub fn line(&self, point: usize) -> (File, u32) {
        crate::fault::line_of(&self.module.debug, self.all[point].loc)
    }

    pub(crate) fn steppable(&self, kernel: usize) -> &Steppable {
        self.kernels[kernel].get_or_init(|| {
            let entry = self.module.kernels[kernel].function;
            let (mut code, debug) = (Code::new(&self.module, entry), &self.module.debug);
            // A variable in local memory can be printed even if the kernel never uses it.
            let is_own = |variable| debug.variables[variable].scope == self.module.functions[entry].scope;
            let own = self.module.globals.iter().filter(|(_, data)| data.variable.is_some_and(is_own));
            code.tables.globals.extend(own.map(|(global, _)| global));
            let marks_of = |routine: &crate::code::Routine| {
                let mut point = self.all.partition_point(|point| point.function < routine.func);
                let mark = |block: &crate::code::Block| {
                    let start = block.origin.and_then(|origin| self.starts.get(&(routine.func, origin)).copied());
                    point = start.unwrap_or(point);
                    Mark { point, is_start: start.is_some() }
                };
                routine.blocks.iter().map(mark).collect()
            };
            Steppable { marks: code.routines.iter().map(marks_of).collect(), code }
        })
    }
}

/// The function's result as the source declares it.
pub fn return_type(debug: &DebugInfo, function: &Function) -> Option<SourceType> {
    match debug.scopes[function.scope?] {
        ScopeData::Function { returns, .. } => returns,
        ScopeData::Block { .. } => None,
    }
}

/// A variable can be printed before its declaration is reached, and must not show what an earlier call left there.
fn undefine_on_entry(function: &mut Function) {
    let entry = &function.blocks[Function::ENTRY].insts;
    let mut late: FxHashSet<Slot> =
        function.slots.keys().filter(|&slot| function.slots[slot].variable.is_some()).collect();
    for inst in entry.iter().take_while(|inst| inst.op.is_pure() || matches!(inst.op, Op::LifetimeStart(_))) {
        if let Op::LifetimeStart(slot) = inst.op {
            late.remove(&slot);
        }
    }
    let markers = late.into_iter().flat_map(|slot| [Op::LifetimeStart(slot), Op::LifetimeEnd(slot)]);
    function.blocks[Function::ENTRY].insts.splice(0..0, markers.map(|op| Inst::new(op, &[], &[], Loc::default())));
}

/// The addresses of the compiler's own slots, and the numbers loaded from them.
fn temporaries(function: &Function) -> FxHashSet<Value> {
    let is_nameless =
        |inst: &&Inst| matches!(inst.op, Op::SlotAddress(slot) if function.slots[slot].variable.is_none());
    let addresses: FxHashSet<Value> = function.insts().filter(is_nameless).map(|inst| inst.results[0]).collect();
    let loads = function.insts().filter(|inst| matches!(inst.op, Op::Load(_)) && addresses.contains(&inst.args[0]));
    let numbers =
        loads.flat_map(|inst| inst.results.iter().copied()).filter(|&value| function.type_of(value) != Type::Ptr);
    numbers.chain(addresses.iter().copied()).collect()
}

/// The addresses of the slots that the prologue fills: those of parameters, and of a result that the caller holds.
fn parameters(debug: &DebugInfo, function: &Function) -> FxHashSet<Value> {
    let is_passed = |variable| debug.variables[variable].parameter.is_some() || debug.variables[variable].indirect;
    let is_wanted =
        |inst: &&Inst| matches!(inst.op, Op::SlotAddress(slot) if function.slots[slot].variable.is_some_and(is_passed));
    function.insts().filter(is_wanted).map(|inst| inst.results[0]).collect()
}

struct Cutter<'a> {
    plain: &'a Module,
    func: Func,
    function: Function,
    temporaries: FxHashSet<Value>,
    /// Those that have not been given their values yet.
    parameters: FxHashSet<Value>,
    points: &'a mut Points,
    /// The function's first point.
    first: usize,
    /// The one that is being filled.
    block: Block,
    stretch: Option<Stretch>,
}

/// What has been seen since the last point in this block of the source.
struct Stretch {
    place: (File, u32, Option<Scope>),
    /// Of the last instruction that changed something that the user can see.
    effect: Option<Loc>,
}

impl Cutter<'_> {
    fn cut(&mut self, block: Block) {
        let data = &mut self.function.blocks[block];
        let (insts, exit) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.exit));
        (self.block, self.stretch) = (block, None);
        for inst in insts {
            let is_statement = self.is_statement(&inst);
            if is_statement {
                self.arrive_at(inst.loc);
            }
            let is_effect = !matches!(inst.op, Op::Load(_) | Op::Check(_) | Op::Warn(_) | Op::Call(_));
            if let Some(stretch) = self.stretch.as_mut().filter(|_| is_statement && is_effect) {
                stretch.effect = Some(inst.loc);
            }
            self.function.blocks[self.block].insts.push(inst.clone());
            if let Op::Call(callee) = inst.op {
                let result = self.keep_result(callee, &inst);
                self.start(Point { function: self.func, loc: inst.loc, is_return: true, result });
            }
        }
        let is_statement = match exit.kind {
            ExitKind::Return | ExitKind::Leave | ExitKind::Trap => true,
            ExitKind::Jump => JUMP_WORDS.iter().any(|word| self.text_at(exit.loc).starts_with(word)),
            ExitKind::Branch | ExitKind::Switch(_) => false,
        };
        if is_statement || self.points.all.len() == self.first {
            self.arrive_at(exit.loc);
        }
        self.function.blocks[self.block].exit = exit;
    }

    /// Whether it carries out something that the user wrote, as against the compiler's bookkeeping.
    fn is_statement(&mut self, inst: &Inst) -> bool {
        match inst.op {
            Op::Call(_) | Op::Barrier(_) => true,
            Op::LifetimeStart(_) | Op::LifetimeEnd(_) => false,
            Op::Store(_) | Op::Copy(_) if self.parameters.remove(&inst.args[0]) => false,
            Op::Load(_) | Op::Store(_) | Op::Check(_) if self.temporaries.contains(&inst.args[0]) => false,
            ref op => !op.is_pure() && self.plain.debug.position(inst.loc).line != 0,
        }
    }

    fn text_at(&self, loc: Loc) -> &str {
        let at = self.plain.debug.position(loc);
        let line = self.plain.debug.line_text(at).unwrap_or_default();
        line.get(at.column.saturating_sub(1) as usize..).unwrap_or_default()
    }

    fn arrive_at(&mut self, loc: Loc) {
        let location = self.plain.debug.locations[loc];
        let place = (location.at.file, location.at.line, location.scope);
        let goes_on = |stretch: &Stretch| stretch.place == place && stretch.effect.is_none_or(|effect| effect == loc);
        if !self.stretch.as_ref().is_some_and(goes_on) {
            self.start(Point { function: self.func, loc, is_return: false, result: None });
            self.stretch = Some(Stretch { place, effect: None });
        }
    }

    fn start(&mut self, point: Point) {
        let is_used = !self.function.blocks[self.block].insts.is_empty()
            || self.points.starts.contains_key(&(self.func, self.block));
        if is_used || self.block == Function::ENTRY {
            let next = self.function.new_block(&[]);
            self.function.blocks[self.block].exit = Exit::jump(next, Values::new(), point.loc);
            self.block = next;
        }
        self.points.starts.insert((self.func, self.block), self.points.all.len());
        self.points.all.push(point);
        // A second call on the line needs a point of its own, for its return to follow.
        self.stretch = self.stretch.take().filter(|_| !point.is_return);
    }

    /// Stores what a call gave, for `finish` to show.
    fn keep_result(&mut self, callee: Func, call: &Inst) -> Option<(Slot, SourceType)> {
        let ty = return_type(&self.plain.debug, &self.plain.functions[callee])?;
        let size = self.plain.debug.size_of(ty)?;
        let function = &mut self.function;
        let (slot, address) = (function.slots.push(SlotData::new(size, 8, None)), function.new_value(Type::Ptr));
        let mut insts = vec![
            Inst::new(Op::LifetimeStart(slot), &[], &[], call.loc),
            Inst::new(Op::SlotAddress(slot), &[], &[address], call.loc),
        ];
        insts.extend(match call.results.first().map(|&first| function.type_of(first)) {
            Some(part) => store_values(function, address, (&call.results, part), call.loc),
            // A struct is returned through the first argument.
            None => {
                let args = [address, *call.args.first()?, function.constant(Type::I64, size)];
                vec![Inst::new(Op::Copy(1), &args, &[], call.loc)]
            }
        });
        function.blocks[self.block].insts.extend(insts);
        Some((slot, ty))
    }
}

/// Stores a scalar, or the components of a vector.
pub(crate) fn store_values(function: &mut Function, to: Value, (values, ty): (&[Value], Type), loc: Loc) -> Vec<Inst> {
    let store = |values: &[Value], ty| {
        Inst::new(Op::Store(Access::packed(ty, values.len() as u32, 1)), &[&[to], values].concat(), &[], loc)
    };
    if ty != Type::Bool {
        return vec![store(values, ty)];
    }
    let byte = function.new_value(Type::I8);
    vec![Inst::new(Op::Convert(gridstep_ir::Conversion::Resize), values, &[byte], loc), store(&[byte], Type::I8)]
}
