//! The user's own folders. Code is loaded from them, so no other user may be able to change them.

use rustix::fs::Access;
use std::fs::{DirBuilder, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const PRIVATE: u32 = 0o700;
const STICKY: u32 = 0o1000;
/// Within a user namespace, the owner of all that belongs to the real root.
const UNMAPPED_USER: u32 = 65534;
/// Nothing can be read or made here.
const NOWHERE: &str = "/dev/null/gridstep";

pub struct Folder {
    pub path: PathBuf,
    /// Why a temporary folder stands in for the usual one, if it does.
    pub trouble: Option<String>,
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn belongs_to_another(facts: &Metadata) -> bool {
    ![0, UNMAPPED_USER, user()].contains(&facts.uid())
}

/// A group with its owner's number is that user's private group.
fn is_open_to_others(facts: &Metadata) -> bool {
    facts.mode() & 0o002 != 0 || (facts.mode() & 0o020 != 0 && facts.gid() != facts.uid())
}

/// Whether another user has left this file in a folder that is shared, as /tmp is.
pub fn is_planted(file: &Path) -> bool {
    let is_shared = |folder: &Path| folder.metadata().is_ok_and(|facts| facts.mode() & 0o002 != 0);
    let is_foreign = |facts: Metadata| facts.uid() != 0 && facts.uid() != user();
    file.symlink_metadata().is_ok_and(is_foreign) && file.parent().is_some_and(is_shared)
}

/// Makes the folder, and gives its real path if it is safe.
fn claim(path: &Path) -> Result<PathBuf, String> {
    let unusable = |error: io::Error| format!("{} cannot be written: {error}", path.display());
    DirBuilder::new().recursive(true).mode(PRIVATE).create(path).map_err(unusable)?;
    let real = path.canonicalize().map_err(unusable)?;
    for folder in real.ancestors() {
        let (facts, is_last) = (folder.metadata().map_err(unusable)?, folder == real);
        // In a sticky folder, others can add entries, and cannot replace ours.
        let is_open = is_open_to_others(&facts) && (is_last || facts.mode() & STICKY == 0);
        if is_open || belongs_to_another(&facts) || (is_last && facts.uid() != user()) {
            return Err(format!("another user can write to {}", folder.display()));
        }
    }
    rustix::fs::access(&real, Access::WRITE_OK).map(|()| real).map_err(|error| unusable(error.into()))
}

/// `part` is its place within `GRIDSTEP_HOME`.
fn choose(part: &str, usual: Option<PathBuf>) -> Result<Folder, String> {
    let given = std::env::var_os("GRIDSTEP_HOME").filter(|home| !home.is_empty());
    let wanted = given.map(|home| Path::new(&home).join(part)).or(usual.map(|usual| usual.join("gridstep")));
    match wanted.ok_or_else(|| "there is no home folder".to_owned()).and_then(|wanted| claim(&wanted)) {
        Ok(path) => Ok(Folder { path, trouble: None }),
        Err(trouble) => {
            let spare = claim(&std::env::temp_dir().join(format!("gridstep-{}", user())));
            let path =
                spare.and_then(|spare| claim(&spare.join(part))).map_err(|more| format!("{trouble}, and {more}"))?;
            Ok(Folder { path, trouble: Some(trouble) })
        }
    }
}

/// Where the driver is unpacked.
pub fn data_folder() -> Result<Folder, String> {
    choose("", dirs::data_dir())
}

/// Where builds, sources and debug info are saved.
pub fn cache_folder() -> PathBuf {
    static CACHE: LazyLock<PathBuf> =
        LazyLock::new(|| choose("cache", dirs::cache_dir()).map_or(NOWHERE.into(), |folder| folder.path));
    CACHE.clone()
}

/// A folder that goes when it is dropped.
pub fn scratch_folder() -> io::Result<tempfile::TempDir> {
    let made = tempfile::Builder::new().prefix("gridstep-").permissions(Permissions::from_mode(PRIVATE)).tempdir();
    made.map_err(|error| {
        io::Error::other(format!("cannot make a temporary folder; set TMPDIR to one with room: {error}"))
    })
}
