//! Calls a function as one work-item, on a copy of its state. What the call changes comes back as edits.

use super::{Event, Machine};
use crate::code::Code;
use crate::debug::{CallError, Item};
use crate::exec::wave::{Wave, WaveState};
use crate::exec::{Group, Worker};
use crate::lanes;
use crate::launch::{Attempt, Plan};
use crate::memory::{CHUNK, Scratch, Window};
use crate::program::Habits;
use gridstep_ir::{EntityRef, Func, Module, Slot};
use std::sync::Arc;
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Called {
    /// The content of the entry's first slot.
    pub result: Vec<u8>,
    pub edits: Vec<Event>,
    pub printed: Vec<u8>,
}

/// An edit for each word that differs.
fn differences<const COLUMNS: usize>(
    (old, new): (&Scratch<COLUMNS>, &Scratch<COLUMNS>),
    item: Item,
    (window, size): (Window, u64),
) -> impl Iterator<Item = Event> {
    let lane = lanes::first(item.lane());
    let changed = (0..size).step_by(4).filter(move |&offset| old.get(lane, offset, 4) != new.get(lane, offset, 4));
    changed.map(move |offset| {
        let bytes = (offset..offset + 4).map(|at| new.get(lane, at, 1));
        let bytes = bytes.map(|(bits, undefined)| (bits as u8, undefined as u8));
        Event::Edit(item, window.start() + offset, bytes.collect())
    })
}

/// An edit for each chunk that the worker has written, through each object that it is part of.
fn global_edits(worker: &Worker, item: Item) -> Vec<Event> {
    let mut edits = Vec::new();
    for (storage, chunk) in worker.undo.chunks() {
        let objects = worker.attempt.regions().map(|region| &region.object);
        for object in objects.filter(|object| object.storage.as_ref().is_some_and(|own| Arc::ptr_eq(own, storage))) {
            let span = (chunk * CHUNK).max(object.offset)..((chunk + 1) * CHUNK).min(object.offset + object.size);
            let bytes = span.clone().map(|at| (storage.get(at, 1) as u8, storage.undefined(at, 1) as u8));
            edits.push(Event::Edit(item, object.address + (span.start - object.offset), bytes.collect()));
        }
    }
    edits
}

/// A wave of this work-item alone, which sees the first `outer` bytes of the caller's private memory.
fn lone_wave(plan: &Plan, group: &Group, item: Item, caller: &WaveState, outer: u64) -> Wave {
    let mut wave = Wave::default();
    wave.start(plan, caller.first_item, plan.shapes[group.state.shape].size);
    (wave.state.private, wave.state.out_of_scope) = (caller.private.clone(), caller.out_of_scope.clone());
    wave.state.out_of_scope.truncate(outer as usize / 4);
    wave.state.reserve_private(plan.code.frames.size(0));
    wave.state.alive = item.lane();
    wave.ready.iter_mut().for_each(|split| split.mask = item.lane());
    wave
}

impl Machine<'_> {
    /// `entry` takes no arguments.
    pub fn call(&self, item: Item, module: &Module, entry: Func) -> Result<Called, CallError> {
        let (home, caller) = self.stage.home_of(item).ok_or(CallError::NoWorkItem)?;
        let frames = &self.stage.split_of(item).ok_or(CallError::NoWorkItem)?.stack;
        let level = frames.iter().map(|frame| frame.level).max().unwrap_or(0);
        let mut code = Code::new(module, entry);
        code.frames.place_behind(&self.plan.code.frames, level);
        let plan = Plan::new(self.plan.launch, module, &code).map_err(|error| CallError::Faulted(error.to_string()))?;
        let habits = Habits { updates_anything: true, ..Habits::default() };
        let attempt = Attempt::new(&plan, self.worker.attempt.host, &habits, false);
        let mut worker = Worker::new(&attempt);

        let mut group = worker.start_group(item.position);
        group.state.local = home.state.local.clone();
        group.state.local.reserve(plan.local_size);
        let outer = self.plan.code.frames.size(level);
        let mut wave = lone_wave(&plan, &group, item, &caller.state, outer);

        let started = Instant::now();
        while wave.state.alive != 0 && wave.waiting.is_empty() && started.elapsed() < TIME_LIMIT {
            wave.wake(&code);
            wave.run(&mut worker, &mut group.state);
        }
        let mut edits = global_edits(&worker, item);
        worker.undo.restore();
        if let Some(fault) = group.state.log.faults().0.iter().find(|fault| fault.detail.skips_work()) {
            let at = crate::explain::location(&module.debug, fault.trail[0]);
            return Err(CallError::Faulted(format!("{} at {at}", fault.key.kind)));
        }
        if wave.state.alive != 0 {
            return Err(if wave.waiting.is_empty() {
                CallError::TooLong(TIME_LIMIT.as_secs())
            } else {
                CallError::Barrier
            });
        }
        edits.extend(differences((&caller.state.private, &wave.state.private), item, (Window::Private, outer)));
        edits.extend(differences((&home.state.local, &group.state.local), item, (Window::Local, self.plan.local_size)));
        let slot = code.frames.slot(code.entry(), 0, Slot::new(0));
        let byte = |at| wave.state.private.get(lanes::first(item.lane()), at, 1).0 as u8;
        Ok(Called {
            result: (slot.offset..slot.offset + slot.size).map(byte).collect(),
            edits,
            printed: worker.printed,
        })
    }
}
