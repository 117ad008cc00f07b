//! A C or CUDA program that does what a launch file says, and prints the same.

use crate::file::{Array, Dump, Launch, Pattern};
use crate::job::{Argument, Binding, Image, Job};
use crate::layout::Slot;
use crate::number::Scalar;
use crate::results::{FIRST_SHOWN, LAST_SHOWN, MOST_SHOWN};
use crate::source::include_line;
use anyhow::{Context, Result};
use gridstep_ir::debug::Encoding;
use std::fmt::Write;

/// More bytes than this go into a file beside the program.
const MOST_EMBEDDED: usize = 1 << 16;
/// What is added to an argument's variable to name the others that belong to it.
const SUFFIXES: [&str; 5] = ["_memory", "_numbers", "_element", "_input", "_expected"];

const COMMON: &str = include_str!("../host/common.c");
const OPENCL: &str = include_str!("../host/opencl.c");
const CUDA: &str = include_str!("../host/cuda.c");

/// It has no sequence that C would read as anything but text.
fn literal(text: &[u8]) -> String {
    let escaped = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.iter().map(escaped).collect::<String>())
}

fn byte_list(bytes: &[u8]) -> String {
    let rows: Vec<String> =
        bytes.chunks(16).map(|row| row.iter().map(|byte| format!("{byte},")).collect::<Vec<_>>().join(" ")).collect();
    if rows.len() > 1 {
        format!("{{\n    {}\n}}", rows.join("\n    "))
    } else {
        format!("{{{}}}", rows.concat().trim_end_matches(','))
    }
}

fn c_type(scalar: Scalar) -> Option<String> {
    match (scalar.encoding, scalar.size) {
        (Encoding::Float, 2) => None,
        (Encoding::Float, _) => Some(scalar.name().to_owned()),
        (encoding, size) => Some(format!("{}int{}_t", if encoding == Encoding::Signed { "" } else { "u" }, 8 * size)),
    }
}

fn size_list(sizes: &[usize]) -> String {
    format!("{{{}}}", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
}

/// The variable for an argument. It has the argument's name, unless C would refuse that or it could clash.
fn variable(arguments: &[Argument], index: usize) -> String {
    let name = &arguments[index].name;
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let mut stems = SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
    let clashes = stems.any(|stem| arguments.iter().any(|other| other.name == stem));
    if is_plain && !clashes { format!("arg_{name}") } else { format!("arg_{index}") }
}

/// As a `struct Number`.
fn describe_slot(slot: Slot, array: &Array) -> String {
    let kind = match slot.scalar.encoding {
        Encoding::Bool | Encoding::Unsigned => "UNSIGNED",
        Encoding::Signed => "SIGNED",
        Encoding::Float => "REAL",
    };
    format!("{{{}, {kind}, {}, {:e}}}", slot.offset, slot.scalar.size, array.tolerance_of(slot.scalar))
}

/// As a `struct Image`.
fn describe_image(Image { kind, order, channel, region, depth, layers }: Image) -> String {
    format!("(struct Image){{{kind:#x}, {order:#x}, {channel:#x}, {}, {depth}, {layers}}}", size_list(&region))
}

/// A path, and the content.
type DataFile = (String, Vec<u8>);

#[derive(Default)]
struct Writer<'a> {
    /// The start of the paths of `files`.
    stem: &'a str,
    files: Vec<DataFile>,
    /// What comes before `main`.
    data: String,
    /// The parts of `main`, in their order.
    start: String,
    setup: String,
    launch: String,
    ending: String,
}

impl Writer<'_> {
    /// Gives an expression for the bytes.
    fn embed(&mut self, name: &str, bytes: &[u8]) -> Result<String> {
        if bytes.len() <= MOST_EMBEDDED {
            writeln!(self.data, "static const unsigned char {name}[] = {};", byte_list(bytes))?;
            return Ok(name.to_owned());
        }
        let file = format!("{}.{name}.bin", self.stem);
        self.files.push((file.clone(), bytes.to_vec()));
        Ok(format!("load({}, {})", literal(file.as_bytes()), bytes.len()))
    }

    /// Declares a number as that, where C has a plain literal for it, and anything else as bytes.
    fn value(&mut self, name: &str, bytes: &[u8], scalar: Option<Scalar>) -> Result<()> {
        let scalar = scalar.filter(|scalar| scalar.size == bytes.len() && scalar.read(bytes).real().abs() < 1e18);
        match scalar.zip(scalar.and_then(c_type)) {
            Some((scalar, ty)) => {
                let suffix = if ty == "float" { "f" } else { "" };
                writeln!(self.setup, "    {ty} {name} = {}{suffix};", scalar.exact_text(scalar.read(bytes)))?;
            }
            None => writeln!(self.setup, "    unsigned char {name}[] = {};", byte_list(bytes))?,
        }
        Ok(())
    }

    /// Declares and fills the host's copy of a buffer.
    fn array(&mut self, name: &str, size: usize, argument: &Argument, array: &Array) -> Result<()> {
        let slots = array.layout.slots();
        let numbers: Vec<_> = slots.iter().map(|&slot| describe_slot(slot, array)).collect();
        writeln!(self.data, "static const struct Number {name}_numbers[] = {{{}}};", numbers.join(", "))?;
        let (title, element, count) = (literal(argument.name.as_bytes()), array.layout.size, slots.len());
        writeln!(
            self.setup,
            "    struct Array {name} = new_array({title}, {size}, {element}, {name}_numbers, {count});"
        )?;
        let Some(content) = &argument.content else { return Ok(()) };
        let can_count_up = slots.iter().all(|slot| !["half", "bool"].contains(&slot.scalar.name()));
        match array.pattern {
            Some(Pattern::Iota) if can_count_up => writeln!(self.setup, "    count_up(&{name});")?,
            Some(Pattern::Repeat) if element <= size => {
                let first = self.embed(&format!("{name}_element"), &content[..element])?;
                writeln!(self.setup, "    repeat(&{name}, {first});")?;
            }
            _ => {
                let bytes = self.embed(&format!("{name}_input"), content)?;
                writeln!(self.setup, "    memcpy({name}.bytes, {bytes}, {name}.size);")?;
            }
        }
        Ok(())
    }

    /// What is done with a buffer after the launch.
    fn conclude(&mut self, name: &str, argument: &Argument, array: &Array) -> Result<()> {
        if argument.is_read_back {
            let print = match array.dump {
                Some(Dump::Hexadecimal) => "dump_in_hexadecimal",
                Some(Dump::Decimal) => "dump",
                None => "show",
            };
            writeln!(self.ending, "    download({name}_memory, &{name});\n    {print}(&{name});")?;
        }
        if let Some(expected) = &array.expected {
            let bytes = self.embed(&format!("{name}_expected"), expected)?;
            writeln!(self.ending, "    status |= check(&{name}, {bytes});")?;
        }
        Ok(writeln!(self.ending, "    release({name}_memory, &{name});")?)
    }

    fn argument(&mut self, launch: &Launch, index: usize) -> Result<()> {
        let argument = &launch.job.arguments[index];
        let name = variable(&launch.job.arguments, index);
        let passed = match (&argument.binding, &launch.arrays[index]) {
            (Binding::Local(size), _) => return Ok(writeln!(self.setup, "    pass({index}, {size}, NULL);")?),
            (Binding::Value(bytes), _) => {
                self.value(&name, bytes, launch.signature.parameters[index].layout.only_scalar())?;
                name
            }
            (&Binding::Memory { size, flags, image }, Some(array)) => {
                self.array(&name, size, argument, array)?;
                let is_filled = u8::from(argument.content.is_some());
                let creation = match image {
                    Some(image) => format!("new_image(&{name}, {flags}, {is_filled}, {})", describe_image(image)),
                    None => format!("new_buffer(&{name}, {flags}, {is_filled})"),
                };
                writeln!(self.setup, "    Memory {name}_memory = {creation};")?;
                self.conclude(&name, argument, array)?;
                format!("{name}_memory")
            }
            (&Binding::Same(owner), _) => format!("{}_memory", variable(&launch.job.arguments, owner)),
            (&Binding::Sampler { is_normalised, addressing, filter }, _) => {
                let truth = u8::from(is_normalised);
                writeln!(self.setup, "    cl_sampler {name} = new_sampler({truth}, {addressing:#x}, {filter:#x});")?;
                name
            }
            (Binding::Null | Binding::Memory { .. }, _) => {
                writeln!(self.setup, "    Memory {name} = NULL;")?;
                name
            }
        };
        Ok(writeln!(self.setup, "    pass({index}, sizeof {passed}, &{passed});")?)
    }

    fn cuda_launch(&mut self, Job { source, kernel, range, shared_bytes, .. }: &Job) -> Result<()> {
        writeln!(self.data, "\n#define main unused_main\n{}\n#undef main", include_line(&source.path)?)?;
        let grid = size_list(&range.grid().context("a CUDA launch has whole blocks")?);
        let block = size_list(range.local.as_deref().unwrap_or_default());
        self.launch = format!("launch((const void *)({kernel}), {grid}, {block}, {shared_bytes});");
        Ok(())
    }

    fn opencl_launch(&mut self, Job { source, kernel, range, .. }: &Job) -> Result<()> {
        let (text, options) = source.self_contained()?;
        let lines: Vec<String> = text.split_inclusive(|&byte| byte == b'\n').map(literal).collect();
        writeln!(self.data, "\nstatic const char *source[] = {{\n    {},\n}};", lines.join(",\n    "))?;
        let [options, kernel] = [&options, kernel].map(|text| literal(text.as_bytes()));
        writeln!(self.start, "    open_device(count > 1 ? words[1] : \"\");")?;
        writeln!(self.start, "    build(source, {}, {options}, {kernel});\n", lines.len())?;
        let [offset, global, local] = [range.offset.as_ref(), Some(&range.global), range.local.as_ref()]
            .map(|sizes| sizes.map_or("NULL".to_owned(), |sizes| format!("(size_t[]){}", size_list(sizes))));
        self.launch = format!("launch({}, {offset}, {global}, {local});", range.global.len());
        Ok(())
    }
}

/// Gives the text, and the files that it reads. Their paths start with `stem`.
pub fn host_program(launch: &Launch, stem: &str) -> Result<(String, Vec<DataFile>)> {
    let mut writer = Writer { stem, ..Writer::default() };
    (0..launch.job.arguments.len()).try_for_each(|index| writer.argument(launch, index))?;
    let (helpers, parameters) = if launch.job.source.is_cuda() {
        writer.cuda_launch(&launch.job)?;
        (CUDA, "void")
    } else {
        writer.opencl_launch(&launch.job)?;
        (OPENCL, "int count, char **words")
    };
    // The first paragraph must come before any header.
    let (intro, helpers) = helpers.split_once("\n\n").unwrap_or_default();
    let common = COMMON
        .replace("MOST_SHOWN_VALUE", &MOST_SHOWN.to_string())
        .replace("FIRST_SHOWN_VALUE", &FIRST_SHOWN.to_string())
        .replace("LAST_SHOWN_VALUE", &LAST_SHOWN.to_string());
    let Writer { files, data, start, setup, launch, ending, .. } = writer;
    let body = format!("{start}{setup}\n    {launch}\n\n    int status = 0;\n{ending}    return status;\n");
    Ok((format!("{intro}\n\n{common}\n{helpers}\n{data}\nint main({parameters}) {{\n{body}}}\n"), files))
}
