//! What fits gridstep into a project's tests: its options, settings, suppressions and report files.

use crate::support::{GRIDSTEP, RUN_KERNELS, Run, Scratch, fixture, read};
use gridstep_report::Kind;
use std::process::Command;

const TWO_BUGS: &str = "// run: overrun 2 2 zero:1
kernel void overrun(global int *a) {
    a[get_global_id(0)] = 1;
}
// run: clash 2 2 zero:1
kernel void clash(global int *a) {
    *a = get_global_id(0);
}
";

fn project() -> Scratch {
    Scratch::with(&[("bugs é.cl", TWO_BUGS)])
}

fn run(scratch: &Scratch, options: &[&str]) -> Run {
    scratch.run(options, &[&RUN_KERNELS, "bugs é.cl"])
}

#[test]
fn a_sample_of_groups_is_checked_for_races_and_all_for_the_rest() {
    let source = "// run: faults 6400 64 zero:6399
kernel void faults(global int *out) {
    local int last;
    if (get_group_id(0) % 20 == 19) last = get_local_id(0);
    out[get_global_id(0)] = 1;
}
// run: count 6400 64 zero:6400 zero:1
kernel void count(global int *out, global int *next) {
    out[get_global_id(0)] = atomic_inc(next);
    out[get_global_id(0)] += 1;
}
";
    let scratch = Scratch::with(&[("bugs é.cl", source)]);
    let (whole, sampled) = (run(&scratch, &[]), run(&scratch, &["--sample", "10%"]));
    assert_eq!(whole.kinds(), [Kind::DataRace, Kind::OutOfBounds]);
    assert!(!whole.stderr.contains("--sample"));
    sampled.assert_says("180 of 200 work-groups not checked for races");
    assert_eq!((sampled.kinds(), &sampled.stdout), (vec![Kind::OutOfBounds], &whole.stdout));
    scratch.write("gridstep.toml", "sample = 0.1");
    assert_eq!(run(&scratch, &["--seed=1"]).assert_says("180 of 200").kinds().len(), 2);
    for bad in ["0", "10", "101%", "some"] {
        assert_eq!(run(&scratch, &["--sample", bad]).assert_says("such as 10%").status, Some(2));
    }
}

#[test]
fn checks_and_kernels_can_be_chosen() {
    assert_eq!(run(&project(), &[]).kinds(), [Kind::OutOfBounds, Kind::DataRace]);
    assert_eq!(run(&project(), &["--disable", "out-of-bounds,leak"]).kinds(), [Kind::DataRace]);
    assert_eq!(run(&project(), &["--kernel", "over*"]).assert_says("checked 1 launch").kinds(), [Kind::OutOfBounds]);
}

#[test]
fn the_exit_status_can_be_chosen() {
    assert_eq!(run(&project(), &["--error-exitcode", "42"]).status, Some(42));
    assert_eq!(run(&project(), &["--error-exitcode", "0"]).status, Some(0));
    assert_eq!(project().run(&["--require-launches"], &["true"]).status, Some(1));
    assert_eq!(run(&project(), &["--require-launches", "--kernel=none"]).status, Some(1));
}

#[test]
fn fail_fast_stops_every_process_at_the_first_error() {
    let script = format!("sleep 1000 & '{}' bugs*; echo went on", *RUN_KERNELS);
    let run = project().run(&["--fail-fast"], &["sh", "-c", &script]);
    assert_eq!((run.status, run.kinds(), &*run.stdout), (Some(1), vec![Kind::OutOfBounds], ""));
}

#[test]
fn a_seed_gives_another_order_and_always_the_same() {
    let source = "// run: tickets 16 1 zero:1 zero:16\nkernel void tickets(global int *next, global int *out) { out[get_global_id(0)] = atomic_inc(next); }";
    let output = |options: &[&str]| Scratch::with(&[("k.cl", source)]).run(options, &[&RUN_KERNELS, "k.cl"]).stdout;
    assert_eq!(output(&["--seed=5", "--threads=1"]), output(&["--seed=5", "--threads=8"]));
    assert_ne!(output(&["--seed=5"]), output(&[]));
}

#[test]
fn findings_of_child_processes_merge() {
    let scratch = project();
    scratch.write(
        "other.cl",
        TWO_BUGS.replace("a[get_global_id(0)]", "a[0 * get_global_id(0)]").replace("*a = get", "a[1] = get"),
    );
    let script = format!("'{0}' bugs* & '{0}' bugs* -w & '{0}' other.cl & wait", *RUN_KERNELS);
    let run = scratch.run(&[], &["sh", "-c", &script]);
    let mut sizes: Vec<usize> = run.findings.iter().map(|finding| finding.processes.len()).collect();
    sizes.sort();
    assert_eq!(sizes.iter().sum::<usize>(), 5, "{}", run.stderr);
    run.assert_says("run_kernels other.cl`").assert_says("checked 6 launches");

    let script = format!("'{0}' bugs*; '{0}' ./bugs*", *RUN_KERNELS);
    let run = scratch.run(&[], &["sh", "-c", &script]);
    assert_eq!((run.findings.len(), run.findings[0].count, run.findings[0].processes.len()), (2, 2, 2));
}

#[test]
fn a_comment_silences_its_line() {
    let scratch = project();
    scratch.write(
        "bugs é.cl",
        TWO_BUGS
            .replace("(0);", "(0); // gridstep: ignore data-race")
            .replace("= 1;", "= 1; // gridstep: ignore data-race"),
    );
    assert_eq!(run(&scratch, &[]).assert_says("1 error, 1 silenced").kinds(), [Kind::OutOfBounds]);
}

#[test]
fn written_suppressions_survive_edits_and_keep_what_was_there() {
    let scratch = project();
    let own = "# Ours.\r\n[[suppress]]\r\nkernel = \"cl*\"";
    scratch.write("known.toml", format!("\u{feff}{own}"));
    assert_eq!(run(&scratch, &["--write-suppressions", "known.toml"]).status, Some(1));
    let written = read(scratch.path("known.toml"));
    assert!(written.contains(own) && written.matches("[[suppress]]").count() == 2, "{written}");
    scratch.write("bugs é.cl", format!("\n\n{}", TWO_BUGS.replace("= 1;", "= 1;\n    a[7] = 2;")));
    assert_eq!(run(&scratch, &["--suppressions", "known.toml"]).marks("bugs é.cl"), [(Kind::OutOfBounds, 6)].into());
}

#[test]
fn files_of_format_1_still_open() {
    let settings = fixture("formats/gridstep-1.toml");
    run(&project(), &["--config", settings.to_str().unwrap()]).assert_clean().assert_says("2 silenced");
}

#[test]
fn settings_come_from_the_nearest_file_and_yield_to_options() {
    let scratch = project();
    scratch.write(
        "gridstep.toml",
        "\u{feff}error-exitcode = 9\r\n\r\ndisable = \"data-race\"\r\nsarif = \"out.sarif\"\r\n",
    );
    let first = run(&scratch, &[]);
    assert_eq!((first.status, first.kinds()), (Some(9), vec![Kind::OutOfBounds]));
    let second = run(&scratch, &["--error-exitcode=3", "--enable=data-race"]);
    assert_eq!((second.status, second.findings.len()), (Some(3), 2));
    scratch.write("below/empty", "");
    Run::of(scratch.command(crate::support::GRIDSTEP).args(["run", "true"]).current_dir(scratch.path("below")));
    assert!(read(scratch.path("out.sarif")).contains("\"results\": []"));
}

#[test]
fn mistakes_are_named_before_the_program_starts() {
    for (file, content, options, expected) in [
        (
            "gridstep.toml",
            "seed = 1\n\nstrict-race = true",
            &[][..],
            "gridstep.toml:3: unknown key `strict-race`; did you mean `strict-races`?",
        ),
        (
            "gridstep.toml",
            "\ndisable = [\n\"leaks\"]",
            &[],
            "gridstep.toml:3: unknown kind `leaks`; did you mean `leak`?",
        ),
        ("gridstep.toml", "threads = \"two\"", &[], "gridstep.toml:1: invalid type"),
        ("gridstep.toml", "version = 2", &[], "upgrade it"),
        (
            "s.toml",
            "[[suppress]]\nkernal = \"a\"",
            &["--suppressions=s.toml"],
            "s.toml:2: unknown key `kernal`; did you mean `kernel`?",
        ),
        (
            "s.toml",
            "[[suppress]]\nkind = \"datarace\"",
            &["--suppressions=s.toml"],
            "s.toml:2: unknown kind `datarace`; did you mean `data-race`?",
        ),
        ("s.toml", "[[suppress]]\nreason = \"all\"", &["--suppressions=s.toml"], "would silence everything"),
        ("s.toml", "", &["--suppressions=s.toml", "--json=s.toml"], "named for two purposes"),
        ("s.toml", "", &["--suppressions=absent.toml"], "cannot read absent.toml"),
        ("s.toml", "", &["--sarif=no/folder/out.sarif"], "cannot write to no/folder/out.sarif"),
        ("s.toml", "", &["--fail-fats"], "--fail-fast"),
        ("s.toml", "", &["--timeout=0"], "no time limit"),
    ] {
        let run = Scratch::with(&[(file, content)]).gridstep(&[&["run"], options, &["--", "echo", "started"]].concat());
        assert_eq!((run.assert_says(expected).status, &*run.stdout), (Some(2), ""));
    }
}

/// The standard's schema comes in the `serde-sarif` package, which Cargo fetches but does not build.
fn sarif_schema() -> std::path::PathBuf {
    let metadata =
        Run::of(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).current_dir(fixture("")));
    let metadata: serde_json::Value = serde_json::from_str(&metadata.stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "serde-sarif").unwrap();
    std::path::Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

#[test]
fn sarif_validates_against_the_schema() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    let schema = compiler.compile(sarif_schema().to_str().unwrap(), &mut schemas).unwrap();
    let (without_lines, _) =
        crate::api::host("", r#"launch(queue, "count", ints(1), 2, NULL); clFinish((void *)context);"#);
    without_lines.compile("host.c".as_ref(), &["-w", "-s"]);
    let with_lines = project();
    let runs = [
        (run(&with_lines, &["--sarif=out"]), &with_lines),
        (without_lines.run(&["--sarif=out"], &["./host"]), &without_lines),
    ];
    for (run, scratch) in runs {
        let mut log: serde_json::Value = serde_json::from_str(&read(scratch.path("out"))).unwrap();
        schemas.validate(&log, schema).unwrap_or_else(|error| panic!("{error:#}"));
        assert!(run.findings.len() >= 2 && log["runs"][0]["results"].as_array().unwrap().len() == run.findings.len());
        log["runs"][0]["results"][0]["level"] = "grave".into();
        assert!(schemas.validate(&log, schema).is_err());
    }
    assert!(read(with_lines.path("out")).contains("\"uri\": \"bugs%20%C3%A9.cl\""));
}

#[test]
fn more_processes_may_report_than_the_launcher_has_descriptors() {
    let (scratch, _) =
        crate::api::host("", r#"launch(queue, "count", ints(1), 1, NULL); clFinish(queue); usleep(300000);"#);
    let program = "ulimit -Sn 256; for n in $(seq 24); do ./host & done; wait";
    let script = r#"ulimit -Sn 20; exec "$0" run --disable=leak bash -c "$1""#;
    Run::of(scratch.command("bash").args(["-c", script, GRIDSTEP, program]))
        .assert_clean()
        .assert_says("checked 24 launches");
}
