//! Corrects the front end's commands.

use super::{ABOUT_COMMAND, ToGdb};
use std::sync::mpsc::Receiver;

/// They may follow the name of any command, each with a value, and must come before its own options.
const CONTEXT: [&str; 4] = ["--thread", "--frame", "--thread-group", "--language"];

/// A string in quotes is one word, and stays as it is written.
fn words(text: &str) -> Vec<&str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_gap = |letter: char| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = is_quoted && letter == '\\' && !is_escaped;
        letter.is_ascii_whitespace() && !is_quoted
    };
    text.split(is_gap).filter(|word| !word.is_empty()).collect()
}

fn correct(line: &str, to_gdb: &ToGdb, answers: &Receiver<String>) -> Option<String> {
    let (token, command) = line.split_at(line.find(|letter: char| !letter.is_ascii_digit())?);
    let all = words(command);
    let (&name, rest) = all.split_first()?;
    let (context, own) = rest.split_at(2 * rest.chunks_exact(2).take_while(|pair| CONTEXT.contains(&pair[0])).count());
    let context = context.join(" ");
    // The script's verdict is a field, which is left out if there is nothing to correct.
    let ask = |question: &str| {
        to_gdb.send(format!("{ABOUT_COMMAND}{question} {context} {}\n", own.last()?).as_bytes()).ok()?;
        Some(answers.recv().ok()?.strip_prefix("^done,verdict=")?.trim_end().to_owned())
    };
    let (name, own) = match (name, own) {
        // A kernel's source is unknown to gdb until it is built.
        ("-break-insert" | "-dprintf-insert", _) => (name, format!("-f {}", own.join(" "))),
        ("-data-evaluate-expression" | "-var-create" | "-var-assign", [options @ .., last]) if last.contains("&&") => {
            (name, format!("{} {}", options.join(" "), ask("-gridstep-corrected")?))
        }
        ("-break-watch", _) => ask("-gridstep-in-kernel").map(|_| ("-gridstep-watch", own.join(" ")))?,
        ("-exec-step" | "-exec-next" | "-exec-finish" | "-exec-continue", ["--reverse", count @ ..]) => {
            ("-interpreter-exec", format!("console \"reverse-{} {}\"", name.strip_prefix("-exec-")?, count.join(" ")))
        }
        _ => return None,
    };
    Some(format!("{token}{name} {context} {own}\n"))
}

pub(super) fn corrected(line: Vec<u8>, to_gdb: &ToGdb, answers: &Receiver<String>) -> Vec<u8> {
    str::from_utf8(&line).ok().and_then(|text| correct(text, to_gdb, answers)).map_or(line, String::into_bytes)
}
