//! SPIR-V, as clang-15 and llvm-spirv-15 make it of OpenCL C. `cargo xtask clients sycl` tests what DPC++ makes.

mod assembled;
mod damaged;

use crate::support::{Run, Scratch, fixture, read};
use gridstep_report::Kind;

const UNOPTIMISED: &str = "-g -O0 -Xclang -disable-llvm-passes -Xclang -fsanitize-address-use-after-scope";
const FROM_SPIRV: [&str; 2] = ["env", "SPIRV=kernel.spv"];

#[track_caller]
fn succeed(scratch: &Scratch, command: &str) {
    let words: Vec<&str> = command.split_whitespace().collect();
    let run = Run::of(scratch.command(words[0]).args(&words[1..]));
    assert_eq!(run.status, Some(0), "{command}\n{}", run.stderr);
}

/// Makes `kernel.spv` of `kernel.cl`.
#[track_caller]
fn translate(scratch: &Scratch, flags: &str) {
    let common = "--target=spir64 -c -emit-llvm -Xclang -no-opaque-pointers -ffp-contract=off -w";
    let inlining = if flags.contains("CLC++") { "" } else { "-fgnu89-inline" };
    succeed(scratch, &format!("clang-15 {common} {inlining} {flags} kernel.cl -o kernel.bc"));
    succeed(
        scratch,
        "llvm-spirv-15 --spirv-ext=+SPV_KHR_no_integer_wrap_decoration,+SPV_KHR_subgroup_rotate kernel.bc",
    );
}

/// Builds `./host` so that it can take either.
fn build_host(scratch: &Scratch, source: &str) {
    let wrapper = fixture("hosts/from_spirv.c");
    scratch.compile(&fixture(source), &["-g", wrapper.to_str().unwrap(), "-Wl,--wrap=clCreateProgramWithSource"]);
}

fn with_kernels(source: &str) -> Scratch {
    let scratch = Scratch::with(&[("kernel.cl", source)]);
    build_host(&scratch, "hosts/run_kernels.c");
    scratch
}

fn run_module(scratch: &Scratch) -> Run {
    scratch.run(&[], &[&FROM_SPIRV[..], &["./host", "kernel.cl"]].concat())
}

#[track_caller]
fn assert_alike(name: &str, from_source: &Run, from_spirv: &Run) {
    let summary =
        |run: &Run| (run.status, run.kinds(), run.marks("kernel.cl"), run.marks("host.c"), run.stdout.clone());
    assert_eq!(summary(from_spirv), summary(from_source), "{name}\n{}", from_spirv.stderr);
}

#[test]
fn the_corpus_gives_the_same_kinds_at_the_same_lines() {
    let mut cases = 0;
    for folder in fixture("corpus").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let (scratch, name) =
            (Scratch::with(&[("kernel.cl", &read(folder.join("kernel.cl")))]), folder.to_str().unwrap());
        build_host(&scratch, &format!("{name}/host.c"));
        translate(&scratch, UNOPTIMISED);
        let from_source = scratch.run(&[], &["./host"]);
        assert_alike(name, &from_source, &run_module(&scratch));
        // What an optimiser does to a correct program must not look like a fault.
        if from_source.findings.is_empty() {
            translate(&scratch, "-O2");
            assert_alike(name, &from_source, &run_module(&scratch));
        }
        cases += 1;
    }
    assert!(cases > 50);
}

/// llvm-spirv-15 has no empty arrays and no fourth dimension, and gives two other things the scope of a group as well.
const LOST_IN_TRANSLATION: [(&str, &str); 4] = [
    ("int items[0]", "int items[1]"),
    ("d < 4", "d < 3"),
    ("// run: scope_too_narrow", "//"),
    ("// run: fence_too_narrow", "//"),
];

fn check_kernel_file(name: &str) {
    let source = read(fixture("kernels").join(name));
    let source = LOST_IN_TRANSLATION.iter().fold(source, |source, (old, new)| source.replace(old, new));
    let (scratch, options) = (with_kernels(&source), source.lines().find_map(|line| line.strip_prefix("// options: ")));
    translate(&scratch, &format!("{UNOPTIMISED} {}", options.unwrap_or_default()));
    assert_alike(name, &scratch.run(&[], &["./host", "kernel.cl"]), &run_module(&scratch));
}

macro_rules! kernel_files {
    ($($name:ident)*) => {$(#[test] fn $name() { check_kernel_file(concat!(stringify!($name), ".cl")) })*};
}

kernel_files! {
    accesses built_ins classes collectives hand_offs innocent language ordering printf tolerated undefined
    version_3_faults
}

#[test]
fn reports_say_what_debug_info_would_add() {
    let scratch = with_kernels(
        "static int after(global int *data, int i) { return data[i + 1]; }
         kernel void shift(global int *in, global int *out) { out[get_global_id(0)] = after(in, get_global_id(0)); }
         // run: shift 8 8 iota:8 zero:8",
    );
    for (flags, lack, line) in [
        ("-O0", "the kernel has no debug info: with `-g -O0`", None),
        ("-O2", "the kernel is optimised and has no debug info: with `-g -O0`", None),
        ("-O2 -g", "the kernel is optimised: with `-g -O0`", Some(1)),
    ] {
        translate(&scratch, flags);
        let run = run_module(&scratch);
        assert_eq!(run.assert_says(lack).kinds(), [Kind::OutOfBounds]);
        assert_eq!(run.marks("kernel.cl").first().map(|mark| mark.1), line);
    }
    translate(&scratch, UNOPTIMISED);
    assert!(!run_module(&scratch).assert_says("values: i = 7").stderr.contains("-O0"));
}

#[test]
fn gdb_stops_in_a_module_and_shows_its_variables() {
    let scratch = with_kernels(
        "typedef struct { short tag; float2 at[2][3]; } Cell;
         kernel void fill(global int *out) {
             Cell cell = {7};
             int id = get_global_id(0);
             out[id] = cell.tag;
         }
         // run: fill 8 4 zero:8",
    );
    translate(&scratch, UNOPTIMISED);
    let session = "(gdb) set environment SPIRV=kernel.spv
        (gdb) set environment ONEAPI_DEVICE_SELECTOR=level_zero:gpu
        (gdb) break kernel.cl:5 if $_workitem_global_id[0] == 6
        (gdb) run
        ONEAPI_DEVICE_SELECTOR is `level_zero:gpu`
        Breakpoint 1, fill (out=…) at kernel.cl:5
        (gdb) print id + cell.tag + sizeof(cell.at)
        = 61
        (gdb) print $_workitem_local_id[0] * 10 + $_thread_workgroup[0]
        = 21
        (gdb) show environment ONEAPI_DEVICE_SELECTOR
        = opencl:*";
    crate::gdb::check_in(&scratch, &["--args", "./host", "kernel.cl"], session);
}

#[test]
fn the_launcher_leads_sycl_to_the_virtual_gpu() {
    for (given, used) in [("", "opencl:*"), ("*:cpu", "*:cpu"), ("level_zero:gpu", "opencl:*"), ("*:fpga", "opencl:*")]
    {
        let arguments = ["run", "printenv", "ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_ALLOWLIST"];
        let scratch = Scratch::new();
        let run =
            Run::of(scratch.command(crate::support::GRIDSTEP).args(arguments).env("ONEAPI_DEVICE_SELECTOR", given));
        assert_eq!(run.stdout, format!("{used}\nBackendName:opencl\n"));
        assert_eq!(run.stderr.contains("on the virtual GPU in its place"), !given.is_empty() && given != used);
    }
}
