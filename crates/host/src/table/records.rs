//! From bytes to lines and cells.

use crate::error::{FileError, refuse};

/// What separates the columns of a table. The comma is last, since it may also be a decimal mark.
pub const DELIMITERS: [u8; 4] = *b";\t|,";

/// Decodes UTF-8, or UTF-16 that has a byte-order mark.
///
/// # Errors
/// If the bytes are neither.
pub fn decode(bytes: &[u8]) -> Result<String, FileError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = 1 + text.lines().take_while(|line| !line.contains('\u{FFFD}')).count();
        refuse!("line {line} is not UTF-8; save the file as UTF-8");
    }
    Ok(text.into_owned())
}

/// Whether a line holds only separators, or is the fence that a Markdown page puts around a table.
fn is_blank(line: &str) -> bool {
    line.starts_with("```") || line.chars().all(|c| c.is_whitespace() || ",;|\"\u{1a}".contains(c))
}

/// The lines that are not blank, trimmed and numbered from 1.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines =
        text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|(_, line)| !is_blank(line))
}

/// The rows of a table that are not blank, each with its line. Cells are trimmed, and empty ones at
/// the end of a row are left out.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut line, mut counted) = (1, 0);
    // Text in memory with rows of any length leaves the reader no way to fail.
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let records = records.map(move |record| {
        // The reader's own line numbers are those of the empty lines before a row.
        let rest = &text[record.position().map_or(counted, |at| at.byte() as usize)..];
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        let passed = &text[counted..start];
        line += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        counted = start;
        let mut cells: Vec<String> = record.iter().map(|cell| cell.trim().into()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        (line, cells)
    });
    records.filter(|(_, cells)| !cells.iter().all(|cell| is_blank(cell)))
}
