//! How gdb finds a slot's frame and its caller: through the [`Record`] that the stack points to.

use super::{Layout, Placed};
use crate::x86::{self, Record};
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, Expression, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Register};
use std::mem::offset_of;

/// Gives the address of a word of the frame's record.
fn in_record(offset: usize) -> Expression {
    let mut expression = Expression::new();
    expression.op_breg(Register(x86::STACK_POINTER), 8);
    expression.op_deref();
    expression.op_plus_uconst(offset as u64);
    expression
}

pub fn loaded(mut address: Expression) -> Expression {
    address.op_deref();
    address
}

/// Gives the address of the list of the frame's variables.
pub fn frame_base() -> Expression {
    loaded(in_record(offset_of!(Record, variables)))
}

pub(super) fn tables(layout: &Layout, encoding: Encoding) -> FrameTable {
    let mut common = CommonInformationEntry::new(
        Encoding { version: 1, ..encoding },
        1,
        -8,
        Register(x86::CALLER_REGISTERS[x86::RETURN_ADDRESS]),
    );
    common.add_instruction(CallFrameInstruction::CfaExpression(loaded(in_record(offset_of!(Record, frame_address)))));
    for (index, register) in x86::CALLER_REGISTERS.into_iter().enumerate() {
        let place = in_record(offset_of!(Record, caller) + 8 * index);
        common.add_instruction(CallFrameInstruction::Expression(Register(register), place));
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for Placed { addresses, points, .. } in &layout.functions {
        let first = layout.slots[points.start];
        table.add_fde(common, FrameDescriptionEntry::new(Address::Constant(first), (addresses.end - first) as u32));
    }
    table
}
