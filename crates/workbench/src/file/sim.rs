//! Oclgrind's .sim files: a source, a kernel, two sizes, and then each argument as `<header> values…`.

use super::arguments::limited;
use super::node::{Checked, Node, Problem, Value};
use super::{Array, Bound, Head, fill};
use crate::job::{Argument, Binding, Range};
use crate::number::{Number, Scalar};
use crate::signature::{Kind, Parameter, Signature, Source};
use gridstep_channel::launch_words::ACCESS;
use std::collections::VecDeque;
use std::path::Path;

/// Each has its line. Angle brackets are words of their own.
pub(super) struct Words(VecDeque<(u32, String)>, u32);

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
        Problem { line: self.1, text: text.to_string() }
    }

    fn next(&mut self, wanted: &str) -> Checked<String> {
        let (line, word) =
            self.0.pop_front().ok_or_else(|| self.problem(format!("the file ends where {wanted} should be")))?;
        self.1 = line;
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
        let (wanted, mut header) = (format!("the header of `{name}`, such as <size=4 fill=0>"), Header::default());
        match self.next(&wanted)? {
            word if word == "<" => {}
            word => return Err(self.problem(format!("expected {wanted}, and found `{word}`"))),
        }
        loop {
            let word = self.next("`>`")?;
            match word.split_once('=') {
                None if word == ">" => return Ok(header),
                None if ["dump", "hex", "noinit", "null", "ro", "wo"].contains(&&word[..]) => header.flags.push(word),
                None if Scalar::named(&word).is_some() => header.scalar = Scalar::named(&word),
                Some(("size", size)) => {
                    let size = Node { line: self.1, value: Value::Number(self.number(size, false)?) };
                    header.size = Some(limited(&size, Some(size.positive()?))?);
                }
                Some(("fill", value)) => header.fill = Some(value.to_owned()),
                Some(("range", value)) => header.range = Some(value.to_owned()),
                _ => return Err(self.problem(format!("unknown word `{word}`; a header has a type, size=, fill=, range=, dump, hex, noinit, null, ro or wo"))),
            }
        }
    }

    fn content(&mut self, header: &Header, scalar: Scalar, size: usize) -> Checked<Vec<u8>> {
        let (count, is_hexadecimal) = (size / scalar.size, header.has("hex"));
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
    let mut words = Words(path.into_iter().chain(lines.flat_map(split)).collect(), 1);
    let (name, source_line) = (words.next("the source's name")?, words.1);
    let (kernel, line) = (words.next("the kernel's name")?, words.1);
    let (global, local) = (words.sizes("three global sizes")?, words.sizes("three local sizes")?);
    // Oclgrind itself looks in the working folder.
    let path =
        [folder.join(&name), std::path::absolute(&name).unwrap_or_default()].into_iter().find(|path| path.is_file());
    let source = Source { path: path.unwrap_or(folder.join(name)), folder: folder.to_owned(), options: String::new() };
    let range = Range { global, local: Some(local).filter(|local| local.iter().any(|&size| size != 0)), offset: None };
    Ok((Head { source, source_line, kernel: Some(kernel), line, range, shared_bytes: 0 }, words))
}

pub(super) fn bind(mut words: Words, signature: &Signature) -> Checked<Bound> {
    let bound = signature.parameters.iter().map(|parameter| bind_one(&mut words, parameter)).collect::<Checked<_>>()?;
    match words.next("") {
        Ok(word) => {
            Err(words.problem(format!("`{word}` comes after the last argument; remove it, or correct that one's size")))
        }
        Err(_) => Ok(bound),
    }
}

fn bind_one(words: &mut Words, parameter: &Parameter) -> Checked<(Argument, Option<Array>)> {
    let (name, header) = (&parameter.name, words.header(&parameter.name)?);
    let mut argument = Argument {
        name: name.clone(),
        line: words.1,
        binding: Binding::Null,
        content: None,
        is_read_back: header.has("dump"),
    };
    if header.has("null") && parameter.kind == Kind::Buffer {
        return Ok((Argument { is_read_back: false, ..argument }, None));
    }
    let size = header.size.ok_or_else(|| words.problem(format!("`{name}` needs `size=`, in bytes")))?;
    let scalar = header.scalar.or(parameter.layout.only_scalar());
    let element = scalar.unwrap_or(Scalar::BYTE);
    let problem = match parameter.kind {
        Kind::Local => return Ok((Argument { binding: Binding::Local(size), is_read_back: false, ..argument }, None)),
        Kind::Image | Kind::Sampler => "is an image or a sampler, which only a launch file can give".to_owned(),
        Kind::Value if size != parameter.layout.size => format!("has {} bytes, and not {size}", parameter.layout.size),
        _ if scalar.is_none() && !header.has("noinit") => {
            "holds numbers of several types; name one in its header".to_owned()
        }
        _ if !size.is_multiple_of(element.size) => format!("has a size that is no multiple of {}", element.size),
        Kind::Value => {
            return Ok((
                Argument {
                    binding: Binding::Value(words.content(&header, element, size)?),
                    is_read_back: false,
                    ..argument
                },
                None,
            ));
        }
        Kind::Buffer => {
            let access = if header.has("ro") { 1 } else { 2 * usize::from(header.has("wo")) };
            argument.binding = Binding::Memory { size, flags: ACCESS[access].1, image: None };
            argument.content = (!header.has("noinit")).then(|| words.content(&header, element, size)).transpose()?;
            return Ok((
                argument,
                Some(Array { dump: header.has("dump").then_some(header.has("hex")), ..Array::plain(element.into()) }),
            ));
        }
    };
    Err(words.problem(format!("`{name}` {problem}")))
}
