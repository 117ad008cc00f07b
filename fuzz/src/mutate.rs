//! Changes text by whole words and lines, which gets past a parser far more often than changing bytes.

use fastrand::Rng;
use std::path::Path;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "4",
    "8",
    "16",
    "64",
    "255",
    "256",
    "65536",
    "2147483648",
    "4294967295",
    "1099511627776",
    "9223372036854775807",
    "18446744073709551615",
];
const TYPES: &[&str] = &["i1", "i8", "i24", "i64", "i128", "half", "double", "f16", "f64", "u8", "s16", "b64", "ptr"];

/// Holds the words that a parser knows.
pub struct Mutator(Vec<String>);

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn literals_under(path: &Path) -> Vec<String> {
    if let Ok(entries) = path.read_dir() {
        return entries.flat_map(|entry| literals_under(&entry.unwrap().path())).collect();
    }
    let source = std::fs::read_to_string(path).unwrap();
    source.split('"').filter(|text| !text.is_empty() && text.chars().all(is_in_word)).map(str::to_owned).collect()
}

impl Mutator {
    /// Takes the string literals of these files and folders in `crates`.
    pub fn new(sources: &[&str]) -> Self {
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
        let literals = sources.iter().flat_map(|source| literals_under(&crates.join(source)));
        Self(literals.chain(TYPES.iter().map(|&name| name.to_owned())).collect())
    }

    /// Gives the new size, or none if it is libFuzzer's turn.
    pub fn mutate(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
        let changed = self.change(str::from_utf8(&data[..size]).ok()?, &mut Rng::with_seed(seed.into()))?;
        data.get_mut(..most)?.get_mut(..changed.len())?.copy_from_slice(changed.as_bytes());
        Some(changed.len())
    }

    fn change(&self, text: &str, random: &mut Rng) -> Option<String> {
        let way = random.u8(..10);
        let is_part = |letter: char| match way {
            0 => letter != '\n',
            1 => !",;()\n".contains(letter),
            2 | 3 => letter.is_ascii_digit(),
            _ => is_in_word(letter),
        };
        let parts: Vec<&str> = text.split(|letter| !is_part(letter)).filter(|part| !part.is_empty()).collect();
        let old = *random.choice(&parts)?;
        let new = match way {
            0 | 1 if random.u8(..4) == 0 => "",
            0..=2 | 4 => random.choice(&parts)?,
            3 => random.choice(NUMBERS)?,
            5 => random.choice(TYPES)?,
            6 | 7 => random.choice(&self.0)?,
            _ => return None,
        };
        if way >= 4 && random.u8(..4) == 0 {
            return Some(text.replace(old, new));
        }
        let start = old.as_ptr().addr() - text.as_ptr().addr();
        Some([&text[..start], new, &text[start + old.len()..]].concat())
    }
}

/// Defines a target. One that takes text names the sources of its parser.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            $crate::$name(input);
        });
    };
    ($name:ident, $sources:expr) => {
        $crate::target!($name);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            static MUTATOR: std::sync::OnceLock<$crate::Mutator> = std::sync::OnceLock::new();
            let changed = MUTATOR.get_or_init(|| $crate::Mutator::new(&$sources)).mutate(data, size, most, seed);
            changed.unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, most))
        });
    };
}
