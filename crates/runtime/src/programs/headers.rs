//! Headers that a program hands over as strings. clang reads them from a folder in the cache.

use super::{BuildError, Source};
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

/// Each with the name that it is included by.
pub type Headers<'a> = [(String, &'a Source)];
/// Each with its path.
type Written<'a> = Vec<(PathBuf, &'a Source)>;

/// Gives the folder to search, too. Of two with one name, the first counts.
pub(super) fn write<'a>(headers: &Headers<'a>) -> Result<(PathBuf, Written<'a>), BuildError> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    headers.iter().for_each(|(name, source)| (name, &source.text).hash(&mut hasher));
    let mut folder =
        gridstep_channel::folders::cache_folder().join("headers").join(format!("{:016x}", hasher.finish()));
    // It lies deep enough that no name leads out of the cache.
    let climbs = |name: &str| Path::new(name).components().filter(|part| *part == Component::ParentDir).count();
    folder.extend(std::iter::repeat_n("_", headers.iter().map(|(name, _)| climbs(name)).max().unwrap_or(0)));
    let mut written = Written::new();
    for (name, source) in headers {
        let path = folder.join(name.trim_start_matches('/'));
        let save = || -> std::io::Result<PathBuf> {
            let parent = path.parent().unwrap_or(&folder);
            [&folder, parent]
                .into_iter()
                .try_for_each(|new| std::fs::DirBuilder::new().recursive(true).mode(0o700).create(new))?;
            if !path.is_file() {
                let mut file = tempfile::NamedTempFile::new_in(parent)?;
                file.write_all(&source.text)?;
                file.persist(&path)?;
            }
            path.canonicalize()
        };
        let saved = save().map_err(|error| BuildError::Header(path.clone(), error))?;
        if written.iter().all(|(known, _)| *known != saved) {
            written.push((saved, source));
        }
    }
    Ok((folder, written))
}
