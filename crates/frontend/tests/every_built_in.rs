//! Calls each function that clang's own header declares for our extensions, at every type.

use gridstep_frontend::{Clang, Options, SourceMap, Unit, extensions, features, link};
use gridstep_ir::Op;
use std::collections::BTreeSet;
use std::process::Command;

fn declarations(clang: &Clang) -> String {
    let enabled: Vec<&str> = extensions(&[]).chain(features(&[])).collect();
    let output = Command::new(&clang.path)
        .args(
            "-x cl -cl-std=CL3.0 --target=spir64 -U__SPIR__ -cl-no-stdinc -include opencl-c.h -E -P /dev/null"
                .split(' '),
        )
        .args(["-Xclang", &format!("-cl-ext=-all,+{}", enabled.join(",+"))])
        .args(enabled.iter().map(|name| format!("-D{name}=1")))
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// A function with the same parameters, which passes them on.
fn caller(index: usize, declaration: &str) -> Option<String> {
    let (head, params) = declaration.strip_suffix(')')?.rsplit_once('(')?;
    let name = head.rsplit([' ', ')', '\n']).next().filter(|_| head.contains("overloadable"))?;
    let is_type = |word: &str| {
        let plain = ["char", "short", "int", "long", "half", "float", "double", "void"];
        plain.iter().any(|ty| word.trim_start_matches('u').trim_end_matches(char::is_numeric) == *ty)
            || word.ends_with("_t")
            || ["memory_order", "memory_scope", "cl_mem_fence_flags"].contains(&word)
    };
    let named = |(index, param): (usize, &str)| {
        let param = param.trim();
        let last = param.rsplit([' ', '*']).next().unwrap_or_default();
        format!("{} p{index}", if is_type(last) { param } else { &param[..param.len() - last.len()] })
    };
    let params: Vec<String> =
        params.split(',').filter(|param| !["", "void"].contains(param)).enumerate().map(named).collect();
    let args: Vec<String> = (0..params.len()).map(|index| format!("p{index}")).collect();
    Some(format!("void f{index}({}) {{ {name}({}); }}\n", params.join(", "), args.join(", ")))
}

#[test]
fn none_is_unsupported() {
    let (clang, folder) = (Clang::find(None).unwrap(), tempfile::tempdir().unwrap());
    let callers: Vec<String> =
        declarations(&clang).split(';').enumerate().filter_map(|(index, text)| caller(index, text.trim())).collect();
    assert!(callers.len() > 10_000, "{}", callers.len());
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{}", callers.concat());
    let sources = SourceMap::search(source.as_bytes(), std::iter::empty(), folder.path());
    let (unit, log) = Unit::compile(&clang, sources, &Options::parse("-cl-std=CL3.0 -w").unwrap()).unwrap();
    let module = link(&[&unit.expect(&log)]).unwrap();
    let ops = module.functions.values().flat_map(|function| function.insts()).map(|inst| &inst.op);
    let missing: BTreeSet<_> =
        ops.filter_map(|op| if let Op::Unsupported(name) = op { Some(name) } else { None }).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
