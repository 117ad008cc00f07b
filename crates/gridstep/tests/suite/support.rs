use gridstep_report::{Finding, Kind, Role};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

pub const GRIDSTEP: &str = env!("CARGO_BIN_EXE_gridstep");
const MARKER: &str = "// expect: ";

/// A kind and a line.
pub type Mark = (Kind, u32);

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// The lines that end in a comment such as `// expect: data-race`.
pub fn marks_in(source: &str) -> BTreeSet<Mark> {
    let marked = source.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once(MARKER)?.1, line)));
    marked.flat_map(|(kinds, line)| kinds.split(',').map(move |kind| (kind.trim().parse().unwrap(), line))).collect()
}

pub fn without_marks(source: &str) -> String {
    source.lines().map(|line| line.split(MARKER).next().unwrap().trim_end().to_owned() + "\n").collect()
}

/// The program that launches the kernels of a file as its comments say.
pub static RUN_KERNELS: LazyLock<String> = LazyLock::new(|| {
    let scratch = Scratch::new();
    scratch.compile(&fixture("hosts/run_kernels.c"), &["-g"]);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("run_kernels");
    std::fs::rename(scratch.path("host"), &kept).unwrap();
    kept.to_str().unwrap().to_owned()
});

/// A folder to work in.
pub struct Scratch(tempfile::TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub findings: Vec<Finding>,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Another process writes it, since a file that a thread of ours has open while another forks cannot be run.
    pub fn write_program(&self, name: &str, text: &str) {
        let script = r#"printf %s "$1" > "$0" && chmod +x "$0""#;
        assert_eq!(Run::of(self.command("sh").args(["-c", script, name, text])).status, Some(0));
    }

    /// Builds `./host`.
    pub fn compile(&self, source: &Path, flags: &[&str]) {
        let mut gcc = self.command("gcc");
        let built = Run::of(gcc.arg(source).args(flags).args(["-o", "host", "-lOpenCL", "-lm", "-pthread"]));
        assert_eq!(built.status, Some(0), "{}", built.stderr);
    }

    /// Runs `gridstep cc`, which must succeed.
    #[track_caller]
    pub fn cc(&self, arguments: &[&str]) -> Run {
        let built = self.gridstep(&[&["cc"], arguments].concat());
        assert_eq!(built.status, Some(0), "{}", built.stderr);
        built
    }

    /// A command that is killed if it hangs.
    pub fn command(&self, program: &str) -> Command {
        let (mut command, shared) = (Command::new("timeout"), Path::new(env!("CARGO_TARGET_TMPDIR")));
        command.args(["-k1", "120", program]).current_dir(self.path("")).env("GRIDSTEP_HOME", shared.join("home"));
        command
            .env("POCL_CACHE_DIR", shared.join("pocl"))
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn gridstep(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(GRIDSTEP).args(arguments))
    }

    pub fn run(&self, options: &[&str], program: &[&str]) -> Run {
        let run = self.gridstep(&[&["run", "--json", "findings.jsonl"], options, &["--"], program].concat());
        let findings =
            read(self.path("findings.jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Run { findings, ..run }
    }

    /// The output of a program on PoCL.
    pub fn oracle(&self, program: &[&str]) -> String {
        let run = Run::of(
            self.command(program[0]).args(&program[1..]).env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"),
        );
        assert_eq!(run.status, Some(0), "on PoCL: {}", run.stderr);
        run.stdout
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: status.code(), stdout, stderr, findings: Vec::new() }
    }

    /// The lines of a file that the findings are about.
    pub fn marks(&self, file: &str) -> BTreeSet<Mark> {
        self.findings.iter().flat_map(|finding| marks_of(finding, file)).collect()
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.findings.iter().map(|finding| finding.kind).collect()
    }

    #[track_caller]
    pub fn assert_clean(&self) -> &Self {
        assert!(self.status == Some(0) && self.findings.is_empty(), "status {:?}\n{}", self.status, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr);
        self
    }
}

pub fn marks_of(finding: &Finding, file: &str) -> BTreeSet<Mark> {
    let is_fault = |role| {
        matches!(role, Role::Fault | Role::Other | Role::Also | Role::Call | Role::OtherCall)
            || finding.kind == Kind::Leak
    };
    let places = finding
        .locations
        .iter()
        .filter(|at| is_fault(at.role) && at.file.as_ref().is_some_and(|path| Path::new(path).ends_with(file)));
    places.filter_map(|at| Some((finding.kind, at.line?))).collect()
}
