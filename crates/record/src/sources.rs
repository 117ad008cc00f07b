//! Saves a program's source with its headers, so that a recording can move to another machine.

use crate::launch_file::write_to_disk;
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

pub(crate) const NAMES_OPTION: &str = "-cl-kernel-arg-info";
pub(crate) const SOURCE: &str = "kernel.cl";
const HEADERS: &str = "include";

fn includes(text: &[u8]) -> Vec<PathBuf> {
    let named = |line: &str| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        Some(rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()?.into())
    };
    String::from_utf8_lossy(text).trim_start_matches('\u{feff}').lines().filter_map(named).collect()
}

/// The path within the folder of headers, unless it would leave that.
fn tidy(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut kept, part| match part {
        Component::Normal(name) => Some(kept.join(name)),
        Component::CurDir => Some(kept),
        Component::ParentDir if kept.pop() => Some(kept),
        _ => None,
    })
}

/// A header's path within the folder of headers, and where it came from.
#[derive(Clone)]
struct Header {
    kept: PathBuf,
    original: PathBuf,
}

#[derive(Default)]
struct Saved {
    headers: HashSet<PathBuf>,
    /// Whether a header has a name that leads out of the folder of headers, and so must be found where it is.
    has_left_some: bool,
}

/// Gives the folders that headers are looked for in, and the other options.
fn split_options(options: &str) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut places, mut words) = (vec![std::env::current_dir()?], Vec::new());
    let mut given = shlex::split(options).context("its options have a quote that is never closed")?.into_iter();
    while let Some(word) = given.next() {
        match word.strip_prefix("-I") {
            Some("") => places.extend(given.next().map(PathBuf::from)),
            Some(place) => places.push(place.into()),
            None => words.extend((word != NAMES_OPTION).then_some(word)),
        }
    }
    Ok((places, words))
}

fn find(name: &Path, includer: Option<Header>, places: &[PathBuf]) -> Option<Header> {
    let beside = |file: PathBuf| file.with_file_name("").join(name);
    let neighbour = includer.map(|Header { kept, original }| Header { kept: beside(kept), original: beside(original) });
    let others = places.iter().map(|place| Header { kept: name.to_owned(), original: place.join(name) });
    neighbour.into_iter().chain(others).find(|header| header.original.is_file())
}

fn save_headers(folder: &Path, source: &[u8], places: &[PathBuf]) -> Result<Saved> {
    let mut pending: Vec<_> = includes(source).into_iter().map(|name| (name, None)).collect();
    let mut saved = Saved::default();
    while let Some((name, includer)) = pending.pop() {
        let Some(Header { kept, original }) = find(&name, includer, places) else { continue };
        let Some(kept) = tidy(&kept) else {
            saved.has_left_some = true;
            continue;
        };
        if saved.headers.insert(kept.clone()) {
            let (text, path) = (std::fs::read(&original)?, folder.join(&kept));
            std::fs::create_dir_all(path.with_file_name(""))?;
            write_to_disk(&path, &text)?;
            let header = Header { kept, original };
            pending.extend(includes(&text).into_iter().map(|name| (name, Some(header.clone()))));
        }
    }
    Ok(saved)
}

/// Gives the options that the saved source needs.
pub(crate) fn save(folder: &Path, source: &[u8], options: &str) -> Result<String> {
    write_to_disk(&folder.join(SOURCE), source)?;
    let (places, mut words) = split_options(options)?;
    let saved = save_headers(&folder.join(HEADERS), source, &places)?;
    words.extend((!saved.headers.is_empty()).then(|| format!("-I{HEADERS}")));
    for place in places.iter().filter(|_| saved.has_left_some) {
        words.push(format!("-I{}", std::path::absolute(place)?.display()));
    }
    let quoted = |word: &String| {
        if word.contains([' ', '"', '\'', '\\']) { shlex::try_quote(word).map(String::from) } else { Ok(word.clone()) }
    };
    Ok(words.iter().map(quoted).collect::<Result<Vec<_>, _>>()?.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found_after_a_byte_order_mark() {
        let text = "\u{feff}#include \"a.h\"\r\n  # include <b/c.h>\r\n// #include \"d.h\"";
        assert_eq!(includes(text.as_bytes()), ["a.h", "b/c.h"].map(PathBuf::from));
    }
}
