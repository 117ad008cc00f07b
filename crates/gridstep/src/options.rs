//! The options of `run`, from the command line and from `gridstep.toml`.

use crate::toml_file::{self, one_or_many};
use anyhow::{Result, bail};
use clap::Args;
use gridstep_channel::Settings;
use gridstep_report::words::nearest;
use gridstep_report::{Kind, Kinds};
use serde::{Deserialize, Deserializer, Serialize};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

const SETTINGS_FILE: &str = "gridstep.toml";

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// Write the findings as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// The status to exit with after an error, if the program's own is 0 [default: 1]
    #[arg(long, value_name = "STATUS")]
    pub error_exitcode: Option<u8>,
    /// Stop the program at the first error
    #[arg(long)]
    pub fail_fast: bool,
    /// Fail if no launch was checked
    #[arg(long)]
    pub require_launches: bool,
    /// Switch checks on, such as overflow,nan
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    enable: Vec<KindName>,
    /// Switch checks off
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    disable: Vec<KindName>,
    /// Check only the kernels with these names, in which * and ? are wildcards
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    pub kernel: Vec<String>,
    /// Also report the races that correct programs rely on, such as writes of one value
    #[arg(long)]
    pub strict_races: bool,
    /// Afterwards, verify each distinct launch for all that its buffers may hold
    #[arg(long)]
    pub verify: bool,
    /// The time that --verify may take for one launch [default: 30s]
    #[arg(long, value_name = "TIME")]
    pub verify_timeout: Option<TimeLimit>,
    /// Check only this share of each launch's work-groups for races, such as 10%. All get the other checks
    #[arg(long, value_name = "SHARE")]
    sample: Option<Share>,
    /// Abandon a launch that takes longer, and report a hang: seconds, or a time such as 500ms
    #[arg(long, value_name = "TIME")]
    timeout: Option<TimeLimit>,
    /// Choose another order of work-groups [default: 0, which is their natural order]
    #[arg(long, value_name = "NUMBER")]
    seed: Option<u64>,
    /// The threads that run a launch [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroU16>,
    /// Imitate a GPU's limits: nvidia, amd, intel or mali, and single ones such as local-memory=16K
    #[arg(long, value_name = "DEVICE", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    device: Vec<String>,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "one_or_many")]
    pub suppressions: Vec<PathBuf>,
    /// Add an entry for each finding to this suppressions file
    #[arg(long, value_name = "FILE")]
    pub write_suppressions: Option<PathBuf>,
    /// Look for the kernels' source files here too
    #[arg(long, value_name = "FOLDER")]
    #[serde(deserialize_with = "one_or_many")]
    source_dir: Vec<PathBuf>,
    /// Read settings from this file [default: the nearest gridstep.toml, from the working folder up]
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// For the Python package: write a line each time that a finding is met
    #[arg(long, hide = true)]
    #[serde(skip)]
    pub occurrences: Option<PathBuf>,
    /// Run kernels as they were written, which is slower and finds the same
    #[arg(long, hide = true)]
    #[serde(skip)]
    no_passes: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct KindName(pub Kind);

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct TimeLimit(pub Duration);

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Share(f64);

/// A settings file may leave the quotes off a number.
fn parse_number_or_text<T: FromStr>(value: &toml::Value) -> Result<T, T::Err> {
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
}

impl From<KindName> for Kind {
    fn from(name: KindName) -> Self {
        name.0
    }
}

impl FromStr for KindName {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let meant = || nearest(word, Kind::NAMES.iter().copied()).unwrap_or_default();
        word.trim().parse().map(Self).map_err(|_| format!("unknown kind `{word}`; did you mean `{}`?", meant()))
    }
}

impl<'de> Deserialize<'de> for KindName {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        toml_file::parsed(source)
    }
}

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let limit = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|limit| !limit.is_zero());
        limit
            .map(Self)
            .ok_or_else(|| format!("`{text}` is no time limit; give seconds above 0, or a time such as 500ms or 2min"))
    }
}

impl TryFrom<toml::Value> for TimeLimit {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        parse_number_or_text(&value)
    }
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
        let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
        share.filter(|&share| share > 0.0 && share <= 1.0).map(Self).ok_or_else(|| {
            format!(
                "`{text}` is no share; give a percentage such as 10%, or a fraction above 0 and up to 1 such as 0.1"
            )
        })
    }
}

impl TryFrom<toml::Value> for Share {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        parse_number_or_text(&value)
    }
}

fn nearest_settings_file() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let mut candidates = here.ancestors().map(|folder| folder.join(SETTINGS_FILE));
    candidates.find(|path| path.is_file() && !gridstep_channel::folders::is_planted(path))
}

impl Options {
    /// Fills in what the command line leaves open from the settings file, and adds to its lists.
    pub fn with_settings_file(self) -> Result<Self> {
        let Some(path) = self.config.clone().or_else(nearest_settings_file) else { return Ok(self) };
        let mut file: Self = toml_file::read(&path, &|_| Self::keys())?;
        let paths = [&mut file.json, &mut file.sarif, &mut file.write_suppressions].into_iter().flatten();
        for relative in paths.chain(&mut file.suppressions).chain(&mut file.source_dir) {
            *relative = path.parent().unwrap_or(Path::new("")).join(&relative);
        }
        file.disable.retain(|off| self.enable.iter().all(|on| on.0 != off.0));
        Ok(Self {
            json: self.json.or(file.json),
            sarif: self.sarif.or(file.sarif),
            error_exitcode: self.error_exitcode.or(file.error_exitcode),
            fail_fast: self.fail_fast || file.fail_fast,
            require_launches: self.require_launches || file.require_launches,
            enable: [file.enable, self.enable].concat(),
            disable: [file.disable, self.disable].concat(),
            kernel: if self.kernel.is_empty() { file.kernel } else { self.kernel },
            strict_races: self.strict_races || file.strict_races,
            verify: self.verify || file.verify,
            verify_timeout: self.verify_timeout.or(file.verify_timeout),
            sample: self.sample.or(file.sample),
            timeout: self.timeout.or(file.timeout),
            seed: self.seed.or(file.seed),
            threads: self.threads.or(file.threads),
            device: [file.device, self.device].concat(),
            suppressions: [file.suppressions, self.suppressions].concat(),
            write_suppressions: self.write_suppressions.or(file.write_suppressions),
            source_dir: [self.source_dir, file.source_dir].concat(),
            ..self
        })
    }

    /// A settings file's keys are the long options.
    fn keys() -> Vec<String> {
        let command = Self::augment_args(clap::Command::new("run"));
        let options = command.get_arguments().filter(|option| !option.is_hide_set()).filter_map(clap::Arg::get_long);
        options.filter(|&name| name != "config").map(str::to_owned).collect()
    }

    /// What the driver needs to know.
    pub fn settings(&self) -> Result<Settings> {
        let checks = self.enable.iter().fold(Kinds::default(), |checks, on| checks.with(on.0));
        if let Some(missing) = self.source_dir.iter().find(|folder| !folder.is_dir()) {
            bail!("the source folder {} does not exist; correct or remove it", missing.display());
        }
        Ok(Settings {
            checks: self.disable.iter().fold(checks, |checks, off| checks.without(off.0)),
            strict_races: self.strict_races,
            sample: self.sample.map(|share| share.0),
            seed: self.seed.unwrap_or(0),
            threads: self.threads.map(|threads| threads.get().into()),
            timeout: self.timeout.map(|limit| limit.0),
            kernels: self.kernel.iter().map(|name| name.trim().to_owned()).collect(),
            source_folders: self.source_dir.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            sends_launches: self.verify,
            skips_passes: self.no_passes,
            device: crate::presets::device(&self.device)?,
            ..Settings::default()
        })
    }
}
