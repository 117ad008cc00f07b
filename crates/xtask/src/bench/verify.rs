//! How long `gridstep run --verify` takes to prove the benchmark's kernels, beside a plain run.

use super::{WORKLOADS, build_host, cuda, time_whole};
use crate::install;
use anyhow::Result;

pub fn run(gridstep: &str, scale: &str) -> Result<()> {
    install("z3 g++")?;
    let (opencl, cuda) = (build_host("clbench")?, cuda::build(gridstep, "cubench", &["kernels.cu", "cubench.c"])?.0);
    println!("| Workload | OpenCL (s) | Times a plain run | CUDA (s) | Times a plain run |\n|---|--:|--:|--:|--:|");
    for name in WORKLOADS {
        let mut row = format!("| {name} |");
        for job in [&[&opencl, "kernels.cl", name, scale][..], &[&cuda, name, scale]] {
            let (verified, _) =
                time_whole(&[&[gridstep, "run", "--verify", "--"], job].concat(), "gridstep: proved `")?;
            let (plain, _) = time_whole(&[&[gridstep, "run", "--"], job].concat(), "gridstep: checked 1 launch")?;
            row += &format!(" {verified:.2} | {:.1} |", verified / plain);
        }
        println!("{row}");
    }
    Ok(())
}
