//! The little that a build needs to know of clang's text: its files, its symbols and who uses them. The text is
//! parsed in full only when a program first launches from it.

use anyhow::{Result, bail};
use gridstep_bundle::Unit;
use gridstep_report::is_library;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What the front end supplies, by the start or the whole of its name.
const SUPPLIED_PREFIXES: [&str; 3] = ["llvm.", "__gridstep_", "__atomic_"];
const SUPPLIED: [&str; 3] = ["vprintf", "__cxa_pure_virtual", "__cxa_deleted_virtual"];
/// These mark the names of the static variables and kernels that a relocatable unit shares with the host.
const STATIC_MARK: &str = "__static__";
const INTERNAL_MARK: &str = "__intern__";

/// The name at the start of a text, as it is written, and what follows.
fn split_name(text: &str) -> (&str, &str) {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_$.-".contains(letter);
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 2),
        None => text.find(|letter| !is_plain(letter)),
    };
    text.split_at(end.unwrap_or(text.len()))
}

fn names_in(line: &str) -> impl Iterator<Item = &str> {
    // Strings and inline PTX may hold an `@` too.
    let code = [" c\"", " asm "].iter().find_map(|start| line.split_once(start)).map_or(line, |(before, _)| before);
    code.split('@').skip(1).map(|rest| split_name(rest).0)
}

/// The value of a field of some metadata, without its quotes.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.split_once(name)?.1;
    rest.strip_prefix('"').map_or_else(|| rest.split([',', ')']).next(), |quoted| quoted.split('"').next())
}

fn unescape(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace("\\\\", "%5C").replace('\\', "%");
    percent_encoding::percent_decode_str(&escaped).decode_utf8_lossy().into_owned()
}

fn demangled(symbol: &str) -> String {
    let symbol = [STATIC_MARK, INTERNAL_MARK].iter().fold(symbol, |name, mark| name.split(mark).next().unwrap_or(name));
    let readable = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    readable.and_then(|name| name.demangle().ok()).unwrap_or_else(|| symbol.to_owned())
}

/// The path and text of the files that the code came from, but for those of libraries.
pub fn own_files(llvm: &str) -> Vec<(String, String)> {
    let path_in = |line: &str| -> Option<PathBuf> {
        let line = line.split_once(" = !DIFile(")?.1;
        Some(Path::new(&unescape(field(line, "directory: ")?)).join(unescape(field(line, "filename: ")?)))
    };
    let mut paths: Vec<_> = llvm.lines().filter_map(path_in).filter_map(|path| path.canonicalize().ok()).collect();
    paths.sort();
    paths.dedup();
    let read = |path: PathBuf| {
        let name = path.to_str().filter(|name| !is_library(name) && path.is_file())?;
        Some((name.to_owned(), String::from_utf8_lossy(&std::fs::read(&path).ok()?).into_owned()))
    };
    paths.into_iter().filter_map(read).collect()
}

/// clang renames such a variable on learning that the host uses it, and leaves earlier uses with the old name.
pub fn rejoin_static_variables(llvm: String) -> String {
    let defined = llvm.lines().filter_map(|line| Some(split_name(line.strip_prefix('@')?).0));
    let renamed: HashMap<&str, &str> = defined.filter_map(|new| Some((new.rsplit_once(STATIC_MARK)?.0, new))).collect();
    if renamed.is_empty() {
        return llvm;
    }
    let declares_old = |line: &str| line.strip_prefix('@').is_some_and(|rest| renamed.contains_key(split_name(rest).0));
    let rename = |(index, piece): (usize, &str)| match split_name(piece) {
        _ if index == 0 => piece.to_owned(),
        (name, rest) => format!("@{}{rest}", renamed.get(name).unwrap_or(&name)),
    };
    let kept = llvm.split_inclusive('\n').filter(|line| !declares_old(line));
    kept.flat_map(|line| line.split('@').enumerate().map(rename)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Private,
    /// One of several copies, as of an inline function.
    Shared,
    Sole,
}

/// Takes the first line of a variable or function. None if it is only declared.
fn linkage_defined_by(line: &str) -> Option<Linkage> {
    let heading = if line.starts_with('@') { line.split_once(" = ")?.1 } else { line.strip_prefix("define ")? };
    // Dynamic shared memory is declared and never defined.
    if heading.starts_with("extern") && !heading.contains("addrspace(3) global") {
        return None;
    }
    Some(match heading.split([' ', '_']).next()? {
        "internal" | "private" | "appending" | "external" => Linkage::Private,
        "linkonce" | "weak" | "available" | "common" => Linkage::Shared,
        _ => Linkage::Sole,
    })
}

struct Definition<'a> {
    linkage: Linkage,
    /// Each name, with the line of the text that uses it.
    uses: Vec<(&'a str, &'a str)>,
}

pub struct Symbols<'a> {
    llvm: &'a str,
    defined: HashMap<&'a str, Definition<'a>>,
    kernels: Vec<&'a str>,
}

impl<'a> Symbols<'a> {
    pub fn of(Unit { llvm, .. }: &'a Unit) -> Self {
        let (mut defined, mut kernels, mut current) = (HashMap::new(), Vec::new(), None);
        for line in llvm.lines() {
            if line.starts_with('!') {
                kernels.extend(line.contains("!\"kernel\"").then(|| names_in(line).next()).flatten());
                continue;
            }
            let mut names = names_in(line);
            if !line.starts_with(' ') && line.contains('@') {
                let linkage = linkage_defined_by(line);
                current = names.next().filter(|_| linkage.is_some());
                defined.extend(
                    current.zip(linkage).map(|(name, linkage)| (name, Definition { linkage, uses: Vec::new() })),
                );
                kernels.extend(current.filter(|_| line.contains(" ptx_kernel ")));
            }
            if let Some(definition) = current.and_then(|name| defined.get_mut(name)) {
                definition.uses.extend(names.map(|name| (name, line)));
            }
        }
        Self { llvm, defined, kernels }
    }

    /// The names that no other unit may define too.
    pub fn sole_definitions(&self) -> impl Iterator<Item = &'a str> {
        self.defined.iter().filter(|(_, definition)| definition.linkage == Linkage::Sole).map(|(&name, _)| name)
    }

    /// "main.cu:12"
    fn place_of(&self, line: &str) -> Option<String> {
        let node = |id: &str| self.llvm.split_once(&format!("\n{id} = "))?.1.lines().next();
        let position = node(field(line, "!dbg ")?)?;
        let file = node(field(node(field(position, "scope: ")?)?, "file: ")?)?;
        Some(format!("{}:{}", unescape(field(file, "filename: ")?), field(position, "line: ")?))
    }
}

fn is_supplied(symbol: &str) -> bool {
    let name = symbol.strip_prefix("_Z").map_or(symbol, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    SUPPLIED.contains(&symbol) || SUPPLIED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Fails if a kernel can reach something that none of the units defines, or if two define the same thing.
pub fn check_complete(units: &[Symbols], advice: &str) -> Result<()> {
    let mut sole = HashSet::new();
    if let Some(twice) = units.iter().flat_map(Symbols::sole_definitions).filter(|&name| !sole.insert(name)).min() {
        bail!("the device code of two sources defines `{}`; keep one, or make it inline or static", demangled(twice));
    }
    let owner = |user: usize, name: &str| {
        let exports = |unit: &Symbols| unit.defined.get(name).is_some_and(|found| found.linkage != Linkage::Private);
        units[user].defined.contains_key(name).then_some(user).or_else(|| units.iter().position(exports))
    };
    let kernels =
        units.iter().enumerate().flat_map(|(index, unit)| unit.kernels.iter().map(move |&name| (index, name)));
    let (mut pending, mut seen, mut missing) = (Vec::from_iter(kernels), HashSet::new(), Vec::new());
    while let Some((unit, name)) = pending.pop() {
        for &(used, line) in units[unit].defined.get(name).iter().flat_map(|definition| &definition.uses) {
            match owner(unit, used) {
                found if !seen.insert((found, used)) => {}
                Some(found) => pending.push((found, used)),
                None if is_supplied(used) => {}
                None => {
                    let place = units[unit].place_of(line).map(|place| format!(" at {place}")).unwrap_or_default();
                    missing.push(format!("`{}`, used by `{}`{place}", demangled(used), demangled(name)));
                }
            }
        }
    }
    if !missing.is_empty() {
        bail!("device code uses what is not defined:\n    {}\n{advice}", missing.join("\n    "));
    }
    Ok(())
}
