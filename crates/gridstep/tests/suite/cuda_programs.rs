//! Self-checking CUDA programs, one for each family of features. Built by nvcc, they pass on a real GPU too.

use crate::support::{Scratch, fixture};
use gridstep_report::Kind;

fn check(name: &str) {
    let scratch = Scratch::new();
    scratch.cc(&["-std=c++17", "-arch=sm_80", fixture(&format!("cuda/{name}.cu")).to_str().unwrap()]);
    let run = scratch.run(&[], &["./a.out"]);
    assert!(!run.stdout.contains("line "), "{}{}", run.stdout, run.stderr);
    if name == "errors" {
        assert!(!run.findings.is_empty() && run.kinds().iter().all(|&kind| kind == Kind::ApiMisuse), "{}", run.stderr);
    } else {
        run.assert_clean();
    }
}

macro_rules! programs {
    ($($name:ident)*) => {
        $(#[test] fn $name() { check(stringify!($name)) })*

        #[test]
        fn every_source_is_a_program() {
            let is_source = |entry: &std::fs::DirEntry| entry.path().extension().is_some_and(|ending| ending == "cu");
            let sources = fixture("cuda").read_dir().unwrap().flatten().filter(is_source);
            assert_eq!(sources.count(), [$(stringify!($name)),*].len());
        }
    };
}

programs! {
    atomics cub errors groups half intrinsics language math memory properties ptx random streams textures thrust warps
}

#[test]
fn a_report_shows_the_object_that_a_function_is_about_to_return() {
    let source = "
        struct Pair { int a, b; __device__ Pair() : a(3), b(4) {} __device__ Pair(const Pair &other); };
        __device__ Pair make(int *out) { Pair pair; *out = pair.a; return pair; }
        __global__ void first(int *out) { make(out); }
        int main() { first<<<1, 1>>>(nullptr); cudaDeviceSynchronize(); }";
    let scratch = Scratch::with(&[("main.cu", source)]);
    scratch.cc(&["main.cu"]);
    scratch.run(&[], &["./a.out"]).assert_says("pair = {a = 3, b = 4}");
}
