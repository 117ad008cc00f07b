//! The calls that clang's code makes as a program or library is loaded and unloaded.

use crate::code::Code;
use crate::entry::guarded;
use crate::error::Result;
use crate::modules::{Bundle, Entity, Module};
use crate::pointer::{Data, Pointer};
use gridstep_bundle::{Error, HEADER_SIZE, Header};

/// Takes clang's wrapper, whose second word points to the code.
fn read_bundle(wrapper: Pointer<Data>) -> Bundle {
    let read = |size| {
        wrapper.at(1).get("code").and_then(|code| code.lend(size as u64, false, "code")).map_err(|_| Error::Damaged)
    };
    let header = Header::read(&read(HEADER_SIZE)?.to_vec())?;
    Ok((header, read(HEADER_SIZE.saturating_add(header.length))?.to_vec().split_off(HEADER_SIZE)))
}

fn name(module: usize, entity: Entity, address: Data, symbol: Data) {
    if let Some((module, symbol)) = Module::numbered(module).zip(symbol.text().ok()) {
        module.name(entity, address, symbol);
    }
}

fn prepare(module: usize) -> Result {
    Module::numbered(module).map_or(Ok(()), |module| module.prepare())
}

/// NVIDIA's own runtime, inside a program that nvcc built, asks the driver for all else through this function.
fn refuse_foreign_runtime(function: Pointer<u64>) -> u32 {
    static SAID: std::sync::Once = std::sync::Once::new();
    SAID.call_once(|| {
        let program = std::env::args_os().next().unwrap_or_default();
        let cause = Error::Foreign;
        gridstep_runtime::notice(&format!(
            "gridstep: `{}`, or a library of its, cannot use the GPU: {cause}",
            program.display()
        ));
    });
    let _ = function.set(0, "pfn");
    Code::SymbolNotFound as u32
}

/// For `gridstep gdb`, which has no process yet. Prints a path on each line.
fn print_previews(executable: Data) {
    let bytes = executable.text().ok().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    gridstep_runtime::previews(&bytes).iter().for_each(|path| println!("{}", path.display()));
}

exports! {
    gridstep_print_previews(executable: Data) -> () => print_previews(executable);
    __cudaRegisterFatBinary(wrapper: Pointer<Data>) -> usize => Module::add(read_bundle(wrapper));
    __cudaRegisterFunction(module: usize, stub: Data, symbol: Data) -> () => name(module, Entity::Kernel, stub, symbol);
    __cudaRegisterVar(module: usize, variable: Data, symbol: Data) -> () => name(module, Entity::Variable, variable, symbol);
    __cudaRegisterFatBinaryEnd(module: usize) -> u32 => guarded("__cudaRegisterFatBinary", false, || prepare(module));
    __cudaUnregisterFatBinary(module: usize) -> () => Module::numbered(module).iter().for_each(|module| module.retire());
    cuGetProcAddress(_symbol: Data, function: Pointer<u64>) -> u32 => refuse_foreign_runtime(function);
    cuGetProcAddress_v2(_symbol: Data, function: Pointer<u64>) -> u32 => refuse_foreign_runtime(function);
}
