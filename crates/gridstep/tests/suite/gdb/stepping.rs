//! Breakpoints and stepping, in hosts of each sort.

use super::{check, check_in, check_kernels, workshop};
use crate::support::{Run, fixture, read};

#[test]
fn a_kernel_steps_as_c_does() {
    check(
        "(gdb) break work.cl:19
        (gdb) run
        Breakpoint 1, work (in=0x… <in>, out=0x… <out>, tile=0x… <tile>, n=512) at work.cl:19
        19 float x = in[gid];
        [Work-item 0 of 512 in kernel work: group 0, local id 0]
        (gdb) delete
        (gdb) info locals
        gid = 0
        unused = <undefined>
        v = {1, 2, 3, 0}
        x = <undefined>
        (gdb) set var in[0] = 21
        (gdb) next
        20 tile[lid]
        (gdb) step
        twice (x=21) at util.h:3
        (gdb) bt
        #0 twice (x=21) at util.h:3
        #1 … in work (…) at work.cl:20
        #2 … in main (…) at host.c:21
        (gdb) up 2
        (gdb) print round
        = 0
        (gdb) down 2
        (gdb) finish
        at work.cl:20
        Value returned is $2 = 42
        (gdb) next
        21 barrier
        (gdb) next
        22 float sum = 0;
        (gdb) print tile[127]
        = 294
        (gdb) display sum
        (gdb) next 3
        25 sum += t;
        (gdb) next
        23 for (
        1: sum = 52
        (gdb) until
        27 Pair p = make(gid, sum);
        1: sum = 108
        (gdb) step
        make (a=0, b=108) at work.cl:8
        (gdb) finish
        Value returned is $4 = {a = 0, b = 108}
        (gdb) advance 29
        29 out[gid]
        (gdb) list
        28 if (gid < n)
        (gdb) set var v.w = 100
        (gdb) x/4fw &v
        1 2 3 100
        (gdb) next
        30 }
        (gdb) next
        [The launch of `work` has finished.]
        main (…) at host.c:2…
        (gdb) continue
        round 0: 308 136
        exited normally",
    );
}

#[test]
fn host_and_kernel_share_one_session() {
    check(
        "(gdb) break host.c:21
        (gdb) run
        Breakpoint 1, main
        (gdb) step
        work (…) at work.cl:15
        (gdb) next
        16 int lid
        (gdb) continue
        round 0: 66 136
        Breakpoint 1, main
        (gdb) tbreak twice
        (gdb) next
        twice (x=0) at util.h:3
        (gdb) up
        (gdb) finish
        main (…) at host.c:2…
        (gdb) catch api clReleaseMemObject
        (gdb) continue
        round 1: 66 136
        Catchpoint 3 (call to clReleaseMemObject)
        main (…) at host.c:26
        (gdb) finish
        (gdb) delete
        (gdb) catch launch work
        (gdb) run
        Catchpoint 4 (launch of work)
        15 int gid
        (gdb) continue
        round 0
        Catchpoint 4 (launch of work)",
    );
}

#[test]
fn a_command_file_sets_breakpoints_with_no_question_asked() {
    let scratch = workshop();
    let commands = "break util.h:4 if x > 509\ncommands\nsilent\nprintf \"y is %g\\n\", y\ncontinue\nend
        dprintf make,\"made %d\\n\", a\nbreak scale\ncondition 3 v.w > 509 && f == 2\nignore 3 3\nrun\nprint $global_id.x\n";
    scratch.write("commands", commands);
    let session =
        "(gdb) source commands\nmade 77\ny is 1020\ny is 1022\nround 0\nmade 77\nscale (v=..., f=2) at util.h:6\n= 511";
    assert_eq!(check_in(&scratch, &["./host"], session).matches("[Work-item").count(), 1);
}

#[test]
fn source_in_a_cpp_host_takes_breakpoints() {
    let scratch = workshop();
    let built = Run::of(scratch.command("g++").args(["-g", "embedded.cpp", "-lOpenCL"]));
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    let output = check_in(
        &scratch,
        &["./a.out"],
        "(gdb) break embedded.cpp:8
        (gdb) break embedded.cpp:11 -force-condition if i == 14
        (gdb) tbreak run
        (gdb) run
        there is no code on line 8 of embedded.cpp, so it stops at line 9
        run (data=0x… <data>) at embedded.cpp:7
        (gdb) continue
        Breakpoint 1, run (…) at embedded.cpp:9
        (gdb) bt
        in main () at embedded.cpp:21
        (gdb) work-item 3,2
        [Work-item (3, 2) of 4 x 4 in kernel run: group (1, 1), local id (1, 0)]
        (gdb) info work-items
        * (0..1, 0..1), (3, 2) 5 in run at embedded.cpp:9
        (2..3, 0..1), (0..1, 2..3) 8 not started
        (gdb) each i
        (2, 2) 10
        (3, 3) 15
        (gdb) delete 1
        (gdb) next 2
        item 11
        (gdb) reverse-next
        10 printf
        (gdb) continue
        Breakpoint 2…, run (…) at embedded.cpp:11
        [Work-item (2, 3)
        (gdb) continue
        exited normally",
    );
    check_in(&scratch, &["./a.out"], "(gdb) break embedded.cpp:21\n(gdb) run\n(gdb) step\nrun (…) at embedded.cpp:7");
    assert_eq!(output.lines().filter(|line| line.starts_with("item ")).count(), 16, "{output}");
}

#[test]
fn a_linked_program_stops_in_each_of_its_files() {
    check_in(
        &crate::linking::twenty_files(),
        &["./host"],
        "(gdb) tbreak part12.cl:5 if index == 2
        (gdb) run
        step12 (index=2) at part12.cl:5
        (gdb) step
        own () at part12.cl:3
        (gdb) continue
        error[out-of-bounds]
        entry_of (index=4) at shared/api.h:3
        (gdb) bt
        in step19 (index=4) at part19.cl:5
        in chain (…) at part0.cl:8
        (gdb) print table
        = {0, 1000, 2000, 3000}",
    );
}

#[test]
fn a_python_host_shows_its_own_lines() {
    check_in(
        &workshop(),
        &["--args", "/usr/bin/python3", "script.py"],
        "(gdb) break script.py:8 if i == 9
        (gdb) run
        square (a=0x… <a>) at script.py:8
        (gdb) bt
        #1 <module> () at script.py:13
        (gdb) info buffers
        256 READ_WRITE a in square at script.py:12
        (gdb) next
        (gdb) print a[i]
        = 81
        (gdb) continue
        done
        exited normally",
    );
}

#[test]
fn functions_are_called_as_the_work_item() {
    check_kernels(
        &read(fixture("debugged/types.cl")),
        "(gdb) tbreak k.cl:29
        (gdb) run
        (gdb) print factorial(5) + 1
        = 121
        (gdb) print mix_up(m, 2)
        = {tag = 99 'c', weight = 0.5, total = 4}
        (gdb) print shift(big, 10, 0, 0, 0, 0, 100, 1).cells
        = {{1, 2, 3}, {4, 5, 116}}
        (gdb) print widen(v)
        = {1, 2, 3, 1, 2, 3, 7, 8}
        (gdb) call bump(&own, shared, data + 7)
        (gdb) print own + 10 * shared[0] + 100 * data[7]
        = 811
        (gdb) call bump(&own, shared, beyond)
        was undone…out-of-bounds at k.cl:13
        (gdb) print own
        = 1
        (gdb) print waits()
        it waits at a barrier
        (gdb) print spins(1)
        did not return within
        (gdb) break k.cl:7
        (gdb) continue
        (gdb) bt
        #0 factorial (n=1)
        #3 … in factorial (n=4)
        #4 … in types
        (gdb) delete
        (gdb) up 2
        (gdb) finish
        Value returned is $… = 6
        (gdb) return
        cannot be made to skip code
        (gdb) jump 30
        cannot be made to skip code
        (gdb) break exit
        (gdb) continue
        (gdb) print factorial(3)
        can only be called while a work-item is stopped
        (gdb) continue
        exited normally",
    );
}

#[test]
fn logic_in_expressions_is_that_of_c() {
    check(
        "(gdb) tbreak work.cl:19 if v.w == 3 && $global_id.y == 0
        (gdb) run
        not: Error
        [Work-item 3 of
        (gdb) print {gid == 3 && n > 0, gid && !n, 0 && 1 || 1 && v.x == 1, (gid && n) + 1, gid && n ? 7 : 8}
        = {1, 0, 1, 2, 7}
        (gdb) p/x 255 * (lid >= 3 && lid <= 3 && '&' != 0)
        = 0xff
        (gdb) print -elements 2 -- \"a && b\"
        = \"a \"...
        (gdb) print $nothing
        $4 = void
        (gdb) each -range 0..1 gid && n
        0 0
        1 1
        (gdb) break 22 if (long) gid > 8 && gid % 5 == 0
        (gdb) continue
        [Work-item 10 of
        (gdb) show language
        auto; currently opencl",
    );
}

#[test]
fn a_breakpoint_that_cannot_hit_says_why() {
    check(
        "(gdb) break wrok.cl:5
        (gdb) break work.cl:300
        (gdb) break wrok
        (gdb) catch launch wrok
        (gdb) break host.c:300
        (gdb) run
        Breakpoint 2 cannot hit: there is no code on line 300 of work.cl
        Breakpoint 1 never hit: no source is called wrok.cl. The kernels' sources are: prelude.h, util.h, work.cl
        Breakpoint 3 never hit: no kernel or function is called wrok. The kernels are: …work
        Catchpoint 4 never hit: no kernel is called wrok
        Breakpoint 5 never hit: there is no code on line 300 of host.c",
    );
    check_in(
        &workshop(),
        &["/bin/true"],
        "(gdb) break work.cl:19\n(gdb) run\nnever hit: the program launched no kernel",
    );
}
