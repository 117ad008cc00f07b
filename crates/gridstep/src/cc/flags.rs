//! nvcc's flags, and what each means here.

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    /// It does not matter on the virtual GPU.
    Ignored,
    /// It asks for machine code, or for another kind of machine.
    Refused,
    Output,
    OutputFolder,
    Language,
    Standard,
    Architecture,
    Machine,
    Optimise,
    Relocatable,
    DefaultStream,
    HostCompiler,
    OptionsFile,
    RunArguments,
    /// These take lists, with commas between.
    Include,
    Define,
    Preprocessor,
    Library,
    LibraryFolder,
    ForCompiler,
    ForLinker,
    /// Passed on under its short name, with its value if it has one.
    Dependencies,
    Compile,
    CompileRelocatable,
    DeviceLink,
    Archive,
    Shared,
    Run,
    Preprocess,
    ListDependencies,
    NoWarnings,
    ForwardUnknown,
    Verbose,
    DryRun,
    Version,
    Help,
    Toolkit,
    ListArchitectures,
    ListCodes,
}

use Flag::*;

/// The spellings of each, the short one first. One that ends in `=` takes a value.
const FLAGS: &[(Flag, &str)] = &[
    (Output, "-o= --output-file="),
    (OutputFolder, "-odir= --output-directory="),
    (Language, "-x= --x="),
    (Standard, "-std= --std="),
    (Architecture, "-arch= --gpu-architecture= -gencode= --generate-code="),
    (Machine, "-m= --machine="),
    (Optimise, "-O= --optimize="),
    (Relocatable, "-rdc= --relocatable-device-code="),
    (DefaultStream, "-default-stream= --default-stream="),
    (HostCompiler, "-ccbin= --compiler-bindir="),
    (OptionsFile, "-optf= --options-file="),
    (RunArguments, "-run-args= --run-args="),
    (Include, "-I= --include-path="),
    (Include, "-isystem= --system-include="),
    (Define, "-D= --define-macro="),
    (Preprocessor, "-U= --undefine-macro="),
    (Preprocessor, "-include= --pre-include="),
    (Library, "-l= --library="),
    (LibraryFolder, "-L= --library-path="),
    (ForCompiler, "-Xcompiler= --compiler-options="),
    (ForLinker, "-Xlinker= --linker-options="),
    (Dependencies, "-MD --generate-dependencies-with-compile"),
    (Dependencies, "-MMD --generate-nonsystem-dependencies-with-compile"),
    (Dependencies, "-MF= --dependency-output="),
    (Dependencies, "-MT= --dependency-target-name="),
    (Dependencies, "-MP --generate-dependency-targets"),
    (ListDependencies, "-M --generate-dependencies"),
    (ListDependencies, "-MM --generate-nonsystem-dependencies"),
    (Compile, "-c --compile -dw --device-w"),
    (CompileRelocatable, "-dc --device-c"),
    (DeviceLink, "-dlink --device-link"),
    (Archive, "-lib --lib"),
    (Shared, "-shared --shared"),
    (Run, "-run --run"),
    (Preprocess, "-E --preprocess"),
    (NoWarnings, "-w --disable-warnings"),
    (ForwardUnknown, "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler"),
    (ForwardUnknown, "-forward-unknown-to-host-linker --forward-unknown-to-host-linker"),
    (ForwardUnknown, "-forward-unknown-opts --forward-unknown-opts"),
    (Verbose, "-v --verbose"),
    (DryRun, "-dryrun --dryrun"),
    (Version, "-V --version"),
    (Help, "-h --help"),
    (Toolkit, "--toolkit"),
    (ListArchitectures, "-arch-ls --list-gpu-arch"),
    (ListCodes, "-code-ls --list-gpu-code"),
    (Refused, "-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir"),
    (
        Ignored,
        "-g --debug -G --device-debug -lineinfo --generate-line-info -dopt= --dopt= -opt-info= --optimization-info= \
         -code= --gpu-code= -link --link -cudart= --cudart= -cudadevrt= --cudadevrt= -nodlink --no-device-link \
         -use_fast_math --use_fast_math -ftz= --ftz= -prec-div= --prec-div= -prec-sqrt= --prec-sqrt= -fmad= --fmad= \
         -maxrregcount= --maxrregcount= -extra-device-vectorization --extra-device-vectorization -restrict --restrict \
         -dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto -ewp --extensible-whole-program \
         -expt-relaxed-constexpr --expt-relaxed-constexpr -expt-extended-lambda --expt-extended-lambda \
         -extended-lambda --extended-lambda -allow-unsupported-compiler --allow-unsupported-compiler \
         -Xptxas= --ptxas-options= -Xnvlink= --nvlink-options= -Xfatbin= --fatbin-options= -Xcudafe= -Xcicc= \
         -Xarchive= --archive-options= -arbin= --archiver-binary= -t= --threads= -split-compile= --split-compile= \
         -keep --keep -keep-dir= --keep-dir= -save-temps --save-temps -objtemp --objdir-as-tempdir -time= --time= \
         -res-usage --resource-usage -src-in-ptx --source-in-ptx -no-compress --no-compress \
         -compress-mode= --compress-mode= -noprof --dont-use-profile -ldir= --libdevice-directory= -pg --profile \
         -Werror= --Werror= -Wreorder --Wreorder -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets \
         -Wno-deprecated-declarations --Wno-deprecated-declarations -Wdefault-stream-launch --Wdefault-stream-launch \
         -Wext-lambda-captures-this --Wext-lambda-captures-this -Wmissing-launch-bounds --Wmissing-launch-bounds \
         -diag-suppress= --diag-suppress= -diag-warn= --diag-warn= -diag-error= --diag-error= \
         -err-no --display-error-number -no-err-no --no-display-error-number -brief-diag= --brief-diagnostics= \
         -ftemplate-backtrace-limit= --ftemplate-backtrace-limit= -keep-device-functions --keep-device-functions \
         -static-global-template-stub= --static-global-template-stub= -noeh --no-exceptions \
         -Ofc= --Ofast-compile= -jtd= --jump-table-density= -frandom-seed= --frandom-seed= \
         -device-entity-has-hidden-visibility= --device-entity-has-hidden-visibility=",
    ),
];

pub struct Match<'a> {
    pub flag: Flag,
    pub short_name: &'static str,
    pub takes_value: bool,
    /// If it was in the same word.
    pub value: Option<&'a str>,
}

fn spellings() -> impl Iterator<Item = (&'static str, Match<'static>)> {
    FLAGS.iter().flat_map(|&(flag, names)| {
        let short_name = names.split([' ', '=']).next().unwrap_or(names);
        names.split_whitespace().map(move |name| {
            (name.trim_end_matches('='), Match { flag, short_name, takes_value: name.ends_with('='), value: None })
        })
    })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    spellings().map(|(name, _)| name)
}

/// A value follows `=`, or comes straight after a name of one letter.
pub fn look_up(word: &str) -> Option<Match<'_>> {
    let (key, value) = word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
    let named = spellings().find(|(name, known)| *name == key && (known.takes_value || value.is_none()));
    named.map(|(_, known)| Match { value, ..known }).or_else(|| {
        let joins = |name: &str| ["-o", "-O", "-I", "-D", "-U", "-l", "-L", "-isystem"].contains(&name);
        let is_number = |name: &str| ["-m", "-t"].contains(&name) && word[2..].parse::<u32>().is_ok();
        let (name, known) = spellings().find(|(name, _)| word.starts_with(name) && (joins(name) || is_number(name)))?;
        Some(Match { value: Some(&word[name.len()..]), ..known })
    })
}
