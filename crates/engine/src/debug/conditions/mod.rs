//! Conditions of breakpoints, evaluated here so that the debugger is not asked about every work-item.
//!
//! The debugger has the last word on each stop. So whatever is not understood counts as possibly true.

mod binding;
mod syntax;

use super::Point;
use crate::exec::Reader;
use gridstep_ir::{BinaryOp, Conversion, Global, Module, Predicate, Query, Slot, Type, eval};

/// The default one always holds.
#[derive(Clone, Default)]
pub struct Condition(Option<syntax::Expression>);

/// A condition at one point.
#[derive(Clone)]
pub(super) struct Bound(Term);

#[derive(Clone)]
enum Term {
    Unknown,
    Constant(u64),
    Query(Query, usize),
    Slot(Slot),
    Global(Global),
    /// Of so many bytes.
    Load(u32, Box<Self>),
    /// From one type to another.
    Convert(Conversion, Type, Type, Box<Self>),
    Arithmetic(BinaryOp, Type, Box<[Self; 2]>),
    Compare(Predicate, Type, Box<[Self; 2]>),
    /// `||` if the deciding value is 1, and `&&` if it is 0.
    Either(u64, Box<[Self; 2]>),
}

impl Condition {
    pub fn parse(text: &str) -> Self {
        Self(syntax::parse(text))
    }

    pub(super) fn bind(&self, module: &Module, point: &Point) -> Bound {
        Bound(self.0.as_ref().map_or(Term::Unknown, |expression| binding::Binder { module, point }.truth(expression)))
    }
}

impl Bound {
    #[inline]
    pub fn may_hold(&self, reader: &Reader, lane: usize) -> bool {
        self.0.evaluate(reader, lane) != Some(0)
    }
}

impl Term {
    fn evaluate(&self, reader: &Reader, lane: usize) -> Option<u64> {
        let of = |term: &Self| term.evaluate(reader, lane);
        Some(match self {
            Self::Unknown => return None,
            &Self::Constant(bits) => bits,
            &Self::Query(query, axis) => {
                reader.plan().launch.geometry.answer(query, axis, reader.group_id()[axis], reader.local_id(lane, axis))
            }
            &Self::Slot(slot) => reader.slot_address(slot)?,
            &Self::Global(global) => Some(reader.plan().global_addresses[global]).filter(|&address| address != 0)?,
            Self::Load(size, address) => reader.get(lane, of(address)?, *size)?.0,
            Self::Convert(conversion, from, to, operand) => eval::convert(*conversion, *from, *to, of(operand)?),
            Self::Arithmetic(op, ty, operands) => {
                let (a, b) = (of(&operands[0])?, of(&operands[1])?);
                let is_defined = match op {
                    BinaryOp::Sdiv | BinaryOp::Udiv | BinaryOp::Srem | BinaryOp::Urem => b != 0,
                    BinaryOp::Shl | BinaryOp::Lshr | BinaryOp::Ashr => b < ty.bits().into(),
                    _ => true,
                };
                is_defined.then(|| eval::binary(*op, *ty, a, b))?
            }
            Self::Compare(predicate, ty, operands) => {
                eval::compare(*predicate, *ty, of(&operands[0])?, of(&operands[1])?).into()
            }
            Self::Either(deciding, operands) => match of(&operands[0]) {
                Some(first) if first == *deciding => first,
                first => of(&operands[1]).filter(|second| second == deciding || first.is_some())?,
            },
        })
    }
}
