//! The one platform.

use crate::error::{Code, Result};
use crate::handle::{Handle, Resource};
use crate::info::{self, Reply, text, value};
use crate::pointer::Out;
use opencl_sys::*;
use std::sync::LazyLock;

pub(crate) const VERSION: &str = concat!("OpenCL 3.0 gridstep ", env!("CARGO_PKG_VERSION"));
const EXTENSIONS: [&str; 3] = ["cl_khr_icd", "cl_khr_il_program", crate::usm::EXTENSION];

pub(crate) struct Platform;

impl Resource for Platform {
    const NOUN: &'static str = "platform";
    const INVALID: Code = code!(CL_INVALID_PLATFORM);
}

pub(crate) static PLATFORM: LazyLock<Handle<Platform>> = LazyLock::new(|| Handle::new(Platform));

/// Null stands for ours.
pub(crate) fn check(platform: Handle<Platform>) -> Result {
    if platform.is_null() { Ok(()) } else { platform.get("platform").map(drop) }
}

/// Answers a request for a list.
pub(crate) fn list<T>(entries: &[Handle<T>], room: cl_uint, list: Out<Handle<T>>, count: Out<cl_uint>) -> Result {
    require!(room > 0 || list.is_null(), CL_INVALID_VALUE, "`num_entries` is 0, but there is a list to fill");
    require!(
        !list.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "both the list and the place for its length are null"
    );
    list.set_all(&entries[..entries.len().min(room as usize)]);
    count.set(entries.len() as u32);
    Ok(())
}

pub(crate) fn get_ids(room: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> Result {
    list(&[*PLATFORM], room, platforms, count)
}

pub(crate) fn get_info(platform: Handle<Platform>, name: cl_platform_info) -> Result<Reply> {
    check(platform)?;
    match name {
        CL_PLATFORM_PROFILE => text("FULL_PROFILE"),
        CL_PLATFORM_VERSION => text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => value(info::version(3, 0)),
        CL_PLATFORM_NAME => text("gridstep"),
        CL_PLATFORM_VENDOR => text(&gridstep_runtime::traits().vendor),
        CL_PLATFORM_ICD_SUFFIX_KHR => text("GRIDSTEP"),
        CL_PLATFORM_EXTENSIONS => text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            info::names_with_versions(EXTENSIONS.map(|name| (name, info::version(1, 0))))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => value(1u64),
        _ => info::unknown(),
    }
}
