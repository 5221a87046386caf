//! What one cell of a table means.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use arenite_host::size;
use arenite_host::table::integer;

/// Reads a number of bytes, which may also have a unit or be hexadecimal.
pub(super) fn bytes(text: &str) -> Result<u64> {
    let has_unit = text.starts_with(|first: char| first.is_ascii_digit())
        && text.ends_with(['B', 'K', 'M', 'G']);
    if has_unit || text.starts_with("0x") {
        return Ok(size::parse(text)?);
    }
    let value = integer(text)?;
    ensure!(value >= 0, "it is negative; write a number of bytes");
    u64::try_from(value).ok().context("it is too large; use larger units")
}

/// Whether a spreadsheet would compute the text. A name such as `@main` or `-1` is harmless.
fn is_formula(text: &str) -> bool {
    let is_name = |rest: &str| rest.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let text = text.trim_start_matches('\'');
    text.starts_with('=') || text.strip_prefix(['+', '-', '@']).is_some_and(|rest| !is_name(rest))
}

/// Puts an apostrophe before a formula, which makes a spreadsheet show it as text.
pub(super) fn guarded(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// The reverse of [`guarded`].
pub(super) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_that_have_one_meaning() {
        let same = ["1024", "+1024", "01024", "1024.0", "1024,00", "1 024", "1,024.00", "1'024"];
        for text in same.into_iter().chain(["1.024E+03", "1.0240000e3", "0x400", "1 KiB", "1K"]) {
            assert_eq!(bytes(text).ok(), Some(1024), "{text}");
        }
        assert_eq!(["1,048,576", "1.048.576"].map(|text| bytes(text).ok()), [Some(1 << 20); 2]);
        assert_eq!(integer("-2.0").ok(), Some(-2));
        for text in [
            "",
            "1,024",
            "1.000",
            "1.5",
            "10 24",
            "1.05E+06",
            "1.25e1",
            "-1",
            "1,024.500",
            "1KB",
            ".",
        ] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_formulas_are_guarded_and_they_come_back() {
        for (text, written) in [("=A1", "'=A1"), ("-1+1", "'-1+1"), ("'=x", "''=x"), ("@f", "@f")] {
            assert_eq!((&*guarded(text), unguarded(written)), (written, text));
        }
    }
}
