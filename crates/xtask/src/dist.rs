//! The packages. Each holds the same two executables, and puts nothing where an OpenCL loader would look.

use crate::{build_gridstep, built, install, succeed};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCE: &str = env!("CARGO_PKG_LICENSE");
const LICENCE_FILES: [&str; 2] = ["LICENSE-MIT", "LICENSE-APACHE"];
const SUMMARY: &str = "A virtual GPU that finds the bugs in OpenCL, CUDA and SYCL kernels";
const CLANGS: [u32; 8] = [19, 22, 21, 20, 18, 17, 16, 15];

struct Packer {
    gridstep: PathBuf,
    stage: PathBuf,
    output: PathBuf,
    /// The version that the executables are linked with, such as 2.36.
    glibc: String,
}

fn copy(sources: &[impl AsRef<Path>], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    succeed(Command::new("cp").arg("-r").args(sources.iter().map(AsRef::as_ref)).arg(folder))
}

/// Gives the usual permissions, whatever the builder's umask.
fn open_up(folder: &Path) -> Result<()> {
    succeed(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(folder))
}

impl Packer {
    fn add_executables(&self, folder: &Path) -> Result<()> {
        copy(&[&self.gridstep, &self.gridstep.with_file_name("gridstep-gdb")], folder)
    }

    fn add_manuals(&self, prefix: &Path) -> Result<()> {
        succeed(Command::new(&self.gridstep).arg("manuals").arg(prefix.join("share")))?;
        copy(&[&["README.md", "docs", "examples"], &LICENCE_FILES[..]].concat(), &prefix.join("share/doc/gridstep"))
    }

    fn tarball(&self) -> Result<()> {
        let name = format!("gridstep-{VERSION}-x86_64-linux");
        let prefix = self.stage.join(&name);
        self.add_executables(&prefix.join("bin"))?;
        self.add_manuals(&prefix)?;
        open_up(&prefix)?;
        let mut tar = Command::new("tar");
        tar.args(["--owner=0", "--group=0", "--sort=name", "-czf"]).arg(self.output.join(format!("{name}.tar.gz")));
        succeed(tar.arg("-C").arg(&self.stage).arg(name))
    }

    fn debian(&self) -> Result<()> {
        let (root, glibc) = (self.stage.join("debian"), &self.glibc);
        self.add_executables(&root.join("usr/bin"))?;
        self.add_manuals(&root.join("usr"))?;
        succeed(Command::new("gzip").arg("-9nr").arg(root.join("usr/share/man")))?;
        let clangs = CLANGS.map(|version| format!("clang-{version}")).join(" | ");
        let control = format!(
            "Package: gridstep
Version: {VERSION}
Architecture: amd64
Maintainer: The gridstep project
Section: devel
Priority: optional
Depends: libc6 (>= {glibc}), libgcc-s1, ocl-icd-libopencl1 | libopencl1, clang (>= 1:15) | {clangs}
Recommends: gdb, g++, z3
Suggests: libthrust-dev, ocl-icd-opencl-dev
Description: {SUMMARY}
 Programs run on it unchanged, with no GPU. It names the bug, the line and the
 work-item, and steps through kernels in gdb, backwards too.
"
        );
        fs::create_dir(root.join("DEBIAN"))?;
        fs::write(root.join("DEBIAN/control"), control)?;
        open_up(&root)?;
        succeed(Command::new("dpkg-deb").args(["--root-owner-group", "-Zgzip", "--build"]).args([&root, &self.output]))
    }

    fn wheel(&self) -> Result<()> {
        let root = self.stage.join("wheel");
        let [data, info] = ["data", "dist-info"].map(|ending| root.join(format!("gridstep-{VERSION}.{ending}")));
        self.add_executables(&data.join("scripts"))?;
        self.add_manuals(&data.join("data"))?;
        let files = Path::new("python/gridstep").read_dir()?.flatten().map(|entry| entry.path());
        copy(&files.filter(|path| path.is_file()).collect::<Vec<_>>(), &root.join("gridstep"))?;
        copy(&LICENCE_FILES, &info.join("licenses"))?;
        let metadata = format!(
            "Metadata-Version: 2.4
Name: gridstep
Version: {VERSION}
Summary: {SUMMARY}
License-Expression: {LICENCE}
Requires-Python: >=3.9
Requires-External: clang (>=15)
Description-Content-Type: text/markdown

{}",
            fs::read_to_string("README.md")?
        );
        let tag = format!("py3-none-manylinux_{}_x86_64", self.glibc.replace('.', "_"));
        fs::write(info.join("METADATA"), metadata)?;
        fs::write(info.join("WHEEL"), format!("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"))?;
        fs::write(info.join("entry_points.txt"), "[pytest11]\ngridstep = gridstep.pytest_plugin\n")?;
        open_up(&root)?;
        succeed(Command::new("/usr/bin/python3").args(["-m", "wheel", "pack", "-d"]).args([&self.output, &root]))
    }
}

pub fn run() -> Result<()> {
    install("python3-wheel")?;
    let glibc = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output()?.stdout)?;
    let glibc = glibc.trim().strip_prefix("glibc ").context("packages are built with glibc")?.to_owned();
    let packer = Packer { gridstep: build_gridstep()?, stage: built("dist-stage")?, output: built("dist")?, glibc };
    for folder in [&packer.stage, &packer.output] {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder)?;
    }
    packer.tarball()?;
    packer.debian()?;
    packer.wheel()?;
    println!("The packages are in {}.", packer.output.display());
    Ok(fs::remove_dir_all(&packer.stage)?)
}
