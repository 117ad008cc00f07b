//! Turns what was observed of a launch into the source's terms.

use super::values::number;
use crate::code::is_on_a_line;
use crate::exec::{Observed, Written};
use crate::launch::{LocalOwner, Plan};
use crate::memory::Window;
use crate::program::LARGEST_PRIVATE_MEMORY;
use gridstep_ir::debug::{Encoding, SourceType, TypeData, Variable};
use gridstep_ir::{DebugInfo, Loc, Op, ParameterKind, Space, Type};
use gridstep_report::is_library;
use gridstep_report::observations::{Counts, Interest, Observation, Profile, SourceLine, Walk};
use std::collections::BTreeMap;

/// The text of each line, found once.
struct Lines<'a> {
    debug: &'a DebugInfo,
    texts: BTreeMap<gridstep_ir::debug::File, Vec<&'a str>>,
}

impl Lines<'_> {
    fn at(&mut self, loc: Loc) -> SourceLine {
        let (at, file) = (self.debug.position(loc), &self.debug.files[self.debug.position(loc).file]);
        let texts =
            self.texts.entry(at.file).or_insert_with(|| file.text.as_deref().unwrap_or_default().lines().collect());
        let source = texts.get(at.line as usize - 1).map_or("", |text| text.trim()).to_owned();
        SourceLine { file: file.path.clone(), line: at.line, source }
    }
}

/// A profile lacks the limits of local and constant memory, which only the host knows.
pub(crate) fn describe(plan: &Plan, interest: Interest, observed: Observed) -> Observation {
    let (lines, kernel) =
        (&mut Lines { debug: &plan.module.debug, texts: BTreeMap::new() }, plan.launch.kernel.signature().name.clone());
    let Interest::WorkItem(id) = interest else { return Observation::Profile(profile(plan, lines, &observed, kernel)) };
    let mut steps: Vec<(SourceLine, Vec<String>)> = Vec::new();
    for (stretch, writes) in observed.steps {
        let (line, writes) = (
            lines.at(plan.code.tables.stretches[stretch as usize].loc),
            writes.iter().filter_map(|written| word(plan, written)),
        );
        match steps.last_mut().filter(|(last, _)| *last == line) {
            Some((_, earlier)) => earlier.extend(writes),
            None => steps.push((line, writes.collect())),
        }
    }
    Observation::WorkItem(Walk {
        kernel,
        steps: plan.launch.geometry.locate(id).map(|_| steps),
        was_cut_short: observed.was_cut_short,
    })
}

fn profile(plan: &Plan, lines: &mut Lines, observed: &Observed, kernel: String) -> Profile {
    let (module, mut by_line) = (plan.module, BTreeMap::<_, (Loc, Counts)>::new());
    let key = |loc: Loc| (module.debug.position(loc).file, module.debug.position(loc).line);
    let is_users: Vec<bool> = module.debug.files.values().map(|file| !is_library(&file.path)).collect();
    let insts =
        module.functions.values().filter(|function| function.scope.is_some()).flat_map(|function| function.insts());
    for inst in insts.filter(|inst| {
        is_on_a_line(&module.debug, inst) && !matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Check(_))
    }) {
        if is_users[key(inst.loc).0.as_u32() as usize] {
            by_line.insert(key(inst.loc), (inst.loc, Counts::default()));
        }
    }
    for (stretch, &counts) in plan.code.tables.stretches.iter().zip(&observed.counts) {
        let (_, total) = by_line.entry(key(stretch.loc)).or_insert((stretch.loc, Counts::default()));
        // A line that has several stretches ran as often as the busiest.
        let runs = total.runs.max(counts.runs);
        *total += counts;
        total.runs = runs;
    }
    let mut lines: Vec<_> = by_line.into_values().map(|(loc, counts)| (lines.at(loc), counts)).collect();
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    let globals = plan.code.tables.globals.iter().map(|&global| &module.globals[global]);
    let variables = globals.filter(|data| {
        data.space == Space::Constant
            && data.variable.is_some_and(|variable| !module.debug.variables[variable].name.is_empty())
    });
    let parameters = plan.launch.kernel.signature().parameters.iter().enumerate();
    let buffers = parameters.filter(|(_, parameter)| parameter.kind == ParameterKind::Pointer(Space::Constant));
    let constant = variables
        .map(|data| data.size)
        .chain(buffers.filter_map(|(index, _)| Some(plan.object_of_parameter(index)?.size)));
    let slots = plan.code.routines.iter().flat_map(|routine| module.functions[routine.func].slots.values());
    let is_declared = |variable: Variable| module.debug.variables[variable].parameter.is_none();
    Profile {
        kernel,
        launches: 1,
        work_items: plan.launch.geometry.items(),
        local_memory: [plan.locals.iter().map(|local| local.size).sum(), 0],
        constant_memory: [constant.sum(), 0],
        private_memory: [
            slots.filter(|slot| slot.variable.is_some_and(is_declared)).map(|slot| slot.size).sum(),
            LARGEST_PRIVATE_MEMORY,
        ],
        lines,
    }
}

/// The way to the scalar at this offset, such as `[3].x`, and its encoding.
fn path_within(debug: &DebugInfo, ty: Option<SourceType>, offset: u64) -> Option<(String, Option<Encoding>)> {
    let into = |step: String, ty, offset| {
        path_within(debug, Some(ty), offset).map(|(rest, encoding)| (step + &rest, encoding))
    };
    match debug.underlying(ty?)? {
        &TypeData::Basic { encoding, .. } => Some((String::new(), Some(encoding))),
        TypeData::Array { of, counts, .. } => {
            let size = debug.size_of(*of).filter(|&size| size != 0)?;
            let (mut index, mut steps) = (offset / size, String::new());
            for &count in counts[1.min(counts.len())..].iter().rev() {
                (steps, index) = (format!("[{}]{steps}", index % count.max(1)), index / count.max(1));
            }
            into(format!("[{index}]{steps}"), *of, offset % size)
        }
        &TypeData::Vector { of, count, .. } => {
            let index = offset / debug.size_of(of)?;
            into(
                if count <= 4 { format!(".{}", "xyzw".chars().nth(index as usize)?) } else { format!(".s{index:x}") },
                of,
                0,
            )
            .filter(|_| index < count)
        }
        TypeData::Record { fields, .. } => {
            let holds = |field: &&gridstep_ir::debug::Field| {
                offset
                    .checked_sub(field.bit_offset / 8)
                    .zip(debug.size_of(field.ty))
                    .is_some_and(|(within, size)| within < size)
            };
            let field = fields.iter().rfind(holds)?;
            into(
                if field.name.is_empty() { String::new() } else { format!(".{}", field.name) },
                field.ty,
                offset - field.bit_offset / 8,
            )
        }
        _ => Some((String::new(), None)),
    }
}

/// None for what has no name, such as a temporary or padding.
fn word(plan: &Plan, written: &Written) -> Option<String> {
    let (debug, offset, kernel) = (&plan.module.debug, written.address - written.object, &plan.launch.kernel);
    let of_variable = |variable: Option<Variable>| {
        let variable = &debug.variables[variable?];
        let (path, encoding) = path_within(debug, variable.ty.filter(|_| !variable.indirect), offset)?;
        Some((format!("{}{path}", variable.name), encoding))
    };
    let of_parameter = |index: usize| {
        let element = kernel.parameter_type(index).and_then(|ty| debug.element_of(ty));
        let size = element.and_then(|element| debug.size_of(element)).unwrap_or(1).max(1);
        let (path, encoding) =
            if element.is_some() { path_within(debug, element, offset % size)? } else { Default::default() };
        Some((format!("{}[{}]{path}", kernel.signature().parameters[index].name, offset / size), encoding))
    };
    let is_here = |global: &gridstep_ir::Global| kernel.program.address_of(*global) == Some(written.object);
    let (name, encoding) = if let Some(start) = Window::Private.offset_of(written.object) {
        of_variable(plan.code.frames.find(start)?.variable)?
    } else if let Some(start) = Window::Local.offset_of(written.object) {
        match plan.local_at(start)?.owner {
            LocalOwner::Variable(global) => of_variable(plan.module.globals[global].variable)?,
            LocalOwner::Parameter(index) => of_parameter(index)?,
        }
    } else if let Some(global) = plan.code.tables.globals.iter().copied().find(is_here) {
        of_variable(plan.module.globals[global].variable)?
    } else {
        plan.parameter_at(written.object).map_or(Some((format!("*{:#x}", written.address), None)), of_parameter)?
    };
    let value = match written.value {
        None => return Some(format!("{name} is updated")),
        Some((_, _, false)) => "<undefined>".to_owned(),
        Some((Type::Ptr, bits, _)) => match plan.parameter_at(bits).filter(|_| bits != 0) {
            // It only passes a kernel's argument on.
            Some(index) if kernel.signature().parameters[index].name == name => return None,
            _ => format!("{bits:#x}"),
        },
        Some((ty, bits, _)) => {
            let own = if ty.is_float() {
                Encoding::Float
            } else {
                encoding.filter(|&encoding| encoding != Encoding::Float || ty.bytes() > 1).unwrap_or(Encoding::Signed)
            };
            number(bits, ty.bytes().into(), own)?
        }
    };
    Some(format!("{name} = {value}"))
}
