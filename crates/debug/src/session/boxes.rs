//! Sets of ids in three dimensions, as few boxes.

use crate::protocol::Id;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct IdBox {
    pub first: Id,
    pub last: Id,
}

/// The cells of a grid are counted along the first axis first.
pub fn id_at(index: u64, [width, height, _]: Id) -> Id {
    [index % width, index / width % height, index / width / height]
}

pub fn index_of([x, y, z]: Id, [width, height, _]: Id) -> u64 {
    x + width * (y + height * z)
}

impl IdBox {
    pub fn contains(&self, id: Id) -> bool {
        (0..3).all(|axis| (self.first[axis]..=self.last[axis]).contains(&id[axis]))
    }

    /// Sorts boxes in the order in which their first cells are counted.
    pub fn rank(&self) -> Id {
        let [x, y, z] = self.first;
        [z, y, x]
    }
}

/// The boxes that make up a stretch of a grid's cells.
pub fn covering(Range { mut start, end }: Range<u64>, grid: Id) -> Vec<IdBox> {
    let (row, plane) = (grid[0], grid[0] * grid[1]);
    let mut boxes = Vec::new();
    while start < end {
        // A box is some whole planes, some whole rows of a plane, or a part of a row.
        let fits = |&(unit, _): &(u64, u64)| start % unit == 0 && end - start >= unit;
        let (unit, whole) = [(plane, u64::MAX), (row, plane)].into_iter().find(fits).unwrap_or((1, row));
        let count = (end - start).min(whole - start % whole) / unit * unit;
        boxes.push(IdBox { first: id_at(start, grid), last: id_at(start + count - 1, grid) });
        start += count;
    }
    boxes
}

/// Joins those that share a whole face, and sorts them.
pub fn merge(boxes: &mut Vec<IdBox>) {
    for axis in 0..3 {
        let face = |ids: &IdBox| [ids.first, ids.last].map(|id| [id[(axis + 1) % 3], id[(axis + 2) % 3]]);
        boxes.sort_by_key(|ids| (face(ids), ids.first[axis]));
        boxes.dedup_by(|next, kept| {
            let adjoins = face(next) == face(kept) && kept.last[axis] + 1 == next.first[axis];
            if adjoins {
                kept.last = next.last;
            }
            adjoins
        });
    }
    boxes.sort_by_key(IdBox::rank);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_boxes_hold_each_cell_of_their_stretches_once() {
        let (grid, cells) = ([3, 2, 3], 18_u64);
        for start in 0..cells {
            for end in start..=cells {
                let middle = start.midpoint(end);
                let mut boxes = [covering(middle..end, grid), covering(start..middle, grid)].concat();
                merge(&mut boxes);
                for index in 0..cells {
                    let holders = boxes.iter().filter(|ids| ids.contains(id_at(index, grid))).count();
                    assert_eq!(holders, usize::from((start..end).contains(&index)), "{index} in {start}..{end}");
                }
            }
        }
    }
}
