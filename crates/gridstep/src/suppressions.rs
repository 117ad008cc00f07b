//! Files that list the findings to leave out. docs/testing.md describes them.

use crate::options::KindName;
use crate::toml_file;
use anyhow::{Result, bail};
use gridstep_report::{Finding, Suppression, short_path};
use serde::{Deserialize, Serialize};
use std::path::Path;

const ENTRY_KEYS: [&str; 7] = ["kind", "kernel", "file", "function", "line", "code", "reason"];

#[derive(Default, Serialize, Deserialize)]
pub struct Suppressions {
    #[serde(default)]
    suppress: Vec<Entry>,
}

type Entry = Suppression<KindName>;

fn entry_for(finding: &Finding) -> Entry {
    let at = finding.places_of_fault().next().cloned().unwrap_or_default();
    let code = at.source.as_ref().map(|source| source.trim().to_owned()).filter(|code| !code.is_empty());
    // A path from outside the working folder would not match on another machine, and a saved source's name
    // changes with any edit.
    let name = |file: &str| Path::new(file).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = at
        .file
        .as_deref()
        .filter(|file| !Path::new(file).starts_with(gridstep_channel::folders::cache_folder()))
        .map(short_path);
    Entry {
        kind: Some(KindName(finding.kind)),
        kernel: finding.kernel.clone(),
        file: file.map(|file| if file.starts_with('/') { name(file) } else { file.to_owned() }),
        function: at.function,
        line: at.line.filter(|_| code.is_none()),
        code,
        reason: Some(finding.message.clone()),
    }
}

fn matches_everything(entry: &Entry) -> bool {
    let texts = [&entry.kernel, &entry.file, &entry.function, &entry.code];
    entry.kind.is_none() && entry.line.is_none() && texts.iter().all(|text| text.is_none())
}

impl Suppressions {
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let keys = |table: &str| {
            if table.is_empty() { vec!["suppress".to_owned()] } else { ENTRY_KEYS.map(str::to_owned).into() }
        };
        let mut all = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let file: Self = toml_file::read(path, &keys)?;
            if let Some(index) = file.suppress.iter().position(matches_everything) {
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

    pub fn into_entries(self) -> Vec<Suppression> {
        self.suppress.into_iter().map(Entry::plain).collect()
    }

    pub fn cover(&self, finding: &Finding) -> bool {
        self.suppress.iter().any(|entry| entry.covers(finding))
    }

    /// The text to append to this file so that it covers the findings too.
    pub fn additions<'a>(mut self, findings: impl Iterator<Item = &'a Finding>) -> Result<String> {
        let before = self.suppress.len();
        for finding in findings {
            if !self.cover(finding) {
                self.suppress.push(entry_for(finding));
            }
        }
        let added = Self { suppress: self.suppress.split_off(before) };
        Ok(if added.suppress.is_empty() { String::new() } else { format!("\n{}", toml::to_string(&added)?) })
    }
}
