//! The options of `clBuildProgram`.

use crate::Hazards;
use std::path::PathBuf;

const STANDARDS: &[&str] = &["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++1.0", "CLC++2021"];

/// Options that only permit optimisations, or ask for what is always done.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-g",
];

/// Beginnings of vendors' options, which have no meaning here.
const VENDOR_PREFIXES: &[&str] =
    &["-cl-nv-", "-nv-", "-cl-intel-", "-cl-arm-", "-qcom-", "-ze-", "-fno-bin-", "-fbin-", "-save-temps", "-O"];

#[derive(Debug, thiserror::Error)]
pub enum InvalidOption {
    #[error("the build options have an unclosed quote")]
    UnclosedQuote,
    #[error("the build option `{0}` needs a value after it")]
    MissingValue(String),
    #[error("`{0}` is not an OpenCL build option; correct or remove it")]
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) standard: String,
    pub(crate) arguments: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    pub source_files: Vec<PathBuf>,
    pub hazards: Hazards,
    pub(crate) wants_even_groups: bool,
    pub missing_extensions: Vec<String>,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, InvalidOption> {
        let mut options = Self {
            standard: "CL1.2".into(),
            arguments: Vec::new(),
            include_folders: Vec::new(),
            source_files: Vec::new(),
            hazards: Hazards::default(),
            wants_even_groups: false,
            missing_extensions: Vec::new(),
        };
        let mut words = shlex::split(&text.replace('\r', " ")).ok_or(InvalidOption::UnclosedQuote)?.into_iter();
        while let Some(word) = words.next() {
            if let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) {
                let value = if attached.is_empty() { words.next() } else { Some(attached.to_owned()) };
                let value = value.ok_or_else(|| InvalidOption::MissingValue(word.clone()))?;
                options.include_folders.extend((flag == "-I").then(|| value.clone().into()));
                options.arguments.extend([flag.to_owned(), value]);
            } else if let Some(standard) = word.strip_prefix("-cl-std=").map(str::to_uppercase) {
                options.standard =
                    STANDARDS.contains(&&*standard).then_some(standard).ok_or(InvalidOption::Unknown(word))?;
            } else if word == "-cl-uniform-work-group-size" {
                options.wants_even_groups = true;
            } else if word == "-s" {
                // Intel's compiler takes the source's path, for its debugger.
                options.source_files.push(words.next().ok_or(InvalidOption::MissingValue(word))?.into());
            } else if word == "-cl-fast-relaxed-math" {
                options.arguments.push("-D__FAST_RELAXED_MATH__=1".into());
            } else if word == "-w" || word == "-cl-single-precision-constant" || is_warning_flag(&word) {
                options.arguments.push(word);
            } else if !is_without_effect(&word) {
                return Err(InvalidOption::Unknown(word));
            }
        }
        // Programs that ask for 1.0 or 1.1 use printf and `static` all the same, and vendors let them.
        if matches!(&*options.standard, "CL1.0" | "CL1.1") {
            options.standard = "CL1.2".into();
        }
        Ok(options)
    }

    /// Puts a folder before those that the program named.
    pub fn search_first(&mut self, folder: PathBuf) {
        self.arguments.splice(0..0, ["-I".to_owned(), folder.to_string_lossy().into_owned()]);
        self.include_folders.insert(0, folder);
    }

    pub(crate) fn allows_uneven_groups(&self) -> bool {
        !self.wants_even_groups && self.has_feature_macros()
    }

    pub(crate) fn is_cpp(&self) -> bool {
        self.standard.starts_with("CLC++")
    }

    pub(crate) fn has_feature_macros(&self) -> bool {
        !self.standard.starts_with("CL1")
    }
}

fn is_without_effect(word: &str) -> bool {
    WITHOUT_EFFECT.contains(&word) || VENDOR_PREFIXES.iter().any(|start| word.starts_with(start))
}

/// With a comma, as in `-Wp,`, it would pass arguments to another tool.
fn is_warning_flag(word: &str) -> bool {
    word.starts_with("-W") && !word.contains(',')
}
