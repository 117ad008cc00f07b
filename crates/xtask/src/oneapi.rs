//! Intel's compiler for SYCL: the one that `CMPLR_ROOT` names, or else one from conda-forge.

use crate::{built, set_up, succeed};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

const PACKAGE: &str = "dpcpp_impl_linux-64=2025.3.2";

pub struct OneApi {
    pub root: PathBuf,
}

impl OneApi {
    pub fn find() -> Result<Self> {
        let root = std::env::var_os("CMPLR_ROOT").map_or_else(|| built("oneapi"), |root| Ok(root.into()))?;
        if !root.join("bin/icpx").is_file() {
            set_up(&["install_from_conda_forge", &root.to_string_lossy(), PACKAGE])
                .context("SYCL needs oneAPI: source its setvars.sh, or make room for its 3 GB")?;
        }
        Ok(Self { root })
    }

    /// Gives the program, which is built only if its source is newer.
    pub fn build(&self, source: &Path, flags: &str) -> Result<PathBuf> {
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        let program = built("clients/sycl")?.join(format!("{name}{}", flags.replace(' ', "")));
        std::fs::create_dir_all(built("clients/sycl")?)?;
        let changed = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        if changed(&program) < changed(source) {
            let (mut icpx, libraries) = (Command::new(self.root.join("bin/icpx")), self.root.join("lib"));
            icpx.arg("-fsycl").args(flags.split(' ')).arg(std::path::absolute(source)?).arg("-o").arg(&program);
            succeed(icpx.arg(format!("-Wl,-rpath,{}", libraries.display())))?;
        }
        Ok(program)
    }
}
