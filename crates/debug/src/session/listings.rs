//! `info cuda threads` and `info cuda blocks`: stretches that are alike, in the order of their ids.

use super::Session;
use crate::buffers::table;
use crate::protocol::Id;
use gridstep_engine::debug::Standing;

/// The first and the last thread of a stretch, each as the index of its block and its own.
type Ends = [(u64, u64); 2];

fn id_of(index: u64, [width, height, _]: Id) -> String {
    format!("({},{},{})", index % width, index / width % height, index / width / height)
}

fn index_of([x, y, z]: Id, [width, height, _]: Id) -> u64 {
    x + width * (y + height * z)
}

impl Session<'_, '_> {
    pub(super) fn listing(&self, by_thread: bool) -> String {
        let (census, geometry) = (self.debuggee.census(), &self.launch.geometry);
        let (grid, size) = (geometry.group_counts(), geometry.group_size());
        let block_at = |position| index_of(self.debuggee.group_id(position), grid);
        let whole = |first, last, place: &str| ([(first, 0), (last, size - 1)], place.to_owned());
        let mut started: Vec<(Ends, String)> = Vec::new();
        for stretch in census.finished_groups {
            match self.launch.settings.seed {
                0 => started.push(whole(stretch.start, stretch.end - 1, "finished")),
                _ => started.extend(stretch.map(block_at).map(|block| whole(block, block, "finished"))),
            }
        }
        for (block, standings) in census.running_groups.into_iter().map(|(position, all)| (block_at(position), all)) {
            let place = |standing: Standing| if by_thread { self.place(standing) } else { "running".to_owned() };
            started.extend((0..).zip(standings).map(|(thread, standing)| ([(block, thread); 2], place(standing))));
        }
        started.sort();
        let (mut rows, mut next_block) = (Vec::new(), 0);
        for (ends, place) in started {
            rows.extend((next_block < ends[0].0).then(|| whole(next_block, ends[0].0 - 1, "not started")));
            next_block = ends[1].0 + 1;
            rows.push((ends, place));
        }
        rows.extend((next_block < geometry.groups()).then(|| whole(next_block, geometry.groups() - 1, "not started")));
        rows.dedup_by(|next, kept| {
            kept.0[1] = if next.1 == kept.1 { next.0[1] } else { kept.0[1] };
            next.1 == kept.1
        });

        let [_, thread, block] = self.debuggee.ids(self.debuggee.focus());
        let focus = (index_of(block, grid), index_of(thread, geometry.local));
        let row = |([first, last], place): (Ends, String)| {
            let star = if (first..=last).contains(&focus) { '*' } else { ' ' };
            let [from, to] = [format!("{star} {}", id_of(first.0, grid)), id_of(last.0, grid)];
            let threads = (last.0 - first.0) * size + last.1 + 1 - first.1;
            match by_thread {
                true => vec![
                    from,
                    id_of(first.1, geometry.local),
                    to,
                    id_of(last.1, geometry.local),
                    threads.to_string(),
                    place,
                ],
                false => vec![from, to, (threads / size).to_string(), place],
            }
        };
        let head: &[&str] = match by_thread {
            true => &["  BlockIdx", "ThreadIdx", "To BlockIdx", "To ThreadIdx", "Count", "Where"],
            false => &["  BlockIdx", "To BlockIdx", "Count", "State"],
        };
        table(
            &[head.iter().map(ToString::to_string).collect()]
                .into_iter()
                .chain(rows.into_iter().map(row))
                .collect::<Vec<_>>(),
        )
    }
}
