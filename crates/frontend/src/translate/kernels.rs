//! What the host needs to know about a kernel.

use super::Context;
use crate::llvm::{self, Meta, Ty};
use gridstep_ir::{Func, Kernel, Parameter, ParameterKind, Space};

pub(super) fn describe<'a>(
    context: &Context<'a>,
    kernel: &llvm::Function<'a>,
    function: Func,
) -> Result<Kernel, String> {
    let list = |key: &str| context.syntax.elements(kernel.attachment(key));
    let mut parameters = Vec::new();
    for (index, param) in kernel.params.iter().enumerate() {
        let text = |key: &str| list(key).nth(index).map_or("", Meta::as_text);
        let base_type = text("kernel_arg_base_type");
        let kind = match (&param.attributes.by_value, &param.ty) {
            (Some(aggregate), _) => ParameterKind::Aggregate { size: context.layouts.size(aggregate) as u32 },
            (None, Ty::Ptr) if !base_type.ends_with('*') => ParameterKind::Opaque,
            (None, Ty::Ptr) => {
                ParameterKind::Pointer(match list("kernel_arg_addr_space").nth(index).and_then(Meta::as_int) {
                    Some(2) => Space::Constant,
                    Some(3) => Space::Local,
                    _ => Space::Global,
                })
            }
            (None, ty) => {
                let refuse =
                    |what| format!("error: kernel `{}` takes {what}, which gridstep does not support", kernel.name);
                let count = context.layouts.scalars(ty).map_err(refuse)?.len() as u32;
                ParameterKind::Value { size: context.layouts.size(ty) as u32, count }
            }
        };
        let qualifiers = text("kernel_arg_type_qual").split_whitespace().chain([text("kernel_arg_access_qual")]);
        parameters.push(Parameter {
            name: text("kernel_arg_name").to_owned(),
            kind,
            type_name: text("kernel_arg_type").to_owned(),
            qualifiers: qualifiers.filter(|&word| word != "none").map(str::to_owned).collect(),
        });
    }
    let sizes = |key: &str| -> Option<[u64; 3]> {
        list(key).filter_map(Meta::as_int).map(|size| size as u64).collect::<Vec<_>>().try_into().ok()
    };
    let attributes = ["reqd_work_group_size", "work_group_size_hint"]
        .into_iter()
        .filter_map(|key| sizes(key).map(|[x, y, z]| format!("{key}({x},{y},{z})")));
    Ok(Kernel {
        name: kernel.name.to_owned(),
        function,
        parameters,
        required_group_size: sizes("reqd_work_group_size"),
        attributes: attributes.collect::<Vec<_>>().join(" "),
    })
}
