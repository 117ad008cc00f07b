//! The suite of SYCL programs in `crates/xtask/clients/sycl`, and the tutorial of docs/sycl.md.

use crate::oneapi::OneApi;
use crate::{built, install, succeed};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEBUG: &str = "-g -O0";
const EXAMPLE: &str = "examples/transform.cpp";
const MARKER: &str = "// expect: ";
const PROMPT: &str = "(gdb) ";
const OTHER_DEVICES: [&str; 3] = ["*:cpu", "level_zero:gpu", "*:fpga"];
const TILES: &str = "crates/xtask/clients/sycl/tiles.cpp";
const TILES_SESSION: &str = "(gdb) break tiles.cpp:22 if item.get_global_id(1) == 9 && row == 2
(gdb) run
Work-item (9, 2) of 32 x 32
(gdb) print item
= {global_id = {2, 9}, local_id = {2, 1}, group_id = {0, 1}}
(gdb) print tile
= {{0, 1, 2, 3, 4, 5, 6, 7}, {32, 33,
(gdb) print in[3][4] + in.size()
= 1124
(gdb) set var tile[0][0] = 5
(gdb) print tile[0]
= {5, 1, 2,
";
const CONDITION_SESSION: &str = "(gdb) break transform.cpp:26 if index[0] == 9 && in[index] == 109 && factor == 3
(gdb) run
Work-item 9 of 64
";

struct Suite<'a> {
    gridstep: &'a str,
    oneapi: OneApi,
    passed: usize,
    failures: Vec<String>,
}

/// Gives whether it succeeded, and both of its outputs in their order.
fn output_of(words: &[&str], program: &Path) -> Result<(bool, String)> {
    let mut command = Command::new("sh");
    command.args(["-c", "exec timeout 300 \"$@\" 2>&1", "sh"]).args(words).arg(program);
    let output = command.current_dir(built("clients/sycl")?).output()?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()))
}

impl Suite<'_> {
    fn record(&mut self, name: String, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(error) => self.failures.push(format!("{name}: {error:#}")),
        }
    }

    fn findings(&self, program: &Path) -> Result<(bool, String, Vec<Value>)> {
        let (is_fine, output) = output_of(&[self.gridstep, "run", "--json=findings.jsonl", "--"], program)?;
        let findings = std::fs::read_to_string(built("clients/sycl/findings.jsonl")?)?;
        Ok((is_fine, output, findings.lines().map(serde_json::from_str).collect::<Result<_, _>>()?))
    }

    fn is_clean(&self, source: &Path, flags: &str) -> Result<()> {
        let (is_fine, output, findings) = self.findings(&self.oneapi.build(source, flags)?)?;
        ensure!(is_fine && findings.is_empty() && !output.contains("checked 0"), "{output}");
        Ok(())
    }

    fn passes_on_intels_runtime(&self, source: &Path) -> Result<()> {
        let (is_fine, output) =
            output_of(&["env", "ONEAPI_DEVICE_SELECTOR=opencl:cpu"], &self.oneapi.build(source, DEBUG)?)?;
        ensure!(is_fine, "{output}");
        Ok(())
    }

    /// There must be one finding, which leads with a marked line and names the others.
    fn is_caught(&self, source: &Path, marks: &[(&str, u64)]) -> Result<()> {
        let (_, output, findings) = self.findings(&self.oneapi.build(source, DEBUG)?)?;
        ensure!(findings.len() == 1 && findings[0]["kind"] == marks[0].0, "{output}");
        let places = findings[0]["locations"].as_array().context("a finding has no locations")?;
        let is_at = |at: &Value, line: u64| {
            at["line"] == line && at["file"].as_str().is_some_and(|file| Path::new(file).ends_with(source))
        };
        let leads = marks.iter().any(|&(_, line)| is_at(&places[0], line));
        ensure!(leads && marks.iter().all(|&(_, line)| places.iter().any(|at| is_at(at, line))), "{output}");
        Ok(())
    }

    /// The lines under each command must be in its output, in order. `…` stands for anything.
    fn debugs(&self, source: &str, session: &str) -> Result<()> {
        let commands = session.lines().filter_map(|line| line.strip_prefix(PROMPT));
        let echo = format!("echo {PROMPT}\\n");
        let arguments = commands.flat_map(|command| ["-ex", &echo, "-ex", command]);
        let words: Vec<&str> = [self.gridstep, "gdb", "-nx", "-batch"].into_iter().chain(arguments).collect();
        let (_, output) = output_of(&words, &self.oneapi.build(source.as_ref(), DEBUG)?)?;
        ensure!(
            output.matches(PROMPT).count() == session.matches(PROMPT).count() && !output.contains("Python Exception"),
            "{output}"
        );
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for (step, reply) in session.split(PROMPT).zip(output.split(PROMPT)).skip(1) {
            let (mut pieces, reply) =
                (step.lines().skip(1).flat_map(|line| line.split('…')).map(squeeze), squeeze(reply));
            let rest = pieces.try_fold(&reply[..], |rest, piece| Some(rest.split_once(&piece)?.1));
            ensure!(rest.is_some(), "wanted {PROMPT}{step}in:\n{output}");
        }
        Ok(())
    }

    fn says(&self, words: &[&str], last: &Path, wanted: &str) -> Result<()> {
        let (_, output) = output_of(words, last)?;
        ensure!(output.contains(wanted), "wanted {wanted:?} in:\n{output}");
        Ok(())
    }

    fn check_program(&mut self, source: &Path) -> Result<()> {
        let (text, name) = (std::fs::read_to_string(source)?, source.display());
        let marks: Vec<_> =
            text.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once(MARKER)?.1, line))).collect();
        if !marks.is_empty() {
            self.record(name.to_string(), self.is_caught(source, &marks));
            return Ok(());
        }
        for flags in [DEBUG, "-O2"] {
            self.record(format!("{name} at {flags}"), self.is_clean(source, flags));
        }
        self.record(format!("{name} on Intel's CPU runtime"), self.passes_on_intels_runtime(source));
        Ok(())
    }

    fn check_tools(&mut self) -> Result<()> {
        let manual = std::fs::read_to_string("docs/sycl.md")?;
        let tutorial =
            manual.split("\n## ").find(|section| section.starts_with("Tutorial")).context("it has no tutorial")?;
        let session: String =
            tutorial.lines().filter_map(|line| Some(line.strip_prefix("    ")?.to_owned() + "\n")).collect();
        self.record("the tutorial".into(), self.debugs(EXAMPLE, &session));
        self.record("a session in two dimensions".into(), self.debugs(TILES, TILES_SESSION));
        self.record("a condition".into(), self.debugs(EXAMPLE, CONDITION_SESSION));
        let example = self.oneapi.build(EXAMPLE.as_ref(), DEBUG)?;
        for device in OTHER_DEVICES {
            let setting = format!("ONEAPI_DEVICE_SELECTOR={device}");
            self.record(
                format!("the tutorial on {device}"),
                self.debugs(EXAMPLE, &format!("{PROMPT}set env {setting}\n{session}")),
            );
            self.record(
                format!("a run on {device}"),
                self.says(&["env", &setting, self.gridstep, "run"], &example, "checked 1 launch"),
            );
        }
        let mut editor = Command::new("scripts/test-editors");
        editor.arg("sycl.mjs").env("TRANSFORM", &example).env("TILES", self.oneapi.build(TILES.as_ref(), DEBUG)?);
        self.record("sessions in an editor".into(), succeed(&mut editor));
        let native = self.oneapi.build(EXAMPLE.as_ref(), "-fsycl-targets=spir64_x86_64")?;
        self.record(
            "code for one device".into(),
            self.says(&[self.gridstep, "run"], &native, "without -fsycl-targets"),
        );
        let root = format!("CMPLR_ROOT={}", self.oneapi.root.display());
        self.record("doctor".into(), self.says(&["env", &root, self.gridstep], "doctor".as_ref(), "a SYCL kernel ran"));
        Ok(())
    }
}

/// Gives a summary, and fails unless every check passes.
pub fn run(gridstep: &str) -> Result<String> {
    install("gdb g++")?;
    let mut suite = Suite { gridstep, oneapi: OneApi::find()?, passed: 0, failures: Vec::new() };
    let files = std::fs::read_dir("crates/xtask/clients/sycl")?.map(|entry| Ok(entry?.path()));
    let mut sources = files.chain([Ok(EXAMPLE.into())]).collect::<Result<Vec<PathBuf>>>()?;
    sources.retain(|path| path.extension().is_some_and(|ending| ending == "cpp"));
    sources.sort();
    sources.iter().try_for_each(|source| suite.check_program(source))?;
    suite.check_tools()?;
    ensure!(
        suite.failures.is_empty(),
        "{} checks of SYCL failed:\n{}",
        suite.failures.len(),
        suite.failures.join("\n")
    );
    Ok(format!("SYCL: all {} checks pass, on {} programs.", suite.passed, sources.len()))
}
