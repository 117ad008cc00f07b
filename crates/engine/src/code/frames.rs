//! Where slots lie in private memory.
//!
//! Each function has a fixed place, since a work-item is in it at most once unless it recurses. Recursive functions
//! have one for each level. So the address of a variable is the same in every lane.

use gridstep_ir::debug::Variable;
use gridstep_ir::{EntityRef, Function, Slot, SlotData};
use std::ops::Range;

/// Keeps the address just past one slot from being the start of the next.
const GAP: u64 = 4;
const LEVEL_ALIGN: u64 = 128;

#[derive(Clone, Copy)]
pub(crate) struct SlotPlace {
    pub offset: u64,
    pub size: u64,
    pub variable: Option<Variable>,
    pub is_zeroed: bool,
}

#[derive(Default)]
pub(crate) struct Frames {
    /// At the first level of recursion, by offset.
    slots: Vec<SlotPlace>,
    by_routine: Vec<Range<usize>>,
    /// The bytes of one level of all recursive functions, which lie after the others.
    recursive: Range<u64>,
}

impl SlotPlace {
    pub fn rows(&self) -> Range<usize> {
        (self.offset / 4) as usize..(self.offset + self.size).div_ceil(4) as usize
    }
}

impl Frames {
    /// Takes each routine's function, and whether it is recursive.
    pub fn new<'a>(functions: impl Iterator<Item = (&'a Function, bool)> + Clone) -> Self {
        let mut frames = Self { by_routine: functions.clone().map(|_| 0..0).collect(), ..Self::default() };
        for wanted in [false, true] {
            let (start, mut end) = (frames.recursive.end, frames.recursive.end);
            for (routine, (function, _)) in
                functions.clone().enumerate().filter(|(_, (_, recursive))| *recursive == wanted)
            {
                let first = frames.slots.len();
                for slot in function.slots.values() {
                    // Compilers align arrays generously, and programs that cast them to vectors rely on it.
                    let align = u64::from(slot.align).max(slot.size.clamp(4, 16).next_power_of_two());
                    let offset = end.next_multiple_of(align);
                    let &SlotData { size, variable, is_zeroed, .. } = slot;
                    frames.slots.push(SlotPlace { offset, size, variable, is_zeroed });
                    end = offset + slot.size.min(1 << 40) + GAP;
                }
                frames.by_routine[routine] = first..frames.slots.len();
            }
            frames.recursive = start..end.next_multiple_of(LEVEL_ALIGN);
        }
        frames
    }

    /// Moves everything behind the slots of other code that has got to this level, which stay reachable.
    pub fn place_behind(&mut self, outer: &Self, level: u32) {
        let once = outer.slots.iter().filter(|place| place.offset < outer.recursive.start).copied();
        let repeated = (0..=level).flat_map(|level| {
            let slots = outer.slots.iter().filter(|place| place.offset >= outer.recursive.start);
            slots.map(move |place| SlotPlace { offset: place.offset + outer.shift(level), ..*place })
        });
        let (mut slots, base) = (once.chain(repeated).collect::<Vec<_>>(), outer.size(level));
        self.by_routine.iter_mut().for_each(|range| *range = range.start + slots.len()..range.end + slots.len());
        slots.extend(self.slots.iter().map(|place| SlotPlace { offset: place.offset + base, ..*place }));
        (self.slots, self.recursive) = (slots, self.recursive.start + base..self.recursive.end + base);
    }

    /// The bytes that a work-item needs at this level of recursion.
    pub fn size(&self, level: u32) -> u64 {
        self.recursive.end + self.shift(level)
    }

    fn shift(&self, level: u32) -> u64 {
        u64::from(level) * (self.recursive.end - self.recursive.start)
    }

    pub fn slots(&self, routine: u32, level: u32) -> impl Iterator<Item = SlotPlace> {
        let slots = self.slots[self.by_routine[routine as usize].clone()].iter();
        slots.map(move |place| SlotPlace { offset: place.offset + self.shift(level), ..*place })
    }

    #[inline]
    pub fn slot(&self, routine: u32, level: u32, slot: Slot) -> SlotPlace {
        let place = self.slots[self.by_routine[routine as usize].start + slot.index()];
        SlotPlace { offset: place.offset + self.shift(level), ..place }
    }

    /// The slot that holds this offset, or ends at it.
    #[inline]
    pub fn find(&self, offset: u64) -> Option<SlotPlace> {
        let levels = || (offset - self.recursive.start).checked_div(self.recursive.end - self.recursive.start);
        let shift = if offset < self.recursive.end { 0 } else { self.shift(levels()? as u32) };
        let place = self.slots[..self.slots.partition_point(|place| place.offset + shift <= offset)].last()?;
        (offset - shift - place.offset <= place.size).then_some(SlotPlace { offset: place.offset + shift, ..*place })
    }
}
