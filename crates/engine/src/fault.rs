//! Faults as the engine meets them. `explain` words them.

use crate::memory::{BadFree, Provenance, Source};
use crate::race::{AccessKind, Record};
use gridstep_ir::debug::File;
use gridstep_ir::{DebugInfo, Hazard, Loc, Team};
use gridstep_report::Kind;
use smallvec::SmallVec;

pub(crate) type Line = (File, u32);

pub(crate) fn line_of(debug: &DebugInfo, loc: Loc) -> Line {
    let at = debug.position(loc);
    (at.file, at.line)
}

/// What makes two faults the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub kind: Kind,
    pub line: Line,
    pub tie: Tie,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Tie {
    None,
    /// The later of a race's two lines.
    Line(Line),
    Source(Source),
}

/// A position in the code, and then each call that led there.
pub(crate) type Trail = SmallVec<[Loc; 4]>;

/// A fault, as one work-item met it.
#[derive(Clone)]
pub(crate) struct Fault {
    pub key: Key,
    pub detail: Detail,
    /// The group's place in the schedule.
    pub group: u64,
    pub item: u32,
    pub trail: Trail,
    /// Of distinct work-items.
    pub count: u64,
}

#[derive(Clone)]
pub(crate) enum Detail {
    Access(BadAccess),
    Pixel {
        image: u64,
        at: [i64; 3],
        writes: bool,
    },
    /// An image of integers is used as one of floats, or the reverse.
    PixelType {
        image: u64,
        writes: bool,
        as_floats: bool,
    },
    Uninitialized {
        purpose: Purpose,
        source: Source,
        read_at: Loc,
    },
    Race(Race),
    Divergence(Divergence),
    /// With the address.
    Free(BadFree, u64),
    DivisionByZero,
    Trap,
    Hang(Hang),
    Hazard(Hazard),
    Unsupported(String),
    /// With the number of calls.
    DeepRecursion(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct BadAccess {
    pub problem: Problem,
    pub writes: bool,
    pub size: u64,
    pub address: u64,
    pub provenance: Provenance,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Problem {
    Null,
    /// The address belongs to no object.
    Wild,
    /// The same, where that means that it is the host's.
    Foreign,
    Released,
    ScopeEnded,
    OutOfBounds,
    Misaligned(u32),
    /// The object is read-only or write-only.
    Forbidden,
    Mapped,
}

/// What undefined bits were used for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Branch,
    Address,
    Divisor,
    Print,
    Store,
    Atomic,
}

#[derive(Clone, Copy)]
pub(crate) struct Race {
    pub earlier: Record,
    pub earlier_kind: AccessKind,
    pub later: Record,
    pub later_kind: AccessKind,
    /// The start of the object, and the first byte that both touch.
    pub object: u64,
    pub address: u64,
    pub size: u32,
    /// Whether the group passed a barrier between the two, which then fenced the other memory only.
    pub crossed_barrier: bool,
    pub writes_same_value: bool,
    /// Whether both are in one sub-group.
    pub are_neighbours: bool,
}

#[derive(Clone)]
pub(crate) struct Divergence {
    pub arrived: u64,
    pub expected: u64,
    pub team: Team,
    /// A work-item that did not come along.
    pub absent: u32,
    pub reason: Absence,
}

#[derive(Clone)]
pub(crate) enum Absence {
    Finished,
    WaitsAt(Trail),
    /// It did not ask for the same background copy.
    CopiesOtherwise,
    /// It came with this mask, which leaves it out.
    Unnamed(u64),
}

#[derive(Clone, Copy)]
pub(crate) enum Hang {
    /// With an address in the memory that it waits on, if any, and the groups that had no room to start.
    Stalled {
        polled: Option<u64>,
        unstarted: u64,
    },
    Timeout,
    /// It has printed more than [`Hang::MOST_PRINTED`].
    Flood,
}

impl Hang {
    pub const MOST_PRINTED: usize = 256 << 20;
}

impl Key {
    pub fn lines(&self) -> impl Iterator<Item = Line> {
        [self.line].into_iter().chain(if let Tie::Line(other) = self.tie { Some(other) } else { None })
    }
}

impl BadAccess {
    /// A read that is only against the rules does no harm, and real devices make it.
    pub fn goes_ahead(&self) -> bool {
        !self.writes && matches!(self.problem, Problem::Forbidden | Problem::Mapped)
    }

    /// Which element of its own size it is, counted from the start of the bounds.
    pub fn index(&self) -> i64 {
        (self.address.wrapping_sub(self.provenance.start()) as i64).div_euclid((self.size as i64).max(1))
    }
}

impl Problem {
    pub fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::NullPointer,
            Self::Wild | Self::OutOfBounds => Kind::OutOfBounds,
            Self::Released | Self::ScopeEnded => Kind::UseAfterFree,
            Self::Misaligned(_) => Kind::Misaligned,
            Self::Foreign | Self::Forbidden | Self::Mapped => Kind::AccessViolation,
        }
    }
}

impl Detail {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Access(access) => access.problem.kind(),
            Self::Pixel { .. } => Kind::OutOfBounds,
            Self::PixelType { .. } => Kind::AccessViolation,
            Self::Uninitialized { .. } => Kind::Uninitialized,
            Self::Race(_) => Kind::DataRace,
            Self::Divergence(_) => Kind::BarrierDivergence,
            Self::Free(BadFree::Twice, _) => Kind::UseAfterFree,
            Self::Free(BadFree::NotAllocated, _) => Kind::ApiMisuse,
            Self::DivisionByZero => Kind::DivisionByZero,
            Self::Trap => Kind::Assertion,
            Self::Hang(_) => Kind::Hang,
            Self::Hazard(Hazard::SignedOverflow | Hazard::ConversionOutOfRange) => Kind::Overflow,
            Self::Hazard(Hazard::MadeNan | Hazard::MadeInfinity) => Kind::Nan,
            Self::Unsupported(_) | Self::DeepRecursion(_) => Kind::Unsupported,
        }
    }

    /// Whether the program went on without something that it asked for.
    pub fn skips_work(&self) -> bool {
        matches!(self, Self::Pixel { .. } | Self::PixelType { .. } | Self::DivisionByZero | Self::Trap)
            || matches!(self, Self::Hang(_) | Self::Unsupported(_) | Self::DeepRecursion(_))
            || matches!(self, Self::Access(access) if !access.goes_ahead())
    }
}

/// Distinct faults, in the order in which the schedule first meets them.
#[derive(Clone, Default)]
pub(crate) struct Faults(pub Vec<Fault>);

impl Faults {
    pub fn add(&mut self, fault: Fault) {
        match self.0.iter_mut().find(|known| known.key == fault.key) {
            Some(known) if fault.group < known.group => *known = Fault { count: known.count + fault.count, ..fault },
            Some(known) => known.count += fault.count,
            None => self.0.push(fault),
        }
    }

    pub fn absorb(&mut self, later: Self) {
        later.0.into_iter().for_each(|fault| self.add(fault));
    }
}
