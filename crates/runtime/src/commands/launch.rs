//! A launch as a command, and the world that the engine sees around it.

use super::queue::may_commands_overlap;
use super::races::Touch;
use crate::allocation::allocated_at;
use crate::sink::{self, send_message};
use crate::{Allocated, Allocation, HostBytes, HostCall, device, host, lock, notice};
use gridstep_channel::Message;
use gridstep_debug::Caller;
use gridstep_engine::{Argument, Debugger, Geometry, Host, Kernel, Launch, LaunchError, Object, Outside, Wait};
use gridstep_report::{Finding, Id, Location, Role};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum KernelArgument {
    Plain(Argument),
    /// A pointer, this far into an allocation.
    Memory(Arc<Allocated>, u64),
}

pub struct KernelCall {
    kernel: Kernel,
    geometry: Geometry,
    arguments: Vec<Argument>,
    /// Each with its memory, unless that had been released by the time of the call.
    memory: Vec<(Arc<Allocated>, Option<Arc<Allocation>>)>,
    pub(super) waiter: Waiter,
}

/// Under a debugger, the call that enqueued a launch waits for it, so that the kernel's backtrace can lead there.
pub(super) type Waiter = Arc<Mutex<Option<Caller>>>;

struct Surroundings<'a> {
    kernel: &'a str,
    call: &'a HostCall,
    waiter: &'a Waiter,
    has_shown_progress: AtomicBool,
}

impl KernelCall {
    /// Takes one argument for each parameter, of its kind.
    pub fn new(kernel: Kernel, geometry: Geometry, given: Vec<KernelArgument>) -> Result<Box<Self>, LaunchError> {
        kernel.check(&geometry)?;
        let mut memory = Vec::new();
        let pass = |argument| match argument {
            KernelArgument::Plain(argument) => argument,
            KernelArgument::Memory(allocated, offset) => {
                memory.push((Arc::clone(&allocated), allocated.allocation()));
                Argument::Address(allocated.address.wrapping_add(offset))
            }
        };
        let arguments = given.into_iter().map(pass).collect();
        let caller = gridstep_debug::is_attached().then(host::caller).flatten();
        Ok(Box::new(Self { kernel, geometry, arguments, memory, waiter: Arc::new(Mutex::new(caller)) }))
    }

    /// Names memory that the kernel reaches by other ways than its arguments.
    pub fn also_uses(&mut self, allocated: &Arc<Allocated>) {
        self.memory.push((Arc::clone(allocated), allocated.allocation()));
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        self.memory.iter().filter_map(|(_, allocation)| allocation.as_ref())
    }

    pub(super) fn host_memory(&self) -> Vec<(HostBytes, bool)> {
        let behind =
            |memory: &Arc<Allocation>| Some((memory.lent_bytes(0, memory.allocated.size)?, memory.is_writable()));
        self.allocations().filter_map(behind).collect()
    }

    pub(super) fn perform(&self, call: &HostCall) -> Option<Vec<Touch>> {
        let name = &self.kernel.signature().name;
        let object = |(allocated, allocation): &(Arc<Allocated>, Option<Arc<Allocation>>)| {
            allocation.as_ref().map_or_else(|| allocated.ghost(), |live| live.object())
        };
        let launch = Launch {
            kernel: self.kernel.clone(),
            geometry: self.geometry,
            arguments: self.arguments.clone(),
            objects: self.memory.iter().map(object).collect(),
            settings: device().launch_settings(name),
            needs_footprints: may_commands_overlap() || !self.host_memory().is_empty(),
            needs_writes: gridstep_debug::is_attached(),
        };
        send_message(Message::Launch { is_checked: device().checks_kernel(name) });
        let surroundings =
            Surroundings { kernel: name, call, waiter: &self.waiter, has_shown_progress: AtomicBool::new(false) };
        let outcome = gridstep_debug::run(&launch, &surroundings)
            .inspect_err(|error| notice(&format!("gridstep: cannot run `{name}`: {error}")));
        if surroundings.has_shown_progress.load(Ordering::Relaxed) {
            surroundings.progress(self.geometry.groups(), self.geometry.groups());
        }
        let touch = |footprint: gridstep_engine::Footprint| {
            let owner = self.allocations().find(|allocation| Arc::ptr_eq(&allocation.storage, &footprint.storage));
            Touch::of_kernel(&self.kernel, owner.map(|owner| Arc::clone(&owner.allocated)), footprint)
        };
        Some(outcome.ok()?.footprints.into_iter().filter(|_| device().checks_kernel(name)).map(touch).collect())
    }
}

impl Host for Surroundings<'_> {
    fn object_at(&self, address: u64) -> Option<Object> {
        allocated_at(address)
            .map(|allocated| allocated.allocation().map_or_else(|| allocated.ghost(), |live| live.object()))
    }

    fn print(&self, text: &[u8]) {
        host::write_to_stdout(text);
    }

    fn progress(&self, done: u64, total: u64) {
        self.has_shown_progress.store(true, Ordering::Relaxed);
        send_message(Message::Progress { kernel: self.kernel.to_owned(), done, total });
    }

    fn let_others_run(&self, wait: Wait) -> Outside {
        *lock(self.waiter) = None;
        device().scheduler.let_others_run(wait)
    }

    fn debugger(&self) -> Debugger {
        gridstep_debug::debugger()
    }

    fn stops_at(&self, finding: &Finding) -> bool {
        sink::report_to_debugger(finding)
    }

    fn launch_call(&self) -> Vec<Location> {
        self.call.locations(Role::Launched)
    }

    fn report(&self, finding: Finding) {
        sink::report(finding);
    }

    fn repeat(&self, id: Id, count: u64) {
        send_message(Message::Repeat { id, count });
    }
}

impl gridstep_debug::Surroundings for Surroundings<'_> {
    fn waiting_caller(&self) -> Option<Caller> {
        *lock(self.waiter)
    }

    fn is_from_script(&self) -> bool {
        self.call.is_from_script()
    }
}
