//! Telling the user's files from those of libraries.

const INSTALLED: &[&str] = &[
    "/usr/include/",
    "/usr/lib/",
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3",
    "/rustc/",
    "/.cargo/registry/",
    "/gridstep-toolkit-",
];
/// Libraries of headers, which users keep anywhere.
const COPIED: &[&str] = &["/thrust/", "/cub/", "/cuda/std/", "/cuda/__"];
const SOURCE_ENDINGS: &[&str] = &[".cu", ".cpp", ".cc", ".cxx", ".c", ".cl", ".py"];

pub fn is_library_path(path: &str) -> bool {
    let has_any = |parts: &[&str]| parts.iter().any(|part| path.contains(part));
    has_any(INSTALLED) || (has_any(COPIED) && !SOURCE_ENDINGS.iter().any(|ending| path.ends_with(ending)))
}
