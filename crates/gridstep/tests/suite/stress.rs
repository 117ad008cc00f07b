//! Programs at their worst, each under a cap on memory and time.

use crate::api::host;
use crate::support::{GRIDSTEP, Run, Scratch};
use gridstep_report::Kind;

/// In KiB. A test that outgrows it fails for lack of memory.
const MEMORY_CAP: u32 = 2 << 20;
const RESIDENT: &str = r#"long resident_kb(void) {
    long pages; FILE *file = fopen("/proc/self/statm", "r");
    fscanf(file, "%*ld %ld", &pages); fclose(file);
    return 4 * pages;
}"#;

fn capped(scratch: &Scratch, options: &[&str], command: &str) -> Run {
    scratch
        .run(&[&["--disable=leak"], options].concat(), &["bash", "-c", &format!("ulimit -d {MEMORY_CAP}; {command}")])
}

fn run(definitions: &str, body: &str) -> Run {
    capped(&host(definitions, body).0, &[], "exec ./host")
}

fn launching(kernel: &str, items: u32) -> String {
    format!("program = build({kernel:?}); launch(queue, \"k\", ints({items}), {items}, NULL);")
}

#[test]
fn sixteen_threads_share_their_objects() {
    let work = r#"cl_mem total;
    void *work(void *_) {
        for (int k = 0; k < 200; k++) {
            OK(clRetainMemObject(total)); OK(clRetainProgram(program)); OK(clRetainCommandQueue(queue));
            cl_event done = launch(queue, "count", total, 64, NULL);
            cl_mem own = ints(8);
            OK(clEnqueueCopyBuffer(queue, total, own, 0, 0, 32, 1, &done, NULL));
            if (k % 3 == 0) OK(clWaitForEvents(1, &done));
            if (k % 7 == 0) ASSERT(int_at(own, 0) > k);
            if (k % 100 == 0) OK(clReleaseProgram(build("kernel void k(void) {}")));
            OK(clReleaseEvent(done)); OK(clReleaseMemObject(own));
            OK(clReleaseMemObject(total)); OK(clReleaseProgram(program)); OK(clReleaseCommandQueue(queue));
        }
    }"#;
    let main = "pthread_t threads[16]; total = ints(64);
        for (int k = 0; k < 16; k++) pthread_create(threads + k, NULL, work, NULL);
        for (int k = 0; k < 16; k++) pthread_join(threads[k], NULL);
        ASSERT(int_at(total, 63) == 3200);";
    run(work, main).assert_clean().assert_says("checked 3200 launches");
}

#[test]
fn children_that_are_forked_in_mid_launch_can_launch_and_build() {
    let busy = r#"volatile int is_over;
    void *work(void *_) {
        cl_command_queue own = new_queue(0);
        while (!is_over) {
            cl_mem buffer = ints(1 << 14);
            OK(clReleaseEvent(launch(own, "count", buffer, 1 << 14, NULL))); OK(clFinish(own)); OK(clReleaseMemObject(buffer));
        }
    }"#;
    let main = r#"pthread_t thread; pthread_create(&thread, NULL, work, NULL);
        for (int k = 0, status; k < 100; k++) {
            usleep(100 * k % 1700);
            if (fork() == 0) {
                alarm(30);
                if (k % 25 == 0) build("kernel void k(void) {}");
                cl_mem buffer = ints(1 << 14);
                launch(queue, "count", buffer, 1 << 14, NULL);
                exit(int_at(buffer, 5) != 1);
            }
            ASSERT(wait(&status) > 0 && status == 0);
        }
        is_over = 1; pthread_join(thread, NULL);"#;
    run(busy, main).assert_clean();
}

const ENDLESS: &str =
    "kernel void k(volatile global int *x) { x[-1] = 0; for (ulong n = 1; n; n++) x[get_global_id(0)] = n; }";

#[test]
fn an_exit_in_an_endless_launch_ends_with_its_findings() {
    let run = run("", &(launching(ENDLESS, 4096) + "return 7;"));
    assert_eq!((run.status, run.kinds()), (Some(7), vec![Kind::OutOfBounds]), "{}", run.stderr);
    run.assert_says("ended without waiting for its launches");
}

#[test]
fn a_kill_in_mid_launch_leaves_the_summary() {
    let run = run("", &(launching(ENDLESS, 4096) + "usleep(200000); raise(SIGKILL);"));
    assert_eq!(run.assert_says("ended by SIGKILL").assert_says("checked 1 launch").status, Some(137));
}

#[test]
fn a_hundred_thousand_launches_take_no_more_memory_than_the_first_few() {
    let main = r#"long early;
        for (int k = 0; k < 100000; k++) {
            cl_mem buffer = ints(64);
            OK(clReleaseEvent(launch(queue, "count", buffer, 64, NULL)));
            if (k % 10 == 0) ASSERT(int_at(buffer, 1) == 1);
            OK(clReleaseMemObject(buffer));
            if (k == 20000) early = resident_kb();
        }
        printf("%ld", resident_kb() - early);"#;
    let run = run(RESIDENT, main);
    assert!(run.assert_clean().stdout.parse::<i64>().unwrap() < 2048, "it grew by {} KiB", run.stdout);
}

#[test]
fn a_million_faults_are_one_report() {
    let kernel = launching("kernel void k(global int *x) { x[get_global_id(0) + get_global_size(0)] = 1; }", 1 << 20);
    let calls = "for (int k = 0; k < 100000; k++) clFinish((cl_command_queue)context);";
    let run = run("", &format!("{kernel} clFinish(queue); {calls}"));
    let counts: Vec<_> = run.findings.iter().map(|finding| (finding.kind, finding.count)).collect();
    assert_eq!(counts, [(Kind::OutOfBounds, 1 << 20), (Kind::ApiMisuse, 100_000)]);
    assert!(run.stderr.lines().count() < 40, "{}", run.stderr);
}

#[test]
fn a_loop_that_only_counts_is_named_before_any_time_limit() {
    let kernel = "kernel void k(global int *x) {\n for (ulong i = 0; i != 2 * x[0] + 1; i += 2) x[0]++; }";
    let body = format!("{} clFinish(queue);", launching(kernel, 1));
    let run = capped(&host("", &body).0, &["--timeout=12"], "exec ./host");
    run.assert_says("one group of `k` has run for 10 s, and is in the loop at ");
    assert_eq!(run.kinds(), [Kind::Hang]);
}

#[test]
fn endless_recursion_is_refused() {
    let kernel = "int f(int n) { int a[200]; a[n % 200] = n; return a[n % 200] + f(n + 1); } kernel void k(global int *x) { x[get_global_id(0)] = f(0); }";
    let run = run("", &(launching(kernel, 1 << 22) + "clFinish(queue);"));
    assert_eq!(run.kinds(), [Kind::Unsupported], "{}", run.stderr);
}

#[test]
fn endless_printing_ends_at_a_limit() {
    let kernel = r#"kernel void k(global int *x) { for (ulong n = 1; n; n++) printf("%1000lu\n", n); }"#;
    let (scratch, _) = host("", &(launching(kernel, 4096) + "clFinish(queue);"));
    let run = capped(&scratch, &[], "./host | wc -c");
    assert_eq!(run.kinds(), [Kind::Hang], "{}", run.stderr);
    assert!(run.stdout.trim().parse::<u64>().unwrap() > 1 << 20);
}

#[test]
fn a_cap_on_the_address_space_is_no_obstacle() {
    let (scratch, _) =
        host("", r#"cl_mem b = ints(1 << 20); launch(queue, "count", b, 1 << 20, NULL); ASSERT(int_at(b, 9) == 1);"#);
    let script = "ulimit -v 4000000; exec \"$0\" run --disable=leak ./host";
    Run::of(scratch.command("bash").args(["-c", script, GRIDSTEP])).assert_clean();
}

#[test]
fn commands_run_even_if_no_thread_can_be_started() {
    let main = r#"long pages; fscanf(fopen("/proc/self/statm", "r"), "%*d %*d %*d %*d %*d %ld", &pages);
        setrlimit(RLIMIT_DATA, &(struct rlimit){4096 * pages + (12 << 20), 4096 * pages + (12 << 20)});
        cl_mem buffer = ints(4);
        cl_event gate = clCreateUserEvent(context, NULL);
        launch(queue, "count", buffer, 4, NULL);
        launch(queue, "count", buffer, 4, gate);
        OK(clSetUserEventStatus(gate, CL_COMPLETE)); OK(clFinish(queue));
        ASSERT(int_at(buffer, 3) == 2);"#;
    run("#include <sys/resource.h>", main).assert_clean().assert_says("cannot start the device's thread");
}

#[test]
fn a_lack_of_memory_is_an_error_code() {
    let main = r#"for (;;) {
        cl_mem buffer = clCreateBuffer(context, 0, 1 << 28, NULL, &error);
        if (!buffer) return error != CL_MEM_OBJECT_ALLOCATION_FAILURE && error != CL_OUT_OF_HOST_MEMORY;
    }"#;
    let run = capped(&host("", main).0, &["--disable=api-misuse"], "./host");
    run.assert_clean();
}

#[test]
fn a_full_disk_costs_only_the_files_that_were_asked_for() {
    let (scratch, _) = host("", r#"launch(queue, "count", ints(1), 2, NULL);"#);
    let on_full_disk = |options: &str| {
        let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" run {options} ./host");
        Run::of(scratch.command("bash").args(["-c", &script, GRIDSTEP]).env("GRIDSTEP_HOME", scratch.path("home")))
    };
    assert_eq!(on_full_disk("").assert_says("cannot unpack the driver").status, Some(2));
    Run::of(scratch.command(GRIDSTEP).arg("env").env("GRIDSTEP_HOME", scratch.path("home"))).assert_clean();
    assert_eq!(on_full_disk("").assert_says("error[out-of-bounds]").status, Some(1));
    on_full_disk("--json /dev/full").assert_says("error[out-of-bounds]").assert_says("cannot write to /dev/full");
}
