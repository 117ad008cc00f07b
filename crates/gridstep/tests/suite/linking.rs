//! Programs that are compiled apart and linked, and the cache of builds.

use crate::api::host;
use crate::support::{RUN_KERNELS, Run, Scratch, read};
use gridstep_report::Kind;

const HELPERS: &str = r#"
cl_program from_text(const char *text) { return clCreateProgramWithSource(context, 1, &text, NULL, NULL); }
cl_program from_file(const char *name) {
    char text[4096] = {0};
    FILE *file = fopen(name, "r");
    ASSERT(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
    return from_text(text);
}
cl_program compiled(cl_program source) {
    OK(clCompileProgram(source, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    return source;
}
#define linked(options, count, inputs) clLinkProgram(context, 0, NULL, options, count, inputs, NULL, NULL, &error)
cl_program through_binary(cl_program original, cl_program_binary_type expected) {
    static unsigned char bytes[1 << 16];
    unsigned char *binary = bytes;
    size_t size;
    cl_program_binary_type type;
    OK(clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    OK(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program copy = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    OK(clGetProgramBuildInfo(copy, device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type, NULL));
    ASSERT(type == expected);
    return copy;
}"#;

/// Each file calls the next, and has a `static` function of the same name. The last one reads past a table of the first.
pub fn twenty_files() -> Scratch {
    let body = r#"cl_program parts[20], header = from_file("shared/api.h");
        for (int i = 0; i < 20; i++) {
            char name[32];
            sprintf(name, "part%d.cl", i);
            parts[i] = from_file(name);
            OK(clCompileProgram(parts[i], 0, NULL, NULL, 1, &header, &(const char *){"../lib/api.h"}, NULL, NULL));
        }
        parts[10] = linked("-create-library", 10, parts + 10);
        if (argc > 1) parts[10] = through_binary(parts[10], CL_PROGRAM_BINARY_TYPE_LIBRARY);
        if (argc > 1) parts[3] = through_binary(parts[3], CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
        program = linked(NULL, 11, parts);
        if (argc > 1) OK(clBuildProgram(program = through_binary(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE), 0, NULL, "", NULL, NULL));
        cl_mem data = ints(5);
        launch(queue, "chain", data, 5, NULL);
        printf("%d\n", int_at(data, 3));
        return clReleaseMemObject(data);"#;
    let (scratch, _) = host(HELPERS, body);
    scratch.write(
        "shared/api.h",
        "extern constant int table[];\ninline int entry_of(int index) {\n    return table[index];\n}\n",
    );
    for part in 0..20 {
        let next = if part == 19 { "entry_of(index)".to_owned() } else { format!("step{}(index)", part + 1) };
        let mut text = format!(
            "#include \"../lib/api.h\"\nint step{}(int index);\nstatic int own(void) {{ return {part}; }}
            int step{part}(int index) {{\n    return own() + {next};\n}}\n",
            part + 1
        );
        if part == 0 {
            text += "constant int table[4] = {0, 1000, 2000, 3000};
                kernel void chain(global int *data) { data[get_global_id(0)] = step0(get_global_id(0)); }\n";
        }
        scratch.write(&format!("part{part}.cl"), text);
    }
    scratch
}

#[test]
fn a_program_of_twenty_files_reports_its_own_files_and_lines() {
    let scratch = twenty_files();
    for program in [&["./host"][..], &["./host", "through binaries"]] {
        let run = scratch.run(&[], program);
        assert_eq!((run.kinds(), &*run.stdout), (vec![Kind::OutOfBounds], "3190\n"), "{}", run.stderr);
        assert_eq!(run.marks("shared/api.h"), [(Kind::OutOfBounds, 3)].into(), "{}", run.stderr);
        run.assert_says("`entry_of` was called from `step19` at part19.cl:5").assert_says("from `step7` at part7.cl:5");
    }
}

#[test]
fn a_link_that_fails_says_why_and_where() {
    let body = r#"cl_program caller = compiled(from_text("int get(int);\nkernel void k(global int *a) { *a = get(1); }"));
        cl_program first = compiled(from_text("int get(int x) { return x; }"));
        cl_program second = compiled(from_text("int get(int x) { return 2 * x; }"));
        cl_program other = compiled(from_text("int get(float x, float y) { return x + y; }"));
        cl_program failures[][3] = {{caller}, {caller, first, second}, {caller, other}};
        for (int i = 0; i < 3; i++) {
            char log[512];
            cl_program failed = linked("", failures[i][2] ? 3 : failures[i][1] ? 2 : 1, failures[i]);
            ASSERT(error == CL_LINK_PROGRAM_FAILURE);
            OK(clGetProgramBuildInfo(failed, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
            printf("%s", log);
        }
        ASSERT(!linked("-O9", 1, &first) && error == CL_INVALID_LINKER_OPTIONS); // expect: api-misuse
        ASSERT(!linked("", 1, &program) && error == CL_INVALID_OPERATION); // expect: api-misuse
        ASSERT(!linked("", 0, NULL) && error == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(!clCreateKernel(caller, "k", &error) && error == CL_INVALID_PROGRAM_EXECUTABLE); // expect: api-misuse
        ASSERT(clCompileProgram(first, 0, NULL, "", 1, NULL, NULL, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clCompileProgram(from_text("oops"), 0, NULL, "", 0, NULL, NULL, NULL, NULL) == CL_COMPILE_PROGRAM_FAILURE);"#;
    let (scratch, source) = host(HELPERS, body);
    let run = scratch.run(&[], &["./host"]);
    assert_eq!(run.marks("host.c"), crate::support::marks_in(&source), "{}", run.stderr);
    let reasons =
        ["`get` is declared but never defined", "`get` is defined twice", "with other types than it is defined with"];
    assert_eq!(run.stdout.lines().count(), 3, "{}", run.stdout);
    assert!(
        run.stdout.lines().zip(reasons).all(|(line, reason)| line.contains("host.c:") && line.contains(reason)),
        "{}",
        run.stdout
    );
}

#[test]
fn a_build_is_cached_until_anything_that_it_depends_on_changes() {
    let kernel = "#include \"value.h\"\n// run: k 1 1 zero:1\nkernel void k(global int *a) { *a = VALUE + EXTRA; }";
    let scratch = Scratch::with(&[("k.cl", kernel), ("late/value.h", "#define VALUE 1"), ("early/other.h", "")]);
    let clang = gridstep_frontend::Clang::find(None).unwrap().path;
    scratch.write_program("counting", &format!("#!/bin/sh\necho >> calls\nexec '{}' \"$@\"\n", clang.display()));
    let check = |extra: u32, result: &str, calls: usize| {
        scratch.write("calls", "");
        let mut command = scratch.command(crate::support::GRIDSTEP);
        command.args(["run", &RUN_KERNELS, "k.cl", &format!("-I early -I late -D EXTRA={extra}")]).env("DUMP", "1");
        let run =
            Run::of(command.env("GRIDSTEP_CLANG", scratch.path("counting")).env("GRIDSTEP_HOME", scratch.path("home")));
        assert!(run.stdout.starts_with(&format!("k: {result} ")), "{}{}", run.stdout, run.stderr);
        assert_eq!(read(scratch.path("calls")).len(), calls);
    };
    check(0, "1", 2);
    check(0, "1", 0);
    check(2, "3", 1);
    scratch.write("late/value.h", "#define VALUE 4");
    check(0, "4", 1);
    scratch.write("early/value.h", "#define VALUE 5");
    check(0, "5", 1);
    check(0, "5", 0);
    let truncate = ["-c", "find home/cache/builds -type f -exec truncate -s -1 {} +"];
    assert_eq!(Run::of(scratch.command("sh").args(truncate)).status, Some(0));
    check(0, "5", 2);
    scratch.write("early/value.h", "#define VALUE sizeof __TIME__");
    check(0, "9", 1);
    check(0, "9", 1);
}
