//! The arguments of a call, for `gridstep trace`.

use crate::code::Code;
use crate::modules;
use crate::pointer::{Data, Pointer};
use gridstep_runtime::Traced;
use std::panic::{AssertUnwindSafe, catch_unwind};

const COPY_KINDS: [&str; 5] = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"];

pub(crate) trait Shown {
    /// `has_succeeded` tells whether its pointers can be followed.
    fn shown(&self, call: &str, parameter: &str, has_succeeded: bool) -> String;
}

macro_rules! shown_as {
    ($($type:ty => |$value:ident| $text:expr;)*) => {$(
        impl Shown for $type {
            fn shown(&self, _: &str, _: &str, _: bool) -> String {
                let $value = self;
                $text
            }
        }
    )*};
}

shown_as! {
    i32 => |number| number.to_string();
    usize => |number| number.to_string();
    u64 => |number| if *number < 1 << 40 { number.to_string() } else { format!("{number:#x}") };
    crate::launch::Dim3 => |sizes| format!("{:?}", sizes.0);
    crate::memory::Extent => |sizes| format!("{:?}", sizes.0);
    crate::memory::Pitched => |memory| format!("{{{}, pitch {}}}", memory.pointer, memory.pitch);
}

impl<F> Shown for Option<F> {
    fn shown(&self, _: &str, _: &str, _: bool) -> String {
        (if self.is_some() { "a function" } else { "null" }).to_owned()
    }
}

impl Shown for u32 {
    fn shown(&self, call: &str, parameter: &str, _: bool) -> String {
        let kind = COPY_KINDS.get(*self as usize).filter(|_| parameter == "kind" && call.starts_with("cudaMemcpy"));
        kind.map_or(self.to_string(), |kind| format!("cudaMemcpy{kind}"))
    }
}

impl Shown for Data {
    fn shown(&self, _: &str, parameter: &str, _: bool) -> String {
        let kernel = (parameter == "function").then(|| modules::function(*self).ok()).flatten();
        kernel.map_or(self.to_string(), |function| function.kernel.signature().name.clone())
    }
}

impl<T> Shown for Pointer<T> {
    fn shown(&self, call: &str, _: &str, has_succeeded: bool) -> String {
        let is_result = has_succeeded && ["Malloc", "Alloc", "Create", "Get"].iter().any(|verb| call.contains(verb));
        let value = match size_of::<T>() {
            4 if is_result => self.address().cast::<i32>().get("").ok().map(|number| number.to_string()),
            8 if is_result => self.address().cast::<u64>().get("").ok().map(|number| number.shown("", "", true)),
            _ => None,
        };
        value.map_or(self.address().to_string(), |value| format!("&{value}"))
    }
}

pub(crate) fn traced(name: &str, arguments: &[(&str, &dyn Shown)], call: impl FnOnce() -> u32) -> u32 {
    let traced = Traced::begin();
    let code = call();
    if let Some(traced) = traced {
        let argument = |&(parameter, value): &(&str, &dyn Shown)| {
            (parameter.trim_start_matches('_').to_owned(), value.shown(name, parameter, code == 0))
        };
        let result = Code::from_repr(code).map_or("cudaSuccess", Code::name);
        let describe = || (arguments.iter().map(argument).collect(), result.to_owned());
        let _ = catch_unwind(AssertUnwindSafe(|| traced.end_call(name, describe)));
    }
    code
}
