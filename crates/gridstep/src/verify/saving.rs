//! Writes a counterexample as a launch file.

use anyhow::{Context, Result, bail, ensure};
use gridstep_channel::setting::{Origin, Setting};
use gridstep_ir::{Dialect, Loc, Module};
use gridstep_report::short_path;
use gridstep_verify::{Counterexample, Input, Passed, Place};
use gridstep_workbench::{Kind, Layout, Parameter, Signature, Source};
use std::path::{Path, PathBuf};

/// Only a file that starts with this is replaced unasked.
const HEADING: &str = "# An input that `gridstep verify` found.";
/// More numbers than this go into a file of their own.
const MOST_LISTED: usize = 256;

/// How a launch file can build the kernel.
pub(super) struct Provenance {
    source: Option<Source>,
    /// What the program handed over, if the source's file holds something else.
    text: Option<String>,
}

impl From<Source> for Provenance {
    fn from(source: Source) -> Self {
        Self { source: Some(source), text: None }
    }
}

impl Provenance {
    pub fn of(module: &Module, kernel: usize, origin: Option<&Origin>) -> Self {
        let locs = module.functions[module.kernels[kernel].function].insts().map(|inst| inst.loc);
        let position = module.debug.position(locs.into_iter().find(|&loc| loc != Loc::default()).unwrap_or_default());
        let (path, folder) =
            (PathBuf::from(&module.debug.files[position.file].path), std::env::current_dir().unwrap_or_default());
        let text = origin.filter(|origin| std::fs::read_to_string(&path).ok().as_ref() != Some(&origin.text));
        let source = Source { path, folder, options: origin.map(|origin| origin.options.clone()).unwrap_or_default() };
        Self {
            source: (origin.is_some() || source.is_cuda()).then_some(source),
            text: text.map(|origin| origin.text.clone()),
        }
    }
}

/// Saves it, adds notes on its input to its findings, and gives the verdict's words.
pub(super) fn present(
    example: &mut Counterexample,
    (module, setting): (&Module, &Setting),
    provenance: &Provenance,
    wanted: Option<&Path>,
) -> String {
    let signature = Signature::of(module, &module.kernels[setting.kernel]);
    let shown = |(parameter, passed): (&Parameter, &Passed)| match passed {
        Passed::Value { bytes, pointers } if pointers.is_empty() => {
            Some(format!("{} = {}", parameter.name, listed(&parameter.layout, bytes, 4)?))
        }
        _ => None,
    };
    let values: Vec<String> = signature.parameters.iter().zip(&example.input.arguments).filter_map(shown).collect();
    let mut notes =
        Vec::from_iter((!values.is_empty()).then(|| format!("the verifier's input has {}", values.join(", "))));
    notes.extend(
        example
            .overruns
            .then(|| "with this input, other accesses leave the buffers that were made up for it".to_owned()),
    );
    let writer =
        Writer { signature: &signature, setting, input: &example.input, is_cuda: module.dialect() == Dialect::Cuda };
    let outcome = match writer.save(provenance, wanted) {
        Ok(path) => {
            let path = short_path(&path.to_string_lossy()).to_owned();
            notes.push(format!("the input is saved as {path}"));
            let quoted = shlex::try_quote(&path).unwrap_or_default();
            format!("run it with `gridstep launch {quoted}`, or debug it with `gridstep gdb {quoted}`")
        }
        Err(error) => format!("it is not saved as a launch file: {error:#}"),
    };
    example.findings.iter_mut().for_each(|finding| finding.notes.extend(notes.clone()));
    format!("refuted `{}` by an input that the engine ran; {outcome}", signature.name)
}

/// In TOML. None if there are more numbers than `most`, or any that it cannot spell.
fn listed(layout: &Layout, bytes: &[u8], most: usize) -> Option<String> {
    let scalar = layout.only_scalar().filter(|_| bytes.len() / layout.size * layout.leaves().len() <= most)?;
    let is_spelt =
        |number: &gridstep_workbench::Number| number.real().is_finite() && (scalar.is_float() || number.real() < 9e18);
    let words: Vec<String> = layout
        .numbers(bytes)
        .map(|number| is_spelt(&number).then(|| scalar.exact_text(number)))
        .collect::<Option<_>>()?;
    Some(if let [only] = &words[..] { only.clone() } else { format!("[{}]", words.join(", ")) })
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

struct Writer<'a> {
    signature: &'a Signature,
    setting: &'a Setting,
    input: &'a Input,
    is_cuda: bool,
}

impl Writer<'_> {
    fn usual_path(&self) -> PathBuf {
        let stem: String = self
            .signature
            .name
            .chars()
            .map(|letter| if letter.is_alphanumeric() { letter } else { '_' })
            .take(100)
            .collect();
        let is_free = |path: &PathBuf| {
            !path.exists() || std::fs::read_to_string(path).is_ok_and(|text| text.starts_with(HEADING))
        };
        let numbered = (2..).map(|number| format!("{stem}-counterexample-{number}.toml"));
        std::iter::once(format!("{stem}-counterexample.toml"))
            .chain(numbered)
            .map(PathBuf::from)
            .find(is_free)
            .unwrap_or_default()
    }

    fn save(&self, provenance: &Provenance, wanted: Option<&Path>) -> Result<PathBuf> {
        let source =
            provenance.source.as_ref().context("the kernel does not come from one source in OpenCL C or CUDA")?;
        let path = std::path::absolute(wanted.map_or_else(|| self.usual_path(), Path::to_owned))?;
        ensure!(
            path.extension().is_some_and(|ending| ending == "toml"),
            "the name that --save gives must end in .toml"
        );
        let mut files =
            Vec::from_iter(provenance.text.as_ref().map(|text| (path.with_extension("cl"), text.as_bytes())));
        let code = files.first().map_or(&source.path, |(copy, _)| copy);
        let code = code.strip_prefix(path.with_file_name("")).unwrap_or(code).to_string_lossy();
        let mut text =
            format!("{HEADING}\nversion = 1\nsource = {}\nkernel = {}\n", quoted(&code), quoted(&self.signature.name));
        let mut options = source.absolute_options()?;
        // The last two name the source's own folder, which is searched anyway.
        options.truncate(options.len() - if provenance.text.is_none() { 2 } else { 0 });
        if !options.is_empty() {
            text += &format!("options = {}\n", quoted(&shlex::try_join(options.iter().map(String::as_str))?));
        }
        text += &(self.sizes() + "\n[args]\n");
        for (index, parameter) in self.signature.parameters.iter().enumerate() {
            let value = self
                .argument(index, &path, &mut files)
                .with_context(|| format!("launch files cannot say what `{}` is", parameter.name))?;
            let is_bare = parameter.name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            text += &format!("{} = {value}\n", if is_bare { parameter.name.clone() } else { quoted(&parameter.name) });
        }
        for (path, bytes) in files.into_iter().chain([(path.clone(), text.as_bytes())]) {
            std::fs::write(&path, bytes).with_context(|| format!("cannot write to {}", path.display()))?;
        }
        Ok(path)
    }

    fn sizes(&self) -> String {
        let Setting { dimensions, global, local, offset, .. } = self.setting;
        let line = |key: &str, sizes: &[u64; 3]| format!("{key} = {:?}\n", &sizes[..*dimensions]);
        let shared = self.input.shared_bytes;
        match self.is_cuda {
            true => {
                let grid = line("grid", &[0, 1, 2].map(|axis| global[axis] / local[axis]));
                grid + &line("block", local) + &if shared == 0 { String::new() } else { format!("shared = {shared}\n") }
            }
            false => {
                line("global", global)
                    + &line("local", local)
                    + &if *offset == [0; 3] { String::new() } else { line("offset", offset) }
            }
        }
    }

    fn argument<'a>(&'a self, index: usize, path: &Path, files: &mut Vec<(PathBuf, &'a [u8])>) -> Result<String> {
        let Parameter { name, layout, kind, .. } = &self.signature.parameters[index];
        let length = |size: usize| {
            if size.is_multiple_of(layout.size) {
                format!("len = {}", size / layout.size)
            } else {
                format!("bytes = {size}")
            }
        };
        let mut content = |bytes: &'a [u8], list: Option<String>| match list {
            _ if bytes.iter().all(|&byte| byte == 0) => "fill = 0".to_owned(),
            Some(list) => format!("values = [{}]", list.trim_matches(['[', ']'])),
            None => {
                let file = path.with_extension(format!("{name}.bin"));
                files.push((file.clone(), bytes));
                format!("file = {}", quoted(&file.file_name().unwrap_or_default().to_string_lossy()))
            }
        };
        Ok(match self.input.arguments[index] {
            Passed::Value { ref bytes, ref pointers } if pointers.is_empty() => {
                let hex = || {
                    format!(
                        "{{ hex = \"{}\" }}",
                        bytes.iter().take(layout.size).map(|byte| format!("{byte:02x}")).collect::<String>()
                    )
                };
                listed(layout, bytes, 1).unwrap_or_else(hex)
            }
            Passed::Local(size) => format!("{{ {} }}", length(size as usize)),
            Passed::Bits(0) if *kind == Kind::Buffer => quoted("null"),
            Passed::Sampler => "{ addressing = \"clamp_to_edge\", filter = \"nearest\" }".to_owned(),
            Passed::Image { memory, dimensions, size } => {
                let extents = ["width", "height", "depth"].iter().zip(size).take(dimensions);
                let extents: String = extents.map(|(key, size)| format!("{key} = {size}, ")).collect();
                format!("{{ {extents}{} }}", content(&self.input.memories[memory].bytes, None))
            }
            Passed::Pointer(place @ Place::Buffer { memory, start, size, distance }) => {
                let sharer =
                    self.input.arguments[..index].iter().enumerate().find_map(|(other, passed)| match *passed {
                        Passed::Pointer(theirs @ Place::Buffer { memory: own, .. }) if own == memory => {
                            Some((other, theirs))
                        }
                        _ => None,
                    });
                let bytes = &self.input.memories[memory].bytes[(start + distance) as usize..(start + size) as usize];
                match sharer {
                    None => {
                        let list =
                            listed(layout, bytes, MOST_LISTED).filter(|_| bytes.len().is_multiple_of(layout.size));
                        format!("{{ {}, {} }}", length(bytes.len()), content(bytes, list))
                    }
                    Some((other, theirs)) if theirs == place => {
                        format!("{{ same_as = {} }}", quoted(&self.signature.parameters[other].name))
                    }
                    Some(_) => bail!("it shares memory with another argument, from another start"),
                }
            }
            _ => bail!("it holds an address"),
        })
    }
}
