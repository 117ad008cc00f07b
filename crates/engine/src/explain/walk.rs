//! The lines that one work-item ran, and what it wrote on each.

use super::observations::Lines;
use super::values::{is_bit_field, number};
use crate::exec::{Observed, Written};
use crate::launch::{LocalOwner, Plan};
use crate::memory::Window;
use gridstep_ir::debug::{Encoding, Field, SourceType, TypeData, Variable};
use gridstep_ir::{DebugInfo, Global, Type};
use gridstep_report::observations::{SourceLine, Walk};

/// What the source says lies at an address.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Number(Encoding),
    /// A store to one of them writes its neighbours too, so it does not show which was meant.
    BitFields,
    Other,
}

pub(super) fn describe(plan: &Plan, lines: &mut Lines, observed: &Observed, id: [u64; 3]) -> Walk {
    let mut steps: Vec<(SourceLine, Vec<String>)> = Vec::new();
    for (stretch, writes) in &observed.steps {
        let line = lines.at(plan.code.tables.stretches[*stretch as usize].loc);
        let writes = writes.iter().filter_map(|written| word(plan, written));
        match steps.last_mut().filter(|(last, _)| *last == line) {
            Some((_, earlier)) => earlier.extend(writes),
            None => steps.push((line, writes.collect())),
        }
    }
    Walk {
        kernel: plan.launch.kernel.signature().name.clone(),
        steps: plan.launch.geometry.locate(id).map(|_| steps),
        was_cut_short: observed.was_cut_short,
    }
}

/// None for what has no name, such as a temporary or padding.
fn word(plan: &Plan, written: &Written) -> Option<String> {
    let (name, content) = name_of(plan, written)?;
    let Some((ty, bits, is_defined)) = written.value.filter(|_| content != Content::BitFields) else {
        return Some(format!("{name} is updated"));
    };
    let is_own_argument = |index: usize| bits != 0 && plan.launch.kernel.signature().parameters[index].name == name;
    let shown_as = |encoding| number(bits, ty.bytes().into(), encoding);
    let value = match (ty, content) {
        _ if !is_defined => "<undefined>".to_owned(),
        // It only passes a kernel's argument on.
        (Type::Ptr, _) if plan.parameter_at(bits).is_some_and(is_own_argument) => return None,
        (Type::Ptr, _) => format!("{bits:#x}"),
        _ if ty.is_float() => shown_as(Encoding::Float)?,
        (_, Content::Number(encoding)) if encoding != Encoding::Float || ty.bytes() > 1 => shown_as(encoding)?,
        _ => shown_as(Encoding::Signed)?,
    };
    Some(format!("{name} = {value}"))
}

fn name_of(plan: &Plan, written: &Written) -> Option<(String, Content)> {
    let (debug, offset, kernel) = (&plan.module.debug, written.address - written.object, &plan.launch.kernel);
    let of_variable = |variable: Option<Variable>| {
        let variable = &debug.variables[variable?];
        let (path, content) = path_within(debug, variable.ty.filter(|_| !variable.indirect)?, offset)?;
        Some((format!("{}{path}", variable.name), content))
    };
    let of_parameter = |index: usize| {
        let element = kernel.parameter_type(index).and_then(|ty| debug.element_of(ty));
        let size = element.and_then(|element| debug.size_of(element)).unwrap_or(1).max(1);
        let (path, content) = match element {
            Some(element) => path_within(debug, element, offset % size)?,
            None => (String::new(), Content::Other),
        };
        Some((format!("{}[{}]{path}", kernel.signature().parameters[index].name, offset / size), content))
    };
    let is_here = |global: &Global| kernel.program.address_of(*global) == Some(written.object);
    if let Some(start) = Window::Private.offset_of(written.object) {
        of_variable(plan.code.frames.find(start)?.variable)
    } else if let Some(start) = Window::Local.offset_of(written.object) {
        match plan.local_at(start)?.owner {
            LocalOwner::Variable(global) => of_variable(plan.module.globals[global].variable),
            LocalOwner::Parameter(index) => of_parameter(index),
        }
    } else if let Some(global) = plan.code.tables.globals.iter().copied().find(is_here) {
        of_variable(plan.module.globals[global].variable)
    } else if let Some(index) = plan.parameter_at(written.object) {
        of_parameter(index)
    } else {
        Some((format!("*{:#x}", written.address), Content::Other))
    }
}

/// The way to the scalar at this offset, such as `[3].x`.
fn path_within(debug: &DebugInfo, ty: SourceType, offset: u64) -> Option<(String, Content)> {
    let into = |step: String, ty, offset| path_within(debug, ty, offset).map(|(rest, content)| (step + &rest, content));
    match debug.underlying(ty)? {
        &TypeData::Basic { encoding, .. } => Some((String::new(), Content::Number(encoding))),
        TypeData::Array { of, counts, .. } => {
            let size = debug.size_of(*of).filter(|&size| size != 0)?;
            let (mut index, mut steps) = (offset / size, String::new());
            for count in counts.iter().skip(1).rev().map(|&count| count.max(1)) {
                steps = format!("[{}]{steps}", index % count);
                index /= count;
            }
            into(format!("[{index}]{steps}"), *of, offset % size)
        }
        &TypeData::Vector { of, count, .. } => {
            let index = offset.checked_div(debug.size_of(of)?).filter(|&index| index < count)?;
            let step =
                if count <= 4 { [".x", ".y", ".z", ".w"][index as usize].into() } else { format!(".s{index:x}") };
            into(step, of, 0)
        }
        TypeData::Record { fields, .. } => {
            let within = |field: &Field| {
                let size = debug.size_of(field.ty)?;
                offset.checked_sub(field.bit_offset / 8).filter(|&within| within < size)
            };
            let (field, within) = fields.iter().rev().find_map(|field| Some((field, within(field)?)))?;
            if is_bit_field(debug, field) {
                return Some((String::new(), Content::BitFields));
            }
            into(if field.name.is_empty() { String::new() } else { format!(".{}", field.name) }, field.ty, within)
        }
        _ => Some((String::new(), Content::Other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_to_bit_fields_is_not_put_down_to_one_of_them() {
        let mut debug = DebugInfo::default();
        let ty = debug.types.push(TypeData::Basic { name: "int".into(), size: 4, encoding: Encoding::Signed });
        let fields = [("a", 0, 3), ("b", 3, 5), ("whole", 32, 32)].map(|(name, bit_offset, bit_size)| Field {
            name: name.into(),
            ty,
            bit_offset,
            bit_size,
        });
        let ty =
            debug.types.push(TypeData::Record { name: String::new(), size: 8, union: false, fields: fields.into() });
        assert_eq!(path_within(&debug, ty, 0), Some((String::new(), Content::BitFields)));
        assert_eq!(path_within(&debug, ty, 4), Some((".whole".into(), Content::Number(Encoding::Signed))));
    }
}
