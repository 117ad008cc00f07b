//! `gridstep compile`: what `clBuildProgram` would say of a file, for editors to show.

use anyhow::{Context, Result};
use gridstep_frontend::{Clang, Options, SourceMap, Unit};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// The options that the host gives to clBuildProgram, such as -D WIDTH=16
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "BUILD-OPTIONS")]
    options: Vec<String>,
}

pub fn run(Arguments { file, options }: &Arguments) -> Result<u8> {
    let source = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file).to_string_lossy();
    let options = shlex::try_join(options.iter().map(String::as_str).chain(["-I", &folder]))?;
    let sources = SourceMap::search(&source, [file.clone()].into_iter(), &gridstep_channel::folders::cache_folder());
    let (unit, log) = Unit::compile(&Clang::find(None)?, sources, &Options::parse(&options)?)?;
    let _ = write!(std::io::stderr(), "{log}");
    Ok(u8::from(unit.is_none()))
}
