//! What orders the accesses of different work-items: barriers, and hand-offs through fences and atomics.
//!
//! There are no vector clocks. What a work-item knows is a node in a graph, which either stands for a release or
//! joins two others. It is searched only for accesses that nothing simpler orders.

use super::{Record, RecordLayout};
use gridstep_ir::Spaces;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Realm {
    Local,
    Global,
}

/// An index into the graph, plus one. Zero is knowing nothing.
type Knowledge = u32;

/// The times before which accesses are published, in local and in global memory.
type Times = [u64; 2];

/// What a work-item publishes: its own accesses up to its last fence, and its group's up to the barrier before that.
#[derive(Clone, Copy, Default, PartialEq)]
struct Release {
    own: Times,
    group: Times,
    known: Knowledge,
}

/// Where and when a releasing atomic was made.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    address: u64,
    size: u32,
    time: u64,
}

#[derive(Clone)]
enum Node {
    /// The atomic that releases is published too, so that the last to take a ticket may reset the counter.
    Release {
        group: u64,
        item: u32,
        release: Release,
        atomic: Stamp,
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
    released: FxHashMap<u64, Knowledge>,
    releasing_groups: FxHashSet<u64>,
    search: Search,
}

#[derive(Clone, Copy, Default)]
struct ItemOrder {
    known: Knowledge,
    /// As of its last fence, if that came after the last barrier.
    fenced: Option<Release>,
    /// The last node that was made for `fenced`, if any.
    node: Knowledge,
}

/// The clock of one group, and what its work-items know.
#[derive(Clone, Default)]
pub(crate) struct Order {
    group: u64,
    /// Advances at each barrier and fence.
    pub time: u64,
    last_time: u64,
    /// What all work-items have in common, as of the last barrier.
    common: ItemOrder,
    /// Only those that differ from `common`.
    items: FxHashMap<u32, ItemOrder>,
    barriers: Times,
    released: FxHashMap<u64, Knowledge>,
}

fn advanced(times: Times, spaces: Spaces, now: u64) -> Times {
    [if spaces.local { now } else { times[0] }, if spaces.global { now } else { times[1] }]
}

impl Handoffs {
    /// Forgets everything. Groups that run in parallel do not hand off to one another.
    pub fn clear(&mut self) {
        if !self.nodes.is_empty() {
            *self = Self::default();
        }
    }

    fn add(&mut self, node: Node) -> Knowledge {
        self.nodes.push(node);
        self.nodes.len() as Knowledge
    }

    fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let includes = |whole: Knowledge, part: Knowledge| {
            let node = self.nodes.get((whole as usize).wrapping_sub(1));
            whole == part || part == 0 || matches!(node, Some(&Node::Join(x, y)) if part == x || part == y)
        };
        match (includes(a, b), includes(b, a)) {
            (true, _) => a,
            (_, true) => b,
            _ => self.add(Node::Join(a, b)),
        }
    }

    fn has_published(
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
                Node::Release { group, item, release, atomic } => {
                    let stamps = search.atomics.entry((group, item)).or_default();
                    match stamps.iter_mut().find(|stamp| stamp.address == atomic.address) {
                        Some(stamp) => stamp.time = stamp.time.max(atomic.time),
                        None => stamps.push(atomic),
                    }
                    for (who, times) in [(Some(item), release.own), (None, release.group)] {
                        let entry = search.published.entry((group, who)).or_default();
                        *entry = [entry[0].max(times[0]), entry[1].max(times[1])];
                    }
                    search.frontier.push_back(release.known);
                }
            }
        }
    }
}

impl Order {
    pub fn new(group: u64, layout: RecordLayout) -> Self {
        Self { group, last_time: layout.last_time(), ..Self::default() }
    }

    /// The range of records that lie before the last barrier.
    #[inline(always)]
    pub fn settled(&self, layout: RecordLayout, realm: Realm) -> (Record, Record) {
        let time = if self.time == self.last_time { self.time + 1 } else { self.barriers[realm as usize] };
        // Local records of earlier groups are leftovers in a shadow that is being reused.
        (if realm == Realm::Local { 0 } else { layout.pack(self.group, 0, 0, 0) }, layout.pack(self.group, time, 0, 0))
    }

    fn tick(&mut self) {
        self.time = (self.time + 1).min(self.last_time);
    }

    fn item(&self, item: u32) -> ItemOrder {
        if self.items.is_empty() { self.common } else { self.items.get(&item).copied().unwrap_or(self.common) }
    }

    /// A barrier is a fence in every work-item too, and shares what each has learnt or released.
    pub fn barrier(&mut self, spaces: Spaces, handoffs: &mut Handoffs) {
        self.tick();
        self.barriers = advanced(self.barriers, spaces, self.time);
        let learnt = self.items.values().flat_map(|item| [item.known, item.node]);
        let known = learnt.fold(self.common.known, |known, more| handoffs.join(known, more));
        let fenced = Some(Release { own: self.barriers, group: self.barriers, known });
        self.common = ItemOrder { known, fenced, node: 0 };
        // A fence outlasts a barrier that orders the other memory only.
        self.items.retain(|_, item| {
            let own = advanced(item.fenced.unwrap_or_default().own, spaces, self.time);
            let own = [own[0].max(self.barriers[0]), own[1].max(self.barriers[1])];
            *item = ItemOrder { known, fenced: Some(Release { own, group: self.barriers, known }), node: 0 };
            own != self.barriers
        });
    }

    pub fn fence(&mut self, items: impl Iterator<Item = u32>, spaces: Spaces) {
        self.tick();
        for item in items {
            let ItemOrder { known, fenced, .. } = self.item(item);
            let own = advanced(fenced.unwrap_or_default().own, spaces, self.time);
            self.items
                .insert(item, ItemOrder { known, fenced: Some(Release { own, group: self.barriers, known }), node: 0 });
        }
    }

    /// An atomic write publishes what came before the work-item's last fence.
    pub fn release(&mut self, item: u32, realm: Realm, (address, size): (u64, u32), handoffs: &mut Handoffs) {
        let own = self.items.get_mut(&item).filter(|own| own.fenced != self.common.fenced);
        // Within the group, what a barrier published is known anyway.
        let Some(state) = own.or((realm == Realm::Global).then_some(&mut self.common)) else { return };
        let Some(release) = state.fenced else { return };
        let (last, atomic) =
            (handoffs.nodes.get((state.node as usize).wrapping_sub(1)), Stamp { address, size, time: self.time });
        if !matches!(last, Some(&Node::Release { item: who, atomic: made, .. }) if (who, made) == (item, atomic)) {
            state.node = handoffs.add(Node::Release { group: self.group, item, release, atomic });
            handoffs.releasing_groups.insert(self.group);
        }
        let before = if realm == Realm::Local { &self.released } else { &handoffs.released }.get(&address).copied();
        let joined = handoffs.join(before.unwrap_or(0), state.node);
        if realm == Realm::Local { &mut self.released } else { &mut handoffs.released }.insert(address, joined);
    }

    /// An atomic read learns what has been published at its address.
    pub fn acquire(&mut self, item: u32, realm: Realm, address: u64, handoffs: &mut Handoffs) {
        if let Some(&published) = if realm == Realm::Local { &self.released } else { &handoffs.released }.get(&address)
        {
            let state = self.items.entry(item).or_insert(self.common);
            state.known = handoffs.join(state.known, published);
        }
    }

    /// Whether an earlier access has been handed off to `item`. An atomic one comes with its address.
    pub fn was_handed(
        &self,
        item: u32,
        (earlier, atomic_at): (Record, Option<u64>),
        layout: RecordLayout,
        realm: Realm,
        handoffs: &mut Handoffs,
    ) -> bool {
        let (known, who) = (self.item(item).known, (layout.group(earlier), layout.item(earlier)));
        // A background copy has no time, so any release by its group is taken to follow it.
        let time = if layout.is_copy(earlier) { 0 } else { layout.time(earlier) };
        time == self.last_time || (known != 0 && handoffs.has_published(known, who, realm, time, atomic_at))
    }
}
