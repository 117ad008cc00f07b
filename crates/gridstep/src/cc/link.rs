//! From objects to a program or library, with the device's link before the host's.

use super::llvm::{self, Symbols};
use super::request::Input;
use super::{Build, libraries};
use anyhow::{Context, Result, bail};
use gridstep_bundle::Unit;
use object::Object;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each relocatable object calls a function whose name starts so, and leaves it to the device link to define.
const REGISTRAR: &str = "__cudaRegisterLinkedBinary";

/// The device code that waits to be linked.
#[derive(Default)]
struct Relocatable {
    from_objects: Vec<Unit>,
    from_archives: Vec<Unit>,
    registrars: BTreeSet<String>,
    architecture: Option<u32>,
}

impl Relocatable {
    fn gather(&mut self, path: &Path) -> Result<()> {
        let content = std::fs::read(path)?;
        let parsed = object::File::parse(&*content).ok();
        if parsed.as_ref().is_some_and(|file| file.kind() != object::ObjectKind::Relocatable) {
            return Ok(());
        }
        let bundles = gridstep_bundle::find_all(&content).collect::<Result<Vec<_>, _>>()?;
        if bundles.is_empty() && memchr::memmem::find(&content, b".nvFatBinSegment").is_some() {
            bail!(gridstep_bundle::Error::Foreign);
        }
        for (header, rest) in bundles.into_iter().filter(|(header, _)| header.is_relocatable) {
            let units = if parsed.is_some() { &mut self.from_objects } else { &mut self.from_archives };
            units.extend(header.unpack(rest)?);
            self.architecture.get_or_insert(header.architecture);
        }
        for start in memchr::memmem::find_iter(&content, &format!("{REGISTRAR}__nv_")) {
            let name = content[start..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
            self.registrars.insert(name.map(|&byte| char::from(byte)).collect());
        }
        Ok(())
    }

    /// A member of an archive is left out if it would define something again.
    fn link(&self) -> Result<Vec<Unit>> {
        let (mut chosen, mut symbols, mut defined) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, unit) in self.from_objects.iter().chain(&self.from_archives).enumerate() {
            let own = Symbols::of(unit);
            let is_needless =
                index >= self.from_objects.len() && own.sole_definitions().any(|name| defined.contains(name));
            if !is_needless && !chosen.contains(unit) {
                defined.extend(own.sole_definitions());
                symbols.push(own);
                chosen.push(unit.clone());
            }
        }
        llvm::check_complete(&symbols, "define it, or add the object that does, compiled with -dc or -rdc=true")?;
        Ok(chosen)
    }

    /// C source that holds the linked code, and registers the objects' kernels and variables as its own.
    fn registration(&self, bundle: &Path) -> String {
        let octal: String =
            bundle.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\\\{byte:03o}")).collect();
        let registrars = self.registrars.iter().map(|name| {
            format!(
                "__attribute__((weak, visibility(\"hidden\"))) void {name}(void (*names)(void **)) {{ add(names); }}\n"
            )
        });
        format!(
            r#"__asm__(".pushsection .nv_fatbin, \"a\"\n.balign 8\nlinked_code: .incbin \"{octal}\"\n.popsection");
extern const char linked_code[] __attribute__((visibility("hidden")));
void **__cudaRegisterFatBinary(const void *);
void __cudaRegisterFatBinaryEnd(void **), __cudaUnregisterFatBinary(void **);
static const struct {{ int magic, version; const void *code, *unused; }} wrapper = {{0x466243b1, 1, linked_code, 0}};
static void **module;
static void add(void (*names)(void **)) {{
    if (!module) module = __cudaRegisterFatBinary(&wrapper);
    names(module);
    __cudaRegisterFatBinaryEnd(module);
}}
__attribute__((destructor)) static void unload(void) {{ if (module) __cudaUnregisterFatBinary(module); }}
{}"#,
            String::from_iter(registrars)
        )
    }
}

impl Build {
    fn relocatable_code(&self, inputs: &[Input]) -> Result<Relocatable> {
        let mut code = Relocatable::default();
        for input in inputs.iter().filter(|_| !self.request.is_dry_run) {
            let path = match input {
                Input::File(path) => Some(path.clone()),
                Input::Library(name) => {
                    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
                    self.request.library_folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
                }
                Input::ForLinker(word) => {
                    Some(PathBuf::from(word)).filter(|path| word.ends_with(".a") && path.is_file())
                }
            };
            if let Some(path) = path {
                code.gather(&path).with_context(|| format!("cannot link {}", path.display()))?;
            }
        }
        Ok(code)
    }

    fn write_device_link(&self, code: &Relocatable, object: &Path) -> Result<()> {
        let (bundle, source) = (self.scratch.path().join("linked"), self.scratch.path().join("device_link.c"));
        let architecture = code.architecture.unwrap_or(self.request.architecture());
        std::fs::write(&bundle, gridstep_bundle::pack(&code.link()?, architecture, false))?;
        std::fs::write(&source, code.registration(&bundle))?;
        self.execute(Command::new(&self.clang.path).args(["-c", "-fPIC", "-w", "-o"]).arg(object).arg(source))
    }

    pub fn link_device(&self, inputs: &[Input], object: &Path) -> Result<()> {
        self.write_device_link(&self.relocatable_code(inputs)?, object)
    }

    pub fn link(&self, inputs: &[Input], output: &Path) -> Result<()> {
        let mut command = self.host_compiler()?;
        command.args(&self.request.host).args(self.request.is_shared.then_some("-shared")).arg("-o").arg(output);
        let code = self.relocatable_code(inputs)?;
        if !code.registrars.is_empty() {
            // It comes first, so that it wins over any earlier link of some of these objects.
            let object = self.scratch.path().join("device_link.o");
            self.write_device_link(&code, &object)?;
            command.arg(object);
        }
        command.args(self.request.library_folders.iter().flat_map(|folder| [Path::new("-L"), folder]));
        for input in inputs {
            match input {
                Input::File(path) if is_runtime(path) => &mut command,
                Input::File(path) => command.arg(path),
                Input::Library(name) => command.arg(format!("-l{name}")),
                Input::ForLinker(word) => command.args(["-Xlinker", word]),
            };
        }
        self.execute(command.args(self.toolkit.driver_arguments()).args(["-lstdc++", "-lm", "-lpthread", "-ldl"]))
    }

    pub fn archive(&self, inputs: &[Input], output: &Path) -> Result<()> {
        if !self.request.is_dry_run {
            // `ar` would add to what is there.
            let _ = std::fs::remove_file(output);
        }
        self.execute(Command::new("ar").arg("qcs").arg(output).args(inputs.iter().filter_map(Input::file)))
    }
}

/// Whether it is a `libcudart` or the like, whoever made it.
fn is_runtime(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("lib").and_then(|name| name.split('.').next()).is_some_and(libraries::is_ours)
}
