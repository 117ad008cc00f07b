//! The shape of a launch, and the order in which its groups run.

use crate::memory::Window;
use gridstep_ir::Query;

/// Unused dimensions have size 1. Where the local size does not divide the global, the last group is smaller.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

/// The index of the first dimension changes fastest.
fn unflatten(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

pub(super) fn flatten([x, y, z]: [u64; 3], sizes: [u64; 3]) -> u64 {
    x + sizes[0] * (y + sizes[1] * z)
}

impl Geometry {
    pub fn items(&self) -> u64 {
        self.global.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    /// Of a whole group.
    pub fn group_size(&self) -> u64 {
        self.local.iter().product()
    }

    pub fn groups(&self) -> u64 {
        self.group_counts().iter().fold(1, |product, &count| product.saturating_mul(count))
    }

    pub fn group_counts(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    /// The local size of this group.
    pub fn extent_of(&self, group: [u64; 3]) -> [u64; 3] {
        std::array::from_fn(|axis| self.extent_along(axis, group[axis]))
    }

    #[inline]
    fn extent_along(&self, axis: usize, group: u64) -> u64 {
        self.local[axis].min(self.global[axis] - group * self.local[axis])
    }

    /// The work-items in the groups with these indices, of which the first dimension's changes fastest.
    pub fn items_in(&self, groups: std::ops::Range<u64>) -> u64 {
        let before = |index: u64| {
            let (group, mut extent, mut items) = (unflatten(index, self.group_counts()), self.global, 0);
            for axis in (0..3).rev() {
                let start = (group[axis] * self.local[axis]).min(self.global[axis]);
                extent[axis] = start;
                items += extent.iter().product::<u64>();
                extent[axis] = self.local[axis].min(self.global[axis] - start);
            }
            items
        };
        before(groups.end) - before(groups.start)
    }

    pub(crate) fn local_id(&self, group: [u64; 3], item: u32) -> [u64; 3] {
        unflatten(item.into(), self.extent_of(group))
    }

    pub(crate) fn global_id(&self, group: [u64; 3], item: u32) -> [u64; 3] {
        let local = self.local_id(group, item);
        std::array::from_fn(|axis| self.offset[axis] + group[axis] * self.local[axis] + local[axis])
    }

    /// The id of the group that holds a global id, and the work-item's index in it.
    pub(crate) fn locate(&self, id: [u64; 3]) -> Option<([u64; 3], u32)> {
        let distance = |axis: usize| id[axis].checked_sub(self.offset[axis]).filter(|&along| along < self.global[axis]);
        let distances = [distance(0)?, distance(1)?, distance(2)?];
        let group = std::array::from_fn(|axis| distances[axis] / self.local[axis]);
        let index = flatten(std::array::from_fn(|axis| distances[axis] % self.local[axis]), self.extent_of(group));
        Some((group, index as u32))
    }

    /// For a work-item with this group id and local id, on one of the three axes. Sub-groups are the plan's business.
    #[inline]
    pub(crate) fn answer(&self, query: Query, axis: usize, group: u64, local: u64) -> u64 {
        match query {
            Query::Dimensions => self.dimensions as u64,
            Query::GlobalId => self.offset[axis] + group * self.local[axis] + local,
            Query::LocalId => local,
            Query::GroupId => group,
            Query::GlobalSize => self.global[axis],
            Query::LocalSize => self.extent_along(axis, group),
            Query::FullLocalSize => self.local[axis],
            Query::GroupCount => self.global[axis].div_ceil(self.local[axis]),
            Query::GlobalOffset => self.offset[axis],
            Query::LocalMemory => Window::Local.start(),
            Query::FullSubGroupSize => 0,
        }
    }
}

/// Seed 0 takes groups and their waves in rising order. Any other shuffles them.
pub(crate) struct Schedule {
    pub groups: u64,
    counts: [u64; 3],
    first: u64,
    /// It shares no factor with the number of groups, so stepping visits each once.
    step: u64,
    pub reverses_waves: bool,
}

fn common_factor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_factor(b, a % b) }
}

impl Schedule {
    pub fn new(geometry: &Geometry, seed: u64) -> Self {
        let groups = geometry.groups();
        let random =
            |salt| if seed == 0 { 0 } else { xxhash_rust::xxh3::xxh3_64_with_seed(&[salt], seed) % groups.max(1) };
        let step = (random(0).max(1)..).find(|&step| common_factor(step, groups.max(1)) == 1).unwrap_or(1);
        Self { groups, counts: geometry.group_counts(), first: random(1), step, reverses_waves: seed % 2 == 1 }
    }

    pub fn group_id(&self, position: u64) -> [u64; 3] {
        if (self.first, self.step) == (0, 1) {
            return unflatten(position, self.counts);
        }
        let index = (u128::from(self.first) + u128::from(position) * u128::from(self.step)) % u128::from(self.groups);
        unflatten(index as u64, self.counts)
    }

    pub fn position_of(&self, group: [u64; 3]) -> u64 {
        // Euclid's algorithm finds the number that undoes a multiplication by the step.
        let groups = i128::from(self.groups);
        let (mut a, mut b) = ((groups, 0), (i128::from(self.step), 1));
        while b.0 != 0 {
            (a, b) = (b, (a.0 % b.0, a.1 - a.0 / b.0 * b.1));
        }
        ((i128::from(flatten(group, self.counts)) - i128::from(self.first)) * a.1).rem_euclid(groups) as u64
    }
}
