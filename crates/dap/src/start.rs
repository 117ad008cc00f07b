//! Turns `launch` and `attach` into a command that starts gdb.

use crate::requests::Launch;
use anyhow::{Context, Result, bail, ensure};
use rustix::fs::Access;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Holds the shell script that becomes the program. gdb passes it on unread, so the user's text stays text.
const SCRIPT_VARIABLE: &str = "GRIDSTEP_DAP_START";
/// The starts of the variables that `gridstep gdb` reads, or adjusts so that the program finds the virtual GPU.
const FOR_LAUNCHER: [&str; 4] = ["GRIDSTEP_", "OCL_ICD_", "LD_LIBRARY_PATH", "ONEAPI_DEVICE_SELECTOR"];
/// gdb starts the program with the shell, and decodes paths by the locale. The program gets the user's own.
const FOR_GDB: [(&str, &str); 2] = [("SHELL", "/bin/sh"), ("LC_ALL", "C.UTF-8")];

/// `gridstep gdb`, with no prompt but the script's loop over our requests.
fn gdb() -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    let wrapper = format!("set exec-wrapper /bin/sh -c \"${SCRIPT_VARIABLE}\"");
    command.args(["gdb", "-batch", "-ex", &wrapper, "-ex", "python __import__('gridstep_gdb.editor').editor.serve()"]);
    command.envs(FOR_GDB);
    Ok(command)
}

pub fn attach(pid: i32) -> Result<Command> {
    ensure!(Path::new(&format!("/proc/{pid}")).exists(), "There is no process {pid}. Give the `pid` of one that runs.");
    let mut command = gdb()?;
    command.args(["-p", &pid.to_string()]);
    Ok(command)
}

fn is_launch_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml" || ending == "sim")
}

/// A bare name is looked for in the working folder, and then on the program's PATH.
fn find_program(launch: &Launch, folder: &Path) -> Result<PathBuf> {
    let name = &launch.program;
    ensure!(!name.as_os_str().is_empty(), "The launch configuration has no `program`. Set it to your executable.");
    let search = launch.env.get("PATH").map_or_else(|| std::env::var("PATH").ok(), Clone::clone);
    let nearby = Some(folder.join(name)).filter(|path| path.exists());
    let Some(path) = nearby.or_else(|| which::which_in(name, search, folder).ok()) else {
        let path = folder.join(name);
        bail!(
            "The program {} does not exist. Build it, or correct `program` in the launch configuration.",
            path.display()
        );
    };
    ensure!(
        path.is_file() && (is_launch_file(&path) || rustix::fs::access(&path, Access::EXEC_OK).is_ok()),
        "{} is not an executable file. Set `program` to the host program that you built, or `chmod +x` a script.",
        path.display()
    );
    Ok(path.components().collect())
}

fn quote(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text).context("The launch configuration has a zero byte in it. Remove that")?.into_owned())
}

/// Gives the launcher the variables that are meant for it, and returns the lines of shell that set the others.
fn set_environment(launch: &Launch, launcher: &mut Command) -> Result<String> {
    let mut script = format!("unset {SCRIPT_VARIABLE}\n");
    let restored: BTreeMap<_, _> = FOR_GDB.map(|(name, _)| (name.to_owned(), std::env::var(name).ok())).into();
    for (name, value) in restored.iter().chain(&launch.env) {
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        ensure!(is_name, "`{name}` in `env` is not a variable's name. Use letters, digits and underscores.");
        match (value, FOR_LAUNCHER.iter().any(|start| name.starts_with(start))) {
            (Some(value), true) => _ = launcher.env(name, value),
            (None, true) => _ = launcher.env_remove(name),
            (Some(value), false) => script += &format!("export {name}={}\n", quote(value)?),
            (None, false) => script += &format!("unset {name}\n"),
        }
    }
    Ok(script)
}

/// Takes the files that the program is to write to.
pub fn launch(launch: &Launch, stdout: &str, stderr: &str) -> Result<Command> {
    let folder = std::path::absolute(Path::new(".").join(launch.cwd.clone().unwrap_or_default()))?;
    ensure!(
        folder.is_dir(),
        "The folder {} does not exist. Correct `cwd` in the launch configuration.",
        folder.display()
    );
    let (program, arguments) = match find_program(launch, &folder)? {
        file if is_launch_file(&file) => {
            (std::env::current_exe()?, vec!["launch".into(), file.to_string_lossy().into()])
        }
        program => (program, launch.args.clone()),
    };
    let input = folder.join(launch.stdin.as_deref().unwrap_or("/dev/null".as_ref()));
    ensure!(
        input.exists(),
        "The file {} does not exist. Correct `stdin` in the launch configuration.",
        input.display()
    );

    let mut command = gdb()?;
    let mut script = set_environment(launch, &mut command)?;
    script += &format!("exec {}", quote(&program.to_string_lossy())?);
    for argument in &arguments {
        script += &format!(" {}", quote(argument)?);
    }
    script += &format!(" <{} >{stdout} 2>{stderr}", quote(&input.to_string_lossy())?);
    command.arg(program).current_dir(folder).env(SCRIPT_VARIABLE, script);
    Ok(command)
}
