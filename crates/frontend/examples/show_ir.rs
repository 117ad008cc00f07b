//! Prints the IR of an OpenCL C file: `cargo run --example show_ir -- FILE [--optimise]`.

use gridstep_frontend::{Clang, Options, SourceMap, Unit, link};
use gridstep_ir::{passes, text, validate};
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name an OpenCL C file")?);
    let sources = SourceMap::search(&std::fs::read(&path)?, [path].into_iter(), &std::env::temp_dir());
    let (unit, log) = Unit::compile(&Clang::find(None)?, sources, &Options::parse("")?)?;
    eprint!("{log}");
    let mut module = link(&[&unit.ok_or("the build failed")?])?;
    if std::env::args().any(|argument| argument == "--optimise") {
        passes::optimise(&mut module);
    }
    validate(&module)?;
    print!("{}", text::print(&module));
    Ok(())
}
