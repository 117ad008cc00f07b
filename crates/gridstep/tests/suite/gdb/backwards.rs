//! Going backwards in a launch.

use super::{check, check_kernels, compare, gdb_command};
use crate::generated;
use crate::support::{RUN_KERNELS, Run, Scratch, fixture};

#[test]
fn steps_go_back_over_calls_edits_and_barriers() {
    check(
        "(gdb) tbreak work.cl:28 if gid == 200
        (gdb) run
        (gdb) set var n = 0
        (gdb) next
        30 }
        (gdb) reverse-next
        28 if (gid < n)
        (gdb) reverse-step
        make (a=200, b=1266) at work.cl:10
        (gdb) reverse-step 2
        8 p.a = a;
        (gdb) print p
        = <undefined>
        (gdb) reverse-finish
        work (…n=512) at work.cl:27
        (gdb) reverse-finish
        not meaningful
        (gdb) break work.cl:24
        (gdb) reverse-continue
        Breakpoint 2
        (gdb) print k
        = 2
        (gdb) condition 2 (long) gid == 3 && k == 1
        (gdb) reverse-continue
        [Work-item 3 of
        (gdb) print out[3]
        = <undefined>
        (gdb) delete
        (gdb) reverse-next 6
        21 barrier
        (gdb) break twice
        (gdb) reverse-next
        twice (x=3) at util.h:3
        (gdb) reverse-continue
        twice (x=2) at util.h:3
        (gdb) delete
        (gdb) reverse-continue
        No more reverse-execution history.
        15 int gid
        (gdb) reverse-step
        No more reverse-execution history.
        (gdb) continue
        round 0: 66 136
        exited normally",
    );
}

#[test]
fn who_wrote_finds_the_work_item_the_launch_or_the_host() {
    check(
        "(gdb) break work.cl:29 if gid == 130
        (gdb) run
        (gdb) who-wrote in[3]
        The host wrote it with `clEnqueueWriteBuffer` at host.c:15.
        (gdb) who-wrote out[400]
        It is as `clCreateBuffer` left it at host.c:14.
        (gdb) who-wrote 1 + 1
        is not in the kernel's memory
        (gdb) continue
        (gdb) who-wrote out[400]
        Kernel `work` wrote it at work.cl:29, in the launch by `clEnqueueNDRangeKernel` at host.c:21.
        (gdb) who-wrote sum
        25 sum += t;
        (gdb) who-wrote tile[100]
        Work-item 228 writes it here.
        20 tile[lid]
        (gdb) who-wrote n
        15 int gid
        (gdb) who-wrote out[7]
        Work-item 7 writes it here.
        29 out[gid]",
    );
}

#[test]
fn a_long_launch_goes_back_through_its_checkpoints() {
    check_kernels(
        "// run: k 4096 64 zero:4096 zero:1
        kernel void k(global uint *data, global uint *total) {
            for (int i = 0; i < 3000; i++)
                data[get_global_id(0)] += i;
            atomic_inc(total);
        }",
        "(gdb) tbreak k.cl:6 if $global_id == 4095
        (gdb) run
        (gdb) print *total
        = 4096
        (gdb) break k.cl:4 if $global_id == 70 && i == 1000
        (gdb) reverse-continue
        (gdb) print {data[0], data[70], data[128], *total}
        = {4498500, 499500, 0, 64}
        (gdb) delete
        (gdb) break k.cl:6 if $global_id == 4000
        (gdb) continue
        not: error
        (gdb) print {data[70], *total}
        = {4498500, 4032}",
    );
}

#[test]
fn so_many_steps_forwards_and_back_change_nothing() {
    for seed in generated::seeds().take(std::env::var("GENERATED_SEEDS").map_or(1, |_| usize::MAX)) {
        let (scratch, program) =
            (Scratch::with(&[("k.cl", &generated::file(seed, false))]), [&RUN_KERNELS, "k.cl", "-w"]);
        let results = scratch.run(&[], &program).stdout;
        let session =
            format!("(gdb) source {}\n{results}steps agreed", fixture("debugged/there_and_back.py").display());
        let mut command = gdb_command(&scratch, &session, &[&["--args"], &program[..]].concat());
        compare(&session, &Run::of(command.env("SEED", seed.to_string())).stdout);
    }
}
