//! Traces, and profiles against counts worked out by hand.

use super::{SCALE_LAUNCH, scale};
use crate::support::{Scratch, read};
use serde_json::Value;

fn profile(source: &str, launch: &str) -> (Scratch, Value) {
    let scratch = Scratch::with(&[("k.cl", source), ("launch.toml", &format!("source = 'k.cl'\n{launch}"))]);
    let run = scratch.gridstep(&["profile", "--counts", "counts.json", "--lcov", "k.info", "launch.toml"]);
    run.assert_clean().assert_says("counts from a model");
    let mut counts: Value = serde_json::from_str(&read(scratch.path("counts.json"))).unwrap();
    assert_eq!(counts["warp_size"], 32);
    (scratch, counts["kernels"][0].take())
}

fn counts<const N: usize>(kernel: &Value, line: u32, names: [&str; N]) -> [u64; N] {
    let own = kernel["lines"].as_array().unwrap().iter().find(|own| own["line"] == line).unwrap();
    names.map(|name| own["counts"][name].as_u64().unwrap())
}

#[test]
fn counts_equal_those_worked_out_by_hand() {
    let source = "kernel void k(global int *x, constant int *c) {
    local int tile[128];
    int i = get_global_id(0), sum = c[0];
    for (int k = 0; k < 3; k++)
        sum += x[i + 64 * k];
    if (i < 40)
        sum += x[4 * i];
    tile[2 * i] = sum;
    if (i > 99)
        sum = 0;
    x[256 + i] = tile[2 * i];
}";
    let (scratch, kernel) =
        profile(source, "global = [64]\nlocal = [64]\nargs = { x = { len = 320, fill = 1 }, c = [1, 2] }");
    let traffic = ["runs", "global_read", "sectors", "excess_sectors"];
    // Two warps read four sectors three times, with one sum, one product, one load and one more sum each time.
    assert_eq!(counts(&kernel, 5, traffic), [192, 768, 24, 0]);
    assert_eq!(counts(&kernel, 5, ["instructions"]), [192 * 4]);
    // Only the second warp is split.
    assert_eq!(counts(&kernel, 6, ["runs", "branches", "divergent_branches"]), [64, 2, 1]);
    // Two lanes share a sector: 16 and 4 sectors, where 4 and 1 would do.
    assert_eq!(counts(&kernel, 7, traffic), [40, 160, 20, 15]);
    // Each warp asks each even bank twice.
    assert_eq!(counts(&kernel, 8, ["local_written", "bank_conflicts"]), [256, 2]);
    assert_eq!(counts(&kernel, 11, ["local_read", "global_written", "excess_sectors"]), [256, 256, 0]);
    assert_eq!([&kernel["local_memory"]["used"], &kernel["constant_memory"]["used"]], [512, 8]);
    let coverage = read(scratch.path("k.info"));
    assert!(coverage.contains("k.cl\n") && coverage.contains("DA:7,40\nDA:8,64\nDA:9,64\nDA:10,0\n"), "{coverage}");
}

#[test]
fn a_naive_transpose_is_told_from_a_tiled_one() {
    let source = "kernel void naive(global const float *in, global float *out) {
    out[get_global_id(0) * 64 + get_global_id(1)] = in[get_global_id(1) * 64 + get_global_id(0)];
}
kernel void tiled(global const float *in, global float *out) {
    local float tile[32][32 + PAD];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    tile[y][x] = in[(top + y) * 64 + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * 64 + top + x] = tile[x][y];
}";
    let rest = "global = [64, 64]\nlocal = [32, 32]\nargs = { in = { len = 4096, fill = 0 }, out = { len = 4096 } }";
    // There are 128 warps.
    for (name, padding, expected) in [("naive", 0, [128 * 28, 0]), ("tiled", 0, [0, 128 * 31]), ("tiled", 1, [0, 0])] {
        let total = &profile(source, &format!("kernel = '{name}'\noptions = '-DPAD={padding}'\n{rest}")).1["total"];
        assert_eq!([&total["excess_sectors"], &total["bank_conflicts"]], expected, "{name} {padding}");
    }
}

#[test]
fn a_trace_has_each_call_with_its_line_and_a_timeline() {
    let scratch = scale(SCALE_LAUNCH);
    scratch.gridstep(&["launch", "--emit-host", "emitted.c", "launch.toml"]).assert_clean();
    scratch.compile(&scratch.path("emitted.c"), &["-g"]);
    scratch.gridstep(&["trace", "-o", "calls", "--timeline", "timeline.json", "./host"]).assert_clean();
    let line =
        1 + read(scratch.path("emitted.c")).lines().position(|text| text.contains("clEnqueueNDRangeKernel")).unwrap();
    let calls = read(scratch.path("calls"));
    let call = calls.lines().find(|text| text.contains("clEnqueueNDRangeKernel(")).unwrap();
    for part in [&format!("emitted.c:{line}"), "global_work_size=[1024]", "local_work_size=[64]", "= CL_SUCCESS"] {
        assert!(call.contains(part), "{part} is not in {call}");
    }
    assert!(calls.contains("CL_MEM_READ_WRITE"), "{calls}");
    let timeline: Value = serde_json::from_str(&read(scratch.path("timeline.json"))).unwrap();
    for name in ["clBuildProgram", "scale"] {
        let is_it = |event: &&Value| event["name"].as_str().unwrap().contains(name);
        let event = timeline.as_array().unwrap().iter().find(is_it).unwrap();
        assert!(event["ph"] == "X" && event["ts"].is_number() && event["dur"].is_number(), "{event}");
    }
}

#[test]
fn a_work_items_lines_are_listed_with_what_they_wrote() {
    let scratch = scale(SCALE_LAUNCH);
    let run = scratch.gridstep(&["trace", "--work-item", "77", "launch.toml"]);
    let lines: Vec<_> = run.assert_clean().stderr.lines().filter(|text| text.contains("kernel.cl:")).collect();
    let has = |line: &str, write: &str| lines.iter().any(|text| text.contains(line) && text.ends_with(write));
    assert!(has("kernel.cl:2", "i = 77") && has("kernel.cl:3", "output[77] = 38.5"), "{}", run.stderr);
}
