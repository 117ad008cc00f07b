//! Oclgrind's .sim files: a source, a kernel, two sizes, and then each argument as `<header> values…`.

use super::arguments::limited;
use super::node::{Checked, Node, Problem, Value};
use super::{Array, Bound, Dump, Head, fill};
use crate::job::{Argument, Binding, Range};
use crate::number::{Number, Scalar};
use crate::signature::{Kind, Parameter, Signature};
use crate::source::Source;
use gridstep_channel::launch_words::ACCESS;
use std::collections::VecDeque;
use std::path::Path;

/// Angle brackets are words of their own.
pub(super) struct Words {
    /// Each with its line.
    rest: VecDeque<(u32, String)>,
    /// Of the last that was taken.
    line: u32,
}

#[derive(Default)]
struct Header {
    size: Option<usize>,
    scalar: Option<Scalar>,
    fill: Option<String>,
    range: Option<String>,
    flags: Vec<String>,
}

impl Words {
    fn problem(&self, text: impl ToString) -> Problem {
        Problem { line: self.line, text: text.to_string() }
    }

    fn next(&mut self, wanted: &str) -> Checked<String> {
        let (line, word) =
            self.rest.pop_front().ok_or_else(|| self.problem(format!("the file ends where {wanted} should be")))?;
        self.line = line;
        Ok(word)
    }

    fn sizes(&mut self, wanted: &str) -> Checked<Vec<usize>> {
        let mut size = || {
            self.next(wanted).and_then(|word| {
                word.parse().map_err(|_| self.problem(format!("expected {wanted}, and found `{word}`")))
            })
        };
        Ok(vec![size()?, size()?, size()?])
    }

    fn number(&self, word: &str, is_hexadecimal: bool) -> Checked<Number> {
        let number = if is_hexadecimal {
            Number::parse(&format!("0x{}", word.trim_start_matches("0x")))
        } else {
            Number::parse(word.trim_end_matches('f')).or(Number::parse(word))
        };
        number.ok_or_else(|| self.problem(format!("expected a number, and found `{word}`")))
    }

    fn header(&mut self, name: &str) -> Checked<Header> {
        let wanted = format!("the header of `{name}`, such as <size=4 fill=0>");
        match self.next(&wanted)? {
            word if word == "<" => {}
            word => return Err(self.problem(format!("expected {wanted}, and found `{word}`"))),
        }
        let mut header = Header::default();
        loop {
            let word = self.next("`>`")?;
            match word.split_once('=') {
                None if word == ">" => return Ok(header),
                None if ["dump", "hex", "noinit", "null", "ro", "wo"].contains(&&word[..]) => header.flags.push(word),
                None if Scalar::named(&word).is_some() => header.scalar = Scalar::named(&word),
                Some(("size", size)) => {
                    let size = Node { line: self.line, value: Value::Number(self.number(size, false)?) };
                    header.size = Some(limited(&size, Some(size.positive()?))?);
                }
                Some(("fill", value)) => header.fill = Some(value.to_owned()),
                Some(("range", value)) => header.range = Some(value.to_owned()),
                _ => {
                    let known = "a type, size=, fill=, range=, dump, hex, noinit, null, ro or wo";
                    return Err(self.problem(format!("unknown word `{word}`; a header has {known}")));
                }
            }
        }
    }

    fn content(&mut self, header: &Header, scalar: Scalar, size: usize) -> Checked<Vec<u8>> {
        let count = size / scalar.size;
        let is_hexadecimal = header.has("hex");
        let mut bytes = Vec::new();
        let mut put = |words: &Self, number: Number| {
            let mut place = [0; 8];
            scalar.write(number, &mut place).map_err(|text| words.problem(text))?;
            bytes.extend(&place[..scalar.size]);
            Ok(())
        };
        match (&header.fill, &header.range) {
            (Some(_), Some(_)) => return Err(self.problem("`fill` and `range` exclude each other; remove one")),
            (Some(value), _) => put(self, self.number(value, is_hexadecimal)?)?,
            (_, Some(range)) => self.range(range, count)?.try_for_each(|number| put(self, number))?,
            _ => {
                let wanted = format!("one of {count} values");
                for _ in 0..count {
                    let word = self.next(&wanted)?;
                    put(self, self.number(&word, is_hexadecimal)?)?;
                }
            }
        }
        Ok(if bytes.len() == size { bytes } else { fill::repeated(&bytes, size) })
    }

    fn range(&self, text: &str, count: usize) -> Checked<impl Iterator<Item = Number>> {
        let [first, step, last] =
            text.split(':').map(|part| self.number(part, false)).collect::<Checked<Vec<_>>>()?[..]
        else {
            return Err(self.problem("a range is written as START:STEP:END"));
        };
        let steps = (last.real() - first.real()) / step.real();
        if (steps - (count - 1) as f64).abs() > 1e-6 * count as f64 || steps.is_nan() {
            return Err(
                self.problem(format!("the range has {} values, and the size needs {count}", Number::Real(steps + 1.0)))
            );
        }
        let at = move |index: usize| match (first, step) {
            (Number::Whole(first), Number::Whole(step)) => {
                Number::Whole(first.saturating_add(step.saturating_mul(index as i128)))
            }
            _ => Number::Real(first.real() + step.real() * index as f64),
        };
        Ok((0..count).map(at))
    }
}

impl Header {
    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// As OpenCL's flags.
    fn access(&self) -> u64 {
        let [(_, read_write), (_, read_only), (_, write_only)] = ACCESS;
        match (self.has("ro"), self.has("wo")) {
            (true, _) => read_only,
            (_, true) => write_only,
            _ => read_write,
        }
    }

    fn dump(&self) -> Option<Dump> {
        self.has("dump").then(|| if self.has("hex") { Dump::Hexadecimal } else { Dump::Decimal })
    }
}

pub(super) fn read_head(text: &str, folder: &Path) -> Checked<(Head, Words)> {
    let lines = (1..).zip(text.lines()).map(|(line, text)| (line, text.split('#').next().unwrap_or_default().trim()));
    let mut lines = lines.filter(|(_, text)| !text.is_empty()).peekable();
    // A path may have spaces, if it is alone on its line.
    let path = lines.next_if(|(_, text)| folder.join(text).is_file()).map(|(line, text)| (line, text.to_owned()));
    let split = |(line, text): (u32, &str)| {
        text.replace('<', " < ")
            .replace('>', " > ")
            .split_whitespace()
            .map(|word| (line, word.to_owned()))
            .collect::<Vec<_>>()
    };
    let mut words = Words { rest: path.into_iter().chain(lines.flat_map(split)).collect(), line: 1 };
    let (name, source_line) = (words.next("the source's name")?, words.line);
    let (kernel, line) = (words.next("the kernel's name")?, words.line);
    let (global, local) = (words.sizes("three global sizes")?, words.sizes("three local sizes")?);
    // Oclgrind itself looks in the working folder.
    let path =
        [folder.join(&name), std::path::absolute(&name).unwrap_or_default()].into_iter().find(|path| path.is_file());
    let source = Source { path: path.unwrap_or(folder.join(name)), folder: folder.to_owned(), options: String::new() };
    let range = Range { global, local: Some(local).filter(|local| local.iter().any(|&size| size != 0)), offset: None };
    if source.is_cuda() && range.grid().is_none() {
        return Err(words.problem("a CUDA launch has whole blocks; give local sizes that divide the global ones"));
    }
    Ok((Head { source, source_line, kernel: Some(kernel), line, range, shared_bytes: 0 }, words))
}

pub(super) fn bind(mut words: Words, signature: &Signature) -> Checked<Vec<Bound>> {
    let bound = signature.parameters.iter().map(|parameter| bind_one(&mut words, parameter)).collect::<Checked<_>>()?;
    match words.next("") {
        Ok(word) => {
            Err(words.problem(format!("`{word}` comes after the last argument; remove it, or correct that one's size")))
        }
        Err(_) => Ok(bound),
    }
}

fn bind_one(words: &mut Words, parameter: &Parameter) -> Checked<Bound> {
    let Parameter { name, kind, layout, .. } = parameter;
    let header = words.header(name)?;
    let argument = Argument::new(name, words.line);
    if header.has("null") && *kind == Kind::Buffer {
        return Ok((argument, None));
    }
    let refuse = |problem: &str| Err(words.problem(format!("`{name}` {problem}")));
    let Some(size) = header.size else { return refuse("needs `size=`, in bytes") };
    let scalar = header.scalar.or(layout.only_scalar());
    let element = scalar.unwrap_or(Scalar::BYTE);
    match kind {
        Kind::Local => Ok((Argument { binding: Binding::Local(size), ..argument }, None)),
        Kind::Image | Kind::Sampler => refuse("is an image or a sampler, which only a launch file can give"),
        Kind::Value if size != layout.size => refuse(&format!("has {} bytes, and not {size}", layout.size)),
        _ if scalar.is_none() && !header.has("noinit") => {
            refuse("holds numbers of several types; name one in its header")
        }
        _ if !size.is_multiple_of(element.size) => {
            refuse(&format!("has a size that is no multiple of {}", element.size))
        }
        Kind::Value => {
            Ok((Argument { binding: Binding::Value(words.content(&header, element, size)?), ..argument }, None))
        }
        Kind::Buffer => {
            let argument = Argument {
                binding: Binding::Memory { size, flags: header.access(), image: None },
                content: (!header.has("noinit")).then(|| words.content(&header, element, size)).transpose()?,
                is_read_back: header.has("dump"),
                ..argument
            };
            Ok((argument, Some(Array { dump: header.dump(), ..Array::plain(element.into()) })))
        }
    }
}
