//! Steps that count what a kernel does, and that follow one work-item through its lines.

use super::{Address, Part};
use crate::lanes::Operand;
use gridstep_ir::{Conversion, DebugInfo, Inst, Loc, Op};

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
pub(super) fn is_counted(op: &Op) -> bool {
    match op {
        Op::Convert(conversion) => {
            !matches!(conversion, Conversion::Resize | Conversion::SignExtend | Conversion::Bitcast)
        }
        Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Select => true,
        Op::Call(_) | Op::Barrier(_) | Op::Image(_) | Op::Print(_) | Op::GroupCopy(_) | Op::Allocate | Op::Free => true,
        _ => false,
    }
}
