//! From text to rows, one at a time.

use std::io::{self, BufRead};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::row::Row;
use crate::error::{FileError, refuse, require};

/// The most that a row may have. A picture of 640 × 640 × 3 floats has a third of it.
const ROW_BYTES: usize = 64 << 20;

/// The rows of a [`Table`](super::Table). Empty lines are passed over, and so are a spreadsheet's
/// `sep=` and the fences of Markdown.
pub struct Rows<'a> {
    text: Box<dyn BufRead + 'a>,
    pub(super) separator: u8,
    parser: Reader,
    /// The lines read so far.
    lines: usize,
}

impl<'a> Rows<'a> {
    /// `text` is UTF-8. A space as the separator stands for any number of spaces.
    pub(super) fn new(text: impl BufRead + 'a, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { text: Box::new(text), separator, parser, lines: 0 }
    }

    /// Goes on with another text. A new parser would take far longer to make.
    pub(super) fn restart(&mut self, text: impl BufRead + 'a) -> &mut Self {
        self.parser.reset();
        (self.text, self.lines) = (Box::new(text), 0);
        self
    }

    /// Appends a line and a line feed, whichever way the line ends. It is false at the file's end.
    fn read_line(&mut self, row: &mut Vec<u8>) -> Result<bool, FileError> {
        let start = row.len();
        self.lines += 1;
        loop {
            let buffer = self.text.fill_buf()?;
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r' | b'\0'));
            let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
            row.extend(&buffer[..length]);
            self.text.consume(length + usize::from(ending.is_some()));
            require!(
                row.len() <= ROW_BYTES,
                "the row that reaches line {} has over 64 MiB; close its quote, or split it",
                self.lines
            );
            match ending {
                Some(b'\0') => refuse!("line {} is not text; save the file as UTF-8", self.lines),
                Some(b'\r') if self.text.fill_buf()?.starts_with(b"\n") => self.text.consume(1),
                None if length > 0 => continue,
                None if row.len() == start => return Ok(false),
                _ => {}
            }
            row.push(b'\n');
            return Ok(true);
        }
    }

    fn read_row(&mut self) -> Result<Option<Row>, FileError> {
        let mut text = Vec::new();
        while is_filler(&text, self.lines) {
            text.clear();
            if !self.read_line(&mut text)? {
                return Ok(None);
            }
        }
        // The parser gets a line at a time, so that lines are counted and an open quote is noticed.
        let (line, mut contents, mut ends) = (self.lines, Vec::new(), Vec::new());
        let (mut read, mut written, mut cells) = (0, 0, 0);
        loop {
            let separators = text[read..].iter().filter(|&&byte| byte == self.separator).count();
            contents.resize(text.len() + 1, 0);
            ends.resize(cells + separators + 2, 0);
            let (outcome, more_read, more_written, more_cells) = self.parser.read_record(
                &text[read..],
                &mut contents[written..],
                &mut ends[cells..],
            );
            (read, written, cells) = (read + more_read, written + more_written, cells + more_cells);
            if outcome == ReadRecordResult::Record {
                break;
            }
            require!(
                self.read_line(&mut text)?,
                "a quote on line {line} is never closed; close it"
            );
        }
        contents.truncate(written);
        ends.truncate(cells);
        if self.separator == b' ' {
            ends.dedup();
            ends.retain(|&end| end > 0);
        }
        let string = |bytes| String::from_utf8(bytes).map_err(io::Error::other);
        Ok(Some(Row { line, text: string(text)?, contents: string(contents)?, ends }))
    }
}

fn is_filler(text: &[u8], line: usize) -> bool {
    // MS-DOS ends a file with the control character SUB.
    matches!(text.trim_ascii(), b"" | b"\x1A" | [b'`', b'`', b'`', ..])
        || (line == 1 && declared_separator(text).is_some())
}

/// The separator that a first line such as `sep=;` names, as Excel reads it.
pub(super) fn declared_separator(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"\"").unwrap_or(text) {
        [b's', b'e', b'p', b'=', separator, b'"' | b'\r' | b'\n', ..] => Some(*separator),
        _ => None,
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_row().transpose()
    }
}

impl std::fmt::Debug for Rows<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rows").field("lines", &self.lines).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    fn read(text: &str, separator: u8) -> Result<Vec<String>, String> {
        let describe = |row: Row| format!("{} {:?}", row.line(), Vec::from_iter(row.cells()));
        // A buffer of one byte splits every line ending.
        let rows = Rows::new(BufReader::with_capacity(1, text.as_bytes()), separator);
        rows.map(|row| row.map(describe).map_err(|error| error.to_string())).collect()
    }

    #[test]
    fn rows_keep_their_lines_and_their_gaps() {
        let expected = [r#"2 ["a", "", "é"]"#, r#"4 ["x\ny,\"", "2"]"#, "6 []", r#"7 ["", "3"]"#];
        for ending in ["\n", "\r\n", "\r"] {
            let text = "sep=,\na,, é,\n \n\"x\ny,\"\"\", \"2\"\n\"\"\n,3".replace('\n', ending);
            assert_eq!(read(&text, b',').unwrap(), expected);
        }
        assert_eq!(read("  1   \"a b\" 2 \n", b' ').unwrap(), [r#"1 ["1", "a b", "2"]"#]);
    }

    #[test]
    fn an_open_quote_swallows_no_rows() {
        let error = read("1,a\n2,\"b\n3,c\n", b',').unwrap_err();
        assert!(error.starts_with("a quote on line 2 is never closed"), "{error}");
        assert!(read("1\n2\0\n", b',').unwrap_err().starts_with("line 2 is not text"));
    }
}
