//! A kernel in the form that waves run: steps on registers, in blocks laid out for reconvergence.

mod addresses;
mod allocate;
mod frames;
mod layout;
mod lower;
mod observation;
mod steering;
mod values;

pub(crate) use addresses::{Address, Term};
pub(crate) use frames::{Frames, SlotPlace};
pub(crate) use layout::lay_out;
pub(crate) use observation::{Stretch, Watching, is_on_a_line};

use crate::lanes::{Compute, Head, Operand, Reg};
use gridstep_ir::analysis::CallGraph;
use gridstep_ir::debug::Variable;
use gridstep_ir::{
    AtomicOp, Check, Func, Global, Hazard, ImageOp, Loc, Meeting, Member, Mode, Module, Query, Reach, Slot, Spaces,
    Type,
};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) struct Code {
    /// The kernel's comes last.
    pub routines: Vec<Routine>,
    pub frames: Frames,
    pub tables: Tables,
}

/// What steps refer to by index, and what they show about the kernel as a whole.
#[derive(Default)]
pub(crate) struct Tables {
    pub sites: Vec<SiteData>,
    pub members: Vec<Member>,
    pub globals: BTreeSet<Global>,
    /// Whether any work-item can see what another did through an atomic or a volatile read.
    pub can_acquire: bool,
    /// Whether any atomic reaches only its own group.
    pub has_narrow_atomics: bool,
    pub uses_heap: bool,
    /// Only in code that is observed.
    pub stretches: Vec<Stretch>,
}

/// An access to memory, as race records name it.
pub(crate) type Site = u32;

pub(crate) struct SiteData {
    pub loc: Loc,
    /// Of an atomic whose result is unused: such atomics of one kind may run in any order.
    pub commutes_as: Option<AtomicOp>,
    pub reach: Reach,
}

pub(crate) struct Routine {
    pub func: Func,
    pub blocks: Vec<Block>,
    /// With the provenance of each pointer after its address, as in all lists of values.
    pub params: Vec<Operand>,
    /// The heads at entry. Only those of constants matter.
    pub initial: Vec<Head>,
    /// Registers from here on live across blocks.
    pub first_shared: Reg,
    pub is_recursive: bool,
}

/// Blocks are in the order in which they should run, so that only the end of a loop jumps backwards.
pub(crate) struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// What a split that waits at the start must save.
    pub live: Vec<Operand>,
    pub exit_loc: Loc,
    /// The function's block that starts here, if one does.
    pub origin: Option<gridstep_ir::Block>,
    /// In a loop, the sorted registers that bear on whether it ends.
    pub steering: Option<Arc<[Reg]>>,
    /// In a loop whose decisions do not depend on memory, the sorted registers that they do depend on.
    pub sealed: Option<Arc<[Reg]>>,
}

pub(crate) enum Step {
    Compute(Compute),
    Copy {
        to: Operand,
        from: Operand,
    },
    /// A copy of a register that is not used again.
    Move {
        to: Operand,
        from: Operand,
    },
    Check {
        check: Check,
        to: Operand,
        from: Operand,
        ty: Type,
        loc: Loc,
    },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Other(Box<Other>),
    Watch(Box<Watching>),
}

/// A load or a store.
pub(crate) struct Transfer {
    pub site: Site,
    pub address: Address,
    pub size: u32,
    pub align: u32,
    pub mode: Mode,
    pub parts: Vec<Part>,
    /// The offset and length of each stretch of bytes that the parts cover.
    pub spans: Vec<(u32, u32)>,
}

pub(crate) struct Part {
    pub offset: u32,
    pub ty: Type,
    pub value: Operand,
    /// Of a pointer.
    pub provenance: Option<Operand>,
}

/// A step that is too rare, or does too much, for its form to matter. Operands are as in the IR.
pub(crate) struct Other {
    pub action: Action,
    pub args: Vec<Operand>,
    pub results: Vec<Operand>,
    pub loc: Loc,
}

pub(crate) enum Action {
    Undefined(Option<Variable>, Type),
    Query(Query),
    SlotAddress(Slot),
    GlobalAddress(Global),
    /// These three give a provenance.
    Narrow(u32),
    Enclose(u64),
    LookUp,
    SpaceOf,
    Offer,
    Receive,
    Allocate,
    Free,
    Clock,
    CopyBytes(Site, u32),
    Fill(Site),
    Atomic(Site, AtomicOp, Type),
    GroupCopy(Site, u32),
    WaitForCopies(Site),
    /// With the types of the coordinates and of the colour.
    Image(Site, ImageOp, Type, Type),
    LifetimeStart(Slot),
    LifetimeEnd(Slot),
    Fence(Spaces),
    Warn(Hazard),
    /// With the types of each argument's components.
    Print(Site, Vec<Vec<Type>>),
    Unsupported(String, Vec<Type>),
}

/// The steps on either side of it leave a collective's operands and take its result.
pub(crate) struct Rendezvous {
    pub meeting: Meeting,
    /// Of a collective's value.
    pub ty: Type,
    /// At most one of these two is given.
    pub members: Option<Operand>,
    pub token: Option<Operand>,
}

pub(crate) enum Exit {
    Jump(u32),
    Branch {
        condition: Operand,
        targets: [u32; 2],
    },
    /// The cases are sorted.
    Switch {
        value: Operand,
        cases: Vec<(u64, u32)>,
        default: u32,
    },
    /// Like a barrier, it goes on in the next block.
    Call {
        routine: u32,
        args: Vec<Operand>,
        results: Vec<Operand>,
    },
    Barrier(Rendezvous),
    Return(Vec<Operand>),
    Leave,
    Trap,
}

impl Tables {
    #[inline]
    pub fn loc_of(&self, site: Site) -> Loc {
        self.sites[site as usize].loc
    }
}

impl Exit {
    /// Where it leads from the block at `index`, within its routine.
    fn targets(&self, index: usize) -> Vec<u32> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Branch { targets, .. } => targets.to_vec(),
            Self::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Self::Call { .. } | Self::Barrier(_) => vec![index as u32 + 1],
            Self::Return(_) | Self::Leave | Self::Trap => Vec::new(),
        }
    }
}

impl Code {
    pub fn new(module: &Module, kernel: Func) -> Self {
        Self::with(module, kernel, false)
    }

    pub fn with(module: &Module, kernel: Func, is_observed: bool) -> Self {
        let graph = CallGraph::new(module, [kernel]);
        let mut tables = Tables::default();
        let routines: Vec<Routine> = (graph.bottom_up.iter())
            .map(|&func| {
                let is_recursive = graph.is_recursive(func);
                let draft = lower::lower(
                    &module.functions[func],
                    &graph.bottom_up,
                    &mut tables,
                    is_observed.then_some(&module.debug),
                );
                allocate::allocate(draft, func, func == kernel && !is_recursive, is_recursive)
            })
            .collect();
        let functions = graph.bottom_up.iter().map(|&func| &module.functions[func]);
        let frames = Frames::new(functions.zip(routines.iter().map(|routine| routine.is_recursive)));
        Self { routines, frames, tables }
    }

    pub fn entry(&self) -> u32 {
        self.routines.len() as u32 - 1
    }
}
