//! The commands, their exit statuses, and what they say when something is missing.

use crate::support::{GRIDSTEP, RUN_KERNELS, Run, Scratch, fixture, read};
use gridstep_report::Kind;

pub const FAULTY: &str =
    "// run: fill 2 2 zero:1\nkernel void fill(global int *a) {\n    a[get_global_id(0)] = 1;\n}\n";
const SLOW: &str =
    "// run: slow 64000 64 zero:1\nkernel void slow(global ulong *a) {\n    for (ulong k = 1; k; k += 2) {}\n}\n";

#[test]
fn the_programs_status_and_output_are_kept() {
    let run = Scratch::new().run(&[], &["sh", "-c", "echo out; exit 7"]);
    assert_eq!((run.status, &*run.stdout), (Some(7), "out\n"));
    assert!(
        run.assert_says("warning: no kernel was checked").stderr.ends_with("gridstep: checked 0 launches: 0 errors\n")
    );
    assert_eq!(Scratch::new().gridstep(&["run", "echo", "--json", "x"]).stdout, "--json x\n");
}

#[test]
fn a_missing_program_or_clang_gets_one_line_with_the_fix() {
    let scratch = Scratch::with(&[("app", ""), ("k.cl", FAULTY)]);
    let run = scratch.gridstep(&["run", "app"]);
    assert_eq!((run.status, run.assert_says("write ./app").stderr.lines().count()), (Some(127), 1));
    assert_eq!(scratch.gridstep(&["run", "./app"]).status, Some(126));
    let without_clang = ["env", "-u", "GRIDSTEP_CLANG", "-u", "GRIDSTEP_GDB", "PATH=/nowhere"];
    scratch.run(&[], &[&without_clang[..], &[&RUN_KERNELS, "k.cl"]].concat()).assert_says("apt-get install clang");
    let doctor = Run::of(scratch.command("env").args(&without_clang[1..]).args([GRIDSTEP, "doctor"]));
    assert!(
        doctor.status == Some(1)
            && doctor.stdout.contains("apt-get install clang")
            && doctor.stdout.contains("apt-get install gdb")
    );
}

#[test]
fn doctor_and_info_find_the_device() {
    let doctor = Scratch::new().gridstep(&["doctor"]);
    assert!(doctor.status == Some(0) && doctor.stdout.contains("ok       test kernel"), "{}", doctor.stdout);
    assert!(Scratch::new().gridstep(&["info"]).stdout.starts_with("gridstep virtual GPU\n"));
}

#[test]
fn env_loads_the_driver_without_a_launcher() {
    let scratch = Scratch::with(&[("k.cl", FAULTY)]);
    let script = format!("eval \"$('{GRIDSTEP}' env)\"; '{}' k.cl", *RUN_KERNELS);
    let run = Run::of(scratch.command("sh").args(["-c", &script]).env("GRIDSTEP_HOME", scratch.path("it's a $home")));
    run.assert_says("error[out-of-bounds]");
}

#[test]
fn clinfo_meets_no_error() {
    let run = Scratch::new().run(&[], &["clinfo"]);
    assert!(run.assert_clean().stdout.contains("gridstep virtual GPU"));
    assert!(!run.stdout.contains("error") && !run.stdout.contains("mismatch"), "{}", run.stdout);
}

#[test]
fn json_follows_the_contract() {
    let scratch = Scratch::with(&[("k.cl", FAULTY)]);
    scratch.run(&[], &[&RUN_KERNELS, "k.cl"]);
    let finding: serde_json::Value = serde_json::from_str(&read(scratch.path("findings.jsonl"))).unwrap();
    assert_eq!(
        serde_json::json!([finding["kind"], finding["severity"], finding["count"]]).to_string(),
        r#"["out-of-bounds","error",1]"#
    );
    let [file, line, column, function, role] =
        ["file", "line", "column", "function", "role"].map(|key| &finding["locations"][0][key]);
    assert_eq!(serde_json::json!([line, column, function, role]).to_string(), r#"[3,5,"fill","fault"]"#);
    assert_eq!(file.as_str(), scratch.path("k.cl").to_str());
}

#[test]
fn colour_and_progress_appear_only_on_a_terminal() {
    let scratch = Scratch::with(&[("k.cl", FAULTY), ("slow.cl", SLOW)]);
    let on_terminal = |variables: &str, arguments: &str| {
        let command = format!(
            "env -u NO_COLOR TERM=xterm {variables} '{GRIDSTEP}' run --timeout 2 '{}' {arguments}",
            *RUN_KERNELS
        );
        Run::of(scratch.command("script").args(["-qec", &command, "/dev/null"]).stdin(std::process::Stdio::null()))
            .stdout
    };
    assert!(on_terminal("", "k.cl").contains('\x1b'));
    assert!(!on_terminal("NO_COLOR=1", "k.cl").contains('\x1b'));
    assert!(on_terminal("", "slow.cl").contains("0/1000 groups"));
    let piped = scratch.run(&["--timeout=800ms"], &[&RUN_KERNELS, "slow.cl"]);
    assert_eq!(piped.marks("slow.cl"), [(Kind::Hang, 3)].into());
    assert!(!piped.stderr.contains('\x1b') && !piped.stderr.contains("groups,"));
}

#[test]
fn a_launch_that_is_killed_has_reported_and_printed() {
    let source = SLOW.replace("    for", "    if (!get_global_id(0)) printf(\"started\\n\");\n    a[1] = 0;\n    for");
    let scratch = Scratch::with(&[("slow.cl", &source)]);
    let script = format!("'{}' slow.cl & until [ -s findings.jsonl ]; do sleep 0.1; done; kill -9 $!", *RUN_KERNELS);
    let run = scratch.run(&[], &["sh", "-c", &script]);
    assert_eq!((run.kinds(), &*run.stdout), (vec![Kind::OutOfBounds], "started\n"));
}

#[test]
fn every_kind_is_explained_as_the_manual_has_it() {
    let manual = read(fixture("../../../docs/findings.md"));
    for kind in Kind::ALL {
        let text = Scratch::new().gridstep(&["explain", &kind.to_string()]).stdout;
        assert!(manual.contains(&format!("## {}", text.trim())) && text.contains("Fix"), "{kind}: {text}");
    }
    assert_eq!(Scratch::new().gridstep(&["explain", "race"]).assert_says("did you mean `data-race`?").status, Some(2));
}

#[test]
fn a_device_can_have_the_limits_of_another() {
    let run = |device: &str, launch: &str, body: &str| {
        let source = format!("// run: k {launch}\nkernel void k(constant int *a, local int *b) {{ {body} }}");
        Scratch::with(&[("k.cl", &source)]).run(&["--disable=leak", "--device", device], &[&RUN_KERNELS, "k.cl"])
    };
    let (usual, doubles) = ("512 512 zero:20000 local:40000", "double d = a[0];");
    run("gridstep", usual, doubles).assert_clean();
    run("amd", usual, "").assert_says("`local_work_size` is 512, and the limit is 256");
    run("nvidia", usual, "").assert_says("`a` takes 80000 bytes of constant memory, and the device has 65536");
    run("nvidia", "1x1x128 1x1x128 zero:1 local:4", "").assert_says("the limit is 1024 x 1024 x 64");
    run("NVIDIA, constant-memory = 1MiB", usual, doubles).assert_clean();
    run("mali,group-size=512", usual, "").assert_says("needs 40000 bytes of local memory, and the device has 32768");
    run("buffer-size=4k", usual, "").assert_says("must be from 1 to 4096");
    run("intel", usual, doubles).assert_says("cl_khr_fp64");
    assert!(run("intel", "1 1 zero:1 local:4", "printf(\"%g\\n\", 1.5f);").assert_clean().stdout.starts_with("1.5\n"));

    let listed = Scratch::new().run(&["--device=amd,without=cl_khr_int64_base_atomics"], &["clinfo"]).stdout;
    assert!(
        listed.contains("Advanced Micro Devices") && !listed.contains("int64_base") && listed.contains("256x256x256")
    );
    for (wrong, fix) in [
        ("nvidea", "choose from gridstep, nvidia"),
        ("local=1", "did you mean `local-memory`?"),
        ("group-size=4096", "from 1 to 1024"),
        ("local-memory=1.5K", "a whole number"),
        ("without=fp64", "did you mean `cl_khr_fp64`?"),
    ] {
        assert_eq!(Scratch::new().gridstep(&["run", "--device", wrong, "true"]).assert_says(fix).status, Some(2));
    }
}

#[test]
fn vendors_build_options_are_taken() {
    let scratch = Scratch::with(&[("k.cl", FAULTY)]);
    let options = "-g -s \"my kernels/k.cl\" -cl-nv-maxrregcount=32 -nv-line-info -fno-bin-llvmir -O0";
    assert_eq!(scratch.run(&[], &[&RUN_KERNELS, "k.cl", options]).kinds(), [Kind::OutOfBounds]);
}
