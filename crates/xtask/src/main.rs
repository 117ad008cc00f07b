//! Tasks for developers, run as `cargo xtask TASK`.

mod bench;
mod clients;
mod dist;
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
    /// Build a tarball, a .deb and a wheel into target/dist
    Dist,
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Clients(options) => clients::run(&options),
        Task::Dist => dist::run(),
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Calls a function of scripts/packages.sh.
fn set_up(call: &[&str]) -> Result<()> {
    succeed(Command::new("bash").args(["-ec", r#"source scripts/packages.sh; "$@""#, "bash"]).args(call))
}

fn install(packages: &str) -> Result<()> {
    set_up(&std::iter::once("install_missing").chain(packages.split_whitespace()).collect::<Vec<_>>())
}

/// A path within Cargo's target folder.
fn built(name: &str) -> Result<PathBuf> {
    Ok(std::path::absolute(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?.join(name))
}

fn build_gridstep() -> Result<PathBuf> {
    succeed(Command::new(env!("CARGO")).args(["build", "--release", "--package", "gridstep"]))?;
    built("release/gridstep")
}
