//! PNG and JPEG files as input tensors.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use arenite::model::Tensor;
use arenite::{Quantizer, TensorType};
use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageReader, Luma, RgbImage};

use super::reals::Reals;
use crate::error::{FileError, refuse, require};
use crate::values::{self, shape_of};

/// What a picture's black and white stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pixels {
    /// The ends of an 8-bit input's stored range.
    Stored,
    /// The real values 0 and 1.
    Unit,
    /// The real values -1 and 1.
    Signed,
    /// The real values 0 and 255.
    Byte,
}

/// The bytes of one frame. `notify` is told how they were made.
pub(super) fn read(
    path: &Path,
    tensor: Tensor<'_>,
    pixels: Option<Pixels>,
    notify: fn(&str),
) -> Result<Vec<u8>, FileError> {
    let (height, width, channels, is_planar) = match shape_of(tensor)[..] {
        [1, height, width, channels @ (1 | 3)] => (height, width, channels, false),
        [1, channels @ (1 | 3), height, width] => (height, width, channels, true),
        [1, height, width] | [height @ 2..=u64::MAX, width] => (height, width, 1, false),
        ref shape => {
            refuse!("the input's shape {shape:?} is not that of one picture; pass a .npy file")
        }
    };
    let element = tensor.element_type();
    let is_byte = matches!(element, TensorType::Int8 | TensorType::Uint8);
    let (black, white) = match pixels.unwrap_or(Pixels::Stored) {
        Pixels::Stored if !is_byte => refuse!(
            "the input takes {element}, which leaves open what black and white are; pass --pixels 0..1, -1..1 or 0..255"
        ),
        Pixels::Stored if element == TensorType::Int8 => (-128.0, 127.0),
        Pixels::Stored | Pixels::Byte => (0.0, 255.0),
        Pixels::Unit => (0.0, 1.0),
        Pixels::Signed => (-1.0, 1.0),
    };

    let mut picture = decode(&fs::read(path)?)?;
    let alpha = if picture.has_alpha() { ", transparency ignored" } else { "" };
    let (found, wanted) = ((picture.width(), picture.height()), (width as u32, height as u32));
    picture =
        if channels == 1 { grey(&picture.into_rgb8()).into() } else { picture.into_rgb8().into() };
    if found != wanted {
        picture = picture.resize_exact(wanted.0, wanted.1, FilterType::Triangle);
    }

    let (samples, planes) = (picture.as_bytes(), if is_planar { channels as usize } else { 1 });
    let is_stored = pixels.is_none_or(|pixels| pixels == Pixels::Stored);
    let (mut reals, mut bytes) = (Reals::new(path, tensor, notify), Vec::new());
    for &sample in (0..planes).flat_map(|plane| samples.iter().skip(plane).step_by(planes)) {
        let value = black + f64::from(sample) * (white - black) / 255.0;
        if is_stored {
            values::encode(element, value, &mut bytes)
        } else {
            reals.encode(value, &mut bytes)
        }?;
    }

    let resized = if found == wanted {
        String::new()
    } else {
        format!(" stretched to {width} × {height} (bilinear),")
    };
    let meaning = match Quantizer::of(&tensor).filter(|_| is_stored) {
        Some(map) => format!(
            "stored {black} to {white}, which stand for {} to {}",
            map.dequantize(black as i32),
            map.dequantize(white as i32)
        ),
        None => format!("{black} to {white}"),
    };
    let colours = if channels == 1 { "grey" } else { "RGB" };
    notify(&format!(
        "{}: {} × {},{resized} {colours}{alpha}; black to white is {meaning}",
        path.display(),
        found.0,
        found.1
    ));
    Ok(bytes)
}

/// The picture in a file, upright.
fn decode(file: &[u8]) -> Result<DynamicImage, FileError> {
    require!(!is_cut_jpeg(file), "it ends before the picture does; copy the whole file again");
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let upright = reader.into_decoder().and_then(|mut decoder| {
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    });
    upright.or_else(|error| match error {
        ImageError::Limits(_) => refuse!("the picture is too large to decode; scale it down"),
        _ => refuse!("{}; save it again as PNG or JPEG", error.to_string().trim_end()),
    })
}

/// Whether a JPEG file lacks its end marker. The decoder would make up what is missing.
fn is_cut_jpeg(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    let Some(mut rest) = file.strip_prefix(b"\xFF\xD8") else { return false };
    // A header may hold a thumbnail, which has an end marker of its own.
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == b"\xFF\xD9")
}

/// Models are trained on the grey of BT.601, which TensorFlow, Pillow and OpenCV give. The image
/// crate's is that of BT.709.
fn grey(picture: &RgbImage) -> GrayImage {
    GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue] = picture.get_pixel(x, y).0.map(u32::from);
        Luma([((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8])
    })
}
