//! The files and folders where a kernel's source may have come from.

use crate::{HostCall, device};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A larger executable is not searched for paths.
const LARGEST_EXECUTABLE: u64 = 64 << 20;
const MOST_NAMED_PATHS: usize = 64;
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr"];

/// Each step is taken only if the source has not been found whole by those before.
pub(super) fn likeliest_first<'a>(
    call: &'a HostCall,
    include_folders: &'a [PathBuf],
) -> impl Iterator<Item = PathBuf> + 'a {
    let scripts = move || call.script_files().map(PathBuf::from);
    let callers = move || call.native_frames().into_iter().filter_map(|frame| frame.file).map(PathBuf::from);
    let folder = |file: PathBuf| file.parent().map(Path::to_owned).filter(|folder| is_specific(folder));
    let arguments = || std::env::args_os().skip(1).flat_map(|word| paths_in(&word));
    (scripts())
        .chain(later(move || arguments().filter(|path| path.is_file())))
        .chain(later(open_files))
        .chain(later(|| NAMED_IN_EXECUTABLE.iter().filter(|path| path.is_file()).cloned()))
        .chain(device().settings.source_folders.iter().cloned())
        .chain(later(move || arguments().filter(|path| path.is_dir() && is_specific(path))))
        .chain(later(std::env::current_dir))
        .chain(later(callers))
        .chain(include_folders.iter().cloned())
        .chain(later(move || scripts().take(1).chain(callers()).chain(std::env::current_exe()).filter_map(folder)))
        .chain(later(|| NAMED_IN_EXECUTABLE.iter().filter(|path| path.is_dir()).cloned()))
        .chain(later(named_in_environment))
}

fn later<I: IntoIterator<Item = PathBuf>>(find: impl FnOnce() -> I) -> impl Iterator<Item = PathBuf> {
    std::iter::once_with(find).flatten()
}

/// Whether a path can be about this program in particular.
fn is_specific(path: &Path) -> bool {
    let is_general = path.is_absolute()
        && (path.components().count() <= 2 || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)));
    path.components().any(|part| matches!(part, std::path::Component::Normal(_))) && !is_general
}

/// The word itself, and what follows an equals sign in it.
fn paths_in(word: &OsStr) -> Vec<PathBuf> {
    let value = word.as_bytes().splitn(2, |&byte| byte == b'=').skip(1).map(OsStr::from_bytes);
    [word].into_iter().chain(value).map(PathBuf::from).collect()
}

fn open_files() -> impl Iterator<Item = PathBuf> {
    let descriptors = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let others = descriptors.filter(|entry| !["1", "2"].iter().any(|output| entry.file_name() == **output));
    others
        .filter_map(|entry| entry.path().read_link().ok())
        .filter(|path| path.is_file())
        .take(MOST_NAMED_PATHS)
        .collect::<Vec<_>>()
        .into_iter()
}

fn named_in_environment() -> impl Iterator<Item = PathBuf> {
    let hints = |name: &OsStr| {
        ["KERNEL", "CL_", "_CL", "SRC", "SOURCE"]
            .iter()
            .any(|hint| name.to_string_lossy().to_uppercase().contains(hint))
    };
    let paths = std::env::vars_os().map(move |(name, value)| (hints(&name), PathBuf::from(value)));
    paths
        .filter(|(is_hinted, path)| {
            is_specific(path) && (*is_hinted || path.extension().is_some_and(|ending| ending == "cl"))
        })
        .map(|(_, path)| path)
}

/// Strings in the executable that name a kernel file or a folder. A file that has been closed leaves no other trace.
static NAMED_IN_EXECUTABLE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let path = Path::new("/proc/self/exe");
    let content = path
        .metadata()
        .ok()
        .filter(|file| file.len() <= LARGEST_EXECUTABLE)
        .and_then(|_| std::fs::read(path).ok())
        .unwrap_or_default();
    let is_plausible = |text: &&str| {
        text.len() > 3
            && !text.contains(|c: char| c.is_control() || c == '%')
            && (text.contains('/') || text.ends_with(".cl"))
    };
    let strings = content
        .split(|&byte| byte == 0)
        .filter(|text| text.len() < 512)
        .filter_map(|text| str::from_utf8(text).ok())
        .filter(is_plausible);
    strings
        .map(PathBuf::from)
        .filter(|path| is_specific(path))
        .take(16 * MOST_NAMED_PATHS)
        .filter(|path| path.exists())
        .take(MOST_NAMED_PATHS)
        .collect()
});
