//! Tables of numbers, as spreadsheets and scripts save them. They are read row by row.

use super::Reading;
use crate::file::Array;
use crate::number::Number;
use anyhow::{Context, Result, bail, ensure};
use std::io::Write;

/// Its line, and its cells up to the last that is not empty.
type Row = (u64, Vec<String>);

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
    for record in reader.records() {
        let record = record?;
        let mut cells: Vec<String> =
            record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(str::to_owned).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // The reader counts no empty lines, and its offset lies before them.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = start + text[start..].len() - text[start..].trim_start_matches(['\r', '\n']).len();
        rows.extend((!cells.is_empty() && !is_comment(&cells[0])).then_some((start as u64, cells)));
    }
    let (mut line, mut offset) = (1, 0);
    for (start, _) in &mut rows {
        line += text[std::mem::replace(&mut offset, *start as usize)..*start as usize].matches('\n').count() as u64;
        *start = line;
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
    let fits = |(_, cells): &Row| {
        cells.len() <= 2 && is_digits(cells[0].trim_start_matches('-')) && cells[1..].iter().all(|cell| is_digits(cell))
    };
    rows.iter().all(fits) && rows.iter().any(|(_, cells)| cells.len() == 2)
}

pub(super) fn read(bytes: &[u8], reading: &Reading) -> Result<Vec<Number>> {
    ensure!(!bytes.contains(&0), "it is UTF-16 or no text at all; save it as CSV in UTF-8");
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let (separator, body) = find_separator(text.trim_start_matches('\u{feff}'), reading.separator)?;
    let mut rows = rows_of(body, separator)?;
    let is_header =
        rows.first().is_some_and(|(_, cells)| cells.iter().all(|cell| parse(cell).is_none() && !cell.starts_with('#')));
    let header = is_header.then(|| rows.remove(0).1);
    if let Some(name) = reading.column {
        let names = header.as_ref().context("`column` needs a first row of names")?;
        let index = names
            .iter()
            .position(|known| known == name)
            .with_context(|| format!("it has no column `{name}`; it has {}", names.join(", ")))?;
        rows.iter_mut().for_each(|(_, cells)| *cells = vec![cells.get(index).cloned().unwrap_or_default()]);
    } else if let Some(names) = header.as_ref().filter(|_| separator != b' ') {
        // So a missing last cell is seen.
        rows.iter_mut().for_each(|(_, cells)| cells.resize(cells.len().max(names.len()), String::new()));
    }
    let (leaves, cells) = (reading.layout.leaves(), rows.iter().map(|(_, cells)| cells.len()).sum::<usize>());
    let is_settled = reading.separator.is_some()
        || header.is_some_and(|names| names.len() > 1)
        || reading.size == Some(cells / leaves.len() * reading.layout.size);
    if separator == b','
        && !is_settled
        && leaves.len() == 1
        && leaves[0].scalar.is_float()
        && may_have_decimal_commas(&rows)
    {
        bail!(
            "its commas may part two columns or be decimal commas; add `separator = \",\"` for the first, or `separator = \";\"` for the second"
        );
    }
    let all = || {
        rows.iter()
            .flat_map(|(line, cells)| cells.iter().enumerate().map(move |(column, cell)| (line, column + 1, cell)))
    };
    let has_points = all().any(|(.., cell)| cell.contains('.'));
    let number = |(line, column, cell): (&u64, usize, &String)| {
        let may_be_thousands = |(_, digits): (&str, &str)| has_points || (separator == b',' && digits.len() == 3);
        ensure!(
            !cell.split_once(',').is_some_and(may_be_thousands),
            "line {line}: the comma in `{cell}` may part thousands or decimals; save it without separators for thousands"
        );
        ensure!(!cell.is_empty(), "line {line}: column {column} is empty; give it a number");
        parse(cell).with_context(|| format!("line {line}: `{cell}` in column {column} is not a number"))
    };
    all().map(number).collect()
}

pub(super) fn write(out: &mut impl Write, array: &Array, bytes: &[u8], has_tabs: bool) -> Result<()> {
    let (leaves, separator) = (array.layout.leaves(), if has_tabs { '\t' } else { ',' });
    let row = leaves.len() * array.width.filter(|_| leaves.len() == 1).unwrap_or(1);
    for (index, number) in array.layout.numbers(bytes).enumerate() {
        let end = if (index + 1).is_multiple_of(row) { '\n' } else { separator };
        write!(out, "{}{end}", leaves[index % leaves.len()].scalar.exact_text(number))?;
    }
    Ok(())
}
