//! The little that we need to know of gdb's command line.

use gridstep_workbench::is_launch_file;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// gdb's options that take the next word.
const WITH_VALUE: &str = "annotate b c cd command core d D data-directory directory e early-init-command \
    early-init-eval-command eiex eix eval-command ex exec i iex init-command init-eval-command interpreter ix l p pid \
    s se symbols t tty x";
/// The kernel reads no more of a script's first line.
const LONGEST_FIRST_LINE: u64 = 256;

pub struct Arguments {
    /// With a script replaced by its interpreter, since gdb takes only executables.
    pub words: Vec<OsString>,
    pub script: Option<PathBuf>,
    /// The one to attach to.
    pub process: Option<i32>,
    /// Whether a front end has asked for the machine interface.
    pub speaks_mi: bool,
}

/// The script and its interpreter, if the program is one.
fn as_script(program: &OsStr) -> Option<(PathBuf, OsString)> {
    let path =
        std::path::absolute(program).ok().filter(|path| path.is_file()).or_else(|| which::which(program).ok())?;
    let mut line = Vec::new();
    BufReader::new(std::fs::File::open(&path).ok()?.take(LONGEST_FIRST_LINE)).read_until(b'\n', &mut line).ok()?;
    let interpreter = line.strip_prefix(b"#!")?.split(u8::is_ascii_whitespace).find(|word| !word.is_empty())?;
    Some((path, OsStr::from_bytes(interpreter).to_owned()))
}

impl Arguments {
    pub fn read(mut words: Vec<OsString>) -> Self {
        let (mut program, mut process, mut speaks_mi, mut index) = (None, None, false, 0);
        while let Some(word) = words.get(index).map(|word| word.to_string_lossy()) {
            index += 1;
            let Some(option) = word.strip_prefix('-').map(|option| option.trim_start_matches('-')) else {
                program = program.or(Some(index - 1));
                continue;
            };
            let (name, mut value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            if name == "args" {
                program = Some(index).filter(|&index| index < words.len());
                break;
            }
            if value.is_none() && WITH_VALUE.split_whitespace().any(|known| known == name) {
                value = words.get(index).and_then(|value| value.to_str());
                index += 1;
            }
            if ["p", "pid"].contains(&name) {
                process = value.and_then(|value| value.parse().ok());
            } else if ["i", "interpreter"].contains(&name) {
                speaks_mi = value.is_some_and(|value| value.starts_with("mi"));
            }
        }
        if let Some(index) = program.take_if(|index| is_launch_file(words[*index].as_ref())) {
            let (file, own) = (words.remove(index), std::env::current_exe().unwrap_or("gridstep".into()));
            match index.checked_sub(1).filter(|&before| words[before] == "--args" || words[before] == "-args") {
                Some(_) => drop(words.splice(index..index, [own.into(), "launch".into(), file])),
                None => words.extend(["--args".into(), own.into(), "launch".into(), file]),
            }
        }
        let script = program.and_then(|program| {
            let (script, interpreter) = as_script(&words[program])?;
            words[program] = interpreter;
            Some(script)
        });
        Self { words, script, process, speaks_mi }
    }
}
