//! What libraries such as CUB do on purpose, and their users can neither see nor change.

use gridstep_ir::debug::ScopeData;
use gridstep_ir::{Access, Inst, Mode, Module, Op, Reach, Spaces};
use gridstep_report::is_library;

pub(crate) fn allow_habits(module: &mut Module) {
    for function in module.functions.values_mut() {
        let Some(ScopeData::Function { at, .. }) = function.scope.map(|scope| &module.debug.scopes[scope]) else {
            continue;
        };
        let path = &module.debug.files[at.file].path;
        if !is_library(path) {
            continue;
        }
        // They compute on variables that only some threads have set, and then drop or cancel the result.
        function.slots.values_mut().for_each(|slot| slot.is_zeroed = true);
        if path.contains("/cub/") {
            function.blocks.values_mut().for_each(|block| fence_flags(&mut block.insts));
        }
    }
}

/// A block that has read its tile says so with no fence, since the flag's value depends on what it read.
fn fence_flags(insts: &mut Vec<Inst>) {
    for index in (0..insts.len()).rev() {
        if let Op::Store(Access { mode: Mode::Volatile | Mode::Atomic(Reach::Device), .. }) = insts[index].op {
            let fence = Op::Fence(Spaces { local: false, global: true, reach: Reach::Device });
            insts.insert(index, Inst::new(fence, &[], &[], insts[index].loc));
        }
    }
}
