//! Reads a launch file, and checks it against its kernel.

mod arguments;
mod fill;
mod head;
mod images;
mod node;
mod sim;
mod values;

pub(crate) use fill::Pattern;
pub use node::Problem;

use crate::job::{Argument, Job, Range};
use crate::layout::Layout;
use crate::signature::Signature;
use crate::source::{Compiled, Source};
use anyhow::{Context, Result, anyhow};
use gridstep_report::short_path;
use head::Head;
use node::{Checked, Node};
use std::path::{Path, PathBuf};

pub const VERSION: usize = 1;
pub(crate) const LARGEST_BUFFER: usize = 4 << 30;
pub(crate) const TOO_LARGE: &str = "it is larger than the limit of 4 GiB";

pub struct Launch {
    pub job: Job,
    pub signature: Signature,
    /// For each argument that is a buffer or an image.
    pub arrays: Vec<Option<Array>>,
    pub compiled: Compiled,
}

/// How to look at an argument's memory, and what to do with it afterwards.
pub struct Array {
    pub layout: Layout,
    /// The elements in a row, if it has rows.
    pub width: Option<usize>,
    pub(crate) pattern: Option<fill::Pattern>,
    pub(crate) expected: Option<Vec<u8>>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) destination: Option<PathBuf>,
    pub(crate) dump: Option<Dump>,
}

/// How all of a buffer is printed, where a .sim file asks for that.
#[derive(Clone, Copy)]
pub(crate) enum Dump {
    Decimal,
    Hexadecimal,
}

/// An argument, with its array if it owns memory.
type Bound = (Argument, Option<Array>);

pub fn is_launch_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml" || ending == "sim")
}

impl Array {
    fn plain(layout: Layout) -> Self {
        Self { layout, width: None, pattern: None, expected: None, tolerance: None, destination: None, dump: None }
    }
}

impl Launch {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read the launch file {}", path.display()))?;
        let text = String::from_utf8(bytes)
            .with_context(|| format!("{} is not UTF-8 text; save it as that", path.display()))?;
        let path = std::path::absolute(path)?;
        Self::parse(&path, &text).map_err(|problem| anyhow!("{}:{problem}", short_path(&path.to_string_lossy())))
    }

    /// The source that a launch file names, its kernel, and every other file that it reads or writes.
    pub fn outline(path: &Path, text: &str) -> Result<(Source, Option<String>, Vec<PathBuf>), Problem> {
        let root = Node::parse(text.trim_start_matches('\u{feff}'))?;
        let folder = path.parent().unwrap_or(path);
        let arguments = root.get("args").map_or(&[][..], Node::entries).iter();
        let files =
            arguments.flat_map(|(_, node)| ["file", "expect", "save"].map(|key| node.get(key)?.text().ok())).flatten();
        let kernel = root.read("kernel", Node::text)?.map(str::to_owned);
        Ok((head::read_source(&root, folder)?, kernel, files.map(|file| folder.join(file)).collect()))
    }

    /// The path must be absolute.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches('\u{feff}');
        let folder = path.parent().unwrap_or(path);
        if path.extension().is_some_and(|ending| ending == "sim") {
            let (head, words) = sim::read_head(text, folder)?;
            return Self::assemble(path, head, |signature, _| sim::bind(words, signature));
        }
        let root = Node::parse(text)?;
        Self::assemble(path, Head::read(&root, folder)?, |signature, range| {
            arguments::bind(&root, signature, folder, range)
        })
    }

    /// Reads a .sim file as if its source held this kernel, so that nothing is compiled. It is for the fuzzer.
    #[doc(hidden)]
    pub fn check_sim(text: &str, folder: &Path, signature: &Signature) -> Result<(), Problem> {
        sim::bind(sim::read_head(text, folder)?.1, signature).map(drop)
    }

    fn assemble(
        path: &Path,
        mut head: Head,
        bind: impl FnOnce(&Signature, &Range) -> Checked<Vec<Bound>>,
    ) -> Checked<Self> {
        let (compiled, signature) = head.compile()?;
        let with_signature =
            |problem: Problem| Problem { text: format!("{}\n  the kernel is {signature}", problem.text), ..problem };
        let (arguments, arrays) = bind(&signature, &head.range).map_err(with_signature)?.into_iter().unzip();
        let Head { source, line, mut range, shared_bytes, kernel, .. } = head;
        if let (None, Some(required)) = (&range.local, signature.required_group_size) {
            range.local = Some(required[..range.global.len()].iter().map(|&size| size as usize).collect());
        }
        let kernel = kernel.unwrap_or_else(|| signature.name.clone());
        let library = compiled.library();
        let job = Job { file: path.to_owned(), line, source, library, kernel, range, shared_bytes, arguments };
        Ok(Self { job, signature, arrays, compiled })
    }
}
