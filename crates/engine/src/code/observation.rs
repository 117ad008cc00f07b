//! Steps that count what a kernel does, and that follow one work-item through its lines.

use super::lower::Lowerer;
use super::{Address, Part, Step};
use crate::fault::line_of;
use crate::lanes::Operand;
use gridstep_ir::{Conversion, DebugInfo, Exit, ExitKind, Inst, Loc, Op, Value};

/// Instructions that follow one another on one line.
pub(crate) struct Stretch {
    pub loc: Loc,
    pub instructions: u64,
}

/// Each belongs to the stretch with this index.
pub(crate) enum Watching {
    Arrival(u32),
    Decision(u32, Operand),
    /// It comes before its access. Only a plain store has parts.
    Access {
        stretch: u32,
        address: Address,
        size: u32,
        reads: bool,
        writes: bool,
        parts: Vec<Part>,
    },
}

/// Whether an instruction is the source's own, and not there for its scopes or our checks.
pub(crate) fn is_on_a_line(debug: &DebugInfo, inst: &Inst) -> bool {
    let is_bookkeeping = matches!(
        inst.op,
        Op::LifetimeStart(_) | Op::LifetimeEnd(_) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Undefined(_)
    );
    !is_bookkeeping && debug.position(inst.loc).line != 0
}

/// Accesses are counted as they happen, since those to private variables are free.
fn is_counted(op: &Op) -> bool {
    match op {
        Op::Convert(conversion) => {
            !matches!(conversion, Conversion::Resize | Conversion::SignExtend | Conversion::Bitcast)
        }
        Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Select => true,
        Op::Call(_) | Op::Barrier(_) | Op::Image(_) | Op::Print(_) | Op::GroupCopy(_) | Op::Allocate | Op::Free => true,
        _ => false,
    }
}

impl Lowerer<'_> {
    /// Adds the steps that come before an instruction's own.
    pub(super) fn observe(&mut self, debug: &DebugInfo, inst: &Inst) {
        // clang ends scopes through a variable of its own, and a switch on that.
        let is_hidden = |slot| self.function.slots[slot].variable.is_none();
        let is_ignored = match inst.op {
            Op::Load(_) | Op::Store(_) => self.addressing.slot_behind(inst.args[0]).is_some_and(is_hidden),
            Op::Check(_) => true,
            _ => false,
        };
        if is_on_a_line(debug, inst) && !is_ignored {
            let stretch = self.stretch_at(debug, inst.loc);
            self.tables.stretches[stretch as usize].instructions += u64::from(is_counted(&inst.op));
            let accesses = self.accesses(stretch, inst);
            self.steps.extend(accesses.into_iter().map(|access| Step::Watch(access.into())));
        }
    }

    pub(super) fn observe_exit(&mut self, exit: &Exit) {
        if let (Some(stretch), ExitKind::Branch | ExitKind::Switch(_)) = (self.stretch, &exit.kind) {
            self.steps.push(Step::Watch(Watching::Decision(stretch, self.registry.value(exit.args[0])).into()));
        }
    }

    /// The present stretch if it is on this line, or else a new one.
    fn stretch_at(&mut self, debug: &DebugInfo, loc: Loc) -> u32 {
        let stretches = &mut self.tables.stretches;
        let goes_on = |&stretch: &u32| line_of(debug, stretches[stretch as usize].loc) == line_of(debug, loc);
        if let Some(stretch) = self.stretch.filter(goes_on) {
            return stretch;
        }
        let stretch = stretches.len() as u32;
        stretches.push(Stretch { loc, instructions: 0 });
        self.steps.push(Step::Watch(Watching::Arrival(stretch).into()));
        *self.stretch.insert(stretch)
    }

    fn accesses(&self, stretch: u32, inst: &Inst) -> Vec<Watching> {
        let access = |address: Address<Value>, size, (reads, writes), parts| Watching::Access {
            stretch,
            address: self.registry.address(&address),
            size,
            reads,
            writes,
            parts,
        };
        let (read, write, update) = ((true, false), (false, true), (true, true));
        let through =
            |index: usize, size, how| access(Address::plain(inst.args[index], inst.args[index]), size, how, Vec::new());
        let apart = |size| self.addressing.take_apart(inst.args[0], size);
        let length = || self.function.as_constant(inst.args[2]).unwrap_or(1).min(u32::MAX.into()) as u32;
        match &inst.op {
            Op::Load(load) => vec![access(apart(load.size), load.size, read, Vec::new())],
            Op::Store(store) => vec![access(apart(store.size), store.size, write, self.parts(store, &inst.args[1..]))],
            Op::Atomic(..) => vec![through(0, self.function.type_of(inst.args[1]).bytes(), update)],
            Op::Copy(_) => vec![through(1, length(), read), through(0, length(), write)],
            Op::Fill => vec![through(0, length(), write)],
            _ => Vec::new(),
        }
    }
}
