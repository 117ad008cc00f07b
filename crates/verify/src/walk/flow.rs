//! Follows calls and branches. Each block is walked once, with all the ways into it joined.

use super::signs::Signs;
use super::state::{Datum, State, Way};
use super::{Halt, Walked, Walker};
use crate::terms::Term;
use crate::trace::{Area, Home, Object};
use gridstep_ir::analysis::{Flow, Loop, Loops};
use gridstep_ir::{Block, Edge, ExitKind, Func, Function, Loc, Op, SecondaryMap, Type, Value};
use gridstep_report::Kind;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::time::Instant;

/// They take about 150 bytes each.
const MOST_TERMS: usize = 4_000_000;
/// In blocks, from a failed assertion's branch to its trap.
const LONGEST_WAY_TO_TRAP: usize = 4;

pub(super) struct Shape {
    pub flow: Flow,
    pub loops: Loops,
    pub signs: Signs,
}

pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub shape: Rc<Shape>,
    pub values: SecondaryMap<Value, Option<Datum>>,
    /// The object of its first slot.
    pub first_slot: usize,
}

/// Where paths have gone within a region.
#[derive(Default)]
struct Traffic {
    /// None for a path that has left it, or ended.
    edges: Vec<(Block, Option<Block>)>,
    /// Each block's guard, and how many edges came before it.
    entered: FxHashMap<Block, (Term, usize)>,
}

impl Traffic {
    /// The guard of the block's dominator, if all paths from there have come together again.
    fn restored_guard(&self, flow: &Flow, block: Block) -> Option<Term> {
        let mut above = std::iter::successors(flow.dominator(block), |&block| flow.dominator(block));
        let (fork, &(guard, first)) = above.find_map(|fork| Some((fork, self.entered.get(&fork)?)))?;
        let stays = |to: Block| to == block || (self.entered.contains_key(&to) && flow.dominates(fork, to));
        let mut edges = self.edges[first..].iter().rev().filter(|&&(from, _)| flow.dominates(fork, from));
        edges.all(|&(_, to)| to.is_some_and(stays)).then_some(guard)
    }
}

/// The position of the trap, if the block does nothing but report a failure.
fn trap_behind(function: &Function, mut block: Block) -> Option<Loc> {
    for _ in 0..LONGEST_WAY_TO_TRAP {
        let data = &function.blocks[block];
        match data.exit.kind {
            _ if data.insts.iter().any(|inst| matches!(inst.op, Op::Call(_) | Op::Claim(_))) => break,
            ExitKind::Trap => return Some(data.exit.loc),
            ExitKind::Jump => block = data.exit.edges[0].target,
            _ => break,
        }
    }
    None
}

impl<'a> Walker<'a> {
    pub(super) fn shape_of(&mut self, func: Func) -> Rc<Shape> {
        let function = &self.ground.module.functions[func];
        let analyse = || {
            let flow = Flow::new(function);
            Rc::new(Shape { loops: Loops::new(&flow), signs: Signs::of(function, &flow), flow })
        };
        Rc::clone(self.shapes.entry(func).or_insert_with(analyse))
    }

    /// None if it never returns.
    pub(super) fn call(&mut self, func: Func, args: Vec<Datum>, state: State) -> Walked<Option<Way>> {
        if self.calls.contains(&func) {
            return self.unsupported("recursion");
        }
        let (module, shape, first_slot) = (self.ground.module, self.shape_of(func), self.trace.objects.len());
        let function = &module.functions[func];
        self.trace.objects.extend(function.slots.values().map(|slot| Object {
            name: slot.variable.map_or("a temporary".to_owned(), |own| module.debug.variables[own].name.clone()),
            home: Home::Private,
            area: Area::Unshared,
            start: 0,
            size: Some(slot.size),
            bytes: Vec::new(),
        }));
        let (guard, entry) = (state.guard, Way { target: Some(Function::ENTRY), args, state });
        self.calls.push(func);
        let returns =
            self.region(&mut Frame { function, shape, values: SecondaryMap::new(), first_slot }, None, entry)?;
        self.calls.pop();
        // Paths that trap or never end do not count, so all that went in comes out.
        Ok(self.join(returns).map(|way| Way { state: State { guard, ..way.state }, ..way }))
    }

    /// Walks a function, or one turn of a loop. Gives the ways that leave it, or that go back to its start.
    pub(super) fn region(&mut self, frame: &mut Frame<'a>, around: Option<&Loop>, entry: Way) -> Walked<Vec<Way>> {
        let (shape, header) = (Rc::clone(&frame.shape), around.map(|found| found.header));
        let blocks = around.map_or(&shape.flow.order, |found| &found.blocks);
        let (mut pending, mut leaving) = (FxHashMap::from_iter([(blocks[0], vec![entry])]), Vec::new());
        let mut traffic = Traffic::default();
        for &block in blocks {
            let Some(mut way) = pending.remove(&block).and_then(|ways| self.join(ways)) else { continue };
            way.state.guard = traffic.restored_guard(&shape.flow, block).unwrap_or(way.state.guard);
            traffic.entered.insert(block, (way.state.guard, traffic.edges.len()));
            let inner = (header != Some(block) && shape.loops.contains(block, block))
                .then(|| shape.loops.all.iter().find(|found| found.header == block));
            let ways = match inner.flatten() {
                Some(inner) => self.run_loop(frame, inner, way)?,
                None => self.run_block(frame, block, way)?,
            };
            traffic.edges.extend(ways.is_empty().then_some((block, None)));
            for way in ways {
                let is_inside = |&to: &Block| header.is_none_or(|own| to != own && shape.loops.contains(own, to));
                let target = way.target.filter(is_inside);
                traffic.edges.push((block, target));
                match target {
                    Some(to) if shape.flow.rank(to) <= shape.flow.rank(block) => {
                        return self.unsupported("a loop that `goto` enters in its middle");
                    }
                    Some(to) => pending.entry(to).or_default().push(way),
                    None => leaving.push(way),
                }
            }
        }
        Ok(leaving)
    }

    fn run_block(&mut self, frame: &mut Frame<'a>, block: Block, Way { args, mut state, .. }: Way) -> Walked<Vec<Way>> {
        let data = &frame.function.blocks[block];
        if Instant::now() > self.ground.deadline {
            return Err(Halt::OutOfTime);
        }
        if self.terms.count() > MOST_TERMS {
            return self.unsupported("a kernel as large as this");
        }
        data.params.iter().zip(args).for_each(|(&param, arg)| frame.values[param] = Some(arg));
        for inst in &data.insts {
            self.loc = if inst.loc == Loc::default() { self.loc } else { inst.loc };
            let args = self.data(frame, &inst.args);
            let results = match inst.op {
                Op::Call(callee) => match self.call(callee, args, state)? {
                    Some(back) => {
                        state = back.state;
                        back.args
                    }
                    None => return Ok(Vec::new()),
                },
                _ => self.perform(frame, inst, &args, &mut state),
            };
            inst.results.iter().zip(results).for_each(|(&result, datum)| frame.values[result] = Some(datum));
        }
        self.loc = if data.exit.loc == Loc::default() { self.loc } else { data.exit.loc };
        let args = self.data(frame, &data.exit.args);
        let conditions = match &data.exit.kind {
            ExitKind::Jump => vec![Term::TRUE],
            ExitKind::Branch => {
                let holds = self.plain(args[0]);
                vec![holds, self.terms.not(holds)]
            }
            ExitKind::Switch(cases) => self.cases(args[0], frame.function.type_of(data.exit.args[0]), cases),
            ExitKind::Leave if self.calls.len() > 1 => {
                return self.unsupported("ending a thread within a large function");
            }
            ExitKind::Return => return Ok(vec![Way { target: None, args, state }]),
            ExitKind::Leave => return Ok(Vec::new()),
            ExitKind::Trap => {
                self.demand(state.guard, Term::FALSE, Kind::Assertion, None);
                return Ok(Vec::new());
            }
        };
        Ok(self.fork(frame, &data.exit.edges, conditions, &state))
    }

    fn cases(&mut self, chosen: Datum, ty: Type, cases: &[u64]) -> Vec<Term> {
        let chosen = self.number(chosen, ty);
        let is_case = |&case: &u64| {
            let case = self.terms.number(ty.signed(case).into());
            self.are_equal(chosen, case, ty)
        };
        let mut conditions: Vec<Term> = cases.iter().map(is_case).collect();
        let some = self.terms.any(conditions.clone());
        conditions.push(self.terms.not(some));
        conditions
    }

    /// An assertion has to be proved anyway, so it is kept out of the guards of what follows.
    fn fork(&mut self, frame: &Frame, edges: &[Edge], conditions: Vec<Term>, state: &State) -> Vec<Way> {
        let mut open = Vec::new();
        for (edge, condition) in edges.iter().zip(conditions).filter(|&(_, condition)| condition != Term::FALSE) {
            match trap_behind(frame.function, edge.target) {
                Some(loc) => {
                    self.loc = if loc == Loc::default() { self.loc } else { loc };
                    let holds = self.terms.not(condition);
                    self.demand_and_learn(state.guard, holds, Kind::Assertion);
                }
                None => open.push((edge, condition)),
            }
        }
        let is_forced = open.len() == 1;
        let follow = |(edge, condition): (&Edge, Term)| {
            let guard = if is_forced { state.guard } else { self.terms.all([state.guard, condition]) };
            let (args, state) = (self.data(frame, &edge.args), State { guard, ..state.clone() });
            (guard != Term::FALSE).then_some(Way { target: Some(edge.target), args, state })
        };
        open.into_iter().filter_map(follow).collect()
    }

    fn data(&mut self, frame: &Frame, values: &[Value]) -> Vec<Datum> {
        let datum = |&value: &Value| {
            let ty = frame.function.type_of(value);
            match (frame.function.as_constant(value), frame.values[value]) {
                (Some(bits), _) => self.constant(ty, bits),
                (None, Some(datum)) => datum,
                (None, None) => self.anything(ty, false),
            }
        };
        values.iter().map(datum).collect()
    }
}
