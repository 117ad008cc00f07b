//! The manual says what happens.
//!
//! A page's `console` blocks run in order, in a copy of the examples. The lines under a command must be among those that
//! it prints, in that order, with `…` for what varies. A block such as `python test.py` is first saved as that file.

use crate::python::with_python_package;
use crate::support::{Run, Scratch, fixture, read};
use std::path::{Path, PathBuf};
use wildmatch::WildMatchPattern;

fn pages() -> Vec<PathBuf> {
    let root = fixture("../../..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    pages.filter(|path| path.extension().unwrap() == "md").collect()
}

/// The heading and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn replay(scratch: &Scratch, transcript: &str) {
    for step in format!("\n{transcript}").split("\n$ ").skip(1) {
        let (command, mut expected) = (step.lines().next().unwrap(), step.lines().skip(1).peekable());
        let run = Run::of(with_python_package(scratch, "bash").args(["-c", &format!("exec 2>&1; {command}")]));
        assert!(expected.peek().is_some() || run.status == Some(0), "{command} failed:\n{}", run.stdout);
        let mut printed = run.stdout.lines();
        for line in expected {
            let pattern = WildMatchPattern::<'…', '\0'>::new(line);
            assert!(printed.any(|line| pattern.matches(line)), "{command} did not print {line:?}:\n{}", run.stdout);
        }
    }
}

#[test]
fn the_commands_print_what_is_shown() {
    let mut replayed = 0;
    for page in pages().iter().map(read).filter(|page| page.contains("```console")) {
        let scratch = Scratch::with(&[("pytest.ini", "")]);
        Run::of(scratch.command("cp").arg("-rT").arg(fixture("../../../examples")).arg(".")).assert_clean();
        for (heading, text) in blocks(&page) {
            if heading == "console" {
                replay(&scratch, text);
                replayed += 1;
            } else if let Some((_, file)) = heading.split_once(' ') {
                scratch.write(file, text);
            }
        }
    }
    assert!(replayed > 5);
}

#[test]
fn every_option_that_is_shown_exists() {
    let scratch = Scratch::new();
    let help = |command| (command, scratch.gridstep(&[command, "--help"]).assert_clean().stdout.clone());
    let helps = ["run", "launch", "record", "trace", "profile", "ui"].map(help);
    for page in pages() {
        for shown in read(&page).split(['\n', '`']).filter_map(|text| Some(text.split_once("gridstep ")?.1)) {
            let mut words = shown.split(' ').take_while(|word| *word != "--");
            let command = words.next().unwrap_or_default();
            let Some((_, help)) = helps.iter().find(|(name, _)| *name == command) else { continue };
            for option in words.filter(|word| word.starts_with("--")).flat_map(|word| word.split('=').next()) {
                assert!(help.contains(option), "{}: `{command}` has no {option}", page.display());
            }
        }
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let as_anchor = |heading: &str| {
        heading.to_lowercase().replace(' ', "-").replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    read(page)
        .lines()
        .filter_map(|line| line.strip_prefix('#')?.split_once(' '))
        .any(|(_, text)| as_anchor(text) == anchor)
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = read(&page);
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).flat_map(|rest| rest.split(')').next()).filter(|link| !link.contains(':'))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(
                target.exists() && (anchor.is_empty() || has_heading(&target, anchor)),
                "{}: {link}",
                page.display()
            );
        }
    }
}
