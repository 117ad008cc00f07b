//! Makes checks explicit in freshly translated code, so that no later pass can change what is found.

mod barriers;
mod decisions;
mod seeds;

use crate::{Module, passes};

/// Adds the checks. Call it once, before any pass.
pub fn instrument(module: &mut Module) {
    module.functions.values_mut().for_each(passes::remove_dead_code);
    seeds::mark_seeds(module);
    module.functions.values_mut().for_each(decisions::check_decisions);
    barriers::add_tokens(module);
}
