//! The kernels of real libraries and applications, timed from outside.

use super::{measure, measure_oclgrind};
use crate::{built, install, succeed};
use anyhow::Result;
use std::process::Command;

const FFMPEG: &str = "ffmpeg -v error -nostdin -init_hw_device opencl=g:0.0 -filter_hw_device g -f lavfi \
    -i testsrc2=size=320x240:duration=0.12 -vf format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p -f null -";

fn build(name: &str, flags: &[&str]) -> Result<String> {
    let output = built(name)?;
    succeed(Command::new("gcc").args(["-O2", &format!("bench/clients/{name}.c"), "-o"]).arg(&output).args(flags))?;
    Ok(output.to_string_lossy().into_owned())
}

pub fn run(gridstep: &str, has_oclgrind: bool) -> Result<()> {
    install("libclblast-dev ffmpeg python3-pyopencl python3-mako")?;
    let stopwatch = build("stopwatch", &["-shared", "-fPIC", "-lOpenCL"])?;
    let gemm = build("gemm", &["-lclblast", "-lOpenCL"])?;
    // Oclgrind is preloaded too, and must come second.
    let timed = ["sh", "-c", r#"LD_PRELOAD="$0 $LD_PRELOAD" PYOPENCL_NO_CACHE=1 exec "$@""#, &stopwatch];
    let python = |name| vec!["/usr/bin/python3", "clients/algorithms.py", name];
    let clients = [
        ("CLBlast's SGEMM", vec![&gemm[..]]),
        ("ffmpeg's unsharp", FFMPEG.split_whitespace().collect()),
        ("PyOpenCL's scan", python("scan")),
        ("PyOpenCL's sort", python("sort")),
    ];
    println!("| Client | gridstep (ms) | Times PoCL's time | Times Oclgrind's speed |\n|---|--:|--:|--:|");
    for (name, command) in clients {
        let job = [&timed[..], &command].concat();
        // PyOpenCL's scan has a real race.
        let ours = measure(&[gridstep, "run", "--error-exitcode", "0", "--"], &job, 3)?.seconds;
        let native = measure(&[], &job, 3)?.seconds;
        let mut speedup = String::new();
        if has_oclgrind {
            let (theirs, footnote) = measure_oclgrind(&job)?;
            speedup = format!("{:.0}{footnote}", theirs.seconds / ours);
        }
        println!("| {name} | {:.0} | {:.1} | {speedup} |", 1000.0 * ours, ours / native);
    }
    Ok(())
}
