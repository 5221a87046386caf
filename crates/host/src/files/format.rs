//! Opening a file of inputs, and telling what it holds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use super::conversion::Format;
use crate::error::{FileError, refuse, require};

/// The most of a pipe that is copied to a temporary file. An endless one must not fill the disk.
const PIPE_BYTES: u64 = 1 << 32;

impl Format {
    /// The format that a file's ending promises.
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "npy" => Self::Npy,
            "png" | "jpg" | "jpeg" | "jfif" | "bmp" | "webp" | "tif" | "tiff" => Self::Picture,
            "csv" | "tsv" | "txt" => Self::Table,
            "bin" | "raw" => Self::Raw,
            _ => return None,
        })
    }

    fn of_signature(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"\x93NUMPY") {
            return Some(Self::Npy);
        }
        image::guess_format(start)
            .is_ok_and(|format| format.reading_enabled())
            .then_some(Self::Picture)
    }
}

/// An open file, from its first byte.
pub(super) enum Stream {
    File(File),
    /// Standard input, or anything else that can be read only once.
    Pipe(Box<dyn BufRead>),
}

impl Stream {
    /// The path `-` is standard input, which holds a table unless it shows another format.
    pub(super) fn open(path: &Path, format: Option<Format>) -> Result<(Self, Format), FileError> {
        let is_standard_input = path == Path::new("-");
        let mut start = Vec::new();
        let mut peek = |reader: &mut dyn Read| reader.take(16).read_to_end(&mut start);
        let stream = match (!is_standard_input).then(|| File::open(path)).transpose()? {
            Some(mut file) if file.metadata()?.is_file() => {
                peek(&mut file)?;
                file.rewind()?;
                Self::File(file)
            }
            file => {
                let mut pipe =
                    file.map_or::<Box<dyn Read>, _>(Box::new(io::stdin()), |file| Box::new(file));
                peek(&mut pipe)?;
                Self::Pipe(Box::new(BufReader::new(io::Cursor::new(start.clone()).chain(pipe))))
            }
        };
        match format.or_else(|| Format::of_name(path)).or_else(|| Format::of_signature(&start)) {
            Some(format) => Ok((stream, format)),
            None if is_standard_input => Ok((stream, Format::Table)),
            None => refuse!(
                "its kind is unknown; convert it to .npy, .png, .jpg or .csv, name it .bin if it \
                 holds only the tensor's bytes, or pass --format"
            ),
        }
    }

    /// A file that can be read again, and whose length is known.
    pub(super) fn into_file(self) -> Result<File, FileError> {
        match self {
            Self::File(file) => Ok(file),
            Self::Pipe(pipe) => spooled(pipe),
        }
    }
}

/// A copy in a temporary file.
pub(crate) fn spooled(reader: impl Read) -> Result<File, FileError> {
    let mut file = tempfile::tempfile()?;
    let length = io::copy(&mut reader.take(PIPE_BYTES), &mut file)?;
    require!(length < PIPE_BYTES, "it has 4 GiB or more; pass it as a file of its own");
    file.rewind()?;
    Ok(file)
}
