//! `info work-items`: where each work-item is, with neighbours that are at the same place merged.

use super::Session;
use crate::buffers::table;
use crate::protocol::Id;
use gridstep_engine::debug::Standing;
use gridstep_report::short_path;
use gridstep_report::words::coordinates;
use std::collections::BTreeMap;
use std::ops::Range;

const MOST_BOXES_SHOWN: usize = 8;
/// When groups are shuffled, those that are not under way are only counted if there are more than this.
const MOST_SCATTERED_GROUPS: u64 = 1 << 16;

/// The first and the last id of a box.
type Corners = [Id; 2];

/// The boxes that make up a stretch of a grid's cells, which are counted along the first axis first.
fn boxes(Range { mut start, end }: Range<u64>, [width, height, _]: Id) -> Vec<Corners> {
    let cell = |index: u64| [index % width, index / width % height, index / width / height];
    let mut boxes = Vec::new();
    while start < end {
        let levels = [(width * height, u64::MAX), (width, width * height), (1, width)];
        let (unit, whole) =
            levels.into_iter().find(|&(unit, _)| start % unit == 0 && end - start >= unit).unwrap_or((1, width));
        let count = (end - start).min(whole - start % whole) / unit * unit;
        boxes.push([cell(start), cell(start + count - 1)]);
        start += count;
    }
    boxes
}

fn merge(boxes: &mut Vec<Corners>) {
    for axis in 0..3 {
        let across = |corners: &Corners| corners.map(|id| [id[(axis + 1) % 3], id[(axis + 2) % 3]]);
        boxes.sort_by_key(|corners| (across(corners), corners[0][axis]));
        boxes.dedup_by(|next, kept| {
            let adjoins = across(next) == across(kept) && kept[1][axis] + 1 == next[0][axis];
            kept[1] = if adjoins { next[1] } else { kept[1] };
            adjoins
        });
    }
    boxes.sort_by_key(|[first, _]| [first[2], first[1], first[0]]);
}

impl Session<'_, '_> {
    pub(super) fn place(&self, standing: Standing) -> String {
        match standing {
            Standing::Finished => "finished".into(),
            Standing::Unstarted => "not started".into(),
            Standing::Running(point, is_waiting) => {
                let (debug, (file, line)) = (&self.points.module.debug, self.points.line(point));
                let function = debug.function_name(self.points.all[point].loc).unwrap_or_default();
                let waits = if is_waiting { ", waiting at the barrier" } else { "" };
                format!("in {function} at {}:{line}{waits}", short_path(&debug.files[file].path))
            }
        }
    }

    pub(super) fn census(&self) -> String {
        let (census, geometry) = (self.debuggee.census(), &self.launch.geometry);
        let global = |group: Id, local: Id| -> Id {
            std::array::from_fn(|axis| geometry.offset[axis] + group[axis] * geometry.local[axis] + local[axis])
        };
        let mut places: BTreeMap<Standing, (u64, Vec<Corners>)> = BTreeMap::new();
        let mut started = census.finished_groups.clone();
        started.extend(census.running_groups.iter().map(|&(position, _)| position..position + 1));
        started.sort_by_key(|stretch| stretch.start);
        let ends = started.iter().map(|stretch| stretch.start).chain([geometry.groups()]);
        let gaps =
            [0].into_iter().chain(started.iter().map(|stretch| stretch.end)).zip(ends).map(|(start, end)| start..end);
        let finished = census.finished_groups.into_iter().map(|stretch| (Standing::Finished, stretch));
        for (standing, stretch) in
            finished.chain(gaps.filter(|gap| !gap.is_empty()).map(|gap| (Standing::Unstarted, gap)))
        {
            let (count, all) = places.entry(standing).or_default();
            let size = |position| geometry.extent_of(self.debuggee.group_id(position)).iter().product::<u64>();
            *count += match self.launch.settings.seed {
                0 => geometry.items_in(stretch.clone()),
                _ => stretch.clone().map(size).sum(),
            };
            let groups = match self.launch.settings.seed {
                0 => boxes(stretch, geometry.group_counts()),
                _ if geometry.groups() > MOST_SCATTERED_GROUPS => Vec::new(),
                _ => stretch.map(|position| [self.debuggee.group_id(position); 2]).collect(),
            };
            all.extend(groups.into_iter().map(|[first, last]| {
                [global(first, [0; 3]), global(last, geometry.extent_of(last).map(|size| size - 1))]
            }));
        }
        for (position, standings) in census.running_groups {
            let (group, mut start) = (self.debuggee.group_id(position), 0);
            for alike in standings.chunk_by(|a, b| a == b) {
                let (count, all) = places.entry(alike[0]).or_default();
                let items = boxes(start..start + alike.len() as u64, geometry.extent_of(group));
                all.extend(items.into_iter().map(|corners| corners.map(|local| global(group, local))));
                (*count, start) = (*count + alike.len() as u64, start + alike.len() as u64);
            }
        }
        // The points of one line are one place to the user.
        let mut lines: Vec<(String, u64, Vec<Corners>)> = Vec::new();
        for (place, (count, all)) in places.into_iter().map(|(standing, items)| (self.place(standing), items)) {
            match lines.iter_mut().find(|(known, ..)| *known == place) {
                Some(line) => (line.1, line.2) = (line.1 + count, [&line.2[..], &all].concat()),
                None => lines.push((place, count, all)),
            }
        }
        lines.iter_mut().for_each(|(_, _, all)| merge(all));
        lines.sort_by_key(|(_, _, all)| all.first().map_or([u64::MAX; 3], |[first, _]| [first[2], first[1], first[0]]));
        let head = ["  Work-items", "Count", "Where"].map(String::from).into();
        table(
            &[
                vec![head],
                lines.into_iter().map(|(place, count, all)| vec![self.list(&all), count.to_string(), place]).collect(),
            ]
            .concat(),
        )
    }

    /// With a star if the work-item in focus is among them.
    fn list(&self, boxes: &[Corners]) -> String {
        let focus = self.debuggee.ids(self.debuggee.focus())[0];
        let has_focus =
            boxes.iter().any(|[first, last]| (0..3).all(|axis| (first[axis]..=last[axis]).contains(&focus[axis])));
        let describe = |[first, last]: &Corners| {
            let span = |axis: usize| {
                if first[axis] == last[axis] {
                    first[axis].to_string()
                } else {
                    format!("{}..{}", first[axis], last[axis])
                }
            };
            coordinates(&(0..self.launch.geometry.dimensions).map(span).collect::<Vec<_>>())
        };
        let mut shown: Vec<String> = boxes.iter().take(MOST_BOXES_SHOWN).map(describe).collect();
        shown.extend((boxes.len() > MOST_BOXES_SHOWN || boxes.is_empty()).then(|| "...".into()));
        format!("{} {}", if has_focus { '*' } else { ' ' }, shown.join(", "))
    }
}
