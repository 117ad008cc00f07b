//! The debugger's benchmark. docs/performance.md gives its method and its figures.

use super::{editor, time_whole};
use anyhow::{Context, Result};

/// `host` launches the kernel of `bench/debugged.cl`.
pub fn run(gridstep: &str, host: &str) -> Result<()> {
    let gdb = |commands: &[&str], wanted| {
        let commands = commands.iter().flat_map(|command| ["-ex", command]);
        let words: Vec<_> = [gridstep, "gdb", "-nx", "-batch"].into_iter().chain(commands).chain([host]).collect();
        time_whole(&words, wanted)
    };
    let (plain, _) = time_whole(&[gridstep, "run", host], "gridstep: checked")?;
    let (start, _) = gdb(&["break main", "run"], "main")?;
    let (stop, arrival) = ("break debugged.cl:12 if get_global_id(0) == 1048575", "[Work-item 1048575 ");
    let (reached, _) = gdb(&[stop, "run"], arrival)?;
    let (_, output) = gdb(&[stop, "run", "delete", "source time_steps.py"], arrival)?;
    let slowest = |command: &str| {
        let figure = output.lines().find_map(|line| line.strip_prefix(command)?.strip_prefix('=')?.parse::<f64>().ok());
        figure.with_context(|| format!("a figure is missing:\n{output}"))
    };

    println!("| Under the debugger | Time (ms) | Times `gridstep run` |\n|---|--:|--:|");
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
