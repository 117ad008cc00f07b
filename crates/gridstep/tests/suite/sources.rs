//! Reports name the user's own file and line, however the source reached the driver.

use crate::api::host;
use crate::support::{RUN_KERNELS, Run, Scratch, fixture, marks_in, read};
use gridstep_report::Kind;

const FAULTY: &str =
    "// run: fill 2 2 zero:1\nkernel void fill(global int *café) {\n    café[get_global_id(0)] = 1;\n}\n";

#[track_caller]
fn assert_at(run: &Run, file: &str, line: u32) {
    assert_eq!(run.marks(file), [(Kind::OutOfBounds, line)].into(), "{}", run.stderr);
}

#[test]
fn files_as_users_save_them_give_the_same_report() {
    let name = "my kernels/résumé.cl";
    let report = |content: String| Scratch::with(&[(name, &content)]).run(&[], &[&RUN_KERNELS, name]);
    let clean = report(FAULTY.into());
    assert_at(&clean, name, 3);
    for saved in
        [FAULTY.replace('\n', "\r\n"), format!("\u{feff}{FAULTY}"), format!("{FAULTY}\n\n\n"), FAULTY.trim_end().into()]
    {
        assert_eq!(report(saved).stderr, clean.stderr);
    }
}

#[test]
fn an_included_file_has_its_own_lines() {
    let main = "#include \"put.h\"\n// run: fill 1 1 zero:1\nkernel void fill(global int *a) { put(a); }\n";
    let scratch =
        Scratch::with(&[("main.cl", main), ("in clude/put.h", "void put(global int *a) {\n    a[AT] = 1;\n}\n")]);
    let run = scratch.run(&[], &[&RUN_KERNELS, "main.cl", "-I \"in clude\" -D AT=1"]);
    assert_at(run.assert_says("called from `fill` at main.cl:3"), "put.h", 2);
}

#[test]
fn a_file_is_found_behind_defines_and_in_another_folder() {
    let elsewhere = Scratch::with(&[("fill.cl", FAULTY)]);
    let (scratch, _) = host(
        "",
        &format!(
            r##"static char text[1000] = "#define UNUSED 1\n#define ALSO 2\n";
            FILE *file = fopen({:?}, "r");
            fread(text + strlen(text), 1, 900, file);
            fclose(file);
            program = build(text);
            launch(queue, "fill", ints(1), 2, NULL);"##,
            elsewhere.path("fill.cl")
        ),
    );
    assert_at(&scratch.run(&["--disable=leak"], &["./host"]), "fill.cl", 3);
}

#[test]
fn source_in_a_host_string_has_the_hosts_lines() {
    let (scratch, source) = host(
        "",
        r#"program = build("kernel void fill(global int *a) {\n"
                           "    a[1] = 1;\n" // expect: out-of-bounds
                           "}\n");
        launch(queue, "fill", ints(1), 1, NULL);"#,
    );
    assert_eq!(scratch.run(&["--disable=leak"], &["./host"]).marks("host.c"), marks_in(&source));
}

#[test]
fn generated_source_is_saved_and_named() {
    let (scratch, _) = host(
        "",
        r#"char text[100];
        sprintf(text, "%s %s f(%s *p)\n{ p[%d] = %d; }", "kernel", "void", "global int", argc, argc);
        program = build(text);
        launch(queue, "f", ints(1), 1, NULL);"#,
    );
    let at = &scratch.run(&["--disable=leak"], &["./host"]).findings[0].locations[0];
    assert_eq!(read(at.file.as_ref().unwrap()).lines().nth(at.line.unwrap() as usize - 1), Some("{ p[1] = 1; }"));
}

#[test]
fn compiler_errors_reach_the_log_and_the_user() {
    let (scratch, _) = host(
        "",
        r#"char log[1000];
        program = clCreateProgramWithSource(context, 1, &(const char *){
            "kernel void broken(global int *data) {\n"
            "    data[0] = missing;\n"
            "}\n"}, NULL, NULL);
        ASSERT(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
        OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
        puts(log);"#,
    );
    let (run, expected) = (scratch.run(&[], &["./host"]), "host.c:8:28: error: use of undeclared identifier 'missing'");
    assert!(run.assert_clean().assert_says(expected).stdout.contains(expected));
}

const LOAD_BINARY: &str = r#"static unsigned char bytes[10000];
    size_t size = fread(bytes, 1, sizeof bytes, fopen(argv[1], "rb"));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &(const unsigned char *){bytes}, NULL, &error);
    if (error == CL_INVALID_BINARY) return 9;
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    launch(queue, "fill", ints(1), 2, NULL);"#;

#[test]
fn a_binary_keeps_its_source_and_what_that_includes() {
    let (saver, _) = host(
        "",
        r##"program = build("#include \"fill.cl\"\n");
        static unsigned char bytes[10000], *place = bytes;
        size_t size;
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, NULL));
        fwrite(bytes, 1, size, fopen("saved.bin", "wb"));"##,
    );
    saver.write("fill.cl", FAULTY);
    saver.run(&[], &["./host"]).assert_clean();
    let (loader, binary) = (host("", LOAD_BINARY).0, std::fs::read(saver.path("saved.bin")).unwrap());
    drop(saver);
    loader.write("saved.bin", &binary);
    loader.run(&["--disable=leak"], &["./host", "saved.bin"]).assert_says("café[get_global_id(0)] = 1;");
    loader.write("cut.bin", &binary[..binary.len() - 9]);
    assert_eq!(loader.run(&[], &["./host", "cut.bin"]).assert_says("cut short or damaged").status, Some(9));
}

#[test]
fn a_binary_of_each_format_still_opens() {
    let scratch = host("", LOAD_BINARY).0;
    for stored in ["formats/program-1.bin", "formats/program-2.bin"].map(fixture) {
        assert_eq!(
            scratch.run(&["--disable=leak"], &["./host", stored.to_str().unwrap()]).kinds(),
            [Kind::OutOfBounds]
        );
    }
}

#[test]
fn a_python_host_gets_the_lines_of_its_script() {
    let script = r#"import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, """
    kernel void shift(global float *a) {
        a[get_global_id(0) + 1] = 1;
    }
""").build()
buffer = cl.Buffer(context, 0, 64)
program.shift(queue, (16,), None, buffer)
queue.finish()
"#;
    let scratch = Scratch::with(&[("script.py", script)]);
    // The second run takes the program from PyOpenCL's cache.
    for _ in 0..2 {
        let run = scratch.run(&[], &["/usr/bin/python3", "script.py"]);
        assert_at(run.assert_says("created at script.py:9; launched at script.py:10"), "script.py", 6);
        assert_eq!(run.findings.len(), 1);
    }
}

#[test]
fn a_python_template_keeps_its_lines_and_merges_across_processes() {
    let script = r#"import pyopencl as cl
context, real = cl.create_some_context(interactive=False), "float"
source = f"""kernel void fill(global {real} *a) {{
    {real} steps[2];
    for (int j = 0; j <= 2; j++) steps[j] = j;
    a[get_global_id(0)] = steps[0];
}}"""
cl.Program(context, source).build().fill(cl.CommandQueue(context), (4,), None, cl.Buffer(context, 0, 16)).wait()
"#;
    let twice =
        "for n in 1 2; do GRIDSTEP_HOME=$PWD/home XDG_CACHE_HOME=$PWD/.cache$n /usr/bin/python3 script.py $n; done";
    let run = Scratch::with(&[("script.py", script)]).run(&[], &["sh", "-c", twice]);
    assert_at(&run, "script.py", 5);
    assert_eq!((run.findings.len(), run.findings[0].processes.len()), (1, 2));
}
