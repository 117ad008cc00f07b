//! Compiles a source to learn its kernels' parameters.

use crate::layout::Layout;
use anyhow::{Context, Result, anyhow, bail, ensure};
use gridstep_frontend::{Clang, Hazards, Options, SourceMap, Unit};
use gridstep_ir::debug::TypeData;
use gridstep_ir::{self as ir, Module, ParameterKind, Space};
use gridstep_report::words::nearest;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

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
    /// Holds the library that CUDA is built into.
    pub(crate) scratch: tempfile::TempDir,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u64; 3]>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// Such as `global const float *`.
    pub type_name: String,
    pub kind: Kind,
    /// Of the value, or of what a pointer points to.
    pub layout: Layout,
    pub is_written: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Value,
    Buffer,
    Local,
    Image,
    Sampler,
}

pub(crate) const LIBRARY: &str = "kernel.so";
pub(crate) const KERNEL_ADDRESS: &str = "gridstep_kernel";

impl Source {
    pub fn is_cuda(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "cu" || ending == "cuh")
    }

    fn option_words(&self) -> Result<Vec<String>> {
        shlex::split(&self.options).context("`options` has a quote that is never closed")
    }

    /// The same options, for any working folder. Headers are found beside the source too.
    pub fn absolute_options(&self) -> Result<Vec<String>> {
        let (mut words, mut given) = (Vec::new(), self.option_words()?.into_iter());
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
        let (text, mut words) = (self.read()?, self.absolute_options()?);
        let mut text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).to_vec();
        if text.windows(7).any(|word| word == b"include") {
            let whole = Clang::find(None)?.inline_includes(&text, &Options::parse(&self.opencl_options()?)?)?;
            text = whole.unwrap_or(text);
        }
        while let Some(index) = words.iter().position(|word| word == "-I") {
            words.drain(index..index + 2);
        }
        let quoted = |word: String| if word.contains(' ') { format!("\"{word}\"") } else { word };
        Ok((text, words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")))
    }

    /// `text` is the file's content, which may not have been saved. CUDA needs the kernel's name to make a template.
    pub fn compile(&self, text: &[u8], kernel: Option<&str>) -> Result<Compiled> {
        let scratch = gridstep_channel::folders::scratch_folder()?;
        let (units, mut log) = match self.is_cuda() {
            true => self.compile_cuda(text, kernel, scratch.path())?,
            false => {
                let cache = gridstep_channel::folders::cache_folder();
                let unsaved = (self.read().ok().as_deref() != Some(text)).then(|| self.stand_in(text, scratch.path()));
                let path = unsaved.unwrap_or(Ok(self.path.clone()))?;
                let sources = SourceMap::search(text, [path].into_iter(), &cache);
                let (unit, log) =
                    Unit::compile(&Clang::find(Some(cache))?, sources, &Options::parse(&self.opencl_options()?)?)?;
                (unit.map(|unit| vec![unit]), log)
            }
        };
        let module = units.map(|units| gridstep_frontend::link(&Vec::from_iter(&units)));
        let module = module.and_then(|module| module.map_err(|errors| log += &errors).ok());
        let kernels = module.map(|module| {
            module
                .kernels
                .iter()
                .filter(|kernel| !kernel.is_initialiser)
                .map(|kernel| Signature::of(&module, kernel))
                .collect()
        });
        let unsaved = scratch.path().join("unsaved").join(self.path.file_name().unwrap_or_default());
        Ok(Compiled { log: log.replace(&*unsaved.to_string_lossy(), &self.path.to_string_lossy()), kernels, scratch })
    }

    fn stand_in(&self, text: &[u8], scratch: &Path) -> Result<PathBuf> {
        std::fs::create_dir(scratch.join("unsaved"))?;
        let path = scratch.join("unsaved").join(self.path.file_name().unwrap_or_default());
        Ok(std::fs::write(&path, text).map(|()| path)?)
    }

    fn compile_cuda(&self, text: &[u8], kernel: Option<&str>, scratch: &Path) -> Result<(Option<Vec<Unit>>, String)> {
        let path =
            if self.read().ok().as_deref() == Some(text) { self.path.clone() } else { self.stand_in(text, scratch)? };
        let path = path.to_string_lossy();
        ensure!(!path.contains(['"', '\n']), "the path {path} holds a quote or a line break; rename it");
        let mut wrapper = format!("#define main gridstep_unused_main\n#include \"{path}\"\n");
        if let Some(name) = kernel {
            ensure!(is_cpp_name(name), "`{name}` is no kernel's name; write one such as `scale` or `scale<float, 4>`");
            wrapper += &format!(
                "#line 1 \"the launch file's kernel\"\nextern \"C\" const void *{KERNEL_ADDRESS}() {{ return (const void *)({name}); }}\n"
            );
        }
        std::fs::write(scratch.join("wrapper.cu"), wrapper)?;
        let mut cc = Command::new(std::env::current_exe()?);
        cc.args(["cc", "-shared", "-Xcompiler", "-fPIC", "-o"])
            .arg(scratch.join(LIBRARY))
            .arg(scratch.join("wrapper.cu"));
        let output = cc.args(self.absolute_options()?).output().context("cannot run `gridstep cc`")?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Ok((None, log));
        }
        let (library, mut units) = (std::fs::read(scratch.join(LIBRARY))?, Vec::new());
        for bundle in gridstep_bundle::find_all(&library) {
            let (header, rest) = bundle?;
            units = header
                .unpack(rest)?
                .into_iter()
                .map(|unit| Unit::from_cuda(unit.llvm, Vec::new(), Hazards::default()))
                .collect();
        }
        Ok((Some(units), log))
    }
}

/// It is written into C++ as it stands.
pub(crate) fn is_cpp_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_:<>, *-".contains(letter))
}

impl Compiled {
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

impl Signature {
    fn of(module: &Module, kernel: &ir::Kernel) -> Self {
        let debug = &module.debug;
        let parameter = |(index, parameter): (usize, &ir::Parameter)| {
            let ty = module.parameter_type(kernel, index);
            let element = ty.and_then(|ty| debug.element_of(ty));
            let has = |word: &str| parameter.qualifiers.iter().any(|qualifier| qualifier == word);
            let is_const = has("const")
                || element.is_some_and(
                    |ty| matches!(&debug.types[ty], TypeData::Qualified { qualifier, .. } if qualifier == "const"),
                );
            let (kind, space) = match parameter.kind {
                _ if parameter.type_name.starts_with("image") => {
                    (Kind::Image, parameter.qualifiers.last().map_or("", |access| &access[..]))
                }
                _ if parameter.type_name == "sampler_t" => (Kind::Sampler, ""),
                ParameterKind::Pointer(Space::Local) => (Kind::Local, "local"),
                ParameterKind::Pointer(Space::Constant) => (Kind::Buffer, "constant"),
                ParameterKind::Pointer(_) if kernel.dialect == ir::Dialect::Cuda => (Kind::Buffer, ""),
                ParameterKind::Pointer(_) => (Kind::Buffer, "global"),
                _ => (Kind::Value, ""),
            };
            let (is_pointer, is_constant) = (matches!(kind, Kind::Buffer | Kind::Local), space == "constant");
            let own = if is_pointer { element } else { ty };
            let name = own.and_then(|ty| debug.type_name(ty)).filter(|_| !matches!(kind, Kind::Image | Kind::Sampler));
            let name = name.unwrap_or(
                Some(parameter.type_name.trim_end_matches('*')).filter(|name| !name.is_empty()).unwrap_or("void"),
            );
            let words = [
                space,
                if is_pointer && is_const && !is_constant { "const" } else { "" },
                name,
                if is_pointer { "*" } else { "" },
            ];
            Parameter {
                name: if parameter.name.is_empty() { index.to_string() } else { parameter.name.clone() },
                type_name: words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
                kind,
                layout: Layout::of(debug, own),
                is_written: (kind == Kind::Buffer && !is_const && !is_constant)
                    || (kind == Kind::Image && !has("read_only")),
            }
        };
        let parameters = kernel.parameters.iter().enumerate().map(parameter).collect();
        Self { name: kernel.name.clone(), parameters, required_group_size: kernel.required_group_size }
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let declared = |parameter: &Parameter| format!("{} {}", parameter.type_name, parameter.name).replace("* ", "*");
        write!(out, "{}({})", self.name, self.parameters.iter().map(declared).collect::<Vec<_>>().join(", "))
    }
}
