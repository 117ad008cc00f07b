//! Reduces a buffer of any size to what fits on the page.

use anyhow::{Context, Result};
use gridstep_workbench::{Launch, Layout, Leaf, Number, Outcome, Scalar};
use serde::Deserialize;
use serde_json::{Value, json};
use std::ops::Range;

const MOST_ROWS: usize = 1000;
const MOST_COLUMNS: usize = 4096;
const LONGEST_SIDE: usize = 512;

#[derive(Deserialize)]
pub struct View {
    argument: usize,
    is_output: bool,
    /// Of elements.
    start: usize,
    end: usize,
    #[serde(flatten)]
    form: Form,
}

#[derive(Deserialize)]
#[serde(tag = "form", rename_all = "lowercase")]
enum Form {
    Table,
    Chart { leaf: usize, columns: usize },
    Image { width: usize },
}

struct Elements<'a> {
    bytes: &'a [u8],
    layout: &'a Layout,
    leaves: Vec<Leaf>,
}

fn content<'a>(launch: &'a Launch, outcome: &'a Outcome, argument: usize, is_output: bool) -> Option<Elements<'a>> {
    let bytes = if is_output { outcome.contents.get(argument)? } else { &launch.job.arguments.get(argument)?.content };
    let layout = &launch.arrays.get(argument)?.as_ref()?.layout;
    Some(Elements { bytes: bytes.as_deref()?, layout, leaves: layout.leaves() })
}

/// The outputs, and then the inputs.
pub fn list(launch: &Launch, outcome: &Outcome) -> Value {
    let describe = |(is_output, argument): (bool, usize)| {
        let elements = content(launch, outcome, argument, is_output)?;
        Some(json!({
            "name": launch.job.arguments[argument].name,
            "argument": argument,
            "is_output": is_output,
            "count": elements.count(),
            "leaves": elements.leaves.iter().map(|leaf| &leaf.path).collect::<Vec<_>>(),
            "width": launch.arrays[argument].as_ref()?.width,
        }))
    };
    [true, false]
        .into_iter()
        .flat_map(|is_output| (0..launch.arrays.len()).map(move |argument| (is_output, argument)))
        .filter_map(describe)
        .collect()
}

impl Elements<'_> {
    fn count(&self) -> usize {
        self.bytes.len() / self.layout.size
    }

    #[inline]
    fn number(&self, element: usize, leaf: &Leaf) -> Number {
        leaf.scalar.read(&self.bytes[element * self.layout.size + leaf.offset..])
    }

    fn table(&self, range: Range<usize>) -> Value {
        let row = |element| {
            let leaves = self.leaves.iter().take(MOST_COLUMNS);
            leaves.map(|leaf| leaf.scalar.exact_text(self.number(element, leaf))).collect::<Vec<_>>()
        };
        range.take(MOST_ROWS).map(row).collect()
    }

    /// The extremes of each column's share of the range.
    fn chart(&self, range: Range<usize>, leaf: &Leaf, columns: usize) -> Value {
        let columns = columns.clamp(1, MOST_COLUMNS).min(range.len());
        let edge = |column: usize| range.start + column * range.len() / columns;
        let numbers = |column: usize| (edge(column)..edge(column + 1)).map(|element| self.number(element, leaf));
        (0..columns).map(|column| json!(extremes(numbers(column)))).collect()
    }

    /// Bytes, and floats from 0 to 1, keep their scale. Any other range is stretched.
    fn image(&self, width: usize) -> Value {
        let height = self.count() / width;
        let step = width.max(height).div_ceil(LONGEST_SIDE);
        let pixels = || {
            (0..height).step_by(step).flat_map(|row| (0..width).step_by(step).map(move |column| row * width + column))
        };
        let channels = &self.leaves[..self.leaves.len().min(3)];
        let shown = pixels().flat_map(|pixel| channels.iter().map(move |leaf| self.number(pixel, leaf)));
        let (low, high) = match extremes(shown) {
            _ if channels[0].scalar == Scalar::BYTE => (0.0, 255.0),
            (low, high, _) if channels[0].scalar.is_float() && low >= 0.0 && high <= 1.0 => (0.0, 1.0),
            (low, high, _) => (low, high),
        };
        let level = |pixel: usize, channel: usize| {
            // A single channel is grey.
            let leaf = channels.get(if channels.len() == 1 { 0 } else { channel });
            leaf.map_or(0, |leaf| ((self.number(pixel, leaf).real() - low) / (high - low) * 255.0).round() as u8)
        };
        let rgba: Vec<_> =
            pixels().flat_map(|pixel| [level(pixel, 0), level(pixel, 1), level(pixel, 2), 255]).collect();
        json!({"width": width.div_ceil(step), "pixels": rgba, "low": low, "high": high})
    }
}

/// The lowest and highest finite numbers, and how many are not finite.
fn extremes(numbers: impl Iterator<Item = Number>) -> (f64, f64, u64) {
    numbers.map(Number::real).fold((f64::INFINITY, f64::NEG_INFINITY, 0), |(low, high, odd), number| {
        if number.is_finite() { (low.min(number), high.max(number), odd) } else { (low, high, odd + 1) }
    })
}

pub fn show(launch: &Launch, outcome: &Outcome, view: &View) -> Result<Value> {
    let elements =
        content(launch, outcome, view.argument, view.is_output).context("The last run has no such buffer.")?;
    let range = view.start.min(elements.count())..view.end.min(elements.count());
    Ok(match view.form {
        Form::Table => elements.table(range),
        Form::Chart { leaf, columns } => {
            elements.chart(range, elements.leaves.get(leaf).context("There is no such component.")?, columns)
        }
        Form::Image { width } => elements.image(width.clamp(1, elements.count().max(1))),
    })
}
