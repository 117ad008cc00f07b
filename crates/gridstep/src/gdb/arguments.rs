//! The little that we need to know of gdb's command line.

use gridstep_workbench::is_launch_file;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// gdb's options that take the next word.
const WITH_VALUE: &str = "annotate b c cd command core d D data-directory directory e early-init-command \
    early-init-eval-command eiex eix eval-command ex exec i iex init-command init-eval-command interpreter ix l p pid \
    s se symbols t tty x";
/// Linux reads no more of a script's first line.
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

/// Makes gdb run `gridstep launch` on the launch file at this index.
fn launch_in_place_of(words: &mut Vec<OsString>, index: usize) {
    let (file, own) = (words.remove(index), std::env::current_exe().unwrap_or("gridstep".into()));
    let launch = [own.into(), "launch".into(), file];
    if words[..index].last().is_some_and(|before| starts_programs_arguments(before)) {
        words.splice(index..index, launch);
    } else {
        words.push("--args".into());
        words.extend(launch);
    }
}

/// Whether the words after this one are the program and its own arguments.
pub fn starts_programs_arguments(word: &OsStr) -> bool {
    word == "--args" || word == "-args"
}

impl Arguments {
    pub fn read(mut words: Vec<OsString>) -> Self {
        let (mut program, mut process, mut speaks_mi, mut index) = (None, None, false, 0);
        while let Some(word) = words.get(index) {
            index += 1;
            if starts_programs_arguments(word) {
                program = Some(index).filter(|&index| index < words.len());
                break;
            }
            let word = word.to_string_lossy();
            let Some(option) = word.strip_prefix('-').map(|option| option.trim_start_matches('-')) else {
                match program {
                    None => program = Some(index - 1),
                    // `gdb PROGRAM PID` attaches, unless that is the name of a core file.
                    Some(_) => process = process.or(word.parse().ok().filter(|_| !Path::new(&*word).exists())),
                }
                continue;
            };
            let (name, mut value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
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
            launch_in_place_of(&mut words, index);
        }
        let script = program.and_then(|program| {
            let (script, interpreter) = as_script(&words[program])?;
            words[program] = interpreter;
            Some(script)
        });
        Self { words, script, process, speaks_mi }
    }
}
