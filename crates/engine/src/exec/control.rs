//! Runs a wave's splits: steps, branches, calls and barriers.

use super::group::GroupState;
use super::wave::{self, Arrival, Frame, QUOTA, Stack, Wave};
use super::{Cursor, Worker};
use crate::code::{Block, Code, Exit, Rendezvous, Step};
use crate::fault::Detail;
use crate::lanes::{self, Mask, Operand, Registers};
use crate::program::LARGEST_PRIVATE_MEMORY;
use gridstep_ir::{Loc, Team};
use smallvec::SmallVec;

const DEEPEST_RECURSION: u32 = 1000;

/// The running split. `frame` is its innermost.
pub(super) struct Running {
    pub mask: Mask,
    pub callers: Stack,
    pub frame: Frame,
}

impl Running {
    #[inline(always)]
    pub fn stack_at(&self, block: u32) -> Stack {
        let mut stack = if self.callers.is_empty() { Stack::new() } else { Stack::from_slice(&self.callers) };
        stack.push(Frame { block, ..self.frame });
        stack
    }
}

/// Each target of a switch, with the lanes that go there. The lowest comes last.
fn switch_targets(regs: &Registers, value: Operand, cases: &[(u64, u32)], default: u32) -> SmallVec<[(u32, Mask); 4]> {
    let (mut targets, mut left) = (SmallVec::<[(u32, Mask); 4]>::new(), regs.mask);
    while left != 0 {
        let case = regs.get(value, lanes::first(left));
        let (taken, found) = (regs.lanes_equal_to(value, case), cases.binary_search_by_key(&case, |case| case.0));
        let target = found.map_or(default, |index| cases[index].1);
        match targets.iter_mut().find(|(known, _)| *known == target) {
            Some((_, mask)) => *mask |= taken,
            None => targets.push((target, taken)),
        }
        left &= !taken;
    }
    targets.sort_by_key(|&(target, _)| std::cmp::Reverse(target));
    targets
}

/// The level of recursion at which a routine would run if the split called it. It is an error past the limits.
fn level_of_call(code: &Code, split: &Running, routine: u32) -> Result<u32, u32> {
    let recurses = |routine: u32| code.routines[routine as usize].is_recursive;
    let frames = split.callers.iter().chain([&split.frame]);
    let level = if recurses(routine) { frames.filter(|frame| recurses(frame.routine)).count() as u32 } else { 0 };
    if level > DEEPEST_RECURSION || code.frames.size(level) > LARGEST_PRIVATE_MEMORY { Err(level) } else { Ok(level) }
}

impl Wave {
    /// Runs until every lane has ended, waits at a barrier, or has used up its turn.
    pub(super) fn run(&mut self, worker: &mut Worker, group: &mut GroupState) {
        let code = worker.attempt.plan.code;
        while !self.ready.is_empty() || self.settle_parties(worker, group) {
            let Some(split) = self.ready.pop() else { return };
            let (mask, mut callers) = self.restore(code, split);
            if let Some(frame) = callers.pop() {
                self.run_split(worker, group, Running { mask, callers, frame });
            }
        }
    }

    /// The block of the running call at which the lowest waiting split is met or passed.
    #[inline]
    fn horizon(&self, split: &Running) -> u32 {
        let lowest = self.ready.last().map(|lowest| &lowest.stack[..]);
        lowest.and_then(|stack| stack.strip_prefix(&split.callers[..])?.first()).map_or(u32::MAX, |frame| frame.block)
    }

    #[inline]
    pub(super) fn park(&mut self, code: &Code, split: &Running, mask: Mask, block: u32) {
        let parked = self.save(code, mask, split.stack_at(block));
        self.make_ready(code, parked);
    }

    #[inline(always)]
    pub(super) fn cursor<'a, 'w>(
        &'a mut self,
        worker: &'a mut Worker<'w>,
        group: &'a mut GroupState,
        split: &'a Running,
    ) -> Cursor<'a, 'w> {
        let plan = worker.attempt.plan;
        let regs = self.files.of(plan.code, split.frame);
        Cursor { plan, worker, group, wave: &mut self.state, regs, callers: &split.callers, frame: split.frame }
    }

    fn run_split(&mut self, worker: &mut Worker, group: &mut GroupState, mut split: Running) {
        let code = worker.attempt.plan.code;
        // Each turn of this loop follows a change of lanes or of call.
        loop {
            self.activate(code, split.frame, split.mask);
            let (horizon, blocks) = (self.horizon(&split), &code.routines[split.frame.routine as usize].blocks);
            let mut cursor = self.cursor(worker, group, &split);
            let next = cursor.run_blocks(blocks, horizon);
            split.frame = cursor.frame;
            let Some(target) = self.end_block(worker, group, &mut split, next) else { return };
            // A call that another split is in already is entered too, and the two then meet inside.
            if self.ready.last().is_some_and(|lowest| wave::compare(&lowest.stack, &split.stack_at(target)).is_le()) {
                return self.park(code, &split, split.mask, target);
            }
        }
    }

    /// Moves a split that has run its block's steps to the next block, which it gives, unless it ends or waits.
    /// `next` is that block, if the exit has been decided already.
    #[inline(always)]
    pub(super) fn end_block(
        &mut self,
        worker: &mut Worker,
        group: &mut GroupState,
        split: &mut Running,
        next: Option<u32>,
    ) -> Option<u32> {
        let code = worker.attempt.plan.code;
        let block = &code.routines[split.frame.routine as usize].blocks[split.frame.block as usize];
        if self.state.doomed != 0 {
            self.state.alive &= !self.state.doomed;
            split.mask &= !std::mem::take(&mut self.state.doomed);
            self.activate(code, split.frame, split.mask);
        }
        if split.mask == 0 {
            return None;
        }
        let target = next.or_else(|| self.leave_block(worker, group, split, block))?;
        let goes_back =
            next.is_some() || matches!(block.exit, Exit::Jump(_) | Exit::Branch { .. } | Exit::Switch { .. });
        if goes_back && target <= split.frame.block {
            if self.state.quota == 0 {
                let resting = self.save(code, split.mask, split.stack_at(target));
                // A poller's turns are of odd length, so that others see each value that it alternates between.
                self.state.quota = QUOTA + u32::from(group.has_polled);
                self.resting.push(resting);
                return None;
            }
            self.state.quota -= 1;
        }
        split.frame.block = target;
        Some(target)
    }

    /// Takes an exit at which lanes part, or change calls. Gives the block in which the split goes on, if it does.
    fn leave_block(
        &mut self,
        worker: &mut Worker,
        group: &mut GroupState,
        split: &mut Running,
        block: &Block,
    ) -> Option<u32> {
        let code = worker.attempt.plan.code;
        let regs = self.files.of(code, split.frame);
        match &block.exit {
            &Exit::Jump(target) => Some(target),
            &Exit::Branch { condition, targets } => {
                let taken = regs.head(condition).bits & split.mask;
                let mut ways = [(targets[0], taken), (targets[1], split.mask & !taken)];
                if targets[0] < targets[1] {
                    ways.reverse();
                }
                self.part_ways(code, split, &ways)
            }
            Exit::Switch { value, cases, default } => {
                let ways = switch_targets(regs, *value, cases, *default);
                self.part_ways(code, split, &ways)
            }
            Exit::Call { routine, args, .. } => match level_of_call(code, split, *routine) {
                Ok(level) => self.call(code, split, Frame { routine: *routine, level, block: 0 }, args),
                Err(level) => {
                    self.end_with(worker, group, split, block, Detail::DeepRecursion(level));
                    // All other work-items would probably take as long to get there.
                    worker.attempt.abandon();
                    None
                }
            },
            Exit::Return(values) => self.return_from_call(code, split, values),
            Exit::Barrier(rendezvous) if rendezvous.meeting.team != Team::Group => {
                self.gather(worker, group, split, (rendezvous, block.exit_loc))
            }
            Exit::Barrier(rendezvous) => {
                self.wait_at_barrier(code, split, rendezvous, block.exit_loc);
                None
            }
            Exit::Leave => {
                self.state.alive &= !split.mask;
                None
            }
            Exit::Trap => self.end_with(worker, group, split, block, Detail::Trap),
        }
    }

    /// Gives the callee's first block.
    #[inline]
    fn call(&mut self, code: &Code, split: &mut Running, callee: Frame, args: &[Operand]) -> Option<u32> {
        self.state.reserve_private(code.frames.size(callee.level));
        self.files.pass(code, (split.frame, args), (callee, &code.routines[callee.routine as usize].params));
        split.callers.push(std::mem::replace(&mut split.frame, callee));
        Some(callee.block)
    }

    /// Gives the block after the call, unless it is the kernel that returns.
    #[inline]
    fn return_from_call(&mut self, code: &Code, split: &mut Running, values: &[Operand]) -> Option<u32> {
        let Some(caller) = split.callers.pop() else {
            self.state.alive &= !split.mask;
            return None;
        };
        if let Exit::Call { results, .. } = &code.routines[caller.routine as usize].blocks[caller.block as usize].exit {
            self.files.pass(code, (split.frame, values), (caller, results));
        }
        split.frame = caller;
        Some(caller.block + 1)
    }

    /// Lanes with different tokens arrive separately, so that the group can tell that they have diverged.
    #[inline]
    fn wait_at_barrier(&mut self, code: &Code, split: &Running, rendezvous: &Rendezvous, loc: Loc) {
        let (&Rendezvous { meeting, ty, token, .. }, regs) = (rendezvous, self.files.of(code, split.frame));
        let mut left = split.mask;
        while left != 0 {
            let value = token.map_or(0, |token| regs.get(token, lanes::first(left)));
            let mask = token.map_or(left, |token| regs.lanes_equal_to(token, value));
            let trail = wave::trail(code, loc, &split.callers);
            self.arrivals.push(Arrival { mask, token: value, meeting, ty, trail });
            left &= !mask;
        }
        let waiting = self.save(code, split.mask, split.stack_at(split.frame.block + 1));
        self.waiting.push(waiting);
    }

    /// Parks all ways but the last that has lanes, which the split takes.
    #[inline]
    fn part_ways(&mut self, code: &Code, split: &mut Running, ways: &[(u32, Mask)]) -> Option<u32> {
        let mut ways = ways.iter().filter(|(_, mask)| *mask != 0);
        let &(target, mask) = ways.next_back()?;
        ways.for_each(|&(other, lanes)| self.park(code, split, lanes, other));
        split.mask = mask;
        Some(target)
    }

    fn end_with(
        &mut self,
        worker: &mut Worker,
        group: &mut GroupState,
        split: &Running,
        block: &Block,
        detail: Detail,
    ) -> Option<u32> {
        self.cursor(worker, group, split).fault(block.exit_loc, split.mask, detail);
        group.log.excuse_barriers();
        self.state.alive &= !split.mask;
        None
    }
}

impl Cursor<'_, '_> {
    #[inline(always)]
    pub(super) fn run_step(&mut self, step: &Step) {
        match step {
            Step::Compute(compute) => compute.run(self.regs),
            &Step::Copy { to, from } => self.regs.copy(to, from),
            &Step::Move { to, from } => self.regs.take(to, from),
            &Step::Check { check, to, from, ty, loc } => self.check(check, to, from, ty, loc),
            Step::Load(transfer) => self.load(transfer),
            Step::Store(transfer) => self.store(transfer),
            Step::Other(other) => self.act(other),
            Step::Watch(watching) => self.watch(watching),
        }
    }

    /// Runs blocks for as long as the lanes stay together and below the horizon. Gives the next block if the last
    /// one's exit is decided.
    #[inline]
    fn run_blocks(&mut self, blocks: &[Block], horizon: u32) -> Option<u32> {
        loop {
            let block = &blocks[self.frame.block as usize];
            for step in &block.steps {
                self.run_step(step);
            }
            let target = match block.exit {
                Exit::Jump(target) => target,
                Exit::Branch { condition, targets } => targets[1 - self.regs.uniform(condition)? as usize],
                _ => return None,
            };
            let goes_back = target <= self.frame.block;
            if target >= horizon || self.wave.doomed != 0 || (goes_back && self.wave.quota == 0) {
                return Some(target);
            }
            self.wave.quota -= u32::from(goes_back);
            self.frame.block = target;
        }
    }
}
