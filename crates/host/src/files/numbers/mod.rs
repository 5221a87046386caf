//! Tables of numbers as input tensors.
//!
//! The file is one tensor if it has as many numbers as that, in any number of rows. Otherwise each
//! row is one inference. It is read three times, so that none of it is held: for its heading, for a
//! survey of its columns, and for its values. Whatever is left out is told, and what is ambiguous is
//! refused.

mod heading;
mod survey;

use std::io::{Read, Seek};

pub use self::heading::Header;
use self::heading::Heading;
use self::survey::Survey;
use crate::error::{FileError, refuse, require};
use crate::table::{self, Row, Table};

/// Gives `put` each number in order. They are `elements` in all, or `elements` in each row.
pub(crate) fn read(
    file: impl Read + Seek,
    elements: usize,
    header: Option<Header>,
    is_dataset: bool,
    notify: &dyn Fn(&str),
    put: &mut dyn FnMut(f64) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut table = Table::new(file)?;
    let heading = Heading::find(table.rows()?, header)?;
    let survey = Survey::of(heading.data(table.rows()?), heading.names.as_ref())?;
    let may_have_split_decimals = table.separator() == b',' && survey.has_only_pairs;
    if header.is_none() {
        require!(
            !(may_have_split_decimals && heading.last_width * 2 == survey.width()),
            "each row has two cells for each name above, so its commas may be decimal ones; put \
             sep=; on the first line if they are, and pass --header no if not"
        );
    }

    let plan = Plan::new(&survey, &heading, elements);
    if let Some(column) = heading.class_column().filter(|_| is_dataset) {
        require!(
            !plan.columns.contains(&column),
            "it has the input's {elements} numbers only if column {} counts, which is named as the \
             true classes; add the column that is missing, or rename that one",
            column + 1
        );
    }
    for row in heading.data(table.rows()?) {
        plan.read_row(&row?, &survey, elements, put)?;
    }
    let each = plan.columns.len();
    if !plan.fits {
        let cure = match (may_have_split_decimals, plan.left_out.is_empty()) {
            (true, _) => "if its commas are decimal ones, put sep=; on the first line",
            (false, true) => "remove any column that is no input",
            (false, false) => "columns of text or classes and an unnamed first one do not count",
        };
        refuse!(
            "it has {} numbers, {each} of them on line {}, and the input takes {elements} in all \
             or on every line; {cure}",
            each * survey.rows,
            heading.first_line
        );
    }
    if header.is_none() && heading.names.is_none() && each == elements {
        survey.refuse_numeric_header(heading.first_line, notify)?;
    }
    plan.describe(&heading, &survey, notify);
    Ok(())
}

/// Which cells hold the tensor.
struct Plan {
    columns: Vec<usize>,
    left_out: Vec<usize>,
    /// The rows have any lengths, like the lines of a list that an editor has wrapped.
    is_list: bool,
    fits: bool,
}

impl Plan {
    fn new(survey: &Survey, heading: &Heading, elements: usize) -> Self {
        let fits = |each: usize| each == elements || each * survey.rows == elements;
        let classes = heading.class_column();
        let is_other = |&column: &usize| {
            Some(column) == classes
                || survey.has_no_numbers(column)
                || (column == 0 && heading.has_index(survey.width()))
        };
        let (mut left_out, mut columns): (Vec<_>, Vec<_>) = (0..survey.width()).partition(is_other);
        if !fits(columns.len()) && fits(survey.width()) && !heading.has_index(survey.width()) {
            // Every column is an input after all. Reading will point out any text in them.
            (left_out, columns) = (Vec::new(), Vec::from_iter(0..survey.width()));
        }
        let is_list = heading.names.is_none()
            && left_out.is_empty()
            && survey.cells == elements
            && survey.cells != survey.rows * survey.width();
        Self { fits: is_list || fits(columns.len()), columns, left_out, is_list }
    }

    /// A table that does not fit is only checked, since a bad cell may be why.
    fn read_row(
        &self,
        row: &Row,
        survey: &Survey,
        elements: usize,
        put: &mut dyn FnMut(f64) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let (line, width) = (row.line(), row.width());
        if row.is_blank() && row.padded_width() > 1 {
            return Ok(());
        }
        for &column in self.columns.iter().take_while(|&&column| !self.is_list || column < width) {
            require!(
                column < row.padded_width() || self.fits,
                "line {line} has {width} of {} cells, and the input takes {elements} numbers in \
                 all or on every line; make the rows equally long, and write decimal points",
                survey.width()
            );
            let number = table::real(row.cell(column), survey.has_decimal_commas);
            let outcome = number.and_then(|number| if self.fits { put(number) } else { Ok(()) });
            outcome.map_err(|error| error.at(format!("line {line}, column {}", column + 1)))?;
        }
        Ok(())
    }

    fn describe(&self, heading: &Heading, survey: &Survey, notify: &dyn Fn(&str)) {
        const MOST_SHOWN: usize = 8;
        let shown = |items: &mut dyn ExactSizeIterator<Item = String>| {
            let more = if items.len() > MOST_SHOWN { " and so on" } else { "" };
            Vec::from_iter(items.take(MOST_SHOWN)).join(", ") + more
        };
        if heading.last_width > 0 {
            notify(&format!("the data starts on line {}", heading.first_line));
        }
        // Columns count by position, whatever their names suggest.
        if let Some(names) = heading.names.as_ref().filter(|_| self.columns.len() > 1) {
            let mut names = self.columns.iter().map(|&column| format!("{:?}", names.cell(column)));
            notify(&format!("the columns are taken in the order {}", shown(&mut names)));
        }
        let mut numbers = self.left_out.iter().map(|column| (column + 1).to_string());
        match numbers.len() {
            0 => {}
            1 => notify(&format!("column {} holds no input, and is left out", shown(&mut numbers))),
            _ => {
                notify(&format!("columns {} hold no input, and are left out", shown(&mut numbers)))
            }
        }
        if self.is_list {
            notify("the rows differ in length, and are read as one list");
        }
        survey.warn(self.columns.len(), notify);
    }
}

#[cfg(test)]
mod tests;
