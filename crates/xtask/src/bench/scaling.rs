//! How the cost changes with the size of a launch, the number of launches, and threads.

use super::{WORKLOADS, build_host, geometric_mean, measure};
use anyhow::Result;

/// The scale at which threads are compared, so that the first launch's optimisation is a small part.
const THREADS_SCALE: &str = "10";

pub fn run(gridstep: &str) -> Result<()> {
    let host = build_host("clbench")?;
    let ours = |options: &[&str], name: &str, scale: &str, repeats| {
        measure(&[&[gridstep, "run"], options, &["--"]].concat(), &[&host, "kernels.cl", name, scale], repeats)
    };
    let native = |name: &str, scale: &str, repeats| measure(&[], &[&host, "kernels.cl", name, scale], repeats);
    println!(
        "| Workload | Two threads' speed | Time per work at 10 | At 100 | With `--sample 10%` | Added at 100 (MB) | Buffers (MB) |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut speedups = Vec::new();
    for name in WORKLOADS {
        let (small, medium, large) = (ours(&[], name, "1", 3)?, ours(&[], name, "10", 3)?, ours(&[], name, "100", 1)?);
        let threaded = |count| ours(&["--threads", count], name, THREADS_SCALE, 3);
        let speedup = threaded("1")?.seconds / threaded("2")?.seconds;
        speedups.push(speedup);
        println!(
            "| {name} | {speedup:.2} | {:.2} | {:.2} | {:.2} | {:.0} | {:.0} |",
            medium.seconds / small.seconds / 10.0,
            large.seconds / small.seconds / 100.0,
            ours(&["--sample", "10%"], name, "10", 3)?.seconds / medium.seconds,
            large.launch_megabytes,
            large.buffer_megabytes,
        );
    }
    println!("| Geometric mean | {:.2} | | | | | |", geometric_mean(&speedups));
    let (few, many) = (ours(&[], "launches", "1", 3)?, ours(&[], "launches", "50", 1)?);
    println!(
        "\n2,000 small launches take {:.0} us each, {:.1} times PoCL's time, in {:.0} MB. 100,000 take {:.0} us each, in {:.0} MB.",
        few.seconds * 500.0,
        few.seconds / native("launches", "1", 3)?.seconds,
        few.peak_megabytes,
        many.seconds * 10.0,
        many.peak_megabytes,
    );
    Ok(())
}
