//! What is worth saying about a kernel that came as SPIR-V.

use super::Scene;
use gridstep_ir::DebugInfo;
use gridstep_ir::debug::{SourceType, TypeData};
use gridstep_report::words::coordinates;
use std::ops::Range;

pub(super) fn notes(scene: &Scene) -> Vec<String> {
    let (making, geometry) = (scene.plan.launch.kernel.signature().making, &scene.plan.launch.geometry);
    let mut id = geometry.global_id(scene.plan.schedule.group_id(scene.fault.group), scene.fault.item);
    id[..geometry.dimensions].reverse();
    let in_sycl = (making.is_sycl && geometry.dimensions > 1).then(|| {
        format!(
            "SYCL counts dimensions from the other end, so its id there is {}",
            coordinates(&id[..geometry.dimensions])
        )
    });
    let lack = match (making.lacks_lines, making.is_optimised) {
        (true, true) => Some(
            "the kernel is optimised and has no debug info: with `-g -O0`, reports give lines, names and values, \
             and include the faults that the optimiser has removed",
        ),
        (true, false) => Some("the kernel has no debug info: with `-g -O0`, reports give lines, names and values"),
        (false, true) => Some(
            "the kernel is optimised: with `-g -O0`, reports give exact lines and values, \
             and include the faults that the optimiser has removed",
        ),
        (false, false) => None,
    };
    in_sycl.into_iter().chain(lack.map(str::to_owned)).collect()
}

/// If the type is SYCL's `id`, `range` or `item`: which of its 64-bit words are its coordinates.
pub(super) fn coordinate_words(debug: &DebugInfo, ty: SourceType) -> Option<Range<u64>> {
    let TypeData::Record { name, size, .. } = debug.underlying(ty)? else { return None };
    let (template, arguments) = name.split_once('<')?;
    let count = u64::from(arguments.chars().next()?.to_digit(10)?);
    let words = match template {
        "id" | "range" => 0..count,
        "item" => count..2 * count,
        _ => return None,
    };
    (debug.files.values().any(|file| file.path.contains("/sycl/")) && 8 * words.end <= *size).then_some(words)
}
