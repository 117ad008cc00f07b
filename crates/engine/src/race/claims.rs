//! Shows at a glance that a stretch between two barriers has no race: no word that is written has two users.

use super::Access;
use crate::lanes::{self, LANES, Offsets, RUN, is_run, simd, stretch, stretches};

/// The low bits of a claim name its user. The epoch lies above these two fields.
const SEVERAL: u32 = 0xfff;
const WRITTEN: u32 = 0x1000;
const EPOCH: u32 = 0x2000;
/// All atomics count as one user.
const ATOMICS: u32 = WRITTEN | (SEVERAL - 1);

#[derive(Clone)]
pub(super) struct Claims {
    words: Vec<u32>,
    epoch: u32,
}

/// Adds a claim to a word, and tells whether they clash.
#[inline(always)]
fn add(word: &mut u32, claim: u32, epoch: u32) -> bool {
    let several = if (*word ^ claim) & SEVERAL == 0 { 0 } else { SEVERAL };
    *word = if *word < epoch { claim } else { *word | claim | several };
    *word & (WRITTEN | SEVERAL) == WRITTEN | SEVERAL
}

#[inline(always)]
fn add_to_span(words: &mut [u32], (start, len): (u32, u32), claim: u32, epoch: u32) -> bool {
    let span = &mut words[start as usize / 4..(start as usize + len as usize).div_ceil(4)];
    span.iter_mut().fold(false, |clashes, word| clashes | add(word, claim, epoch))
}

simd! {
    /// `claim` is that of lane 0, and each further lane's is `step` more.
    fn add_each(words: &mut [u32], access: &Access, offsets: &[u32; LANES], claims: (u32, u32), epoch: u32) -> bool {
        let ((claim, step), mut clashes) = (claims, false);
        let is_whole_words =
            access.len == 4 && offsets.iter().fold(access.distance, |all, offset| all | offset) % 4 == 0;
        for (first, lanes) in stretches(access.mask) {
            let (offsets, claim) = (stretch(offsets, first), claim + step * first as u32);
            let word = |index: usize| (offsets[index % RUN] + access.distance) as usize / 4;
            if !is_whole_words {
                for index in lanes::each(lanes.into()) {
                    let span = (offsets[index % RUN] + access.distance, access.len);
                    clashes |= add_to_span(words, span, claim + step * index as u32, epoch);
                }
            } else if lanes == u8::MAX && is_run(offsets, 4) {
                for (index, word) in words[word(0)..][..RUN].iter_mut().enumerate() {
                    clashes |= add(word, claim + step * index as u32, epoch);
                }
            } else if lanes == u8::MAX && step != 0 && is_run(offsets, 0) {
                clashes |= add(&mut words[word(0)], claim | SEVERAL, epoch);
            } else {
                for index in lanes::each(lanes.into()) {
                    clashes |= add(&mut words[word(index)], claim + step * index as u32, epoch);
                }
            }
        }
        clashes
    }
}

impl Claims {
    pub fn new(size: u64) -> Self {
        Self { words: vec![0; size.div_ceil(4) as usize], epoch: EPOCH }
    }

    pub fn forget(&mut self) {
        self.epoch = self.epoch.checked_add(EPOCH).unwrap_or_else(|| {
            self.words.fill(0);
            EPOCH
        });
    }

    /// Tells whether the access clashes with itself or an earlier one.
    #[inline]
    pub fn add(&mut self, access: &Access, offsets: Offsets) -> bool {
        let (user, step) = match access.kind {
            kind if kind.is_atomic() => (ATOMICS, 0),
            kind => (access.first_item | if kind.writes() { WRITTEN } else { 0 }, 1),
        };
        match offsets {
            Offsets::Each(spread) => {
                add_each(&mut self.words, access, &spread.lanes, (self.epoch | user, step), self.epoch)
            }
            Offsets::Same(offset) => {
                let is_alone = step == 0 || access.mask.is_power_of_two();
                let user = if is_alone { user + step * lanes::first(access.mask) as u32 } else { user | SEVERAL };
                add_to_span(
                    &mut self.words,
                    (offset as u32 + access.distance, access.len),
                    self.epoch | user,
                    self.epoch,
                )
            }
        }
    }
}
