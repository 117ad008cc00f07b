//! From one source to an object.

use super::llvm::{self, Symbols};
use super::request::Language;
use super::{Build, Reported, chevrons};
use anyhow::{Context, Result};
use gridstep_bundle::Unit;
use std::io::{IsTerminal, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const NVCC_MACROS: &str = "-D__NVCC__ -D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=0 -D__CUDACC_VER_BUILD__=0";

/// The version makes clang use today's launch calls. The warnings are about what nvcc takes without a word.
const BOTH_SIDES: &str = "-x cuda -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch=sm_75 \
    -Xclang -target-sdk-version=11.5 --no-offload-new-driver -Qunused-arguments -fno-crash-diagnostics \
    -Xclang -fcuda-allow-variadic-functions \
    -D__CUDACC__ -D__CUDACC_EXTENDED_LAMBDA__ -D__CUDACC_RELAXED_CONSTEXPR__ -DCCCL_DISABLE_NVTX \
    -Wno-unknown-warning-option -Wno-unknown-cuda-version -Wno-ignored-optimization-argument -Wno-pass-failed \
    -Wno-unknown-pragmas -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal -Wno-vla-cxx-extension \
    -Wno-missing-template-arg-list-after-template-kw -Wno-enum-constexpr-conversion -Wno-duplicate-decl-specifier \
    -Wno-cuda-compat -Wno-nvcc-compat -Wno-error=non-pod-varargs -Wno-error=address-of-temporary";

/// Each keeps something that clang would otherwise hide or optimise away: see docs/architecture.md. The host's pass
/// reads the same code, and gives the warnings.
const DEVICE_SIDE: &str = "--cuda-device-only -Xclang -target-feature -Xclang +ptx70 -O0 -g -S -emit-llvm -w \
    -Xclang -disable-llvm-passes -Xclang -fsanitize-address-use-after-scope -fno-discard-value-names \
    -ffp-contract=off -fno-strict-float-cast-overflow -fno-threadsafe-statics -U__CUDA_ARCH__ -o -";

/// These come after the user's flags, so that a report can name the line of each call.
const HOST_LINES: [&str; 2] = ["-g", "-fno-optimize-sibling-calls"];

/// The starts of the host's flags that change what the source means, which both sides must agree on.
const LANGUAGE_FLAGS: &str = "-fsigned-char -funsigned-char -fshort-enums -fms-extensions -fno-operator-names \
    -ftemplate-depth -fconstexpr- -fbracket-depth -fchar8_t -fno-char8_t -fno-rtti -fno-exceptions -pthread \
    -stdlib= --gcc-toolchain= --gcc-install-dir= --sysroot=";

impl Build {
    pub fn compile(&self, source: &Path, language: Language, object: &Path) -> Result<()> {
        let mut host = self.host_side(source, language)?;
        host.args(&self.request.dependencies).arg("-c").arg("-o").arg(object);
        if language != Language::Cuda {
            return self.execute(&mut host);
        }
        host.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        let mut device = self.device_side(source);
        if let Some(mended) = std::fs::read(source).ok().and_then(|text| chevrons::closed_up(&text)) {
            let copy = self.scratch.path().join("mended.cu");
            std::fs::write(&copy, mended)?;
            let remap = ["-Xclang", "-remap-file", "-Xclang", &format!("{};{}", source.display(), copy.display())];
            [&mut device, &mut host].into_iter().for_each(|command| _ = command.args(remap));
        }
        if [&device, &host].map(|command| self.announce(command)).contains(&false) {
            return Ok(());
        }
        self.run_passes(&mut device, &mut host, source, object)
    }

    /// They run at once, since the host's reads the device's code only at its end. Its complaints are held back, as
    /// they would repeat those of a device's pass that fails.
    fn run_passes(&self, device: &mut Command, host: &mut Command, source: &Path, object: &Path) -> Result<()> {
        let mut complaints = tempfile::tempfile()?;
        let mut child = host.stdin(Stdio::piped()).stderr(complaints.try_clone()?).spawn()?;
        let bundle = self.bundle(device).with_context(|| source.display().to_string());
        if let Some((mut pipe, bundle)) = child.stdin.take().zip(bundle.as_ref().ok()) {
            // It reads nothing if it has failed, or if the source has no kernel.
            let _ = pipe.write_all(bundle);
        }
        let status = child.wait()?;
        if bundle.is_err() {
            let _ = std::fs::remove_file(object);
        }
        bundle?;
        complaints.rewind()?;
        std::io::copy(&mut complaints, &mut std::io::stderr())?;
        Reported::unless_success(host, status)
    }

    /// `flag` is -E, -M or -MM.
    pub fn preprocess(&self, source: &Path, language: Language, flag: &str) -> Result<()> {
        let mut command = self.host_side(source, language)?;
        command.arg(flag).args(&self.request.dependencies);
        command.args(self.request.output.iter().flat_map(|output| [Path::new("-o"), output]));
        self.execute(&mut command)
    }

    fn bundle(&self, device: &mut Command) -> Result<Vec<u8>> {
        let output = device.stderr(Stdio::inherit()).output()?;
        Reported::unless_success(device, output.status)?;
        let llvm = llvm::rejoin_static_variables(String::from_utf8_lossy(&output.stdout).into_owned());
        let unit = Unit { files: llvm::own_files(&llvm), llvm };
        if !self.request.is_relocatable {
            let advice = "define it in this source or, if another one does, compile both with -dc or -rdc=true";
            llvm::check_complete(&[Symbols::of(&unit)], advice)?;
        }
        Ok(gridstep_bundle::pack(&[unit], self.request.architecture(), self.request.is_relocatable))
    }

    fn add_common_flags(&self, command: &mut Command) {
        command.args(NVCC_MACROS.split(' ')).arg("-isystem").arg(self.toolkit.include());
        command.args(&self.request.preprocessor);
    }

    fn clang_for_cuda(&self, source: &Path) -> Command {
        let mut command = Command::new(&self.clang.path);
        command.arg("--driver-mode=g++").args(BOTH_SIDES.split_whitespace()).arg(source);
        // nvcc's dialects are GNU's.
        let standard = self.request.standard.as_deref().unwrap_or("c++17");
        command.arg(format!("-std={}", standard.replace("c++", "gnu++")));
        command.arg(format!("-D__CUDA_ARCH_LIST__={}", self.request.architecture()));
        command.arg("-include").arg(self.toolkit.include().join("cuda_runtime.h"));
        command.args(std::io::stderr().is_terminal().then_some("-fcolor-diagnostics"));
        self.add_common_flags(&mut command);
        if self.request.is_relocatable {
            // It tells this unit's static names from those of others. Older clangs would tell only the device's pass.
            let identity = (std::path::absolute(source).ok(), &self.request.preprocessor, &self.request.output);
            let identity = xxhash_rust::xxh3::xxh3_64(format!("{identity:?}").as_bytes());
            command.args(["-fgpu-rdc", "-fuse-cuid=none", "-Xclang", &format!("-cuid={identity:x}")]);
        }
        if self.uses_openmp() {
            command.arg("-idirafter").arg(self.toolkit.root.join("openmp"));
        }
        command
    }

    fn uses_openmp(&self) -> bool {
        self.request.host.iter().any(|flag| flag == "-fopenmp")
    }

    fn device_side(&self, source: &Path) -> Command {
        let mut command = self.clang_for_cuda(source);
        command.args(DEVICE_SIDE.split_whitespace()).arg(format!("-D__CUDA_ARCH__={}", self.request.architecture()));
        let is_shared = |flag: &&String| LANGUAGE_FLAGS.split_whitespace().any(|start| flag.starts_with(start));
        command.args(self.request.host.iter().filter(is_shared));
        command
    }

    fn host_side(&self, source: &Path, language: Language) -> Result<Command> {
        let mut command;
        if language == Language::Cuda {
            command = self.clang_for_cuda(source);
            // These were written for gcc, which links the result, and whose warnings are others.
            let suits_clang = |flag: &&String| {
                !["-Werror", "-pedantic-errors", "-flto", "-fopenmp", "-fpermissive", "-fno-gnu-unique"]
                    .iter()
                    .any(|start| flag.starts_with(start))
            };
            command.arg("--cuda-host-only").args(self.request.host.iter().filter(suits_clang));
            // The pragmas of such a source are left out, so that it runs on one thread, and each draws this warning.
            command.args(self.uses_openmp().then_some("-Wsource-uses-openmp"));
        } else {
            command = self.host_compiler()?;
            command.args(["-x", if language == Language::C { "c" } else { "c++" }]).arg(source);
            let standard =
                self.request.standard.iter().filter(|name| name.contains("++") == (language == Language::Cpp));
            command.args(standard.map(|name| format!("-std={name}"))).args(&self.request.host);
            self.add_common_flags(&mut command);
        }
        command.args(HOST_LINES).args(self.request.is_shared.then_some("-fPIC"));
        Ok(command)
    }
}
