//! What is done with a launch's outputs: showing, checking and saving them.

use crate::data;
use crate::file::{Array, Dump, Launch};
use crate::job::Outcome;
use crate::layout::Layout;
use crate::number::{Number, Scalar};
use anyhow::Result;
use gridstep_report::short_path;
use gridstep_report::words::counted;
use std::io::Write;

/// A longer buffer shows only so many of its first and last elements.
pub(crate) const MOST_SHOWN: usize = 16;
pub(crate) const FIRST_SHOWN: usize = 8;
pub(crate) const LAST_SHOWN: usize = 4;

/// `[0, 0.5, ..., 511.5] (1024 elements)`
fn preview(layout: &Layout, bytes: &[u8]) -> String {
    let count = bytes.len() / layout.size;
    let element = |index: usize| {
        let numbers: Vec<String> =
            layout.numbers(&bytes[index * layout.size..][..layout.size]).map(|number| number.to_string()).collect();
        if numbers.len() == 1 { numbers.concat() } else { format!("({})", numbers.join(", ")) }
    };
    if count <= MOST_SHOWN {
        return format!("[{}]", (0..count).map(element).collect::<Vec<_>>().join(", "));
    }
    let [first, last] =
        [0..FIRST_SHOWN, count - LAST_SHOWN..count].map(|range| range.map(element).collect::<Vec<_>>().join(", "));
    format!("[{first}, ..., {last}] ({count} elements)")
}

impl Array {
    /// For floats of each size, and none for integers.
    pub(crate) fn tolerance_of(&self, scalar: Scalar) -> f64 {
        self.tolerance.unwrap_or(match scalar.name() {
            "half" => 1e-2,
            "float" => 1e-5,
            "double" => 1e-12,
            _ => 0.0,
        })
    }
}

/// Says how `got` differs from `wanted`, if it does by more than the tolerance.
pub fn compare(name: &str, array: &Array, got: &[u8], wanted: &[u8]) -> Option<String> {
    let slots = array.layout.slots();
    let tolerances: Vec<f64> = slots.iter().map(|slot| array.tolerance_of(slot.scalar)).collect();
    let differs = |&(index, (got, wanted)): &(usize, (Number, Number))| {
        let tolerance = tolerances[index % slots.len()];
        let (a, b) = (got.real(), wanted.real());
        let is_near = tolerance != 0.0 && b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0);
        !(got == wanted || is_near || (a.is_nan() && b.is_nan()))
    };
    let mut differences = array.layout.numbers(got).zip(array.layout.numbers(wanted)).enumerate().filter(differs);
    let (index, (first, expected)) = differences.next()?;
    let (element, slot) = (index / slots.len(), index % slots.len());
    let [first, expected] = [first, expected].map(|number| slots[slot].scalar.exact_text(number));
    let rest = match differences.count() as u64 {
        0 => String::new(),
        others => format!("; the same goes for {}", counted(others, "other number")),
    };
    Some(format!("`{name}[{element}]{}` is {first}, and not {expected}{rest}", array.layout.path_to(slot)))
}

/// All of a buffer of single numbers, as Oclgrind prints it.
fn write_dump(out: &mut impl Write, name: &str, layout: &Layout, content: &[u8], dump: Dump) -> std::io::Result<()> {
    writeln!(out, "\nArgument '{name}': {} bytes", content.len())?;
    for (index, (number, bytes)) in layout.numbers(content).zip(content.chunks(layout.size)).enumerate() {
        let digits = || bytes.iter().rev().map(|byte| format!("{byte:02X}")).collect::<String>();
        match dump {
            Dump::Decimal => writeln!(out, "  {name}[{index}] = {number}")?,
            Dump::Hexadecimal => writeln!(out, "  {name}[{index}] = 0x{}", digits())?,
        }
    }
    writeln!(out)
}

impl Launch {
    /// Each argument that was read back, with its index and its content.
    pub fn outputs<'a>(&'a self, outcome: &'a Outcome) -> impl Iterator<Item = (usize, &'a Array, &'a [u8])> {
        let pairs = self.arrays.iter().zip(&outcome.contents).enumerate();
        pairs.filter_map(|(index, (array, content))| Some((index, array.as_ref()?, content.as_deref()?)))
    }

    pub fn print(&self, outcome: &Outcome, out: &mut impl Write) -> std::io::Result<()> {
        for (index, array, content) in self.outputs(outcome) {
            let name = &self.job.arguments[index].name;
            match array.dump {
                Some(dump) => write_dump(out, name, &array.layout, content, dump)?,
                None => writeln!(out, "{name} = {}", preview(&array.layout, content))?,
            }
        }
        Ok(())
    }

    /// Each expectation that was not met, with its line.
    pub fn mismatches(&self, outcome: &Outcome) -> Vec<(u32, String)> {
        let check = |(index, array, content): (usize, &Array, &[u8])| {
            let argument = &self.job.arguments[index];
            Some((argument.line, compare(&argument.name, array, content, array.expected.as_ref()?)?))
        };
        self.outputs(outcome).filter_map(check).collect()
    }

    pub fn save(&self, outcome: &Outcome) -> Result<()> {
        self.outputs(outcome).try_for_each(|(_, array, content)| {
            array.destination.iter().try_for_each(|path| data::write(path, array, content))
        })
    }

    pub fn place(&self, line: u32) -> String {
        format!("{}:{line}", short_path(&self.job.file.to_string_lossy()))
    }
}
