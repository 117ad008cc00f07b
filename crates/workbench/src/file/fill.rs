//! Contents that follow a rule.

use super::node::{Checked, Node, Value};
use super::values;
use crate::layout::{Layout, Slot};
use crate::number::{Number, Scalar};

/// The rules that a generated host program follows too.
pub(crate) enum Pattern {
    Iota,
    Repeat,
}

/// SplitMix64. Launch files rely on its never changing.
fn next_random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// Both ends must fit each number of an element.
fn bounds(node: &Node, slots: &[Slot]) -> Checked<(Number, Number)> {
    // Large integers that differ may be the same as floats.
    let is_ordered = |low: Number, high: Number| match low.whole().zip(high.whole()) {
        Some((low, high)) if low > high => false,
        _ => low.real() <= high.real(),
    };
    match node.list(Node::number)?[..] {
        [low, high] if is_ordered(low, high) && (high.real() - low.real()).is_finite() => {
            let mut ends = slots.iter().flat_map(|slot| [low, high].map(|end| slot.scalar.write(end, &mut [0; 8])));
            ends.try_for_each(|fits| fits).map(|()| (low, high)).map_err(|problem| node.problem(problem))
        }
        _ => Err(node.mismatch("the lowest and the highest value, such as [-1, 1]")),
    }
}

/// Takes each number of each whole element from `next`.
fn filled(layout: &Layout, size: usize, mut next: impl FnMut(Scalar) -> Number) -> Vec<u8> {
    let slots = layout.slots();
    let mut bytes = vec![0; size];
    for element in bytes.chunks_exact_mut(layout.size) {
        for slot in &slots {
            slot.scalar.put(next(slot.scalar), &mut element[slot.offset..]);
        }
    }
    bytes
}

fn iota(layout: &Layout, size: usize) -> Vec<u8> {
    let mut last = -1;
    filled(layout, size, |_| {
        last += 1;
        Number::Whole(last)
    })
}

fn random(table: &Node, layout: &Layout, size: usize, default_seed: usize) -> Checked<Vec<u8>> {
    let range = table.read("range", |range| bounds(range, &layout.slots()))?;
    let mut state = table.read("seed", Node::natural)?.unwrap_or(default_seed) as u64;
    Ok(filled(layout, size, |scalar| {
        let bits = next_random(&mut state);
        if scalar.is_float() {
            let (low, high) = range.map_or((0.0, 1.0), |(low, high)| (low.real(), high.real()));
            Number::Real(low + (high - low) * (bits >> 40) as f64 / (1 << 24) as f64)
        } else {
            let usual = (0, 99.min(*scalar.range().end()));
            let (low, high) = range.and_then(|(low, high)| low.whole().zip(high.whole())).unwrap_or(usual);
            Number::Whole(low + ((u128::from(bits) * (high - low + 1) as u128) >> 64) as i128)
        }
    }))
}

pub(super) fn repeated(element: &[u8], size: usize) -> Vec<u8> {
    let mut bytes = element.repeat(size.div_ceil(element.len()));
    bytes.truncate(size);
    bytes
}

/// `size` bytes by the table's `fill`, if it has one.
pub(super) fn generate(
    table: &Node,
    layout: &Layout,
    size: usize,
    default_seed: usize,
) -> Checked<(Option<Vec<u8>>, Option<Pattern>)> {
    let word = table.get("fill").and_then(|fill| fill.text().ok());
    if let Some(stray) = ["seed", "range"].into_iter().find(|key| table.get(key).is_some() && word != Some("random")) {
        return Err(table.problem(format!("`{stray}` needs `fill = \"random\"`")));
    }
    let Some(fill) = table.get("fill") else { return Ok((None, None)) };
    Ok(match (&fill.value, word) {
        (_, Some("undefined")) => (None, None),
        (_, Some("random")) => (Some(random(table, layout, size, default_seed)?), None),
        (_, Some("iota")) => (Some(iota(layout, size)), Some(Pattern::Iota)),
        (Value::Text(_), _) => return Err(fill.mismatch("a value, \"iota\", \"random\" or \"undefined\" for `fill`")),
        _ => (Some(repeated(&values::encode(fill, layout)?, size)), Some(Pattern::Repeat)),
    })
}
