//! Reduces a buffer of any size to what fits on the page.

use anyhow::{Context, Result};
use gridstep_workbench::{Launch, Outcome};
use gridstep_workbench::{Layout, Leaf, Number};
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
        let (paths, width) = (elements.leaves.iter().map(|leaf| &leaf.path), launch.arrays[argument].as_ref()?.width);
        let name = &launch.job.arguments[argument].name;
        Some(
            json!({"name": name, "argument": argument, "is_output": is_output, "count": elements.count(), "leaves": paths.collect::<Vec<_>>(), "width": width}),
        )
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

    /// The lowest and highest finite numbers, and how many are not finite.
    fn extremes(&self, elements: Range<usize>, leaf: &Leaf) -> (f64, f64, u64) {
        elements.map(|element| self.number(element, leaf).real()).fold(
            (f64::INFINITY, f64::NEG_INFINITY, 0),
            |(low, high, odd), number| {
                if number.is_finite() { (low.min(number), high.max(number), odd) } else { (low, high, odd + 1) }
            },
        )
    }

    /// Bytes, and floats from 0 to 1, keep their scale. Any other range is stretched.
    fn image(&self, width: usize) -> Value {
        let (height, channels) = (self.count() / width, &self.leaves[..self.leaves.len().min(3)]);
        let step = width.max(height).div_ceil(LONGEST_SIDE);
        let pixels = || {
            (0..height).step_by(step).flat_map(|row| (0..width).step_by(step).map(move |column| row * width + column))
        };
        let shown = pixels().flat_map(|pixel| channels.iter().map(move |leaf| self.extremes(pixel..pixel + 1, leaf)));
        let (low, high) = match shown
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), own| (low.min(own.0), high.max(own.1)))
        {
            _ if channels[0].scalar.name() == "uchar" => (0.0, 255.0),
            (low, high) if channels[0].scalar.is_float() && low >= 0.0 && high <= 1.0 => (0.0, 1.0),
            range => range,
        };
        let level =
            |pixel: usize, leaf: &Leaf| ((self.number(pixel, leaf).real() - low) / (high - low) * 255.0).round() as u8;
        let colour = |pixel| {
            (0..3)
                .map(move |channel| {
                    channels.get(if channels.len() == 1 { 0 } else { channel }).map_or(0, |leaf| level(pixel, leaf))
                })
                .chain([255])
        };
        json!({"width": width.div_ceil(step), "pixels": pixels().flat_map(colour).collect::<Vec<_>>(), "low": low, "high": high})
    }
}

pub fn show(launch: &Launch, outcome: &Outcome, view: &View) -> Result<Value> {
    let elements =
        content(launch, outcome, view.argument, view.is_output).context("The last run has no such buffer.")?;
    let range = view.start.min(elements.count())..view.end.min(elements.count());
    Ok(match view.form {
        Form::Table => {
            let row = |element| {
                elements
                    .leaves
                    .iter()
                    .take(MOST_COLUMNS)
                    .map(|leaf| leaf.scalar.exact_text(elements.number(element, leaf)))
                    .collect::<Vec<_>>()
            };
            range.take(MOST_ROWS).map(row).collect()
        }
        Form::Chart { leaf, columns } => {
            let (leaf, columns) = (
                elements.leaves.get(leaf).context("There is no such component.")?,
                columns.clamp(1, MOST_COLUMNS).min(range.len()),
            );
            let edge = |column: usize| range.start + column * range.len() / columns;
            (0..columns).map(|column| json!(elements.extremes(edge(column)..edge(column + 1), leaf))).collect()
        }
        Form::Image { width } => elements.image(width.clamp(1, elements.count().max(1))),
    })
}
