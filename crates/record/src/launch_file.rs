//! Writes a launch file: first with its inputs, and again once the outputs are known.

use crate::Range;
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
    /// Each line of `[args]`, with the memory that the kernel may write and the stem of its files.
    lines: Vec<(String, Option<(Handle, String)>)>,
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
    Ok(quoted(
        table
            .iter()
            .find(|(_, value)| is_it(value))
            .context("launch files have no word for an image or sampler of its")?
            .0,
    ))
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
    let number = number!("char" => i8, "uchar" => u8, "short" => i16, "ushort" => u16, "int" => i32, "uint" => u32, "long" => i64, "ulong" => u64, "float" => f32, "double" => f64);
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

impl LaunchFile {
    pub fn begin(
        folder: &Path,
        (kernel, options, range): (&str, &str, &Range),
        arguments: &[(Parameter, Given)],
        queue: &Queue,
    ) -> Result<Self> {
        let mut head = format!(
            "# Recorded on {}\nversion = 1\nsource = \"{SOURCE}\"\nkernel = {}\n",
            quoted(&queue.device_name()),
            quoted(kernel)
        );
        head.extend((!options.is_empty()).then(|| format!("options = {}\n", quoted(options))));
        for (key, sizes) in
            [("global", Some(&range.global)), ("local", range.local.as_ref()), ("offset", range.offset.as_ref())]
        {
            head.extend(sizes.map(|sizes| format!("{key} = {sizes:?}\n")));
        }
        let mut lines = Vec::new();
        for (index, (parameter, given)) in arguments.iter().enumerate() {
            let is_plain = parameter.name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            let (stem, key) = if is_plain {
                (parameter.name.clone(), parameter.name.clone())
            } else {
                (index.to_string(), quoted(&parameter.name))
            };
            let is_buffer = matches!(parameter.space, CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT);
            let is_written = |(other, own): &(Parameter, Given)| {
                own == given && other.qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) == 0
            };
            let (text, output) = match (given, arguments[..index].iter().find(|(_, earlier)| earlier == given)) {
                (Given::Bytes(_) | Given::Nothing(_), _) if is_buffer => ("\"null\"".to_owned(), None),
                (Given::Bytes(bytes), _) => (value(bytes, &parameter.type_name), None),
                (Given::Nothing(size), _) => (format!("{{ bytes = {size} }}"), None),
                (&Given::Sampler(sampler), _) => {
                    let [is_normalised, addressing, filter] = real::describe_sampler(sampler);
                    let (addressing, filter) =
                        (word(&ADDRESSING, |&code| code == addressing)?, word(&FILTERS, |&code| code == filter)?);
                    (
                        format!(
                            "{{ normalized = {}, addressing = {addressing}, filter = {filter} }}",
                            is_normalised != 0
                        ),
                        None,
                    )
                }
                (Given::Memory(_), Some((owner, _))) => (format!("{{ same_as = {} }}", quoted(&owner.name)), None),
                (&Given::Memory(memory), None) => {
                    let (file, content) = (format!("{stem}.in.bin"), queue.read(memory)?);
                    write_to_disk(&folder.join(&file), &content)?;
                    let (keys, is_writable) = memory_keys(memory, &file, content.len())?;
                    (
                        format!("{{ {keys} }}"),
                        (is_writable && arguments.iter().any(is_written)).then_some((memory, stem)),
                    )
                }
            };
            lines.push((format!("{key} = {text}"), output));
        }
        let file = Self { folder: folder.to_owned(), head, lines };
        file.save().map(|()| file)
    }

    fn save(&self) -> Result<()> {
        let lines: String = self.lines.iter().map(|(line, _)| format!("{line}\n")).collect();
        write_to_disk(&self.folder.join("launch.toml"), format!("{}\n[args]\n{lines}", self.head).as_bytes())
    }

    pub fn finish(mut self, queue: &Queue) -> Result<()> {
        for (line, output) in &mut self.lines {
            let Some((memory, stem)) = output else { continue };
            let (file, content) = (
                format!("{stem}.out.bin"),
                queue.read(*memory).context("it failed on the device, and only its inputs are kept")?,
            );
            write_to_disk(&self.folder.join(&file), &content)?;
            *line = format!("{}, expect = {} }}", line.trim_end_matches(" }"), quoted(&file));
        }
        self.save()
    }
}
