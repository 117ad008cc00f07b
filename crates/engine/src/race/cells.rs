//! The exact shadow: two records of each kind for each word, or for each byte once any access is finer than a word.

use super::{AccessKind, Judge, Record, Suspect};
use crate::lanes;

#[derive(Clone)]
pub(super) struct Cells {
    size: usize,
    /// The logarithm of the bytes in a cell.
    shift: u32,
    /// For each kind of access, the latest records and then the earlier ones. Each is empty until it is needed.
    planes: [Box<[Record]>; 8],
    /// A bit for each plane that is not empty.
    present: u8,
}

impl Cells {
    pub fn new(size: u64) -> Self {
        Self { size: size.next_multiple_of(4) as usize, shift: 2, planes: Default::default(), present: 0 }
    }

    #[cold]
    fn refine(&mut self) {
        self.shift = 0;
        for plane in &mut self.planes {
            *plane = plane.iter().flat_map(|&cell| [cell; 4]).collect();
        }
    }

    #[cold]
    fn add_plane(&mut self, plane: usize) {
        (self.planes[plane], self.present) = (vec![0; self.size >> self.shift].into(), self.present | 1 << plane);
    }

    /// The planes that can hold a suspect.
    #[inline(always)]
    pub fn minded_by(judge: &Judge) -> u8 {
        AccessKind::ALL.iter().fold(0, |planes, &kind| planes | (3 * u8::from(judge.minds(kind))) << (2 * kind as u8))
    }

    /// Records an access of `len` bytes. Suspects' offsets get `base` added.
    #[inline(always)]
    pub fn record(
        &mut self,
        (judge, minded): (&Judge, u8),
        (later, offset, len): (Record, u64, u32),
        base: u64,
        suspects: &mut Vec<Suspect>,
    ) {
        let own = 2 * judge.kind as usize;
        if self.present >> own & 1 == 0 {
            self.add_plane(own);
        }
        if self.shift != 0 && (offset | u64::from(len)) % 4 != 0 {
            self.refine();
        }
        for index in (offset >> self.shift) as usize..((offset + u64::from(len)) >> self.shift) as usize {
            for plane in lanes::each((minded & self.present).into()) {
                let (earlier, earlier_kind) = (self.planes[plane % 8][index], AccessKind::ALL[plane / 2 % 4]);
                if !judge.is_ordered(earlier, later) && !judge.are_harmless_atomics(earlier, earlier_kind, later) {
                    let offset = base + ((index as u64) << self.shift);
                    suspects.push(Suspect { earlier, earlier_kind, later, offset, len: 1 << self.shift });
                }
            }
            let latest = std::mem::replace(&mut self.planes[own][index], later);
            if !judge.is_ordered(latest, later) {
                if self.present >> (own + 1) & 1 == 0 {
                    self.add_plane(own + 1);
                }
                let earlier = &mut self.planes[own + 1][index];
                *earlier = if judge.displaces([latest, *earlier], later) { latest } else { *earlier };
            }
        }
    }
}
