//! The Python package, under real pytest and a real notebook kernel.

use crate::support::{GRIDSTEP, Run, Scratch, fixture};
use std::path::Path;
use std::process::Command;

const SET_UP: &str = r#"
import pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }").build()
def fill(items):
    program.fill(queue, (items,), None, cl.Buffer(context, 0, 16))
"#;
const TESTS: &str = r#"
import pytest, subprocess, sys
from conftest import fill
def test_good(): fill(4)
def test_bad(): fill(5)
def test_good_again(): fill(4)
def test_same_bug(): fill(6)
def test_child(): subprocess.run([sys.executable, "-c", "import conftest; conftest.fill(9)"], check=True)
@pytest.mark.xfail(strict=True)
def test_known(): fill(7)
"#;

/// A command that finds gridstep and its Python package, as after installing the wheel.
pub fn with_python_package(scratch: &Scratch, program: &str) -> Command {
    let (own, others) = (Path::new(GRIDSTEP).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = scratch.command(program);
    command.env("PATH", format!("{own}:/usr/bin:/bin:{others}")).env("HOME", scratch.path(""));
    command.env("PYTHONPATH", fixture("../../../python")).env("PYTEST_PLUGINS", "gridstep.pytest_plugin");
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

fn python(scratch: &Scratch, arguments: &[&str]) -> Run {
    Run::of(with_python_package(scratch, "python3").args(arguments))
}

fn pytest(tests: &str, options: &[&str]) -> Run {
    let scratch = Scratch::with(&[("conftest.py", SET_UP), ("test_fill.py", tests), ("pytest.ini", "")]);
    python(&scratch, &[&["-m", "pytest", "-rf", "--gridstep"], options].concat())
}

#[test]
fn pytest_fails_the_tests_whose_kernels_are_faulty() {
    for options in [&[][..], &["-n", "2"]] {
        let run = pytest(TESTS, options);
        let mut failed: Vec<_> = run
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("FAILED test_fill.py::")?.split(' ').next())
            .collect();
        failed.sort_unstable();
        assert_eq!(failed, ["test_bad", "test_child", "test_same_bug"], "{}{}", run.stdout, run.stderr);
        for text in
            ["error[out-of-bounds]: write of 4 bytes", "conftest.py:5", "2 passed, 1 xfailed", "gridstep: checked"]
        {
            assert!(run.stdout.contains(text), "{text} is not in:\n{}", run.stdout);
        }
    }
}

#[test]
fn pytest_takes_options_and_loses_no_finding() {
    pytest(TESTS, &["--gridstep-options=--disable out-of-bounds", "-k", "not known"]).assert_clean();
    assert_eq!(
        pytest(TESTS, &["--gridstep-options=--disable=oops"]).assert_says("unknown kind `oops`").status,
        Some(4)
    );
    let stray = pytest("import conftest\nconftest.fill(5)\ndef test_nothing(): pass", &[]);
    assert!(
        stray.status == Some(1) && stray.stdout.contains("outside any test:\nerror[out-of-bounds]"),
        "{}",
        stray.stdout
    );
    pytest("import conftest, os\ndef test_crash(): conftest.fill(5); conftest.queue.finish(); os.abort()", &[])
        .assert_says("error[out-of-bounds]");
}

/// What each cell shows.
fn notebook(cells: &[&str]) -> Vec<String> {
    let client = r#"
import json, sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(startup_timeout=100)
def show(cell):
    shown = []
    client.execute_interactive(cell, output_hook=lambda message: shown.append(message["content"].get("text", message["content"].get("evalue", ""))))
    return "".join(shown)
print(json.dumps([show(cell) for cell in sys.argv[1:]]))
manager.shutdown_kernel()
"#;
    serde_json::from_str(&python(&Scratch::new(), &[&["-c", client], cells].concat()).assert_clean().stdout).unwrap()
}

#[test]
fn a_notebook_shows_findings_in_their_cell() {
    let shown = notebook(&["%load_ext gridstep", SET_UP, "fill(5)", "fill(4)", "%reload_ext gridstep", "fill(5)"]);
    let counts: Vec<_> = shown.iter().map(|text| text.matches("error[out-of-bounds]").count()).collect();
    assert_eq!(counts, [0, 0, 1, 0, 0, 1], "{shown:#?}");
    assert!(shown[2].contains("x[get_global_id(0)] = 1") && shown[3].is_empty(), "{shown:#?}");
}

#[test]
fn a_notebook_that_loads_it_too_late_is_told() {
    let shown = notebook(&["import pyopencl; pyopencl.get_platforms()", "%load_ext gridstep"]);
    assert!(shown[1].contains("OpenCL is already in use; restart Python"), "{shown:#?}");
}
