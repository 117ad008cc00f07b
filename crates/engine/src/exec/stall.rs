//! Notices that a group's state repeats, and says where it is stuck.

use super::group::Group;
use super::wave::{self, Frame, Wave};
use super::{Cursor, Worker};
use crate::code::{Code, Site};
use crate::fault::{Detail, Fault, Hang, Key, Tie, Trail, line_of};
use crate::lanes;
use crate::launch::Plan;
use gridstep_ir::Loc;
use gridstep_report::Kind;
use std::hash::{Hash, Hasher};
use xxhash_rust::xxh3::Xxh3;

/// Polls in a row that see nothing new, after which a split gives way.
const MOST_IDLE_POLLS: u32 = 8;

/// Brent's search for a cycle in the states that a group has at the ends of its turns.
#[derive(Clone, Default)]
pub(super) struct Orbit {
    anchor: Option<Mark>,
    turns: u64,
    /// The last time that the state came back to the anchor, if it has since the anchor was set.
    circle: Option<(Mark, Mark)>,
}

#[derive(Clone, Copy)]
struct Mark {
    state: u64,
    changes: u64,
    reads: u64,
}

impl Orbit {
    pub fn has_circled(&self) -> bool {
        self.circle.is_some()
    }

    /// Whether it circled while global memory stood still, as that has since.
    pub fn is_asleep(&self, changes: u64) -> bool {
        self.circle.is_some_and(|(start, _)| start.changes == changes)
    }

    /// Whether it circled without a look at global memory, so that nothing can get it out.
    pub fn is_closed_off(&self) -> bool {
        self.circle.is_some_and(|(start, end)| start.reads == end.reads)
    }

    pub fn look_again(&mut self) {
        self.circle = None;
    }

    fn follow(&mut self, mark: Mark) {
        self.turns += 1;
        match self.anchor {
            Some(anchor) if anchor.state == mark.state => {
                (self.anchor, self.circle) = (Some(mark), Some((anchor, mark)))
            }
            _ if self.turns.is_power_of_two() => (self.anchor, self.circle) = (Some(mark), None),
            // After a change, the old circle proves nothing.
            _ => self.circle = self.circle.filter(|(_, end)| end.changes == mark.changes),
        }
    }
}

impl Group {
    pub(super) fn follow_orbit(&mut self, worker: &Worker) {
        let (code, mut hasher) = (worker.attempt.plan.code, Xxh3::new());
        // Lanes that circle in a sealed loop never end, whatever the others do and whatever they read.
        if self.running_mut().fold(false, |any, wave| any | wave.hash_sealed_loops(code, &mut hasher)) {
            return self.orbit.follow(Mark { state: hasher.finish(), changes: worker.changes, reads: 0 });
        }
        self.running_mut().for_each(|wave| wave.hash_state(code, &mut hasher));
        hasher.write(bytemuck::cast_slice(&self.state.local.data));
        self.orbit.follow(Mark { state: hasher.finish(), changes: worker.changes, reads: self.state.reads });
    }

    /// Where some of its work-items used up their turn.
    pub fn loop_trail(&self, plan: &Plan) -> Option<Trail> {
        let (frame, callers) = self.running().find_map(|wave| wave.resting.first())?.stack.split_last()?;
        Some(wave::trail(plan.code, loop_position(plan, *frame), callers))
    }

    pub(super) fn report_hang(&mut self, plan: &Plan, hang: Hang) {
        let polls = matches!(hang, Hang::Stalled { polled: Some(_), .. });
        let stuck = self.running().flat_map(|wave| wave.resting.iter().map(move |split| (wave, split)));
        let stuck = stuck.filter_map(|(wave, split)| {
            let (frame, callers) = split.stack.split_last()?;
            let read = wave.state.last_read.filter(|_| polls).map(|(site, _)| plan.code.tables.loc_of(site));
            let loc = read.unwrap_or_else(|| loop_position(plan, *frame));
            Some(((wave.state.first_item, split.mask), wave::trail(plan.code, loc, callers)))
        });
        for (lanes, trail) in stuck.collect::<Vec<_>>() {
            self.state.log.add(plan, self.state.position, lanes, trail, Detail::Hang(hang));
        }
    }
}

/// The line of the loop that starts with the frame's block.
fn loop_position(plan: &Plan, frame: Frame) -> Loc {
    let blocks = &plan.code.routines[frame.routine as usize].blocks[frame.block as usize..];
    blocks.iter().map(|block| block.exit_loc).find(|&loc| plan.module.debug.position(loc).line != 0).unwrap_or_default()
}

/// For a launch that runs out of time although its groups keep finishing.
pub(super) fn between_groups(plan: &Plan, hang: Hang) -> Fault {
    let loc = loop_position(plan, Frame { routine: plan.code.entry(), level: 0, block: 0 });
    let key = Key { kind: Kind::Hang, line: line_of(&plan.module.debug, loc), tie: Tie::None };
    Fault { key, detail: Detail::Hang(hang), group: 0, item: 0, trail: Trail::from_slice(&[loc]), count: 1 }
}

impl Wave {
    /// Hashes the splits that rest in the kernel's own sealed loops, and tells whether there are any.
    fn hash_sealed_loops(&mut self, code: &Code, hasher: &mut Xxh3) -> bool {
        let mut has_any = false;
        for split in &self.resting {
            // A caller could come back to the loop with the same values, and yet be getting somewhere.
            let &[frame] = &split.stack[..] else { continue };
            let block = &code.routines[frame.routine as usize].blocks[frame.block as usize];
            let Some(sealed) = &block.sealed else { continue };
            has_any = true;
            (self.state.first_item, split.mask, frame).hash(hasher);
            let (mut saved, regs) = (split.heads.iter().flatten(), self.files.of(code, frame));
            for &operand in &block.live {
                let head = saved.next().copied().unwrap_or_else(|| regs.head(operand));
                if sealed.binary_search(&operand.reg).is_ok() {
                    lanes::each(split.mask).for_each(|lane| hasher.write_u64(regs.get_as(head, operand, lane)));
                }
            }
        }
        has_any
    }

    /// Hashes all that bears on where the lanes go next.
    fn hash_state(&mut self, code: &Code, hasher: &mut Xxh3) {
        hasher.write(bytemuck::cast_slice(&self.state.private.data));
        hasher.write_u64(self.state.clock);
        for split in self.resting.iter().chain(&self.waiting).chain(&self.gathered) {
            (split.mask, &split.stack[..]).hash(hasher);
            let (mut saved, mut is_in_loop) = (split.heads.iter().flatten(), false);
            for (frame, live) in wave::live_frames(code, &split.stack) {
                let steering = code.routines[frame.routine as usize].blocks[frame.block as usize].steering.as_deref();
                let regs = self.files.of(code, frame);
                for &operand in live {
                    let head = saved.next().copied().unwrap_or_else(|| regs.head(operand));
                    if is_in_loop || steering.is_none_or(|steering| steering.binary_search(&operand.reg).is_ok()) {
                        lanes::each(split.mask).for_each(|lane| hasher.write_u64(regs.get_as(head, operand, lane)));
                    }
                }
                is_in_loop |= steering.is_some();
            }
        }
    }
}

impl Cursor<'_, '_> {
    /// Notes what an atomic or volatile read saw. A split that keeps seeing the same is spinning, and gives way.
    pub(super) fn note_poll(&mut self, site: Site, address: u64, value: u64) {
        let seen = address.rotate_left(32) ^ value ^ self.regs.mask.rotate_left(17);
        let is_idle = std::mem::replace(&mut self.wave.polls[site as usize % 4], seen) == seen;
        self.wave.idle_polls = if is_idle { self.wave.idle_polls + 1 } else { 0 };
        self.group.has_polled = true;
        if self.wave.idle_polls >= MOST_IDLE_POLLS {
            (self.wave.idle_polls, self.wave.quota) = (0, 0);
        }
    }
}
