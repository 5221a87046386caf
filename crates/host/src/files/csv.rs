//! CSV files of numbers as input tensors.
//!
//! The file is one tensor if it has as many numbers as that, in any number of rows. Otherwise each
//! row is one inference.

use arenite::Quantizer;
use arenite::model::Tensor;

use super::reals::Reals;
use crate::error::{FileError, refuse, require};
use crate::table::{self, DELIMITERS, has_decimal_comma, is_missing, lenient};
use crate::values;

/// A line's number, and its cells.
type Record = (usize, Vec<String>);

struct Row {
    line: usize,
    numbers: Vec<f64>,
}

/// Without `reals`, the numbers are the stored ones.
pub(super) fn read(
    text: &str,
    tensor: Tensor<'_>,
    mut reals: Option<Reals>,
    notify: fn(&str),
) -> Result<Vec<u8>, FileError> {
    let rows = rows(text, tensor.element_count(), notify)?;
    let (element, mut bytes) = (tensor.element_type(), Vec::new());
    let cure = if Quantizer::of(&tensor).is_some() && reals.is_none() {
        " (pass --quantize if these are real values)"
    } else {
        ""
    };
    for Row { line, numbers } in &rows {
        let mut encode = |&number: &f64| match &mut reals {
            Some(reals) => reals.encode(number, &mut bytes),
            None => values::encode(element, number, &mut bytes),
        };
        numbers
            .iter()
            .try_for_each(&mut encode)
            .map_err(|error| error.at(format!("line {line}{cure}")))?;
    }
    Ok(bytes)
}

/// The rows of numbers, after any title and header: `elements` in all, or in each.
fn rows(text: &str, elements: usize, notify: fn(&str)) -> Result<Vec<Row>, FileError> {
    let records = records(text);
    let (heading, data) = records.split_at(first_row_of_data(&records));
    require!(!data.is_empty(), "it holds no row of numbers");
    let header = heading.last().map(|(_, names)| &names[..]);
    let header = header.filter(|names| names.len() >= data[0].1.len());
    let fits = |left_out: &[usize]| {
        let lengths = || data.iter().map(|(_, cells)| kept(cells, left_out).count());
        lengths().sum::<usize>() == elements || lengths().all(|length| length == elements)
    };
    // Were the rest not to fit, a column of text would more likely be a mistake to point out.
    let others = other_columns(header, data);
    let left_out = if fits(&others) { &others[..] } else { &[] };

    let mut cells = data.iter().flat_map(|(_, cells)| kept(cells, left_out));
    let uses_commas = cells.any(|(_, cell)| has_decimal_comma(cell));
    let row = |&(line, ref cells): &Record| {
        let numbers = kept(cells, left_out).map(|(column, cell)| {
            let place = || format!("line {line}, column {}", column + 1);
            table::real(cell, uses_commas).map_err(|error| error.at(place()))
        });
        Ok(Row { line, numbers: numbers.collect::<Result<_, _>>()? })
    };
    let rows = data.iter().map(row).collect::<Result<Vec<_>, FileError>>()?;

    let total: usize = rows.iter().map(|row| row.numbers.len()).sum();
    if total != elements {
        if let Some(Row { line, numbers }) = rows.iter().find(|row| row.numbers.len() != elements) {
            refuse!(
                "it has {total} numbers, {} of them on line {line}, and the input takes {elements} \
                 in all or on every line; remove any column that is no input, and write decimal \
                 points",
                numbers.len()
            );
        }
        require!(
            header.is_some() || elements < 3 || !counts_up(rows[0].numbers.iter().copied()),
            "line {} may number the columns or be an input; remove it, or put a row of names above it",
            rows[0].line
        );
    }
    describe_columns(header, left_out, notify);
    Ok(rows)
}

/// Columns count by position, so say which were taken, in case their names suggest otherwise.
fn describe_columns(header: Option<&[String]>, left_out: &[usize], notify: fn(&str)) {
    const MOST_SHOWN: usize = 8;
    let names: Vec<_> = kept(header.unwrap_or_default(), left_out).map(|(_, name)| name).collect();
    if names.len() > 1 {
        let (shown, rest) = names.split_at(names.len().min(MOST_SHOWN));
        let more = if rest.is_empty() { "" } else { " and so on" };
        notify(&format!("the columns are taken in the order {shown:?}{more}"));
    }
    for column in left_out {
        notify(&format!("column {} holds no input, and is left out", column + 1));
    }
}

fn records(text: &str) -> Vec<Record> {
    // A title may hold any separator, and the last line is data.
    let last = table::lines(text).last().map_or("", |(_, line)| line);
    let delimiter = DELIMITERS.into_iter().find(|&byte| last.contains(char::from(byte)));
    let mut records: Vec<_> = table::records(text, delimiter.unwrap_or(b' ')).collect();
    for (_, cells) in &mut records {
        cells.retain(|cell| delimiter.is_some() || !cell.is_empty());
        cells.iter_mut().for_each(|cell| cell.retain(|c| c != '"'));
    }
    records
}

/// A row of data has numbers where the last row has them. One with a bad cell is still mostly
/// numbers, or starts with one, or is marked as missing; and a title is none of these.
fn first_row_of_data(records: &[Record]) -> usize {
    let pattern = |cells: &[String]| cells.iter().map(|cell| lenient(cell).is_some()).collect();
    let last: Vec<bool> = records.last().map(|(_, cells)| pattern(cells)).unwrap_or_default();
    let is_data = |(_, cells): &Record| {
        let own: Vec<bool> = pattern(cells);
        let numbers = own.iter().filter(|&&is_number| is_number).count();
        // pandas names columns by their numbers, and leaves the corner above its index empty.
        let numbers_columns = matches!(&cells[..], [corner, names @ ..] if corner.is_empty()
            && names[0] == "0" && counts_up(names.iter().map(|name| lenient(name).unwrap_or(-1.0))));
        !numbers_columns
            && (own.first() == Some(&true)
                || 2 * numbers > own.len()
                || (numbers > 0 && own == last)
                || cells.iter().all(|cell| is_missing(cell)))
    };
    records.iter().position(is_data).unwrap_or(records.len())
}

/// The columns that hold only text, and a first one that numbers the rows and has no name.
fn other_columns(header: Option<&[String]>, data: &[Record]) -> Vec<usize> {
    let width = data.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
    let column = |index: usize| data.iter().filter_map(move |(_, cells)| cells.get(index));
    let is_text = |index| column(index).all(|cell| lenient(cell).is_none() && !is_missing(cell));
    let has_index = header.is_some_and(|names| names.first().is_some_and(String::is_empty))
        && counts_up(column(0).map(|cell| lenient(cell).unwrap_or(-1.0)));
    (0..width).filter(|&index| (index == 0 && has_index) || is_text(index)).collect()
}

/// The cells that are not in one of the sorted columns `left_out`, each with its column.
fn kept<'a>(cells: &'a [String], left_out: &[usize]) -> impl Iterator<Item = (usize, &'a String)> {
    cells.iter().enumerate().filter(|(column, _)| left_out.binary_search(column).is_err())
}

/// Whether the numbers count from 0 or from 1.
fn counts_up(numbers: impl Iterator<Item = f64> + Clone) -> bool {
    let from =
        |first: u32| (first..).zip(numbers.clone()).all(|(n, number)| number == f64::from(n));
    from(0) || from(1)
}
