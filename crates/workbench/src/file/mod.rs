//! Reads a launch file, and checks it against its kernel.

mod arguments;
mod fill;
mod images;
mod node;
mod sim;
mod values;

pub use node::Problem;

use crate::job::{Argument, Job, Range};
use crate::layout::Layout;
use crate::signature::{Compiled, LIBRARY, Signature, Source};
use anyhow::{Context, Result, anyhow};
use gridstep_report::short_path;
use node::{Checked, Node};
use std::path::{Path, PathBuf};

pub const VERSION: usize = 1;
const KEYS: [&str; 11] =
    ["version", "source", "kernel", "options", "global", "local", "offset", "grid", "block", "shared", "args"];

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
    /// Whether all of it is printed, and if so in hexadecimal.
    pub(crate) dump: Option<bool>,
}

/// All but the arguments.
struct Head {
    source: Source,
    source_line: u32,
    kernel: Option<String>,
    line: u32,
    range: Range,
    shared_bytes: u64,
}

type Bound = Vec<(Argument, Option<Array>)>;

pub(crate) use fill::Pattern;

pub fn is_launch_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml" || ending == "sim")
}

impl Array {
    fn plain(layout: Layout) -> Self {
        Self { layout, width: None, pattern: None, expected: None, tolerance: None, destination: None, dump: None }
    }
}

fn sizes(node: &Node) -> Checked<Vec<usize>> {
    let sizes = node.list(Node::positive)?;
    if (1..=3).contains(&sizes.len()) { Ok(sizes) } else { Err(node.mismatch("one to three sizes")) }
}

fn read_range(root: &Node, is_cuda: bool) -> Checked<Range> {
    [["global", "grid"], ["local", "block"]].iter().try_for_each(|keys| root.at_most_one(keys))?;
    let mut local = root.read("local", sizes)?.or(root.read("block", sizes)?);
    let mut offset = root.read("offset", |node| node.list(Node::natural))?;
    let (global, grid) = (root.read("global", sizes)?, root.read("grid", sizes)?);
    let at = |key: &str| root.get(key).unwrap_or(root);
    if local.is_none() && (is_cuda || grid.is_some()) {
        return Err(root.problem("the size of a block is missing; add a line such as `block = [256]`"));
    }
    let mut global = global
        .or(grid.clone())
        .ok_or_else(|| root.problem("the size of the launch is missing; add a line such as `global = [1024]`"))?;
    if grid.is_some() {
        let (block, dimensions) = (local.get_or_insert_default(), global.len());
        block.resize(dimensions.max(block.len()), 1);
        global.resize(block.len(), 1);
        global.iter_mut().zip(block).for_each(|(count, size)| *count = count.saturating_mul(*size));
    }
    for (key, other) in [("local", &local), ("offset", &offset)] {
        if let Some(other) = other.as_ref().filter(|other| other.len() != global.len()) {
            return Err(at(key).problem(format!(
                "`{key}` has {} sizes and `global` has {}; give both as many",
                other.len(),
                global.len()
            )));
        }
    }
    offset.take_if(|offset| offset.iter().all(|&distance| distance == 0));
    if is_cuda && (offset.is_some() || global.iter().zip(local.iter().flatten()).any(|(all, each)| all % each != 0)) {
        return Err(at("global").problem("a CUDA launch has whole blocks and no offset; give `grid` and `block`"));
    }
    Ok(Range { global, local, offset })
}

fn read_source(root: &Node, folder: &Path) -> Checked<Source> {
    if let Some(version) = root.get("version").filter(|version| !matches!(version.positive(), Ok(..=VERSION))) {
        return Err(version.problem(format!(
            "this gridstep reads launch files up to `version = {VERSION}`; upgrade it, or write that"
        )));
    }
    root.allow(&KEYS, "key")?;
    let path = root
        .read("source", Node::text)?
        .ok_or_else(|| root.problem("the source is missing; add a line such as `source = \"kernel.cl\"`"))?;
    let options = root.read("options", |node| node.list(|option| Ok(option.text()?.to_owned())))?.unwrap_or_default();
    Ok(Source { path: folder.join(path), folder: folder.to_owned(), options: options.join(" ") })
}

fn read_head(root: &Node, folder: &Path) -> Checked<Head> {
    let (source, line_of) = (read_source(root, folder)?, |key| root.get(key).map_or(1, |node| node.line));
    if let Some(shared) = root.get("shared").filter(|_| !source.is_cuda()) {
        return Err(shared.problem("`shared` is for CUDA; give a `local` argument its `len`"));
    }
    Ok(Head {
        source_line: line_of("source"),
        kernel: root.read("kernel", Node::text)?.map(str::to_owned),
        line: line_of("kernel"),
        range: read_range(root, source.is_cuda())?,
        shared_bytes: root.read("shared", Node::natural)?.unwrap_or(0) as u64,
        source,
    })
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
        let (root, folder) = (Node::parse(text.trim_start_matches('\u{feff}'))?, path.parent().unwrap_or(path));
        let arguments = root.get("args").map_or(&[][..], Node::entries).iter();
        let files =
            arguments.flat_map(|(_, node)| ["file", "expect", "save"].map(|key| node.get(key)?.text().ok())).flatten();
        let kernel = root.read("kernel", Node::text)?.map(str::to_owned);
        Ok((read_source(&root, folder)?, kernel, files.map(|file| folder.join(file)).collect()))
    }

    /// The path must be absolute.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Problem> {
        let (text, folder) = (text.trim_start_matches('\u{feff}'), path.parent().unwrap_or(path));
        if path.extension().is_some_and(|ending| ending == "sim") {
            let (head, words) = sim::read_head(text, folder)?;
            return Self::assemble(path, head, |signature, _| sim::bind(words, signature));
        }
        let root = Node::parse(text)?;
        Self::assemble(path, read_head(&root, folder)?, |signature, range| {
            arguments::bind(&root, signature, (folder, range))
        })
    }

    /// Reads a .sim file as if its source held this kernel, so that nothing is compiled. It is for the fuzzer.
    #[doc(hidden)]
    pub fn check_sim(text: &str, folder: &Path, signature: &Signature) -> Result<(), Problem> {
        sim::bind(sim::read_head(text, folder)?.1, signature).map(drop)
    }

    fn assemble(path: &Path, mut head: Head, bind: impl FnOnce(&Signature, &Range) -> Checked<Bound>) -> Checked<Self> {
        let at = |line| move |error: anyhow::Error| Problem { line, text: format!("{error:#}") };
        let compile = |kernel: Option<&str>| {
            head.source.read().and_then(|text| head.source.compile(&text, kernel)).map_err(at(head.source_line))
        };
        let mut compiled = compile(head.kernel.as_deref())?;
        if head.source.is_cuda() && (head.kernel.is_none() || compiled.kernels.is_none()) {
            // The fault may lie in the kernel's name alone.
            let plain = if head.kernel.is_none() { compiled } else { compile(None)? };
            let is_template = head.kernel.as_ref().is_some_and(|name| name.contains('<'));
            let found = plain.kernel(head.kernel.as_deref()).map(|signature| signature.name.clone());
            let name =
                if is_template { head.kernel.clone().unwrap_or_default() } else { found.map_err(at(head.line))? };
            compiled = compile(Some(&name))?;
            head.kernel = Some(name);
        }
        let line = if compiled.kernels.is_some() { head.line } else { head.source_line };
        let signature = compiled.kernel(head.kernel.as_deref()).map_err(at(line))?.clone();
        let with_signature =
            |problem: Problem| Problem { text: format!("{}\n  the kernel is {signature}", problem.text), ..problem };
        let (arguments, arrays) = bind(&signature, &head.range).map_err(with_signature)?.into_iter().unzip();
        let Head { source, line, mut range, shared_bytes, kernel, .. } = head;
        range.local = range.local.or(signature
            .required_group_size
            .map(|size| size[..range.global.len()].iter().map(|&size| size as usize).collect()));
        let (library, kernel) = (compiled.scratch.path().join(LIBRARY), kernel.unwrap_or(signature.name.clone()));
        let job = Job { file: path.to_owned(), line, source, library, kernel, range, shared_bytes, arguments };
        Ok(Self { job, signature, arrays, compiled })
    }
}
