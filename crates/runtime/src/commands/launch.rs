//! A launch as a command, and the world that the engine sees around it.

use super::lent::HostUse;
use super::queue::may_commands_overlap;
use super::races::Touch;
use crate::allocated::allocated_at;
use crate::sink::{self, send_message};
use crate::{Allocated, Allocation, HostCall, Sharing, device, host, lock, managed, notice};
use gridstep_channel::Message;
use gridstep_debug::Caller;
use gridstep_engine::{
    Argument, Debugger, Footprint, Geometry, Host, Kernel, Launch, LaunchError, Object, Outside, Wait,
};
use gridstep_ir::Dialect;
use gridstep_report::observations::Observation;
use gridstep_report::{Finding, Id, Kind, Location, Role};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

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
    waiter: Waiter,
    /// Once it has been enqueued.
    this_use: OnceLock<managed::Use>,
    on_abort: Option<fn(Abort)>,
}

/// Why a launch did not run to its end.
#[derive(Clone, Copy)]
pub enum Abort {
    Assertion,
    Trap,
    Hang,
    /// gridstep could not run it.
    Failure,
}

/// The findings that mean an abort, since only the first launch to meet one shows it.
static ABORTS: Mutex<Vec<(Id, Abort)>> = Mutex::new(Vec::new());

/// Under a debugger, the call that enqueued a launch waits for it, so that the kernel's backtrace can lead there.
pub(super) type Waiter = Arc<Mutex<Option<Caller>>>;

struct Surroundings<'a> {
    kernel: &'a str,
    call: &'a HostCall,
    launch: &'a KernelCall,
    /// What the kernel has reached through pointers in memory, by address.
    found: Mutex<BTreeMap<u64, Arc<Allocation>>>,
    has_shown_progress: AtomicBool,
}

impl KernelArgument {
    /// Any value will do, since a kernel need not follow it. One that it does follow is checked then.
    pub fn pointer(address: u64) -> Self {
        allocated_at(address).map_or(Self::Plain(Argument::Address(address)), |allocated| {
            let offset = address - allocated.address;
            Self::Memory(allocated, offset)
        })
    }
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
        let waiter = Arc::new(Mutex::new(caller));
        Ok(Box::new(Self { kernel, geometry, arguments, memory, waiter, this_use: OnceLock::new(), on_abort: None }))
    }

    pub(super) fn kernel_name(&self) -> &str {
        &self.kernel.signature().name
    }

    pub fn on_abort(&mut self, callback: fn(Abort)) {
        self.on_abort = Some(callback);
    }

    fn abort(&self, cause: Abort) {
        if let Some(callback) = self.on_abort {
            callback(cause);
        }
    }

    pub(super) fn begin(&self, this_use: managed::Use) -> Waiter {
        let _ = self.this_use.set(this_use);
        Arc::clone(&self.waiter)
    }

    fn uses_managed_memory(&self) -> bool {
        self.allocations().any(|allocation| allocation.sharing() == Some(Sharing::Managed))
    }

    /// Names memory that the kernel reaches by other ways than its arguments.
    pub fn also_uses(&mut self, allocated: &Arc<Allocated>) {
        if !self.memory.iter().any(|(known, _)| Arc::ptr_eq(known, allocated)) {
            self.memory.push((Arc::clone(allocated), allocated.allocation()));
        }
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        self.memory.iter().filter_map(|(_, allocation)| allocation.as_ref())
    }

    pub(super) fn host_memory(&self) -> Vec<HostUse> {
        let behind = |memory: &Arc<Allocation>| {
            Some(HostUse { bytes: memory.lent_bytes(0, memory.allocated.size)?, may_write: memory.is_writable() })
        };
        self.allocations().filter_map(behind).collect()
    }

    pub(super) fn perform(&self, call: &HostCall) -> Option<Vec<Touch>> {
        let name = self.kernel_name();
        let is_checked = device().settings.chooses_kernel(name);
        let object = |(allocated, allocation): &(Arc<Allocated>, Option<Arc<Allocation>>)| {
            allocation.as_ref().map_or_else(|| allocated.ghost(), |live| live.object())
        };
        let launch = Launch {
            kernel: self.kernel.clone(),
            geometry: self.geometry,
            arguments: self.arguments.clone(),
            objects: self.memory.iter().map(object).collect(),
            settings: device().launch_settings(name),
            needs_footprints: may_commands_overlap() || self.uses_managed_memory() || !self.host_memory().is_empty(),
            needs_writes: gridstep_debug::is_attached(),
        };
        let (groups, sampled_groups) = (self.geometry.groups(), launch.sampled_groups());
        send_message(Message::Launch { is_checked, groups, sampled_groups });
        if device().settings.sends_launches && is_checked {
            super::distinct::send(&launch, call);
        }
        let surroundings = Surroundings {
            kernel: name,
            call,
            launch: self,
            found: Mutex::default(),
            has_shown_progress: AtomicBool::new(false),
        };
        let outcome = gridstep_debug::run(&launch, &surroundings)
            .inspect_err(|error| notice(&format!("gridstep: cannot run `{name}`: {error}")));
        if outcome.is_err() {
            self.abort(Abort::Failure);
        }
        if surroundings.has_shown_progress.load(Ordering::Relaxed) {
            surroundings.progress(groups, groups);
        }
        let footprints = outcome.ok()?.footprints;
        Some(if is_checked { surroundings.touches(footprints) } else { Vec::new() })
    }
}

impl Surroundings<'_> {
    /// Puts each footprint down to the first of the launch's allocations that lies in its storage.
    fn touches(&self, footprints: Vec<Footprint>) -> Vec<Touch> {
        let (found, mut owners) = (lock(&self.found), BTreeMap::new());
        for allocation in self.launch.allocations().chain(found.values()) {
            owners.entry(Arc::as_ptr(&allocation.storage)).or_insert(allocation);
        }
        let touch = |footprint: Footprint| {
            let owner = owners.get(&Arc::as_ptr(&footprint.storage));
            Touch::of_kernel(&self.launch.kernel, owner.map(|owner| Arc::clone(&owner.allocated)), footprint)
        };
        footprints.into_iter().map(touch).collect()
    }

    fn note_finding(&self, finding: &Finding) {
        let abort = match finding.kind {
            Kind::Assertion if finding.message.contains("assert") => Abort::Assertion,
            Kind::Assertion => Abort::Trap,
            Kind::Hang => Abort::Hang,
            _ => return,
        };
        lock(&ABORTS).push((finding.id.clone(), abort));
        self.note_repeat(&finding.id);
    }

    fn note_repeat(&self, id: &Id) {
        let abort = lock(&ABORTS).iter().find(|(known, _)| known == id).map(|&(_, abort)| abort);
        if let Some(abort) = abort {
            self.launch.abort(abort);
        }
    }
}

impl Host for Surroundings<'_> {
    fn object_at(&self, address: u64) -> Option<Object> {
        let allocated = allocated_at(address)?;
        let Some(live) = allocated.allocation_in_turn() else { return Some(allocated.ghost()) };
        live.check_seal(self.call);
        if let Some(this_use) = self.launch.this_use.get() {
            managed::close(&live, this_use);
        }
        Some(lock(&self.found).entry(allocated.address).or_insert(live).object())
    }

    fn print(&self, text: &[u8]) {
        host::write_to_stdout(text);
    }

    fn progress(&self, done: u64, total: u64) {
        self.has_shown_progress.store(true, Ordering::Relaxed);
        send_message(Message::Progress { kernel: self.kernel.to_owned(), done, total });
    }

    fn group_is_slow(&self, time: Duration, place: Location) {
        let (kernel, seconds) = (self.kernel, time.as_secs());
        let group = if self.launch.kernel.signature().dialect == Dialect::Cuda { "block" } else { "group" };
        let place = if place.line.is_some() { format!("the loop at {place}") } else { "a loop".into() };
        notice(&format!(
            "gridstep: note: one {group} of `{kernel}` has run for {seconds} s, and is in {place}; \
             if that is endless, `--timeout` ends it"
        ));
    }

    fn let_others_run(&self, wait: Wait) -> Outside {
        *lock(&self.launch.waiter) = None;
        let uses_host_memory = wait.uses_host_memory || self.launch.uses_managed_memory();
        device().scheduler.let_others_run(Wait { uses_host_memory, ..wait })
    }

    fn debugger(&self) -> Debugger {
        gridstep_debug::debugger()
    }

    fn stops_at(&self, finding: &Finding) -> bool {
        self.note_finding(finding);
        sink::report_to_debugger(finding)
    }

    fn launch_call(&self) -> Vec<Location> {
        self.call.locations(Role::Launched)
    }

    fn report(&self, finding: Finding) {
        self.note_finding(&finding);
        sink::report(finding);
    }

    fn observe(&self, mut observation: Observation) {
        if let Observation::Profile(profile) = &mut observation {
            let limits = crate::traits();
            (profile.local_memory[1], profile.constant_memory[1]) = match self.launch.kernel.signature().dialect {
                Dialect::Cuda => (limits.cuda_shared_memory(), limits.cuda_constant_memory()),
                _ => (limits.local_memory, limits.constant_memory),
            };
        }
        send_message(Message::Observation(observation));
    }

    fn repeat(&self, id: Id, count: u64) {
        self.note_repeat(&id);
        send_message(Message::Repeat { id, count });
    }
}

impl gridstep_debug::Surroundings for Surroundings<'_> {
    fn waiting_caller(&self) -> Option<Caller> {
        *lock(&self.launch.waiter)
    }

    fn is_from_script(&self) -> bool {
        self.call.is_from_script()
    }
}
