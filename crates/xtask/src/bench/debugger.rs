//! The debugger's benchmark. docs/performance.md gives its method and its figures.

use super::editor;
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;

const REPEATS: usize = 3;

/// The seconds that the fastest of several runs took, with its output.
fn time(words: &[&str]) -> Result<(f64, String)> {
    let once = |_| {
        let started = Instant::now();
        let output = Command::new(words[0]).args(&words[1..]).current_dir("bench").output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "{words:?} failed:\n{text}");
        Ok((started.elapsed().as_secs_f64(), text))
    };
    let runs = (0..REPEATS).map(once).collect::<Result<Vec<_>>>()?;
    runs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("there was no run")
}

/// `host` launches the kernel of `bench/debugged.cl`.
pub fn run(gridstep: &str, host: &str) -> Result<()> {
    let gdb = |commands: &[&str]| {
        let commands = commands.iter().flat_map(|command| ["-ex", command]);
        time(&[gridstep, "gdb", "-nx", "-batch"].into_iter().chain(commands).chain([host]).collect::<Vec<_>>())
    };
    let (plain, start) = (time(&[gridstep, "run", host])?.0, gdb(&["break main", "run"])?.0);
    let stop = "break debugged.cl:12 if get_global_id(0) == 1048575";
    let (reached, output) = gdb(&[stop, "run"])?;
    ensure!(output.contains("[Work-item 1048575 "), "the breakpoint was not reached:\n{output}");
    let output = gdb(&[stop, "run", "delete", "source time_steps.py"])?.1;
    let slowest = |command: &str| {
        let figure = output.lines().find_map(|line| line.strip_prefix(command)?.strip_prefix('=')?.parse::<f64>().ok());
        figure.with_context(|| format!("a figure is missing:\n{output}"))
    };

    println!("\n| Under the debugger | Time (ms) | Times `gridstep run` |\n|---|--:|--:|");
    println!("| `gridstep run` | {:.0} | 1 |\n| gdb's start | {:.0} | |", 1000.0 * plain, 1000.0 * start);
    let further = reached - start;
    println!("| From there to the last work-item | {:.0} | {:.1} |", 1000.0 * further, further / plain);
    for command in ["step", "reverse-step"] {
        println!("| The slowest `{command}` | {:.0} | |", 1000.0 * slowest(command)?);
    }
    let editor = editor::measure(gridstep, host)?;
    for (name, seconds) in [
        ("In an editor: the stack and variables of that stop", editor.stop),
        ("The slowest step over, with them", editor.step),
        ("The slowest step back, with them", editor.step_back),
    ] {
        println!("| {name} | {:.0} | {:.2} |", 1000.0 * seconds, seconds / plain);
    }
    Ok(())
}
