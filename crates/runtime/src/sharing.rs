//! Memory that has one address for the host and the device, and the rules on when the host may touch it.

use crate::allocated::allocated_at;
use crate::host::{Fault, Opening, Window, handles_faults};
use crate::{Allocation, Event, HostBytes, HostCall, device, lock, misuse, sink};
use gridstep_engine::{OutOfMemory, Storage};
use gridstep_report::{Finding, Kind, Location, Role};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// When the host may touch shared memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    WhileMapped,
    /// At any time, if no command uses the same bytes.
    Apart,
    /// At any time, ordered with kernels by atomics.
    Atomically,
    /// As with `Apart`, but its reads are checked too, and it waits for the commands that use the memory.
    Managed,
}

pub(crate) struct Shared {
    pub sharing: Sharing,
    pub window: Window,
    /// Whether the window is closed while nothing is mapped.
    is_guarded: AtomicBool,
}

impl Shared {
    pub fn new(size: u64, sharing: Sharing, variable: Option<HostBytes>) -> Result<(Self, Storage), OutOfMemory> {
        let sharing = if sharing == Sharing::Managed && !handles_faults() { Sharing::Apart } else { sharing };
        let (window, view) = Window::new(size, variable)?;
        let storage = Storage::shared(view, matches!(sharing, Sharing::Apart | Sharing::Atomically))?;
        let is_guarded = sharing == Sharing::WhileMapped && handles_faults();
        if is_guarded {
            window.set(Opening::Closed);
        } else {
            storage.define(0, size);
        }
        Ok((Self { sharing, window, is_guarded: is_guarded.into() }, storage))
    }

    /// Takes whether any of the mappings that there are now is for writing.
    pub fn follow_mappings(&self, for_writing: Option<bool>) {
        if self.is_guarded.load(Ordering::Relaxed) {
            self.window
                .set(for_writing.map_or(Opening::Closed, |writes| [Opening::Read, Opening::Write][writes as usize]));
        }
    }
}

impl Allocation {
    /// The shared allocation that holds an address, and how far in that lies.
    pub fn shared_at(address: u64) -> Option<(Arc<Self>, u64)> {
        let allocation = allocated_at(address)?.allocation().filter(|allocation| allocation.shared.is_some())?;
        let offset = address - allocation.allocated.address;
        Some((allocation, offset))
    }

    pub(crate) fn note_use(&self, event: &Arc<Event>, call: &HostCall) {
        *lock(&self.last_use) = Some((Arc::clone(event), call.clone()));
    }

    /// The latest command that was given this memory.
    pub fn last_use(&self) -> Option<Arc<Event>> {
        lock(&self.last_use).as_ref().map(|(event, _)| Arc::clone(event))
    }

    /// For a release that does not wait. Reports the last command that used the memory, unless the host waited for it.
    pub fn check_unused(&self) {
        let last_use = lock(&self.last_use).take();
        let Some((_, user)) = last_use.filter(|(event, _)| !device().scheduler.is_host_after(event)) else { return };
        let sort = if self.shared.is_some() { "shared" } else { "device" };
        let message = format!("{sort} memory is freed while a command may still be using it");
        let mut finding =
            misuse::about(Kind::UseAfterFree, &HostCall::here(), "", message, "this does not wait".into());
        let locations = user.locations(Role::OtherCall);
        let place = Location::describe_call(&locations, Role::OtherCall);
        finding.notes.extend(place.map(|place| format!("`{}` enqueued the command {place}", user.name())));
        finding.locations.extend(locations);
        sink::report_once(Finding { help: Some("wait for the command first".into()), ..finding });
    }

    /// A command has been enqueued that frees it in its turn.
    pub fn forget_uses(&self) {
        *lock(&self.last_use) = None;
    }
}

/// Tells whether the host may now go on.
pub(crate) fn admit_host(fault: &Fault) -> bool {
    let address = fault.address;
    let Some((allocation, _)) = Allocation::shared_at(address) else { return false };
    let Some(shared) = &allocation.shared else { return false };
    if shared.is_guarded.swap(false, Ordering::Relaxed) {
        let (message, label) = match allocation.is_mapped() {
            true => ("the host writes to shared memory that it has mapped for reading", "this write is not allowed"),
            false => ("the host touches shared memory that it has not mapped", "the device has the memory now"),
        };
        let mut finding =
            misuse::about(Kind::AccessViolation, &HostCall::at_fault(fault), "", message.into(), label.into());
        let (description, locations) = allocation.allocated.describe();
        finding.notes.push(format!("it is {description}"));
        finding.locations.extend(locations);
        sink::report_once(Finding { help: Some("map it first, or allocate it fine-grained".into()), ..finding });
        allocation.storage.define(0, allocation.allocated.size);
    }
    shared.window.set(Opening::Write);
    address - allocation.allocated.address < allocation.allocated.size
}
