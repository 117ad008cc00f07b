//! Arguments that are images or samplers.

use super::arguments::MEMORY_KEYS;
use super::node::{Checked, Node, Value};
use crate::data;
use crate::job::{Binding, Image};
use crate::layout::Layout;
use crate::number::Scalar;
use crate::signature::Parameter;
use gridstep_channel::launch_words::{ADDRESSING, CHANNELS, FILTERS, IMAGE_KINDS, ORDERS};
use std::path::Path;

pub(super) fn sampler(node: &Node) -> Checked<Binding> {
    if !matches!(node.value, Value::Table(_)) {
        return Err(node.mismatch("a sampler, such as { addressing = \"clamp_to_edge\", filter = \"nearest\" }"));
    }
    node.allow(&["normalized", "addressing", "filter"], "key")?;
    Ok(Binding::Sampler {
        is_normalised: node.read("normalized", Node::natural)?.is_some_and(|truth| truth != 0),
        addressing: node.read("addressing", |word| word.choice(&ADDRESSING))?.unwrap_or(ADDRESSING[0].1),
        filter: node.read("filter", |word| word.choice(&FILTERS))?.unwrap_or(FILTERS[0].1),
    })
}

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> T {
    table.iter().find(|(known, _)| *known == name).unwrap_or(&table[0]).1
}

/// Gives the layout of a pixel too.
pub(super) fn shape(node: &Node, parameter: &Parameter, folder: &Path) -> Checked<(Image, Layout)> {
    let type_name = parameter.type_name.rsplit(' ').next().unwrap_or_default().replace("_depth", "");
    let &(_, (kind, extents)) = IMAGE_KINDS
        .iter()
        .find(|(name, _)| *name == type_name)
        .ok_or_else(|| node.problem(format!("launch files have no `{type_name}`")))?;
    node.allow(&[&MEMORY_KEYS[..], extents, &["order", "type", "same_as"]].concat(), "key")?;
    let picture = node
        .read("file", |name| {
            data::picture_in(&folder.join(name.text()?)).map_err(|error| name.problem(format!("{error:#}")))
        })?
        .flatten();
    let usual_order = if picture.is_some_and(|picture| picture.is_grey) { "r" } else { "rgba" };
    let usual_type = picture.map_or("float", |picture| if picture.is_deep { "unorm16" } else { "unorm8" });
    let (order, count) = node.read("order", |word| word.choice(&ORDERS))?.unwrap_or(named(&ORDERS, usual_order));
    let (channel, stored_as, is_packed) =
        node.read("type", |word| word.choice(&CHANNELS))?.unwrap_or(named(&CHANNELS, usual_type));
    let mut region = [1; 3];
    for (axis, key) in extents.iter().enumerate() {
        let missing = || node.problem(format!("`{key}` is missing; add it"));
        let of_picture = picture.and_then(|picture| picture.size.get(axis).copied());
        region[axis] = node.read(key, Node::positive)?.or(of_picture).ok_or_else(missing)?;
    }
    let along = |key: &str| extents.iter().position(|known| *known == key).map_or(0, |axis| region[axis]);
    let channel_layout = Layout::from(Scalar::named(stored_as).unwrap_or(Scalar::BYTE));
    let pixel = if is_packed || count == 1 { channel_layout } else { Layout::array(channel_layout, count) };
    Ok((Image { kind, order, channel, region, depth: along("depth"), layers: along("layers") }, pixel))
}
