//! The flags that name a model's inputs.

use std::io::{self, Write};
use std::path::PathBuf;

use arenite::Model;
use arenite_host::Error;
use arenite_host::files::{Conversion, InputFiles, Pixels};

/// The input files, and how to read them.
#[derive(Debug, clap::Args)]
pub struct InputFlags {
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
    pixels: Option<PixelRange>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum PixelRange {
    /// The whole range of the input's 8 bits
    Stored,
    #[value(name = "0..1")]
    Unit,
    #[value(name = "-1..1")]
    Signed,
    #[value(name = "0..255")]
    Byte,
}

impl InputFlags {
    /// The files, of which there are none for noise.
    pub fn files(&self) -> &[PathBuf] {
        &self.input
    }

    /// Opens the files. Notes on how they are read go to standard error.
    ///
    /// # Errors
    /// As [`InputFiles::open`].
    pub fn open(&self, model: Model<'_>) -> Result<InputFiles, Error> {
        let pixels = self.pixels.map(|range| match range {
            PixelRange::Stored => Pixels::Stored,
            PixelRange::Unit => Pixels::Unit,
            PixelRange::Signed => Pixels::Signed,
            PixelRange::Byte => Pixels::Byte,
        });
        // A closed standard error is no reason to stop.
        let notify = |note: &str| _ = writeln!(io::stderr(), "{note}");
        InputFiles::open(&self.input, model, Conversion { quantize: self.quantize, pixels, notify })
    }
}
