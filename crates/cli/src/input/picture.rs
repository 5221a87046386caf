//! PNG and JPEG files as input tensors.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use arenite::model::Tensor;
use arenite::{Quantizer, TensorType};
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageReader};

use super::encode_real;
use crate::frame::shape_of;
use crate::values;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Pixels {
    /// The whole range of the input's 8 bits
    Stored,
    #[value(name = "0..1")]
    Unit,
    #[value(name = "-1..1")]
    Signed,
    #[value(name = "0..255")]
    Byte,
}

/// The bytes of one frame. How they were made goes to standard error.
pub(super) fn read(path: &Path, tensor: Tensor<'_>, pixels: Option<Pixels>) -> Result<Vec<u8>> {
    let (height, width, channels, is_planar) = match shape_of(tensor)[..] {
        [1, height, width, channels @ (1 | 3)] => (height, width, channels, false),
        [1, channels @ (1 | 3), height, width] => (height, width, channels, true),
        [1, height, width] | [height @ 2..=u64::MAX, width] => (height, width, 1, false),
        ref shape => {
            bail!("the input's shape {shape:?} is not that of one picture; pass a .npy file")
        }
    };
    let element = tensor.element_type();
    let is_byte = matches!(element, TensorType::Int8 | TensorType::Uint8);
    let (black, white) = match pixels.unwrap_or(Pixels::Stored) {
        Pixels::Stored if !is_byte => bail!(
            "the input takes {element}, which leaves open what black and white are; pass --pixels 0..1, -1..1 or 0..255"
        ),
        Pixels::Stored if element == TensorType::Int8 => (-128.0, 127.0),
        Pixels::Stored | Pixels::Byte => (0.0, 255.0),
        Pixels::Unit => (0.0, 1.0),
        Pixels::Signed => (-1.0, 1.0),
    };

    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    let alpha = if picture.has_alpha() { ", transparency ignored" } else { "" };
    let (found, wanted) = ((picture.width(), picture.height()), (width as u32, height as u32));
    picture = if channels == 1 { picture.into_luma8().into() } else { picture.into_rgb8().into() };
    if found != wanted {
        picture = picture.resize_exact(wanted.0, wanted.1, FilterType::Triangle);
    }

    let (samples, planes) = (picture.as_bytes(), if is_planar { channels as usize } else { 1 });
    let is_stored = pixels.is_none_or(|pixels| pixels == Pixels::Stored);
    let mut bytes = Vec::new();
    for &sample in (0..planes).flat_map(|plane| samples.iter().skip(plane).step_by(planes)) {
        let value = black + f64::from(sample) * (white - black) / 255.0;
        if is_stored {
            values::encode(element, value, &mut bytes)
        } else {
            encode_real(tensor, value, &mut bytes)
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
    let _ = writeln!(
        io::stderr(),
        "{}: {} × {},{resized} {colours}{alpha}; black to white is {meaning}",
        path.display(),
        found.0,
        found.1
    );
    Ok(bytes)
}
