//! `info work-items`: where each work-item is, with neighbours that are at the same place merged.

use super::Session;
use super::boxes::{self, IdBox};
use crate::protocol::Id;
use crate::table::table;
use gridstep_engine::debug::{Census, Standing};
use gridstep_report::short_path;
use gridstep_report::words::coordinates;
use std::collections::BTreeMap;
use std::ops::Range;

const MOST_BOXES_SHOWN: usize = 8;
/// When groups are shuffled, those that are not under way are only counted if there are more than this.
const MOST_SCATTERED_GROUPS: u64 = 1 << 16;

/// Some of the launch's work-items.
#[derive(Default)]
struct Items {
    count: u64,
    /// Of global ids.
    boxes: Vec<IdBox>,
}

impl Items {
    fn add(&mut self, more: Self) {
        self.count += more.count;
        self.boxes.extend(more.boxes);
    }
}

/// The stretches of the schedule that have neither finished nor begun.
fn unstarted_groups(census: &Census, groups: u64) -> Vec<Range<u64>> {
    let mut started = census.finished_groups.clone();
    started.extend(census.running_groups.iter().map(|&(position, _)| position..position + 1));
    started.sort_by_key(|stretch| stretch.start);
    let starts = [0].into_iter().chain(started.iter().map(|stretch| stretch.end));
    let ends = started.iter().map(|stretch| stretch.start).chain([groups]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
}

impl Session<'_, '_> {
    /// Whether a group's place in the schedule differs from its index.
    pub(super) fn is_shuffled(&self) -> bool {
        self.launch.settings.seed != 0
    }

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

    fn global_id(&self, group: Id, local: Id) -> Id {
        let geometry = &self.launch.geometry;
        std::array::from_fn(|axis| geometry.offset[axis] + group[axis] * geometry.local[axis] + local[axis])
    }

    /// Takes a stretch of the schedule.
    fn items_of_groups(&self, positions: Range<u64>) -> Items {
        let geometry = &self.launch.geometry;
        let (count, groups) = if self.is_shuffled() {
            let ids = positions.map(|position| self.debuggee.group_id(position));
            let count = ids.clone().map(|id| geometry.extent_of(id).iter().product::<u64>()).sum();
            let are_few = geometry.groups() <= MOST_SCATTERED_GROUPS;
            (count, ids.take_while(|_| are_few).map(|id| IdBox { first: id, last: id }).collect())
        } else {
            (geometry.items_in(positions.clone()), boxes::covering(positions, geometry.group_counts()))
        };
        let to_items = |IdBox { first, last }| IdBox {
            first: self.global_id(first, [0; 3]),
            last: self.global_id(last, geometry.extent_of(last).map(|size| size - 1)),
        };
        Items { count, boxes: groups.into_iter().map(to_items).collect() }
    }

    fn items_within(&self, group: Id, indices: Range<u64>) -> Items {
        let to_global =
            |IdBox { first, last }| IdBox { first: self.global_id(group, first), last: self.global_id(group, last) };
        let count = indices.end - indices.start;
        let local = boxes::covering(indices, self.launch.geometry.extent_of(group));
        Items { count, boxes: local.into_iter().map(to_global).collect() }
    }

    fn items_by_standing(&self) -> BTreeMap<Standing, Items> {
        let (census, mut found) = (self.debuggee.census(), BTreeMap::<Standing, Items>::new());
        for stretch in unstarted_groups(&census, self.launch.geometry.groups()) {
            found.entry(Standing::Unstarted).or_default().add(self.items_of_groups(stretch));
        }
        for stretch in census.finished_groups {
            found.entry(Standing::Finished).or_default().add(self.items_of_groups(stretch));
        }
        for (position, standings) in census.running_groups {
            let (group, mut start) = (self.debuggee.group_id(position), 0);
            for alike in standings.chunk_by(|a, b| a == b) {
                let end = start + alike.len() as u64;
                found.entry(alike[0]).or_default().add(self.items_within(group, start..end));
                start = end;
            }
        }
        found
    }

    pub(super) fn census(&self) -> String {
        // The points of one line are one place to the user.
        let mut places: Vec<(String, Items)> = Vec::new();
        for (standing, items) in self.items_by_standing() {
            let place = self.place(standing);
            match places.iter_mut().find(|(known, _)| *known == place) {
                Some((_, there)) => there.add(items),
                None => places.push((place, items)),
            }
        }
        places.iter_mut().for_each(|(_, items)| boxes::merge(&mut items.boxes));
        places.sort_by_key(|(_, items)| items.boxes.first().map_or([u64::MAX; 3], IdBox::rank));
        let rows = places.into_iter().map(|(place, items)| [self.list(&items.boxes), items.count.to_string(), place]);
        table(["  Work-items", "Count", "Where"], rows)
    }

    /// With a star if the work-item in focus is among them.
    fn list(&self, boxes: &[IdBox]) -> String {
        let [focus, ..] = self.debuggee.ids(self.debuggee.focus());
        let describe = |ids: &IdBox| {
            let span = |axis: usize| match (ids.first[axis], ids.last[axis]) {
                (first, last) if first == last => first.to_string(),
                (first, last) => format!("{first}..{last}"),
            };
            coordinates(&(0..self.launch.geometry.dimensions).map(span).collect::<Vec<_>>())
        };
        let mut shown: Vec<String> = boxes.iter().take(MOST_BOXES_SHOWN).map(describe).collect();
        shown.extend((boxes.len() > MOST_BOXES_SHOWN || boxes.is_empty()).then(|| "...".into()));
        let star = if boxes.iter().any(|ids| ids.contains(focus)) { '*' } else { ' ' };
        format!("{star} {}", shown.join(", "))
    }
}
