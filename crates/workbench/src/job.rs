//! A launch as bytes, and how it passes to another process and back.

use crate::source::Source;
use anyhow::{Context, Result};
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

impl Range {
    /// How many groups there are along each axis. None unless they are all whole.
    pub(crate) fn grid(&self) -> Option<Vec<usize>> {
        let groups = |(&all, &each): (&usize, &usize)| all.checked_div(each).filter(|_| all.is_multiple_of(each));
        self.global.iter().zip(self.local.as_ref()?).map(groups).collect()
    }
}

impl Argument {
    /// It is null until it is given more.
    pub(crate) fn new(name: &str, line: u32) -> Self {
        Self { name: name.to_owned(), line, binding: Binding::Null, content: None, is_read_back: false }
    }
}

/// The head goes into `stem` as JSON, and last, so that it vouches for the contents beside it.
fn save<'a>(stem: &Path, head: &impl Serialize, contents: impl Iterator<Item = &'a Option<Vec<u8>>>) -> Result<()> {
    let write = || -> Result<()> {
        for (index, content) in contents.enumerate() {
            content.iter().try_for_each(|bytes| std::fs::write(content_path(stem, index), bytes))?;
        }
        Ok(std::fs::write(stem, serde_json::to_vec(head)?)?)
    };
    write().with_context(|| format!("cannot write to {}; make room there, or set TMPDIR", stem.display()))
}

fn content_path(stem: &Path, index: usize) -> PathBuf {
    stem.with_extension(index.to_string())
}

fn load_content(stem: &Path, index: usize) -> Option<Vec<u8>> {
    std::fs::read(content_path(stem, index)).ok()
}

impl Job {
    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&folder.join("job"), self, self.arguments.iter().map(|argument| &argument.content))
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let stem = folder.join("job");
        let mut job: Self = serde_json::from_slice(&std::fs::read(&stem)?)?;
        for (index, argument) in job.arguments.iter_mut().enumerate() {
            argument.content = load_content(&stem, index);
        }
        Ok(job)
    }
}

impl Outcome {
    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&folder.join("outcome"), self, self.contents.iter())
    }

    /// None if the job did not get to its end.
    pub fn load(folder: &Path, job: &Job) -> Option<Self> {
        let stem = folder.join("outcome");
        let outcome = serde_json::from_slice(&std::fs::read(&stem).ok()?).ok()?;
        Some(Self { contents: (0..job.arguments.len()).map(|index| load_content(&stem, index)).collect(), ..outcome })
    }
}
