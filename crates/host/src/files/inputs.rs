//! The inputs of each inference, from files.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use arenite::model::Tensor;
use arenite::{Model, Quantizer, TensorType};

use super::npy::NpyReader;
use super::picture::{self, Pixels};
use super::{csv, reals::Reals};
use crate::error::{Error, FileError, Result, refuse, require};
use crate::values::{self, shape_of};
use crate::{Frame, Interface, table};

const PICTURES: [&str; 3] = ["png", "jpg", "jpeg"];

/// How the values in files become a tensor's.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The numbers in tables and the floats in arrays are real values, and not the stored ones.
    pub quantize: bool,
    /// What a picture's black and white stand for. Only 8-bit inputs have a default.
    pub pixels: Option<Pixels>,
    /// Is told what a user should know, such as how a picture was scaled or that values are clipped.
    pub notify: fn(&str),
}

enum Source {
    Array(NpyReader),
    /// An array of real values, to be quantized.
    Reals(NpyReader, Reals),
    Bytes(Box<dyn Read>),
}

/// One open file for each input of a model, or none for seeded noise.
///
/// A file is an array (`.npy`), a picture (`.png`, `.jpg`), a table (`.csv`, `.tsv`, `.txt`) or the
/// tensor's bytes (`.bin`, `.raw`). All but a picture may hold a sequence of inputs.
pub struct InputFiles {
    sources: Vec<(PathBuf, Source)>,
    sequence: Option<u64>,
}

impl InputFiles {
    /// Opens the files, and checks them against the model.
    ///
    /// # Errors
    /// If one cannot be read, is ambiguous, or does not fit its input.
    pub fn open(paths: &[PathBuf], model: Model<'_>, conversion: Conversion) -> Result<Self> {
        let main = model.main();
        let (expected, given) = (main.inputs().len(), paths.len());
        if given != 0 && given != expected {
            return Err(Error::InputCount { expected, given });
        }
        let is_picture = |path: &PathBuf| PICTURES.contains(&extension(path).as_str());
        if conversion.pixels.is_some() && !paths.iter().any(is_picture) {
            return Err(Error::NoPicture);
        }
        let tensors = main.inputs().iter().filter_map(|index| main.tensor(index as usize));
        let mut files = Self { sources: Vec::new(), sequence: None };
        for (position, (path, tensor)) in paths.iter().cloned().zip(tensors).enumerate() {
            let (source, length) = match conversion.source(&path, tensor) {
                Ok(opened) => opened,
                Err(cause) => return Err(Error::Input { path, position, cause }),
            };
            if position != 0 && length != files.sequence {
                return Err(Error::UnequalSequences { first: paths[0].clone(), other: path });
            }
            files.sequence = length;
            files.sources.push((path, source));
        }
        Ok(files)
    }

    /// The number of inferences, if the inputs are a sequence.
    pub fn sequence(&self) -> Option<u64> {
        self.sequence
    }

    /// Fills the frame's inputs for the next inference.
    ///
    /// # Errors
    /// If a file ends early, or holds a value that cannot be quantized.
    pub fn read(&mut self, frame: &mut Frame, interface: &Interface) -> Result<()> {
        if self.sources.is_empty() {
            frame.fill_with_noise(interface);
        }
        let inputs = frame.inputs.iter_mut().zip(&interface.inputs);
        for ((path, source), (bytes, port)) in self.sources.iter_mut().zip(inputs) {
            match source {
                Source::Array(file) => file.read(bytes)?,
                Source::Bytes(frames) => {
                    frames.read_exact(bytes).map_err(|cause| Error::read(path, cause))?;
                }
                Source::Reals(file, encoder) => {
                    let count = port.shape.iter().product::<u64>() as usize;
                    let mut reals = vec![0; count * file.element_type().bits() / 8];
                    file.read(&mut reals)?;
                    bytes.clear();
                    for real in values::decode(file.element_type(), &reals) {
                        encoder.encode(real, bytes).map_err(|cause| Error::read(path, cause))?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for InputFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.sources.iter().map(|(path, _)| path)).finish()
    }
}

impl Conversion {
    /// The source, and its length if it is a sequence.
    fn source(&self, path: &Path, tensor: Tensor<'_>) -> Result<(Source, Option<u64>), FileError> {
        let extension = extension(path);
        let (frames, length): (Box<dyn Read>, _) = match extension.as_str() {
            name if PICTURES.contains(&name) => (
                Box::new(Cursor::new(picture::read(path, tensor, self.pixels, self.notify)?)),
                tensor.byte_count() as u64,
            ),
            "csv" | "tsv" | "txt" => {
                let reals = self.quantize.then(|| Reals::new(path, tensor, self.notify));
                let bytes =
                    csv::read(&table::decode(&fs::read(path)?)?, tensor, reals, self.notify)?;
                let length = bytes.len() as u64;
                (Box::new(Cursor::new(bytes)), length)
            }
            "bin" | "raw" => {
                require!(
                    !self.quantize || Quantizer::of(&tensor).is_none(),
                    "a raw file holds the stored {}, so --quantize cannot convert it; save real \
                     values as .npy or .csv",
                    tensor.element_type()
                );
                (Box::new(BufReader::new(File::open(path)?)), fs::metadata(path)?.len())
            }
            _ => return self.array(path, tensor, extension == "npy"),
        };
        let frame = tensor.byte_count() as u64;
        require!(
            length != 0 && length.is_multiple_of(frame),
            "it has {length} bytes, and the input takes {frame}, or a multiple for a sequence"
        );
        Ok((Source::Bytes(frames), Some(length / frame).filter(|&frames| frames > 1)))
    }

    fn array(
        &self,
        path: &Path,
        tensor: Tensor<'_>,
        is_named_so: bool,
    ) -> Result<(Source, Option<u64>), FileError> {
        fs::metadata(path)?;
        let file = match NpyReader::open(path) {
            Ok(file) => file,
            Err(error) if is_named_so => refuse!("{error}"),
            Err(_) => refuse!(
                "its kind is unknown; convert it to .npy, .png, .jpg or .csv, or name it .bin if \
                 it holds only the tensor's bytes"
            ),
        };
        let (shape, element) = (shape_of(tensor), tensor.element_type());
        let length = match file.shape() {
            given if given == shape => None,
            [length, given @ ..] if given == shape => Some(*length),
            given => {
                let count = given.iter().fold(1, |count: u64, &size| count.saturating_mul(size));
                let each = tensor.element_count() as u64;
                let cure = match count.checked_div(each).filter(|_| count.is_multiple_of(each)) {
                    Some(1) => format!("reshape it to {shape:?}"),
                    Some(length @ 2..) => {
                        format!("reshape it to {:?}", [&[length], &shape[..]].concat())
                    }
                    _ => "pass an array of that shape".into(),
                };
                refuse!(
                    "it has the shape {given:?}, and the input takes {shape:?}, or that with one \
                     more leading axis; {cure}"
                )
            }
        };
        match file.element_type() {
            held if held == element => Ok((Source::Array(file), length)),
            TensorType::Float32 | TensorType::Float64 if self.quantize => {
                Ok((Source::Reals(file, Reals::new(path, tensor, self.notify)), length))
            }
            held @ (TensorType::Float32 | TensorType::Float64) => refuse!(
                "it holds {held}, and the input takes {element}; pass --quantize to convert it"
            ),
            held => {
                refuse!("it holds {held}, and the input takes {element}; convert it with astype")
            }
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
