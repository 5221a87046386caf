//! CSV files of numbers as input tensors.
//!
//! The file is one tensor if it has as many numbers as that, in any number of rows. Otherwise each
//! row is one inference.

use anyhow::{Context, Result, bail, ensure};
use arenite::Quantizer;
use arenite::model::Tensor;

use super::encode_real;
use crate::{text_file, values};

struct Row {
    line: usize,
    numbers: Vec<f64>,
}

pub(super) fn read(text: &str, tensor: Tensor<'_>, quantize: bool) -> Result<Vec<u8>> {
    let (rows, elements) = (rows(text)?, tensor.element_count());
    let total: usize = rows.iter().map(|row| row.numbers.len()).sum();
    if total != elements {
        if let Some(Row { line, numbers }) = rows.iter().find(|row| row.numbers.len() != elements) {
            bail!(
                "it has {total} numbers, {} of them on line {line}, and the input takes {elements} in all or on every line; \
                 remove any column that is no input, and write decimal points",
                numbers.len()
            );
        }
        let counts_up = |row: &Row| {
            elements > 2
                && [0.0, 1.0].iter().any(|first| {
                    (0..)
                        .zip(&row.numbers)
                        .all(|(index, &number)| number == first + f64::from(index))
                })
        };
        if let Some(Row { line, .. }) = rows.first().filter(|row| counts_up(row)) {
            bail!(
                "line {line} may number the columns or be an input; remove it, or put a row of names above it"
            );
        }
    }
    let (element, mut bytes) = (tensor.element_type(), Vec::new());
    let cure = if Quantizer::of(&tensor).is_some() && !quantize {
        " (pass --quantize if these are real values)"
    } else {
        ""
    };
    for Row { line, numbers } in &rows {
        let mut encode = |&number: &f64| {
            if quantize {
                encode_real(tensor, number, &mut bytes)
            } else {
                values::encode(element, number, &mut bytes)
            }
        };
        numbers.iter().try_for_each(&mut encode).with_context(|| format!("line {line}{cure}"))?;
    }
    Ok(bytes)
}

/// The rows of numbers, after any title and header.
fn rows(text: &str) -> Result<Vec<Row>> {
    let lines: Vec<_> = text_file::lines(text).collect();
    // A title may hold any separator, and the last line is data.
    let last = lines.last().context("it holds no numbers")?.1;
    let delimiter = [b';', b'\t', b'|', b',']
        .into_iter()
        .find(|&byte| last.contains(char::from(byte)))
        .unwrap_or(b' ');
    let mut rows = Vec::new();
    for (line, text) in lines {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .from_reader(text.as_bytes());
        let record = reader.records().next().transpose()?.unwrap_or_default();
        let mut cells: Vec<_> = record
            .iter()
            .map(|cell| cell.trim().trim_matches('"'))
            .filter(|cell| delimiter != b' ' || !cell.is_empty())
            .collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let numbers: Vec<_> = cells.iter().map(|cell| number(cell)).collect();
        match numbers.iter().position(Option::is_none) {
            None => rows.push(Row { line, numbers: numbers.into_iter().flatten().collect() }),
            // A first row of data with a bad cell is mostly numbers, and a title is not.
            Some(_)
                if rows.is_empty()
                    && 2 * numbers.iter().flatten().count() <= numbers.len()
                    && numbers[0].is_none() => {}
            Some(column) => bail!(
                "line {line}, column {}: {:?} is not a number; correct it",
                column + 1,
                cells[column]
            ),
        }
    }
    ensure!(!rows.is_empty(), "it holds no row of numbers");
    Ok(rows)
}

/// A comma inside a cell is a decimal one, unless it could also be grouping thousands.
fn number(cell: &str) -> Option<f64> {
    let groups = cell.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && (1..=3).contains(&whole.trim_start_matches(['-', '+', '0']).len())
    });
    cell.replace(',', ".").replace('\u{2212}', "-").parse().ok().filter(|_| !groups)
}
