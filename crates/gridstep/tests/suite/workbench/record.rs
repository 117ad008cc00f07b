//! Launches recorded from PoCL.

use super::{SCALE, SCALE_LAUNCH, everything, scale};
use crate::support::{GRIDSTEP, Run, Scratch, read};

fn build_host(scratch: &Scratch) {
    scratch.gridstep(&["launch", "--emit-host", "emitted.c", "launch.toml"]).assert_clean();
    scratch.compile(&scratch.path("emitted.c"), &[]);
}

#[test]
fn a_recording_replays_with_the_same_output() {
    for (scratch, name) in [(scale(SCALE_LAUNCH), "scale"), (everything(), "everything")] {
        build_host(&scratch);
        let real = scratch.beside_pocl(&["record", "-o", "my é", "--", "./host"]);
        real.assert_clean().assert_says("recorded 1 launch");
        let file = format!("my é/001-{name}/launch.toml");
        assert!(read(scratch.path(&file)).contains("expect = "));
        let replay = scratch.gridstep(&["launch", &file]);
        assert!(replay.assert_clean().stdout.contains(&real.stdout), "{}{}", replay.stdout, real.stdout);
    }
}

#[test]
fn a_launch_that_crashes_the_driver_is_kept() {
    let scratch = scale(SCALE_LAUNCH);
    scratch.write("kernel.cl", SCALE.replace("output[i]", "output[i << 40]"));
    build_host(&scratch);
    scratch.beside_pocl(&["record", "./host"]).assert_fails(139, "recorded 1 launch");
    let replay = scratch.gridstep(&["launch", "recordings/001-scale/launch.toml"]);
    replay.assert_fails(1, "error[out-of-bounds]").assert_says("kernel.cl:3");
}

#[test]
fn only_the_chosen_launches_are_recorded() {
    let script = "import pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
program = cl.Program(context, 'kernel void up(global int *x) { ++*x; } kernel void other(global int *x) {}').build()
x = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(4))
for kernel in [program.up, program.other] * 5:
    kernel(queue, (1,), None, x)
queue.finish()";
    let scratch = Scratch::new();
    let choice = ["record", "--kernel", "u*", "--skip", "2", "--count", "2", "/usr/bin/python3", "-c", script];
    scratch.beside_pocl(&choice).assert_clean().assert_says("recorded 2 launches");
    for (name, output) in [("001-up", "x = [3]\n"), ("002-up", "x = [4]\n")] {
        assert_eq!(
            scratch.gridstep(&["launch", &format!("recordings/{name}/launch.toml")]).assert_clean().stdout,
            output
        );
    }
}

#[test]
fn a_loader_without_layers_is_passed_over_and_its_drivers_are_kept() {
    let scratch = scale(SCALE_LAUNCH);
    build_host(&scratch);
    scratch.write("toolkit/libOpenCL.so.1", "This one cannot even be loaded.");
    let mut record = scratch.command(GRIDSTEP);
    record.args(["record", "./host"]).env("LD_LIBRARY_PATH", scratch.path("toolkit"));
    let pocl = read("/etc/OpenCL/vendors/pocl.icd");
    record.env("OCL_ICD_VENDORS", scratch.path("none")).env("OCL_ICD_FILENAMES", pocl.trim());
    Run::of(&mut record).assert_clean().assert_says("recorded 1 launch");
}
