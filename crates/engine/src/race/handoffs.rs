//! The graph of hand-offs.
//!
//! There are no vector clocks. What a work-item knows is a node, which either stands for a release or joins two
//! others. The graph is searched only for accesses that nothing simpler orders.

use super::Realm;
use crate::lanes::{self, Mask};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// An index into the graph, plus one. Zero is knowing nothing.
pub(super) type Knowledge = u32;

/// The times before which accesses are published, in local and in global memory.
pub(super) type Times = [u64; 2];

/// What a work-item publishes: its own accesses up to its last fence, and its group's up to the barrier before that.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Release {
    pub own: Times,
    pub group: Times,
    pub known: Knowledge,
}

/// Where and when a releasing atomic was made.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub address: u64,
    pub size: u32,
    pub time: u64,
}

#[derive(Clone)]
pub(super) enum Node {
    /// The atomic that releases is published too, so that the last to take a ticket may reset the counter.
    Release {
        group: u64,
        item: u32,
        release: Release,
        atomic: Stamp,
    },
    /// Lanes of a wave have met, and published their accesses to one another.
    Meeting {
        group: u64,
        first_item: u32,
        mask: Mask,
        times: Times,
    },
    Join(Knowledge, Knowledge),
}

/// A search of the graph that can be taken up again.
#[derive(Clone, Default)]
struct Search {
    from: Knowledge,
    frontier: VecDeque<Knowledge>,
    visited: FxHashSet<Knowledge>,
    /// By group and work-item, or by group alone.
    published: FxHashMap<(u64, Option<u32>), Times>,
    /// By group and work-item.
    atomics: FxHashMap<(u64, u32), Vec<Stamp>>,
}

/// The hand-offs among the groups of one worker.
#[derive(Clone, Default)]
pub(crate) struct Handoffs {
    nodes: Vec<Node>,
    /// What has been released to each global address.
    pub(super) released: FxHashMap<u64, Knowledge>,
    releasing_groups: FxHashSet<u64>,
    search: Search,
}

pub(super) fn latest(a: Times, b: Times) -> Times {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl Search {
    fn publish(&mut self, who: (u64, Option<u32>), times: Times) {
        let entry = self.published.entry(who).or_default();
        *entry = latest(*entry, times);
    }
}

impl Handoffs {
    /// Forgets everything. Groups that run in parallel do not hand off to one another.
    pub fn clear(&mut self) {
        if !self.nodes.is_empty() {
            *self = Self::default();
        }
    }

    pub(super) fn node(&self, known: Knowledge) -> Option<&Node> {
        self.nodes.get((known as usize).wrapping_sub(1))
    }

    pub(super) fn add(&mut self, node: Node) -> Knowledge {
        if let Node::Release { group, .. } | Node::Meeting { group, .. } = node {
            self.releasing_groups.insert(group);
        }
        self.nodes.push(node);
        self.nodes.len() as Knowledge
    }

    pub(super) fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let includes = |whole: Knowledge, part: Knowledge| {
            whole == part || part == 0 || matches!(self.node(whole), Some(&Node::Join(x, y)) if part == x || part == y)
        };
        match (includes(a, b), includes(b, a)) {
            (true, _) => a,
            (_, true) => b,
            _ => self.add(Node::Join(a, b)),
        }
    }

    pub(super) fn has_published(
        &mut self,
        known: Knowledge,
        (group, item): (u64, u32),
        realm: Realm,
        time: u64,
        atomic_at: Option<u64>,
    ) -> bool {
        if !self.releasing_groups.contains(&group) {
            return false;
        }
        if self.search.from != known {
            self.search = Search { from: known, frontier: [known].into(), ..Search::default() };
        }
        let search = &mut self.search;
        loop {
            let covers = |who| search.published.get(&(group, who)).is_some_and(|times| time < times[realm as usize]);
            let is_it = |stamp: &Stamp| {
                time <= stamp.time && atomic_at.is_some_and(|at| at.wrapping_sub(stamp.address) < stamp.size.into())
            };
            let is_release = || search.atomics.get(&(group, item)).is_some_and(|stamps| stamps.iter().any(is_it));
            if covers(None) || covers(Some(item)) || is_release() {
                return true;
            }
            let Some(next) = search.frontier.pop_front() else { return false };
            if next == 0 || !search.visited.insert(next) {
                continue;
            }
            match self.nodes[next as usize - 1] {
                Node::Join(earlier, later) => search.frontier.extend([later, earlier]),
                Node::Meeting { group, first_item, mask, times } => {
                    lanes::each(mask).for_each(|lane| search.publish((group, Some(first_item + lane as u32)), times))
                }
                Node::Release { group, item, release, atomic } => {
                    let stamps = search.atomics.entry((group, item)).or_default();
                    match stamps.iter_mut().find(|stamp| stamp.address == atomic.address) {
                        Some(stamp) => stamp.time = stamp.time.max(atomic.time),
                        None => stamps.push(atomic),
                    }
                    search.publish((group, Some(item)), release.own);
                    search.publish((group, None), release.group);
                    search.frontier.push_back(release.known);
                }
            }
        }
    }
}
