//! Outside suites, which come from packages at run time. Each is a script in `crates/xtask/clients`, and leaves its
//! logs and findings in `target/clients`.

use crate::{build_gridstep, built, install, succeed};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const SUITES: [&str; 8] = ["piglit", "pyopencl", "ocl", "clblast", "clfft", "viennacl", "ffmpeg", "opencv"];
/// It has no script, since its findings are checked one by one.
const SYCL: &str = "sycl";
const POCL: Peer =
    Peer { name: "PoCL", package: "pocl-opencl-icd", launcher: "OCL_ICD_VENDORS=pocl.icd", is_oracle: true };
const OCLGRIND: Peer = Peer { name: "Oclgrind", package: "oclgrind", launcher: "oclgrind", is_oracle: false };
/// Tests that pass on PoCL through a fault of their own, as docs/clients.md explains. They still count as failures.
const FAULTY: [&str; 5] = [
    "api@clgetkernelarginfo",
    "program@execute@amdgcn-f32-inline-immediates",
    "program@execute@atomic_int64_cmpxchg-local",
    "program@execute@constant-load",
    "test_wrapper.py::test_get_info[]",
];

#[derive(clap::Args)]
pub struct Options {
    /// Only these
    #[arg(value_parser = [&SUITES[..], &[SYCL]].concat())]
    suites: Vec<String>,
    /// Run them on PoCL too, and fail if a test passes only there
    #[arg(long)]
    pocl: bool,
    /// Run them on Oclgrind too, which takes hours
    #[arg(long)]
    oclgrind: bool,
}

/// Another platform to run the suites on.
struct Peer {
    name: &'static str,
    package: &'static str,
    /// A word for `env`.
    launcher: &'static str,
    /// Whether a test that passes there must pass on gridstep too.
    is_oracle: bool,
}

struct Suite {
    script: PathBuf,
    folder: PathBuf,
}

struct Outcome {
    /// By the test's name.
    verdicts: BTreeMap<String, String>,
    seconds: f64,
}

impl Options {
    fn includes(&self, suite: &str) -> bool {
        self.suites.is_empty() || self.suites.iter().any(|name| name == suite)
    }
}

impl Suite {
    /// Runs shell commands that can use what the script defines.
    fn command(&self, launcher: &[&str], commands: &str) -> Command {
        let mut command = Command::new("env");
        command.args(launcher).args([
            "bash",
            "-c",
            &format!("source \"$CLIENTS/common.sh\"; source \"$0\"; {commands}"),
        ]);
        command.arg(&self.script).env("CLIENTS", self.script.with_file_name("")).current_dir(&self.folder);
        command
    }

    fn prepared(name: &str) -> Result<Self> {
        let script = std::path::absolute(format!("crates/xtask/clients/{name}.sh"))?;
        let suite = Self { script, folder: built("clients")?.join(name) };
        std::fs::create_dir_all(&suite.folder)?;
        install(String::from_utf8(suite.command(&[], "echo $packages").output()?.stdout)?.trim())?;
        succeed(&mut suite.command(&[], "set -e; prepare >&2")).map(|()| suite)
    }

    fn run_on(&self, platform: &str, launcher: &[&str]) -> Result<Outcome> {
        let [results, log] = ["results", "log"].map(|ending| self.folder.join(format!("{platform}.{ending}")));
        File::create(&results)?;
        let log = File::create(log)?;
        let started = Instant::now();
        // The suites make mistakes on purpose and by accident, so the status says nothing.
        self.command(launcher, "run").env("RESULTS", &results).stdout(log.try_clone()?).stderr(log).status()?;
        let text = std::fs::read_to_string(&results)?;
        let verdicts = text.lines().filter_map(|line| line.split_once(' '));
        let verdicts = verdicts.map(|(verdict, name)| (name.trim().to_owned(), verdict.to_owned())).collect();
        Ok(Outcome { verdicts, seconds: started.elapsed().as_secs_f64() })
    }
}

impl Outcome {
    fn with(&self, wanted: &str) -> impl Iterator<Item = &String> {
        self.verdicts.iter().filter(move |(_, verdict)| *verdict == wanted).map(|(name, _)| name)
    }

    fn passes(&self, test: &str) -> bool {
        self.verdicts.get(test).is_some_and(|verdict| verdict == "pass")
    }

    fn summary(&self) -> String {
        let crashes = Some(self.with("crash").count()).filter(|&count| count != 0);
        let crashes = crashes.map(|count| format!(", {count} crashed or timed out")).unwrap_or_default();
        format!("{} of {} in {:.0} s{crashes}", self.with("pass").count(), self.verdicts.len(), self.seconds)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let gridstep = build_gridstep()?.to_string_lossy().into_owned();
    if options.includes(SYCL) {
        println!("{}\n", crate::sycl::run(&gridstep)?);
    }
    if options.suites == [SYCL] {
        return Ok(());
    }
    let peers: Vec<_> = options.pocl.then_some(POCL).into_iter().chain(options.oclgrind.then_some(OCLGRIND)).collect();
    peers.iter().try_for_each(|peer| install(peer.package))?;
    let names = SUITES.into_iter().filter(|name| options.includes(name));
    let suites = names.map(|name| Ok((name, Suite::prepared(name)?))).collect::<Result<Vec<_>>>()?;

    println!(
        "| Suite | gridstep |{} Findings |",
        peers.iter().map(|peer| format!(" {} |", peer.name)).collect::<String>()
    );
    println!("{}|", "|---".repeat(3 + peers.len()));
    let mut missed = Vec::new();
    for (name, suite) in suites {
        let ours = suite.run_on("gridstep", &[&gridstep, "run", "--json", "findings.jsonl", "--"])?;
        ensure!(!ours.verdicts.is_empty(), "{name} ran no test; see its log in {}", suite.folder.display());
        let mut cells = vec![ours.summary()];
        for peer in &peers {
            let theirs = suite.run_on(&peer.name.to_lowercase(), &[peer.launcher])?;
            let is_missed = |test: &&String| peer.is_oracle && !FAULTY.contains(&test.as_str()) && !ours.passes(test);
            missed.extend(theirs.with("pass").filter(is_missed).map(|test| format!("{name}: {test}")));
            cells.push(theirs.summary());
        }
        println!("| {name} | {} | {} |", cells.join(" | "), count_kinds(&suite.folder.join("findings.jsonl"))?);
    }
    ensure!(missed.is_empty(), "these pass on PoCL and not on gridstep:\n{}", missed.join("\n"));
    Ok(())
}

fn count_kinds(path: &Path) -> Result<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for line in std::fs::read_to_string(path)?.lines() {
        let finding: serde_json::Value = serde_json::from_str(line)?;
        *counts.entry(finding["kind"].as_str().unwrap_or_default().to_owned()).or_default() += 1;
    }
    Ok(counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", "))
}
