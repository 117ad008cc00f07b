//! Chooses a machine's next move.

use super::{Machine, Move, Progress, SplitIndex, Turn, Visit};
use crate::debug::Item;
use crate::exec::group::Seat;
use crate::exec::schedule::Lull;
use crate::exec::wave::Wave;
use crate::lanes::{LANES, Mask};

impl Machine<'_> {
    pub(super) fn prepare(&mut self) {
        self.stage.next = match self.stage.is_abandoned {
            true => Move::End,
            false => self.solo_move().unwrap_or_else(|| self.free_move()),
        };
    }

    /// The wave, started if need be, unless it has finished.
    fn seat(&mut self, group: usize, wave: usize) -> Option<&mut Wave> {
        let group = &mut self.stage.resident[group];
        if matches!(group.waves[wave], Seat::Unstarted) {
            group.waves[wave] = Seat::Running(group.take_wave(&mut self.worker, wave)?);
        }
        if let Seat::Running(running) = &mut group.waves[wave] { Some(running) } else { None }
    }

    fn block_move(&self, SplitIndex { group, wave, split }: SplitIndex, only: Mask) -> Option<Move> {
        let resident = &self.stage.resident[group];
        let Seat::Running(running) = &resident.waves[wave] else { return None };
        let ready = &running.ready[split];
        let (frame, callers) = ready.stack.split_last()?;
        // The whole wave runs a kernel's first block.
        let lanes = if callers.is_empty() && frame.block == 0 { ready.mask } else { ready.mask & only };
        let first = Item { position: resident.position(), index: running.state.first_item };
        let mark = self.marks[frame.routine as usize][frame.block as usize];
        Some(Move::Block(SplitIndex { group, wave, split }, Visit { first, lanes, mark, depth: callers.len() }))
    }

    /// None if the work-item must wait for others.
    fn solo_move(&mut self) -> Option<Move> {
        let (item, code) = (self.stage.solo?, self.plan.code);
        if self.stage.progress(item) == Progress::Finished {
            self.stage.solo = None;
            return None;
        }
        let (group, wave) = (self.stage.find(item.position)?, item.index as usize / LANES);
        let has_polled = self.stage.resident[group].state.has_polled;
        let running = self.seat(group, wave)?;
        if !has_polled && running.resting.iter().any(|split| split.mask & item.lane() != 0) {
            running.wake(code);
        }
        let split = running.ready.iter().position(|split| split.mask & item.lane() != 0)?;
        self.block_move(SplitIndex { group, wave, split }, item.lane())
    }

    /// Follows [`crate::exec::Group::take_turn`].
    fn free_move(&mut self) -> Move {
        loop {
            if self.stage.resident.is_empty() {
                self.admit(self.stage.frontier);
                (self.stage.turn, self.lull) = (Turn::of(0), Lull::default());
            }
            let Turn { group, visited } = self.stage.turn;
            let Some(resident) = self.stage.resident.get_mut(group) else {
                return if self.stage.resident.is_empty() { Move::End } else { Move::Rest };
            };
            let count = resident.waves.len();
            let Some(visited) = visited else {
                resident.state.has_polled = false;
                for seat in &mut resident.waves {
                    if let Seat::Running(wave) = seat {
                        wave.wake(self.plan.code);
                    }
                }
                self.stage.turn.visited = Some(0);
                if self.stage.solo.is_some()
                    && let Some(solo) = self.solo_move()
                {
                    return solo;
                }
                continue;
            };
            if visited < count {
                let wave = if self.plan.schedule.reverses_waves { count - 1 - visited } else { visited };
                let lowest = self.seat(group, wave).and_then(|running| running.ready.len().checked_sub(1));
                match lowest.and_then(|split| self.block_move(SplitIndex { group, wave, split }, Mask::MAX)) {
                    Some(next) => return next,
                    None => self.stage.turn.visited = Some(visited + 1),
                }
            } else if resident.running().any(|wave| !wave.ready.is_empty()) {
                self.stage.turn.visited = Some(0);
            } else if resident.running().any(|wave| !wave.resting.is_empty()) {
                self.stage.turn = Turn::of(group + 1);
            } else if resident.running().any(|wave| !wave.waiting.is_empty()) {
                return Move::Barrier(group);
            } else {
                return Move::Retire(group);
            }
        }
    }
}
