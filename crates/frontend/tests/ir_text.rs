//! Real modules stay valid through the passes, and survive being printed and parsed.

use gridstep_frontend::{Clang, Options, SourceMap, Unit, link};
use gridstep_ir::{Module, passes, text, validate};
use std::path::Path;

fn assert_round_trip(module: &Module) {
    validate(module).unwrap();
    let printed = text::print(module);
    let parsed = text::parse(&printed).unwrap();
    validate(&parsed).unwrap();
    let reprinted = text::print(&parsed);
    assert_eq!(text::print(&text::parse(&reprinted).unwrap()), reprinted);
    assert_eq!(reprinted.lines().count(), printed.lines().count());
    let operations = |module: &Module| -> Vec<_> {
        module
            .functions
            .values()
            .flat_map(|function| function.insts().map(|inst| (inst.op.clone(), inst.loc)))
            .collect()
    };
    assert_eq!(operations(&parsed), operations(module));
}

#[test]
fn every_test_kernel_round_trips() {
    let (clang, folder) =
        (Clang::find(None).unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../gridstep/tests/kernels"));
    let files: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "cl")
        .collect();
    assert!(files.len() > 5);
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let options = text.lines().find_map(|line| line.strip_prefix("// options: ")).unwrap_or_default();
        let sources = SourceMap::search(text.as_bytes(), [path].into_iter(), env!("CARGO_TARGET_TMPDIR").as_ref());
        let (unit, log) = Unit::compile(&clang, sources, &Options::parse(options).unwrap()).unwrap();
        let mut module = link(&[&unit.expect(&log)]).unwrap();
        assert_round_trip(&module);
        passes::optimise(&mut module);
        assert_round_trip(&module);
    }
}
