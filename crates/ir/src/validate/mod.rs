//! Checks a module once, so that everything after may index freely.
//!
//! The rules:
//! - Every index names an entity that exists.
//! - A value is defined once, and its definition dominates its uses.
//! - Operands and results have the types that their operation asks for, and edges those of their target's parameters.
//! - The parts of an access rise, do not overlap and lie within its size. Alignments are powers of two.
//! - No variable is larger than 1 TiB. No source type is made of itself, except through a struct.
//! - A kernel's parameters account for those of its function, which returns nothing.

mod operands;

use crate::analysis::Flow;
use crate::debug::{Position, ScopeData, SourceType, TypeData};
use crate::{
    Block, DebugInfo, EntityRef, Exit, ExitKind, Function, GlobalData, Kernel, Module, ParameterKind, Relocation,
    SecondaryMap, Type, Value,
};
use rustc_hash::FxHashMap;

#[derive(Debug, thiserror::Error)]
#[error("invalid IR in {place}: {rule}")]
pub struct Invalid {
    pub place: String,
    pub rule: String,
}

/// Far more than any memory, and little enough for sums of sizes not to overflow.
const LARGEST_VARIABLE: u64 = 1 << 40;

type Checked = Result<(), String>;

fn require(holds: bool, rule: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(rule()) }
}

pub fn validate(module: &Module) -> Result<(), Invalid> {
    let within = |place: &str, result: Checked| result.map_err(|rule| Invalid { place: place.into(), rule });
    within("the debug info", check_debug(&module.debug))?;
    for (global, data) in &module.globals {
        within(&data.symbol, check_size(data.size))?;
        within(&global.to_string(), check_contents(module, data))?;
    }
    for function in module.functions.values() {
        within(&function.name, require(!function.blocks.is_empty(), || "it has no entry block".into()))?;
    }
    for function in module.functions.values() {
        within(&function.name, check_function(module, function))?;
    }
    module.kernels.iter().try_for_each(|kernel| within(&kernel.name, check_kernel(module, kernel)))
}

fn check_debug(debug: &DebugInfo) -> Checked {
    let position = |at: &Position| debug.files.is_valid(at.file);
    let ty = |ty: &SourceType| debug.types.is_valid(*ty);
    let scope = |scope| debug.scopes.is_valid(scope);
    let types = debug.types.values().all(|data| match data {
        TypeData::Pointer { to: of, .. } | TypeData::Typedef { of, .. } | TypeData::Qualified { of, .. } => {
            of.iter().all(ty)
        }
        TypeData::Array { of, .. } | TypeData::Vector { of, .. } => ty(of),
        TypeData::Record { fields, .. } => fields.iter().all(|field| ty(&field.ty)),
        TypeData::Basic { .. } | TypeData::Enum { .. } | TypeData::Opaque { .. } => true,
    });
    let scopes = debug.scopes.iter().all(|(own, data)| match data {
        ScopeData::Function { at, returns, .. } => position(at) && returns.iter().all(ty),
        ScopeData::Block { parent, at } => position(at) && *parent < own,
    });
    let variables =
        debug.variables.values().all(|v| position(&v.at) && v.scope.is_none_or(scope) && v.ty.iter().all(ty));
    let locations = (debug.locations.iter())
        .all(|(own, l)| position(&l.at) && l.scope.is_none_or(scope) && l.inlined_at.is_none_or(|outer| outer < own));
    require(types && scopes && variables && locations, || "an entry refers to one that does not exist".into())?;
    require(!has_type_cycle(debug), || "a type is made of itself".into())
}

fn has_type_cycle(debug: &DebugInfo) -> bool {
    let inner = |&ty: &SourceType| match debug.types[ty] {
        TypeData::Pointer { to: of, .. } | TypeData::Typedef { of, .. } | TypeData::Qualified { of, .. } => of,
        TypeData::Array { of, .. } | TypeData::Vector { of, .. } => Some(of),
        _ => None,
    };
    let mut reached_from: SecondaryMap<SourceType, Option<SourceType>> = SecondaryMap::new();
    debug.types.keys().any(|start| {
        std::iter::successors(Some(start), inner).find_map(|ty| reached_from[ty].replace(start)) == Some(start)
    })
}

fn check_size(size: u64) -> Checked {
    require(size <= LARGEST_VARIABLE, || format!("a variable has {size} bytes, and the limit is 1 TiB"))
}

fn check_contents(module: &Module, global: &GlobalData) -> Checked {
    let is_inside = |at: &Relocation| module.globals.is_valid(at.target) && at.offset.saturating_add(8) <= global.size;
    let fits = global.initial.len() as u64 <= global.size
        && global.align.is_power_of_two()
        && global.variable.is_none_or(|variable| module.debug.variables.is_valid(variable))
        && global.relocations.iter().all(is_inside);
    require(fits, || "its contents do not fit it".into())
}

fn check_kernel(module: &Module, kernel: &Kernel) -> Checked {
    let function = module.functions.get(kernel.function).ok_or("its function does not exist")?;
    let counts = kernel.parameters.iter().map(|parameter| match parameter.kind {
        ParameterKind::Value { count, .. } => count as usize,
        _ => 1,
    });
    let matches = counts.sum::<usize>() == function.params().len() && function.returns.is_empty();
    require(matches, || "its parameters do not match its function".into())
}

/// Each step relies on those before it.
fn check_function(module: &Module, function: &Function) -> Checked {
    check_indices(module, function)?;
    check_types(module, function)?;
    check_dominance(function)
}

fn check_indices(module: &Module, function: &Function) -> Checked {
    require(function.scope.is_none_or(|scope| module.debug.scopes.is_valid(scope)), || {
        "its scope does not exist".into()
    })?;
    for (slot, data) in &function.slots {
        check_size(data.size)?;
        let named = data.variable.is_none_or(|variable| module.debug.variables.is_valid(variable));
        require(named && data.align.is_power_of_two(), || format!("{slot} is malformed"))?;
    }
    for (block, data) in &function.blocks {
        let mut locs = data.insts.iter().map(|inst| inst.loc).chain([data.exit.loc]);
        let exists = data.uses().chain(data.defined()).all(|value| value.index() < function.value_count())
            && locs.all(|loc| module.debug.locations.is_valid(loc))
            && data.exit.targets().all(|target| function.blocks.is_valid(target) && target != Function::ENTRY);
        require(exists, || format!("{block} names a value, location or target that it cannot"))?;
    }
    Ok(())
}

fn check_types(module: &Module, function: &Function) -> Checked {
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            require(inst.is_well_typed(module, function), || {
                let (args, results) = (function.types_of(&inst.args), function.types_of(&inst.results));
                format!("in {block}, {:?} cannot take {args:?} and give {results:?}", inst.op)
            })?;
        }
        require(is_well_formed(function, &data.exit), || format!("the exit of {block} has the wrong operands"))?;
    }
    Ok(())
}

fn is_well_formed(function: &Function, exit: &Exit) -> bool {
    let (args, edges) = (function.types_of(&exit.args), exit.edges.len());
    let shaped = match &exit.kind {
        ExitKind::Jump => args.is_empty() && edges == 1,
        ExitKind::Branch => args == [Type::Bool] && edges == 2,
        ExitKind::Switch(cases) => matches!(args[..], [ty] if ty.is_int()) && edges == cases.len() + 1,
        ExitKind::Return => args == function.returns && edges == 0,
        ExitKind::Leave | ExitKind::Trap => args.is_empty() && edges == 0,
    };
    let params_of = |block: Block| function.types_of(&function.blocks[block].params);
    shaped && exit.edges.iter().all(|edge| function.types_of(&edge.args) == params_of(edge.target))
}

fn check_dominance(function: &Function) -> Checked {
    let flow = Flow::new(function);
    let mut homes: FxHashMap<Value, Block> = FxHashMap::default();
    // In this order a definition is met before every use that it dominates.
    for &block in &flow.order {
        let data = &function.blocks[block];
        let mut visit = |used: &[Value], defined: &[Value]| {
            for &value in used.iter().filter(|&&value| function.as_constant(value).is_none()) {
                let dominated = homes.get(&value).is_some_and(|&home| flow.dominates(home, block));
                require(dominated, || format!("{value} is used in {block} before it is defined"))?;
            }
            defined.iter().try_for_each(|&value| {
                let is_new = function.as_constant(value).is_none() && homes.insert(value, block).is_none();
                require(is_new, || format!("{value} is defined twice"))
            })
        };
        visit(&[], &data.params)?;
        data.insts.iter().try_for_each(|inst| visit(&inst.args, &inst.results))?;
        visit(&data.exit.args, &[])?;
        data.exit.edges.iter().try_for_each(|edge| visit(&edge.args, &[]))?;
    }
    Ok(())
}
