//! `gridstep verify` and `gridstep run --verify`, with z3.

mod command;
mod generated;
mod kernels;
mod launches;
mod rules;

use crate::support::{Run, Scratch, read};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Proved,
    Refuted,
    Unknown,
}

/// The flags are split at spaces.
fn verify(scratch: &Scratch, source: &str, flags: &str) -> Run {
    scratch.write("findings.jsonl", "");
    let run = scratch.gridstep(&Vec::from_iter(
        ["verify", source, "--json", "findings.jsonl"].into_iter().chain(flags.split_whitespace()),
    ));
    let findings =
        read(scratch.path("findings.jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    Run { findings, ..run }
}

#[track_caller]
fn verdict_on(run: &Run, kernel: &str) -> Verdict {
    let words =
        [("proved `@`", Verdict::Proved), ("refuted `@`", Verdict::Refuted), ("`@` is unknown", Verdict::Unknown)];
    let mut said = words
        .into_iter()
        .filter(|(words, _)| run.stderr.contains(&format!("gridstep: {}", words.replace('@', kernel))));
    match (said.next(), said.next()) {
        (Some((_, verdict)), None) => verdict,
        _ => panic!("`{kernel}` has not one verdict:\n{}", run.stderr),
    }
}
