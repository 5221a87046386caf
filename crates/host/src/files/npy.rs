//! NumPy's `.npy` files, read and written a piece at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use arenite::TensorType;
use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};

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
        Self::start(path).map_err(|cause| Error::read(path, cause))
    }

    fn start(path: &Path) -> Result<Self, FileError> {
        let mut file = BufReader::new(File::open(path)?);
        let header = NpyHeader::from_reader(&mut file).map_err(|error| match error.kind() {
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
        let Some(&(_, element)) = TYPES.iter().find(|(known, _)| name.get(1..) == Some(known))
        else {
            refuse!("no tensor has the type {name}; convert the array with astype");
        };
        let (shape, width) = (header.shape().to_vec(), element.bits() / 8);
        let bytes = shape.iter().fold(width as u64, |bytes, &size| bytes.saturating_mul(size));
        require_one_array(&mut file, bytes)?;
        let data: Box<dyn Read> = match header.order() {
            Order::C => Box::new(file),
            Order::Fortran => Box::new(Cursor::new(transposed(file, &shape, width, bytes)?)),
        };
        Ok(Self { path: path.into(), element, shape, big_endian: name.starts_with('>'), data })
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
        let outcome = self.data.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => FileError::contents(CUT_SHORT),
            _ => error.into(),
        });
        outcome.map_err(|cause| Error::read(&self.path, cause))?;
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

/// Refuses a file that ends within its `bytes` of data, or goes on with another array. A pipe
/// shows the first only when it is read.
fn require_one_array(file: &mut BufReader<File>, bytes: u64) -> Result<(), FileError> {
    let metadata = file.get_ref().metadata()?;
    if !metadata.is_file() {
        return Ok(());
    }
    let start = file.stream_position()?;
    require!(bytes <= metadata.len().saturating_sub(start), "{CUT_SHORT}");
    file.seek(SeekFrom::Start(start + bytes))?;
    require!(
        !file.fill_buf()?.starts_with(b"\x93NUMPY"),
        "it holds several arrays; join them with numpy.stack, and save once"
    );
    file.seek(SeekFrom::Start(start))?;
    Ok(())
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
    fn refuses_at_once_what_is_not_exactly_one_array() {
        let header = "{'descr': '|i1', 'fortran_order': False, 'shape': (2,), }";
        for (data, cause) in [(&b"1"[..], "shorter"), (b"12\x93NUMPY", "several arrays")] {
            assert!(open(header, data).unwrap_err().to_string().contains(cause));
        }
        assert!(open("{\r", b"").unwrap_err().to_string().ends_with("numpy.save"));
    }

    #[test]
    fn refuses_a_shape_that_overflows() {
        let header =
            "{'descr': '|i1', 'fortran_order': True, 'shape': (4294967296, 4294967296, 2), }";
        assert!(open(header, &[0]).is_err());
    }
}
