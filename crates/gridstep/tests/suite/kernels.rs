//! Files of kernels. The findings must be exactly those that are marked, however the launch is run.

use crate::support::{RUN_KERNELS, Run, Scratch, fixture, marks_in, read};

fn check_with(name: &str, options: &[&str]) -> (Scratch, Run) {
    let source = read(fixture("kernels").join(name));
    let scratch = Scratch::with(&[(name, &source)]);
    let run = scratch.run(options, &[&RUN_KERNELS, name]);
    assert_eq!(run.marks(name), marks_in(&source), "{}", run.stderr);
    assert!(run.findings.iter().all(|finding| finding.locations[0].line.is_some()), "{}", run.stderr);
    run.assert_says(&format!("checked {} launch", source.matches("// run: ").count()));
    for variant in ["--no-passes", "--threads=1", "--threads=8"] {
        let other = scratch.run(&[options, &[variant]].concat(), &[&RUN_KERNELS, name]);
        assert_eq!(
            (other.marks(name), &other.stdout),
            (run.marks(name), &run.stdout),
            "with {variant}\n{}",
            other.stderr
        );
    }
    (scratch, run)
}

fn check_against_oracle(name: &str) {
    let (scratch, run) = check_with(name, &[]);
    let expected = scratch.oracle(&[&RUN_KERNELS, name]);
    for (ours, theirs) in run.assert_clean().stdout.lines().zip(expected.lines()) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(run.stdout.lines().count(), expected.lines().count());
    assert_eq!(scratch.run(&["--seed=7"], &[&RUN_KERNELS, name]).assert_clean().stdout, run.stdout);
}

/// Each faulty kernel holds one bug.
fn check_faulty(name: &str) -> Run {
    let (_, run) = check_with(name, &[]);
    let kernels: std::collections::BTreeSet<_> = run.findings.iter().map(|finding| &finding.kernel).collect();
    assert_eq!((run.status, kernels.len()), (Some(1), run.findings.len()), "{}", run.stderr);
    run
}

#[test]
fn the_language_computes_what_pocl_does() {
    check_against_oracle("language.cl");
}

#[test]
fn wide_integers_compute_what_pocl_does() {
    check_against_oracle("wide.cl");
}

#[test]
fn a_constant_that_is_too_large_for_its_integer_saturates() {
    let source = r#"// run: show 1 1
kernel void show() {
    int least = INFINITY;
    uint most = -1e10f;
    printf("saturated to %d and %u\n", least, most);
}
"#;
    let run = Scratch::with(&[("k.cl", source)]).run(&[], &[&RUN_KERNELS, "k.cl"]);
    assert!(run.assert_clean().stdout.contains("saturated to 2147483647 and 0"), "{}", run.stdout);
}

#[test]
fn built_ins_compute_what_pocl_does() {
    check_against_oracle("built_ins.cl");
}

#[test]
fn what_correct_programs_do_draws_no_finding() {
    check_against_oracle("innocent.cl");
}

/// Its kernels print what they find to be wrong.
fn check_itself(name: &str) -> Scratch {
    let (scratch, run) = check_with(name, &[]);
    assert!(!run.assert_clean().stdout.contains("wrong"), "{}", run.stdout);
    scratch
}

#[test]
fn the_features_of_version_3_work() {
    let scratch = check_itself("version_3.cl");
    let older = scratch.run(&[], &[&RUN_KERNELS, "version_3.cl", "-cl-std=CL2.0"]);
    assert!(!older.assert_clean().stdout.contains("wrong"), "{}", older.stdout);
}

#[test]
fn collectives_work_at_every_size_of_sub_group() {
    let scratch = check_itself("collectives.cl");
    for size in ["1", "4", "64"] {
        let run = scratch.run(&["--device", &format!("sub-group-size={size}")], &[&RUN_KERNELS, "collectives.cl"]);
        assert!(!run.assert_clean().stdout.contains("wrong"), "with {size}\n{}", run.stdout);
    }
}

#[test]
fn cpp_for_opencl_works() {
    check_itself("classes.cl");
}

#[test]
fn faults_with_the_features_of_version_3_are_found() {
    check_faulty("version_3_faults.cl");
}

#[test]
fn hand_offs_order_accesses() {
    let (scratch, run) = check_with("hand_offs.cl", &[]);
    run.assert_clean();
    assert!(!run.stdout.contains("wrong"), "{}", run.stdout);
    scratch.run(&["--seed=3"], &[&RUN_KERNELS, "hand_offs.cl"]).assert_clean();
}

#[test]
fn tolerated_races_are_reported_only_on_request() {
    let (scratch, strict) = check_with("tolerated.cl", &["--strict-races"]);
    assert_eq!(strict.findings[0].count, 128);
    scratch.run(&[], &[&RUN_KERNELS, "tolerated.cl"]).assert_clean();
}

#[test]
fn bad_accesses_are_found() {
    check_faulty("accesses.cl").assert_says("`last_of` was called from `in_a_callee` at accesses.cl:");
}

#[test]
fn subscripts_of_vectors_are_checked() {
    let run = check_faulty("vector_indices.cl");
    run.assert_says("a vector within `");
    assert!(!run.stdout.contains("wrong"), "{}", run.stdout);
}

#[test]
fn undefined_values_are_found() {
    check_faulty("undefined.cl");
}

#[test]
fn faults_of_ordering_are_found() {
    check_faulty("ordering.cl");
}

#[test]
fn kernels_that_cannot_finish_are_reported() {
    check_faulty("unfinished.cl")
        .assert_says("gridstep cannot run recursion")
        .assert_says("check that the recursion ends");
}

/// This needs the passes, without which the counter lies in memory like all else.
#[test]
fn a_loop_that_forgets_its_step_hangs_whatever_it_writes() {
    let source = "// run: stuck 2 2 zero:2 4
kernel void stuck(global int *sums, int n) {
    for (int i = 0, j = 0; i < n; j++) sums[get_global_id(0)] += j; // expect: hang
}
// run: long_but_finite 2 2 zero:2 60000
kernel void long_but_finite(global int *sums, int n) {
    for (int i = 0; i < n; i++) sums[get_global_id(0)] += i;
    while (sums[get_global_id(0)]-- & 0xffff) {}
}
";
    let run = Scratch::with(&[("k.cl", source)]).run(&[], &[&RUN_KERNELS, "k.cl"]);
    assert_eq!(run.assert_says("this loop never ends").marks("k.cl"), marks_in(source));
}

#[test]
fn arithmetic_warnings_are_off_by_default() {
    let (scratch, run) = check_with("hazards.cl", &["--enable=overflow,nan"]);
    assert_eq!(run.status, Some(0));
    scratch.run(&[], &[&RUN_KERNELS, "hazards.cl"]).assert_clean();
}

#[test]
fn printf_follows_the_specification() {
    let (_, run) = check_with("printf.cl", &[]);
    expect_test::expect_file![fixture("kernels/printf.txt")].assert_eq(&run.stdout);
}
