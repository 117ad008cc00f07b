//! A wave's state, and its splits while they are set aside.

use super::collectives::Offer;
use super::meetings::Party;
use crate::code::{Code, Site};
use crate::fault::Trail;
use crate::lanes::{self, Head, LANES, Mask, Operand, Reg, Registers};
use crate::launch::Plan;
use crate::memory::Scratch;
use gridstep_ir::{Loc, Meeting, Type};
use smallvec::SmallVec;
use std::cmp::Ordering;

/// The times that a wave may loop back before others get a turn. With the last iteration that makes a power of two,
/// so a counter that wraps around has the same value again after few turns.
pub(super) const QUOTA: u32 = (1 << 14) - 1;

/// One call. In a caller, the block is the one that ends with the call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub routine: u32,
    /// Of recursion.
    pub level: u32,
    pub block: u32,
}

pub(super) type Stack = SmallVec<[Frame; 4]>;

/// Lanes that are at the same place.
#[derive(Clone)]
pub(super) struct Split {
    pub mask: Mask,
    /// The innermost comes last.
    pub stack: Stack,
    /// Those of the live registers of each frame in turn. None if the split was the whole wave, and left them in place.
    pub heads: Option<Vec<Head>>,
}

/// Lanes that have come to a barrier with the same token.
#[derive(Clone)]
pub(super) struct Arrival {
    pub mask: Mask,
    pub token: u64,
    pub meeting: Meeting,
    pub ty: Type,
    pub trail: Trail,
}

#[derive(Clone, Default)]
pub(super) struct Wave {
    pub state: WaveState,
    pub files: Files,
    /// The lowest comes last.
    pub ready: Vec<Split>,
    /// Those that have used up their turn.
    pub resting: Vec<Split>,
    /// Those at a barrier.
    pub waiting: Vec<Split>,
    pub arrivals: Vec<Arrival>,
    /// Those that wait for lanes of their own sub-group.
    pub gathered: Vec<Split>,
    pub parties: Vec<Party>,
    spare_heads: Vec<Vec<Head>>,
}

/// The part of a wave that steps use.
#[derive(Clone, Default)]
pub(super) struct WaveState {
    /// The index of lane 0 in its group.
    pub first_item: u32,
    pub existing: Mask,
    pub alive: Mask,
    /// Lanes whose whole sub-group has met since the wave last touched shared memory.
    pub in_step: Mask,
    /// For each lane, once there has been a collective.
    pub offers: Vec<Offer>,
    pub clock: u64,
    /// Lanes that are to end at the end of their block.
    pub doomed: Mask,
    pub private: Scratch<LANES>,
    /// For the first row of each slot, the lanes in which its scope has ended.
    pub out_of_scope: Vec<Mask>,
    pub quota: u32,
    pub skipped_accesses: u32,
    /// What recent polls saw, by site, and how many in a row saw nothing new.
    pub polls: [u64; 4],
    pub idle_polls: u32,
    /// The last read of global memory, and the start of its object.
    pub last_read: Option<(Site, u64)>,
}

/// The registers of each routine at each level of recursion.
#[derive(Clone, Default)]
pub(super) struct Files(Vec<Option<Box<Registers>>>);

impl Files {
    fn index(code: &Code, frame: Frame) -> usize {
        frame.level as usize * code.routines.len() + frame.routine as usize
    }

    #[inline]
    pub fn of(&mut self, code: &Code, frame: Frame) -> &mut Registers {
        let index = Self::index(code, frame);
        if index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        self.0[index]
            .get_or_insert_with(|| Box::new(Registers::new(code.routines[frame.routine as usize].initial.clone())))
    }

    /// Copies values from the registers of one call to those of another, which the same lanes go on in.
    pub fn pass(&mut self, code: &Code, (from, values): (Frame, &[Operand]), (to, places): (Frame, &[Operand])) {
        self.of(code, to);
        if let Ok([Some(from), Some(to)]) = self.0.get_disjoint_mut([from, to].map(|frame| Self::index(code, frame))) {
            places.iter().zip(values).for_each(|(&place, &value)| to.import(place, from, value));
        }
    }
}

/// The frames of a stack, each with the registers that it will need.
pub(super) fn live_frames<'a>(code: &'a Code, stack: &'a [Frame]) -> impl Iterator<Item = (Frame, &'a [Operand])> {
    stack.iter().enumerate().map(move |(depth, &frame)| {
        let block = frame.block as usize + usize::from(depth + 1 < stack.len());
        (frame, &code.routines[frame.routine as usize].blocks[block].live[..])
    })
}

pub(super) fn trail(code: &Code, loc: Loc, callers: &[Frame]) -> Trail {
    let calls =
        callers.iter().rev().map(|frame| code.routines[frame.routine as usize].blocks[frame.block as usize].exit_loc);
    [loc].into_iter().chain(calls).collect()
}

/// A split in a call lies after one that has yet to make that call, and before one that has returned from it.
#[inline]
pub(super) fn compare(a: &[Frame], b: &[Frame]) -> Ordering {
    a.iter().map(|frame| frame.block).cmp(b.iter().map(|frame| frame.block))
}

impl WaveState {
    pub fn reserve_private(&mut self, size: u64) {
        self.private.reserve(size);
        self.out_of_scope.resize(self.out_of_scope.len().max(size.div_ceil(4) as usize + 1), 0);
    }
}

impl Wave {
    /// Puts all lanes at the start of the kernel.
    pub fn start(&mut self, plan: &Plan, first_item: u32, group_size: u32) {
        let count = ((group_size - first_item) as usize).min(LANES);
        let state = &mut self.state;
        (state.first_item, state.alive, state.doomed, state.quota) = (first_item, lanes::span(0, count), 0, QUOTA);
        (state.skipped_accesses, state.polls, state.idle_polls, state.last_read) = (0, [0; 4], 0, None);
        (state.existing, state.in_step, state.clock) = (state.alive, 0, 0);
        state.reserve_private(plan.code.frames.size(0));
        state.private.forget_pointers();
        let frame = Frame { routine: plan.code.entry(), level: 0, block: 0 };
        let regs = self.files.of(plan.code, frame);
        for (&param, &value) in plan.code.routines[frame.routine as usize].params.iter().zip(&plan.values) {
            regs.set_uniform(param, value);
        }
        self.ready.push(Split { mask: state.alive, stack: Stack::from_slice(&[frame]), heads: None });
    }

    /// Readies a call's registers for these lanes.
    #[inline]
    pub fn activate(&mut self, code: &Code, frame: Frame, mask: Mask) {
        let regs = self.files.of(code, frame);
        regs.mask = mask;
        regs.first_shared =
            if mask == self.state.alive { Reg::MAX } else { code.routines[frame.routine as usize].first_shared };
    }

    /// Sets aside lanes of the running split.
    #[inline]
    pub fn save(&mut self, code: &Code, mask: Mask, stack: Stack) -> Split {
        if mask == self.state.alive { Split { mask, stack, heads: None } } else { self.save_apart(code, mask, stack) }
    }

    /// The same, for lanes that may go on separately even if they are the whole wave.
    #[inline]
    pub fn save_apart(&mut self, code: &Code, mask: Mask, stack: Stack) -> Split {
        let mut heads = self.spare_heads.pop().unwrap_or_default();
        for (frame, live) in live_frames(code, &stack) {
            let regs = self.files.of(code, frame);
            heads.extend(live.iter().map(|&operand| regs.head(operand)));
        }
        Split { mask, stack, heads: Some(heads) }
    }

    /// Makes a split the running one, and gives its lanes and stack.
    #[inline]
    pub fn restore(&mut self, code: &Code, split: Split) -> (Mask, Stack) {
        if let Some(mut heads) = split.heads {
            let mut saved = heads.drain(..);
            for (frame, live) in live_frames(code, &split.stack) {
                let regs = self.files.of(code, frame);
                live.iter().zip(&mut saved).for_each(|(operand, head)| regs.heads[operand.reg as usize] = head);
            }
            drop(saved);
            self.spare_heads.push(heads);
        }
        (split.mask, split.stack)
    }

    /// Queues a split, joining it with one that is at the same place.
    #[inline]
    pub fn make_ready(&mut self, code: &Code, split: Split) {
        let place = self.ready.partition_point(|other| compare(&other.stack, &split.stack).is_gt());
        let Some(other) = self.ready.get_mut(place).filter(|other| other.stack == split.stack) else {
            return self.ready.insert(place, split);
        };
        if let (Some(heads), Some(mut more)) = (&mut other.heads, split.heads) {
            let mut pairs = heads.iter_mut().zip(more.drain(..));
            for (frame, live) in live_frames(code, &split.stack) {
                let regs = self.files.of(code, frame);
                for (&operand, (head, added)) in live.iter().zip(&mut pairs) {
                    *head = regs.merge(operand, (*head, other.mask), (added, split.mask));
                }
            }
            drop(pairs);
            self.spare_heads.push(more);
        }
        other.mask |= split.mask;
    }

    pub fn wake(&mut self, code: &Code) {
        while let Some(split) = self.resting.pop() {
            self.make_ready(code, split);
        }
    }

    pub fn pass_barrier(&mut self, code: &Code) {
        self.arrivals.clear();
        while let Some(split) = self.waiting.pop() {
            self.make_ready(code, split);
        }
    }
}
