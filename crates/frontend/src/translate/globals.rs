//! Variables outside functions, and their initial bytes.

use super::{Context, DebugReader};
use crate::llvm::{self, Operand, Ty, space};
use gridstep_ir::{Dialect, Global, GlobalData, Relocation, Space, Type, eval};

/// Up to the last value that is given. Zeros at the end cost nothing.
const MOST_INITIAL_BYTES: u64 = 256 << 20;

pub(super) fn translate<'a>(
    context: &Context<'a>,
    debug: &mut DebugReader,
    global: &llvm::Global<'a>,
) -> Result<GlobalData, String> {
    let mut data = GlobalData {
        space: match global.space {
            space::LOCAL => Space::Local,
            space::CONSTANT => Space::Constant,
            space::CUDA_CONSTANT if context.dialect == Dialect::Cuda => Space::Constant,
            _ if global.is_constant => Space::Constant,
            _ => Space::Global,
        },
        size: if global.initial.is_some() { context.layouts.size(&global.ty) } else { 0 },
        align: global.align.unwrap_or_else(|| context.layouts.align(&global.ty)),
        initial: Vec::new(),
        relocations: Vec::new(),
        variable: global.debug.and_then(|id| debug.global_variable(id)),
        symbol: global.name.to_owned(),
        is_managed: global.is_managed,
    };
    write(context, &mut data, 0, &global.ty, global.initial.as_ref().unwrap_or(&Operand::Zero)).ok_or_else(|| {
        match data.size > MOST_INITIAL_BYTES {
            true => format!(
                "error: the initial value of `{}` is over the limit of 256 MiB; set it at run time",
                global.name
            ),
            false => format!("error: gridstep does not support the initial value of `{}`", global.name),
        }
    })?;
    Ok(data)
}

fn write<'a>(
    context: &Context<'a>,
    data: &mut GlobalData,
    offset: u64,
    ty: &Ty<'a>,
    value: &Operand<'a>,
) -> Option<()> {
    let size = context.layouts.size(ty) as usize;
    let mut put = |bytes: &[u8]| {
        data.initial.resize(offset as usize, 0);
        data.initial.extend(bytes);
    };
    match value {
        Operand::Zero | Operand::Undef => {}
        _ if offset > MOST_INITIAL_BYTES => return None,
        Operand::Bytes(bytes) => put(bytes),
        Operand::Int(value) => put(value.to_le_bytes().get(..size)?),
        Operand::Float(value) => {
            let ty = [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.bytes() as usize == size)?;
            put(&eval::from_f64(ty, *value).to_le_bytes()[..size]);
        }
        Operand::Aggregate(elements) => {
            for ((start, ty), element) in context.layouts.elements(ty).zip(elements.iter()) {
                write(context, data, offset + start, ty, &element.operand)?;
            }
        }
        Operand::Splat(element) if matches!(ty, Ty::Vector(..)) => {
            for (start, ty) in context.layouts.elements(ty) {
                write(context, data, offset + start, ty, &element.operand)?;
            }
        }
        _ => match address(context, value).filter(|_| size == 8)? {
            (Some(target), addend) => data.relocations.push(Relocation { offset, target, addend }),
            (None, bits) => put(&bits.to_le_bytes()),
        },
    }
    Some(())
}

/// A constant address, as an optional global and a distance from it.
fn address<'a>(context: &Context<'a>, value: &Operand<'a>) -> Option<(Option<Global>, i64)> {
    let expression = match value {
        Operand::Zero => return Some((None, 0)),
        Operand::Int(bits) => return Some((None, *bits as i64)),
        Operand::Global(name) => {
            // A table of virtual functions may name what the device has not got.
            let function = || Some(context.indirect.address_of(*context.functions.get(name)?));
            return Some((context.globals.get(name).map(|&(global, _)| global).or_else(function), 0));
        }
        Operand::Expression(expression) => expression,
        _ => return None,
    };
    let (base, indices) = expression.operands.split_first()?;
    let (target, mut distance) = address(context, &base.operand)?;
    match expression.opcode {
        "bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr" => {}
        "getelementptr" => {
            let mut ty = &expression.ty;
            for (depth, index) in indices.iter().enumerate() {
                let Operand::Int(index) = index.operand else { return None };
                let step;
                (step, ty) = match context.layouts.resolve(ty) {
                    _ if depth == 0 => (index.wrapping_mul(context.layouts.size(ty).into()), ty),
                    Ty::Array(_, element) | Ty::Vector(_, element) => {
                        (index.wrapping_mul(context.layouts.size(element).into()), &**element)
                    }
                    _ => context.layouts.elements(ty).nth(index as usize).map(|(start, ty)| (start.into(), ty))?,
                };
                distance = distance.wrapping_add(step as i64);
            }
        }
        _ => return None,
    }
    Some((target, distance))
}
