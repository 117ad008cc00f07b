//! `gridstep run`: starts the program with the driver in place, and gathers what all its processes report.

mod collector;
mod foreign;
mod listener;
mod outputs;
mod processes;
mod tally;

use crate::driver;
use crate::launch;
use crate::observe::Observer;
use crate::options::Options;
use crate::suppressions::Suppressions;
use crate::verify::Verifier;
use anyhow::Result;
use collector::{Collector, Process};
use gridstep_channel::{SETTINGS_VARIABLE, Settings, command_line};
use listener::Listener;
pub use outputs::Outputs;
use processes::{cannot_start, shell_status};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

/// A launch file may stand for the program.
pub fn run(options: Options, program: &[OsString], observer: Option<Box<dyn Observer>>) -> Result<u8> {
    match launch::in_place_of(program)? {
        Some(file) => launch::check(&file, options, observer),
        None => check(options, program, observer, || Ok(true)),
    }
}

/// Runs a program that does not report to us, and gives its status.
pub fn to_its_end(command: &mut Command) -> Result<u8> {
    let signals = processes::catch_signals()?;
    match command.spawn() {
        Ok(mut child) => Ok(shell_status(processes::wait(&mut child, signals)?)),
        Err(error) => Ok(cannot_start(command.get_program(), &error)),
    }
}

fn on_virtual_gpu(program: &[OsString], settings: &Settings) -> Result<Command> {
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).envs(driver::environment()?).env(SETTINGS_VARIABLE, serde_json::to_string(settings)?);
    // ThreadSanitizer cannot see the driver's locks, and would report races in it. The user's options still win.
    let sanitizer =
        [OsString::from("ignore_noninstrumented_modules=1"), std::env::var_os("TSAN_OPTIONS").unwrap_or_default()];
    command.env("TSAN_OPTIONS", sanitizer.join(" ".as_ref()));
    Ok(command)
}

/// `judge` is called once the program has ended, and tells whether its results are right.
pub fn check(
    options: Options,
    program: &[OsString],
    mut observer: Option<Box<dyn Observer>>,
    judge: impl FnOnce() -> Result<bool>,
) -> Result<u8> {
    let options = options.with_settings_file()?;
    foreign::refuse_nvcc_program(&program[0])?;
    let verifier = options.verify.then(|| Verifier::new(options.verify_timeout, options.strict_races)).transpose()?;
    let mut outputs = Outputs::open(&options)?;
    let suppressions = Suppressions::read(&options.suppressions)?;
    let listener = Listener::bind()?;
    let mut settings = Settings { socket: Some(listener.name()), ..options.settings()? };
    if let Some(observer) = &mut observer {
        observer.configure(&mut settings);
    }
    let mut command = on_virtual_gpu(program, &settings)?;

    let signals = processes::catch_signals()?;
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(cannot_start(&program[0], &error)),
    };
    outputs.begin()?;
    let collector =
        Collector::new(&options, suppressions, outputs, observer, Process::new(child.id(), command_line(program)));
    let status = listener.serve_during(&collector, || processes::wait(&mut child, signals))?;

    let verdict = judge();
    if let Some(verifier) = verifier {
        collector.verify(verifier, settings.checks, status.signal());
    }
    let tally = collector.finish(status.signal());
    let own = shell_status(status);
    let has_failed = !verdict? || tally.errors > 0 || (options.require_launches && tally.launches == 0);
    Ok(match own {
        0 if !has_failed => 0,
        _ if own == 0 || tally.was_stopped => options.error_exitcode.unwrap_or(1),
        _ => own,
    })
}
