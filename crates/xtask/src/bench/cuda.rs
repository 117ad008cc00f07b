//! The benchmark's kernels in CUDA, beside the OpenCL ones.

use super::{OCLGRIND, WORKLOADS, build_host, geometric_mean, measure};
use crate::{built, install, succeed};
use anyhow::Result;
use std::process::Command;
use std::time::Instant;

/// The side of the benchmark's matrices at scale 1.
const SIDE: f64 = 160.0;

/// Gives the program, and the seconds that building it took.
fn build(gridstep: &str, name: &str, sources: &[&str]) -> Result<(String, f64)> {
    let (program, started) = (built(name)?, Instant::now());
    succeed(Command::new(gridstep).args(["cc", "-O2", "-o"]).arg(&program).args(sources).current_dir("bench"))?;
    Ok((program.to_string_lossy().into_owned(), started.elapsed().as_secs_f64()))
}

pub fn run(gridstep: &str, has_oclgrind: bool) -> Result<()> {
    install("g++ libthrust-dev")?;
    let (launcher, opencl) = ([gridstep, "run", "--"], build_host("clbench")?);
    let (cuda, build_seconds) = build(gridstep, "cubench", &["kernels.cu", "cubench.c"])?;
    println!("| Workload | CUDA (ms) | Times OpenCL's time |\n|---|--:|--:|");
    let mut ratios = Vec::new();
    for name in WORKLOADS {
        let seconds = measure(&launcher, &[&cuda, name, "10"], 5)?.seconds;
        let ratio = seconds / measure(&launcher, &[&opencl, "kernels.cl", name, "10"], 5)?.seconds;
        ratios.push(ratio);
        println!("| {name} | {:.1} | {ratio:.2} |", 1000.0 * seconds);
    }
    println!("| Geometric mean | | {:.2} |\n\nBuilding them takes {build_seconds:.1} s.", geometric_mean(&ratios));

    let scale = (1024.0 / SIDE).powi(3);
    let seconds = measure(&launcher, &[&cuda, "matmul", &scale.to_string()], 1)?.seconds;
    println!("A matmul of 1024 x 1024 takes {seconds:.1} s.");
    if has_oclgrind {
        let theirs = measure(&OCLGRIND, &[&opencl, "kernels.cl", "matmul", "1"], 1)?.seconds;
        println!("That is {:.0} times Oclgrind's rate.", theirs * scale / seconds);
    }
    let (sort, _) = build(gridstep, "sort", &["clients/sort.cu"])?;
    println!("Thrust sorts a million keys in {:.1} s.", measure(&launcher, &[&sort], 1)?.seconds);
    Ok(())
}
