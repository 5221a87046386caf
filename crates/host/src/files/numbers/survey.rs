//! What a table's rows of data are like, found in one pass and in the memory of one row.

use crate::error::{FileError, require};
use crate::table::{Row, has_decimal_comma, is_missing, lenient};

#[derive(Clone, Copy, Default)]
struct Column {
    has_number: bool,
    has_text: bool,
    /// A mark such as `N/A`.
    has_missing: bool,
}

/// What makes a row of numbers look like names.
#[derive(Clone, Copy, Default)]
struct Looks {
    is_whole: bool,
    /// As years, channels and wavelengths do.
    rises: bool,
    /// By equal amounts, over three numbers or more.
    rises_evenly: bool,
    /// The first number, if each of the others is one more.
    counts_from: Option<f64>,
    length: usize,
}

impl Looks {
    fn of(numbers: &[f64]) -> Self {
        let mut rises = numbers.windows(2).map(|pair| pair[1] - pair[0]).peekable();
        let first = rises.peek().copied().filter(|&rise| rise > 0.0);
        let is_even = rises.clone().all(|rise| Some(rise) == first);
        Self {
            is_whole: numbers.iter().all(|number| number.fract() == 0.0),
            rises: first.is_some() && rises.all(|rise| rise > 0.0),
            rises_evenly: is_even && numbers.len() >= 3,
            counts_from: (is_even && first == Some(1.0)).then(|| numbers[0]),
            length: numbers.len(),
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    /// Those that are not blank.
    pub(super) rows: usize,
    /// Of all rows, without the empty ones at their ends.
    pub(super) cells: usize,
    pub(super) has_decimal_commas: bool,
    /// Every row could be numbers like `-1,5` that were split at their commas.
    pub(super) has_only_pairs: bool,
    columns: Vec<Column>,
    first: Looks,
    /// Whether a later row is all whole numbers, and whether one rises evenly.
    other_is_whole: bool,
    other_rises_evenly: bool,
    /// The first line between two rows of data that is empty, and the first with only separators.
    empty_line: Option<usize>,
    blank_row: Option<usize>,
    /// The first row that takes several lines.
    long_row: Option<usize>,
}

impl Survey {
    pub(super) fn of(
        rows: impl Iterator<Item = Result<Row, FileError>>,
        names: Option<&Row>,
    ) -> Result<Self, FileError> {
        let columns = vec![Column::default(); names.map_or(0, Row::width)];
        let mut survey = Self { columns, has_only_pairs: true, ..Self::default() };
        let (mut last, mut blank, mut numbers): (Option<Row>, _, _) = (None, None, Vec::new());
        let mut summaries = 0;
        for row in rows {
            let row = row?;
            if row.is_blank() && row.padded_width() > 1 {
                blank.get_or_insert(row.line());
                continue;
            }
            summaries += usize::from(row.is_summary());
            let due = last.map(|last| last.line() + last.text().lines().count());
            survey.empty_line = survey.empty_line.or(due.filter(|&due| due < row.line()));
            survey.blank_row = survey.blank_row.or(blank);
            survey.add(&row, &mut numbers);
            last = Some(row);
        }
        // A class may be called `average`, but then many rows are. A report ends with one or two.
        if let Some(last) = last.filter(|_| survey.rows > 1 && summaries <= 3) {
            require!(
                !last.is_summary(),
                "line {} seems to sum up the others; remove it, or rename it",
                last.line()
            );
        }
        Ok(survey)
    }

    /// `numbers` is room to work in.
    fn add(&mut self, row: &Row, numbers: &mut Vec<f64>) {
        let cells = row.cells();
        self.cells += cells.len();
        self.columns.resize(self.columns.len().max(cells.len()), Column::default());
        self.has_only_pairs &= cells.len().is_multiple_of(2);
        numbers.clear();
        for (index, (cell, column)) in cells.zip(&mut self.columns).enumerate() {
            match lenient(cell) {
                Some(number) => {
                    numbers.push(number);
                    column.has_number = true;
                    self.has_decimal_commas |= has_decimal_comma(cell);
                }
                None if is_missing(cell) => column.has_missing = true,
                None => column.has_text |= !cell.is_empty(),
            }
            let digits = if index % 2 == 0 { cell.trim_start_matches('-') } else { cell };
            self.has_only_pairs &= digits.bytes().all(|byte| byte.is_ascii_digit());
        }
        let looks = Looks::of(numbers);
        if self.rows == 0 {
            self.first = looks;
        } else {
            self.other_is_whole |= looks.is_whole;
            self.other_rises_evenly |= looks.rises_evenly;
        }
        if row.text().contains('\n') {
            self.long_row.get_or_insert(row.line());
        }
        self.rows += 1;
    }

    /// That of the widest row, or of the header.
    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether a column has text or nothing at all. One whose numbers are all missing has neither.
    pub(super) fn has_no_numbers(&self, column: usize) -> bool {
        let Column { has_number, has_text, has_missing } = self.columns[column];
        !has_number && (has_text || !has_missing)
    }

    /// Refuses a first row that numbers the columns, or that rises and is alone in being whole
    /// numbers. It warns of one that is less like a header.
    pub(super) fn refuse_numeric_header(
        &self,
        line: usize,
        notify: &dyn Fn(&str),
    ) -> Result<(), FileError> {
        let Looks { is_whole, rises, rises_evenly, counts_from, length } = self.first;
        if self.rows == 1 {
            return Ok(());
        }
        let doubt = format!(
            "line {line} may number the columns or be an input; say whether it is a header with \
             --header yes or --header no"
        );
        let is_only_whole = rises && is_whole && !self.other_is_whole;
        let is_likely = match length {
            ..3 => is_only_whole && counts_from == Some(0.0),
            _ => is_only_whole || matches!(counts_from, Some(0.0 | 1.0)),
        };
        require!(!is_likely, "{doubt}");
        // Rows such as `0,1` and `10,20,30` are too common as data to refuse.
        if is_only_whole || counts_from == Some(0.0) || (rises_evenly && !self.other_rises_evenly) {
            notify(&format!("warning: {doubt}"));
        }
        Ok(())
    }

    /// Tells of lines that may have been meant as rows of data, where each row has `width` numbers.
    pub(super) fn warn(&self, width: usize, notify: &dyn Fn(&str)) {
        // A spreadsheet saves an empty cell of a single column as an empty line.
        if let Some(line) = self.blank_row.or(self.empty_line.filter(|_| width == 1)) {
            notify(&format!("warning: empty rows such as line {line} are left out"));
        }
        if let Some(line) = self.long_row {
            notify(&format!("warning: a quote makes one row of line {line} and those after it"));
        }
    }
}
