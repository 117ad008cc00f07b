//! Prints the IR of an OpenCL C file, of a `.spv` file, or of CUDA device code in a `.ll` file:
//! `cargo run --example show_ir -- FILE [--optimise]`.

use gridstep_frontend::{Clang, Options, SourceMap, Spirv, Unit, link};
use gridstep_ir::{passes, text, validate};
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name an OpenCL C file")?);
    let unit = if path.extension().is_some_and(|ending| ending == "ll") {
        Unit::from_cuda(std::fs::read_to_string(&path)?, Vec::new(), Default::default())
    } else if path.extension().is_some_and(|ending| ending == "spv") {
        Unit::from_spirv(Spirv::new(&std::fs::read(&path)?)?.into(), Default::default(), &Options::parse("")?)
    } else {
        let sources = SourceMap::search(&std::fs::read(&path)?, [path].into_iter(), &std::env::temp_dir());
        let (unit, log) = Unit::compile(&Clang::find(None)?, sources, &Options::parse("")?)?;
        eprint!("{log}");
        unit.ok_or("the build failed")?
    };
    let mut module = link(&[&unit])?;
    if std::env::args().any(|argument| argument == "--optimise") {
        passes::optimise(&mut module);
    }
    validate(&module)?;
    print!("{}", text::print(&module));
    Ok(())
}
