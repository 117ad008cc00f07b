//! Kernels without a host program: launch files, recordings, traces and profiles.

mod data;
mod hosts;
mod launch;
mod observe;
mod record;

use crate::support::{GRIDSTEP, Run, Scratch, fixture, read};

const SCALE: &str = "kernel void scale(global const float *input, global float *output, float factor) {
    size_t i = get_global_id(0);
    output[i] = input[i] * factor;
}
";
const SCALE_LAUNCH: &str = r#"source = "kernel.cl"
kernel = "scale"
global = [1024]
local = [64]

[args]
factor = 0.5
input = { len = 1024, fill = "iota" }
output = { len = 1024 }
"#;
const SCALED: &str = "output = [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, ..., 510, 510.5, 511, 511.5] (1024 elements)\n";

fn scale(launch: &str) -> Scratch {
    Scratch::with(&[("kernel.cl", SCALE), ("launch.toml", launch)])
}

/// A launch with every kind of argument, in the first version of the format.
fn everything() -> Scratch {
    let [source, launch] = ["cl", "toml"].map(|ending| read(fixture(&format!("formats/launch-1.{ending}"))));
    Scratch::with(&[("launch-1.cl", &source), ("launch.toml", &launch)])
}

impl Scratch {
    fn launch(&self) -> Run {
        self.gridstep(&["launch", "launch.toml"])
    }

    /// With PoCL as the real device.
    fn beside_pocl(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(GRIDSTEP).args(arguments).env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"))
    }
}

impl Run {
    #[track_caller]
    fn assert_fails(&self, status: i32, text: &str) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self.assert_says(text)
    }
}
