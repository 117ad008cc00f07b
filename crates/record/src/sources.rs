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
    String::from_utf8_lossy(text).lines().filter_map(named).collect()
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

/// Gives the options that the saved source needs.
pub(crate) fn save(folder: &Path, source: &[u8], options: &str) -> Result<String> {
    write_to_disk(&folder.join(SOURCE), source)?;
    let (mut words, mut places) = (Vec::new(), vec![std::env::current_dir()?]);
    let mut given = shlex::split(options).context("its options have a quote that is never closed")?.into_iter();
    while let Some(word) = given.next() {
        match word.strip_prefix("-I") {
            Some("") => places.extend(given.next().map(PathBuf::from)),
            Some(place) => places.push(place.into()),
            None => words.extend((word != NAMES_OPTION).then_some(word)),
        }
    }
    // Each is a name, with where its includer is saved and where that came from.
    let mut pending: Vec<_> = includes(source).into_iter().map(|name| (name, None::<(PathBuf, PathBuf)>)).collect();
    let (mut saved, mut needs_places) = (HashSet::new(), false);
    while let Some((name, includer)) = pending.pop() {
        let beside = includer
            .map(|(kept, original)| (kept.with_file_name("").join(&name), original.with_file_name("").join(&name)));
        let mut candidates = beside.into_iter().chain(places.iter().map(|place| (name.clone(), place.join(&name))));
        let Some((kept, original)) = candidates.find(|(_, original)| original.is_file()) else { continue };
        let Some(kept) = tidy(&kept) else {
            needs_places = true;
            continue;
        };
        if saved.insert(kept.clone()) {
            let (text, path) = (std::fs::read(&original)?, folder.join(HEADERS).join(&kept));
            std::fs::create_dir_all(path.with_file_name(""))?;
            write_to_disk(&path, &text)?;
            pending.extend(includes(&text).into_iter().map(|name| (name, Some((kept.clone(), original.clone())))));
        }
    }
    words.extend((!saved.is_empty()).then(|| format!("-I{HEADERS}")));
    for place in places.iter().filter(|_| needs_places) {
        words.push(format!("-I{}", std::path::absolute(place)?.display()));
    }
    let quoted = |word: &String| {
        if word.contains([' ', '"', '\'', '\\']) { shlex::try_quote(word).map(String::from) } else { Ok(word.clone()) }
    };
    Ok(words.iter().map(quoted).collect::<Result<Vec<_>, _>>()?.join(" "))
}
