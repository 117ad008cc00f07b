//! The exact shadow: two records of each kind for each word, or for each byte once any access is finer than a word.

use super::{AccessKind, Judge, Record, Suspect};

#[derive(Clone)]
pub(super) struct Cells {
    size: usize,
    /// The logarithm of the bytes in a cell.
    shift: u32,
    /// One for each kind of access, empty until the first of that kind. The later record comes first.
    planes: [Vec<[Record; 2]>; 4],
}

impl Cells {
    pub fn new(size: u64) -> Self {
        Self { size: size.next_multiple_of(4) as usize, shift: 2, planes: Default::default() }
    }

    #[cold]
    fn refine(&mut self) {
        self.shift = 0;
        for plane in &mut self.planes {
            *plane = plane.iter().flat_map(|&cell| [cell; 4]).collect();
        }
    }

    /// Records accesses of `len` bytes, each given by its record and offset. Suspects' offsets get `base` added.
    #[inline(always)]
    pub fn record(
        &mut self,
        judge: &Judge,
        accesses: impl Iterator<Item = (Record, u64)>,
        len: u32,
        base: u64,
        suspects: &mut Vec<Suspect>,
    ) {
        if self.planes[judge.kind as usize].is_empty() {
            self.planes[judge.kind as usize] = vec![[0; 2]; self.size >> self.shift];
        }
        let minded = AccessKind::ALL.map(|kind| judge.minds(kind) && !self.planes[kind as usize].is_empty());
        for (later, offset) in accesses {
            if self.shift != 0 && (offset | u64::from(len)) % 4 != 0 {
                self.refine();
            }
            for index in (offset >> self.shift) as usize..((offset + u64::from(len)) >> self.shift) as usize {
                for earlier_kind in AccessKind::ALL {
                    if !minded[earlier_kind as usize] {
                        continue;
                    }
                    for earlier in self.planes[earlier_kind as usize][index] {
                        if !judge.is_ordered(earlier, later)
                            && !judge.are_harmless_atomics(earlier, earlier_kind, later)
                        {
                            let offset = base + ((index as u64) << self.shift);
                            suspects.push(Suspect { earlier, earlier_kind, later, offset, len: 1 << self.shift });
                        }
                    }
                }
                let cell = &mut self.planes[judge.kind as usize][index];
                if !judge.is_ordered(cell[0], later) && judge.displaces(*cell, later) {
                    cell[1] = cell[0];
                }
                cell[0] = later;
            }
        }
    }
}
