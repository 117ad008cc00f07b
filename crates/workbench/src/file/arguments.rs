//! The `[args]` table.

use super::node::{Checked, Node, Problem, Value};
use super::{Array, Bound, fill, images, values};
use crate::data::{self, Reading};
use crate::job::{Argument, Binding, Range};
use crate::layout::Layout;
use crate::signature::{Kind, Parameter, Signature};
use crate::template::starting_value;
use gridstep_channel::launch_words::ACCESS;
use std::path::Path;

const LARGEST_BUFFER: usize = 4 << 30;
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

/// The launch file's folder, and the launch's size.
type Setting<'a> = (&'a Path, &'a Range);

pub(super) fn bind(root: &Node, signature: &Signature, setting: Setting) -> Checked<Bound> {
    let empty = Node { line: root.get("kernel").map_or(1, |kernel| kernel.line), value: Value::Table(Vec::new()) };
    let (table, parameters) = (root.get("args").unwrap_or(&empty), &signature.parameters);
    if !matches!(table.value, Value::Table(_)) {
        return Err(table.mismatch("a table, which starts with the line [args]"));
    }
    let index_of = |key: &str| {
        let position = || key.parse().ok().filter(|&index: &usize| index < parameters.len());
        parameters.iter().position(|parameter| parameter.name == key).or_else(position)
    };
    let known = table.entries().iter().map(|(key, _)| &key[..]).filter(|key| index_of(key).is_some());
    table
        .allow(&parameters.iter().map(|parameter| &parameter.name[..]).chain(known).collect::<Vec<_>>(), "argument")?;
    let mut bound = Bound::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let name = &parameter.name;
        let node = match table.entries().iter().filter(|(key, _)| index_of(key) == Some(index)).collect::<Vec<_>>()[..]
        {
            [(_, node)] => node,
            [] => {
                return Err(table.problem(format!(
                    "the argument `{name}` is missing; add `{name} = {}` under [args]",
                    starting_value(parameter, 1024)
                )));
            }
            [.., (_, last)] => {
                return Err(last.problem(format!("the argument `{name}` is given by name and by position; remove one")));
            }
        };
        let mut argument = Argument {
            name: name.clone(),
            line: node.line,
            binding: Binding::Null,
            content: None,
            is_read_back: false,
        };
        let named = |problem: Problem| Problem { text: format!("`{name}`: {}", problem.text), ..problem };
        let array = match (parameter.kind, node.get("same_as")) {
            (Kind::Buffer | Kind::Image, Some(other)) => {
                node.allow(&["same_as"], "key")?;
                let is_memory = |&index: &usize| {
                    matches!(bound.get(index), Some((_, Some(_)))) && parameters[index].kind == parameter.kind
                };
                let owner = index_of(other.text()?)
                    .filter(is_memory)
                    .ok_or_else(|| named(other.mismatch("the name of an earlier argument of this kind")))?;
                (argument.binding, bound[owner].0.is_read_back) =
                    (Binding::Same(owner), bound[owner].0.is_read_back || parameter.is_written);
                None
            }
            _ => bind_one(node, (index, parameter), setting, &mut argument).map_err(named)?,
        };
        bound.push((argument, array));
    }
    Ok(bound)
}

fn bind_one(
    node: &Node,
    (index, parameter): (usize, &Parameter),
    (folder, range): Setting,
    argument: &mut Argument,
) -> Checked<Option<Array>> {
    let mut array = Array::plain(parameter.layout.clone());
    let (mut size, mut image) = (None, None);
    match (parameter.kind, &node.value) {
        (Kind::Value, _) => argument.binding = Binding::Value(values::encode(node, &parameter.layout)?),
        (Kind::Sampler, _) => argument.binding = images::sampler(node)?,
        (Kind::Buffer, Value::Text(word)) if word == "null" => {}
        (Kind::Local, _) => {
            node.allow(&["len", "bytes"], "key")?;
            argument.binding = Binding::Local(
                given_size(node, &array.layout)?.ok_or_else(|| node.mismatch("its size, such as { len = 64 }"))?,
            );
        }
        (Kind::Buffer, Value::List(_)) => argument.content = Some(values::encode_list(node, &array.layout)?),
        (Kind::Buffer, Value::Table(_)) => {
            node.allow(&[&MEMORY_KEYS[..], &["len", "bytes", "same_as"]].concat(), "key")?;
            (size, array.width) = (given_size(node, &array.layout)?, node.read("width", Node::positive)?);
        }
        (Kind::Image, Value::Table(_)) => {
            let (shape, pixel) = images::shape(node, parameter, folder)?;
            size =
                Some(limited(node, shape.region.iter().try_fold(pixel.size, |size, &count| size.checked_mul(count)))?);
            (image, array.width, array.layout) = (Some(shape), Some(shape.region[0]), pixel);
        }
        (Kind::Buffer, _) => return Err(node.mismatch("a buffer, such as [1, 2, 3] or { len = 1024, fill = 0 }")),
        (Kind::Image, _) => {
            return Err(node.mismatch("an image, such as { file = \"in.png\" } or { width = 64, height = 64 }"));
        }
    }
    if !matches!((parameter.kind, &node.value), (Kind::Buffer | Kind::Image, Value::List(_) | Value::Table(_))) {
        return Ok(None);
    }
    let size = read_contents(node, (index, folder), size, &mut array, argument)?;
    let count = size / array.layout.size;
    array.width = array.width.or(range
        .global
        .first()
        .copied()
        .filter(|&width| range.global.len() > 1 && count.is_multiple_of(width)));
    array.tolerance = node.read("tolerance", |tolerance| {
        Some(tolerance.number()?.real())
            .filter(|&share| share >= 0.0)
            .ok_or_else(|| tolerance.mismatch("a number from 0 up"))
    })?;
    array.destination = node.read("save", |name| {
        let path = folder.join(name.text()?);
        data::check_destination(&path, &array, count).map(|()| path).map_err(|problem| name.problem(problem))
    })?;
    argument.binding = Binding::Memory {
        size,
        flags: node.read("access", |access| access.choice(&ACCESS))?.unwrap_or(ACCESS[0].1),
        image,
    };
    argument.is_read_back = parameter.is_written || array.expected.is_some() || array.destination.is_some();
    Ok(Some(array))
}

pub(super) fn limited(node: &Node, size: Option<usize>) -> Checked<usize> {
    size.filter(|&size| size <= LARGEST_BUFFER).ok_or_else(|| node.problem("it is larger than the limit of 4 GiB"))
}

fn given_size(node: &Node, layout: &Layout) -> Checked<Option<usize>> {
    node.at_most_one(&["len", "bytes"])?;
    let by_count = node.read("len", |len| limited(len, len.positive()?.checked_mul(layout.size)))?;
    Ok(by_count.or(node.read("bytes", |bytes| limited(bytes, Some(bytes.positive()?)))?))
}

/// Reads what the memory starts with and should end with, and gives its size.
fn read_contents(
    node: &Node,
    (index, folder): (usize, &Path),
    size: Option<usize>,
    array: &mut Array,
    argument: &mut Argument,
) -> Checked<usize> {
    node.at_most_one(&["fill", "values", "file"])?;
    let (layout, mut width) = (array.layout.clone(), None);
    let (separator, column) = (node.read("separator", Node::text)?, node.read("column", Node::text)?);
    let mut from_file = |name: &Node, size: Option<usize>, column| {
        let reading = Reading { layout: &layout, size, separator, column };
        let (bytes, own_width) =
            data::read(&folder.join(name.text()?), &reading).map_err(|error| name.problem(format!("{error:#}")))?;
        width = width.or(own_width);
        Ok(bytes)
    };
    let listed = node.read("values", |list| values::encode_list(list, &layout))?;
    let content = argument.content.take().or(listed).or(node.read("file", |name| from_file(name, size, column))?);
    let known = size.or(content.as_ref().map(Vec::len));
    let unsized_problem = || node.problem("its size is missing; add `len`");
    array.expected = node.read("expect", |expected| match expected.value {
        Value::Text(_) => from_file(expected, known, None),
        Value::List(_) => values::encode_list(expected, &layout),
        _ => Ok(fill::repeated(&values::encode(expected, &layout)?, known.ok_or_else(unsized_problem)?)),
    })?;
    let size = known.or(array.expected.as_ref().map(Vec::len)).ok_or_else(unsized_problem)?;
    for (key, bytes) in
        [(if node.get("file").is_some() { "file" } else { "values" }, &content), ("expect", &array.expected)]
    {
        if let Some(bytes) = bytes.as_ref().filter(|bytes| bytes.len() != size) {
            let (unit, noun) =
                if bytes.len().is_multiple_of(layout.size) { (layout.size, "elements") } else { (1, "bytes") };
            let (given, wanted) = (bytes.len() / unit, size / unit);
            return Err(node
                .get(key)
                .unwrap_or(node)
                .problem(format!("`{key}` has {given} {noun}, and there must be {wanted}")));
        }
    }
    let (generated, pattern) = fill::generate(node, &layout, size, index)?;
    (argument.content, array.pattern, array.width) = (content.or(generated), pattern, array.width.or(width));
    Ok(size)
}
