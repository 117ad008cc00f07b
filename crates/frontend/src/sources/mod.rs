//! Ties a source string to the files that it came from, so that positions are the user's own.

mod matching;
mod search;
mod text;

use matching::{Matcher, Run};
use rustc_hash::FxHashMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use text::Text;

/// What clang calls the source, which it reads from standard input.
const INPUT_NAME: &str = "<stdin>";

/// Starts the name of a saved source, which is no file of the user's even if it lies among them.
const SAVED_PREFIX: &str = "gridstep-source-";

pub struct SourceMap {
    source: Text,
    files: Vec<(PathBuf, Text)>,
    /// In source order, without overlap.
    runs: Vec<Run>,
    directives: Vec<LineDirective>,
    /// Where the source is saved if a position in it matches no file.
    copy: PathBuf,
    saved: OnceLock<()>,
    /// Those that were handed over as strings too, each with the path that clang reads it from.
    headers: Vec<(String, Self)>,
    /// The real path for each that clang has named.
    real_paths: Mutex<FxHashMap<PathBuf, String>>,
}

/// A `#line` directive: from the physical line `start`, clang counts from `claimed` in `file`.
struct LineDirective {
    start: u32,
    claimed: u32,
    file: String,
}

impl SourceMap {
    /// Looks for the source in `places`, which are files or folders, the likeliest first.
    pub fn search(source: &[u8], places: impl Iterator<Item = PathBuf>, cache: &Path) -> Self {
        let name = format!("{SAVED_PREFIX}{:016x}.cl", xxhash_rust::xxh3::xxh3_64(source));
        let source = Text::new(source.to_vec());
        let mut matcher = Matcher::new(&source);
        let mut files = Vec::new();
        let is_saved =
            |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SAVED_PREFIX));
        for (path, content) in search::candidates(places).filter(|(path, _)| !is_saved(path)) {
            let text = Text::new(content);
            if matcher.consider(files.len(), &text, search::is_kernel_file(&path)) {
                files.push((path, text));
                if matcher.is_complete() {
                    break;
                }
            }
        }
        let runs = matcher.finish();
        Self {
            directives: line_directives(&source),
            source,
            files,
            runs,
            copy: cache.join(name),
            saved: OnceLock::new(),
            headers: Vec::new(),
            real_paths: Mutex::default(),
        }
    }

    /// For code that was compiled from files.
    pub(crate) fn of_files(files: Vec<(String, Arc<str>)>) -> Self {
        let file =
            |(path, text): (String, Arc<str>)| (absolute(Path::new(&path)).into(), Text::new(text.as_bytes().to_vec()));
        Self { files: files.into_iter().map(file).collect(), ..Self::search(b"", std::iter::empty(), Path::new("")) }
    }

    pub fn add_header(&mut self, path: &Path, header: Self) {
        self.headers.push((absolute(path), header));
    }

    pub fn text(&self) -> &[u8] {
        &self.source.bytes
    }

    /// The user's path, line and column for a position that clang gave.
    pub(crate) fn locate(&self, file: &str, folder: &str, line: u32, column: u32) -> (String, u32, u32) {
        let named = || {
            let mut known = self.real_paths.lock().unwrap_or_else(PoisonError::into_inner);
            known.entry(Path::new(folder).join(file)).or_insert_with_key(|path| absolute(path)).clone()
        };
        let Some(physical) = self.physical_line(file, line) else {
            let named = named();
            let header = self.headers.iter().find(|(path, _)| *path == named);
            return header.map_or((named, line, column), |(_, header)| header.locate(INPUT_NAME, "", line, column));
        };
        if let Some((path, (line, matched_column))) = self.matched(physical, column) {
            return (path.to_string_lossy().into_owned(), line, if column == 0 { 0 } else { matched_column });
        }
        if file != INPUT_NAME && Path::new(&named()).is_file() {
            return (named(), line, column);
        }
        self.saved.get_or_init(|| self.save_copy());
        (self.copy.to_string_lossy().into_owned(), physical, column)
    }

    /// The line of the source string that clang means, or none if it means an included file.
    fn physical_line(&self, file: &str, line: u32) -> Option<u32> {
        let ends = self.directives.iter().skip(1).map(|next| next.start - 1).chain([u32::MAX]);
        // clang may shorten a path by the folder that it runs in.
        let same_file =
            self.directives.iter().zip(ends).filter(|(directive, _)| Path::new(&directive.file).ends_with(file));
        let lines = same_file.filter_map(|(directive, end)| {
            line.checked_sub(directive.claimed)?.checked_add(directive.start).filter(|&physical| physical < end)
        });
        lines.last()
    }

    fn matched(&self, line: u32, column: u32) -> Option<(&Path, (u32, u32))> {
        let index = self.source.letter_at(line, column)?;
        let after = self.runs.partition_point(|run| run.source_start <= index);
        let (before, after) = (self.runs[..after].last(), self.runs.get(after));
        let on_this_line = |index: usize| self.source.position_of(index).0 == line;
        // Text that was substituted into a template stands where the template resumes or broke off.
        let (run, distance) = match (before, after) {
            (Some(run), _) if index < run.source_end() => (run, index - run.source_start),
            (Some(run), _) if on_this_line(run.source_end() - 1) => (run, run.length - 1),
            (_, Some(run)) if on_this_line(run.source_start) => (run, 0),
            _ => return None,
        };
        let (path, text) = &self.files[run.file];
        Some((path, text.position_of(run.file_start + distance)))
    }

    /// Reports need only the name, so a cache that cannot be written is no error.
    fn save_copy(&self) {
        // Code that was compiled earlier has no text, and no cache to keep it in.
        if !self.text().is_empty() && !self.copy.exists() {
            let _ =
                self.copy.parent().map(|folder| std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder));
            let _ = std::fs::write(&self.copy, self.text());
        }
    }

    /// The content of a file that [`Self::locate`] named.
    pub(crate) fn text_of(&self, path: &str) -> Option<Arc<str>> {
        let matched = self.files.iter().map(|(path, text)| (path, text)).chain([(&self.copy, &self.source)]);
        match matched.into_iter().find(|(candidate, _)| candidate.to_string_lossy() == path) {
            Some((_, text)) => Some(text.for_display()),
            None if path.ends_with("/opencl-c-base.h") => None,
            None => search::read_source(Path::new(path)).map(|content| Text::new(content).for_display()),
        }
    }

    /// Puts the user's files and lines into clang's messages.
    pub(crate) fn rewrite_diagnostics(&self, diagnostics: &str) -> String {
        diagnostics.lines().map(|line| self.rewrite_line(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
    }

    fn rewrite_line(&self, text: &str) -> Option<String> {
        let place = text.strip_prefix("In file included from ").unwrap_or(text);
        let lead = &text[..text.len() - place.len()];
        let (file, rest) = place.split_once(':')?;
        let (line, rest) = rest.split_once(':')?;
        let is_header = || self.headers.iter().any(|(path, _)| *path == absolute(Path::new(file)));
        let line = line.parse().ok().filter(|&line| self.physical_line(file, line).is_some() || is_header())?;
        let column = rest.split_once(':').and_then(|(column, rest)| Some((column.parse().ok()?, rest)));
        let (path, line, mapped) = self.locate(file, "", line, column.map_or(0, |(column, _)| column));
        Some(match column {
            Some((_, message)) => format!("{lead}{path}:{line}:{mapped}:{message}"),
            None => format!("{lead}{path}:{line}:{rest}"),
        })
    }
}

fn absolute(path: &Path) -> String {
    path.canonicalize().unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned()
}

fn line_directives(source: &Text) -> Vec<LineDirective> {
    let mut directives = vec![LineDirective { start: 1, claimed: 1, file: INPUT_NAME.to_owned() }];
    for (text, start) in source.for_display().lines().zip(2..) {
        let Some(rest) = text.trim_start().strip_prefix('#') else { continue };
        let number = rest.trim_start().trim_start_matches("line").split_whitespace().next();
        if let Some(claimed) = number.and_then(|number| number.parse().ok()) {
            let file = rest.split('"').nth(1).unwrap_or(&directives[directives.len() - 1].file).to_owned();
            directives.push(LineDirective { start, claimed, file });
        }
    }
    directives
}
