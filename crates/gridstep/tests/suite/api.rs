//! The host's side: the API's rules, the order of commands, and the life of the process.

use crate::support::{Run, Scratch, fixture, marks_in, read};
use gridstep_report::Kind;

/// Builds a host from the body of its `main`, and the definitions that it needs.
pub fn host(definitions: &str, body: &str) -> (Scratch, String) {
    let source =
        format!("#include \"prelude.h\"\n{definitions}\nint main(int argc, char **argv) {{\nstart();\n{body}\n}}\n");
    let scratch = Scratch::with(&[("host.c", &source), ("prelude.h", &read(fixture("hosts/prelude.h")))]);
    scratch.compile("host.c".as_ref(), &["-g", "-w"]);
    (scratch, source)
}

/// The findings must be about exactly the marked lines of the host.
#[track_caller]
pub fn check_with(definitions: &str, body: &str) -> Run {
    let (scratch, source) = host(definitions, body);
    let run = scratch.run(&["--disable=leak"], &["./host"]);
    assert_eq!(run.marks("host.c"), marks_in(&source), "{}", run.stderr);
    assert_eq!(run.status, Some(i32::from(!run.findings.is_empty())), "{}", run.stderr);
    run
}

#[track_caller]
pub fn check(body: &str) -> Run {
    check_with("", body)
}

#[test]
fn broken_rules_give_their_error_codes_and_are_named() {
    let run = check(
        r#"
        cl_mem buffer = ints(4), gone = ints(1);
        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        size_t items = 4, too_many = 2048;
        int data[8];
        OK(clReleaseMemObject(gone));
        ASSERT(clReleaseMemObject(gone) == CL_INVALID_MEM_OBJECT); // expect: api-misuse
        ASSERT(clFinish((cl_command_queue)buffer) == CL_INVALID_COMMAND_QUEUE); // expect: api-misuse
        ASSERT(!clCreateBuffer(context, 0, 0, NULL, &error) && error == CL_INVALID_BUFFER_SIZE); // expect: api-misuse
        ASSERT(!clCreateBuffer(context, 0, 4, data, &error) && error == CL_INVALID_HOST_PTR); // expect: api-misuse
        ASSERT(!clCreateKernel(program, "cuont", &error) && error == CL_INVALID_KERNEL_NAME); // expect: api-misuse
        ASSERT(clEnqueueTask(queue, kernel, 0, NULL, NULL) == CL_INVALID_KERNEL_ARGS); // expect: api-misuse
        ASSERT(clSetKernelArg(kernel, 1, sizeof buffer, &buffer) == CL_INVALID_ARG_INDEX); // expect: api-misuse
        ASSERT(clSetKernelArg(kernel, 0, 16, &buffer) == CL_INVALID_ARG_SIZE); // expect: api-misuse
        ASSERT(clSetKernelArg(kernel, 0, sizeof buffer, buffer) == CL_INVALID_MEM_OBJECT); // expect: api-misuse
        ASSERT(clSetKernelArg(kernel, 0, sizeof buffer, (void *)5) == CL_INVALID_ARG_VALUE); // expect: api-misuse
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        ASSERT(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, &items, NULL, 0, NULL, NULL) == CL_INVALID_WORK_DIMENSION); // expect: api-misuse
        ASSERT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &too_many, &too_many, 0, NULL, NULL) == CL_INVALID_WORK_ITEM_SIZE); // expect: api-misuse
        ASSERT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, "constant", 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        char *page = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(page + 4096, 4096, PROT_NONE);
        ASSERT(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 16, page + 4090, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, NULL, NULL) == CL_MEM_COPY_OVERLAP); // expect: api-misuse
        ASSERT(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL) == CL_INVALID_EVENT_WAIT_LIST); // expect: api-misuse
        ASSERT(clEnqueueUnmapMemObject(queue, buffer, data, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        for (int k = 0; k < 100; k++) clEnqueueFillBuffer(queue, buffer, data, 3, 0, 12, 0, NULL, NULL); // expect: api-misuse
        "#,
    );
    run.assert_says("`memobj` is a memory object that has been released").assert_says("the nearest is `count`");
    run.assert_says("pass the address of the cl_mem")
        .assert_says("`ptr` does not point to 16 bytes of readable memory");
    assert_eq!(run.findings.last().unwrap().count, 100);
}

#[test]
fn a_list_that_cannot_be_read_is_refused() {
    check(
        r#"
        cl_mem buffer = ints(4);
        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        cl_event done = launch(queue, "count", buffer, 4, NULL);
        size_t items = 4, answer;
        void *none = NULL;
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        ASSERT(clEnqueueMarkerWithWaitList(queue, -1, &done, NULL) == CL_INVALID_EVENT_WAIT_LIST); // expect: api-misuse
        ASSERT(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)8, NULL) == CL_INVALID_EVENT_WAIT_LIST); // expect: api-misuse
        ASSERT(clEnqueueMigrateMemObjects(queue, -1, &buffer, 0, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, -8, &none) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, -8, &items, 8, &answer, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clEnqueueNDRangeKernel(queue, kernel, 1, (size_t *)2, &items, NULL, 0, NULL, NULL) == CL_INVALID_GLOBAL_OFFSET); // expect: api-misuse
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, NULL, NULL, 0, NULL, NULL));
        ASSERT(int_at(buffer, 0) == 1);
        "#,
    )
    .assert_says("`event_wait_list` does not point to a list of length 4294967295");
}

#[test]
fn probing_is_no_misuse() {
    check(
        r#"
        char byte;
        cl_platform_id platform;
        cl_uint count;
        OK(clGetPlatformIDs(1, &platform, NULL));
        ASSERT(clGetDeviceInfo(device, 0x4000, 1, &byte, NULL) == CL_INVALID_VALUE);
        ASSERT(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, &byte, NULL) == CL_INVALID_VALUE);
        ASSERT(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count) == CL_DEVICE_NOT_FOUND);
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &count));
        ASSERT(!clGetExtensionFunctionAddressForPlatform(platform, "clFrobnicateNV"));
        ASSERT(!clCreateKernel(program, "_source", &error) && error == CL_INVALID_KERNEL_NAME);
        "#,
    );
}

#[test]
fn transfers_fills_and_maps_define_memory() {
    check(
        r#"
        cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        int seven = 7, rows[2][2] = {{1, 2}, {3, 4}};
        size_t zero[3] = {0}, origin[3] = {0, 2, 0}, region[3] = {8, 2, 1};
        OK(clEnqueueFillBuffer(queue, buffer, &seven, 4, 0, 16, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 16, 16, 0, NULL, NULL));
        OK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, zero, region, 16, 0, 0, 0, rows, 0, NULL, NULL));
        for (size_t offset = 40; offset < 64; offset += 16) {
            int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, offset, 8, 0, NULL, NULL, NULL);
            mapped[0] = mapped[1] = 9;
            OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
        }
        launch(queue, "count", buffer, 16, NULL);
        ASSERT(int_at(buffer, 7) == 8 && int_at(buffer, 9) == 3 && int_at(buffer, 12) == 4 && int_at(buffer, 15) == 10);
        "#,
    )
    .assert_clean();
}

#[test]
fn queues_are_asynchronous_and_events_order_them() {
    check_with(
        "volatile int calls; void note(cl_event event, cl_int status, void *data) { calls += status == CL_COMPLETE; }
         void gone(cl_mem memory, void *data) { calls += 10; }",
        r#"
        cl_command_queue other = new_queue(CL_QUEUE_PROFILING_ENABLE);
        cl_mem buffer = ints(4);
        cl_event gate = clCreateUserEvent(context, NULL), first = launch(queue, "count", buffer, 4, gate);
        cl_event second = launch(other, "count", buffer, 4, first);
        cl_int status;
        OK(clSetEventCallback(first, CL_COMPLETE, note, NULL));
        OK(clGetEventInfo(second, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        ASSERT(status > CL_RUNNING && calls == 0);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, &second));
        cl_ulong times[2];
        OK(clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_START, 8, times, NULL));
        OK(clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_END, 8, times + 1, NULL));
        ASSERT(int_at(buffer, 3) == 2 && times[0] < times[1]);

        gate = clCreateUserEvent(context, NULL);
        first = launch(queue, "count", buffer, 4, gate);
        OK(clSetUserEventStatus(gate, -1));
        ASSERT(clWaitForEvents(1, &first) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && int_at(buffer, 3) == 2);

        gate = clCreateUserEvent(context, NULL);
        launch(queue, "count", buffer, 4, gate);
        OK(clSetMemObjectDestructorCallback(buffer, gone, NULL));
        OK(clReleaseMemObject(buffer));
        ASSERT(calls < 10);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        while (calls != 11) usleep(100);
        "#,
    )
    .assert_clean();
}

#[test]
fn commands_race_only_where_they_touch_the_same_bytes() {
    let run = check(
        r#"
        cl_command_queue other = new_queue(0), unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        cl_mem woven = ints(40000), clashing = ints(4), marked = ints(4);
        int value = 0;
        launch(queue, "evens", woven, 20000, NULL);
        launch(other, "odds", woven, 20000, NULL);
        launch(unordered, "count", marked, 4, NULL);
        OK(clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL));
        launch(unordered, "count", marked, 4, NULL);
        cl_event marker;
        OK(clEnqueueMarkerWithWaitList(unordered, 0, NULL, &marker));
        launch(other, "count", marked, 4, marker);
        OK(clFinish(other));
        ASSERT(int_at(marked, 0) == 3);

        launch(unordered, "count", clashing, 4, NULL); // expect: host-race
        usleep(50000);
        clEnqueueWriteBuffer(unordered, clashing, CL_TRUE, 8, 4, &value, 0, NULL, NULL); // expect: host-race
        "#,
    );
    run.assert_says("bytes 8 to 11 of a 16-byte buffer");
}

#[test]
fn the_host_must_wait_before_it_reuses_its_memory() {
    check(
        r#"
        cl_mem buffer = ints(4);
        int data[4] = {1, 2, 3, 4}, late[4];
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof data, data, 0, NULL, NULL));
        launch(queue, "count", buffer, 4, NULL);
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof data, data, 0, NULL, NULL));
        OK(clFinish(queue));
        data[0] = 5;
        cl_event gate = clCreateUserEvent(context, NULL);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof late, late, 1, &gate, NULL));
        memcpy(late, data, sizeof late);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        ASSERT(int_at(buffer, 0) == 5);

        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof data, data, 0, NULL, NULL)); // expect: host-race
        data[2] = 0;
        OK(clFinish(queue)); // expect: host-race
        "#,
    );
}

#[test]
fn a_kernel_may_wait_for_another_queue() {
    check(
        r#"
        cl_command_queue other = new_queue(0);
        cl_mem flag = ints(1);
        launch(queue, "await", flag, 4, NULL);
        usleep(400000);
        launch(other, "signal", flag, 1, NULL);
        OK(clFinish(queue));
        "#,
    )
    .assert_clean();
}

#[test]
fn two_kernels_and_the_host_may_take_turns() {
    check(
        r#"
        program = build("kernel void ping(global int *ball) { for (int k = 0; k < 10; k++) while (atomic_cmpxchg(ball, 0, 1) != 0) {} }"
                        "kernel void pong(global int *ball) { for (int k = 0; k < 10; k++) while (atomic_cmpxchg(ball, 1, 0) != 1) {} }"
                        "kernel void await(volatile global int *flag) { while (!*flag) {} }");
        cl_mem ball = ints(1);
        cl_event done[] = {launch(queue, "ping", ball, 1, NULL), launch(new_queue(0), "pong", ball, 1, NULL)};
        OK(clWaitForEvents(2, done));
        ASSERT(int_at(ball, 0) == 0);

        static volatile int flag;
        launch(queue, "await", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, (void *)&flag, NULL), 1, NULL);
        usleep(300000);
        flag = 1;
        OK(clFinish(queue));
        "#,
    )
    .assert_clean();
}

#[test]
fn a_stored_pointer_knows_that_its_buffer_is_gone() {
    let (scratch, _) = host(
        "",
        r#"cl_mem target = ints(2), holder = ints(2);
        launch(queue, "expose", target, 1, NULL);
        OK(clEnqueueCopyBuffer(queue, target, holder, 0, 0, 8, 0, NULL, NULL));
        launch(queue, "follow", holder, 1, NULL);
        ASSERT(int_at(target, 0) == 1);
        OK(clReleaseMemObject(target));
        launch(queue, "follow", holder, 1, NULL);
        OK(clReleaseMemObject(holder));"#,
    );
    assert_eq!(scratch.run(&[], &["./host"]).kinds(), [Kind::UseAfterFree]);
}

#[test]
fn the_host_cannot_follow_a_device_pointer() {
    let run = check(
        r#"
        cl_mem buffer = ints(2);
        int *pointer;
        launch(queue, "expose", buffer, 1, NULL);
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, &pointer, 0, NULL, NULL));
        printf("%d\n", *pointer); // expect: access-violation
        "#,
    );
    run.assert_says("it points into an 8-byte buffer");
}

#[test]
fn a_crash_loses_neither_output_nor_findings() {
    let (scratch, _) =
        host("void crash(void) { *(volatile int *)8 = 0; }", r#"launch(queue, "say", ints(1), 2, NULL); crash();"#);
    let run = scratch.run(&[], &["./host"]);
    assert_eq!((run.status, &*run.stdout, run.kinds()), (Some(139), "said 0\nsaid 0\n", vec![Kind::OutOfBounds]));
    run.assert_says("crashed: SIGSEGV at address 0x8\n    in crash at host.c:2\n    in main at host.c:5\n");
    assert!(run.stderr.ends_with("gridstep: checked 1 launch: 1 error\n"));
}

#[test]
fn a_crash_inside_a_call_names_it() {
    let (scratch, _) = host("", "clGetDeviceInfo(device, CL_DEVICE_NAME, 100, (void *)0x10000, NULL);");
    scratch.run(&[], &["./host"]).assert_says("inside `clGetDeviceInfo`\n    in main at host.c:5");
}

#[test]
fn launches_that_nobody_waits_for_are_still_checked() {
    let (scratch, _) =
        host("", r#"cl_mem buffer = ints(1); launch(queue, "count", buffer, 2, NULL); clReleaseMemObject(buffer);"#);
    assert_eq!(scratch.run(&[], &["./host"]).kinds(), [Kind::OutOfBounds]);
}

#[test]
fn memory_that_a_late_destructor_releases_is_no_leak() {
    let definitions = "cl_mem kept; __attribute__((destructor)) void end(void) { OK(clReleaseMemObject(kept)); }";
    host(definitions, "kept = ints(1);").0.run(&[], &["./host"]).assert_clean();
}

#[test]
fn threads_and_forked_children_can_launch() {
    let (scratch, _) = host(
        r#"void *work(void *_) {
            cl_command_queue own = new_queue(0);
            cl_mem buffer = ints(64);
            for (int k = 0; k < 50; k++) OK(clReleaseEvent(launch(own, "count", buffer, 64, NULL)));
            OK(clFinish(own));
            ASSERT(int_at(buffer, 63) == 50);
            OK(clReleaseMemObject(buffer));
        }"#,
        r#"pthread_t threads[4];
        for (int k = 0; k < 4; k++) pthread_create(threads + k, NULL, work, NULL);
        for (int k = 0; k < 4; k++) pthread_join(threads[k], NULL);
        int status = 0;
        if (fork() == 0) work(NULL);
        else wait(&status);
        ASSERT(status == 0);"#,
    );
    scratch.run(&[], &["./host"]).assert_clean().assert_says("checked 250 launches");
}

#[test]
fn a_host_under_address_sanitizer_runs_clean() {
    let (scratch, _) = host(
        "",
        r#"cl_mem buffer = ints(4); launch(queue, "count", buffer, 4, NULL); ASSERT(int_at(buffer, 3) == 1); clReleaseMemObject(buffer);"#,
    );
    scratch.compile("host.c".as_ref(), &["-w", "-fsanitize=address"]);
    scratch.run(&[], &["env", "ASAN_OPTIONS=detect_leaks=0", "TMPDIR=/nowhere", "./host"]).assert_clean();
}

#[test]
fn a_host_without_debug_info_is_named_by_function() {
    let (scratch, _) = host("", r#"launch(queue, "count", ints(1), 2, NULL);"#);
    scratch.compile("host.c".as_ref(), &["-w"]);
    scratch.run(&[], &["./host"]).assert_says("created in `ints` (build the host with -g to see the line)");
}

#[test]
fn a_struct_that_the_host_lays_out_differently_is_recognised() {
    let (scratch, _) = host(
        "struct Body { float mass, position[4]; };",
        r#"program = build("typedef struct { float mass; float4 position; } Body;\n"
                           "kernel void weigh(global Body *bodies) { bodies[get_global_id(0)].mass = 1; }");
        launch(queue, "weigh", ints(8 * sizeof(struct Body) / 4), 8, NULL);"#,
    );
    scratch
        .run(&[], &["./host"])
        .assert_says("`Body` takes 32 bytes in the kernel, and `bodies` has 20 for each work-item");
}

#[test]
fn a_rebuilt_program_reports_afresh() {
    let (scratch, _) = host(
        "",
        r#"cl_mem buffer = ints(1);
        const char *versions[] = {"kernel void k(global int *a) { a[1] = 1; }", "kernel void k(global int *a) { a[1] = 2; }"};
        for (int version = 0; version < 2; version++) {
            program = build(versions[version]);
            for (int k = 0; k < 5; k++) launch(queue, "k", buffer, 1, NULL);
        }
        clReleaseMemObject(buffer);"#,
    );
    assert_eq!(scratch.run(&[], &["./host"]).findings.iter().map(|finding| finding.count).collect::<Vec<_>>(), [5, 5]);
}

#[test]
fn queries_agree_with_what_was_asked_for() {
    check(
        r#"
        cl_device_id cpu, owner;
        cl_device_type type;
        OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL));
        OK(clGetDeviceInfo(cpu, CL_DEVICE_TYPE, sizeof type, &type, NULL));
        OK(clGetContextInfo(clCreateContext(NULL, 1, &cpu, NULL, NULL, NULL), CL_CONTEXT_DEVICES, sizeof owner, &owner, NULL));
        ASSERT(type == CL_DEVICE_TYPE_CPU && owner == cpu);

        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        size_t group[] = {10, 7}, answer[2], three = 3;
        OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof group, group, 8, answer, NULL));
        ASSERT(answer[0] == 3);
        OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 8, &three, sizeof answer, answer, NULL));
        ASSERT(answer[0] == 96 && answer[1] == 1);
        ASSERT(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 0, NULL, 8, answer, NULL)); // expect: api-misuse
        "#,
    );
}

#[test]
fn a_read_that_only_breaks_a_rule_still_gives_the_value() {
    let (scratch, _) = host(
        "",
        r#"
        cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, 4, &(int){41}, NULL);
        launch(queue, "count", output, 1, NULL);
        ASSERT(int_at(output, 0) == 42);
        "#,
    );
    let run = scratch.run(&["--disable=leak"], &["./host"]);
    assert_eq!((run.kinds(), run.status), (vec![Kind::AccessViolation], Some(1)), "{}", run.stderr);
}

#[test]
fn kernels_print_decimal_points_in_every_locale() {
    let (scratch, _) = host(
        "#include <locale.h>",
        r#"
        ASSERT(setlocale(LC_NUMERIC, "commas"));
        program = build("kernel void k(global int *x) { printf(\"%.1f \", 0.5f); }");
        launch(queue, "k", ints(1), 1, NULL);
        OK(clFinish(queue));
        printf("%.1f", 0.5);
        "#,
    );
    Run::of(scratch.command("localedef").args(["-i", "de_DE", "-f", "ISO-8859-1", "./commas"])).assert_clean();
    assert_eq!(scratch.run(&["--disable=leak"], &["env", "LOCPATH=.", "./host"]).assert_clean().stdout, "0.5 0,5");
}

#[test]
fn a_mapped_pointer_is_written_only_while_it_is_mapped_for_that() {
    let run = check_with(
        "#define MAP(buffer, flags) clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, 16, 0, NULL, NULL, NULL)",
        r#"
        cl_mem buffer = ints(4), other = ints(4);
        cl_event gate = clCreateUserEvent(context, NULL);
        int *mapped = MAP(buffer, CL_MAP_WRITE);
        OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 1, &gate, NULL));
        mapped[0] = 1;
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        launch(queue, "count", buffer, 4, NULL);
        mapped = MAP(other, CL_MAP_WRITE);
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 16, mapped, 0, NULL, NULL));
        OK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL));
        ASSERT(int_at(other, 0) == 2);

        mapped = MAP(buffer, CL_MAP_WRITE);
        OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL)); // expect: access-violation
        mapped[1] = 7;
        OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 16, 0, NULL, NULL)); // expect: access-violation

        mapped = MAP(other, CL_MAP_READ); // expect: access-violation
        mapped[2] = 7;
        OK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 16, 0, NULL, NULL)); // expect: access-violation
        "#,
    );
    run.assert_says("after unmapping it").assert_says("that was mapped for reading");
}

#[test]
fn memory_that_a_buffer_lives_in_must_not_be_freed() {
    let run = check(
        r#"
        int *pages = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), value;
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, pages, NULL);
        mprotect(pages, 4096, PROT_NONE);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL); // expect: use-after-free

        int *block = calloc(1000, sizeof(int));
        size_t items = 1000;
        buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4000, block, NULL);
        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL)); // expect: host-race
        OK(clReleaseMemObject(buffer));
        free(block);
        OK(clFinish(queue)); // expect: host-race
        "#,
    );
    run.assert_says("the host has freed the memory that this object lives in");
}

#[test]
fn a_wait_for_a_user_event_that_nobody_can_set_is_a_hang() {
    check_with(
        "void *open_late(void *gate) { usleep(1200000); clSetUserEventStatus(gate, CL_COMPLETE); }",
        r#"
        pthread_t thread;
        cl_event gate = clCreateUserEvent(context, NULL);
        pthread_create(&thread, NULL, open_late, gate);
        OK(clWaitForEvents(1, &gate));
        launch(queue, "count", ints(1), 1, clCreateUserEvent(context, NULL));
        clFinish(queue); // expect: hang
        "#,
    );
}

#[test]
fn a_read_that_is_never_waited_for_draws_a_warning() {
    let read = "int value; OK(clEnqueueReadBuffer(queue, ints(1), CL_FALSE, 0, 4, &value, 0, NULL, NULL));";
    check(read).assert_says("never waited for `clEnqueueReadBuffer` at host.c:5");
    assert!(!check(&format!("{read} OK(clFinish(queue));")).stderr.contains("never waited"));
}

#[test]
fn an_exit_handler_can_read_results() {
    let definitions = r#"cl_mem kept;
        void end(void) {
            int value = 0;
            OK(clEnqueueReadBuffer(queue, kept, CL_FALSE, 0, 4, &value, 0, NULL, NULL)); OK(clFinish(queue));
            printf("%d", value);
        }
        __attribute__((constructor)) void begin(void) { atexit(end); }"#;
    let run = check_with(definitions, r#"launch(queue, "count", kept = ints(1), 1, NULL);"#);
    assert_eq!(run.stdout, "1");
}

#[test]
fn the_floating_point_mode_is_the_programs_own() {
    check_with(
        "#include <xmmintrin.h>",
        r#"
        unsigned mode = _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | _MM_MASK_INEXACT;
        _mm_setcsr(mode);
        program = build("kernel void k(global float *x) { float one = 1, zero = 0; x[0] = one + 1e-10f; x[1] = one / zero; }");
        cl_mem buffer = ints(2);
        launch(queue, "k", buffer, 1, NULL);
        ASSERT(int_at(buffer, 0) == 0x3f800000 && int_at(buffer, 1) == 0x7f800000 && _mm_getcsr() == mode);
        "#,
    );
}

#[test]
fn printing_to_a_closed_standard_output_loses_no_finding() {
    check(
        r#"
        close(1);
        launch(queue, "count", ints(1), 1, NULL);
        OK(clFinish(queue));
        ASSERT(write(1, "lost", 4) == -1);
        clFinish((cl_command_queue)context); // expect: api-misuse
        "#,
    );
}
