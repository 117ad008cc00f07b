//! Runs one arbitrary work-item on terms in place of numbers, down all its paths at once, and keeps its [`Trace`].
//!
//! An integer's term has the right remainder by 2 to its width, and is wrapped only where more than that matters. A
//! float's term stands for its bits. Whatever is not modelled is an unknown, which may take any value.

mod arguments;
mod copies;
mod floats;
mod flow;
mod ids;
mod images;
mod integers;
mod loads;
mod loops;
mod meetings;
mod memory;
mod operations;
mod pointers;
mod private;
mod rehearsal;
mod signs;
mod state;
mod summary;

use crate::terms::{Range, Role, Spread, Symbol, Term, Terms};
use crate::trace::{Area, Duty, Fact, Link, Piece, Point, Standing, Trace};
use gridstep_channel::setting::Setting;
use gridstep_ir::{Func, Kernel, Loc, Module, Op, Type};
use gridstep_report::Kind;
use rustc_hash::FxHashMap;
use state::Datum;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Instant;

/// What a walk may take for granted.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub module: &'a Module,
    pub setting: &'a Setting,
    pub strict_races: bool,
    pub deadline: Instant,
    /// What the preconditions leave of each argument's range.
    pub ranges: &'a FxHashMap<Piece, Range>,
}

/// Why a walk could not go on.
pub enum Halt {
    OutOfTime,
    Unsupported(Loc, String),
}

type Walked<T> = Result<T, Halt>;

/// What tells one unknown function from another.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Initial(Area, u32),
    AtBarrier(Area, u32),
    Base(Area, usize),
    Computed(Op, Type, Type, Vec<Term>),
    Extent(usize, usize),
}

/// A loop that is walked once for all its turns.
struct Level {
    turn: Term,
    /// Whether the work-item has entered it. Guards within it leave this out.
    entered: Term,
    /// That the accesses of this turn are in bounds.
    in_bounds: Vec<Term>,
    invariants: Vec<Term>,
}

/// Counts that show what a loop's body holds.
#[derive(Clone, Copy, Default)]
struct Tally {
    group_meetings: u64,
    sub_group_meetings: u64,
    /// By what is no constant. Shifts count too.
    divisions: u64,
    copies: u64,
    waits: u64,
}

struct Walker<'a> {
    ground: Ground<'a>,
    kernel: &'a Kernel,
    /// The areas that anything in the launch may write to.
    changing: &'a BTreeSet<Area>,
    terms: Terms,
    trace: Trace,
    symbols: FxHashMap<Key, Symbol>,
    shapes: FxHashMap<Func, Rc<flow::Shape>>,
    /// The object of each variable, and of each pointer among the arguments.
    variables: Vec<usize>,
    pointers: FxHashMap<(usize, u64), Datum>,
    calls: Vec<Func>,
    levels: Vec<Level>,
    /// While this is above 0, a loop's body is only being tried out, and nothing is recorded.
    rehearsals: u32,
    /// How many times over the present code is walked, because the loops around it are unrolled.
    copies: usize,
    tally: Tally,
    known: usize,
    loc: Loc,
}

/// Memory that nobody writes is modelled more exactly, so it walks again until it knows which that is.
pub fn walk(ground: Ground) -> Walked<(Terms, Trace)> {
    let mut changing = BTreeSet::new();
    loop {
        let mut walker = Walker::new(ground, &changing);
        walker.run_kernel()?;
        let Walker { mut terms, trace, .. } = walker;
        if trace.written.is_subset(&changing) {
            terms.settle_spreads();
            return Ok((terms, trace));
        }
        changing.extend(trace.written);
    }
}

impl<'a> Walker<'a> {
    fn new(ground: Ground<'a>, changing: &'a BTreeSet<Area>) -> Self {
        let (terms, symbols, shapes, variables, pointers, calls, levels, tally, loc) = Default::default();
        Self {
            ground,
            kernel: &ground.module.kernels[ground.setting.kernel],
            changing,
            terms,
            trace: Trace { links: vec![Link::default()], ..Trace::default() },
            symbols,
            shapes,
            variables,
            pointers,
            calls,
            levels,
            rehearsals: 0,
            copies: 1,
            tally,
            known: 0,
            loc,
        }
    }

    fn run_kernel(&mut self) -> Walked<()> {
        self.make_ids();
        self.make_objects();
        let arguments = self.arguments();
        self.call(self.kernel.function, arguments, state::State::default()).map(drop)
    }

    fn is_recording(&self) -> bool {
        self.rehearsals == 0
    }

    fn unsupported<T>(&self, what: &str) -> Walked<T> {
        Err(Halt::Unsupported(self.loc, what.to_owned()))
    }

    fn turns(&self) -> Vec<Term> {
        self.levels.iter().map(|level| level.turn).collect()
    }

    /// A value that may be new in each turn, and in each team of this kind.
    fn fresh(&mut self, spread: Spread, range: Range) -> Term {
        self.terms.unknown(Role::Opaque, spread, range, &self.turns())
    }

    fn function(&mut self, key: Key, (role, spread, range): (Role, Spread, Range), operands: &[Term]) -> Term {
        let symbol = *self.symbols.entry(key).or_insert_with(|| self.terms.new_symbol(role, spread, range));
        self.terms.apply(symbol, operands)
    }

    /// Takes a guard within the innermost loop.
    fn point(&mut self, guard: Term) -> Point {
        let entered = self.levels.last().map_or(Term::TRUE, |level| level.entered);
        Point { guard: self.terms.all([entered, guard]), known: self.known, loc: self.loc }
    }

    fn learn(&mut self, facts: Vec<Fact>) {
        if self.is_recording() {
            self.trace.links.push(Link { parent: Some(self.known), facts });
            self.known = self.trace.links.len() - 1;
        }
    }

    fn learn_that(&mut self, guard: Term, holds: Term, subjects: Vec<Symbol>) {
        let guard = self.point(guard).guard;
        let holds = self.terms.implies(guard, holds);
        self.learn(vec![Fact { holds, subjects, standing: Standing::Certain }]);
    }

    /// It is a fault for the work-item to get past the guard without `holds`.
    fn demand(&mut self, guard: Term, holds: Term, kind: Kind, object: Option<usize>) {
        let broken = self.terms.but_not(guard, holds);
        if self.is_recording() && broken != Term::FALSE {
            let at = self.point(broken);
            self.trace.duties.push(Duty { at, kind, object });
        }
    }

    /// The same, and what follows may rely on it.
    fn demand_and_learn(&mut self, guard: Term, holds: Term, kind: Kind) {
        self.demand(guard, holds, kind, None);
        let subjects = self.terms.symbols_in(&[holds]);
        if !subjects.is_empty() {
            self.learn_that(guard, holds, subjects);
        }
    }

    fn obstruct(&mut self, guard: Term, what: &str) {
        if self.is_recording() && guard != Term::FALSE {
            let at = self.point(guard);
            self.trace.obstacles.push((at, what.to_owned()));
        }
    }
}
