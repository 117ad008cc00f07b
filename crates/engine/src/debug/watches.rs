//! Watchpoints.

use super::forward::Goal;
use super::{Debuggee, Halt, Item};
use crate::exec::{Touch, Visit};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Change,
    Read,
    Access,
}

#[derive(Clone)]
pub struct Watchpoint {
    pub addresses: Range<u64>,
    /// Whose private or local memory is meant.
    pub owner: Item,
    pub trigger: Trigger,
}

pub(super) struct Armed {
    /// In the list that was given.
    index: usize,
    watchpoint: Watchpoint,
    content: Option<Vec<(u8, u8)>>,
}

impl Debuggee<'_> {
    pub fn set_watchpoints(&mut self, watchpoints: &[Watchpoint]) {
        let arm = |(index, watchpoint): (usize, &Watchpoint)| {
            let spot = self.machine().spot(watchpoint.owner, watchpoint.addresses.clone())?;
            Some((spot, Armed { index, watchpoint: watchpoint.clone(), content: None }))
        };
        (self.timeline.machine.spots, self.watches) = watchpoints.iter().enumerate().filter_map(arm).unzip();
    }

    pub(super) fn without_watches<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let watches = (std::mem::take(&mut self.watches), std::mem::take(&mut self.timeline.machine.spots));
        let outcome = run(self);
        (self.watches, self.timeline.machine.spots) = watches;
        outcome
    }

    /// Reads the watched memory anew, after a jump in time or an edit.
    pub(super) fn refresh_watches(&mut self) {
        for armed in &mut self.watches {
            armed.content = self.timeline.machine.read(armed.watchpoint.owner, armed.watchpoint.addresses.clone());
        }
    }

    /// The first watchpoint that the last move set off, with each work-item that did.
    pub(super) fn set_off(&mut self) -> Option<(Halt, Vec<Item>)> {
        let (machine, mut first) = (&self.timeline.machine, None);
        for (spot, Armed { index, watchpoint, content }) in self.watches.iter_mut().enumerate() {
            let touches = machine.touches.iter().filter(|touch| touch.spot == spot);
            if touches.clone().next().is_none() {
                continue;
            }
            let new = machine.read(watchpoint.owner, watchpoint.addresses.clone());
            let old = std::mem::replace(content, new.clone());
            let counts = |touch: &&Touch| match watchpoint.trigger {
                Trigger::Change => touch.writes && old != new,
                Trigger::Read => !touch.writes,
                Trigger::Access => true,
            };
            let items: Vec<Item> = touches.filter(counts).map(|touch| touch.item).collect();
            if first.is_none() && !items.is_empty() {
                let is_known = |bytes: &Vec<(u8, u8)>| bytes.iter().any(|&(_, undefined)| undefined != u8::MAX);
                let bits =
                    |bytes: Option<Vec<_>>| Some(bytes.filter(is_known)?.into_iter().map(|(bits, _)| bits).collect());
                first = Some((Halt::Watch { index: *index, old: bits(old), new: bits(new) }, items));
            }
        }
        first
    }

    /// If several lanes made the last move, it is made again by the first that set a watchpoint off, so that each
    /// work-item's access is seen by itself. `solo` is the one that the run is for.
    #[inline]
    pub(super) fn stop_at_watch(&mut self, visit: Visit, solo: Option<Item>) -> Option<Halt> {
        if self.machine().touches.is_empty() {
            return None;
        }
        let (mut halt, items) = self.set_off()?;
        if !visit.lanes.is_power_of_two() && self.timeline.tick > self.timeline.start() {
            self.timeline.return_to(self.timeline.tick - 1);
            self.refresh_watches();
            self.timeline.set_solo(Some(items[0]));
            self.make_move(false);
            let Some((own, _)) = self.set_off() else {
                self.timeline.set_solo(solo);
                return None;
            };
            halt = own;
        }
        self.focus = items[0];
        let end = self.without_watches(|this| this.pursue(Goal::NextPoint, None));
        Some(if matches!(end, Halt::Arrived) { halt } else { end })
    }
}
