//! From source text or SPIR-V to a program that can be launched.

mod binary;
mod headers;
mod places;

pub use binary::{Binary, BinaryError, Stage};
pub use headers::Headers;

use crate::{Access, Allocation, Backing, HostCall, Sort, device, notice};
use gridstep_engine::Program;
use gridstep_frontend::{
    Clang, ClangError, Hazards, InvalidOption, InvalidSpirv, Options, SourceMap, Specializations, Spirv, Unit,
};
use gridstep_ir::{Global, GlobalData, Module, Space};
use gridstep_report::Kind;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

/// A program's text, as it was handed over.
#[derive(Clone)]
pub struct Source {
    pub text: Vec<u8>,
    /// Those of the binary that the text came out of. They stand in for any that a later build is given.
    fixed_options: Option<String>,
    call: HostCall,
    /// If the text is SPIR-V.
    pub spirv: Option<(Arc<Spirv>, Specializations)>,
}

/// Those of a program's variables that the host can reach, by their symbols.
pub type Variables = BTreeMap<String, Arc<Allocation>>;

/// A source that has been compiled.
pub struct Compiled {
    source: Source,
    given_options: String,
    /// As clang had them.
    options: Options,
    unit: Unit,
}

pub struct Build<T> {
    /// None if there were errors.
    pub product: Option<Arc<T>>,
    pub log: String,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    Options(#[from] InvalidOption),
    #[error(transparent)]
    Clang(#[from] ClangError),
    #[error(
        "cannot save a header as {0}: {1}; correct its name, or set GRIDSTEP_HOME to a folder that you can write to"
    )]
    Header(PathBuf, std::io::Error),
    #[error("there is not enough memory for the program's variables")]
    OutOfMemory(#[from] gridstep_engine::OutOfMemory),
}

fn clang() -> Result<&'static Clang, ClangError> {
    static FOUND: LazyLock<Result<Clang, ClangError>> =
        LazyLock::new(|| Clang::find(Some(gridstep_channel::folders::cache_folder())));
    FOUND.as_ref().map_err(Clone::clone)
}

fn hazards() -> Hazards {
    let checks = device().settings.checks;
    Hazards { overflow: checks.contains(Kind::Overflow), nan: checks.contains(Kind::Nan) }
}

fn announce(error: &impl std::fmt::Display) {
    notice(&format!("gridstep: {error}"));
}

impl Source {
    pub fn new(text: Vec<u8>) -> Self {
        Self { text, fixed_options: None, call: HostCall::here(), spirv: None }
    }

    pub fn of_spirv(bytes: Vec<u8>, specializations: Specializations) -> Result<Self, InvalidSpirv> {
        Ok(Self { spirv: Some((Spirv::new(&bytes)?.into(), specializations)), ..Self::new(bytes) })
    }

    fn find_files(&self, options: &Options) -> SourceMap {
        let places =
            options.source_files.iter().cloned().chain(places::likeliest_first(&self.call, &options.include_folders));
        SourceMap::search(&self.text, places, &gridstep_channel::folders::cache_folder())
    }

    /// The compiler's errors are shown to the user too, since many programs never ask for the log.
    pub fn compile(&self, options: &str, headers: &Headers) -> Result<Build<Compiled>, BuildError> {
        let given = self.fixed_options.as_deref().unwrap_or(options);
        let compiled =
            |options, unit| Arc::new(Compiled { source: self.clone(), given_options: given.to_owned(), options, unit });
        if let Some((spirv, specializations)) = self.spirv.clone() {
            // Toolchains pass options for their own vendor's compiler, which mean nothing here.
            let mut options = Options::parse(given).or_else(|_| Options::parse(""))?;
            options.hazards = hazards();
            let unit = Unit::from_spirv(spirv, specializations, &options);
            return Ok(Build { product: Some(compiled(options, unit)), log: String::new() });
        }
        let mut options = Options::parse(given)?;
        options.hazards = hazards();
        options.missing_extensions.clone_from(&device().settings.device.missing_extensions);
        let (clang, mut sources) = (clang().inspect_err(announce)?, self.find_files(&options));
        if !headers.is_empty() {
            let (folder, written) = headers::write(headers).inspect_err(announce)?;
            written.into_iter().for_each(|(path, header)| sources.add_header(&path, header.find_files(&options)));
            options.search_first(folder);
        }
        let (unit, log) = Unit::compile(clang, sources, &options).inspect_err(announce)?;
        if unit.is_none() {
            notice(&format!("gridstep: a kernel did not compile:\n{log}"));
        }
        Ok(Build { product: unit.map(|unit| compiled(options, unit)), log })
    }
}

fn place_variables(
    module: Module,
    mut place: impl FnMut(&GlobalData, Option<&str>) -> Option<Arc<Allocation>>,
) -> Result<Arc<Program>, gridstep_engine::OutOfMemory> {
    let name = |data: &GlobalData| Some(module.debug.variables[data.variable?].name.clone());
    let names: Vec<_> = module.globals.values().map(name).collect();
    let place =
        |global: Global, data: &GlobalData| Some(place(data, names[global.as_u32() as usize].as_deref())?.object());
    Program::placing(module, !device().settings.skips_passes, place).inspect(gridstep_debug::announce)
}

pub fn link(parts: &[Arc<Compiled>], variables: &mut Variables) -> Result<Build<Program>, BuildError> {
    let module = match gridstep_frontend::link(&parts.iter().map(|part| &part.unit).collect::<Vec<_>>()) {
        Ok(module) => module,
        Err(errors) => {
            let step = if parts.len() == 1 { "compile" } else { "link" };
            notice(&format!("gridstep: a kernel did not {step}:\n{errors}"));
            return Ok(Build { product: None, log: errors + "\n" });
        }
    };
    let is_sycl = module.is_sycl();
    let program = place_variables(module, |data, name| {
        let size = Some(data.size).filter(|_| is_sycl && data.space == Space::Global)?;
        let allocation = Allocation::of_sort(Sort::Variable, size, Backing::Fresh, Access::READ_WRITE, None).ok()?;
        allocation.allocated.set_flags(name.unwrap_or(&data.symbol).to_owned());
        variables.insert(data.symbol.clone(), Arc::clone(&allocation));
        Some(allocation)
    })?;
    if device().settings.sends_launches
        && let [only] = parts
        && only.source.spirv.is_none()
    {
        crate::commands::remember_origin(&program, &only.source.text, &only.given_options);
    }
    Ok(Build { product: Some(program), log: String::new() })
}

fn link_bundled(units: Vec<gridstep_bundle::Unit>, hazards: Hazards) -> Result<Module, String> {
    let adopt = |unit: gridstep_bundle::Unit| {
        Unit::from_cuda(unit.llvm, unit.files.into_iter().map(|(path, text)| (path, text.into())).collect(), hazards)
    };
    let units: Vec<Unit> = units.into_iter().map(adopt).collect();
    gridstep_frontend::link(&Vec::from_iter(&units))
}

/// Files with the symbols of an executable's device code. What is wrong with that is left for its run to report.
pub fn previews(executable: &[u8]) -> Vec<PathBuf> {
    let linked = gridstep_bundle::find_all(executable).flatten().filter(|(header, _)| !header.is_relocatable);
    let modules = linked.filter_map(|(header, rest)| link_bundled(header.unpack(rest).ok()?, Hazards::default()).ok());
    modules.filter_map(|module| gridstep_debug::preview(&module).ok()).collect()
}

/// Makes a program of device code that was compiled earlier. `place` may supply the memory of each variable.
pub fn load(
    units: Vec<gridstep_bundle::Unit>,
    place: impl FnMut(&GlobalData, Option<&str>) -> Option<Arc<Allocation>>,
) -> Result<Arc<Program>, String> {
    place_variables(link_bundled(units, hazards())?, place).map_err(|error| error.to_string())
}
