//! What orders the accesses of different work-items: barriers, meetings of sub-groups, and hand-offs through fences
//! and atomics.

use super::handoffs::{Handoffs, Knowledge, Node, Release, Stamp, Times, latest};
use super::{Record, RecordLayout};
use crate::lanes::{self, Mask};
use gridstep_ir::{Reach, Spaces};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Realm {
    Local,
    Global,
}

/// What a work-item would publish, as of its last fence of some reach.
#[derive(Clone, Copy, Default)]
struct Fenced {
    release: Option<Release>,
    /// The last node that was made for it, if any.
    node: Knowledge,
}

#[derive(Clone, Copy, Default)]
struct ItemOrder {
    known: Knowledge,
    /// For each reach.
    fenced: [Fenced; 2],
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
    /// Whether any work-item has fenced for the whole device since the last barrier.
    has_wide_fence: bool,
    sub_group_size: u32,
    /// For each sub-group, when all of it last met.
    meetings: Vec<Times>,
    /// What has been released to each address for this group alone.
    released: FxHashMap<u64, Knowledge>,
}

fn advanced(times: Times, spaces: Spaces, now: u64) -> Times {
    [if spaces.local { now } else { times[0] }, if spaces.global { now } else { times[1] }]
}

impl ItemOrder {
    /// `floor` is published anyway, as the group's accesses up to its last barrier are.
    fn fence(&mut self, spaces: Spaces, now: u64, floor: Times) {
        for fenced in &mut self.fenced[..=spaces.reach as usize] {
            let own = latest(advanced(fenced.release.unwrap_or_default().own, spaces, now), floor);
            *fenced = Fenced { release: Some(Release { own, group: floor, known: self.known }), node: 0 };
        }
    }

    /// What it has learnt or released.
    fn learnt(&self) -> [Knowledge; 3] {
        [self.known, self.fenced[0].node, self.fenced[1].node]
    }
}

impl Order {
    pub fn new(group: u64, layout: RecordLayout, sub_group_size: u32) -> Self {
        Self { group, last_time: layout.last_time(), sub_group_size, ..Self::default() }
    }

    /// The range of records that lie before the last barrier.
    #[inline(always)]
    pub fn settled(&self, layout: RecordLayout, realm: Realm) -> (Record, Record) {
        let time = if self.time == self.last_time { self.time + 1 } else { self.barriers[realm as usize] };
        // Local records of earlier groups are leftovers in a shadow that is being reused.
        (if realm == Realm::Local { 0 } else { layout.pack(self.group, 0, 0, 0) }, layout.pack(self.group, time, 0, 0))
    }

    /// Whether an atomic in local memory would neither publish nor learn anything.
    pub fn has_only_barriers(&self) -> bool {
        self.items.is_empty() && self.released.is_empty()
    }

    fn tick(&mut self) {
        self.time = (self.time + 1).min(self.last_time);
    }

    fn item(&self, item: u32) -> ItemOrder {
        if self.items.is_empty() { self.common } else { self.items.get(&item).copied().unwrap_or(self.common) }
    }

    /// A barrier is a fence in every work-item too, and shares what each has learnt or released.
    pub fn barrier(&mut self, mut spaces: Spaces, handoffs: &mut Handoffs) {
        self.tick();
        self.barriers = advanced(self.barriers, spaces, self.time);
        // Work-items often fence each for itself, and leave the atomic to one of them after a barrier.
        if std::mem::take(&mut self.has_wide_fence) {
            spaces.reach = Reach::Device;
        }
        let learnt = self.items.values().flat_map(ItemOrder::learnt);
        let known = learnt.fold(self.common.known, |known, more| handoffs.join(known, more));
        for item in self.items.values_mut().chain([&mut self.common]) {
            item.known = known;
            item.fence(spaces, self.time, self.barriers);
        }
        // A fence outlasts a barrier that orders the other memory only.
        let releases = |item: &ItemOrder| item.fenced.map(|fenced| fenced.release);
        self.items.retain(|_, item| releases(item) != releases(&self.common));
    }

    /// Lanes of one sub-group meet. The graph is spared if they are all of it, and nobody could hand that on.
    pub fn meet(
        &mut self,
        (first_item, mask): (u32, Mask),
        (spaces, is_whole, can_acquire): (Spaces, bool, bool),
        handoffs: &mut Handoffs,
    ) {
        self.tick();
        let items = || lanes::each(mask).map(|lane| first_item + lane as u32);
        if is_whole {
            let index = ((first_item + lanes::first(mask) as u32) / self.sub_group_size) as usize;
            self.meetings.resize(self.meetings.len().max(index + 1), [0; 2]);
            self.meetings[index] = advanced(self.meetings[index], spaces, self.time);
        }
        if !is_whole || can_acquire {
            let learnt =
                items().flat_map(|item| self.item(item).learnt()).fold(0, |all, more| handoffs.join(all, more));
            let times = advanced([0; 2], spaces, self.time);
            let meeting = handoffs.add(Node::Meeting { group: self.group, first_item, mask, times });
            let known = handoffs.join(learnt, meeting);
            items().for_each(|item| self.items.entry(item).or_insert(self.common).known = known);
        }
    }

    pub fn fence(&mut self, items: impl Iterator<Item = u32>, spaces: Spaces) {
        self.tick();
        self.has_wide_fence |= spaces.reach == Reach::Device;
        items.for_each(|item| self.items.entry(item).or_insert(self.common).fence(spaces, self.time, self.barriers));
    }

    /// An atomic write publishes what came before the work-item's last fence, as far as both reach.
    pub fn release(&mut self, item: u32, reach: Reach, (address, size): (u64, u32), handoffs: &mut Handoffs) {
        let (atomic, [narrow, wide]) = (Stamp { address, size, time: self.time }, self.item(item).fenced);
        for level in [Reach::Group, Reach::Device] {
            let (index, is_wide) = (level as usize, level == Reach::Device);
            if level != reach && (is_wide || narrow.release == wide.release) {
                continue;
            }
            let common = &mut self.common.fenced[index];
            let own =
                self.items.get_mut(&item).map(|own| &mut own.fenced[index]).filter(|own| own.release != common.release);
            // Within the group, what a barrier published is known anyway.
            let Some(fenced @ &mut Fenced { release: Some(release), .. }) = own.or(is_wide.then_some(common)) else {
                continue;
            };
            let is_it = |node: &Node| match *node {
                Node::Release { item: who, atomic: made, .. } => (who, made) == (item, atomic),
                _ => false,
            };
            if !handoffs.node(fenced.node).is_some_and(is_it) {
                fenced.node = handoffs.add(Node::Release { group: self.group, item, release, atomic });
            }
            let before = if is_wide { &handoffs.released } else { &self.released }.get(&address).copied();
            let joined = handoffs.join(before.unwrap_or(0), fenced.node);
            if is_wide { &mut handoffs.released } else { &mut self.released }.insert(address, joined);
        }
    }

    /// An atomic read learns what has been published at its address.
    pub fn acquire(&mut self, item: u32, realm: Realm, address: u64, handoffs: &mut Handoffs) {
        let wide = handoffs.released.get(&address).filter(|_| realm == Realm::Global).copied();
        for published in self.released.get(&address).copied().into_iter().chain(wide) {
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
        let team = item / self.sub_group_size;
        let have_met = (who.0, who.1 / self.sub_group_size) == (self.group, team)
            && self.meetings.get(team as usize).is_some_and(|times| time < times[realm as usize]);
        have_met || time == self.last_time || (known != 0 && handoffs.has_published(known, who, realm, time, atomic_at))
    }
}
