//! All of a launch file but its arguments: the source, the kernel and the size.

use super::VERSION;
use super::node::{Checked, Node, Problem};
use crate::job::Range;
use crate::signature::Signature;
use crate::source::{Compiled, Source};
use std::path::Path;

const KEYS: [&str; 11] =
    ["version", "source", "kernel", "options", "global", "local", "offset", "grid", "block", "shared", "args"];

pub(super) struct Head {
    pub source: Source,
    pub source_line: u32,
    pub kernel: Option<String>,
    /// That names the kernel.
    pub line: u32,
    pub range: Range,
    pub shared_bytes: u64,
}

fn sizes(node: &Node) -> Checked<Vec<usize>> {
    let sizes = node.list(Node::positive)?;
    if (1..=3).contains(&sizes.len()) { Ok(sizes) } else { Err(node.mismatch("one to three sizes")) }
}

/// The work-items of a grid of blocks. Whichever has fewer dimensions gets more, of size 1.
fn work_items_of(mut grid: Vec<usize>, block: &mut Vec<usize>) -> Vec<usize> {
    let dimensions = grid.len().max(block.len());
    grid.resize(dimensions, 1);
    block.resize(dimensions, 1);
    grid.iter().zip(block).map(|(count, size)| count.saturating_mul(*size)).collect()
}

fn read_range(root: &Node, is_cuda: bool) -> Checked<Range> {
    root.at_most_one(&["global", "grid"])?;
    root.at_most_one(&["local", "block"])?;
    let mut local = root.read("local", sizes)?.or(root.read("block", sizes)?);
    let mut offset = root.read("offset", |node| node.list(Node::natural))?;
    let (global, grid) = (root.read("global", sizes)?, root.read("grid", sizes)?);
    if local.is_none() && (is_cuda || grid.is_some()) {
        return Err(root.problem("the size of a block is missing; add a line such as `block = [256]`"));
    }
    let global = global
        .or_else(|| Some(work_items_of(grid?, local.as_mut()?)))
        .ok_or_else(|| root.problem("the size of the launch is missing; add a line such as `global = [1024]`"))?;
    let at = |key: &str| root.get(key).unwrap_or(root);
    for (key, other) in [("local", &local), ("offset", &offset)] {
        if let Some(other) = other.as_ref().filter(|other| other.len() != global.len()) {
            let (given, wanted) = (other.len(), global.len());
            return Err(
                at(key).problem(format!("`{key}` has {given} sizes and `global` has {wanted}; give both as many"))
            );
        }
    }
    offset.take_if(|offset| offset.iter().all(|&distance| distance == 0));
    let range = Range { global, local, offset };
    if is_cuda && (range.offset.is_some() || range.grid().is_none()) {
        return Err(at("global").problem("a CUDA launch has whole blocks and no offset; give `grid` and `block`"));
    }
    Ok(range)
}

pub(super) fn read_source(root: &Node, folder: &Path) -> Checked<Source> {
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

impl Head {
    pub fn read(root: &Node, folder: &Path) -> Checked<Self> {
        let source = read_source(root, folder)?;
        if let Some(shared) = root.get("shared").filter(|_| !source.is_cuda()) {
            return Err(shared.problem("`shared` is for CUDA; give a `local` argument its `len`"));
        }
        let line_of = |key| root.get(key).map_or(1, |node| node.line);
        Ok(Self {
            source_line: line_of("source"),
            kernel: root.read("kernel", Node::text)?.map(str::to_owned),
            line: line_of("kernel"),
            range: read_range(root, source.is_cuda())?,
            shared_bytes: root.read("shared", Node::natural)?.unwrap_or(0) as u64,
            source,
        })
    }

    /// A CUDA library is built for one kernel, by its full name, which this fills in.
    pub fn compile(&mut self) -> Checked<(Compiled, Signature)> {
        let at = |line| move |error: anyhow::Error| Problem { line, text: format!("{error:#}") };
        let text = self.source.read().map_err(at(self.source_line))?;
        let compile = |kernel: Option<&str>| self.source.compile(&text, kernel).map_err(at(self.source_line));
        let mut compiled = compile(self.kernel.as_deref())?;
        if self.source.is_cuda() && (self.kernel.is_none() || compiled.kernels.is_none()) {
            // The fault may lie in the kernel's name alone.
            let plain = if self.kernel.is_none() { compiled } else { compile(None)? };
            let name = match self.kernel.as_deref() {
                Some(instance) if instance.contains('<') => instance.to_owned(),
                given => plain.kernel(given).map_err(at(self.line))?.name.clone(),
            };
            compiled = compile(Some(&name))?;
            self.kernel = Some(name);
        }
        let line = if compiled.kernels.is_some() { self.line } else { self.source_line };
        let signature = compiled.kernel(self.kernel.as_deref()).map_err(at(line))?.clone();
        Ok((compiled, signature))
    }
}
