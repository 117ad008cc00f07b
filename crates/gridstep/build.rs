//! Builds the libraries and lists the CUDA headers, to be embedded, since `cargo install` delivers only executables.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    for entry in workspace.join("crates").read_dir()? {
        let folder = entry?.path();
        if !["dap", "gridstep", "ui", "verify", "workbench", "xtask"].iter().any(|outside| folder.ends_with(outside)) {
            ["src", "Cargo.toml"]
                .iter()
                .for_each(|part| println!("cargo::rerun-if-changed={}", folder.join(part).display()));
        }
    }
    for file in ["Cargo.toml", "Cargo.lock", "crates/driver/build.rs"] {
        println!("cargo::rerun-if-changed={}", workspace.join(file).display());
    }

    // An unoptimised engine is too slow even for tests, so all profiles share one optimised build.
    let (out, target) = (PathBuf::from(std::env::var("OUT_DIR")?), std::env::var("TARGET")?);
    let folder = out.ancestors().nth(4).unwrap_or(&out).join("driver");
    let mut cargo = Command::new(std::env::var("CARGO")?);
    cargo
        .current_dir(&workspace)
        .args(["build", "--release", "--package", "gridstep-driver", "--package", "gridstep-ptrace"])
        .args(["--target", &target, "--target-dir"])
        .arg(&folder);
    if !cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").stdout(std::io::stderr()).status()?.success() {
        return Err("the driver did not build".into());
    }
    let mut hash = 0;
    for name in ["driver", "ptrace"] {
        let library = std::fs::read(folder.join(&target).join(format!("release/libgridstep_{name}.so")))?;
        hash = xxhash_rust::xxh3::xxh3_64_with_seed(&library, hash);
        std::fs::write(out.join(format!("{name}.so")), library)?;
    }
    println!("cargo::rustc-env=DRIVER_HASH={hash:016x}");

    let headers = workspace.join("crates/gridstep/cuda");
    println!("cargo::rerun-if-changed={}", headers.display());
    let mut entries = String::new();
    for file in files_under(&headers)? {
        entries += &format!("({:?}, include_str!({file:?})),", file.strip_prefix(&headers)?);
    }
    Ok(std::fs::write(out.join("headers.rs"), format!("&[{entries}]"))?)
}

fn files_under(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
