//! A file with a table, and what separates its cells.

use std::io::{BufReader, Read, Seek};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::number::lenient;
use super::reader::{Rows, declared_separator};
use crate::error::FileError;

/// In order of preference. A comma may also be a decimal mark, and spaces also pad cells.
const SEPARATORS: [u8; 5] = *b";\t|, ";

/// The start of a file that decides its separator: many lines, so that no title does.
const SAMPLE_LINES: usize = 100;
const SAMPLE_BYTES: u64 = 1 << 18;

/// Text in rows and columns, of any length: only one row is held at a time.
///
/// It is UTF-8, or UTF-16 with a byte-order mark. Other bytes become U+FFFD, which
/// [`Row::require_unicode`](super::Row::require_unicode) refuses where it matters.
#[derive(Debug)]
pub struct Table<F> {
    file: F,
    separator: u8,
}

impl<F: Read + Seek> Table<F> {
    /// Finds the separator: the one that a first line `sep=;` names, or else the one that sets
    /// numbers apart in the most lines.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn new(mut file: F) -> Result<Self, FileError> {
        let mut sample = Vec::new();
        file.rewind()?;
        decoded(&mut file).take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let declared = declared_separator(&sample).filter(u8::is_ascii);
        let separator = declared.unwrap_or_else(|| separator_of(&String::from_utf8_lossy(&sample)));
        Ok(Self { file, separator })
    }

    /// Its rows, from the first.
    ///
    /// # Errors
    /// If the file cannot be read again.
    pub fn rows(&mut self) -> Result<Rows<'_>, FileError> {
        self.file.rewind()?;
        Ok(Rows::new(BufReader::new(decoded(&mut self.file)), self.separator))
    }

    pub(crate) fn separator(&self) -> u8 {
        self.separator
    }
}

fn decoded(file: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true).build(file)
}

/// Each line votes for the separator that sets most of its numbers apart. If none has numbers, the
/// one that splits the most lines wins.
fn separator_of(sample: &str) -> u8 {
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    struct Merit {
        votes: usize,
        numbers: usize,
        splits: usize,
    }
    let mut merits = [Merit::default(); SEPARATORS.len()];
    let mut readers = SEPARATORS.map(|separator| Rows::new(&b""[..], separator));
    let lines =
        sample.split(['\r', '\n']).filter(|line| !line.is_empty() && !line.starts_with("# "));
    for line in lines.take(SAMPLE_LINES) {
        let numbers = readers.each_mut().map(|reader| numbers_in(line, reader));
        for (merit, numbers) in merits.iter_mut().zip(numbers) {
            merit.numbers += numbers.unwrap_or(0);
            merit.splits += usize::from(numbers.is_some());
        }
        let best = first_best(numbers);
        merits[best].votes += usize::from(numbers[best] > Some(0));
    }
    SEPARATORS[first_best(merits)]
}

/// How many of a line's cells are numbers, if the reader's separator splits it.
fn numbers_in<'a>(line: &'a str, reader: &mut Rows<'a>) -> Option<usize> {
    let separator = reader.separator;
    let has = |separator: &u8| line.as_bytes().contains(separator);
    let has_another = || SEPARATORS.iter().filter(|&&other| other != separator).any(has);
    if !has(&separator) || (separator == b' ' && has_another()) {
        return None;
    }
    // A quoted cell may go on in the next line.
    let closing = if line.matches('"').count() % 2 == 1 { &b"\""[..] } else { b"" };
    let row = reader.restart(line.as_bytes().chain(closing)).next()?.ok()?;
    let numbers = row.cells().filter_map(lenient).count();
    (row.padded_width() > 1 && (separator != b' ' || numbers > 0)).then_some(numbers)
}

fn first_best<T: Ord + Copy>(merits: [T; SEPARATORS.len()]) -> usize {
    (0..merits.len()).rev().max_by_key(|&index| merits[index]).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn no_single_line_chooses_the_separator() {
        for (text, expected) in [
            ("1.5,2.5,walk\n4.5,5.5,\"run; fast\"\n", b','),
            ("1.5,2.5,walk\n4.5,5.5,run; fast\n", b','),
            ("Left; right\n1,2\n3,4\n", b','),
            ("Run 7, bench\n0,5;1,5\n", b';'),
            ("Sensor,7\n1 2\n3 4\n", b' '),
            ("0,5\t1,5\n", b'\t'),
            ("Run 7\n1, 2, 3\n", b','),
            ("# saved, 2026\n1  2\n", b' '),
            ("id,lower,upper,size", b','),
            ("sep=;\n1,5\n2,5\n", b';'),
            ("\u{feff}sep=|\r\n1,5\r\n", b'|'),
        ] {
            assert_eq!(Table::new(Cursor::new(text)).unwrap().separator(), expected, "{text:?}");
        }
    }

    #[test]
    fn only_the_rows_that_are_not_unicode_say_so() {
        let mut table = Table::new(Cursor::new(b"Temp \xB0C,x\n1,2\n")).unwrap();
        let rows = table.rows().unwrap().map(|row| row.unwrap().require_unicode().is_ok());
        assert_eq!(Vec::from_iter(rows), [false, true]);
    }
}
