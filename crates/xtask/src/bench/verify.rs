//! How long `gridstep run --verify` takes to prove the benchmark's kernels, beside a plain run.

use super::{WORKLOADS, build_host, cuda};
use crate::install;
use anyhow::{Result, ensure};
use std::process::Command;
use std::time::Instant;

const REPEATS: usize = 3;

/// The fastest of several whole runs, each of which must say these words.
fn seconds(command: &[&str], words: &str) -> Result<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |fastest, _| {
        let started = Instant::now();
        let output = Command::new(command[0]).args(&command[1..]).current_dir("bench").output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && log.contains(words), "{command:?} did not say {words:?}:\n{log}");
        Ok(fastest.min(started.elapsed().as_secs_f64()))
    })
}

pub fn run(gridstep: &str, scale: &str) -> Result<()> {
    install("z3 g++")?;
    let (opencl, cuda) = (build_host("clbench")?, cuda::build(gridstep, "cubench", &["kernels.cu", "cubench.c"])?.0);
    println!("| Workload | OpenCL (s) | Times a plain run | CUDA (s) | Times a plain run |\n|---|--:|--:|--:|--:|");
    for name in WORKLOADS {
        let mut row = format!("| {name} |");
        for job in [&[&opencl, "kernels.cl", name, scale][..], &[&cuda, name, scale]] {
            let verified = seconds(&[&[gridstep, "run", "--verify", "--"], job].concat(), "gridstep: proved `")?;
            let plain = seconds(&[&[gridstep, "run", "--"], job].concat(), "gridstep: checked 1 launch")?;
            row += &format!(" {verified:.2} | {:.1} |", verified / plain);
        }
        println!("{row}");
    }
    Ok(())
}
