//! The files that a run writes. All are opened before the program starts, so that a bad path costs no run.

use crate::options::Options;
use crate::suppressions::Suppressions;
use crate::toml_file;
use anyhow::{Context, Result, ensure};
use gridstep_report::Finding;
use serde_json::json;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct Outputs {
    json: Option<Output>,
    sarif: Option<Output>,
    occurrences: Option<Output>,
    /// With the entries that it has already.
    suppressions: Option<(Output, Suppressions)>,
}

struct Output {
    path: PathBuf,
    file: File,
    /// If not, as with a pipe, it is written once, at the end.
    can_be_rewritten: bool,
}

impl Output {
    /// What the file holds is left alone for now.
    fn open(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path);
        let file = file.with_context(|| {
            format!("cannot write to {}; name a file in a folder that exists and is writable", path.display())
        })?;
        let can_be_rewritten = file.metadata()?.is_file() && !path.starts_with("/dev") && !path.starts_with("/proc");
        Ok(Self { path: path.to_owned(), file, can_be_rewritten })
    }

    fn append(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).with_context(|| format!("cannot write to {}", self.path.display()))
    }

    fn replace(&mut self, text: &str) -> Result<()> {
        if self.can_be_rewritten {
            self.file.set_len(0)?;
            self.file.rewind()?;
        }
        self.append(text)
    }
}

fn json_line(finding: &Finding) -> String {
    serde_json::to_string(finding).unwrap_or_default() + "\n"
}

/// A report replaces what its file held, so no other option may name that file, by whatever path.
fn ensure_one_purpose(report: &Path, options: &Options) -> Result<()> {
    let identity =
        |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
    let written = [&options.json, &options.sarif, &options.write_suppressions].into_iter().flatten();
    let purposes = written.chain(&options.suppressions).filter(|path| identity(path) == identity(report)).count();
    ensure!(purposes <= 1, "{} is named for two purposes; give each its own file", report.display());
    Ok(())
}

impl Outputs {
    pub fn open(options: &Options) -> Result<Self> {
        let open = |path: &Option<PathBuf>| path.as_deref().map(Output::open).transpose();
        let json = open(&options.json)?;
        let sarif = open(&options.sarif)?;
        let suppressions = open(&options.write_suppressions)?;
        for report in json.iter().chain(&sarif).filter(|report| report.can_be_rewritten) {
            ensure_one_purpose(&report.path, options)?;
        }
        let with_entries = |output: Output| -> Result<_> {
            let known =
                if output.can_be_rewritten { Suppressions::read(&[&output.path])? } else { Suppressions::default() };
            Ok((output, known))
        };
        Ok(Self {
            json,
            sarif,
            occurrences: open(&options.occurrences)?,
            suppressions: suppressions.map(with_entries).transpose()?,
        })
    }

    /// The program has started, so the reports of an earlier run are out of date.
    pub fn begin(&mut self) -> Result<()> {
        self.json.iter_mut().chain(&mut self.sarif).try_for_each(|output| output.replace(""))
    }

    /// Writes a finding at once, in case we are killed. A failure shows again at the end.
    pub fn add(&mut self, finding: &Finding) {
        if let Some(json) = self.json.as_mut().filter(|json| json.can_be_rewritten) {
            let _ = json.append(&json_line(finding));
        }
    }

    /// Takes the finding's place among all, and the finding itself when it is new.
    pub fn note_occurrence(&mut self, index: usize, new: Option<&Finding>) {
        let Some(occurrences) = &mut self.occurrences else { return };
        let describe = |finding: &Finding| {
            let text = anstream::adapter::strip_str(&gridstep_report::render(finding)).to_string();
            json!({"index": index, "severity": finding.severity, "text": text})
        };
        let _ = occurrences.append(&format!("{}\n", new.map_or(json!({"index": index}), describe)));
    }

    /// Writes the findings with their final counts.
    pub fn finish(self, findings: &[&Finding]) -> Result<()> {
        if let Some(mut json) = self.json {
            json.replace(&findings.iter().copied().map(json_line).collect::<String>())?;
        }
        if let Some(mut sarif) = self.sarif {
            sarif.replace(&format!("{:#}\n", gridstep_report::sarif(findings)))?;
        }
        if let Some((mut output, known)) = self.suppressions {
            let heading = if output.file.metadata()?.len() == 0 {
                format!("version = {}\n", toml_file::VERSION)
            } else {
                String::new()
            };
            output.append(&(heading + &known.additions(findings.iter().copied())?))?;
        }
        Ok(())
    }
}
