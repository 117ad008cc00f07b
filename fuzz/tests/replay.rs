//! Runs each target on its seeds, which it must accept, and on the inputs that once were faults.

use std::path::Path;
use std::process::Command;

const IS_CHILD: &str = "GRIDSTEP_REPLAYING";
/// How libFuzzer names what it finds, and how we rename that.
const FAULTS: [&str; 5] = ["crash-", "timeout-", "oom-", "slow-unit-", "fault-"];

/// In a process of its own, where a panic on any thread is fatal, even one that the driver would catch.
fn replay(name: &str, target: fn(&[u8]) -> bool) {
    if std::env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new("timeout");
        child.arg("300").arg(std::env::current_exe().unwrap()).args([name, "--exact", "--nocapture"]);
        let output = child.env(IS_CHILD, "1").env("GRIDSTEP_HOME", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        let last_input = log.rsplit_once("replaying ").expect(&log).1;
        return assert!(output.status.success(), "{} with {last_input}", output.status);
    }
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort()
    }));
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name).read_dir().unwrap() {
        let entry = entry.unwrap();
        eprintln!("replaying {}", entry.path().display());
        let is_accepted = target(&std::fs::read(entry.path()).unwrap());
        let is_seed = !FAULTS.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start));
        assert!(is_accepted || !is_seed, "a seed was refused");
    }
}

macro_rules! replay {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            replay(stringify!($name), gridstep_fuzz::$name);
        }
    )*};
}

replay!(api build_options ir_text llvm_text mi printf program_binary ptx sim spirv);
