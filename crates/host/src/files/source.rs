//! One open file, as a series of values for one input.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use arenite::TensorType;

use super::conversion::{Conversion, Fit, Format};
use super::encoder::Encoder;
use super::extent::Extent;
use super::format::Stream;
use super::notes::Notes;
use super::npy::NpyReader;
use super::numbers;
use super::picture::{Picture, PictureFile, PictureShape};
use crate::error::{FileError, refuse, require};
use crate::{Port, values};

enum Values {
    /// With an encoder if the array has another type or meaning than the input.
    Array(NpyReader, Option<Encoder>),
    Bytes(Box<dyn Read>),
    /// It is decoded when its turn comes.
    Picture(PictureFile, PictureShape, Fit, Encoder),
}

pub(super) struct Source {
    values: Values,
    pub(super) extent: Extent,
    pub(super) has_pixels: bool,
    /// Whether it may be closed now and opened when its turn comes.
    pub(super) can_reopen: bool,
}

impl Source {
    pub(super) fn open(
        path: &Path,
        port: &Port,
        conversion: Conversion,
        notes: &Notes,
    ) -> Result<Self, FileError> {
        let (stream, format) = Stream::open(path, conversion.format)?;
        let (can_reopen, tell) =
            (matches!(stream, Stream::File(_)), |note: &str| notes.tell(path, note));
        let source = match format {
            Format::Npy => {
                Self::array(NpyReader::from_stream(path, stream)?, port, conversion, &tell)?
            }
            Format::Picture => {
                let (shape, fit) =
                    (PictureShape::of(port)?, conversion.fit.unwrap_or(Fit::Stretch));
                let encoder = Encoder::pixels(port, conversion.pixels)?;
                let values = Values::Picture(PictureFile::new(path, stream)?, shape, fit, encoder);
                Self { values, extent: Extent::One, has_pixels: true, can_reopen }
            }
            Format::Table => Self::table(stream.into_file()?, port, conversion, &tell)?,
            Format::Raw => {
                require!(
                    !conversion.quantize || port.quantizer.is_none(),
                    "a raw file holds the stored {}, so --quantize cannot convert it; save real \
                     values as .npy or .csv",
                    port.element_type
                );
                let file = stream.into_file()?;
                Self::bytes(file.metadata()?.len(), file, port)?
            }
        };
        Ok(Self { can_reopen, ..source })
    }

    fn bytes(length: u64, bytes: impl Read + 'static, port: &Port) -> Result<Self, FileError> {
        let frame = port.bytes as u64;
        require!(
            length != 0 && length.is_multiple_of(frame),
            "it has {length} bytes, and the input takes {frame}, or a multiple for a sequence"
        );
        let extent = if length == frame { Extent::One } else { Extent::Sequence(length / frame) };
        let values = Values::Bytes(Box::new(BufReader::new(bytes)));
        Ok(Self { values, extent, has_pixels: false, can_reopen: false })
    }

    /// Converts all of it at once, so that no fault shows only after results have been printed.
    fn table(
        file: File,
        port: &Port,
        conversion: Conversion,
        tell: &dyn Fn(&str),
    ) -> Result<Self, FileError> {
        const BYTES_IN_MEMORY: usize = 1 << 16;
        let mut encoder =
            if conversion.quantize { Encoder::real(port) } else { Encoder::stored(port) };
        let (mut stored, mut number) =
            (BufWriter::new(tempfile::spooled_tempfile(BYTES_IN_MEMORY)), Vec::new());
        let mut put = |value| {
            number.clear();
            match encoder.encode(value, &mut number) {
                Err(error) if port.quantizer.is_some() && !conversion.quantize => {
                    refuse!("{error}; pass --quantize if these are real values")
                }
                outcome => outcome?,
            }
            Ok(stored.write_all(&number)?)
        };
        numbers::read(
            file,
            port.elements(),
            conversion.header,
            conversion.is_dataset,
            tell,
            &mut put,
        )?;
        encoder.take_warning().inspect(|warning| tell(warning));
        // Real values that happen to be small whole numbers would pass for stored ones.
        if conversion.is_dataset && port.quantizer.is_some() && !conversion.quantize {
            tell("its numbers are taken as stored; pass --quantize if they are real values");
        }

        let mut stored = stored.into_inner().map_err(|failure| failure.into_error())?;
        let length = stored.stream_position()?;
        stored.rewind()?;
        Self::bytes(length, stored, port)
    }

    pub(super) fn array(
        array: NpyReader,
        port: &Port,
        conversion: Conversion,
        tell: &dyn Fn(&str),
    ) -> Result<Self, FileError> {
        let extent = Extent::of_array(array.shape(), &port.shape)?;
        let (held, element) = (array.element_type(), port.element_type);
        let is_float = matches!(held, TensorType::Float32 | TensorType::Float64);
        let could_be_pixels = held == TensorType::Uint8 && PictureShape::of(port).is_ok();
        let has_pixels = could_be_pixels && (conversion.pixels.is_some() || conversion.is_dataset);
        let takes_reals =
            conversion.quantize || conversion.is_dataset || element == TensorType::Float32;
        let encoder = match () {
            () if has_pixels => Some(Encoder::pixels(port, conversion.pixels)?),
            () if held == element => None,
            () if is_float && takes_reals => Some(Encoder::real(port)),
            () => {
                let cure = match (is_float, could_be_pixels) {
                    (true, _) => "pass --quantize to convert it",
                    (_, true) => "pass --pixels if those are pixels, or convert it with astype",
                    _ => "convert it with astype",
                };
                refuse!("it holds {held}, and the input takes {element}; {cure}")
            }
        };
        encoder.as_ref().and_then(|encoder| encoder.describe(port)).inspect(|note| tell(note));
        Ok(Self { values: Values::Array(array, encoder), extent, has_pixels, can_reopen: false })
    }

    /// Fills `bytes` with the next value of the input. If it `describes`, it tells how it reads a picture.
    pub(super) fn read(
        &mut self,
        port: &Port,
        bytes: &mut Vec<u8>,
        describes: bool,
        tell: &dyn Fn(&str),
    ) -> Result<Option<Picture>, FileError> {
        let (encoder, picture) = match &mut self.values {
            Values::Bytes(frames) => return Ok(frames.read_exact(bytes).map(|()| None)?),
            Values::Array(array, None) => return array.fill(bytes).map(|()| None),
            Values::Array(array, Some(encoder)) => {
                let mut held = vec![0; port.elements() * array.element_type().bits() / 8];
                array.fill(&mut held)?;
                bytes.clear();
                let numbers = values::decode(array.element_type(), &held);
                numbers.into_iter().try_for_each(|number| encoder.encode(number, bytes))?;
                (encoder, None)
            }
            Values::Picture(file, shape, fit, encoder) => {
                bytes.clear();
                let (picture, how) =
                    file.read(*shape, *fit, tell, &mut |pixel| encoder.encode(pixel, bytes))?;
                if let Some(scaling) = encoder.describe(port).filter(|_| describes) {
                    tell(&format!("{how}; {scaling}"));
                }
                (encoder, Some(picture))
            }
        };
        encoder.take_warning().inspect(|warning| tell(warning));
        Ok(picture)
    }
}
