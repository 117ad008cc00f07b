//! Real gdb, driven by sessions as a user would type them. `GRIDSTEP_GDB` picks another gdb.

mod backwards;
mod cuda;
mod errors;
mod memory;
mod processes;
mod stepping;
mod work_items;

use crate::support::{GRIDSTEP, RUN_KERNELS, Run, Scratch, fixture, read};
use std::process::{Command, Stdio};

const PROMPT: &str = "(gdb) ";

/// A folder with `debugged/` in it, and its C host built.
fn workshop() -> Scratch {
    let scratch = Scratch::with(&[("prelude.h", &read(fixture("hosts/prelude.h")))]);
    for file in fixture("debugged").read_dir().unwrap().map(|entry| entry.unwrap()) {
        scratch.write(file.file_name().to_str().unwrap(), read(file.path()));
    }
    scratch.compile("host.c".as_ref(), &["-g", "-w"]);
    scratch
}

/// With standard error in its place among standard output.
fn gdb_command(scratch: &Scratch, session: &str, arguments: &[&str]) -> Command {
    let mut command = scratch.command("sh");
    command.args(["-c", "exec \"$@\" 2>&1", "sh", GRIDSTEP, "gdb", "-nx", "-batch"]).stdin(Stdio::null());
    for line in session.lines().filter_map(|line| line.trim().strip_prefix(PROMPT)) {
        command.args([
            "-ex",
            &format!("echo {PROMPT}{}\\n", line.replace('\\', "\\\\").replace('"', "\\\"")),
            "-ex",
            line,
        ]);
    }
    command.args(arguments);
    command
}

/// The lines below each command must be in its output, in order. `…` stands for anything, and a line that starts with
/// `not:` must be absent. Runs of spaces count as one.
#[track_caller]
fn compare(session: &str, output: &str) {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for bad in ["Python Exception", "Traceback", "panicked", "SIGSEGV", "SIGTRAP", "internal-error"] {
        assert!(!output.contains(bad), "{output}");
    }
    let (steps, replies): (Vec<_>, Vec<_>) =
        (session.split(PROMPT).skip(1).collect(), output.split(PROMPT).skip(1).collect());
    assert_eq!(steps.len(), replies.len(), "{output}");
    for (step, reply) in steps.into_iter().zip(replies) {
        let lines: Vec<String> = reply.lines().skip(1).map(squeeze).collect();
        let mut rest = lines.iter();
        for expected in step.lines().skip(1).map(squeeze).filter(|line| !line.is_empty()) {
            let pattern = expected.trim_start_matches("not: ");
            let fits = |line: &String| {
                // A number must not be the start of a longer one.
                let ends_well =
                    |after: &str| !pattern.ends_with(char::is_numeric) || !after.starts_with(char::is_numeric);
                pattern
                    .split('…')
                    .try_fold(&line[..], |rest, piece| Some(rest.split_once(piece)?.1))
                    .is_some_and(ends_well)
            };
            let is_met = if pattern == expected { rest.any(fits) } else { !lines.iter().any(fits) };
            assert!(is_met, "wanted {expected:?} after {PROMPT}{reply}\nin:\n{output}");
        }
    }
}

#[track_caller]
pub fn check_in(scratch: &Scratch, arguments: &[&str], session: &str) -> String {
    let output = Run::of(&mut gdb_command(scratch, session, arguments)).stdout;
    compare(session, &output);
    output
}

/// On `debugged/work.cl`.
#[track_caller]
fn check(session: &str) -> String {
    check_in(&workshop(), &["./host"], session)
}

/// On the kernels of `k.cl`, which has `// run:` lines.
#[track_caller]
fn check_kernels(source: &str, session: &str) -> String {
    check_in(&Scratch::with(&[("k.cl", source)]), &["--args", &RUN_KERNELS, "k.cl"], session)
}

#[test]
fn the_tutorial_is_what_happens() {
    let (root, scratch) = (fixture("../../.."), Scratch::new());
    for file in ["saxpy.c", "saxpy.cl"] {
        scratch.write(file, read(root.join("examples").join(file)));
    }
    scratch.compile("saxpy.c".as_ref(), &["-g"]);
    let manual = read(root.join("docs/debugging.md"));
    let tutorial = manual.split("\n## ").find(|section| section.starts_with("Tutorial")).unwrap();
    let session: Vec<&str> = tutorial.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    assert!(check_in(&scratch, &["./host"], &session.join("\n")).matches(PROMPT).count() > 10);
}

#[test]
fn help_covers_every_command() {
    let commands = [
        "work-item",
        "info work-items",
        "each",
        "catch launch",
        "catch api",
        "who-wrote",
        "info buffers",
        "save buffer",
        "reverse-step",
        "set work-item-locking",
    ];
    let session = commands
        .map(|command| format!("(gdb) help gridstep\n{command}\n(gdb) help {command}\n.\nnot: not documented\n"));
    check_in(&Scratch::new(), &[], &session.concat());
}
