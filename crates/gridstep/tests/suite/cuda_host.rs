//! The host's side of CUDA: its rules on order, its errors, and the findings about it.

use crate::support::{Scratch, fixture, marks_in, read};
use gridstep_report::Kind;

fn built(name: &str, flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.cc(&[&[fixture("cuda_host").join(name).to_str().unwrap()], flags].concat());
    scratch
}

#[test]
fn what_the_finer_rules_order_draws_no_finding() {
    built("ordered.cu", &[]).run(&[], &["./a.out"]).assert_clean();
}

#[test]
fn each_mistake_is_found_at_its_line_even_when_the_host_is_optimised() {
    for flags in [&[][..], &["-O3"]] {
        let run = built("faulty.cu", flags).run(&[], &["./a.out"]);
        let (mut found, expected) = (run.marks("faulty.cu"), marks_in(&read(fixture("cuda_host/faulty.cu"))));
        // A call is followed by its callers in `main`, and a race with the host by the call that waited.
        let lines = read(fixture("cuda_host/faulty.cu"));
        let text = |line: u32| lines.lines().nth(line as usize - 1).unwrap();
        found.retain(|&(_, line)| !text(line).ends_with("();") && !text(line).contains("Synchronize"));
        assert_eq!(found, expected, "{}", run.stderr);
        assert_eq!((run.status, run.stdout.as_str()), (Some(1), "1\n42\nthe end\n"));
        run.assert_says("the host reads managed memory that a kernel may still be using")
            .assert_says("both touch byte 0 of the variable `result`")
            .assert_says("`stream` is a stream that has been destroyed")
            .assert_says("pass the pointer that cudaMalloc gave")
            .assert_says("use cudaMemcpyToSymbol")
            .assert_says("third parameter gave it 32 bytes")
            .assert_says("use cudaFreeHost");
    }
}

#[test]
fn some_mistakes_end_the_program_or_its_use_of_the_device() {
    let scratch = built("fatal.cu", &[]);
    for (mistake, kind, line) in [("device", Kind::AccessViolation, 17), ("freed", Kind::UseAfterFree, 18)] {
        let run = scratch.run(&[], &["./a.out", mistake]);
        assert_eq!((run.status, run.marks("fatal.cu")), (Some(1), [(kind, line)].into()), "{}", run.stderr);
    }
    for (mistake, error) in [("assert", "cudaErrorAssert"), ("trap", "cudaErrorLaunchFailure")] {
        let (run, round) = (scratch.run(&[], &["./a.out", mistake]), ["cudaSuccess", error, error, error]);
        assert_eq!(Vec::from_iter(run.stdout.lines()), [&round[..], &["cudaSuccess"], &round].concat());
        assert_eq!(run.kinds(), [Kind::Assertion], "{}", run.stderr);
    }
}

const TWO_DEFAULT_STREAMS: &str = "
    #include <cstdio>
    #include <thread>
    __global__ void fill(int *data) { *data = threadIdx.x; }
    int main() {
        int *data;
        cudaDeviceProp device;
        cudaGetDeviceProperties(&device, 0);
        printf(\"%d %zu\", device.maxThreadsPerBlock, device.sharedMemPerBlock);
        cudaMalloc(&data, 4);
        std::thread([&] { cudaMemsetAsync(data, 1, 4); }).join();
        fill<<<1, 1>>>(data);
        cudaFree(data);
    }";

#[test]
fn the_default_stream_and_the_device_are_as_chosen() {
    let scratch = Scratch::with(&[("main.cu", TWO_DEFAULT_STREAMS)]);
    scratch.cc(&["main.cu"]);
    assert_eq!(scratch.run(&[], &["./a.out"]).assert_clean().stdout, "1024 49152");
    assert_eq!(scratch.run(&["--device=mali"], &["./a.out"]).assert_clean().stdout, "256 32768");
    scratch.cc(&["main.cu", "--default-stream", "per-thread"]);
    assert_eq!(scratch.run(&[], &["./a.out"]).kinds(), [Kind::HostRace]);
}

const FREED_WHILE_REGISTERED: &str = "
    #include <cstdio>
    #include <sys/mman.h>
    __global__ void fill(int *data) { *data = 1; }
    int main() {
        int *data = (int *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cudaHostRegister(data, 4096, 0);
        mprotect(data, 4096, PROT_NONE);
        fill<<<1, 1>>>(data);
        cudaDeviceSynchronize();
        puts(\"the end\");
    }";

#[test]
fn a_launch_on_registered_memory_that_is_gone_is_reported_and_dropped() {
    let scratch = Scratch::with(&[("main.cu", FREED_WHILE_REGISTERED)]);
    scratch.cc(&["main.cu"]);
    let run = scratch.run(&[], &["./a.out"]);
    assert_eq!((run.kinds(), run.stdout.as_str()), (vec![Kind::HostRace], "the end\n"), "{}", run.stderr);
}

const LIBRARY_FOR_PYTHON: &str = r#"
    __device__ int flag;
    extern "C" void work() {
        int value;
        cudaMemcpyFromSymbol(&value, flag, sizeof value);
    }"#;

/// Calls through `PyDLL` hold the interpreter's lock, and those through `CDLL` give it up.
const TWO_PYTHON_THREADS: &str = r#"
import ctypes, threading
def repeat(library):
    for _ in range(2000):
        library.work()
threads = [threading.Thread(target=repeat, args=[load("./libwork.so")]) for load in (ctypes.CDLL, ctypes.PyDLL)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("the end")
"#;

#[test]
fn python_threads_may_call_with_and_without_the_interpreters_lock() {
    let scratch = Scratch::with(&[("work.cu", LIBRARY_FOR_PYTHON), ("script.py", TWO_PYTHON_THREADS)]);
    scratch.cc(&["-shared", "-Xcompiler", "-fPIC", "work.cu", "-o", "libwork.so"]);
    assert_eq!(scratch.run(&[], &["/usr/bin/python3", "script.py"]).assert_clean().stdout, "the end\n");
}
