//! The only folder whose files the page may read or write.

use anyhow::{Context, Result, anyhow, bail, ensure};
use gridstep_workbench::{Launch, Source, replace_file};
use serde::{Deserialize, Serialize};
use std::collections::{HashSet, VecDeque};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const MOST_ENTRIES: usize = 20_000;
const LARGEST_TEXT: u64 = 4 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";
const SKIPPED: [&str; 3] = ["node_modules", "target", "site-packages"];
/// Others of nvcc's could name any file or program.
const SAFE_OPTIONS: [&str; 11] =
    ["-D", "-U", "-cl-", "-std", "--std", "-arch", "-w", "-W", "-g", "--use_fast_math", "--ex"];

pub struct Folder {
    root: PathBuf,
    writing: Mutex<()>,
}

/// With plain line ends.
#[derive(Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    pub text: String,
    /// Of what was on the disk when it was read. None if there was no file.
    pub stamp: Option<String>,
}

#[derive(Debug)]
pub struct Conflict(String);

impl std::fmt::Display for Conflict {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} has changed on disk, and was not overwritten. Copy your changes, and reload it.", self.0)
    }
}

impl std::error::Error for Conflict {}

fn stamp_of(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

/// None if the line is no `#include`.
fn included_name(line: &str) -> Option<Result<&str>> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    Some(rest.split(['"', '<', '>']).nth(1).with_context(|| {
        format!(
            "the page cannot tell whether `#include{rest}` is outside its folder; \
             name the file, or use `gridstep launch`"
        )
    }))
}

impl Folder {
    pub fn new(root: &Path) -> Result<Self> {
        Ok(Self { root: root.canonicalize()?, writing: Mutex::default() })
    }

    /// The real path of a file that may not exist yet.
    pub fn inside(&self, path: &Path) -> Result<PathBuf> {
        let path = self.root.join(path);
        let to_be_made =
            || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)).filter(|_| !path.is_symlink());
        let real = path
            .canonicalize()
            .ok()
            .or_else(to_be_made)
            .with_context(|| format!("the folder of {} does not exist", path.display()))?;
        ensure!(
            real.starts_with(&self.root),
            "{} is outside {}; start `gridstep ui` in a folder that holds it",
            path.display(),
            self.root.display()
        );
        Ok(real)
    }

    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// As against any other TOML.
    fn is_launch_file(&self, path: &Path) -> bool {
        let file = self.inside(path).and_then(|path| self.read(&path));
        file.is_ok_and(|file| file.text.lines().any(|line| line.starts_with("source")))
    }

    /// The launch files, and the sources that have none beside them.
    pub fn list(&self) -> Vec<String> {
        let (mut names, mut folders, mut seen) = (Vec::new(), VecDeque::from([self.root.clone()]), 0);
        while let Some(folder) = folders.pop_front() {
            for entry in folder.read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES.saturating_sub(seen)) {
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                seen += 1;
                match path.extension().and_then(|ending| ending.to_str()) {
                    _ if name.starts_with('.') || SKIPPED.contains(&&name[..]) => {}
                    _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.push_back(path),
                    Some("toml") if self.is_launch_file(&path) => names.push(self.name_of(&path)),
                    Some("cl" | "cu") if !path.with_extension("toml").exists() => names.push(self.name_of(&path)),
                    _ => {}
                }
            }
        }
        names.sort_by_key(|name| (name.matches('/').count(), !name.ends_with(".toml"), name.clone()));
        names
    }

    /// Takes a path that is inside.
    pub fn read(&self, path: &Path) -> Result<Document> {
        let name = self.name_of(path);
        let facts = path.metadata().with_context(|| format!("cannot read {name}"))?;
        ensure!(facts.is_file() && facts.len() <= LARGEST_TEXT, "{name} is not a file of up to 4 MiB");
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name} as UTF-8 text"))?;
        Ok(Document {
            stamp: Some(stamp_of(text.as_bytes())),
            text: text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n"),
            path: name,
        })
    }

    /// Keeps the file's line ends and byte-order mark. Gives the new stamp.
    pub fn write(&self, document: &Document) -> Result<String> {
        let path = self.inside(document.path.as_ref())?;
        let _alone = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let old = path.is_file().then(|| std::fs::read(&path)).transpose()?;
        if old.as_deref().map(stamp_of) != document.stamp {
            bail!(Conflict(document.path.clone()));
        }
        let old_text = String::from_utf8_lossy(old.as_deref().unwrap_or_default());
        let text = if old_text.contains("\r\n") { document.text.replace('\n', "\r\n") } else { document.text.clone() };
        let text = if old_text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.to_owned() + &text } else { text };
        replace_file(&path, |out| Ok(out.write_all(text.as_bytes())?))
            .with_context(|| format!("cannot write {}", document.path))?;
        Ok(stamp_of(text.as_bytes()))
    }

    /// The source and kernel of a launch file, all of whose files are inside.
    pub fn outline(&self, path: &Path, text: &str) -> Result<(Source, Option<String>)> {
        let (source, kernel, files) =
            Launch::outline(path, text).map_err(|problem| anyhow!("{}:{problem}", self.name_of(path)))?;
        files.iter().chain([&source.path]).try_for_each(|file| self.inside(file).map(drop))?;
        let mut words = source.absolute_options()?.into_iter();
        while let Some(word) = words.next() {
            match &word[..] {
                "-I" => drop(self.inside(words.next().unwrap_or_default().as_ref())?),
                "-D" | "-U" => drop(words.next()),
                _ => ensure!(
                    SAFE_OPTIONS.iter().any(|safe| word.starts_with(safe)),
                    "the page takes no option `{word}`; use `gridstep launch` for that"
                ),
            }
        }
        Ok((source, kernel))
    }

    /// Refuses a source that includes a file from outside, itself or through its headers.
    pub fn check_includes(&self, source: &Source, text: &str) -> Result<()> {
        let options = source.absolute_options()?;
        let searched: Vec<PathBuf> =
            options.windows(2).filter(|pair| pair[0] == "-I").map(|pair| pair[1].clone().into()).collect();
        let (mut pending, mut seen) = (vec![(source.path.clone(), text.to_owned())], HashSet::new());
        while let Some((includer, text)) = pending.pop() {
            for name in text.lines().filter_map(included_name) {
                let name = name?;
                let folders = includer.parent().into_iter().chain(searched.iter().map(PathBuf::as_path));
                for path in folders.map(|folder| folder.join(name)).filter(|path| path.exists()) {
                    let path = self.inside(&path)?;
                    if seen.insert(path.clone()) && path.is_file() {
                        pending.push((path.clone(), String::from_utf8_lossy(&std::fs::read(path)?).into_owned()));
                    }
                }
            }
        }
        Ok(())
    }

    pub fn launch(&self, name: &str) -> Result<Launch> {
        let path = self.inside(name.as_ref())?;
        let text = self.read(&path)?.text;
        let (source, _) = self.outline(&path, &text)?;
        self.check_includes(&source, &self.read(&source.path)?.text)?;
        Launch::parse(&path, &text).map_err(|problem| anyhow!("{name}:{problem}"))
    }
}
