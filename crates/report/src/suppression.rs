//! Entries that leave findings out.

use crate::{Finding, Kind, Location};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// A finding is left out if it matches every part that is given. `K` is how the kind is spelt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suppression<K = Kind> {
    pub kind: Option<K>,
    pub kernel: Option<String>,
    pub file: Option<String>,
    pub function: Option<String>,
    pub line: Option<u32>,
    /// The text of the line, which still matches after edits elsewhere have moved it.
    pub code: Option<String>,
    pub reason: Option<String>,
}

fn matches(pattern: &Option<String>, text: Option<&str>) -> bool {
    pattern.as_ref().is_none_or(|pattern| text.is_some_and(|text| WildMatch::new(pattern).matches(text)))
}

impl<K: Copy + Into<Kind>> Suppression<K> {
    pub fn plain(self) -> Suppression {
        let Self { kind, kernel, file, function, line, code, reason } = self;
        Suppression { kind: kind.map(Into::into), kernel, file, function, line, code, reason }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.kind.is_none_or(|kind| kind.into() == finding.kind)
            && matches(&self.kernel, finding.kernel.as_deref())
            && finding.places_of_fault().any(|at| self.covers_place(at))
    }

    fn covers_place(&self, at: &Location) -> bool {
        let file = self.file.as_ref().map(|file| file.replace('\\', "/").trim_start_matches("./").to_owned());
        let within_folder = file.as_ref().map(|file| format!("*/{file}"));
        let words = |text: &str| text.split_whitespace().collect::<String>();
        (matches(&file, at.file.as_deref()) || matches(&within_folder, at.file.as_deref()))
            && matches(&self.function, at.function.as_deref())
            && self.line.is_none_or(|line| at.line == Some(line))
            && self
                .code
                .as_deref()
                .is_none_or(|code| at.source.as_deref().is_some_and(|source| words(source).contains(&words(code))))
    }
}
