//! `info cuda threads` and `info cuda blocks`: stretches that are alike, in the order of their ids.

use super::Session;
use super::boxes::{id_at, index_of};
use crate::protocol::Id;
use crate::table::table;
use gridstep_engine::debug::Standing;

/// By its block's index and its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    block: u64,
    index: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    first: Thread,
    last: Thread,
    place: String,
}

fn triple(index: u64, grid: Id) -> String {
    let [x, y, z] = id_at(index, grid);
    format!("({x},{y},{z})")
}

impl Session<'_, '_> {
    fn whole_blocks(&self, first: u64, last: u64, standing: Standing) -> Stretch {
        Stretch {
            first: Thread { block: first, index: 0 },
            last: Thread { block: last, index: self.launch.geometry.group_size() - 1 },
            place: self.place(standing),
        }
    }

    /// Those of the blocks that have begun, in order. `describe` gives the place of a thread whose block is running.
    fn started(&self, describe: impl Fn(Standing) -> String) -> Vec<Stretch> {
        let (census, mut started) = (self.debuggee.census(), Vec::new());
        let block_at = |position| index_of(self.debuggee.group_id(position), self.launch.geometry.group_counts());
        for positions in census.finished_groups {
            if self.is_shuffled() {
                started
                    .extend(positions.map(block_at).map(|block| self.whole_blocks(block, block, Standing::Finished)));
            } else {
                started.push(self.whole_blocks(positions.start, positions.end - 1, Standing::Finished));
            }
        }
        for (position, standings) in census.running_groups {
            let block = block_at(position);
            for (index, standing) in (0..).zip(standings) {
                let thread = Thread { block, index };
                started.push(Stretch { first: thread, last: thread, place: describe(standing) });
            }
        }
        started.sort();
        started
    }

    /// Those of the whole launch, each as long as it can be.
    fn stretches(&self, describe: impl Fn(Standing) -> String) -> Vec<Stretch> {
        let unstarted = |start, end| (start < end).then(|| self.whole_blocks(start, end - 1, Standing::Unstarted));
        let (mut all, mut next_block) = (Vec::new(), 0);
        for stretch in self.started(describe) {
            all.extend(unstarted(next_block, stretch.first.block));
            next_block = stretch.last.block + 1;
            all.push(stretch);
        }
        all.extend(unstarted(next_block, self.launch.geometry.groups()));
        all.dedup_by(|next, kept| {
            let is_alike = next.place == kept.place;
            if is_alike {
                kept.last = next.last;
            }
            is_alike
        });
        all
    }

    /// Its first block, with a star if it has the focus; its last block; and the number of its threads.
    fn summary(&self, &Stretch { first, last, .. }: &Stretch) -> (String, String, u64) {
        let (geometry, [_, thread, block]) = (&self.launch.geometry, self.debuggee.ids(self.debuggee.focus()));
        let grid = geometry.group_counts();
        let focus = Thread { block: index_of(block, grid), index: index_of(thread, geometry.local) };
        let star = if (first..=last).contains(&focus) { '*' } else { ' ' };
        let threads = (last.block - first.block) * geometry.group_size() + last.index + 1 - first.index;
        (format!("{star} {}", triple(first.block, grid)), triple(last.block, grid), threads)
    }

    pub(super) fn list_threads(&self) -> String {
        let rows = self.stretches(|standing| self.place(standing)).into_iter().map(|stretch| {
            let (from, to, threads) = self.summary(&stretch);
            let [first, last] = [stretch.first, stretch.last].map(|end| triple(end.index, self.launch.geometry.local));
            [from, first, to, last, threads.to_string(), stretch.place]
        });
        table(["  BlockIdx", "ThreadIdx", "To BlockIdx", "To ThreadIdx", "Count", "Where"], rows)
    }

    pub(super) fn list_blocks(&self) -> String {
        let rows = self.stretches(|_| "running".into()).into_iter().map(|stretch| {
            let (from, to, _) = self.summary(&stretch);
            [from, to, (stretch.last.block - stretch.first.block + 1).to_string(), stretch.place]
        });
        table(["  BlockIdx", "To BlockIdx", "Count", "State"], rows)
    }
}
