//! Programs as they are really started, and the machines that they are started on.

use super::{check_in, compare, gdb_command, workshop};
use crate::api;
use crate::support::{GRIDSTEP, RUN_KERNELS, Run, Scratch};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

#[test]
fn a_script_stops_in_whichever_descendant_launches() {
    let scratch = workshop();
    scratch.write_program(
        "it's a $script",
        "#!/bin/sh\necho \"got $1\"\nls > /dev/null\n./host\nsh -c './host; true'\necho after\n",
    );
    scratch.write_program("becomes", "#!/usr/bin/env bash\nexec ./host\n");
    check_in(
        &scratch,
        &["--args", "./it's a $script", "one word"],
        "(gdb) break work.cl:19 if gid == 7
        (gdb) run
        got one word
        [Work-item 7 of
        (gdb) bt
        in main (…) at host.c:21
        (gdb) continue
        (gdb) continue
        round 1
        [Work-item 7 of
        (gdb) next
        (gdb) print x
        = 7
        (gdb) delete
        (gdb) continue
        round 1
        after
        exited normally",
    );
    let twice = "(gdb) run\nwork (…) at work.cl:15\n(gdb) kill\n".repeat(2);
    check_in(&scratch, &["./becomes"], &format!("(gdb) break work\n{twice}"));
}

#[test]
fn a_front_end_that_spawns_the_program_stops_in_it() {
    let front_end = "import subprocess; subprocess.run(['./host'], check=True); print('front end done')";
    let session =
        "(gdb) tbreak twice\n(gdb) run\ntwice (x=0) at util.h:3\n(gdb) continue\nfront end done\nexited normally";
    check_in(&workshop(), &["--args", "/usr/bin/python3", "-c", front_end], session);
}

#[test]
fn gdb_attaches_stops_in_the_next_launch_and_leaves_the_program_running() {
    let body = "prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);\ncl_mem data = ints(4);
        printf(\"%d\\n\", getpid());\nfflush(stdout);\nfcntl(0, F_SETFL, O_NONBLOCK);
        for (char end; read(0, &end, 1) < 0; usleep(10000)) launch(queue, \"count\", data, 4, NULL), clFinish(queue);
        printf(\"differ by %d\\n\", int_at(data, 2) - int_at(data, 0));\nreturn clReleaseMemObject(data);";
    let (scratch, _) = api::host("#include <fcntl.h>\n#include <sys/prctl.h>", body);
    let mut host = scratch.command(GRIDSTEP);
    let mut host = host
        .args(["run", "./host"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let process = lines.next().unwrap();
    check_in(
        &scratch,
        &["-p", &process],
        "(gdb) continue\ncount (data=0x… <data>) at prelude.h:\n(gdb) bt\nin main\n(gdb) set var data[2] += 100\n(gdb) detach\ndetached",
    );
    let session =
        "(gdb) break count if $global_id == 3\n(gdb) continue\n[Work-item 3 of 4\n(gdb) set var data[2] += 11";
    check_in(&scratch, &["-p", &process], session);
    host.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert_eq!((lines.next().unwrap().as_str(), host.wait().unwrap().code()), ("differ by 111", Some(0)));
}

#[test]
fn attaching_to_a_process_without_the_driver_says_so() {
    let source = "#include <stdio.h>\n#include <sys/prctl.h>
        int main(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); puts(\"\"); fflush(stdout); return getchar(); }";
    let scratch = Scratch::with(&[("host.c", source)]);
    scratch.compile("host.c".as_ref(), &[]);
    let mut host = Command::new(scratch.path("host")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(host.stdout.take().unwrap()).lines().next();
    assert!(check_in(&scratch, &["-p", &host.id().to_string()], "").contains("has not loaded the virtual GPU"));
    host.wait().unwrap();
}

#[test]
fn two_queues_wait_for_each_other_under_the_debugger() {
    let body = "cl_mem flag = ints(1), data = ints(4);
        cl_command_queue other = new_queue(0);
        cl_event gate = clCreateUserEvent(context, NULL);
        launch(queue, \"await\", flag, 1, NULL);
        launch(other, \"signal\", flag, 1, NULL);
        launch(other, \"count\", data, 4, gate);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        return clFinish(queue) || clFinish(other) || clReleaseMemObject(flag) || clReleaseMemObject(data);";
    check_in(
        &api::host("", body).0,
        &["./host"],
        "(gdb) tbreak await
        (gdb) tbreak signal if get_global_id(0) == 0
        (gdb) tbreak count
        (gdb) run
        await (flag=
        (gdb) bt
        in main (…) at host.c:8
        (gdb) continue
        signal (flag=
        (gdb) shell sleep 6
        (gdb) bt
        in main (…) at host.c:9
        (gdb) continue
        count (data=
        (gdb) bt
        launch () at prelude.h
        main () at host.c:10
        (gdb) continue
        not: error
        exited normally",
    );
}

#[test]
fn launches_from_many_threads_all_stop() {
    let worker = "void *work(void *unused) {
        cl_command_queue own = new_queue(0);
        cl_mem data = ints(4);
        for (int i = 0; i < 5; i++) launch(own, \"count\", data, 4, NULL);
        printf(\"counted %d\\n\", clFinish(own) + int_at(data, 3));
        clReleaseMemObject(data);
    }";
    let body = "pthread_t threads[3];
        for (int i = 0; i < 3; i++) pthread_create(threads + i, NULL, work, NULL);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);";
    let (scratch, _) = api::host(worker, body);
    scratch.write(
        "commands",
        "break count if $global_id == 1\ncommands\nwork-item 2\nset var data[3] += 10\nbt\ncontinue\nend\nrun",
    );
    let output =
        check_in(&scratch, &["./host"], &format!("(gdb) source commands\n{}exited normally", "counted 55\n".repeat(3)));
    assert_eq!(output.matches(" in work (").count(), 15, "{output}");
}

#[test]
fn a_forked_child_stops_and_then_its_parent() {
    let body = "cl_mem data = ints(4);\nif (fork()) wait(NULL);\nlaunch(queue, \"count\", data, 4, NULL);\nclReleaseMemObject(data);";
    let session = "(gdb) break count if $global_id == 2\n(gdb) run\nThread 2.…Breakpoint 1\n(gdb) continue\nThread 1.…Breakpoint 1
        (gdb) continue\nexited normally";
    check_in(&api::host("", body).0, &["./host"], session);
}

#[test]
fn the_users_own_settings_and_hooks_hold() {
    let scratch = workshop();
    scratch.write(".gdbinit", "set print pretty on\ndefine hook-step\necho my hook\\n\nend\n");
    let session = "(gdb) break host.c:21\n(gdb) run\n(gdb) step\nmy hook\n15 int gid\n(gdb) show print pretty\nis on";
    let usual = gdb_command(&scratch, session, &["./host"]);
    let mut command = scratch.command("timeout");
    command.args(usual.get_args().filter(|word| *word != "-nx")).env("HOME", scratch.path("")).stdin(Stdio::null());
    compare(session, &Run::of(&mut command).stdout);
}

#[test]
fn a_path_with_accents_is_debugged_without_a_locale() {
    let source = "// run: k 4 4 zero:4\nkernel void k(global int *data) {\n    data[get_global_id(0)] = 7;\n}";
    let scratch = Scratch::with(&[("noyaux é/k.cl", source)]);
    let session = "(gdb) tbreak k.cl:3
        (gdb) run
        k (data=0x… <data>) at noyaux é/k.cl:3
        3 data[get_global_id(0)] = 7;
        (gdb) next
        (gdb) reverse-next
        3 data[get_global_id(0)] = 7;
        (gdb) save buffer data 'noyaux é/données.npy'
        Saved 4 elements to …/noyaux é/données.npy
        (gdb) continue
        exited normally";
    let mut command = gdb_command(&scratch, session, &["--args", &RUN_KERNELS, "noyaux é/k.cl"]);
    for (name, _) in std::env::vars_os() {
        if name == "LANG" || name.as_encoded_bytes().starts_with(b"LC_") {
            command.env_remove(name);
        }
    }
    compare(session, &Run::of(&mut command).stdout);
}

#[test]
fn a_user_who_is_not_root_can_debug() {
    // The usual folder may lie in a home that others cannot enter.
    let (open, scratch) = (tempfile::tempdir().unwrap(), workshop());
    std::fs::set_permissions(&open, std::fs::Permissions::from_mode(0o777)).unwrap();
    let files = ["host", "work.cl", "util.h"].map(|name| scratch.path(name));
    assert!(Command::new("cp").args(files).arg(GRIDSTEP).arg(open.path()).status().unwrap().success());
    let session = "(gdb) shell id -u\nnot: uid 0\n(gdb) break work.cl:19 if gid == 3\n(gdb) run\n[Work-item 3 of\n(gdb) reverse-next\n18 float4";
    let usual = gdb_command(&scratch, &session.replace("id -u", "echo uid $(id -u)"), &["./host"]);
    let words = usual.get_args().map(|word| if word == GRIDSTEP { "./gridstep".as_ref() } else { word });
    let mut command = Command::new("setpriv");
    if rustix::process::geteuid().is_root() {
        command.args(["--reuid=65534", "--regid=65534", "--clear-groups"]);
    }
    command
        .arg(usual.get_program())
        .args(words)
        .current_dir(&open)
        .env("HOME", open.path())
        .env("GRIDSTEP_HOME", open.path());
    compare(session, &Run::of(&mut command).stdout);
}

#[test]
fn a_gdb_without_python_is_named_with_its_fix() {
    let scratch = Scratch::new();
    scratch
        .write_program("gdb", "#!/bin/sh\necho 'Scripting in the \"Python\" language is not supported' >&2\nexit 1\n");
    let run = |command| Run::of(scratch.command(GRIDSTEP).arg(command).env("GRIDSTEP_GDB", scratch.path("gdb")));
    assert_eq!(run("gdb").assert_says("has no working Python; install a full gdb").status, Some(2));
    assert!(run("doctor").stdout.contains("has no working Python; install a full gdb"));
}

#[test]
fn a_refusal_of_ptrace_is_named_with_its_fix() {
    let sandbox = "#include <errno.h>\n#include <linux/filter.h>\n#include <linux/seccomp.h>\n#include <sys/prctl.h>
        #include <sys/syscall.h>\n#include <unistd.h>
        int main(int argc, char **argv) {
            struct sock_filter rules[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
            return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
                || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) || execv(argv[1], argv + 1);
        }";
    let scratch = Scratch::with(&[("sandbox.c", sandbox)]);
    scratch.compile("sandbox.c".as_ref(), &[]);
    let run = |arguments: &[&str]| Run::of(scratch.command("./host").arg(GRIDSTEP).args(arguments));
    run(&["gdb", "-batch"]).assert_says("refuses ptrace").assert_says("--cap-add=SYS_PTRACE");
    for before_process in ["-p", "./host"] {
        run(&["gdb", "-batch", before_process, &std::process::id().to_string()])
            .assert_says("kernel.yama.ptrace_scope=0");
    }
    assert!(run(&["doctor"]).stdout.contains("refused  ptrace: the system refuses ptrace"));
}

#[test]
fn the_program_gets_the_users_preloads_and_no_others() {
    let scratch = Scratch::with(&[(
        "p.c",
        "#include <stdio.h>\n#include <stdlib.h>
        double half(double x) { return x / 2; }
        int main() { printf(\"preloads: [%s]\\n\", getenv(\"LD_PRELOAD\") ?: \"none\"); }",
    )]);
    scratch.compile("p.c".as_ref(), &["-g"]);
    for preloads in [None, Some("libm.so.6 libdl.so.2")] {
        let shown = preloads.unwrap_or("none");
        // gdb 13 can make this call on a CPU with AMX only with our library.
        let session = format!(
            "(gdb) start
            (gdb) print half(5)
            = 2.5
            (gdb) continue
            preloads: [{shown}]
            (gdb) shell echo \"[${{LD_PRELOAD-none}}]\"
            [{shown}]"
        );
        let mut gdb = gdb_command(&scratch, &session, &["./host"]);
        gdb.env_remove("LD_PRELOAD").envs(preloads.map(|preloads| ("LD_PRELOAD", preloads)));
        compare(&session, &Run::of(&mut gdb).stdout);
    }
}
