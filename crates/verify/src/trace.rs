//! What one arbitrary work-item may do, in terms of its ids, the arguments and what memory holds.

use crate::terms::{Spread, Symbol, Term};
use gridstep_channel::setting::Memory;
use gridstep_ir::{Loc, Reach};
use gridstep_report::Kind;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Trace {
    pub objects: Vec<Object>,
    pub scalars: Vec<Scalar>,
    pub ids: Ids,
    /// The first is the root, and holds nothing.
    pub links: Vec<Link>,
    /// The preconditions, which hold from the start.
    pub required: Vec<Term>,
    pub premises: Vec<Premise>,
    pub guesses: Vec<Guess>,
    /// These three are in the order of the program.
    pub accesses: Vec<Access>,
    pub duties: Vec<Duty>,
    pub junctions: Vec<Junction>,
    /// What is not modelled, and so must not be reached.
    pub obstacles: Vec<(Point, String)>,
    pub vague_loops: Vec<VagueLoop>,
    pub written: BTreeSet<Area>,
    /// The objects whose addresses are looked at, as in a test for null.
    pub addressed: BTreeSet<usize>,
}

pub struct Ids {
    pub local: [Term; 3],
    pub group: [Term; 3],
    pub sub_group: Term,
    pub lane: Term,
    /// Whether the ids name a work-item, since the last group may be smaller.
    pub exists: Term,
}

impl Default for Ids {
    fn default() -> Self {
        let zero = Term::ZERO;
        Self { local: [zero; 3], group: [zero; 3], sub_group: zero, lane: zero, exists: Term::TRUE }
    }
}

/// Bytes that no other area shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    Numbered(usize),
    Variable(u32),
    /// Of a pointer that nothing is known of, at this place in this parameter.
    Own(usize, u64),
    /// The struct that is this parameter.
    ByValue(usize),
    DynamicShared,
    /// Private memory, or none.
    Unshared,
}

impl From<Memory> for Area {
    fn from(memory: Memory) -> Self {
        match memory {
            Memory::Numbered(number) => Self::Numbered(number),
            Memory::Variable(index) => Self::Variable(index),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Null,
    /// Anywhere at all.
    Wild,
    Private,
    Local,
    Global,
    /// Its pixels count as bytes.
    Image,
}

#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub home: Home,
    pub area: Area,
    /// Its place in the area.
    pub start: u64,
    pub size: Option<u64>,
    /// What it holds throughout, as far as that is known.
    pub bytes: Vec<Option<u8>>,
}

impl Object {
    pub const NULL: usize = 0;
    pub const WILD: usize = 1;
}

/// Bytes of an argument that were left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub parameter: usize,
    pub offset: u64,
    pub size: u32,
}

#[derive(Clone, Copy)]
pub struct Scalar {
    pub piece: Piece,
    pub value: Term,
    pub is_float: bool,
}

/// A place in the program, in some turn of the loops around it.
#[derive(Clone, Copy)]
pub struct Point {
    /// Whether the work-item comes here.
    pub guard: Term,
    /// The last link of the facts that hold once it has.
    pub known: usize,
    pub loc: Loc,
}

#[derive(Default)]
pub struct Link {
    pub parent: Option<usize>,
    pub facts: Vec<Fact>,
}

#[derive(Clone)]
pub struct Fact {
    pub holds: Term,
    /// It matters only where one of these does. Without any, it always does.
    pub subjects: Vec<Symbol>,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Certain,
    /// True if this guess is.
    Guessed(usize),
    /// True, but of no use if this guess is.
    Fallback(usize),
}

/// What may be an invariant of a loop. It is one if neither point can be reached.
pub struct Guess {
    pub at_entry: Point,
    pub after_turn: Point,
    /// That the turn's accesses were in bounds, which may keep a counter from wrapping.
    pub in_bounds: Term,
    /// Whether the user wrote it, which makes it worth more effort.
    pub is_stated: bool,
}

/// An annotation that is taken to be true.
pub struct Premise {
    pub at: Point,
    pub holds: Term,
    pub is_required: bool,
}

#[derive(Clone)]
pub struct Access {
    pub at: Point,
    pub object: usize,
    /// From the start of its area.
    pub offset: Term,
    pub length: Term,
    pub is_inside: Term,
    pub writes: bool,
    pub atomic: Option<Reach>,
    /// What a plain store writes, with the width of each part.
    pub values: Vec<(Term, u32)>,
    /// The result and the amount of an atomic addition.
    pub addition: Option<(Term, Term)>,
    /// Whether it is part of an async copy, which belongs to no work-item.
    pub is_async: bool,
    pub phases: Phases,
    /// Of the loops around it.
    pub turns: Vec<Term>,
}

/// How far the work-item has come when it makes an access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Phases {
    /// These two count the barriers that order the access's memory.
    pub group: Term,
    pub sub_group: Term,
    /// How often it has waited for all async copies.
    pub waits: Term,
}

impl Phases {
    pub fn terms(self) -> [Term; 3] {
        [self.group, self.sub_group, self.waits]
    }

    pub fn map(self, change: impl FnMut(Term) -> Term) -> Self {
        let [group, sub_group, waits] = self.terms().map(change);
        Self { group, sub_group, waits }
    }
}

/// A point at which the work-item is at fault.
pub struct Duty {
    pub at: Point,
    pub kind: Kind,
    pub object: Option<usize>,
}

/// A choice in which all of a team that come to the point must agree, because a barrier hangs on it.
pub struct Junction {
    pub at: Point,
    pub condition: Term,
    pub team: Spread,
    /// The lanes that are meant, if not all are.
    pub mask: Option<Term>,
    /// What must be the same in all that take it.
    pub operands: Vec<Term>,
    /// If the choice is whether a loop goes on: the count of its turns.
    pub count: Option<Term>,
}

/// A loop with variables that follow no known pattern.
pub struct VagueLoop {
    pub loc: Loc,
    pub variables: Vec<Symbol>,
}
