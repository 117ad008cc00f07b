//! The command line.

mod cc;
mod compile;
mod console;
mod doctor;
mod driver;
mod gdb;
mod launch;
mod manuals;
mod observe;
mod oneapi;
mod options;
mod presets;
mod probe;
mod record;
mod run;
mod suppressions;
mod toml_file;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};
use console::{remark, say};
use gridstep_report::Kind;
use options::{KindName, Options};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// The status when gridstep itself could not do what was asked, as for a mistake on the command line.
const TROUBLE: u8 = 2;

/// A virtual GPU that finds the bugs in OpenCL, CUDA and SYCL kernels.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Checked {
    #[command(flatten)]
    options: Options,
    /// The program and its arguments, or a launch file
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program on the virtual GPU, with the checks on
    Run(Box<Checked>),
    /// Run one kernel from a launch file, with no host program
    Launch(Box<launch::Arguments>),
    /// Prove a kernel free of races for all inputs, or show an input that breaks it
    Verify(Box<verify::Arguments>),
    /// Run a program on its real OpenCL driver, and save its launches as launch files
    Record(record::Arguments),
    /// Run a program, and list its API calls, or the lines that one work-item runs
    Trace {
        #[command(flatten)]
        own: observe::TraceOptions,
        #[command(flatten)]
        run: Box<Checked>,
    },
    /// Run a program, and count what each line of its kernels costs
    Profile {
        #[command(flatten)]
        own: observe::ProfileOptions,
        #[command(flatten)]
        run: Box<Checked>,
    },
    /// Serve the workbench to a browser, for the launch files and kernels in this folder
    Ui {
        /// The launch file or source to open first
        file: Option<PathBuf>,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, default_value = "0", hide_default_value = true)]
        port: u16,
    },
    /// Debug a program and its kernels in gdb, which gets every argument
    #[command(disable_help_flag = true)]
    Gdb {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "GDB-ARGUMENTS")]
        arguments: Vec<OsString>,
    },
    /// Serve an editor with the Debug Adapter Protocol, on standard input and output
    Dap,
    /// Print the compiler's errors and warnings for an OpenCL C file
    Compile(compile::Arguments),
    /// Build CUDA sources for the virtual GPU, taking nvcc's arguments
    #[command(disable_help_flag = true)]
    Cc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "NVCC-ARGUMENTS")]
        arguments: Vec<String>,
    },
    /// Say what a kind of finding means, with an example and its fix
    Explain {
        /// Leave it out to list them all
        kind: Option<KindName>,
    },
    /// Check that clang, the OpenCL loader, gdb, z3 and oneAPI are there, and run a small kernel
    Doctor,
    /// List the virtual GPU and the machine's own OpenCL devices
    Info,
    /// Print the shell commands that load the driver, for use as: eval "$(gridstep env)"
    Env,
    /// Carry out a launch that another process has prepared
    #[command(hide = true)]
    Execute(launch::Execution),
    /// Write the man pages and shell completions, as they lie under /usr/share
    #[command(hide = true)]
    Manuals { folder: PathBuf },
    /// Stand between gdb and a front end
    #[command(hide = true)]
    Relay,
    /// Try something that may crash or change the process
    #[command(hide = true)]
    Probe {
        #[arg(value_enum)]
        task: probe::Task,
        process: Option<i32>,
    },
    /// List files that tell gdb of an executable's kernels
    #[command(hide = true)]
    Previews { executable: PathBuf },
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Run(run) => run::run(run.options, &run.program, None),
        Command::Launch(arguments) => launch::run(*arguments),
        Command::Verify(arguments) => verify::run(*arguments),
        Command::Execute(execution) => launch::carry_out(execution),
        Command::Record(arguments) => record::run(arguments),
        Command::Trace { own, run } => own.open().and_then(|tracer| run::run(run.options, &run.program, Some(tracer))),
        Command::Profile { own, run } => {
            own.open().and_then(|profiler| run::run(run.options, &run.program, Some(profiler)))
        }
        Command::Ui { file, port } => gridstep_ui::serve(file.as_deref(), port).map(|()| 0),
        Command::Gdb { arguments } => gdb::run(arguments),
        Command::Dap => gridstep_dap::serve().map(|()| 0),
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Cc { arguments } => cc::run(arguments),
        Command::Explain { kind } => {
            say(&kind.map_or_else(list_kinds, |KindName(kind)| format!("{kind}\n\n{}", kind.explanation())))
        }
        Command::Doctor => doctor::check_all(),
        Command::Info => doctor::list_devices(),
        Command::Env => driver::shell_commands().and_then(|commands| say(&commands)),
        Command::Manuals { folder } => manuals::write(Arguments::command(), &folder).map(|()| 0),
        Command::Relay => gridstep_dap::mi::relay().map(|()| 0),
        Command::Probe { task, process } => probe::perform(task, process).and_then(|text| say(&text)),
        Command::Previews { executable } => probe::print_previews(executable).map(|()| 0),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        remark(format!("{error:#}"));
        TROUBLE
    }))
}

fn list_kinds() -> String {
    let line = |kind: &Kind| format!("{:<20}{}", kind.to_string(), kind.summary());
    Kind::ALL.iter().map(line).collect::<Vec<_>>().join("\n")
}
