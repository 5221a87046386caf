//! One row of a table.

use super::number::{is_missing, lenient};
use crate::error::{FileError, require};

/// What spreadsheets and reports call a row that sums up the others.
const SUMMARIES: [&str; 7] =
    ["total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

/// What a dataset calls its column of true classes, the likeliest first.
const CLASS_HEADERS: [&str; 6] = ["label", "labels", "class", "target", "category", "truth"];

/// A line of a table, or several if a quoted cell goes on.
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) line: usize,
    pub(super) text: String,
    /// The cells without their quotes, back to back, and where each ends.
    pub(super) contents: String,
    pub(super) ends: Vec<usize>,
}

impl Row {
    /// The line on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The row as the file has it, trimmed.
    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// A cell, trimmed. One past the end of the row is empty.
    pub fn cell(&self, column: usize) -> &str {
        let start = column.checked_sub(1).and_then(|before| self.ends.get(before));
        let range = self.ends.get(column).map(|&end| start.copied().unwrap_or(0)..end);
        let cell = range.and_then(|range| self.contents.get(range)).unwrap_or_default().trim();
        // Quotes that follow a space are no part of CSV's syntax, but mean the same.
        let is_padded = |inside: &&str| !inside.contains('"') && lenient(inside).is_some();
        let inside = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        inside.filter(is_padded).unwrap_or(cell)
    }

    /// The cells up to the last that is not empty.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// How many those are.
    pub fn width(&self) -> usize {
        (0..self.ends.len())
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// How many cells it has with the empty ones at its end.
    pub(crate) fn padded_width(&self) -> usize {
        self.ends.len()
    }

    /// Whether it has only separators and empty cells.
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || ",;|\"".contains(c))
    }

    /// Whether it is a comment. `#3` and `#N/A` may start rows of data.
    pub(crate) fn is_comment(&self) -> bool {
        self.text().starts_with("# ") || (self.text().starts_with('#') && !self.has_values())
    }

    /// Whether a cell has a number, or a mark for a missing one.
    pub(crate) fn has_values(&self) -> bool {
        self.cells().any(|cell| lenient(cell).is_some() || is_missing(cell))
    }

    /// Whether it is named like a row of totals.
    pub fn is_summary(&self) -> bool {
        let is_title = |cell: &str| {
            SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(cell.trim_end_matches(':')))
        };
        self.cells().any(is_title)
    }

    /// The column that it names as that of a dataset's classes, if it is a header.
    pub(crate) fn class_column(&self) -> Option<usize> {
        CLASS_HEADERS
            .iter()
            .find_map(|word| self.cells().position(|cell| word.eq_ignore_ascii_case(cell)))
    }

    /// The header that a comment holds, as `numpy.savetxt` writes one: its cells without the `#`.
    pub(crate) fn uncommented(mut self) -> Self {
        let has_spaces_only = !self.text.contains([',', ';', '\t', '|']);
        if self.text.starts_with("# ") && self.cell(0) == "#" && has_spaces_only {
            self.ends.remove(0);
        } else if !self.contents.starts_with("# ") {
            return self;
        }
        self.contents.remove(0);
        self.ends.iter_mut().for_each(|end| *end = end.saturating_sub(1));
        self
    }

    /// Refuses a row whose text is to be used, if it came in another encoding. A title or a header
    /// may, since nothing of it reaches a result.
    ///
    /// # Errors
    /// If some of its bytes were not UTF-8.
    pub fn require_unicode(&self) -> Result<(), FileError> {
        require!(
            !self.text.contains(char::REPLACEMENT_CHARACTER),
            "line {} is not UTF-8; save the file as UTF-8",
            self.line
        );
        Ok(())
    }
}
