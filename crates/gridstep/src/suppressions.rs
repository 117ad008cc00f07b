//! Files that list the findings to leave out. docs/testing.md describes them.

use crate::options::KindName;
use crate::toml_file;
use anyhow::{Result, bail};
use gridstep_report::{Finding, Location, short_path};
use serde::{Deserialize, Serialize};
use std::path::Path;
use wildmatch::WildMatch;

const ENTRY_KEYS: [&str; 7] = ["kind", "kernel", "file", "function", "line", "code", "reason"];

#[derive(Default, Serialize, Deserialize)]
pub struct Suppressions {
    #[serde(default)]
    suppress: Vec<Entry>,
}

/// A finding is left out if it matches every part that is given.
#[derive(Default, Serialize, Deserialize)]
struct Entry {
    kind: Option<KindName>,
    kernel: Option<String>,
    file: Option<String>,
    function: Option<String>,
    line: Option<u32>,
    /// The text of the line, which still matches after edits elsewhere have moved it.
    code: Option<String>,
    reason: Option<String>,
}

fn matches(pattern: &Option<String>, text: Option<&str>) -> bool {
    pattern.as_ref().is_none_or(|pattern| text.is_some_and(|text| WildMatch::new(pattern).matches(text)))
}

impl Entry {
    fn covers(&self, finding: &Finding) -> bool {
        self.kind.is_none_or(|kind| kind.0 == finding.kind)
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

    fn for_finding(finding: &Finding) -> Self {
        let at = finding.places_of_fault().next().cloned().unwrap_or_default();
        let code = at.source.as_ref().map(|source| source.trim().to_owned()).filter(|code| !code.is_empty());
        // A path from outside the working folder would not match on another machine, and a saved source's name
        // changes with any edit.
        let name = |file: &str| Path::new(file).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = at
            .file
            .as_deref()
            .filter(|file| !Path::new(file).starts_with(gridstep_channel::cache_folder()))
            .map(short_path);
        Self {
            kind: Some(KindName(finding.kind)),
            kernel: finding.kernel.clone(),
            file: file.map(|file| if file.starts_with('/') { name(file) } else { file.to_owned() }),
            function: at.function,
            line: at.line.filter(|_| code.is_none()),
            code,
            reason: Some(finding.message.clone()),
        }
    }
}

impl Suppressions {
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let keys = |table: &str| {
            if table.is_empty() { vec!["suppress".to_owned()] } else { ENTRY_KEYS.map(str::to_owned).into() }
        };
        let mut all = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let file: Self = toml_file::read(path, &keys)?;
            let is_empty = |entry: &Entry| {
                entry.kind.is_none()
                    && entry.line.is_none()
                    && [&entry.kernel, &entry.file, &entry.function, &entry.code] == [&None; 4]
            };
            if let Some(index) = file.suppress.iter().position(is_empty) {
                bail!(
                    "{}: entry {} would silence everything; give it a `kind`, `kernel`, `file` or other key to match",
                    path.display(),
                    index + 1
                );
            }
            all.suppress.extend(file.suppress);
        }
        Ok(all)
    }

    pub fn cover(&self, finding: &Finding) -> bool {
        self.suppress.iter().any(|entry| entry.covers(finding))
    }

    /// The text to append to this file so that it covers the findings too.
    pub fn additions<'a>(mut self, findings: impl Iterator<Item = &'a Finding>) -> Result<String> {
        let before = self.suppress.len();
        for finding in findings {
            if !self.cover(finding) {
                self.suppress.push(Entry::for_finding(finding));
            }
        }
        let added = Self { suppress: self.suppress.split_off(before) };
        Ok(if added.suppress.is_empty() { String::new() } else { format!("\n{}", toml::to_string(&added)?) })
    }
}
