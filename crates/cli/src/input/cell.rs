//! What one cell of a table of inputs means.

use anyhow::{Context, Result, ensure};

use crate::text_file;

/// What spreadsheets and data tools write for a value that is missing.
const MISSING: [&str; 10] =
    ["n/a", "na", "null", "none", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"];

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A cell before and after its decimal mark, which is a last comma or point that stands only once.
fn decimal_parts(cell: &str) -> Option<(&str, &str, &str)> {
    let (at, mark) = cell.rmatch_indices([',', '.']).next()?;
    (cell.find(mark) == Some(at)).then(|| (&cell[..at], mark, &cell[at + 1..]))
}

/// The number in a cell, if a lone comma in it is a decimal one.
pub(super) fn lenient(cell: &str) -> Option<f64> {
    const GROUP_MARKS: [char; 5] = [',', '.', '\'', '\u{A0}', '\u{202F}'];
    cell.parse().ok().or_else(|| {
        let cell = cell.replace('\u{2212}', "-");
        let (whole, _, fraction) = decimal_parts(&cell).unwrap_or((&cell, ".", ""));
        let mark = whole.chars().find(|mark| GROUP_MARKS.contains(mark)).unwrap_or(',');
        format!("{}.{fraction}", text_file::ungrouped(whole, mark)?).parse().ok()
    })
}

/// Whether a mark in the cell stands where one for thousands could.
fn may_group(cell: &str) -> bool {
    cell.split_once([',', '.']).is_some_and(|(whole, rest)| {
        let whole = whole.trim_start_matches(['-', '\u{2212}', '+', '0']);
        (1..=3).contains(&whole.len())
            && rest.len() == 3
            && rest.bytes().all(|b| b.is_ascii_digit())
    })
}

/// Whether the cell shows that its file has decimal commas.
pub(super) fn has_decimal_comma(cell: &str) -> bool {
    matches!(decimal_parts(cell), Some((_, ",", _))) && !may_group(cell)
}

/// The file's other numbers decide what the mark in `1,234` or `1.234` is.
pub(super) fn number(cell: &str, file_uses_commas: bool) -> Result<f64> {
    let number = lenient(cell).with_context(|| format!("{cell:?} is not a number; correct it"))?;
    let other_mark = if file_uses_commas { '.' } else { ',' };
    ensure!(
        !(cell.contains(other_mark) && may_group(cell)),
        "the mark in {cell:?} could be for thousands or for decimals; write decimal points only"
    );
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn reads_numbers_that_have_one_meaning() {
        for text in
            ["-1200.5", "\u{2212}1200,5", "-1,200.5", "-1.200,5", "-1\u{A0}200,5", "-1,2005e3"]
        {
            assert_eq!([false, true].map(|commas| number(text, commas).ok()), [Some(-1200.5); 2]);
        }
        assert_eq!(number("1,234,567", false).ok(), Some(1_234_567.0));
        assert_eq!([false, true].map(|commas| number("1,250", commas).ok()), [None, Some(1.25)]);
        assert_eq!([false, true].map(|commas| number("1.250", commas).ok()), [Some(1.25), None]);
        for text in ["", ".", "-", "12,34.5", "1.2.3", "25.12.2026", "(1.5)"] {
            assert!(number(text, false).is_err(), "{text}");
        }
    }
}
