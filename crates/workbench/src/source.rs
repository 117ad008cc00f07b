//! A kernel's source with its options, and compiling it to learn its kernels.

use crate::signature::Signature;
use anyhow::{Context, Result, anyhow, bail, ensure};
use gridstep_channel::folders;
use gridstep_frontend::{Clang, Hazards, Options, SourceMap, Unit};
use gridstep_ir::Module;
use gridstep_report::words::nearest;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "kernel.so";
/// The function of that library that gives the kernel.
pub(crate) const KERNEL_ADDRESS: &str = "gridstep_kernel";

#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    /// Both are absolute. Paths in the options are relative to the folder.
    pub path: PathBuf,
    pub folder: PathBuf,
    pub options: String,
}

pub struct Compiled {
    /// The compiler's errors or warnings.
    pub log: String,
    /// None after an error.
    pub kernels: Option<Vec<Signature>>,
    pub module: Option<Module>,
    /// Holds the library that CUDA is built into.
    scratch: tempfile::TempDir,
}

impl Source {
    pub fn is_cuda(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "cu" || ending == "cuh")
    }

    /// The same options, for any working folder. Headers are found beside the source too.
    pub fn absolute_options(&self) -> Result<Vec<String>> {
        let mut given = shlex::split(&self.options).context("`options` has a quote that is never closed")?.into_iter();
        let mut words = Vec::new();
        while let Some(word) = given.next() {
            let Some(attached) = word.strip_prefix("-I") else {
                words.push(word);
                continue;
            };
            let folder = if attached.is_empty() { given.next().unwrap_or_default() } else { attached.to_owned() };
            words.extend(["-I".to_owned(), self.folder.join(folder).to_string_lossy().into_owned()]);
        }
        words.extend(["-I".to_owned(), self.path.parent().unwrap_or(&self.folder).to_string_lossy().into_owned()]);
        Ok(words)
    }

    pub(crate) fn opencl_options(&self) -> Result<String> {
        Ok(shlex::try_join(self.absolute_options()?.iter().map(String::as_str))?)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        std::fs::read(&self.path).with_context(|| format!("cannot read the source {}", self.path.display()))
    }

    /// The source for another driver, with its headers written into it, and the options that it then needs.
    pub(crate) fn self_contained(&self) -> Result<(Vec<u8>, String)> {
        let text = self.read()?;
        let mut text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).to_vec();
        if text.windows(7).any(|word| word == b"include") {
            let whole = Clang::find(None)?.inline_includes(&text, &Options::parse(&self.opencl_options()?)?)?;
            text = whole.unwrap_or(text);
        }
        let mut words = self.absolute_options()?;
        while let Some(index) = words.iter().position(|word| word == "-I") {
            words.drain(index..index + 2);
        }
        let quoted = |word: String| if word.contains(' ') { format!("\"{word}\"") } else { word };
        Ok((text, words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")))
    }

    /// `text` is the file's content, which may not have been saved. CUDA needs the kernel's name to make a template.
    pub fn compile(&self, text: &[u8], kernel: Option<&str>) -> Result<Compiled> {
        let scratch = folders::scratch_folder()?;
        let path = self.file_holding(text, scratch.path())?;
        let (units, mut log) = match self.is_cuda() {
            true => self.compile_cuda(&path, kernel, scratch.path())?,
            false => self.compile_opencl(&path, text)?,
        };
        let module = units.map(|units| gridstep_frontend::link(&Vec::from_iter(&units)));
        let module = module.and_then(|module| module.map_err(|errors| log += &errors).ok());
        let kernels = module.as_ref().map(|module| {
            let launched = module.kernels.iter().filter(|kernel| !kernel.is_initialiser);
            launched.map(|kernel| Signature::of(module, kernel)).collect()
        });
        let log = log.replace(&*path.to_string_lossy(), &self.path.to_string_lossy());
        Ok(Compiled { log, kernels, module, scratch })
    }

    /// The source's own, or else a new one of the same name.
    fn file_holding(&self, text: &[u8], scratch: &Path) -> Result<PathBuf> {
        if self.read().is_ok_and(|saved| saved == text) {
            return Ok(self.path.clone());
        }
        let folder = scratch.join("unsaved");
        let path = folder.join(self.path.file_name().unwrap_or_default());
        std::fs::create_dir(folder)?;
        std::fs::write(&path, text)?;
        Ok(path)
    }

    fn compile_opencl(&self, path: &Path, text: &[u8]) -> Result<(Option<Vec<Unit>>, String)> {
        let cache = folders::cache_folder();
        let sources = SourceMap::search(text, [path.to_owned()].into_iter(), &cache);
        let (unit, log) =
            Unit::compile(&Clang::find(Some(cache))?, sources, &Options::parse(&self.opencl_options()?)?)?;
        Ok((unit.map(|unit| vec![unit]), log))
    }

    fn compile_cuda(&self, path: &Path, kernel: Option<&str>, scratch: &Path) -> Result<(Option<Vec<Unit>>, String)> {
        let (wrapper, library) = (scratch.join("wrapper.cu"), scratch.join(LIBRARY));
        std::fs::write(&wrapper, cuda_wrapper(path, kernel)?)?;
        let mut cc = Command::new(std::env::current_exe()?);
        cc.args(["cc", "-shared", "-Xcompiler", "-fPIC", "-o"]).args([&library, &wrapper]);
        let output = cc.args(self.absolute_options()?).output().context("cannot run `gridstep cc`")?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok((output.status.success().then(|| units_in(&library)).transpose()?, log))
    }
}

/// The directive that includes this file. C has no escapes there.
pub(crate) fn include_line(path: &Path) -> Result<String> {
    let path = path.to_string_lossy();
    ensure!(!path.contains(['"', '\n']), "the path {path} holds a quote or a line break; rename it");
    Ok(format!("#include \"{path}\""))
}

/// The source without its `main`, and with a function that gives the kernel's address.
fn cuda_wrapper(source: &Path, kernel: Option<&str>) -> Result<String> {
    let mut wrapper = format!("#define main gridstep_unused_main\n{}\n", include_line(source)?);
    if let Some(name) = kernel {
        ensure!(is_cpp_name(name), "`{name}` is no kernel's name; write one such as `scale` or `scale<float, 4>`");
        wrapper += "#line 1 \"the launch file's kernel\"\n";
        wrapper += &format!("extern \"C\" const void *{KERNEL_ADDRESS}() {{ return (const void *)({name}); }}\n");
    }
    Ok(wrapper)
}

/// It is written into C++ as it stands.
fn is_cpp_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_:<>, *-".contains(letter))
}

/// Those of the library's last bundle. With `-rdc` it has two, which hold the same code.
fn units_in(library: &Path) -> Result<Vec<Unit>> {
    let content = std::fs::read(library)?;
    let Some((header, rest)) = gridstep_bundle::find_all(&content).collect::<Result<Vec<_>, _>>()?.pop() else {
        return Ok(Vec::new());
    };
    let units = header.unpack(rest)?.into_iter();
    Ok(units.map(|unit| Unit::from_cuda(unit.llvm, Vec::new(), Hazards::default())).collect())
}

impl Compiled {
    /// That CUDA has been built into.
    pub(crate) fn library(&self) -> PathBuf {
        self.scratch.path().join(LIBRARY)
    }

    /// A source with one kernel needs no name.
    pub fn kernel(&self, name: Option<&str>) -> Result<&Signature> {
        let kernels =
            self.kernels.as_deref().ok_or_else(|| anyhow!("the source did not compile:\n{}", self.log.trim_end()))?;
        let squeezed = |name: &str| name.replace(' ', "");
        let stem =
            |name: &str| name.split('<').next().unwrap_or_default().rsplit("::").next().unwrap_or_default().to_owned();
        let exact = |kernel: &&Signature| name.is_none_or(|name| squeezed(&kernel.name) == squeezed(name));
        let mut found: Vec<_> = kernels.iter().filter(exact).collect();
        if found.is_empty() {
            found.extend(kernels.iter().filter(|kernel| name.map(stem) == Some(stem(&kernel.name))));
        }
        let names = || kernels.iter().map(|kernel| &kernel.name[..]);
        let all = names().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        match (&found[..], name) {
            ([only], _) => Ok(only),
            _ if kernels.is_empty() => bail!("the source has no kernel"),
            ([], Some(name)) => {
                bail!(
                    "the source has no kernel `{name}`; did you mean `{}`? It has {all}",
                    nearest(name, names()).unwrap_or_default()
                )
            }
            _ => bail!("name one of the source's kernels: {all}"),
        }
    }
}
