//! What to verify, from the command line or from a launch file.

use super::values::{set_length, set_value};
use super::verifier::without_unused;
use crate::options::TimeLimit;
use anyhow::{Context, Result, anyhow, bail, ensure};
use gridstep_channel::Device;
use gridstep_channel::setting::{Given, Setting};
use gridstep_ir::{Dialect, Module};
use gridstep_report::words::{extent, nearest};
use gridstep_workbench::{Binding, Job, Launch, Signature, Source, is_launch_file};
use std::path::PathBuf;
use std::str::FromStr;

/// In work-items.
const LARGEST_LAUNCH: u64 = 1 << 48;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C, CUDA (.cu), or a launch file, which gives the sizes, values and lengths
    source: PathBuf,
    /// Only this kernel [default: each in the source]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The size of a work-group, such as 64, 16x16 or [16,16]
    #[arg(long, value_name = "SIZE", visible_aliases = ["local_size", "blockDim"], alias = "block")]
    local: Option<Size>,
    /// The number of work-groups
    #[arg(long, value_name = "SIZE", visible_aliases = ["num_groups", "gridDim"], alias = "grid")]
    groups: Option<Size>,
    /// The number of work-items, in place of --groups
    #[arg(long, value_name = "SIZE", visible_alias = "global_size", conflicts_with = "groups")]
    global: Option<Size>,
    /// The first global id
    #[arg(long, value_name = "IDS", visible_alias = "global_offset")]
    offset: Option<Size>,
    /// The bytes of CUDA's dynamic shared memory [default: enough]
    #[arg(long, value_name = "BYTES")]
    shared: Option<u64>,
    /// Fix a scalar argument, as in n=1000 [default: any value]
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// Give a buffer's length in elements, as in out=1024, and prove bounds too
    #[arg(long = "len", value_name = "NAME=COUNT")]
    lengths: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for headers here too
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<String>,
    /// Further options for the compiler, such as -cl-std=CL2.0
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<String>,
    /// Also count the races that correct programs rely on, such as writes of one value
    #[arg(long)]
    pub(super) strict_races: bool,
    /// The time for each kernel: seconds, or a time such as 2min [default: 30s]
    #[arg(long, value_name = "TIME")]
    pub(super) timeout: Option<TimeLimit>,
    /// The launch file for a counterexample [default: KERNEL-counterexample.toml]
    #[arg(long, value_name = "FILE")]
    pub(super) save: Option<PathBuf>,
    /// Write the findings as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub(super) json: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    pub(super) sarif: Option<PathBuf>,
}

#[derive(Clone)]
struct Size(Vec<u64>);

pub(super) struct Request {
    pub module: Module,
    pub source: Source,
    /// One for each kernel.
    pub settings: Vec<Setting>,
    pub proves_bounds: bool,
}

/// A launch's shape, as far as it has been given.
#[derive(Default)]
struct Shape {
    local: Option<Vec<u64>>,
    global: Option<Vec<u64>>,
    offset: Option<Vec<u64>>,
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let inner = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
        let sizes: Option<Vec<u64>> = inner.split([',', 'x', 'X']).map(|size| size.trim().parse().ok()).collect();
        let sizes = sizes.filter(|sizes| sizes.len() <= 3 && sizes.iter().all(|&size| size <= LARGEST_LAUNCH));
        sizes
            .map(Self)
            .ok_or_else(|| "give one to three whole numbers up to 2^48, such as 64, 16x16 or [16,16]".to_owned())
    }
}

fn padded(sizes: &[u64], rest: u64) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(rest))
}

/// Its values and lengths. What its buffers hold does not count.
fn arguments_of(job: &Job) -> Vec<Given> {
    let given = |(index, binding): (usize, &Binding)| match *binding {
        Binding::Value(ref bytes) => Given::value(bytes),
        Binding::Null => Given::value(&[0; 8]),
        Binding::Local(size) | Binding::Memory { size, .. } => Given::memory(index, Some(size as u64)),
        Binding::Same(_) | Binding::Sampler { .. } => Given::default(),
    };
    let mut arguments: Vec<Given> =
        job.arguments.iter().map(|argument| &argument.binding).enumerate().map(given).collect();
    for (index, argument) in job.arguments.iter().enumerate() {
        if let Binding::Same(owner) = argument.binding {
            arguments[index] = arguments[owner].clone();
        }
    }
    arguments
}

fn split(pair: &str) -> Result<(&str, &str)> {
    let (name, value) =
        pair.split_once('=').with_context(|| format!("`{pair}` has no value; write it as NAME=VALUE"))?;
    Ok((name.trim(), value.trim()))
}

impl Arguments {
    pub(super) fn read(&self) -> Result<Request> {
        let (module, source, mut settings) =
            if is_launch_file(&self.source) { self.read_launch_file()? } else { self.read_source()? };
        let signatures: Vec<Signature> =
            settings.iter().map(|own| Signature::of(&module, &module.kernels[own.kernel])).collect();
        for (pair, is_length) in
            self.values.iter().map(|pair| (pair, false)).chain(self.lengths.iter().map(|pair| (pair, true)))
        {
            let ((name, text), mut is_used) = (split(pair)?, false);
            let (own, path) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
            for (setting, signature) in settings.iter_mut().zip(&signatures) {
                let Some(index) = signature.parameters.iter().position(|parameter| parameter.name == own) else {
                    continue;
                };
                let set = if is_length { set_length } else { set_value };
                set(setting, (index, &signature.parameters[index]), path, text)
                    .with_context(|| format!("cannot set `{name}` to `{text}`"))?;
                is_used = true;
            }
            let names =
                signatures.iter().flat_map(|signature| &signature.parameters).map(|parameter| &parameter.name[..]);
            let meant = nearest(own, names).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            ensure!(is_used, "there is no argument `{own}`{meant}");
        }
        Ok(Request {
            module,
            source,
            settings,
            proves_bounds: is_launch_file(&self.source) || !self.lengths.is_empty(),
        })
    }

    fn read_launch_file(&self) -> Result<(Module, Source, Vec<Setting>)> {
        ensure!(
            self.defines.is_empty() && self.folders.is_empty() && self.options.is_none() && self.kernel.is_none(),
            "a launch file has its own `kernel` and `options`; change them there"
        );
        let Launch { job, signature, compiled, .. } = Launch::open(&self.source)?;
        let module = compiled.module.context("the source did not compile")?;
        let kernel =
            module.kernels.iter().position(|kernel| kernel.name == signature.name).context("the kernel is missing")?;
        let wide = |sizes: &Vec<usize>| sizes.iter().map(|&size| size as u64).collect();
        let shape = Shape {
            local: job.range.local.as_ref().map(wide),
            global: Some(wide(&job.range.global)),
            offset: job.range.offset.as_ref().map(wide),
        };
        let shared_bytes = self.shared.or(Some(job.shared_bytes));
        let setting = Setting { arguments: arguments_of(&job), shared_bytes, ..self.setting(&module, kernel, shape)? };
        Ok((module, job.source, vec![setting]))
    }

    fn read_source(&self) -> Result<(Module, Source, Vec<Setting>)> {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        let words: Vec<String> = defines.chain(self.folders.iter().map(|folder| format!("-I{folder}"))).collect();
        let options =
            shlex::try_join(words.iter().map(String::as_str))? + " " + self.options.as_deref().unwrap_or_default();
        let source = Source { path: std::path::absolute(&self.source)?, folder: std::env::current_dir()?, options };
        let name = self.kernel.as_deref();
        let compiled = source.compile(&source.read()?, name.filter(|name| name.contains('<')))?;
        let has_several = compiled.kernels.as_ref().is_some_and(|kernels| kernels.len() > 1);
        let only =
            (name.is_some() || !has_several).then(|| compiled.kernel(name).map(|own| own.name.clone())).transpose();
        let only =
            only.map_err(|error| match source.is_cuda() && compiled.kernels.as_ref().is_some_and(Vec::is_empty) {
                true => anyhow!("{error}; for a template, name an instance, as in --kernel 'scale<float>'"),
                false => error,
            })?;
        let module = compiled.module.context("the source did not compile")?;
        let chosen = module
            .kernels
            .iter()
            .enumerate()
            .filter(|(_, own)| !own.is_initialiser && only.as_ref().is_none_or(|only| *only == own.name));
        let settings =
            chosen.map(|(index, _)| self.setting(&module, index, Shape::default())).collect::<Result<_>>()?;
        Ok((module, source, settings))
    }

    /// The flags come before the shape that is passed.
    fn setting(&self, module: &Module, index: usize, shape: Shape) -> Result<Setting> {
        let (kernel, flag) = (&module.kernels[index], |size: &Option<Size>| size.clone().map(|size| size.0));
        let required = kernel.required_group_size.map(|size| without_unused(&size).to_vec());
        let sizes = flag(&self.local).or(shape.local).or(required);
        let sizes = sizes.context("the size of a work-group is missing; give it as in `--local 64 --groups 16`")?;
        let local = padded(&sizes, 1);
        let (counts, global) = match (flag(&self.groups), flag(&self.global).or(shape.global)) {
            (Some(groups), _) => {
                (groups.len(), std::array::from_fn(|axis| padded(&groups, 1)[axis].saturating_mul(local[axis])))
            }
            (None, Some(global)) => (global.len(), padded(&global, 1)),
            (None, None) => {
                bail!("the number of work-groups is missing; give it as in `--groups 16`, or give `--global`")
            }
        };
        let setting = Setting {
            kernel: index,
            dimensions: counts.max(sizes.len()),
            global,
            local,
            offset: padded(&flag(&self.offset).or(shape.offset).unwrap_or_default(), 0),
            sub_group_size: Device::default().group_multiple,
            arguments: vec![Given::default(); kernel.parameters.len()],
            shared_bytes: self.shared,
        };
        check_sizes(module, &setting)?;
        Ok(setting)
    }
}

fn check_sizes(module: &Module, setting: &Setting) -> Result<()> {
    let &Setting { dimensions, global, local, offset, shared_bytes, .. } = setting;
    let (kernel, device) = (&module.kernels[setting.kernel], Device::default());
    let (name, shown) = (&kernel.name, extent(&local[..dimensions]));
    let largest = kernel.largest_group.unwrap_or(device.group_size).min(device.group_size);
    let volume = |sizes: [u64; 3]| sizes.into_iter().fold(1, u64::saturating_mul);
    ensure!(volume(local) != 0 && volume(global) != 0, "a size is 0; give each as 1 or more");
    ensure!(
        volume(local) <= largest,
        "a work-group of {shown} is too large for `{name}`; the limit is {largest} work-items"
    );
    ensure!(volume(global) <= LARGEST_LAUNCH, "the launch is too large; the limit is 2^48 work-items");
    if let Some(required) = kernel.required_group_size.filter(|&required| required != local) {
        bail!("`{name}` requires work-groups of {}, and not {shown}; give that size", extent(&required));
    }
    ensure!(
        kernel.allows_uneven_groups || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])),
        "{} work-items do not make whole work-groups of {shown}; round the size up",
        extent(&global[..dimensions])
    );
    ensure!(offset == [0; 3] || module.dialect() == Dialect::OpenCl, "a CUDA launch has no offset; leave it out");
    ensure!(shared_bytes.unwrap_or(0) <= device.largest_buffer, "--shared is too large; the limit is 4 GiB");
    Ok(())
}
