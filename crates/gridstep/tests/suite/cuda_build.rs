//! `gridstep cc`, by hand and under make and CMake.

use crate::support::{GRIDSTEP, Run, Scratch, fixture, read};
use gridstep_report::Kind;

/// It writes past the end if it is given more than 32 threads.
const KERNEL: &str = r#"#include "scale.cuh"
static __device__ int calls;
static __global__ void squares(int *out) {
    out[threadIdx.x] = scale(threadIdx.x) + 0 * atomicAdd(&calls, 1);
}
extern "C" int last_square(int threads) {
    int *out, last = 0, counted = 0;
    cudaMalloc(&out, 32 * sizeof(int));
    squares<<<1, threads>>>(out);
    cudaMemcpy(&last, out + 31, sizeof last, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&counted, calls, sizeof counted);
    cudaFree(out);
    return counted == threads ? last : -1;
}
"#;
const INLINE_SCALE: &str = "inline __device__ int scale(int x) { return x * x; }\n";
const DECLARED_SCALE: &str = "__device__ int scale(int x);\nextern __device__ int bias;\n";
const SCALE: &str = "#include \"scale.cuh\"
__device__ int bias = 0;
static __device__ int calls = 3;
__device__ int scale(int x) { return x * x + bias + calls - 3; }\n";
/// For a compiler that knows nothing of CUDA.
const MAIN: &str = r#"#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __cplusplus
extern "C"
#endif
int last_square(int threads);
int main(int count, char **arguments) {
    void *memory;
    if (cudaMalloc(&memory, 8) != cudaSuccess) return 3;
    printf("%d", last_square(count > 1 ? atoi(arguments[1]) : 32));
    return cudaFree(memory);
}
"#;

fn project(header: &str) -> Scratch {
    let sources = [("kernel.cu", KERNEL), ("scale.cu", SCALE), ("main.cpp", MAIN), ("main.c", MAIN)];
    Scratch::with(&[&sources[..], &[("scale.cuh", header)]].concat())
}

#[track_caller]
pub fn succeed(scratch: &Scratch, script: &str) {
    let run = Run::of(scratch.command("sh").args(["-ec", script]).env("GRIDSTEP", GRIDSTEP));
    assert_eq!(run.status, Some(0), "{}{}", run.stdout, run.stderr);
}

#[track_caller]
fn assert_works(scratch: &Scratch, program: &str) {
    assert_eq!(scratch.run(&[], &[program]).assert_clean().stdout, "961");
    assert_eq!(scratch.run(&[], &[program, "33"]).marks("kernel.cu"), [(Kind::OutOfBounds, 4)].into());
    let alone = Run::of(scratch.command(program).arg("33"));
    assert_eq!(alone.assert_says("error[out-of-bounds]").stdout, "961");
}

#[test]
fn a_makefile_builds_with_the_flags_that_it_has_for_nvcc() {
    let scratch = project(INLINE_SCALE);
    let makefile = "NVCC = nvcc
FLAGS = -O3 -std=c++14 -m64 -arch=sm_60 -gencode arch=compute_70,code=sm_70 --use_fast_math -lineinfo -Xptxas -v \\
    -Xcompiler -Wall,-fPIC -Xcompiler \"-g0 -fopenmp\" -I/usr/local/cuda/include -DNAME=\\\"a,b\\\" \\
    -Werror all-warnings -MMD
app: kernel.o main.o
\t$(NVCC) $(FLAGS) $^ -o $@ -L/usr/local/cuda/lib64 -lcudart -lcuda -lm
%.o: %.cu
\t$(NVCC) $(FLAGS) -c $<
%.o: %.cpp
\t$(NVCC) $(FLAGS) -c $< -o $@
";
    scratch.write("Makefile", makefile);
    succeed(&scratch, r#"make NVCC="$GRIDSTEP cc""#);
    assert_works(&scratch, "./app");
    assert!(read(scratch.path("kernel.d")).starts_with("kernel.o: kernel.cu"));
    assert!(read(scratch.path("kernel.d")).contains("scale.cuh"));

    // The program carries its sources, and prefers the launcher's driver to the one that it was built with.
    std::fs::remove_file(scratch.path("kernel.cu")).unwrap();
    let mut elsewhere = scratch.command(GRIDSTEP);
    elsewhere.env("GRIDSTEP_HOME", scratch.path("home")).args(["run", "sh", "-c", "./app 33; ldd app >&2"]);
    Run::of(&mut elsewhere)
        .assert_says("out[threadIdx.x] = scale")
        .assert_says(&format!("libgridstep.so => {}", scratch.path("home").display()));
}

#[test]
fn device_code_links_across_objects_and_archives() {
    let scratch = project(DECLARED_SCALE);
    let script = r#"cc() { "$GRIDSTEP" cc "$@"; }
        cc -dc kernel.cu scale.cu
        cc kernel.o scale.o main.cpp -o direct
        cc -lib scale.o -o libscale.a
        cc -dlink kernel.o -L. -lscale -o linked.o
        toolkit=$(cc --toolkit)
        gcc main.c kernel.o linked.o -L. -lscale -I"$toolkit/include" -L"$toolkit/lib64" -lcudart -lstdc++ -o by_gcc"#;
    succeed(&scratch, script);
    ["./direct", "./by_gcc"].iter().for_each(|program| assert_works(&scratch, program));

    let unlinked = scratch.gridstep(&["cc", "kernel.o", "main.cpp"]);
    unlinked.assert_says("`scale(int)`, used by `squares(int*)` at kernel.cu:4").assert_says("add the object");
    scratch.gridstep(&["cc", "-c", "kernel.cu", "-o", "whole.o"]).assert_says("`scale(int)`").assert_says("-dc");
    assert!(unlinked.status != Some(0) && !scratch.path("whole.o").exists() && !scratch.path("a.out").exists());
}

#[test]
fn a_shared_library_can_be_loaded_and_unloaded() {
    let scratch = project(INLINE_SCALE);
    let loader = r#"#include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            for (int round = 0; round < 2; round++) {
                void *library = dlopen("./a lib.so", RTLD_NOW);
                printf("%d ", ((int (*)(int))dlsym(library, "last_square"))(32));
                dlclose(library);
            }
        }"#;
    scratch.write("loader.c", loader);
    scratch.cc(&["--shared", "-Xcompiler=-fPIC", "kernel.cu", "-o", "a lib.so"]);
    succeed(&scratch, "gcc loader.c -o loader");
    assert_eq!(scratch.run(&[], &["./loader"]).assert_clean().stdout, "961 961 ");
}

pub const CONFIGURE: &str = r#"PATH="$("$GRIDSTEP" cc --toolkit)/bin:$PATH" cmake -S . -B build; cmake --build build"#;

#[test]
fn a_cmake_project_builds_unedited() {
    let scratch = project(DECLARED_SCALE);
    let lists = "cmake_minimum_required(VERSION 3.18)
        project(squares LANGUAGES CXX CUDA)
        find_package(CUDAToolkit REQUIRED)
        set(CMAKE_BUILD_TYPE Release)
        set(CMAKE_CUDA_STANDARD 17)
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        add_library(scale STATIC scale.cu)
        add_library(kernel SHARED kernel.cu)
        set_target_properties(kernel PROPERTIES CUDA_ARCHITECTURES \"70;80\")
        target_link_libraries(kernel PRIVATE scale)
        add_executable(app main.cpp)
        target_link_libraries(app kernel CUDA::cudart)";
    scratch.write("CMakeLists.txt", lists);
    succeed(&scratch, CONFIGURE);
    assert_works(&scratch, "build/app");
}

#[test]
fn cmake_finds_the_toolkit_for_a_project_without_cuda_sources() {
    let lists = "cmake_minimum_required(VERSION 3.18)
        project(plain LANGUAGES C)
        find_package(CUDAToolkit 11 REQUIRED)
        add_executable(app main.c)
        target_link_libraries(app CUDA::cudart_static)";
    let main = "#include <cuda_runtime.h>\nint main(void) { void *memory; return cudaMalloc(&memory, 8); }";
    let scratch = Scratch::with(&[("CMakeLists.txt", lists), ("main.c", main)]);
    succeed(&scratch, CONFIGURE);
    assert_eq!(scratch.run(&[], &["build/app"]).kinds(), [Kind::Leak]);
}

#[test]
fn files_as_users_save_them_build_for_the_chosen_architecture() {
    let source = "\u{feff}#include <cstdio>\r
        __global__ void show() {\r\n#ifdef __CUDA_ARCH__\r\nprintf(\"%d %s\", __CUDA_ARCH__, WORDS);\r\n#endif\r\n}\r
        int main() { show << <1, 1 >> > (); }\r\n";
    let options = "\u{feff}-x cu -arch sm_86\r\n-DWORDS=\"\\\"a, b\\\"\"\r\n";
    let scratch = Scratch::with(&[("à b/main.txt", source), ("options", options)]);
    assert_eq!(scratch.cc(&["--options-file", "options", "à b/main.txt", "-run"]).stdout, "860 a, b");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let scratch = project(INLINE_SCALE);
    scratch.write("blas.cu", "#include <cublas_v2.h>\n");
    scratch.write("random.cu", "#include <curand.h>\ncurandGenerator_t generator;\n");
    scratch.write("wrong.cu", "__global__ void kernel() { no_such_function(); }\n");
    scratch.write("loop", "-optf loop");
    for (arguments, complaint) in [
        ("kernel.cu -ptx", "`-ptx` cannot be honoured"),
        ("kernel.cu -m32", "`-m32` cannot be honoured"),
        ("kernel.cu -lcublas", "cuBLAS is one of NVIDIA's prebuilt libraries"),
        ("-c blas.cu", "cuBLAS is one of NVIDIA's prebuilt libraries"),
        ("-c random.cu", "cuRAND's host API is one of NVIDIA's prebuilt libraries"),
        ("-c wrong.cu", "wrong.cu:1:28: error: use of undeclared identifier 'no_such_function'"),
        ("kernel.cu --use-fast-math", "unknown flag `--use-fast-math`; did you mean `--use_fast_math`?"),
        ("kernel.cu -arch=volta", "unknown GPU architecture `volta`"),
        ("kernel.cu -rdc=yes", "`-rdc` is `yes`; choose from false, true"),
        ("kernel.cu -o", "`-o` needs a value"),
        ("kernel.cu -o kernel.cu", "would overwrite the input"),
        ("-c kernel.cu scale.cu -o both.o", "`-o` names one file"),
        ("-optf loop", "includes itself"),
        ("missing.cu", "there is no file missing.cu"),
        ("scale.cuh", "add `-x cu`"),
        ("", "there is no file to build"),
    ] {
        let run = scratch.gridstep(&Vec::from_iter(["cc"].into_iter().chain(arguments.split_whitespace())));
        assert_ne!(run.assert_says(complaint).status, Some(0));
    }
}

#[test]
fn a_program_that_nvcc_built_is_told_to_be_rebuilt() {
    // What nvcc leaves in a program: a section of its own code, which starts with this number.
    let source = r#"__attribute__((section(".nv_fatbin"), used)) static const unsigned code[16] = {0xba55ed50};
        int main(void) { return 0; }"#;
    let scratch = Scratch::with(&[("main.c", source)]);
    succeed(&scratch, "gcc main.c");
    assert_eq!(scratch.gridstep(&["run", "./a.out"]).assert_says("rebuild it with `gridstep cc`").status, Some(2));
}

/// Registers a file as device code, as clang's code does, and launches the kernel `greet` from it.
const REGISTRAR: &str = r#"#include <cuda_runtime.h>
    #include <stdio.h>
    void **__cudaRegisterFatBinary(void *);
    void __cudaRegisterFunction(void **, void *, const char *);
    static char code[1 << 16];
    int main(int count, char **arguments) {
        void *wrapper[] = {0, code};
        dim3 one = {1, 1, 1};
        fread(code, 1, sizeof code, fopen(arguments[1], "rb"));
        __cudaRegisterFunction(__cudaRegisterFatBinary(wrapper), code, "greet");
        return cudaLaunchKernel(code, one, one, 0, 0, 0) != cudaSuccess;
    }"#;

#[test]
fn stored_device_code_still_runs_and_damage_is_named() {
    let scratch = Scratch::with(&[("main.c", REGISTRAR)]);
    scratch.cc(&["main.c"]);
    let stored = std::fs::read(fixture("formats/device-code-1.bin")).unwrap();
    let run_with = |change: fn(&mut [u8])| {
        let mut code = stored.clone();
        change(&mut code);
        scratch.write("code", code);
        scratch.run(&[], &["./a.out", "code"])
    };
    assert_eq!(run_with(|_| {}).assert_clean().stdout, "hello 42\n");
    run_with(|code| code[16] = 9).assert_says("a newer gridstep, in format 9");
    run_with(|code| code[100] ^= 1).assert_says("its device code is damaged");
    run_with(|code| code[0] = 0x50).assert_says("rebuild it with `gridstep cc`");
}
