//! Calls of a kernel's functions from the debugger's prompt.

use super::Debuggee;
use super::points::{return_type, store_values};
use gridstep_ir::debug::TypeData;
use gridstep_ir::{
    Access, Builder, Conversion, DebugInfo, Exit, Func, Function, Loc, Module, Op, SlotData, Type, Value, Values,
    debug::SourceType,
};

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("no work-item of its program is stopped")]
    NoWorkItem,
    #[error("it met a fault: {0}")]
    Faulted(String),
    #[error("it waits at a barrier, which one work-item cannot pass alone")]
    Barrier,
    #[error("it did not return within {0} seconds")]
    TooLong(u64),
}

fn new_slot(builder: &mut Builder, size: u64) -> Value {
    let slot = builder.function.slots.push(SlotData::new(size, 128, None));
    builder.emit(Op::LifetimeStart(slot), &[], &[]);
    builder.value(Op::SlotAddress(slot), &[], Type::Ptr)
}

fn constant(builder: &mut Builder, ty: Type, bytes: &[u8]) -> Value {
    let bits = bytes.iter().take(ty.bytes() as usize).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let number = builder.function.constant(if ty == Type::Ptr { Type::I64 } else { ty }, bits);
    builder.convert(Conversion::Bitcast, number, ty)
}

/// How many values a scalar or vector is passed as. None for what is passed through memory.
fn components(debug: &DebugInfo, ty: SourceType) -> Option<u64> {
    match debug.underlying(ty) {
        Some(TypeData::Record { .. } | TypeData::Array { .. }) => None,
        Some(&TypeData::Vector { count, .. }) => Some(count),
        _ => Some(1),
    }
}

/// A function that makes the call, and leaves the result in its first slot.
fn wrap(module: &Module, callee: Func, arguments: &[(SourceType, Vec<u8>)]) -> Function {
    let (debug, function) = (&module.debug, &module.functions[callee]);
    let (mut builder, returns) =
        (Builder::new(Function::new(String::new(), &[], Vec::new())), return_type(debug, function));
    let result = new_slot(&mut builder, returns.and_then(|ty| debug.size_of(ty)).unwrap_or(0));
    let mut args = Vec::from_iter(returns.is_some_and(|ty| components(debug, ty).is_none()).then_some(result));
    let types = function.types_of(function.params());
    for (ty, bytes) in arguments {
        let Some(count) = components(debug, *ty) else {
            let copy = new_slot(&mut builder, bytes.len() as u64);
            let values: Vec<Value> = bytes.iter().map(|&byte| builder.int(Type::I8, byte.into())).collect();
            builder.store(copy, &values, Access::packed(Type::I8, values.len() as u32, 1));
            args.push(copy);
            continue;
        };
        for (index, &part) in types.iter().skip(args.len()).take(count as usize).enumerate() {
            args.push(constant(&mut builder, part, bytes.get(index * part.bytes() as usize..).unwrap_or_default()));
        }
    }
    // Any that are left are the compiler's own, such as a barrier's token.
    for &ty in types.iter().skip(args.len()) {
        args.push(constant(&mut builder, ty, &[]));
    }
    let results = builder.emit(Op::Call(callee), &args[..types.len()], &function.returns);
    let mut wrapper = builder.function;
    if let Some(&ty) = function.returns.first().filter(|_| returns.is_some()) {
        let stores = store_values(&mut wrapper, result, (&results, ty), Loc::default());
        wrapper.blocks[Function::ENTRY].insts.extend(stores);
    }
    wrapper.blocks[Function::ENTRY].exit = Exit::returning(Values::new(), Loc::default());
    wrapper
}

impl Debuggee<'_> {
    /// Calls a function as the work-item in focus, and gives the bytes of its result. A failed call changes nothing,
    /// and neither does any without `has_effects`.
    pub fn call(
        &mut self,
        function: Func,
        arguments: &[(SourceType, Vec<u8>)],
        has_effects: bool,
    ) -> Result<Vec<u8>, CallError> {
        let mut module = self.machine().plan.launch.kernel.program.plain.clone();
        let entry = module.functions.push(wrap(&module, function, arguments));
        let called = self.machine().call(self.focus, &module, entry)?;
        called.edits.into_iter().filter(|_| has_effects).for_each(|edit| self.timeline.act(edit));
        self.machine().worker.attempt.host.print(&called.printed);
        Ok(called.result)
    }
}
