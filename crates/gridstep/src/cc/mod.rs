//! `gridstep cc`, which stands in for nvcc.
//!
//! clang compiles a CUDA source twice. The device's side stays LLVM text, and is stored in the host's object.

mod chevrons;
mod compile;
mod flags;
mod libraries;
mod link;
mod llvm;
mod request;
mod toolkit;

use crate::console::say;
use anyhow::{Context, Result, bail, ensure};
use flags::Flag;
use gridstep_frontend::Clang;
use request::{ARCHITECTURES, Goal, Input, Request};
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus};
use toolkit::Toolkit;

/// Build systems look for the words of the last two lines.
const VERSION: &str = concat!(
    "gridstep cc ",
    env!("CARGO_PKG_VERSION"),
    ", which builds for gridstep's virtual GPU and is no product of NVIDIA's\n",
    "It stands in for nvcc: NVIDIA (R) Cuda compiler driver\n",
    "It imitates Cuda compilation tools, release 12.0, V12.0.0"
);

const HELP: &str = "\
Build CUDA sources for the virtual GPU, taking nvcc's arguments

Usage: gridstep cc [FLAGS] FILES...

  -o FILE                      Name the output
  -c, -dc                      Make objects; with -dc, their device code can be linked
  -dlink, -lib, -shared        Make a device link, a static library or a shared one
  -I, -D, -L, -l, -std, -arch  As in nvcc, like most other flags
  -Xcompiler, -Xlinker LIST    Pass flags to the host's compiler or linker
  --toolkit                    Print a folder that stands in for the CUDA toolkit

With make:   make NVCC=\"gridstep cc\"
With CMake:  PATH=\"$(gridstep cc --toolkit)/bin:$PATH\" cmake -S . -B build";

struct Build {
    request: Request,
    clang: Clang,
    toolkit: Toolkit,
    scratch: tempfile::TempDir,
}

/// A tool has failed, and has said why.
#[derive(Debug)]
struct Reported(u8);

impl std::fmt::Display for Reported {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "a tool ended with status {}", self.0)
    }
}

impl Reported {
    fn unless_success(command: &Command, status: ExitStatus) -> Result<()> {
        match status.code() {
            Some(0) => Ok(()),
            Some(code) => bail!(Self(code as u8)),
            None => bail!("`{}` ended with {status}", command.get_program().display()),
        }
    }
}

pub fn run(arguments: Vec<String>) -> Result<u8> {
    let flags_in = |name| std::env::var(name).ok().and_then(|text| shlex::split(&text)).unwrap_or_default();
    let request = Request::parse([flags_in("NVCC_PREPEND_FLAGS"), arguments, flags_in("NVCC_APPEND_FLAGS")].concat())?;
    let list = |prefix: &str| ARCHITECTURES.map(|number| format!("{prefix}_{number}")).join("\n");
    match request.goal {
        Goal::Print(Flag::Version) => return say(VERSION),
        Goal::Print(Flag::Help) => return say(HELP),
        Goal::Print(Flag::ListArchitectures) => return say(&list("compute")),
        Goal::Print(Flag::ListCodes) => return say(&list("sm")),
        _ => {}
    }
    let clang = Clang::find(Some(gridstep_channel::folders::cache_folder()))?;
    let toolkit = Toolkit::unpack(&clang.path)?;
    if request.goal == Goal::Print(Flag::Toolkit) {
        return say(&toolkit.root.to_string_lossy());
    }
    let build = Build { request, clang, toolkit, scratch: gridstep_channel::folders::scratch_folder()? };
    if build.request.is_verbose {
        build.describe_toolkit()?;
    }
    build.carry_out().map(|()| 0).or_else(|error| error.downcast().map(|Reported(status)| status))
}

impl Build {
    fn check_files(&self) -> Result<()> {
        let Request { goal, output, .. } = &self.request;
        let mut sources = 0;
        for file in self.request.files() {
            ensure!(file.is_file() || self.request.is_dry_run, "there is no file {}", file.display());
            let is_source = self.request.language_of(file)?.is_some();
            let is_output =
                output.as_ref().is_some_and(|output| output.canonicalize().ok() == file.canonicalize().ok());
            ensure!(!is_output || !file.exists(), "the output would overwrite the input {}", file.display());
            sources += usize::from(is_source);
        }
        ensure!(
            !self.request.inputs.is_empty(),
            "there is no file to build; `gridstep cc --help` shows how to name one"
        );
        if matches!(goal, Goal::Compile | Goal::Preprocess(_)) {
            ensure!(sources != 0, "there is no source to compile");
            ensure!(
                sources == 1 || output.is_none(),
                "`-o` names one file, and there are {sources} sources to compile"
            );
        }
        Ok(())
    }

    fn carry_out(&self) -> Result<()> {
        self.check_files()?;
        let inputs = self.request.inputs.iter().enumerate().map(|(index, input)| self.prepare(index, input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let named = |default: &str| self.request.output.clone().unwrap_or_else(|| default.into());
        match self.request.goal {
            Goal::Link => self.link(&inputs, &named("a.out")),
            Goal::Run => {
                self.link(&inputs, &named("a.out"))?;
                self.execute(Command::new(Path::new(".").join(named("a.out"))).args(&self.request.run_arguments))
            }
            Goal::Archive => self.archive(&inputs, &named("a.a")),
            Goal::DeviceLink => self.link_device(&inputs, &named("a_dlink.o")),
            Goal::Compile | Goal::Preprocess(_) | Goal::Print(_) => Ok(()),
        }
    }

    /// Compiles an input if it is a source, and gives what the linker is to have in its place.
    fn prepare(&self, index: usize, input: &Input) -> Result<Input> {
        let Input::File(source) = input else { return Ok(input.clone()) };
        let Some(language) = self.request.language_of(source)? else { return Ok(input.clone()) };
        let name = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        let object = match self.request.goal {
            Goal::Preprocess(flag) => return self.preprocess(source, language, flag).map(|()| input.clone()),
            Goal::Compile => self.request.output.clone().unwrap_or_else(|| self.request.output_folder.join(name)),
            _ => self.scratch.path().join(format!("{index}-{}", name.display())),
        };
        self.compile(source, language, &object)?;
        Ok(Input::File(object))
    }

    /// It compiles the sources that are not CUDA, and links.
    fn host_compiler(&self) -> Result<Command> {
        let Some(named) = &self.request.host_compiler else {
            return Ok(Command::new(which::which("g++").unwrap_or_else(|_| self.clang.path.clone())));
        };
        let named = if named.is_dir() { named.join("g++") } else { named.clone() };
        let found = which::which(&named).ok().map(Command::new);
        found.with_context(|| format!("`-ccbin` names {}, and there is no such compiler", named.display()))
    }

    /// The lines of `nvcc -v` from which CMake learns where the toolkit is, and how to link with it.
    fn describe_toolkit(&self) -> Result<()> {
        let root = self.toolkit.root.display();
        let linker = self.host_compiler()?;
        let libraries = format!("\"-L{root}/lib64\"");
        let lines = [
            format!("TOP={root}"),
            format!("NVVMIR_LIBRARY_DIR={root}/nvvm/libdevice"),
            format!("INCLUDES=\"-I{root}/include\""),
            format!("LIBRARIES={libraries}"),
            format!("gridstep -arch compute_{}", self.request.architecture() / 10),
            format!("{} {libraries} -lcudadevrt -lcudart_static", linker.get_program().display()),
        ];
        Ok(lines.iter().try_for_each(|line| writeln!(std::io::stderr(), "#$ {line}"))?)
    }

    /// Shows the command if that was asked for, and tells whether to run it.
    fn announce(&self, command: &Command) -> bool {
        if self.request.is_verbose {
            let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).map(Into::into).collect();
            let _ = writeln!(std::io::stderr(), "+ {}", gridstep_channel::command_line(&words));
        }
        !self.request.is_dry_run
    }

    fn execute(&self, command: &mut Command) -> Result<()> {
        if !self.announce(command) {
            return Ok(());
        }
        let status = command.status().with_context(|| format!("cannot run `{}`", command.get_program().display()))?;
        Reported::unless_success(command, status)
    }
}
