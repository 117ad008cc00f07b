//! Stopping at the bug.

use super::{check_in, check_kernels, compare, gdb_command};
use crate::support::{RUN_KERNELS, Run, Scratch, fixture, marks_in, read};
use crate::{api, generated};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn every_fault_in_the_corpus_stops_at_a_marked_line() {
    let cases = fixture("corpus").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let mut stops = 0;
    for case in cases {
        let marks = marks_in(&read(case.join("kernel.cl")));
        let Some((kind, _)) = marks.first() else { continue };
        let scratch = Scratch::with(&[("kernel.cl", &read(case.join("kernel.cl")))]);
        scratch.compile(&case.join("host.c"), &["-std=c99", "-g"]);
        let session =
            format!("(gdb) run\nerror[{kind}]\n(gdb) bt\nmain (\n(gdb) continue\nnot: error[\nexited normally");
        let output = check_in(&scratch, &["./host"], &session);
        let innermost = output.lines().rfind(|line| line.starts_with("#0")).unwrap();
        assert!(marks.iter().any(|(_, line)| innermost.ends_with(&format!("kernel.cl:{line}"))), "{output}");
        stops += 1;
    }
    assert!(stops > 20);
}

#[test]
fn planted_faults_stop_at_their_lines() {
    for seed in generated::seeds() {
        let source = generated::file(seed, true);
        let stops = source.split("// run:").skip(1).map(|kernel| {
            format!("(gdb) continue\nerror[{}]\n(gdb) frame\n// expect:\n", marks_in(kernel).first().unwrap().0)
        });
        let session =
            format!("(gdb) tbreak main\n(gdb) run\n{}(gdb) continue\nexited normally", String::from_iter(stops));
        check_in(&Scratch::with(&[("k.cl", &source)]), &["--args", &RUN_KERNELS, "k.cl", "-w"], &session);
    }
}

/// With a watchpoint set, every launch runs a move at a time.
#[test]
fn stepped_launches_give_the_results_and_findings_of_plain_ones() {
    for file in ["accesses", "hand_offs", "innocent", "language", "ordering", "printf", "tolerated", "undefined"] {
        let scratch = Scratch::with(&[("k.cl", &read(fixture(&format!("kernels/{file}.cl"))))]);
        let plain = scratch.run(&[], &[&RUN_KERNELS, "k.cl"]);
        let session = "(gdb) catch launch\n(gdb) run k.cl > results\n(gdb) python while gdb.selected_inferior().pid: gdb.execute('continue')";
        let output = check_in(&scratch, &[&RUN_KERNELS], session);
        let kinds = |text: &str| {
            let mut kinds: Vec<String> =
                text.lines().filter_map(|line| Some(line.strip_prefix("error[")?.split(']').next()?.into())).collect();
            kinds.sort();
            kinds
        };
        assert_eq!(kinds(&output), kinds(&plain.stderr), "{file}: {output}");
        if plain.findings.is_empty() {
            assert_eq!(read(scratch.path("results")), plain.stdout, "{file}");
        }
    }
}

/// The counter keeps its state from repeating, and each round of polling outlasts the time between checkpoints.
#[test]
fn a_slow_poller_gives_way_to_the_group_that_it_waits_for() {
    check_kernels(
        "// run: k 2 1 zero:1 zero:1
        kernel void k(global int *flag, global uint *out) {
            uint work = 1;
            while (get_group_id(0) == 0 && !atomic_or(flag, 0))
                for (int i = 0; i < 15000; i++) work = work * 5 + 1;
            atomic_inc(flag);
        }",
        "(gdb) break k.cl:6\n(gdb) run\n[Work-item 1 of 2\n(gdb) continue\n[Work-item 0 of 2",
    );
}

#[test]
fn the_stop_comes_before_the_access_which_can_then_be_mended() {
    check_kernels(
        "void put(global int *data, int i) {
            data[i] = 7;
        }
        // run: k 8 8 zero:8
        kernel void k(global int *data) {
            int i = get_global_id(0);
            put(data, i == 5 ? 100 : i);
        }",
        "(gdb) run
        error[out-of-bounds]: write of 4 bytes
        values: i = 100
        [Work-item 5 of 8
        put (data=0x… <data>, i=100) at k.cl:2
        (gdb) print data[4]
        = 0
        (gdb) reverse-finish
        (gdb) continue
        error[out-of-bounds]
        (gdb) set var i = 5
        (gdb) next
        (gdb) print data[5]
        = 7
        (gdb) continue
        not: error
        exited normally",
    );
}

#[test]
fn silenced_findings_do_not_stop() {
    let source = "// run: k 8 8 zero:4\nkernel void k(global int *data) {
        data[get_global_id(0)] = 1; // gridstep: ignore
        data[0] / (int)(get_global_id(0) - 2);\n}";
    let suppressions = "[[suppress]]\nkind = \"division-by-zero\"\n[[suppress]]\nkind = \"data-race\"\n";
    let scratch = Scratch::with(&[
        ("k.cl", source),
        ("gridstep.toml", "suppressions = \"known.toml\""),
        ("known.toml", suppressions),
    ]);
    check_in(&scratch, &["--args", &RUN_KERNELS, "k.cl"], "(gdb) run\nnot: error\nexited normally");
}

#[test]
fn an_error_of_the_host_stops_at_its_call() {
    let (scratch, _) = api::host(
        "",
        "cl_mem buffer = ints(4);\nclFinish((cl_command_queue)buffer);\nreturn clReleaseMemObject(buffer);",
    );
    let session = "(gdb) run\nerror[api-misuse]\nin main (…) at host.c:6\n(gdb) print buffer\n(cl_mem)\n(gdb) continue\nexited normally";
    check_in(&scratch, &["./host"], session);
}

#[test]
fn ctrl_c_stops_in_the_running_kernel() {
    let source = "// run: k 128 64 iota:128\nkernel void k(global int *data) {
        for (ulong i = 0; i < 1ul << 60; i++) data[get_global_id(0)] += i;\n}";
    let scratch = Scratch::with(&[("k.cl", source)]);
    let session = "(gdb) break clFinish\n(gdb) tbreak clEnqueueNDRangeKernel\n(gdb) run\n(gdb) python print('gdb is', __import__('os').getpid(), flush=True)
        (gdb) continue\n[Work-item\nk (data=0x… <data>) at k.cl:3\n(gdb) print i > 0\n= 1\n(gdb) bt\nin main";
    let mut gdb =
        gdb_command(&scratch, session, &["--args", &RUN_KERNELS, "k.cl"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = String::new();
    for line in BufReader::new(gdb.stdout.take().unwrap()).lines().map(Result::unwrap) {
        if let Some(process) = line.strip_prefix("gdb is ") {
            // The device's thread shows that the launch is under way.
            let wait = "until grep -qs gridstep-device /proc/$(pgrep -P $0)/task/*/comm; do sleep 0.1; done; sleep 1; kill -INT $0";
            assert_eq!(Run::of(scratch.command("sh").args(["-c", wait, process])).status, Some(0));
        }
        output += &(line + "\n");
    }
    gdb.wait().unwrap();
    compare(session, &output);
}
