//! The formats that hold code. What is accepted must be valid, and stay so through the passes.

use gridstep_engine::Program;
use gridstep_frontend::{Hazards, Options, Specializations, Spirv, Unit, link};
use gridstep_ir::{Function, Module, Op, passes, text, validate};
use gridstep_runtime::Binary;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

const ALL_HAZARDS: Hazards = Hazards { overflow: true, nan: true };

fn optimise(mut module: Module) -> Module {
    validate(&module).expect("an accepted module is valid");
    passes::optimise(&mut module);
    validate(&module).expect("the passes keep a module valid");
    module
}

/// Has the engine prepare each kernel, as for a launch. Large variables would rightly take much memory.
fn load(module: Module) {
    if module.globals.values().all(|global| global.size <= 1 << 20) {
        Program::new(module, false).unwrap().kernels().for_each(|kernel| _ = kernel.private_memory());
    }
}

fn build(units: &[Unit]) -> bool {
    link(&Vec::from_iter(units)).map(optimise).map(load).is_ok()
}

fn unit_of_spirv(spirv: Arc<Spirv>, specializations: Specializations) -> Unit {
    let mut options = Options::parse("").unwrap();
    options.hazards = ALL_HAZARDS;
    Unit::from_spirv(spirv, specializations, &options)
}

/// A form feed separates units that are linked.
pub fn llvm_text(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    build(&Vec::from_iter(text.split('\x0c').map(|llvm| Unit::from_cuda(llvm.into(), Vec::new(), ALL_HAZARDS))))
}

pub fn ir_text(input: &[u8]) -> bool {
    let parsed = text::parse(&String::from_utf8_lossy(input)).ok();
    let Some(module) = parsed.filter(|module| validate(module).is_ok()) else { return false };
    let reread = text::parse(&text::print(&module)).expect("what is printed can be read");
    validate(&reread).expect("printing keeps a module valid");
    optimise(module);
    true
}

pub fn spirv(input: &[u8]) -> bool {
    Spirv::new(input).is_ok_and(|spirv| build(&[unit_of_spirv(spirv.into(), Specializations::new())]))
}

/// The text of an `asm` statement. `$0` to `$3` are its results, and `$4` to `$9` its operands, of various types.
pub fn ptx(input: &[u8]) -> bool {
    let escaped: String = input.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let llvm = include_str!("../fixtures/assembly.ll").replace("TEXT", &escaped);
    let module = link(&[&Unit::from_cuda(llvm, Vec::new(), ALL_HAZARDS)]).expect("no PTX keeps a program from loading");
    let is_supported =
        !module.functions.values().flat_map(Function::insts).any(|inst| matches!(inst.op, Op::Unsupported(_)));
    load(optimise(module));
    is_supported
}

/// OpenCL's program binaries and CUDA's bundles. Their hashes are put right, or nearly all would be refused at once.
pub fn program_binary(input: &[u8]) -> bool {
    let has_units = |(header, rest): (gridstep_bundle::Header, _)| header.unpack(rest).is_ok();
    if let Some((header, body)) = input.split_at_checked(gridstep_bundle::HEADER_SIZE)
        && header.starts_with(gridstep_bundle::MAGIC)
    {
        let length_and_hash = [body.len() as u64, xxh3_64(body)].map(u64::to_le_bytes);
        let sealed = [&header[..header.len() - 16], length_and_hash.as_flattened(), body].concat();
        return gridstep_bundle::find_all(&sealed).all(|found| found.is_ok_and(has_units));
    }
    let Ok(binary) = Binary::read(&[input, &xxh3_64(input).to_le_bytes()].concat()) else { return false };
    // The other sources are for clang to read.
    let modules = binary.sources.into_iter().filter_map(|source| source.spirv);
    build(&Vec::from_iter(modules.map(|(spirv, specializations)| unit_of_spirv(spirv, specializations))))
}
