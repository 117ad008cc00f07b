//! A launch file to start from.

use crate::file::VERSION;
use crate::layout::{Form, Layout, Member};
use crate::signature::{Kind, Parameter, Signature};

pub(crate) const ITEMS: u64 = 1024;
const GROUP: u64 = 64;
/// Parameters with these names are likely to count the elements.
const COUNTS: [&str; 8] = ["n", "count", "size", "len", "length", "num", "elements", "total"];

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_bare { name.to_owned() } else { toml::Value::from(name).to_string() }
}

fn value(layout: &Layout, name: &str, items: u64) -> String {
    match &layout.form {
        Form::Scalar(scalar) if scalar.is_float() => "1.0".into(),
        Form::Scalar(scalar) if scalar.size >= 4 && COUNTS.contains(&&name.to_lowercase()[..]) => items.to_string(),
        Form::Scalar(_) => "1".into(),
        Form::Array(of, count @ ..=4) => format!("[{}]", vec![value(of, "", items); *count].join(", ")),
        Form::Array(..) => "0".into(),
        Form::Record(members) => {
            let entry =
                |Member { name, layout, .. }: &Member| format!("{} = {}", key(name), value(layout, name, items));
            let members: Vec<_> = members.iter().map(entry).collect();
            format!("{{ {} }}", members.join(", "))
        }
    }
}

/// In TOML, for a launch of so many work-items.
pub fn starting_value(parameter: &Parameter, items: u64) -> String {
    match parameter.kind {
        Kind::Value => value(&parameter.layout, &parameter.name, items),
        Kind::Buffer => format!("{{ len = {items}, fill = {} }}", if parameter.is_written { "0" } else { "\"iota\"" }),
        Kind::Local => format!("{{ len = {GROUP} }}"),
        Kind::Image => {
            let is = |word: &str| parameter.type_name.contains(word);
            let extents = match (is("2d"), is("3d")) {
                (true, _) => "width = 32, height = 32".to_owned(),
                (_, true) => "width = 32, height = 32, depth = 1".to_owned(),
                _ => format!("width = {items}"),
            };
            let layers = if is("array") { ", layers = 1" } else { "" };
            format!("{{ {extents}{layers}, fill = \"random\" }}")
        }
        Kind::Sampler => "{ normalized = false, addressing = \"clamp_to_edge\", filter = \"nearest\" }".into(),
    }
}

/// `source` is the path from the launch file's folder.
pub fn starting_file(source: &str, is_cuda: bool, signature: &Signature) -> String {
    let has_rows = signature
        .parameters
        .iter()
        .any(|parameter| parameter.type_name.contains("image2d") || parameter.type_name.contains("image3d"));
    let local = match signature.required_group_size {
        Some(size) => size[..1 + size.iter().rposition(|&size| size != 1).unwrap_or(0)].to_vec(),
        None if has_rows => vec![8, 8],
        None => vec![GROUP],
    };
    let side = [ITEMS, 32, 8][local.len() - 1];
    let global: Vec<u64> = local.iter().map(|&size| side.next_multiple_of(size)).collect();
    let grid: Vec<u64> = global.iter().zip(&local).map(|(all, each)| all / each).collect();
    let sizes = if is_cuda {
        format!("grid = {grid:?}\nblock = {local:?}")
    } else {
        format!("global = {global:?}\nlocal = {local:?}")
    };
    let [source, kernel] = [source, &signature.name].map(toml::Value::from);
    let argument = |parameter: &Parameter| {
        format!(
            "{} = {}  # {}\n",
            key(&parameter.name),
            starting_value(parameter, global.iter().product()),
            parameter.type_name
        )
    };
    format!(
        "version = {VERSION}\nsource = {source}\nkernel = {kernel}\n{sizes}\n\n[args]\n{}",
        signature.parameters.iter().map(argument).collect::<String>()
    )
}
