//! A launch as bytes, and how it passes to another process and back.

use crate::signature::Source;
use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The launch file, and its line that names the kernel. Reports point there.
    pub file: PathBuf,
    pub line: u32,
    pub source: Source,
    /// That CUDA has been built into.
    pub library: PathBuf,
    pub kernel: String,
    pub range: Range,
    /// CUDA's dynamic shared memory.
    pub shared_bytes: u64,
    pub arguments: Vec<Argument>,
}

/// In work-items, for each dimension.
#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub line: u32,
    pub binding: Binding,
    /// Memory without any starts undefined.
    #[serde(skip)]
    pub content: Option<Vec<u8>>,
    pub is_read_back: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Binding {
    Value(Vec<u8>),
    Null,
    Local(usize),
    /// The memory of the argument with this index.
    Same(usize),
    /// Flags and codes are OpenCL's.
    Memory {
        size: usize,
        flags: u64,
        image: Option<Image>,
    },
    Sampler {
        is_normalised: bool,
        addressing: u32,
        filter: u32,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Image {
    pub kind: u32,
    pub order: u32,
    pub channel: u32,
    /// With the layers after the last dimension, and then ones.
    pub region: [usize; 3],
    pub depth: usize,
    pub layers: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub device: String,
    /// For each size of group that was asked for, the kernel's time, or why it could not run.
    pub seconds: Vec<Result<f64, String>>,
    /// For each argument that is read back.
    #[serde(skip)]
    pub contents: Vec<Option<Vec<u8>>>,
}

fn save<'a>(stem: &Path, head: &impl Serialize, contents: impl Iterator<Item = &'a Option<Vec<u8>>>) -> Result<()> {
    let write = || -> Result<()> {
        for (index, content) in contents.enumerate() {
            content.iter().try_for_each(|bytes| std::fs::write(stem.with_extension(index.to_string()), bytes))?;
        }
        Ok(std::fs::write(stem, serde_json::to_vec(head)?)?)
    };
    write().with_context(|| format!("cannot write to {}; make room there, or set TMPDIR", stem.display()))
}

fn load<T: DeserializeOwned>(stem: &Path) -> Result<(T, impl Fn(usize) -> Option<Vec<u8>> + use<T>)> {
    let stem = stem.to_owned();
    Ok((serde_json::from_slice(&std::fs::read(&stem)?)?, move |index: usize| {
        std::fs::read(stem.with_extension(index.to_string())).ok()
    }))
}

impl Job {
    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&folder.join("job"), self, self.arguments.iter().map(|argument| &argument.content))
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let (mut job, content): (Self, _) = load(&folder.join("job"))?;
        job.arguments.iter_mut().enumerate().for_each(|(index, argument)| argument.content = content(index));
        Ok(job)
    }
}

impl Outcome {
    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&folder.join("outcome"), self, self.contents.iter())
    }

    /// None if the job did not get to its end.
    pub fn load(folder: &Path, job: &Job) -> Option<Self> {
        let (outcome, content) = load(&folder.join("outcome")).ok()?;
        Some(Self { contents: (0..job.arguments.len()).map(content).collect(), ..outcome })
    }
}
