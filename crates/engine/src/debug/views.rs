//! What a debugger shows of a launch that has stopped.

use super::{Call, Changes, Debuggee, Item};
use crate::exec::Progress;
use crate::lanes;
use crate::launch::LocalOwner;
use crate::memory::{Object, Storage, Window};
use gridstep_ir::Global;
use gridstep_ir::debug::Variable;
use std::ops::Range;
use std::sync::Arc;

/// Memory that the work-item in focus can reach, under its name in the source if it has one.
pub struct Area {
    pub name: Option<String>,
    pub addresses: Range<u64>,
    /// With the offset at which the area starts. None if it has been released.
    pub backing: Option<(Arc<Storage>, u64)>,
    /// Whether the backing is a copy, of private or local memory.
    pub is_copy: bool,
    /// Whether the host's own view of it lies at these addresses.
    pub is_shared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Finished,
    /// With the point, and whether it waits at a barrier there.
    Running(usize, bool),
    Unstarted,
}

/// How far every work-item has got.
pub struct Census {
    /// Places in the schedule.
    pub finished_groups: Vec<Range<u64>>,
    /// Each with its place in the schedule, and its work-items in order.
    pub running_groups: Vec<(u64, Vec<Standing>)>,
}

impl Debuggee<'_> {
    /// None if the launch has no such global id.
    pub fn item_with(&self, id: [u64; 3]) -> Option<Item> {
        let plan = self.machine().plan;
        let (group, index) = plan.launch.geometry.locate(id)?;
        Some(Item { position: plan.schedule.position_of(group), index })
    }

    /// Of the group at this place in the schedule.
    pub fn group_id(&self, position: u64) -> [u64; 3] {
        self.machine().plan.schedule.group_id(position)
    }

    /// Its global, local and group id.
    pub fn ids(&self, item: Item) -> [[u64; 3]; 3] {
        let (geometry, group) = (&self.machine().plan.launch.geometry, self.group_id(item.position));
        [geometry.global_id(group, item.index), geometry.local_id(item.index), group]
    }

    /// Those of the work-item in focus, the innermost first.
    pub fn calls(&self) -> Vec<Call> {
        self.machine().calls(self.focus)
    }

    pub fn read(&self, addresses: Range<u64>) -> Option<Vec<u8>> {
        Some(self.machine().read(self.focus, addresses)?.into_iter().map(|(bits, _)| bits).collect())
    }

    /// 0 for a variable in local memory that this kernel does not use.
    pub fn address_of(&self, global: Global) -> u64 {
        let plan = self.machine().plan;
        plan.launch.kernel.program.address_of(global).unwrap_or(plan.global_addresses[global])
    }

    pub fn take_changes(&mut self) -> Changes {
        self.timeline.take_changes()
    }

    pub fn areas(&self) -> Vec<Area> {
        let (machine, module) = (self.machine(), &self.points.module);
        let (plan, program) = (machine.plan, &machine.plan.launch.kernel.program);
        let name = |variable: Option<Variable>| Some(module.debug.variables[variable?].name.clone());
        let parameter = |index: usize| plan.launch.kernel.signature().parameters[index].name.clone();
        let copy = |name: Option<String>, start: u64, size: u64| {
            let (addresses, storage) = (start..start + size, Storage::new(size).ok()?);
            for (offset, (bits, undefined)) in (0..).zip(machine.read(self.focus, addresses.clone())?) {
                storage.set(offset, 1, bits.into(), undefined.into());
            }
            Some(Area { name, addresses, backing: Some((Arc::new(storage), 0)), is_copy: true, is_shared: false })
        };
        let slots = machine.slots(self.focus).into_iter().flatten();
        let private =
            slots.filter_map(|slot| copy(name(slot.variable), Window::Private.start() + slot.offset, slot.size));
        let local = plan.locals.iter().filter_map(|local| {
            let name = match local.owner {
                LocalOwner::Variable(global) => name(module.globals[global].variable),
                LocalOwner::Parameter(index) => Some(parameter(index)),
            };
            copy(name, Window::Local.start() + local.offset, local.size)
        });
        let mut objects: Vec<&Object> =
            plan.objects().chain(machine.worker.attempt.regions().map(|region| &region.object)).collect();
        objects.sort_by_key(|object| object.address);
        objects.dedup_by_key(|object| object.address);
        let global = objects.into_iter().map(|object| {
            let variable =
                module.globals.iter().find(|&(global, _)| program.address_of(global) == Some(object.address));
            Area {
                name: plan.parameter_at(object.address).map(parameter).or_else(|| name(variable?.1.variable)),
                addresses: object.address..object.address + object.size,
                backing: object.storage.clone().map(|storage| (storage, object.offset)),
                is_copy: false,
                is_shared: object.is_shared,
            }
        });
        private.chain(local).chain(global).collect()
    }

    pub fn census(&self) -> Census {
        let (machine, size) = (self.machine(), self.machine().plan.launch.geometry.group_size() as u32);
        let (running, finished_groups) = machine.groups();
        let standings = |position: u64| {
            let outside = |index| match machine.progress(Item { position, index }) {
                Progress::Finished => Standing::Finished,
                _ => Standing::Unstarted,
            };
            let mut standings: Vec<Standing> = (0..size).map(outside).collect();
            for (first, lanes, point, is_waiting) in machine.places(position) {
                lanes::each(lanes)
                    .for_each(|lane| standings[first as usize + lane] = Standing::Running(point, is_waiting));
            }
            (position, standings)
        };
        Census { finished_groups, running_groups: running.into_iter().map(standings).collect() }
    }
}
