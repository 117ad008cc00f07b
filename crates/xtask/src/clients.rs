//! Outside suites, which come from packages at run time. Their logs and findings are left in `target/clients`.

use crate::{build_gridstep, built, install, succeed};
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Suite {
    Piglit,
    Pyopencl,
}

#[derive(clap::Args)]
pub struct Options {
    /// Only these
    suites: Vec<Suite>,
}

impl Suite {
    /// Its packages, and the shell commands that prepare it, run it and sum it up.
    fn recipe(self) -> [&'static str; 4] {
        match self {
            Self::Piglit => [
                "piglit",
                "true",
                "piglit run cl -c --timeout 60 -o -l dummy results",
                "piglit summary console -s results | grep -E ' (pass|fail|crash|skip|timeout|total):'",
            ],
            Self::Pyopencl => [
                "python3-venv ocl-icd-opencl-dev",
                "[ ! -d source ] || exit 0
                 python3 -m venv env
                 env/bin/pip install -q pyopencl pytest pytest-timeout pytest-xdist mako
                 env/bin/pip download -q --no-deps --no-binary pyopencl pyopencl
                 mkdir source
                 tar xf pyopencl-*.tar.gz -C source --strip-components=1",
                "cd source/test
                 PYOPENCL_TEST=0 PYOPENCL_NO_CACHE=1 ../../env/bin/python -m pytest -q -n auto --timeout 120",
                "grep -E '^FAILED|passed' log",
            ],
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let gridstep = build_gridstep()?;
    for suite in if options.suites.is_empty() { <Suite as clap::ValueEnum>::value_variants() } else { &options.suites }
    {
        let ([packages, prepare, tests, summary], folder) =
            (suite.recipe(), built("clients")?.join(format!("{suite:?}").to_lowercase()));
        install(packages)?;
        std::fs::create_dir_all(&folder)?;
        succeed(Command::new("sh").args(["-ec", prepare]).current_dir(&folder))?;
        println!("{suite:?}, in {}:", folder.display());
        let (mut command, log) = (Command::new(&gridstep), File::create(folder.join("log"))?);
        // The suites make mistakes on purpose and by accident, so the status says nothing.
        command
            .args(["run", "--json", "findings.jsonl", "--", "sh", "-c", tests])
            .current_dir(&folder)
            .stdout(log.try_clone()?)
            .stderr(log)
            .status()?;
        succeed(Command::new("sh").args(["-c", summary]).current_dir(&folder))?;
        println!("findings: {:?}", count_kinds(&folder.join("findings.jsonl"))?);
    }
    Ok(())
}

fn count_kinds(path: &Path) -> Result<BTreeMap<String, usize>> {
    let mut counts = BTreeMap::new();
    for line in std::fs::read_to_string(path)?.lines() {
        let finding: serde_json::Value = serde_json::from_str(line)?;
        *counts.entry(finding["kind"].as_str().unwrap_or_default().to_owned()).or_default() += 1;
    }
    Ok(counts)
}
