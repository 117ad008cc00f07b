//! `gridstep launch`: one kernel, from a launch file.

mod hosts;
mod real_device;

use crate::console::remark;
use crate::observe::Observer;
use crate::options::Options;
use crate::run;
use anyhow::{Context, Result, bail, ensure};
use gridstep_channel::{SETTINGS_VARIABLE, Settings};
use gridstep_workbench::execute::{Wishes, execute};
use gridstep_workbench::{Job, Launch, Outcome, Source, is_launch_file, starting_file};
use real_device::Size;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A launch file, or one of Oclgrind's .sim files
    #[arg(required_unless_present_any = ["init", "emit_host"])]
    file: Option<PathBuf>,
    /// Write a launch file to start from, for the kernel that --kernel names if there are several
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["emit_host", "on"])]
    init: Option<PathBuf>,
    /// Write a host program that does the same launch [default: to standard output]
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    emit_host: Option<Option<PathBuf>>,
    /// Build that program and run it
    #[arg(long, requires = "emit_host")]
    run: bool,
    /// Run on a real OpenCL device, and time it: part of its name or its platform's, or gpu or cpu
    #[arg(long, value_name = "DEVICE")]
    on: Option<String>,
    /// Also time it with these sizes of a work-group, such as 32,64 or 8x8,16x16
    #[arg(long, value_name = "SIZES", value_delimiter = ',', requires = "on", conflicts_with = "emit_host")]
    sizes: Vec<Size>,
    /// Also run on the virtual GPU, and compare the results
    #[arg(long, requires = "on", conflicts_with = "emit_host")]
    compare: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Execution {
    folder: PathBuf,
    #[arg(long)]
    on: Option<String>,
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<Size>,
}

pub fn run(mut arguments: Arguments) -> Result<u8> {
    if let Some(source) = &arguments.init {
        // The option has split a template's arguments at their commas.
        let kernel = Some(arguments.options.kernel.join(",")).filter(|name| !name.is_empty());
        return start_file(source, arguments.file, kernel.as_deref());
    }
    // The launch file may have been taken for the option's value.
    let misread = arguments
        .emit_host
        .as_mut()
        .filter(|_| arguments.file.is_none())
        .and_then(|host| host.take_if(|path| is_launch_file(path)));
    let launch = Launch::open(&arguments.file.or(misread).context("name a launch file")?)?;
    match (arguments.emit_host, arguments.on) {
        (Some(host), device) if arguments.run => hosts::run(&launch, host, device, arguments.options),
        (Some(host), _) => hosts::emit(&launch, host),
        (None, Some(device)) => {
            real_device::run(&launch, &device, &arguments.sizes, arguments.compare.then_some(arguments.options))
        }
        (None, None) => check(&launch, arguments.options, None),
    }
}

fn start_file(source: &Path, file: Option<PathBuf>, kernel: Option<&str>) -> Result<u8> {
    let file = file.unwrap_or(source.with_extension("toml"));
    let folder = std::path::absolute(&file)?.with_file_name("");
    let source = Source { path: std::path::absolute(source)?, folder, options: String::new() };
    let compiled = source.compile(&source.read()?, kernel.filter(|name| name.contains('<')))?;
    let has_several = compiled.kernels.as_ref().is_some_and(|kernels| kernels.len() > 1);
    let signature = match compiled.kernel(kernel) {
        Err(error) if has_several && kernel.is_none() => bail!("{error}; pass it with --kernel"),
        found => found?,
    };
    let relative = source.path.strip_prefix(&source.folder).unwrap_or(&source.path);
    let text = starting_file(&relative.to_string_lossy(), source.is_cuda(), signature);
    let created = std::fs::File::create_new(&file).and_then(|mut created| created.write_all(text.as_bytes()));
    created.with_context(|| {
        format!("cannot create {}; name a new file, as in `gridstep launch --init SOURCE new.toml`", file.display())
    })?;
    remark(format!("wrote {0}; edit it, and then run: gridstep launch {0}", file.display()));
    Ok(0)
}

/// Gives the folder that holds the job, and the command that carries it out.
fn hand_over(job: &Job) -> Result<(tempfile::TempDir, Vec<OsString>)> {
    let folder = gridstep_channel::folders::scratch_folder()?;
    let command = vec![std::env::current_exe()?.into(), "execute".into(), folder.path().into()];
    job.save(folder.path()).map(|()| (folder, command))
}

pub fn carry_out(Execution { folder, on, sizes }: Execution) -> Result<u8> {
    let further_sizes: Vec<_> = sizes.into_iter().map(|Size(size)| size).collect();
    let wishes = Wishes { device: on.as_deref(), is_timed: on.is_some(), further_sizes: &further_sizes };
    execute(&Job::load(&folder)?, &wishes)?.save(&folder).map(|()| 0)
}

/// Prints, saves and checks the outputs. Tells whether they are as expected.
fn conclude(launch: &Launch, outcome: &Outcome) -> Result<bool> {
    let _ = launch.print(outcome, &mut std::io::BufWriter::new(std::io::stdout()));
    let mismatches = launch.mismatches(outcome);
    for (line, text) in &mismatches {
        remark(format!("error: {}: {text}", launch.place(*line)));
    }
    launch.save(outcome).map(|()| mismatches.is_empty())
}

/// Runs it on the virtual GPU, as `gridstep run` does a program.
pub fn check(launch: &Launch, options: Options, observer: Option<Box<dyn Observer>>) -> Result<u8> {
    let inherited = std::env::var(SETTINGS_VARIABLE).ok().and_then(|text| serde_json::from_str::<Settings>(&text).ok());
    // gdb's breakpoints are in this very process.
    if inherited.is_some_and(|settings| settings.debugger.is_some()) && observer.is_none() {
        return Ok(u8::from(!conclude(launch, &execute(&launch.job, &Wishes::default())?)?));
    }
    check_then(launch, options, observer, |outcome| conclude(launch, outcome))
}

fn check_then(
    launch: &Launch,
    options: Options,
    observer: Option<Box<dyn Observer>>,
    then: impl FnOnce(&Outcome) -> Result<bool>,
) -> Result<u8> {
    let (folder, command) = hand_over(&launch.job)?;
    run::check(options, &command, observer, || {
        Outcome::load(folder.path(), &launch.job).map_or(Ok(true), |outcome| then(&outcome))
    })
}

/// The launch file that stands where a program was expected, if one does.
pub fn in_place_of(program: &[OsString]) -> Result<Option<Launch>> {
    let path = Path::new(&program[0]);
    ensure!(
        !is_launch_file(path) || program.len() == 1,
        "a launch file takes no arguments; put options before {}",
        path.display()
    );
    is_launch_file(path).then(|| Launch::open(path)).transpose()
}
