//! Finds the stretches of letters that a source shares with files.

use super::text::Text;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Files are probed with this many letters, at every `PROBE_STEP`th, so no run of their sum is missed.
const PROBE: usize = 8;
const PROBE_STEP: usize = 3;
/// Repetitive text has more places for one probe than are worth trying.
const MOST_PLACES: usize = 64;
/// A run this long is no coincidence, whatever else its file holds.
const CONVINCING: usize = 200;
/// A shorter run counts only if it lies about where a longer one puts it.
const SELF_STANDING: usize = 48;
const NEARBY: usize = 300;

/// Letters that are the same in the source and in a file.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub file: usize,
    pub file_start: usize,
    pub source_start: usize,
    pub length: usize,
}

impl Run {
    pub fn source_end(&self) -> usize {
        self.source_start + self.length
    }

    fn continues(&self, other: &Self) -> bool {
        self.file == other.file
            && (self.file_start < other.file_start) == (self.source_start < other.source_start)
            && (self.file_start + other.source_start).abs_diff(other.file_start + self.source_start) < NEARBY
    }
}

pub(super) struct Matcher<'a> {
    source: &'a [u8],
    places: FxHashMap<&'a [u8], Vec<usize>>,
    runs: Vec<Run>,
    /// The letters of the source that files account for in full, leaving no doubt.
    settled: Vec<bool>,
    /// The letters between braces. Hosts put defines and declarations around a file's text, but seldom code.
    in_bodies: Vec<bool>,
}

fn common_prefix<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl<'a> Matcher<'a> {
    pub fn new(source: &'a Text) -> Self {
        let mut places: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
        for (start, probe) in source.letters.windows(PROBE).enumerate() {
            let known = places.entry(probe).or_default();
            known.extend((known.len() < MOST_PLACES).then_some(start));
        }
        let depths = source.letters.iter().scan(0, |depth, &letter| {
            *depth += i32::from(letter == b'{') - i32::from(letter == b'}');
            Some(*depth > 0)
        });
        let (settled, in_bodies) = (vec![false; source.letters.len()], depths.collect());
        Self { source: &source.letters, places, runs: Vec::new(), settled, in_bodies }
    }

    /// Keeps the runs of a file if it looks like one that the source came from, and returns whether it does.
    pub fn consider(&mut self, file: usize, text: &Text, is_kernel_file: bool) -> bool {
        let mut runs = self.runs_in(file, &text.letters);
        let mut covered = vec![false; if runs.is_empty() { 0 } else { self.source.len() }];
        let solid = runs.iter().filter(|run| run.length >= (2 * PROBE).min(self.source.len()));
        solid.for_each(|run| covered[run.source_start..run.source_end()].fill(true));
        let shared = covered.iter().filter(|&&covered| covered).count();
        // Kernels in one project resemble each other, so a mere likeness to a kernel file says little.
        let needed_percent = if is_kernel_file { 80 } else { 50 };
        let code = self.in_bodies.iter().filter(|&&in_body| in_body).count();
        let shared_code =
            self.in_bodies.iter().zip(&covered).filter(|&(&in_body, &covered)| in_body && covered).count();
        let is_share = |part: usize, whole: usize, percent: usize| part > 0 && part * 100 >= whole * percent;
        let is_convincing = is_share(shared, self.source.len(), needed_percent)
            || (is_share(shared_code, code, needed_percent) && self.shares_kernel_name(text))
            || is_share(shared, text.letters.len(), 80);
        if !is_convincing {
            runs.retain(|run| run.length >= CONVINCING);
        }
        for run in runs.iter().filter(|run| run.length == text.letters.len() || run.length == self.source.len()) {
            self.settled[run.source_start..run.source_end()].fill(true);
        }
        self.runs.extend(&runs);
        !runs.is_empty()
    }

    /// Short kernels have much code in common by chance, but seldom their name as well.
    fn shares_kernel_name(&self, text: &Text) -> bool {
        let from_kernel = memchr::memmem::find(self.source, b"kernelvoid").map(|start| &self.source[start..]);
        let heading = from_kernel.and_then(|rest| rest.split_inclusive(|&letter| letter == b'(').next());
        heading.is_some_and(|heading| memchr::memmem::find(&text.letters, heading).is_some())
    }

    fn runs_in(&self, file: usize, letters: &[u8]) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut at = 0;
        while let Some(probe) = letters.get(at..at + PROBE) {
            let extend = |&place: &usize| {
                let back = common_prefix(letters[..at].iter().rev(), self.source[..place].iter().rev());
                let forward = common_prefix(letters[at..].iter(), self.source[place..].iter());
                Run { file, file_start: at - back, source_start: place - back, length: back + forward }
            };
            let longest = self
                .places
                .get(probe)
                .and_then(|places| places.iter().map(extend).min_by_key(|run| Reverse(run.length)));
            at = longest.map_or(at + PROBE_STEP, |run| run.file_start + run.length + 1 - PROBE);
            runs.extend(longest);
        }
        runs
    }

    pub fn is_complete(&self) -> bool {
        !self.settled.contains(&false)
    }

    /// Gives each letter to the longest run that holds it. Among equals, the file considered first wins.
    pub fn finish(mut self) -> Vec<Run> {
        self.runs.sort_by_key(|run| Reverse(run.length));
        let mut chosen: BTreeMap<usize, Run> = BTreeMap::new();
        for run in self.runs {
            // Those already chosen are longer, so they can overlap only its ends.
            let before = chosen.range(..=run.source_start).next_back().map(|(_, run)| *run);
            let after = chosen.range(run.source_start + 1..).next().map(|(_, run)| *run);
            let start = before.map_or(0, |before| before.source_end()).max(run.source_start);
            let end = after.map_or(usize::MAX, |after| after.source_start).min(run.source_end());
            let is_believable = run.length >= SELF_STANDING
                || chosen.is_empty()
                || before.iter().chain(&after).any(|neighbour| run.continues(neighbour));
            if start < end && is_believable {
                let file_start = run.file_start + (start - run.source_start);
                chosen.insert(start, Run { file: run.file, file_start, source_start: start, length: end - start });
            }
        }
        chosen.into_values().collect()
    }
}
