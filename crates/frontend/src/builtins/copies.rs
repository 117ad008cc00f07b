//! Copies in the background. An event is a number in the guise of a pointer.

use super::{Call, names, one};
use gridstep_ir::{Builder, Op, Type, Values};

const LOCAL_SPACE: &str = "PU3AS3";

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    let (to, from, count, stride, event) = match (call.name, &call.scalars()?[..]) {
        ("wait_group_events", &[count, events]) => return Some(builder.emit(Op::WaitForCopies, &[events, count], &[])),
        ("async_work_group_copy", &[to, from, count, event]) => (to, from, count, builder.int(Type::I64, 1), event),
        ("async_work_group_strided_copy", &[to, from, count, stride, event]) => (to, from, count, stride, event),
        _ => return None,
    };
    // The stride is that of the side in global memory.
    let (dense, event) = (builder.int(Type::I64, 1), builder.bitcast(event, Type::I64));
    let (to_stride, from_stride) = if call.params.starts_with(LOCAL_SPACE) { (dense, stride) } else { (stride, dense) };
    let op = Op::GroupCopy(names::first_size(call.params)?);
    let event = builder.value(op, &[to, from, count, to_stride, from_stride, event], Type::I64);
    one(builder.bitcast(event, Type::Ptr))
}
