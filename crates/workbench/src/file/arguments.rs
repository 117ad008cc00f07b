//! The `[args]` table.

use super::node::{Checked, Node, Value};
use super::{Array, Bound, LARGEST_BUFFER, TOO_LARGE, fill, images, values};
use crate::data::{self, Reading};
use crate::job::{Argument, Binding, Image, Range};
use crate::layout::Layout;
use crate::signature::{Kind, Parameter, Signature};
use crate::template::{self, starting_value};
use gridstep_channel::launch_words::ACCESS;
use std::path::Path;

pub(super) const MEMORY_KEYS: [&str; 12] = [
    "fill",
    "seed",
    "range",
    "values",
    "file",
    "separator",
    "column",
    "expect",
    "tolerance",
    "save",
    "access",
    "width",
];

/// What the reading of one argument depends on.
#[derive(Clone, Copy)]
struct Setting<'a> {
    folder: &'a Path,
    range: &'a Range,
    parameter: &'a Parameter,
    position: usize,
}

/// A key is a parameter's name, or its position.
fn position_of(key: &str, parameters: &[Parameter]) -> Option<usize> {
    let numbered = || key.parse().ok().filter(|&position: &usize| position < parameters.len());
    parameters.iter().position(|parameter| parameter.name == key).or_else(numbered)
}

fn entry_for<'a>(table: &'a Node, parameters: &[Parameter], position: usize) -> Checked<&'a Node> {
    let name = &parameters[position].name;
    let entries = table.entries().iter().filter(|(key, _)| position_of(key, parameters) == Some(position));
    match entries.collect::<Vec<_>>()[..] {
        [(_, node)] => Ok(node),
        [] => {
            let value = starting_value(&parameters[position], template::ITEMS);
            Err(table.problem(format!("the argument `{name}` is missing; add `{name} = {value}` under [args]")))
        }
        [.., (_, last)] => {
            Err(last.problem(format!("the argument `{name}` is given by name and by position; remove one")))
        }
    }
}

pub(super) fn bind(root: &Node, signature: &Signature, folder: &Path, range: &Range) -> Checked<Vec<Bound>> {
    let empty = Node { line: root.get("kernel").map_or(1, |kernel| kernel.line), value: Value::Table(Vec::new()) };
    let table = root.get("args").unwrap_or(&empty);
    if !matches!(table.value, Value::Table(_)) {
        return Err(table.mismatch("a table, which starts with the line [args]"));
    }
    let parameters = &signature.parameters;
    let names = parameters.iter().map(|parameter| &parameter.name[..]);
    let used = table.entries().iter().map(|(key, _)| &key[..]).filter(|key| position_of(key, parameters).is_some());
    table.allow(&names.chain(used).collect::<Vec<_>>(), "argument")?;

    let mut bound = Vec::new();
    for (position, parameter) in parameters.iter().enumerate() {
        let node = entry_for(table, parameters, position)?;
        let own = match (parameter.kind, node.get("same_as")) {
            (Kind::Buffer | Kind::Image, Some(owner)) => bind_alias(node, owner, parameters, &mut bound)?,
            _ => bind_one(node, Setting { folder, range, parameter, position })
                .map_err(|problem| problem.within(&parameter.name))?,
        };
        bound.push(own);
    }
    Ok(bound)
}

/// Gives the argument after the `earlier` ones the memory of one of them, which is read back if either may write it.
fn bind_alias(node: &Node, owner: &Node, parameters: &[Parameter], earlier: &mut [Bound]) -> Checked<Bound> {
    let parameter = &parameters[earlier.len()];
    node.allow(&["same_as"], "key")?;
    let is_memory = |&position: &usize| {
        matches!(earlier.get(position), Some((_, Some(_)))) && parameters[position].kind == parameter.kind
    };
    let position = position_of(owner.text()?, parameters)
        .filter(is_memory)
        .ok_or_else(|| owner.mismatch("the name of an earlier argument of this kind").within(&parameter.name))?;
    earlier[position].0.is_read_back |= parameter.is_written;
    Ok((Argument { binding: Binding::Same(position), ..Argument::new(&parameter.name, node.line) }, None))
}

fn bind_one(node: &Node, setting: Setting) -> Checked<Bound> {
    let Parameter { name, kind, layout, .. } = setting.parameter;
    let binding = match (kind, &node.value) {
        (Kind::Value, _) => Binding::Value(values::encode(node, layout)?),
        (Kind::Sampler, _) => images::sampler(node)?,
        (Kind::Local, _) => {
            node.allow(&["len", "bytes"], "key")?;
            Binding::Local(given_size(node, layout)?.ok_or_else(|| node.mismatch("its size, such as { len = 64 }"))?)
        }
        (Kind::Buffer, Value::Text(word)) if word == "null" => Binding::Null,
        (Kind::Buffer, Value::List(_) | Value::Table(_)) => return bind_buffer(node, setting),
        (Kind::Image, Value::Table(_)) => return bind_image(node, setting),
        (Kind::Buffer, _) => return Err(node.mismatch("a buffer, such as [1, 2, 3] or { len = 1024, fill = 0 }")),
        (Kind::Image, _) => {
            return Err(node.mismatch("an image, such as { file = \"in.png\" } or { width = 64, height = 64 }"));
        }
    };
    Ok((Argument { binding, ..Argument::new(name, node.line) }, None))
}

/// A list is taken as a table with only `values`.
fn bind_buffer(node: &Node, setting: Setting) -> Checked<Bound> {
    let layout = &setting.parameter.layout;
    node.allow(&[&MEMORY_KEYS[..], &["len", "bytes", "same_as"]].concat(), "key")?;
    let size = given_size(node, layout)?;
    let array = Array { width: node.read("width", Node::positive)?, ..Array::plain(layout.clone()) };
    bind_memory(node, setting, array, size, None)
}

fn bind_image(node: &Node, setting: Setting) -> Checked<Bound> {
    let (image, pixel) = images::shape(node, setting.parameter, setting.folder)?;
    let size = limited(node, image.region.iter().try_fold(pixel.size, |size, &count| size.checked_mul(count)))?;
    let array = Array { width: Some(image.region[0]), ..Array::plain(pixel) };
    bind_memory(node, setting, array, Some(size), Some(image))
}

/// Reads the keys that buffers and images share.
fn bind_memory(
    node: &Node,
    setting: Setting,
    mut array: Array,
    size: Option<usize>,
    image: Option<Image>,
) -> Checked<Bound> {
    let (size, content) = read_contents(node, setting, size, &mut array)?;
    let count = size / array.layout.size;
    if let (None, &[width, _, ..]) = (array.width, &setting.range.global[..]) {
        array.width = count.is_multiple_of(width).then_some(width);
    }
    array.tolerance = node.read("tolerance", |tolerance| match tolerance.number()?.real() {
        share @ 0.0.. => Ok(share),
        _ => Err(tolerance.mismatch("a number from 0 up")),
    })?;
    array.destination = node.read("save", |name| {
        let path = setting.folder.join(name.text()?);
        data::check_destination(&path, &array, count).map(|()| path).map_err(|problem| name.problem(problem))
    })?;
    let flags = node.read("access", |access| access.choice(&ACCESS))?.unwrap_or(ACCESS[0].1);
    let argument = Argument {
        binding: Binding::Memory { size, flags, image },
        content,
        is_read_back: setting.parameter.is_written || array.expected.is_some() || array.destination.is_some(),
        ..Argument::new(&setting.parameter.name, node.line)
    };
    Ok((argument, Some(array)))
}

pub(super) fn limited(node: &Node, size: Option<usize>) -> Checked<usize> {
    size.filter(|&size| size <= LARGEST_BUFFER).ok_or_else(|| node.problem(TOO_LARGE))
}

fn given_size(node: &Node, layout: &Layout) -> Checked<Option<usize>> {
    node.at_most_one(&["len", "bytes"])?;
    let by_count = node.read("len", |len| limited(len, len.positive()?.checked_mul(layout.size)))?;
    Ok(by_count.or(node.read("bytes", |bytes| limited(bytes, Some(bytes.positive()?)))?))
}

/// Gives the memory's size and what it starts with, and notes in the array what it should end with.
fn read_contents(
    node: &Node,
    setting: Setting,
    size: Option<usize>,
    array: &mut Array,
) -> Checked<(usize, Option<Vec<u8>>)> {
    node.at_most_one(&["fill", "values", "file"])?;
    let Array { layout, width, pattern, expected, .. } = array;
    let layout = &*layout;
    let (separator, column) = (node.read("separator", Node::text)?, node.read("column", Node::text)?);
    let mut from_file = |name: &Node, size: Option<usize>, column| {
        let content = data::read(&setting.folder.join(name.text()?), &Reading { layout, size, separator, column })
            .map_err(|error| name.problem(format!("{error:#}")))?;
        *width = width.or(content.width);
        Ok(content.bytes)
    };
    let listed = match node.value {
        Value::List(_) => Some(values::encode_list(node, layout)?),
        _ => node.read("values", |list| values::encode_list(list, layout))?,
    };
    let content = listed.or(node.read("file", |name| from_file(name, size, column))?);
    let known = size.or(content.as_ref().map(Vec::len));
    let unsized_problem = || node.problem("its size is missing; add `len`");
    *expected = node.read("expect", |expect| match expect.value {
        Value::Text(_) => from_file(expect, known, None),
        Value::List(_) => values::encode_list(expect, layout),
        _ => Ok(fill::repeated(&values::encode(expect, layout)?, known.ok_or_else(unsized_problem)?)),
    })?;
    let size = known.or(expected.as_ref().map(Vec::len)).ok_or_else(unsized_problem)?;
    let content_key = if node.get("file").is_some() { "file" } else { "values" };
    check_size(node, content_key, content.as_deref(), size, layout)?;
    check_size(node, "expect", expected.as_deref(), size, layout)?;
    let generated;
    (generated, *pattern) = fill::generate(node, layout, size, setting.position)?;
    Ok((size, content.or(generated)))
}

fn check_size(node: &Node, key: &str, bytes: Option<&[u8]>, size: usize, layout: &Layout) -> Checked<()> {
    let Some(given) = bytes.map(<[u8]>::len).filter(|&given| given != size) else { return Ok(()) };
    let are_whole = given.is_multiple_of(layout.size) && size.is_multiple_of(layout.size);
    let (unit, noun) = if are_whole { (layout.size, "elements") } else { (1, "bytes") };
    let text = format!("`{key}` has {} {noun}, and there must be {}", given / unit, size / unit);
    Err(node.get(key).unwrap_or(node).problem(text))
}
