//! The true class of each example, from an array or a table.

use std::fs::File;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::error::{FileError, refuse, require};
use crate::files::npy::NpyReader;
use crate::table::{self, Row, Table};
use crate::values;

/// The rows among which a header is sought.
const HEADING_ROWS: usize = 20;

/// The classes of a model, with their names if those are known.
#[derive(Clone, Copy)]
pub(super) struct Classes<'a> {
    pub(super) count: usize,
    pub(super) labels: &'a [String],
}

impl Classes<'_> {
    /// The class with this label, or else with this number.
    pub(super) fn named(&self, name: &str) -> Result<usize, FileError> {
        // macOS may store the accents in a folder's name apart from their letters.
        let is_same =
            |label: &str| label == name || (!name.is_ascii() && label.nfd().eq(name.nfd()));
        let mut found = (0..self.labels.len()).filter(|&class| is_same(&self.labels[class]));
        match (found.next(), found.next(), table::integer(name)) {
            (Some(class), None, _) => Ok(class),
            (Some(_), Some(_), _) => refuse!("two classes are called {name:?}; use its number"),
            (None, _, Ok(number)) => self.numbered(number as f64),
            _ if self.labels.is_empty() => {
                refuse!("{name:?} is no class's number; name the classes with --labels")
            }
            _ => refuse!("{name:?} is not among the labels; spell it as they do"),
        }
    }

    fn numbered(&self, number: f64) -> Result<usize, FileError> {
        require!(
            number.fract() == 0.0 && (0.0..self.count as f64).contains(&number),
            "{number} is not one of the model's classes; number them from 0 to {}",
            self.count - 1
        );
        Ok(number as usize)
    }

    /// The class that is marked in a row of zeros.
    fn marked(&self, row: &[f64]) -> Result<usize, FileError> {
        let is_one_hot = row.iter().filter(|&&mark| mark != 0.0).eq([&1.0]);
        let class = row.iter().position(|&mark| mark == 1.0).filter(|_| is_one_hot);
        class.ok_or_else(|| {
            FileError::contents("it is not a single 1 among zeros; save class numbers")
        })
    }
}

/// Class numbers, or one-hot rows.
pub(super) fn from_array(
    mut array: NpyReader,
    classes: Classes<'_>,
    examples: u64,
) -> Result<Vec<usize>, FileError> {
    let width = match *array.shape() {
        [] if examples == 1 => 1,
        [length] | [length, 1] if length == examples => 1,
        [length, width] if length == examples && width == classes.count as u64 => classes.count,
        ref shape => refuse!(
            "it has the shape {shape:?}; give the classes of the {examples} examples as \
             [{examples}], or one-hot as [{examples}, {}]",
            classes.count
        ),
    };
    let element = array.element_type();
    require!(values::is_plain(element), "it holds {element}; convert it to int64 with astype");
    let mut row = vec![0; width * element.bits() / 8];
    let class = |example| {
        array.fill(&mut row)?;
        let class = match values::decode(element, &row)[..] {
            [number] => classes.numbered(number),
            ref row => classes.marked(row),
        };
        class.map_err(|error| error.at(format!("example {example}")))
    };
    (0..examples).map(class).collect()
}

/// The rows that could be the header. A comment could only if it is as wide as the row below it.
fn headers(table: &mut Table<File>) -> Result<Vec<Row>, FileError> {
    let rows = Vec::from_iter(table.rows()?.map_while(Result::ok).take(HEADING_ROWS));
    let header = |(index, row): (usize, &Row)| {
        let (header, below) = (row.clone().uncommented(), rows.get(index + 1));
        let fits =
            below.is_some_and(|below| !below.is_comment() && below.width() == header.width());
        (fits || !row.is_comment()).then_some(header)
    };
    Ok(rows.iter().enumerate().filter_map(header).collect())
}

/// Whether a table of inputs has their classes too.
pub(super) fn has_class_column(path: &Path) -> bool {
    let search = || -> Result<bool, FileError> {
        let mut table = Table::new(File::open(path)?)?;
        Ok(headers(&mut table)?.iter().any(|row| row.class_column().is_some()))
    };
    // Opening a pipe again would wait for ever.
    path.is_file() && search().unwrap_or(false)
}

/// A row for each example, with its class's name or number: alone, after pandas' index, or in the
/// column that a header names.
pub(super) fn from_table(
    file: File,
    classes: Classes<'_>,
    examples: u64,
) -> Result<Vec<usize>, FileError> {
    let mut table = Table::new(file)?;
    let header = headers(&mut table)?.into_iter().find_map(|row| {
        let is_after_index = row.line() == 1 && row.width() == 2 && row.cell(0).is_empty();
        let column = row.class_column().filter(|&column| classes.named(row.cell(column)).is_err());
        Some((row.line(), column.or(is_after_index.then_some(1))?))
    });
    let mut truth = Vec::new();
    for row in table.rows()? {
        let row = row?;
        let name = match header {
            _ if row.is_blank() => continue,
            Some((line, _)) if row.line() <= line => continue,
            Some((_, column)) => row.cell(column),
            None => row.text().trim_matches(['"', ',', ';']),
        };
        let cure = if header.is_none() && truth.is_empty() {
            " (a header must call the column \"label\")"
        } else {
            ""
        };
        let place = |error: FileError| error.at(format!("line {}{cure}", row.line()));
        truth.push(
            classes
                .named(name)
                .map_err(|error| row.require_unicode().err().unwrap_or_else(|| place(error)))?,
        );
    }
    require!(
        truth.len() as u64 == examples,
        "it has {} classes for {examples} examples; give one for each, and call any header \"label\"",
        truth.len()
    );
    Ok(truth)
}
