//! Makes the work-item in focus readable for gdb and the script.

use super::Session;
use crate::control;
use crate::protocol::{Area, Shadow, View};
use crate::x86::abi::Results;
use crate::x86::{Caller, PAST_BREAKPOINT, Record, Registers};
use gridstep_engine::debug::Call;
use gridstep_ir::{Dialect, EntityRef};

/// The calls of a work-item. The innermost record never moves, since the stack of a thread in a slot points to it.
#[derive(Default)]
pub(super) struct Frames {
    present: Stack,
    /// As they were when gdb began to step, which is how it recognises the thread that it waits for.
    stepped_from: Stack,
}

#[derive(Default)]
struct Stack {
    innermost: Box<Record>,
    callers: Vec<Record>,
    calls: Vec<Call>,
}

impl Frames {
    pub fn innermost(&self) -> &Record {
        &self.present.innermost
    }

    pub fn stepped_from(&self) -> &Record {
        &self.stepped_from.innermost
    }

    pub fn keep_for_step(&mut self) {
        std::mem::swap(&mut self.present, &mut self.stepped_from);
    }

    /// Takes the address of each point's slot.
    fn set(&mut self, calls: Vec<Call>, slots: &[u64], mut caller: Registers) {
        let stack = &mut self.present;
        (stack.callers, stack.calls) = (vec![Record::default(); calls.len().saturating_sub(1)], calls);
        let records = stack.callers.iter_mut().chain([&mut *stack.innermost]);
        for (depth, (record, call)) in records.zip(stack.calls.iter().rev()).enumerate() {
            record.place(depth, caller, &call.slots);
            caller = record.as_caller(slots[call.point]);
        }
    }
}

impl Session<'_, '_> {
    /// The host's frame, if gdb is to unwind into it.
    pub(super) fn linked_caller(&self) -> Option<Caller> {
        self.host.waiting_caller().filter(|_| !self.host.is_from_script())
    }

    /// Gives the slot that the work-item is at.
    pub(super) fn publish(&mut self) -> u64 {
        let (calls, caller) = (self.debuggee.calls(), self.linked_caller());
        let (slot, depth) =
            (self.stand_in.slots[calls.first().map_or(0, |call| call.point)], calls.len().saturating_sub(1));
        self.frames.set(calls, &self.stand_in.slots, Record::root(caller));
        self.mirror.update(self.debuggee.areas(), &self.debuggee.take_changes());
        for global in self.points.module.globals.keys() {
            self.stand_in.set_address(global, self.debuggee.address_of(global));
        }
        let describe = |area: &gridstep_engine::debug::Area| Area {
            name: area.name.clone(),
            start: area.addresses.start,
            size: area.addresses.end - area.addresses.start,
            is_global: !area.is_copy,
            shadow: area.backing.as_ref().map(|(storage, offset)| Shadow::of(storage, *offset)),
        };
        let ([global, local, group], geometry) = (self.debuggee.ids(self.debuggee.focus()), &self.launch.geometry);
        let warp_size = self.launch.kernel.sub_group_size(self.launch.settings.sub_group_size);
        self.stand_in.set_ids(self.points, [local, group, geometry.local, geometry.group_counts()], warp_size);
        let queries = [
            ("global_id", global),
            ("local_id", local),
            ("group_id", group),
            ("global_size", geometry.global),
            ("local_size", geometry.extent_of(group)),
            ("enqueued_local_size", geometry.local),
            ("num_groups", geometry.group_counts()),
            ("global_offset", geometry.offset),
        ];
        control::publish(Some(&View {
            launch: self.number,
            thread: rustix::thread::gettid().as_raw_pid() as u32,
            kernel: &self.launch.kernel.signature().name,
            is_cuda: self.points.module.dialect() == Dialect::Cuda,
            is_sycl: self.points.module.is_sycl(),
            dimensions: geometry.dimensions,
            queries: queries.into(),
            pc: slot + PAST_BREAKPOINT,
            depth,
            areas: self.mirror.areas.iter().map(describe).collect(),
            launched: if caller.is_some() { Vec::new() } else { self.host.launch_call() },
        }));
        slot
    }

    /// What `finish` is to find in the registers, if a call has just returned.
    pub(super) fn result(&self) -> Results {
        let result = || {
            let (call, debug) = (self.frames.present.calls.first()?, &self.points.module.debug);
            let (slot, ty) = self.points.all[call.point].result?;
            let address = call.slots[slot.index()];
            Some(Results::of(debug, ty, &self.debuggee.read(address..address + debug.size_of(ty)?)?, address))
        };
        result().unwrap_or_default()
    }
}
