//! How long the workbench's page takes to chart a large buffer.

use crate::{install, succeed};
use anyhow::{Context, Result, ensure};
use std::process::{Command, Stdio};

pub fn run(gridstep: &str) -> Result<()> {
    install("chromium")?;
    succeed(Command::new("bash").args(["-ec", "source scripts/packages.sh; install_node_modules crates/ui/web"]))?;
    let mut node = Command::new("node");
    let output =
        node.arg("crates/ui/web/test/time_chart.mjs").env("GRIDSTEP", gridstep).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the page could not be timed");
    let text = String::from_utf8(output.stdout)?;
    let (run, chart) = text.trim().split_once(' ').context("a figure is missing")?;
    let (run, chart): (f64, f64) = (run.parse()?, chart.parse()?);
    println!(
        "A buffer of 16 million floats charts in {:.0} ms, {:.2} times the run that fills it.",
        1000.0 * chart,
        chart / run
    );
    Ok(())
}
