//! Makes checks explicit in freshly translated code, so that no later pass can change what is found.

mod barriers;
mod decisions;
mod seeds;

use crate::{Module, passes};

/// Adds the checks. Call it once, before any pass.
pub fn instrument(module: &mut Module) {
    for function in module.functions.values_mut() {
        passes::remove_dead_code(function);
        seeds::mark_seeds(function);
        decisions::check_decisions(function);
    }
    barriers::add_tokens(module);
}
