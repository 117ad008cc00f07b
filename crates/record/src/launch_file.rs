//! Writes a launch file: first with its inputs, and again once the outputs are known.

use crate::NdRange;
use crate::real::{self, Handle, Parameter, Queue};
use crate::sources::SOURCE;
use anyhow::{Context, Result};
use gridstep_channel::launch_words::{ACCESS, ADDRESSING, CHANNELS, FILTERS, IMAGE_KINDS, ORDERS};
use opencl_sys::*;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq)]
pub(crate) enum Given {
    Bytes(Vec<u8>),
    /// Local memory of this size, or a null buffer.
    Nothing(usize),
    Memory(Handle),
    Sampler(Handle),
}

pub(crate) struct LaunchFile {
    folder: PathBuf,
    head: String,
    lines: Vec<Line>,
}

/// A line of `[args]`.
struct Line {
    key: String,
    value: String,
    /// Of the names of its data files.
    stem: String,
    /// The memory, if the kernel may write to it.
    output: Option<Handle>,
}

/// The kernel that comes next may take the machine down.
pub(crate) fn write_to_disk(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let unfinished = path.with_extension("part");
        let mut file = std::fs::File::create(&unfinished)?;
        file.write_all(bytes).and_then(|()| file.sync_all())?;
        std::fs::rename(unfinished, path)?;
        std::fs::File::open(path.with_file_name("."))?.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// TOML reads a string of JSON's as it is.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn word<T>(table: &[(&'static str, T)], is_it: impl Fn(&T) -> bool) -> Result<String> {
    let entry = table.iter().find(|(_, value)| is_it(value));
    entry.map(|(word, _)| quoted(word)).context("launch files have no word for an image or sampler of its")
}

fn value(bytes: &[u8], type_name: &str) -> String {
    macro_rules! number {
        ($($name:pat => $type:ty),*) => {
            match type_name {
                $($name => bytes.try_into().ok().map(|bytes| format!("{:?}", <$type>::from_ne_bytes(bytes))),)*
                _ => None,
            }
        };
    }
    let number = number! {
        "char" => i8, "uchar" => u8, "short" => i16, "ushort" => u16, "int" => i32, "uint" => u32,
        "long" => i64, "ulong" => u64, "float" => f32, "double" => f64
    };
    number.filter(|text| text != "NaN").unwrap_or_else(|| {
        format!("{{ hex = \"{}\" }}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    })
}

/// The keys of a buffer or an image, and whether a kernel may write to it.
fn memory_keys(handle: Handle, file: &str, size: usize) -> Result<(String, bool)> {
    let (memory, mut keys) = (real::describe_memory(handle), vec![format!("file = {}", quoted(file))]);
    if memory.kind == CL_MEM_OBJECT_BUFFER {
        keys.push(format!("bytes = {size}"));
    } else {
        let (_, (_, extents)) = IMAGE_KINDS
            .iter()
            .find(|(_, (kind, _))| *kind == memory.kind)
            .context("launch files have no images in buffers")?;
        let named = ["width", "height", "depth", "layers"]
            .into_iter()
            .zip(memory.extents)
            .filter(|(key, _)| extents.contains(key));
        keys.extend(named.map(|(key, extent)| format!("{key} = {extent}")));
        keys.push(format!(
            "order = {}, type = {}",
            word(&ORDERS, |order| order.0 == memory.format[0])?,
            word(&CHANNELS, |channel| channel.0 == memory.format[1])?
        ));
    }
    keys.extend(word(&ACCESS[1..], |flag| memory.flags & flag != 0).ok().map(|access| format!("access = {access}")));
    Ok((keys.join(", "), memory.flags & CL_MEM_READ_ONLY == 0))
}

fn sampler(handle: Handle) -> Result<String> {
    let [normalised, addressing, filter] = real::describe_sampler(handle);
    let addressing = word(&ADDRESSING, |&code| code == addressing)?;
    let filter = word(&FILTERS, |&code| code == filter)?;
    Ok(format!("{{ normalized = {}, addressing = {addressing}, filter = {filter} }}", normalised != 0))
}

/// All that comes before `[args]`.
pub(crate) fn head(device: &str, kernel: &str, options: &str, range: &NdRange) -> String {
    let mut head =
        format!("# Recorded on {}\nversion = 1\nsource = \"{SOURCE}\"\nkernel = {}\n", quoted(device), quoted(kernel));
    head.extend((!options.is_empty()).then(|| format!("options = {}\n", quoted(options))));
    for (key, sizes) in
        [("global", Some(&range.global)), ("local", range.local.as_ref()), ("offset", range.offset.as_ref())]
    {
        head.extend(sizes.map(|sizes| format!("{key} = {sizes:?}\n")));
    }
    head
}

impl Line {
    /// That of the argument with this index. It saves the content of memory.
    fn new(folder: &Path, arguments: &[(Parameter, Given)], index: usize, queue: &Queue) -> Result<Self> {
        let (Parameter { name, type_name, space, .. }, given) = &arguments[index];
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let (stem, key) = if is_plain { (name.clone(), name.clone()) } else { (index.to_string(), quoted(name)) };
        let is_buffer = matches!(*space, CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT);
        let may_write = |(other, its): &(Parameter, Given)| {
            its == given && other.qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) == 0
        };
        let mut output = None;
        let value = match (given, arguments[..index].iter().find(|(_, earlier)| earlier == given)) {
            (Given::Bytes(_) | Given::Nothing(_), _) if is_buffer => quoted("null"),
            (Given::Bytes(bytes), _) => value(bytes, type_name),
            (Given::Nothing(size), _) => format!("{{ bytes = {size} }}"),
            (&Given::Sampler(handle), _) => sampler(handle)?,
            (Given::Memory(_), Some((owner, _))) => format!("{{ same_as = {} }}", quoted(&owner.name)),
            (&Given::Memory(memory), None) => {
                let (file, content) = (format!("{stem}.in.bin"), queue.read(memory)?);
                write_to_disk(&folder.join(&file), &content)?;
                let (keys, is_writable) = memory_keys(memory, &file, content.len())?;
                output = (is_writable && arguments.iter().any(may_write)).then_some(memory);
                format!("{{ {keys} }}")
            }
        };
        Ok(Self { key, value, stem, output })
    }
}

impl LaunchFile {
    pub fn begin(folder: &Path, head: String, arguments: &[(Parameter, Given)], queue: &Queue) -> Result<Self> {
        let lines = (0..arguments.len()).map(|index| Line::new(folder, arguments, index, queue));
        let file = Self { folder: folder.to_owned(), head, lines: lines.collect::<Result<_>>()? };
        file.save().map(|()| file)
    }

    fn save(&self) -> Result<()> {
        let lines: String = self.lines.iter().map(|Line { key, value, .. }| format!("{key} = {value}\n")).collect();
        write_to_disk(&self.folder.join("launch.toml"), format!("{}\n[args]\n{lines}", self.head).as_bytes())
    }

    pub fn finish(mut self, queue: &Queue) -> Result<()> {
        for line in &mut self.lines {
            let Some(memory) = line.output else { continue };
            let content = queue.read(memory).context("it failed on the device, and only its inputs are kept")?;
            let file = format!("{}.out.bin", line.stem);
            write_to_disk(&self.folder.join(&file), &content)?;
            line.value = format!("{}, expect = {} }}", line.value.trim_end_matches(" }"), quoted(&file));
        }
        self.save()
    }
}
