//! A folder that build systems take for NVIDIA's toolkit: `bin/nvcc`, the headers, and a `libcudart` to link with.

use super::libraries;
use crate::driver;
use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));
/// What programs that another compiler has linked will load.
const RELAY: &str = "lib64/libcudart.so.12";
/// What that compiler links with.
const NAMES: &str = "lib64/link/libcudart.so";

pub struct Toolkit {
    pub root: PathBuf,
    driver_folder: PathBuf,
}

impl Toolkit {
    /// Makes it, unless it is there.
    pub fn unpack(clang: &Path) -> Result<Self> {
        let program = std::env::current_exe()?;
        let script = format!("#!/bin/sh\nexec {} cc \"$@\"\n", shlex::try_quote(&program.to_string_lossy())?);
        let (home, driver_folder) = (driver::lasting_home()?, driver::folder()?);
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(driver_folder.as_os_str().as_encoded_bytes());
        let closed: Vec<_> =
            libraries::closed_headers().map(|(name, text)| (format!("include/{name}"), text)).collect();
        let closed = closed.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let files: Vec<_> = HEADERS.iter().copied().chain(closed).chain([("bin/nvcc", script.as_str())]).collect();
        files.iter().flat_map(|&(name, text)| [name, text]).for_each(|text| hasher.update(text.as_bytes()));
        let toolkit = Self { root: home.join(format!("gridstep-toolkit-{:016x}", hasher.digest())), driver_folder };
        if !toolkit.root.exists() {
            // Another gridstep may be doing the same, and must never see half of it.
            let draft = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir_in(&home)?;
            toolkit.fill(draft.path(), &files, clang).context("cannot make the stand-in for the CUDA toolkit")?;
            fs::rename(draft.path(), &toolkit.root)
                .or_else(|error| toolkit.root.exists().then_some(()).ok_or(error))?;
        }
        Ok(toolkit)
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    /// The linker's arguments for using the driver. `gridstep run` can put its own copy first, as a RUNPATH allows.
    pub fn driver_arguments(&self) -> Vec<PathBuf> {
        let search = ["-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"].map(PathBuf::from);
        search.into_iter().chain([self.driver_folder.clone(), self.driver_folder.join(driver::NAME)]).collect()
    }

    fn fill(&self, draft: &Path, files: &[(&str, &str)], clang: &Path) -> Result<()> {
        let write = |name: &str, text: &str| {
            let path = draft.join(name);
            fs::create_dir_all(path.parent().unwrap_or(draft)).and_then(|()| fs::write(path, text))
        };
        files.iter().try_for_each(|(name, text)| write(name, text))?;
        fs::set_permissions(draft.join("bin/nvcc"), fs::Permissions::from_mode(0o755))?;
        fs::create_dir_all(draft.join("nvvm/libdevice"))?;

        // Even the static library is the shared one, since two copies in a process would be two devices.
        let redirection = format!("INPUT(\"{}\")\n", self.root.join(NAMES).display());
        for name in ["libcudart.so", "libcudart_static.a", "libcuda.so", "libnvToolsExt.so", "stubs/libcuda.so"] {
            write(&format!("lib64/{name}"), &redirection)?;
        }
        ["lib64/libcudadevrt.a", "lib64/libculibos.a", "lib64/libcurand.a"]
            .iter()
            .try_for_each(|name| write(name, "!<arch>\n"))?;

        // g++ adds no search path to what it links, so the library that it sees names the relay by its full path.
        // The relay is empty, and finds the driver as the programs that `gridstep cc` links do.
        write("lib64/link/names.c", &exported_names()?)?;
        let link = |output: &str, source: &Path, arguments: Vec<PathBuf>| {
            let mut command = Command::new(clang);
            command.args(["-shared", "-fPIC", "-nostdlib", "-Wl,--no-as-needed", "-o"]).arg(draft.join(output));
            let output = command.args(arguments).args(["-x", "c"]).arg(source).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        };
        let name = ["-Xlinker".into(), "-soname".into(), "-Xlinker".into(), self.root.join(RELAY)];
        link(NAMES, &draft.join("lib64/link/names.c"), name.into())?;
        link(RELAY, Path::new("/dev/null"), self.driver_arguments())
    }
}

/// C source that defines each CUDA function of the driver, as an empty one.
fn exported_names() -> Result<String> {
    let library = ElfFile64::<Endianness>::parse(driver::LIBRARY)?;
    let names = library.dynamic_symbols().filter(ObjectSymbol::is_definition).filter_map(|symbol| symbol.name().ok());
    Ok(names.filter(|name| name.contains("cuda")).map(|name| format!("void {name}(void) {{}}\n")).collect())
}
