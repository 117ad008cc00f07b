//! A kernel's output under a debugger. Lines that came out before the user went back do not come out again.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Transcript {
    /// Texts, each with the tick that printed it.
    unshown: Vec<(u64, Vec<u8>)>,
    /// The same for the hashes of lines.
    shown: Vec<(u64, u64)>,
    /// How often each line has been shown in a future that was then undone.
    shown_ahead: FxHashMap<u64, u32>,
}

impl Transcript {
    pub fn add(&mut self, tick: u64, text: Vec<u8>) {
        self.unshown.push((tick, text));
    }

    pub fn return_to(&mut self, tick: u64) {
        self.unshown.retain(|(printed, _)| *printed < tick);
        let past = self.shown.partition_point(|(printed, _)| *printed < tick);
        self.shown.drain(past..).for_each(|(_, line)| *self.shown_ahead.entry(line).or_default() += 1);
    }

    pub fn take_new(&mut self) -> Vec<u8> {
        let mut new = Vec::new();
        for (tick, text) in self.unshown.drain(..) {
            for line in text.split_inclusive(|&byte| byte == b'\n') {
                let hash = xxhash_rust::xxh3::xxh3_64(line);
                self.shown.push((tick, hash));
                match self.shown_ahead.get_mut(&hash).filter(|count| **count != 0) {
                    Some(count) => *count -= 1,
                    None => new.extend(line),
                }
            }
        }
        new
    }
}
