//! Where each work-item is, and the memory that it sees.

use super::{Machine, Spot, Stage};
use crate::code::SlotPlace;
use crate::debug::{Call, Item, Mark};
use crate::exec::group::{Group, Seat};
use crate::exec::wave::{Frame, Split, Wave};
use crate::lanes::{self, LANES, Mask};
use crate::memory::{CHUNK, Origin, Storage, Window};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Unstarted,
    Running,
    Finished,
}

/// Each split, and whether it waits at a barrier.
fn splits(wave: &Wave) -> impl Iterator<Item = (&Split, bool)> {
    let moving = wave.ready.iter().chain(&wave.resting).map(|split| (split, false));
    moving.chain(wave.waiting.iter().chain(&wave.gathered).map(|split| (split, true)))
}

fn has_begun(split: &Split) -> bool {
    split.stack.len() > 1 || split.stack[0].block != 0
}

impl Stage {
    pub(super) fn home_of(&self, item: Item) -> Option<(&Group, &Wave)> {
        let group = &self.resident[self.find(item.position)?];
        if let Seat::Running(wave) = &group.waves[item.index as usize / LANES] { Some((group, wave)) } else { None }
    }

    pub(super) fn split_of(&self, item: Item) -> Option<&Split> {
        splits(self.home_of(item)?.1).map(|(split, _)| split).find(|split| split.mask & item.lane() != 0)
    }

    pub(super) fn progress(&self, item: Item) -> Progress {
        let seat = self.find(item.position).map(|group| &self.resident[group].waves[item.index as usize / LANES]);
        match (seat, self.split_of(item)) {
            (_, Some(split)) if has_begun(split) => Progress::Running,
            (_, Some(_)) | (Some(Seat::Unstarted), _) => Progress::Unstarted,
            _ if self.has_started(item.position) => Progress::Finished,
            _ => Progress::Unstarted,
        }
    }
}

impl Machine<'_> {
    pub fn progress(&self, item: Item) -> Progress {
        self.stage.progress(item)
    }

    /// The places in the schedule of the groups that are under way, and the stretches of those that have finished.
    pub fn groups(&self) -> (Vec<u64>, Vec<Range<u64>>) {
        let mut resident: Vec<u64> = self.stage.resident.iter().map(Group::position).collect();
        resident.sort_unstable();
        let (mut finished, mut start) = (Vec::new(), 0);
        for &position in resident.iter().filter(|&&position| position < self.stage.frontier) {
            finished.push(std::mem::replace(&mut start, position + 1)..position);
        }
        finished.push(start..self.stage.frontier);
        finished
            .extend(self.stage.early.iter().filter(|early| !resident.contains(early)).map(|&early| early..early + 1));
        finished.retain(|stretch| !stretch.is_empty());
        (resident, finished)
    }

    /// The point that a running work-item is at or has last passed.
    pub fn whereabouts(&self, item: Item) -> Option<Mark> {
        let frame = self.stage.split_of(item).filter(|split| has_begun(split))?.stack.last()?;
        Some(self.marks[frame.routine as usize][frame.block as usize])
    }

    fn slots_of(&self, frame: Frame) -> impl Iterator<Item = SlotPlace> {
        self.plan.code.frames.slots(frame.routine, frame.level)
    }

    /// The innermost comes first.
    pub fn calls(&self, item: Item) -> Vec<Call> {
        let frames = self.stage.split_of(item).into_iter().flat_map(|split| split.stack.iter().rev());
        let call = |(depth, &frame): (usize, &Frame)| Call {
            point: self.marks[frame.routine as usize][frame.block as usize].point + usize::from(depth != 0),
            slots: self.slots_of(frame).map(|slot| Window::Private.start() + slot.offset).collect(),
        };
        frames.enumerate().map(call).collect()
    }

    /// Those of each of its calls, the innermost first.
    pub fn slots(&self, item: Item) -> Vec<Vec<SlotPlace>> {
        let frames = self.stage.split_of(item).into_iter().flat_map(|split| split.stack.iter().rev());
        frames.map(|&frame| self.slots_of(frame).collect()).collect()
    }

    fn backing(&self, address: u64, size: u64) -> Option<(&Arc<Storage>, u64)> {
        let object = &self.worker.attempt.region_at(address)?.object;
        let distance = address - object.address;
        Some((object.storage.as_ref()?, object.offset + distance)).filter(|_| size <= object.size - distance)
    }

    /// Reads for the lanes of one wave.
    pub fn reader(&self, item: Item) -> Option<Reader<'_>> {
        let (group, wave) = self.stage.home_of(item)?;
        let frame = self.stage.split_of(item).and_then(|split| split.stack.last().copied());
        Some(Reader { machine: self, group, wave, frame })
    }

    /// Bytes, each with its undefined bits.
    pub fn read(&self, item: Item, addresses: Range<u64>) -> Option<Vec<(u8, u8)>> {
        let narrow = |(bits, undefined): (u64, u64)| (bits as u8, undefined as u8);
        let size = addresses.end.checked_sub(addresses.start)?;
        if let Some((storage, offset)) = self.backing(addresses.start, size) {
            return Some(
                (offset..offset + size).map(|at| narrow((storage.get(at, 1), storage.undefined(at, 1)))).collect(),
            );
        }
        if let Some(offset) =
            Window::Local.offset_of(addresses.start).filter(|offset| offset + size <= self.plan.local_size)
        {
            let local = &self.stage.resident[self.stage.find(item.position)?].state.local;
            return Some((offset..offset + size).map(|at| narrow(local.get(0, at, 1))).collect());
        }
        let reader = self.reader(item)?;
        addresses.map(|address| reader.get(lanes::first(item.lane()), address, 1).map(narrow)).collect()
    }

    pub fn spot(&self, item: Item, addresses: Range<u64>) -> Option<Spot> {
        if Window::Private.offset_of(addresses.start).is_some() {
            return Some(Spot::Private(item, addresses));
        }
        if Window::Local.offset_of(addresses.start).is_some() {
            return Some(Spot::Local(item.position, addresses));
        }
        let size = addresses.end.checked_sub(addresses.start)?;
        let (storage, offset) = self.backing(addresses.start, size)?;
        let start = storage.host_address(offset).addr() as u64;
        Some(Spot::Global(start..start + size))
    }

    /// Bytes that belong to nothing are left out.
    pub(super) fn write(&mut self, item: Item, start: u64, bytes: &[(u8, u8)]) {
        let (mut saved, lane) = (None, lanes::first(item.lane()));
        for (address, &(bits, undefined)) in (start..).zip(bytes) {
            let (bits, undefined) = (u64::from(bits), u64::from(undefined));
            let group = self.stage.find(item.position).map(|group| &mut self.stage.resident[group]);
            match (Window::Private.offset_of(address), Window::Local.offset_of(address), group) {
                (Some(offset), _, Some(group)) => {
                    if let Seat::Running(wave) = &mut group.waves[item.index as usize / LANES]
                        && offset < wave.state.private.size()
                    {
                        wave.state.private.set(lane, offset, 1, bits, undefined);
                        if undefined != 0 {
                            wave.state.private.set_origin(lane, offset, 1, Origin::HERE);
                        }
                    }
                }
                (_, Some(offset), Some(group)) if offset < self.plan.local_size => {
                    group.state.local.set(0, offset, 1, bits, undefined);
                }
                _ => self.write_global(address, (bits, undefined), &mut saved),
            }
        }
    }

    /// `saved` is the object and chunk that went into the undo log last.
    fn write_global(&mut self, address: u64, (bits, undefined): (u64, u64), saved: &mut Option<(u64, u64)>) {
        let region = self.worker.attempt.region_at(address);
        let Some(object) = region.map(|region| &region.object).filter(|object| object.holds(address)) else { return };
        let may_write = |storage: &&Arc<Storage>| object.writable || !storage.is_host_memory();
        let Some(storage) = object.storage.as_ref().filter(may_write) else { return };
        let offset = object.offset + (address - object.address);
        if saved.replace((object.address, offset / CHUNK)) != Some((object.address, offset / CHUNK)) {
            self.worker.undo.save(storage, offset / CHUNK);
        }
        storage.set(offset, 1, bits, undefined);
        self.worker.changes += 1;
    }

    /// For each split of a resident group: its wave's first item, its lanes, its point, and whether it waits there.
    pub fn places(&self, position: u64) -> impl Iterator<Item = (u32, Mask, usize, bool)> {
        let waves = self.stage.find(position).into_iter().flat_map(|group| self.stage.resident[group].running());
        waves.flat_map(move |wave| {
            splits(wave).filter(|(split, _)| has_begun(split)).filter_map(move |(split, is_waiting)| {
                let frame = split.stack.last()?;
                let point = self.marks[frame.routine as usize][frame.block as usize].point;
                Some((wave.state.first_item, split.mask, point, is_waiting))
            })
        })
    }
}

pub(crate) struct Reader<'a> {
    machine: &'a Machine<'a>,
    group: &'a Group,
    wave: &'a Wave,
    frame: Option<Frame>,
}

impl Reader<'_> {
    /// A number of 1, 2, 4 or 8 bytes, and its undefined bits.
    pub fn get(&self, lane: usize, address: u64, size: u32) -> Option<(u64, u64)> {
        if let Some(offset) = Window::Private.offset_of(address) {
            return self.wave.state.private.try_get(lane, offset, size);
        }
        if let Some(offset) = Window::Local.offset_of(address) {
            return self.group.state.local.try_get(0, offset, size);
        }
        let (storage, offset) = self.machine.backing(address, size.into())?;
        Some((storage.get(offset, size), storage.undefined(offset, size)))
    }

    /// In the innermost call.
    pub fn slot_address(&self, slot: gridstep_ir::Slot) -> Option<u64> {
        let frame = self.frame?;
        Some(Window::Private.start() + self.machine.plan.code.frames.slot(frame.routine, frame.level, slot).offset)
    }

    pub fn plan(&self) -> &crate::launch::Plan<'_> {
        self.machine.plan
    }

    pub fn group_id(&self) -> [u64; 3] {
        self.group.state.id
    }

    pub fn local_id(&self, lane: usize, axis: usize) -> u64 {
        self.machine.plan.shapes[self.group.state.shape].local_ids[self.wave.state.first_item as usize / LANES][axis]
            .lanes[lane]
    }
}
