//! Tasks for developers, run as `cargo xtask TASK`.

mod bench;
mod bench_clients;
mod bench_cuda;
mod bench_debugger;
mod bench_editor;
mod bench_scaling;
mod bench_sycl;
mod bench_workbench;
mod clients;
mod oneapi;
mod sycl;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Parser)]
enum Task {
    /// Time the benchmark on gridstep, Oclgrind and PoCL, side by side
    Bench(bench::Options),
    /// Run outside test suites under gridstep
    Clients(clients::Options),
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Clients(options) => clients::run(&options),
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn install(packages: &str) -> Result<()> {
    succeed(Command::new("bash").args(["-ec", &format!("source scripts/packages.sh; install_missing {packages}")]))
}

/// A path within Cargo's target folder.
fn built(name: &str) -> Result<PathBuf> {
    Ok(std::path::absolute(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?.join(name))
}

fn build_gridstep() -> Result<PathBuf> {
    succeed(Command::new(env!("CARGO")).args(["build", "--release", "--package", "gridstep"]))?;
    built("release/gridstep")
}
