//! The shape of a launch, and the order in which its groups run.

/// Unused dimensions have size 1. Each local size divides its global size.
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

impl Geometry {
    pub fn items(&self) -> u64 {
        self.global.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    pub fn group_size(&self) -> u64 {
        self.local.iter().product()
    }

    pub fn groups(&self) -> u64 {
        self.group_counts().iter().fold(1, |product, &count| product.saturating_mul(count))
    }

    pub(crate) fn group_counts(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis] / self.local[axis])
    }

    pub(crate) fn local_id(&self, item: u32) -> [u64; 3] {
        unflatten(item.into(), self.local)
    }

    pub(crate) fn global_id(&self, group: [u64; 3], item: u32) -> [u64; 3] {
        let local = self.local_id(item);
        std::array::from_fn(|axis| self.offset[axis] + group[axis] * self.local[axis] + local[axis])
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
        let index = (u128::from(self.first) + u128::from(position) * u128::from(self.step)) % u128::from(self.groups);
        unflatten(index as u64, self.counts)
    }
}
