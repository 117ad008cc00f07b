//! Puts a relay on each link over which a front end will speak MI.

use super::arguments::starts_programs_arguments;
use anyhow::Result;
use gridstep_dap::mi;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::process::Command;

fn relay() -> Result<Command> {
    let mut relay = Command::new(std::env::current_exe()?);
    relay.arg("relay");
    Ok(relay)
}

/// What it gives must be kept until gdb runs.
pub fn connect(gdb: &mut Command, words: &mut [OsString], speaks_mi: bool) -> Result<Vec<OwnedFd>> {
    if speaks_mi {
        mi::interpose(gdb, relay()?)?;
    }
    let mut terminals = Vec::new();
    for word in words.iter_mut().take_while(|word| !starts_programs_arguments(word)) {
        let text = word.to_string_lossy();
        if let ["new-ui", interpreter, terminal] = text.split_whitespace().collect::<Vec<_>>()[..]
            && interpreter.starts_with("mi")
        {
            let (name, terminal) = mi::interpose_on_terminal(terminal, relay()?)?;
            *word = format!("new-ui {interpreter} {name}").into();
            terminals.push(terminal);
        }
    }
    if speaks_mi || !terminals.is_empty() {
        gdb.env("GRIDSTEP_GDB_MI", "1");
    }
    Ok(terminals)
}
