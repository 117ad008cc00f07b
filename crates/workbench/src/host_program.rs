//! A C or CUDA program that does what a launch file says, and prints the same.

use crate::file::{Array, Launch, Pattern};
use crate::job::{Argument, Binding};
use crate::number::Scalar;
use crate::results::{FIRST_SHOWN, LAST_SHOWN, MOST_SHOWN};
use anyhow::{Result, ensure};
use gridstep_ir::debug::Encoding;
use std::fmt::Write;

/// More bytes than this go into a file beside the program.
const MOST_EMBEDDED: usize = 1 << 16;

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

#[derive(Default)]
struct Writer {
    data: String,
    setup: String,
    ending: String,
    files: Vec<(String, Vec<u8>)>,
}

impl Writer {
    /// Gives an expression for the bytes.
    fn embed(&mut self, name: &str, bytes: &[u8], stem: &str) -> Result<String> {
        if bytes.len() <= MOST_EMBEDDED {
            writeln!(self.data, "static const unsigned char {name}[] = {};", byte_list(bytes))?;
            return Ok(name.to_owned());
        }
        let file = format!("{stem}.{name}.bin");
        self.files.push((file.clone(), bytes.to_vec()));
        Ok(format!("load({}, {})", literal(file.as_bytes()), bytes.len()))
    }

    /// Declares a value, and gives its name.
    fn value(&mut self, name: &str, bytes: &[u8], scalar: Option<Scalar>) -> Result<()> {
        let number = scalar.filter(|scalar| scalar.size == bytes.len()).map(|scalar| (scalar, scalar.read(bytes)));
        match number
            .filter(|(_, number)| number.real().abs() < 1e18)
            .and_then(|(scalar, number)| Some((c_type(scalar)?, scalar.exact_text(number))))
        {
            Some((ty, text)) => {
                writeln!(self.setup, "    {ty} {name} = {text}{};", if ty == "float" { "f" } else { "" })?
            }
            None => writeln!(self.setup, "    unsigned char {name}[] = {};", byte_list(bytes))?,
        }
        Ok(())
    }

    /// Declares the host's copy of a buffer, and what is done with it at the end.
    fn array(&mut self, (name, size): (&str, usize), argument: &Argument, array: &Array, stem: &str) -> Result<()> {
        let field = |leaf: &crate::Leaf| {
            let kind = ["UNSIGNED", "SIGNED", "UNSIGNED", "REAL"][leaf.scalar.encoding as usize];
            format!("{{{}, {kind}, {}, {:e}}}", leaf.offset, leaf.scalar.size, array.tolerance_of(leaf.scalar))
        };
        let (leaves, element) = (array.layout.leaves(), array.layout.size);
        writeln!(
            self.data,
            "static const struct Number {name}_numbers[] = {{{}}};",
            leaves.iter().map(field).collect::<Vec<_>>().join(", ")
        )?;
        writeln!(
            self.setup,
            "    struct Array {name} = new_array({}, {size}, {element}, {name}_numbers, {});",
            literal(argument.name.as_bytes()),
            leaves.len()
        )?;
        let has_halves =
            leaves.iter().any(|leaf| leaf.scalar.name() == "half" || leaf.scalar.encoding == Encoding::Bool);
        match (&argument.content, &array.pattern) {
            (Some(_), Some(Pattern::Iota)) if !has_halves => writeln!(self.setup, "    count_up(&{name});")?,
            (Some(content), Some(Pattern::Repeat)) if element <= size => {
                let first = self.embed(&format!("{name}_element"), &content[..element], stem)?;
                writeln!(self.setup, "    repeat(&{name}, {first});")?;
            }
            (Some(content), _) => {
                let bytes = self.embed(&format!("{name}_input"), content, stem)?;
                writeln!(self.setup, "    memcpy({name}.bytes, {bytes}, {name}.size);")?;
            }
            (None, _) => {}
        }
        if argument.is_read_back {
            writeln!(
                self.ending,
                "    download({name}_memory, &{name});\n    {}(&{name});",
                match array.dump {
                    Some(true) => "dump_in_hexadecimal",
                    Some(false) => "dump",
                    None => "show",
                }
            )?;
        }
        if let Some(expected) = &array.expected {
            let bytes = self.embed(&format!("{name}_expected"), expected, stem)?;
            writeln!(self.ending, "    status |= check(&{name}, {bytes});")?;
        }
        Ok(writeln!(self.ending, "    release({name}_memory, &{name});")?)
    }
}

/// A path, and the content.
type DataFile = (String, Vec<u8>);

/// Gives the text, and the files that it reads. Their paths start with `stem`.
pub fn host_program(launch: &Launch, stem: &str) -> Result<(String, Vec<DataFile>)> {
    let (job, mut writer, is_cuda) = (&launch.job, Writer::default(), launch.job.source.is_cuda());
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let name_of = |index: usize| {
        format!(
            "arg_{}",
            Some(job.arguments[index].name.clone()).filter(|name| is_plain(name)).unwrap_or(index.to_string())
        )
    };
    for (index, (argument, array)) in job.arguments.iter().zip(&launch.arrays).enumerate() {
        let name = name_of(index);
        let passed = match (&argument.binding, array) {
            (Binding::Value(bytes), _) => {
                writer.value(&name, bytes, launch.signature.parameters[index].layout.only_scalar()).map(|()| name)?
            }
            (&Binding::Memory { size, flags, image }, Some(array)) => {
                writer.array((&name, size), argument, array, stem)?;
                let is_filled = u8::from(argument.content.is_some());
                let creation = image.map_or(format!("new_buffer(&{name}, {flags}, {is_filled})"), |image| {
                    let ([x, y, z], depth, layers) = (image.region, image.depth, image.layers);
                    format!("new_image(&{name}, {flags}, {is_filled}, (struct Image){{{:#x}, {:#x}, {:#x}, {{{x}, {y}, {z}}}, {depth}, {layers}}})", image.kind, image.order, image.channel)
                });
                writeln!(writer.setup, "    Memory {name}_memory = {creation};")?;
                format!("{name}_memory")
            }
            (&Binding::Same(owner), _) => format!("{}_memory", name_of(owner)),
            (Binding::Local(size), _) => {
                writeln!(writer.setup, "    pass({index}, {size}, NULL);")?;
                continue;
            }
            (&Binding::Sampler { is_normalised, addressing, filter }, _) => writeln!(
                writer.setup,
                "    cl_sampler {name} = new_sampler({}, {addressing:#x}, {filter:#x});",
                u8::from(is_normalised)
            )
            .map(|()| name)?,
            _ => writeln!(writer.setup, "    Memory {name} = NULL;").map(|()| name)?,
        };
        writeln!(writer.setup, "    pass({index}, sizeof {passed}, &{passed});")?;
    }
    let list = |sizes: &[usize]| format!("{{{}}}", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "));
    let (start, launching) = if is_cuda {
        let (path, local) = (job.source.path.to_string_lossy(), job.range.local.as_deref().unwrap_or_default());
        ensure!(!path.contains(['"', '\n']), "the path {path} holds a quote or a line break; rename it");
        let grid: Vec<usize> = job.range.global.iter().zip(local).map(|(all, each)| all / each).collect();
        writeln!(writer.data, "\n#define main unused_main\n#include \"{path}\"\n#undef main")?;
        (
            String::new(),
            format!("launch((const void *)({}), {}, {}, {});", job.kernel, list(&grid), list(local), job.shared_bytes),
        )
    } else {
        let (text, options) = job.source.self_contained()?;
        let lines: Vec<String> = text.split_inclusive(|&byte| byte == b'\n').map(literal).collect();
        writeln!(writer.data, "\nstatic const char *source[] = {{\n    {},\n}};", lines.join(",\n    "))?;
        let sizes =
            |sizes: Option<&Vec<usize>>| sizes.map_or("NULL".to_owned(), |sizes| format!("(size_t[]){}", list(sizes)));
        let [offset, global, local] =
            [job.range.offset.as_ref(), Some(&job.range.global), job.range.local.as_ref()].map(sizes);
        let (options, kernel) = (literal(options.as_bytes()), literal(job.kernel.as_bytes()));
        let start = format!(
            "    open_device(count > 1 ? words[1] : \"\");\n    build(source, {}, {options}, {kernel});\n\n",
            lines.len()
        );
        (start, format!("launch({}, {offset}, {global}, {local});", job.range.global.len()))
    };
    let Writer { data, setup, ending, files } = writer;
    let (intro, api) = (if is_cuda { CUDA } else { OPENCL }).split_once("\n\n").unwrap_or_default();
    let common = COMMON
        .replace("MOST_SHOWN_VALUE", &MOST_SHOWN.to_string())
        .replace("FIRST_SHOWN_VALUE", &FIRST_SHOWN.to_string())
        .replace("LAST_SHOWN_VALUE", &LAST_SHOWN.to_string());
    let parameters = if is_cuda { "void" } else { "int count, char **words" };
    Ok((
        format!(
            "{intro}\n\n{common}\n{api}\n{data}\nint main({parameters}) {{\n{start}{setup}\n    {launching}\n\n    int status = 0;\n{ending}    return status;\n}}\n"
        ),
        files,
    ))
}
