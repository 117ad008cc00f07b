//! Finding and running the user's clang.

use crate::builtins::annotations;
use crate::cache::{self, Entry};
use crate::{Options, extensions, features};
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

const OLDEST: u32 = 15;
/// Suffixes up to this one are looked for on PATH.
const NEWEST: u32 = 40;

/// They name further folders to include from, in which the cache would not notice a change.
const SEARCH_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// Each flag keeps something that clang would otherwise hide or optimise away: see docs/architecture.md.
const FLAGS: &str = "-x cl --target=spir64-unknown-unknown -O0 -U__SPIR__ -U__SPIR64__ -D__OPENCL_VERSION__=300 \
    -D__IMAGE_SUPPORT__=1 \
    -fno-color-diagnostics -fno-crash-diagnostics -fno-discard-value-names -cl-kernel-arg-info -ffp-contract=off \
    -fno-strict-float-cast-overflow -Wno-error=incompatible-pointer-types -Wno-error=int-conversion \
    -Xclang -disable-llvm-passes -Xclang -fsanitize-address-use-after-scope";

#[derive(Clone, Debug, thiserror::Error)]
pub enum ClangError {
    #[error(
        "no clang {OLDEST} or newer is on PATH; install one (`sudo apt-get install clang-19`) \
         or name it in GRIDSTEP_CLANG"
    )]
    Missing,
    #[error("GRIDSTEP_CLANG names `{0}`, which is not a working clang {OLDEST} or newer; correct or unset it")]
    Unusable(PathBuf),
    #[error("cannot run `{0}`: {1}; `gridstep doctor` checks the set-up")]
    Failed(PathBuf, String),
}

#[derive(Clone, Debug)]
pub struct Clang {
    pub path: PathBuf,
    pub major_version: u32,
    /// The folder in which its answers are kept.
    cache: Option<PathBuf>,
}

pub(crate) struct Output {
    /// None if the source did not compile.
    pub text: Option<Vec<u8>>,
    pub diagnostics: String,
}

impl Clang {
    /// The one named by `GRIDSTEP_CLANG`, else `clang` if it is new enough, else the highest `clang-N`.
    pub fn find(cache: Option<PathBuf>) -> Result<Self, ClangError> {
        if let Some(named) = std::env::var_os("GRIDSTEP_CLANG").filter(|named| !named.is_empty()) {
            return Self::probe(Path::new(&named), &cache).ok_or(ClangError::Unusable(named.into()));
        }
        // Trying every name costs a tenth of a cached build, so the answer is kept until a folder on PATH changes.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let changed = |folder: PathBuf| folder.metadata().and_then(|facts| facts.modified()).ok();
        let changes: Vec<_> = std::env::split_paths(&path).map(changed).collect();
        let entry = cache.as_ref().map(|cache| Entry::new(cache, (path, changes)));
        let known = entry.as_ref().and_then(Entry::read).and_then(|(_, name)| Self::probe(Path::new(&name), &cache));
        if let Some(clang) = known {
            return Ok(clang);
        }
        let suffixed = (OLDEST..=NEWEST).rev().map(|version| format!("clang-{version}"));
        let mut names = std::iter::once("clang".to_owned()).chain(suffixed);
        let clang = names.find_map(|name| Self::probe(Path::new(&name), &cache)).ok_or(ClangError::Missing)?;
        if let Some((entry, name)) = entry.zip(clang.path.to_str()) {
            let _ = entry.write(b"", name, &[], &[], SystemTime::now());
        }
        Ok(clang)
    }

    fn probe(name: &Path, cache: &Option<PathBuf>) -> Option<Self> {
        let clang = Self { path: which::which(name).ok()?, major_version: 0, cache: cache.clone() };
        let stdout = clang.ask(Command::new(&clang.path).arg("-dumpversion"), b"", &[]).ok()?.text?;
        let major_version = String::from_utf8_lossy(&stdout).split('.').next()?.trim().parse().ok()?;
        (major_version >= OLDEST).then_some(Self { major_version, ..clang })
    }

    /// Runs a command, unless the cache has its output. `folders` are those that it searches for included files.
    fn ask(&self, command: &mut Command, input: &[u8], folders: &[PathBuf]) -> io::Result<Output> {
        let (program, arguments) = (self.path.metadata()?, Vec::from_iter(command.get_args()));
        let folder = std::env::current_dir().ok().filter(|_| !input.is_empty());
        let is_repeatable = cache::is_repeatable(input)
            && arguments.iter().all(|word| cache::is_repeatable(word.as_encoded_bytes()))
            && (memchr::memmem::find(input, b"include").is_none()
                || SEARCH_VARIABLES.iter().all(|name| std::env::var_os(name).is_none()));
        let question = (&self.path, program.len(), program.modified()?, arguments, input, folder);
        let entry = self.cache.as_ref().filter(|_| is_repeatable).map(|cache| Entry::new(cache, question));
        if let Some((text, diagnostics)) = entry.as_ref().and_then(Entry::read) {
            return Ok(Output { text: Some(text), diagnostics });
        }
        let (list, started) = (entry.as_ref().and_then(|entry| entry.scratch_file().ok()), SystemTime::now());
        if let Some(list) = &list {
            command.args(["-Xclang", "-header-include-file", "-Xclang"]).arg(list.path());
        }
        let (stdout, stderr) = run(command, input)?;
        let diagnostics = String::from_utf8_lossy(&stderr).into_owned();
        if let Some((entry, list)) = entry.zip(list).filter(|_| !stdout.is_empty())
            && let Ok(list) = std::fs::read_to_string(list.path())
        {
            // clang's own headers change only with clang.
            let included: Vec<PathBuf> =
                list.lines().filter(|path| !path.ends_with("/opencl-c-base.h")).map(PathBuf::from).collect();
            let _ = entry.write(&stdout, &diagnostics, &included, folders, started);
        }
        Ok(Output { text: Some(stdout).filter(|text| !text.is_empty()), diagnostics })
    }

    pub(crate) fn emit_llvm(&self, source: &[u8], options: &Options) -> Result<Output, ClangError> {
        self.compile(source, options, &["-g", "-S", "-emit-llvm"])
    }

    /// The source with the files that it includes written into it, under line markers.
    pub fn inline_includes(&self, source: &[u8], options: &Options) -> Result<Option<Vec<u8>>, ClangError> {
        Ok(self.compile(source, options, &["-E", "-frewrite-includes", "-cl-no-stdinc"])?.text)
    }

    fn compile(&self, source: &[u8], options: &Options, action: &[&str]) -> Result<Output, ClangError> {
        let mut command = Command::new(&self.path);
        command.args(FLAGS.split_whitespace()).args(action).arg(format!("-cl-std={}", options.standard));
        if !options.is_cpp() {
            command.arg("-fgnu89-inline");
        }
        match self.major_version {
            15 => command.args(["-Xclang", "-opaque-pointers"]),
            16 => &mut command,
            // They would be lines of the string, not of the user's file.
            _ => command.arg("-fno-diagnostics-show-line-numbers"),
        };
        let features = features(&options.missing_extensions).filter(|_| options.has_feature_macros());
        let enabled: Vec<&str> = extensions(&options.missing_extensions).chain(features).collect();
        command.args(["-Xclang", &format!("-cl-ext=-all,+{}", enabled.join(",+"))]);
        command.args(enabled.iter().map(|name| format!("-D{name}=1")));
        command.args(annotations::opencl_macros());
        command.args(&options.arguments).args(["-o", "-", "-"]);

        self.ask(&mut command, source, &options.include_folders)
            .map_err(|error| ClangError::Failed(self.path.clone(), error.to_string()))
    }
}

/// Gives a command's two outputs.
///
/// This runs inside the user's process, which may reap children itself or die of SIGPIPE. So it writes to no pipe, and
/// does not rely on the exit status: clang writes nothing to standard output if it fails.
fn run(command: &mut Command, input: &[u8]) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let in_memory = || memfd_create("clang", MemfdFlags::CLOEXEC).map(File::from);
    let (mut stdin, mut stderr) = (in_memory()?, in_memory()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.env_remove("LD_PRELOAD").stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    let mut child = command.spawn()?;
    let mut outputs = (Vec::new(), Vec::new());
    let copied = child.stdout.take().map(|mut stdout| io::copy(&mut stdout, &mut outputs.0));
    let _ = child.wait();
    copied.transpose()?;
    stderr.rewind()?;
    io::copy(&mut stderr, &mut outputs.1)?;
    Ok(outputs)
}
