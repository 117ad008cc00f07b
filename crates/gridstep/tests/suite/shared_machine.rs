//! What other users could read or change.

use crate::api::host;
use crate::support::{GRIDSTEP, Run, Scratch};
use std::fs::{Permissions, create_dir, set_permissions};
use std::os::unix::fs::PermissionsExt;

fn faulty() -> Scratch {
    let (scratch, _) = host("", r#"launch(queue, "count", ints(1), 2, NULL); system("ls -ld $TMPDIR/*");"#);
    create_dir(scratch.path("tmp")).unwrap();
    scratch
}

fn with_home(scratch: &Scratch, home: &str, arguments: &[&str]) -> Run {
    let mut command = scratch.command("sh");
    command.args(["-c", "umask 0; exec \"$0\" \"$@\"", GRIDSTEP]).args(arguments);
    Run::of(command.env("GRIDSTEP_HOME", scratch.path(home)).env("TMPDIR", scratch.path("tmp")))
}

#[test]
fn all_that_is_stored_is_private_whatever_the_umask() {
    let scratch = faulty();
    scratch.write("a.cu", "int main() {}");
    with_home(&scratch, "home", &["run", "./host"]).assert_says("error[out-of-bounds]");
    with_home(&scratch, "home", &["gdb", "-batch", "-ex", "run", "./host"]);
    with_home(&scratch, "home", &["cc", "a.cu"]).assert_clean();
    let open = Run::of(scratch.command("find").args([
        "home",
        "-maxdepth",
        "2",
        "-not",
        "-path",
        "*toolkit*/*",
        "-not",
        "-type",
        "l",
        "-perm",
        "/077",
    ]));
    assert_eq!(open.assert_clean().stdout, "");
}

#[test]
fn nothing_is_loaded_from_a_home_that_others_can_write() {
    let scratch = faulty();
    let listing = with_home(&scratch, "shared/home", &["env"]).stdout;
    let driver = listing.lines().next().unwrap().split_once('=').unwrap().1;
    std::fs::write(driver, vec![0; std::fs::metadata(driver).unwrap().len() as usize]).unwrap();
    for folder in ["shared/home", "shared"] {
        set_permissions(scratch.path(folder), Permissions::from_mode(0o777)).unwrap();
        let run = with_home(&scratch, "shared/home", &["run", "./host"]);
        run.assert_says("error[out-of-bounds]").assert_says("warning: another user can write to");
        assert!(run.stdout.starts_with("drwx------"), "{}", run.stdout);
        scratch.write("a.cu", "int main() {}");
        assert_eq!(
            with_home(&scratch, "shared/home", &["cc", "a.cu"]).assert_says("set GRIDSTEP_HOME").status,
            Some(2)
        );
        set_permissions(scratch.path(folder), Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn a_home_that_cannot_be_written_is_done_without() {
    let scratch = faulty();
    with_home(&scratch, "host.c/home", &["run", "./host"])
        .assert_says("cannot be written")
        .assert_says("error[out-of-bounds]");
    set_permissions(scratch.path("tmp"), Permissions::from_mode(0o777)).unwrap();
    let run = with_home(&scratch, "host.c/home", &["run", "./host"]);
    assert_eq!(run.assert_says("there is no place for the driver").status, Some(2));
}
