//! A bounded search for files that may hold a kernel's source.

use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

const KERNEL_EXTENSIONS: &[&str] = &["cl", "clh", "clcpp", "ocl", "opencl", "kernel", "knl"];
const HOST_EXTENSIONS: &[&str] = &[
    "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "in", "cu", "py", "rs", "go", "java", "jl", "js",
    "ts", "cs", "f90", "lua", "rb", "zig",
];
const SKIPPED_FOLDERS: &[&str] = &["node_modules", "site-packages", "__pycache__", "proc", "sys", "dev"];

const LARGEST_FILE: u64 = 4 << 20;
/// The limits hold for each place, so that one huge folder does not use up the share of those after it.
const MOST_BYTES: usize = 4 << 20;
const MOST_ENTRIES: usize = 4_000;
const MOST_FOLDER_PLACES: usize = 16;

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .and_then(|extension| extension.to_str())
        .is_some_and(|found| extensions.contains(&&*found.to_lowercase()))
}

pub(super) fn is_kernel_file(path: &Path) -> bool {
    has_extension(path, KERNEL_EXTENSIONS)
}

/// The content of a regular file that is small enough, and not binary.
pub(super) fn read_source(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && (1..=LARGEST_FILE).contains(&metadata.len()))?;
    std::fs::read(path).ok().filter(|content| !content[..content.len().min(64)].contains(&0))
}

/// Each file among or under `places` once, with its content. Nothing is read before it is asked for.
pub(super) fn candidates(places: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let (mut seen, mut folders) = (FxHashSet::default(), 0);
    let files = places.filter_map(|place| place.canonicalize().ok()).flat_map(move |place| {
        let files = if !place.is_dir() {
            vec![place]
        } else if folders < MOST_FOLDER_PLACES && seen.insert(place.clone()) {
            folders += 1;
            sources_under(place)
        } else {
            Vec::new()
        };
        files.into_iter().filter(|path| seen.insert(path.clone())).collect::<Vec<_>>()
    });
    files.filter_map(|path| read_source(&path).map(|content| (path, content)))
}

/// Kernel files and then host sources, the least deeply nested first.
fn sources_under(root: PathBuf) -> Vec<PathBuf> {
    let (mut folders, mut files, mut entries_left) = (VecDeque::from([root]), Vec::new(), MOST_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| entries_left > 0) {
        let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().take(entries_left).collect();
        entries_left -= entries.len();
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((!name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name)).then_some(path));
            } else if is_kernel_file(&path) || has_extension(&path, HOST_EXTENSIONS) {
                files.push(path);
            }
        }
    }
    files.sort_by_key(|path| !is_kernel_file(path));
    let mut bytes = 0;
    let within_budget = |path: &PathBuf| {
        let fits = bytes < MOST_BYTES;
        bytes += path.metadata().map_or(0, |metadata| metadata.len().min(LARGEST_FILE) as usize);
        fits
    };
    files.into_iter().take_while(within_budget).collect()
}
