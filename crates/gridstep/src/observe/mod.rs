//! `gridstep trace` and `gridstep profile`: a run that also tells what the program did.

mod profile;
mod timeline;
mod trace;

pub use profile::ProfileOptions;
pub use trace::TraceOptions;

use anyhow::{Context, Result};
use gridstep_channel::{Message, Settings};
use gridstep_report::observations::SourceLine;
use gridstep_report::{printable, short_path};
use std::fs::File;
use std::io::Write;
use std::path::Path;

pub trait Observer: Send {
    fn configure(&mut self, settings: &mut Settings);
    /// Takes the sender's process id.
    fn receive(&mut self, process: u32, message: Message);
    fn finish(self: Box<Self>) -> Result<()>;
}

fn create(path: Option<&Path>) -> Result<Option<File>> {
    let create = |path: &Path| {
        File::create(path).with_context(|| {
            format!("cannot write to {}; name a file in a folder that exists and is writable", path.display())
        })
    };
    path.map(create).transpose()
}

fn place_of(at: &SourceLine) -> String {
    format!("{}:{}", short_path(&at.file), at.line)
}

/// Where the text goes: a file, or else standard error.
struct Listing {
    file: Option<File>,
    outcome: std::io::Result<()>,
}

impl Listing {
    fn open(path: Option<&Path>) -> Result<Self> {
        Ok(Self { file: create(path)?, outcome: Ok(()) })
    }

    fn line(&mut self, text: &str) {
        let text = printable(&text.trim_end().replace('\t', " ")) + "\n";
        match &mut self.file {
            Some(file) if self.outcome.is_ok() => self.outcome = file.write_all(text.as_bytes()),
            Some(_) => {}
            None => _ = std::io::stderr().write_all(text.as_bytes()),
        }
    }

    fn close(self) -> Result<()> {
        self.outcome.context("cannot write the file named by --output")
    }
}
