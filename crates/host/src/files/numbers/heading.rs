//! Where a table's titles and header end, and its data starts.

use crate::error::{FileError, refuse};
use crate::table::{Row, Rows, is_missing, lenient};

/// The rows of data that are looked at, to see what such a row is like.
const SAMPLE_ROWS: usize = 16;

/// The most rows above the data, comments apart.
const HEADING_ROWS: usize = 1000;

/// Whether a table has a header, for one whose names are numbers or whose data looks like names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// It has, even if that is its first row of numbers.
    Present,
    /// Its first row of numbers is data.
    Absent,
}

/// All that stands above the data.
pub(super) struct Heading {
    pub(super) first_line: usize,
    /// The header: the last row that has a name for each column of numbers.
    pub(super) names: Option<Row>,
    /// The width of the row just above the data, or 0.
    pub(super) last_width: usize,
}

impl Heading {
    pub(super) fn find(rows: Rows<'_>, header: Option<Header>) -> Result<Self, FileError> {
        let (mut sample, mut with_values, mut comment) = (Vec::new(), 0, None);
        for row in rows {
            let row = row?;
            if row.is_comment() {
                if sample.is_empty() {
                    comment = Some(row.uncommented());
                }
            } else if !row.is_blank() || row.padded_width() == 1 {
                with_values += usize::from(row.has_values());
                sample.push(row);
            }
            if with_values == SAMPLE_ROWS || sample.len() > HEADING_ROWS {
                break;
            }
        }
        let typical = sample.iter().rfind(|row| row.has_values());
        let is_data = |&index: &usize| {
            sample[index].has_values()
                && !typical.is_some_and(|row| is_title(&sample[index..], row))
        };
        let (Some(mut first), Some(typical)) = ((0..sample.len()).find(is_data), typical) else {
            let limit = if sample.len() > HEADING_ROWS { " in its first 1,000" } else { "" };
            refuse!("it has no row of numbers{limit}; put the input's values into it");
        };

        let mut names = sample[..first].iter().rposition(|row| names_columns_of(row, typical));
        if let Some(names) = names {
            // A row below the header that has its cells is data, though all its numbers be missing.
            let is_like = |row: &Row| row.padded_width() == sample[names].padded_width();
            first = (names + 1..first).find(|&index| is_like(&sample[index])).unwrap_or(first);
        } else if header.map_or(is_pandas_header(&sample[first]), |given| given == Header::Present)
        {
            (names, first) = (Some(first), first + 1);
        }
        let Some(data) = sample.get(first) else {
            refuse!("it has a header, and no data; add rows")
        };
        // A comment is taken for the header only where that matters: if it names the classes.
        let comment =
            comment.filter(|row| row.width() == typical.width() && row.class_column().is_some());
        Ok(Self {
            first_line: data.line(),
            names: names.map(|names| sample[names].clone()).or(comment),
            last_width: sample[..first].last().map_or(0, Row::width),
        })
    }

    /// The rows from the first of data on.
    pub(super) fn data(&self, rows: Rows<'_>) -> impl Iterator<Item = Result<Row, FileError>> {
        rows.skip_while(|row| row.as_ref().is_ok_and(|row| row.line() < self.first_line))
    }

    pub(super) fn class_column(&self) -> Option<usize> {
        self.names.as_ref()?.class_column()
    }

    /// Whether the first column names the rows, as pandas writes it and reads it back.
    pub(super) fn has_index(&self, width: usize) -> bool {
        let corner = self.names.as_ref().map(|names| names.cell(0));
        width > 1 && matches!(corner, Some("" | "Unnamed: 0"))
    }
}

fn is_text(cell: &str) -> bool {
    !cell.is_empty() && lenient(cell).is_none() && !is_missing(cell)
}

/// Whether the first of `rows` is a title that has a number, such as `Sensor,7`. It starts with text
/// and is not as wide as the data. Where rows of data start with text too, it could be one with a gap
/// at its end, unless the header is yet to come.
fn is_title(rows: &[Row], typical: &Row) -> bool {
    let is_header = |row: &Row| !row.has_values() && names_columns_of(row, typical);
    let mut before_data = rows.iter().take_while(|row| row.line() < typical.line());
    is_text(rows[0].cell(0))
        && rows[0].width() != typical.width()
        && (lenient(typical.cell(0)).is_some() || before_data.any(is_header))
}

/// Only the corner, above an index, may lack a name.
fn names_columns_of(row: &Row, data: &Row) -> bool {
    let is_named = |(column, cell)| column == 0 || is_text(cell) || !row.cell(column).is_empty();
    !row.is_blank() && data.cells().enumerate().all(is_named)
}

/// pandas numbers columns that have no names, and leaves the corner above its index empty.
fn is_pandas_header(row: &Row) -> bool {
    let counts = row.cells().skip(1).enumerate().all(|(number, cell)| cell.parse() == Ok(number));
    row.cell(0).is_empty() && row.width() > 1 && counts
}
