//! The fine points on which a proof could go wrong.

use super::Verdict::{self, Proved, Refuted, Unknown};
use super::{verdict_on, verify};
use crate::support::{GRIDSTEP, Run, Scratch};

/// Each case is the body of a kernel.
fn check_in(file: &str, (prelude, head): (&str, &str), flags: &str, cases: &[(Verdict, &str)]) {
    let kernel = |(index, (_, body)): (usize, &(Verdict, &str))| {
        format!("{}\n{body}\n}}\n", head.replace('@', &format!("k{index}")))
    };
    let source = prelude.to_owned() + "\n" + &cases.iter().enumerate().map(kernel).collect::<String>();
    let run = verify(&Scratch::with(&[(file, &source)]), file, &format!("{flags} --timeout 100"));
    let wrong =
        cases.iter().enumerate().filter(|(index, (expected, _))| verdict_on(&run, &format!("k{index}")) != *expected);
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}\nnot as expected: {wrong:#?}", run.stderr);
}

fn check(prelude: &str, flags: &str, cases: &[(Verdict, &str)]) {
    let head = "kernel void @(global int *g, global const int *in, int n) {
        local int t[128]; int l = get_local_id(0), i = get_global_id(0);";
    check_in("k.cl", (prelude, head), flags, cases);
}

const USUAL: &str = "--local 64 --groups 8";

#[test]
fn integers_wrap() {
    check(
        "",
        USUAL,
        &[
            (Refuted, "g[(uchar)i] = i;"),
            (Proved, "g[(ushort)i] = i;"),
            (Refuted, "g[(uint)i << 24 >> 24] = i;"),
            (Refuted, "g[(uint)i * 0x1000000u] = i;"),
            (Refuted, "__requires(n > 0); g[i * n] = i;"),
            (Proved, "__requires(n > 0 && n < 100000); g[i * n] = i;"),
            (Proved, "g[i + n] = i;"),
            (Refuted, "if (n + 1 < n) g[0] = i;"),
            (Refuted, "for (uchar k = l; k < n; k += 100) if (i < 64) g[k] = i;"),
            (Proved, "for (uint k = i; k < n; k += 777) g[k] = i;"),
            (Proved, "g[i * 2654435761u] = i;"),
            (Refuted, "g[(i - 1) / 2 * 2 + (i & 1) * (i > 1)] = i;"),
        ],
    );
}

/// On a busy machine, either encoding may run out of time. With most values of `n` that allow the race, the loop is endless.
#[test]
fn a_counterexample_is_found_with_bit_vectors_alone() {
    let source = "kernel void k(global int *g, int n) {
        for (uchar k = get_local_id(0); k < n - 1000; k += 100) if (get_group_id(0) == 0) g[k] = get_local_id(0);
    }";
    let scratch = Scratch::with(&[("k.cl", source)]);
    let without_integers = r#"#!/bin/bash
PATH=${PATH#*:}
exec z3 -in < <(sed -u 's/^(check-sat-using (then.*/(echo "unknown")/')"#;
    scratch.write_program("z3", without_integers);
    let path = format!("PATH={}:{}", scratch.path("").display(), std::env::var("PATH").unwrap());
    let arguments = [&path, GRIDSTEP, "verify", "k.cl", "--local=64", "--groups=8", "--timeout=100"];
    let run = Run::of(scratch.command("env").args(arguments));
    assert_eq!(verdict_on(&run, "k"), Refuted, "{}", run.stderr);
}

#[test]
fn only_barriers_with_the_right_flags_order() {
    check(
        "void wait(int flags) { barrier(flags); }",
        USUAL,
        &[
            (Proved, "t[l] = i; barrier(CLK_LOCAL_MEM_FENCE); g[i] = t[63 - l];"),
            (Refuted, "t[l] = i; barrier(CLK_GLOBAL_MEM_FENCE); g[i] = t[63 - l];"),
            (Refuted, "t[l] = i; wait(CLK_GLOBAL_MEM_FENCE); g[i] = t[63 - l];"),
            (Proved, "g[i] = i; wait(CLK_GLOBAL_MEM_FENCE); t[l] = g[i ^ 1];"),
            (Refuted, "g[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); t[l] = g[i ^ 64];"),
            (Refuted, "t[l] = i; for (int k = 0; k < n; k++) barrier(1); g[i] = t[63 - l];"),
            (Proved, "t[l] = i; for (int k = 0; k <= (n & 1023); k++) barrier(1); g[i] = t[63 - l];"),
            (
                Refuted,
                "for (int k = 0; k < n; k++) { t[l] = k; barrier(1); g[i] += t[63 - l]; if (k != 900) barrier(1); }",
            ),
            (Refuted, "if (l < 32) wait(1); else wait(1);"),
            (Refuted, "if (in[i] == 77) return; barrier(1);"),
            (Proved, "if (in[get_group_id(0)] == 77) return; barrier(1);"),
            (
                Proved,
                "__requires(n % 64 == 0); for (int k = l; k < n; k += 64) { t[l] = k; barrier(1); g[i] = t[0]; barrier(1); } t[l] = 0;",
            ),
            (Refuted, "for (int k = l; k < n; k += 64) barrier(1);"),
            (Refuted, "t[l] = l; barrier(1); if (t[l] == 0) barrier(1);"),
        ],
    );
}

#[test]
fn atomics_and_tolerated_races() {
    let cases = [
        (Proved, "atomic_add(g + (in[i] & 7), i);"),
        (Refuted, "atomic_add(g, i); if (i == 300) g[1] = g[0];"),
        (Proved, "if (in[i] > n) g[0] = 1;"),
        (Refuted, "if (in[i] > n) g[0] = get_group_id(0);"),
        (Proved, "((volatile global int *)g)[0] = i;"),
        (Refuted, "((volatile local int *)t)[0] = i;"),
        (Proved, "int old = g[0], seen; while ((seen = atomic_cmpxchg(g, old, old + i)) != old) old = seen;"),
        (Proved, "if (l == 0) t[127] = 0; barrier(1); if (in[i] && i < 64) g[atomic_inc(t + 127)] = i;"),
        (Refuted, "if (l == 0) t[127] = 0; barrier(1); g[atomic_inc(t + 127)] = i;"),
        (
            Unknown,
            "if (i == 0) { g[1] = 5; mem_fence(2); atomic_xchg(g, 77); } else if (atomic_or(g, 0) == 77) t[l] = g[1];",
        ),
    ];
    check("", USUAL, &cases);
    check("", &format!("{USUAL} --strict-races"), &[(Refuted, cases[2].1), (Refuted, cases[4].1), cases[0]]);
}

#[test]
fn accesses_of_any_width_and_through_any_pointer() {
    let prelude =
        "typedef struct { int a[3]; char b, c; } Pair; constant int ORDER[4] = {2, 0, 3, 1}, TWICE[4] = {2, 0, 2, 1};";
    check(
        prelude,
        USUAL,
        &[
            (Proved, "vstore3((int3)i, i, g);"),
            (Refuted, "vstore4((int4)i, 0, g + 3 * i);"),
            (Proved, "((global int2 *)g)[i / 2][i % 2] = i;"),
            (Refuted, "((global char *)g)[i] = 1; t[l] = g[i];"),
            (Proved, "global Pair *p = (global Pair *)g + i / 2; if (i & 1) p->b = i; else p->c = i;"),
            (Refuted, "global Pair *p = (global Pair *)g; p[i].b = i; Pair copy = p[i + 1]; t[l] = copy.a[n & 1];"),
            (Proved, "g[i / 4 * 4 + ORDER[i & 3]] = i;"),
            (Refuted, "g[i / 4 * 4 + TWICE[i & 3]] = i;"),
            (Proved, "int step[2] = {0, 512}; g[i + step[n & 1]] = i;"),
            (Refuted, "int own[2] = {i, i}; own[n & 1] = 0; g[own[1]] = i;"),
            (Proved, "for (global int *p = g + 4 * i; p < g + 4 * i + 4; p++) *p = i;"),
            (Refuted, "*(global int *)((size_t)g + 4 * (i / 2)) = i;"),
            (Refuted, "g[(int)(i * 0.5f)] = i;"),
            (Refuted, "if (as_float(in[i]) == 1234.5f) g[0] = i;"),
            (Refuted, "t[l + 65] = 0;"),
        ],
    );
}

#[test]
fn async_copies_are_in_flight_until_waited_for() {
    let prelude = "#define FETCH(to, event) async_work_group_copy(to, in, 64, event)
        #define SAVE async_work_group_copy(g + 64 * get_group_id(0), t, 64, 0)
        #define WAIT(copy) { event_t event = copy; wait_group_events(1, &event); }";
    check(
        prelude,
        USUAL,
        &[
            (Proved, "WAIT(FETCH(t, 0)) g[i] = t[63 - l];"),
            (Proved, "WAIT(FETCH(t + 64, FETCH(t, 0))) g[i] = t[127 - 2 * l];"),
            (Refuted, "event_t e = FETCH(t, 0); barrier(3); g[i] = t[l]; wait_group_events(1, &e);"),
            (Refuted, "FETCH(t, 0); WAIT(FETCH(t + 64, 0)) g[i] = t[l];"),
            (Refuted, "t[l] = i; WAIT(SAVE)"),
            (Proved, "t[l] = i; barrier(1); WAIT(SAVE) t[l] = 0;"),
            (Proved, "for (int k = 0; k < n; k++) { WAIT(FETCH(t, 0)) g[i] += t[63 - l]; barrier(1); }"),
            (
                Refuted,
                "for (int k = 0; k < n; k++) { WAIT(async_work_group_copy(t, in + k, 64, 0)) g[i] += t[63 - l]; }",
            ),
            (Refuted, "WAIT(FETCH(t + l, 0))"),
            (
                Refuted,
                "global int *own = g + 128 * get_group_id(0); event_t e = async_work_group_copy(t, own, 1, 0);
                int seen = *own; wait_group_events(1, &e); if (l == 0) *own = 1; own[l + 1] = seen;",
            ),
            (Refuted, "t[l] = i; barrier(1); WAIT(async_work_group_copy(g, t, 64, 0))"),
        ],
    );
}

#[test]
fn sizes_may_be_left_open() {
    let prelude = "#define SIZED __requires(n > 0 && n <= 8192); int x = l, y = get_group_id(0);";
    check(
        prelude,
        USUAL,
        &[
            (Proved, "SIZED if (x < n) g[y * n + x] = i;"),
            (Refuted, "SIZED if (x <= n) g[y * n + x] = i;"),
            (Proved, "SIZED int at = i / n * 2 * n + i % n; g[at] += g[at + n];"),
            (
                Proved,
                "if (n < 0 || n > 12) return; int at = (i >> n << (n + 1)) + (i & ((1 << n) - 1)); g[at] += g[at + (1 << n)];",
            ),
            (
                Proved,
                "typedef struct { int count, items[4]; } List; int count = 0;
            for (int k = 0; k < n; k++) if (in[k] == i) ((global List *)g)[i].items[count++] = k;",
            ),
        ],
    );
}

#[test]
fn every_dimension_counts() {
    let ids = "int y = get_global_id(1), z = get_global_id(2);";
    let cases = [
        (Refuted, "g[i] = y;"),
        (Refuted, "g[y * 8 + i] = z;"),
        (Proved, "g[(z * 6 + y) * 8 + i] = z;"),
        (Refuted, "t[l] = y;"),
    ];
    let cases = cases.map(|(verdict, body)| (verdict, format!("{ids} {body}")));
    check(
        "",
        "--local_size=[4,2,2] --global_size=[8,6,4]",
        &cases.each_ref().map(|(verdict, body)| (*verdict, &body[..])),
    );
    check(
        "",
        "--local 64 --global 100 --options=-cl-std=CL2.0",
        &[
            (Proved, "__assert(i < 100); t[l] = i; barrier(1); g[i] = t[get_local_size(0) - 1 - l];"),
            (Refuted, "if (l < 40 || get_group_id(0)) barrier(1);"),
            (Proved, "if (work_group_any(in[i])) barrier(1);"),
            (Refuted, "if (work_group_scan_inclusive_add(in[i])) barrier(1);"),
        ],
    );
}

#[test]
fn annotations_are_proved_or_assumed() {
    check(
        "",
        USUAL,
        &[
            (Proved, "__assume(in[i] == i); g[in[i]] = i;"),
            (Refuted, "g[in[i]] = i;"),
            (Refuted, "__assert(n != 31337);"),
            (Proved, "int sum = 0; for (int k = 0; k < n; k++) sum += 2; __assert(sum % 2 == 0);"),
            (Proved, "for (uint k = i; __invariant(k % 512 == i), k < n; k = k * 513 + 512 - i * 512) g[k] = i;"),
            (Refuted, "for (int k = 0; __invariant(k < 5), k < n; k++) g[i] += k;"),
            (
                Proved,
                "__requires(n == 2 * get_local_size(0)); for (int d = n / 2; d; d /= 2) { if (l < d) t[l] += t[l + d]; barrier(1); }",
            ),
        ],
    );
}

#[test]
fn cuda_has_its_own_rules() {
    let head = "__global__ void @(int *g, const int *in, int **table, View view, int n) {
        __shared__ int t[128]; int l = threadIdx.x, i = blockIdx.x * blockDim.x + l;";
    let prelude = "#include <cassert>
        struct View { int *data; int stride; };
        __device__ int counter;
        __device__ int depth(int n) { return n < 2 ? 0 : 1 + depth(n / 2); }";
    check_in(
        "k.cu",
        (prelude, head),
        "--blockDim=64 --gridDim=4",
        &[
            (Proved, "if (i >= n) return; t[l] = i; __syncthreads(); g[i] = t[0];"),
            (Refuted, "if (i < n) __syncthreads(); t[l] = i; __syncthreads();"),
            (Proved, "t[l] = i; __syncwarp(); g[i] = t[l ^ 1];"),
            (Refuted, "t[l] = i; __syncwarp(); g[i] = t[l ^ 32];"),
            (Refuted, "t[l] = i; if (l % 32 < 16) __syncwarp(0xffff); g[i] = t[l ^ 16];"),
            (Refuted, "g[i] = __shfl_sync(0xfffffffe, i, 1);"),
            (Proved, "if (__syncthreads_or(in[i])) __syncthreads(); if (__any_sync(~0u, in[i])) __syncwarp();"),
            (Refuted, "if (__any_sync(~0u, in[i])) __syncthreads(); __syncthreads();"),
            (Refuted, "atomicAdd_block(g, 1);"),
            (Proved, "g[atomicAdd(&counter, 1)] = i;"),
            (Proved, "for (int k = i; k < n; k += 256) if (in[k]) g[atomicAdd(&counter, 1)] = k;"),
            (Refuted, "g[atomicAdd(&counter, 0x2000000)] = i;"),
            (Refuted, "counter++;"),
            (Proved, "view.data[i + view.stride] = i;"),
            (Refuted, "view.data[i * view.stride] = i;"),
            (Refuted, "assert(in[i] != 7);"),
            (Unknown, "table[0][i] = i;"),
            (Unknown, "g[i] = depth(i);"),
        ],
    );
}
