//! The same launch on a real device: through an emitted host program, or directly.

use super::{SCALE_LAUNCH, everything, scale};
use crate::support::Scratch;

#[test]
fn an_emitted_host_has_no_warnings_and_the_same_output_on_pocl() {
    let large = SCALE_LAUNCH.replace("1024", "65536").replace("iota", "random");
    let quoting = scale(SCALE_LAUNCH);
    quoting.write(
        "kernel.cl",
        format!("// \"é\" \\n ??/ */ %s\n#include \"a b.h\"\n{}", super::SCALE.replace("factor;", "TWICE(factor);")),
    );
    quoting.write("a b.h", "#define TWICE(x) (2 * x)\n");
    let clashing = scale(&SCALE_LAUNCH.replace("output", "input_memory"));
    clashing.write("kernel.cl", super::SCALE.replace("output", "input_memory"));
    for scratch in [scale(SCALE_LAUNCH), scale(&large), quoting, clashing, everything()] {
        scratch.gridstep(&["launch", "--emit-host", "emitted.c", "launch.toml"]).assert_clean();
        scratch.compile(&scratch.path("emitted.c"), &["-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]);
        let own = scratch.launch().assert_clean().stdout.clone();
        assert_eq!(scratch.oracle(&["./host"]), own);
        assert_eq!(scratch.gridstep(&["launch", "--emit-host", "--run", "launch.toml"]).assert_clean().stdout, own);
    }
}

#[test]
fn a_real_device_is_timed_and_compared() {
    let run =
        scale(SCALE_LAUNCH).beside_pocl(&["launch", "--on", "cpu", "--sizes", "32,1000", "--compare", "launch.toml"]);
    let said = run.assert_clean().stdout.clone() + &run.stderr;
    assert!(said.contains("CL_INVALID_WORK_GROUP_SIZE") && said.contains(" ms") && said.contains("agree"), "{said}");
    scale(SCALE_LAUNCH).beside_pocl(&["launch", "--on", "abacus", "launch.toml"]).assert_fails(2, "abacus");
}

#[test]
fn a_difference_from_the_real_device_fails() {
    let source = "kernel void k(global int *x) { x[0] = get_local_size(0) + sizeof(VENDOR); }";
    let source =
        format!("#ifdef POCL_DEVICE_ADDRESS_BITS\n#define VENDOR long\n#else\n#define VENDOR int\n#endif\n{source}");
    let scratch = Scratch::with(&[("k.cl", &source), ("launch.toml", "source = 'k.cl'\nglobal = [1]\nargs.x = [0]")]);
    scratch.beside_pocl(&["launch", "--on", "cpu", "--compare", "launch.toml"]).assert_fails(1, "`x[0]` is ");
}
