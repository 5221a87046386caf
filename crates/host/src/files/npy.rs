//! NumPy's `.npy` files, read and written a piece at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use arenite::TensorType;
use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::conversion::Format;
use super::format::Stream;
use super::output_file::OutputFile;
use crate::error::{Error, FileError, Result, refuse, require};

const CUT_SHORT: &str = "it is shorter than its header says; save it again";

/// NumPy's names for the types that a tensor can have, without the byte order.
const TYPES: [(&str, TensorType); 12] = [
    ("b1", TensorType::Bool),
    ("i1", TensorType::Int8),
    ("i2", TensorType::Int16),
    ("i4", TensorType::Int32),
    ("i8", TensorType::Int64),
    ("u1", TensorType::Uint8),
    ("u2", TensorType::Uint16),
    ("u4", TensorType::Uint32),
    ("u8", TensorType::Uint64),
    ("f2", TensorType::Float16),
    ("f4", TensorType::Float32),
    ("f8", TensorType::Float64),
];

/// Yields an array's elements as a tensor stores them: little-endian, last axis fastest.
pub struct NpyReader {
    path: PathBuf,
    element: TensorType,
    shape: Vec<u64>,
    big_endian: bool,
    data: Box<dyn Read>,
}

impl NpyReader {
    /// Reads the header.
    ///
    /// # Errors
    /// If the file is not a `.npy` file of plain numbers.
    pub fn open(path: &Path) -> Result<Self> {
        let opened = Stream::open(path, Some(Format::Npy));
        opened
            .and_then(|(stream, _)| Self::from_stream(path, stream))
            .map_err(|cause| Error::read(path, cause))
    }

    /// `path` names it in messages.
    pub(crate) fn from_file(path: &Path, file: File) -> Result<Self, FileError> {
        Self::from_stream(path, Stream::File(file))
    }

    pub(super) fn from_stream(path: &Path, mut stream: Stream) -> Result<Self, FileError> {
        let header = match &mut stream {
            Stream::File(file) => read_header(file),
            Stream::Pipe(pipe) => read_header(pipe),
        };
        let header = header.map_err(|error| match error.kind() {
            // The parser's own text is several lines about Python's syntax.
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                FileError::contents("it is not a .npy file; write it with numpy.save")
            }
            _ => error.into(),
        })?;
        let name = match header.dtype() {
            DType::Plain(name) => name.to_string(),
            _ => refuse!("it holds records; save an array of plain numbers"),
        };
        require!(!name.contains(['U', 'S']), "it holds text; save numbers, or the text as a table");
        let Some(&(_, element)) = TYPES.iter().find(|(known, _)| name.get(1..) == Some(known))
        else {
            refuse!("no tensor has the type {name}; convert the array with astype");
        };
        let (shape, width) = (header.shape().to_vec(), element.bits() / 8);
        let bytes = shape.iter().fold(width as u64, |bytes, &size| bytes.saturating_mul(size));
        let file = match stream {
            Stream::File(file) => Box::new(require_one_array(file, bytes)?),
            // It shows only when it is read whether it is cut short.
            Stream::Pipe(pipe) => pipe,
        };
        let data: Box<dyn Read> = match header.order() {
            Order::C => file,
            Order::Fortran => Box::new(Cursor::new(transposed(file, &shape, width, bytes)?)),
        };
        Ok(Self { path: path.into(), element, shape, big_endian: name.starts_with('>'), data })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The type of the elements.
    pub fn element_type(&self) -> TensorType {
        self.element
    }

    /// The shape that the header states.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Fills `bytes` with the next elements.
    ///
    /// # Errors
    /// If the file ends first.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.fill(bytes).map_err(|cause| Error::read(&self.path, cause))
    }

    pub(crate) fn fill(&mut self, bytes: &mut [u8]) -> Result<(), FileError> {
        self.data.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => FileError::contents(CUT_SHORT),
            _ => error.into(),
        })?;
        if self.big_endian {
            bytes.chunks_mut(self.element.bits() / 8).for_each(<[u8]>::reverse);
        }
        Ok(())
    }
}

impl std::fmt::Debug for NpyReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} {:?}", self.path.display(), self.element, self.shape)
    }
}

/// Reads the header and no more. NumPy takes the byte order `=` for its own, which npyz does not.
fn read_header(mut file: impl Read) -> io::Result<NpyHeader> {
    const MOST_BYTES: u32 = 1 << 20;
    // The signature and the version, and then the length of the rest: two bytes in version 1, or four.
    let (mut start, mut length) = ([0; 8], [0; 4]);
    file.read_exact(&mut start)?;
    let width = if start[6] == 1 { 2 } else { 4 };
    file.read_exact(&mut length[..width])?;
    let mut text = Vec::new();
    file.take(u32::from_le_bytes(length).min(MOST_BYTES).into()).read_to_end(&mut text)?;
    if let Some(quote) = text.windows(2).position(|pair| matches!(pair, [b'\'' | b'"', b'='])) {
        text[quote + 1] = b'<';
    }
    NpyHeader::from_reader(&[&start, &length[..width], &text].concat()[..])
}

/// Refuses a file that ends within its `bytes` of data, or goes on with another array.
fn require_one_array(file: File, bytes: u64) -> Result<BufReader<File>, FileError> {
    let (metadata, mut file) = (file.metadata()?, BufReader::new(file));
    let start = file.stream_position()?;
    require!(bytes <= metadata.len().saturating_sub(start), "{CUT_SHORT}");
    file.seek(SeekFrom::Start(start + bytes))?;
    require!(
        !file.fill_buf()?.starts_with(b"\x93NUMPY"),
        "it holds several arrays; join them with numpy.stack, and save once"
    );
    file.seek(SeekFrom::Start(start))?;
    Ok(file)
}

/// Reorders an array that is stored first axis fastest, as `numpy.save` stores `array.T`.
fn transposed(
    mut file: impl Read,
    shape: &[u64],
    width: usize,
    bytes: u64,
) -> Result<Vec<u8>, FileError> {
    let mut stored = Vec::new();
    file.read_to_end(&mut stored)?;
    require!(bytes <= stored.len() as u64, "{CUT_SHORT}");
    let elements = (0..bytes / width as u64).flat_map(|mut rest| {
        let position = shape.iter().rev().fold(0, |position, &size| {
            let index = rest % size;
            rest /= size;
            position * size + index
        });
        &stored[position as usize * width..][..width]
    });
    Ok(elements.copied().collect())
}

/// Starts a `.npy` file. Write all its elements, then commit it.
///
/// # Errors
/// If NumPy has no such type, or the file cannot be written.
pub fn create(path: &Path, element: TensorType, shape: &[u64]) -> Result<OutputFile> {
    let Some((name, _)) = TYPES.iter().find(|(_, known)| *known == element) else {
        return Err(Error::NoNumpyType { element });
    };
    let order = if element.bits() == 8 { '|' } else { '<' };
    let name = format!("{order}{name}").parse().or(Err(Error::NoNumpyType { element }))?;
    let mut header = Vec::new();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(name)).shape(shape);
    options.writer(&mut header).write_header_only().map_err(|cause| Error::write(path, cause))?;
    let mut file = OutputFile::create(path)?;
    file.append(&header)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn reads_what_it_wrote_in_pieces_and_no_more() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.npy");
        let mut file = create(&path, TensorType::Int16, &[2, 1]).unwrap();
        file.write_all(&[1, 2, 3, 4]).unwrap();
        file.commit().unwrap();

        let (mut reader, mut piece) = (NpyReader::open(&path).unwrap(), [0; 2]);
        assert_eq!((reader.element_type(), reader.shape()), (TensorType::Int16, &[2, 1][..]));
        for expected in [[1, 2], [3, 4]] {
            reader.read(&mut piece).unwrap();
            assert_eq!(piece, expected);
        }
        assert!(reader.read(&mut piece).is_err());
    }

    fn open(header: &str, data: &[u8]) -> Result<NpyReader> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let start =
            [&b"\x93NUMPY\x01\0"[..], &[header.len() as u8 + 1, 0], header.as_bytes(), b"\n"];
        file.write_all(&[&start.concat(), data].concat()).unwrap();
        NpyReader::open(file.path())
    }

    #[test]
    fn reads_big_endian_and_transposed_arrays() {
        let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
        let mut bytes = [0; 12];
        open(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]).unwrap().read(&mut bytes).unwrap();
        assert_eq!(bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
    }

    #[test]
    fn the_native_byte_order_is_little_endian() {
        let mut array =
            open("{'descr': '=f4', 'fortran_order': False, 'shape': (), }", &[1, 2, 3, 4]).unwrap();
        let mut bytes = [0; 4];
        array.read(&mut bytes).unwrap();
        assert_eq!((array.element_type(), bytes), (TensorType::Float32, [1, 2, 3, 4]));
    }

    #[test]
    fn refuses_at_once_what_is_not_exactly_one_array() {
        let header = "{'descr': '|i1', 'fortran_order': False, 'shape': (2,), }";
        for (data, cause) in [(&b"1"[..], "shorter"), (b"12\x93NUMPY", "several arrays")] {
            assert!(open(header, data).unwrap_err().to_string().contains(cause));
        }
        let names = open(&header.replace("|i1", "<U8"), &[0; 64]).unwrap_err();
        assert!(names.to_string().contains("it holds text"), "{names}");
        assert!(open("{\r", b"").unwrap_err().to_string().ends_with("numpy.save"));
    }

    #[test]
    fn refuses_a_shape_that_overflows() {
        let header =
            "{'descr': '|i1', 'fortran_order': True, 'shape': (4294967296, 4294967296, 2), }";
        assert!(open(header, &[0]).is_err());
    }
}
