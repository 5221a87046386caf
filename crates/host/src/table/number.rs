//! Numbers as spreadsheets show them, in any locale.

use crate::error::{FileError, refuse, require};

/// What stands between thousands, if not the mark that stands before decimals.
const GROUP_MARKS: [char; 5] = [',', '.', '\'', '\u{A0}', '\u{202F}'];

/// What spreadsheets and data tools write for a value that is missing.
const MISSING: [&str; 13] = [
    "-", "?", "<na>", "n/a", "na", "null", "none", "#n/a", "#div/0!", "#value!", "#num!", "#ref!",
    "#name?",
];

/// Why a cell is not a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum NumberError {
    #[error("it is empty; fill it in or remove the row")]
    Empty,
    #[error("it is not a whole number; write it in plain digits")]
    NotWhole,
    #[error("its last digits may have been rounded away; write it in plain digits")]
    Rounded,
    #[error("{mark:?} could mark thousands or decimals; write it in plain digits")]
    Ambiguous { mark: char },
}

/// A written number in its parts, such as `-1.200,5e3`.
struct Numeral<'a> {
    is_negative: bool,
    /// The digits before the decimal mark, without marks for thousands.
    whole: String,
    /// A last comma or point, if it stands only once.
    decimal_mark: Option<char>,
    fraction: &'a str,
    exponent: Option<i32>,
}

impl<'a> Numeral<'a> {
    /// `more_marks` may also stand between thousands.
    fn parse(text: &'a str, more_marks: &[char]) -> Option<Self> {
        let (is_negative, text) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(magnitude) => (true, magnitude),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (text, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => {
                (mantissa, Some(exponent.replace('\u{2212}', "-").parse().ok()?))
            }
            None => (text, None),
        };
        let last_mark = text.chars().rfind(|mark| matches!(mark, ',' | '.'));
        let decimal_mark = last_mark.filter(|&mark| text.matches(mark).count() == 1);
        let (whole, fraction) =
            decimal_mark.map_or(Some((text, "")), |mark| text.split_once(mark))?;
        let whole = match whole.chars().find(|c| GROUP_MARKS.contains(c) || more_marks.contains(c))
        {
            Some(mark) => ungrouped(whole, mark)?,
            None => whole.into(),
        };
        let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
        let is_number = digits.peek().is_some() && digits.all(|byte| byte.is_ascii_digit());
        is_number.then_some(Self { is_negative, whole, decimal_mark, fraction, exponent })
    }

    /// The decimal mark, if it stands where one for thousands could, as in `1,250`.
    fn ambiguous_mark(&self) -> Option<char> {
        let is_first_group = (1..=3).contains(&self.whole.trim_start_matches('0').len());
        let may_group = is_first_group && self.fraction.len() == 3 && self.exponent.is_none();
        self.decimal_mark.filter(|_| may_group)
    }

    fn real(&self) -> Option<f64> {
        let Self { whole, fraction, .. } = self;
        let magnitude: f64 =
            format!("{whole}.{fraction}e{}", self.exponent.unwrap_or(0)).parse().ok()?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// Exact, where `real` would round a large number.
    fn integer(&self) -> Result<i128, NumberError> {
        if let Some(mark) = self.ambiguous_mark() {
            return Err(NumberError::Ambiguous { mark });
        }
        let shift = usize::try_from(self.exponent.unwrap_or(0)).or(Err(NumberError::NotWhole))?;
        let (shifted, rest) = self.fraction.split_at_checked(shift).ok_or(NumberError::Rounded)?;
        let magnitude = format!("{}{shifted}", self.whole).parse::<u64>().ok();
        let magnitude = magnitude.filter(|_| rest.bytes().all(|digit| digit == b'0'));
        let magnitude = i128::from(magnitude.ok_or(NumberError::NotWhole)?);
        Ok(if self.is_negative { -magnitude } else { magnitude })
    }
}

/// Digits without the `mark` for thousands, if each stands where one belongs.
fn ungrouped(whole: &str, mark: char) -> Option<String> {
    let mut groups = whole.split(mark);
    let is_grouped =
        (1..=3).contains(&groups.next()?.len()) && groups.all(|group| group.len() == 3);
    is_grouped.then(|| whole.replace(mark, ""))
}

/// Reads a whole number: `1024`, `1024.0`, `1 024`, `1,048,576` or `1.024E+03`.
///
/// # Errors
/// If the cell is none, or could mean two, as `1,024` can.
pub fn integer(cell: &str) -> Result<i128, NumberError> {
    if cell.is_empty() {
        return Err(NumberError::Empty);
    }
    // A space is a mark here only: among real values, it may well separate two of them.
    let numeral = || Numeral::parse(cell, &[' ', '_']).ok_or(NumberError::NotWhole);
    cell.parse().or_else(|_| numeral()?.integer())
}

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The number in a cell, if a lone comma in it is a decimal one.
pub(crate) fn lenient(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| Numeral::parse(cell, &[])?.real())
}

/// Whether the cell shows that its file has decimal commas.
pub(crate) fn has_decimal_comma(cell: &str) -> bool {
    let shows = |numeral: Numeral<'_>| {
        numeral.decimal_mark == Some(',') && numeral.ambiguous_mark().is_none()
    };
    cell.contains(',') && Numeral::parse(cell, &[]).is_some_and(shows)
}

/// The file's other numbers decide what the mark in `1,234` or `1.234` is.
pub(crate) fn real(cell: &str, file_uses_commas: bool) -> Result<f64, FileError> {
    require!(!cell.is_empty(), "{}", NumberError::Empty);
    let Some(number) = lenient(cell) else { refuse!("{cell:?} is not a number; correct it") };
    let other_mark = if file_uses_commas { '.' } else { ',' };
    let ambiguous_mark = || Numeral::parse(cell, &[])?.ambiguous_mark();
    require!(
        !cell.contains(other_mark) || ambiguous_mark().is_none(),
        "the mark in {cell:?} could be for thousands or for decimals; write decimal points only"
    );
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::{NumberError, integer, real};

    #[test]
    fn reads_real_numbers_that_have_one_meaning() {
        for text in
            ["-1200.5", "\u{2212}1200,5", "-1,200.5", "-1.200,5", "-1\u{A0}200,5", "-1,2005e3"]
        {
            assert_eq!([false, true].map(|commas| real(text, commas).ok()), [Some(-1200.5); 2]);
        }
        assert_eq!(real("1,234,567", false).ok(), Some(1_234_567.0));
        assert_eq!([false, true].map(|commas| real("1,250", commas).ok()), [None, Some(1.25)]);
        assert_eq!([false, true].map(|commas| real("1.250", commas).ok()), [Some(1.25), None]);
        for text in ["", ".", "-", "12,34.5", "1.2.3", "25.12.2026", "(1.5)", "1 200"] {
            assert!(real(text, false).is_err(), "{text}");
        }
    }

    #[test]
    fn reads_whole_numbers_that_have_one_meaning() {
        for text in ["-1024.000", "-1,024.000", "\u{2212}1024", "-1,024E+03"] {
            assert_eq!(integer(text), Ok(-1024), "{text}");
        }
    }

    #[test]
    fn says_why_a_cell_is_no_whole_number() {
        for (text, error) in [
            ("", NumberError::Empty),
            ("1,024", NumberError::Ambiguous { mark: ',' }),
            ("1.000", NumberError::Ambiguous { mark: '.' }),
            ("1.05E+06", NumberError::Rounded),
            ("1,024.500", NumberError::NotWhole),
            ("1.25e1", NumberError::NotWhole),
            ("10 24", NumberError::NotWhole),
        ] {
            assert_eq!(integer(text), Err(error), "{text}");
        }
    }

    #[test]
    fn a_whole_number_reads_alike_in_every_locale_and_through_both_readers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let value = random.i64(..) >> random.u32(12..64);
            let (sign, digits) =
                (if value < 0 { "-" } else { "" }, value.unsigned_abs().to_string());
            let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
            let groups = Vec::from_iter(groups);
            for (thousands, decimal) in
                [("", '.'), (",", '.'), (".", ','), ("'", '.'), ("\u{A0}", ',')]
            {
                let text = format!("{sign}{}{decimal}00", groups.join(thousands));
                assert_eq!(integer(&text), Ok(value.into()), "{text}");
                assert_eq!(real(&text, decimal == ',').ok(), Some(value as f64), "{text}");
            }
        }
    }
}
