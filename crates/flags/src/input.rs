//! The flags that name a model's inputs.

use std::io::{self, Write};
use std::path::PathBuf;

use arenite::Model;
use arenite_host::files::{Conversion, Fit, Format, Header, InputFiles, Pixels};
use arenite_host::{Error, markup};

use crate::choice::choice;

const PIXELS: &[(&str, Pixels)] = &[
    ("stored", Pixels::Stored),
    ("0..1", Pixels::Unit),
    ("-1..1", Pixels::Signed),
    ("0..255", Pixels::Byte),
];
const FITS: &[(&str, Fit)] =
    &[("stretch", Fit::Stretch), ("letterbox", Fit::Letterbox), ("crop", Fit::Crop)];
const HEADERS: &[(&str, Header)] = &[("yes", Header::Present), ("no", Header::Absent)];
const FORMATS: &[(&str, Format)] = &[
    ("npy", Format::Npy),
    ("picture", Format::Picture),
    ("table", Format::Table),
    ("raw", Format::Raw),
];

/// The input files, and how to read them.
#[derive(Debug, clap::Args)]
pub struct InputFlags {
    /// One for each of the model's inputs, or several such sets: .npy, a picture, .csv, raw bytes in
    /// .bin or .raw, or - for standard input. An array with a leading axis of inputs is a sequence, as
    /// are several rows or frames [default: seeded noise]
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,

    #[command(flatten)]
    conversion: ConversionFlags,
}

/// How to read files of inputs.
#[derive(Debug, clap::Args)]
pub struct ConversionFlags {
    /// The numbers in .csv files and the floats in .npy files are real values: quantize them for the input
    #[arg(long)]
    quantize: bool,

    /// What black and white stand for, in pictures and in arrays of uint8. Stored is the whole range
    /// of the input's 8 bits [default for pictures and 8-bit inputs: stored]
    #[arg(long, value_name = "RANGE", value_parser = choice(PIXELS), allow_hyphen_values = true)]
    pixels: Option<Pixels>,

    /// How a picture gets the input's size [default: stretch, or letterbox for boxes]
    #[arg(long, value_parser = choice(FITS))]
    fit: Option<Fit>,

    /// Whether a table has a header, for one whose names are numbers
    #[arg(long, value_name = "ANSWER", value_parser = choice(HEADERS))]
    header: Option<Header>,

    /// What the inputs hold [default: what their names say, or else their first bytes]
    #[arg(long, value_parser = choice(FORMATS))]
    format: Option<Format>,
}

impl ConversionFlags {
    /// What they choose. Notes on how files are read go to standard error.
    pub fn conversion(&self) -> Conversion {
        let Self { quantize, pixels, fit, header, format } = *self;
        Conversion { quantize, pixels, fit, header, format, ..Conversion::new(notify) }
    }
}

impl InputFlags {
    /// The files, of which there are none for noise.
    pub fn files(&self) -> &[PathBuf] {
        &self.input
    }

    /// How to read them.
    pub fn conversion(&self) -> Conversion {
        self.conversion.conversion()
    }

    /// Opens the files.
    ///
    /// # Errors
    /// As [`InputFiles::open`].
    pub fn open(&self, model: Model<'_>) -> Result<InputFiles, Error> {
        InputFiles::open(&self.input, model, self.conversion())
    }
}

/// Prints a note to standard error.
pub fn notify(note: &str) {
    // A closed standard error is no reason to stop.
    _ = writeln!(io::stderr(), "{}", markup::for_terminal(note));
}
