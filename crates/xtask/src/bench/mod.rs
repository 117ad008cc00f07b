//! The benchmark. docs/performance.md gives its method and its figures.

mod clients;
mod cuda;
mod debugger;
mod editor;
mod scaling;
mod sycl;
mod verify;
mod workbench;

use crate::{build_gridstep, built, install, succeed};
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;

const WORKLOADS: [&str; 9] = ["saxpy", "matmul", "reduce", "blur", "histogram", "collatz", "nbody", "spmv", "median"];
const OCLGRIND: [&str; 3] = ["oclgrind", "--data-races", "--uninitialized"];
const SECTIONS: [&str; 7] = ["scaling", "cuda", "clients", "sycl", "verify", "workbench", "debugger"];

#[derive(clap::Args)]
pub struct Options {
    /// Only these. There are also the sections `scaling`, `cuda`, `clients`, `sycl`, `verify`, `workbench` and `debugger`
    workloads: Vec<String>,
    /// Multiplies the work
    #[arg(long, default_value = "1")]
    scale: String,
    /// Skip the slow peer
    #[arg(long)]
    no_oclgrind: bool,
}

struct Timing {
    /// Inside launches.
    seconds: f64,
    build_seconds: f64,
    peak_megabytes: f64,
    /// What the peak grew by during launches, and the size of their buffers.
    launch_megabytes: f64,
    buffer_megabytes: f64,
}

/// Runs it in `bench`. It must succeed, and gives both of its outputs.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.current_dir("bench").output()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{command:?} failed:\n{text}");
    Ok(text)
}

/// The seconds that the fastest of three whole runs took, with its output. Each must say what is `wanted`.
fn time_whole(words: &[&str], wanted: &str) -> Result<(f64, String)> {
    let once = |_| {
        let started = Instant::now();
        let text = output_of(Command::new(words[0]).args(&words[1..]))?;
        ensure!(text.contains(wanted), "{words:?} did not say {wanted:?}:\n{text}");
        Ok((started.elapsed().as_secs_f64(), text))
    };
    let runs = (0..3).map(once).collect::<Result<Vec<_>>>()?;
    runs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("there was no run")
}

/// The fastest of several runs. Each must get the right result and, under a checker, no finding.
fn measure(launcher: &[&str], job: &[&str], repeats: usize) -> Result<Timing> {
    let once = |_| {
        let mut time = Command::new("/usr/bin/time");
        let text =
            output_of(time.args(["-f", "peak_kb=%M"]).args(launcher).args(job).env("OCL_ICD_VENDORS", "pocl.icd"))?;
        let figure = |name: &str| {
            text.split_whitespace()
                .find_map(|word| word.strip_prefix(name)?.parse::<f64>().ok())
                .context("a figure is missing")
        };
        Ok(Timing {
            seconds: figure("kernel_s=")?,
            build_seconds: figure("build_s=").unwrap_or_default(),
            peak_megabytes: figure("peak_kb=")? / 1024.0,
            launch_megabytes: figure("launch_kb=").unwrap_or_default() / 1024.0,
            buffer_megabytes: figure("buffer_kb=").unwrap_or_default() / 1024.0,
        })
    };
    let timings = (0..repeats).map(once).collect::<Result<Vec<_>>>()?;
    timings.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("there was no run")
}

/// Oclgrind fails on some jobs with all its checks. Those get fewer, and a footnote that says so.
fn measure_oclgrind(job: &[&str]) -> Result<(Timing, &'static str)> {
    match measure(&OCLGRIND, job, 1) {
        Ok(timing) => Ok((timing, "")),
        Err(_) => Ok((measure(&["oclgrind", "--data-races"], job, 1)?, " (its race check only)")),
    }
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn run(options: &Options) -> Result<()> {
    install("gcc libc6-dev ocl-icd-opencl-dev pocl-opencl-icd oclgrind time gdb")?;
    let gridstep = build_gridstep()?.to_string_lossy().into_owned();
    let mut names: Vec<&str> = options.workloads.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.extend(WORKLOADS.into_iter().chain(SECTIONS));
    }
    let sections: Vec<_> = names.extract_if(.., |name| SECTIONS.contains(name)).collect();
    if !names.is_empty() {
        compare(options, &names, &gridstep, &build_host("clbench")?)?;
    }
    for section in sections {
        println!();
        match section {
            "scaling" => scaling::run(&gridstep),
            "cuda" => cuda::run(&gridstep, !options.no_oclgrind),
            "sycl" => sycl::run(&gridstep, &build_host("clbench")?, &options.scale),
            "verify" => verify::run(&gridstep, &options.scale),
            "workbench" => workbench::run(&gridstep),
            "debugger" => debugger::run(&gridstep, &build_host("debugged")?),
            _ => clients::run(&gridstep, !options.no_oclgrind),
        }?;
    }
    Ok(())
}

fn build_host(name: &str) -> Result<String> {
    let host = built(name)?;
    succeed(Command::new("gcc").args(["-O2", &format!("bench/{name}.c"), "-o"]).arg(&host).args(["-lOpenCL", "-lm"]))?;
    Ok(host.to_string_lossy().into_owned())
}

fn compare(options: &Options, names: &[&str], gridstep: &str, host: &str) -> Result<()> {
    println!(
        "| Workload | gridstep (ms) | Times PoCL's time | Times Oclgrind's speed | gridstep (MB) | Oclgrind (MB) |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    let (mut slowdowns, mut speedups, mut builds) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let job = [host, "kernels.cl", name, &options.scale];
        let ours = measure(&[gridstep, "run", "--"], &job, 3)?;
        let native = measure(&[], &job, 3)?;
        let slowdown = ours.seconds / native.seconds;
        slowdowns.push(slowdown);
        builds.push([ours.build_seconds, native.build_seconds]);
        let (mut speedup, mut their_peak) = (String::new(), String::new());
        if !options.no_oclgrind {
            let (theirs, footnote) = measure_oclgrind(&job)?;
            speedups.push(theirs.seconds / ours.seconds);
            speedup = format!("{:.0}{footnote}", theirs.seconds / ours.seconds);
            their_peak = format!("{:.0}", theirs.peak_megabytes);
        }
        let (milliseconds, peak) = (1000.0 * ours.seconds, ours.peak_megabytes);
        println!("| {name} | {milliseconds:.1} | {slowdown:.1} | {speedup} | {peak:.0} | {their_peak} |");
    }
    let speedup = if speedups.is_empty() { String::new() } else { format!("{:.0}", geometric_mean(&speedups)) };
    println!("| Geometric mean | | {:.1} | {speedup} | | |", geometric_mean(&slowdowns));
    let [ours, native] = [0, 1].map(|side| {
        builds.sort_by(|a, b| a[side].total_cmp(&b[side]));
        builds[builds.len() / 2][side]
    });
    println!("\nA cached build takes {:.1} ms, {:.2} times PoCL's.", 1000.0 * ours, ours / native);
    Ok(())
}
