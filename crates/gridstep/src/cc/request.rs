//! What a command line of nvcc's asks for.

use super::flags::{self, Flag, Match};
use super::libraries;
use anyhow::{Context, Result, bail, ensure};
use gridstep_report::words::nearest;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

pub const ARCHITECTURES: [u32; 15] = [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 89, 90];
const DEFAULT_ARCHITECTURE: u32 = 750;
/// The compute capability that the device reports.
const DEVICE_ARCHITECTURE: u32 = 800;
const MOST_OPTIONS_FILES: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Link,
    Run,
    Archive,
    DeviceLink,
    Compile,
    /// With the flag that tells a compiler so.
    Preprocess(&'static str),
    Print(Flag),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

/// In the order of the command line, which matters to the linker.
#[derive(Clone)]
pub enum Input {
    File(PathBuf),
    Library(String),
    ForLinker(String),
}

impl Input {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    /// For objects that `-o` does not name.
    pub output_folder: PathBuf,
    pub standard: Option<String>,
    /// For both sides of a CUDA source, and for other sources.
    pub preprocessor: Vec<String>,
    /// For the host's compiler, also when it links.
    pub host: Vec<String>,
    pub dependencies: Vec<String>,
    pub library_folders: Vec<PathBuf>,
    pub host_compiler: Option<PathBuf>,
    pub run_arguments: Vec<String>,
    pub is_relocatable: bool,
    pub is_shared: bool,
    pub is_verbose: bool,
    pub is_dry_run: bool,
    language: Option<Language>,
    architectures: Vec<u32>,
    /// The first flag that is neither nvcc's nor like one of gcc's.
    unknown_flag: Option<String>,
    forwards_unknown: bool,
}

/// Splits at the commas that no backslash protects.
fn items(list: &str) -> Vec<String> {
    let protected = list.replace("\\,", "\0");
    protected.split(',').filter(|item| !item.is_empty()).map(|item| item.replace('\0', ",")).collect()
}

/// nvcc hands these lists to a shell.
fn words(list: &str) -> Vec<String> {
    let items = if list.starts_with("-Wl,") { vec![list.to_owned()] } else { items(list) };
    items.into_iter().flat_map(|item| shlex::split(&item).unwrap_or_else(|| vec![item])).collect()
}

/// From `sm_80`, or `arch=compute_80,code=sm_80`. None leaves the choice to us.
fn architecture(value: &str) -> Result<Option<u32>> {
    let name = value.split(',').find_map(|part| part.strip_prefix("arch=")).unwrap_or(value).trim_matches('"');
    if ["native", "all", "all-major"].contains(&name) {
        return Ok((name == "native").then_some(DEVICE_ARCHITECTURE));
    }
    let digits = ["sm_", "compute_", "lto_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let number = digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse::<u8>().ok()).filter(|&n| n >= 10);
    let number = number.with_context(|| format!("unknown GPU architecture `{name}`; write one such as sm_75"))?;
    Ok(Some(u32::from(number) * 10))
}

/// NVIDIA's headers must not hide ours, though the libraries that lie beside them may be wanted.
fn is_nvidia_folder(folder: &str) -> bool {
    ["cuda_runtime_api.h", "cuda_device_runtime_api.h"].iter().all(|name| Path::new(folder).join(name).exists())
        && !Path::new(folder).join("gridstep").exists()
}

/// A list's commas part macros, unless they may lie within the value of one.
fn macros(value: &str) -> Vec<String> {
    let is_macro = |item: &String| {
        let name = item.split('=').next().unwrap_or(item);
        !name.starts_with(|first: char| first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let list = items(value);
    if list.iter().all(is_macro) && !value.contains(['"', '(', '<']) { list } else { vec![value.replace("\\,", ",")] }
}

/// The words that are still to be read.
struct Words {
    rest: VecDeque<String>,
    files_read: usize,
}

impl Words {
    fn next(&mut self) -> Option<String> {
        let word = self.rest.pop_front()?;
        Some(word.strip_prefix('@').map(|file| format!("--options-file={file}")).unwrap_or(word))
    }

    /// gcc has a flag of this name too, which takes no value.
    fn is_gccs_werror(&self, word: &str) -> bool {
        word == "-Werror" && self.rest.front().is_none_or(|next| next.starts_with('-') || next.contains('.'))
    }

    /// It is empty for a flag that takes none.
    fn value_of(&mut self, known: &Match, word: &str) -> Result<String> {
        Ok(match known.value {
            Some(value) => value.to_owned(),
            None if word == "-O" && self.rest.front().is_none_or(|next| next.parse::<u8>().is_err()) => "1".to_owned(),
            None if known.takes_value => self.rest.pop_front().with_context(|| format!("`{word}` needs a value"))?,
            None => String::new(),
        })
    }

    /// Puts the words of these options files first.
    fn insert_files(&mut self, list: &str) -> Result<()> {
        for file in items(list).iter().rev() {
            self.files_read += 1;
            ensure!(self.files_read <= MOST_OPTIONS_FILES, "the options file {file} includes itself");
            read_options(file)?.into_iter().rev().for_each(|word| self.rest.push_front(word));
        }
        Ok(())
    }
}

impl Request {
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        let mut request = Self::default();
        let mut words = Words { rest: arguments.into(), files_read: 0 };
        while let Some(word) = words.next() {
            let Some(known) = flags::look_up(&word).filter(|_| !words.is_gccs_werror(&word)) else {
                request.add_other(word)?;
                continue;
            };
            let value = words.value_of(&known, &word)?;
            match known.flag {
                Flag::OptionsFile => words.insert_files(&value)?,
                _ => request.apply(&known, &word, value)?,
            }
        }
        if let Some(word) = request.unknown_flag.as_ref().filter(|_| !request.forwards_unknown) {
            let meant = nearest(word.split('=').next().unwrap_or(word), flags::names()).unwrap_or_default();
            bail!("unknown flag `{word}`; did you mean `{meant}`? One for the host's compiler goes after -Xcompiler");
        }
        Ok(request)
    }

    /// Takes a word that is none of nvcc's flags.
    fn add_other(&mut self, word: String) -> Result<()> {
        if word.starts_with('-') {
            if !["-f", "-W", "-m", "-g", "-pthread"].iter().any(|start| word.starts_with(start)) {
                self.unknown_flag.get_or_insert_with(|| word.clone());
            }
            self.add_for_compiler(vec![word])?;
        } else if !word.is_empty() {
            self.inputs.push(Input::File(word.into()));
        }
        Ok(())
    }

    fn apply(&mut self, known: &Match, word: &str, value: String) -> Result<()> {
        let name = known.short_name;
        let choose = |choices: &[&str]| {
            let index = choices.iter().position(|&choice| choice == value);
            index.with_context(|| format!("`{name}` is `{value}`; choose from {}", choices.join(", ")))
        };
        match known.flag {
            Flag::Ignored | Flag::OptionsFile => {}
            Flag::Refused => bail!(
                "`{word}` cannot be honoured: gridstep makes no PTX or machine code for a GPU; \
                 build an object with -c, or a program"
            ),
            Flag::Machine => ensure!(value == "64", "`-m{value}` cannot be honoured: the virtual GPU has 64 bits"),
            Flag::Output => self.output = Some(value.into()),
            Flag::OutputFolder => self.output_folder = value.into(),
            Flag::Language => {
                self.language = Some([Language::Cuda, Language::Cpp, Language::C][choose(&["cu", "c++", "c"])?]);
            }
            Flag::Standard => self.standard = Some(value),
            Flag::Architecture => self.architectures.extend(architecture(&value)?),
            Flag::Optimise => self.host.push(format!("-O{value}")),
            Flag::Relocatable => self.is_relocatable = choose(&["false", "true"])? == 1,
            Flag::DefaultStream => {
                let is_per_thread = choose(&["per-thread", "legacy", "null"])? == 0;
                self.preprocessor.extend(is_per_thread.then(|| "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1".into()));
            }
            Flag::HostCompiler => self.host_compiler = Some(value.into()),
            Flag::RunArguments => self.run_arguments.extend(words(&value)),
            Flag::Include => items(&value).into_iter().for_each(|folder| {
                self.preprocessor.extend([if is_nvidia_folder(&folder) { "-idirafter" } else { name }.into(), folder]);
            }),
            Flag::Define => self.preprocessor.extend(macros(&value).iter().map(|definition| format!("-D{definition}"))),
            Flag::Preprocessor => {
                self.preprocessor.extend(items(&value).into_iter().flat_map(|item| [name.into(), item]))
            }
            Flag::Library => items(&value).into_iter().try_for_each(|library| self.add_library(library))?,
            Flag::LibraryFolder => self.library_folders.extend(items(&value).into_iter().map(PathBuf::from)),
            Flag::ForCompiler => self.add_for_compiler(words(&value))?,
            Flag::ForLinker => self.inputs.extend(words(&value).into_iter().map(Input::ForLinker)),
            Flag::Dependencies => {
                self.dependencies.extend([name.into()].into_iter().chain(known.takes_value.then_some(value)))
            }
            Flag::Compile => self.aim_for(Goal::Compile),
            Flag::CompileRelocatable => {
                self.is_relocatable = true;
                self.aim_for(Goal::Compile);
            }
            Flag::DeviceLink => self.aim_for(Goal::DeviceLink),
            Flag::Archive => self.aim_for(Goal::Archive),
            Flag::Run => self.aim_for(Goal::Run),
            Flag::Preprocess | Flag::ListDependencies => self.goal = Goal::Preprocess(name),
            Flag::Shared => self.is_shared = true,
            Flag::NoWarnings => self.host.push("-w".into()),
            Flag::ForwardUnknown => self.forwards_unknown = true,
            Flag::Verbose => self.is_verbose = true,
            Flag::DryRun => (self.is_verbose, self.is_dry_run) = (true, true),
            Flag::Version | Flag::Help | Flag::Toolkit | Flag::ListArchitectures | Flag::ListCodes => {
                self.goal = Goal::Print(known.flag);
            }
        }
        Ok(())
    }

    /// Makefiles add `-M` to flags that hold `-c`.
    fn aim_for(&mut self, goal: Goal) {
        if !matches!(self.goal, Goal::Preprocess(_) | Goal::Print(_)) {
            self.goal = goal;
        }
    }

    fn add_library(&mut self, name: String) -> Result<()> {
        libraries::refuse_closed(&name)?;
        self.inputs.extend((!libraries::is_ours(&name)).then_some(Input::Library(name)));
        Ok(())
    }

    fn add_for_compiler(&mut self, words: Vec<String>) -> Result<()> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if ["-D", "-U", "-I", "-isystem", "-include", "-iquote"].contains(&word.as_str()) {
                self.preprocessor.extend([word].into_iter().chain(words.next()));
            } else if ["-D", "-U", "-I"].iter().any(|start| word.starts_with(start)) {
                self.preprocessor.push(word);
            } else if let Some(list) = word.strip_prefix("-Wl,") {
                self.inputs.extend(items(list).into_iter().map(Input::ForLinker));
            } else if let Some(standard) = word.strip_prefix("-std=") {
                self.standard = Some(standard.into());
            } else if let Some(library) = word.strip_prefix("-l") {
                self.add_library(library.into())?;
            } else if word == "-shared" {
                self.is_shared = true;
            } else if word != "-s" {
                ensure!(word != "-static", "`-static` cannot be honoured: gridstep's driver is a shared library");
                self.host.push(word);
            }
        }
        Ok(())
    }

    /// `__CUDA_ARCH__`: of those asked for, the one that the device would choose, or else the lowest.
    pub fn architecture(&self) -> u32 {
        let fitting = self.architectures.iter().filter(|&&asked| asked <= DEVICE_ARCHITECTURE).max();
        *fitting.or(self.architectures.iter().min()).unwrap_or(&DEFAULT_ARCHITECTURE)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter_map(Input::file)
    }

    /// None for an object or a library.
    pub fn language_of(&self, file: &Path) -> Result<Option<Language>> {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        if ["o", "obj", "a", "lib", "so"].contains(&&*extension) || file.to_string_lossy().contains(".so.") {
            return Ok(None);
        }
        Ok(Some(match (self.language, &*extension) {
            (Some(language), _) => language,
            (_, "cu") => Language::Cuda,
            (_, "cpp" | "cc" | "cxx" | "c++" | "C") => Language::Cpp,
            (_, "c") => Language::C,
            (_, "ptx" | "cubin" | "fatbin") => {
                bail!("{} is compiled for a real GPU; gridstep needs its CUDA source", file.display())
            }
            _ => bail!("cannot tell the language of {}; if it is CUDA, add `-x cu`", file.display()),
        }))
    }
}

fn read_options(file: &str) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read the options file {file}"))?;
    shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', ""))
        .with_context(|| format!("the options file {file} has a quote that is never closed"))
}
