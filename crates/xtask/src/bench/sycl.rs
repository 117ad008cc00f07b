//! A matrix product in unoptimised SYCL, beside the same in OpenCL C.

use super::measure;
use crate::oneapi::OneApi;
use crate::{built, succeed};
use anyhow::Result;
use std::process::Command;

const REPEATS: usize = 5;

pub fn run(gridstep: &str, opencl_host: &str, scale: &str) -> Result<()> {
    let (program, folder) = (OneApi::find()?.build("bench/matmul.cpp".as_ref(), "-g -O0")?, built("clients/sycl")?);
    let (launcher, program) = ([gridstep, "run", "--"], program.to_string_lossy());
    succeed(
        Command::new(gridstep)
            .args(["run", &program, "0"])
            .env("SYCL_DUMP_IMAGES", "1")
            .current_dir(&folder)
            .stdout(std::process::Stdio::null()),
    )?;
    let kilobytes = folder.join("sycl_spir64.spv").metadata()?.len() / 1000;
    let sycl = measure(&launcher, &[&program, scale], REPEATS)?;
    let opencl = measure(&launcher, &[opencl_host, "kernels.cl", "matmul", scale], REPEATS)?;
    println!(
        "\nSYCL's matmul at -O0 takes {:.1} ms, {:.2} times OpenCL's. Its module of {kilobytes} KB loads in {:.0} ms.",
        1000.0 * sycl.seconds,
        sycl.seconds / opencl.seconds,
        1000.0 * sycl.build_seconds
    );
    Ok(())
}
