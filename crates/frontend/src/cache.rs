//! What clang has answered before, kept on disk. Nothing here is a stored format: any trouble is a miss.
//!
//! An entry is a line of JSON and then the output. It appears by a rename, so no process sees half of one.

use serde::{Deserialize, Serialize};
use std::fs::{DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Each is kept within its share by itself, so that making room never means listing the whole cache.
const SHELVES: u128 = 16;
const MOST_BYTES: u64 = 256 << 20;
/// With these, the output depends on more than the files that were read.
const UNREPEATABLE: [&[u8]; 4] = [b"__DATE__", b"__TIME__", b"__TIMESTAMP__", b"__has_include"];

/// The place of one answer.
pub(crate) struct Entry(PathBuf);

#[derive(Serialize, Deserialize)]
struct Label {
    /// Each file that was read or looked for, with the hash of its content if it was there.
    inputs: Vec<(PathBuf, Option<u128>)>,
    diagnostics: String,
    output: u128,
}

pub(crate) fn is_repeatable(text: &[u8]) -> bool {
    UNREPEATABLE.iter().all(|word| memchr::memmem::find(text, word).is_none())
}

fn content_hash(path: &Path) -> Option<u128> {
    Some(xxh3_128(&std::fs::read(path).ok()?))
}

/// Every place where a file would be found in place of these, or before them.
fn rivals(included: &[PathBuf], folders: &[PathBuf]) -> Vec<PathBuf> {
    let own_folders = included.iter().filter_map(|file| file.parent());
    let mut searched: Vec<&Path> =
        own_folders.chain(folders.iter().map(PathBuf::as_path)).chain([Path::new(".")]).collect();
    searched.sort();
    searched.dedup();
    let names =
        included.iter().flat_map(|file| searched.iter().filter_map(move |folder| file.strip_prefix(folder).ok()));
    let mut rivals: Vec<PathBuf> =
        names.flat_map(|name| searched.iter().map(move |folder| folder.join(name))).collect();
    rivals.extend(included.iter().cloned());
    rivals.sort();
    rivals.dedup();
    rivals
}

impl Entry {
    pub fn new(cache: &Path, question: impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        (env!("CARGO_PKG_VERSION"), question).hash(&mut hasher);
        hasher.write_u8(0);
        let key = hasher.digest128();
        Self(cache.join("builds").join(format!("{:x}", key % SHELVES)).join(format!("{key:032x}")))
    }

    /// The output and the diagnostics, if no file that they depend on has changed.
    pub fn read(&self) -> Option<(Vec<u8>, String)> {
        let mut bytes = std::fs::read(&self.0).ok()?;
        let output = bytes.split_off(memchr::memchr(b'\n', &bytes)? + 1);
        let label: Label = serde_json::from_slice(&bytes).ok()?;
        let is_current =
            label.output == xxh3_128(&output) && label.inputs.iter().all(|(path, hash)| content_hash(path) == *hash);
        // The entries that were used longest ago go first.
        let _ = File::open(&self.0).and_then(|file| file.set_modified(SystemTime::now()));
        is_current.then_some((output, label.diagnostics))
    }

    fn shelf(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// A file beside the entry. It is cleared away like one if the process is killed.
    pub fn scratch_file(&self) -> io::Result<NamedTempFile> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.shelf())?;
        NamedTempFile::new_in(self.shelf())
    }

    /// `included` are the files that clang read after `started`, and `folders` those that it was told to search.
    pub fn write(
        &self,
        output: &[u8],
        diagnostics: &str,
        included: &[PathBuf],
        folders: &[PathBuf],
        started: SystemTime,
    ) -> io::Result<()> {
        let inputs = rivals(included, folders).into_iter().map(|path| (path.clone(), content_hash(&path))).collect();
        for file in included {
            if file.metadata()?.modified()? > started || !is_repeatable(&std::fs::read(file)?) {
                return Ok(());
            }
        }
        let label = Label { inputs, diagnostics: diagnostics.to_owned(), output: xxh3_128(output) };
        let mut file = self.scratch_file()?;
        file.write_all(&[&serde_json::to_vec(&label)?[..], b"\n", output].concat())?;
        file.persist(&self.0)?;
        self.make_room()
    }

    fn make_room(&self) -> io::Result<()> {
        let describe = |file: io::Result<std::fs::DirEntry>| {
            let file = file.ok()?;
            let facts = file.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len().next_multiple_of(4096), file.path()))
        };
        let mut files: Vec<_> = self.shelf().read_dir()?.filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > MOST_BYTES / SHELVES as u64 {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }
}
