//! Sampler objects.

use crate::context::Context;
use crate::error::{Code, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, flag, list, value};
use crate::pointer::In;
use opencl_sys::*;

/// In the order of their `CLK_ADDRESS_` values.
const ADDRESSING: [cl_addressing_mode; 5] =
    [CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT];

pub(crate) struct Sampler {
    pub context: Ref<Context>,
    is_normalised: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<u64>,
}

impl Resource for Sampler {
    const NOUN: &'static str = "sampler";
    const INVALID: Code = code!(CL_INVALID_SAMPLER);
}

impl Sampler {
    /// As a kernel would write it with `CLK_` constants.
    pub fn bits(&self) -> u64 {
        let addressing = ADDRESSING.iter().position(|&mode| mode == self.addressing).unwrap_or(0) as u64;
        u64::from(self.is_normalised) | addressing << 1 | if self.filter == CL_FILTER_LINEAR { 0x20 } else { 0x10 }
    }
}

fn new(
    context: Handle<Context>,
    [normalised, addressing, filter]: [u32; 3],
    properties: Vec<u64>,
) -> Result<Handle<Sampler>> {
    let context = context.get("context")?;
    require!(
        ADDRESSING.contains(&addressing),
        CL_INVALID_VALUE,
        "`addressing_mode` is {addressing:#x}, which is no CL_ADDRESS_ value"
    );
    require!(
        [CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(&filter),
        CL_INVALID_VALUE,
        "`filter_mode` is {filter:#x}, which is no CL_FILTER_ value"
    );
    Ok(Handle::new(Sampler { context, is_normalised: normalised != CL_FALSE, addressing, filter, properties }))
}

pub(crate) fn create(
    context: Handle<Context>,
    normalised: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Handle<Sampler>> {
    new(context, [normalised, addressing, filter], Vec::new())
}

pub(crate) fn create_with_properties(context: Handle<Context>, properties: In<u64>) -> Result<Handle<Sampler>> {
    let (properties, mut settings) = (properties.properties(), [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST]);
    for &[name, setting] in properties.as_chunks().0 {
        let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let Some(index) = names.iter().position(|&known| name == u64::from(known)) else {
            return Err(misuse!(CL_INVALID_VALUE, "`sampler_properties` has the unknown name {name:#x}"));
        };
        settings[index] = setting as u32;
    }
    new(context, settings, properties)
}

pub(crate) fn get_info(handle: Handle<Sampler>, name: cl_sampler_info) -> Result<Reply> {
    let sampler = handle.get("sampler")?;
    match name {
        CL_SAMPLER_REFERENCE_COUNT => value(handle.count()),
        CL_SAMPLER_CONTEXT => value(sampler.context.handle.address()),
        CL_SAMPLER_NORMALIZED_COORDS => flag(sampler.is_normalised),
        CL_SAMPLER_ADDRESSING_MODE => value(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => value(sampler.filter),
        CL_SAMPLER_PROPERTIES => list(&sampler.properties),
        _ => info::unknown(),
    }
}
