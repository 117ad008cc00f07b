//! What the debugger is told about buffers: their flags, their uses, and who last wrote to them.

use crate::allocated::{Allocated, allocated_at};
use crate::commands::Touch;
use crate::host::caller;
use crate::{HostCall, device, lock};
use gridstep_debug::{Buffer, Element};
use gridstep_engine::{History, Kernel};
use gridstep_report::{Location, Role};
use std::collections::VecDeque;
use std::ops::Range;

/// The commands that are remembered for each buffer.
const MOST_WRITES: usize = 1024;

/// What a buffer has been used for.
#[derive(Default)]
pub(crate) struct Uses {
    pub flags: String,
    arguments: Vec<(String, String)>,
    element: Option<Element>,
}

/// The commands that wrote to a storage while a debugger was there, the latest last.
#[derive(Default)]
pub(crate) struct Writes(VecDeque<Write>);

struct Write {
    call: HostCall,
    /// In the process.
    ranges: Vec<Range<u64>>,
    site: Option<(Kernel, u32)>,
}

pub(crate) struct Buffers;

/// Comes first in every call of the API.
pub(crate) fn on_api_call(name: &str) {
    if let Some(socket) = &device().settings.debugger {
        gridstep_debug::seek_debugger(socket);
    }
    gridstep_debug::on_api_call(name, caller);
}

impl Allocated {
    /// Takes them as the API names them or, for a variable, its name.
    pub fn set_flags(&self, flags: String) {
        lock(&self.uses).flags = flags;
    }

    pub fn note_argument(&self, kernel: &Kernel, parameter: usize) {
        let (mut uses, signature) = (lock(&self.uses), kernel.signature());
        let names = (&signature.name, &signature.parameters[parameter].name);
        if uses.arguments.iter().all(|(kernel, name)| (kernel, name) != names) {
            uses.arguments.push((names.0.clone(), names.1.clone()));
            let element = kernel.components_of(parameter);
            uses.element =
                element.map(|(encoding, size, components)| Element { encoding, size, components }).or(uses.element);
        }
    }
}

pub(crate) fn note_writes(call: &HostCall, touches: &[Touch]) {
    for touch in touches.iter().filter(|touch| touch.writes) {
        let Some(allocated) = &touch.allocated else { continue };
        let Writes(writes) = &mut *lock(&allocated.writes);
        writes.retain(|earlier| earlier.ranges != touch.ranges);
        writes.drain(..writes.len().saturating_sub(MOST_WRITES - 1));
        writes.push_back(Write { call: call.clone(), ranges: touch.ranges.clone(), site: touch.site.clone() });
    }
}

fn place_of(call: &HostCall) -> String {
    Location::describe_call(&call.locations(Role::Call), Role::Call).unwrap_or_else(|| "in code without symbols".into())
}

impl gridstep_debug::Device for Buffers {
    fn buffers(&self) -> Vec<Buffer> {
        let all = lock(&device().allocations).all();
        let describe = |allocated: &std::sync::Arc<Allocated>| {
            let (allocation, uses) = (allocated.allocation()?, lock(&allocated.uses));
            let pixel = allocation.image.map(|shape| {
                let (encoding, size, components) = shape.components();
                Element { encoding, size, components }
            });
            Some(Buffer {
                number: allocated.number,
                addresses: allocated.address..allocated.address + allocated.size,
                backing: (allocation.storage.clone(), allocation.offset),
                noun: allocated.noun(),
                flags: uses.flags.clone(),
                arguments: uses.arguments.clone(),
                element: pixel.or(uses.element),
                width: allocation.image.filter(|shape| shape.size[1] > 1).map(|shape| shape.pitch[1] / shape.pitch[0]),
                created: place_of(&allocated.created),
            })
        };
        let mut buffers: Vec<Buffer> = all.iter().filter_map(describe).collect();
        buffers.sort_by_key(|buffer| buffer.number);
        buffers
    }

    fn last_write(&self, addresses: Range<u64>) -> Option<String> {
        let allocated = allocated_at(addresses.start)?;
        let start = allocated.backing + (addresses.start - allocated.address);
        let meets = |range: &Range<u64>| range.start < start + (addresses.end - addresses.start) && start < range.end;
        let writes = lock(&allocated.writes);
        Some(match writes.0.iter().rfind(|write| write.ranges.iter().any(meets)) {
            Some(Write { call, site: Some((kernel, site)), .. }) => format!(
                "Kernel `{}` wrote it at {}, in the launch by `{}` {}.",
                kernel.signature().name,
                kernel.site_location(*site),
                call.name(),
                place_of(call)
            ),
            Some(Write { call, .. }) => format!("The host wrote it with `{}` {}.", call.name(), place_of(call)),
            None if allocated.was_seen_by_debugger => {
                format!("It is as `{}` left it {}.", allocated.created.name(), place_of(&allocated.created))
            }
            None => "Nor has any command since gdb attached.".into(),
        })
    }
}
