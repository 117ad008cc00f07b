//! `gridstep run --verify`.

use super::{Verdict, verdict_on};
use crate::support::{RUN_KERNELS, Scratch};
use gridstep_report::Kind;

#[test]
fn each_distinct_launch_is_verified_for_all_contents() {
    let source = "// options: -DBIAS=1
// run: gather 64 16 zero:64 iota:64 iota:64 64
// run: gather 64 16 zero:64 iota:64 zero:64 64
// run: gather 64 16 zero:64 iota:64 iota:64 50
kernel void gather(global int *out, global const int *in, global const int *index, int n) {
    __requires(n <= get_global_size(0));
    int i = get_global_id(0);
    for (int k = 0; __invariant(k >= 0), k < 2; k++)
        if (i < n) out[i] += in[index[i]];
}
// run: scatter 64 16 zero:64 iota:64
kernel void scatter(global int *out, global const int *index) {
    out[index[get_global_id(0)]] = get_global_id(0) + BIAS;
}";
    let scratch = Scratch::with(&[("k.cl", source)]);
    scratch.run(&["--disable=leak"], &[&RUN_KERNELS, "k.cl"]).assert_clean();
    let run = scratch.run(&["--disable=leak", "--verify"], &[&RUN_KERNELS, "k.cl"]);
    run.assert_says("proved `gather` for 2 distinct launches").assert_says("keeps `in` in bounds at k.cl:9");
    assert_eq!(
        (run.status, run.kinds(), verdict_on(&run, "scatter")),
        (Some(1), vec![Kind::DataRace], Verdict::Refuted)
    );
    assert!(run.stderr.lines().last().unwrap().starts_with("gridstep: checked 4 launches: 1 error"));
    assert_eq!(scratch.run(&[], &["scatter-counterexample.toml"]).kinds(), [Kind::DataRace]);
}

#[test]
fn a_race_that_the_run_has_shown_is_reported_once() {
    let source = "// run: k 64 16 zero:64\nkernel void k(global int *g) { g[0] = get_global_id(0); }";
    let run = Scratch::with(&[("k.cl", source)]).run(&["--disable=leak", "--verify"], &[&RUN_KERNELS, "k.cl"]);
    assert_eq!((run.kinds(), verdict_on(&run, "k")), (vec![Kind::DataRace], Verdict::Refuted));
}

#[test]
fn pointers_into_one_allocation_alias() {
    let source = "struct Span { int *data; };
__global__ void apart(int *to, Span from) { to[threadIdx.x] = from.data[threadIdx.x]; }
__global__ void overlapping(int *to, Span from) { if (from.data[threadIdx.x]) to[threadIdx.x] = 0; }
int main() {
    int *memory;
    cudaMalloc(&memory, 512);
    cudaMemset(memory, 0, 512);
    apart<<<1, 64>>>(memory, Span{memory + 64});
    overlapping<<<1, 64>>>(memory, Span{memory + 1});
    return cudaFree(memory);
}";
    let scratch = Scratch::with(&[("main.cu", source)]);
    scratch.cc(&["main.cu", "-o", "host"]);
    let run = scratch.run(&["--verify"], &["./host"]);
    assert_eq!([verdict_on(&run, "apart"), verdict_on(&run, "overlapping")], [Verdict::Proved, Verdict::Refuted]);
}
