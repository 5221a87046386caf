//! Where the inputs of each inference come from.

mod cell;
mod picture;
mod reals;
mod table;

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arenite::model::Tensor;
use arenite::{Model, Quantizer, TensorType};

use self::picture::Pixels;
use self::reals::Reals;
use crate::frame::{Frame, Interface, shape_of};
use crate::npy::NpyReader;
use crate::{text_file, values};

const PICTURES: [&str; 3] = ["png", "jpg", "jpeg"];

/// The input files, and how to read them.
#[derive(Debug, clap::Args)]
pub struct InputOptions {
    /// One for each of the model's inputs: .npy, .png, .jpg, .csv, or raw bytes in .bin or .raw. An
    /// array with one more leading axis is a sequence, as are several rows or frames [default:
    /// seeded noise]
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,

    /// The numbers in .csv files and the floats in .npy files are real values: quantize them for the input
    #[arg(long)]
    quantize: bool,

    /// What a picture's black and white stand for [default for 8-bit inputs: stored]
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    pixels: Option<Pixels>,
}

enum Source {
    Array(NpyReader),
    /// An array of real values, to be quantized.
    Reals(NpyReader, Reals),
    Bytes(Box<dyn Read>),
}

/// Open input files.
pub struct Inputs<'a> {
    /// None for noise.
    sources: Vec<(&'a Path, Source)>,
    sequence: Option<u64>,
}

impl InputOptions {
    /// The files, of which there are none for noise.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.input
    }

    /// Opens the files, and checks them against the model.
    ///
    /// # Errors
    /// If one cannot be read, is ambiguous, or does not fit its input.
    pub fn open(&self, model: Model<'_>) -> Result<Inputs<'_>> {
        let main = model.main();
        let tensors = main.inputs().iter().filter_map(|index| main.tensor(index as usize));
        let (count, given) = (main.inputs().len(), self.input.len());
        ensure!(
            given == 0 || given == count,
            "the model has {count} inputs, and {given} were given; pass one -i for each"
        );
        ensure!(
            self.pixels.is_none()
                || self.input.iter().any(|path| PICTURES.contains(&extension(path).as_str())),
            "--pixels scales only .png and .jpg files, and no input is one; leave it out"
        );
        let (mut sources, mut lengths) = (Vec::new(), Vec::new());
        for (position, (path, tensor)) in self.input.iter().zip(tensors).enumerate() {
            let (source, length) = self
                .source(path, tensor)
                .with_context(|| format!("cannot use {} as input {position}", path.display()))?;
            lengths.push(length);
            ensure!(
                lengths[0] == length,
                "{} and {} are sequences of different lengths; make them equal",
                self.input[0].display(),
                path.display()
            );
            sources.push((path.as_path(), source));
        }
        Ok(Inputs { sources, sequence: lengths.first().copied().flatten() })
    }

    /// The source, and its length if it is a sequence.
    fn source(&self, path: &Path, tensor: Tensor<'_>) -> Result<(Source, Option<u64>)> {
        let extension = extension(path);
        let (frames, length): (Box<dyn Read>, _) = match extension.as_str() {
            name if PICTURES.contains(&name) => (
                Box::new(Cursor::new(picture::read(path, tensor, self.pixels)?)),
                tensor.byte_count() as u64,
            ),
            "csv" | "tsv" | "txt" => {
                let reals = self.quantize.then(|| Reals::new(path, tensor));
                let bytes = table::read(&text_file::decode(&fs::read(path)?)?, tensor, reals)?;
                let length = bytes.len() as u64;
                (Box::new(Cursor::new(bytes)), length)
            }
            "bin" | "raw" => {
                ensure!(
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
        ensure!(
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
    ) -> Result<(Source, Option<u64>)> {
        fs::metadata(path)?;
        let mut file = NpyReader::open(path);
        if !is_named_so {
            file = file.ok().context("its kind is unknown; convert it to .npy, .png, .jpg or .csv, or name it .bin if it holds only the tensor's bytes");
        }
        let (file, shape, element) = (file?, shape_of(tensor), tensor.element_type());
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
                bail!(
                    "it has the shape {given:?}, and the input takes {shape:?}, or that with one \
                     more leading axis; {cure}"
                )
            }
        };
        match file.element_type() {
            held if held == element => Ok((Source::Array(file), length)),
            TensorType::Float32 | TensorType::Float64 if self.quantize => {
                Ok((Source::Reals(file, Reals::new(path, tensor)), length))
            }
            held @ (TensorType::Float32 | TensorType::Float64) => bail!(
                "it holds {held}, and the input takes {element}; pass --quantize to convert it"
            ),
            held => bail!("it holds {held}, and the input takes {element}; convert it with astype"),
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Inputs<'_> {
    /// The number of inferences, if the inputs are a sequence.
    pub fn sequence(&self) -> Option<u64> {
        self.sequence
    }

    /// Fills the frame's inputs for the next inference.
    ///
    /// # Errors
    /// If a file ends early, or holds a value that cannot be quantized.
    pub fn read(&mut self, frame: &mut Frame, interface: &Interface<'_>) -> Result<()> {
        if self.sources.is_empty() {
            frame.fill_with_noise(interface);
        }
        for (((path, source), bytes), info) in
            self.sources.iter_mut().zip(&mut frame.inputs).zip(&interface.inputs)
        {
            let tensor = info.tensor();
            let failure = || format!("cannot read {}", path.display());
            match source {
                Source::Array(file) => file.read(bytes)?,
                Source::Bytes(frames) => frames.read_exact(bytes).with_context(failure)?,
                Source::Reals(file, encoder) => {
                    let mut reals =
                        vec![0; tensor.element_count() * file.element_type().bits() / 8];
                    file.read(&mut reals)?;
                    bytes.clear();
                    let mut reals = values::decode(file.element_type(), &reals).into_iter();
                    reals.try_for_each(|real| encoder.encode(real, bytes)).with_context(failure)?;
                }
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Inputs<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.sources.iter().map(|(path, _)| path)).finish()
    }
}
