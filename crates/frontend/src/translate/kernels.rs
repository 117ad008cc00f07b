//! What the host needs to know about a kernel.

use super::Context;
use crate::Unit;
use crate::builtins::cuda::WARP_SIZE;
use crate::llvm::{self, Meta, Operand, Ty, space};
use gridstep_ir::{Dialect, Func, Kernel, Parameter, ParameterKind, Space};

fn parameter<'a>(context: &Context<'a>, kernel: &llvm::Function<'a>, index: usize) -> Result<Parameter, String> {
    let (param, is_cuda) = (&kernel.params[index], context.dialect == Dialect::Cuda);
    let fact = |key: &str| context.syntax.elements(kernel.attachment(key)).nth(index);
    let text = |key: &str| fact(key).map_or("", Meta::as_text);
    let kind = match (&param.attributes.by_value, &param.ty) {
        (Some(aggregate), _) => ParameterKind::Aggregate { size: context.layouts.size(aggregate) as u32 },
        (None, Ty::Ptr) if !is_cuda && !text("kernel_arg_base_type").ends_with('*') => ParameterKind::Opaque,
        (None, Ty::Ptr) => match fact("kernel_arg_addr_space").and_then(Meta::as_int).map(|number| number as u32) {
            Some(space::CONSTANT) => ParameterKind::Pointer(Space::Constant),
            Some(space::LOCAL) => ParameterKind::Pointer(Space::Local),
            _ => ParameterKind::Pointer(Space::Global),
        },
        (None, ty) => {
            let refuse =
                |what| format!("error: kernel `{}` takes {what}, which gridstep does not support", kernel.name);
            let count = context.layouts.scalars(ty).map_err(refuse)?.len() as u32;
            ParameterKind::Value { size: context.layouts.size(ty) as u32, count }
        }
    };
    let name = match param.operand {
        Operand::Local(name) if is_cuda => name,
        _ => text("kernel_arg_name"),
    };
    let qualifiers = text("kernel_arg_type_qual").split_whitespace().chain([text("kernel_arg_access_qual")]);
    Ok(Parameter {
        name: name.to_owned(),
        kind,
        type_name: text("kernel_arg_type").to_owned(),
        qualifiers: qualifiers.filter(|&word| word != "none").map(str::to_owned).collect(),
    })
}

pub(super) fn describe<'a>(
    context: &Context<'a>,
    kernel: &llvm::Function<'a>,
    function: Func,
    unit: &Unit,
) -> Result<Kernel, String> {
    let is_cuda = context.dialect == Dialect::Cuda;
    let list = |key: &str| context.syntax.elements(kernel.attachment(key));
    let parameters =
        (0..kernel.params.len()).map(|index| parameter(context, kernel, index)).collect::<Result<_, _>>()?;
    let sizes = |key: &str| -> Option<[u64; 3]> {
        list(key).filter_map(Meta::as_int).map(|size| size as u64).collect::<Vec<_>>().try_into().ok()
    };
    let attributes = ["reqd_work_group_size", "work_group_size_hint"]
        .into_iter()
        .filter_map(|key| sizes(key).map(|[x, y, z]| format!("{key}({x},{y},{z})")));
    let sub_group_size = list("intel_reqd_sub_group_size").find_map(Meta::as_int).map(|size| size as u64);
    if let Some(size) = sub_group_size.filter(|&size| !size.is_power_of_two() || size > 64) {
        return Err(format!(
            "error: kernel `{}` requires sub-groups of {size}; choose a power of two up to 64",
            kernel.name
        ));
    }
    let (described, making) =
        (kernel.attachment("dbg").and_then(|id| context.syntax.metadata.get(&id)), context.syntax.making);
    let described = described.filter(|_| is_cuda || making.is_sycl);
    Ok(Kernel {
        name: described.map_or(kernel.name, |node| node.text("name")).to_owned(),
        symbol: kernel.name.to_owned(),
        dialect: context.dialect,
        required_sub_group_size: if is_cuda { Some(WARP_SIZE) } else { sub_group_size },
        largest_group: kernel.largest_group,
        allows_uneven_groups: unit.allows_uneven_groups && !context.syntax.needs_even_groups,
        is_initialiser: kernel.name.starts_with("_GLOBAL__sub_I"),
        making,
        function,
        parameters,
        required_group_size: sizes("reqd_work_group_size"),
        attributes: attributes.collect::<Vec<_>>().join(" "),
    })
}
