//! Counts for the profile, by a model of a GPU's warps and memory, and follows one work-item.

use super::Cursor;
use super::target::{Datum, Place, Target};
use crate::code::{Address, Code, Part, Watching};
use crate::lanes::{self, LANES, Mask};
use crate::memory::{Provenance, Window};
use gridstep_ir::Type;
use gridstep_report::observations::{Counts, Interest};
use smallvec::SmallVec;

/// The bytes that global memory moves at a time.
const SECTOR: u64 = 32;
/// Local memory has this many banks, of one word each.
const BANKS: usize = 32;
const WORD: u64 = 4;
const MOST_STEPS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Observed {
    /// For each stretch.
    pub counts: Vec<Counts>,
    /// The stretches that the work-item ran, and what it wrote in each.
    pub steps: Vec<(u32, Vec<Written>)>,
    pub was_cut_short: bool,
}

pub(crate) struct Written {
    /// The start of the object.
    pub object: u64,
    pub address: u64,
    /// Its type, its bits, and whether all are defined. None for what an atomic or a copy leaves.
    pub value: Option<(Type, u64, bool)>,
}

type Spans = SmallVec<[(u64, u64); LANES]>;

impl Observed {
    pub fn new(code: &Code) -> Self {
        Self { counts: vec![Counts::default(); code.tables.stretches.len()], ..Self::default() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.counts.resize(other.counts.len(), Counts::default());
        self.counts.iter_mut().zip(other.counts).for_each(|(own, more)| *own += more);
        self.steps.extend(other.steps);
        self.was_cut_short |= other.was_cut_short;
    }
}

/// The distinct units of this size that sorted spans of bytes touch, as ranges.
fn units(spans: &Spans, size: u64) -> impl Iterator<Item = std::ops::Range<u64>> {
    spans.iter().scan(0, move |next, &(start, end)| {
        let range = (start / size).max(*next)..end.div_ceil(size).max(*next);
        *next = range.end;
        Some(range)
    })
}

fn count_of(spans: &Spans, size: u64) -> u64 {
    units(spans, size).map(|range| range.end - range.start).sum()
}

impl<'w> Cursor<'_, 'w> {
    /// A lane's address, and what it may reach.
    fn aim(&mut self, address: &Address, lane: usize) -> (u64, Target<'w>) {
        (self.address_in(address, lane).bits, self.resolve(Provenance(self.regs.get(address.provenance, lane))))
    }

    /// The lanes of the split in each warp that has any.
    fn warps(&self) -> impl Iterator<Item = Mask> + use<> {
        let (size, mask) = (self.plan.sub_group_size, self.regs.mask);
        (0..LANES).step_by(size).map(move |first| mask & lanes::span(first, size)).filter(|&lanes| lanes != 0)
    }

    #[inline(never)]
    pub(super) fn watch(&mut self, watching: &Watching) {
        match self.plan.launch.settings.interest {
            Some(Interest::WorkItem(id)) => self.follow(watching, id),
            _ => self.count(watching),
        }
    }

    fn count(&mut self, watching: &Watching) {
        match *watching {
            Watching::Arrival(stretch) => {
                let (counts, items) =
                    (&mut self.worker.observed.counts[stretch as usize], u64::from(self.regs.mask.count_ones()));
                counts.runs += items;
                counts.instructions += items * self.plan.code.tables.stretches[stretch as usize].instructions;
            }
            Watching::Decision(stretch, value) => {
                for warp in self.warps() {
                    let alike = self.regs.lanes_equal_to(value, self.regs.get(value, lanes::first(warp)));
                    let counts = &mut self.worker.observed.counts[stretch as usize];
                    counts.branches += 1;
                    counts.divergent_branches += u64::from(warp & !alike != 0);
                }
            }
            Watching::Access { stretch, ref address, size, reads, writes, .. } => {
                let is_private = |provenance: u64| Window::Private.offset_of(Provenance(provenance).start()).is_some();
                if !self.regs.uniform(address.provenance).is_some_and(is_private) {
                    self.warps()
                        .for_each(|warp| self.count_access(stretch, (address, size.into()), warp, [reads, writes]));
                }
            }
        }
    }

    fn count_access(&mut self, stretch: u32, (address, size): (&Address, u64), warp: Mask, [reads, writes]: [bool; 2]) {
        let (mut global, mut local) = (Spans::new(), Spans::new());
        for lane in lanes::each(warp) {
            let (start, target) = self.aim(address, lane);
            match target.place {
                _ if !target.holds(start, size) || Window::Arguments.offset_of(start).is_some() => {}
                Place::Local => local.push((start - target.base, start - target.base + size)),
                // A buffer starts on a sector, wherever the host keeps it.
                Place::Global(..) => {
                    let start = start - target.object % SECTOR;
                    global.push((start, start + size));
                }
                _ => {}
            }
        }
        global.sort_unstable();
        local.sort_unstable();
        let mut banks = [0; BANKS];
        units(&local, WORD).flatten().for_each(|word| banks[word as usize % BANKS] += 1);
        let (sectors, bytes) =
            (count_of(&global, SECTOR), |spans: &Spans, counts: bool| u64::from(counts) * size * spans.len() as u64);
        self.worker.observed.counts[stretch as usize] += Counts {
            instructions: (global.len() + local.len()) as u64,
            global_read: bytes(&global, reads),
            global_written: bytes(&global, writes),
            sectors,
            excess_sectors: sectors - count_of(&global, 1).div_ceil(SECTOR),
            local_read: bytes(&local, reads),
            local_written: bytes(&local, writes),
            bank_conflicts: banks.into_iter().max().unwrap_or(0) - count_of(&local, WORD).div_ceil(BANKS as u64),
            ..Counts::default()
        };
    }

    fn follow(&mut self, watching: &Watching, id: [u64; 3]) {
        let Some((_, item)) = self.plan.launch.geometry.locate(id).filter(|&(group, _)| group == self.group.id) else {
            return;
        };
        let lane = item.wrapping_sub(self.wave.first_item) as usize;
        if lane >= LANES || self.regs.mask >> lane & 1 == 0 || self.worker.observed.was_cut_short {
            return;
        }
        match *watching {
            Watching::Arrival(_) if self.worker.observed.steps.len() == MOST_STEPS => {
                self.worker.observed.was_cut_short = true
            }
            Watching::Arrival(stretch) => self.worker.observed.steps.push((stretch, Vec::new())),
            Watching::Access { ref address, ref parts, size, writes: true, .. } => {
                let (start, target) = self.aim(address, lane);
                let written = |part: &Part| {
                    let Datum { bits, undefined, .. } = self.datum(part.value, lane);
                    Written {
                        object: target.object,
                        address: start.wrapping_add(part.offset.into()),
                        value: Some((part.ty, bits, undefined == 0)),
                    }
                };
                let mut all: Vec<Written> = parts.iter().map(written).collect();
                all.extend(parts.is_empty().then_some(Written { object: target.object, address: start, value: None }));
                if let Some((_, writes)) =
                    self.worker.observed.steps.last_mut().filter(|_| target.holds(start, size.into()))
                {
                    writes.extend(all);
                }
            }
            Watching::Access { .. } | Watching::Decision(..) => {}
        }
    }
}
