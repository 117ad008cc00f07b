//! Which groups are checked for races, if not all are.
//!
//! They are spread evenly, in pairs, since most races between groups are between neighbours. The seed moves them along.

use super::Launch;
use super::geometry::flatten;

const PAIR: u64 = 2;

impl Launch {
    fn sampled_among_first(&self, pairs: u64) -> u64 {
        (pairs as f64 * self.settings.sample).ceil() as u64
    }

    fn samples_pair(&self, pair: u64) -> bool {
        self.sampled_among_first(pair + 1) > self.sampled_among_first(pair)
    }

    pub(crate) fn samples(&self, group: [u64; 3]) -> bool {
        let (groups, Self { geometry, settings, .. }) = (|| self.geometry.groups(), self);
        settings.sample == 1.0
            || self.samples_pair((flatten(group, geometry.group_counts()) + settings.seed % groups()) % groups() / PAIR)
    }

    pub fn sampled_groups(&self) -> u64 {
        let (pairs, odd) = (self.geometry.groups() / PAIR, self.geometry.groups() % PAIR);
        PAIR * self.sampled_among_first(pairs) + odd * u64::from(self.samples_pair(pairs))
    }
}
