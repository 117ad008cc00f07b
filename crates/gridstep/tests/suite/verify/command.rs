//! The command line: its inputs, its outputs and its errors.

use super::{Verdict, verdict_on, verify};
use crate::support::{GRIDSTEP, Run, Scratch, read};
use gridstep_report::Kind;

const SHIFT: &str = "#include \"step.h\"
kernel void shift(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i / STEP] = in[i + OFFSET];
}
";

fn shift() -> Scratch {
    Scratch::with(&[("k.cl", SHIFT), ("include/step.h", "#ifndef STEP\n#define STEP 1\n#endif\n#define OFFSET 1\n")])
}

#[test]
fn a_proof_lists_its_assumptions() {
    let run = verify(&shift(), "k.cl", "--local 64 --groups 16 -I include");
    expect_test::expect![[r#"
        gridstep: proved `shift` for 16 groups of 64 work-items: no data race, barrier divergence or failed assertion
          assuming that `out` and `in` are not null, and do not overlap
          assuming that accesses to `out` and `in` are in bounds, of a length that was not given and is 4 GiB at most
    "#]]
    .assert_eq(&run.assert_clean().stderr);
}

#[test]
fn a_pointer_that_is_only_tested_is_among_the_assumptions() {
    let source = "kernel void k(global int *g, global int *flag) { int i = get_global_id(0); g[flag ? i : 0] = i; }";
    let (scratch, flags) = (Scratch::with(&[("k.cl", source)]), "--local 64 --groups 1");
    verify(&scratch, "k.cl", flags).assert_clean().assert_says("`g` and `flag` are not null");
    assert_eq!(verify(&scratch, "k.cl", &format!("{flags} --arg flag=null")).kinds(), [Kind::DataRace]);
}

#[test]
fn a_counterexample_is_a_report_and_a_launch_file() {
    let scratch = shift();
    scratch.write("shift-counterexample.toml", "the user's own");
    let run = verify(&scratch, "k.cl", "--local_size=64 --num_groups=16 -Iinclude -DSTEP=2 --sarif out.sarif");
    assert_eq!((run.status, run.kinds()), (Some(1), vec![Kind::DataRace]));
    run.assert_says("error[data-race]").assert_says("k.cl:4:").assert_says("gridstep gdb shift-counterexample-2.toml");
    assert!(read(scratch.path("out.sarif")).contains(r#""ruleId": "data-race""#));
    assert_eq!(read(scratch.path("shift-counterexample.toml")), "the user's own");
    assert_eq!(scratch.run(&[], &["shift-counterexample-2.toml"]).kinds(), [Kind::DataRace]);
    let debugged = scratch.gridstep(&["gdb", "-batch", "-ex", "run", "-ex", "bt", "shift-counterexample-2.toml"]);
    assert!(debugged.stdout.contains("shift") && debugged.stdout.contains("k.cl:4"), "{}", debugged.stdout);
}

#[test]
fn lengths_bring_bounds_into_the_proof() {
    let (scratch, flags) = (shift(), "--local 64 --groups 2 -I include --len out=100 --len in=101");
    assert_eq!(verify(&scratch, "k.cl", flags).kinds(), [Kind::OutOfBounds]);
    verify(&scratch, "k.cl", &format!("{flags} --arg n=100")).assert_clean().assert_says("access out of bounds");
}

#[test]
fn a_launch_file_gives_sizes_values_and_aliases() {
    let (scratch, head) =
        (shift(), "source = 'k.cl'\noptions = '-I include'\nglobal = [128]\nlocal = [64]\n[args]\nn = 100\n");
    for (arguments, kinds) in [
        ("out = { len = 100 }\nin = { len = 101, fill = 0 }", &[][..]),
        ("out = { len = 100 }\nin = { len = 100, fill = 0 }", &[Kind::OutOfBounds]),
        ("out = { len = 101, fill = 0 }\nin = { same_as = 'out' }", &[Kind::DataRace]),
    ] {
        scratch.write("launch.toml", head.to_owned() + arguments);
        let run = verify(&scratch, "launch.toml", "--save found.toml");
        assert_eq!((run.status, &run.kinds()[..]), (Some(kinds.len() as i32), kinds), "{}", run.stderr);
        assert!(kinds.is_empty() || scratch.run(&[], &["found.toml"]).kinds() == kinds);
    }
}

#[test]
fn unknown_names_what_is_in_the_way() {
    let source = "kernel void k(global int *g) {
        for (int k = get_global_id(0); k < 100000; k = (int)(k + 64.0f))
            g[k] = get_global_id(0);
    }";
    let run = verify(&Scratch::with(&[("k.cl", source)]), "k.cl", "--local 64 --groups 1");
    assert_eq!((run.status, run.kinds()), (Some(3), vec![Kind::Undecided]), "{}", run.stderr);
    run.assert_says("accesses to `g`").assert_says("this loop").assert_says("`__invariant`");
}

#[test]
fn a_time_out_is_unknown() {
    let source = "kernel void k(global int *g, uint a, uint b) {
        if ((ulong)a * b == 9223372036854775783ul && a > 1 && b > 1) g[0] = get_global_id(0);
    }";
    let run = verify(&Scratch::with(&[("k.cl", source)]), "k.cl", "--local 4 --groups 1 --timeout 500ms");
    assert_eq!((run.status, verdict_on(&run, "k")), (Some(3), Verdict::Unknown));
    run.assert_says("time limit of 500ms");
}

#[test]
fn contradictions_are_errors() {
    for (body, flags) in [
        ("__requires(n > 5); __requires(n < 5);", ""),
        ("__requires(n == 5);", "--arg n=6"),
        ("__requires(get_local_size(0) == 32);", ""),
        ("__requires(get_local_id(0) < 32);", ""),
        ("__requires(n > 0); __assume(n < 0);", ""),
        ("__assume(g[1] > 0); __assume(g[1] < 0);", ""),
    ] {
        let source = format!("kernel void k(global int *g, int n) {{ {body} g[0] = get_global_id(0); }}");
        let run = verify(&Scratch::with(&[("k.cl", &source)]), "k.cl", &format!("--local 64 --groups 1 {flags}"));
        assert_eq!(run.assert_says("meets the precondition at k.cl:1").status, Some(2), "{body}");
    }
}

#[test]
fn mistakes_name_their_fix() {
    let scratch = shift();
    for (flags, advice) in [
        ("", "`--local 64 --groups 16`"),
        ("--local 64", "`--groups 16`"),
        ("--local 0 --groups 1", "1 or more"),
        ("--local 64x64 --groups 1", "the limit is 1024"),
        ("--local 64 --global 100", "round the size up"),
        ("--local many --groups 1", "such as 64"),
        ("--local 1 --groups 1 --kernel shfit", "did you mean `shift`?"),
        ("--local 1 --groups 1 --arg m=1", "no argument `m`"),
        ("--local 1 --groups 1 --arg n=1.5", "not a whole number"),
        ("--local 1 --groups 1 --arg out=1", "--len"),
        ("--local 1 --groups 1 --len n=1", "--arg"),
        ("--local 1 --groups 1 --shared 18446744073709551615", "the limit is 4 GiB"),
    ] {
        assert_eq!(
            verify(&scratch, "k.cl", &format!("-Iinclude {flags}")).assert_says(advice).status,
            Some(2),
            "{flags}"
        );
    }
    for command in [&["verify", "k.cl", "--local=1", "--groups=1"][..], &["run", "--verify", "true"]] {
        let run = Run::of(scratch.command("env").args(["PATH=/nowhere", GRIDSTEP]).args(command));
        assert_eq!(run.assert_says("apt-get install z3").status, Some(2));
    }
    assert!(scratch.gridstep(&["doctor"]).stdout.contains("ok       z3"));
}
