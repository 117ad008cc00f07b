//! CUDA programs, in CUDA's words.

use super::check_in;
use crate::cuda_build::{CONFIGURE, succeed};
use crate::support::{GRIDSTEP, Scratch};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

const KERNEL: &str = r#"struct Pair { int key; float weight; };
__constant__ Pair bias = {7, 0.5f};
template <typename T, int N> __global__ void reverse(T *data) {
    __shared__ T tile[N];
    int mine = threadIdx.x;
    tile[mine] = data[blockIdx.x * N + mine];
    __syncthreads();
    T picked = tile[N - 1 - mine];
    data[blockIdx.x * N + mine] = picked + bias.weight;
}
extern "C" float first_reversed(int blocks) {
    float *data, host[16];
    for (int i = 0; i < 16; i++) host[i] = i;
    cudaMalloc(&data, sizeof host);
    cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
    reverse<float, 8><<<blocks, 8>>>(data);
    cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
    cudaFree(data);
    return host[0];
}
"#;
const MAIN: &str = r#"#include <stdio.h>
extern "C" float first_reversed(int blocks);
int main(int count, char **) { printf("first %g\n", first_reversed(1 + count)); }
"#;
/// It launches until its input ends.
const LOADER: &str = r#"#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    float (*first_reversed)(int) = dlsym(dlopen("build/libreverse.so", RTLD_NOW), "first_reversed");
    float most = first_reversed(2);
    printf("%d\n", getpid());
    fflush(stdout);
    fcntl(0, F_SETFL, O_NONBLOCK);
    for (char end; read(0, &end, 1) < 0; usleep(10000)) {
        float first = first_reversed(2);
        most = first > most ? first : most;
    }
    printf("most %g\n", most);
}
"#;
const LISTS: &str = "cmake_minimum_required(VERSION 3.18)
    project(reverse LANGUAGES C CXX CUDA)
    set(CMAKE_BUILD_TYPE Debug)
    add_library(reverse SHARED reverse.cu)
    add_executable(app main.cpp)
    target_link_libraries(app reverse)
    add_executable(loader loader.c)";

fn sources() -> Scratch {
    Scratch::with(&[("reverse.cu", KERNEL), ("main.cpp", MAIN), ("loader.c", LOADER), ("CMakeLists.txt", LISTS)])
}

#[test]
fn a_template_in_a_library_that_cmake_built_is_debugged_whether_linked_or_opened() {
    let scratch = sources();
    succeed(&scratch, CONFIGURE);
    check_in(
        &scratch,
        &["build/app"],
        "(gdb) break reverse if threadIdx.x == 5 && blockIdx.x == 1
        (gdb) run
        reverse<float, 8> (data=0x… <data>) at …reverse.cu:5
        block (1,0,0), thread (5,0,0)
        (gdb) print threadIdx
        {x = 5, y = 0, z = 0}
        (gdb) next 3
        8 T picked
        (gdb) print tile
        {8, 9, 10, 11, 12, 13, 14, 15}
        (gdb) next
        (gdb) print picked
        = 10
        (gdb) reverse-step
        8 T picked
        (gdb) print picked
        <undefined>
        (gdb) bt
        #1 …first_reversed (blocks=2) at …reverse.cu:16
        #2 …main
        (gdb) continue
        first 7.5",
    );

    let mut loader = scratch.command(GRIDSTEP);
    loader.args(["run", "build/loader"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut loader = loader.spawn().unwrap();
    let mut lines = BufReader::new(loader.stdout.take().unwrap()).lines().map(Result::unwrap);
    check_in(
        &scratch,
        &["-p", &lines.next().unwrap()],
        "(gdb) break reverse if threadIdx.x == 0 && blockIdx.x == 0
        (gdb) continue
        block (0,0,0), thread (0,0,0)
        (gdb) advance 9
        (gdb) print tile
        {0, 1, 2, 3, 4, 5, 6, 7}
        (gdb) set var picked = 100
        (gdb) detach",
    );
    loader.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert_eq!((lines.next().unwrap().as_str(), loader.wait().unwrap().code()), ("most 100.5", Some(0)));
}

#[test]
fn an_executables_kernels_are_known_before_it_runs() {
    let scratch = sources();
    scratch.cc(&["reverse.cu", "main.cpp"]);
    check_in(
        &scratch,
        &["./a.out"],
        "(gdb) break reverse.cu:8 if mine == 3
        reverse.cu, line 8
        (gdb) run
        block (0,0,0), thread (3,0,0)
        (gdb) print bias
        {key = 7, weight = 0.5}
        (gdb) cuda thread (2,0,0)
        block (0,0,0), thread (2,0,0)
        (gdb) cuda block 1
        block (1,0,0), thread (2,0,0)
        (gdb) print blockIdx.x * blockDim.x + threadIdx.x
        = 10
        (gdb) info cuda kernels
        (2,1,1) (8,1,1) reverse<float, 8>
        (gdb) info cuda blocks
        (0,0,0) (1,0,0) 2 running
        (gdb) info cuda threads
        * (1,0,0) (2,0,0) (1,0,0) (2,0,0) 1 in reverse<float, 8> at reverse.cu:8
        (gdb) delete
        (gdb) tbreak 16
        (gdb) run
        first_reversed
        (gdb) step
        5 int mine
        (gdb) finish
        first_reversed (blocks=2)
        (gdb) run one
        error[out-of-bounds]
        block (2,0,0), thread (0,0,0)",
    );
}
