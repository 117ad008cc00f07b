//! Tables of numbers, as spreadsheets and scripts save them. They are read row by row.

use super::{Content, Reading, pack};
use crate::file::Array;
use crate::number::{Number, Scalar};
use anyhow::{Context, Result, bail, ensure};
use std::io::Write;

struct Row {
    line: usize,
    /// Up to the last that is not empty.
    cells: Vec<String>,
}

/// A spreadsheet's `#N/A` or `#DIV/0!` is none.
fn is_comment(start: &str) -> bool {
    let is_error = start == "#N/A" || (start.ends_with(['!', '?']) && !start.contains(' '));
    start.starts_with('#') && !is_error
}

fn rows_of(text: &str, separator: u8) -> Result<Vec<Row>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut rows = Vec::new();
    let (mut line, mut counted_to) = (1, 0);
    for record in reader.records() {
        let record = record?;
        let mut cells: Vec<String> =
            record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(str::to_owned).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // The reader counts no empty lines, and its offset lies before them.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        line += text[counted_to..start].matches('\n').count();
        counted_to = start;
        if cells.first().is_some_and(|first| !is_comment(first)) {
            rows.push(Row { line, cells });
        }
    }
    Ok(rows)
}

fn parse(cell: &str) -> Option<Number> {
    Number::parse(&cell.replace(',', ".").replace('\u{2212}', "-"))
}

/// The separator, and the text after a line that declares it.
fn find_separator<'a>(text: &'a str, given: Option<&str>) -> Result<(u8, &'a str)> {
    let declared = text.strip_prefix("sep=").and_then(|rest| rest.split_at_checked(1));
    let body = declared.map_or(text, |(_, body)| body);
    let with_numbers =
        || body.lines().filter(|line| !line.starts_with('#') && line.contains(|letter: char| letter.is_ascii_digit()));
    let seen = [';', '\t', ','].into_iter().find(|&separator| with_numbers().any(|line| line.contains(separator)));
    let has_spaces = with_numbers().next_back().is_some_and(|line| line.trim().contains(' '));
    match given.or(declared.map(|(separator, _)| separator)).map(str::as_bytes) {
        Some(&[separator]) => Ok((separator, body)),
        Some(_) => bail!("`separator` must be one character, such as \";\""),
        None => Ok((seen.unwrap_or(if has_spaces { ' ' } else { ',' }) as u8, body)),
    }
}

/// Whether one column with decimal commas would look the same.
fn may_have_decimal_commas(rows: &[Row]) -> bool {
    let is_digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|letter| letter.is_ascii_digit());
    let fits = |Row { cells, .. }: &Row| {
        cells.len() <= 2 && is_digits(cells[0].trim_start_matches('-')) && cells[1..].iter().all(|cell| is_digits(cell))
    };
    rows.iter().all(fits) && rows.iter().any(|row| row.cells.len() == 2)
}

/// Removes the first row if it holds names, and gives them.
fn take_header(rows: &mut Vec<Row>) -> Option<Vec<String>> {
    let is_name = |cell: &String| parse(cell).is_none() && !cell.starts_with('#');
    rows.first()?.cells.iter().all(is_name).then(|| rows.remove(0).cells)
}

fn keep_column(rows: &mut [Row], names: &[String], name: &str) -> Result<()> {
    let index = names.iter().position(|known| known == name);
    let index = index.with_context(|| format!("it has no column `{name}`; it has {}", names.join(", ")))?;
    for Row { cells, .. } in rows {
        *cells = vec![cells.get(index).cloned().unwrap_or_default()];
    }
    Ok(())
}

/// Whether only the user can tell what the commas are.
fn has_unclear_commas(rows: &[Row], header: Option<&[String]>, reading: &Reading) -> bool {
    let layout = reading.layout;
    let cell_count: usize = rows.iter().map(|row| row.cells.len()).sum();
    let is_settled = reading.separator.is_some()
        || header.is_some_and(|names| names.len() > 1)
        || reading.size == cell_count.checked_mul(layout.size);
    let has_single_floats = layout.number_count() == 1 && layout.only_scalar().is_some_and(Scalar::is_float);
    !is_settled && has_single_floats && may_have_decimal_commas(rows)
}

fn numbers_in(rows: &[Row], separator: u8) -> Result<Vec<Number>> {
    let has_points = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('.'));
    let may_be_thousands = |(_, digits): (&str, &str)| has_points || (separator == b',' && digits.len() == 3);
    let mut numbers = Vec::new();
    for Row { line, cells } in rows {
        for (column, cell) in (1..).zip(cells) {
            ensure!(
                !cell.split_once(',').is_some_and(may_be_thousands),
                "line {line}: the comma in `{cell}` may part thousands or decimals; \
                 save it without separators for thousands"
            );
            ensure!(!cell.is_empty(), "line {line}: column {column} is empty; give it a number");
            let number =
                parse(cell).with_context(|| format!("line {line}: `{cell}` in column {column} is not a number"));
            numbers.push(number?);
        }
    }
    Ok(numbers)
}

pub(super) fn read(bytes: &[u8], reading: &Reading) -> Result<Content> {
    ensure!(!bytes.contains(&0), "it is UTF-16 or no text at all; save it as CSV in UTF-8");
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let (separator, body) = find_separator(text.trim_start_matches('\u{feff}'), reading.separator)?;
    let mut rows = rows_of(body, separator)?;
    let header = take_header(&mut rows);
    if let Some(name) = reading.column {
        keep_column(&mut rows, header.as_deref().context("`column` needs a first row of names")?, name)?;
    } else if let Some(names) = header.as_ref().filter(|_| separator != b' ') {
        // So a missing last cell is seen.
        rows.iter_mut().for_each(|Row { cells, .. }| cells.resize(cells.len().max(names.len()), String::new()));
    }
    ensure!(
        separator != b',' || !has_unclear_commas(&rows, header.as_deref(), reading),
        "its commas may part two columns or be decimal commas; \
         add `separator = \",\"` for the first, or `separator = \";\"` for the second"
    );
    Ok(Content { bytes: pack(reading.layout, numbers_in(&rows, separator)?.into_iter())?, width: None })
}

pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8], separator: char) -> Result<()> {
    let slots = array.layout.slots();
    let row = if slots.len() == 1 { array.width.unwrap_or(1) } else { slots.len() };
    for (index, number) in array.layout.numbers(bytes).enumerate() {
        let end = if (index + 1).is_multiple_of(row) { '\n' } else { separator };
        write!(out, "{}{end}", slots[index % slots.len()].scalar.exact_text(number))?;
    }
    Ok(())
}
