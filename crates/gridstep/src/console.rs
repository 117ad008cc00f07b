//! Printing that survives a reader who has gone away, as `head` does.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

/// Prints a line on standard output, and gives the status of success.
pub fn say(text: &str) -> anyhow::Result<u8> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(0),
    }
}

/// Prints a line on standard error, under gridstep's name.
pub fn remark(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "gridstep: {text}");
}
